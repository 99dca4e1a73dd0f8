//! Makes the instance of a function or an extern when it is first needed, and writes calls of it.

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::table::Run;
use fence_syntax::{Decl, Function, Name, Sym, Tree, sym};
use rustc_hash::FxHashSet;

use crate::callees::functions::{Functions, Instance};
use crate::code::builder::{Builder, Code};
use crate::code::parts::{Callee, Header};
use crate::ids::{InstanceId, TemplateId};
use crate::names::entries::{Def, Space, Template};
use crate::names::table::Names;
use crate::operand::{Operand, Values};
use crate::ops::convert::Ops;
use crate::pool::Pool;
use crate::report::Reporter;
use crate::types::parts::TypeList;
use crate::types::table::Types;

/// Declares and calls functions. It reads their signatures, and leaves their bodies in a queue.
pub struct Callees<'c, 's> {
    pub(crate) src: &'s Sources,
    pub(crate) report: &'s Reporter<'s>,
    pub(crate) types: &'c mut Types<'s>,
    pub(crate) code: &'c mut Code<'s>,
    pub(crate) tree: &'s Tree,
    pub(crate) names: &'s Names<'s>,
    pub(crate) pool: &'s Pool<'s>,
    pub(crate) functions: &'c mut Functions,
}

/// A function with a body, for a lowering that calls it.
pub struct Declared<'s> {
    pub func: FuncId,
    pub decl: &'s Decl,
    pub function: &'s Function,
    pub params: Vec<TypeId>,
    pub result: TypeId,
}

impl<'s> Builder<'s> for Callees<'_, 's> {
    fn code(&mut self) -> &mut Code<'s> {
        self.code
    }
}

