//! Writes the steps of a formula: once those that do not vary, and in a loop of their own those that do.

use fence_schema::ast::*;
use fence_schema::formula::{Step, StepId, Term};
use fence_schema::table::{Id, Run, Table};

use super::writer::Writer;
use super::{foreign, lists, numbers, objects, query, steady_calls, text};
use crate::ir::{Arith, Class, Label, Odds, Operation, Test, Ty, Typed, tag};

pub struct Formula<'a> {
    pub steps: &'a [Step],
    pub values: Table<StepId, Typed<'a>>,
    /// For a query: each component's row for the first entity of the word, and that entity.
    pub first_rows: Vec<(ColumnId, Typed<'a>)>,
    pub first: Typed<'a>,
    /// The fields of those rows that have been copied into arrays.
    pub arrays: Vec<(FieldId, Typed<'a>)>,
}

impl<'a> Formula<'a> {
    pub fn new(w: &Writer<'a>, steps: Run) -> Self {
        let (steps, values) = (&w.program.facts.steps[steps.range()], Table::filled(steps.count(), Typed::NONE));
        Self { steps, values, first_rows: Vec::new(), first: Ty::I64.int(0), arrays: Vec::new() }
    }

    pub fn type_of(&self, step: StepId) -> TypeId {
        self.steps[step.index()].ty
    }

    /// Writes the steps that do not vary, and goes to `failed` unless what they require holds. `bound` writes the other guards.
    pub fn prepare(
        &mut self,
        w: &mut Writer<'a>,
        failed: Label,
        mut bound: impl FnMut(&mut Writer<'a>, Term, Typed<'a>),
    ) {
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| !step.varies) {
            match step.term {
                Term::Require(test) => go_on_if(w, self.values[test], failed),
                Term::From(turn) | Term::Until(turn) => bound(w, step.term, self.values[turn]),
                _ => self.values.rows[index] = self.write(w, step, Typed::NONE),
            }
        }
    }

    /// Writes a loop of the other steps over `from..until`, which is not empty. `finish` ends each turn.
    pub fn repeat(
        &mut self,
        w: &mut Writer<'a>,
        [from, until]: [Typed<'a>; 2],
        finish: impl FnOnce(&mut Writer<'a>, &Self, Typed<'a>),
    ) {
        let (labels, place) = (w.ir.labels(), w.ir.slot(Ty::I64));
        w.ir.store(from, place, Class::ANY);
        w.ir.enter(labels.begin());
        let turn = w.ir.load(Ty::I64, place, Class::ANY);
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| step.varies) {
            self.values.rows[index] = self.write(w, step, turn);
        }
        finish(w, self, turn);
        let next = w.ir.arith_int(Arith::Add, turn, 1);
        w.ir.store(next, place, Class::ANY);
        let is_last = w.ir.compare(Test::Eq, next, until);
        w.ir.go_on_unless(is_last, labels.end(), labels.other(), Odds::Unknown);
        // Left to itself, LLVM takes only a vector of the widest field at a time, and narrows each apart.
        let is_in_rows = |step: &Step| match step.term {
            Term::Field(object, field) => self.steps[object.index()].varies && self.array(object, field).is_none(),
            _ => false,
        };
        let is_wide = !self.arrays.is_empty() && !self.steps.iter().any(is_in_rows);
        w.ir.jump_with(labels.begin(), if is_wide { tag::SIXTEEN_WIDE } else { "" });
        w.ir.label(labels.end());
    }

    fn array(&self, object: StepId, field: FieldId) -> Option<Typed<'a>> {
        let own = self.arrays.iter().find(|&&(own, _)| own == field && self.steps[object.index()].varies);
        own.map(|&(_, array)| array)
    }

    fn write(&self, w: &mut Writer<'a>, &Step { term, ty, .. }: &Step, turn: Typed<'a>) -> Typed<'a> {
        let values = &self.values;
        match term {
            Term::Const(low, high) => {
                return numbers::constant(w.layout.held(ty), Op::Const(low, high).bits().unwrap_or_default());
            }
            Term::Outer(value) => return w.values[value],
            Term::Local(local) => return w.get(local),
            Term::Global(global) => return w.get_global(global),
            Term::Instance(shape) => return objects::instance(w, shape),
            Term::Literal(literal) => return text::literal(w, literal),
            Term::HasRun(first) => return steady_calls::has_run(w, first),
            Term::Gave(first) => return steady_calls::result(w, first, ty),
            Term::Turn => return w.ir.arith(Arith::Add, self.first, turn),
            Term::Row(column) => return query::row_in_word(w, &self.first_rows, column, turn).unwrap_or(Typed::NONE),
            Term::RowOf(column, entity) => return query::row_or_null(w, column, values[entity]),
            Term::Unary(op, a) => return numbers::unary(&mut w.ir, op, values[a]),
            Term::Binary(op, a, b) => return numbers::unchecked(w, op, self.type_of(a), values[a], values[b]),
            Term::Select(test, a, b) => return w.ir.select(values[test], values[a], values[b]),
            Term::Convert(a) => return numbers::convert(w, values[a], self.type_of(a), ty),
            Term::Bits(a) => return numbers::same_bits(&mut w.ir, values[a], w.layout.held(ty)),
            Term::Native(native, a) => return foreign::exact(w, native, values[a]),
            Term::Field(object, field) => {
                let Some(array) = self.array(object, field) else {
                    return objects::load_field(w, values[object], field);
                };
                let stored = w.ast.fields[field].ty;
                let address = w.ir.row(array, w.layout.stored_bytes(stored), turn);
                return w.load(stored, address, Class::ANY);
            }
            Term::Len(list) => return w.ir.operate(Operation::Len, Ty::I32, &[values[list]]),
            Term::Index(list, index) => {
                let (element, address, class) = lists::unchecked(w, self.type_of(list), values[list], values[index]);
                return lists::load_element(w, element, address, class);
            }
            Term::Set(local, value) => w.set(local, values[value]),
            Term::SetGlobal(global, value) => w.set_global(global, values[value]),
            Term::SetField(object, field, value) => _ = objects::store_field(w, values[object], field, values[value]),
            Term::SetIndex(list, index, value) => self.set_element(w, list, values[index], value),
            Term::Require(_) | Term::From(_) | Term::Until(_) | Term::Push(..) | Term::Wanted(_) => {}
        }
        Typed::NONE
    }

    pub fn set_element(&self, w: &mut Writer<'a>, list: StepId, index: Typed<'a>, value: StepId) {
        let (element, address, class) = lists::unchecked(w, self.type_of(list), self.values[list], index);
        w.store(element, address, self.values[value], class);
    }
}

pub fn go_on_if(w: &mut Writer, test: Typed, otherwise: Label) {
    let next = w.ir.labels();
    w.ir.go_on_if(test, next.begin(), otherwise, Odds::Likely);
}
