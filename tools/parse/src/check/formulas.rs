//! Expressions that are written in one place and evaluated at each use: constants, defaults and `@Computed` fields.
//!
//! Each is checked once on its own. One that folds to a number is remembered as that. A short one is written out again
//! at each use, under that use's line, so that its allocations are placed and blamed there. Any other becomes a
//! function, which keeps chains of them from growing exponentially.

use std::mem;

use fence_schema::ast::*;
use rustc_hash::FxHashMap;

use super::generics::Setting;
use super::operand::Origin;
use super::{Body, Checker, Header, Named, Operand};
use crate::syntax::{ExprId, Name};

/// The most instructions that are written out at each use.
const SHORT: usize = 48;

#[derive(Clone, Copy)]
pub struct Formula {
    pub name: Name,
    pub expr: ExprId,
    pub slot: TypeId,
    pub setting: Setting,
    pub purpose: Purpose,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Constant,
    Default,
    /// Its bare names are the fields of a record of this shape.
    Computed(ShapeId),
}

#[derive(Clone, Copy)]
pub enum Outcome {
    BeingChecked,
    Failed,
    Known(i64, Option<Named>),
    Short,
    Function(FuncId),
}

#[derive(Default)]
pub struct Formulas(FxHashMap<(u32, Setting), Outcome>);

impl Checker<'_> {
    /// `record` holds the one argument of a `@Computed` field, and nothing for any other formula.
    pub(super) fn use_formula(&mut self, formula: Formula, record: &[Value], span: Span) -> Operand {
        let ty = formula.slot.loaded();
        let value = match self.check_formula(formula) {
            Outcome::Known(bits, numbering) => return Operand { numbering, ..Operand::known(bits, ty, span) },
            Outcome::Failed => return Operand::error(span),
            Outcome::BeingChecked => {
                let what = match formula.purpose {
                    Purpose::Constant => "the constant",
                    Purpose::Default => "the default of",
                    Purpose::Computed(_) => "the computed field",
                };
                let message = format!("{what} `{}` needs its own value", self.text(formula.name.sym));
                return self.refuse(span, message, "break the cycle");
            }
            Outcome::Short => self.write_out(formula, span),
            Outcome::Function(func) => self.call_func(func, record, span),
        };
        let origin = if matches!(formula.purpose, Purpose::Constant) { Origin::Constant } else { Origin::Computed };
        Operand { origin, ..Operand::made(value, ty, span) }
    }

    fn write_out(&mut self, formula: Formula, span: Span) -> Value {
        let (blame, nothing_visible) = (self.body.blame.or(Some(span)), self.scopes.count());
        let blame = mem::replace(&mut self.body.blame, blame);
        let first_visible = mem::replace(&mut self.body.first_visible, nothing_visible);
        let is_unsafe = mem::replace(&mut self.body.is_unsafe, false);
        let value = self.in_setting(formula.setting, |checker| checker.expr_as(formula.expr, formula.slot));
        (self.body.blame, self.body.first_visible, self.body.is_unsafe) = (blame, first_visible, is_unsafe);
        value
    }

    pub(super) fn check_formula(&mut self, formula: Formula) -> Outcome {
        let key = (formula.expr.number(), formula.setting);
        if let Some(&outcome) = self.formulas.0.get(&key) {
            return outcome;
        }
        self.formulas.0.insert(key, Outcome::BeingChecked);
        let outcome = self.work_out(formula);
        self.formulas.0.insert(key, outcome);
        outcome
    }

    fn work_out(&mut self, formula: Formula) -> Outcome {
        let Formula { name, expr, slot, setting, purpose } = formula;
        let (text, span, reported) = (self.name_of(name.sym), self.tree[expr].span, self.diagnostics.len());
        let record = match purpose {
            Purpose::Computed(shape) => Some(self.program.shapes[shape].ty),
            _ => None,
        };
        let mut body = Body { setting, name: text, symbol: text, ..self.blank_body() };
        body.code.locals.rows.extend(record.map(|ty| Local { name: NameId::NONE, ty }));
        let (operand, body) = self.within(body, |checker| {
            if let Some(ty) = record {
                let record = checker.param(0, span);
                checker.bind_fields(Operand::made(record, ty, span));
            }
            let operand = checker.expr_in(expr, slot);
            let operand = checker.convert(operand, slot);
            let value = checker.value(operand);
            checker.act(Op::Return(value), span);
            operand
        });
        let failed = operand.is_error() || self.diagnostics[reported..].iter().any(|found| found.is_error());
        let outcome = match operand.bits() {
            _ if failed => Outcome::Failed,
            Some(bits) if record.is_none() => Outcome::Known(bits, operand.numbering),
            _ if record.is_none() && body.closures == 0 && body.code.code.len() <= SHORT => Outcome::Short,
            _ => {
                let name = self.text(name.sym);
                let symbol = &self.qualified(&format!("{name}.value"), span, false);
                let func = self.reserve(Header { name, symbol, params: record.as_slice(), result: slot, span });
                (self.program.funcs[func].library, self.program.funcs[func].hidden) = (true, true);
                self.store(func, body);
                return Outcome::Function(func);
            }
        };
        self.recycle(body.code);
        outcome
    }
}
