//! Errors, and the hints that go with them.

use fence_schema::ast::{Span, TypeId};
use fence_schema::diagnostic::Diagnostic;

use super::names::Space;
use super::operand::NULL;
use super::{Checker, Operand};
use crate::syntax::{DeclKind, Name, Sym};

/// After so many errors, no more time is spent on guessing what was meant.
const ERRORS_WITH_GUESSES: usize = 100;

impl<'s> Checker<'s> {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.halted {
            self.diagnostics.push(diagnostic);
        }
    }

    #[cold]
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Operand {
        self.error_with(span, message.into(), None)
    }

    /// An error that says what to write instead.
    #[cold]
    pub fn refuse(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Operand {
        self.error_with(span, message.into(), Some(help.into()))
    }

    /// An error in a generic's instance also shows the line that asked for it. One in the prelude's is that line's.
    #[cold]
    pub(super) fn error_with(&mut self, span: Span, message: String, help: Option<String>) -> Operand {
        let diagnostic = match self.cause_of(self.body.setting) {
            Some(cause) if self.in_prelude(span) && !self.in_prelude(cause) => {
                self.src.error(cause, format!("the library cannot do this with these types: {message}"))
            }
            Some(cause) if !self.on_trial => {
                let types = self.describe_type_arguments(self.body.setting);
                let diagnostic = Diagnostic { help, ..self.src.error(span, message) };
                diagnostic.label(self.src.locate(cause), format!("{types} because of this line"))
            }
            _ => Diagnostic { help, ..self.src.error(span, message) },
        };
        self.report(diagnostic);
        Operand::error(span)
    }

    /// Reports a limit that was passed, and stops the check.
    pub(super) fn halt(&mut self, span: Span, message: String, help: &str) -> Operand {
        self.refuse(span, message, help);
        self.halted = true;
        Operand::error(span)
    }

    pub fn declared_twice(&mut self, name: Name, first: Span) {
        let error = self.src.error(name.span, format!("`{}` is declared twice", self.text(name.sym)));
        self.report(error.label(self.src.locate(first), "the first is here").help("rename one of them"));
    }

    /// `unknown WHAT NAME`, with the nearest of `known` if one is near.
    pub(super) fn unknown(&mut self, what: &str, name: Name, known: Vec<Sym>) -> Operand {
        if let Some(refused) = self.refuse_absent(name) {
            return refused;
        }
        if let Some((kind, help)) = self.still_guesses().then(|| self.other_meaning(name.sym)).flatten() {
            let wanted = if what == "name" { "value" } else { what };
            return self.refuse(name.span, format!("`{}` is a {kind}, not a {wanted}", self.text(name.sym)), help);
        }
        let help = self.guess(name.sym, known);
        self.error_with(name.span, format!("unknown {what} `{}`", self.text(name.sym)), help)
    }

    /// What the program declares under a name that is no type, value or function, and how that is used.
    fn other_meaning(&self, sym: Sym) -> Option<(&'static str, String)> {
        let name = self.text(sym);
        let mut namesakes = self.src.decls.iter().filter(|decl| decl.name().is_some_and(|own| own.sym == sym));
        namesakes.find_map(|decl| match &decl.kind {
            // Only a port gives a namespace of the program's constants.
            DeclKind::Namespace(_, members)
                if members.iter().any(|member| matches!(member.decl.kind, DeclKind::Data(_))) =>
            {
                Some((
                    "port",
                    format!("call its members, as `{name}.member(..)`, and give them with `bind {name} {{ .. }}`"),
                ))
            }
            DeclKind::Namespace(..) => Some(("namespace", format!("call its members, as `{name}.member(..)`"))),
            DeclKind::Model(_) => Some(("model", format!("`spawn {name} {{ .. }}` makes one, and gives an `entity`"))),
            DeclKind::Prefab(_) => {
                Some(("prefab", format!("`spawn {name} {{ .. }}` makes one, and gives an `entity`")))
            }
            DeclKind::Scene(_) => Some(("scene", format!("enter it with `become {name}`"))),
            _ => None,
        })
    }

    pub(super) fn still_guesses(&self) -> bool {
        self.diagnostics.len() <= ERRORS_WITH_GUESSES
    }

    pub(super) fn guess(&self, written: Sym, known: impl IntoIterator<Item = Sym>) -> Option<String> {
        self.still_guesses().then_some(())?;
        let written = self.text(written).to_lowercase();
        let known = known.into_iter().map(|sym| self.text(sym)).filter(|text| text.len().abs_diff(written.len()) < 4);
        let scored = known.map(|text| (strsim::osa_distance(&written, &text.to_lowercase()), text));
        let near = |&(distance, _): &(usize, &str)| distance <= written.len().div_ceil(4) && distance < written.len();
        scored.filter(near).min().map(|(_, text)| format!("did you mean `{text}`?"))
    }

    /// The names that a misspelt one in this space may have meant.
    pub(super) fn spellings(&self, space: Space) -> Vec<Sym> {
        match space {
            _ if !self.still_guesses() => Vec::new(),
            Space::Value => {
                let globals = self.names.spellings(space).chain(self.names.spellings(Space::Variant));
                self.visible_locals().chain(globals).collect()
            }
            _ => self.names.spellings(space).collect(),
        }
    }

    /// `an int`, `a Herb`, `nothing`.
    pub(super) fn a(&self, ty: TypeId) -> String {
        let name = self.type_name(ty);
        match name.as_bytes()[0].to_ascii_lowercase() {
            _ if ty == TypeId::VOID => "no value".into(),
            _ if ty == NULL => "`null`".into(),
            b'a' | b'e' | b'i' | b'o' => format!("an `{name}`"),
            _ => format!("a `{name}`"),
        }
    }

    /// `NEEDS, and this is a T`, unless the operand has had its error.
    #[cold]
    pub(super) fn wrong_type(&mut self, operand: Operand, needs: &str) -> Operand {
        match operand.ty {
            super::ERROR => operand,
            TypeId::VOID => self.error(operand.span, format!("{needs}, and this gives no value")),
            ty => self.error(operand.span, format!("{needs}, and this is {}", self.a(ty))),
        }
    }
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
