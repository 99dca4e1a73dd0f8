//! The steps of a formula as it is made. Each is made once, constants fold, and what is assumed becomes a guard.

use fence_schema::ast::{Binary, TypeId, Unary, Value};
use fence_schema::formula::{Step, StepId, Term};
use fence_schema::table::{Id, Table, U32};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A counter that is compared with no more than this is taken to be at its lower edge.
const MOST_LOWER_EDGE: i64 = 2;

const UNKNOWN: Term = Term::Outer(Value::NONE);

/// A step keeps its id from one pass over a turn to the next, so that a later pass can use what an earlier one learnt.
#[derive(Default)]
pub struct Steps {
    /// Each with the count of the stores before it, if it reads or writes what those may have written.
    all: IndexSet<(Step, u32), FxBuildHasher>,
    /// Those of this pass, in order.
    used: IndexSet<StepId, FxBuildHasher>,
    assumed: FxHashMap<StepId, bool>,
    stores: u32,
}

impl std::ops::Index<StepId> for Steps {
    type Output = Step;

    fn index(&self, id: StepId) -> &Step {
        &self.all[id.index()].0
    }
}

impl Steps {
    pub fn begin_pass(&mut self) {
        self.used.clear();
        self.stores = 0;
    }

    fn add(&mut self, step: Step, moment: u32) -> StepId {
        let id = StepId::new(self.all.insert_full((step, moment)).0);
        self.used.insert(id);
        id
    }

    /// A step that varies if an operand does.
    pub fn pure(&mut self, term: Term, ty: TypeId) -> StepId {
        let mut varies = matches!(term, Term::Turn | Term::Row(_));
        term.each_operand(|operand| varies |= self[operand].varies);
        self.add(Step { term, ty, varies }, 0)
    }

    /// `changes` says whether a turn stores to such a place.
    pub fn load(&mut self, term: Term, ty: TypeId, changes: bool) -> StepId {
        if changes { self.add(Step { term, ty, varies: true }, self.stores) } else { self.pure(term, ty) }
    }

    pub fn store(&mut self, term: Term) {
        self.stores += 1;
        self.add(Step { term, ty: TypeId::VOID, varies: true }, self.stores);
    }

    /// A value that is not worked out, and is like no other. No finished formula may have it.
    pub fn unknown(&mut self, ty: TypeId) -> StepId {
        self.add(Step { term: UNKNOWN, ty, varies: true }, self.all.len() as u32)
    }

    /// For each test so far, one with no unknown in it that holds whenever it may.
    pub fn loosened(&mut self) -> Table<StepId, StepId> {
        let [no, yes] = [false, true].map(|truth| self.truth(truth));
        // What holds only when a step surely does, and whenever it may. Both are the step itself if it is known.
        let mut bounds = Table::<StepId, [StepId; 2]>::default();
        for id in (0..self.all.len()).map(StepId::new) {
            let Step { term, ty, .. } = self[id];
            let mut is_known = term != UNKNOWN;
            term.each_operand(|operand| is_known &= bounds[operand] == [operand; 2]);
            bounds.push(match term {
                _ if is_known => [id; 2],
                Term::Unary(Unary::Not, a) if ty == TypeId::BOOL => [1, 0].map(|side| self.not(bounds[a][side])),
                Term::Binary(op @ (Binary::And | Binary::Or), a, b) if ty == TypeId::BOOL => {
                    [0, 1].map(|side| self.binary(op, bounds[a][side], bounds[b][side]))
                }
                _ => [no, yes],
            });
        }
        bounds.rows.into_iter().map(|[_, may]| may).collect()
    }

    pub fn number(&mut self, number: i64, ty: TypeId) -> StepId {
        let high = if ty == TypeId::LONG { number >> 32 } else { 0 };
        self.pure(Term::Const(U32::of(number as u32), U32::of(high as u32)), ty)
    }

    /// The value of a constant `int`, `long` or `bool`.
    pub fn known(&self, id: StepId) -> Option<i64> {
        let Term::Const(low, high) = self[id].term else { return None };
        match self[id].ty {
            TypeId::LONG => Some(i64::from(high.get()) << 32 | i64::from(low.get())),
            TypeId::INT | TypeId::BOOL => Some((low.get() as i32).into()),
            _ => None,
        }
    }

    pub fn truth(&mut self, truth: bool) -> StepId {
        self.number(truth.into(), TypeId::BOOL)
    }

    pub fn unary(&mut self, op: Unary, a: StepId) -> StepId {
        let Step { term, ty, .. } = self[a];
        match (op, self.known(a), term) {
            (Unary::Neg, Some(number), _) => self.number(number.wrapping_neg(), ty),
            (Unary::Not, Some(number), _) if ty == TypeId::BOOL => self.truth(number == 0),
            (Unary::Not, _, Term::Unary(Unary::Not, inner)) => inner,
            _ => self.pure(Term::Unary(op, a), ty),
        }
    }

