//! What only the prelude's functions can do: share a name, and take any number of arguments.

use fence_schema::ast::TypeId;
use smallvec::SmallVec;

use super::arguments::Call;
use super::calls::Evaluated;
use super::functions::TemplateId;
use super::generics::Setting;
use super::operand::Origin;
use super::types::{TypeList, is_float, is_integer, is_number};
use super::{Checker, Operand};

/// How well an argument suits a parameter, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Widens,
    /// A `long` that is cut, or a decimal literal that leaves the type that the call prefers.
    Strained,
    Refused,
}

struct Candidate {
    template: TemplateId,
    slots: TypeList,
    result: TypeId,
}

impl<'s> Checker<'s> {
    /// Calls the first overload that takes the arguments without loss. The prelude lists narrower types first.
    pub(super) fn call_overloaded(&mut self, first: TemplateId, call: Call<'s>) -> Operand {
        let tree = self.tree;
        let fits_count = |&id: &TemplateId| tree[self.template_at(id).function.params].len() == call.args.len();
        let templates: SmallVec<[TemplateId; 6]> = self.overloads(first).filter(fits_count).collect();
        let params = &tree[self.template_at(templates.first().copied().unwrap_or(first)).function.params];
        let Some(matched) = self.match_parameters(call, params) else {
            return self.skip_arguments(call.args, call.span);
        };
        let args: SmallVec<[Operand; 6]> = matched.iter().flatten().map(|&arg| self.expr(arg)).collect();
        if args.iter().any(Operand::is_error) {
            return Operand::error(call.span);
        }
        let candidates: SmallVec<[Candidate; 6]> = templates.iter().map(|&id| self.candidate(id)).collect();
        let typed = args.iter().filter(|arg| !arg.is_decimal() && is_number(arg.ty) && !is_integer(arg.ty));
        let typed = typed.map(|arg| arg.ty).max();
        let mut chosen = self.choose(&candidates, &args, typed.unwrap_or(self.decimal_type(call.span)));
        // Where nothing else gives the call a type, its slot does: `let root: double = Math.sqrt(2.0)`.
        if typed.is_none() && is_float(call.slot) && chosen.is_some_and(|chosen| !is_integer(chosen.result)) {
            chosen = candidates.iter().find(|candidate| candidate.result == call.slot).or(chosen);
        }
        let Some(Candidate { template, slots, .. }) = chosen else {
            let given: TypeList = args.iter().map(|arg| arg.ty).collect();
            let takes: Vec<_> =
                candidates.iter().map(|one| format!("({})", self.spell_list(&one.slots, false))).collect();
            let message = format!("`{}` does not take ({})", self.template_name(first), self.spell_list(&given, false));
            return self.refuse(call.span, message, format!("it takes {}", takes.join(" or ")));
        };
        if self.needs_unsafe(self.template_at(*template)) {
            self.require_unsafe(call.span, &format!("calling `{}` with a `pointer`", self.template_name(first)));
        }
        // The library converts an integer even under `numbers float`.
        let free = |(&arg, &slot): (&Operand, _)| {
            Some(if is_float(slot) { Operand { origin: Origin::Constant, ..arg } } else { arg })
        };
        let args: Evaluated = args.iter().zip(slots).map(free).collect();
        match self.instance_of(*template, &[], call.span) {
            Some(instance) => self.finish_call(instance, &args, call.span),
            None => Operand::error(call.span),
        }
    }

    fn candidate(&mut self, template: TemplateId) -> Candidate {
        let function = self.template_at(template).function;
        let (slots, result) = self.in_setting(Setting::default(), |checker| checker.resolve_signature(function));
        Candidate { template, slots, result }
    }

    fn choose<'c>(&self, candidates: &'c [Candidate], args: &[Operand], decimals: TypeId) -> Option<&'c Candidate> {
        let fit = |(arg, &slot): (&Operand, &TypeId)| match arg.ty {
            _ if arg.is_decimal() && slot == decimals => Fit::Widens,
            _ if arg.is_decimal() && is_number(slot) && !is_integer(slot) => Fit::Strained,
            ty if ty == slot && !arg.is_decimal() => Fit::Widens,
            TypeId::LONG if slot == TypeId::INT => Fit::Strained,
            TypeId::INT | TypeId::LONG if is_number(slot) => Fit::Widens,
            TypeId::FLOAT if slot == TypeId::DOUBLE => Fit::Widens,
            ty if self.converts_as_reference(ty, slot) => Fit::Strained,
            _ => Fit::Refused,
        };
        let rated =
            candidates.iter().map(|one| (args.iter().zip(&one.slots).map(fit).max().unwrap_or(Fit::Widens), one));
        rated.filter(|&(fit, _)| fit != Fit::Refused).min_by_key(|&(fit, _)| fit).map(|(_, candidate)| candidate)
    }

    /// `@fold`: starts from zero, and calls the function with the result so far and each argument in turn.
    pub(super) fn call_folded(&mut self, template: TemplateId, call: Call<'s>) -> Operand {
        let instance = self.instance_of(template, &[], call.span);
        let Some(instance) = instance.filter(|_| self.check_positional(call.name, call.args, call.args.len())) else {
            return Operand::error(call.span);
        };
        call.args.iter().fold(Operand::known(0, self.instance(instance).result, call.span), |so_far, arg| {
            let arg = self.expr(arg.value);
            self.finish_call(instance, &[Some(so_far), Some(arg)], call.span)
        })
    }
}
