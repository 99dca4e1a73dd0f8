//! The last step: makes the abstract operations concrete.
//!
//! Functions only call operations. `operations.ll` defines each against fencert's layouts, and LLVM inlines them. A
//! debug build leaves them as calls, which is less code to compile, and its units share one copy.

use fence_abi::*;
use fence_schema::options::Options;

use crate::ir::{Tally, home, put};

const SOURCE: &str = concat!(include_str!("operations.ll"), "\n", include_str!("natives.ll"));
const WASM_SOURCE: &str = include_str!("operations_wasm.ll");

/// So many nested calls fit on any stack, so a function that counts them does not look at the stack until then.
const SHALLOW_CALLS: u64 = 64;

const _: () = assert!(
    Bump::STRUCT.position("cursor")
        + GcFrame::STRUCT.position("previous")
        + Slice::STRUCT.position("data")
        + Column::STRUCT.position("bits")
        == 0,
    "operations.ll reads these fields with no offset"
);

const _: () = assert!(HEADER_BYTES + SLICE_BYTES == 32, "operations.ll takes a slice from that pool");

/// The paragraphs of `operations.ll`, filled in for one program.
pub struct Lowering {
    /// The start of every module.
    opening: String,
    definitions: Vec<Definition>,
    helpers: String,
}

struct Definition {
    /// With its `@`.
    name: String,
    /// From just after its linkage.
    text: String,
    /// The operations that it calls.
    calls: Vec<usize>,
}

fn word_type(target: Target) -> String {
    format!("i{}", target.pointer_bytes * 8)
}

/// In a program with workers, each thread has a context of its own.
const THREADS: &str = "
@fence_own_context = linkonce_odr hidden thread_local(initialexec) global ptr @fence_context
define linkonce_odr hidden void @fence_set_context(ptr %context) nounwind {
  store ptr %context, ptr @fence_own_context
  ret void
}";

