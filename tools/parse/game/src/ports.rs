//! Turns each port and its `bind` into a namespace of constants that hold functions.

use fence_schema::diagnostic::Diagnostic;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::index::{self, Index, Replacements};
use fence_check::{Expansion, Lowering};
use fence_project::Sources;
use fence_syntax::*;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

struct Port<'a> {
    place: usize,
    decl: &'a Decl,
    name: Name,
    members: List<FieldDecl>,
    bind: Option<Initializer>,
}

type Ports<'a> = IndexMap<Sym, Port<'a>, FxBuildHasher>;

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let is_sugar = |kind: &DeclKind| matches!(kind, DeclKind::Port(_) | DeclKind::Bind(_));
    index::replace(sources, is_sugar, |sources, index| namespaces(sources, index, diagnostics));
}

fn namespaces(sources: &mut Sources, index: &Index, errors: &mut Vec<Diagnostic>) -> Replacements {
    let ports = gather(sources, index, errors);
    errors.extend(unbound_uses(sources, &ports));
    let mut expander = Expander { sources, index, errors, helpers: Vec::new() };
    ports.values().map(|port| (port.place, expander.port(port))).collect()
}

fn gather<'a>(sources: &Sources, index: &Index<'a>, errors: &mut Vec<Diagnostic>) -> Ports<'a> {
    let mut ports = Ports::default();
    for (place, decl) in index.decls.iter().enumerate() {
        let DeclKind::Port(Record { name, fields: members, .. }) = decl.kind else { continue };
        let first = ports.entry(name.sym).or_insert(Port { place, decl, name, members, bind: None });
        if first.place != place {
            errors.push(sources.twice(
                format!("the port `{}` is declared twice", sources.text(name.sym)),
                name.span,
                first.name.span,
            ));
        }
    }
    for decl in index.decls {
        let DeclKind::Bind(bind @ Initializer { name, .. }) = decl.kind else { continue };
        let text = sources.text(name.sym);
        errors.extend(match ports.get_mut(&name.sym) {
            None => Some(sources.error(name.span, format!("there is no port `{text}`"))),
            Some(Port { bind: Some(first), .. }) => {
                Some(sources.twice(format!("the port `{text}` is bound twice"), name.span, first.name.span))
            }
            Some(port) => {
                port.bind = Some(bind);
                sources.forbidden(name, port.decl.span, port.decl.exported)
            }
        });
    }
    ports
}

fn unbound_uses(sources: &Sources, ports: &Ports) -> Vec<Diagnostic> {
    let tree = &sources.tree;
    let required = |port: &Port| tree[port.members].iter().find(|member| member.default.is_none());
    if !ports.values().any(|port| port.bind.is_none() && required(port).is_some()) {
        return Vec::new();
    }
    let error = |(owner, member): (Name, Sym)| {
        let port =
            ports.get(&owner.sym).filter(|port| port.bind.is_none() && !sources.file(owner.span.file()).prelude)?;
        tree[port.members].iter().find(|declared| declared.name.sym == member)?;
        let (name, required) = (sources.text(owner.sym), sources.text(required(port)?.name.sym));
        let error = sources.error(owner.span, format!("the port `{name}` is used, and has no `bind`"));
        Some(error.help(format!("write `bind {name} {{ {required}: fn name }}` where the program is put together")))
    };
    tree.qualified_names().filter_map(error).collect()
}

struct Expander<'a> {
    sources: &'a mut Sources,
    index: &'a Index<'a>,
    errors: &'a mut Vec<Diagnostic>,
    /// What the current port needs beside its namespace.
    helpers: Vec<Decl>,
}

