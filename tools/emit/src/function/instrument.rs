//! The hook that sees each instruction before it is written. `--coverage` counts lines through it.

use fence_schema::ast::*;
use rustc_hash::FxHashSet;

use super::Writer;
use crate::operand::put;
use crate::program::Program;

#[derive(Default)]
pub struct Lines {
    pub lines: Vec<Span>,
    seen: FxHashSet<(FileId, u32)>,
}

/// The array that counts the function's lines.
pub fn counters(program: &Program, func: FuncId) -> String {
    format!("@counts{:x}", program.hash(func))
}

impl Writer<'_> {
    pub(super) fn instrument(&mut self, op: Op) {
        if self.program.options.coverage {
            self.count_line(op);
        }
    }

    /// A line is counted at its first instruction. One in dead code is listed, and stays at 0.
    fn count_line(&mut self, op: Op) {
        let span = self.span;
        let written = !self.func.hidden
            && !self.ast.files[span.file()].prelude
            && !matches!(op, Op::Else | Op::End | Op::Unreachable);
        if !written || !self.counted.seen.insert((span.file(), span.line())) {
            return;
        }
        if !self.flow.dead {
            let counter = value!(
                self,
                "getelementptr i64, ptr {}, i64 {}",
                counters(self.program, self.id),
                self.counted.lines.len()
            );
            let count = value!(self, "load i64, ptr {counter}");
            let more = value!(self, "add i64 {count}, 1");
            act!(self, "store i64 {more}, ptr {counter}");
        }
        self.counted.lines.push(span);
    }

    pub(super) fn define_counters(&mut self) {
        let count = self.counted.lines.len();
        if count > 0 {
            // Weak, because `fence dev` copies some functions into each unit that names them.
            put!(self.data, "{} = weak global [{count} x i64] zeroinitializer\n", counters(self.program, self.id));
        }
    }
}
