//! Enters every module-level name.

use fence_project::Sources;
use fence_schema::ast::*;
use fence_syntax::{Data, DataKind, Decl, DeclKind, Function, List, Name, Record, Sym, Variant};

use crate::ids::{DatumId, EnumId, RecordId, TemplateId};
use crate::names::builtin::{BUILTINS, Builtin, LOG_LEVELS, RESERVED, basic};
use crate::names::entries::{Datum, Def, Enumeration, Item, Space, Template};
use crate::names::table::{Entry, Names};
use crate::references::References;
use crate::report::Reporter;

impl<'s> Names<'s> {
    pub(crate) fn new(src: &'s Sources, report: &'s Reporter<'s>, references: &'s References) -> Self {
        let (entries, declared, templates, data, records, by_span, enums, variants, namespaces) = Default::default();
        let (tree, newest) = (&src.tree, vec![0; src.symbols.count()]);
        let mut names = Self {
            src,
            tree,
            report,
            references,
            entries,
            newest,
            declared,
            templates,
            data,
            records,
            by_span,
            enums,
            variants,
            namespaces,
        };
        names.declare_all();
        names.check_aliases();
        names
    }

    fn declare_all(&mut self) {
        self.declare_builtins();
        for decl in self.src.prelude().chain(&self.src.decls) {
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

    pub(crate) fn item(&self, def: Def, name: Name, exported: bool) -> Item {
        Item { def, span: name.span, exported, library: self.src.in_prelude(name.span) }
    }

    /// Enters a name, or reports that it is taken.
    pub(crate) fn enter(&mut self, space: Space, sym: Sym, item: Item) -> bool {
        let private_to = self.src.modules.private_to(item.span.file(), item.exported || item.library);
        let home = self.src.modules.of(item.span.file());
        let clashes = |entry: &&Entry| {
            let same_module = self.src.modules.of(entry.item.span.file()) == home;
            let generic = self.is_generic_record(item.def) || self.is_generic_record(entry.item.def);
            entry.item.library == item.library && (entry.private_to == private_to || same_module || generic)
        };
        let first = self.entries(space, sym).find(clashes).map(|entry| entry.item.span);
        if let Some(first) = first.filter(|_| space != Space::Variant) {
            self.report.declared_twice(Name { sym, span: item.span }, first);
            return false;
        }
        self.entries.push(Entry { item, space, private_to, previous: self.newest[sym.index()] });
        self.declared.push(sym);
        if !matches!(item.def, Def::Builtin(_)) {
            self.references.note(Name { sym, span: item.span }, item.span);
        }
        self.newest[sym.index()] = self.entries.len() as u32;
        true
    }

    pub(crate) fn declare_function(&mut self, name: Name, def: Def, exported: bool) {
        let text = self.src.text(name.sym);
        let is_engine_name = |item: Item| item.library && item.exported && text.starts_with("world_");
        // An extern of one of these names replaces that half of the network's queue.
        let is_transport = matches!(text, "net_send" | "net_poll")
            && matches!(def, Def::Function(id) if self.template_at(id).function.symbol.is_some());
        if !self.src.in_prelude(name.span)
            && !is_transport
            && (RESERVED.contains(&text) || self.items(Space::Function, name.sym).any(is_engine_name))
        {
            let message = format!("`{text}` is a built-in function, and a program cannot declare its own");
            self.report.refuse(name.span, message, "give this function another name");
        }
        self.enter(Space::Function, name.sym, self.item(def, name, exported));
    }

    fn declare_builtins(&mut self) {
        let item = |builtin| {
            // Only the prelude may drop elements unchecked by the read-only rules.
            let exported = !matches!(builtin, Builtin::Truncate);
            Item { def: Def::Builtin(builtin), span: Span::default(), exported, library: true }
        };
        for &(name, builtin) in BUILTINS {
            self.src.symbols.find(name).map(|sym| self.enter(Space::Function, sym, item(builtin)));
        }
        let of_lists = [("List", "len", Builtin::Len), ("List", "push", Builtin::Push)];
        let levels = (0..).zip(LOG_LEVELS).map(|(level, name)| ("Log", name, Builtin::Log(level)));
        for (namespace, name, builtin) in of_lists.into_iter().chain(levels) {
            if let Some((namespace, name)) = self.src.symbols.find(namespace).zip(self.src.symbols.find(name)) {
                self.add_builtin_method(namespace, name, item(builtin));
            }
        }
    }

    pub(crate) fn add_template(
        &mut self,
        decl: &'s Decl,
        function: &'s Function,
        exported: bool,
        namespace: Option<Sym>,
    ) -> TemplateId {
        let (next_overload, overloaded) = Default::default();
        let template = Template { decl, function, namespace, next_overload, overloaded, exported };
        self.templates.push(template);
        TemplateId(self.templates.len() as u32 - 1)
    }

    pub(crate) fn add_overload(&mut self, first: TemplateId, added: TemplateId) {
        let last = self.overloads(first).last().unwrap_or(first);
        self.templates[last.0 as usize].next_overload = Some(added);
        [first, added].iter().for_each(|id| self.templates[id.0 as usize].overloaded = true);
    }

    pub(crate) fn add_datum(&mut self, decl: &Decl, data: &'s Data, namespace: Option<Sym>) -> DatumId {
        if data.kind == DataKind::Var && !self.src.options.globals && !self.src.in_prelude(decl.span) {
            let message = format!("the module-level `var {}` needs `--globals`", self.src.text(data.name.sym));
            self.report.refuse(decl.span, message, "make it a field of a `state`, or a `let` if it never changes");
        }
        self.data.push(Datum { decl: data, exported: decl.exported, namespace });
        DatumId(self.data.len() as u32 - 1)
    }

    fn declare_record(&mut self, decl: &'s Decl, record: &'s Record) {
        let (id, tree) = (RecordId(self.records.len() as u32), self.tree);
        self.records.push((decl, record));
        self.by_span.insert((record.name.span, record.name.sym), id);
        self.declare_type(record.name, Def::Record(id), decl.exported);
        self.report.check_distinct(tree[record.type_params].iter().copied());
        self.report.check_distinct(tree[record.fields].iter().map(|field| field.name));
    }

    fn declare_enum(&mut self, decl: &Decl, name: Name, variants: List<Variant>) {
        let (id, variants) = (EnumId(self.enums.len() as u32), &self.tree[variants]);
        let (tagged, exported) = (variants.iter().any(|variant| !variant.payloads.is_empty()), decl.exported);
        self.enums.push(Enumeration { name, variants, tagged, exported });
        if self.declare_type(name, Def::Enum(id), exported) {
            self.enter(Space::Value, name.sym, self.item(Def::Enum(id), name, exported));
        }
        self.report.check_distinct(variants.iter().map(|variant| variant.name));
        for (index, variant) in (0..).zip(variants) {
            self.references.note(variant.name, variant.name.span);
            self.variants.entry((id, variant.name.sym)).or_insert(index);
            if tagged {
                self.enter(
                    Space::Variant,
                    variant.name.sym,
                    self.item(Def::Variant(id, index), variant.name, exported),
                );
            }
        }
    }

    fn declare_type(&mut self, name: Name, def: Def, exported: bool) -> bool {
        if basic(name.sym).is_some() {
            self.report.refuse(
                name.span,
                format!("`{}` is a built-in type", self.src.text(name.sym)),
                "give this one another name",
            );
        }
        self.enter(Space::Type, name.sym, self.item(def, name, exported))
    }

    pub(crate) fn check_parameter_names(&self, function: &Function) {
        let tree = self.tree;
        self.report.check_distinct(tree[function.type_params].iter().copied());
        self.report.check_distinct(tree[function.params].iter().map(|param| param.name));
    }
}
