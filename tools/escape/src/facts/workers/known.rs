//! What is known of a value in the work for index `i`, and which indices of a slice that makes its own.

use fence_schema::ast::{Binary, FuncId};
use fence_schema::batches::{PathId, Stride};

#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Nothing,
    /// Null, or no value so far.
    Unset,
    /// An object that this call made, which no other call can reach.
    Own,
    /// Such an object that is a closure with this code.
    Closure(FuncId),
    /// The same for every index.
    Shared(PathId),
    /// What one of this index's own elements of a slice refers to.
    Element(PathId, Stride),
    /// From 0 up to, and not including, the stride.
    Below(Stride),
    /// An `int` that is not negative.
    Constant(Stride),
    /// `i * stride`.
    Row(Stride),
    /// `(i + 1) * stride`.
    NextRow(Stride),
    /// From the one up to the other.
    InRow(Stride),
}

use Known::*;

impl Known {
    pub const INDEX: Self = Row(Stride::ONE);

    pub fn is_own(self) -> bool {
        matches!(self, Unset | Own | Closure(_))
    }

    /// What holds of a value that may be either.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Unset, known) | (known, Unset) => known,
            _ if self == other => self,
            _ if self.is_own() && other.is_own() => Own,
            _ => Nothing,
        }
    }

    fn as_stride(self) -> Option<Stride> {
        match self {
            Shared(path) => Some(Stride::Loaded(path)),
            Constant(stride) if stride != Stride::WHOLE => Some(stride),
            _ => None,
        }
    }

    /// The stride by which, as an index, it is no other call's. The runtime checks that rows do not wrap.
    pub fn own_stride(self) -> Option<Stride> {
        if let Row(stride) | InRow(stride) = self { Some(stride) } else { None }
    }

    /// Of two `int`s.
    pub fn binary(op: Binary, a: Self, b: Self) -> Self {
        Self::in_order(op, a, b).or_else(|| Self::in_order(op, b, a)).unwrap_or(Nothing)
    }

    fn in_order(op: Binary, a: Self, b: Self) -> Option<Self> {
        Some(match (op, a, b) {
            (Binary::Mul, Row(Stride::ONE), _) => Row(b.as_stride()?),
            (Binary::Mul, NextRow(Stride::ONE), _) => NextRow(b.as_stride()?),
            (Binary::Add, Row(stride), _) if b.as_stride() == Some(stride) => NextRow(stride),
            (Binary::Add, Row(stride), Below(limit) | Constant(limit)) if is_at_most(limit, stride) => InRow(stride),
            _ => return None,
        })
    }

    /// A counter that rises from `first` and has not reached `limit`.
    pub fn counting(first: Self, limit: Self) -> Self {
        match (first, limit) {
            (Constant(_), _) => limit.as_stride().map_or(Nothing, Below),
            (Row(stride), NextRow(same)) if stride == same => InRow(stride),
            _ => Nothing,
        }
    }
}

fn is_at_most(a: Stride, b: Stride) -> bool {
    a == b || matches!((a, b), (Stride::Constant(a), Stride::Constant(b)) if a <= b)
}
