//! How long a function's values and locals are needed.
//!
//! A life is one interval of instructions. A use inside a loop stretches it to the end of that loop.

use super::nesting::Nesting;
use crate::ast::{Body, LocalId, Op, Value};
use crate::placement::{Root, Safepoint};
use crate::table::Table;

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// The first instruction at which the value or local exists.
    pub born: u32,
    /// The last instruction that needs it; before `born` if none does.
    pub last: u32,
}

impl Life {
    pub fn outlasts(self, at: Value) -> bool {
        self.born <= at.get() && at.get() < self.last
    }
}

pub struct Liveness {
    pub values: Table<Value, Life>,
    pub locals: Table<LocalId, Life>,
    /// The calls that may end a frame, in order.
    marks: Vec<Value>,
}

impl Liveness {
    /// `ends_frame` is asked about each call.
    pub fn new(body: &Body, nesting: &Nesting, ends_frame: impl Fn(Op) -> bool) -> Self {
        let values = body.code.ids().map(|at: Value| Life { born: at.get() + 1, last: 0 }).collect();
        let mut lives = Self { values, locals: Table::filled(body.locals.len(), Life::default()), marks: Vec::new() };
        // The locals of each open scope start at an index of `in_scope`.
        let (mut scopes, mut in_scope) = (Vec::new(), Vec::new());
        for (at, inst) in body.code.iter() {
            // A native borrows its arguments for the whole call. A function holds its own parameters.
            let until = at.get() + u32::from(matches!(inst.op, Op::CallNative(..)));
            let need = |life: &mut Life| {
                life.last = life.last.max(nesting.end_of_loop_since(life.born, at).map_or(until, Value::get));
            };
            inst.op.each_operand(&body.operands, |value| need(&mut lives.values[value]));
            match inst.op {
                Op::Get(local) => need(&mut lives.locals[local]),
                Op::Declare(local, _) => {
                    lives.locals[local].born = at.get() + 1;
                    in_scope.push(local);
                }
                Op::Call(..) | Op::CallValue(_) | Op::CallNative(..) if ends_frame(inst.op) => lives.marks.push(at),
                Op::Else | Op::End => {
                    let first = scopes.pop().unwrap_or_default();
                    lives.hold_to_scope_end(body, in_scope.drain(first..), at.get());
                }
                _ => {}
            }
            if inst.op.opens() || inst.op == Op::Else {
                scopes.push(in_scope.len());
            }
        }
        in_scope.extend(lives.locals.iter().filter(|(_, life)| life.born == 0).map(|(param, _)| param));
        lives.hold_to_scope_end(body, in_scope.into_iter(), body.code.len() as u32);
        lives
    }

    /// To the fence a variable in scope holds its value, even if it is never read again.
    fn hold_to_scope_end(&mut self, body: &Body, locals: impl Iterator<Item = LocalId>, end: u32) {
        let Some(latest) = self.marks.last() else { return };
        for local in locals.filter(|&local| body.locals[local].name.some().is_some()) {
            if self.locals[local].born <= latest.get() {
                self.locals[local].last = end;
            }
        }
    }

    pub fn of(&self, holder: Root) -> Life {
        match holder {
            Root::Value(value) => self.values[value],
            Root::Local(local) => self.locals[local],
        }
    }

    /// Every local, and then every value.
    pub fn holders(&self) -> impl Iterator<Item = Root> + use<> {
        self.locals.ids().map(Root::Local).chain(self.values.ids().map(Root::Value))
    }

    pub fn spans_frames(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The first call that may end a frame during `life`.
    pub fn mark_during(&self, life: Life) -> Option<Value> {
        let first = self.marks.partition_point(|mark| mark.get() < life.born);
        self.marks.get(first).copied().filter(|&mark| life.outlasts(mark))
    }

    /// Shows `visit` each of the sorted `points`, with the `traced` holders that are needed after it, oldest first.
    pub fn needed_at(
        &self,
        points: &[Safepoint],
        traced: impl Fn(Root) -> bool,
        mut visit: impl FnMut(&Safepoint, &[Root]),
    ) {
        if points.is_empty() {
            return;
        }
        let mut unborn: Vec<Root> = self.holders().filter(|&holder| traced(holder)).collect();
        unborn.sort_by_key(|&holder| self.of(holder).born);
        let (mut unborn, mut alive) = (unborn.into_iter().peekable(), Vec::new());
        for point in points {
            alive.extend(std::iter::from_fn(|| unborn.next_if(|&holder| self.of(holder).born <= point.inst.get())));
            // A poll comes before its instruction, which still needs its operands.
            alive.retain(|&holder| {
                let life = self.of(holder);
                life.outlasts(point.inst) || point.poll && life.last == point.inst.get()
            });
            visit(point, &alive);
        }
    }
}
