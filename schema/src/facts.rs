//! What else `fence-escape` adds: all that `fence-emit` must know of the whole program, and each short cut that it takes.
//!
//! A short cut belongs to one [`Optimisation`], and a build without that one has none of its rows. With no rows at all,
//! code is written plainly and is right.

use std::collections::HashSet;

use crate::analysis::CellId;
use crate::ast::{Ast, FieldId, FuncId, Inst, LocalId, Op, ShapeId, Type, TypeId, Value};
use crate::batches::{Batch, Path, PathId, Share};
use crate::formula::Step;
use crate::optimisation::Optimisation;
use crate::placement::Home;
use crate::table::{Run, Table, U32, rows, rows_at, tables};

pub type Facts = ArchivedProgramFacts;
pub type Instructions = HashSet<(FuncId, Value)>;

/// The most levels of a recursion that are copied into it.
pub const MAX_UNROLLED: u8 = 2;
/// The most fields of a record or variant that a slice holds in place.
pub const MAX_INLINE_FIELDS: usize = 4;
/// The most elements of a list that is read from constants.
pub const MAX_TABLE_ROWS: usize = 64;
/// The longest string that is packed into two words with its zero, and what an `int` counts as there.
pub const MAX_PACKED_BYTES: usize = 15;
pub const PACKED_INT_BYTES: usize = 3;
/// The most strings and `int`s that a key is remembered by.
pub const MAX_KEY_PARTS: usize = 3;

tables! {
    pub struct ProgramFacts {
        /// The functions to write, sorted.
        pub emitted: Vec<FuncId>,
        /// `main`, and the others that C code calls through a pointer, sorted.
        pub callbacks: Vec<FuncId>,
        /// A string may be raw memory, and so have no length before it.
        pub c_strings: bool,
        /// Code may run under `@alloc_ok`.
        pub declares: bool,
        pub types: Table<TypeId, TypeFacts>,
        pub funcs: Table<FuncId, FuncFacts>,
        /// `nulls`: the cells that never hold null. Empty if nothing is known.
        pub never_null: Table<CellId, bool>,
        /// Sorted by function and instruction.
        pub notes: Vec<Note>,
        /// The steps of the formulas that notes name.
        pub steps: Vec<Step>,
        /// `workers`: each call that hands work out, sorted likewise, and the rows that those name.
        pub batches: Vec<Batch>,
        pub shares: Vec<Share>,
        pub paths: Table<PathId, Path>,
    }
}

