//! Matches a call's arguments to parameters, by position and by label.

use std::borrow::Cow;

use fence_schema::ast::{Span, TypeId};
use smallvec::SmallVec;

use super::report::counted;
use super::{Checker, ERROR, Operand};
use crate::syntax::{Arg, ExprId, List, Name, Sym};

#[derive(Clone, Copy)]
pub struct Call<'s> {
    /// The callee as it is written.
    pub name: Name,
    pub args: &'s [Arg],
    /// The slot that its result goes to.
    pub slot: TypeId,
    pub span: Span,
    /// It is written `Name.method(..)`, so the callee's leading states are supplied.
    pub supplies_states: bool,
    /// An alias's names for the parameters.
    pub labels: Option<&'s [Name]>,
}

/// For each parameter, its argument if it has one.
pub type Matched = SmallVec<[Option<ExprId>; 8]>;

impl<'s> Checker<'s> {
    /// None after an error. `labels` has one entry for each parameter.
    pub(super) fn match_arguments(&mut self, call: Call, labels: &[Option<Sym>]) -> Option<Matched> {
        let (mut matched, mut named) = (Matched::from_elem(None, labels.len()), false);
        let callee = self.text(call.name.sym);
        for (position, &Arg { label, value }) in call.args.iter().enumerate() {
            named |= label.is_some();
            let index = match label {
                Some(label) => labels.iter().position(|&known| known == Some(label.sym)),
                None => Some(position).filter(|_| !named && position < labels.len()),
            };
            if index.is_some_and(|index| matched[index].replace(value).is_none()) {
                continue;
            }
            match (label, index) {
                (Some(label), Some(_)) => self.error(label.span, format!("`{}` is given twice", self.text(label.sym))),
                (Some(label), None) => {
                    let known: Vec<String> =
                        labels.iter().flatten().map(|&sym| format!("`{}`", self.text(sym))).collect();
                    let help = match known.len() {
                        0 => "pass its arguments by position".into(),
                        _ => format!("its parameters are {}", known.join(", ")),
                    };
                    self.refuse(label.span, format!("`{callee}` has no parameter `{}`", self.text(label.sym)), help)
                }
                (None, _) if named => {
                    let span = self.tree[value].span;
                    self.refuse(
                        span,
                        "a positional argument cannot follow a named one",
                        "name it too, or move it ahead",
                    )
                }
                (None, _) => self.wrong_count(call.name, labels.len(), call.args.len()),
            };
            return None;
        }
        Some(matched)
    }

    /// The arguments in the order of an alias's labels, for a built-in, which has no labels of its own.
    pub(super) fn by_position(&mut self, call: Call<'s>) -> Option<Cow<'s, [Arg]>> {
        let Some(labels) = call.labels.filter(|_| call.args.iter().any(|arg| arg.label.is_some())) else {
            return Some(call.args.into());
        };
        let labels: Vec<_> = labels.iter().map(|label| Some(label.sym)).collect();
        let matched = self.match_arguments(call, &labels)?;
        if let Some(missing) = matched.iter().position(Option::is_none) {
            self.leaves_out(call.name, labels[missing]?);
            return None;
        }
        Some(matched.into_iter().flatten().map(|value| Arg { label: None, value }).collect())
    }

    pub(super) fn leaves_out(&mut self, callee: Name, label: Sym) {
        let message = format!("this call of `{}` leaves out `{}`", self.text(callee.sym), self.text(label));
        self.refuse(callee.span, message, "pass it: it has no default");
    }

    pub(super) fn wrong_count(&mut self, callee: Name, takes: usize, given: usize) -> Operand {
        let (name, takes) = (self.text(callee.sym), counted(takes, "argument"));
        self.error(callee.span, format!("`{name}` takes {takes}, and this call gives {given}"))
    }

    /// Whether the arguments are `count` positional ones. If not, that is reported.
    pub(super) fn check_positional(&mut self, callee: Name, args: &[Arg], count: usize) -> bool {
        if let Some(label) = args.iter().find_map(|arg| arg.label) {
            let message = format!("`{}` takes its arguments by position", self.text(callee.sym));
            self.refuse(label.span, message, format!("drop the `{}:`", self.text(label.sym)));
        } else if args.len() != count {
            self.wrong_count(callee, count, args.len());
        } else {
            return true;
        }
        self.skip_arguments(args, callee.span);
        false
    }

    pub(super) fn exactly<const N: usize>(&mut self, callee: Name, args: &[Arg]) -> Option<[ExprId; N]> {
        self.check_positional(callee, args, N).then(|| std::array::from_fn(|index| args[index].value))
    }

    pub fn positional<const N: usize>(&mut self, callee: Name, args: List<Arg>) -> Option<[ExprId; N]> {
        self.exactly(callee, &self.tree[args])
    }

    pub fn no_arguments(&mut self, callee: Name, args: List<Arg>) {
        self.positional::<0>(callee, args);
    }

    /// Finds the arguments' own errors, in a call that has already failed.
    pub(super) fn skip_arguments(&mut self, args: &[Arg], span: Span) -> Operand {
        for arg in args {
            if self.bare_function(arg.value).is_none() {
                self.expr_in(arg.value, ERROR);
            }
        }
        Operand::error(span)
    }
}
