//! Counts what is reachable by the site that made it and the path that holds it.
//!
//! This is a slower walk than the collector's and frees nothing. It runs only when a report may need its figures.

use std::collections::{BTreeMap, VecDeque};

use fence_abi::{HEADER_BYTES, Site, Type, TypeKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::holders::{Holders, Path, Step};
use super::place::{Part, Place};
use crate::collector::{self, roots};
use crate::header::{Header, References, flag, read_word};
use crate::heap::{Amount, Block};
use crate::outside;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    site: *const Site,
    part: Part,
    declared: bool,
    path: Path,
}

#[derive(Clone)]
pub struct Survey {
    groups: FxHashMap<Group, Amount>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Held,
    Declared,
}

/// How one place's reachable blocks changed between two surveys.
pub struct Change {
    pub place: Place,
    pub bytes: i64,
    pub blocks: i64,
    /// The path under which it grew most.
    pub holder: String,
}

impl Survey {
    pub const EMPTY: Self = Self { groups: FxHashMap::with_hasher(FxBuildHasher) };

    /// # Safety
    /// The program is at a safepoint.
    pub unsafe fn take(holders: &mut Holders) -> Self {
        // SAFETY: the caller's promise.
        Self::with_locals(&unsafe { collector::locals() }, holders)
    }

    /// A survey away from a safepoint, where locals cannot be read: they are taken to hold what was last noted.
    pub fn take_at_exit(holders: &mut Holders) -> Self {
        roots::NOTED_LOCALS.with(|locals| Self::with_locals(locals, holders))
    }

    fn with_locals(locals: &[usize], holders: &mut Holders) -> Self {
        let mut walk = Walk::from_lasting_roots(holders);
        locals.iter().for_each(|&reference| walk.reach_root(reference, Step::Local));
        walk.finish();
        walk.survey
    }

    fn of_class(&self, class: Class) -> impl Iterator<Item = (&Group, &Amount)> {
        self.groups.iter().filter(move |(group, _)| group.declared == (class == Class::Declared))
    }

    pub fn bytes(&self, class: Class) -> i64 {
        self.of_class(class).map(|(_, amount)| amount.bytes as i64).sum()
    }

    pub fn blocks(&self) -> usize {
        self.groups.values().map(|amount| amount.blocks).sum()
    }

    /// The held bytes that each state is the first to reach.
    pub fn by_owner(&self, holders: &Holders) -> BTreeMap<String, i64> {
        let mut owners = BTreeMap::new();
        for (group, amount) in self.of_class(Class::Held) {
            if let Some(owner) = holders.owner(group.path) {
                *owners.entry(owner).or_default() += amount.bytes as i64;
            }
        }
        owners
    }

    /// The places that differ from `earlier`, from the one that grew most to the one that shrank most.
    pub fn changes_since(&self, earlier: &Self, class: Class, holders: &Holders) -> Vec<Change> {
        let mut places = BTreeMap::<Place, BTreeMap<Path, (i64, i64)>>::new();
        for (survey, sign) in [(self, 1), (earlier, -1)] {
            for (group, amount) in survey.of_class(class) {
                // SAFETY: sites last.
                let place = Place::of(unsafe { &*group.site }, group.part);
                let (bytes, blocks) = places.entry(place).or_default().entry(group.path).or_default();
                *bytes += sign * amount.bytes as i64;
                *blocks += sign * amount.blocks as i64;
            }
        }
        let changes = places.into_iter().filter_map(|(place, paths)| {
            let (bytes, blocks) = paths.values().fold((0, 0), |sum, more| (sum.0 + more.0, sum.1 + more.1));
            let (&path, _) = paths.iter().rev().max_by_key(|(_, change)| change.0)?;
            (bytes != 0 || blocks != 0).then(|| Change { place, bytes, blocks, holder: holders.describe(path) })
        });
        let mut changes: Vec<Change> = changes.collect();
        changes.sort_by_key(|change| -change.bytes);
        changes
    }
}

/// Breadth first, so that each object gets its shortest path, and one from a state or a global before a local's.
struct Walk<'a> {
    holders: &'a mut Holders,
    survey: Survey,
    queue: VecDeque<(Block, Path)>,
    /// A bit for each block, by its page and the word of a bitmap.
    seen: FxHashMap<(usize, usize), u64>,
}

impl<'a> Walk<'a> {
    fn from_lasting_roots(holders: &'a mut Holders) -> Self {
        let mut walk = Self { holders, survey: Survey::EMPTY, queue: VecDeque::new(), seen: FxHashMap::default() };
        // SAFETY: states and rows have headers.
        roots::each_static_object(|object| unsafe { walk.scan(object, None) });
        roots::each_global(|name, reference| walk.reach_root(reference, Step::Global(name)));
        collector::each_pin(|reference| walk.reach_root(reference, Step::Pin));
        walk.finish();
        outside::each_account(|outside::Account { site, what, declared }, amount| {
            let path = walk.holders.root(Step::Outside(what));
            walk.count(Group { site, part: Part::Outside(what), declared, path }, amount);
        });
        walk
    }

    fn count(&mut self, group: Group, amount: Amount) {
        *self.survey.groups.entry(group).or_default() += amount;
    }

    fn reach_root(&mut self, reference: usize, step: Step) {
        let path = self.holders.root(step);
        self.reach(reference, path);
    }

    fn reach(&mut self, reference: usize, path: Path) {
        let Some(block) = Block::lasting(reference) else { return };
        let seen = self.seen.entry((block.page.start.get(), block.index / 64)).or_default();
        if *seen >> (block.index % 64) & 1 == 0 {
            *seen |= 1 << (block.index % 64);
            self.queue.push_back((block, path));
        }
    }

    fn finish(&mut self) {
        while let Some((block, path)) = self.queue.pop_front() {
            let object = block.start() + HEADER_BYTES;
            // SAFETY: a root reaches the block, so it holds a whole object.
            unsafe {
                let header = Header::of(object);
                let part = if header.has(flag::BUFFER) { Part::Buffer } else { Part::Object };
                let group = Group { site: header.site(), part, declared: header.is_declared(), path };
                self.count(group, Amount { bytes: block.bytes(), blocks: 1 });
                self.scan(object, Some(path));
            }
        }
    }

    /// Reaches what `object` refers to. It is a heap object at `path`, or a state or row with none.
    unsafe fn scan(&mut self, object: usize, path: Option<Path>) {
        // SAFETY: the object's header says which words are references.
        unsafe {
            let header = Header::of(object);
            let ty = header.site().ty;
            match header.references() {
                References::Fields(offsets) => {
                    for &offset in offsets {
                        let reference = read_word(object + offset as usize);
                        if reference != 0 {
                            let path = self.through_field(path, &*ty, offset);
                            self.reach(reference, path);
                        }
                    }
                }
                References::Elements => {
                    let path = self.step(path, Step::Element(ty));
                    collector::each_reference(object, |reference| self.reach(reference, path));
                }
            }
        }
    }

    /// A buffer is held by whatever holds its slice.
    fn through_field(&mut self, path: Option<Path>, ty: &Type, offset: u32) -> Path {
        path.filter(|_| ty.kind == TypeKind::Slice).unwrap_or_else(|| self.step(path, Step::Field(ty, offset)))
    }

    fn step(&mut self, path: Option<Path>, step: Step) -> Path {
        match path {
            Some(path) => self.holders.extend(path, step),
            None => self.holders.root(step),
        }
    }
}
