//! Follows one piece of work through every call that it makes, each with what is known of its own arguments.

use fence_schema::ast::*;
use fence_schema::batches::{Hindrance, Path, PathId, Stride};
use fence_schema::placement::Home;
use fence_schema::table::{Id, Table, U32};

use super::intern;
use super::known::Known;
use crate::facts::subject::Subject;

/// These bound the walk, and the stack that a worker needs.
const MOST_INSTRUCTIONS: usize = 200_000;
const MOST_NESTED_CALLS: usize = 64;
/// The natives that read memory, and are fit for any thread.
const READERS: [&str; 5] = ["fence_job_is_working", "fence_crc32", "fence_key_hash", "fence_text_find", "atoi"];

pub type Refusal = (Hindrance, Span);

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Field(FieldId),
    /// Of a slice of this type.
    Element(TypeId),
}

/// A load or store of what other calls may reach.
pub struct Access {
    pub place: Place,
    pub object: Known,
    pub stride: Stride,
    pub writes: bool,
    pub at: Span,
}

pub struct Walk<'a> {
    subject: &'a Subject<'a>,
    paths: &'a mut Table<PathId, Path>,
    accesses: Vec<Access>,
    /// The variables that are assigned something other than an object of the call's own.
    mixed: Vec<(FuncId, LocalId)>,
    walked: usize,
    /// The work runs while the program goes on.
    in_background: bool,
}

/// One call of one function.
struct Call<'a> {
    func: FuncId,
    body: &'a Body,
    depth: usize,
    /// The user's latest line.
    at: Span,
    values: Table<Value, Known>,
    locals: Table<LocalId, Known>,
    /// What each variable started as, and where it is assigned.
    first: Table<LocalId, Known>,
    sets: Table<LocalId, Vec<Value>>,
    open: Vec<Value>,
    result: Option<Known>,
}

impl<'a> Walk<'a> {
    /// Every access of the closure whose body is `code`.
    pub fn through(
        subject: &'a Subject<'a>,
        code: FuncId,
        in_background: bool,
        at: Span,
        paths: &'a mut Table<PathId, Path>,
    ) -> Result<Vec<Access>, Refusal> {
        let [work, context] = [Path::Work, Path::Context].map(|path| Known::Shared(intern(paths, path)));
        let mut walk = Self { subject, paths, accesses: Vec::new(), mixed: Vec::new(), walked: 0, in_background };
        loop {
            let mixed = walk.mixed.len();
            walk.call(code, &[work, Known::INDEX, context], 0, at)?;
            if walk.mixed.len() == mixed {
                let has_outlets = subject.plan.funcs[code].outlets.count() > 0;
                return if has_outlets { Err((Hindrance::Allocates, at)) } else { Ok(walk.accesses) };
            }
            walk.accesses.clear();
        }
    }

    fn call(&mut self, func: FuncId, arguments: &[Known], depth: usize, at: Span) -> Result<Known, Refusal> {
        let (ast, plan) = (self.subject.ast, self.subject.plan);
        let body = &ast.bodies[func];
        self.walked += body.code.len();
        if self.walked > MOST_INSTRUCTIONS || depth > MOST_NESTED_CALLS {
            return Err((Hindrance::TooLong, at));
        }
        let mut sets = Table::filled(body.locals.len(), Vec::new());
        for (inst, row) in body.code.iter() {
            if let Op::Set(local, _) = row.op {
                sets[local].push(inst);
            }
        }
        let [locals, first] = [(); 2].map(|()| Table::filled(body.locals.len(), Known::Nothing));
        let values = Table::filled(body.code.len(), Known::Nothing);
        let mut call = Call { func, body, depth, at, values, locals, first, sets, open: Vec::new(), result: None };
        arguments.iter().enumerate().for_each(|(number, &given)| self.declare(&mut call, LocalId::new(number), given));
        for (inst, row) in body.code.iter() {
            if !ast.funcs[func].library && !ast.funcs[func].hidden {
                call.at = row.span;
            }
            call.values[inst] = self.step(&mut call, inst)?;
            // The work has no outlet, so what a callee leaves to its caller ends on a worker's stack, or is refused here.
            if plan.uses_at(func, inst).iter().any(|own| matches!(own.home, Home::Frame | Home::Heap)) {
                return Err((Hindrance::Allocates, call.at));
            }
        }
        match plan.safepoints_of(func) {
            [] => Ok(call.result.unwrap_or(Known::Nothing)),
            _ => Err((Hindrance::Allocates, at)),
        }
    }