    pub fn not(&mut self, test: StepId) -> StepId {
        self.unary(Unary::Not, test)
    }

    pub fn binary(&mut self, op: Binary, a: StepId, b: StepId) -> StepId {
        use Binary::*;
        let ty = if op.compares() { TypeId::BOOL } else { self[a].ty };
        let is_logic = ty == TypeId::BOOL && matches!(op, And | Or);
        let are_opposite = self[a].term == Term::Unary(Unary::Not, b) || self[b].term == Term::Unary(Unary::Not, a);
        let folded = match (op, self.known(a), self.known(b)) {
            (Add, Some(a), Some(b)) => a.wrapping_add(b),
            (Sub, Some(a), Some(b)) => a.wrapping_sub(b),
            (Mul, Some(a), Some(b)) => a.wrapping_mul(b),
            (Eq, Some(a), Some(b)) => (a == b).into(),
            (Ne, Some(a), Some(b)) => (a != b).into(),
            (Lt, Some(a), Some(b)) => (a < b).into(),
            (Le, Some(a), Some(b)) => (a <= b).into(),
            (Gt, Some(a), Some(b)) => (a > b).into(),
            (Ge, Some(a), Some(b)) => (a >= b).into(),
            (Add | Sub, _, Some(0)) => return a,
            (Add, Some(0), _) => return b,
            (_, Some(truth), _) if is_logic => return if (truth != 0) == (op == And) { b } else { a },
            (_, _, Some(truth)) if is_logic => return if (truth != 0) == (op == And) { a } else { b },
            _ if is_logic && are_opposite => (op == Or).into(),
            _ => return self.pure(Term::Binary(op, a, b), ty),
        };
        self.number(folded, ty)
    }

    /// Whether all of the tests hold.
    pub fn all_of(&mut self, tests: &[StepId]) -> StepId {
        let yes = self.truth(true);
        tests.iter().fold(yes, |all, &test| self.binary(Binary::And, all, test))
    }

    /// An `and` or `or` of the source arrives as a choice between its sides, and becomes one again.
    pub fn select(&mut self, test: StepId, a: StepId, b: StepId) -> StepId {
        match (self.known(test), self[test].term) {
            (Some(truth), _) => return if truth != 0 { a } else { b },
            (_, Term::Unary(Unary::Not, inner)) if a != test && b != test => return self.select(inner, b, a),
            _ => {}
        }
        let truth = |side: StepId| self.known(side).filter(|_| self[side].ty == TypeId::BOOL);
        match (truth(a), truth(b)) {
            _ if a == b => a,
            (_, no) if b == test || no == Some(0) => self.binary(Binary::And, test, a),
            (yes, _) if a == test || yes == Some(1) => self.binary(Binary::Or, test, b),
            (Some(0), _) => {
                let fails = self.not(test);
                self.binary(Binary::And, fails, b)
            }
            _ => self.pure(Term::Select(test, a, b), self[a].ty),
        }
    }

    pub fn convert(&mut self, a: StepId, to: TypeId) -> StepId {
        match self.known(a) {
            _ if self[a].ty == to => a,
            Some(number) if matches!(to, TypeId::INT | TypeId::LONG) => self.number(number, to),
            _ => self.pure(Term::Convert(a), to),
        }
    }

    pub fn counter(&mut self) -> StepId {
        let turn = self.pure(Term::Turn, TypeId::LONG);
        self.convert(turn, TypeId::INT)
    }

    /// What this `int` adds to the counter, if that is the same in every turn.
    pub fn offset(&mut self, id: StepId) -> Option<StepId> {
        let (op, moving, still) = match self[id].term {
            _ if self[id].ty != TypeId::INT => return None,
            Term::Convert(turn) if self[turn].term == Term::Turn => return Some(self.number(0, TypeId::INT)),
            Term::Binary(op @ (Binary::Add | Binary::Sub), a, b) if !self[b].varies => (op, a, b),
            Term::Binary(Binary::Add, a, b) if !self[a].varies => (Binary::Add, b, a),
            _ => return None,
        };
        let offset = self.offset(moving)?;
        Some(self.binary(op, offset, still))
    }

    pub fn require(&mut self, test: StepId) {
        if self.known(test) != Some(1) {
            self.pure(Term::Require(test), TypeId::VOID);
        }
    }

    /// Keeps to the turns in which the counter plus `offset`, with no wrapping, is in `from..until`. Those are `long`s.
    pub fn confine(&mut self, offset: StepId, from: StepId, until: StepId) {
        let offset = self.convert(offset, TypeId::LONG);
        let [from, until] = [from, until].map(|bound| self.binary(Binary::Sub, bound, offset));
        self.pure(Term::Until(until), TypeId::VOID);
        self.pure(Term::From(from), TypeId::VOID);
    }

