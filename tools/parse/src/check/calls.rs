//! Calls of functions, externs, function values and variants.

use fence_schema::ast::*;
use smallvec::SmallVec;

use super::arguments::{Call, Matched};
use super::data::DatumId;
use super::functions::{Callee, InstanceId, Template, TemplateId};
use super::generics::{Evidence, Inference, Setting};
use super::lent_states::Loan;
use super::names::{Def, Item, Space};
use super::operand::{NO_SLOT, NULL, Origin};
use super::records::EnumId;
use super::report::counted;
use super::types::{TypeList, is_integer, is_number};
use super::{Checker, ERROR, Operand};
use crate::syntax::{Arg, DataKind, ExprId, ExprKind, List, Name, Param, Sym, TypeKind, sym};

pub type Values = SmallVec<[Value; 8]>;

/// For each parameter, its argument, or None where its default is still to be evaluated.
pub type Evaluated = SmallVec<[Option<Operand>; 6]>;

impl<'s> Checker<'s> {
    pub(super) fn call(&mut self, callee: ExprId, args: List<Arg>, slot: TypeId, span: Span) -> Operand {
        let tree = self.tree;
        let named = |sym| Call {
            name: Name { sym, span: tree[callee].span },
            args: &tree[args],
            slot,
            span,
            supplies_states: false,
            labels: None,
        };
        let call = match tree[callee].kind {
            ExprKind::Name(sym) => return self.bare_call(named(sym), args),
            ExprKind::Field(base, sym) => match self.qualifier(base) {
                Some(owner) => return self.qualified_call(owner, named(sym), args),
                None if let Some(owner) = self.component_named_as_its_type(base, sym)
                    && let Some(result) = self.game_method(owner, named(sym).name, args) =>
                {
                    return result;
                }
                None => named(sym),
            },
            _ => named(sym::FN),
        };
        let function = self.expr(callee);
        self.call_value(function, call)
    }

    /// A hook binds `Spot` under its own name, and `Spot.of(e)` must still mean the property there.
    fn component_named_as_its_type(&mut self, base: ExprId, method: Sym) -> Option<Name> {
        let name = self.tree.name(base)?;
        let slot = self.find_local(name.sym).map(|index| self.scopes.binding(index).slot)?;
        let shape = self
            .shape_of(slot)
            .filter(|&shape| self.record_decl(shape).is_some_and(|(_, record)| record.name.sym == name.sym))?;
        self.members(shape).iter().all(|member| member.name.sym != method).then_some(name)
    }

    fn bare_call(&mut self, call: Call<'s>, args: List<Arg>) -> Operand {
        let name = call.name;
        let local = self.find_local(name.sym).map(|index| (index, self.scopes.binding(index).slot));
        if let Some((index, slot)) = local
            && (slot == ERROR || matches!(self.kind(slot), Type::Func { .. }))
        {
            let function = self.read_local(index, name.span);
            return self.call_value(function, call);
        }
        if let Some(def) = self.sibling(name, Space::Function) {
            return self.call_def(def, call);
        }
        let function = self.peek(Space::Function, name);
        let item = match function {
            Some(Item { library: false, .. }) => function,
            _ => self.callable_value(name, call.slot).or(function),
        };
        if let Some(Item { def: Def::Function(of_screen), library: true, .. }) = item
            && let (sym::CLEAR, &[Arg { label: None, value }]) = (name.sym, call.args)
        {
            return self.clear_slice_or_screen(of_screen, value, call.span);
        }
        if let Some(item) = item {
            let def = self.reach(name, item);
            return self.call_def(def, call);
        }
        if local.is_some() || self.peek(Space::Value, name).is_some() {
            let function = self.name(name, NO_SLOT);
            return self.call_value(function, call);
        }
        self.game_call(name, args).unwrap_or_else(|| {
            let text = self.text(name.sym);
            match self.peek(Space::Type, name) {
                Some(_) => {
                    self.refuse(name.span, format!("`{text}` is a type"), format!("write `new {text} {{ .. }}`"))
                }
                None => self.unknown("function", name, self.spellings(Space::Function)),
            };
            self.skip_arguments(call.args, call.span)
        })
    }

