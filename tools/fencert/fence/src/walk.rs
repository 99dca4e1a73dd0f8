//! Walks what is reachable, and tallies it by the path that holds it and the site that made it. It frees nothing.
//!
//! The walk is breadth first, so each object gets its shortest path, and one from a state or a global before a local's.
//! A walk has two depths. An exact walk counts every block. A sketch is for the growth judge, which must cost little: it
//! stamps headers instead of keeping a set, and only measures a long list of records that hold no references.

use std::ops::{AddAssign, Range};

use fence_abi::{DECLARED, Field, HEADER_BYTES, Reference, SITE_MASK, Slice, TAG_MASK, Type, TypeKind};
use fencert_memory::collector::roots;
use fencert_memory::header::{Header, References, flag, read_word};
use fencert_memory::heap::{Block, Page};
use fencert_memory::{barrier, outside};
use fencert_system::lent::table;
use fencert_world as world;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::copies::with_first_copy;
use super::holders::{Holders, Path, Step};
use super::place::{BlockRole, Maker};

/// The bits of a header that tell one row from another.
const ROW_BITS: u64 = SITE_MASK | TAG_MASK | DECLARED | flag::BUFFER | flag::STRING;
/// A sketch visits the plain records of a path's lists while they are no more than this.
const FEW_RECORDS: u64 = 64;
/// A sketch visits more such records if their number has set a record in this many sketches running.
const SUSPECT_RECORDS: u32 = 4;
/// Of the shorter leaves in fields, a sketch looks at one in the second figure, and takes the others to be from that site.
const SHORT_LEAF: u64 = 512;
const LEAVES_PER_LOOK: u64 = 32;
/// About what a leaf takes besides its content.
const LEAF_OVERHEAD: u64 = 24;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub blocks: u64,
    pub bytes: u64,
    /// The blocks that an earlier sketch saw too. Short-lived ones would only be noise to the growth judge.
    pub lasting: u64,
    /// Those that two earlier sketches saw.
    pub veterans: u64,
    /// The elements of buffers, or the bytes of strings and of memory outside the heap.
    pub length: u64,
}

impl Tally {
    #[inline(always)]
    fn of_one(header: Header, bytes: u64) -> Self {
        let [lasting, veterans] = [flag::SKETCHED, flag::SKETCHED_TWICE].map(|flags| u64::from(header.has(flags)));
        Self { blocks: 1, bytes, lasting, veterans, length: 0 }
    }
}

/// The header, once one more sketch has seen its object.
#[inline(always)]
fn sketched(header: Header, stamp: u64) -> Header {
    header.without(flag::SKETCHED).with(stamp | if header.has(flag::SKETCHED) { flag::SKETCHED_TWICE } else { 0 })
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, more: Self) {
        self.blocks += more.blocks;
        self.bytes += more.bytes;
        self.lasting += more.lasting;
        self.veterans += more.veterans;
        self.length += more.length;
    }
}

/// What one site made, under one path. Rows only append, so their numbers hold from one walk to the next.
pub struct Row {
    pub path: Path,
    pub maker: Maker,
    layout: Layout,
}

impl Row {
    /// Whether it is of lists whose records a sketch may pass over.
    pub fn has_plain_records(&self) -> bool {
        matches!(self.layout, Layout::Elements(_, Some(_)))
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Plain,
    Text,
    Slice,
    /// The leaves are its strings, and its lists of numbers or of records with no references.
    Fields {
        leaves: &'static [Link],
        others: &'static [Link],
    },
    /// The path of the elements, and the block size of one if it is a record with no references.
    Elements(Path, Option<u64>),
}

/// A field that is a reference.
struct Link {
    offset: usize,
    path: Path,
    /// For a list that is a leaf, what each element takes; else 0.
    element_bytes: u64,
    holds_records: bool,
}

#[derive(Clone, Copy, Default)]
struct PathState {
    /// The header and row that it was last asked for, of an object and of a buffer. Neighbours mostly share a site.
    recent: [(u64, usize); 2],
    is_leaf: bool,
    /// For a path of lists: their elements in the last sketch, the most in any, and for how many running that rose.
    length: u64,
    longest: u64,
    records_set: u32,
}

pub struct Walker {
    pub holders: Holders,
    pub rows: Vec<Row>,
    row_numbers: FxHashMap<(Path, u64), usize>,
    paths: Vec<PathState>,
    tallies: Vec<Tally>,
    /// The words that are yet to be scanned, with their row.
    queue: Vec<(Range<usize>, usize)>,
    /// In an exact walk, a bit for each block, by its page and the word of a bitmap.
    seen: FxHashMap<(usize, usize), u64>,
    sketches: usize,
}

impl Walker {
    pub const fn new() -> Self {
        Self {
            holders: Holders::new(),
            rows: Vec::new(),
            row_numbers: FxHashMap::with_hasher(FxBuildHasher),
            paths: Vec::new(),
            tallies: Vec::new(),
            queue: Vec::new(),
            seen: FxHashMap::with_hasher(FxBuildHasher),
            sketches: 0,
        }
    }

