//! One turn of a loop or query as a list of steps, with its calls and inner loops unfolded, and no branch or check.
//!
//! The steps that do not vary run once, in order, and their guards say which turns the formula is good for. The steps
//! that vary then run for each of those turns. So no step can fail, and LLVM can do several turns at once.

use crate::ast::{Binary, ColumnId, FieldId, GlobalId, LocalId, NativeId, ShapeId, TextId, TypeId, Unary, Value};
use crate::table::{U32, ids, rows};

/// Fewer turns than this are not worth a stretch's guards.
pub const LEAST_STRETCH: i64 = 8;

ids! {
    /// A step, counted from the first of its formula.
    StepId;
}

rows! {
    #[repr(C)]
    pub struct Step {
        pub term: Term,
        pub ty: TypeId,
        /// It is done in each turn.
        pub varies: bool,
    }

    /// Those that are named as an `Op` is do what that does, with no check.
    #[repr(u8)]
    pub enum Term {
        Const(U32, U32),
        /// A value that the function made before the loop.
        Outer(Value),
        /// What a variable from outside the loop holds as the turn begins.
        Local(LocalId),
        Global(GlobalId),
        /// A state, or a variant with no fields.
        Instance(ShapeId),
        Literal(TextId),
        /// The loop's counter, or the query's entity, as a `long`.
        Turn,
        /// That of the query's entity.
        Row(ColumnId),
        Unary(Unary, StepId),
        /// Strings are compared by address.
        Binary(Binary, StepId, StepId),
        Select(StepId, StepId, StepId),
        Convert(StepId),
        Bits(StepId),
        /// A C function of one float, whose result is exact.
        Native(NativeId, StepId),
        Field(StepId, FieldId),
        Len(StepId),
        /// The index is a `long`.
        Index(StepId, StepId),

        /// Guard: unless this holds, the formula is good for no turn.
        Require(StepId),
        /// Guards: it is good for no turn before this `long`, or none from it on.
        From(StepId),
        Until(StepId),

        Set(LocalId, StepId),
        SetGlobal(GlobalId, StepId),
        SetField(StepId, FieldId, StepId),
        SetIndex(StepId, StepId, StepId),
        /// Onto a slice that no other step uses. The formula is good for as many turns as that has room.
        Push(StepId, StepId),
        /// Unless this holds, the query's turn does nothing.
        Wanted(StepId),
        /// That of an entity which is the same in every turn, or null if that was never made.
        RowOf(ColumnId, StepId),
        /// Whether the steady call that starts there, which has no key, has run; and what it gave if so.
        HasRun(Value),
        Gave(Value),
    }
}

impl Term {
    /// The same term of other steps.
    pub fn map(self, mut to: impl FnMut(StepId) -> StepId) -> Self {
        use Term::*;
        match self {
            Const(..) | Outer(_) | Local(_) | Global(_) | Instance(_) | Literal(_) | Turn | Row(_) => self,
            HasRun(_) | Gave(_) => self,
            RowOf(column, entity) => RowOf(column, to(entity)),
            Unary(op, a) => Unary(op, to(a)),
            Binary(op, a, b) => Binary(op, to(a), to(b)),
            Select(test, a, b) => Select(to(test), to(a), to(b)),
            Convert(a) => Convert(to(a)),
            Bits(a) => Bits(to(a)),
            Native(native, a) => Native(native, to(a)),
            Field(object, field) => Field(to(object), field),
            Len(list) => Len(to(list)),
            Index(list, index) => Index(to(list), to(index)),
            Require(a) => Require(to(a)),
            From(a) => From(to(a)),
            Until(a) => Until(to(a)),
            Set(local, a) => Set(local, to(a)),
            SetGlobal(global, a) => SetGlobal(global, to(a)),
            SetField(object, field, a) => SetField(to(object), field, to(a)),
            SetIndex(list, index, a) => SetIndex(to(list), to(index), to(a)),
            Push(list, a) => Push(to(list), to(a)),
            Wanted(a) => Wanted(to(a)),
        }
    }

    pub fn each_operand(self, mut visit: impl FnMut(StepId)) {
        self.map(|operand| {
            visit(operand);
            operand
        });
    }

    pub fn is_guard(self) -> bool {
        matches!(self, Self::Require(_) | Self::From(_) | Self::Until(_))
    }

    pub fn stores(self) -> bool {
        matches!(self, Self::Set(..) | Self::SetGlobal(..) | Self::SetField(..) | Self::SetIndex(..) | Self::Push(..))
    }
}
