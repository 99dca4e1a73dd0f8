//! Writes one function, in one pass over its instructions.

/// Writes an instruction that makes a value, and gives the value.
macro_rules! value {
    ($writer:expr, $($format:tt)*) => { $writer.value(format_args!($($format)*)) };
}

/// Writes an instruction that makes no value.
macro_rules! act {
    ($writer:expr, $($format:tt)*) => { $writer.act(format_args!($($format)*)) };
}

mod calls;
mod chains;
mod closures;
mod control;
mod debug;
mod draft;
mod fence;
mod filter;
mod foreign;
mod instrument;
mod lists;
mod memory;
mod numbers;
mod objects;

mod query;
mod records;
mod roots;
mod sites;
mod size;
mod text;

use std::fmt::Arguments;

use fence_schema::ast::*;
use fence_schema::placement::{FuncPlan, Safepoint, Use};
use fence_schema::table::{Id, Table};
use rustc_hash::FxHashMap;

use crate::lower::{Operation, Tally};
use crate::operand::{Operand, Ty, Typed, commas, put};
use crate::piece::{Need, Needs, Piece};
use crate::program::{Program, Version};
use crate::recursion::BaseCase;
use crate::recycling::Part;

pub use self::foreign::wrapper;
pub use self::instrument::counters;

