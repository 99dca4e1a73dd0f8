//! Components, models and prefabs, and their columns.
//!
//! The column of live entities is the first, and the models' follow in source order: fencert takes a model's number
//! from that. A property gets its column when it is first used as a component.

use fence_check::{Checker, Header, Lowering, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, DeclKind, ExprId, Initializer, List, Name, RecordKind, Sym};
use rustc_hash::FxHashMap;

use crate::index::Index;
use crate::{flags, helpers};
use fence_check::Expansion;
use fence_syntax::Decl;

pub const LOWERING: Lowering = Lowering { expand: refuse_shared_names, begin, function, ..Lowering::NONE };

#[derive(Default)]
pub struct Models {
    pub components: FxHashMap<ShapeId, Component>,
    pub models: Vec<Model>,
    pub prefabs: Vec<Prefab>,
    /// Models and prefabs, which share their names.
    blueprints: FxHashMap<Sym, (Blueprint, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Attach,
    Detach,
    Enable,
    Disable,
}

#[derive(Clone, Copy)]
pub struct Hook {
    pub func: FuncId,
    /// The public event that follows the hook.
    pub event: Option<usize>,
}

pub struct Component {
    pub column: ColumnId,
    /// By [`Change`].
    pub hooks: [Vec<Hook>; 4],
}

pub struct Model {
    pub name: Name,
    pub column: ColumnId,
    pub components: Vec<ShapeId>,
    pub disabled: Option<GlobalId>,
    pub on_spawn: Vec<Hook>,
    pub on_despawn: Vec<Hook>,
}

pub struct Prefab {
    pub name: Name,
    /// None after an error.
    pub model: Option<usize>,
    pub base: Option<usize>,
    /// Its own values. Each is a function, so that it is checked once, and in the scope of its module.
    pub presets: Vec<(FieldId, FuncId)>,
}

/// What `spawn` can name.
#[derive(Clone, Copy)]
pub enum Blueprint {
    Model(usize),
    Prefab(usize),
}

/// A component, and the values that are written for its fields.
pub type Listed = (ShapeId, Vec<(Member, ExprId)>);

/// The world knows a component by its bare name, so no other module may have a private record of that name.
fn refuse_shared_names(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let index = Index::new(&sources.decls);
    let models =
        index.decls.iter().filter_map(|decl| if let DeclKind::Model(model) = &decl.kind { Some(model) } else { None });
    for (_, component) in models.flat_map(|model| &model.components) {
        let mut records = index.namesakes(component.sym).filter(|decl| matches!(decl.kind, DeclKind::Record(_)));
        let Some(first) = records.next() else { continue };
        let scope = |decl: &Decl| sources.modules.private_to(decl.span.file(), decl.exported);
        // The checker reports those that share a scope.
        for later in records.filter(|later| scope(later) != scope(first)) {
            let message = format!("`{}` is declared twice, and is a model's component", sources.text(component.sym));
            let error = sources.twice(message, later.span, first.span);
            diagnostics.push(error.help("rename one: a component's name is never private"));
        }
    }
}

fn function(cx: &mut Checker, name: Name, _: List<Arg>) -> Option<Operand> {
    (helpers::left_by_prelude(cx, name)? == "reflects").then(|| give_every_property_a_column(cx))?;
    Some(Operand::void(name.span))
}

pub fn component<'c>(cx: &'c mut Checker, shape: ShapeId) -> &'c mut Component {
    let column = column_of(cx, shape);
    cx.table_mut::<Models>().components.entry(shape).or_insert(Component { column, hooks: Default::default() })
}

fn begin(cx: &mut Checker) {
    let (mut models, mut prefabs) = (Vec::new(), Vec::new());
    for decl in &cx.src.decls {
        match &decl.kind {
            DeclKind::Model(model) if name_blueprint(cx, model.name, Blueprint::Model(models.len())) => {
                let column_name = cx.pool.new_name(&format!("model {}", cx.src.text(model.name.sym)));
                let column = add_column(cx, column_name, ShapeId::NONE);
                let (name, disabled) = (model.name, flags::flag_if_disabled(cx, "model", model.name));
                let (components, on_spawn, on_despawn) = Default::default();
                cx.table_mut::<Models>().models.push(Model {
                    name,
                    column,
                    components,
                    disabled,
                    on_spawn,
                    on_despawn,
                });
                models.push(model);
            }
            DeclKind::Prefab(prefab) if name_blueprint(cx, prefab.name, Blueprint::Prefab(prefabs.len())) => {
                prefabs.push(prefab)
            }
            _ => {}
        }
    }
    if crate::reflection::is_used(cx.src) {
        give_every_property_a_column(cx);
    }
    for (index, model) in models.into_iter().enumerate() {
        let parts: Vec<_> =
            model.components.iter().map(|&(_, name)| Initializer { name, fields: List::EMPTY }).collect();
        let components = listed_components(cx, &parts, None).into_iter().map(|(shape, _)| shape);
        cx.table_mut::<Models>().models[index].components = components.collect();
    }
    for index in 0..prefabs.len() {
        declare_prefab(cx, &prefabs, index);
    }
}

/// False if the name is taken.
fn name_blueprint(cx: &mut Checker, name: Name, blueprint: Blueprint) -> bool {
    let (_, first) = *cx.table_mut::<Models>().blueprints.entry(name.sym).or_insert((blueprint, name.span));
    if first != name.span {
        cx.report.declared_twice(name, first);
    }
    first == name.span
}

pub fn blueprint(cx: &Checker, name: Name) -> Option<Blueprint> {
    let &(blueprint, declared) = cx.table::<Models>().blueprints.get(&name.sym)?;
    cx.names.references.note(name, declared);
    Some(blueprint)
}

