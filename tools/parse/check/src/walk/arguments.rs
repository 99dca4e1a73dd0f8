//! Calls of declared functions: matches their arguments, evaluates them, and works out the type arguments.

use fence_schema::ast::*;
use fence_syntax::{ExprId, ExprKind, Name, Param, Sym, sym};
use smallvec::SmallVec;

use crate::call::{Call, Evaluated, Matched};
use crate::callees::overloads::Candidate;
use crate::ids::{InstanceId, TemplateId};
use crate::names::entries::{Def, Space, Template};
use crate::operand::{ERROR, NO_SLOT, NULL, Operand, Origin, Values, is_float, is_integer, is_number};
use crate::types::generics::{Evidence, Inference};
use crate::types::parts::{Setting, TypeList};
use crate::walk::checker::Checker;

impl<'s> Checker<'s> {
    pub(crate) fn call_template(&mut self, id: TemplateId, call: Call<'s>) -> Operand {
        let (template, tree) = (self.names.template_at(id), self.tree);
        if self.names.needs_unsafe(template) {
            let doing = format!("calling `{}`", self.names.template_name(id));
            self.ops().require_unsafe(call.span, &doing);
        }
        if template.next_overload.is_some() {
            return self.call_overloaded(id, call);
        }
        if self.names.library_attr(template.decl, sym::FOLD) {
            return self.call_folded(id, call);
        }
        let states = if call.supplies_states { self.types.leading_states(id) } else { 0 };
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

    /// For a lowering: calls a function of the program's, with its states supplied. None if it takes other arguments.
    pub fn call_declared(&mut self, name: Name, args: &[Operand]) -> Option<Operand> {
        let Def::Function(id) = self.names.peek(Space::Function, name)?.def else { return None };
        let function = self.names.template_at(id).function;
        let takes = self.tree[function.params].len() - self.types.leading_states(id);
        (takes == args.len() && function.type_params.is_empty()).then_some(())?;
        let instance = self.callees().instance_of(id, &[], name.span)?;
        let args: Evaluated = args.iter().map(|&arg| Some(Operand { span: name.span, ..arg })).collect();
        Some(self.finish_call(instance, &args, name.span))
    }

    /// Whether any code so far calls the prelude's `name` or `Namespace.name`.
    pub fn uses_prelude(&self, path: &str) -> bool {
        let is_used = |id: TemplateId| self.functions.only_instances[id.0 as usize].is_some();
        matches!(self.names.prelude_def(path), Some(Def::Function(id)) if is_used(id))
    }

    fn match_parameters(&mut self, call: Call, params: &[Param]) -> Option<Matched> {
        let label = |(index, param): (usize, &Param)| match call.labels {
            Some(labels) => labels.get(index).map(|label| label.sym),
            None => Some(param.name.sym),
        };
        let labels: SmallVec<[Option<Sym>; 8]> = params.iter().enumerate().map(label).collect();
        let matched = self.report.match_arguments(call, &labels)?;
        for label in call.args.iter().filter_map(|arg| arg.label) {
            let index = labels.iter().position(|&own| own == Some(label.sym))?;
            self.names.references.note(label, call.labels.map_or(params[index].name, |own| own[index]).span);
        }
        let Some(missing) = params.iter().zip(&matched).position(|(param, arg)| arg.or(param.default).is_none()) else {
            return Some(matched);
        };
        self.report.leaves_out(call.name, labels[missing].unwrap_or(params[missing].name.sym));
        None
    }

    /// An argument, where the library's sorts also take a function's bare name.
    pub(crate) fn argument(&mut self, template: Template, value: ExprId, slot: TypeId) -> Operand {
        match self.src.in_prelude(template.decl.span).then(|| self.bare_function(value)).flatten() {
            Some(name) => self.function_value(name, slot),
            None => self.expr_in(value, slot),
        }
    }

    fn plain_arguments(&mut self, id: TemplateId, matched: &Matched, span: Span) -> Option<(InstanceId, Evaluated)> {
        let (instance, template) = (self.callees().instance_of(id, &[], span)?, self.names.template_at(id));
        let (params, mut args) = (&self.tree[template.function.params], Evaluated::new());
        for (index, &arg) in (params.len() - matched.len()..).zip(matched) {
            let slot = self.functions.param_slots(instance)[index];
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
                let formula = self.types.default_formula(param, slot, Setting::plain(callee.namespace))?;
                Some(self.use_formula(formula, &[], span))
            }
        }
    }

