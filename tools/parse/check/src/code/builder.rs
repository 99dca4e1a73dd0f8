//! Writes functions and their instructions. It checks nothing, and knows no syntax.

use std::mem;

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::table::{Id, Run, Table, U32};
use fence_syntax::Name;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::code::decimal::Decimal;
use crate::code::parts::{Callee, Draft, Header, Written};
use crate::operand::{Form, Named, Operand};
use crate::pool::Pool;

pub struct Code<'s> {
    pub(crate) src: &'s Sources,
    pool: &'s Pool<'s>,
    pub funcs: Table<FuncId, Func>,
    pub(crate) bodies: Table<FuncId, FuncBody>,
    pub(crate) natives: Table<NativeId, Native>,
    pub globals: Table<GlobalId, Global>,
    pub columns: Table<ColumnId, Column>,
    pub(crate) caps: Vec<Cap>,
    pub queries: Table<QueryId, Vec<ColumnId>>,
    pub(crate) texts: IndexSet<Vec<u8>, FxBuildHasher>,
    /// Whether code outside the prelude uses `unsafe`.
    pub(crate) uses_unsafe: bool,
    /// What that code gives to each conversion between a `pointer` and another reference.
    pub(crate) converted: FxHashSet<TypeId>,
    /// Each function's constants that were written as names.
    pub named: FxHashMap<FuncId, Vec<(Value, Named)>>,
    /// Each parameter that is a state, and whether it is `mut`; only if the coupling was asked for.
    pub states_taken: Vec<(FuncId, TypeId, bool)>,
    pub(crate) body: Draft,
    pub(crate) decimals: Vec<Decimal>,
    /// Otherwise a finished body holds only its [`outline`].
    pub(crate) keeps_code: bool,
    spare_bodies: Vec<FuncBody>,
}

impl<'s> Code<'s> {
    pub(crate) fn new(src: &'s Sources, pool: &'s Pool<'s>, keeps_code: bool) -> Self {
        let (funcs, bodies, natives, globals, columns, queries, texts) = Default::default();
        let (uses_unsafe, converted, named, body, decimals, spare_bodies) = Default::default();
        Self {
            src,
            pool,
            funcs,
            bodies,
            natives,
            globals,
            columns,
            caps: Vec::new(),
            queries,
            texts,
            uses_unsafe,
            converted,
            named,
            states_taken: Vec::new(),
            body,
            decimals,
            keeps_code,
            spare_bodies,
        }
    }

