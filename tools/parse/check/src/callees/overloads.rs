//! Chooses among the prelude's functions of one name.

use fence_schema::ast::*;

use crate::callees::instances::Callees;
use crate::ids::TemplateId;
use crate::operand::{Operand, is_integer, is_number};
use crate::types::parts::{Setting, TypeList};

/// How well an argument suits a parameter, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Widens,
    /// A `long` that is cut, or a decimal literal that leaves the type that the call prefers.
    Strained,
    Refused,
}

pub struct Candidate {
    pub(crate) template: TemplateId,
    pub(crate) slots: TypeList,
    pub(crate) result: TypeId,
}

impl<'s> Callees<'_, 's> {
    pub fn candidate(&mut self, template: TemplateId) -> Candidate {
        let function = self.names.template_at(template).function;
        let (slots, result) = self.types.in_setting(Setting::default(), |types| types.resolve_signature(function));
        Candidate { template, slots, result }
    }

    pub fn choose<'c>(&self, candidates: &'c [Candidate], args: &[Operand], decimals: TypeId) -> Option<&'c Candidate> {
        let fit = |(arg, &slot): (&Operand, &TypeId)| match arg.ty {
            _ if arg.is_decimal() && slot == decimals => Fit::Widens,
            _ if arg.is_decimal() && is_number(slot) && !is_integer(slot) => Fit::Strained,
            ty if ty == slot && !arg.is_decimal() => Fit::Widens,
            TypeId::LONG if slot == TypeId::INT => Fit::Strained,
            TypeId::INT | TypeId::LONG if is_number(slot) => Fit::Widens,
            TypeId::FLOAT if slot == TypeId::DOUBLE => Fit::Widens,
            ty if self.types.converts_as_reference(ty, slot) => Fit::Strained,
            ty if slot == TypeId::POINTER && self.types.element(ty).is_some() => Fit::Strained,
            _ => Fit::Refused,
        };
        let rated =
            candidates.iter().map(|one| (args.iter().zip(&one.slots).map(fit).max().unwrap_or(Fit::Widens), one));
        rated.filter(|&(fit, _)| fit != Fit::Refused).min_by_key(|&(fit, _)| fit).map(|(_, candidate)| candidate)
    }
}
