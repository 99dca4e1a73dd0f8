//! Loops over entities: `for .. in query`, and `@Queries`.

use fence_check::{Access, Builder, Checker, Expansion, Loop, Lowering, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, Attr, BinaryOp, ExprId, ExprKind, GameStmt, List, Name, Query, Stmt, StmtKind};

use crate::models;
use crate::models::{Blueprint, Models};

pub const LOWERING: Lowering = Lowering { expand, statement, function, ..Lowering::NONE };

/// The local that `self()` reads. No program can spell it.
const OWN_ENTITY: &str = "self()";

/// What a query asks of an entity.
#[derive(Default)]
struct Wanted {
    columns: Vec<ColumnId>,
    models: Vec<usize>,
    bindings: Vec<Bound>,
    filter: Option<ExprId>,
}

#[derive(Clone, Copy)]
struct Bound {
    variable: Name,
    /// None after an error.
    component: Option<ShapeId>,
    access: Access,
    /// Conditions whose bare names are the component's fields.
    constraints: List<ExprId>,
}

fn expand(program: &mut Expansion) {
    program.sources.symbols.intern(OWN_ENTITY);
}

fn statement(cx: &mut Checker, stmt: Stmt) -> Option<()> {
    let StmtKind::Game(GameStmt::Query(query)) = stmt.kind else { return None };
    query_loop(cx, &cx.tree[query], stmt.span);
    Some(())
}

fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    (cx.src.text(name.sym) == "self").then(|| cx.no_arguments(name, args))?;
    Some(own_entity(cx, name.span))
}

fn query_loop(cx: &mut Checker, query: &Query, span: Span) {
    let mut wanted = Wanted { filter: query.filter, ..Wanted::default() };
    let mut variables = cx.tree[query.variables].iter().copied();
    let access = if query.assigned { Access::Var } else { Access::Let };
    for term in &cx.tree[query.terms] {
        if want_model(cx, term.name, term.braced, &mut wanted) {
            continue;
        }
        let component = want_component(cx, term.name, &mut wanted);
        if let Some(variable) = if term.braced { None } else { variables.next() } {
            wanted.bindings.push(Bound { variable, component, access, constraints: List::EMPTY });
        }
    }
    write_query(cx, wanted, span, |cx| _ = cx.block(query.body));
}

pub fn annotated_query(cx: &mut Checker, attr: &Attr, body: impl FnOnce(&mut Checker)) {
    let (mut wanted, mut understood) = (Wanted::default(), !attr.args.is_empty());
    for arg in &cx.tree[attr.args] {
        match (arg.label.map(|label| cx.src.text(label.sym)), cx.tree[arg.value].kind) {
            (Some("these"), ExprKind::List(terms)) => {
                cx.tree[terms].iter().for_each(|&term| understood &= want_annotated(cx, term, &mut wanted))
            }
            (Some("on"), ExprKind::Name(sym)) => {
                let name = Name { sym, span: cx.tree[arg.value].span };
                if !want_model(cx, name, true, &mut wanted) {
                    models::model_named(cx, name);
                }
            }
            _ => understood = false,
        }
    }
    if understood {
        return write_query(cx, wanted, attr.name.span, body);
    }
    let help = "write `@Queries(these: [Spot { x > 0 }, Wings], on: Moth)`";
    cx.report.refuse(
        attr.name.span,
        "`@Queries` takes `these:`, a list of properties, and perhaps `on:`, a model",
        help,
    );
}

/// False if the term is not a name, with or without constraints.
fn want_annotated(cx: &mut Checker, term: ExprId, wanted: &mut Wanted) -> bool {
    let (sym, constraints) = match cx.tree[term].kind {
        ExprKind::Name(sym) => (sym, List::EMPTY),
        ExprKind::Constrained(sym, constraints) => (sym, constraints),
        _ => return false,
    };
    let variable = Name { sym, span: cx.tree[term].span };
    if !(constraints.is_empty() && want_model(cx, variable, false, wanted)) {
        let component = want_component(cx, variable, wanted);
        wanted.bindings.push(Bound { variable, component, access: Access::Let, constraints });
    }
    true
}

