//! `Name.member`: namespaces, their aliases, and the variants of enums.

use fence_project::Sources;
use fence_syntax::{Decl, DeclKind, Name, NamespaceMember, Sym, sym};

use crate::names::entries::{Def, Item, Method, MethodTarget, Space};
use crate::names::table::Names;

fn function_name(namespace: &str, method: &str) -> String {
    format!("{}_{method}", namespace.to_lowercase())
}

/// Gives a symbol to the `kiln_fire` of each `Kiln.fire`, while symbols can still be added.
pub fn intern_function_names(sources: &mut Sources) {
    for decl in &sources.decls {
        let DeclKind::Namespace(namespace, members) = &decl.kind else { continue };
        for member in members {
            if let DeclKind::Function(function) = &member.decl.kind {
                let name = function_name(sources.symbols.text(namespace.sym), sources.symbols.text(function.name.sym));
                sources.symbols.intern(name);
            }
        }
    }
}

impl<'s> Names<'s> {
    /// Notes that `owner` means a namespace.
    pub fn note_owner(&self, owner: Name) {
        let declared = [false, true].iter().find_map(|&library| self.namespaces.declared.get(&(owner.sym, library)));
        declared.inspect(|&&declared| self.references.note(owner, declared));
    }

    pub fn note_namespace_attribute(&mut self, decl: &Decl) {
        let args = self.tree.attr(decl.attrs, sym::IN_NAMESPACE).map_or(&[][..], |attr| &self.tree[attr.args]);
        for name in args.iter().filter_map(|arg| self.tree.name(arg.value)) {
            self.namespaces.by_prefix.insert(name.sym);
            self.namespaces.declared.entry((name.sym, false)).or_insert(name.span);
        }
    }

    pub fn declare_namespace(&mut self, block: &Decl, namespace: Name, members: &'s [NamespaceMember]) {
        let library = self.src.in_prelude(namespace.span);
        let first = *self.namespaces.declared.entry((namespace.sym, library)).or_insert(namespace.span);
        self.references.note(namespace, first);
        for NamespaceMember { internal, decl } in members {
            let exported = block.exported && !internal;
            let (name, target) = match &decl.kind {
                DeclKind::Function(function) => {
                    let def = Def::Function(self.add_template(decl, function, exported, Some(namespace.sym)));
                    (function.name, MethodTarget::Item(self.item(def, function.name, exported)))
                }
                DeclKind::Data(data) => {
                    let def = Def::Datum(self.add_datum(decl, data, Some(namespace.sym)));
                    (data.name, MethodTarget::Item(Item { def, span: namespace.span, exported, library }))
                }
                DeclKind::Alias(alias) => {
                    self.namespaces.aliases.push(alias);
                    (alias.name, MethodTarget::Alias(alias))
                }
                _ => continue,
            };
            self.references.note(name, name.span);
            if self.add_method(namespace.sym, name, Method { target, internal: *internal })
                && let MethodTarget::Item(Item { def: def @ Def::Function(_), .. }) = target
            {
                self.declare_other_spellings(namespace.sym, decl, name, def, exported);
            }
        }
    }

    /// A user's `Kiln.fire` is also `kiln_fire`, and the prelude's methods are also what their `@bare` says.
    fn declare_other_spellings(&mut self, namespace: Sym, decl: &Decl, name: Name, def: Def, exported: bool) {
        let tree = self.tree;
        if !self.src.in_prelude(name.span) {
            let full = self.src.symbols.find(&function_name(self.src.text(namespace), self.src.text(name.sym)));
            full.into_iter().for_each(|sym| self.declare_function(Name { sym, ..name }, def, exported));
        } else if let Some(attr) = tree.attr(decl.attrs, sym::BARE) {
            for bare in tree[attr.args].iter().filter_map(|arg| tree.name(arg.value)) {
                self.declare_function(bare, def, true);
            }
        }
    }

