//! What `fence-frame` adds: the frame roots, what they reach, each site's calling contexts, and the findings.

mod text;

pub use text::{Kind as FindingKind, Link};

use crate::ast::{FieldId, FuncId, LocalId, NameId, ShapeId, Span, TypeId, Value};
use crate::placement::{Keep, UseId};
use crate::table::{Table, ids, rows, tables};

pub type Frames = ArchivedFrameReport;

ids! {
    StepId;
}

tables! {
    pub struct FrameReport {
        /// For each function, the caller that a leak report names after it; none for an entry point. Following it ends.
        pub callers: Table<FuncId, FuncId>,
        pub reach: Table<FuncId, Reach>,
        /// One row for each site and each placement that it takes in the built plan, in source order.
        pub sites: Vec<Site>,
        pub steps: Table<StepId, Step>,
        /// By kind, then in source order. They come from the release plan.
        pub findings: Vec<Finding>,
    }
}

rows! {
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
    }

    #[repr(u8)]
    pub enum Store {
        Unknown,
        At(Span),
    }
}