rows! {
    #[derive(Default)]
    #[repr(C)]
    pub struct TypeFacts {
        /// A slice that is also seen as a `[]pointer`, through which anything can be stored in it.
        pub loose: bool,
        /// A record that may be raw memory, and so have no header.
        pub raw: bool,
        /// A slice that may share its elements with a view. It grows in the same steps wherever it lives.
        pub viewed: bool,
        /// A slice whose elements nothing else has the address of: no view, no `pointer` and no C code.
        pub slides: bool,
        /// `lone_states`: its only value is the state's one instance.
        pub lone: bool,
        /// `early_loads`: an object of it is word-aligned, and can be read before the check that guards the read.
        pub readable: bool,
        /// `alias_classes`: no other field or element overlaps a field or element of an object of it.
        pub classed: bool,
        /// `inline_records`: a slice of this record or enum holds the objects themselves, each with its header.
        pub inlined: bool,
    }

    #[derive(Default)]
    #[repr(C)]
    pub struct FuncFacts {
        /// `streams`: it has a second version, which appends its result to the caller's draft and makes no string.
        pub appends: bool,
        /// `recursion`: it has a second version, which takes the count of nested calls as an argument.
        pub counts: bool,
        /// `recursion`: how many levels of its calls of itself are copied into it.
        pub unrolled: u8,
        /// `leaves`: it has a version with only its short ways out, which recursive callers inline.
        pub has_leaves: bool,
        /// `closure_code`: it takes the code of each function value beside that value.
        pub takes_code: bool,
        /// `closure_code`: it is small enough to be copied for each closure that it is given.
        pub small_host: bool,
        /// `inlining`: a call of it is inlined, so each unit that calls it has a copy.
        pub inlined: bool,
        /// `shared_lookups`: it has a second version, which is given the place that it would start by finding.
        pub takes_place: bool,
        /// `rewinds`: as it returns, it gives back all that the call took from the arena.
        pub rewinds: bool,
        /// `size_limit`: it is left unoptimised, and nothing is inlined into it.
        pub outsized: bool,
    }

    /// A fact about one instruction.
    #[repr(C)]
    pub struct Note {
        pub func: FuncId,
        pub inst: Value,
        pub fact: Fact,
    }

    #[repr(u8)]
    pub enum Fact {
        /// The parser made this closure again, in place of a read of the one from that instruction.
        Remade(Value),
        /// No object of the parent's type, or none of the value's, is ever on the heap, so this store has no barrier.
        OffHeap,
        /// This store puts no heap object in an old one, so it has a barrier only where what it drops is watched.
        AddsNothing,
        /// The slice that this loads from a field with a `@max` gets no other name, so it need not be given its cap.
        Unnamed,
        /// This push is onto a new slice that no field holds yet, so it has no cap to check.
        Uncapped,
        /// This string is never made: its bytes go straight into the draft of a `Text`, or of the caller for a `Return`.
        /// `appending` says which version of the function that holds for.
        Streamed { appending: bool, into: Value, part: U32 },
        /// What this makes is lent stack, since a store will copy it.
        Drafts,
        /// This store may write over the record that it replaces. A new block, where it needs one, has this home.
        Recycles(Home),
        /// Such a store does not write over the record that this earlier load gave, which is still in use.
        Spares(Value),
        /// Such a store may be given what this earlier load gave, in place of a draft.
        MayStoreOld(Value),
        /// This `Text` can be written onto the end of its first part, if the place that it goes to next alone holds that.
        Extends,
        /// The record or string that this loads is no longer the field's or the element's alone.
        Disowns,
        /// This `If` alone decides whether the function calls itself. It does not when the test gives this.
        BaseCase(bool),
        /// This only reads, and can run before the base case is chosen.
        Early,
        /// The arm of this `If` is a few harmless instructions and then that `Push`, so it can run with no branch.
        Filters(Value),
        /// Each turn of this loop may put a linked record on the heap.
        MakesChain { home: Home, shape: ShapeId, count: Count },
        /// This assignment steps along a chain, as `node = node.next` does.
        FollowsLink,
        /// A loop counts through this slice, whose elements are the heads of chains.
        WalksChains { link: FieldId, count: Count },
        /// This loop does not count through a slice, so unrolling it is not worth the build time.
        Rolled,
        /// The poll for a loop is before this, on the path that allocates, and not at the top of each turn.
        PollsLate,
        /// This query's turn does nothing unless that `Has` of its entity gives `present`, so it tests 64 at a time.
        Sifts { has: Value, present: bool },
        /// All that this query does, up to that `End`, is to add 1 to `counter` for each entity that it sifts.
        Tallies { counter: LocalId, end: Value },
        /// This query's turn, up to that `End`, is written again as a plain loop, for a run of entities with no gap.
        Dense(Value),
        /// This query passes over the words that one of its columns leaves empty.
        Leaps,
        /// This `Text` starts with the variable's string and is assigned to it, so it can be written onto that one's end.
        Grows(LocalId),
        /// The string that this reads from a growing variable may get another holder, and must then be in its home.
        Settles,
        /// What this reads from a growing variable is given to a call that only looks at it.
        Lent,
        /// This call may end the frame, so the string of a growing variable must first be in its home.
        SettlesFirst(LocalId),
        /// This call is inlined. What the callee works out from a literal is then a constant.
        InlinesCall,
        /// This call is given its key's place in its table. The `first` such call, which may be this one, asks `finder` for it.
        Looks { finder: FuncId, first: Value },
        /// This call finds that place, or is of another function that can be given it.
        Finds,
        /// This key is a few `int`s and strings. While it is short and the numbers are small, it is put together in registers.
        Packs,
        /// This key is a template of a few strings and `int`s, and may be too long to pack. So the runtime remembers it.
        Recalled,
        /// This loop can do a stretch of its turns by the formula of these `steps`, which add 1 to `counter`.
        Stretches { counter: LocalId, steps: Run },
        /// The formula of these steps says which of a word's entities this query's turn may do something for.
        Screens(Run),
        /// This may change what the screen of that query has read.
        Stales(Value),
        /// Each turn of this loop or query begins by giving back all that the last one took from the arena.
        Rewinds,
        /// Where this string would be on the heap, it is asked for in the arena, since one store may copy it there.
        Late,
        /// This makes such a string, for its own function or for a caller that asks.
        MakesLate,
        /// This store may be given such a string, and then stores a copy on the heap.
        Promotes,
        /// What this makes is lent stack, since it is only copied into slices.
        Inlined,
        /// This short key is a template, or a call of a [`lone_template`](crate::ast::Body::lone_template). Its one use only
        /// looks it up, so while its numbers are small it is on the stack.
        Passes,
        /// This reads the length, an element or an element's field of a module-level list that stays as it is written there.
        Tabled(Written),
        /// This loop takes a few turns through such a list, and each is written out.
        Unrolled,
        /// This changes what only the entity of that query has, so the rest of the query's word stands.
        ChangesOwn(Value),
        /// Each side of this comparison is a literal or null, so their addresses decide it.
        OfLiterals,
        /// In place of this and the rest of its arm, the version with the function's leaves has its caller call the function.
        PassesOn,
        /// That call gives the same in each turn of this loop or query, for the same keys. Once it has run for them, the code
        /// from `first` to it does not.
        Steady { first: Value, call: Value },
        /// This string is a key of the steady call that starts there.
        KeyOf(Value),
        /// This may change what that call reads, so it must run again.
        Unsettles(Value),
    }

    /// The `List` that a global is set to.
    #[repr(C)]
    pub struct Written {
        pub setup: FuncId,
        pub list: Value,
    }

    /// A loop that adds 1 to `counter` in each turn.
    #[repr(C)]
    pub struct Count {
        pub counter: LocalId,
        /// The `int` at which the loop ends, if that is a constant or is made before the loop.
        pub limit: Value,
    }
}

