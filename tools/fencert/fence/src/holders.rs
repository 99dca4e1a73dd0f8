//! The paths that hold objects, such as `Bag.items[] -> Row.label`.
//!
//! A path says which fields lead to an object and not which elements, and it never takes a field twice. So a whole
//! list or tree has a few paths, and the same ones from one survey to the next.

use std::ffi::c_char;

use fence_abi::{BoundKind, SITE_MASK, Type, TypeKind};
use fencert_memory::outside;
use fencert_system::lent::table;
use fencert_system::process;
use fencert_world as world;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::copies::with_first_copy;
use super::place::name;

/// A tangle of records has more paths than anyone could read. Past this many, a path stands for all beyond it.
const MOST_PATHS: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(u32);

impl Path {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    States,
    /// The entities of a spawn, as a header names it.
    Entities(u64),
    /// The field at an offset.
    Field(*const Type, u32),
    /// Any element of a slice of this type.
    Element(*const Type),
    Global(*const c_char),
    Local,
    Pin,
    /// What one site took, as a header names that.
    Outside(outside::Use, u64),
}

pub struct Holders {
    /// Each path's last step, after the path that it extends.
    paths: IndexSet<(Option<Path>, Step), FxBuildHasher>,
}

impl Holders {
    pub const fn new() -> Self {
        Self { paths: IndexSet::with_hasher(FxBuildHasher) }
    }

    pub fn root(&mut self, step: Step) -> Path {
        self.add(None, step)
    }

    fn add(&mut self, before: Option<Path>, step: Step) -> Path {
        Path(self.paths.insert_full((before, step)).0 as u32)
    }

    /// `path` and then `step`; or, if it has taken that step already, the part of it that ends there.
    pub fn extend(&mut self, path: Path, step: Step) -> Path {
        let earlier = self.backwards(path).find(|&(_, taken)| taken == step).map(|(earlier, _)| earlier);
        let is_full = self.count() >= MOST_PATHS && !self.paths.contains(&(Some(path), step));
        earlier.or(is_full.then_some(path)).unwrap_or_else(|| self.add(Some(path), step))
    }

    pub fn count(&self) -> usize {
        self.paths.len()
    }

    /// Whether `inner` is `outer`, or goes on from it.
    pub fn is_within(&self, inner: Path, outer: Path) -> bool {
        self.backwards(inner).any(|(path, _)| path == outer)
    }

    /// Whether both are fields of one record that is no state.
    pub fn are_siblings(&self, a: Path, b: Path) -> bool {
        self.before(a) == self.before(b) && self.before(a).and_then(|record| self.before(record)).is_some()
    }

    pub fn is_elements_of(&self, elements: Path, list: Path) -> bool {
        elements != list && self.list_of(elements) == list
    }

    pub fn before(&self, path: Path) -> Option<Path> {
        self.paths[path.index()].0
    }

    /// The list whose elements these are, or else the path itself.
    pub fn list_of(&self, path: Path) -> Path {
        if let (Some(list), Step::Element(_)) = self.paths[path.index()] { list } else { path }
    }

    /// Whether it is, or goes through, a list with a `@max`.
    pub fn is_capped(&self, path: Path) -> bool {
        self.backwards(path).any(|(_, step)| bound(step, BoundKind::Capped).is_some())
    }

    /// Whether it is, or goes through, something that the compiler found nothing to take from.
    pub fn only_grows(&self, path: Path) -> bool {
        self.backwards(path).any(|(_, step)| bound(step, BoundKind::OnlyGrows).is_some())
    }

    /// The size that the program's own code holds this list to, or the `Dict` that it is part of.
    pub fn limit(&self, list: Path) -> Option<u32> {
        let fields = self.backwards(list).take_while(|(_, step)| !matches!(step, Step::Element(_)));
        fields.take(2).find_map(|(_, step)| bound(step, BoundKind::Limited))
    }

    fn backwards(&self, path: Path) -> impl Iterator<Item = (Path, Step)> {
        std::iter::successors(Some(path), |path| self.paths[path.0 as usize].0)
            .map(|path| (path, self.paths[path.0 as usize].1))
    }

