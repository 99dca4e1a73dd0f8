//! Guards the module-level values and states that code may use before they are set up.
//!
//! No fixed order suits every program: in `let A = pick(0); let B = pick(1)`, only a run can tell which of them `pick`
//! reads. Such a value gets a counter of its progress. Each use that a setup can reach then runs the value's setup if
//! that has not begun, and stops the program if it is under way. A program with no such value is left as it is.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Checker, Header};

/// A counter is 0 until its setup begins, and then 1 more than the number of values or fields that are set.
const BEGUN: i64 = 1;

/// What a setup fills.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Global(GlobalId),
    State(ShapeId),
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub progress: GlobalId,
    /// Runs the setup, unless it has begun.
    pub begin: FuncId,
}

/// By the setup that each guards.
pub type Guards = FxHashMap<FuncId, Guard>;

/// An instruction that a guard's function stands in for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Access {
    Instance,
    Read(FieldId),
    Write(FieldId),
    /// The setup's own store.
    Fill(FieldId),
}

fn access(program: &Program, op: Op) -> Option<(Owner, Access)> {
    let of_field = |field: FieldId| Owner::State(program.fields[field].shape);
    Some(match op {
        Op::GetGlobal(global) => (Owner::Global(global), Access::Read(FieldId::NONE)),
        Op::SetGlobal(global, _) => (Owner::Global(global), Access::Write(FieldId::NONE)),
        Op::State(shape) => (Owner::State(shape), Access::Instance),
        Op::Field(_, field) => (of_field(field), Access::Read(field)),
        Op::SetField(_, field, _) => (of_field(field), Access::Write(field)),
        _ => return None,
    })
}

/// Follows all that the setups can run, in their order.
#[derive(Default)]
struct Flood {
    reached: Vec<FuncId>,
    seen: FxHashSet<FuncId>,
    called_types: FxHashSet<TypeId>,
    /// For each function type that nothing has called yet, the bodies of its closures.
    uncalled: FxHashMap<TypeId, Vec<FuncId>>,
    calls_c: bool,
    /// What some code may use before its turn, and the setup of that.
    early: IndexMap<Owner, FuncId, FxBuildHasher>,
}

impl Flood {
    fn run(program: &Program, setups: &[(Owner, FuncId)]) -> Self {
        let mut unset: FxHashMap<Owner, FuncId> = setups.iter().copied().collect();
        let (mut flood, mut next) = (Self::default(), 0);
        for &(owner, setup) in setups {
            flood.reach(setup);
            while let Some(&func) = flood.reached.get(next) {
                next += 1;
                for (at, inst) in program.bodies[func].code.iter() {
                    flood.follow(program, func, inst);
                    if let Some((
                        used,
                        how @ (Access::Instance | Access::Read(FieldId::NONE) | Access::Write(FieldId::NONE)),
                    )) = access(program, inst.op)
                        && let Some(&own_setup) = unset.get(&used)
                        && !(func == own_setup && belongs_to_setup(&program.bodies[func], at, how))
                    {
                        flood.early.insert(used, own_setup);
                        flood.reach(own_setup);
                    }
                }
            }
            unset.remove(&owner);
        }
        flood
    }

    fn reach(&mut self, func: FuncId) {
        if self.seen.insert(func) {
            self.reached.push(func);
        }
    }

    fn follow(&mut self, program: &Program, func: FuncId, inst: &Inst) {
        match inst.op {
            Op::Call(callee, _) | Op::Callback(callee) => self.reach(callee),
            Op::New(shape, _) if let ShapeKind::Closure(body) = program.shapes[shape].kind => {
                match self.called_types.contains(&inst.ty) {
                    true => self.reach(body),
                    false => self.uncalled.entry(inst.ty).or_default().push(body),
                }
            }
            Op::CallValue(args) => {
                let body = &program.bodies[func];
                let ty = body.code[body.operands[args.range().start]].ty;
                self.called_types.insert(ty);
                self.uncalled.remove(&ty).into_iter().flatten().for_each(|body| self.reach(body));
            }
            Op::CallNative(native, _) if program.natives[native].effect == Effect::Reenters && !self.calls_c => {
                self.calls_c = true;
                let exported = program.funcs.iter().filter(|(_, func)| func.export != NameId::NONE);
                exported.for_each(|(func, _)| self.reach(func));
            }
            _ => {}
        }
    }
}

/// A state's setup opens with its instance and stores to that. A value's setup ends with its store.
fn belongs_to_setup(setup: &FuncBody, at: Value, how: Access) -> bool {
    match (setup.code[at].op, how) {
        (_, Access::Instance) => at.index() == 0,
        (Op::SetField(state, ..), _) => state.index() == 0,
        (Op::SetGlobal(..), _) => at.index() + 1 == setup.code.len(),
        _ => false,
    }
}

