//! Safepoints. A GC frame is linked only while the collector can run, so other code pays nothing.

use fence_abi::GcFrame;
use fence_schema::placement::{Root, Safepoint};
use fence_schema::table::rows_at;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::writer::Writer;
use crate::ir::{Odds, Operation, Ty, Typed};

const FRAME: Typed = Ty::Ptr.named("%roots", 0);

impl<'a> Writer<'a> {
    /// Collects before this instruction if the plan polls here and a collection is due.
    pub fn poll(&mut self) {
        let Some(point) = self.safepoint(true).filter(|_| !self.draft_is_open()) else { return };
        let (due, labels) = (self.ir.operate(Operation::Due, Ty::I1, &[]), self.ir.labels());
        self.ir.go_on_if(due, labels.begin(), labels.end(), Odds::Unlikely);
        self.with_frame(point, |writer| writer.ir.call(Ty::Void, "@fence_safepoint", &[]));
        self.ir.enter(labels.end());
    }

    /// Writes this instruction's call, inside a GC frame if it can collect.
    pub fn keeping_roots(&mut self, call: impl FnOnce(&mut Self) -> Typed<'a>) -> Typed<'a> {
        match self.safepoint(false) {
            Some(point) => self.with_frame(point, call),
            None => call(self),
        }
    }

    fn safepoint(&self, poll: bool) -> Option<&'a Safepoint> {
        rows_at(self.safepoints, self.at, |point| point.inst).iter().find(|point| point.poll == poll)
    }

    fn with_frame(&mut self, point: &Safepoint, call: impl FnOnce(&mut Self) -> Typed<'a>) -> Typed<'a> {
        let mut roots = IndexSet::<_, FxBuildHasher>::default();
        for &root in &self.program.plan.roots[point.roots.range()] {
            let reference = match root {
                Root::Value(value) => self.values[value],
                Root::Local(local) => self.get(local),
            };
            roots.extend((!reference.is_constant()).then_some(reference));
        }
        if roots.is_empty() {
            return call(self);
        }
        (0..)
            .zip(&roots)
            .for_each(|(index, &root)| self.ir.perform(Operation::Slot, &[FRAME, Ty::I64.int(index), root]));
        self.most_roots = self.most_roots.max(roots.len());
        let previous = self.ir.operate(Operation::PushFrame, Ty::Ptr, &[FRAME, Ty::I64.int(roots.len() as i64)]);
        let result = call(self);
        self.ir.perform(Operation::PopFrame, &[previous]);
        result
    }

    pub fn reserve_gc_frame(&mut self) {
        if self.most_roots > 0 {
            let header = self.layout.target.size::<GcFrame>() / self.layout.target.pointer_bytes;
            self.ir.reserve(FRAME, format_args!("[{} x ptr]", header as usize + self.most_roots));
        }
    }
}
