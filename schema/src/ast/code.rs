//! A function's body: a flat list of instructions with nested control flow, as in WebAssembly.
//!
//! An instruction's number names its value. A value can be used from the next instruction up to the `Else` or `End` of
//! the construct that it was made in; anything that must get further goes through a local. Operands already have the
//! exact type that their instruction needs. Operations check what the language promises (null, bounds, division), and
//! stop at their own span.

use super::{ColumnId, FieldId, FuncId, GlobalId, NameId, NativeId, QueryId, ShapeId, Span, TextId, TypeId};
use crate::table::{Run, Table, U32, ids, rows, tables};

pub type Body = ArchivedFuncBody;

ids! {
    /// An instruction of one function, and the value that it makes.
    Value;
    LocalId;
}

tables! {
    pub struct FuncBody {
        pub locals: Table<LocalId, Local>,
        /// Running off the end returns from a function with no result, and cannot happen in any other.
        pub code: Table<Value, Inst>,
        /// What the runs in `code` index.
        pub operands: Vec<Value>,
    }
}

const _: () = assert!(size_of::<Inst>() <= 28);

rows! {
    #[repr(C)]
    pub struct Local {
        /// A named local holds its value for as long as it is in scope. One with no name is a temporary of the
        /// parser's, and holds it until its last `Get`.
        pub name: NameId,
        pub ty: TypeId,
    }

    #[repr(C)]
    pub struct Inst {
        pub op: Op,
        /// `Void` if it makes no value.
        pub ty: TypeId,
        pub span: Span,
    }

    #[repr(u8)]
    pub enum Op {
        /// The bits of a number or `bool`, low half first. For any other type they are 0: null, or all zeros.
        Const(U32, U32),
        Literal(TextId),

        /// Starts a local's scope, which lasts to the `Else` or `End` of the construct around it. Each local that is
        /// not a parameter has exactly one. Code may use a `let`'s value directly, with no `Get`.
        Declare(LocalId, Value),
        Get(LocalId),
        Set(LocalId, Value),
        GetGlobal(GlobalId),
        SetGlobal(GlobalId, Value),
        /// The one instance of a state.
        State(ShapeId),

        Unary(Unary, Value),
        /// Both operands have one type, shift counts too.
        Binary(Binary, Value, Value),
        /// The second value if the first is true, else the third.
        Select(Value, Value, Value),
        /// Between `Bool`, `Int`, `Long`, `Fixed`, `Float` and `Double` by value, as `int(x)` and its kin; never to `Bool`.
        Convert(Value),
        /// The same bits as another number type of that size.
        Bits(Value),
        /// Between `Pointer` and another reference that is not a slice, or between `[]pointer` and a slice of references.
        /// A pointer to an object of another type stops, and so does raw memory unless it becomes a string or `raw` is set.
        Cast { raw: bool, value: Value },

        /// A record, variant, closure or by-value aggregate, with a value for every field.
        New(ShapeId, Run),
        /// For a variant's or closure's field, the object is known to have that shape.
        Field(Value, FieldId),
        SetField(Value, FieldId, Value),
        /// Which variant it is, from 0.
        Tag(Value),
        /// A shallow, declared heap copy of a string, slice or record.
        Keep(Value),

        /// A slice of these elements, perhaps none.
        List(Run),
        /// A slice of so many zeros.
        Zeros(Value),
        /// Slice, start, count.
        View(Value, Value, Value),
        /// Of a slice or a string.
        Len(Value),
        /// An element of a slice, or a byte of a string or (unchecked) of a pointer. The index is an `Int` or a `Long`.
        Index(Value, Value),
        SetIndex(Value, Value, Value),
        /// `quiet` growth gives no finding: that of a `@max` field, or of a list that the parser is still filling.
        Push { quiet: bool, list: Value, item: Value },
        /// Drops a slice's elements from this `Int` index on, which must be in `0..=len`.
        Truncate(Value, Value),
        /// The text of each string, number and `bool`, joined. `lone` is `string(x)`, which gives no `falloc`.
        Text { lone: bool, parts: Run },
        /// String, from, to.
        Substring(Value, Value, Value),

        Call(FuncId, Run),
        /// The first operand is the function value, and the rest are its arguments.
        CallValue(Run),
        CallNative(NativeId, Run),
        /// A `Pointer` that C code can call to run this function, which is not a closure's body.
        Callback(FuncId),
        /// Does nothing. Tells the frame report that this code causes that function to run, as `dispatch` does.
        Reach(FuncId),

        /// An entity's component in place, whether or not it is present. An id that was never made stops.
        Row(ColumnId, Value),
        /// False for any number that is not an entity.
        Has(ColumnId, Value),
        /// Column, entity, presence. An id that was never made stops.
        SetHas(ColumnId, Value, Value),

        Block(Region),
        /// Its `End` jumps back here.
        Loop,
        /// A loop whose value is each entity, in ascending order, that has all of the query's columns when it is reached.
        Query(QueryId),
        If(Value),
        Else,
        End,
        /// Jumps past the `End` of the `Block`, `Loop` or `Query` that this instruction opened. To continue a loop, leave
        /// a block inside it. Instructions may follow a jump, and never run.
        Break(Value),
        /// None in a function with no result.
        Return(Value),
        Unreachable,
    }

    #[repr(u8)]
    pub enum Region {
        Plain,
        /// `@alloc_ok`: what is made while it runs is declared, and it gives no finding.
        Declared,
        /// It gives no finding: it feeds `panic` or a failed `assert`, or it is the parser's own bookkeeping.
        Quiet,
    }

    #[repr(u8)]
    pub enum Unary {
        Neg,
        /// Logical on a `Bool`, and bitwise on an integer.
        Not,
    }

    /// `Eq` and `Ne` take any type but a by-value aggregate. They compare strings by content, and pointers by content
    /// when both are text. `And`, `Or` and `Xor` take integers and `Bool`s.
    #[repr(u8)]
    pub enum Binary {
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Eq,
        Ne,
        Lt,
        Le,
        Gt,
        Ge,
    }
}

