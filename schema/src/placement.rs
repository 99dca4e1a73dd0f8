//! What `fence-escape` adds: where each allocation lives, why, and what the collector needs to know.
//!
//! A function may make objects that reach its result or its parameters. Each such group is an *outlet*, and the caller
//! chooses its home through a hidden argument. So a [`Use`] is either a site, or one outlet of one call. A use whose
//! home is [`Home::Caller`] leads on to the uses of that outlet at every call of its function, and each path that ends
//! in another home is one calling context of the site. All closures of one type share their outlets.

use crate::ast::{Body, FieldId, FuncId, GlobalId, LocalId, Op, ShapeId, Span, TypeId, Value};
use crate::table::{Run, Table, ids, rows, rows_at, tables};

pub type Placements = ArchivedPlans;
pub type Plan = ArchivedProgramPlan;

ids! {
    UseId;
}

/// The most outlets that a function has.
pub const MAX_OUTLETS: usize = 12;
/// The stack that a `stack` slice has for its elements, until it outgrows it.
pub const LENT_ROOM_BYTES: u32 = 512;

tables! {
    pub struct Plans {
        /// What the code is generated from, and what `fence explain` shows.
        pub built: ProgramPlan,
        /// The plan of a release build, when `--dev` or `--place=heap` makes it differ.
        pub release: Option<ProgramPlan>,
    }

    pub struct ProgramPlan {
        pub funcs: Table<FuncId, FuncPlan>,
        /// Sorted by function, instruction and outlet.
        pub uses: Table<UseId, Use>,
        pub outlets: Vec<Outlet>,
        /// The outlets of each function type; an empty run for any other type.
        pub type_outlets: Table<TypeId, Run>,
        pub safepoints: Vec<Safepoint>,
        pub roots: Vec<Root>,
        /// Locals that own their record: each assignment copies into the local's own storage.
        pub owning: Vec<LocalId>,
    }
}

rows! {
    /// Each run indexes the table of the same name, and is sorted.
    #[derive(Default)]
    #[repr(C)]
    pub struct FuncPlan {
        pub uses: Run,
        pub outlets: Run,
        pub safepoints: Run,
        pub owning: Run,
        /// It can reach the end of a frame.
        pub spans_frames: bool,
        /// It can call itself, so it counts how deep its calls nest.
        pub recursive: bool,
        /// Under `--dev`, a cell holds its newest code. A call through that passes no homes, and the outlets go to the heap.
        pub has_cell: bool,
        /// It may go on running after a swap, so it calls through the cell of each callee that has one.
        pub uses_cells: bool,
    }

    #[repr(C)]
    pub struct Outlet {
        /// The type of what is made.
        pub ty: TypeId,
        /// Its shape, if it has one and there is only one.
        pub shape: ShapeId,
        /// At most one small object is made in a call, so the caller may lend it stack storage.
        pub lendable: bool,
    }

    #[repr(C)]
    pub struct Use {
        pub func: FuncId,
        /// A site, a `Push` (whose growth follows its list), or a call.
        pub inst: Value,
        /// Which outlet of the callee, for a `Call` or `CallValue`; otherwise 0.
        pub outlet: u8,
        pub home: Home,
        pub keep: Keep,
        pub owner: Owner,
        pub why: Why,
        /// The store, return or call that `why` speaks of. It may be inside a callee, the prelude included.
        pub at: Span,
        /// The instruction of `func` that does it, or that calls what does it; none if nothing does.
        pub via: Value,
    }

    #[repr(u8)]
    pub enum Home {
        Static,
        Stack,
        Frame,
        Heap,
        /// Wherever the caller puts this outlet of the use's function.
        Caller(u8),
    }

    /// A use with its home at the caller is `Local` unless it is declared.
    #[repr(u8)]
    pub enum Keep {
        Local,
        Kept,
        Declared,
    }

    /// What holds a kept object.
    #[repr(u8)]
    pub enum Owner {
        Unknown,
        State(ShapeId),
        Component(ShapeId),
        Global(GlobalId),
        /// A variable or temporary that spans frames.
        Variable,
    }

    /// The last thing that moved a use to its home. A `field` that is none means an element of a slice.
    #[repr(u8)]
    pub enum Why {
        /// It captures or carries nothing.
        Constant,
        /// It is small, and does not outlive its function or loop turn.
        Fits,
        NoFixedSize,
        TooBig,
        /// The callee may make several in one call.
        Several,
        /// A local outside the loop holds it.
        OutlivesTurn(LocalId),
        /// It is stored in another use of the same function, whose own reason continues the chain.
        HeldBy { holder: UseId, field: FieldId },
        /// It is stored in something that `owner` holds.
        Stored(FieldId),
        StoredInGlobal(GlobalId),
        Returned,
        /// It is stored in something that a parameter reaches.
        StoredInParameter(FieldId),
        /// A frame may end while a variable or a pending temporary holds it.
        SpansFrames,
        /// It is made by `keep(..)`, or that copy points to it.
        Keep,
        /// It is the growth of a list, and lives where the list does.
        FollowsList,
        /// It is a record of a state's type.
        State,
        /// Its address is taken, or it is handed to C code.
        Raw,
        /// The code around it is too tangled to follow, so the worst is assumed.
        Widened,
        /// Under `--dev` the function that gets or returns it may be replaced.
        Dev,
        /// `--place=heap`.
        Forced,
    }

    /// A point where the collector may run.
    #[repr(C)]
    pub struct Safepoint {
        pub inst: Value,
        /// Code asks here, before `inst` (or first thing in each turn, if it opens a loop), whether a collection is
        /// due. Otherwise `inst` is a call that can collect.
        pub poll: bool,
        /// A run of `roots`: the references that are needed afterwards, oldest first.
        pub roots: Run,
    }

    #[repr(u8)]
    pub enum Root {
        Value(Value),
        Local(LocalId),
    }
}