    fn declare(&self, call: &mut Call, local: LocalId, value: Known) {
        let stays = call.sets[local].is_empty() || value == Known::Own && !self.mixed.contains(&(call.func, local));
        (call.first[local], call.locals[local]) = (value, if stays { value } else { Known::Nothing });
    }

    fn shared(&mut self, path: Path) -> Known {
        Known::Shared(intern(self.paths, path))
    }

    fn note(&mut self, call: &Call, place: Place, object: Value, stride: Option<Stride>, writes: bool) {
        let (object, stride) = (call.values[object], stride.unwrap_or(Stride::WHOLE));
        let is_same = |old: &Access| (old.place, old.object, old.stride, old.writes) == (place, object, stride, writes);
        if object != Known::Own && !self.accesses.iter().any(is_same) {
            self.accesses.push(Access { place, object, stride, writes, at: call.at });
        }
    }

    fn step(&mut self, call: &mut Call<'a>, inst: Value) -> Result<Known, Refusal> {
        let (ast, body) = (self.subject.ast, call.body);
        let Inst { op, ty, .. } = body.code[inst];
        if let Some(hindrance) = self.hindrance(body, inst) {
            return Err((hindrance, call.at));
        }
        match op {
            Op::Const(bits, _) if ty == TypeId::INT && bits.get() as i32 >= 0 => {
                return Ok(Known::Constant(Stride::Constant(bits)));
            }
            Op::Get(local) => return Ok(call.locals[local]),
            Op::GetGlobal(global) => return Ok(self.shared(Path::Global(global))),
            Op::State(shape) => return Ok(self.shared(Path::State(shape))),
            Op::New(..) | Op::List(_) => return Ok(Known::Own),
            Op::Binary(op, a, b) if ty == TypeId::INT => return Ok(Known::binary(op, call.values[a], call.values[b])),
            Op::Call(callee, arguments) => {
                let arguments: Vec<_> = body.values(arguments).iter().map(|&given| call.values[given]).collect();
                return self.call(callee, &arguments, call.depth + 1, call.at);
            }
            Op::Field(object, field) if ast.is_reference(body.type_of(object)) => {
                self.note(call, Place::Field(field), object, None, false);
                // A path is followed before the work has tested a variant's tag, or a raw address.
                let is_sure = ast.shapes[ast.fields[field].shape].kind != ShapeKind::Variant
                    && !self.subject.survey.types[body.type_of(object)].raw;
                if let (Known::Shared(parent), true) = (call.values[object], is_sure) {
                    return Ok(self.shared(Path::Field(parent, field)));
                }
            }
            Op::Index(slice, index) if body.type_of(slice) != TypeId::STRING => {
                let stride = call.values[index].own_stride();
                self.note(call, Place::Element(body.type_of(slice)), slice, stride, false);
                if let (Known::Shared(path), Some(stride)) = (call.values[slice], stride) {
                    return Ok(Known::Element(path, stride));
                }
            }
            Op::SetField(object, field, _) => self.note(call, Place::Field(field), object, None, true),
            Op::SetIndex(slice, index, _) => {
                self.note(call, Place::Element(body.type_of(slice)), slice, call.values[index].own_stride(), true);
            }
            Op::Declare(local, value) => self.declare(call, local, call.values[value]),
            Op::Set(local, value) if (call.locals[local], call.values[value]) != (Known::Own, Known::Own) => {
                if call.locals[local] == Known::Own {
                    self.mixed.push((call.func, local));
                }
                call.locals[local] = Known::Nothing;
            }
            Op::Return(value) if value != Value::NONE => {
                let known = call.values[value];
                call.result = Some(if call.result.is_none_or(|other| other == known) { known } else { Known::Nothing });
            }
            Op::If(test) => _ = self.bound_counter(call, inst, test),
            Op::End => _ = call.open.pop(),
            _ => {}
        }
        call.open.extend(op.opens().then_some(inst));
        Ok(Known::Nothing)
    }

