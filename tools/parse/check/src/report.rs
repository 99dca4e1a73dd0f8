//! Errors and warnings, and the wording of those that need no types.

use std::cell::{Cell, RefCell};

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::{Arg, Attr, ExprKind, Name, Sym, Tree, sym};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::call::{Call, Matched};
use crate::operand::Operand;

/// After so many errors, no more time is spent on guessing what was meant.
const ERRORS_WITH_GUESSES: usize = 100;

/// Every layer shares one. A method that reports an error gives an operand of the type [`ERROR`].
pub struct Reporter<'s> {
    src: &'s Sources,
    tree: &'s Tree,
    diagnostics: RefCell<Vec<Diagnostic>>,
    /// A limit was passed, so no more bodies are checked.
    halted: Cell<bool>,
    /// For each instance of a generic, the user's line that first needed it, and its type arguments in words.
    causes: RefCell<Vec<(Span, String)>>,
    /// That of the instance which is being checked.
    pub(crate) cause: Cell<Option<CauseId>>,
}

#[derive(Clone, Copy)]
pub struct CauseId(usize);

impl<'s> Reporter<'s> {
    pub(crate) fn new(src: &'s Sources) -> Self {
        let (diagnostics, halted, causes, cause) = Default::default();
        Self { src, tree: &src.tree, diagnostics, halted, causes, cause }
    }

    pub fn push(&self, diagnostic: Diagnostic) {
        if !self.is_halted() {
            self.diagnostics.borrow_mut().push(diagnostic);
        }
    }

    pub fn warn(&self, span: Span, message: String, help: &str) {
        self.push(Diagnostic::warning(self.src.locate(span), message).help(help));
    }

    #[inline]
    pub fn is_halted(&self) -> bool {
        self.halted.get()
    }

    pub fn count(&self) -> usize {
        self.diagnostics.borrow().len()
    }

    /// Whether there is an error among the diagnostics from number `first` on.
    pub fn has_errors_from(&self, first: usize) -> bool {
        self.diagnostics.borrow()[first..].iter().any(Diagnostic::is_error)
    }

    /// Takes back the diagnostics from number `first` on.
    pub fn take_from(&self, first: usize) -> Vec<Diagnostic> {
        self.diagnostics.borrow_mut().split_off(first)
    }

    /// Of the diagnostics from number `first` on, keeps the errors at places that had nothing before.
    pub fn keep_only_new_errors(&self, first: usize) {
        let (later, mut all) = (self.take_from(first), self.diagnostics.borrow_mut());
        let mut places: FxHashSet<_> = all.iter().map(|known| known.at.clone()).collect();
        all.extend(later.into_iter().filter(|found| found.is_error() && places.insert(found.at.clone())));
    }

    pub fn add_cause(&self, at: Span, type_arguments: String) -> CauseId {
        self.causes.borrow_mut().push((at, type_arguments));
        CauseId(self.causes.borrow().len() - 1)
    }

    /// An error in a generic's instance also shows the line that asked for it. One in the prelude's is that line's.
    #[cold]
    pub fn error_with(&self, span: Span, message: String, help: Option<String>) -> Operand {
        let causes = self.causes.borrow();
        self.push(match self.cause.get().map(|id| &causes[id.0]) {
            Some(&(cause, _)) if self.src.in_prelude(span) && !self.src.in_prelude(cause) => {
                self.src.error(cause, format!("the library cannot do this with these types: {message}"))
            }
            Some((cause, types)) => {
                let diagnostic = Diagnostic { help, ..self.src.error(span, message) };
                diagnostic.label(self.src.locate(*cause), format!("{types} because of this line"))
            }
            None => Diagnostic { help, ..self.src.error(span, message) },
        });
        Operand::error(span)
    }

    pub fn still_guesses(&self) -> bool {
        self.count() <= ERRORS_WITH_GUESSES
    }

    pub fn guess(&self, written: Sym, known: impl IntoIterator<Item = &'s str>) -> Option<String> {
        self.still_guesses().then_some(())?;
        let written = self.src.text(written).to_lowercase();
        let known = known.into_iter().filter(|text| text.len().abs_diff(written.len()) < 4);
        let scored = known.map(|text| (strsim::osa_distance(&written, &text.to_lowercase()), text));
        let near = |&(distance, _): &(usize, &str)| distance <= written.len().div_ceil(4) && distance < written.len();
        scored.filter(near).min().map(|(_, text)| format!("did you mean `{text}`?"))
    }

