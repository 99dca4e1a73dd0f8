//! What `fence-frame` adds: the frame roots, what they reach, each site's calling contexts, and the findings.

mod text;

pub use text::{Kind as FindingKind, Link};

use crate::ast::{ColumnId, FieldId, FuncId, GlobalId, LocalId, NameId, ShapeId, Span, TypeId, Value};
use crate::placement::{Keep, UseId};
use crate::table::{Table, U32, ids, rows, tables};

pub type Frames = ArchivedFrameReport;

/// A header has seven bits for a [`Call`]'s tag.
pub const MOST_TAG: u8 = 127;

ids! {
    StepId;
}

tables! {
    pub struct FrameReport {
        /// The calls that a leak report may name, by caller and then callee. They come from the release plan.
        pub calls: Vec<Call>,
        pub asks: Asks,
        pub limits: Vec<Limit>,
        pub reach: Table<FuncId, Reach>,
        /// One row for each site and each placement that it takes in the built plan, in source order.
        pub sites: Vec<Site>,
        pub steps: Table<StepId, Step>,
        /// By kind, then in source order. They come from the release plan.
        pub findings: Vec<Finding>,
    }
}

rows! {
    /// All the calls of one function by another.
    #[repr(C)]
    pub struct Call {
        pub caller: FuncId,
        pub callee: FuncId,
        /// What goes on the heap during them is stamped with this, unless it is 0.
        pub tag: u8,
    }

    /// Code that changes the holder compares its size with this.
    #[repr(C)]
    pub struct Limit {
        pub holder: Holder,
        pub most: U32,
    }

    /// How the program's own calls ask for the frame judge.
    #[derive(Default)]
    #[repr(C)]
    pub struct Asks {
        /// It calls `Mem.frame`, `play`, `rewarm`, `settled`, `kept` or `bad_frames`.
        pub protocol: bool,
        /// It calls one of the last two, which give that judge's figures.
        pub figures: bool,
    }

    /// Whether a function is frame code.
    #[repr(u8)]
    pub enum Reach {
        Outside,
        Root,
        /// The last link of a shortest chain from a root.
        From { caller: FuncId, at: Span },
    }

    /// An allocation on a line of the user's, in one calling context.
    #[repr(C)]
    pub struct Site {
        pub func: FuncId,
        /// It allocates, or it calls a `library` function that does.
        pub inst: Value,
        pub made: Made,
        pub placement: Placement,
        pub keep: Keep,
        /// The first use on a path that leads to this placement.
        pub step: StepId,
    }

    /// A use of the built plan, on the way from a site to the caller that chooses its home.
    #[repr(C)]
    pub struct Step {
        pub used: UseId,
        /// None if this use chooses. Otherwise an earlier row: a use of this one's outlet, in a caller.
        pub next: StepId,
    }

    #[derive(PartialOrd, Ord)]
    #[repr(u8)]
    pub enum Placement {
        Static,
        Stack,
        Frame,
        Heap,
    }

    /// What a site makes.
    #[repr(u8)]
    pub enum Made {
        /// A record or a variant.
        New(ShapeId),
        Closure,
        List,
        Text,
        /// Room for a `push`.
        Grow,
        /// A slice of zeros with this element type.
        Zeros(TypeId),
        /// Raw memory, which has no placement.
        Bytes,
        /// The copy that `keep(..)` makes.
        Copy,
    }

    #[repr(C)]
    pub struct Finding {
        pub func: FuncId,
        pub span: Span,
        pub what: What,
    }

    #[repr(u8)]
    pub enum What {
        Alloc(Made),
        /// It may outlive its frame, by this store.
        Keep(Made, Store),
        Birth(Made),
        /// A new handle of this kind goes nowhere. The local that it is bound to is none if it is thrown away.
        Drop { kind: NameId, bound: LocalId },
        /// The function releases a record, but not this field. `released` is the name of what it does release.
        Leak { field: FieldId, released: NameId },
        /// It adds to something long-lived from which nothing takes.
        Grow(Growth, Holder),
    }

    #[repr(u8)]
    pub enum Growth {
        List,
        /// One of the library's containers, such as a `Dict`.
        Table,
        Entities,
        /// A record that holds its predecessor.
        Chain,
        /// A string that is appended to itself.
        Text,
    }

    #[repr(u8)]
    pub enum Holder {
        Field(FieldId),
        Global(GlobalId),
        /// The entities of a model, or for those of none, of a component.
        Model(ColumnId),
    }

    #[repr(u8)]
    pub enum Store {
        Unknown,
        At(Span),
    }
}
