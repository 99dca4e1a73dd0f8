//! What is known while one version of a function is written.

use std::cell::OnceCell;

use fence_schema::ast::*;
use fence_schema::facts::{Fact, Note};
use fence_schema::placement::{Safepoint, Use};
use fence_schema::table::{Table, rows_at};
use rustc_hash::FxHashMap;

use super::flow::{Flow, SteadyCall};
use crate::ir::{Builder, Operand, Ty, Typed};
use crate::layout::Layout;
use crate::piece::{Need, Needs};
use crate::program::{Program, Version};

pub struct Writer<'a> {
    pub program: &'a Program<'a>,
    pub ast: &'a Ast,
    pub layout: &'a Layout<'a>,
    pub id: FuncId,
    pub version: Version,
    pub func: &'a Func,
    pub body: &'a Body,
    notes: &'a [Note],
    pub safepoints: &'a [Safepoint],

    pub ir: Builder,
    pub needs: Needs,
    pub constants: Constants<'a>,

    /// The instruction being written, and its uses.
    pub at: Value,
    pub uses: &'a [Use],
    pub values: Table<Value, Typed<'a>>,
    pub locals: Table<LocalId, LocalHome<'a>>,
    pub assigned: Table<LocalId, bool>,
    /// The code of each function value for which that is at hand.
    pub codes: FxHashMap<Operand<'a>, Typed<'a>>,
    /// The place that each call has found for its key, if later calls share it.
    pub key_places: FxHashMap<Value, Typed<'a>>,
    /// The home of each slice that is made here.
    pub list_homes: FxHashMap<Operand<'a>, Typed<'a>>,
    pub flow: Flow<'a>,
    /// The numbers that the closure captured, which were read as it started.
    pub captures: FxHashMap<FieldId, Typed<'a>>,
    pub draft: Draft<'a>,
    /// In a library function, the origin and line of its calling site have been loaded.
    pub loaded_caller: bool,
    pub most_roots: usize,
    /// The values that may be used for more than their own numbers and loads, once a row has asked.
    pub handed_on: OnceCell<Table<Value, bool>>,
    /// The arena's cursor as the function started, if it rewinds.
    pub arena_mark: Option<Typed<'a>>,
    /// The slots beside each variable whose string grows in place.
    pub growing: FxHashMap<LocalId, Growing<'a>>,
    /// The steady calls of the loops that have begun, by the first instruction that is passed over.
    pub steady: FxHashMap<Value, SteadyCall<'a>>,
}

/// The function's own constants. Its versions share them, so that each line has one site.
#[derive(Default)]
pub struct Constants<'a> {
    /// The function's hash, which their names start with.
    pub hash: u64,
    pub count: u32,
    /// How many of its metadata numbers the earlier versions have used.
    pub metadata: u32,
    pub origins: Vec<(FileId, Typed<'a>)>,
    /// By descriptor, origin, line and kind.
    pub sites: FxHashMap<(Operand<'a>, Operand<'a>, u32, u32), Typed<'a>>,
}

/// Where a local's value is.
#[derive(Clone, Copy)]
pub enum LocalHome<'a> {
    /// The local is never assigned, so it is its first value.
    Fixed(Typed<'a>),
    Slot(Typed<'a>),
    /// The local's own record, which each assignment copies into.
    Owned(Typed<'a>),
}

#[derive(Clone, Copy)]
pub struct Growing<'a> {
    /// The length that the string may grow to in place, or 0.
    pub room: Typed<'a>,
    /// Those of the last append. A heap copy is blamed on the site.
    pub home: Typed<'a>,
    pub site: Typed<'a>,
    /// In a function of which only a part may be declared.
    pub stamp: Option<Typed<'a>>,
}

/// The string that is being written.
#[derive(Default)]
pub struct Draft<'a> {
    /// The end of what has been written, once the draft is open.
    pub end: Option<Typed<'a>>,
    /// What follows that. These wait, so that one test finds room for them all.
    pub waiting: Vec<Fragment<'a>>,
    /// For each unfinished `Text`, how many of its parts are in the draft.
    pub begun: FxHashMap<Value, usize>,
    pub passing: Option<PassingKey<'a>>,
}

/// A key that its lookup will put together, if its numbers are small.
pub struct PassingKey<'a> {
    pub key: Value,
    pub are_small: Typed<'a>,
    pub fragments: Vec<Fragment<'a>>,
}

#[derive(Clone, Copy)]
pub enum Fragment<'a> {
    Bytes { from: Typed<'a>, len: Typed<'a> },
    Literal(TextId),
    Number(Typed<'a>),
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program<'a>, id: FuncId, version: Version, needs: Needs, constants: Constants<'a>) -> Self {
        let (ast, layout) = (program.ast, &program.layout);
        let (func, body) = (&ast.funcs[id], &ast.bodies[id]);
        let mut assigned = Table::filled(body.locals.len(), false);
        for inst in body.code.rows.iter() {
            if let Op::Set(local, _) = inst.op {
                assigned[local] = true;
            }
        }
        Self {
            program,
            ast,
            layout,
            id,
            version,
            func,
            body,
            notes: program.facts.notes_of(id),
            safepoints: program.plan.safepoints_of(id),
            ir: Builder::new(body.code.len() * 48, program.facts.funcs[id].outsized, func.span),
            needs,
            constants,
            at: Value::NONE,
            uses: &[],
            values: Table::filled(body.code.len(), Typed::NONE),
            locals: Table::filled(body.locals.len(), LocalHome::Fixed(Typed::NONE)),
            assigned,
            codes: FxHashMap::default(),
            key_places: FxHashMap::default(),
            list_homes: FxHashMap::default(),
            flow: Flow::default(),
            captures: FxHashMap::default(),
            draft: Draft::default(),
            loaded_caller: false,
            most_roots: 0,
            handed_on: OnceCell::new(),
            arena_mark: None,
            steady: FxHashMap::default(),
            growing: FxHashMap::default(),
        }
    }

    pub fn all_facts(&self) -> impl Iterator<Item = Fact> + use<'a> {
        self.notes.iter().map(|note| note.fact)
    }

    pub fn facts_at(&self, at: Value) -> impl Iterator<Item = Fact> + use<'a> {
        rows_at(self.notes, at, |note| note.inst).iter().map(|note| note.fact)
    }

    pub fn instructions_with(&self, fact: Fact) -> Vec<Value> {
        self.notes.iter().filter(|note| note.fact == fact).map(|note| note.inst).collect()
    }

    /// The facts about the instruction that is being written.
    pub fn facts(&self) -> impl Iterator<Item = Fact> + use<'a> {
        self.facts_at(self.at)
    }

    pub fn has_fact(&self, wanted: Fact) -> bool {
        self.facts().any(|fact| fact == wanted)
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.body.type_of(value)
    }

    pub fn need(&mut self, need: Need) {
        self.needs.insert(need);
    }

    /// A name for a new constant of the function's own.
    pub fn private(&mut self) -> Typed<'a> {
        self.constants.count += 1;
        Ty::Ptr.of(Operand::Private(self.constants.hash, self.constants.count))
    }

    /// No collection may run while a draft is open.
    pub fn draft_is_open(&self) -> bool {
        self.version == Version::Appending || !self.draft.begun.is_empty()
    }
}
