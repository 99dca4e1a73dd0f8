//! Functions as values: the closure that `fn name` makes, and the address of code that C needs in its place.

use fence_schema::ast::*;
use fence_schema::table::Run;
use fence_syntax::{Name, Param};

use crate::callees::instances::Callees;
use crate::code::builder::Builder;
use crate::code::parts::Header;
use crate::ids::{InstanceId, TemplateId};
use crate::lent_states::Taker;
use crate::operand::{Form, NULL, Operand, Values};
use crate::types::generics::{Evidence, Inference};
use crate::types::parts::{ShapeSource, TypeList};

impl<'s> Callees<'_, 's> {
    pub fn reserve_closure(&mut self, header: Header, ty: TypeId) -> (FuncId, ShapeId) {
        let params: TypeList = [ty].iter().chain(header.params).copied().collect();
        let func = self.code.reserve(Header { params: &params, ..header });
        let Func { name, symbol, span, .. } = self.code.funcs[func];
        let shape = Shape { name, symbol, ty, fields: Run::EMPTY, kind: ShapeKind::Closure(func), span };
        self.code.funcs[func].closure = self.types.add_shape(shape, ShapeSource::Closure);
        (func, self.code.funcs[func].closure)
    }

    pub fn note_mutable_parameters(&mut self, closure: ShapeId, params: &[Param]) {
        let function_type = self.types.shapes[closure].ty;
        for (position, param) in params.iter().enumerate().filter(|(_, param)| param.mutable) {
            self.functions.lent_states.takers.push(Taker {
                closure,
                function_type,
                position,
                parameter: param.name.span,
            });
        }
    }

    pub fn instance_for_slot(&mut self, template: TemplateId, name: Name, slot: TypeId) -> Option<InstanceId> {
        let (function, tree) = (self.names.template_at(template).function, self.tree);
        let mut inference = Inference::new(&tree[function.type_params]);
        if let Some((params, result)) = self.types.signature(slot) {
            let written = tree[function.params].iter().rev().map(|param| param.ty).zip(params.into_iter().rev());
            for (written, actual) in written.chain(function.result.map(|written| (written, result))) {
                self.types.unify(&mut inference, written, actual, Evidence::Exact);
            }
        }
        match inference.types() {
            Ok(types) => self.instance_of(template, &types, name.span),
            Err(_) if self.types.is_open(slot) => None,
            Err(param) => {
                let message =
                    format!("nothing decides the type `{}` of `{}`", self.src.text(param.sym), self.src.text(name.sym));
                self.report.refuse(
                    name.span,
                    message,
                    "give it a slot with a function type: `let f: fn(int) -> int = ..`",
                );
                None
            }
        }
    }

    /// The one closure that calls this function, with its leading states supplied.
    pub fn adapter(&mut self, id: InstanceId) -> ShapeId {
        if let Some(&shape) = self.functions.values.get(&id) {
            return shape;
        }
        let instance = self.functions.instance(id);
        let states = self.types.leading_states(instance.template);
        let (params, result) = (TypeList::from(&self.functions.param_slots(id)[states..]), instance.result);
        let (name, span) =
            (self.names.template_name(instance.template), self.names.template_at(instance.template).function.name.span);
        let symbol = &format!("{}.fn", self.pool.text(self.code.callee_symbol(instance.callee)));
        let ty = self.types.function_type(&params, result);
        let (func, shape) = self.reserve_closure(Header { name: &name, symbol, params: &params, result, span }, ty);
        self.code.funcs[func].hidden = true;
        self.note_mutable_parameters(
            shape,
            &self.tree[self.names.template_at(instance.template).function.params][states..],
        );
        self.functions.values.insert(id, shape);
        self.functions.named_by.insert(shape, id);
        self.write_body(func, |callees| callees.forward(id, 1..params.len() + 1, span));
        shape
    }

    /// An extern's argument where the slot or the value is a function, as a `pointer` that C can call.
    pub fn callback(&mut self, operand: Operand, slot: TypeId) -> Value {
        let span = operand.span;
        if matches!(operand.ty, NULL | TypeId::POINTER) {
            return self.ops().coerce(operand, TypeId::POINTER);
        }
        if slot != TypeId::POINTER && operand.ty != slot {
            return self.ops().coerce(operand, slot);
        }
        let address = match self.named_function(operand) {
            Some(instance) => {
                let func = self.c_entry(instance);
                self.code.make(Op::Callback(func), TypeId::POINTER, span)
            }
            None => {
                let help = "write `fn name` in the call itself: C cannot call a closure or a stored function value";
                self.report.refuse(span, "an extern takes a function only by its name", help)
            }
        };
        self.code.value(address)
    }

    fn named_function(&self, operand: Operand) -> Option<InstanceId> {
        let Form::Made(value) = operand.form else { return None };
        let Op::New(shape, _) = self.code.body.code.code[value.some()?].op else { return None };
        self.functions.named_by.get(&shape).copied()
    }

    /// A plain function that calls this one, with its leading states supplied.
    fn c_entry(&mut self, id: InstanceId) -> FuncId {
        if let Some(&func) = self.functions.c_entries.get(&id) {
            return func;
        }
        let instance = self.functions.instance(id);
        let states = self.types.leading_states(instance.template);
        let params = TypeList::from(&self.functions.param_slots(id)[states..]);
        let (name, span) =
            (self.names.template_name(instance.template), self.names.template_at(instance.template).function.name.span);
        if params
            .iter()
            .chain([&instance.result])
            .any(|&ty| self.types.element(ty).is_some() || self.types.is_function_type(ty))
        {
            let message = format!("C calls `{name}`, so it cannot take or give a slice or a function");
            self.report.refuse(span, message, "use a `pointer`");
        }
        let symbol = &format!("{}.c", self.pool.text(self.code.callee_symbol(instance.callee)));
        let func = self.code.reserve(Header { name: &name, symbol, params: &params, result: instance.result, span });
        self.code.funcs[func].hidden = true;
        self.functions.c_entries.insert(id, func);
        self.write_body(func, |callees| callees.forward(id, 0..params.len(), span));
        func
    }

    /// The whole body of a function that passes these of its parameters on, after the callee's leading states.
    fn forward(&mut self, id: InstanceId, params: std::ops::Range<usize>, span: Span) {
        let args: Values = params.map(|index| self.code.param(index, span)).collect();
        let returned = self.call_with_states(id, &args, span);
        if self.functions.instance(id).result != TypeId::VOID {
            let returned = self.code.value(returned);
            self.code.act(Op::Return(returned), span);
        }
    }
}
