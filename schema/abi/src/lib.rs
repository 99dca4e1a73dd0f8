//! What compiled code and fencert agree on: the layout of objects and tables, and the helpers that code calls.
//!
//! Invariant: neither side spells a layout or a signature of its own. `fence-emit` takes offsets and declarations from
//! here, and fencert is checked against [`with_helpers`] when it is compiled. The prelude is checked against the
//! table of [`natives`].
//!
//! # Objects
//!
//! A reference is the address of an object's first field. The word before it is the header: the address of a [`Site`],
//! plus the flags below. The rest of its top two bytes is zero at birth, and is the runtime's own.
//!
//! | object | after the header |
//! | --- | --- |
//! | record | its fields, in order and aligned as in C; a `bool` takes 4 bytes |
//! | variant | a 4-byte tag, then its fields |
//! | closure | the address of its code, then its captures |
//! | slice | a [`Slice`], and off the heap perhaps its first elements |
//! | string | its bytes and a zero. The word before it is not a header but [`TEXT`], with the length in its high half. On the heap, the header comes before that word |
//!
//! A reference may also lead to static memory, to a component's row, or (with `unsafe`) to raw memory or the inside of
//! a heap object. So the collector goes by the address, and reads a header only in the heap, the arena or the stack.
//! [`TEXT_SLACK`] bytes from any address within a managed string can be read.
//!
//! # Safepoints
//!
//! No helper collects, except [`with_helpers`]' `fence_safepoint`. An allocation that finds a collection due sets
//! [`Context::poll`], and code tests that in each loop and recursion that can make garbage. Around a call that can
//! collect, code links a [`GcFrame`] that holds exactly the references that it still needs. They may lead to objects on
//! the stack or in the arena, which the collector traces like any other, so dead ones are never read.
//!
//! A `frame` object that spills is never [`WATCHED`] or [`HEAP`]. It may point into the arena and the stack, so every
//! collection traces it afresh. Like the arena, it is dead when the frame ends.

pub mod dev;
mod helpers;
pub mod keys;
pub mod natives;
pub mod recording;
mod target;
pub mod web;

use std::ffi::c_char;

pub use helpers::{HELPERS, Helper, Scalar};
pub use target::{Described, Form, Formed, Struct, Target};

/// Header flag: a store of a reference into this object must call `fence_barrier`. States, and rows that hold
/// references, are born with it. Code leaves the test out for an object made since the last safepoint.
pub const WATCHED: u64 = 1;
/// Header flag: it was made on purpose, and the fence does not count it.
pub const DECLARED: u64 = 2;
/// Header flag: its placement is `heap`.
pub const HEAP: u64 = 4;
/// Marks the length word of a string, and no header.
pub const TEXT: u64 = 8;
/// In the length word of a string in the arena: a store must copy it to the heap. The header of that copy follows it.
pub const LATE_TEXT: u64 = 16;
/// In a string's length word: only the field or element that it was stored in refers to it, so it may grow in place.
pub const OWNED_TEXT: u64 = 2;
/// The rest of that word's low half is 0, or the string's [`keys::hash`]. A literal is born with it.
pub const TEXT_HASH_SHIFT: u32 = 5;
/// Header flag: only the field or element that this record was stored in refers to it, so a store there may write over it.
pub const OWNED: u64 = 1 << 62;
/// Header flag: a string follows, with its length word first.
pub const STRING: u64 = 1 << 57;
/// Header flag: a field with a `@max` holds this slice, so a push must call `fence_cap_check`.
pub const CAPPED: u64 = 1 << 61;
/// The bits of a header that hold the address of its site.
pub const SITE_MASK: u64 = 0x0000_FFFF_FFFF_FFF0;
/// The bits of a heap object's header that hold the tag of the [`Call`] that it was made in, or 0.
pub const TAG_SHIFT: u32 = 48;
pub const TAG_MASK: u64 = 0x7F << TAG_SHIFT;

pub const HEADER_BYTES: usize = 8;
/// What a reference takes in an object or a slice, and what a [`Slice`] takes. A narrower target leaves the rest unused,
/// so that every target counts the same bytes, collects at the same moments and reaches the same verdicts.
pub const REFERENCE_BYTES: usize = 8;
pub const SLICE_BYTES: usize = 24;
pub const TEXT_SLACK: usize = 32;
/// A key that the runtime remembers is made of at most so many strings and `int`s, besides literals.
pub const KEY_PARTS: usize = 3;
/// The most bytes that the text of any number takes.
pub const NUMBER_TEXT_BYTES: usize = 32;

/// The depth at which a recursion overflows. It is counted in calls, since the bytes of a call differ from build to build.
pub const MOST_NESTED_CALLS: u64 = 1_500_000;

/// The length of `fence_small_numbers`. Each entry is a number's digits, with their count in its fourth byte.
pub const SMALL_NUMBERS: usize = 1099;
/// The first of them. Each takes at most three bytes.
pub const LEAST_SMALL_NUMBER: i32 = -99;