    /// Where `guard` leaves a loop once a counter reaches a limit, bounds the counter until its one step.
    fn bound_counter(&self, call: &mut Call, guard: Value, test: Value) -> Option<()> {
        let (op, &turn) = (|at: Value| call.body.code[at].op, call.open.last()?);
        let (read, limit) = match op(test) {
            Op::Binary(Binary::Ge, read, limit) => (read, limit),
            Op::Unary(Unary::Not, test) if let Op::Binary(Binary::Lt, read, limit) = op(test) => (read, limit),
            _ => return None,
        };
        let Op::Get(counter) = op(read) else { return None };
        let [step] = call.sets[counter][..] else { return None };
        let Op::Set(_, sum) = op(step) else { return None };
        let Op::Binary(Binary::Add, old, one) = op(sum) else { return None };
        let leaves = op(turn) == Op::Loop && op(Value::new(guard.index() + 1)) == Op::Break(turn);
        let rises = op(old) == Op::Get(counter) && op(one) == Op::Const(U32::of(1), U32::of(0));
        let is_in_turn = turn < read && guard < old && self.subject.nesting(call.func).same_turn(guard, step);
        let is_sure = leaves && rises && is_in_turn && op(Value::new(guard.index() + 2)) == Op::End;
        is_sure.then(|| call.locals[counter] = Known::counting(call.first[counter], call.values[limit]))
    }

    /// What keeps an instruction on one thread, whatever its operands are.
    fn hindrance(&self, body: &Body, inst: Value) -> Option<Hindrance> {
        let (Subject { ast, plan, survey, .. }, op) = (self.subject, body.code[inst].op);
        let is_unchecked = |value| match body.type_of(value) {
            TypeId::POINTER => true,
            TypeId::STRING => survey.c_strings,
            ty => survey.types[ty].loose,
        };
        let is_capped = |field| ast.constant_cap(field).is_some();
        Some(match op {
            Op::Index(of, _) | Op::SetIndex(of, ..) | Op::Len(of) if is_unchecked(of) => Hindrance::Untyped,
            Op::Binary(_, a, _) if body.type_of(a) == TypeId::POINTER => Hindrance::Untyped,
            Op::Field(_, field) if is_capped(field) => Hindrance::Untyped,
            Op::New(shape, _) if ast.shapes[shape].fields.ids().any(is_capped) => Hindrance::Untyped,
            Op::Cast { .. } | Op::Block(Region::Declared) => Hindrance::Untyped,
            Op::SetField(.., value) | Op::SetIndex(.., value) if ast.is_reference(body.type_of(value)) => {
                Hindrance::Links
            }
            Op::Push { .. } | Op::Truncate(..) | Op::SetHas(..) => Hindrance::Links,
            Op::SetGlobal(..) => Hindrance::WritesShared,
            Op::Keep(_) | Op::Zeros(_) | Op::Text { .. } | Op::Substring(..) => Hindrance::Allocates,
            Op::Call(callee, _) if plan.funcs[callee].recursive => Hindrance::Recurs,
            // The fence may tag such a call, by a store that the program's thread would see.
            Op::Call(callee, _) if self.in_background && plan.funcs[callee].outlets.count() > 0 => Hindrance::Allocates,
            Op::Row(..) | Op::Has(..) | Op::Query(_) if self.in_background => Hindrance::Reaches,
            Op::GetGlobal(global) if self.in_background && ast.is_reference(ast.globals[global].ty) => {
                Hindrance::Reaches
            }
            Op::CallValue(_) => Hindrance::CallsValue,
            Op::CallNative(native, _) if !self.suits_any_thread(&ast.natives[native], body, inst) => {
                Hindrance::CallsOut
            }
            _ => return None,
        })
    }

    fn suits_any_thread(&self, native: &Native, body: &Body, inst: Value) -> bool {
        let is_used = || {
            let mut is_used = false;
            body.code.rows.iter().for_each(|user| user.op.each_operand(&body.operands, |read| is_used |= read == inst));
            is_used
        };
        match (native.effect, self.subject.ast.name(native.symbol)) {
            _ if native.allocates => false,
            (Effect::Pure, _) => true,
            // The runtime holds an error back until every earlier index is done.
            (Effect::Stops, _) => native.located,
            (_, "fence_sync_add" | "fence_sync_get" | "fence_sync_set") if self.in_background => true,
            // Only the sum is the same in any order.
            (Effect::Writes, "fence_sync_add") => !is_used(),
            (_, symbol) => READERS.contains(&symbol),
        }
    }
}
