//! Spawning, despawning, and changing what an entity has.
//!
//! A hook or a field's value may despawn the entity that is being made. So a presence bit is only ever set to whether
//! its entity is alive, which keeps dead entities out of every column.

use fence_check::{Builder, Checker, Expansion, Lowering, Member, Operand, is_number};
use fence_schema::ast::*;
use fence_schema::table::Id;
use fence_syntax::{
    Arg, Expr, ExprId, ExprKind, GameStmt, Initializer, List, Name, RecordKind, Stmt, StmtKind, Switched,
};

use crate::helpers::Helper;
use crate::models::{Blueprint, Change, Hook, Listed, Models, mark_absent, mark_present};
use crate::{events, helpers, models, queries};

pub const LOWERING: Lowering = Lowering { expand, statement, expression, function, method, ..Lowering::NONE };

/// The prelude's enum of this name.
#[derive(Clone, Copy)]
pub enum EndReason {
    Despawned = 0,
    Quit = 2,
}

fn expand(program: &mut Expansion) {
    program.sources.need(["entity_new", "entity_free", "ending_begin", "ending_finish"]);
}

fn statement(cx: &mut Checker, Stmt { kind, span }: Stmt) -> Option<()> {
    let StmtKind::Game(stmt) = kind else { return None };
    match stmt {
        GameStmt::Despawn(entity) => {
            let entity = cx.expr_as(entity, TypeId::INT);
            despawn(cx, entity, span);
        }
        GameStmt::Attach { component, entity } => attach(cx, component, entity, span),
        GameStmt::Detach { property, entity } => detach(cx, property, entity, span),
        GameStmt::Switch { on, name, target: Switched::Component(entity) } => {
            switch_component(cx, name, entity, on, span)
        }
        _ => return None,
    }
    Some(())
}

fn expression(cx: &mut Checker, Expr { kind, span }: Expr) -> Option<Operand> {
    let ExprKind::Spawn(name, components) = kind else { return None };
    Some(spawn_expression(cx, cx.names.references.at_keyword(cx.tree[name], span), components))
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    use TypeId as T;
    let name = helpers::left_by_prelude(cx, called)?;
    let func = match name {
        "spawn_model" => Helper { name, params: &[T::INT], result: T::INT }.func(cx, write_spawn_model),
        "spawn_prefab" => Helper { name, params: &[T::STRING], result: T::INT }.func(cx, write_spawn_prefab),
        "place" => Helper { name, params: &[T::INT; 3], result: T::VOID }.func(cx, write_place),
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, called.span))
}

fn despawn(cx: &mut Checker, entity: Value, span: Span) {
    let with_hooks = Helper { name: "despawn", params: &[TypeId::INT], result: TypeId::VOID };
    match has_despawn_hooks(cx) {
        true => with_hooks.call(cx, &[entity], span, write_despawn),
        false => cx.callees().call_prelude("entity_free", &[entity], span),
    };
}

/// Runs the `@OnDespawn` hooks of an entity's model.
pub fn end_entity(cx: &mut Checker, entity: Value, reason: EndReason, span: Span) {
    let reason = cx.code.constant(reason as i64, TypeId::INT, span);
    let helper = Helper { name: "end_entity", params: &[TypeId::INT; 2], result: TypeId::VOID };
    helper.call(cx, &[entity, reason], span, write_end_entity);
}

fn spawn_expression(cx: &mut Checker, name: Name, parts: List<Initializer>) -> Operand {
    let (model, prefab) = match models::blueprint(cx, name) {
        Some(Blueprint::Model(model)) => (Some(model), None),
        Some(Blueprint::Prefab(prefab)) => (cx.table::<Models>().prefabs[prefab].model, Some(prefab)),
        None => (None, None),
    };
    let listed = models::listed_components(cx, &cx.tree[parts], model);
    Operand::made(spawn(cx, model, prefab, &listed, name.span), TypeId::INT, name.span)
}

fn spawn(cx: &mut Checker, model: Option<usize>, prefab: Option<usize>, listed: &[Listed], span: Span) -> Value {
    models::alive_column(cx);
    let entity = cx.callees().call_prelude("entity_new", &[], span);
    let Some(model) = model else {
        listed.iter().for_each(|(shape, given)| seed(cx, *shape, entity, given, None, span));
        return entity;
    };
    let (column, components) =
        (cx.table::<Models>().models[model].column, cx.table::<Models>().models[model].components.clone());
    let present = cx.code.constant(1, TypeId::BOOL, span);
    cx.code.act(Op::SetHas(column, entity, present), span);
    for &shape in &components {
        let given = listed.iter().find(|(own, _)| *own == shape).map_or(&[][..], |(_, given)| given);
        seed(cx, shape, entity, given, prefab, span);
    }
    // The values of a component that the model lacks are checked, and never run.
    for &(member, value) in listed.iter().filter(|(shape, _)| !components.contains(shape)).flat_map(|(_, given)| given)
    {
        let never = cx.code.constant(0, TypeId::BOOL, span);
        cx.when(never, span, |cx| cx.expr_as(value, member.slot));
    }
    run_hooks_if_present(cx, &cx.table::<Models>().models[model].on_spawn.clone(), column, entity, span);
    entity
}