    /// A tally for each row, of every reachable block and of the memory outside the heap.
    pub fn exact(&mut self, locals: &[usize]) -> Vec<Tally> {
        let tallies = self.walk::<true>(locals);
        self.seen = FxHashMap::default();
        tallies
    }

    /// The same, but with live entities in place of the entity stores, and with some bytes estimated.
    pub fn sketch(&mut self, locals: &[usize]) -> Vec<Tally> {
        self.sketches += 1;
        let mut tallies = self.walk::<false>(locals);
        // Few leaves were looked at, and there are as many as there are records that hold them.
        for (_, tally) in self.rows.iter().zip(&mut tallies).filter(|(row, _)| self.paths[row.path.index()].is_leaf) {
            (tally.lasting, tally.veterans) = (0, 0);
        }
        self.paths.iter_mut().for_each(|path| path.length = 0);
        for (row, tally) in self.rows.iter().zip(&tallies).filter(|(row, _)| row.maker.part == BlockRole::Buffer) {
            self.paths[row.path.index()].length += tally.length;
        }
        for path in &mut self.paths {
            path.records_set = if path.length > path.longest { path.records_set + 1 } else { 0 };
            path.longest = path.longest.max(path.length);
        }
        tallies
    }

    fn walk<const EXACT: bool>(&mut self, locals: &[usize]) -> Vec<Tally> {
        self.tallies = vec![Tally::default(); self.rows.len()];
        let states = self.holders.root(Step::States);
        roots::each_state(|state| self.reach_static(state, states));
        let mut recent = None;
        let each_row = if EXACT { world::each_row } else { world::each_present_row };
        each_row(&mut |row, spawn| {
            let path = self.entities_path(&mut recent, spawn);
            self.reach_static(row as usize, path);
        });
        roots::each_global(|name, reference| self.reach_root::<EXACT>(reference, Step::Global(name)));
        barrier::each_pin(|reference| self.reach_root::<EXACT>(reference, Step::Pin));
        self.drain::<EXACT>();
        locals.iter().for_each(|&reference| self.reach_root::<EXACT>(reference, Step::Local));
        self.drain::<EXACT>();
        self.count_outside::<EXACT>();
        if !EXACT {
            self.count_entities();
        }
        std::mem::take(&mut self.tallies)
    }

    fn entities_path(&mut self, recent: &mut Option<(u64, Path)>, spawn: u64) -> Path {
        let spawn = spawn & ROW_BITS;
        let known = recent.filter(|&(last, _)| last == spawn);
        recent.insert(known.unwrap_or_else(|| (spawn, self.holders.root(Step::Entities(with_first_copy(spawn)))))).1
    }

    fn count_entities(&mut self) {
        let (mut recent, bytes) = (None, world::bytes_per_entity() as u64);
        world::each_spawn(&mut |spawn| {
            let path = self.entities_path(&mut recent, *spawn);
            let row = self.row(path, *spawn & ROW_BITS, BlockRole::Entity);
            self.tallies[row] += Tally::of_one(Header(*spawn), bytes);
            *spawn = sketched(Header(*spawn), flag::SKETCHED).0;
        });
    }

    fn count_outside<const EXACT: bool>(&mut self) {
        outside::each_account(|account, amount| {
            if EXACT || account.what != outside::Use::Entities {
                let site = with_first_copy(account.site as u64);
                let path = self.holders.root(Step::Outside(account.what, site));
                let row = self.row(path, site | account.stamp, BlockRole::Outside(account.what));
                let (blocks, bytes) = (amount.blocks as u64, amount.bytes as u64);
                self.tallies[row] += Tally { blocks, bytes, lasting: blocks, veterans: blocks, length: bytes };
            }
        });
    }

    /// Lists a state or a component's row, which is in no block.
    fn reach_static(&mut self, object: usize, path: Path) {
        // SAFETY: states, and rows that hold references, have headers.
        let row = self.row(path, unsafe { Header::of(object) }.0 & ROW_BITS, BlockRole::Object);
        self.queue.push((object..object, row));
    }

    fn reach_root<const EXACT: bool>(&mut self, reference: usize, step: Step) {
        let path = self.holders.root(step);
        self.reach::<EXACT>(reference, path);
    }