/// Where a local's value is.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// It is never assigned, so it is its first value.
    Fixed(Operand<'a>),
    Slot(Operand<'a>),
    /// The local's own record, which each assignment copies into.
    Owned(Operand<'a>),
}

struct Writer<'a> {
    program: &'a Program<'a>,
    ast: &'a Ast,
    id: FuncId,
    version: Version,
    func: &'a Func,
    body: &'a Body,
    plan: &'a FuncPlan,
    hash: u64,

    /// The top of the entry block.
    slots: String,
    code: String,
    /// The function's own constants and metadata.
    data: String,
    needs: Needs,
    operations: Tally,
    temps: u32,
    /// Numbers the slots and labels.
    names: u32,

    /// The instruction being written, its uses, and the safepoints from it on.
    at: Value,
    span: Span,
    uses: &'a [Use],
    safepoints: &'a [Safepoint],
    values: Table<Value, Operand<'a>>,
    locals: Table<LocalId, Place<'a>>,
    assigned: Table<LocalId, bool>,

    /// The code of each function value for which that is at hand.
    codes: FxHashMap<Operand<'a>, Operand<'a>>,
    /// The home of each slice that is made here.
    list_homes: FxHashMap<Operand<'a>, Operand<'a>>,
    draft: draft::Draft<'a>,
    flow: control::Flow<'a>,
    sites: sites::Sites<'a>,
    /// In a library function, the origin and line of its calling site have been loaded.
    loaded_caller: bool,
    /// It is left unoptimised, and nothing is inlined into it.
    outsized: bool,
    /// In that version, once its test has been made.
    base_case: Option<BaseCase>,
    most_roots: usize,
    debug: Option<debug::Scopes>,
    counted: instrument::Lines,
}

pub fn emit<'a>(program: &'a Program<'a>, func: FuncId) -> Piece {
    let mut piece = Piece {
        func,
        data: String::new(),
        definitions: Vec::new(),
        needs: Needs::default(),
        operations: Tally::default(),
        lines: Vec::new(),
    };
    // The versions share their sites, so that each line has one.
    let mut sites = sites::Sites::default();
    for version in program.versions(func) {
        sites = Writer::new(program, func, version, std::mem::take(&mut piece.needs), sites).write(&mut piece);
    }
    piece
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program<'a>, id: FuncId, version: Version, needs: Needs, sites: sites::Sites<'a>) -> Self {
        let (ast, plan) = (program.ast, &program.plan.funcs[id]);
        let (func, body) = (&ast.funcs[id], &ast.bodies[id]);
        Self {
            program,
            ast,
            id,
            version,
            func,
            body,
            plan,
            hash: program.hash(id),
            slots: String::new(),
            code: String::with_capacity(body.code.len() * 48),
            data: String::new(),
            needs,
            operations: Tally::default(),
            temps: 0,
            names: 0,
            at: Value::NONE,
            span: func.span,
            uses: &[],
            safepoints: &program.plan.safepoints[plan.safepoints.range()],
            values: vec![Operand::None; body.code.len()].into(),
            locals: vec![Place::Fixed(Operand::None); body.locals.len()].into(),
            assigned: vec![false; body.locals.len()].into(),

            codes: FxHashMap::default(),
            list_homes: FxHashMap::default(),
            draft: draft::Draft::new(program.streams.outflows(ast, body, version == Version::Appending)),
            flow: control::Flow::default(),
            sites,
            loaded_caller: false,
            outsized: !program.options.debug && (program.ast.funcs[id].role == Role::Once || size::is_outsized(body)),
            base_case: None,
            most_roots: 0,
            debug: None,
            counted: instrument::Lines::default(),
        }
    }

    fn write(mut self, piece: &mut Piece) -> sites::Sites<'a> {
        self.enter();
        let mut uses = self.program.plan.uses_of(self.id);
        for (at, inst) in self.body.code.iter() {
            (self.at, self.span) = (at, inst.span);
            self.uses = uses.split_off(..uses.iter().take_while(|own| own.inst == at).count()).unwrap_or_default();
            self.instrument(inst.op);
            if self.runs(inst.op) {
                self.values[at] = self.instruction(inst);
            }
        }
        piece.definitions.push(self.finish());
        piece.data.push_str(&self.data);
        piece.operations.add(&self.operations);
        (piece.needs, piece.lines) = (self.needs, self.counted.lines);
        self.sites
    }

    fn enter(&mut self) {
        for inst in self.body.code.rows.iter() {
            if let Op::Set(local, _) = inst.op {
                self.assigned[local] = true;
            }
        }
        self.describe_function();
        for (number, param) in (0..).zip(self.program.params(self.id)) {
            let given = match self.ast.types[param.ty] {
                Type::Record(shape) if self.ast.is_state(param.ty) && !self.program.survey.types[param.ty].varies => {
                    self.instance(shape)
                }
                _ => Operand::Named("%p", number),
            };
            self.declare(LocalId::of(number), given);
        }
        for number in self.program.closure_params(self.id) {
            self.note_code(Operand::Named("%p", number), Operand::Named("%code", number));
        }
        if self.func.closure.some().is_some() {
            self.flow.note_not_null(Operand::Named("%p", 0));
        }
        self.end_prologue();
        match self.version {
            Version::Plain | Version::Appending if self.may_recur() => {
                let here = self.here();
                self.operate(Operation::CheckStack, Ty::Void, &here);
            }
            Version::Base => self.program.base_case(self.id).into_iter().for_each(|case| self.pass_on_unless(case)),
            _ => {}
        }
    }

    /// Under `fence dev`, a swapped function may close a cycle that this one did not know of.
    fn may_recur(&self) -> bool {
        self.plan.recursive || self.program.options.dev && !self.func.library
    }

    fn finish(&mut self) -> String {
        self.leave();
        self.reserve_gc_frame();
        self.define_counters();
        let mut text = String::with_capacity(self.slots.len() + self.code.len() + 200);
        let (result, name) = (self.program.layout.held(self.func.result), self.program.symbol(self.id, self.version));
        let (mut declared, signature) =
            (self.program.params(self.id).iter().enumerate(), self.program.signature(self.id, self.version));
        let params = signature.into_iter().map(|(ty, param)| {
            match declared.next().and_then(|(number, row)| Some((number, self.program.readable_bytes(row.ty)?))) {
                Some((number, bytes)) if self.program.nulls.is_always_given(self.id, number) => {
                    format!("{ty} align 8 dereferenceable({bytes}) {param}")
                }
                Some((_, bytes)) => format!("{ty} align 8 dereferenceable_or_null({bytes}) {param}"),
                None => format!("{ty} {param}"),
            }
        });
        put!(text, "{result} {name}({}) nounwind uwtable", commas(params));
        if self.outsized {
            text.push_str(" optnone noinline");
        } else if self.func.closure.some().is_some() {
            text.push_str(" inlinehint");
        }
        if self.may_recur() {
            // Otherwise a recursion with no end could become a loop with no end.
            text.push_str(" \"disable-tail-calls\"=\"true\"");
        }
        if let Some(debug) = &self.debug {
            put!(text, " \"frame-pointer\"=\"all\" !dbg !{}", debug.subprogram);
        }
        text.extend([" {\nstart:\n", &self.slots, &self.code, "}\n"]);
        text
    }

    fn instruction(&mut self, inst: &Inst) -> Operand<'a> {
        if !inst.op.loops() {
            self.poll();
        }
        self.disturb_queries(inst.op);
        match inst.op {
            Op::Const(..) => return self.constant(inst.ty, inst.op.bits().unwrap_or_default()),
            Op::Literal(text) => return self.literal(text),
            Op::Get(local) => return self.get(local),
            Op::GetGlobal(global) => return self.get_global(global),
            Op::State(shape) => return self.instance(shape),
            Op::Unary(op, a) => return self.unary(op, a),
            Op::Binary(op, a, b) => return self.binary(op, a, b),
            Op::Select(test, a, b) => return self.select(test, a, b),
            Op::Convert(a) => return self.convert(self.values[a], self.body.type_of(a), inst.ty),
            Op::Bits(a) => return self.same_bits(a, inst.ty),
            Op::Cast { raw, value } => return self.cast(raw, value, inst.ty),
            Op::New(shape, fields) => return self.new_object(shape, self.body.values(fields)),
            Op::Field(object, field) => return self.field(object, field),
            Op::Tag(variant) => return self.tag(variant),
            Op::Keep(object) => return self.keep(object),
            Op::List(items) => return self.list(inst.ty, self.body.values(items)),
            Op::Zeros(count) => return self.zeros(inst.ty, count),
            Op::View(list, start, count) => return self.view(list, start, count),
            Op::Len(of) => return self.len(of),
            Op::Index(of, index) => return self.index(of, index),
            Op::Text { lone, parts } => return self.text(lone, self.body.values(parts)),
            Op::Substring(text, from, to) => return self.substring(text, from, to),
            Op::Call(callee, args) => {
                return self.tagged(callee, |writer| writer.call(callee, writer.body.values(args)));
            }
            Op::CallValue(args) => return self.call_value(self.body.values(args), inst.ty),
            Op::CallNative(native, args) => return self.call_native(native, self.body.values(args)),
            Op::Callback(func) => return self.callback(func),
            Op::Row(column, entity) => return self.row(column, entity),
            Op::Has(column, entity) => return self.has(column, entity),
            Op::Query(query) => return self.open_query(query),

            Op::Declare(local, value) => self.declare(local, self.values[value]),
            Op::Set(local, value) => {
                self.prefetch_link(value);
                self.set(local, self.values[value]);
            }
            Op::SetGlobal(global, value) => self.set_global(global, value),
            Op::SetField(object, field, value) => match self.part() {
                Some(Part::Recycles(home)) => self.recycle(object, field, value, home),
                _ => self.set_field(object, field, value, self.values[value]),
            },
            Op::SetIndex(of, index, value) => self.set_index(of, index, value),
            Op::Push { list, item, quiet } => {
                self.push(list, item);
                if !quiet {
                    self.check_cap(list);
                }
            }
            Op::Truncate(list, len) => self.truncate(list, len),
            Op::SetHas(column, entity, present) => self.set_has(column, entity, present),
            Op::Reach(_) => {}
            Op::Block(region) => self.open_block(region),
            Op::Loop => self.open_loop(),
            Op::If(test) => self.open_if(test),
            Op::Else => self.otherwise(),
            Op::End => self.close(),
            Op::Break(target) => self.jump_out(target),
            Op::Return(value) => self.give_back(value),
            Op::Unreachable => self.unreachable(),
        }
        Operand::None
    }

    fn value(&mut self, instruction: Arguments) -> Operand<'a> {
        let temp = Operand::Temp(self.temps);
        self.temps += 1;
        self.code.extend([" %", itoa::Buffer::new().format(self.temps - 1), " ="]);
        self.act(instruction);
        temp
    }

    fn act(&mut self, instruction: Arguments) {
        self.code.push(' ');
        let start = self.code.len();
        let _ = std::fmt::Write::write_fmt(&mut self.code, instruction);
        self.locate(start);
        self.code.push('\n');
    }

    fn operate(&mut self, operation: Operation, result: Ty, args: &[(Ty, Operand<'a>)]) -> Operand<'a> {
        self.operations.note(operation);
        let hint = if self.outsized { " noinline" } else { "" };
        self.call_with(result, format_args!("call {result} {operation}{}){hint}", Typed(args)))
    }

    fn call_with(&mut self, result: Ty, call: Arguments) -> Operand<'a> {
        if result != Ty::Void {
            return self.value(call);
        }
        self.act(call);
        Operand::None
    }

    fn part(&self) -> Option<Part> {
        self.program.recycling.part(self.id, self.at)
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn slot(&mut self, ty: impl std::fmt::Display) -> Operand<'a> {
        let slot = Operand::Named("%s", self.name());
        put!(self.slots, " {slot} = alloca {ty}, align 8\n");
        slot
    }

    fn storage(&mut self, bytes: u64) -> Operand<'a> {
        self.slot(format_args!("[{bytes} x i8]"))
    }

    fn need(&mut self, need: Need) {
        self.needs.insert(need);
    }

    fn typed(&self, value: Value) -> (Ty, Operand<'a>) {
        (self.program.layout.held(self.body.type_of(value)), self.values[value])
    }

    fn declare(&mut self, local: LocalId, first: Operand<'a>) {
        let row = self.body.locals[local];
        let owning = &self.program.plan.owning[self.plan.owning.range()];
        let shown = self.debug.is_some() && row.name.some().is_some();
        self.locals[local] = match self.ast.types[row.ty] {
            Type::Record(shape) if owning.contains(&local) => {
                Place::Owned(self.storage(self.program.layout.block(shape).into()))
            }
            _ if self.assigned[local] || shown => Place::Slot(self.slot(self.program.layout.held(row.ty))),
            _ => Place::Fixed(first),
        };
        if shown {
            self.describe_local(local);
        }
        self.set(local, first);
    }

    fn get(&mut self, local: LocalId) -> Operand<'a> {
        match self.locals[local] {
            Place::Fixed(value) => value,
            Place::Slot(slot) => {
                value!(self, "load {}, ptr {slot}", self.program.layout.held(self.body.locals.rows[local.index()].ty))
            }
            Place::Owned(block) => self.read_owned(block),
        }
    }

    fn set(&mut self, local: LocalId, value: Operand<'a>) {
        let ty = self.body.locals[local].ty;
        match self.locals[local] {
            Place::Fixed(_) => {}
            Place::Slot(slot) => act!(self, "store {} {value}, ptr {slot}", self.program.layout.held(ty)),
            Place::Owned(block) => self.write_owned(block, ty, value),
        }
    }
}
