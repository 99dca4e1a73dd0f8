//! The rules for a formula:
//!
//! | of | rule |
//! | --- | --- |
//! | each step | it has the types that its term needs, its operands come before it, and it varies if one of them does |
//! | a guard | it does not vary |
//! | a load or store | a guard before it has tested its object for null, and its slice has been measured |
//! | a division | a guard before it has tested its divisor, unless that is a positive constant |
//! | `stretches` | it is of a `Loop`, whose counter is an `int`. It stores no reference, and has no row that varies |
//! | `screening` | it is of a `Query`, whose rows alone vary, stores nothing, reads only the steady calls of its turn that have no key, and ends with what is wanted |

use super::rules::{Broken, row, rows};
use super::steady_calls;
use crate::ast::*;
use crate::facts::Facts;
use crate::formula::{Step, StepId, Term};
use crate::table::{Id, Run};

pub fn stretches(ast: &Ast, facts: &Facts, body: &Body, at: Value, counter: LocalId, run: Run) -> Result<bool, Broken> {
    let steps = rows(&facts.steps, run)?;
    Ok(body.code[at].op == Op::Loop
        && row(&body.locals, counter)?.ty == TypeId::INT
        && !steps
            .iter()
            .any(|step| matches!(step.term, Term::Row(_) | Term::Wanted(_) | Term::HasRun(_) | Term::Gave(_)))
        && is_sound(ast, body, at, steps)?)
}

pub fn screens(ast: &Ast, facts: &Facts, func: FuncId, at: Value, run: Run) -> Result<bool, Broken> {
    let (body, notes) = (&ast.bodies[func], facts.notes_of(func));
    let (steps, Op::Query(query)) = (rows(&facts.steps, run)?, body.code[at].op) else { return Ok(false) };
    let suits = |step: &Step| match step.term {
        Term::Row(column) => ast.queries[query].contains(&column) && ast.columns[column].shape != ShapeId::NONE,
        Term::From(_) | Term::Until(_) => false,
        Term::HasRun(first) => steady_calls::lone_result(body, notes, at, first).is_some(),
        Term::Gave(first) => steady_calls::lone_result(body, notes, at, first) == Some(step.ty),
        term => !term.stores(),
    };
    Ok(matches!(steps.last(), Some(Step { term: Term::Wanted(_), varies: true, .. }))
        && steps.iter().all(suits)
        && is_sound(ast, body, at, steps)?)
}

