//! The constructs that are open, and what is known within them.

use fence_schema::ast::{ColumnId, Value};
use rustc_hash::FxHashSet;

use crate::ir::{Label, Labels, Operand, Typed};

#[derive(Default)]
pub struct Flow<'a> {
    pub open: Vec<Construct<'a>>,
    /// How many constructs were opened in dead code and are not yet closed.
    pub skipped: u32,
    /// How many of the next instructions are written already.
    pub ahead: u32,
    /// The steady call that is being written.
    pub passed_over: Option<PassedOver<'a>>,
    /// References that have been made or checked on every path to here, and the order in which that happened.
    not_null: FxHashSet<Operand<'a>>,
    learnt: Vec<Operand<'a>>,
}

pub struct Construct<'a> {
    pub opener: Value,
    pub labels: Labels,
    pub kind: ConstructKind<'a>,
    /// Something jumps to the construct's end.
    pub left: bool,
    pub learnt_before: usize,
}

pub enum ConstructKind<'a> {
    Block,
    /// With the runtime's stamp from before the region.
    Declared(Typed<'a>),
    Loop,
    Query(Box<QueryTurn<'a>>),
    Then,
    Otherwise,
}

/// The slots of a steady call.
#[derive(Clone)]
pub struct SteadyCall<'a> {
    pub call: Value,
    pub known: Typed<'a>,
    /// Each key, with the column of its addresses.
    pub keys: Vec<(Value, Typed<'a>)>,
    pub results: Typed<'a>,
}

/// Where the result of a steady call goes, and where code goes on that knows it.
pub struct PassedOver<'a> {
    pub call: Value,
    pub result: Typed<'a>,
    pub end: Label,
}

/// One word of a query's presence bits.
#[derive(Clone)]
pub struct QueryWord<'a> {
    /// The word's first entity, and how many of its entities have been passed already.
    pub first: Typed<'a>,
    pub passed: Typed<'a>,
    /// A slot with the bits of the entities that are still to come.
    pub pending: Typed<'a>,
    /// Each component's row for the first entity.
    pub first_rows: Vec<(ColumnId, Typed<'a>)>,
    /// What each sifted `Has` gives for all of those entities.
    pub sifted: Vec<(Value, bool)>,
    /// `Context::world_version` when the word was read.
    pub version: Typed<'a>,
    /// A slot with the entity that the next word is read from.
    pub resume: Typed<'a>,
    pub screen: Option<Screen<'a>>,
}

/// Slots that say whether a word was screened, and whether that may now be wrong.
#[derive(Clone, Copy)]
pub struct Screen<'a> {
    pub ran: Typed<'a>,
    pub stale: Typed<'a>,
    /// The first entity that may be screened again.
    pub rests_until: Typed<'a>,
}

pub struct QueryTurn<'a> {
    pub word: QueryWord<'a>,
    pub entity: Typed<'a>,
    pub wide_entity: Typed<'a>,
    /// The entity's place in its word.
    pub bit: Typed<'a>,
    /// A slot that says whether this turn has run anything that can change what is present.
    pub disturbed: Typed<'a>,
    /// Where the next turn begins, if this one is for a word with no gap.
    pub dense: Option<Label>,
}

impl<'a> Flow<'a> {
    pub fn note_not_null(&mut self, reference: Typed<'a>) {
        if self.not_null.insert(reference.operand) {
            self.learnt.push(reference.operand);
        }
    }

    pub fn knows_not_null(&self, reference: Typed<'a>) -> bool {
        matches!(reference.operand, Operand::Symbol(..)) || self.not_null.contains(&reference.operand)
    }

    pub fn learnt(&self) -> usize {
        self.learnt.len()
    }

    pub fn forget_since(&mut self, count: usize) {
        for reference in self.learnt.drain(count..) {
            self.not_null.remove(&reference);
        }
    }

    /// The index in `open` of the construct that this instruction opened.
    pub fn depth_of(&self, opener: Value) -> usize {
        self.open.partition_point(|construct| construct.opener < opener)
    }

    pub fn queries(&self) -> impl Iterator<Item = &QueryTurn<'a>> {
        self.open.iter().filter_map(|construct| match &construct.kind {
            ConstructKind::Query(turn) => Some(&**turn),
            _ => None,
        })
    }

    /// The stamp from before the outermost declared region among the constructs from `depth` inwards.
    pub fn region_within(&self, depth: usize) -> Option<Typed<'a>> {
        self.open[depth..].iter().find_map(|construct| match construct.kind {
            ConstructKind::Declared(before) => Some(before),
            _ => None,
        })
    }
}
