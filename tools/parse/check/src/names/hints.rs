//! What to say of a name that nothing declares.

use fence_project::{Offer, unsupported};
use fence_syntax::{DeclKind, Name, Sym};

use crate::ids::EnumId;
use crate::names::entries::Space;
use crate::names::table::{Entry, Names};
use crate::operand::Operand;

impl<'s> Names<'s> {
    /// `unknown WHAT NAME`, with the nearest of `known` if one is near.
    #[cold]
    pub fn unknown(&self, what: &str, name: Name, known: Vec<&'s str>) -> Operand {
        let (text, span) = (self.src.text(name.sym), name.span);
        if let Some(today) = unsupported::retired(text) {
            self.report.refuse(span, format!("`{text}` is a retired spelling"), format!("write `{today}`"))
        } else if let Some(feature) = unsupported::feature_of(text) {
            self.report.push(unsupported::refusal(self.src.locate(span), &format!("`{text}`"), feature));
            Operand::error(span)
        } else if let Some((kind, help)) = self.report.still_guesses().then(|| self.other_meaning(name.sym)).flatten() {
            let wanted = if what == "name" { "value" } else { what };
            self.report.refuse(span, format!("`{text}` is a {kind}, not a {wanted}"), help)
        } else {
            self.report.error_with(span, format!("unknown {what} `{text}`"), self.report.guess(name.sym, known))
        }
    }

    /// The module-level names that a misspelt one in this space may have meant.
    pub fn spellings(&self, space: Space) -> Vec<&'s str> {
        let (offer, also) = match space {
            _ if !self.report.still_guesses() => return Vec::new(),
            Space::Function => (Offer::Function, space),
            Space::Type => (Offer::Type, space),
            Space::Value | Space::Variant => (Offer::Value, Space::Variant),
        };
        let is_offered =
            |entry: &Entry| [space, also].contains(&entry.space) && (entry.item.exported || !entry.item.library);
        let offered = self.entries.iter().zip(&self.declared).filter(|(entry, _)| is_offered(entry));
        let mut names: Vec<&str> = self.src.unread_names(offer).collect();
        names.extend(offered.map(|(_, &sym)| self.src.text(sym)));
        names
    }

    /// The name of a plain enum that has this variant.
    pub fn plain_enum_with(&self, variant: Sym) -> Option<&'s str> {
        let mut ids = (0..self.enums.len() as u32).rev().map(EnumId);
        ids.find(|&id| self.variant_index(id, variant).is_some()).map(|id| self.src.text(self.enumeration(id).name.sym))
    }

    /// What the program declares under a name that is no type, value or function, and how that is used.
    fn other_meaning(&self, sym: Sym) -> Option<(&'static str, String)> {
        let name = self.src.text(sym);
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
}