    pub fn written<'a>(&'a self, shapes: &'a Table<ShapeId, Shape>, fields: &'a Table<FieldId, Field>) -> Written<'a> {
        let Self { funcs, bodies, natives, globals, .. } = self;
        Written { shapes, fields, funcs, bodies, natives, globals }
    }

    pub fn blank_draft(&mut self) -> Draft {
        Draft { code: self.spare_bodies.pop().unwrap_or_default(), ..Draft::default() }
    }

    pub fn draft_of(&mut self, func: FuncId) -> Draft {
        let Func { name, symbol, .. } = self.funcs[func];
        let mut draft = Draft { name, symbol, ..self.blank_draft() };
        draft.code.locals.rows.extend_from_slice(&self.bodies[func].locals.rows);
        draft
    }

    /// Stores a copy of exactly the right size, and keeps the grown tables for the next function.
    pub fn store(&mut self, func: FuncId, Draft { code, named, .. }: Draft) {
        if self.keeps_code && !named.is_empty() {
            self.named.insert(func, named);
        }
        self.bodies[func] = if self.keeps_code { code.clone() } else { outline(&code) };
        self.recycle(code);
    }

    /// A function that can be called at once, and needs a body later. Its role and flags are the defaults.
    pub fn reserve(&mut self, header: Header) -> FuncId {
        let Header { name, symbol, params, result, span } = header;
        let (name, symbol) = (self.pool.new_name(name), self.pool.new_symbol(symbol));
        let locals = params.iter().map(|ty| Local { name: NameId::NONE, ty: ty.loaded() }).collect();
        self.bodies.push(FuncBody { locals, ..FuncBody::default() });
        let params = U32::of(params.len() as u32);
        self.funcs.push(Func { name, symbol, span, params, result: result.loaded(), ..Func::default() })
    }

    /// A function that gives a global or a state its first value.
    pub fn reserve_setup(&mut self, name: &str, of: NameId, span: Span) -> FuncId {
        let symbol = &format!("{}.setup", self.pool.text(of));
        let setup = self.reserve(Header { name, symbol, params: &[], result: TypeId::VOID, span });
        self.funcs[setup].hidden = true;
        setup
    }

    pub fn recycle(&mut self, mut code: FuncBody) {
        code.locals.rows.clear();
        code.code.rows.clear();
        code.operands.clear();
        self.spare_bodies.push(code);
    }

    #[inline]
    pub fn emit(&mut self, op: Op, ty: TypeId, span: Span) -> Value {
        let span = self.body.blame.unwrap_or(span);
        self.body.code.code.push(Inst { op, ty, span })
    }

    /// Writes an instruction that has no value.
    #[inline]
    pub fn act(&mut self, op: Op, span: Span) -> Value {
        self.emit(op, TypeId::VOID, span)
    }

    /// Writes an instruction, and gives its value as an operand.
    #[inline]
    pub fn make(&mut self, op: Op, ty: TypeId, span: Span) -> Operand {
        Operand::made(self.emit(op, ty, span), ty, span)
    }

    pub fn operands(&mut self, values: &[Value]) -> Run {
        Run::append(&mut self.body.code.operands, values.iter().copied())
    }

    /// The instruction that holds the operand, in the type that it has now.
    #[inline]
    pub fn value(&mut self, operand: Operand) -> Value {
        match operand.form {
            Form::Made(value) => value,
            Form::Known(bits) => {
                let value = self.constant(bits, operand.ty, operand.span);
                self.body.named.extend(operand.numbering.map(|numbering| (value, numbering)));
                value
            }
            Form::Decimal(index) => {
                let settled = self.settle_decimal(index, operand.ty, operand.span);
                self.value(settled)
            }
        }
    }

    #[inline]
    pub fn constant(&mut self, bits: i64, ty: TypeId, span: Span) -> Value {
        let wide = matches!(ty, TypeId::LONG | TypeId::DOUBLE);
        self.emit(Op::constant(if wide { bits as u64 } else { u64::from(bits as u32) }), ty, span)
    }

    pub fn zero(&mut self, slot: TypeId, span: Span) -> Value {
        self.constant(0, slot.loaded(), span)
    }

    pub fn not(&mut self, test: Value, span: Span) -> Value {
        self.emit(Op::Unary(Unary::Not, test), TypeId::BOOL, span)
    }

    pub fn compare(&mut self, op: Binary, left: Value, right: Value, span: Span) -> Value {
        self.emit(Op::Binary(op, left, right), TypeId::BOOL, span)
    }

    pub fn compare_int(&mut self, op: Binary, value: Value, number: i64, span: Span) -> Value {
        let number = self.constant(number, TypeId::INT, span);
        self.compare(op, value, number, span)
    }

    pub fn int_plus(&mut self, value: Value, step: i64, span: Span) -> Value {
        let step = self.constant(step, TypeId::INT, span);
        self.emit(Op::Binary(Binary::Add, value, step), TypeId::INT, span)
    }

    /// A nameless local, which carries a value out of a construct.
    pub fn temporary(&mut self, first: Value, ty: TypeId, span: Span) -> LocalId {
        let local = self.body.code.locals.push(Local { name: NameId::NONE, ty });
        self.act(Op::Declare(local, first), span);
        local
    }

    /// Starts a local, but does not bring its name into scope.
    pub fn named_local(&mut self, name: Name, first: Value, ty: TypeId) -> LocalId {
        let local = self.temporary(first, ty, name.span);
        self.body.code.locals[local].name = self.pool.name_of(name.sym);
        local
    }

    #[inline]
    pub fn get(&mut self, local: LocalId, span: Span) -> Value {
        self.emit(Op::Get(local), self.body.code.locals[local].ty, span)
    }

    pub fn param(&mut self, index: usize, span: Span) -> Value {
        self.get(LocalId::new(index), span)
    }

    /// The arguments must have the parameters' types already.
    pub fn call_func(&mut self, func: FuncId, args: &[Value], span: Span) -> Value {
        let args = self.operands(args);
        self.emit(Op::Call(func, args), self.funcs[func].result, span)
    }

    pub fn load_global(&mut self, global: GlobalId, span: Span) -> Value {
        self.emit(Op::GetGlobal(global), self.globals[global].ty, span)
    }

    pub fn set_global_to(&mut self, global: GlobalId, number: i64, span: Span) {
        let number = self.constant(number, self.globals[global].ty, span);
        self.act(Op::SetGlobal(global, number), span);
    }

    pub fn return_int(&mut self, number: i64, span: Span) {
        let number = self.constant(number, TypeId::INT, span);
        self.act(Op::Return(number), span);
    }

    /// A string literal, which ends at its first zero byte.
    pub fn literal(&mut self, bytes: &[u8], span: Span) -> Value {
        let bytes = &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())];
        let text =
            TextId::new(self.texts.get_index_of(bytes).unwrap_or_else(|| self.texts.insert_full(bytes.into()).0));
        self.emit(Op::Literal(text), TypeId::STRING, span)
    }

    /// All that the current function has so far.
    pub fn so_far(&self) -> &FuncBody {
        &self.body.code
    }

    pub fn last_op(&self) -> Option<Op> {
        self.body.code.code.rows.last().map(|inst| inst.op)
    }

    pub fn callee_symbol(&self, callee: Callee) -> NameId {
        match callee {
            Callee::Func(func) => self.funcs[func].symbol,
            Callee::Native(native) => self.natives[native].name,
        }
    }
}

