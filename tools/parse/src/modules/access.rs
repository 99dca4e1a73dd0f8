//! Which module each file is in, and what it may reach from there.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use fence_schema::ast::{FileId, Span};
use fence_schema::diagnostic::{Diagnostic, Location};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::load::Sources;
use crate::syntax::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);

impl ModuleId {
    /// Of the files that are in no module, and of the prelude.
    pub const NONE: Self = Self(0);
}

/// Where a file belongs.
#[derive(Clone, Copy, Default)]
pub struct Home {
    module: ModuleId,
    /// A module line chose `module`. Without one it is a package's name, and nothing is private.
    declared: bool,
    pub packaged: bool,
}

impl Home {
    pub fn in_package(module: ModuleId) -> Self {
        Self { module, declared: false, packaged: true }
    }

    pub fn join(&mut self, module: ModuleId) {
        (self.module, self.declared) = (module, true);
    }
}

/// The sum of a module's lines.
#[derive(Default)]
struct Module {
    layer: Option<Name>,
    /// None if it may reach every export.
    uses: Option<FxHashSet<ModuleId>>,
    friend_of_all: bool,
    friend_of: FxHashSet<ModuleId>,
}

/// Under `LUDIC_VIS_REPORT`, the references that would have been errors.
#[derive(Clone, Default)]
pub struct Crossings(Arc<Mutex<BTreeSet<Crossing>>>);

/// Its line, the rule that it breaks, and the message.
type Crossing = (Location, &'static str, String);

impl Crossings {
    /// A `vis:` or `uses:` line for each.
    pub fn report(&self) -> String {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().map(|(at, rule, message)| format!("{rule}: {}:{}: {message}\n", at.file, at.line)).collect()
    }
}

#[derive(Default)]
pub struct Modules {
    /// Indexed by `FileId`.
    pub homes: Vec<Home>,
    /// A module's id is one more than its place here.
    modules: IndexMap<Sym, Module, FxBuildHasher>,
    pub crossings: Option<Crossings>,
}

/// The rules that a reference breaks.
#[derive(Default, PartialEq)]
struct Broken {
    uses: bool,
    export: bool,
}

impl Modules {
    pub fn named(&mut self, name: Sym) -> ModuleId {
        let entry = self.modules.entry(name);
        let id = ModuleId(entry.index() as u32 + 1);
        entry.or_default();
        id
    }

    pub fn of(&self, file: FileId) -> ModuleId {
        self.homes[file.get() as usize].module
    }

    /// The module that a declaration in `file` is private to, or [`ModuleId::NONE`] if its name is the program's.
    pub fn private_to(&self, file: FileId, exported: bool) -> ModuleId {
        let home = self.homes[file.get() as usize];
        if exported || !home.declared { ModuleId::NONE } else { home.module }
    }

    pub fn is_public(&self, file: FileId, exported: bool) -> bool {
        self.private_to(file, exported) == ModuleId::NONE
    }

    fn get(&self, id: ModuleId) -> Option<(&Sym, &Module)> {
        self.modules.get_index(id.0.checked_sub(1)? as usize)
    }

    fn layer(&self, id: ModuleId) -> Option<Sym> {
        Some(self.get(id)?.1.layer?.sym)
    }

    fn broken(&self, user: FileId, declarer: FileId, exported: bool) -> Broken {
        let (from, to) = (self.of(user), self.of(declarer));
        if from == to || to == ModuleId::NONE {
            return Broken::default();
        }
        let export = !self.is_public(declarer, exported);
        let Some((_, module)) = self.get(from) else { return Broken { uses: false, export } };
        if module.friend_of_all || module.friend_of.contains(&to) {
            return Broken::default();
        }
        let same_layer = module.layer.is_some() && self.layer(from) == self.layer(to);
        Broken { uses: !same_layer && module.uses.as_ref().is_some_and(|uses| !uses.contains(&to)), export }
    }
}

impl Sources {
    /// Empty for [`ModuleId::NONE`].
    pub fn module_name(&self, module: ModuleId) -> &str {
        self.modules.get(module).map_or("", |(&name, _)| self.text(name))
    }

    pub fn may_reach(&self, used: Name, declared: Span, exported: bool) -> bool {
        self.modules.broken(used.span.file(), declared.file(), exported) == Broken::default()
    }

    /// The error, if `export` or `uses` keeps the name that is written at `used` from its declaration.
    #[inline]
    pub fn forbidden(&self, used: Name, declared: Span, exported: bool) -> Option<Diagnostic> {
        let broken = self.modules.broken(used.span.file(), declared.file(), exported);
        if broken == Broken::default() { None } else { self.crossing(used, declared, &broken) }
    }

    #[cold]
    fn crossing(&self, used: Name, declared: Span, broken: &Broken) -> Option<Diagnostic> {
        let name = self.text(used.sym);
        let [from, to] = [used.span, declared].map(|span| self.module_name(self.modules.of(span.file())));
        let uses = broken.uses.then(|| {
            let message = format!("`{name}` is in module `{to}`, which module `{from}` does not use");
            ("uses", message, format!("add `{to}` to the `uses` of module `{from}`"))
        });
        let export = broken.export.then(|| {
            ("vis", format!("`{name}` is private to module `{to}`"), "write `export` before its declaration".into())
        });
        let mut rules = uses.into_iter().chain(export);
        if let Some(crossings) = &self.modules.crossings {
            let lines = rules.map(|(rule, message, _)| (Location { col: 0, ..self.locate(used.span) }, rule, message));
            crossings.0.lock().unwrap_or_else(PoisonError::into_inner).extend(lines);
            return None;
        }
        let (_, message, help) = rules.next()?;
        Some(self.error(used.span, message).label(self.locate(declared), "it is declared here").help(help))
    }
}

/// Adds up the module lines, and checks the graph that they make.
pub fn declare(sources: &mut Sources, decls: &[Decl]) -> Vec<Diagnostic> {
    let lines = decls.iter().filter_map(|decl| if let DeclKind::Module(line) = &decl.kind { Some(line) } else { None });
    let lines: Vec<&ModuleLine> = lines.collect();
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

fn cycle(sources: &Sources, lines: &[&ModuleLine]) -> Option<Diagnostic> {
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