impl Fact {
    pub fn optimisation(self) -> Optimisation {
        match self {
            Self::Remade(_) => Optimisation::LateClosures,
            Self::OffHeap | Self::AddsNothing => Optimisation::Barriers,
            Self::Unnamed | Self::Uncapped => Optimisation::Caps,
            Self::Streamed { .. } => Optimisation::Streams,
            Self::Drafts
            | Self::Extends
            | Self::Recycles(_)
            | Self::Spares(_)
            | Self::MayStoreOld(_)
            | Self::Disowns => Optimisation::Recycling,
            Self::BaseCase(_) | Self::Early => Optimisation::Recursion,
            Self::Filters(_) => Optimisation::Filters,
            Self::MakesChain { .. } | Self::FollowsLink | Self::WalksChains { .. } => Optimisation::Chains,
            Self::Rolled => Optimisation::RolledLoops,
            Self::PollsLate => Optimisation::LatePolls,
            Self::Sifts { .. } | Self::Tallies { .. } | Self::ChangesOwn(_) => Optimisation::Sifting,
            Self::Dense(_) => Optimisation::DenseQueries,
            Self::OfLiterals => Optimisation::Literals,
            Self::Steady { .. } | Self::KeyOf(_) | Self::Unsettles(_) => Optimisation::SteadyCalls,
            Self::PassesOn => Optimisation::Leaves,
            Self::Leaps => Optimisation::SparseQueries,
            Self::Grows(_) | Self::Lent | Self::Settles | Self::SettlesFirst(_) => Optimisation::GrowingText,
            Self::Looks { .. } | Self::Finds => Optimisation::SharedLookups,
            Self::InlinesCall => Optimisation::Inlining,
            Self::Packs | Self::Recalled | Self::Passes => Optimisation::PackedKeys,
            Self::Stretches { .. } => Optimisation::Stretches,
            Self::Screens(_) | Self::Stales(_) => Optimisation::Screening,
            Self::Rewinds => Optimisation::Rewinds,
            Self::Late | Self::MakesLate | Self::Promotes => Optimisation::LateStrings,
            Self::Inlined => Optimisation::InlineRecords,
            Self::Tabled(_) | Self::Unrolled => Optimisation::ConstantTables,
        }
    }
}

impl Ast {
    pub fn rows_of(&self, Written { setup, list }: Written) -> &[Value] {
        self.bodies[setup].values(self.bodies[setup].code[list].op.run())
    }

    /// The instruction that gives each element, or this field of each, if all are numbers or literals.
    pub fn column(&self, written: Written, field: Option<FieldId>) -> Option<Vec<Op>> {
        let body = &self.bodies[written.setup];
        let cell = |&row: &Value| {
            let value = match (field, body.code[row].op) {
                (None, _) => row,
                (Some(field), Op::New(shape, values)) => {
                    let mut fields = self.shapes[shape].fields.ids::<FieldId>().zip(body.values(values));
                    *fields.find(|&(own, _)| own == field)?.1
                }
                _ => return None,
            };
            let Inst { op, ty, .. } = body.code[value];
            let is_number = op.bits().is_some() && !self.is_reference(ty) && !matches!(self.types[ty], Type::Value(_));
            (is_number || matches!(op, Op::Literal(_))).then_some(op)
        };
        self.rows_of(written).iter().map(cell).collect()
    }
}

impl ProgramFacts {
    pub fn note(&mut self, func: FuncId, inst: Value, fact: Fact) {
        self.notes.push(Note { func, inst, fact });
    }

    /// The instructions that have such a fact so far.
    pub fn instructions_with(&self, is_wanted: impl Fn(Fact) -> bool) -> Instructions {
        self.notes.iter().filter(|note| is_wanted(note.fact)).map(|note| (note.func, note.inst)).collect()
    }
}

impl Facts {
    pub fn notes_of(&self, func: FuncId) -> &[Note] {
        rows_at(&self.notes, func, |note| note.func)
    }

    pub fn is_never_null(&self, cell: CellId) -> bool {
        self.never_null.get(cell) == Some(&true)
    }
}