/// Marks a component present, sets every field, and runs `@OnAttach`.
fn seed(
    cx: &mut Checker,
    shape: ShapeId,
    entity: Value,
    given: &[(Member, ExprId)],
    prefab: Option<usize>,
    span: Span,
) {
    let column = models::column_of(cx, shape);
    mark_present(cx, column, entity, span);
    let row = models::row(cx, shape, entity, span);
    let row = cx.code.value(row);
    for member in cx.types.stored_members(shape) {
        let value = match (given.iter().find(|(own, _)| own.field == member.field), preset(cx, prefab, member)) {
            (Some(&(_, value)), _) => cx.expr_as(value, member.slot),
            (None, Some(preset)) => cx.code.call_func(preset, &[], span),
            (None, None) => cx.default_value(member, span),
        };
        cx.code.act(Op::SetField(row, member.field, value), span);
    }
    let hooks = models::component(cx, shape).hooks[Change::Attach as usize].clone();
    run_hooks_if_present(cx, &hooks, column, entity, span);
}

fn preset(cx: &Checker, prefab: Option<usize>, member: Member) -> Option<FuncId> {
    let chain = std::iter::successors(prefab, |&prefab| cx.table::<Models>().prefabs[prefab].base);
    let mut presets = chain.flat_map(|prefab| &cx.table::<Models>().prefabs[prefab].presets);
    presets.find(|(field, _)| *field == member.field).map(|&(_, preset)| preset)
}

fn run_hooks(cx: &mut Checker, hooks: &[Hook], args: &[Value], span: Span) {
    for hook in hooks {
        cx.code.call_func(hook.func, args, span);
        events::announce(cx, hook.event, args, span);
    }
}

fn run_hooks_if_present(cx: &mut Checker, hooks: &[Hook], column: ColumnId, entity: Value, span: Span) {
    for hook in hooks {
        let present = models::has(cx, column, entity, span);
        cx.when(present, span, |cx| run_hooks(cx, &[*hook], &[entity], span));
    }
}

fn run_change_hooks(cx: &mut Checker, shape: ShapeId, change: Change, entity: Value, span: Span) {
    let hooks = models::component(cx, shape).hooks[change as usize].clone();
    run_hooks(cx, &hooks, &[entity], span);
}

/// The operands of `attach`, `detach`, `enable` and `disable`.
fn component_on(cx: &mut Checker, property: Name, entity: ExprId) -> Option<(ShapeId, ColumnId, Value)> {
    let (shape, entity) = (models::component_named(cx, property), cx.expr_as(entity, TypeId::INT));
    shape.map(|shape| (shape, models::column_of(cx, shape), entity))
}

fn attach(cx: &mut Checker, part: Initializer, entity: ExprId, span: Span) {
    let Some((shape, column, entity)) = component_on(cx, part.name, entity) else { return };
    let (given, present) = (models::written_values(cx, shape, part.fields), models::has(cx, column, entity, span));
    let absent = cx.code.not(present, span);
    cx.when(absent, span, |cx| seed(cx, shape, entity, &given, None, span));
}

fn detach(cx: &mut Checker, property: Name, entity: ExprId, span: Span) {
    let Some((shape, column, entity)) = component_on(cx, property, entity) else { return };
    let present = models::has(cx, column, entity, span);
    cx.when(present, span, |cx| {
        if models::component(cx, shape).hooks[Change::Detach as usize].is_empty() {
            return mark_absent(cx, column, entity, span);
        }
        unless_ending(cx, column, entity, span, |cx| {
            run_change_hooks(cx, shape, Change::Detach, entity, span);
            mark_absent(cx, column, entity, span);
        });
    });
}

/// Runs `end`, unless the hooks of an outer detach or despawn are taking the entity out of this column already.
pub fn unless_ending(cx: &mut Checker, column: ColumnId, entity: Value, span: Span, end: impl FnOnce(&mut Checker)) {
    let column = cx.code.constant(column.index() as i64, TypeId::INT, span);
    let begun = cx.callees().call_prelude("ending_begin", &[column, entity], span);
    cx.when(begun, span, |cx| {
        end(cx);
        cx.callees().call_prelude("ending_finish", &[], span);
    });
}

fn switch_component(cx: &mut Checker, property: Name, entity: ExprId, on: bool, span: Span) {
    let Some((shape, column, entity)) = component_on(cx, property, entity) else { return };
    let (mark, change): (fn(&mut Checker, _, _, _), _) =
        if on { (mark_present, Change::Enable) } else { (mark_absent, Change::Disable) };
    mark(cx, column, entity, span);
    run_change_hooks(cx, shape, change, entity, span);
}

