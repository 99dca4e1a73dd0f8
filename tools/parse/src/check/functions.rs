//! Declared functions and externs: their instances, signatures and bodies.

use std::collections::VecDeque;

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use rustc_hash::FxHashMap;

use super::formulas::{Formula, Purpose};
use super::generics::Setting;
use super::scopes::Storage;
use super::types::{TypeList, is_float};
use super::{Access, Checker, ERROR, Header, Operand};
use crate::syntax::{Attr, Block, Decl, ExprKind, Function, List, Param, Sym, sym};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TemplateId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceId(u32);

#[derive(Default)]
pub struct Functions<'s> {
    templates: Vec<Template<'s>>,
    instances: Vec<Instance>,
    of_generics: FxHashMap<(TemplateId, TypeList), InstanceId>,
    /// The slots of all instances' parameters.
    slots: Vec<TypeId>,
    /// A generic's instance joins at the front, so that an endless chain of them meets its limit at once.
    waiting: VecDeque<InstanceId>,
    exports: FxHashMap<Sym, Span>,
    /// The closure that `fn name` makes, and the reverse.
    pub values: FxHashMap<InstanceId, ShapeId>,
    pub named_by: FxHashMap<ShapeId, InstanceId>,
    /// What C calls in place of each function that it was given.
    pub c_entries: FxHashMap<InstanceId, FuncId>,
}

/// A function as it is declared.
#[derive(Clone, Copy)]
pub struct Template<'s> {
    pub decl: &'s Decl,
    pub function: &'s Function,
    pub namespace: Option<Sym>,
    /// Another function of the prelude's with this name.
    pub next_overload: Option<TemplateId>,
    overloaded: bool,
    exported: bool,
    only_instance: Option<InstanceId>,
}

#[derive(Clone, Copy)]
pub struct Instance {
    pub template: TemplateId,
    pub callee: Callee,
    pub result: TypeId,
    pub setting: Setting,
    params: Run,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Func(FuncId),
    Native(NativeId),
}

impl<'s> Checker<'s> {
    pub(super) fn add_template(
        &mut self,
        decl: &'s Decl,
        function: &'s Function,
        exported: bool,
        namespace: Option<Sym>,
    ) -> TemplateId {
        let (next_overload, overloaded, only_instance) = Default::default();
        let template = Template { decl, function, namespace, next_overload, overloaded, exported, only_instance };
        self.functions.templates.push(template);
        TemplateId(self.functions.templates.len() as u32 - 1)
    }

    pub(super) fn add_overload(&mut self, first: TemplateId, added: TemplateId) {
        let last = self.overloads(first).last().unwrap_or(first);
        self.functions.templates[last.0 as usize].next_overload = Some(added);
        [first, added].iter().for_each(|id| self.functions.templates[id.0 as usize].overloaded = true);
    }

    pub(super) fn overloads(&self, first: TemplateId) -> impl Iterator<Item = TemplateId> {
        std::iter::successors(Some(first), |&id| self.template_at(id).next_overload)
    }

