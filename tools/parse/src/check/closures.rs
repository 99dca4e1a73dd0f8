//! Function values: closures, and `fn name`.
//!
//! A closure's captures are known only once its body has been checked, so each read of one is patched afterwards.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};

use super::calls::Values;
use super::functions::{Callee, InstanceId, TemplateId};
use super::generics::{Evidence, Inference};
use super::lent_states::Taker;
use super::names::{Def, Space};
use super::records::Source;
use super::types::TypeList;
use super::{Body, Checker, Header, Operand};
use crate::syntax::{Function, Name, Param};

impl Checker<'_> {
    pub(super) fn closure(&mut self, function: &Function, span: Span) -> Operand {
        self.check_parameter_names(function);
        if let Some(default) = self.tree[function.params].iter().find_map(|param| param.default) {
            self.error(self.tree[default].span, "a closure is called with every argument, so it has no defaults");
        }
        let (slots, result) = self.resolve_signature(function);
        let ty = self.function_type(&slots, result);
        self.body.closures += 1;
        let name = self.program.names[self.body.name].clone();
        let symbol = format!("{}.fn{}", self.program.names[self.body.symbol], self.body.closures);
        let (func, shape) =
            self.reserve_closure(Header { name: &name, symbol: &symbol, params: &slots, result, span }, ty);
        self.note_mutable_parameters(shape, &self.tree[function.params]);
        let Body { game, setting, is_unsafe, first_visible, .. } = self.body;
        let body = Body { game, setting, is_unsafe, first_visible, result, ..self.body_of(func) };
        let ((), mut body) = self.within(body, |checker| {
            checker.body.environment = checker.param(0, span);
            checker.bind_params(function, &slots, 1);
            let ends = checker.block(function.body);
            checker.finish_function(function, ends);
        });
        let first = self.program.fields.len();
        for &index in &body.captures {
            let binding = *self.scopes.binding(index);
            let (name, ty) = (self.name_of(binding.name.sym), binding.slot.loaded());
            self.program.fields.push(Field { name, shape, ty, owns: NameId::NONE, frame: false, span });
        }
        self.program.shapes[shape].fields = Run::new(first, body.captures.len());
        for &(read, capture) in &body.capture_reads {
            body.code.code[read].op = Op::Field(body.environment, FieldId::new(first + capture));
        }
        let captures = std::mem::take(&mut body.captures);
        self.store(func, body);
        let copy = |&index: &usize| {
            let captured = self.read_local(index, span);
            self.value(captured)
        };
        let copies: Values = captures.iter().map(copy).collect();
        self.new_object(shape, &copies, span)
    }

    fn note_mutable_parameters(&mut self, closure: ShapeId, params: &[Param]) {
        let function_type = self.program.shapes[closure].ty;
        for (position, param) in params.iter().enumerate().filter(|(_, param)| param.mutable) {
            self.lent_states.takers.push(Taker { closure, function_type, position, parameter: param.name.span });
        }
    }

    pub(super) fn read_capture(&mut self, binding: usize, ty: TypeId, span: Span) -> Value {
        let (capture, _) = self.body.captures.insert_full(binding);
        let read = self.emit(Op::Field(self.body.environment, FieldId::NONE), ty, span);
        self.body.capture_reads.push((read, capture));
        read
    }

    fn reserve_closure(&mut self, header: Header, ty: TypeId) -> (FuncId, ShapeId) {
        let params: TypeList = [ty].iter().chain(header.params).copied().collect();
        let func = self.reserve(Header { params: &params, ..header });
        let Func { name, symbol, span, .. } = self.program.funcs[func];
        let shape = Shape { name, symbol, ty, fields: Run::EMPTY, kind: ShapeKind::Closure(func), span };
        self.program.funcs[func].closure = self.add_shape(shape, Source::Closure);
        (func, self.program.funcs[func].closure)
    }

    /// `fn name`. A generic function takes its type arguments from the slot.
    pub(super) fn function_value(&mut self, name: Name, slot: TypeId) -> Operand {
        let text = self.text(name.sym);
        let template = match self.sibling(name, Space::Function).or_else(|| self.find(Space::Function, name)) {
            Some(Def::Function(template)) if self.template_at(template).next_overload.is_none() => template,
            Some(_) => {
                let help = format!("wrap it in a closure: `fn(x: int) -> int {{ return {text}(x) }}`");
                return self.refuse(name.span, format!("the built-in `{text}` has no one function type"), help);
            }
            None if self.find_local(name.sym).is_some() => {
                return self.refuse(name.span, format!("`{text}` is a variable, not a function"), "drop the `fn`");
            }
            None => return self.unknown("function", name, self.spellings(Space::Function)),
        };
        if self.needs_unsafe(self.template_at(template)) {
            self.require_unsafe(name.span, &format!("taking `fn {text}`"));
        }
        match self.instance_for_slot(template, name, slot) {
            Some(instance) => {
                let shape = self.adapter(instance);
                self.new_object(shape, &[], name.span)
            }
            None => Operand::error(name.span),
        }
    }

    fn instance_for_slot(&mut self, template: TemplateId, name: Name, slot: TypeId) -> Option<InstanceId> {
        let (function, tree) = (self.template_at(template).function, self.tree);
        let mut inference = Inference::new(&tree[function.type_params]);
        if let Some((params, result)) = self.signature(slot) {
            let written = tree[function.params].iter().rev().map(|param| param.ty).zip(params.into_iter().rev());
            for (written, actual) in written.chain(function.result.map(|written| (written, result))) {
                self.unify(&mut inference, written, actual, Evidence::Exact);
            }
        }
        match inference.types() {
            Ok(types) => self.instance_of(template, &types, name.span),
            Err(_) if self.is_open(slot) => None,
            Err(param) => {
                let message =
                    format!("nothing decides the type `{}` of `{}`", self.text(param.sym), self.text(name.sym));
                self.refuse(name.span, message, "give it a slot with a function type: `let f: fn(int) -> int = ..`");
                None
            }
        }
    }

    /// The one closure that calls this function, with its leading states supplied.
    fn adapter(&mut self, id: InstanceId) -> ShapeId {
        if let Some(&shape) = self.functions.values.get(&id) {
            return shape;
        }
        let instance = self.instance(id);
        let states = self.leading_states(instance.template);
        let (params, result) = (TypeList::from(&self.param_slots(id)[states..]), instance.result);
        let (name, span) =
            (self.template_name(instance.template), self.template_at(instance.template).function.name.span);
        let symbol = &format!("{}.fn", self.program.names[self.callee_symbol(instance.callee)]);
        let ty = self.function_type(&params, result);
        let (func, shape) = self.reserve_closure(Header { name: &name, symbol, params: &params, result, span }, ty);
        self.program.funcs[func].hidden = true;
        self.note_mutable_parameters(shape, &self.tree[self.template_at(instance.template).function.params][states..]);
        self.functions.values.insert(id, shape);
        self.functions.named_by.insert(shape, id);
        self.build(func, |checker| checker.forward(id, 1..params.len() + 1, span));
        shape
    }

    pub(super) fn callee_symbol(&self, callee: Callee) -> NameId {
        match callee {
            Callee::Func(func) => self.program.funcs[func].symbol,
            Callee::Native(native) => self.program.natives[native].name,
        }
    }
}
