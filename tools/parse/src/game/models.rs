//! Components, models and prefabs, and their columns.
//!
//! The column of live entities is the first, and the models' follow in source order: fencert takes a model's number
//! from that. A property gets its column when it is first used as a component.

use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;

use super::Work;
use crate::check::{Checker, Header, Member};
use crate::syntax::{self, Arg, DeclKind, ExprId, List, Name, Part, Record, RecordKind};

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
    /// The public event that follows it.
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

#[derive(Clone, Copy)]
pub enum Template {
    Model(usize),
    Prefab(usize),
}

/// A component, and the values that are written for its fields.
pub type Listed = (ShapeId, Vec<(Member, ExprId)>);

impl<'s> Checker<'s> {
    pub(super) fn declare_models(&mut self) {
        let (mut models, mut prefabs) = (Vec::new(), Vec::new());
        for decl in &self.src.decls {
            match &decl.kind {
                DeclKind::Model(model) if self.name_template(model.name, Template::Model(models.len())) => {
                    let column_name = self.new_name(&format!("model {}", self.text(model.name.sym)));
                    let column = self.add_column(column_name, ShapeId::NONE);
                    let (name, disabled) = (model.name, self.flag_if_disabled("model", model.name));
                    let (components, on_spawn, on_despawn) = Default::default();
                    self.game.models.push(Model { name, column, components, disabled, on_spawn, on_despawn });
                    models.push(model);
                }
                DeclKind::Prefab(prefab) if self.name_template(prefab.name, Template::Prefab(prefabs.len())) => {
                    prefabs.push(prefab)
                }
                _ => {}
            }
        }
        for (index, model) in models.into_iter().enumerate() {
            let parts: Vec<_> = model.components.iter().map(|&(_, name)| Part { name, fields: List::EMPTY }).collect();
            let components = self.listed_components(&parts, None).into_iter().map(|(shape, _)| shape);
            self.game.models[index].components = components.collect();
        }
        for index in 0..prefabs.len() {
            self.declare_prefab(&prefabs, index);
        }
    }

    /// False if the name is taken.
    fn name_template(&mut self, name: Name, template: Template) -> bool {
        let (_, first) = *self.game.templates.entry(name.sym).or_insert((template, name.span));
        if first != name.span {
            self.declared_twice(name, first);
        }
        first == name.span
    }

    pub(super) fn template(&self, name: Name) -> Option<Template> {
        self.game.templates.get(&name.sym).map(|&(template, _)| template)
    }

    fn declare_prefab(&mut self, all: &[&syntax::Prefab], index: usize) {
        let syntax::Prefab { name, base, parts } = *all[index];
        let base_of = |template: &Template| match *template {
            Template::Prefab(prefab) => self.template(all[prefab].base),
            Template::Model(_) => None,
        };
        let chain: Vec<_> = std::iter::successors(self.template(base), base_of).take(all.len()).collect();
        let model = if let Some(&Template::Model(model)) = chain.last() { Some(model) } else { None };
        if chain.is_empty() {
            self.error(base.span, format!("unknown model or prefab `{}`", self.text(base.sym)));
        } else if chain.iter().any(|template| matches!(*template, Template::Prefab(prefab) if prefab == index)) {
            self.error(name.span, format!("prefab `{}` is based on itself", self.text(name.sym)));
        }
        let mut presets = Vec::new();
        for (member, value) in self.listed_components(&self.tree[parts], model).into_iter().flat_map(|(_, given)| given)
        {
            let (own, span) = (self.text(name.sym), self.tree[value].span);
            let symbol = &format!("prefab.{own}.{}", self.text(member.name.sym));
            let func = self.reserve(Header { name: own, symbol, params: &[], result: member.slot, span });
            self.program.funcs[func].hidden = true;
            self.game.unwritten.push_back((func, Work::Preset(value, member.slot)));
            presets.push((member.field, func));
        }
        let base = if let Some(&Template::Prefab(base)) = chain.first() { Some(base) } else { None };
        self.game.prefabs.push(Prefab { name, model, base: base.filter(|_| model.is_some()), presets });
    }