    fn generic_arguments(&mut self, id: TemplateId, matched: &Matched, call: Call) -> Option<(InstanceId, Evaluated)> {
        let (template, tree) = (self.names.template_at(id), self.tree);
        let (type_params, params) = (template.function.type_params, &tree[template.function.params]);
        let (mut inference, mut args) = (Inference::new(&tree[type_params]), Evaluated::new());
        if let Some(result) = template.function.result {
            self.types.unify(&mut inference, result, call.slot.loaded(), Evidence::ResultSlot);
        }
        for (param, &arg) in params[params.len() - matched.len()..].iter().zip(matched) {
            // What `@seeks` looks for is of the list's element type, but an integer is not cut to fit that.
            if let [Some(list)] = args[..]
                && let Some(element) =
                    self.types.element(list.ty).filter(|_| self.names.library_attr(template.decl, sym::SEEKS))
            {
                let sought = if is_integer(element.loaded()) { TypeId::LONG } else { element };
                self.types.unify(&mut inference, param.ty, sought, Evidence::Exact);
            }
            let is_generic = self.types.mentions(param.ty, inference.params);
            let takes_hint = !is_generic || arg.is_some_and(|arg| self.looks_at_its_slot(arg));
            let slot = takes_hint.then(|| self.types.substitute(&inference, type_params, param.ty)).flatten();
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
                self.types.unify(&mut inference, param.ty, operand.ty, evidence);
            }
            args.push(operand);
        }
        if let Some(empty) = args.iter().flatten().find(|arg| matches!(arg.ty, ERROR | TypeId::VOID)) {
            self.types.wrong_type(*empty, "an argument needs a value");
            return None;
        }
        match inference.types() {
            Ok(types) => Some((self.callees().instance_of(id, &types, call.span)?, args)),
            Err(_) if self.types.is_open(call.slot) || args.iter().flatten().any(|arg| self.types.is_open(arg.ty)) => {
                None
            }
            Err(param) => {
                let (param, callee) = (self.src.text(param.sym), self.names.template_name(id));
                let help = "it comes from the types of the arguments, or of the result's slot: `let x: Type = ..`";
                self.report.refuse(call.span, format!("nothing decides the type `{param}` of `{callee}`"), help);
                None
            }
        }
    }

    fn looks_at_its_slot(&self, arg: ExprId) -> bool {
        match self.tree[arg].kind {
            ExprKind::Name(sym) => self.scopes.find_local(sym).is_none(),
            kind => matches!(kind, ExprKind::Call(..) | ExprKind::FnRef(_) | ExprKind::List(_) | ExprKind::Record(_)),
        }
    }

    /// Calls the first overload that takes the arguments without loss. The prelude lists narrower types first.
    fn call_overloaded(&mut self, first: TemplateId, call: Call<'s>) -> Operand {
        let tree = self.tree;
        let fits_count = |&id: &TemplateId| tree[self.names.template_at(id).function.params].len() == call.args.len();
        let templates: SmallVec<[TemplateId; 6]> = self.names.overloads(first).filter(fits_count).collect();
        let params = &tree[self.names.template_at(templates.first().copied().unwrap_or(first)).function.params];
        let Some(matched) = self.match_parameters(call, params) else {
            return self.skip_arguments(call.args, call.span);
        };
        let args: SmallVec<[Operand; 6]> = matched.iter().flatten().map(|&arg| self.expr(arg)).collect();
        if args.iter().any(Operand::is_error) {
            return Operand::error(call.span);
        }
        let candidates: SmallVec<[Candidate; 6]> = templates.iter().map(|&id| self.callees().candidate(id)).collect();
        let typed = args.iter().filter(|arg| !arg.is_decimal() && is_number(arg.ty) && !is_integer(arg.ty));
        let typed = typed.map(|arg| arg.ty).max();
        let decimals = typed.unwrap_or(self.code.decimal_type(call.span));
        let mut chosen = self.callees().choose(&candidates, &args, decimals);
        // Where nothing else gives the call a type, its slot does: `let root: double = Math.sqrt(2.0)`.
        if typed.is_none() && is_float(call.slot) && chosen.is_some_and(|chosen| !is_integer(chosen.result)) {
            chosen = candidates.iter().find(|candidate| candidate.result == call.slot).or(chosen);
        }
        let Some(Candidate { template, slots, .. }) = chosen else {
            let given: TypeList = args.iter().map(|arg| arg.ty).collect();
            let takes: Vec<_> =
                candidates.iter().map(|one| format!("({})", self.types.spell_list(&one.slots, false))).collect();
            let message = format!(
                "`{}` does not take ({})",
                self.names.template_name(first),
                self.types.spell_list(&given, false)
            );
            return self.report.refuse(call.span, message, format!("it takes {}", takes.join(" or ")));
        };
        if self.names.needs_unsafe(self.names.template_at(*template)) {
            let doing = format!("calling `{}` with a `pointer`", self.names.template_name(first));
            self.ops().require_unsafe(call.span, &doing);
        }
        // The library converts an integer even under `numbers float`.
        let free = |(&arg, &slot): (&Operand, _)| {
            Some(if is_float(slot) { Operand { origin: Origin::Constant, ..arg } } else { arg })
        };
        let args: Evaluated = args.iter().zip(slots).map(free).collect();
        match self.callees().instance_of(*template, &[], call.span) {
            Some(instance) => self.finish_call(instance, &args, call.span),
            None => Operand::error(call.span),
        }
    }

    /// `@fold`: starts from zero, and calls the function with the result so far and each argument in turn.
    fn call_folded(&mut self, template: TemplateId, call: Call<'s>) -> Operand {
        let instance = self.callees().instance_of(template, &[], call.span);
        let Some(instance) = instance.filter(|_| self.check_positional(call.name, call.args, call.args.len())) else {
            return Operand::error(call.span);
        };
        call.args.iter().fold(Operand::known(0, self.functions.instance(instance).result, call.span), |so_far, arg| {
            let arg = self.expr(arg.value);
            self.finish_call(instance, &[Some(so_far), Some(arg)], call.span)
        })
    }

    /// Converts the arguments, which are for the last parameters, and supplies the states before them.
    pub(crate) fn finish_call(&mut self, id: InstanceId, args: &[Option<Operand>], span: Span) -> Operand {
        let (instance, tree) = (self.functions.instance(id), self.tree);
        let template = self.names.template_at(instance.template);
        let (params, mut values) = (&tree[template.function.params], Values::new());
        let (states, takes_addresses) = (params.len() - args.len(), self.names.needs_unsafe(template));
        for (index, param) in params.iter().enumerate() {
            let slot = self.functions.param_slots(id)[index];
            let mut operand = match index.checked_sub(states).map(|index| args[index]) {
                None => self.ops().state(slot, span),
                Some(Some(operand)) => operand,
                Some(None) => match self.types.default_formula(param, slot, instance.setting) {
                    Some(formula) => self.use_formula(formula, &[], span),
                    None => Operand::error(span),
                },
            };
            if operand.read_only && param.mutable && operand.ty == slot {
                self.report.refuse_mutable_loan(&self.types.type_name(slot), operand.span, None);
            } else if index == 0 && self.names.library_attr(template.decl, sym::MUTATES) {
                self.ops().require_writable(operand);
            }
            if takes_addresses && slot == TypeId::POINTER && self.types.element(operand.ty).is_some() {
                operand = self.callees().address_of(operand);
            }
            let is_function =
                self.types.is_function_type(slot) || slot == TypeId::POINTER && self.types.is_function_type(operand.ty);
            let is_callback =
                is_function && template.function.symbol.is_some() && (takes_addresses || !template.exported);
            values.push(if is_callback {
                self.callees().callback(operand, slot)
            } else {
                self.ops().coerce(operand, slot)
            });
        }
        let result = self.callees().call_instance(id, &values, span);
        let is_answer = result.ty == TypeId::BOOL && self.src.in_prelude(template.decl.span);
        if is_answer { Operand { origin: Origin::LibraryAnswer, ..result } } else { result }
    }
}