    /// The bare `clear` is `List.clear` for a slice, and `Screen.clear` for a colour.
    fn clear_slice_or_screen(&mut self, of_screen: TemplateId, argument: ExprId, span: Span) -> Operand {
        let argument = self.expr(argument);
        let instance = match self.element(argument.ty) {
            Some(element) => self.prelude_instance("List.clear", &[element], span),
            None => self.instance_of(of_screen, &[], span),
        };
        instance.map_or(Operand::error(span), |instance| self.finish_call(instance, &[Some(argument)], span))
    }

    /// A variant, or a module-level value of a function type.
    fn callable_value(&mut self, name: Name, slot: TypeId) -> Option<Item> {
        if let Some(item @ Item { def: Def::Datum(id), .. }) = self.peek(Space::Value, name) {
            let ty = self.datum_slot(id);
            if matches!(self.kind(ty), Type::Func { .. }) {
                return Some(item);
            }
        }
        self.bare_variant(name, slot)
    }

    pub(super) fn call_def(&mut self, def: Def, call: Call<'s>) -> Operand {
        match def {
            Def::Function(template) => self.call_template(template, call),
            Def::Builtin(builtin) => {
                let result =
                    self.by_position(call).and_then(|args| self.call_builtin(builtin, Call { args: &args, ..call }));
                result.unwrap_or(Operand::error(call.span))
            }
            Def::Variant(id, index) => self.variant(id, index, Some(call), call.span),
            Def::Datum(id) => self.call_datum(id, call),
            Def::Record(_) | Def::Enum(_) => self.type_is_no_value(call.name),
        }
    }

    /// A constant that is `fn name`, as a port's member is, is called directly.
    fn call_datum(&mut self, id: DatumId, call: Call<'s>) -> Operand {
        let (decl, ty) = (self.datum(id).decl, self.datum_slot(id));
        let before = self.body.code.code.len();
        let function = self.read_datum(id, call.name.span);
        let is_named = decl.value.is_some_and(|value| matches!(self.tree[value].kind, ExprKind::FnRef(_)));
        if decl.kind == DataKind::Const
            && is_named
            && let [Inst { op: Op::New(shape, _), .. }] = self.body.code.code.rows[before..]
            && let Some(&instance) = self.functions.named_by.get(&shape)
            && let Some((params, _)) = self.signature(ty)
        {
            self.body.code.code.rows.pop();
            let Some((args, lent)) = self.value_arguments(call, &params) else { return Operand::error(call.span) };
            let declared = &self.tree[self.template_at(self.instance(instance).template).function.params];
            for (position, state) in lent {
                if declared[declared.len() - params.len() + position].mutable {
                    self.refuse_mutable_loan(state.ty, state.span, None);
                }
            }
            return self.call_with_states(instance, &args, call.span);
        }
        self.call_value(function, call)
    }

    /// The arguments, and each of them that is a read-only state, with its position.
    fn value_arguments(&mut self, call: Call, slots: &[TypeId]) -> Option<(Values, Vec<(usize, Operand)>)> {
        self.check_positional(call.name, call.args, slots.len()).then_some(())?;
        let (mut values, mut lent) = (Values::new(), Vec::new());
        for (position, (arg, &slot)) in call.args.iter().zip(slots).enumerate() {
            let operand = self.expr_in(arg.value, slot);
            lent.extend(
                (operand.read_only && operand.ty == slot && self.is_state(slot)).then_some((position, operand)),
            );
            values.push(self.coerce(operand, slot));
        }
        Some((values, lent))
    }

    /// `parameter` is shown where the call does not name the callee.
    fn refuse_mutable_loan(&mut self, state: TypeId, argument: Span, parameter: Option<Span>) {
        let name = self.type_name(state);
        let message = format!("this `{name}` is read-only, and the callee takes it as `mut`");
        let help = format!("take it as `mut {name}` here too");
        match parameter.map(|parameter| self.src.locate(parameter)) {
            Some(at) => {
                self.report(self.src.error(argument, message).label(at, "the callee can be this one").help(help))
            }
            None => _ = self.refuse(argument, message, help),
        }
    }

    pub(super) fn refuse_lent_states(&mut self) {
        if self.keeps_code {
            for (loan, taker) in self.lent_states.conflicts(&self.program) {
                self.refuse_mutable_loan(loan.state, loan.argument, Some(taker.parameter));
            }
        }
    }

