//! Counts the lines that run, under `--coverage`.

use fence_schema::ast::*;
use rustc_hash::FxHashSet;

use super::writer::Writer;
use crate::ir::{Arith, Class, Ty, Typed, put};

#[derive(Default)]
pub struct LineCounters {
    /// In the order of their counters.
    lines: Vec<Span>,
    seen: FxHashSet<(FileId, u32)>,
}

impl LineCounters {
    /// A line is counted at its first instruction. One in dead code is listed, and stays at 0.
    pub fn count(&mut self, w: &mut Writer, Inst { op, span, .. }: Inst) {
        let written =
            !w.func.hidden && !w.ast.files[span.file()].prelude && !matches!(op, Op::Else | Op::End | Op::Unreachable);
        if !written || !self.seen.insert((span.file(), span.line())) {
            return;
        }
        if !w.ir.has_ended() {
            let counter =
                w.ir.step(Typed::symbol(&w.program.counters(w.id)), Ty::I64, Ty::I64.int(self.lines.len() as i64));
            let count = w.ir.load(Ty::I64, counter, Class::ANY);
            let more = w.ir.arith_int(Arith::Add, count, 1);
            w.ir.store(more, counter, Class::ANY);
        }
        self.lines.push(span);
    }

    /// Defines the counters, and gives their lines.
    pub fn finish(self, w: &mut Writer) -> Vec<Span> {
        if !self.lines.is_empty() {
            // Weak, because `fence dev` copies some functions into each unit that names them.
            put!(
                w.ir.data,
                "{} = weak global [{} x i64] zeroinitializer\n",
                w.program.counters(w.id),
                self.lines.len()
            );
        }
        self.lines
    }
}
