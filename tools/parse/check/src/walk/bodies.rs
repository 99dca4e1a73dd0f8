//! The bodies of functions, closures, `entry` and tests.
//!
//! A closure's captures are known only once its body has been checked, so each read of one is patched afterwards.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use fence_syntax::{Attr, Block, Decl, DeclKind, Function, List, Name, Param, sym};
use rustc_hash::FxHashMap;

use crate::callees::functions::Instance;
use crate::code::builder::Builder;
use crate::code::parts::{Callee, Draft, Header};
use crate::ids::InstanceId;
use crate::names::entries::{Def, Space, Template};
use crate::operand::{ERROR, Operand, Values};
use crate::start::main::{MainWork, TEST_RUNNER};
use crate::start::setup_order::Owner;
use crate::types::parts::TypeList;
use crate::walk::checker::Checker;
use crate::walk::context::{Context, Returns};
use crate::walk::scopes::{Access, Storage};

impl<'s> Checker<'s> {
    pub(crate) fn write_next_function(&mut self) -> bool {
        self.functions.waiting.pop_front().map(|id| self.write_function(id)).is_some()
    }

    pub(crate) fn write_function(&mut self, id: InstanceId) {
        let Instance { template, callee, result, setting, .. } = self.functions.instance(id);
        let (Template { decl, function, .. }, tree) = (self.names.template_at(template), self.tree);
        let slots = TypeList::from(self.functions.param_slots(id));
        for (param, &slot) in tree[function.params].iter().zip(&slots) {
            if let Some(formula) = self.types.default_formula(param, slot, setting) {
                self.check_formula(formula);
            }
        }
        if let Callee::Func(func) = callee {
            self.build(func, |checker| {
                checker.types.enter(setting);
                checker.context.result = result;
                checker.code.body.is_unsafe = function.is_unsafe;
                checker.bind_params(function, &slots, 0);
                let ends = checker.callable_body(decl.attrs, function.body);
                checker.finish_function(function, ends);
                checker.lowerings.iter().for_each(|lowering| (lowering.body)(checker, function));
            });
        }
    }

    /// Names the parameters, which are the locals from `first` on.
    fn bind_params(&mut self, function: &Function, slots: &[TypeId], first: usize) {
        let tree = self.tree;
        for (index, (param, &slot)) in tree[function.params].iter().zip(slots).enumerate() {
            let local = LocalId::new(first + index);
            self.code.body.code.locals[local].name = self.pool.name_of(param.name.sym);
            if slot == TypeId::BYTE && first > 0 {
                // A function type has no `byte` parameters, so a closure's caller has not cut the value.
                let given = self.code.get(local, param.name.span);
                let cut = self.ops().coerce(Operand::made(given, TypeId::INT, param.name.span), slot);
                self.code.act(Op::Set(local, cut), param.name.span);
            }
            let storage = if param.assigned {
                Storage::Variable(local)
            } else {
                Storage::Fixed(self.code.get(local, param.name.span))
            };
            let (read_only, enumeration) =
                (!param.mutable && self.types.is_state(slot), self.names.enumeration_of(param.ty, slot));
            self.note_state(param, slot);
            let binding = self.bind(param.name, slot, storage);
            (binding.read_only, binding.enumeration, binding.annotated) = (read_only, enumeration, true);
        }
    }

    fn note_state(&mut self, param: &Param, ty: TypeId) {
        if self.src.asks.coupling && self.types.is_state(ty) && !self.context.is_closure {
            self.code.states_taken.push((self.context.routine, ty, param.mutable));
        }
    }

    fn finish_function(&mut self, function: &Function, ends: bool) {
        let (result, name) = (self.context.result, function.name);
        if result == TypeId::VOID {
            return;
        }
        if !ends && (result != ERROR || self.types.on_trial) {
            let wanted = if self.types.is_open(result) { "a value".into() } else { self.types.a(result) };
            let who =
                if name.sym == sym::FN { "this closure".into() } else { format!("`{}`", self.src.text(name.sym)) };
            let message = format!("{who} must return {wanted}, but a path reaches its end with no `return`");
            self.report.refuse(
                name.span,
                message,
                "end it with a `return`; a loop, or an `if` with no `else`, never counts",
            );
        }
        self.code.act(Op::Unreachable, name.span);
    }

