//! What the table of types holds beside the types themselves.

use fence_schema::ast::*;
use fence_schema::table::Run;
use fence_syntax::{ExprId, FieldDecl, List, Name, Sym};
use smallvec::SmallVec;

use crate::ids::{EnumId, RecordId};
use crate::report::CauseId;

pub type TypeList = SmallVec<[TypeId; 6]>;

#[derive(Clone, Copy)]
pub struct Facts {
    pub(crate) slice: TypeId,
    /// How many names, `[]`s and `fn`s it takes to write.
    pub(crate) parts: u32,
    /// A part of it is a type parameter of a generic on trial.
    pub(crate) open: bool,
}

/// What gives a declaration's names their meaning, besides its file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Setting {
    /// One more than the index of its [`TypeArguments`], or 0 outside a generic.
    pub(crate) instance: u32,
    pub namespace: Option<Sym>,
}

impl Setting {
    pub fn plain(namespace: Option<Sym>) -> Self {
        Self { instance: 0, namespace }
    }
}

pub struct TypeArguments {
    pub(crate) params: List<Name>,
    pub(crate) types: TypeList,
    /// The user's line that first needed this instance.
    pub(crate) cause: Span,
    /// What an error in the instance says of that line, if anything.
    pub(crate) note: Option<CauseId>,
}

pub enum ShapeSource {
    Record(RecordId, TypeList, Setting),
    Variant(EnumId, usize),
    Closure,
}

pub struct Layout {
    pub(crate) source: ShapeSource,
    /// None until the shape is laid out.
    pub(crate) members: Option<Run>,
}

/// A field as it is declared, whether stored or `@Computed`.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: Name,
    pub slot: TypeId,
    /// None if it is `@Computed`.
    pub field: FieldId,
    pub decl: FieldDecl,
    pub(crate) shape: ShapeId,
    pub(crate) enumeration: Option<EnumId>,
}

/// A field that only a lowering's own functions may assign.
pub struct Reserved {
    /// Where the names of those functions stand.
    pub writers: Span,
    pub refusal: String,
}

/// An expression that is written in one place and evaluated at each use.
#[derive(Clone, Copy)]
pub struct Formula {
    pub name: Name,
    pub expr: ExprId,
    pub slot: TypeId,
    pub setting: Setting,
    pub purpose: Purpose,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Constant,
    Default,
    /// Its bare names are the fields of a record of this shape.
    Computed(ShapeId),
}
