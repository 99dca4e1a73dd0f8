//! What `fence-parse` writes: the program, resolved and typed, with generics instantiated and all sugar gone.
//!
//! [`Program`] is built by the parser, and [`Ast`] is the same thing read in place. Only what the program can use is
//! in it, apart from the user's own non-generic functions, which are all there.

mod code;
mod query;

pub use code::*;

use crate::table::{Run, Table, U16, U32, ids, rows, tables};

pub type Ast = ArchivedProgram;

ids! {
    FileId;
    NameId;
    /// A string literal.
    TextId;
    TypeId;
    ShapeId;
    FieldId;
    FuncId;
    NativeId;
    GlobalId;
    ColumnId;
    QueryId;
}

tables! {
    pub struct Program {
        pub files: Table<FileId, File>,
        pub names: Table<NameId, String>,
        /// None holds a zero byte.
        pub texts: Table<TextId, Vec<u8>>,
        /// No two are equal, and the first are [`Type::BASIC`].
        pub types: Table<TypeId, Type>,
        /// The parameter types of function types and natives.
        pub type_lists: Vec<TypeId>,
        pub shapes: Table<ShapeId, Shape>,
        pub fields: Table<FieldId, Field>,
        pub funcs: Table<FuncId, Func>,
        pub bodies: Table<FuncId, FuncBody>,
        pub natives: Table<NativeId, Native>,
        pub globals: Table<GlobalId, Global>,
        /// Empty in a program without entities. Otherwise the first is [`ColumnId::ALIVE`].
        pub columns: Table<ColumnId, Column>,
        /// The columns that each query requires; at least one.
        pub queries: Table<QueryId, Vec<ColumnId>>,
        /// The slice fields with a `@max`.
        pub caps: Vec<Cap>,
        /// The whole run, set-up and frame loop included. It takes nothing, and returns the exit status.
        pub main: FuncId,
        pub name: NameId,
        /// Code outside the prelude uses `unsafe`, and can reach more than numbers with it. So a string or a record may be
        /// memory with no header, and a reference may change unseen.
        pub raw_memory: bool,
    }

    pub struct File {
        /// As messages show it.
        pub path: String,
        pub prelude: bool,
    }
}

impl ColumnId {
    /// Whether the column records which of its words are empty. That of the live entities does not.
    pub fn knows_gaps(self) -> bool {
        self != Self::ALIVE
    }

    /// Present on every live entity.
    pub const ALIVE: Self = Self::of(0);
}