fn is_sound(ast: &Ast, body: &Body, opener: Value, steps: &[Step]) -> Result<bool, Broken> {
    for (index, step) in steps.iter().enumerate() {
        let (earlier, mut follows) = (Earlier(&steps[..index]), true);
        row(&ast.types, step.ty)?;
        step.term.each_operand(|id| follows &= earlier.0.get(id.index()).is_some_and(|own| step.varies || !own.varies));
        let must_vary = step.term.stores() || matches!(step.term, Term::Turn | Term::Row(_));
        let runs_in_time = if step.varies { !step.term.is_guard() } else { !must_vary };
        if !(follows && runs_in_time && earlier.allow(ast, body, opener, step)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Earlier<'a>(&'a [Step]);

impl Earlier<'_> {
    fn step(&self, id: StepId) -> Step {
        self.0[id.index()]
    }

    /// Whether a guard has compared it in this way.
    fn is_tested(&self, id: StepId, how: Binary) -> bool {
        let tests = |test: StepId| matches!(self.step(test).term, Term::Binary(op, own, _) if (op, own) == (how, id));
        self.0.iter().any(|step| matches!(step.term, Term::Require(test) if tests(test)))
    }

    fn exists(&self, object: StepId) -> bool {
        matches!(self.step(object).term, Term::Instance(_) | Term::Row(_)) || self.is_tested(object, Binary::Ne)
    }

    fn allow(&self, ast: &Ast, body: &Body, opener: Value, &Step { term, ty, .. }: &Step) -> Result<bool, Broken> {
        let of = |id: StepId| self.step(id).ty;
        let stores = |value: StepId, to: TypeId| of(value) == to.loaded() && !ast.is_reference(to);
        let field = |object: StepId, field: FieldId| {
            let Field { shape, ty, .. } = *ast.fields.get(field)?;
            let is_there = ast.shapes[shape].kind == ShapeKind::Value || self.exists(object);
            (of(object) == ast.shapes[shape].ty && is_there).then_some(ty)
        };
        let element = |list: StepId, index: StepId| {
            let is_measured = self.0.iter().any(|step| step.term == Term::Len(list));
            ast.element(of(list)).filter(|_| is_measured && of(index) == TypeId::LONG)
        };
        Ok(match term {
            Term::Const(..) => true,
            Term::Outer(value) => value < opener && body.type_of(value) == ty,
            Term::Local(local) => row(&body.locals, local)?.ty == ty,
            Term::Global(global) => row(&ast.globals, global)?.ty == ty,
            Term::Instance(shape) => row(&ast.shapes, shape)?.ty == ty && (ast.is_state(ty) || ast.is_constant(shape)),
            Term::Literal(text) => text.index() < ast.texts.len() && ty == TypeId::STRING,
            Term::HasRun(_) => ty == TypeId::BOOL,
            Term::Gave(_) => ty.is_number(),
            Term::Turn => ty == TypeId::LONG,
            Term::Row(column) => ast.shapes[ast.columns[column].shape].ty == ty,
            Term::RowOf(column, entity) => {
                let is_its_row = row(&ast.shapes, row(&ast.columns, column)?.shape)?.ty == ty;
                is_its_row && of(entity) == TypeId::INT && !self.step(entity).varies
            }
            Term::Unary(_, a) => of(a) == ty && ty.is_number(),
            Term::Binary(op, a, b) => {
                let is_positive = matches!(self.step(b).term, Term::Const(low, high)
                    if (low.get(), high.get()) != (0, 0) && if ty == TypeId::LONG { high } else { low }.get() < 1 << 31);
                let may_fail = matches!(op, Binary::Div | Binary::Rem) && !matches!(ty, TypeId::FLOAT | TypeId::DOUBLE);
                of(a) == of(b)
                    && ty == if op.compares() { TypeId::BOOL } else { of(a) }
                    && (!may_fail || is_positive || self.is_tested(b, Binary::Gt))
            }
            Term::Select(test, a, b) => (of(test), of(a), of(b)) == (TypeId::BOOL, ty, ty),
            Term::Convert(a) | Term::Bits(a) => of(a).is_number() && ty.is_number(),
            Term::Native(native, a) => row(&ast.natives, native)?.result == ty && of(a) == ty && ast.is_exact(native),
            Term::Field(object, own) => field(object, own).is_some_and(|own| own.loaded() == ty),
            Term::Len(list) => ast.element(of(list)).is_some() && self.exists(list) && ty == TypeId::INT,
            Term::Index(list, index) => element(list, index).is_some_and(|own| own.loaded() == ty),
            Term::Require(test) | Term::Wanted(test) => of(test) == TypeId::BOOL,
            Term::From(turn) | Term::Until(turn) => of(turn) == TypeId::LONG,
            Term::Set(local, value) => stores(value, row(&body.locals, local)?.ty),
            Term::SetGlobal(global, value) => stores(value, row(&ast.globals, global)?.ty),
            Term::SetField(object, own, value) => field(object, own).is_some_and(|to| stores(value, to)),
            Term::SetIndex(list, index, value) => element(list, index).is_some_and(|to| stores(value, to)),
            Term::Push(list, value) => {
                !self.step(list).varies
                    && self.exists(list)
                    && ast.element(of(list)).is_some_and(|to| stores(value, to))
            }
        })
    }
}
