//! The table of declarations, and which of them a name means where it is written.

use fence_project::{ModuleId, Sources};
use fence_schema::ast::*;
use fence_syntax::{Attr, Decl, List, Name, Record, Sym, Tree, TypeKind, TypeRef, sym};
use rustc_hash::FxHashMap;

use crate::ids::{DatumId, EnumId, Numbering, RecordId, TemplateId};
use crate::names::entries::{Datum, Def, Enumeration, Item, Namespaces, Space, Template};
use crate::operand::{Named, Operand};
use crate::references::References;
use crate::report::Reporter;

pub struct Entry {
    pub(crate) item: Item,
    pub(crate) space: Space,
    pub(crate) private_to: ModuleId,
    /// One more than the index of the previous entry with this name, or 0.
    pub(crate) previous: u32,
}

/// All that the program and the prelude declare at module level. Nothing changes once it is made.
pub struct Names<'s> {
    pub(crate) src: &'s Sources,
    pub(crate) tree: &'s Tree,
    pub(crate) report: &'s Reporter<'s>,
    pub references: &'s References,
    pub(crate) entries: Vec<Entry>,
    /// For each symbol, one more than the index of its newest entry, or 0.
    pub(crate) newest: Vec<u32>,
    /// The symbol of each entry.
    pub(crate) declared: Vec<Sym>,
    pub(crate) templates: Vec<Template<'s>>,
    pub(crate) data: Vec<Datum<'s>>,
    pub(crate) records: Vec<(&'s Decl, &'s Record)>,
    pub(crate) by_span: FxHashMap<(Span, Sym), RecordId>,
    pub(crate) enums: Vec<Enumeration<'s>>,
    pub(crate) variants: FxHashMap<(EnumId, Sym), u32>,
    pub(crate) namespaces: Namespaces<'s>,
}

impl<'s> Names<'s> {
    pub fn entries(&self, space: Space, sym: Sym) -> impl Iterator<Item = &Entry> {
        let entry = |link: u32| self.entries.get((link as usize).wrapping_sub(1));
        std::iter::successors(entry(self.newest[sym.index()]), move |last| entry(last.previous))
            .filter(move |entry| entry.space == space)
    }

    pub fn items(&self, space: Space, sym: Sym) -> impl Iterator<Item = Item> {
        self.entries(space, sym).map(|entry| entry.item)
    }

    /// The declaration that a name means, whether or not its file may reach that.
    pub fn peek(&self, space: Space, name: Name) -> Option<Item> {
        let (from_prelude, home) = (self.src.in_prelude(name.span), self.src.modules.of(name.span.file()));
        let rank = |entry: &Entry| match entry.item {
            Item { library: true, exported, .. } => (exported || from_prelude).then_some(3),
            _ if from_prelude => None,
            _ if entry.private_to == home => Some(0),
            _ if entry.private_to == ModuleId::NONE => Some(1),
            Item { span, .. } => Some(if self.src.may_reach(name, span, false) { 2 } else { 4 }),
        };
        let ranked = self.entries(space, name.sym).filter_map(|entry| Some((rank(entry)?, entry.item)));
        ranked.min_by_key(|&(rank, _)| rank).map(|(_, item)| item)
    }

    /// The declaration that a name means. If `export` or `uses` forbids it, that is reported.
    pub fn find(&self, space: Space, name: Name) -> Option<Def> {
        self.peek(space, name).map(|item| self.reach(name, item))
    }

    pub fn reach(&self, name: Name, item: Item) -> Def {
        if !matches!(item.def, Def::Builtin(_)) {
            self.references.note(name, item.span);
        }
        // Ludic leaves open whether enums need `export`, so a program that omits it is accepted.
        let checked = !item.library && !matches!(item.def, Def::Enum(_) | Def::Variant(..));
        if checked && let Some(refusal) = self.src.forbidden(name, item.span, item.exported) {
            self.report.push(refusal);
        }
        item.def
    }

    #[inline]
    pub fn template_at(&self, id: TemplateId) -> Template<'s> {
        self.templates[id.0 as usize]
    }

    pub fn overloads(&self, first: TemplateId) -> impl Iterator<Item = TemplateId> {
        std::iter::successors(Some(first), |&id| self.template_at(id).next_overload)
    }

    /// `step`, `Text.repeat`.
    pub fn template_name(&self, id: TemplateId) -> String {
        let Template { function, namespace, .. } = self.template_at(id);
        match namespace {
            Some(namespace) => format!("{}.{}", self.src.text(namespace), self.src.text(function.name.sym)),
            None => self.src.text(function.name.sym).into(),
        }
    }

    /// Whether a declaration is the prelude's and has this attribute, which would mean nothing on a user's.
    pub fn library_attr(&self, decl: &Decl, attr: Sym) -> bool {
        self.tree.attr(decl.attrs, attr).is_some() && self.src.in_prelude(decl.span)
    }

    pub fn needs_unsafe(&self, template: Template) -> bool {
        let is_users_extern = template.function.symbol.is_some() && !self.src.in_prelude(template.decl.span);
        is_users_extern || self.library_attr(template.decl, sym::NEEDS_UNSAFE)
    }

    pub fn datum(&self, id: DatumId) -> Datum<'s> {
        self.data[id.0 as usize]
    }

    pub fn enumeration(&self, id: EnumId) -> Enumeration<'s> {
        self.enums[id.0 as usize]
    }

    pub fn variant_index(&self, id: EnumId, name: Sym) -> Option<u32> {
        self.variants.get(&(id, name)).copied()
    }

    pub fn plain_user_enums(&self) -> impl Iterator<Item = EnumId> {
        let wanted = |own: &Enumeration| !own.tagged && !self.src.in_prelude(own.name.span);
        (0..).zip(&self.enums).filter(move |(_, own)| wanted(own)).map(|(id, _)| EnumId(id))
    }

    pub fn is_generic_record(&self, def: Def) -> bool {
        matches!(def, Def::Record(id) if !self.records[id.0 as usize].1.type_params.is_empty())
    }

    /// The plain enum that a type is written as, which its `TypeId` does not tell from `int`.
    pub fn enumeration_of(&self, written: TypeRef, ty: TypeId) -> Option<EnumId> {
        match self.tree[written].kind {
            TypeKind::Named(sym, _) if ty == TypeId::INT && sym != sym::INT => {
                match self.peek(Space::Type, Name { sym, span: self.tree[written].span })?.def {
                    Def::Enum(enumeration) => Some(enumeration),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// A registry's list and constants are all declared at its name.
    pub fn registry_at(&self, span: Span) -> Option<u32> {
        self.src.registries.iter().position(|registry| registry.name.span == span).map(|index| index as u32)
    }

    /// The numbering of a constant that is declared at `span`, if it is a registry's row and not its count.
    pub fn row_numbering(&self, span: Span, constant: Operand) -> Option<Named> {
        let registry = self.registry_at(span)?;
        let rows = self.src.registries[registry as usize].keys.len();
        (constant.bits()? < rows as i64).then_some(Named::of(Numbering::Registry(registry)))
    }

    pub fn is_alloc_ok(&self, attrs: List<Attr>) -> bool {
        self.tree.attr(attrs, sym::ALLOC_OK).is_some()
    }
}
