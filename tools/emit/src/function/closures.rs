//! Follows the code of function values, so that a closure that is passed down is called directly, and inlined.
//!
//! LLVM cannot tell that a closure's code stays the same once the closure has been handed to a call. So an optimised
//! build passes the code beside it, as an argument that constants flow through.

use fence_schema::ast::*;

use super::Writer;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};

impl<'a> Writer<'a> {
    pub(super) fn note_code(&mut self, closure: Operand<'a>, code: Operand<'a>) {
        self.codes.insert(closure, code);
    }

    /// Reads the code of a closure that a call has just given, while LLVM can still see it stored.
    pub(super) fn note_result(&mut self, result: Operand<'a>, ty: TypeId) {
        if matches!(self.ast.types[ty], Type::Func { .. }) && self.program.optimises() {
            let code = self.code_of(result);
            self.note_code(result, code);
        }
    }

    pub(super) fn code_of(&mut self, closure: Operand<'a>) -> Operand<'a> {
        let known = self.codes.get(&closure).copied();
        known.unwrap_or_else(|| self.operate(Operation::Code, Ty::Ptr, &[(Ty::Ptr, closure)]))
    }

    /// Whether inlining the callee would show LLVM which code it calls.
    pub(super) fn should_inline(&self, callee: FuncId, args: &[Value]) -> bool {
        let in_sight = |number: u32| {
            let code = self.codes.get(&self.values[args[number as usize]]);
            code.is_some_and(|code| !matches!(code, Operand::Named(..)))
        };
        self.program.is_small_host(callee) && self.program.closure_params(callee).any(in_sight)
    }
}
