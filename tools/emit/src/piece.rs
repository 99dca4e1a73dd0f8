//! One function's text, and what a module must add for it.

use fence_schema::ast::*;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::Tally;

#[derive(Default)]
pub struct Piece {
    pub func: FuncId,
    /// Its own constants and metadata.
    pub data: String,
    /// For each version, its text from just after its linkage.
    pub definitions: Vec<String>,
    /// How much of an optimised function's text is debug information, which must not change what is inlined.
    pub debug_bytes: usize,
    pub needs: Needs,
    pub operations: Tally,
    /// The lines that it counts under `--coverage`, in the order of its counters.
    pub lines: Vec<Span>,
}

/// In the order of first use, which does not depend on row numbers.
pub type Needs = IndexSet<Need, FxBuildHasher>;

/// Something that a piece names and does not define.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    Func(FuncId),
    Cell(FuncId),
    Callback(FuncId),
    Native(NativeId),
    Text(TextId),
    Global(GlobalId),
    Column(ColumnId),
    Instance(ShapeId),
    Type(TypeId),
    Shape(ShapeId),
    FieldClass(FieldId),
    ElementClass(TypeId),
    FileName(FileId),
    DebugFile(FileId),
    DebugType(TypeId),
}

pub struct CountedLine {
    pub func: FuncId,
    pub counter: usize,
    pub span: Span,
}

impl Piece {
    pub fn bytes(&self) -> usize {
        self.data.len() + self.definitions.iter().map(String::len).sum::<usize>() - self.debug_bytes
    }

    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        named(self.needs.iter())
    }

    pub fn counted_lines(&self) -> impl Iterator<Item = CountedLine> {
        self.lines.iter().enumerate().map(|(counter, &span)| CountedLine { func: self.func, counter, span })
    }
}

pub fn named<'a>(needs: impl Iterator<Item = &'a Need>) -> impl Iterator<Item = FuncId> {
    needs.filter_map(|need| if let Need::Func(func) = *need { Some(func) } else { None })
}
