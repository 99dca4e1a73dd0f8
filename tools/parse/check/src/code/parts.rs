//! What the code builder takes and holds.

use fence_schema::ast::*;
use fence_schema::table::Table;

use crate::operand::Named;

/// What a function needs before it has a body.
pub struct Header<'a> {
    pub name: &'a str,
    /// The symbol gets a number after it if it is taken.
    pub symbol: &'a str,
    pub params: &'a [TypeId],
    pub result: TypeId,
    pub span: Span,
}

/// A function that is being written.
#[derive(Default)]
pub struct Draft {
    pub code: FuncBody,
    pub(crate) name: NameId,
    pub(crate) symbol: NameId,
    pub(crate) is_unsafe: bool,
    /// The constants that were written as names.
    pub(crate) named: Vec<(Value, Named)>,
    /// Replaces the span of each instruction, while a constant or a default is written out where it is used.
    pub(crate) blame: Option<Span>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Func(FuncId),
    Native(NativeId),
}

/// The program so far, for an analysis that reads it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub shapes: &'a Table<ShapeId, Shape>,
    pub fields: &'a Table<FieldId, Field>,
    pub funcs: &'a Table<FuncId, Func>,
    pub bodies: &'a Table<FuncId, FuncBody>,
    pub natives: &'a Table<NativeId, Native>,
    pub globals: &'a Table<GlobalId, Global>,
}