    /// The components in the braces of a model, prefab or spawn, without those that are wrong.
    pub(super) fn listed_components(&mut self, parts: &[Part], model: Option<usize>) -> Vec<Listed> {
        let mut listed: Vec<Listed> = Vec::new();
        for part in parts {
            let Some(shape) = self.component_named(part.name) else { continue };
            let name = self.text(part.name.sym);
            if listed.iter().any(|&(earlier, _)| earlier == shape) {
                self.error(part.name.span, format!("`{name}` is listed twice"));
                continue;
            }
            if let Some(model) = model.map(|model| &self.game.models[model]).filter(|m| !m.components.contains(&shape))
            {
                let message = format!("model `{}` has no `{name}`, so this is ignored", self.text(model.name.sym));
                self.warn_at(part.name.span, message, "add it to the model, or `attach` it");
            }
            listed.push((shape, self.written_values(shape, part.fields)));
        }
        listed
    }

    pub(super) fn written_values(&mut self, shape: ShapeId, args: List<Arg>) -> Vec<(Member, ExprId)> {
        self.given_values(shape, args).into_iter().filter_map(|(member, value)| Some((member, value?))).collect()
    }

    pub(super) fn warn_at(&mut self, span: Span, message: String, help: &str) {
        self.report(Diagnostic::warning(self.src.locate(span), message).help(help));
    }

    pub(super) fn stored_members(&mut self, shape: ShapeId) -> Vec<Member> {
        self.members(shape).into_iter().filter(|member| member.field != FieldId::NONE).collect()
    }

    /// The user's records of some kinds, but for generic ones.
    pub(super) fn plain_records(&self, wanted: fn(RecordKind) -> bool) -> impl Iterator<Item = &'s Record> + use<'s> {
        self.src.decls.iter().filter_map(move |decl| match &decl.kind {
            DeclKind::Record(record) if wanted(record.kind) && record.type_params.is_empty() => Some(record),
            _ => None,
        })
    }

    /// The record with this name, which must be of a kind that `wanted` accepts. `noun` names that kind.
    pub(super) fn record_of_kind(&mut self, name: Name, noun: &str, wanted: fn(RecordKind) -> bool) -> Option<ShapeId> {
        let (text, found) = (self.text(name.sym), self.record_named(name));
        let fits = |&(_, record): &(ShapeId, &Record)| wanted(record.kind) && !self.in_prelude(record.name.span);
        if let Some((shape, _)) = found.filter(fits) {
            return Some(shape);
        }
        let article = if noun.starts_with(['a', 'e']) { "an" } else { "a" };
        let message = match found.is_some() || self.template(name).is_some() {
            true => format!("`{text}` is not {article} {noun}"),
            false => format!("unknown {noun} `{text}`"),
        };
        self.error(name.span, message);
        None
    }

    pub(super) fn component_named(&mut self, name: Name) -> Option<ShapeId> {
        let shape = self.record_of_kind(name, "property", |kind| kind == RecordKind::Property)?;
        self.column_of(shape);
        Some(shape)
    }

    pub(super) fn model_named(&mut self, name: Name) -> Option<usize> {
        if let Some(Template::Model(model)) = self.template(name) {
            return Some(model);
        }
        self.error(name.span, format!("`{}` is not a model", self.text(name.sym)));
        None
    }

    pub(super) fn component(&mut self, shape: ShapeId) -> &mut Component {
        let column = self.column_of(shape);
        self.game.components.entry(shape).or_insert(Component { column, hooks: Default::default() })
    }

    pub(super) fn column_of(&mut self, shape: ShapeId) -> ColumnId {
        if let Some(component) = self.game.components.get(&shape) {
            return component.column;
        }
        let column = self.add_column(self.program.shapes[shape].symbol, shape);
        self.game.components.insert(shape, Component { column, hooks: Default::default() });
        column
    }

    pub(super) fn alive_column(&mut self) -> ColumnId {
        if self.program.columns.is_empty() {
            let name = self.new_name("live entities");
            self.program.columns.push(Column { name, shape: ShapeId::NONE });
        }
        ColumnId::ALIVE
    }

    fn add_column(&mut self, name: NameId, shape: ShapeId) -> ColumnId {
        self.alive_column();
        self.program.columns.push(Column { name, shape })
    }

    /// `World.prop_id` can be asked for any of them.
    pub(super) fn give_every_property_a_column(&mut self) {
        for record in self.plain_records(|kind| kind == RecordKind::Property) {
            let shape = self.declared_record(record);
            self.column_of(shape);
        }
    }
}