pub fn has_despawn_hooks(cx: &Checker) -> bool {
    cx.table::<Models>().models.iter().any(|model| !model.on_despawn.is_empty())
}

fn write_despawn(cx: &mut Checker, span: Span) {
    let entity = cx.code.param(0, span);
    unless_ending(cx, ColumnId::ALIVE, entity, span, |cx| {
        end_entity(cx, entity, EndReason::Despawned, span);
        cx.callees().call_prelude("entity_free", &[entity], span);
    });
}

fn write_end_entity(cx: &mut Checker, span: Span) {
    let (entity, reason) = (cx.code.param(0, span), cx.code.param(1, span));
    let models = cx.table::<Models>().models.iter().filter(|model| !model.on_despawn.is_empty());
    for (column, hooks) in models.map(|model| (model.column, model.on_despawn.clone())).collect::<Vec<_>>() {
        let is_one = models::has(cx, column, entity, span);
        cx.return_when(is_one, span, |cx| {
            run_hooks(cx, &hooks, &[entity, reason], span);
            None
        });
    }
}

fn write_spawn_model(cx: &mut Checker, span: Span) {
    let number = cx.code.param(0, span);
    for model in 0..cx.table::<Models>().models.len() {
        cx.return_when_equal(number, model + 1, span, |cx| Some(spawn(cx, Some(model), None, &[], span)));
    }
    cx.code.return_int(-1, span);
}

fn write_spawn_prefab(cx: &mut Checker, span: Span) {
    let wanted = cx.code.param(0, span);
    for prefab in 0..cx.table::<Models>().prefabs.len() {
        let (name, model) = (cx.table::<Models>().prefabs[prefab].name, cx.table::<Models>().prefabs[prefab].model);
        let name = cx.code.literal(cx.src.text(name.sym).as_bytes(), span);
        let chosen = cx.code.compare(Binary::Eq, wanted, name, span);
        cx.return_when(chosen, span, |cx| Some(spawn(cx, model, Some(prefab), &[], span)));
    }
    cx.code.return_int(-1, span);
}

/// An entity with no `Position` is left as it is, and so is an `x` or a `y` that is not a number.
fn write_place(cx: &mut Checker, span: Span) {
    for record in helpers::plain_records(cx, |kind| kind == RecordKind::Property) {
        if cx.src.text(record.name.sym) != "Position" {
            continue;
        }
        let (shape, entity) = (cx.types.declared_record(record), cx.code.param(0, span));
        let column = models::column_of(cx, shape);
        let present = models::has(cx, column, entity, span);
        cx.when(present, span, |cx| {
            let row = models::row(cx, shape, entity, span);
            let row = cx.code.value(row);
            for member in cx.types.stored_members(shape) {
                let axis = ["x", "y"].iter().position(|&axis| axis == cx.src.text(member.name.sym));
                if let Some(axis) = axis.filter(|_| is_number(member.slot.loaded())) {
                    let given = Operand::made(cx.code.param(1 + axis, span), TypeId::INT, span);
                    let value = cx.ops().coerce(given, member.slot);
                    cx.code.act(Op::SetField(row, member.field, value), span);
                }
            }
        });
    }
}

/// `P.of(e)`, `P.has(e)`, `P.count()` or `P.despawn_all()`, if the owner is a property of the user's.
fn method(cx: &mut Checker, owner: Name, method: Name, args: List<Arg>) -> Option<Operand> {
    let (called, span) = (cx.src.text(method.sym), method.span);
    if !matches!(called, "of" | "has" | "count" | "despawn_all") || cx.src.in_prelude(span) {
        return None;
    }
    let (shape, record) = cx.types.record_named(owner)?;
    if record.kind != RecordKind::Property || cx.src.in_prelude(record.name.span) {
        return None;
    }
    let column = models::column_of(cx, shape);
    if matches!(called, "of" | "has") {
        let Some([entity]) = cx.positional::<1>(method, args) else { return Some(Operand::error(span)) };
        let entity = cx.expr_as(entity, TypeId::INT);
        return Some(match called {
            "of" => models::row(cx, shape, entity, span),
            _ => cx.code.make(Op::Has(column, entity), TypeId::BOOL, span),
        });
    }
    cx.no_arguments(method, args);
    if called == "count" {
        return Some(count_entities(cx, column, span));
    }
    queries::each_entity(cx, vec![column], span, |cx, entity| despawn(cx, entity, span));
    Some(Operand::void(span))
}

fn count_entities(cx: &mut Checker, column: ColumnId, span: Span) -> Operand {
    let none = cx.code.zero(TypeId::INT, span);
    let count = cx.code.temporary(none, TypeId::INT, span);
    queries::each_entity(cx, vec![column], span, |cx, _| {
        let so_far = cx.code.get(count, span);
        let more = cx.code.int_plus(so_far, 1, span);
        cx.code.act(Op::Set(count, more), span);
    });
    cx.code.make(Op::Get(count), TypeId::INT, span)
}