/// The block sizes of the heap's pools, header included.
pub const SIZE_CLASSES: [usize; 32] = [
    16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 640, 768, 896, 1024, 1280,
    1536, 1792, 2048, 2560, 3072, 4096, 5120, 8192,
];

/// The pool for a block of `bytes`, unless it is a big object.
pub fn size_class(bytes: usize) -> Option<usize> {
    let class = SIZE_CLASSES.partition_point(|&size| size < bytes);
    (class < SIZE_CLASSES.len()).then_some(class)
}

/// Free memory that code takes blocks from: if `cursor + size <= limit`, the block is at `cursor`. Blocks are 8-byte
/// aligned and hold anything, so code writes every field.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bump {
    pub cursor: *mut u8,
    pub limit: *mut u8,
}

/// The runtime's state that code reads inline. fencert defines it as `fence_context`.
#[repr(C)]
pub struct Context {
    /// Empty while `frame` objects spill.
    pub arena: Bump,
    /// Where the room of the open draft ends. A draft is a string being written. It starts a word past the arena's cursor,
    /// with the arena's limit, until `fence_draft_room` moves it. Nothing allocates while one is open.
    pub draft_limit: *mut u8,
    /// The newest linked frame, or null.
    pub top: *const GcFrame,
    /// Not 0 when a collection is due.
    pub poll: u64,
    /// What is added to the header of each heap object: [`DECLARED`] while `@alloc_ok` code runs, and a call's tag.
    pub stamp: u64,
    /// A recursive function whose frame lies below this stops with a stack overflow.
    pub stack_limit: usize,
    /// How many more recursive calls may nest. It starts at [`MOST_NESTED_CALLS`].
    pub calls_left: u64,
    /// How many entity ids were ever made. Every column covers them, up to a whole word of presence bits.
    pub entities: u64,
    /// Changes whenever a presence bit or `entities` does, which tells a running query to look again.
    pub world_version: u64,
    pub pools: [Bump; SIZE_CLASSES.len()],
    /// The runtime knows that the arena's cursor has been this far in this frame. Code rewinds from further on only by a call.
    pub arena_peak: *mut u8,
}

/// An element of a slice of references.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Reference(pub usize);

const _: () = assert!(size_of::<Reference>() == REFERENCE_BYTES && size_of::<Slice>() <= SLICE_BYTES);

