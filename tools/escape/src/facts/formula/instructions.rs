//! The step for each instruction that neither jumps nor calls, and the guards that stand for its checks.
//!
//! A step runs whether or not its path is taken, so its guards hold for every turn of the formula.

use fence_schema::ast::*;
use fence_schema::formula::{StepId, Term};

use super::{Call, Path, Slot, Unfolding};
use crate::facts::caps::may_pass_cap;
use crate::facts::newborn::may_be_viewed;
use crate::facts::writes::Place;

impl Unfolding<'_> {
    pub(super) fn value(&mut self, depth: usize, value: Value) -> StepId {
        if let Some(&step) = self.values.get(&(depth, value)) {
            return step;
        }
        let Inst { op, ty, .. } = self.subject.ast.bodies[self.func].code[value];
        let step = match op {
            Op::Const(low, high) => self.steps.pure(Term::Const(low, high), ty),
            Op::State(shape) => self.steps.pure(Term::Instance(shape), ty),
            _ => self.steps.pure(Term::Outer(value), ty),
        };
        self.steps.settled(step)
    }

    /// None if a formula cannot do it.
    pub(super) fn instruction(&mut self, Call { func, depth }: Call, at: Value, path: &mut Path) -> Option<()> {
        let (ast, body) = (self.subject.ast, &self.subject.ast.bodies[func]);
        let Inst { op, ty, .. } = body.code[at];
        let takes_text = self.guesses.is_some();
        let is_barred = |ty: TypeId| ty == TypeId::POINTER || ty == TypeId::STRING && !takes_text;
        let (mut operands, mut count, mut has_barred) = ([StepId::NONE; 3], 0, is_barred(ty));
        op.each_operand(&body.operands, |operand| {
            has_barred |= is_barred(body.type_of(operand));
            operands[count.min(2)] = self.value(depth, operand);
            count += 1;
        });
        let [a, b, c] = operands;
        let step = match op {
            _ if has_barred => return None,
            Op::Literal(text) => self.steps.pure(Term::Literal(text), ty),
            Op::Const(low, high) => self.steps.pure(Term::Const(low, high), ty),
            Op::State(shape) => self.steps.pure(Term::Instance(shape), ty),
            Op::Get(local) => {
                path.get(Slot::Local(depth, local)).unwrap_or_else(|| self.steps.pure(Term::Local(local), ty))
            }
            Op::GetGlobal(global) => self.load(Term::Global(global), ty, Place::Global(global)),
            Op::Unary(op, _) => self.steps.unary(op, a),
            Op::Binary(op @ (Binary::Eq | Binary::Ne), ..) if let Some(equal) = self.guess_equal(func, at, a, b) => {
                if op == Binary::Eq {
                    equal
                } else {
                    self.steps.not(equal)
                }
            }
            Op::Binary(op, ..) => self.binary(op, a, b)?,
            Op::Select(..) => self.steps.select(a, b, c),
            Op::Convert(_) => self.steps.convert(a, ty),
            Op::Bits(_) => self.steps.pure(Term::Bits(a), ty),
            Op::CallNative(native, _) if ast.is_exact(native) => self.steps.pure(Term::Native(native, a), ty),
            Op::Row(column, _) if self.is_own_row(column, a) => self.steps.pure(Term::Row(column), ty),
            Op::Row(column, _) if !self.steps[a].varies => {
                let row = self.steps.pure(Term::RowOf(column, a), ty);
                self.follow(row).map(|()| row)?
            }
            Op::Field(_, field) if let Some(step) = self.field(a, field) => step,
            Op::Len(_) if let Some(step) = self.len(a) => step,
            Op::Index(..) => self.element(a, b, path)?,
            Op::Declare(local, _) => {
                path.set(Slot::Local(depth, local), a);
                return Some(());
            }
            Op::Set(local, _) => return self.assign(Slot::Local(depth, local), a, path),
            Op::SetGlobal(global, _) => {
                let old = self.load(Term::Global(global), ast.globals[global].ty, Place::Global(global));
                return self.store(Place::Global(global), old, a, path);
            }
            Op::SetField(_, field, _) => {
                let old = self.field(a, field)?;
                return self.store(Place::Field(field), old, b, path);
            }
            Op::SetIndex(..) => {
                let old = self.element(a, b, path)?;
                return self.store(Place::Elements(self.steps[a].ty), old, c, path);
            }
            Op::Push { .. } if !may_pass_cap(self.subject, func, at) && !may_be_viewed(self.subject, func, at) => {
                return self.push(a, b, path);
            }
            _ => self.guess(body.code[at], a, path)?,
        };
        self.values.insert((depth, at), self.steps.settled(step));
        Some(())
    }

    fn load(&mut self, term: Term, ty: TypeId, place: Place) -> StepId {
        self.steps.load(term, ty, self.changed.contains(&place))
    }

    fn binary(&mut self, op: Binary, a: StepId, b: StepId) -> Option<StepId> {
        let divisor = self.steps[b];
        if matches!(op, Binary::Div | Binary::Rem) && !matches!(divisor.ty, TypeId::FLOAT | TypeId::DOUBLE) {
            let zero = (!divisor.varies).then(|| self.steps.number(0, divisor.ty))?;
            let is_safe = self.steps.binary(Binary::Gt, b, zero);
            self.steps.require(is_safe);
        }
        Some(self.steps.binary(op, a, b))
    }

    fn is_own_row(&mut self, column: ColumnId, entity: StepId) -> bool {
        let ast = self.subject.ast;
        matches!(ast.bodies[self.func].code[self.opener].op, Op::Query(query) if ast.queries[query].contains(&column))
            && entity == self.steps.counter()
    }

    /// Guards a reference against null. Following another one in each turn would be no faster than the ordinary code.
    fn follow(&mut self, reference: StepId) -> Option<()> {
        let (step, usage) = (self.steps[reference], self.subject.survey.types[self.steps[reference].ty]);
        match step.term {
            _ if usage.raw || usage.loose => return None,
            Term::Instance(_) | Term::Row(_) => {}
            _ if step.varies => return None,
            _ => {
                let null = self.steps.number(0, step.ty);
                let exists = self.steps.binary(Binary::Ne, reference, null);
                self.steps.require(exists);
            }
        }
        Some(())
    }

    fn field(&mut self, object: StepId, field: FieldId) -> Option<StepId> {
        let (ast, row) = (self.subject.ast, self.subject.ast.fields[field]);
        match ast.shapes[row.shape].kind {
            ShapeKind::Value => {}
            // A variant's field is only there for the right tag, and loading a capped slice marks it.
            ShapeKind::Variant => return None,
            _ if ast.constant_cap(field).is_some() => return None,
            _ => self.follow(object)?,
        }
        Some(self.load(Term::Field(object, field), row.ty.loaded(), Place::Field(field)))
    }

    fn len(&mut self, list: StepId) -> Option<StepId> {
        self.subject.ast.element(self.steps[list].ty)?;
        self.follow(list)?;
        Some(self.steps.pure(Term::Len(list), TypeId::INT))
    }

    /// The index is the same in every turn, or moves with the counter.
    fn element(&mut self, list: StepId, index: StepId, path: &Path) -> Option<StepId> {
        let moves = self.steps[index].varies;
        let offset = if moves { Some(self.steps.offset(index).filter(|_| !self.is_query())?) } else { None };
        let (len, ty) = (self.len(list)?, self.steps[list].ty);
        let (zero, len) = (self.steps.number(0, TypeId::LONG), self.steps.convert(len, TypeId::LONG));
        let mut wide = self.steps.convert(offset.unwrap_or(index), TypeId::LONG);
        if let Some(offset) = offset {
            self.steps.confine(offset, zero, len);
            let turn = self.steps.pure(Term::Turn, TypeId::LONG);
            wide = self.steps.binary(Binary::Add, turn, wide);
            path.tests.iter().for_each(|&test| self.steps.assume_inside(test, true));
        } else {
            for (op, bound) in [(Binary::Ge, zero), (Binary::Lt, len)] {
                let is_within = self.steps.binary(op, wide, bound);
                self.steps.require(is_within);
            }
        }
        Some(self.load(Term::Index(list, wide), self.subject.ast.element(ty)?.loaded(), Place::Elements(ty)))
    }

    /// A reference would need a barrier.
    fn may_store(&self, value: StepId) -> Option<()> {
        (!self.is_query() && !self.subject.ast.is_reference(self.steps[value].ty)).then_some(())
    }

    fn assign(&mut self, slot: Slot, value: StepId, path: &mut Path) -> Option<()> {
        if let (Slot::Local(_, outer), None) = (slot, path.get(slot)) {
            self.may_store(value)?;
            self.changed.insert(Place::Local(outer));
        }
        path.set(slot, value);
        Some(())
    }

    /// Stores to where `old` was loaded from.
    fn store(&mut self, place: Place, old: StepId, value: StepId, path: &Path) -> Option<()> {
        self.may_store(value).filter(|()| self.may_rewrite || path.tests.is_empty())?;
        self.changed.insert(place);
        let runs = self.steps.all_of(&path.tests);
        let value = self.steps.select(runs, value, old);
        self.steps.store(match self.steps[old].term {
            Term::Global(global) => Term::SetGlobal(global, value),
            Term::Field(object, field) => Term::SetField(object, field, value),
            Term::Index(list, index) => Term::SetIndex(list, index, value),
            _ => return None,
        });
        Some(())
    }

    fn push(&mut self, list: StepId, item: StepId, path: &mut Path) -> Option<()> {
        self.may_store(item).filter(|()| path.get(Slot::Pushed(list)).is_none())?;
        self.follow(list)?;
        path.set(Slot::Pushed(list), item);
        Some(())
    }
}