    /// Binds the parameters of something that takes only states, each to that state's one instance.
    pub fn bind_states(&mut self, function: &Function) {
        self.bind_state_params(&self.tree[function.params]);
    }

    pub fn bind_state_params(&mut self, params: &[Param]) {
        for param in params {
            if !self.bind_state(param) {
                let message = format!("`{}` must be a state, since nothing passes it", self.src.text(param.name.sym));
                self.report.refuse(param.name.span, message, "declare its type with `state`, or make it a local");
                let slot = self.types.resolve_type(param.ty);
                self.bind(param.name, slot, Storage::Fixed(Value::NONE));
            }
        }
    }

    /// False, with no error, if its type is not a state.
    fn bind_state(&mut self, param: &Param) -> bool {
        let (ty, span) = (self.types.resolve_type(param.ty), param.name.span);
        if ty != ERROR && !self.types.is_state(ty) {
            return false;
        }
        self.note_state(param, ty);
        let state = Operand { read_only: !param.mutable, ..self.ops().state(ty, span) };
        self.declare(param.name, state, if param.assigned { Access::Var } else { Access::Let });
        true
    }

    /// The block of a function or handler, under its attributes. True if every path through it ends.
    pub fn callable_body(&mut self, attrs: List<Attr>, block: Block) -> bool {
        let start = self.code.body.code.code.len();
        let ends = match self.tree.attr(attrs, sym::ALLOC_OK) {
            Some(attr) => {
                self.report.check_reason(attr);
                self.construct(Op::Block(Region::Declared), attr.name.span, |checker, _| checker.block(block))
            }
            None => self.block(block),
        };
        if self.tree.attr(attrs, sym::DETERMINISTIC).is_some() {
            self.ops().refuse_floats(start);
        }
        ends
    }

    pub(crate) fn closure(&mut self, function: &Function, span: Span) -> Operand {
        self.names.check_parameter_names(function);
        if let Some(default) = self.tree[function.params].iter().find_map(|param| param.default) {
            self.report
                .error(self.tree[default].span, "a closure is called with every argument, so it has no defaults");
        }
        let (slots, result) = self.types.resolve_signature(function);
        let ty = self.types.function_type(&slots, result);
        self.context.closures += 1;
        let name = self.pool.text(self.code.body.name);
        let symbol = format!("{}.fn{}", self.pool.text(self.code.body.symbol), self.context.closures);
        let (func, shape) =
            self.callees().reserve_closure(Header { name: &name, symbol: &symbol, params: &slots, result, span }, ty);
        let params = &self.tree[function.params];
        self.callees().note_mutable_parameters(shape, params);
        let draft = Draft { is_unsafe: self.code.body.is_unsafe, ..self.code.draft_of(func) };
        let (routine, returns) = (self.context.routine, Returns::Result);
        let context = Context { routine, result, returns, is_closure: true, ..Context::default() };
        let ((), mut draft, mut context) = self.within(draft, context, self.types.setting, |checker| {
            checker.context.environment = checker.code.param(0, span);
            checker.bind_params(function, &slots, 1);
            let ends = checker.block(function.body);
            checker.finish_function(function, ends);
        });
        let first = self.types.fields.len();
        for &index in &context.captures {
            let binding = *self.scopes.binding(index);
            let (name, ty) = (self.pool.name_of(binding.name.sym), binding.slot.loaded());
            self.types.fields.push(Field { name, shape, ty, owns: NameId::NONE, frame: false, span });
        }
        self.types.shapes[shape].fields = Run::new(first, context.captures.len());
        for &(read, capture) in &context.capture_reads {
            draft.code.code[read].op = Op::Field(context.environment, FieldId::new(first + capture));
        }
        let captures = std::mem::take(&mut context.captures);
        self.code.store(func, draft);
        let copy = |&index: &usize| {
            let captured = self.read_local(index, span);
            self.code.value(captured)
        };
        let copies: Values = captures.iter().map(copy).collect();
        self.ops().new_object(shape, &copies, span)
    }

