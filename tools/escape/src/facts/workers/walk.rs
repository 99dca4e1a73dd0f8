//! Follows one piece of work through every call that it makes, each with what is known of its own arguments.
//!
//! A value that goes round a loop, down a recursion or into one of the work's own objects passes through a `Slot`. The
//! walk is repeated until it finds nothing new in any slot.

use fence_schema::ast::*;
use fence_schema::batches::{Hindrance, Path, PathId, Stride};
use fence_schema::placement::Home;
use fence_schema::table::{Id, Table, U32};
use rustc_hash::FxHashMap;

use super::fitness::{hindrance, is_object};
use super::intern;
use super::known::Known;
use crate::facts::subject::Subject;

/// These bound one pass of the walk.
const MOST_INSTRUCTIONS: usize = 200_000;
const MOST_NESTED_CALLS: usize = 64;

pub type Refusal = (Hindrance, Span);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Field(FieldId),
    /// Of a slice of this type.
    Element(TypeId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// In any of the work's own objects.
    Own(Place),
    /// A variable that is assigned objects.
    Variable(FuncId, LocalId),
    /// What a function is given, and what it gives, when it is called from inside itself.
    Argument(FuncId, usize),
    Result(FuncId),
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
    slots: FxHashMap<Slot, Known>,
    has_news: bool,
    /// The functions whose calls are under way.
    open: Vec<FuncId>,
    walked: usize,
    /// The work runs while the program goes on.
    in_background: bool,
}