    fn call_value(&mut self, function: Operand, call: Call) -> Operand {
        let Some((params, result)) = self.signature(function.ty) else {
            self.wrong_type(function, "only a function can be called");
            return self.skip_arguments(call.args, call.span);
        };
        let (function_type, function) = (function.ty, self.value(function));
        let Some((mut args, lent)) = self.value_arguments(call, &params) else { return Operand::error(call.span) };
        for (position, Operand { ty: state, span: argument, .. }) in lent {
            let call = self.body.blame.unwrap_or(call.span);
            self.lent_states.loans.push(Loan { call, function_type, position, argument, state });
        }
        args.insert(0, function);
        let args = self.operands(&args);
        self.make(Op::CallValue(args), result, call.span)
    }

    /// `call` holds the payloads, if it is written with parentheses.
    pub(super) fn variant(&mut self, id: EnumId, index: u32, call: Option<Call>, span: Span) -> Operand {
        let enumeration = self.enumeration(id);
        let (name, args) = (enumeration.variants[index as usize].name, call.map_or(&[][..], |call| call.args));
        let payloads = self.tree[enumeration.variants[index as usize].payloads].len();
        if args.len() != payloads || (call.is_some() && !enumeration.tagged) {
            self.wrong_payloads(Name { span, ..name }, payloads, args.len());
            return self.skip_arguments(args, span);
        }
        if !enumeration.tagged {
            return Operand {
                enumeration: Some(id),
                numbering: Some(super::Named::of(super::Numbering::Enum(id))),
                ..Operand::known(index.into(), TypeId::INT, span)
            };
        }
        let (shape, fields) = self.variant_shape(id, index);
        let slots: SmallVec<[TypeId; 4]> = self.program.fields.run(fields).iter().map(|field| field.ty).collect();
        match call.map_or(Some(Values::new()), |call| Some(self.value_arguments(call, &slots)?.0)) {
            Some(values) => self.new_object(shape, &values, span),
            None => Operand::error(span),
        }
    }

    pub(super) fn wrong_payloads(&mut self, variant: Name, has: usize, given: usize) {
        let (name, has) = (self.text(variant.sym), counted(has, "payload"));
        self.error(variant.span, format!("the variant `{name}` has {has}, and this gives {given}"));
    }

    /// How many of a function's first parameters are states.
    pub(super) fn leading_states(&mut self, id: TemplateId) -> usize {
        let (function, tree) = (self.template_at(id).function, self.tree);
        let is_state = |param: &&Param| {
            matches!(tree[param.ty].kind, TypeKind::Named(..))
                && !self.mentions(param.ty, &tree[function.type_params])
                && {
                    let ty = self.in_setting(Setting::default(), |checker| checker.resolve_type(param.ty));
                    self.is_state(ty)
                }
        };
        tree[function.params].iter().take_while(is_state).count()
    }

    /// Calls a function with its leading states supplied.
    pub(super) fn call_with_states(&mut self, instance: InstanceId, args: &[Value], span: Span) -> Operand {
        let slots = TypeList::from(self.param_slots(instance));
        let (states, rest) = slots.split_at(slots.len() - args.len());
        let mut values = Values::new();
        for &ty in states {
            let state = self.state(ty, span);
            values.push(self.value(state));
        }
        for (&arg, &slot) in args.iter().zip(rest) {
            values.push(self.coerce(Operand::made(arg, slot.loaded(), span), slot));
        }
        self.call_instance(instance, &values, span)
    }

    pub(super) fn call_instance(&mut self, id: InstanceId, args: &[Value], span: Span) -> Operand {
        let (instance, args) = (self.instance(id), self.operands(args));
        match instance.callee {
            Callee::Func(func) => {
                let written = self.template_at(instance.template).function.result;
                let enumeration = written.and_then(|written| self.enumeration_of(written, instance.result));
                Operand { enumeration, ..self.make(Op::Call(func, args), instance.result.loaded(), span) }
            }
            Callee::Native(native) => {
                let result = self.make(Op::CallNative(native, args), instance.result.loaded(), span);
                if instance.result == TypeId::BYTE { self.convert(result, TypeId::BYTE) } else { result }
            }
        }
    }

    /// Calls the prelude's `name` or `Namespace.name`. The arguments must have the parameters' types already.
    pub fn call_prelude(&mut self, path: &str, args: &[Value], span: Span) -> Value {
        let result = self.prelude_call(path, &[], args, span);
        self.value(result)
    }

    pub(super) fn prelude_call(&mut self, path: &str, types: &[TypeId], args: &[Value], span: Span) -> Operand {
        match self.prelude_instance(path, types, span) {
            Some(instance) => self.call_instance(instance, args, span),
            None => Operand::error(span),
        }
    }

