//! `Name.member`: namespaces, their aliases, and the variants of enums.

use fence_schema::ast::{Span, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Call;
use super::functions::InstanceId;
use super::names::{Def, Item, Space};
use super::{Checker, Operand};
use crate::load::Sources;
use crate::syntax::{self, Alias, Decl, DeclKind, ExprId, Name, Sym, sym};

#[derive(Default)]
pub struct Namespaces<'s> {
    /// Keyed by namespace, member, and whether it is the prelude's. Modules may each have a private one.
    methods: FxHashMap<(Sym, Sym, bool), Vec<Method<'s>>>,
    /// Each namespace, and whether the program adds to it.
    declared: FxHashSet<(Sym, bool)>,
    /// Those of `@Namespace(Kiln)`, where `Kiln.x` is any function `kiln_x`.
    by_prefix: FxHashSet<Sym>,
    aliases: Vec<&'s Alias>,
}

#[derive(Clone, Copy)]
struct Method<'s> {
    target: Target<'s>,
    internal: bool,
}

#[derive(Clone, Copy)]
enum Target<'s> {
    Item(Item),
    Alias(&'s Alias),
}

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

impl<'s> Checker<'s> {
    pub(super) fn note_namespace_attribute(&mut self, decl: &Decl) {
        let args = self.tree.attr(decl.attrs, sym::IN_NAMESPACE).map_or(&[][..], |attr| &self.tree[attr.args]);
        for name in args.iter().filter_map(|arg| self.tree.name(arg.value)) {
            self.namespaces.by_prefix.insert(name.sym);
            self.namespaces.declared.insert((name.sym, false));
        }
    }

    pub(super) fn declare_namespace(&mut self, block: &Decl, namespace: Name, members: &'s [syntax::Member]) {
        let library = self.in_prelude(namespace.span);
        self.namespaces.declared.insert((namespace.sym, library));
        for syntax::Member { internal, decl } in members {
            let exported = block.exported && !internal;
            let (name, target) = match &decl.kind {
                DeclKind::Function(function) => {
                    let def = Def::Function(self.add_template(decl, function, exported, Some(namespace.sym)));
                    (function.name, Target::Item(self.item(def, function.name, exported)))
                }
                DeclKind::Data(data) => {
                    let def = Def::Datum(self.add_datum(decl, data, Some(namespace.sym)));
                    (data.name, Target::Item(Item { def, span: namespace.span, exported, library }))
                }
                DeclKind::Alias(alias) => {
                    self.namespaces.aliases.push(alias);
                    (alias.name, Target::Alias(alias))
                }
                _ => continue,
            };
            if self.add_method(namespace.sym, name, Method { target, internal: *internal })
                && let Target::Item(Item { def: def @ Def::Function(_), .. }) = target
            {
                self.declare_other_spellings(namespace.sym, decl, name, def, exported);
            }
        }
    }

    /// A user's `Kiln.fire` is also `kiln_fire`, and the prelude's methods are also what their `@bare` says.
    fn declare_other_spellings(&mut self, namespace: Sym, decl: &Decl, name: Name, def: Def, exported: bool) {
        let tree = self.tree;
        if !self.in_prelude(name.span) {
            let full = self.src.symbols.find(&function_name(self.text(namespace), self.text(name.sym)));
            full.into_iter().for_each(|sym| self.declare_function(Name { sym, ..name }, def, exported));
        } else if let Some(attr) = tree.attr(decl.attrs, sym::BARE) {
            for bare in tree[attr.args].iter().filter_map(|arg| tree.name(arg.value)) {
                self.declare_function(bare, def, true);
            }
        }
    }

    pub(super) fn add_builtin_method(&mut self, namespace: Sym, name: Sym, item: Item) {
        self.namespaces.declared.insert((namespace, true));
        self.namespaces
            .methods
            .insert((namespace, name, true), vec![Method { target: Target::Item(item), internal: false }]);
    }