impl Expander<'_> {
    fn port(&mut self, port: &Port) -> Vec<Decl> {
        let mut given = self.given(port);
        self.sources.mentions.extend(port.bind.map(|bind| (bind.name, port.name.span)));
        let (mut members, mut seen) = (Vec::new(), FxHashMap::default());
        let declared = self.sources.tree[port.members].to_vec();
        for member @ FieldDecl { name, ty, .. } in declared {
            if let Some(first) = seen.insert(name.sym, name.span) {
                let message = format!("the member `{}` is declared twice", self.sources.text(name.sym));
                self.errors.push(self.sources.twice(message, name.span, first));
                continue;
            }
            let TypeKind::Func(params, result) = self.sources.tree[ty].kind else {
                given.remove(&name.sym);
                self.errors.push(
                    self.sources.error(name.span, "a port's member needs a function type, such as `fn(int) -> int`"),
                );
                continue;
            };
            let value = match given.remove(&name.sym) {
                Some((label, value)) => {
                    self.sources.mentions.push((label, name.span));
                    let bound = self.bound(port, label, value, params.is_empty(), result);
                    // A default that is replaced must still be right. What the prelude declares is only checked if used.
                    match self.sources.in_prelude(name.span) {
                        true => self.keep_checking(port, label, ty, bound),
                        false => self.keep_checking(port, name, ty, member.default),
                    }
                    bound
                }
                None => member.default.or_else(|| self.left_out(port, name)),
            };
            let value = value.unwrap_or_else(|| self.sources.quote(name.span).expr("null"));
            members.push(NamespaceMember {
                internal: false,
                decl: Decl { exported: true, ..self.constant(name, ty, value) },
            });
        }
        for (label, _) in given.into_values() {
            let [port, member] = [port.name, label].map(|name| self.sources.text(name.sym));
            self.errors.push(self.sources.error(label.span, format!("the port `{port}` has no member `{member}`")));
        }
        let namespace = Decl { attrs: List::EMPTY, kind: DeclKind::Namespace(port.name, members), ..*port.decl };
        self.helpers.drain(..).chain([namespace]).collect()
    }

    fn constant(&mut self, name: Name, ty: TypeRef, value: ExprId) -> Decl {
        self.sources
            .quote(name.span)
            .with("name", name)
            .with("T", ty)
            .with("value", value)
            .decl("const $name: $T = $value")
    }

    fn given(&mut self, port: &Port) -> FxHashMap<Sym, (Name, ExprId)> {
        let mut given = FxHashMap::default();
        let args = &self.sources.tree[port.bind.map_or(List::EMPTY, |bind| bind.fields)];
        for (label, value) in args.iter().filter_map(|arg| Some((arg.label?, arg.value))) {
            if let Some((first, _)) = given.insert(label.sym, (label, value)) {
                let message = format!("the member `{}` is bound twice", self.sources.text(label.sym));
                self.errors.push(self.sources.twice(message, label.span, first.span));
            }
        }
        given
    }

    fn left_out(&mut self, port: &Port, member: Name) -> Option<ExprId> {
        let message = format!("this bind leaves out `{}`, which has no default", self.sources.text(member.sym));
        let error = self.sources.error(port.bind?.name.span, message);
        self.errors.push(error.label(self.sources.locate(member.span), "it is declared here"));
        None
    }

    /// A name that no program can write.
    fn helper_name(&mut self, role: &str, port: &Port, member: Name) -> Name {
        let text = format!("{role}.{}.{}", self.sources.text(port.name.sym), self.sources.text(member.sym));
        self.sources.new_name(&text, member.span)
    }

    fn keep_checking(&mut self, port: &Port, member: Name, ty: TypeRef, value: Option<ExprId>) {
        if let Some(value) = value {
            let name = self.helper_name("default", port, member);
            let constant = self.constant(name, ty, value);
            self.helpers.push(constant);
        }
    }

    /// The function that `value` stands for.
    fn bound(
        &mut self,
        port: &Port,
        label: Name,
        value: ExprId,
        no_params: bool,
        result: Option<TypeRef>,
    ) -> Option<ExprId> {
        let Expr { kind, span } = self.sources.tree[value];
        let mut root = value;
        while let ExprKind::Field(owner, _) = self.sources.tree[root].kind {
            root = owner;
        }
        let member = self.sources.text(label.sym);
        let message = match (kind, self.sources.tree.name(root)) {
            (ExprKind::FnRef(_) | ExprKind::Closure(_), _) => return Some(value),
            (_, None) => format!("`{member}` must be bound to `fn name`, `State.field` or a module-level `let`"),
            _ if !no_params => {
                format!("`{member}` has parameters, so it must be bound to `fn name` and not to a variable")
            }
            _ if result.is_none() => {
                format!("`{member}` has no result, so it must be bound to `fn name` and not to a variable")
            }
            (_, Some(variable)) => {
                let is_state =
                    self.index.record(self.sources, variable).is_some_and(|record| record.kind == RecordKind::State);
                let name = self.helper_name("bind", port, label);
                let quote = self.sources.quote(span).with("get", name).with("R", result?).with("value", value);
                // The parameter has the state's own name, so that `State.field` reads it as written.
                self.helpers.push(match is_state && root.number() != value.number() {
                    true => quote.with("S", variable).decl("function $get($S: $S) -> $R { return $value }"),
                    false => quote.decl("function $get() -> $R { return $value }"),
                });
                return Some(self.sources.quote(span).with("get", name).expr("fn $get"));
            }
        };
        self.errors.push(self.sources.error(span, message));
        None
    }
}
