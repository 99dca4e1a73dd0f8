//! The last step: makes the abstract operations concrete.
//!
//! Functions only call operations. `operations.ll` defines each against fencert's layouts, and LLVM inlines them. A
//! debug build leaves them as calls, which is less code to compile.

use std::fmt::{self, Display, Formatter};
use std::mem::offset_of;
use std::sync::LazyLock;

use fence_abi::*;
use fence_schema::meter::Meter;

use crate::operand::put;
use crate::program::{Program, home};

macro_rules! operations {
    ($($counter:literal: $($variant:ident = $name:literal),*;)*) => {
        #[derive(Clone, Copy)]
        pub enum Operation { $($($variant,)*)* }

        /// Each one's name, and the counter of `--stats` that it adds to.
        const OPERATIONS: &[(&str, &str)] = &[$($((concat!("@fence.", $name, "("), $counter),)*)*];
    };
}

operations! {
    "null checks": NotNull = "not_null";
    "bounds checks": Element = "element", Byte = "byte", Range = "range", View = "view", Truncate = "truncate";
    "division checks": Divisor32 = "divisor32", Divisor64 = "divisor64";
    "stack checks": CheckStack = "check_stack", Descend = "descend";
    "allocations": New = "new", List = "list", Zeros = "zeros", Keep = "keep", DraftClose = "draft_close", FromC = "from_c";
    "recycling stores": WasMadeAt = "was_made_at";
    "pushes": Push = "push", PushIf = "push_if";
    "write barriers": Barrier = "barrier", ListBarrier = "list_barrier";
    "GC frame pushes": PushFrame = "push_frame";
    "GC frame pops": PopFrame = "pop_frame";
    "GC frame slots": Slot = "slot";
    "safepoints": Due = "due";
    "declared regions": Declare = "declare";
    "tagged calls": Tag = "tag";
    "other operations": Restamp = "restamp", Cap = "cap", Uncap = "uncap", CheckCap = "check_cap",
        Ascend = "ascend",
        PrefetchLink = "prefetch_link", PrefetchChains = "prefetch_chains",
        HasRoom = "has_room", Disown = "disown", AskForRow = "ask_for_row",
        Code = "code", Len = "len", Data = "data", DataOrNull = "data_or_null",
        TextLen = "text_len", TextEqual = "text_equal", DraftOpen = "draft_open", DraftRoom = "draft_room",
        DraftBytes = "draft_bytes", DraftInt = "draft_int",
        Entities = "entities", Version = "version", Presence = "presence", RowAt = "row_at", Row = "row", Has = "has",
        SetHas = "set_has";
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
}

/// Its name and the bracket after it.
impl Display for Operation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(OPERATIONS[*self as usize].0)
    }
}

pub fn count<'a>(tallies: impl Iterator<Item = &'a Tally>, meter: &mut Meter) {
    let mut total = Tally::default();
    tallies.for_each(|tally| total.add(tally));
    OPERATIONS.iter().zip(total.0).for_each(|(&(_, counter), calls)| meter.count(counter, calls as usize));
}

/// The metadata that `operations.ll` defines for functions too.
pub mod tag {
    pub const UNLIKELY: &str = ", !prof !10";
    pub const LIKELY: &str = ", !prof !11";
    pub const ROLLED: &str = ", !llvm.loop !47";
    pub const WORD_ALIGNED: &str = "!14";
    pub const STORAGE: &str = "!17";
    pub const ROOT: &str = "!20";
    pub const HEADER: u32 = 22;
    pub const GLOBAL: u32 = 26;
    /// A variant's tag, or a closure's code.
    pub const KIND: u32 = 28;
}