    /// `fn name`. A generic function takes its type arguments from the slot.
    pub fn function_value(&mut self, name: Name, slot: TypeId) -> Operand {
        let text = self.src.text(name.sym);
        let template = match self.sibling(name, Space::Function).or_else(|| self.names.find(Space::Function, name)) {
            Some(Def::Function(template)) if self.names.template_at(template).next_overload.is_none() => template,
            Some(_) => {
                let help = format!("wrap it in a closure: `fn(x: int) -> int {{ return {text}(x) }}`");
                return self.report.refuse(name.span, format!("the built-in `{text}` has no one function type"), help);
            }
            None if self.scopes.find_local(name.sym).is_some() => {
                return self.report.refuse(
                    name.span,
                    format!("`{text}` is a variable, not a function"),
                    "drop the `fn`",
                );
            }
            None => return self.names.unknown("function", name, self.names.spellings(Space::Function)),
        };
        if self.names.needs_unsafe(self.names.template_at(template)) {
            self.ops().require_unsafe(name.span, &format!("taking `fn {text}`"));
        }
        match self.callees().instance_for_slot(template, name, slot) {
            Some(instance) => {
                let shape = self.callees().adapter(instance);
                self.ops().new_object(shape, &[], name.span)
            }
            None => Operand::error(name.span),
        }
    }

    /// What `main` runs, and the setup of each state.
    pub(crate) fn choose_start(&mut self) -> (MainWork, Vec<(Owner, FuncId)>) {
        let (mut entry, mut tests, mut titles) = (None::<(FuncId, Span)>, Vec::new(), FxHashMap::default());
        for decl in &self.src.decls {
            match &decl.kind {
                DeclKind::Entry(function) => {
                    let func = self.root(decl, function, "entry", TypeId::INT);
                    if let Some((_, first)) = entry.replace((func, decl.span)) {
                        self.report.declared_twice(function.name, first);
                    }
                }
                DeclKind::Test(function) => {
                    let title = function.name.sym;
                    tests.push((
                        title,
                        self.root(decl, function, &format!("test \"{}\"", self.src.text(title)), TypeId::VOID),
                    ));
                    if let Some(first) = titles.insert(title, function.name.span) {
                        self.report.declared_twice(function.name, first);
                    }
                }
                _ => {}
            }
        }
        let run = match entry {
            _ if !tests.is_empty() => MainWork::Tests(tests),
            Some((entry, _)) => MainWork::Entry(entry),
            None => MainWork::Other(self.ask_lowerings(|lowering, checker| (lowering.start)(checker))),
        };
        let states =
            self.types.states().into_iter().map(|shape| (Owner::State(shape), self.state_setup(shape))).collect();
        // `main` is written last, when no more functions may be asked for.
        for name in TEST_RUNNER.into_iter().filter(|_| matches!(run, MainWork::Tests(_))) {
            self.callees().prelude_func(name);
        }
        (run, states)
    }

    fn root(&mut self, decl: &Decl, function: &Function, name: &str, result: TypeId) -> FuncId {
        let span = decl.span;
        let func = self.code.reserve(Header { name, symbol: name, params: &[], result, span });
        self.build(func, |checker| {
            checker.context.returns = if result == TypeId::INT { Returns::Status } else { Returns::Result };
            checker.bind_states(function);
            checker.callable_body(decl.attrs, function.body);
            if result == TypeId::INT {
                let last = checker.code.body.code.code.rows.last().map_or(span, |inst| inst.span);
                let status = checker.code.zero(result, last);
                checker.code.act(Op::Return(status), last);
            }
        });
        func
    }

    fn state_setup(&mut self, shape: ShapeId) -> FuncId {
        let Shape { name, symbol, ty, span, .. } = self.types.shapes[shape];
        let setup = self.code.reserve_setup(&self.pool.text(name), symbol, span);
        self.build(setup, |checker| {
            let state = checker.code.emit(Op::State(shape), ty, span);
            for member in checker.types.members(shape).into_iter().filter(|member| member.field != FieldId::NONE) {
                let value = checker.default_value(member, member.name.span);
                checker.code.act(Op::SetField(state, member.field, value), member.name.span);
            }
        });
        setup
    }
}