    pub fn prelude_func(&mut self, path: &str) -> FuncId {
        match self.prelude_instance(path, &[], Span::default()).map(|id| self.instance(id).callee) {
            Some(Callee::Func(func)) => func,
            _ => FuncId::NONE,
        }
    }

    pub(super) fn needs_unsafe(&self, template: Template) -> bool {
        let is_users_extern = template.function.symbol.is_some() && !self.in_prelude(template.decl.span);
        is_users_extern || self.library_attr(template.decl, sym::NEEDS_UNSAFE)
    }

    fn call_template(&mut self, id: TemplateId, call: Call<'s>) -> Operand {
        let (template, tree) = (self.template_at(id), self.tree);
        if self.needs_unsafe(template) {
            self.require_unsafe(call.span, &format!("calling `{}`", self.template_name(id)));
        }
        if template.next_overload.is_some() {
            return self.call_overloaded(id, call);
        }
        if self.library_attr(template.decl, sym::FOLD) {
            return self.call_folded(id, call);
        }
        let states = if call.supplies_states { self.leading_states(id) } else { 0 };
        let params = &tree[template.function.params][states..];
        let Some(matched) = self.match_parameters(call, params) else {
            return self.skip_arguments(call.args, call.span);
        };
        let outcome = match template.function.type_params.is_empty() {
            true => self.plain_arguments(id, &matched, call.span),
            false => self.generic_arguments(id, &matched, call),
        };
        match outcome {
            Some((instance, args)) => self.finish_call(instance, &args, call.span),
            None => Operand::error(call.span),
        }
    }

    pub(super) fn match_parameters(&mut self, call: Call, params: &[Param]) -> Option<Matched> {
        let label = |(index, param): (usize, &Param)| match call.labels {
            Some(labels) => labels.get(index).map(|label| label.sym),
            None => Some(param.name.sym),
        };
        let labels: SmallVec<[Option<Sym>; 8]> = params.iter().enumerate().map(label).collect();
        let matched = self.match_arguments(call, &labels)?;
        let Some(missing) = params.iter().zip(&matched).position(|(param, arg)| arg.or(param.default).is_none()) else {
            return Some(matched);
        };
        self.leaves_out(call.name, labels[missing].unwrap_or(params[missing].name.sym));
        None
    }

    /// An argument, where the library's sorts also take a function's bare name.
    fn argument(&mut self, template: Template, value: ExprId, slot: TypeId) -> Operand {
        match self.in_prelude(template.decl.span).then(|| self.bare_function(value)).flatten() {
            Some(name) => self.function_value(name, slot),
            None => self.expr_in(value, slot),
        }
    }

    pub(super) fn bare_function(&self, value: ExprId) -> Option<Name> {
        let name = self.tree.name(value).filter(|name| self.find_local(name.sym).is_none())?;
        let is_value = [Space::Value, Space::Variant].iter().any(|&space| self.peek(space, name).is_some());
        let is_function = self.sibling(name, Space::Function).is_some() || self.peek(Space::Function, name).is_some();
        (is_function && !is_value).then_some(name)
    }

    fn plain_arguments(&mut self, id: TemplateId, matched: &Matched, span: Span) -> Option<(InstanceId, Evaluated)> {
        let (instance, template) = (self.instance_of(id, &[], span)?, self.template_at(id));
        let (params, mut args) = (&self.tree[template.function.params], Evaluated::new());
        for (index, &arg) in (params.len() - matched.len()..).zip(matched) {
            let slot = self.param_slots(instance)[index];
            args.push(self.evaluate(template, &params[index], arg, slot, span));
        }
        Some((instance, args))
    }

    /// The argument for a parameter whose type is known, or else its default.
    fn evaluate(
        &mut self,
        callee: Template,
        param: &Param,
        arg: Option<ExprId>,
        slot: TypeId,
        span: Span,
    ) -> Option<Operand> {
        match arg {
            Some(arg) => Some(self.argument(callee, arg, slot)),
            None => {
                let formula = self.default_formula(param, slot, Setting::plain(callee.namespace))?;
                Some(self.use_formula(formula, &[], span))
            }
        }
    }