    /// Has later passes take the test to give `truth`, if a guard can see to that, and says whether it can.
    pub fn assume(&mut self, test: StepId, truth: bool) -> bool {
        let Step { term, varies, .. } = self[test];
        match term {
            Term::Unary(Unary::Not, inner) => self.assume(inner, !truth),
            Term::Binary(op @ (Binary::And | Binary::Or), a, b) if truth == (op == Binary::And) => {
                self.assume(a, truth) & self.assume(b, truth)
            }
            _ if varies && self.edge(test, truth).is_none() => false,
            _ => *self.assumed.entry(test).or_insert(truth) == truth,
        }
    }

    /// As `assume`, for those parts of the test that look like `x + dx >= 0` and so fail only at an edge.
    pub fn assume_inside(&mut self, test: StepId, truth: bool) {
        match self[test].term {
            Term::Unary(Unary::Not, inner) => self.assume_inside(inner, !truth),
            Term::Binary(op @ (Binary::And | Binary::Or), a, b) if truth == (op == Binary::And) => {
                [a, b].into_iter().for_each(|side| self.assume_inside(side, truth))
            }
            Term::Binary(op, a, _) if op.compares() && self[a].ty == TypeId::INT => {
                _ = outcome(op, truth) != Binary::Eq && self.assume(test, truth)
            }
            _ => {}
        }
    }

    pub fn assumptions(&self) -> usize {
        self.assumed.len()
    }

    /// A comparison that gives `truth`, as an offset from the counter, how that must compare, and with what.
    fn edge(&mut self, test: StepId, truth: bool) -> Option<(StepId, Binary, StepId)> {
        let Term::Binary(op, a, b) = self[test].term else { return None };
        let (op, moving, bound) = if self[a].varies { (op, a, b) } else { (mirrored(op), b, a) };
        let op = match outcome(op, truth) {
            op if self[bound].varies || !op.compares() || op == Binary::Eq => return None,
            Binary::Ne if self.known(bound).is_some_and(|bound| bound <= MOST_LOWER_EDGE) => Binary::Gt,
            Binary::Ne => Binary::Lt,
            op => op,
        };
        Some((self.offset(moving)?, op, bound))
    }

    /// The step, or if it is assumed its answer, with the guards that make that true.
    pub fn settled(&mut self, test: StepId) -> StepId {
        let Some(&truth) = self.assumed.get(&test) else { return test };
        if let Some((offset, op, bound)) = self.edge(test, truth) {
            let (bound, past) = (self.convert(bound, TypeId::LONG), matches!(op, Binary::Le | Binary::Gt));
            let [past, least, beyond] = [past.into(), -1 << 31, 1 << 31].map(|wide| self.number(wide, TypeId::LONG));
            let bound = self.binary(Binary::Add, bound, past);
            let (from, until) = if matches!(op, Binary::Lt | Binary::Le) { (least, bound) } else { (bound, beyond) };
            self.confine(offset, from, until);
        } else {
            let holds = if truth { test } else { self.not(test) };
            self.require(holds);
        }
        self.truth(truth)
    }

    /// The slices of this type that this pass has measured.
    pub fn lists(&self, ty: TypeId) -> Vec<StepId> {
        let measured = |&id: &StepId| if let Term::Len(list) = self[id].term { Some(list) } else { None };
        self.used.iter().filter_map(measured).filter(|&list| self[list].ty == ty).collect()
    }

    /// The steps of this pass that give no value, and those that they need. None if a guard can never pass.
    pub fn finish(&self) -> Option<Table<StepId, Step>> {
        let mut needed = Table::filled(self.all.len(), false);
        for &id in self.used.iter().rev() {
            if matches!(self[id].term, Term::Require(test) if self.known(test).is_some()) {
                return None;
            }
            needed[id] |= self[id].ty == TypeId::VOID;
            if needed[id] {
                self[id].term.each_operand(|operand| needed[operand] = true);
            }
        }
        let (mut steps, mut renamed) = (Table::default(), Table::filled(self.all.len(), StepId::NONE));
        for &id in self.used.iter().filter(|&&id| needed[id]) {
            renamed[id] = steps.push(Step { term: self[id].term.map(|operand| renamed[operand]), ..self[id] });
        }
        Some(steps)
    }
}

/// How two integers compare when `op` gives `truth`.
fn outcome(op: Binary, truth: bool) -> Binary {
    use Binary::*;
    match op {
        _ if truth => op,
        Eq => Ne,
        Ne => Eq,
        Lt => Ge,
        Le => Gt,
        Gt => Le,
        Ge => Lt,
        _ => op,
    }
}

/// The comparison with its sides swapped.
fn mirrored(op: Binary) -> Binary {
    use Binary::*;
    match op {
        Lt => Gt,
        Le => Ge,
        Gt => Lt,
        Ge => Le,
        _ => op,
    }
}
