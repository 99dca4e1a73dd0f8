//! Loops over entities: `for .. in query`, and `@Queries`.

use fence_schema::ast::*;

use super::models::Template;
use super::prepare::OWN_ENTITY;
use crate::check::{Access, Checker, Loop, Operand};
use crate::syntax::{Attr, ExprId, ExprKind, List, Name, Query};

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

impl Checker<'_> {
    pub(super) fn query_loop(&mut self, query: &Query, span: Span) {
        let mut wanted = Wanted { filter: query.filter, ..Wanted::default() };
        let mut variables = self.tree[query.variables].iter().copied();
        let access = if query.assigned { Access::Var } else { Access::Let };
        for term in &self.tree[query.terms] {
            if self.want_model(term.name, term.braced, &mut wanted) {
                continue;
            }
            let component = self.want_component(term.name, &mut wanted);
            if let Some(variable) = if term.braced { None } else { variables.next() } {
                wanted.bindings.push(Bound { variable, component, access, constraints: List::EMPTY });
            }
        }
        self.write_query(wanted, span, |checker| _ = checker.block(query.body));
    }

    pub(super) fn annotated_query(&mut self, attr: &Attr, body: impl FnOnce(&mut Self)) {
        let (mut wanted, mut understood) = (Wanted::default(), !attr.args.is_empty());
        for arg in &self.tree[attr.args] {
            match (arg.label.map(|label| self.text(label.sym)), self.tree[arg.value].kind) {
                (Some("these"), ExprKind::List(terms)) => {
                    self.tree[terms].iter().for_each(|&term| understood &= self.want_annotated(term, &mut wanted))
                }
                (Some("on"), ExprKind::Name(sym)) => {
                    let name = Name { sym, span: self.tree[arg.value].span };
                    if !self.want_model(name, true, &mut wanted) {
                        self.model_named(name);
                    }
                }
                _ => understood = false,
            }
        }
        if understood {
            return self.write_query(wanted, attr.name.span, body);
        }
        let help = "write `@Queries(these: [Spot { x > 0 }, Wings], on: Moth)`";
        self.refuse(
            attr.name.span,
            "`@Queries` takes `these:`, a list of properties, and perhaps `on:`, a model",
            help,
        );
    }

    /// False if the term is not a name, with or without constraints.
    fn want_annotated(&mut self, term: ExprId, wanted: &mut Wanted) -> bool {
        let (sym, constraints) = match self.tree[term].kind {
            ExprKind::Name(sym) => (sym, List::EMPTY),
            ExprKind::Constrained(sym, constraints) => (sym, constraints),
            _ => return false,
        };
        let variable = Name { sym, span: self.tree[term].span };
        if !(constraints.is_empty() && self.want_model(variable, false, wanted)) {
            let component = self.want_component(variable, wanted);
            wanted.bindings.push(Bound { variable, component, access: Access::Let, constraints });
        }
        true
    }

    /// False if the name is not a model's. One that is a property's too means the model only in braces.
    fn want_model(&mut self, name: Name, braced: bool, wanted: &mut Wanted) -> bool {
        let Some(Template::Model(model)) = self.template(name) else { return false };
        if !braced && self.record_named(name).is_some_and(|(shape, _)| self.game.components.contains_key(&shape)) {
            return false;
        }
        wanted.models.push(model);
        wanted.columns.push(self.game.models[model].column);
        true
    }

    fn want_component(&mut self, name: Name, wanted: &mut Wanted) -> Option<ShapeId> {
        let shape = self.component_named(name)?;
        wanted.columns.push(self.column_of(shape));
        Some(shape)
    }

    fn write_query(&mut self, wanted: Wanted, span: Span, body: impl FnOnce(&mut Self)) {
        self.each_entity(wanted.columns.clone(), span, |checker, entity| {
            checker.construct(Op::Block(Region::Plain), span, |checker, next| {
                checker.skip_disabled_models(&wanted.models, entity, next, span);
                checker.scoped(|checker| {
                    checker.bind_own_entity(entity, span);
                    wanted.bindings.iter().for_each(|&bound| checker.bind_component(bound, entity, next));
                    checker.skip_unless(wanted.filter.as_slice(), next);
                    checker.body.loops.push(Loop { exit: entity, next });
                    body(checker);
                    checker.body.loops.pop();
                })
            })
        });
    }

    fn bind_component(&mut self, bound: Bound, entity: Value, next: Value) {
        let span = bound.variable.span;
        let row = bound.component.map_or(Operand::error(span), |shape| self.row(shape, entity, span));
        self.declare(bound.variable, row, bound.access);
        if !row.is_error() && !bound.constraints.is_empty() {
            self.scoped(|checker| {
                checker.bind_fields(row);
                checker.skip_unless(&checker.tree[bound.constraints], next);
            });
        }
    }

    fn skip_unless(&mut self, conditions: &[ExprId], next: Value) {
        for &condition in conditions {
            let (holds, span) = (self.condition(condition), self.tree[condition].span);
            let fails = self.not(holds, span);
            self.leave_when(fails, next, span);
        }
    }

    fn skip_disabled_models(&mut self, named: &[usize], entity: Value, next: Value, span: Span) {
        for model in (0..self.game.models.len()).filter(|model| named.is_empty() || named.contains(model)) {
            let Some(flag) = self.game.models[model].disabled else { continue };
            let disabled = self.load_global(flag, span);
            self.when(disabled, span, |checker| {
                let is_one = checker.has(checker.game.models[model].column, entity, span);
                checker.leave_when(is_one, next, span);
            });
        }
    }

    pub(super) fn leave_when(&mut self, test: Value, construct: Value, span: Span) {
        self.when(test, span, |checker| checker.act(Op::Break(construct), span));
    }

    /// Loops over the entities that are in all of these columns.
    pub(super) fn each_entity(&mut self, mut columns: Vec<ColumnId>, span: Span, body: impl FnOnce(&mut Self, Value)) {
        if columns.is_empty() {
            columns.push(self.alive_column());
        }
        let query = self.program.queries.push(columns);
        self.construct(Op::Query(query), span, body);
    }

    fn own_entity_name(&self, span: Span) -> Name {
        Name { sym: self.src.symbols.find(OWN_ENTITY).expect("`prepare` interned it"), span }
    }

    pub(super) fn bind_own_entity(&mut self, entity: Value, span: Span) {
        self.declare(self.own_entity_name(span), Operand::made(entity, TypeId::INT, span), Access::Let);
    }

    pub(super) fn own_entity(&mut self, span: Span) -> Operand {
        self.local(self.own_entity_name(span)).unwrap_or_else(|| {
            let help = "a function that a query calls does not inherit its entity: pass `self()` as an argument";
            self.refuse(span, "`self()` is only known inside a query or a hook", help)
        })
    }
}