fn declare_prefab(cx: &mut Checker, all: &[&fence_syntax::Prefab], index: usize) {
    let fence_syntax::Prefab { name, base, parts } = *all[index];
    let base_of = |own: &Blueprint| match *own {
        Blueprint::Prefab(prefab) => blueprint(cx, all[prefab].base),
        Blueprint::Model(_) => None,
    };
    let chain: Vec<_> = std::iter::successors(blueprint(cx, base), base_of).take(all.len()).collect();
    let model = if let Some(&Blueprint::Model(model)) = chain.last() { Some(model) } else { None };
    if chain.is_empty() {
        cx.report.error(base.span, format!("unknown model or prefab `{}`", cx.src.text(base.sym)));
    } else if chain.iter().any(|blueprint| matches!(*blueprint, Blueprint::Prefab(prefab) if prefab == index)) {
        cx.report.error(name.span, format!("prefab `{}` is based on itself", cx.src.text(name.sym)));
    }
    let mut presets = Vec::new();
    for (member, value) in listed_components(cx, &cx.tree[parts], model).into_iter().flat_map(|(_, given)| given) {
        let (own, span) = (cx.src.text(name.sym), cx.tree[value].span);
        let symbol = &format!("prefab.{own}.{}", cx.src.text(member.name.sym));
        let func = cx.code.reserve(Header { name: own, symbol, params: &[], result: member.slot, span });
        cx.code.funcs[func].hidden = true;
        cx.defer(func, move |cx| {
            let value = cx.expr_as(value, member.slot);
            cx.code.act(Op::Return(value), span);
        });
        presets.push((member.field, func));
    }
    let base = if let Some(&Blueprint::Prefab(base)) = chain.first() { Some(base) } else { None };
    cx.table_mut::<Models>().prefabs.push(Prefab { name, model, base: base.filter(|_| model.is_some()), presets });
}

/// The components in the braces of a model, prefab or spawn, without those that are wrong.
pub fn listed_components(cx: &mut Checker, parts: &[Initializer], model: Option<usize>) -> Vec<Listed> {
    let mut listed: Vec<Listed> = Vec::new();
    for part in parts {
        let Some(shape) = component_named(cx, part.name) else { continue };
        let name = cx.src.text(part.name.sym);
        if listed.iter().any(|&(earlier, _)| earlier == shape) {
            cx.report.error(part.name.span, format!("`{name}` is listed twice"));
            continue;
        }
        if let Some(model) =
            model.map(|model| &cx.table::<Models>().models[model]).filter(|m| !m.components.contains(&shape))
        {
            let message = format!("model `{}` has no `{name}`, so this is ignored", cx.src.text(model.name.sym));
            cx.report.warn(part.name.span, message, "add it to the model, or `attach` it");
        }
        listed.push((shape, written_values(cx, shape, part.fields)));
    }
    listed
}

pub fn written_values(cx: &mut Checker, shape: ShapeId, args: List<Arg>) -> Vec<(Member, ExprId)> {
    cx.given_values(shape, args).into_iter().filter_map(|(member, value)| Some((member, value?))).collect()
}

pub fn component_named(cx: &mut Checker, name: Name) -> Option<ShapeId> {
    let shape = helpers::record_of_kind(cx, name, "property", |kind| kind == RecordKind::Property)?;
    column_of(cx, shape);
    Some(shape)
}

pub fn model_named(cx: &mut Checker, name: Name) -> Option<usize> {
    if let Some(Blueprint::Model(model)) = blueprint(cx, name) {
        return Some(model);
    }
    cx.report.error(name.span, format!("`{}` is not a model", cx.src.text(name.sym)));
    None
}

pub fn column_of(cx: &mut Checker, shape: ShapeId) -> ColumnId {
    if let Some(component) = cx.table::<Models>().components.get(&shape) {
        return component.column;
    }
    let column = add_column(cx, cx.types.shapes[shape].symbol, shape);
    cx.table_mut::<Models>().components.insert(shape, Component { column, hooks: Default::default() });
    column
}

pub fn alive_column(cx: &mut Checker) -> ColumnId {
    if cx.code.columns.is_empty() {
        let name = cx.pool.new_name("live entities");
        cx.code.columns.push(Column { name, shape: ShapeId::NONE });
    }
    ColumnId::ALIVE
}

fn add_column(cx: &mut Checker, name: NameId, shape: ShapeId) -> ColumnId {
    alive_column(cx);
    cx.code.columns.push(Column { name, shape })
}

/// `World.prop_id` can be asked for any of them.
fn give_every_property_a_column(cx: &mut Checker) {
    let src = cx.src;
    let is_written = |record: &&fence_syntax::Record| !src.text(record.name.sym).contains('.');
    for record in helpers::plain_records(cx, |kind| kind == RecordKind::Property).filter(is_written) {
        let shape = cx.types.declared_record(record);
        column_of(cx, shape);
    }
}

pub fn has(cx: &mut Checker, column: ColumnId, entity: Value, span: Span) -> Value {
    cx.code.emit(Op::Has(column, entity), TypeId::BOOL, span)
}

pub fn row(cx: &mut Checker, shape: ShapeId, entity: Value, span: Span) -> Operand {
    let column = column_of(cx, shape);
    cx.code.make(Op::Row(column, entity), cx.types.shapes[shape].ty, span)
}

pub fn mark_present(cx: &mut Checker, column: ColumnId, entity: Value, span: Span) {
    let alive = has(cx, ColumnId::ALIVE, entity, span);
    cx.code.act(Op::SetHas(column, entity, alive), span);
}

pub fn mark_absent(cx: &mut Checker, column: ColumnId, entity: Value, span: Span) {
    let absent = cx.code.constant(0, TypeId::BOOL, span);
    cx.code.act(Op::SetHas(column, entity, absent), span);
}