impl Checker<'_> {
    /// `setups` are in the order that `main` runs them.
    pub(super) fn guard_early_reads(&mut self, setups: &[(Owner, FuncId)]) -> Guards {
        let Flood { reached, early, .. } = Flood::run(&self.program, setups);
        let guards: Guards = early.values().map(|&setup| (setup, self.guard(setup))).collect();
        let mut stand_ins = FxHashMap::default();
        for func in reached.into_iter().filter(|_| !early.is_empty()) {
            for at in self.program.bodies[func].code.ids() {
                let op = self.program.bodies[func].code[at].op;
                let Some((owner, how)) = access(&self.program, op) else { continue };
                let Some(&setup) = early.get(&owner) else { continue };
                let how = match (how, func == setup && belongs_to_setup(&self.program.bodies[func], at, how)) {
                    (Access::Write(field), true) => Access::Fill(field),
                    (_, true) => continue,
                    (_, false) => how,
                };
                let stand_in =
                    *stand_ins.entry((owner, how)).or_insert_with(|| self.stand_in(owner, how, setup, guards[&setup]));
                let (body, mut args) = (&mut self.program.bodies[func], Vec::new());
                op.each_operand(&[], |value| args.push(value));
                body.code[at].op = Op::Call(stand_in, Run::append(&mut body.operands, args));
            }
        }
        guards
    }

    fn guard(&mut self, setup: FuncId) -> Guard {
        let Func { name, symbol, span, .. } = self.program.funcs[setup];
        let symbol = self.new_symbol(&format!("{}.progress", self.program.names[symbol]));
        let progress = self.program.globals.push(Global { name, symbol, ty: TypeId::INT, span });
        let begin = self.reserve_beside(setup, "begin", &[], TypeId::VOID);
        // What the setup allocates is not the work of a frame that happens to share a function with it.
        self.program.funcs[begin].role = Role::Closed;
        self.build(begin, |checker| {
            let waiting = checker.progress_is_below(progress, BEGUN, span);
            checker.when(waiting, span, |checker| {
                checker.set_progress(progress, BEGUN, span);
                checker.call_func(setup, &[], span);
            });
        });
        Guard { progress, begin }
    }

    fn reserve_beside(&mut self, setup: FuncId, role: &str, params: &[TypeId], result: TypeId) -> FuncId {
        let Func { name, symbol, span, .. } = self.program.funcs[setup];
        let (name, symbol) = (&self.program.names[name].clone(), &format!("{}.{role}", self.program.names[symbol]));
        let func = self.reserve(Header { name, symbol, params, result, span });
        (self.program.funcs[func].hidden, self.program.funcs[func].library) = (true, true);
        func
    }

    fn progress_is_below(&mut self, progress: GlobalId, needed: i64, span: Span) -> Value {
        let (now, needed) =
            (self.emit(Op::GetGlobal(progress), TypeId::INT, span), self.constant(needed, TypeId::INT, span));
        self.compare(Binary::Lt, now, needed, span)
    }

    pub(super) fn set_progress(&mut self, progress: GlobalId, to: i64, span: Span) {
        let to = self.constant(to, TypeId::INT, span);
        self.act(Op::SetGlobal(progress, to), span);
    }

    /// A function that takes the operands of the instruction, and does its work once that is safe.
    fn stand_in(&mut self, owner: Owner, how: Access, setup: FuncId, guard: Guard) -> FuncId {
        let Func { name, span, .. } = self.program.funcs[setup];
        let mut path = self.program.names[name].clone();
        let (mut params, mut done) = (Vec::new(), BEGUN + 1);
        let ty = match (owner, how) {
            (Owner::Global(global), _) => self.program.globals[global].ty,
            (Owner::State(shape), Access::Instance) => self.program.shapes[shape].ty,
            (Owner::State(shape), Access::Read(field) | Access::Write(field) | Access::Fill(field)) => {
                params.push(self.program.shapes[shape].ty);
                done += (field.index() - self.program.shapes[shape].fields.range().start) as i64;
                path = format!("{path}.{}", self.program.names[self.program.fields[field].name]);
                self.program.fields[field].ty.loaded()
            }
        };
        let stores = matches!(how, Access::Write(_) | Access::Fill(_));
        params.extend(stores.then_some(ty));
        let func = self.reserve_beside(setup, "use", &params, if stores { TypeId::VOID } else { ty });
        self.build(func, |checker| {
            let args: Vec<Value> = (0..params.len()).map(|index| checker.param(index, span)).collect();
            match (owner, how) {
                (_, Access::Fill(_)) => checker.set_progress(guard.progress, done, span),
                (_, Access::Instance) => _ = checker.call_func(guard.begin, &[], span),
                (Owner::Global(_), _) => checker.wait_for(guard, done, &path, span),
                (Owner::State(shape), _) => {
                    // `new` can make other records of a state's type.
                    let instance = checker.emit(Op::State(shape), params[0], span);
                    let is_instance = checker.compare(Binary::Eq, args[0], instance, span);
                    checker.when(is_instance, span, |checker| checker.wait_for(guard, done, &path, span));
                }
            }
            let op = match (owner, how) {
                (Owner::Global(global), _) if stores => Op::SetGlobal(global, args[0]),
                (Owner::Global(global), _) => Op::GetGlobal(global),
                (Owner::State(shape), Access::Instance) => Op::State(shape),
                (_, Access::Read(field)) => Op::Field(args[0], field),
                (_, Access::Write(field) | Access::Fill(field)) => Op::SetField(args[0], field, args[1]),
            };
            let value = checker.emit(op, if stores { TypeId::VOID } else { ty }, span);
            checker.act(Op::Return(if stores { Value::NONE } else { value }), span);
        });
        func
    }

    fn wait_for(&mut self, guard: Guard, needed: i64, path: &str, span: Span) {
        self.call_func(guard.begin, &[], span);
        let unset = self.progress_is_below(guard.progress, needed, span);
        self.when(unset, span, |checker| {
            let message = format!("needed before it is set: `{path}` is used while its first value is worked out");
            let message = checker.literal(message.as_bytes(), span);
            checker.call_prelude("fence_stop_with", &[message], span);
        });
    }
}