    /// False if the name is taken: by an earlier overload in the prelude, or else wrongly.
    fn add_method(&mut self, namespace: Sym, name: Name, method: Method<'s>) -> bool {
        let (library, src) = (self.in_prelude(name.span), self.src);
        let home = |method: &Method| match method.target {
            Target::Item(item) => (item.span, src.modules.private_to(item.span.file(), item.exported)),
            Target::Alias(alias) => (alias.name.span, src.modules.private_to(alias.name.span.file(), true)),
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
                Target::Item(Item { def: Def::Function(first), .. }),
                Target::Item(Item { def: Def::Function(added), .. }),
            ) if library => self.add_overload(first, added),
            _ => self.declared_twice(name, home(&first).0),
        }
        false
    }

    pub(super) fn check_aliases(&mut self) {
        for alias in self.namespaces.aliases.clone() {
            if self.peek(Space::Function, alias.target).is_none() {
                self.unknown("function", alias.target, self.spellings(Space::Function));
            }
            let tree = self.tree;
            self.check_distinct(alias.labels.into_iter().flat_map(|labels| tree[labels].iter().copied()));
        }
    }

    /// The program's method with this name, or the prelude's. A module's own comes first.
    fn method(&self, namespace: Sym, name: Name, library: bool) -> Option<Method<'s>> {
        let home = self.src.modules.of(name.span.file());
        let rank = |method: &&Method| match method.target {
            Target::Item(item) if self.src.modules.of(item.span.file()) != home => 1 + u8::from(!item.exported),
            _ => 0,
        };
        self.namespaces.methods.get(&(namespace, name.sym, library))?.iter().min_by_key(rank).copied()
    }

    /// What a bare name means inside a namespace's block.
    pub(super) fn sibling(&self, name: Name, space: Space) -> Option<Def> {
        match (self.method(self.body.setting.namespace?, name, self.in_prelude(name.span))?.target, space) {
            (Target::Item(Item { def: def @ Def::Function(_), .. }), Space::Function) => Some(def),
            (Target::Item(Item { def: def @ Def::Datum(_), library: true, .. }), Space::Value) => Some(def),
            _ => None,
        }
    }

    /// The name before a dot, unless that is a variable.
    pub(super) fn qualifier(&self, base: ExprId) -> Option<Name> {
        let name = self.tree.name(base).filter(|name| self.find_local(name.sym).is_none())?;
        let is_datum = |item: Item| matches!(item.def, Def::Datum(_));
        (!self.peek(Space::Value, name).is_some_and(is_datum) && self.sibling(name, Space::Value).is_none())
            .then_some(name)
    }

    fn qualified_variant(&self, owner: Name, name: Name) -> Option<Def> {
        let Def::Enum(id) = self.peek(Space::Value, owner)?.def else { return None };
        self.variant_index(id, name.sym).map(|index| Def::Variant(id, index))
    }

    fn user_method(&self, owner: Name, name: Name) -> Option<Method<'s>> {
        let by_prefix = || {
            self.namespaces.by_prefix.contains(&owner.sym).then_some(())?;
            let sym = self.src.symbols.find(&function_name(self.text(owner.sym), self.text(name.sym)))?;
            Some(Method { target: Target::Item(self.peek(Space::Function, Name { sym, ..name })?), internal: false })
        };
        if self.in_prelude(owner.span) { None } else { self.method(owner.sym, name, false).or_else(by_prefix) }
    }

    /// What a method is, after reporting anything that keeps it from this file. An alias gives its labels too.
    fn open(&mut self, owner: Name, name: Name, method: Method<'s>) -> Option<(Def, Option<&'s [Name]>)> {
        let inside = self.body.setting.namespace == Some(owner.sym) || self.in_prelude(name.span);
        if method.internal && !inside {
            let message = format!("`{}.{}` is internal to its namespace", self.text(owner.sym), self.text(name.sym));
            self.refuse(name.span, message, "drop the `internal` from its declaration to call it from outside");
            return None;
        }
        match method.target {
            Target::Item(item @ Item { def: Def::Datum(_), .. }) => Some((self.reach(owner, item), None)),
            Target::Item(item) => Some((self.reach(name, item), None)),
            Target::Alias(alias) => {
                let item = self.peek(Space::Function, alias.target)?;
                let def = self.reach(Name { span: name.span, ..alias.target }, item);
                Some((def, alias.labels.map(|labels| &self.tree[labels])))
            }
        }
    }

    /// `Owner.name`, not called.
    pub(super) fn qualified_value(&mut self, owner: Name, name: Name) -> Operand {
        let def = match self.qualified_variant(owner, name) {
            Some(variant) => Some(variant),
            None => match self.user_method(owner, name).or_else(|| self.method(owner.sym, name, true)) {
                Some(method) => self.open(owner, name, method).map(|(def, _)| def),
                None => return self.unknown_member(owner, name),
            },
        };
        match def {
            Some(Def::Datum(id)) => self.read_datum(id, name.span),
            Some(Def::Variant(id, index)) => self.variant(id, index, None, name.span),
            Some(_) => {
                let full = format!("{}.{}", self.text(owner.sym), self.text(name.sym));
                self.refuse(name.span, format!("`{full}` is a function"), format!("call it: `{full}(..)`"))
            }
            None => Operand::error(name.span),
        }
    }

    /// `Owner.name(..)`.
    pub(super) fn qualified_call(&mut self, owner: Name, call: Call<'s>, args: syntax::List<syntax::Arg>) -> Operand {
        let name = call.name;
        if let Some(variant) = self.qualified_variant(owner, name) {
            return self.call_def(variant, call);
        }
        let method = self.user_method(owner, name);
        if method.is_none()
            && let Some(result) = self.game_method(owner, name, args)
        {
            return result;
        }
        let opened = match method.or_else(|| self.method(owner.sym, name, true)) {
            Some(method) => self.open(owner, name, method),
            None => {
                self.unknown_member(owner, name);
                None
            }
        };
        match opened {
            Some((def, labels)) => self.call_def(def, Call { supplies_states: true, labels, ..call }),
            None => self.skip_arguments(call.args, call.span),
        }
    }

    fn unknown_member(&mut self, owner: Name, name: Name) -> Operand {
        let (owner_text, text) = (self.text(owner.sym), self.text(name.sym));
        let is_namespace =
            [true, false].iter().any(|&library| self.namespaces.declared.contains(&(owner.sym, library)));
        let (what, known): (_, Vec<Sym>) = match self.peek(Space::Type, owner).map(|item| item.def) {
            Some(Def::Enum(id)) => ("variant", self.enumeration(id).variants.iter().map(|v| v.name.sym).collect()),
            _ if is_namespace => {
                let methods =
                    self.namespaces.methods.iter().filter(|(key, all)| key.0 == owner.sym && !all[0].internal);
                ("member", methods.map(|(key, _)| key.1).collect())
            }
            Some(_) => return self.type_is_no_value(owner),
            None => {
                let mut known = self.spellings(Space::Value);
                known.extend(self.namespaces.declared.iter().map(|&(namespace, _)| namespace));
                return self.unknown("name", owner, known);
            }
        };
        let help = self.guess(name.sym, known);
        self.error_with(name.span, format!("`{owner_text}` has no {what} `{text}`"), help)
    }

    /// The prelude's function `name` or `Namespace.name`, which is not generic.
    fn prelude_def(&self, path: &str) -> Option<Def> {
        let sym = |text| self.src.symbols.find(text);
        match path.split_once('.') {
            None => self.names.items(Space::Function, sym(path)?).find(|item| item.library).map(|item| item.def),
            Some((owner, name)) => match self.namespaces.methods.get(&(sym(owner)?, sym(name)?, true))?[0].target {
                Target::Item(item) => Some(item.def),
                Target::Alias(_) => None,
            },
        }
    }

    pub(super) fn prelude_instance(&mut self, path: &str, types: &[TypeId], span: Span) -> Option<InstanceId> {
        match self.prelude_def(path) {
            Some(Def::Function(template)) => self.instance_of(template, types, span),
            _ => {
                self.error(span, format!("this needs the prelude's `{path}`, which is missing"));
                None
            }
        }
    }
}
