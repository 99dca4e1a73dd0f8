//! Checks the generics that have no instance, for the errors that every instance would have.
//!
//! Each type parameter stands for [`ERROR`], which every slot and operator takes in silence. What the trial adds to the
//! program is thrown away.

use std::mem;

use super::{Checker, ERROR};

impl Checker<'_> {
    /// The last step of a check: afterwards the checker's own tables no longer match the program's.
    pub(super) fn try_unused_generics(&mut self) {
        let (functions, records) = (self.unused_generic_functions(), self.unused_generic_records());
        if self.halted || functions.is_empty() && records.is_empty() {
            return;
        }
        let bodies = mem::take(&mut self.program.bodies);
        let (mut finished, mut reported) = (self.program.clone(), mem::take(&mut self.diagnostics));
        self.program.bodies = bodies;
        self.on_trial = true;
        for (id, record) in records {
            let ty = self.record_type(id, &vec![ERROR; self.tree[record.type_params].len()], record.name.span);
            self.shape_of(ty).into_iter().for_each(|shape| self.check_record(shape));
        }
        for id in functions {
            let function = self.template_at(id).function;
            let types = vec![ERROR; self.tree[function.type_params].len()];
            self.instance_of(id, &types, function.name.span).into_iter().for_each(|id| self.write_function(id));
        }
        for error in mem::take(&mut self.diagnostics) {
            if error.is_error() && reported.iter().all(|known| known.at != error.at) {
                reported.push(error);
            }
        }
        self.program.bodies.rows.truncate(finished.funcs.len());
        finished.bodies = mem::take(&mut self.program.bodies);
        (self.program, self.diagnostics) = (finished, reported);
    }
}