/// `count` references follow it, each possibly null.
#[repr(C)]
pub struct GcFrame {
    pub previous: *const GcFrame,
    pub count: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slice {
    pub data: *mut u8,
    pub len: u32,
    /// A view's is 0, so that a push gives it storage of its own.
    pub capacity: u32,
    /// The object that holds the elements: the parent for the write barrier, and what keeps them alive. It is
    /// `fence_no_buffer + 8` when there is none, or they are in the arena or on the stack.
    ///
    /// In a `heap` buffer every element that is not in use is null. In any other they may hold anything, so those
    /// elements are traced through the slice, from `data` for `len`.
    pub buffer: *mut u8,
}

/// A function and one of its source files.
#[repr(C)]
pub struct Origin {
    pub function: *const c_char,
    pub file: *const c_char,
    /// The function's number in [`Call`], which no other function has.
    pub id: u64,
}

/// All the calls of one function by another, for a leak report to name.
#[repr(C)]
pub struct Call {
    pub callee: u64,
    pub caller: u64,
    /// Null if the user did not write the caller.
    pub caller_name: *const c_char,
    /// What is in the headers of the heap objects that are made during them; 0 if they have no tag of their own.
    pub tag: u64,
}

/// What the compiler can tell of how big one holder gets.
#[repr(C)]
pub struct Bound {
    /// `Record.field`, or the name of a module-level variable or a model.
    pub holder: *const c_char,
    pub kind: BoundKind,
    pub most: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BoundKind {
    /// The field has a `@max`.
    Capped,
    /// Code that changes it compares its size with `most`.
    Limited,
    /// Frames add to it, and nothing takes from it.
    OnlyGrows,
}

/// A line of source that allocates, or that a native may blame.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Site {
    /// The object's type, or for growth the slice's; null where nothing is allocated.
    pub ty: *const Type,
    /// Null in [`Type::site`].
    pub origin: *const Origin,
    pub line: u32,
    pub kind: SiteKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SiteKind {
    /// A record, variant, closure or slice.
    New,
    Grow,
    Concat,
    /// `string(n)`.
    Number,
    Substring,
    Keep,
    /// A call of a native or of the prelude.
    Call,
}

/// Describes a type, or one variant or closure of it. There is one for each, so addresses tell them apart.
#[repr(C)]
pub struct Type {
    /// What the header names when no line is needed: on the stack, in the arena, in a row, or in static memory.
    pub site: Site,
    pub name: *const c_char,
    /// A slice's element, a variant's enum, or a closure's function type; else null.
    pub inner: *const Type,
    pub fields: *const Field,
    /// The offsets of the fields that are references.
    pub references: *const u32,
    /// An enum's, by tag.
    pub variants: *const *const Type,
    /// The one object of a variant with no fields; else null.
    pub constant: *const u8,
    pub kind: TypeKind,
    /// The bytes of an object without its header, or of a number or by-value aggregate; else 8.
    pub size: u32,
    pub field_count: u32,
    pub reference_count: u32,
    pub variant_count: u32,
    /// A variant's. For a slice, [`SLIDES`], or 0, or else the bytes of each record that it holds in place.
    pub tag: u32,
    /// What tells a record or variant from its namesakes, such as `shop.Item`. Null if its name does.
    pub symbol: *const c_char,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum TypeKind {
    Bool,
    Byte,
    Int,
    Long,
    Fixed,
    Float,
    Double,
    Value,
    String,
    Pointer,
    Record,
    State,
    Enum,
    Variant,
    Slice,
    Func,
    Closure,
}

/// The `tag` of a type of slice whose elements nothing else has the address of.
pub const SLIDES: u32 = 1;

impl Type {
    /// For a slice whose elements are whole records, each with its header, the bytes of one.
    #[inline(always)]
    pub fn inline_bytes(&self) -> Option<usize> {
        (self.tag > SLIDES).then_some(self.tag as usize)
    }
}

impl TypeKind {
    pub fn is_reference(self) -> bool {
        self as u32 >= Self::String as u32
    }
}

#[repr(C)]
pub struct Field {
    pub name: *const c_char,
    pub ty: *const Type,
    pub offset: usize,
}

pub const CHUNK_ROWS: usize = 1024;
/// With no more columns than this, a despawn is quicker to go through all than through its claims. Then only
/// those whose rows hold references are claimed.
pub const FEW_COLUMNS: usize = 16;

/// One presence bit for each entity, and for a component its rows. The program defines these, and fencert fills them.
#[repr(C)]
pub struct Column {
    /// Entity `e` is bit `e % 64` of word `e / 64`. A dead entity has no bit set in any column.
    pub bits: *mut u64,
    /// A bit for each of those words, which is set if the word is not 0, and may be if it is. The first column's mean nothing.
    pub filled: *mut u64,
    /// Entity `e`'s row is at `chunks[e / CHUNK_ROWS] + e % CHUNK_ROWS * stride`, and never moves. A row has a header
    /// only if it holds references, and that is 0 until it is first claimed.
    pub chunks: *mut *mut u8,
    pub name: *const c_char,
    /// Null for a model, and for the first column, which is present on every live entity.
    pub ty: *const Type,
    pub stride: usize,
    /// Entity `e` has claimed the column if `claims[e]` has this bit. It must do so as its presence bit is set, and
    /// before a reference is stored in its row. If the rows hold references, `fence_row_claim` does it.
    pub claims: *mut u64,
    pub claim_bit: u64,
}

/// A module-level variable.
#[repr(C)]
pub struct Global {
    pub name: *const c_char,
    pub ty: *const Type,
    pub address: *mut u8,
}

/// How often one line ran, under `--coverage`.
#[repr(C)]
pub struct LineCount {
    pub file: *const c_char,
    pub line: u64,
    pub count: *const u64,
}

/// Everything that `fence_start` is told.
#[repr(C)]
pub struct Program {
    pub main: unsafe extern "C" fn() -> i32,
    pub title: *const c_char,
    /// References to the states, whose headers lead to their types.
    pub states: *const *mut u8,
    pub state_count: usize,
    pub globals: *const Global,
    pub global_count: usize,
    pub columns: *const *mut Column,
    pub column_count: usize,
    pub lines: *const LineCount,
    pub line_count: usize,
    /// Sorted by callee.
    pub calls: *const Call,
    pub call_count: usize,
    pub bounds: *const Bound,
    pub bound_count: usize,
    /// 1 if the program calls any of `Mem`'s functions of the frame judge, and if it reads that judge's figures.
    pub calls_frame_judge: u32,
    pub reads_frame_judge: u32,
    /// What a flag or the manifest asked for; each is null if neither did.
    pub fence_mode: *const c_char,
    pub fence_warm: *const c_char,
    pub fence_census: *const c_char,
    /// `fence_window_platform` in a windowed build, and null in a headless one, which so links no window or sound.
    pub platform: Option<unsafe extern "C" fn()>,
    /// `fence_dev_frame` under `--dev`, else null. It is called after each frame's end.
    pub after_frame: Option<unsafe extern "C" fn()>,
}

/// Why `fence_stop` ends the run. Some take the numbers `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stop {
    Null,
    /// Index `a`, length `b`.
    Index,
    /// A view that ends at `a`, of length `b`.
    View,
    /// A size of `a`.
    NegativeSize,
    /// Entity `a`, of `b` ever made.
    Entity,
    DivisionByZero,
    DivisionOverflow,
    StackOverflow,
    /// The runtime's own message, of `b` bytes at address `a`.
    Message,
    OutOfMemory,
}

/// The `producer` of Ludic's DWARF, by which fencert tells it from that of C.
pub const DEBUG_PRODUCER: &str = "Fence";
