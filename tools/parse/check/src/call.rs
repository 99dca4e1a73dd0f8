//! A call as it is written.

use fence_schema::ast::*;
use fence_syntax::{Arg, ExprId, Name};
use smallvec::SmallVec;

use crate::operand::Operand;

#[derive(Clone, Copy)]
pub struct Call<'s> {
    /// The callee as it is written.
    pub name: Name,
    pub args: &'s [Arg],
    /// The slot that its result goes to.
    pub slot: TypeId,
    pub span: Span,
    /// The call is written `Name.method(..)`, so the callee's leading states are supplied.
    pub supplies_states: bool,
    /// An alias's names for the parameters.
    pub labels: Option<&'s [Name]>,
}

/// For each parameter, its argument if it has one.
pub type Matched = SmallVec<[Option<ExprId>; 8]>;

/// For each parameter, its argument, or None where its default is still to be evaluated.
pub type Evaluated = SmallVec<[Option<Operand>; 6]>;
