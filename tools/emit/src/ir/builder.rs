//! Writes the instructions of one function. No other code spells one, but for the operations and the wrappers for C.

use std::fmt::{self, Display, Write};

use fence_schema::ast::Span;

use super::operation::{Operation, Tally, tag};
use super::scopes::{Scopes, Variable};
use super::spell::{Spell, displayed};
use super::text::{commas, put};
use super::value::{Operand, Ty, Typed, TypedList};

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:expr),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub enum $name { $($variant),* }

        impl Spell for $name {
            fn spell(&self, out: &mut impl Write) -> fmt::Result {
                out.write_str(match self { $(Self::$variant => $word),* })
            }
        }
    )*};
}

words! {
    Arith {
        Add = "add", AddUnwrapped = "add nuw", Sub = "sub", Mul = "mul", MulUnwrapped = "mul nsw", Div = "sdiv",
        Rem = "srem", And = "and", Or = "or", Xor = "xor", Shl = "shl", ShlUnwrapped = "shl nsw", Shr = "lshr",
        SignedShr = "ashr", RealAdd = "fadd", RealSub = "fsub", RealMul = "fmul", RealDiv = "fdiv", RealRem = "frem",
    }
    Test {
        Eq = "icmp eq", Ne = "icmp ne", Lt = "icmp slt", Le = "icmp sle", Gt = "icmp sgt", Ge = "icmp sge",
        Below = "icmp ult", RealEq = "fcmp oeq", RealNe = "fcmp une", RealLt = "fcmp olt", RealLe = "fcmp ole",
        RealGt = "fcmp ogt", RealGe = "fcmp oge",
    }
    Conversion {
        Truncate = "trunc", ZeroExtend = "zext", SignExtend = "sext", RealExtend = "fpext", RealTruncate = "fptrunc",
        SignedToReal = "sitofp", UnsignedToReal = "uitofp", Bits = "bitcast", Address = "ptrtoint",
    }
    /// How often a branch's test holds.
    Odds { Unknown = "", Likely = tag::LIKELY, Unlikely = tag::UNLIKELY }
}

/// The metadata number of an alias class. An access with none may touch anything.
#[derive(Clone, Copy)]
pub struct Class(pub Option<u32>);

impl Class {
    pub const ANY: Self = Self(None);
}

impl Spell for Class {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        let Some(number) = self.0 else { return Ok(()) };
        (", !tbaa !", number).spell(out)
    }
}

/// The labels of one construct, which share a number.
#[derive(Clone, Copy)]
pub struct Labels(u32);

#[derive(Clone, Copy)]
pub struct Label(char, u32);

impl Labels {
    /// Begins a turn, or the first arm.
    pub fn begin(self) -> Label {
        self.named('b')
    }

    /// Begins the other arm.
    pub fn other(self) -> Label {
        self.named('o')
    }

    /// Follows the construct.
    pub fn end(self) -> Label {
        self.named('e')
    }

    pub fn named(self, letter: char) -> Label {
        Label(letter, self.0)
    }
}

impl Spell for Label {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        (self.0, self.1).spell(out)
    }
}

displayed!(Class, Label);

/// When an instruction gets a line for the debugger.
#[derive(Clone, Copy, PartialEq)]
enum Located {
    /// Arithmetic takes the line of what is before it.
    Never,
    UnlessQuiet,
    /// A call stack is made of the lines of calls.
    Always,
}

type Made = Typed<'static>;

#[derive(Default)]
pub struct Builder {
    /// The top of the entry block.
    entry: String,
    code: String,
    /// The function's own constants and metadata.
    pub data: String,
    pub operations: Tally,
    temps: u32,
    /// Numbers the slots and labels.
    names: u32,
    /// The last instruction jumped away, and no label has followed.
    ended: bool,
    /// Operations stay calls.
    never_inlines: bool,
    /// The source of the instructions that are being written.
    pub span: Span,
    pub scopes: Option<Scopes>,
    /// How much of the text is there only for `scopes`.
    pub debug_bytes: usize,
}

impl Builder {
    pub fn new(capacity: usize, never_inlines: bool, span: Span) -> Self {
        Self {
            code: String::with_capacity(capacity),
            data: String::with_capacity(capacity / 2),
            never_inlines,
            span,
            ..Self::default()
        }
    }

    /// Appends the function's body to its header.
    pub fn finish(&self, mut header: String) -> String {
        header.reserve(self.entry.len() + self.code.len() + 16);
        header.extend([" {\nstart:\n", &self.entry, &self.code, "}\n"]);
        header
    }

    #[inline(always)]
    fn append(&mut self, words: impl Spell) {
        // A `String` cannot fail.
        let _ = words.spell(&mut self.code);
    }