impl Binary {
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

impl Op {
    /// A 32-bit number has its bits in the low half, and zeros in the high one.
    pub fn constant(bits: u64) -> Self {
        Self::Const(U32::of(bits as u32), U32::of((bits >> 32) as u32))
    }

    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Const(low, high) => Some(u64::from(high.get()) << 32 | u64::from(low.get())),
            _ => None,
        }
    }

    /// Whether an `End` closes it.
    #[inline]
    pub fn opens(self) -> bool {
        matches!(self, Self::Block(_) | Self::Loop | Self::Query(_) | Self::If(_))
    }

    /// Whether it opens, closes or leaves a construct, or the function.
    #[inline]
    pub fn is_control(self) -> bool {
        self.opens() || matches!(self, Self::Else | Self::End | Self::Break(_) | Self::Return(_) | Self::Unreachable)
    }

    /// Whether it changes nothing but the function's variables, makes nothing, and is no call or loop.
    pub fn stays_local(self) -> bool {
        use Op::*;
        match self {
            Const(..) | Literal(_) | State(_) | Declare(..) | Get(_) | Set(..) | GetGlobal(_) => true,
            Unary(..) | Binary(..) | Select(..) | Convert(_) | Bits(_) => true,
            Field(..) | Tag(_) | Len(_) | Index(..) | Row(..) | Has(..) => true,
            _ => self.is_control() && !self.loops() && self != Block(Region::Declared),
        }
    }

    /// The object that it stores into, and what it stores there.
    #[inline]
    pub fn store(self) -> Option<(Value, Value)> {
        match self {
            Self::SetField(parent, _, value) | Self::SetIndex(parent, _, value) => Some((parent, value)),
            Self::Push { list, item, .. } => Some((list, item)),
            _ => None,
        }
    }

    /// Whether it reads the strings that it is given, and gives none of them another holder.
    #[inline]
    pub fn only_looks(self) -> bool {
        matches!(self, Self::Len(_) | Self::Index(..) | Self::Binary(..) | Self::Text { .. } | Self::Substring(..))
    }

    #[inline]
    pub fn loops(self) -> bool {
        matches!(self, Self::Loop | Self::Query(_))
    }

    /// The run of operands that it has, if it has one.
    #[inline]
    pub fn run(self) -> Run {
        match self {
            Self::New(_, run)
            | Self::List(run)
            | Self::Text { parts: run, .. }
            | Self::Call(_, run)
            | Self::CallValue(run)
            | Self::CallNative(_, run) => run,
            _ => Run::EMPTY,
        }
    }

    /// Visits every value that it reads.
    #[inline]
    pub fn each_operand(self, operands: &[Value], mut visit: impl FnMut(Value)) {
        use Op::*;
        match self {
            Declare(_, a) | Set(_, a) | SetGlobal(_, a) | Unary(_, a) | Convert(a) | Bits(a) | Field(a, _) => visit(a),
            Cast { value: a, .. } | Tag(a) | Keep(a) | Zeros(a) | Len(a) | Row(_, a) | Has(_, a) | If(a) => visit(a),
            Binary(_, a, b) | SetField(a, _, b) | Index(a, b) | Truncate(a, b) | SetHas(_, a, b) => {
                [a, b].into_iter().for_each(visit)
            }
            Push { list, item, .. } => [list, item].into_iter().for_each(visit),
            Select(a, b, c) | View(a, b, c) | SetIndex(a, b, c) | Substring(a, b, c) => {
                [a, b, c].into_iter().for_each(visit)
            }
            Return(a) => a.some().into_iter().for_each(visit),
            New(..) | List(_) | Text { .. } | Call(..) | CallValue(_) | CallNative(..) => {
                operands[self.run().range()].iter().copied().for_each(visit)
            }
            Const(..) | Literal(_) | Get(_) | GetGlobal(_) | State(_) | Callback(_) | Reach(_) => {}
            Block(_) | Loop | Query(_) | Else | End | Break(_) | Unreachable => {}
        }
    }
}

impl Body {
    #[inline]
    pub fn values(&self, run: Run) -> &[Value] {
        &self.operands[run.range()]
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.code[value].ty
    }

    /// Whether any of it is under `@alloc_ok`.
    pub fn declares(&self) -> bool {
        self.code.rows.iter().any(|inst| inst.op == Op::Block(Region::Declared))
    }

    /// How many times each value is an operand, up to 255.
    pub fn use_counts(&self) -> Table<Value, u8> {
        let mut counts = Table::filled(self.code.len(), 0_u8);
        for inst in self.code.rows.iter() {
            inst.op.each_operand(&self.operands, |value| counts[value] = counts[value].saturating_add(1));
        }
        counts
    }

    pub fn reads(&self, op: Op, value: Value) -> bool {
        let mut is_read = false;
        op.each_operand(&self.operands, |operand| is_read |= operand == value);
        is_read
    }

    /// The global whose length or element this instruction reads, or with a field, whose element's field.
    pub fn read_of_global(&self, at: Value) -> Option<(GlobalId, Option<FieldId>)> {
        let (list, field) = match self.code[at].op {
            Op::Len(list) | Op::Index(list, _) => (list, None),
            Op::Field(record, field) => match self.code[record].op {
                Op::Index(list, _) => (list, Some(field)),
                _ => return None,
            },
            _ => return None,
        };
        if let Op::GetGlobal(global) = self.code[list].op { Some((global, field)) } else { None }
    }
}