/// The paragraphs of `operations.ll`, with the layouts filled in.
static PARAGRAPHS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let context = |offset: usize| format!("getelementptr (i8, ptr @fence_context, i64 {offset})");
    let mut words = vec![
        ("CURSOR", context(offset_of!(Context, arena.cursor))),
        ("LIMIT", context(offset_of!(Context, arena.limit))),
        ("DRAFT_LIMIT", context(offset_of!(Context, draft_limit))),
        ("TOP", context(offset_of!(Context, top))),
        ("POLL", context(offset_of!(Context, poll))),
        ("STAMP", context(offset_of!(Context, stamp))),
        ("STACK_LIMIT", context(offset_of!(Context, stack_limit))),
        ("CALLS_LEFT", context(offset_of!(Context, calls_left))),
        ("ENTITIES", context(offset_of!(Context, entities))),
        ("VERSION", context(offset_of!(Context, world_version))),
        ("POOLS", context(offset_of!(Context, pools))),
        ("NO_BUFFER", format!("getelementptr (i8, ptr @fence_no_buffer, i64 {HEADER_BYTES})")),
    ];
    let numbers = [
        ("BUMP_BYTES", size_of::<Bump>()),
        ("BUMP_LIMIT", offset_of!(Bump, limit)),
        ("FRAME_BYTES", size_of::<GcFrame>()),
        ("FRAME_COUNT", offset_of!(GcFrame, count)),
        ("SLICE_BYTES", size_of::<Slice>()),
        ("LEN", offset_of!(Slice, len)),
        ("CAPACITY", offset_of!(Slice, capacity)),
        ("BUFFER", offset_of!(Slice, buffer)),
        ("CHUNKS", offset_of!(Column, chunks)),
        ("CHUNK_ROWS", CHUNK_ROWS),
        ("HEADER", HEADER_BYTES),
        ("SLACK", TEXT_SLACK),
        ("SMALL_NUMBERS", SMALL_NUMBERS),
        ("WATCHED", WATCHED as usize),
        ("DECLARED", DECLARED as usize),
        ("HEAP", HEAP as usize),
        ("OWNED", OWNED as usize),
        ("TEXT", TEXT as usize),
        ("CAPPED", CAPPED as usize),
        ("IN_HEAP", home::HEAP as usize),
        ("IN_LOAN", home::LENT as usize),
        ("STOP_NULL", Stop::Null as usize),
        ("STOP_INDEX", Stop::Index as usize),
        ("STOP_VIEW", Stop::View as usize),
        ("STOP_SIZE", Stop::NegativeSize as usize),
        ("STOP_ENTITY", Stop::Entity as usize),
        ("STOP_ZERO", Stop::DivisionByZero as usize),
        ("STOP_OVERFLOW", Stop::DivisionOverflow as usize),
        ("STOP_STACK", Stop::StackOverflow as usize),
    ];
    words.extend(numbers.map(|(word, number)| (word, number.to_string())));
    let lines = include_str!("operations.ll").lines().filter(|line| !line.trim_start().starts_with(';'));
    let fill = |text: String, (word, value): &(&str, String)| text.replace(&format!("<{word}>"), value);
    words.iter().fold(lines.collect::<Vec<_>>().join("\n"), fill).split("\n\n").map(String::from).collect()
});

const _: () = assert!(
    offset_of!(Bump, cursor) + offset_of!(GcFrame, previous) + offset_of!(Slice, data) + offset_of!(Column, bits) == 0,
    "operations.ll reads these fields with no offset"
);

/// Defines the operations that `used` counts, those that they call, and what every module needs.
pub fn define(program: &Program, used: &Tally, out: &mut String) {
    let local = if program.options.dev { "" } else { "dso_local" };
    let stamps = if program.survey.declares || program.tags_calls() { "true" } else { "false" };
    let mut called: String =
        OPERATIONS.iter().zip(used.0).filter(|&(_, calls)| calls > 0).map(|(row, _)| row.0).collect();
    // An operation calls only those below it.
    for paragraph in PARAGRAPHS.iter() {
        let name = paragraph.find("@fence.").and_then(|start| paragraph[start..].split_inclusive('(').next());
        if name.is_none_or(|name| called.contains(name)) {
            put!(*out, "{}\n", paragraph.replace("<LOCAL>", local).replace("<STAMPS>", stamps));
            called.push_str(paragraph);
        }
    }
    for Helper { name, params, result } in HELPERS {
        let attributes = match *name {
            // The census and the coverage report read the program's memory as the run ends.
            "fence_stop" => " cold noreturn",
            "fence_frame_block" | "fence_heap_block" | "fence_heap_row" | "fence_safepoint" | "fence_barrier"
            | "fence_draft_room" | "fence_cap_set" => " cold",
            "fence_text_len" | "fence_text_equal" => " readonly willreturn",
            "fence_write_int" | "fence_write_long" | "fence_write_float" | "fence_write_double" => {
                " argmemonly willreturn"
            }
            _ => "",
        };
        // What is off the usual path should not keep a function from being inlined.
        let cheap = if attributes.contains("cold") { " \"call-inline-cost\"=\"0\"" } else { "" };
        put!(*out, "declare {} @{name}({}) nounwind{attributes}{cheap}\n", result.unwrap_or("void"), params.join(", "));
    }
}

/// Whether [`define`] declares this C function.
pub fn declares(symbol: &str) -> bool {
    HELPERS.iter().any(|helper| helper.name == symbol) || PARAGRAPHS[0].contains(&format!(" @{symbol}("))
}