    fn write(&mut self, result: Ty, located: Located, instruction: impl Spell) -> Made {
        debug_assert!(!self.ended, "an instruction follows a jump");
        let mut made = Typed::NONE;
        if result != Ty::Void {
            made = result.of(Operand::Temp(self.temps));
            self.append((" %", self.temps, " ="));
            self.temps += 1;
        }
        self.append((' ', instruction));
        if let Some(scopes) = &mut self.scopes
            && (located == Located::Always || located == Located::UnlessQuiet && scopes.in_full && !scopes.quiet)
        {
            let before = self.code.len() + self.data.len();
            let location = scopes.locate(self.span, &mut self.data);
            self.append((", !dbg !", location));
            self.debug_bytes += self.code.len() + self.data.len() - before;
        }
        self.code.push('\n');
        made
    }

    fn compute(&mut self, result: Ty, instruction: impl Spell) -> Made {
        self.write(result, Located::Never, instruction)
    }

    fn leave_block(&mut self, located: Located, instruction: impl Spell) {
        self.write(Ty::Void, located, instruction);
        self.ended = true;
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    pub fn arith(&mut self, op: Arith, a: Typed, b: Typed) -> Made {
        debug_assert!(a.suits(b));
        self.compute(a.ty, (op, ' ', a, ", ", b.operand))
    }

    pub fn arith_int(&mut self, op: Arith, a: Typed, number: i64) -> Made {
        self.arith(op, a, a.ty.int(number))
    }

    pub fn negate_real(&mut self, a: Typed) -> Made {
        self.compute(a.ty, ("fneg ", a))
    }

    pub fn compare(&mut self, test: Test, a: Typed, b: Typed) -> Made {
        debug_assert!(a.suits(b));
        self.compute(Ty::I1, (test, ' ', a, ", ", b.operand))
    }

    pub fn is_null(&mut self, reference: Typed) -> Made {
        self.compare(Test::Eq, reference, Typed::NULL)
    }

    pub fn convert(&mut self, conversion: Conversion, a: Typed, to: Ty) -> Made {
        self.compute(to, (conversion, ' ', a, " to ", to))
    }

    pub fn select(&mut self, test: Typed, a: Typed, b: Typed) -> Made {
        debug_assert!(a.suits(b));
        self.compute(a.ty, ("select ", test, ", ", a, ", ", b))
    }

    pub fn insert_word(&mut self, words: Typed, index: usize, word: Typed) -> Made {
        self.compute(words.ty, ("insertvalue ", words, ", ", word, ", ", index))
    }

    pub fn extract_word(&mut self, words: Typed, index: u32) -> Made {
        self.compute(Ty::I32, ("extractvalue ", words, ", ", index))
    }

    /// An address within the object at `base`.
    pub fn offset<'a>(&mut self, base: Typed<'a>, bytes: u32) -> Typed<'a> {
        match base.operand {
            _ if bytes == 0 => base,
            Operand::Symbol(name, offset) => Ty::Ptr.of(Operand::Symbol(name, offset + bytes)),
            _ => self.compute(Ty::Ptr, ("getelementptr inbounds i8, ", base, ", i64 ", bytes)),
        }
    }

    /// An address so many `unit`s from `base`, which may lie outside its object.
    pub fn step(&mut self, base: Typed, unit: Ty, count: Typed) -> Made {
        self.compute(Ty::Ptr, ("getelementptr ", unit, ", ", base, ", ", count))
    }

    /// The address of one of the rows that start at `first`.
    pub fn row(&mut self, first: Typed, stride: u32, index: Typed) -> Made {
        self.compute(Ty::Ptr, ("getelementptr inbounds [", stride, " x i8], ", first, ", ", index))
    }

    pub fn load(&mut self, ty: Ty, address: Typed, class: Class) -> Made {
        self.write(ty, Located::UnlessQuiet, ("load ", ty, ", ", address, class))
    }

    /// Loads a reference to so many word-aligned bytes, which LLVM may then read early.
    pub fn load_readable(&mut self, address: Typed, class: Class, bytes: u32, may_be_null: bool) -> Made {
        let (or_null, aligned) = (if may_be_null { "_or_null" } else { "" }, tag::WORD_ALIGNED);
        let load =
            format_args!("load ptr, {address}{class}, !dereferenceable{or_null} !{{i64 {bytes}}}, !align {aligned}");
        self.write(Ty::Ptr, Located::UnlessQuiet, load)
    }

    pub fn store(&mut self, value: Typed, address: Typed, class: Class) {
        self.write(Ty::Void, Located::UnlessQuiet, ("store ", value, ", ", address, class));
    }

    /// Copies cell `place` of each of `rows` rows, which have `cells` cells of type `cell`, into an array at `to`.
    pub fn transpose(&mut self, to: Typed, from: Typed, cell: Ty, [rows, cells, place]: [u32; 3]) {
        let all = format!("<{} x {cell}>", rows * cells);
        let loaded = self.compute(cell, format_args!("load {all}, {from}, align 4")).operand;
        let places = commas((0..rows).map(|row| Ty::I32.int(row * cells + place)));
        let picked = format_args!("shufflevector {all} {loaded}, {all} poison, <{rows} x i32> <{places}>");
        let picked = self.compute(cell, picked).operand;
        self.compute(Ty::Void, format_args!("store <{rows} x {cell}> {picked}, {to}, align 4"));
    }

    pub fn copy(&mut self, to: Typed, from: Typed, bytes: Typed) {
        self.call(Ty::Void, "@llvm.memcpy.p0.p0.i64", &[to, from, bytes, Typed::FALSE]);
    }

    pub fn slot(&mut self, ty: impl Display) -> Made {
        let slot = Ty::Ptr.named("%s", self.name());
        self.reserve(slot, ty);
        slot
    }

    pub fn storage(&mut self, bytes: u64) -> Made {
        self.slot(format_args!("[{bytes} x i8]"))
    }

    /// Defines a slot that has been named already.
    pub fn reserve(&mut self, slot: Typed, ty: impl Display) {
        put!(self.entry, " {} = alloca {ty}, align 8\n", slot.operand);
    }

    /// A slot that is set once, as the function starts.
    pub fn slot_holding(&mut self, constant: Typed) -> Made {
        let slot = self.slot(constant.ty);
        put!(self.entry, " store {constant}, {slot}\n");
        slot
    }

    /// Defines `Named(name, 0)` as the function starts, from memory that never changes.
    pub fn load_on_entry(&mut self, name: &str, ty: Ty, base: Typed, offset: u32) {
        put!(self.entry, " {name}.at = getelementptr inbounds i8, {base}, i64 {offset}\n");
        put!(self.entry, " {name}0 = load {ty}, ptr {name}.at, !invariant.load !{{}}\n");
    }

    pub fn call(&mut self, result: Ty, callee: impl Display, args: &[Typed]) -> Made {
        self.call_with(result, callee, args, "")
    }

    /// Each of the `attributes` has a space before it.
    pub fn call_with(&mut self, result: Ty, callee: impl Display, args: &[Typed], attributes: impl Display) -> Made {
        self.write(
            result,
            Located::Always,
            ("call ", result, ' ', format_args!("{callee}("), TypedList(args), format_args!("){attributes}")),
        )
    }

    pub fn operate(&mut self, operation: Operation, result: Ty, args: &[Typed]) -> Made {
        self.operations.note(operation);
        self.call_with(result, operation, args, if self.never_inlines { " noinline" } else { "" })
    }

    /// An operation that gives nothing.
    pub fn perform(&mut self, operation: Operation, args: &[Typed]) {
        self.operate(operation, Ty::Void, args);
    }

    pub fn labels(&mut self) -> Labels {
        Labels(self.name())
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn label(&mut self, label: Label) {
        self.append((label, ":\n"));
        self.ended = false;
    }

    /// Ends the block with a jump, unless it has ended.
    pub fn jump(&mut self, to: Label) {
        self.jump_with(to, "");
    }

    pub fn jump_with(&mut self, to: Label, metadata: &str) {
        if !self.ended {
            self.leave_block(Located::UnlessQuiet, ("br label %", to, metadata));
        }
    }

    /// Jumps to a label, and goes on from there.
    pub fn enter(&mut self, label: Label) {
        self.jump(label);
        self.label(label);
    }

    pub fn branch(&mut self, test: Typed, yes: Label, no: Label, odds: Odds) {
        self.leave_block(Located::UnlessQuiet, ("br ", test, ", label %", yes, ", label %", no, odds));
    }

    /// Branches, and goes on at `yes`.
    pub fn go_on_if(&mut self, test: Typed, yes: Label, no: Label, odds: Odds) {
        self.branch(test, yes, no, odds);
        self.label(yes);
    }

    /// Branches, and goes on at `no`.
    pub fn go_on_unless(&mut self, test: Typed, yes: Label, no: Label, odds: Odds) {
        self.branch(test, yes, no, odds);
        self.label(no);
    }

    pub fn give_back(&mut self, result: Typed) {
        match result.ty {
            Ty::Void => self.leave_block(Located::UnlessQuiet, "ret void"),
            _ => self.leave_block(Located::UnlessQuiet, ("ret ", result)),
        }
    }

    pub fn unreachable(&mut self) {
        self.leave_block(Located::Never, "unreachable");
    }

    /// While it is quiet a debugger does not stop: in the prologue, and at the jumps that end a construct.
    pub fn set_quiet(&mut self, quiet: bool) {
        self.scopes.iter_mut().for_each(|scopes| scopes.quiet = quiet);
    }

    /// For a call that the source does not have, and that a call stack leaves out.
    pub fn at_no_line<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let span = self.span;
        self.span = Span::new(span.file(), 0, 0);
        let made = write(self);
        self.span = span;
        made
    }

    pub fn open_scope(&mut self) {
        self.scopes.iter_mut().for_each(Scopes::open);
    }

    pub fn close_scope(&mut self) {
        self.scopes.iter_mut().for_each(Scopes::close);
    }

    pub fn describe(&mut self, slot: Typed, variable: Variable) {
        let Some(scopes) = &mut self.scopes else { return };
        let metadata = scopes.declare(variable, self.span.line(), &mut self.data);
        self.write(Ty::Void, Located::Always, ("call void @llvm.dbg.declare(metadata ", slot, ", ", &*metadata, ")"));
    }
}