/// The words that stand for the address of a field of the context, and its offset.
fn context_fields(target: Target) -> [(&'static str, u32); 12] {
    [
        ("<CURSOR>", offset!(target, Context, arena) + offset!(target, Bump, cursor)),
        ("<LIMIT>", offset!(target, Context, arena) + offset!(target, Bump, limit)),
        ("<DRAFT_LIMIT>", offset!(target, Context, draft_limit)),
        ("<TOP>", offset!(target, Context, top)),
        ("<POLL>", offset!(target, Context, poll)),
        ("<STAMP>", offset!(target, Context, stamp)),
        ("<STACK_LIMIT>", offset!(target, Context, stack_limit)),
        ("<CALLS_LEFT>", offset!(target, Context, calls_left)),
        ("<ENTITIES>", offset!(target, Context, entities)),
        ("<VERSION>", offset!(target, Context, world_version)),
        ("<ARENA_PEAK>", offset!(target, Context, arena_peak)),
        ("<POOLS>", offset!(target, Context, pools)),
    ]
}

/// Fills in the field of the context that the line with this `number` names, if it names one.
fn address_context(line: &str, number: usize, fields: &[(&str, u32)], has_workers: bool) -> String {
    match fields.iter().find(|(word, _)| line.contains(word)) {
        None => line.into(),
        Some((word, offset)) if has_workers => format!(
            "  %context.{number} = load ptr, ptr @fence_own_context, !tbaa !52\n  \
             %context.{number}.at = getelementptr i8, ptr %context.{number}, i64 {offset}\n{}",
            line.replace(word, &format!("%context.{number}.at"))
        ),
        Some((word, offset)) => line.replace(word, &format!("getelementptr (i8, ptr @fence_context, i64 {offset})")),
    }
}

fn words(target: Target) -> Vec<(&'static str, String)> {
    let mut words = vec![
        ("WORD", word_type(target)),
        ("NARROW", if target.pointer_bytes < 8 { "trunc" } else { "bitcast" }.into()),
        ("NO_BUFFER", format!("getelementptr (i8, ptr @fence_no_buffer, i64 {HEADER_BYTES})")),
    ];
    let layouts = [
        ("BUMP_BYTES", target.size::<Bump>()),
        ("BUMP_LIMIT", offset!(target, Bump, limit)),
        ("FRAME_BYTES", target.size::<GcFrame>()),
        ("FRAME_COUNT", offset!(target, GcFrame, count)),
        ("SLICE_BYTES", SLICE_BYTES as u32),
        ("LEN", offset!(target, Slice, len)),
        ("CAPACITY", offset!(target, Slice, capacity)),
        ("BUFFER", offset!(target, Slice, buffer)),
        ("STRIDE", offset!(target, Column, stride)),
        ("FILLED", offset!(target, Column, filled)),
        ("CLAIMS", offset!(target, Column, claims)),
        ("CLAIM_BIT", offset!(target, Column, claim_bit)),
        ("CHUNKS", offset!(target, Column, chunks)),
    ];
    words.extend(layouts.map(|(word, bytes)| (word, bytes.to_string())));
    let numbers = [
        ("CHUNK_ROWS", CHUNK_ROWS),
        ("HEADER", HEADER_BYTES),
        ("SLACK", TEXT_SLACK),
        ("SMALL_NUMBERS", SMALL_NUMBERS),
        ("DEEP", (MOST_NESTED_CALLS - SHALLOW_CALLS) as usize),
        ("WATCHED", WATCHED as usize),
        ("DECLARED", DECLARED as usize),
        ("HEAP", HEAP as usize),
        ("OWNED", OWNED as usize),
        ("OWNED_TEXT", OWNED_TEXT as usize),
        ("STRING", STRING as usize),
        ("POOL_OF_24", size_class(24).unwrap_or_default()),
        ("POOL_OF_32", size_class(32).unwrap_or_default()),
        ("TEXT", TEXT as usize),
        ("LATE_TEXT", LATE_TEXT as usize),
        ("IN_LATE", home::LATE as usize),
        ("TEXT_HASH_SHIFT", TEXT_HASH_SHIFT as usize),
        ("SMALL_NEGATIVES", -LEAST_SMALL_NUMBER as usize),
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
    words
}

fn for_wasm() -> String {
    let is_replaced =
        |usual: &str| operations_in(usual).next().is_some_and(|name| operations_in(WASM_SOURCE).any(|own| own == name));
    let kept = SOURCE.split("\n\n").filter(|usual| !is_replaced(usual)).map(str::trim_end);
    kept.chain([WASM_SOURCE]).collect::<Vec<_>>().join("\n\n")
}

impl Lowering {
    /// `stamps` says whether anything in the program sets `Context::stamp`.
    pub fn new(target: Target, options: &Options, stamps: bool, has_workers: bool) -> Self {
        // A patch or a binary module is loaded beside a running program. A module never collects, since its host does
        // not know that a call of C may, and has not listed its roots.
        let (is_loaded, is_module) = (options.dev || options.emit_module, options.emit_module);
        let own = [
            ("LOCAL", if is_loaded { "" } else { "dso_local" }.into()),
            ("STAMPS", (stamps || is_module).to_string()),
            ("COLLECTS", (!is_module).to_string()),
            ("HAS_WORKERS", has_workers.to_string()),
            ("THREADS", if has_workers { THREADS } else { "" }.into()),
        ];
        let source = if options.is_wasm() { &for_wasm() } else { SOURCE };
        let (code, fields) =
            (source.lines().filter(|line| !line.trim_start().starts_with(';')), context_fields(target));
        let lines: Vec<_> =
            code.enumerate().map(|(number, line)| address_context(line, number, &fields, has_workers)).collect();
        let fill = |text: String, (word, value): (&str, String)| text.replace(&format!("<{word}>"), &value);
        let text = words(target).into_iter().chain(own).fold(lines.join("\n"), fill);
        let mut paragraphs = text.split("\n\ndefine internal ");
        let opening = paragraphs.next().unwrap_or_default().into();
        let texts = Vec::from_iter(paragraphs);
        let names = Vec::from_iter(texts.iter().filter_map(|text| operations_in(text).next()));
        let definition = |(&text, &name): (&&str, &&str)| {
            let calls = operations_in(text).skip(1).filter_map(|callee| names.iter().position(|&name| name == callee));
            Definition { name: name.into(), text: text.into(), calls: calls.collect() }
        };
        let helpers = declare_helpers().replace("<WORD>", &word_type(target));
        Self { opening, definitions: texts.iter().zip(&names).map(definition).collect(), helpers }
    }

    /// Writes what every module needs, and the operations that `used` counts. Unless the module `imports` those, it gets
    /// their definitions, and those of the operations that they call.
    pub fn supply(&self, used: &Tally, imports: bool, out: &mut String) {
        let called = Vec::from_iter(used.names_called());
        let is_called = |&index: &usize| called.contains(&self.definitions[index].name.as_str());
        let mut pending = Vec::from_iter((0..self.definitions.len()).filter(is_called));
        let mut wanted = vec![false; self.definitions.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut wanted[index], true) && !imports {
                pending.extend(&self.definitions[index].calls);
            }
        }
        put!(*out, "{}\n", self.opening);
        for (Definition { text, .. }, _) in self.definitions.iter().zip(wanted).filter(|&(_, wanted)| wanted) {
            if imports {
                put!(*out, "declare hidden {} nounwind\n", text.split_inclusive(')').next().unwrap_or_default());
            } else {
                put!(*out, "define internal {text}\n");
            }
        }
        out.push_str(&self.helpers);
    }

    /// Every operation, for modules to import. No edit changes this, and the linker drops each one that is not called.
    pub fn module(&self) -> String {
        let mut out = format!("{}\n{}", self.opening, self.helpers);
        for Definition { name, text, .. } in &self.definitions {
            let section = format!(" section \".text.{}\" {{\n", &name[1..]);
            put!(out, "define hidden {}\n", text.replacen(" {\n", &section, 1));
        }
        out
    }

    /// Whether [`Self::supply`] declares this C function.
    pub fn declares(&self, symbol: &str) -> bool {
        HELPERS.iter().any(|helper| helper.name == symbol) || self.opening.contains(&format!(" @{symbol}("))
    }
}

/// The name of each operation that the text defines or calls.
fn operations_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("@fence.").filter_map(|(start, _)| text[start..].split('(').next())
}

