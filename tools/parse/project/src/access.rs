//! Adds up the module lines, and words the errors of `export` and `uses`.

use std::sync::PoisonError;

use fence_schema::ast::Span;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::*;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::modules::{Broken, ModuleId};
use crate::sources::Sources;

impl Sources {
    /// Empty for [`ModuleId::NONE`].
    pub fn module_name(&self, module: ModuleId) -> &str {
        self.modules.get(module).map_or("", |(&name, _)| self.text(name))
    }

    /// The symbol of a declaration, which tells the prelude's and each module's private names from the program's.
    pub fn qualified(&self, name: &str, span: Span, exported: bool) -> String {
        match self.module_name(self.modules.private_to(span.file(), exported)) {
            _ if self.in_prelude(span) => format!("std.{name}"),
            "" => name.into(),
            module => format!("{module}.{name}"),
        }
    }

    pub fn may_reach(&self, used: Name, declared: Span, exported: bool) -> bool {
        self.modules.broken(used.span.file(), declared.file(), exported) == Broken::default()
    }

    /// The error, if `export` or `uses` keeps the name that is written at `used` from its declaration.
    #[inline]
    pub fn forbidden(&self, used: Name, declared: Span, exported: bool) -> Option<Diagnostic> {
        if self.asks.coupling {
            self.note_reference(used, declared);
        }
        let broken = self.modules.broken(used.span.file(), declared.file(), exported);
        if broken == Broken::default() { None } else { self.crossing(used, declared, &broken) }
    }

    #[cold]
    fn crossing(&self, used: Name, declared: Span, broken: &Broken) -> Option<Diagnostic> {
        let name = self.text(used.sym);
        let [from, to] = [used.span, declared].map(|span| self.module_name(self.modules.of(span.file())));
        if let Some(crossings) = &self.modules.crossings {
            // Scripts read these lines, so they have Ludic's form.
            let at = Location { col: 0, ..self.locate(used.span) };
            let crossing = format!("{to}.{name} used from {}", at.file);
            let uses = broken.uses.then(|| (at.clone(), "uses", format!("{crossing} (module {from})")));
            let lines = uses.into_iter().chain(broken.export.then_some((at, "vis", crossing)));
            crossings.0.lock().unwrap_or_else(PoisonError::into_inner).extend(lines);
            return None;
        }
        let error = if broken.uses {
            let message = format!("`{name}` is in module `{to}`, which module `{from}` does not use");
            self.error(used.span, message).help(format!("add `{to}` to the `uses` of module `{from}`"))
        } else {
            let message = format!("`{name}` is private to module `{to}`");
            self.error(used.span, message).help("write `export` before its declaration")
        };
        Some(error.label(self.locate(declared), "it is declared here"))
    }
}

/// Takes the module lines out of the declarations, adds them up, and checks the graph that they make.
pub fn declare(sources: &mut Sources) -> Vec<Diagnostic> {
    let line = |decl: &Decl| if let DeclKind::Module(line) = decl.kind { Some(line) } else { None };
    let lines: Vec<ModuleLine> = sources.decls.iter().filter_map(line).collect();
    sources.decls.retain(|decl| line(decl).is_none());
    let mut errors: Vec<_> = lines.iter().filter_map(|line| add_line(sources, line)).collect();
    errors.extend(cycle(sources, &lines));
    errors
}

fn add_line(sources: &mut Sources, line: &ModuleLine) -> Option<Diagnostic> {
    let Sources { modules, tree, .. } = sources;
    let mut ids = |names: List<Name>| tree[names].iter().map(|name| modules.named(name.sym)).collect::<Vec<_>>();
    let (uses, friend_of) = (line.uses.map(&mut ids), line.of.map(&mut ids));
    let module = modules.modules.entry(line.name.sym).or_default();
    if uses.is_some() || line.layer.is_some() {
        module.uses.get_or_insert_default().extend(uses.into_iter().flatten());
    }
    module.friend_of_all |= line.friend && friend_of.is_none();
    module.friend_of.extend(friend_of.into_iter().flatten());
    let layer = line.layer?;
    let first = *module.layer.get_or_insert(layer);
    (first.sym != layer.sym).then(|| {
        let message =
            format!("module `{}` is already in layer `{}`", sources.text(line.name.sym), sources.text(first.sym));
        sources.twice(message, layer.span, first.span)
    })
}

/// A node of the `uses` graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Module(Sym),
    Layer(Sym),
}

fn cycle(sources: &Sources, lines: &[ModuleLine]) -> Option<Diagnostic> {
    let node = |module: Sym| {
        sources.modules.modules[&module].layer.map_or(Node::Module(module), |layer| Node::Layer(layer.sym))
    };
    let mut edges = FxHashMap::<Node, Vec<(Sym, Name)>>::default();
    for line in lines {
        let from = node(line.name.sym);
        let outward = sources.tree[line.uses.unwrap_or(List::EMPTY)].iter().filter(|used| node(used.sym) != from);
        edges.entry(from).or_default().extend(outward.map(|&used| (line.name.sym, used)));
    }
    let mut finished = FxHashSet::default();
    for line in lines {
        // The nodes of the walk so far, each with the number of its edges that have been taken.
        let mut path = IndexMap::<Node, usize, FxBuildHasher>::from_iter([(node(line.name.sym), 0)]);
        while let Some((&last, taken)) = path.last_mut() {
            let edge = edges.get(&last).filter(|_| !finished.contains(&last)).and_then(|edges| edges.get(*taken));
            *taken += 1;
            let Some(next) = edge.map(|(_, used)| node(used.sym)) else {
                finished.extend(path.pop().map(|(node, _)| node));
                continue;
            };
            if let Some(start) = path.get_index_of(&next) {
                let steps: Vec<_> = path[start..].iter().map(|(node, taken)| edges[node][taken - 1]).collect();
                return Some(cycle_error(sources, line, &steps));
            }
            path.insert(next, 0);
        }
    }
    None
}

fn cycle_error(sources: &Sources, line: &ModuleLine, steps: &[(Sym, Name)]) -> Diagnostic {
    let describe = |module: Sym| match sources.modules.modules[&module].layer {
        Some(layer) => format!("`{}` (layer `{}`)", sources.text(module), sources.text(layer.sym)),
        None => format!("`{}`", sources.text(module)),
    };
    let steps: Vec<_> =
        steps.iter().map(|&(user, used)| format!("{} uses {}", describe(user), describe(used.sym))).collect();
    let error = sources.error(line.name.span, format!("modules use each other in a cycle: {}", steps.join(", ")));
    error.help("put them in one layer, or let one call back through a `port`")
}