    fn generic_arguments(&mut self, id: TemplateId, matched: &Matched, call: Call) -> Option<(InstanceId, Evaluated)> {
        let (template, tree) = (self.template_at(id), self.tree);
        let (type_params, params) = (template.function.type_params, &tree[template.function.params]);
        let (mut inference, mut args) = (Inference::new(&tree[type_params]), Evaluated::new());
        if let Some(result) = template.function.result {
            self.unify(&mut inference, result, call.slot.loaded(), Evidence::ResultSlot);
        }
        for (param, &arg) in params[params.len() - matched.len()..].iter().zip(matched) {
            // What `@seeks` looks for is of the list's element type, but an integer is not cut to fit that.
            if let [Some(list)] = args[..]
                && let Some(element) = self.element(list.ty).filter(|_| self.library_attr(template.decl, sym::SEEKS))
            {
                let sought = if is_integer(element.loaded()) { TypeId::LONG } else { element };
                self.unify(&mut inference, param.ty, sought, Evidence::Exact);
            }
            let is_generic = self.mentions(param.ty, inference.params);
            let takes_hint = !is_generic || arg.is_some_and(|arg| self.looks_at_its_slot(arg));
            let slot = takes_hint.then(|| self.substitute(&inference, type_params, param.ty)).flatten();
            let operand = match arg {
                None if is_generic => None,
                _ => self.evaluate(template, param, arg, slot.unwrap_or(NO_SLOT), call.span),
            };
            if let Some(operand) = operand.filter(|operand| is_generic && operand.ty != NULL) {
                let evidence = match operand.ty {
                    ty if operand.origin != Origin::Literal || !is_number(ty) => Evidence::Argument,
                    TypeId::INT => Evidence::IntegerLiteral,
                    _ => Evidence::WideLiteral,
                };
                self.unify(&mut inference, param.ty, operand.ty, evidence);
            }
            args.push(operand);
        }
        if let Some(empty) = args.iter().flatten().find(|arg| matches!(arg.ty, ERROR | TypeId::VOID)) {
            self.wrong_type(*empty, "an argument needs a value");
            return None;
        }
        match inference.types() {
            Ok(types) => Some((self.instance_of(id, &types, call.span)?, args)),
            Err(_) if self.is_open(call.slot) || args.iter().flatten().any(|arg| self.is_open(arg.ty)) => None,
            Err(param) => {
                let (param, callee) = (self.text(param.sym), self.template_name(id));
                let help = "it comes from the types of the arguments, or of the result's slot: `let x: Type = ..`";
                self.refuse(call.span, format!("nothing decides the type `{param}` of `{callee}`"), help);
                None
            }
        }
    }

    fn looks_at_its_slot(&self, arg: ExprId) -> bool {
        match self.tree[arg].kind {
            ExprKind::Name(sym) => self.find_local(sym).is_none(),
            kind => matches!(kind, ExprKind::Call(..) | ExprKind::FnRef(_) | ExprKind::List(_) | ExprKind::Record(_)),
        }
    }

    /// Converts the arguments, which are for the last parameters, and supplies the states before them.
    pub(super) fn finish_call(&mut self, id: InstanceId, args: &[Option<Operand>], span: Span) -> Operand {
        let (instance, tree) = (self.instance(id), self.tree);
        let template = self.template_at(instance.template);
        let (params, mut values) = (&tree[template.function.params], Values::new());
        let (states, takes_addresses) = (params.len() - args.len(), self.needs_unsafe(template));
        for (index, param) in params.iter().enumerate() {
            let slot = self.param_slots(id)[index];
            let mut operand = match index.checked_sub(states).map(|index| args[index]) {
                None => self.state(slot, span),
                Some(Some(operand)) => operand,
                Some(None) => match self.default_formula(param, slot, instance.setting) {
                    Some(formula) => self.use_formula(formula, &[], span),
                    None => Operand::error(span),
                },
            };
            if operand.read_only && param.mutable && operand.ty == slot {
                self.refuse_mutable_loan(slot, operand.span, None);
            } else if index == 0 && self.library_attr(template.decl, sym::MUTATES) {
                self.require_writable(operand);
            }
            if takes_addresses && slot == TypeId::POINTER && self.element(operand.ty).is_some() {
                operand = self.address_of(operand);
            }
            let is_function =
                self.is_function_type(slot) || slot == TypeId::POINTER && self.is_function_type(operand.ty);
            let is_callback = is_function && template.function.symbol.is_some() && takes_addresses;
            values.push(if is_callback { self.callback(operand, slot) } else { self.coerce(operand, slot) });
        }
        self.call_instance(id, &values, span)
    }
}