fn declare_helpers() -> String {
    let mut out = String::new();
    for Helper { name, params, result } in HELPERS {
        let attributes = match *name {
            // The census and the coverage report read the program's memory as the run ends.
            "fence_stop" => " cold noreturn nomerge",
            "fence_frame_block" | "fence_heap_block" | "fence_heap_row" | "fence_safepoint" | "fence_barrier"
            | "fence_draft_room" | "fence_arena_rewind" | "fence_cap_set" => " cold",
            "fence_text_len" | "fence_text_equal" => " readonly willreturn",
            "fence_write_int" | "fence_write_long" | "fence_write_float" | "fence_write_double" => {
                " argmemonly willreturn"
            }
            _ => "",
        };
        // What is off the usual path should not keep a function from being inlined.
        let cheap = if attributes.contains("cold") { " \"call-inline-cost\"=\"0\"" } else { "" };
        put!(out, "declare {} @{name}({}) nounwind{attributes}{cheap}\n", result.unwrap_or("void"), params.join(", "));
    }
    out
}

#[cfg(test)]
mod tests {
    use fence_schema::options::Machine;

    use super::*;

    #[test]
    fn a_module_defines_each_operation_that_one_of_its_operations_calls() {
        for (machine, target) in [(Machine::Native, Target::HOST), (Machine::Wasm32, Target::WASM32)] {
            let lowering = Lowering::new(target, &Options { target: machine, ..Options::default() }, true, false);
            for Definition { name, text, calls } in &lowering.definitions {
                assert_eq!(text.matches("@fence.").count(), 1 + calls.len(), "{name} calls what is not defined");
            }
        }
    }

    #[test]
    fn webassembly_compares_no_more_than_one_vector() {
        let source = for_wasm();
        let is_wide = |line: &&str| line.contains(" x i1>") && !line.contains("<16 x i1>");
        assert_eq!(source.lines().find(is_wide), None, "give its operation a twin in operations_wasm.ll");
        assert_eq!(source.matches("define internal i64 @fence.signs(").count(), 1);
    }
}
