//! The nesting of one function, and how long its values and locals are needed.
//!
//! A life is one interval of instructions. A use inside a loop stretches it to the end of that loop.

use fence_schema::ast::*;
use fence_schema::table::{Id, Table};

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// The first instruction at which it exists.
    pub born: u32,
    /// The last that needs it; before `born` if none does.
    pub last: u32,
}

impl Life {
    pub fn outlasts(self, at: Value) -> bool {
        self.born <= at.get() && at.get() < self.last
    }
}

#[derive(Clone, Copy)]
pub struct Position {
    /// What opens the innermost loop around the instruction, if any.
    pub turn: Value,
    /// For what opens a construct, its `End`.
    pub end: Value,
    /// It is inside `@alloc_ok`.
    pub declared: bool,
    pub life: Life,
}

pub struct Outline {
    pub positions: Table<Value, Position>,
    pub locals: Table<LocalId, Life>,
    /// The calls that may end a frame, in order.
    marks: Vec<Value>,
}

impl Outline {
    pub fn new(body: &Body, ends_frame: impl Fn(Op) -> bool) -> Self {
        let mut outline = Self::nest(body);
        let mut loops: Vec<Value> = Vec::new();
        // The named locals of each open scope start at an index of `in_scope`.
        let mut scopes = Vec::new();
        let mut in_scope = Vec::new();
        for (at, inst) in body.code.iter() {
            // A native borrows its arguments for the whole call. A function holds its own parameters.
            let until = at.get() + u32::from(matches!(inst.op, Op::CallNative(..)));
            let Self { positions, locals, marks } = &mut outline;
            let need = |life: Life, positions: &Table<Value, Position>| {
                let outermost = loops.get(loops.partition_point(|opener| opener.get() < life.born));
                life.last.max(outermost.map_or(until, |&opener| positions[opener].end.get()))
            };
            inst.op.each_operand(&body.operands, |value| {
                positions[value].life.last = need(positions[value].life, positions)
            });
            match inst.op {
                Op::Get(local) => locals[local].last = need(locals[local], positions),
                Op::Declare(local, _) => {
                    locals[local].born = at.get() + 1;
                    in_scope.push(local);
                }
                Op::Call(..) | Op::CallValue(_) | Op::CallNative(..) if ends_frame(inst.op) => marks.push(at),
                Op::Else | Op::End => {
                    loops.pop_if(|opener| positions[*opener].end == at);
                    let first = scopes.pop().unwrap_or_default();
                    outline.hold_to_scope_end(body, in_scope.drain(first..), at.get());
                }
                _ => {}
            }
            if inst.op.opens() || inst.op == Op::Else {
                scopes.push(in_scope.len());
                loops.extend(inst.op.loops().then_some(at));
            }
        }
        in_scope.extend(outline.locals.iter().filter(|(_, life)| life.born == 0).map(|(param, _)| param));
        outline.hold_to_scope_end(body, in_scope.into_iter(), body.code.len() as u32);
        outline
    }

    fn nest(body: &Body) -> Self {
        let mut positions: Table<Value, Position> = Vec::with_capacity(body.code.len()).into();
        let mut open = Vec::new();
        let (mut turn, mut declared) = (Value::NONE, false);
        for (at, inst) in body.code.iter() {
            positions.push(Position { turn, end: Value::NONE, declared, life: Life { born: at.get() + 1, last: 0 } });
            if inst.op.opens() {
                open.push(at);
                turn = if inst.op.loops() { at } else { turn };
                declared |= inst.op == Op::Block(Region::Declared);
            } else if let Some(opener) = open.pop_if(|_| inst.op == Op::End) {
                positions[opener].end = at;
                Position { turn, declared, .. } = positions[opener];
            }
        }
        Self { positions, locals: vec![Life::default(); body.locals.len()].into(), marks: Vec::new() }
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

    pub fn spans_frames(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The first call that may end a frame during `life`.
    pub fn mark_during(&self, life: Life) -> Option<Value> {
        let first = self.marks.partition_point(|mark| mark.get() < life.born);
        self.marks.get(first).copied().filter(|&mark| life.outlasts(mark))
    }

    /// Whether something born at `born` lasts no longer than the loop turn that runs `at`.
    pub fn within_turn(&self, born: u32, at: Value) -> bool {
        let turn = self.positions[at].turn.some();
        turn.is_none_or(|turn| (turn.index() + 1..=self.positions[turn].end.index()).contains(&(born as usize)))
    }
}
