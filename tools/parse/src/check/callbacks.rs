//! Functions that are handed to C, which needs an address of code where Ludic has a function value.

use fence_schema::ast::*;

use super::calls::Values;
use super::functions::InstanceId;
use super::operand::{Form, NULL};
use super::types::TypeList;
use super::{Checker, Header, Operand};

impl Checker<'_> {
    pub(super) fn is_function_type(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Func { .. })
    }

    /// An extern's argument where the slot or the value is a function, as a `pointer` that C can call.
    pub(super) fn callback(&mut self, operand: Operand, slot: TypeId) -> Value {
        let span = operand.span;
        if matches!(operand.ty, NULL | TypeId::POINTER) {
            return self.coerce(operand, TypeId::POINTER);
        }
        if slot != TypeId::POINTER && operand.ty != slot {
            return self.coerce(operand, slot);
        }
        let address = match self.named_function(operand) {
            Some(instance) => {
                let func = self.c_entry(instance);
                self.make(Op::Callback(func), TypeId::POINTER, span)
            }
            None => {
                let help = "write `fn name` in the call itself: C cannot call a closure or a stored function value";
                self.refuse(span, "an extern takes a function only by its name", help)
            }
        };
        self.value(address)
    }

    fn named_function(&self, operand: Operand) -> Option<InstanceId> {
        let Form::Made(value) = operand.form else { return None };
        let Op::New(shape, _) = self.body.code.code[value.some()?].op else { return None };
        self.functions.named_by.get(&shape).copied()
    }

    /// A plain function that calls this one, with its leading states supplied.
    fn c_entry(&mut self, id: InstanceId) -> FuncId {
        if let Some(&func) = self.functions.c_entries.get(&id) {
            return func;
        }
        let instance = self.instance(id);
        let states = self.leading_states(instance.template);
        let params = TypeList::from(&self.param_slots(id)[states..]);
        let (name, span) =
            (self.template_name(instance.template), self.template_at(instance.template).function.name.span);
        if params.iter().chain([&instance.result]).any(|&ty| self.element(ty).is_some() || self.is_function_type(ty)) {
            let message = format!("C calls `{name}`, so it cannot take or give a slice or a function");
            self.refuse(span, message, "use a `pointer`");
        }
        let symbol = &format!("{}.c", self.program.names[self.callee_symbol(instance.callee)]);
        let func = self.reserve(Header { name: &name, symbol, params: &params, result: instance.result, span });
        self.program.funcs[func].hidden = true;
        self.functions.c_entries.insert(id, func);
        self.build(func, |checker| checker.forward(id, 0..params.len(), span));
        func
    }

    /// The whole body of a function that passes these of its parameters on, after the callee's leading states.
    pub(super) fn forward(&mut self, id: InstanceId, params: std::ops::Range<usize>, span: Span) {
        let args: Values = params.map(|index| self.param(index, span)).collect();
        let returned = self.call_with_states(id, &args, span);
        if self.instance(id).result != TypeId::VOID {
            let returned = self.value(returned);
            self.act(Op::Return(returned), span);
        }
    }
}