    #[inline]
    pub(super) fn template_at(&self, id: TemplateId) -> Template<'s> {
        self.functions.templates[id.0 as usize]
    }

    #[inline]
    pub(super) fn instance(&self, id: InstanceId) -> Instance {
        self.functions.instances[id.0 as usize]
    }

    #[inline]
    pub(super) fn param_slots(&self, id: InstanceId) -> &[TypeId] {
        &self.functions.slots[self.instance(id).params.range()]
    }

    /// `step`, `Text.repeat`.
    pub(super) fn template_name(&self, id: TemplateId) -> String {
        let Template { function, namespace, .. } = self.template_at(id);
        match namespace {
            Some(namespace) => format!("{}.{}", self.text(namespace), self.text(function.name.sym)),
            None => self.text(function.name.sym).into(),
        }
    }

    /// Whether a declaration is the prelude's and has this attribute, which would mean nothing on a user's.
    pub(super) fn library_attr(&self, decl: &Decl, attr: Sym) -> bool {
        self.tree.attr(decl.attrs, attr).is_some() && self.in_prelude(decl.span)
    }

    /// The `Kind` of `@creates(Kind)` and its kin.
    pub(super) fn handle_kind(&mut self, attrs: List<Attr>, attr: Sym) -> NameId {
        let kind = self.tree.attr(attrs, attr).and_then(|attr| self.tree.name(self.tree[attr.args].first()?.value));
        kind.map_or(NameId::NONE, |kind| self.name_of(kind.sym))
    }

    pub(super) fn ask_for_user_functions(&mut self) {
        for id in (0..self.functions.templates.len() as u32).map(TemplateId) {
            let function = self.template_at(id).function;
            if !self.in_prelude(function.name.span) {
                self.check_parameter_names(function);
                if function.is_unsafe {
                    self.allow_unsafe(function.name.span);
                }
                if function.type_params.is_empty() {
                    self.instance_of(id, &[], function.name.span);
                }
            }
        }
    }

    /// The function with these type arguments. Its body is checked later.
    pub(super) fn instance_of(&mut self, id: TemplateId, types: &[TypeId], span: Span) -> Option<InstanceId> {
        let Template { function, namespace, only_instance, .. } = self.template_at(id);
        if let Some(known) = only_instance.or_else(|| self.functions.of_generics.get(&(id, types.into())).copied()) {
            return Some(known);
        }
        let mut setting = self.instantiate(function.type_params, types, span)?;
        setting.namespace = namespace;
        let (params, result) = self.in_setting(setting, |checker| checker.resolve_signature(function));
        let callee = match function.symbol {
            Some(symbol) => Callee::Native(self.add_native(id, symbol, &params, result)),
            None => Callee::Func(self.add_func(id, types, &params, result)),
        };
        let (params, instance) = (Run::append(&mut self.functions.slots, params), self.functions.instances.len());
        self.functions.instances.push(Instance { template: id, callee, result, setting, params });
        let instance = InstanceId(instance as u32);
        if types.is_empty() {
            self.functions.templates[id.0 as usize].only_instance = Some(instance);
            self.functions.waiting.push_back(instance);
        } else {
            self.functions.of_generics.insert((id, types.into()), instance);
            self.functions.waiting.push_front(instance);
        }
        Some(instance)
    }

    pub(super) fn resolve_signature(&mut self, function: &Function) -> (TypeList, TypeId) {
        let tree = self.tree;
        let params = tree[function.params].iter().map(|param| self.param_slot(param)).collect();
        (params, self.resolve_result(function.result))
    }

    fn param_slot(&mut self, param: &Param) -> TypeId {
        let slot = self.resolve_type(param.ty);
        if param.mutable && slot != ERROR && !self.is_state(slot) {
            let message = format!("only a state can be `mut`, and `{}` is not one", self.type_name(slot));
            self.refuse(param.name.span, message, "drop the `mut`: a function may change a record that it is given");
        }
        slot
    }

    fn add_func(&mut self, id: TemplateId, types: &[TypeId], params: &[TypeId], result: TypeId) -> FuncId {
        let (Template { decl, function, overloaded, exported, .. }, name) =
            (self.template_at(id), self.template_name(id));
        let span = function.name.span;
        let symbol =
            &self.qualified(&self.instance_name(&name, if overloaded { params } else { types }, true), span, exported);
        let func = self.reserve(Header { name: &name, symbol, params, result, span });
        self.program.funcs[func] = Func {
            library: self.in_prelude(span),
            role: match self.tree.attr(decl.attrs, sym::ONCE) {
                Some(_) => Role::Once,
                None if self.is_alloc_ok(decl.attrs) => Role::Closed,
                None => Role::Plain,
            },
            creates: self.handle_kind(decl.attrs, sym::CREATES),
            releases: self.handle_kind(decl.attrs, sym::RELEASES),
            export: self.export_name(decl, function),
            ..self.program.funcs[func]
        };
        func
    }

    fn export_name(&mut self, decl: &Decl, function: &Function) -> NameId {
        let Some(attr) = self.tree.attr(decl.attrs, sym::EXPORT) else { return NameId::NONE };
        if !function.type_params.is_empty() {
            self.error(attr.name.span, "a generic function has no one C symbol, so it cannot be `@export`");
        } else if let Some(first) = self.functions.exports.insert(function.name.sym, function.name.span) {
            self.declared_twice(function.name, first);
        }
        self.name_of(function.name.sym)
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
        let Template { decl, function, .. } = self.template_at(id);
        if self.src.symbols.bytes(symbol).is_empty() || !self.text(symbol).bytes().all(|byte| byte.is_ascii_graphic()) {
            self.error(function.name.span, "an extern's C symbol is one word of ASCII");
        }
        let usual = if self.in_prelude(decl.span) { Effect::Writes } else { Effect::Reenters };
        if self.is_function_type(result) {
            self.refuse(function.name.span, "an extern cannot give a function", "take the address as a `pointer`");
        }
        let for_c = |slot: &TypeId| if self.is_function_type(*slot) { TypeId::POINTER } else { slot.loaded() };
        let params: TypeList = params.iter().map(for_c).collect();
        let native = Native {
            name: self.new_name(&self.template_name(id)),
            symbol: self.name_of(symbol),
            params: Run::append(&mut self.program.type_lists, params),
            result: result.loaded(),
            creates: self.handle_kind(decl.attrs, sym::CREATES),
            releases: self.handle_kind(decl.attrs, sym::RELEASES),
            effect: EFFECTS.iter().find(|(attr, _)| self.library_attr(decl, *attr)).map_or(usual, |found| found.1),
            allocates: self.library_attr(decl, sym::ALLOCATES),
            aliases: self.library_attr(decl, sym::ALIASES),
            located: self.library_attr(decl, sym::LOCATED),
        };
        self.program.natives.push(native)
    }

    pub(super) fn default_formula(&self, param: &Param, slot: TypeId, setting: Setting) -> Option<Formula> {
        param.default.map(|expr| Formula { name: param.name, expr, slot, setting, purpose: Purpose::Default })
    }

    pub(super) fn unused_generic_functions(&self) -> Vec<TemplateId> {
        let used: rustc_hash::FxHashSet<_> = self.functions.of_generics.keys().map(|&(id, _)| id).collect();
        let is_users_generic =
            |function: &Function| !function.type_params.is_empty() && !self.in_prelude(function.name.span);
        let ids = (0..self.functions.templates.len() as u32).map(TemplateId);
        ids.filter(|&id| is_users_generic(self.template_at(id).function) && !used.contains(&id)).collect()
    }

    pub(super) fn write_next_function(&mut self) -> bool {
        self.functions.waiting.pop_front().map(|id| self.write_function(id)).is_some()
    }

    pub(super) fn write_function(&mut self, id: InstanceId) {
        let Instance { template, callee, result, setting, .. } = self.instance(id);
        let (Template { decl, function, .. }, tree) = (self.template_at(template), self.tree);
        let slots = TypeList::from(self.param_slots(id));
        for (param, &slot) in tree[function.params].iter().zip(&slots) {
            if let Some(formula) = self.default_formula(param, slot, setting) {
                self.check_formula(formula);
            }
        }
        if let Callee::Func(func) = callee {
            self.build(func, |checker| {
                (checker.body.setting, checker.body.result) = (setting, result);
                checker.body.is_unsafe = function.is_unsafe;
                checker.bind_params(function, &slots, 0);
                let ends = checker.callable_body(decl.attrs, function.body);
                checker.finish_function(function, ends);
            });
        }
    }

    /// Names the parameters, which are the locals from `first` on.
    pub(super) fn bind_params(&mut self, function: &Function, slots: &[TypeId], first: usize) {
        let tree = self.tree;
        for (index, (param, &slot)) in tree[function.params].iter().zip(slots).enumerate() {
            let local = LocalId::new(first + index);
            self.body.code.locals[local].name = self.name_of(param.name.sym);
            if slot == TypeId::BYTE && first > 0 {
                // A function type has no `byte` parameters, so a closure's caller has not cut the value.
                let given = self.get(local, param.name.span);
                let cut = self.coerce(Operand::made(given, TypeId::INT, param.name.span), slot);
                self.act(Op::Set(local, cut), param.name.span);
            }
            let storage = if param.assigned {
                Storage::Variable(local)
            } else {
                Storage::Fixed(self.get(local, param.name.span))
            };
            let (read_only, enumeration) = (!param.mutable && self.is_state(slot), self.enumeration_of(param.ty, slot));
            let binding = self.bind(param.name, slot, storage);
            (binding.read_only, binding.enumeration, binding.annotated) = (read_only, enumeration, true);
        }
    }

    pub(super) fn finish_function(&mut self, function: &Function, ends: bool) {
        let (result, name) = (self.body.result, function.name);
        if result == TypeId::VOID {
            return;
        }
        if !ends && (result != ERROR || self.on_trial) {
            let wanted = if self.is_open(result) { "a value".into() } else { self.a(result) };
            let who = if name.sym == sym::FN { "this closure".into() } else { format!("`{}`", self.text(name.sym)) };
            let message = format!("{who} must return {wanted}, but a path reaches its end with no `return`");
            self.refuse(name.span, message, "end it with a `return`; a loop, or an `if` with no `else`, never counts");
        }
        self.act(Op::Unreachable, name.span);
    }

    /// Binds the parameters of something that takes only states, each to that state's one instance.
    pub fn bind_states(&mut self, function: &Function) {
        self.bind_state_params(&self.tree[function.params]);
    }

    pub fn bind_state_params(&mut self, params: &[Param]) {
        for param in params {
            if !self.bind_state(param) {
                let message = format!("`{}` must be a state, since nothing passes it", self.text(param.name.sym));
                self.refuse(param.name.span, message, "declare its type with `state`, or make it a local");
                let slot = self.resolve_type(param.ty);
                self.bind(param.name, slot, Storage::Fixed(Value::NONE));
            }
        }
    }

    /// False, with no error, if its type is not a state.
    pub fn bind_state(&mut self, param: &Param) -> bool {
        let (ty, span) = (self.resolve_type(param.ty), param.name.span);
        if ty != ERROR && !self.is_state(ty) {
            return false;
        }
        let state = Operand { read_only: !param.mutable, ..self.state(ty, span) };
        self.declare(param.name, state, if param.assigned { Access::Var } else { Access::Let });
        true
    }

    pub(super) fn state(&mut self, ty: TypeId, span: Span) -> Operand {
        self.make(Op::State(self.shape_of(ty).unwrap_or_default()), ty, span)
    }

    pub fn is_alloc_ok(&self, attrs: List<Attr>) -> bool {
        self.tree.attr(attrs, sym::ALLOC_OK).is_some()
    }

    /// The block of a function or handler, under its attributes. True if every path through it ends.
    pub fn callable_body(&mut self, attrs: List<Attr>, block: Block) -> bool {
        let start = self.body.code.code.len();
        let ends = match self.tree.attr(attrs, sym::ALLOC_OK) {
            Some(attr) => {
                self.check_reason(attr);
                self.construct(Op::Block(Region::Declared), attr.name.span, |checker, _| checker.block(block))
            }
            None => self.block(block),
        };
        if self.tree.attr(attrs, sym::DETERMINISTIC).is_some() {
            self.refuse_floats(start);
        }
        ends
    }

    fn check_reason(&mut self, attr: &Attr) {
        let reason = self.tree[attr.args].first().map(|arg| self.tree[arg.value].kind);
        if !matches!(reason, Some(ExprKind::Str(reason)) if !self.src.symbols.bytes(reason).is_empty()) {
            self.error(attr.name.span, "`@alloc_ok` needs a reason: `@alloc_ok(\"why\")`");
        }
    }

    fn refuse_floats(&mut self, start: usize) {
        let floats = self.body.code.code.rows[start..].iter().filter(|inst| is_float(inst.ty));
        let mut spans: Vec<Span> = floats.map(|inst| inst.span).collect();
        spans.dedup_by_key(|span| span.line());
        for span in spans {
            self.refuse(span, "a `@deterministic` body may not use `float` or `double`", "use `fixed`");
        }
    }
}