    #[inline(always)]
    fn reach<const EXACT: bool>(&mut self, reference: usize, path: Path) {
        let Some((block, row)) = self.count::<EXACT>(reference, path) else { return };
        let object = block.start() + HEADER_BYTES;
        match self.rows[row].layout {
            Layout::Plain => {}
            // SAFETY: a heap string has its length in the high half of its first word.
            Layout::Text => self.tallies[row].length += unsafe { Header::of(object + HEADER_BYTES) }.0 >> 32,
            // SAFETY: the object is a slice.
            Layout::Slice => self.reach_buffer::<EXACT>(unsafe { (object as *const Slice).read() }, path),
            Layout::Fields { leaves, others: [] } if !EXACT => self.measure_leaves(object, leaves),
            Layout::Fields { .. } | Layout::Elements(..) => self.queue.push((object..block.end(), row)),
        }
    }

    /// Leaves are most of many a heap, and only their lengths matter unless they get long.
    #[inline(always)]
    fn measure_leaves(&mut self, object: usize, leaves: &[Link]) {
        for link in leaves {
            // SAFETY: the object's type has a reference there.
            let leaf = unsafe { read_word(object + link.offset) };
            if Page::of(leaf).is_none() {
                continue;
            }
            // SAFETY: a field of a slice type holds a slice, and a string in a page has a word before it.
            let length = unsafe {
                match link.element_bytes {
                    0 => Header::of(leaf).0 >> 32,
                    _ => (*(leaf as *const Slice)).len.into(),
                }
            };
            let path = &self.paths[link.path.index()];
            let is_suspect = link.holds_records && path.is_worth_visiting(length);
            let (header, row) = path.recent[usize::from(link.element_bytes != 0)];
            let tally = &mut self.tallies[row];
            if header == 0 || is_suspect || length >= SHORT_LEAF || tally.blocks.is_multiple_of(LEAVES_PER_LOOK) {
                self.reach_rarely(leaf, link.path);
            } else {
                let bytes = length * link.element_bytes.max(1) + LEAF_OVERHEAD;
                (tally.blocks, tally.bytes, tally.length) =
                    (tally.blocks + 1, tally.bytes + bytes, tally.length + length);
            }
        }
    }

    #[inline(never)]
    fn reach_rarely(&mut self, reference: usize, path: Path) {
        self.paths[path.index()].is_leaf = true;
        self.reach::<false>(reference, path);
    }

    /// A buffer is held by whatever holds its slice.
    #[inline(always)]
    fn reach_buffer<const EXACT: bool>(&mut self, slice: Slice, path: Path) {
        let Some((block, row)) = self.count::<EXACT>(slice.buffer as usize, path) else { return };
        let (first, len) = (slice.buffer as usize, u64::from(slice.len));
        self.tallies[row].length += len;
        match self.rows[row].layout {
            Layout::Elements(_, Some(each)) if !EXACT && !self.paths[path.index()].is_worth_visiting(len) => {
                self.tallies[row].bytes += len * each
            }
            // A view has no capacity, and keeps all of its buffer alive.
            Layout::Elements(..) if !EXACT && slice.capacity > 0 => {
                self.queue.push((first..first + len as usize * 8, row))
            }
            Layout::Elements(..) => self.queue.push((first..block.end(), row)),
            _ => {}
        }
    }

    /// Tallies the heap block that `reference` leads into, if this walk has not yet.
    #[inline(always)]
    fn count<const EXACT: bool>(&mut self, reference: usize, path: Path) -> Option<(Block, usize)> {
        let block = Block::lasting(reference)?;
        let object = block.start() + HEADER_BYTES;
        // SAFETY: a root reaches the block, so it holds a whole object.
        let header = unsafe { Header::of(object) };
        if EXACT {
            let seen = self.seen.entry((block.page.start.get(), block.index / 64)).or_default();
            let bit = 1 << (block.index % 64);
            (std::mem::replace(seen, *seen | bit) & bit == 0).then_some(())?;
        } else {
            let stamp = flag::SKETCH_STAMPS[self.sketches % 2];
            (!header.has(stamp)).then_some(())?;
            // SAFETY: only flags change.
            unsafe { sketched(header, stamp).write(object) };
        }
        let row = self.row(
            path,
            header.0 & ROW_BITS,
            if header.has(flag::BUFFER) { BlockRole::Buffer } else { BlockRole::Object },
        );
        self.tallies[row] += Tally::of_one(header, block.bytes() as u64);
        Some((block, row))
    }