impl<'s> Callees<'_, 's> {
    #[inline]
    pub fn ops(&mut self) -> Ops<'_, 's> {
        Ops { src: self.src, report: self.report, types: self.types, code: self.code }
    }

    pub fn ask_for_user_functions(&mut self) {
        for id in (0..self.names.templates.len() as u32).map(TemplateId) {
            let function = self.names.template_at(id).function;
            if !self.src.in_prelude(function.name.span) {
                self.names.check_parameter_names(function);
                if function.is_unsafe {
                    self.ops().allow_unsafe(function.name.span);
                }
                if function.type_params.is_empty() {
                    self.instance_of(id, &[], function.name.span);
                }
            }
        }
    }

    pub fn unused_generic_functions(&self) -> Vec<TemplateId> {
        let used: FxHashSet<_> = self.functions.of_generics.keys().map(|&(id, _)| id).collect();
        let is_users_generic =
            |function: &Function| !function.type_params.is_empty() && self.src.in_project(function.name.span);
        let ids = (0..self.names.templates.len() as u32).map(TemplateId);
        ids.filter(|&id| is_users_generic(self.names.template_at(id).function) && !used.contains(&id)).collect()
    }

    /// The function with these type arguments. Its body is checked later.
    pub fn instance_of(&mut self, id: TemplateId, types: &[TypeId], span: Span) -> Option<InstanceId> {
        let (Template { function, namespace, .. }, only_instance) =
            (self.names.template_at(id), self.functions.only_instances[id.0 as usize]);
        if let Some(known) = only_instance.or_else(|| self.functions.of_generics.get(&(id, types.into())).copied()) {
            return Some(known);
        }
        let mut setting = self.types.instantiate(function.type_params, types, span)?;
        setting.namespace = namespace;
        let (params, result) = self.types.in_setting(setting, |types| types.resolve_signature(function));
        let callee = match function.symbol {
            Some(symbol) => Callee::Native(self.add_native(id, symbol, &params, result)),
            None => Callee::Func(self.add_func(id, types, &params, result)),
        };
        let (params, instance) = (Run::append(&mut self.functions.slots, params), self.functions.instances.len());
        self.functions.instances.push(Instance { template: id, callee, result, setting, params });
        let instance = InstanceId(instance as u32);
        if types.is_empty() {
            self.functions.only_instances[id.0 as usize] = Some(instance);
            self.functions.waiting.push_back(instance);
        } else {
            self.functions.of_generics.insert((id, types.into()), instance);
            self.functions.waiting.push_front(instance);
        }
        Some(instance)
    }

    fn add_func(&mut self, id: TemplateId, types: &[TypeId], params: &[TypeId], result: TypeId) -> FuncId {
        let (Template { decl, function, overloaded, exported, .. }, name) =
            (self.names.template_at(id), self.names.template_name(id));
        let span = function.name.span;
        let symbol = &self.src.qualified(
            &self.types.instance_name(&name, if overloaded { params } else { types }, true),
            span,
            exported,
        );
        let func = self.code.reserve(Header { name: &name, symbol, params, result, span });
        self.code.funcs[func] = Func {
            library: self.src.in_prelude(span),
            role: match self.tree.attr(decl.attrs, sym::ONCE) {
                Some(_) => Role::Once,
                None if self.names.is_alloc_ok(decl.attrs) => Role::Closed,
                None => Role::Plain,
            },
            creates: self.types.handle_kind(decl.attrs, sym::CREATES),
            releases: self.types.handle_kind(decl.attrs, sym::RELEASES),
            export: self.export_name(decl, function),
            inlining: [(sym::INLINE, Inlining::Wanted), (sym::NOINLINE, Inlining::Never)]
                .into_iter()
                .find_map(|(attr, wish)| self.names.library_attr(decl, attr).then_some(wish))
                .unwrap_or_default(),
            ..self.code.funcs[func]
        };
        func
    }

    fn export_name(&mut self, decl: &Decl, function: &Function) -> NameId {
        let Some(attr) = self.tree.attr(decl.attrs, sym::EXPORT) else { return NameId::NONE };
        if !function.type_params.is_empty() {
            self.report.error(attr.name.span, "a generic function has no one C symbol, so it cannot be `@export`");
        } else if let Some(first) = self.functions.exports.insert(function.name.sym, function.name.span) {
            self.report.declared_twice(function.name, first);
        }
        self.pool.name_of(function.name.sym)
    }

    fn add_native(&mut self, id: TemplateId, symbol: Sym, params: &[TypeId], result: TypeId) -> NativeId {
        const EFFECTS: [(Sym, Effect); 6] = [
            (sym::PURE, Effect::Pure),
            (sym::READS, Effect::Reads),
            (sym::COLLECTS, Effect::Collects),
            (sym::MARKS, Effect::Marks),
            (sym::STOPS, Effect::Stops),
            (sym::REENTERS, Effect::Reenters),
        ];
        let Template { decl, function, .. } = self.names.template_at(id);
        if self.src.symbols.bytes(symbol).is_empty()
            || !self.src.text(symbol).bytes().all(|byte| byte.is_ascii_graphic())
        {
            self.report.error(function.name.span, "an extern's C symbol is one word of ASCII");
        }
        let usual = if self.src.in_prelude(decl.span) { Effect::Writes } else { Effect::Reenters };
        if self.types.is_function_type(result) {
            self.report.refuse(
                function.name.span,
                "an extern cannot give a function",
                "take the address as a `pointer`",
            );
        }
        let for_c = |slot: &TypeId| if self.types.is_function_type(*slot) { TypeId::POINTER } else { slot.loaded() };
        let params: TypeList = params.iter().map(for_c).collect();
        let drafts = self.names.library_attr(decl, sym::DRAFTS);
        let native = Native {
            name: self.pool.new_name(&self.names.template_name(id)),
            symbol: self.pool.name_of(symbol),
            params: Run::append(&mut self.types.lists, params),
            result: result.loaded(),
            creates: self.types.handle_kind(decl.attrs, sym::CREATES),
            releases: self.types.handle_kind(decl.attrs, sym::RELEASES),
            effect: EFFECTS
                .iter()
                .find(|(attr, _)| self.names.library_attr(decl, *attr))
                .map_or(usual, |found| found.1),
            allocates: drafts || self.names.library_attr(decl, sym::ALLOCATES),
            drafts,
            whole_slices: self.names.library_attr(decl, sym::WHOLE),
            local: self.names.library_attr(decl, sym::LOCAL),
            aliases: self.names.library_attr(decl, sym::ALIASES),
            located: self.names.library_attr(decl, sym::LOCATED),
        };
        self.code.natives.push(native)
    }

    /// The function that a name means, whether or not its file may reach that. It has these type arguments if it takes so
    /// many. None, with no error, if there is no such function.
    pub fn declared_function(&mut self, name: Name, types: &[TypeId]) -> Option<Declared<'s>> {
        let item = self.names.peek(Space::Function, name)?;
        let Def::Function(id) = item.def else { return None };
        let Template { decl, function, .. } = self.names.template_at(id);
        let types = types.get(..self.tree[function.type_params].len())?;
        let instance = self.instance_of(id, types, name.span)?;
        let Instance { callee: Callee::Func(func), result, .. } = self.functions.instance(instance) else {
            return None;
        };
        self.names.references.note(name, item.span);
        Some(Declared { func, decl, function, params: self.functions.param_slots(instance).into(), result })
    }

    pub fn prelude_instance(&mut self, path: &str, types: &[TypeId], span: Span) -> Option<InstanceId> {
        match self.names.prelude_def(path) {
            Some(Def::Function(template)) => self.instance_of(template, types, span),
            _ => {
                self.report.error(span, format!("this needs the prelude's `{path}`, which is missing"));
                None
            }
        }
    }

    pub fn prelude_func(&mut self, path: &str) -> FuncId {
        match self.prelude_instance(path, &[], Span::default()).map(|id| self.functions.instance(id).callee) {
            Some(Callee::Func(func)) => func,
            _ => FuncId::NONE,
        }
    }

    pub fn call_instance(&mut self, id: InstanceId, args: &[Value], span: Span) -> Operand {
        let (instance, args) = (self.functions.instance(id), self.code.operands(args));
        match instance.callee {
            Callee::Func(func) => {
                let written = self.names.template_at(instance.template).function.result;
                let enumeration = written.and_then(|written| self.names.enumeration_of(written, instance.result));
                Operand { enumeration, ..self.code.make(Op::Call(func, args), instance.result.loaded(), span) }
            }
            Callee::Native(native) => {
                let result = self.code.make(Op::CallNative(native, args), instance.result.loaded(), span);
                if instance.result == TypeId::BYTE { self.ops().convert(result, TypeId::BYTE) } else { result }
            }
        }
    }

    /// Calls a function with its leading states supplied.
    pub fn call_with_states(&mut self, instance: InstanceId, args: &[Value], span: Span) -> Operand {
        let slots = TypeList::from(self.functions.param_slots(instance));
        let (states, rest) = slots.split_at(slots.len() - args.len());
        let mut values = Values::new();
        for &ty in states {
            let state = self.ops().state(ty, span);
            values.push(self.code.value(state));
        }
        for (&arg, &slot) in args.iter().zip(rest) {
            values.push(self.ops().coerce(Operand::made(arg, slot.loaded(), span), slot));
        }
        self.call_instance(instance, &values, span)
    }

    /// Calls the prelude's `name` or `Namespace.name`. The arguments must have the parameters' types already.
    pub fn call_prelude(&mut self, path: &str, args: &[Value], span: Span) -> Value {
        let result = self.prelude_call(path, &[], args, span);
        self.code.value(result)
    }

    pub fn prelude_call(&mut self, path: &str, types: &[TypeId], args: &[Value], span: Span) -> Operand {
        match self.prelude_instance(path, types, span) {
            Some(instance) => self.call_instance(instance, args, span),
            None => Operand::error(span),
        }
    }
}