rows! {
    /// Where a row came from. Lines and columns count from 1, and columns count characters.
    #[repr(C)]
    pub struct Span {
        file: U16,
        col: U16,
        line: U32,
    }

    /// `entity`, `countdown` and plain enums are `Int`.
    #[repr(u8)]
    pub enum Type {
        Void,
        Bool,
        /// Storage only. Reading it gives an `Int`, and no value, local or parameter has this type.
        Byte,
        Int,
        Long,
        Fixed,
        Float,
        Double,
        String,
        Pointer,
        Record(ShapeId),
        /// An aggregate of `Int` and `Fixed` fields that is copied by value, such as `Vector`.
        Value(ShapeId),
        /// A tagged enum: a reference to one of a run of variant shapes, each tagged by its place in the run.
        Enum { name: NameId, variants: Run },
        Slice(TypeId),
        /// A reference to a closure. `params` is a run of `type_lists`.
        Func { params: Run, result: TypeId },
    }

    /// The fields of one kind of object. They are laid out in order, as C would, with a `bool` as an `int`.
    #[repr(C)]
    pub struct Shape {
        /// As the user writes it: `Box<int>`, `Hit`.
        pub name: NameId,
        /// Unique among shapes, and made from source names alone.
        pub symbol: NameId,
        /// The type of a value with this shape.
        pub ty: TypeId,
        pub fields: Run,
        pub kind: ShapeKind,
        pub span: Span,
    }

    #[repr(u8)]
    pub enum ShapeKind {
        Record,
        /// A record with one instance in static memory, all zeros until `main` sets its fields.
        State,
        Value,
        Variant,
        /// The captures of a closure, and its body. `fn name` is one with no captures, made once for each function.
        Closure(FuncId),
    }

    #[repr(C)]
    pub struct Field {
        pub name: NameId,
        pub shape: ShapeId,
        pub ty: TypeId,
        /// The kind of handle in `@owns(Kind)`, if any.
        pub owns: NameId,
        /// It is named `tick` or marked `@frame`, so a function stored in it is a frame root.
        pub frame: bool,
        pub span: Span,
    }

    #[derive(Default)]
    #[repr(C)]
    pub struct Func {
        /// As the user writes it: `step`, `Text.repeat`. A closure has the name of the function around it.
        pub name: NameId,
        /// Unique among functions, and made from source names alone, so that an edit renames nothing else.
        pub symbol: NameId,
        pub span: Span,
        /// Its first locals are its parameters. Those of a closure's body start with the closure itself.
        pub params: U32,
        pub result: TypeId,
        /// The closure that this is the body of, if any. Such a function is only called through a value.
        pub closure: ShapeId,
        /// The C symbol that it is exported under, if any.
        pub export: NameId,
        /// The kinds of handle in `@creates(Kind)` and `@releases(Kind)`, if any.
        pub creates: NameId,
        pub releases: NameId,
        pub role: Role,
        /// Its allocations and run-time errors are blamed on the line that called it, and `fence dev` never swaps it.
        /// True for the prelude, and for helpers that the parser makes up. Never true for `main` or a closure's body.
        pub library: bool,
        /// The user did not write it, so chains of calls leave it out.
        pub hidden: bool,
        /// It is a phase's handler. It is never inlined, so that a profiler names it.
        pub handler: bool,
        pub inlining: Inlining,
    }

    /// What a function of the prelude's asks of an optimised build.
    #[derive(Default)]
    #[repr(u8)]
    pub enum Inlining {
        #[default]
        Free,
        /// `@inline`: it is a short way through a method.
        Wanted,
        /// `@noinline`: it is the long way, and would only swell its callers.
        Never,
    }

    /// What a function is to the frame report.
    #[derive(Default)]
    #[repr(u8)]
    pub enum Role {
        #[default]
        Plain,
        /// A handler of any phase but `Start` and quit, or a listener.
        Root,
        /// The walk over frame code does not enter it: an `@alloc_ok` function, or the drain of the action queue.
        Closed,
        /// As `Plain`. It runs once, to fill a table, and is not worth optimising.
        Once,
    }

    /// A C function: a user's `extern`, or one that the prelude declares in fencert or libc.
    ///
    /// It borrows its arguments for the call. A `bool` or `fixed` crosses as an `int`, and a slice as the address of
    /// its first element. A reference that it returns is raw or static memory, unless `allocates` says otherwise.
    #[derive(Default)]
    #[repr(C)]
    pub struct Native {
        pub name: NameId,
        pub symbol: NameId,
        /// A run of `type_lists`.
        pub params: Run,
        pub result: TypeId,
        pub creates: NameId,
        pub releases: NameId,
        pub effect: Effect,
        /// It returns null, or zero-terminated bytes that last until the next native call. They are copied into a new
        /// string, which makes the call an allocation site.
        pub allocates: bool,
        /// It `allocates` with no copy: it takes the end of the open draft first, writes its string there, and returns the
        /// new end. It changes none of its arguments.
        pub drafts: bool,
        /// Its result may point into its first argument, as that of `offset` or `data_of` does.
        pub aliases: bool,
        /// It takes the `Site` of the user's line before its declared parameters, to blame it.
        pub located: bool,
        /// It takes a slice itself, and not the address of its first element.
        pub whole_slices: bool,
        /// It touches only its arguments and the running thread's own memory, so a worker may call it.
        pub local: bool,
    }

    #[derive(Default)]
    #[repr(u8)]
    pub enum Effect {
        /// It reads and writes no memory at all, and always returns.
        Pure,
        /// It only reads memory, and always returns.
        Reads,
        /// It may read and write its arguments and the runtime's own data.
        #[default]
        Writes,
        /// It may collect garbage, or replace what states and components hold: `Mem.collect`, `load`.
        Collects,
        /// It ends a frame, or counts what variables in scope hold: `Mem.frame`, `Mem.kept`, `Mem.settled`, `Mem.play`.
        Marks,
        /// It may call exported functions and callbacks. Every `extern` of the user's is this.
        Reenters,
        /// It never returns.
        Stops,
    }

    /// A module-level variable, zero until `main` sets it.
    #[repr(C)]
    pub struct Global {
        pub name: NameId,
        /// Unique among globals, and made from source names alone.
        pub symbol: NameId,
        pub ty: TypeId,
        pub span: Span,
    }

    #[repr(C)]
    pub struct Cap {
        pub field: FieldId,
        /// The most elements, or `u32::MAX` if that is not a constant. A push that names the field has its own check.
        pub most: U32,
    }

    /// One presence bit for each entity, and for a component one row that never moves.
    #[repr(C)]
    pub struct Column {
        /// Unique among columns.
        pub name: NameId,
        /// None for a model, and for [`ColumnId::ALIVE`].
        pub shape: ShapeId,
    }
}

impl Default for U32 {
    fn default() -> Self {
        Self::of(0)
    }
}

impl Span {
    #[inline]
    pub fn new(file: FileId, line: u32, col: u32) -> Self {
        Self { file: U16::of(file.get() as u16), col: U16::of(col.min(u16::MAX.into()) as u16), line: U32::of(line) }
    }

    #[inline]
    pub fn file(self) -> FileId {
        FileId::of(self.file.get().into())
    }

    #[inline]
    pub fn line(self) -> u32 {
        self.line.get()
    }

    #[inline]
    pub fn col(self) -> u32 {
        self.col.get().into()
    }
}

impl Default for Span {
    /// The start of the first file.
    fn default() -> Self {
        Self::new(FileId::of(0), 1, 1)
    }
}

impl Type {
    /// The types that open every type table, in the order of the constants of [`TypeId`].
    pub const BASIC: [Self; 10] = [
        Self::Void,
        Self::Bool,
        Self::Byte,
        Self::Int,
        Self::Long,
        Self::Fixed,
        Self::Float,
        Self::Double,
        Self::String,
        Self::Pointer,
    ];

    #[inline]
    pub fn is_reference(self) -> bool {
        matches!(
            self,
            Self::String | Self::Pointer | Self::Record(_) | Self::Enum { .. } | Self::Slice(_) | Self::Func { .. }
        )
    }
}

impl TypeId {
    pub const VOID: Self = Self::of(0);
    pub const BOOL: Self = Self::of(1);
    pub const BYTE: Self = Self::of(2);
    pub const INT: Self = Self::of(3);
    pub const LONG: Self = Self::of(4);
    pub const FIXED: Self = Self::of(5);
    pub const FLOAT: Self = Self::of(6);
    pub const DOUBLE: Self = Self::of(7);
    pub const STRING: Self = Self::of(8);
    pub const POINTER: Self = Self::of(9);

    /// A `bool` counts.
    pub fn is_number(self) -> bool {
        (Self::BOOL..=Self::DOUBLE).contains(&self)
    }

    /// The type of the value that storage of this type holds.
    pub fn loaded(self) -> Self {
        if self == Self::BYTE { Self::INT } else { self }
    }
}
