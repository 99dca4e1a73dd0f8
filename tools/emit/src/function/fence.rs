//! What code does only for the fence: it tags calls, checks a `@max` through any name, and tells of what it drops.

use fence_abi::TAG_SHIFT;
use fence_schema::ast::*;

use super::Writer;
use crate::lower::Operation;
use crate::operand::{CString, Operand, Ty, put};

impl<'a> Writer<'a> {
    /// Writes a call of `callee`, during which heap objects carry that call's tag if it has one.
    pub(super) fn tagged(&mut self, callee: FuncId, call: impl FnOnce(&mut Self) -> Operand<'a>) -> Operand<'a> {
        let calls = if self.program.tags_calls() { self.program.frames.calls_by(self.id) } else { &[] };
        let found = calls.binary_search_by_key(&callee, |call| call.callee).ok();
        let Some(tag) = found.map(|index| calls[index].tag).filter(|&tag| tag != 0) else { return call(self) };
        let before = self.operate(Operation::Tag, Ty::I64, &[(Ty::I64, Operand::Int(i64::from(tag) << TAG_SHIFT))]);
        let result = call(self);
        self.operate(Operation::Restamp, Ty::Void, &[(Ty::I64, before)]);
        result
    }

    fn constant_cap(&self, field: FieldId) -> Option<u32> {
        self.ast.caps.iter().find(|cap| cap.field == field).map(|cap| cap.most.get()).filter(|&most| most != u32::MAX)
    }

    /// Gives a slice that `field` holds that field's cap, if it has one.
    pub(super) fn cap(&mut self, field: FieldId, list: Operand<'a>) {
        let Some(most) = self.constant_cap(field) else { return };
        let name = self.private();
        put!(self.data, "{name} = private unnamed_addr constant {}\n", CString(&self.ast.field_path(field)));
        self.operate(
            Operation::Cap,
            Ty::Void,
            &[(Ty::Ptr, list), (Ty::Ptr, name), (Ty::I32, Operand::Int(most.into()))],
        );
    }

    /// A loaded game's slices have no caps yet, so a load that may give a slice another name caps it too.
    pub(super) fn cap_loaded(&mut self, field: FieldId, list: Operand<'a>) {
        let hands_on = |inst: &Inst| {
            let mut reads = false;
            inst.op.each_operand(&self.body.operands, |operand| reads |= operand == self.at);
            reads && !matches!(inst.op, Op::Len(_) | Op::Index(..) | Op::SetIndex(..) | Op::Push { quiet: true, .. })
        };
        if self.constant_cap(field).is_some() && self.body.code.rows.iter().any(hands_on) {
            self.cap(field, list);
        }
    }

    /// Before `field` of `object` is overwritten, frees the slice that it holds from its cap.
    pub(super) fn uncap(&mut self, object: Operand<'a>, field: FieldId) {
        if self.constant_cap(field).is_some() {
            let (address, class) = (self.offset(object, self.program.layout.offsets[field]), self.field_class(field));
            let old = value!(self, "load ptr, ptr {address}{class}");
            self.operate(Operation::Uncap, Ty::Void, &[(Ty::Ptr, old)]);
        }
    }

    pub(super) fn may_be_capped(&self, list: Value) -> bool {
        self.ast.caps.iter().any(|cap| self.ast.fields[cap.field].ty == self.body.type_of(list))
    }

    /// Follows a push that does not name a capped field, and so has no check of its own.
    pub(super) fn check_cap(&mut self, list: Value) {
        if self.may_be_capped(list) {
            self.operate(Operation::CheckCap, Ty::Void, &[self.typed(list)]);
        }
    }
}