/// False if the name is not a model's. One that is a property's too means the model only in braces.
fn want_model(cx: &mut Checker, name: Name, braced: bool, wanted: &mut Wanted) -> bool {
    let Some(Blueprint::Model(model)) = models::blueprint(cx, name) else { return false };
    if !braced
        && cx.types.record_named(name).is_some_and(|(shape, _)| cx.table::<Models>().components.contains_key(&shape))
    {
        return false;
    }
    wanted.models.push(model);
    wanted.columns.push(cx.table::<Models>().models[model].column);
    true
}

fn want_component(cx: &mut Checker, name: Name, wanted: &mut Wanted) -> Option<ShapeId> {
    let shape = models::component_named(cx, name)?;
    wanted.columns.push(models::column_of(cx, shape));
    Some(shape)
}

fn write_query(cx: &mut Checker, wanted: Wanted, span: Span, body: impl FnOnce(&mut Checker)) {
    each_entity(cx, wanted.columns.clone(), span, |cx, entity| {
        cx.construct(Op::Block(Region::Plain), span, |cx, next| {
            skip_disabled_models(cx, &wanted.models, entity, next, span);
            cx.scoped(|cx| {
                bind_own_entity(cx, entity, span);
                wanted.bindings.iter().for_each(|&bound| bind_component(cx, bound, entity, next));
                skip_unless(cx, wanted.filter.as_slice(), next);
                cx.context.loops.push(Loop { exit: entity, next });
                body(cx);
                cx.context.loops.pop();
            })
        })
    });
}

fn bind_component(cx: &mut Checker, bound: Bound, entity: Value, next: Value) {
    let span = bound.variable.span;
    let row = bound.component.map_or(Operand::error(span), |shape| models::row(cx, shape, entity, span));
    cx.declare(bound.variable, row, bound.access);
    if !row.is_error() && !bound.constraints.is_empty() {
        cx.scoped(|cx| {
            cx.bind_fields(row);
            skip_unless(cx, &cx.tree[bound.constraints], next);
        });
    }
}

/// Each side of an `and` is a test of its own, which lets `fence-escape` see the tests of presence among them.
fn skip_unless(cx: &mut Checker, conditions: &[ExprId], next: Value) {
    let mut pending = Vec::from_iter(conditions.iter().rev().copied());
    while let Some(condition) = pending.pop() {
        if let ExprKind::Binary(BinaryOp::And, left, right) = cx.tree[condition].kind {
            pending.extend([right, left]);
            continue;
        }
        let (holds, span) = (cx.condition(condition), cx.tree[condition].span);
        let fails = cx.code.not(holds, span);
        cx.leave_when(fails, next, span);
    }
}

fn skip_disabled_models(cx: &mut Checker, named: &[usize], entity: Value, next: Value, span: Span) {
    for model in (0..cx.table::<Models>().models.len()).filter(|model| named.is_empty() || named.contains(model)) {
        let Some(flag) = cx.table::<Models>().models[model].disabled else { continue };
        let disabled = cx.code.load_global(flag, span);
        cx.when(disabled, span, |cx| {
            let is_one = models::has(cx, cx.table::<Models>().models[model].column, entity, span);
            cx.leave_when(is_one, next, span);
        });
    }
}

/// Loops over the entities that are in all of these columns.
pub fn each_entity(cx: &mut Checker, mut columns: Vec<ColumnId>, span: Span, body: impl FnOnce(&mut Checker, Value)) {
    if columns.is_empty() {
        columns.push(models::alive_column(cx));
    }
    let query = cx.code.queries.push(columns);
    cx.construct(Op::Query(query), span, body);
}

fn own_entity_name(cx: &Checker, span: Span) -> Name {
    Name { sym: cx.src.symbols.find(OWN_ENTITY).expect("`expand` interned it"), span }
}

pub fn bind_own_entity(cx: &mut Checker, entity: Value, span: Span) {
    cx.declare(own_entity_name(cx, span), Operand::made(entity, TypeId::INT, span), Access::Let);
}

fn own_entity(cx: &mut Checker, span: Span) -> Operand {
    cx.local(own_entity_name(cx, span)).unwrap_or_else(|| {
        let help = "a function that a query calls does not inherit its entity: pass `self()` as an argument";
        cx.report.refuse(span, "`self()` is only known inside a query or a hook", help)
    })
}
