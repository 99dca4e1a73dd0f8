//! What the walk keeps as it goes: of the function that it is in, and of the data and formulas that it has met.

use fence_schema::ast::*;
use fence_syntax::Sym;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ids::EnumId;
use crate::operand::{Named, Operand};

#[derive(Default)]
pub struct Context {
    /// The function that is being written, or the one around it if that is a closure.
    pub routine: FuncId,
    /// The loops that `break` and `continue` can reach, the innermost last.
    pub loops: Vec<Loop>,
    /// The slot that `return` fills.
    pub(crate) result: TypeId,
    pub(crate) returns: Returns,
    /// How many closures the function has made so far.
    pub(crate) closures: u32,
    pub(crate) machines: Vec<Machine>,
    /// In a closure's body: the closure, the bindings that it captures, and each read of one of those.
    pub(crate) is_closure: bool,
    pub(crate) environment: Value,
    pub(crate) captures: IndexSet<usize, FxBuildHasher>,
    pub(crate) capture_reads: Vec<(Value, usize)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Returns {
    /// The code is the value of a constant, a default or a module-level `let`.
    #[default]
    Never,
    Result,
    /// `entry`, where `return` may or may not have an exit status.
    Status,
}

/// What `Op::Break` leaves for a `break`, and for a `continue`.
#[derive(Clone, Copy)]
pub struct Loop {
    pub exit: Value,
    pub next: Value,
}

pub struct Machine {
    /// None if the store is wrong.
    pub(crate) store: Option<Assignee>,
    pub(crate) states: FxHashMap<Sym, Operand>,
}

/// Somewhere to store, whose record, or slice and index, have been evaluated.
#[derive(Clone, Copy)]
pub struct Assignee {
    pub(crate) target: Destination,
    pub slot: TypeId,
    pub enumeration: Option<EnumId>,
    /// Its declaration names its type.
    pub annotated: bool,
}

#[derive(Clone, Copy)]
pub enum Destination {
    Local {
        local: LocalId,
        binding: usize,
    },
    Global(GlobalId),
    Field(Value, FieldId),
    Element(Value, Value),
    /// The library's register of this number.
    Register(Value),
}

impl Assignee {
    pub(crate) fn new(target: Destination, slot: TypeId, enumeration: Option<EnumId>) -> Self {
        Self { target, slot, enumeration, annotated: true }
    }
}

/// What has been made for a module-level constant, `let` or `var`.
#[derive(Clone, Copy, Default)]
pub struct DatumCode {
    pub slot: Option<TypeId>,
    /// None for a constant, and until the datum is used.
    pub global: GlobalId,
    /// What gives the global its first value. None if that is zero.
    pub setup: FuncId,
}

/// What checking a formula on its own has shown.
#[derive(Clone, Copy)]
pub enum Outcome {
    BeingChecked,
    Failed,
    Known(i64, Option<Named>),
    Short,
    Function(FuncId),
}