impl Plan {
    pub fn uses_of(&self, func: FuncId) -> &[Use] {
        self.uses.run(self.funcs[func].uses)
    }

    /// The uses of one instruction, by outlet.
    pub fn uses_at(&self, func: FuncId, at: Value) -> &[Use] {
        rows_at(self.uses_of(func), at, |own| own.inst)
    }

    pub fn safepoints_of(&self, func: FuncId) -> &[Safepoint] {
        &self.safepoints[self.funcs[func].safepoints.range()]
    }

    pub fn calls_through_cell(&self, caller: FuncId, callee: FuncId) -> bool {
        self.funcs[caller].uses_cells && self.funcs[callee].has_cell
    }

    pub fn may_end_frame(&self, caller: FuncId, callee: FuncId) -> bool {
        self.funcs[callee].spans_frames || self.calls_through_cell(caller, callee)
    }

    /// The calls during which a frame may end, in order, each with what is held across it.
    pub fn marks_of<'a>(&'a self, func: FuncId, body: &'a Body) -> impl Iterator<Item = (Value, &'a [Root])> {
        let may_end_frame = move |point: &&Safepoint| match body.code[point.inst].op {
            _ if point.poll => false,
            Op::Call(callee, _) => self.may_end_frame(func, callee),
            _ => true,
        };
        let points = if self.funcs[func].spans_frames { self.safepoints_of(func) } else { &[] };
        points.iter().filter(may_end_frame).map(|point| (point.inst, &self.roots[point.roots.range()]))
    }

    pub fn owning_of(&self, func: FuncId) -> &[LocalId] {
        &self.owning[self.funcs[func].owning.range()]
    }

    /// Those of what the instruction calls, if it is a call.
    pub fn outlets_of(&self, body: &Body, op: Op) -> &[Outlet] {
        self.outlets(match op {
            Op::Call(callee, _) => self.funcs[callee].outlets,
            Op::CallValue(args) => self.type_outlets[body.type_of(body.values(args)[0])],
            _ => Run::EMPTY,
        })
    }

    pub fn outlets(&self, run: Run) -> &[Outlet] {
        &self.outlets[run.range()]
    }
}