/// One call of one function.
struct Call<'a> {
    func: FuncId,
    body: &'a Body,
    /// The user's latest line.
    at: Span,
    values: Table<Value, Known>,
    locals: Table<LocalId, Known>,
    /// What each variable started as, and where it is assigned.
    first: Table<LocalId, Known>,
    sets: Table<LocalId, Vec<Value>>,
    open: Vec<Value>,
    result: Known,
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
        let (accesses, slots, open) = Default::default();
        let mut walk = Self { subject, paths, accesses, slots, has_news: true, open, walked: 0, in_background };
        while std::mem::take(&mut walk.has_news) {
            (walk.accesses, walk.walked) = Default::default();
            walk.call(code, &[work, Known::INDEX, context], at)?;
        }
        if subject.plan.funcs[code].outlets.count() > 0 { Err((Hindrance::Allocates, at)) } else { Ok(walk.accesses) }
    }

    fn held(&self, slot: Slot) -> Known {
        self.slots.get(&slot).copied().unwrap_or(Known::Unset)
    }

    fn hold(&mut self, slot: Slot, value: Known) {
        let either = self.held(slot).or(value);
        self.has_news |= self.slots.insert(slot, either).unwrap_or(Known::Unset) != either;
    }

    fn call(&mut self, func: FuncId, arguments: &[Known], at: Span) -> Result<Known, Refusal> {
        let (ast, plan) = (self.subject.ast, self.subject.plan);
        if self.open.contains(&func) {
            arguments.iter().enumerate().for_each(|(number, &given)| self.hold(Slot::Argument(func, number), given));
            return Ok(self.held(Slot::Result(func)));
        }
        let body = &ast.bodies[func];
        self.walked += body.code.len();
        if self.walked > MOST_INSTRUCTIONS || self.open.len() > MOST_NESTED_CALLS {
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
        let mut call = Call { func, body, at, values, locals, first, sets, open: Vec::new(), result: Known::Unset };
        for (number, &given) in arguments.iter().enumerate() {
            let given = given.or(self.held(Slot::Argument(func, number)));
            self.declare(&mut call, LocalId::new(number), given);
        }
        self.open.push(func);
        for (inst, row) in body.code.iter() {
            if !ast.funcs[func].library && !ast.funcs[func].hidden {
                call.at = row.span;
            }
            call.values[inst] = self.step(&mut call, inst)?;
            // The work has no outlet, so what a callee leaves to its caller gets its home at a call that is walked too.
            if plan.uses_at(func, inst).iter().any(|own| own.home == Home::Heap) {
                return Err((Hindrance::Allocates, call.at));
            }
        }
        self.open.pop();
        self.hold(Slot::Result(func), call.result);
        Ok(call.result)
    }

    fn declare(&mut self, call: &mut Call, local: LocalId, value: Known) {
        (call.first[local], call.locals[local]) = (value, value);
        if !call.sets[local].is_empty() {
            self.assign(call, local, value);
        }
    }

    fn assign(&mut self, call: &mut Call, local: LocalId, value: Known) {
        call.locals[local] = Known::Nothing;
        if is_object(self.subject.ast, call.body.locals[local].ty) {
            self.hold(Slot::Variable(call.func, local), value);
            call.locals[local] = self.held(Slot::Variable(call.func, local));
        }
    }

    fn shared(&mut self, path: Path) -> Known {
        Known::Shared(intern(self.paths, path))
    }

    fn note(&mut self, call: &Call, place: Place, object: Value, stride: Option<Stride>, writes: bool) {
        let (object, stride) = (call.values[object], stride.unwrap_or(Stride::WHOLE));
        let is_same = |old: &Access| (old.place, old.object, old.stride, old.writes) == (place, object, stride, writes);
        if !object.is_own() && !self.accesses.iter().any(is_same) {
            self.accesses.push(Access { place, object, stride, writes, at: call.at });
        }
    }

    /// Only the work's own objects are given references.
    fn store(&mut self, call: &Call, place: Place, value: Value) {
        if is_object(self.subject.ast, call.body.type_of(value)) {
            self.hold(Slot::Own(place), call.values[value]);
        }
    }

    fn load(&self, call: &Call, place: Place, object: Value, loaded: TypeId) -> Known {
        let is_followed = call.values[object].is_own() && is_object(self.subject.ast, loaded);
        if is_followed { self.held(Slot::Own(place)) } else { Known::Nothing }
    }

    fn step(&mut self, call: &mut Call<'a>, inst: Value) -> Result<Known, Refusal> {
        let (ast, body) = (self.subject.ast, call.body);
        let Inst { op, ty, .. } = body.code[inst];
        let is_own = |value| call.values[value].is_own();
        if let Some(hindrance) = hindrance(self.subject, body, inst, self.in_background, is_own) {
            return Err((hindrance, call.at));
        }
        let elements = |slice| Place::Element(body.type_of(slice));
        let known = |values| Vec::from_iter(body.values(values).iter().map(|&given| call.values[given]));
        match op {
            Op::Const(bits, _) if ty == TypeId::INT && bits.get() as i32 >= 0 => {
                return Ok(Known::Constant(Stride::Constant(bits)));
            }
            Op::Const(..) if ast.is_reference(ty) => return Ok(Known::Unset),
            Op::Get(local) => return Ok(call.locals[local]),
            Op::GetGlobal(global) => return Ok(self.shared(Path::Global(global))),
            Op::State(shape) => return Ok(self.shared(Path::State(shape))),
            Op::Select(_, a, b) => return Ok(call.values[a].or(call.values[b])),
            Op::Binary(op, a, b) if ty == TypeId::INT => return Ok(Known::binary(op, call.values[a], call.values[b])),
            Op::New(shape, values) => {
                for (field, &value) in ast.shapes[shape].fields.ids().zip(body.values(values)) {
                    self.store(call, Place::Field(field), value);
                }
                return Ok(ast.closure_made(op).map_or(Known::Own, Known::Closure));
            }
            Op::List(items) => {
                body.values(items).iter().for_each(|&item| self.store(call, elements(inst), item));
                return Ok(Known::Own);
            }
            Op::Zeros(_) => return Ok(Known::Own),
            Op::View(slice, ..) if call.values[slice].is_own() => return Ok(Known::Own),
            Op::Call(callee, arguments) => return self.call(callee, &known(arguments), call.at),
            Op::CallValue(operands) => {
                let operands = known(operands);
                return match operands[0] {
                    Known::Closure(code) => self.call(code, &operands, call.at),
                    Known::Unset => Ok(Known::Unset),
                    _ => Err((Hindrance::CallsValue, call.at)),
                };
            }
            Op::CallNative(native, arguments) => {
                for &slice in body.values(arguments).iter().filter(|&&given| is_object(ast, body.type_of(given))) {
                    self.note(call, elements(slice), slice, None, false);
                }
                // A slice that a `@local` native lends is the thread's own.
                if ast.natives[native].effect == Effect::Writes && is_object(ast, ty) {
                    return Ok(Known::Own);
                }
            }
            Op::Field(object, field) if ast.is_reference(body.type_of(object)) => {
                self.note(call, Place::Field(field), object, None, false);
                // A path is followed before the work has tested a variant's tag, or a raw address.
                let is_sure = ast.shapes[ast.fields[field].shape].kind != ShapeKind::Variant
                    && !self.subject.survey.types[body.type_of(object)].raw;
                return Ok(match call.values[object] {
                    Known::Shared(parent) if is_sure => self.shared(Path::Field(parent, field)),
                    _ => self.load(call, Place::Field(field), object, ty),
                });
            }
            Op::Index(slice, index) if body.type_of(slice) != TypeId::STRING => {
                let stride = call.values[index].own_stride();
                self.note(call, elements(slice), slice, stride, false);
                return Ok(match (call.values[slice], stride) {
                    (Known::Shared(path), Some(stride)) => Known::Element(path, stride),
                    _ => self.load(call, elements(slice), slice, ty),
                });
            }
            Op::SetField(object, field, value) => {
                self.note(call, Place::Field(field), object, None, true);
                self.store(call, Place::Field(field), value);
            }
            Op::SetIndex(slice, index, value) => {
                self.note(call, elements(slice), slice, call.values[index].own_stride(), true);
                self.store(call, elements(slice), value);
            }
            Op::Push { list, item, .. } => self.store(call, elements(list), item),
            Op::Declare(local, value) => self.declare(call, local, call.values[value]),
            Op::Set(local, value) => self.assign(call, local, call.values[value]),
            Op::Return(value) if value != Value::NONE => call.result = call.result.or(call.values[value]),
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
}
