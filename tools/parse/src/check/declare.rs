//! Enters every module-level name, and then asks for all that the user declared, used or not.

use super::Checker;
use super::names::{Def, Item, Space};
use crate::syntax::{DeclKind, Function, Name, sym};

/// A program's function may not have one of these names. It hides any other built-in.
const RESERVED: &[&str] = &[
    "apply",
    "arg",
    "arg_count",
    "as_fixed",
    "as_int",
    "assert",
    "bytes",
    "data_of",
    "exit",
    "expect",
    "expect_eq",
    "expect_near",
    "fill",
    "fixed",
    "floor",
    "free",
    "getenv",
    "intern",
    "keep",
    "key",
    "len",
    "load",
    "offset",
    "owner",
    "panic",
    "print",
    "push",
    "quit",
    "read_char",
    "resize",
    "run",
    "save",
    "self",
    "serialize",
    "string",
    "view",
    "words",
    "file_open",
    "file_close",
    "file_seek",
    "file_tell",
    "file_read",
    "file_write",
    "file_stdout",
    "file_stderr",
    "tick_fixed",
    "tick_render",
    "drain_actions",
    "net_send",
    "net_poll",
];

impl<'s> Checker<'s> {
    pub(super) fn declare_all(&mut self) {
        self.declare_builtins();
        for decl in self.src.prelude.iter().chain(&self.src.decls) {
            self.note_namespace_attribute(decl);
            match &decl.kind {
                DeclKind::Function(function) => {
                    let template = self.add_template(decl, function, decl.exported, None);
                    self.declare_function(function.name, Def::Function(template), decl.exported);
                }
                DeclKind::Data(data) => {
                    let datum = self.add_datum(decl, data, None);
                    self.enter(Space::Value, data.name.sym, self.item(Def::Datum(datum), data.name, decl.exported));
                }
                DeclKind::Record(record) => self.declare_record(decl, record),
                DeclKind::Enum(name, variants) => self.declare_enum(decl, *name, *variants),
                DeclKind::Namespace(name, members) => self.declare_namespace(decl, *name, members),
                _ => {}
            }
        }
    }

    pub(super) fn item(&self, def: Def, name: Name, exported: bool) -> Item {
        Item { def, span: name.span, exported, library: self.in_prelude(name.span) }
    }

    pub(super) fn declare_function(&mut self, name: Name, def: Def, exported: bool) {
        let text = self.text(name.sym);
        let is_engine_name = |item: Item| item.library && item.exported && text.starts_with("world_");
        if !self.in_prelude(name.span)
            && (RESERVED.contains(&text) || self.names.items(Space::Function, name.sym).any(is_engine_name))
        {
            let message = format!("`{text}` is a built-in function, and a program cannot declare its own");
            self.refuse(name.span, message, "give this function another name");
        }
        self.enter(Space::Function, name.sym, self.item(def, name, exported));
    }

    pub(super) fn ask_for_user_declarations(&mut self) {
        self.ask_for_user_types();
        self.ask_for_user_data();
        self.ask_for_user_functions();
        self.check_aliases();
    }

    /// Reports each name that the list has had before.
    pub(super) fn check_distinct(&mut self, names: impl Iterator<Item = Name>) {
        let mut names: smallvec::SmallVec<[Name; 8]> = names.filter(|name| name.sym != sym::WILDCARD).collect();
        names.sort_by_key(|name| name.sym);
        for pair in names.windows(2).filter(|pair| pair[0].sym == pair[1].sym) {
            self.declared_twice(pair[1], pair[0].span);
        }
    }

    pub(super) fn check_parameter_names(&mut self, function: &Function) {
        let tree = self.tree;
        self.check_distinct(tree[function.type_params].iter().copied());
        self.check_distinct(tree[function.params].iter().map(|param| param.name));
    }
}
