//! Safepoints. A GC frame is linked only while the collector can run, so other code pays nothing for it.

use fence_abi::GcFrame;
use fence_schema::placement::{Root, Safepoint};

use super::Writer;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty, put};

const FRAME: Operand = Operand::Named("%roots", 0);

impl<'a> Writer<'a> {
    /// Collects before this instruction if the plan polls here and a collection is due.
    pub(super) fn poll(&mut self) {
        let Some(point) = self.safepoint(true).filter(|_| !self.draft_is_open()) else { return };
        let (due, number) = (self.operate(Operation::Due, Ty::I1, &[]), self.name());
        act!(self, "br i1 {due}, label %b{number}, label %e{number}{}", tag::UNLIKELY);
        self.label('b', number);
        self.with_frame(point, |writer| act!(writer, "call void @fence_safepoint()"));
        self.jump('e', number);
        self.label('e', number);
    }

    /// Writes this instruction's call, inside a GC frame if it can collect.
    pub(super) fn keeping_roots(&mut self, call: impl FnOnce(&mut Self) -> Operand<'a>) -> Operand<'a> {
        match self.safepoint(false) {
            Some(point) => self.with_frame(point, call),
            None => call(self),
        }
    }

    fn safepoint(&mut self, poll: bool) -> Option<&'a Safepoint> {
        // Those of dead code are passed over.
        while self.safepoints.first()?.inst < self.at {
            self.safepoints = &self.safepoints[1..];
        }
        self.safepoints.iter().take_while(|point| point.inst == self.at).find(|point| point.poll == poll)
    }

    fn with_frame<T>(&mut self, point: &Safepoint, call: impl FnOnce(&mut Self) -> T) -> T {
        let mut roots = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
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
        for (index, &root) in (0..).zip(&roots) {
            self.operate(
                Operation::Slot,
                Ty::Void,
                &[(Ty::Ptr, FRAME), (Ty::I64, Operand::Int(index)), (Ty::Ptr, root)],
            );
        }
        self.most_roots = self.most_roots.max(roots.len());
        let previous = self.operate(
            Operation::PushFrame,
            Ty::Ptr,
            &[(Ty::Ptr, FRAME), (Ty::I64, Operand::Int(roots.len() as i64))],
        );
        let result = call(self);
        self.operate(Operation::PopFrame, Ty::Void, &[(Ty::Ptr, previous)]);
        result
    }

    pub(super) fn reserve_gc_frame(&mut self) {
        if self.most_roots > 0 {
            put!(self.slots, " {FRAME} = alloca [{} x ptr], align 8\n", size_of::<GcFrame>() / 8 + self.most_roots);
        }
    }
}
