//! The abstract operations that functions call, and what else they share with `operations.ll`.

use std::fmt::{self, Display, Formatter};

macro_rules! operations {
    ($($counter:literal: $($variant:ident = $name:literal),*;)*) => {
        #[derive(Clone, Copy)]
        pub enum Operation { $($($variant,)*)* }

        /// Each operation's name, and the counter of `--stats` that it adds to.
        const OPERATIONS: &[(&str, &str)] = &[$($((concat!("@fence.", $name), $counter),)*)*];
    };
}

operations! {
    "null checks": NotNull = "not_null";
    "bounds checks": Element = "element", Byte = "byte", Range = "range", Within = "within", View = "view", Truncate = "truncate";
    "division checks": Divisor32 = "divisor32", Divisor64 = "divisor64";
    "stack checks": CheckStack = "check_stack", Descend = "descend", MayNest = "may_nest";
    "allocations": New = "new", List = "list", Zeros = "zeros", Keep = "keep", DraftClose = "draft_close", FromC = "from_c";
    "recycling stores": WasMadeAt = "was_made_at";
    "appends in place": DraftAppend = "draft_append";
    "late strings": Defer = "defer";
    "packed keys": PackedText = "packed_text", LayText = "lay_text";
    "inlined natives": TextWord = "text_word", TextMatches = "text_matches", FirstBytes = "first_bytes",
        TrailingZeros = "trailing_zeros", TextsAreManaged = "texts_are_managed", Same = "same",
        GetBits = "get_bits", PutBits = "put_bits", EntityCount = "entity_count", PresentAround = "present_around",
        KeptHash = "kept_hash", KeepHash = "keep_hash", ListedColumn = "listed_column", ListedOffset = "listed_offset",
        RowInt = "row_int", SetRowInt = "set_row_int", FirstEqualByte = "first_equal_byte";
    "pushes": Push = "push", PushIf = "push_if";
    "write barriers": Barrier = "barrier", ListBarrier = "list_barrier";
    "GC frame pushes": PushFrame = "push_frame";
    "GC frame pops": PopFrame = "pop_frame";
    "GC frame slots": Slot = "slot";
    "safepoints": Due = "due";
    "declared regions": Declare = "declare";
    "tagged calls": Tag = "tag";
    "rewinds of the arena": Rewind = "rewind";
    "other operations": ArenaMark = "arena_mark", Stamp = "stamp", Restamp = "restamp",
        Cap = "cap", Uncap = "uncap", CheckCap = "check_cap",
        CallsLeft = "calls_left", SetCallsLeft = "set_calls_left",
        PrefetchLink = "prefetch_link", PrefetchChains = "prefetch_chains",
        LateHome = "late_home", Promote = "promote", Reserve = "reserve", Room = "room", SetLen = "set_len", Signs = "signs",
        HasRoom = "has_room", Own = "own", Disown = "disown", DisownText = "disown_text", AskForRow = "ask_for_row",
        Code = "code", Len = "len", Data = "data", DataOrNull = "data_or_null",
        TextOrEmpty = "text_or_empty", TextLen = "text_len", TextEqual = "text_equal", TextIs = "text_is",
        DraftOpen = "draft_open", DraftRoom = "draft_room",
        DraftBytes = "draft_bytes", DraftInt = "draft_int", DraftAfter = "draft_after", DropRoom = "drop_room", Settle = "settle",
        MayPack = "may_pack", CountDigits = "count_digits", Digits = "digits", ShortBytes = "short_bytes", IsInRange = "is_in_range",
        Entities = "entities", Version = "version", Presence = "presence", RowAt = "row_at", Row = "row", Has = "has",
        RowOrNull = "row_or_null", SetHas = "set_has", Claim = "claim", NextFilled = "next_filled";
}

/// How often each operation is called.
pub struct Tally([u32; OPERATIONS.len()]);

impl Default for Tally {
    fn default() -> Self {
        Self([0; OPERATIONS.len()])
    }
}

impl Tally {
    pub fn note(&mut self, operation: Operation) {
        self.0[operation as usize] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more);
    }

    /// The counter of `--stats` that each operation adds to, and how much.
    pub fn counters(&self) -> impl Iterator<Item = (&'static str, usize)> {
        OPERATIONS.iter().zip(self.0).map(|(&(_, counter), calls)| (counter, calls as usize))
    }

    pub fn names_called(&self) -> impl Iterator<Item = &'static str> {
        OPERATIONS.iter().zip(self.0).filter(|&(_, calls)| calls > 0).map(|(&(name, _), _)| name)
    }
}

impl Display for Operation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(OPERATIONS[*self as usize].0)
    }
}

/// The metadata that `operations.ll` defines for functions too.
pub mod tag {
    pub const DEBUG_UNIT: &str = "!0";
    pub const UNLIKELY: &str = ", !prof !10";
    pub const LIKELY: &str = ", !prof !11";
    pub const ROLLED: &str = ", !llvm.loop !47";
    pub const UNROLLED: &str = ", !llvm.loop !55";
    pub const SIXTEEN_WIDE: &str = ", !llvm.loop !57";
    pub const WORD_ALIGNED: &str = "!14";
    pub const STORAGE: &str = "!17";
    pub const ROOT: &str = "!20";
    pub const HEADER: u32 = 22;
    pub const GLOBAL: u32 = 26;
    /// A variant's tag, or a closure's code.
    pub const KIND: u32 = 28;
    /// The header and tag of a record that lies in its slice, which growing that slice copies.
    pub const INLINE_HEADER: u32 = 54;
}

/// The values of the hidden argument by which a caller places one outlet.
pub mod home {
    pub const FRAME: i64 = 0;
    pub const HEAP: i64 = 1;
    /// In the storage that the next argument points to. Its low bit is `FRAME`'s, for a site that cannot use a loan.
    pub const LENT: i64 = 2;
    /// In the arena, until a store copies the string to the heap.
    pub const LATE: i64 = 4;
}
