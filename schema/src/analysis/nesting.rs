//! Where each instruction of a function stands among its loops, branches and regions.

use std::ops::Index;

use crate::ast::{Inst, Op, Region, Value};
use crate::table::{Id, Table};

/// The strongest of the regions around an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Plain,
    Quiet,
    Declared,
}

/// What opens a construct stands outside it, and its `Else` and `End` stand inside.
#[derive(Clone, Copy)]
pub struct Position {
    /// What opens the innermost loop around the instruction, if any.
    pub turn: Value,
    /// For what opens a construct, its `End`.
    pub end: Value,
    /// How many constructs are open.
    pub depth: u32,
    pub cover: Cover,
}

pub struct Nesting {
    /// Two for each construct: that of what opens it, and that of what it holds.
    positions: Vec<Position>,
    /// Which of those each instruction has.
    numbers: Table<Value, u32>,
}

impl Nesting {
    pub fn new(code: &[Inst]) -> Self {
        let mut positions = vec![Position { turn: Value::NONE, end: Value::NONE, depth: 0, cover: Cover::Plain }];
        let mut numbers: Table<Value, u32> = Vec::with_capacity(code.len()).into();
        // The position of what is being read, and those around it.
        let (mut here, mut outer) = (0, Vec::new());
        for inst in code {
            if !inst.op.opens() {
                let at = numbers.push(here);
                if let Some(around) = outer.pop_if(|_| inst.op == Op::End) {
                    positions[here as usize - 1].end = at;
                    here = around;
                }
                continue;
            }
            let (at, outside) = (numbers.push(positions.len() as u32), positions[here as usize]);
            let mut inside = Position { depth: outside.depth + 1, ..outside };
            match inst.op {
                Op::Loop | Op::Query(_) => inside.turn = at,
                Op::Block(Region::Quiet) => inside.cover = inside.cover.max(Cover::Quiet),
                Op::Block(Region::Declared) => inside.cover = Cover::Declared,
                _ => {}
            }
            positions.extend([outside, inside]);
            outer.push(std::mem::replace(&mut here, positions.len() as u32 - 1));
        }
        Self { positions, numbers }
    }

    /// What opens each loop around the instruction, innermost first.
    pub fn loops_around(&self, at: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self[at].turn.some(), |&opener| self[opener].turn.some())
    }

    pub fn same_turn(&self, a: Value, b: Value) -> bool {
        self[a].turn == self[b].turn
    }

    /// Whether something born at `born` lasts no longer than the loop turn that runs `at`.
    pub fn within_turn(&self, born: u32, at: Value) -> bool {
        self[at].turn.some().is_none_or(|turn| (turn.get() + 1..=self[turn].end.get()).contains(&born))
    }

    /// The `End` of the outermost loop that runs `at` and begins at `born` or later. What is born there and used at
    /// `at` is needed until then.
    #[inline]
    pub fn end_of_loop_since(&self, born: u32, at: Value) -> Option<Value> {
        self.loops_around(at).take_while(|opener| opener.get() >= born).last().map(|opener| self[opener].end)
    }

    /// The `Else` or `End` that closes the first arm of the construct that `opener` opens.
    pub fn end_of_arm(&self, code: &[Inst], opener: Value) -> Value {
        let mut at = opener.index() + 1;
        while !matches!(code[at].op, Op::Else | Op::End) {
            at = self[Value::new(at)].end.some().map_or(at, Value::index) + 1;
        }
        Value::new(at)
    }
}

impl Index<Value> for Nesting {
    type Output = Position;

    #[inline]
    fn index(&self, at: Value) -> &Position {
        &self.positions[self.numbers[at] as usize]
    }
}
