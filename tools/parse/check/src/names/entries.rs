//! What a module-level name can stand for.

use fence_schema::ast::*;
use fence_syntax::{Alias, Data, Decl, Function, Name, Sym, Variant};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::{DatumId, EnumId, RecordId, TemplateId};
use crate::names::builtin::Builtin;

/// Names clash only within one space.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Function,
    Value,
    Type,
    /// The bare variants of tagged enums. Two enums may share one.
    Variant,
}

#[derive(Clone, Copy)]
pub enum Def {
    Function(TemplateId),
    Builtin(Builtin),
    Datum(DatumId),
    Record(RecordId),
    Enum(EnumId),
    Variant(EnumId, u32),
}

#[derive(Clone, Copy)]
pub struct Item {
    pub def: Def,
    pub span: Span,
    pub exported: bool,
    /// The prelude or the checker declares it, so any name of the program's hides it.
    pub library: bool,
}

/// A function as it is declared.
#[derive(Clone, Copy)]
pub struct Template<'s> {
    pub decl: &'s Decl,
    pub function: &'s Function,
    pub namespace: Option<Sym>,
    /// Another function of the prelude's with this name.
    pub next_overload: Option<TemplateId>,
    pub overloaded: bool,
    pub exported: bool,
}

#[derive(Clone, Copy)]
pub struct Datum<'s> {
    pub decl: &'s Data,
    pub exported: bool,
    pub namespace: Option<Sym>,
}

#[derive(Clone, Copy)]
pub struct Enumeration<'s> {
    pub name: Name,
    pub variants: &'s [Variant],
    pub tagged: bool,
    pub exported: bool,
}

#[derive(Default)]
pub struct Namespaces<'s> {
    /// Keyed by namespace, member, and whether it is the prelude's. Modules may each have a private one.
    pub(crate) methods: FxHashMap<(Sym, Sym, bool), Vec<Method<'s>>>,
    /// Where each namespace is first declared: by the program, or else by the prelude.
    pub(crate) declared: FxHashMap<(Sym, bool), Span>,
    /// Those of `@Namespace(Kiln)`, where `Kiln.x` is any function `kiln_x`.
    pub(crate) by_prefix: FxHashSet<Sym>,
    pub(crate) aliases: Vec<&'s Alias>,
}

#[derive(Clone, Copy)]
pub struct Method<'s> {
    pub(crate) target: MethodTarget<'s>,
    pub(crate) internal: bool,
}

#[derive(Clone, Copy)]
pub enum MethodTarget<'s> {
    Item(Item),
    Alias(&'s Alias),
}
