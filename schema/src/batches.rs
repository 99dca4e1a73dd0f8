//! The facts of `workers`: which calls of `Job.parallel_for` and `Job.spawn` may use other threads, and why the others may not.

use crate::ast::*;
use crate::table::{Run, U32, ids, rows};

ids! {
    PathId;
}

rows! {
    /// One such call.
    #[repr(C)]
    pub struct Batch {
        pub func: FuncId,
        pub inst: Value,
        pub hindrance: Hindrance,
        /// The user's line that has the hindrance.
        pub at: Span,
        /// A run of `shares`. The runtime holds them to each other before it starts any thread.
        pub shares: Run,
    }

    /// Why work stays on the caller's thread.
    #[repr(u8)]
    pub enum Hindrance {
        None,
        /// The function is not named in the call, or its context is not a reference or an integer.
        Unknown,
        Allocates,
        /// In what it did not make, it stores a reference or changes a list's length. Or it changes an entity.
        Links,
        /// It writes where another index may too.
        WritesShared,
        /// It reads what another index may write.
        ReadsWritten,
        /// It calls C, or a part of the library that keeps state or whose result depends on the order.
        CallsOut,
        /// In the background, it uses an object that cannot be copied for it.
        Reaches,
        CallsValue,
        /// It uses a `pointer`, or what only the runtime can check.
        Untyped,
        TooLong,
    }

    /// A way to a value that is the same for every index.
    #[repr(u8)]
    pub enum Path {
        /// The call's arguments.
        Work,
        Context,
        State(ShapeId),
        Global(GlobalId),
        /// A field of what an earlier path leads to.
        Field(PathId, FieldId),
    }

    /// How many elements in a row are each index's own.
    #[repr(u8)]
    pub enum Stride {
        Constant(U32),
        Loaded(PathId),
    }

    /// A slice that the work uses, and that may be one which it writes; or else an object that it gets a copy of.
    #[repr(C)]
    pub struct Share {
        pub path: PathId,
        /// Zero if any index may touch any element.
        pub stride: Stride,
        pub usage: Sharing,
    }

    #[repr(u8)]
    pub enum Sharing {
        Reads,
        Writes,
        /// It writes the records that the elements refer to, so no two may be the same.
        WritesRecords,
        /// For `Job.spawn`. It is the context, or a field of an earlier share.
        Copied,
    }
}

impl Stride {
    pub const WHOLE: Self = Self::Constant(U32::of(0));
    pub const ONE: Self = Self::Constant(U32::of(1));
}

impl Hindrance {
    /// What the work does, to follow "it".
    pub fn words(self) -> &'static str {
        match self {
            Self::None => "touches only what is its own",
            Self::Unknown => "is not written as `fn name` in the call, with a reference or an integer as its context",
            Self::Allocates => "makes something that lives on the heap",
            Self::Links => {
                "stores a reference in what it did not make, or changes the length of such a list, or an entity"
            }
            Self::WritesShared => "writes something that another index may write too",
            Self::ReadsWritten => "reads something that another index may write",
            Self::CallsOut => "calls C, or a part of the library whose effect depends on the order of calls",
            Self::Reaches => "uses more than the records and slices of numbers that its context's fields lead to",
            Self::CallsValue => "calls a function value that it did not make",
            Self::Untyped => "uses a `pointer`, a `@max` list or `@alloc_ok`, which the runtime checks on one thread",
            Self::TooLong => "calls too much code to follow",
        }
    }
}

/// The operands of a call that hands work out.
#[derive(Clone, Copy)]
pub struct JobCall {
    pub work: Value,
    pub context: Value,
    /// It is `Job.spawn`, and not `Job.parallel_for`.
    pub spawns: bool,
}

impl Ast {
    pub fn job_call(&self, body: &Body, op: Op) -> Option<JobCall> {
        let Op::Call(callee, args) = op else { return None };
        match (body.values(args), self.funcs[callee].library.then(|| self.func_name(callee))?) {
            (&[_, work, context], "Job.parallel_for") => Some(JobCall { work, context, spawns: false }),
            (&[work, _, context, _], "Job.spawn") => Some(JobCall { work, context, spawns: true }),
            _ => None,
        }
    }

    /// The body of the closure that the instruction makes.
    pub fn closure_made(&self, op: Op) -> Option<FuncId> {
        let Op::New(shape, _) = op else { return None };
        if let ShapeKind::Closure(code) = self.shapes[shape].kind { Some(code) } else { None }
    }
}
