//! The paths that hold objects, such as `Bag.items[] -> Row.label`.
//!
//! A path says which fields lead to an object and not which elements, and it never takes a field twice. So a whole
//! list or tree has a few paths, and the same ones from one survey to the next.

use std::ffi::c_char;

use fence_abi::{Type, TypeKind};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::place::name;
use crate::header::table;
use crate::outside;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    /// The field at an offset. A path that starts with one starts in a state or a component.
    Field(*const Type, u32),
    /// Any element of a slice of this type.
    Element(*const Type),
    Global(*const c_char),
    Local,
    Pin,
    Outside(outside::Use),
}

pub struct Holders {
    /// Each path's last step, after the path that it extends.
    paths: IndexSet<(Option<Path>, Step), FxBuildHasher>,
    /// What [`Self::extend`] has answered.
    extended: FxHashMap<(Path, Step), Path>,
}

impl Holders {
    pub const fn new() -> Self {
        Self { paths: IndexSet::with_hasher(FxBuildHasher), extended: FxHashMap::with_hasher(FxBuildHasher) }
    }

    pub fn root(&mut self, step: Step) -> Path {
        self.add(None, step)
    }

    fn add(&mut self, before: Option<Path>, step: Step) -> Path {
        Path(self.paths.insert_full((before, step)).0 as u32)
    }

    /// `path` and then `step`; or, if it has taken that step already, the part of it that ends there.
    pub fn extend(&mut self, path: Path, step: Step) -> Path {
        if let Some(&known) = self.extended.get(&(path, step)) {
            return known;
        }
        let earlier = self.backwards(path).find(|&(_, taken)| taken == step);
        let extended = earlier.map_or_else(|| self.add(Some(path), step), |(earlier, _)| earlier);
        self.extended.insert((path, step), extended);
        extended
    }

    fn backwards(&self, path: Path) -> impl Iterator<Item = (Path, Step)> {
        std::iter::successors(Some(path), |path| self.paths[path.0 as usize].0)
            .map(|path| (path, self.paths[path.0 as usize].1))
    }

    fn first_step(&self, path: Path) -> Option<Step> {
        self.backwards(path).last().map(|(_, step)| step)
    }

    /// The name of the state that `path` starts in.
    pub fn owner(&self, path: Path) -> Option<String> {
        let Step::Field(ty, _) = self.first_step(path)? else { return None };
        // SAFETY: types are static.
        let ty = unsafe { &*ty };
        (ty.kind == TypeKind::State).then(|| name(ty.name))
    }

    pub fn describe(&self, path: Path) -> String {
        let steps: Vec<Step> = self.backwards(path).map(|(_, step)| step).collect();
        let mut text = String::new();
        for &step in steps.iter().rev() {
            let after_name = !text.is_empty() && text != LOCAL && text != PIN;
            if !(text.is_empty() || after_name && matches!(step, Step::Element(_))) {
                text += " -> ";
            }
            text += &match step {
                // SAFETY: types are static.
                Step::Field(ty, offset) => field_name(unsafe { &*ty }, offset),
                Step::Element(_) if after_name => "[]".into(),
                // SAFETY: types are static.
                Step::Element(ty) => format!("an element of a {}", name(unsafe { (*ty).name })),
                Step::Global(global) => name(global),
                Step::Local => LOCAL.into(),
                Step::Pin => PIN.into(),
                Step::Outside(outside::Use::Entities) => format!("the entity stores ({})", crate::world::population()),
                Step::Outside(outside::Use::Raw) => "`bytes` that are not freed".into(),
                Step::Outside(outside::Use::Images) => "images that are not unloaded".into(),
                Step::Outside(outside::Use::Fonts) => "fonts that are not unloaded".into(),
                Step::Outside(outside::Use::Sounds) => "sounds that are not unloaded".into(),
            };
        }
        text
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