    pub fn add_builtin_method(&mut self, namespace: Sym, name: Sym, item: Item) {
        self.namespaces
            .methods
            .insert((namespace, name, true), vec![Method { target: MethodTarget::Item(item), internal: false }]);
    }

    /// False if the name is taken: by an earlier overload in the prelude, or else wrongly.
    fn add_method(&mut self, namespace: Sym, name: Name, method: Method<'s>) -> bool {
        let (library, src) = (self.src.in_prelude(name.span), self.src);
        let home = |method: &Method| match method.target {
            MethodTarget::Item(item) => (item.span, src.modules.private_to(item.span.file(), item.exported)),
            MethodTarget::Alias(alias) => (alias.name.span, src.modules.private_to(alias.name.span.file(), true)),
        };
        let module = |method: &Method| src.modules.of(home(method).0.file());
        let same_name = self.namespaces.methods.entry((namespace, name.sym, library)).or_default();
        let clashes = |other: &&Method| home(other).1 == home(&method).1 || module(other) == module(&method);
        let Some(&first) = same_name.iter().find(clashes) else {
            same_name.push(method);
            return true;
        };
        match (first.target, method.target) {
            (
                MethodTarget::Item(Item { def: Def::Function(first), .. }),
                MethodTarget::Item(Item { def: Def::Function(added), .. }),
            ) if library => self.add_overload(first, added),
            _ => self.report.declared_twice(name, home(&first).0),
        }
        false
    }

    pub fn check_aliases(&self) {
        for alias in &self.namespaces.aliases {
            match self.peek(Space::Function, alias.target) {
                Some(Item { def: Def::Builtin(_), .. }) => {}
                Some(target) => self.references.note(alias.target, target.span),
                None => _ = self.unknown("function", alias.target, self.spellings(Space::Function)),
            }
            let tree = self.tree;
            self.report.check_distinct(alias.labels.into_iter().flat_map(|labels| tree[labels].iter().copied()));
        }
    }

    /// The program's method with this name, or the prelude's. A module's own comes first.
    pub fn method(&self, namespace: Sym, name: Name, library: bool) -> Option<Method<'s>> {
        let home = self.src.modules.of(name.span.file());
        let rank = |method: &&Method| match method.target {
            MethodTarget::Item(item) if self.src.modules.of(item.span.file()) != home => 1 + u8::from(!item.exported),
            _ => 0,
        };
        self.namespaces.methods.get(&(namespace, name.sym, library))?.iter().min_by_key(rank).copied()
    }

    pub fn qualified_variant(&self, owner: Name, name: Name) -> Option<Def> {
        let Def::Enum(id) = self.peek(Space::Value, owner)?.def else { return None };
        let (index, enumeration) = (self.variant_index(id, name.sym)?, self.enumeration(id));
        self.references.note(owner, enumeration.name.span);
        self.references.note(name, enumeration.variants[index as usize].name.span);
        Some(Def::Variant(id, index))
    }

    pub fn user_method(&self, owner: Name, name: Name) -> Option<Method<'s>> {
        let by_prefix = || {
            self.namespaces.by_prefix.contains(&owner.sym).then_some(())?;
            let sym = self.src.symbols.find(&function_name(self.src.text(owner.sym), self.src.text(name.sym)))?;
            Some(Method {
                target: MethodTarget::Item(self.peek(Space::Function, Name { sym, ..name })?),
                internal: false,
            })
        };
        if self.src.in_prelude(owner.span) { None } else { self.method(owner.sym, name, false).or_else(by_prefix) }
    }

    /// The prelude's function `name` or `Namespace.name`, which is not generic.
    pub fn prelude_def(&self, path: &str) -> Option<Def> {
        let sym = |text| self.src.symbols.find(text);
        match path.split_once('.') {
            None => self.items(Space::Function, sym(path)?).find(|item| item.library).map(|item| item.def),
            Some((owner, name)) => match self.namespaces.methods.get(&(sym(owner)?, sym(name)?, true))?[0].target {
                MethodTarget::Item(item) => Some(item.def),
                MethodTarget::Alias(_) => None,
            },
        }
    }
}