    fn drain<const EXACT: bool>(&mut self) {
        let mut next = 0;
        while let Some((words, row)) = self.queue.get(next).cloned() {
            next += 1;
            match self.rows[row].layout {
                Layout::Fields { leaves, others } => {
                    if !EXACT {
                        self.measure_leaves(words.start, leaves);
                    }
                    for link in others.iter().chain(if EXACT { leaves } else { &[] }) {
                        // SAFETY: the object's type has a reference there.
                        self.reach::<EXACT>(unsafe { read_word(words.start + link.offset) }, link.path);
                    }
                }
                Layout::Elements(path, _) => {
                    // SAFETY: the words are a buffer of references, and a walk changes only headers.
                    for &Reference(reference) in unsafe { table(words.start as *const Reference, words.len() / 8) } {
                        self.reach::<EXACT>(reference, path);
                    }
                }
                Layout::Plain | Layout::Text | Layout::Slice => {}
            }
        }
        self.queue.clear();
    }

    #[inline(always)]
    fn row(&mut self, path: Path, header: u64, part: BlockRole) -> usize {
        match self.paths.get(path.index()).map(|path| path.recent[usize::from(part == BlockRole::Buffer)]) {
            Some((recent, row)) if recent == header => row,
            _ => self.find_row(path, header, part),
        }
    }

    #[inline(never)]
    fn find_row(&mut self, path: Path, header: u64, part: BlockRole) -> usize {
        let row = self.row_numbers.get(&(path, header)).copied().unwrap_or_else(|| self.meet(path, header, part));
        self.paths[path.index()].recent[usize::from(part == BlockRole::Buffer)] = (header, row);
        row
    }

    /// The row for a header that is new under this path.
    #[cold]
    fn meet(&mut self, path: Path, own: u64, part: BlockRole) -> usize {
        let header = with_first_copy(own);
        let row = *self.row_numbers.entry((path, header)).or_insert(self.rows.len());
        self.row_numbers.insert((path, own), row);
        if row == self.rows.len() {
            let is_in_memory = matches!(part, BlockRole::Object | BlockRole::Buffer);
            let layout = if is_in_memory { self.layout(path, Header(header)) } else { Layout::Plain };
            self.rows.push(Row { path, maker: Maker { header, part }, layout });
            self.tallies.push(Tally::default());
            self.paths.resize(self.holders.count(), PathState::default());
        }
        row
    }

    #[cold]
    fn layout(&mut self, path: Path, header: Header) -> Layout {
        if header.has(flag::STRING) {
            return Layout::Text;
        }
        // SAFETY: the header is that of a live object, whose site has a type; a buffer's is its slice's.
        unsafe {
            let ty = &*header.site().ty;
            match header.references() {
                _ if header.has(flag::BUFFER) => {
                    let element = &*ty.inner;
                    let elements =
                        || Layout::Elements(self.holders.extend(path, Step::Element(ty)), plain_record_bytes(element));
                    element.kind.is_reference().then(elements).unwrap_or(Layout::Plain)
                }
                _ if ty.kind == TypeKind::Slice => Layout::Slice,
                References::Fields([]) | References::Elements => Layout::Plain,
                References::Fields(_) => {
                    let fields = table(ty.fields, ty.field_count as usize)
                        .iter()
                        .filter(|field| (*field.ty).kind.is_reference());
                    let (mut leaves, mut others) = (Vec::new(), Vec::new());
                    for &Field { ty: held, offset, .. } in fields {
                        let element = (*held).inner.as_ref().filter(|_| (*held).kind == TypeKind::Slice);
                        let record_bytes = element.and_then(plain_record_bytes);
                        let number = element.filter(|element| !element.kind.is_reference());
                        let element_bytes = number
                            .map(|number| number.size.into())
                            .or(record_bytes.map(|bytes| bytes + 8))
                            .unwrap_or(0);
                        let link = Link {
                            offset,
                            path: self.holders.extend(path, Step::Field(ty, offset as u32)),
                            element_bytes,
                            holds_records: record_bytes.is_some(),
                        };
                        if element_bytes > 0 || (*held).kind == TypeKind::String { &mut leaves } else { &mut others }
                            .push(link);
                    }
                    // Rows last for the whole run.
                    Layout::Fields { leaves: leaves.leak(), others: others.leak() }
                }
            }
        }
    }
}

/// The size of a block, if the type is a record with no references.
fn plain_record_bytes(ty: &Type) -> Option<u64> {
    let is_plain = ty.kind == TypeKind::Record && ty.reference_count == 0;
    is_plain.then(|| (HEADER_BYTES as u64 + u64::from(ty.size)).next_multiple_of(8))
}

impl PathState {
    /// Which sites made a list's records matters only if the list may be leaking.
    fn is_worth_visiting(&self, len: u64) -> bool {
        len.max(self.length) <= FEW_RECORDS || self.records_set >= SUSPECT_RECORDS
    }
}