    #[cold]
    pub fn error(&self, span: Span, message: impl Into<String>) -> Operand {
        self.error_with(span, message.into(), None)
    }

    /// An error that says what to write instead.
    #[cold]
    pub fn refuse(&self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Operand {
        self.error_with(span, message.into(), Some(help.into()))
    }

    /// Reports a limit that was passed, and stops the check.
    pub fn halt(&self, span: Span, message: String, help: &str) -> Operand {
        self.refuse(span, message, help);
        self.halted.set(true);
        Operand::error(span)
    }

    pub fn declared_twice(&self, name: Name, first: Span) {
        let error = self.src.error(name.span, format!("`{}` is declared twice", self.src.text(name.sym)));
        self.push(error.label(self.src.locate(first), "the first is here").help("rename one of them"));
    }

    /// Reports each name that the list has had before.
    pub fn check_distinct(&self, names: impl Iterator<Item = Name>) {
        let mut names: SmallVec<[Name; 8]> = names.filter(|name| name.sym != sym::WILDCARD).collect();
        names.sort_by_key(|name| name.sym);
        for pair in names.windows(2).filter(|pair| pair[0].sym == pair[1].sym) {
            self.declared_twice(pair[1], pair[0].span);
        }
    }

    pub fn wrong_count(&self, callee: Name, takes: usize, given: usize) -> Operand {
        let (name, takes) = (self.src.text(callee.sym), counted(takes, "argument"));
        self.error(callee.span, format!("`{name}` takes {takes}, and this call gives {given}"))
    }

    pub fn leaves_out(&self, callee: Name, label: Sym) {
        let message = format!("this call of `{}` leaves out `{}`", self.src.text(callee.sym), self.src.text(label));
        self.refuse(callee.span, message, "pass it: it has no default");
    }

    pub fn wrong_payloads(&self, variant: Name, has: usize, given: usize) {
        let (name, has) = (self.src.text(variant.sym), counted(has, "payload"));
        self.error(variant.span, format!("the variant `{name}` has {has}, and this gives {given}"));
    }

    pub fn wrong_type_arguments(&self, name: Name, takes: usize, given: usize) -> TypeId {
        let (text, takes) = (self.src.text(name.sym), counted(takes, "type argument"));
        self.error(name.span, format!("`{text}` takes {takes}, and this gives {given}")).ty
    }

    /// `parameter` is shown where the call does not name the callee.
    pub fn refuse_mutable_loan(&self, name: &str, argument: Span, parameter: Option<Span>) {
        let message = format!("this `{name}` is read-only, and the callee takes it as `mut`");
        let help = format!("take it as `mut {name}` here too");
        match parameter.map(|parameter| self.src.locate(parameter)) {
            Some(at) => self.push(self.src.error(argument, message).label(at, "the callee can be this one").help(help)),
            None => _ = self.refuse(argument, message, help),
        }
    }

    pub fn check_reason(&self, attr: &Attr) {
        let reason = self.tree[attr.args].first().map(|arg| self.tree[arg.value].kind);
        if !matches!(reason, Some(ExprKind::Str(reason)) if !self.src.symbols.bytes(reason).is_empty()) {
            self.error(attr.name.span, "`@alloc_ok` needs a reason: `@alloc_ok(\"why\")`");
        }
    }

    /// None after an error. `labels` has one entry for each parameter.
    pub fn match_arguments(&self, call: Call, labels: &[Option<Sym>]) -> Option<Matched> {
        let (mut matched, mut named) = (Matched::from_elem(None, labels.len()), false);
        let callee = self.src.text(call.name.sym);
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
                (Some(label), Some(_)) => {
                    self.error(label.span, format!("`{}` is given twice", self.src.text(label.sym)))
                }
                (Some(label), None) => {
                    let known: Vec<String> =
                        labels.iter().flatten().map(|&sym| format!("`{}`", self.src.text(sym))).collect();
                    let help = match known.len() {
                        0 => "pass its arguments by position".into(),
                        _ => format!("its parameters are {}", known.join(", ")),
                    };
                    self.refuse(label.span, format!("`{callee}` has no parameter `{}`", self.src.text(label.sym)), help)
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
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