    /// From the first, without a root that the next step names well enough.
    fn steps(&self, path: Path) -> Vec<Step> {
        let mut steps: Vec<Step> = self.backwards(path).map(|(_, step)| step).collect();
        if let [_, .., Step::States | Step::Entities(_)] = steps[..] {
            steps.pop();
        }
        steps.reverse();
        steps
    }

    /// The name of the state that `path` starts in.
    pub fn owner(&self, path: Path) -> Option<String> {
        let &Step::Field(ty, _) = self.steps(path).first()? else { return None };
        // SAFETY: types are static.
        let ty = unsafe { &*ty };
        (ty.kind == TypeKind::State).then(|| name(ty.name))
    }

    pub fn describe(&self, path: Path) -> String {
        let mut text = String::new();
        for step in self.steps(path) {
            let after_name = !text.is_empty() && text != LOCAL && text != PIN;
            if !(text.is_empty() || after_name && matches!(step, Step::Element(_))) {
                text += " -> ";
            }
            text += &match step {
                Step::States | Step::Field(..) | Step::Global(_) => holder_name(step).unwrap_or_default(),
                Step::Entities(_) => format!("the world's {} entities", holder_name(step).unwrap_or("live".into())),
                Step::Element(_) if after_name => "[]".into(),
                // SAFETY: types are static.
                Step::Element(ty) => format!("an element of a {}", name(unsafe { (*ty).name })),
                Step::Local => LOCAL.into(),
                Step::Pin => PIN.into(),
                Step::Outside(outside::Use::Entities, _) => format!("the entity stores ({})", world::population()),
                Step::Outside(outside::Use::Raw, _) => "`bytes` that are not freed".into(),
                Step::Outside(outside::Use::Images, _) => "images that are not unloaded".into(),
                Step::Outside(outside::Use::Fonts, _) => "fonts that are not unloaded".into(),
                Step::Outside(outside::Use::Sounds, _) => "sounds that are not unloaded".into(),
                Step::Outside(outside::Use::Sockets, _) => "sockets that are not closed".into(),
                Step::Outside(outside::Use::Requests, _) => "requests that are not freed".into(),
                Step::Outside(outside::Use::Children, _) => "processes that are not freed".into(),
                Step::Outside(outside::Use::Counters, _) => "the counters of `Sync`".into(),
            };
        }
        text
    }
}

/// The greatest of the holder's bounds of one kind.
fn bound(step: Step, kind: BoundKind) -> Option<u32> {
    let program = process::program();
    // SAFETY: emit lists that many bounds.
    let mut bounds =
        unsafe { table(program.bounds, program.bound_count) }.iter().filter(|bound| bound.kind == kind).peekable();
    let own = bounds.peek().and_then(|_| holder_name(step))?;
    bounds.filter(|bound| name(bound.holder) == own).map(|bound| bound.most).max()
}

/// The name of a field, a module-level variable or a model.
fn holder_name(step: Step) -> Option<String> {
    match step {
        // SAFETY: types are static.
        Step::Field(ty, offset) => Some(field_name(unsafe { &*ty }, offset)),
        Step::Global(global) => Some(name(global)),
        Step::Entities(spawn) => world::model_spawned_by(|own| (with_first_copy(own) ^ spawn) & SITE_MASK == 0),
        _ => None,
    }
}

const LOCAL: &str = "a variable in scope";
const PIN: &str = "raw memory";

fn field_name(ty: &Type, offset: u32) -> String {
    // SAFETY: emit lists that many fields.
    let fields = unsafe { table(ty.fields, ty.field_count as usize) };
    let owner = if ty.kind == TypeKind::Closure { "closure".into() } else { name(ty.name) };
    match fields.iter().position(|field| field.offset == offset as usize) {
        Some(position) if fields[position].name.is_null() => format!("{owner}.{position}"),
        Some(position) => format!("{owner}.{}", name(fields[position].name)),
        None => owner,
    }
}
