//! Calls of functions and closures.

use fence_schema::ast::*;
use fence_schema::placement::Outlet;
use fence_schema::table::Id;

use super::Writer;
use crate::lower::Operation;
use crate::operand::{Operand, Ty, Typed};
use crate::piece::Need;
use crate::program::Version;
use crate::recursion::{BaseCase, only_reads};

pub type Args<'a> = Vec<(Ty, Operand<'a>)>;

impl<'a> Writer<'a> {
    pub(super) fn call(&mut self, callee: FuncId, values: &[Value]) -> Operand<'a> {
        let (row, streamed) = (&self.ast.funcs[callee], self.draft.streams(self.at));
        let mut args = self.arguments(values, if streamed { &[] } else { self.program.outlets(callee) });
        if row.library {
            args.push(self.calling_site());
        }
        for number in self.program.closure_params(callee) {
            args.push((Ty::Ptr, self.code_of(args[number as usize].1)));
        }
        self.need(Need::Func(callee));
        if streamed {
            self.stream_call(|writer, end| {
                args.push((Ty::Ptr, end));
                let code = writer.program.symbol(callee, Version::Appending);
                writer.counting_depth(|writer| value!(writer, "call ptr {code}({})", Typed(&args)))
            });
            return Operand::None;
        }
        let version = if callee == self.id { self.program.next_version(callee, self.version) } else { Version::Plain };
        let unrolls = version != Version::Plain;
        let hint = if !self.outsized && (unrolls || self.should_inline(callee, values)) { " alwaysinline" } else { "" };
        match self.program.cell(callee) {
            Some(cell) => {
                let code = value!(self, "load ptr, ptr {cell}");
                self.call_code(code, &args, row.result, hint)
            }
            None => {
                let code = self.program.symbol(callee, version);
                self.call_code(code, &args, row.result, hint)
            }
        }
    }

    /// Starts the base case: makes its test early, and if that fails has the function itself do the call.
    pub(super) fn pass_on_unless(&mut self, case: BaseCase) {
        let body = self.body;
        for (at, inst) in body.code.iter().take(case.at.index()).filter(|(_, inst)| only_reads(body, inst.op)) {
            (self.at, self.span) = (at, inst.span);
            self.values[at] = self.instruction(inst);
        }
        let (test, number) = (self.values[case.test], self.name());
        let [yes, no] = if case.when { ['e', 'b'] } else { ['b', 'e'] };
        act!(self, "br i1 {test}, label %{yes}{number}, label %{no}{number}");
        self.label('b', number);
        let (ty, name) = (self.program.layout.held(self.func.result), self.program.symbol(self.id, Version::Plain));
        let args = self.program.signature(self.id, Version::Plain);
        match self.call_with(ty, format_args!("call {ty} {name}({})", Typed(&args))) {
            Operand::None => act!(self, "ret void"),
            result => act!(self, "ret {ty} {result}"),
        }
        self.label('e', number);
        self.base_case = Some(case);
    }

    pub(super) fn call_value(&mut self, values: &[Value], result: TypeId) -> Operand<'a> {
        let (closure, plan) = (self.not_null(values[0]), self.program.plan);
        let args = self.arguments(values, plan.outlets(plan.type_outlets[self.body.type_of(values[0])]));
        let code = self.code_of(closure);
        self.call_code(code, &args, result, "")
    }

    fn arguments(&mut self, values: &[Value], outlets: &[Outlet]) -> Args<'a> {
        let mut args: Args = values.iter().map(|&value| self.typed(value)).collect();
        for (number, outlet) in outlets.iter().enumerate() {
            let placed = self.place(number, outlet.lendable.then(|| self.program.layout.loan(outlet)));
            args.push((Ty::I32, placed.home));
            if outlet.lendable {
                args.push((Ty::Ptr, placed.loan));
                args.extend(self.ast.element(outlet.ty).map(|_| (Ty::Ptr, self.room(number))));
            }
        }
        args
    }

    fn call_code(
        &mut self,
        code: impl std::fmt::Display,
        args: &[(Ty, Operand<'a>)],
        result: TypeId,
        hint: &str,
    ) -> Operand<'a> {
        let ty = self.program.layout.held(result);
        self.keeping_roots(|writer| {
            let returned = writer
                .counting_depth(|writer| writer.call_with(ty, format_args!("call {ty} {code}({}){hint}", Typed(args))));
            writer.note_result(returned, result);
            returned
        })
    }

    /// Writes this instruction's call, and counts it towards the depth if it may be a step of a recursion.
    pub(super) fn counting_depth(&mut self, call: impl FnOnce(&mut Self) -> Operand<'a>) -> Operand<'a> {
        let may_return_here = match self.body.code[self.at].op {
            Op::Call(callee, _) => self.program.plan.funcs[callee].recursive,
            Op::CallNative(native, _) => self.ast.natives[native].effect == Effect::Reenters,
            _ => true,
        };
        if !self.plan.recursive || !may_return_here {
            return call(self);
        }
        let here = self.here();
        let left = self.operate(Operation::Descend, Ty::I64, &here);
        let result = call(self);
        self.operate(Operation::Ascend, Ty::Void, &[(Ty::I64, left)]);
        result
    }
}