/// All of a body that the order of set-up depends on. A call of a value needs its operand, so a body with one stays whole.
fn outline(body: &FuncBody) -> FuncBody {
    if body.code.rows.iter().any(|inst| matches!(inst.op, Op::CallValue(_))) {
        return body.clone();
    }
    let followed = |inst: &&Inst| {
        matches!(inst.op, Op::Call(..) | Op::New(..) | Op::State(_) | Op::GetGlobal(_) | Op::SetGlobal(..))
    };
    FuncBody { code: body.code.rows.iter().filter(followed).copied().collect(), ..FuncBody::default() }
}

/// Writes nested code. Whatever holds a [`Code`] has these, and gets itself back inside each construct.
pub trait Builder<'s>: Sized {
    fn code(&mut self) -> &mut Code<'s>;

    /// Writes a reserved function's body, at any time. Code from the user's syntax needs `Checker::build` instead.
    fn write_body(&mut self, func: FuncId, write: impl FnOnce(&mut Self)) {
        let draft = self.code().draft_of(func);
        let outer = mem::replace(&mut self.code().body, draft);
        write(self);
        let draft = mem::replace(&mut self.code().body, outer);
        self.code().store(func, draft);
    }

    /// Writes `opener`, then what `inside` writes given that instruction, then `End`.
    fn construct<R>(&mut self, opener: Op, span: Span, inside: impl FnOnce(&mut Self, Value) -> R) -> R {
        let ty = if matches!(opener, Op::Query(_)) { TypeId::INT } else { TypeId::VOID };
        let opened = self.code().emit(opener, ty, span);
        let result = inside(self, opened);
        // A debugger that steps out of a block must not seem to jump back to its first line.
        let last = self.code().body.code.code.rows.last().map_or(span, |inst| inst.span);
        self.code().act(Op::End, if opener.loops() { span } else { last });
        result
    }

    fn when<R>(&mut self, test: Value, span: Span, inside: impl FnOnce(&mut Self) -> R) -> R {
        self.construct(Op::If(test), span, |builder, _| inside(builder))
    }

    fn leave_when(&mut self, test: Value, construct: Value, span: Span) {
        self.when(test, span, |builder| builder.code().act(Op::Break(construct), span));
    }

    fn return_when(&mut self, test: Value, span: Span, arm: impl FnOnce(&mut Self) -> Option<Value>) {
        self.when(test, span, |builder| {
            let result = arm(builder);
            builder.code().act(Op::Return(result.unwrap_or(Value::NONE)), span);
        });
    }

    /// One arm of a choice by number, which ends the function with the value that `arm` gives, if any.
    fn return_when_equal(
        &mut self,
        subject: Value,
        number: usize,
        span: Span,
        arm: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let chosen = self.code().compare_int(Binary::Eq, subject, number as i64, span);
        self.return_when(chosen, span, arm);
    }
}
