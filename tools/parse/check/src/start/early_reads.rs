//! Guards the module-level values and states that code may use before they are set up.
//!
//! No fixed order suits every program: in `let A = pick(0); let B = pick(1)`, only a run can tell which of them `pick`
//! reads. Such a value gets a counter of its progress. Each use that a setup can reach then runs the value's setup if
//! that has not begun, and stops the program if it is under way. A program with no such value is left as it is.

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::callees::functions::Functions;
use crate::callees::instances::Callees;
use crate::code::builder::{Builder, Code};
use crate::code::parts::{Header, Written};
use crate::pool::Pool;
use crate::report::Reporter;
use crate::start::setup_order::Owner;
use crate::types::table::Types;

/// A counter is 0 until its setup begins, and then 1 more than the number of values or fields that are set.
const BEGUN: i64 = 1;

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
enum Touch {
    Instance,
    Read(FieldId),
    Write(FieldId),
    /// The setup's own store.
    Fill(FieldId),
}

fn access(program: Written, op: Op) -> Option<(Owner, Touch)> {
    let of_field = |field: FieldId| Owner::State(program.fields[field].shape);
    Some(match op {
        Op::GetGlobal(global) => (Owner::Global(global), Touch::Read(FieldId::NONE)),
        Op::SetGlobal(global, _) => (Owner::Global(global), Touch::Write(FieldId::NONE)),
        Op::State(shape) => (Owner::State(shape), Touch::Instance),
        Op::Field(_, field) => (of_field(field), Touch::Read(field)),
        Op::SetField(_, field, _) => (of_field(field), Touch::Write(field)),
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
    fn run(program: Written, setups: &[(Owner, FuncId)]) -> Self {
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
                        how @ (Touch::Instance | Touch::Read(FieldId::NONE) | Touch::Write(FieldId::NONE)),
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

    fn follow(&mut self, program: Written, func: FuncId, inst: &Inst) {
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
fn belongs_to_setup(setup: &FuncBody, at: Value, how: Touch) -> bool {
    match (setup.code[at].op, how) {
        (_, Touch::Instance) => at.index() == 0,
        (Op::SetField(state, ..), _) => state.index() == 0,
        (Op::SetGlobal(..), _) => at.index() + 1 == setup.code.len(),
        _ => false,
    }
}

/// Writes the code that sets a program up and starts it.
pub struct Start<'c, 's> {
    pub(crate) src: &'s Sources,
    pub(crate) report: &'s Reporter<'s>,
    pub(crate) types: &'c mut Types<'s>,
    pub(crate) code: &'c mut Code<'s>,
    pub(crate) pool: &'s Pool<'s>,
    pub(crate) functions: &'c mut Functions,
}

impl<'s> Builder<'s> for Start<'_, 's> {
    fn code(&mut self) -> &mut Code<'s> {
        self.code
    }
}

impl<'s> Start<'_, 's> {
    pub fn callees(&mut self) -> Callees<'_, 's> {
        let Types { src, tree, report, names, pool, .. } = *self.types;
        Callees { src, tree, report, names, pool, types: self.types, code: self.code, functions: self.functions }
    }

    pub fn written(&self) -> Written<'_> {
        self.code.written(&self.types.shapes, &self.types.fields)
    }

    /// `setups` are in the order that `main` runs them.
    pub(crate) fn guard_early_reads(&mut self, setups: &[(Owner, FuncId)]) -> Guards {
        let Flood { reached, early, .. } = Flood::run(self.written(), setups);
        let guards: Guards = early.values().map(|&setup| (setup, self.guard(setup))).collect();
        let mut stand_ins = FxHashMap::default();
        for func in reached.into_iter().filter(|_| !early.is_empty()) {
            for at in self.code.bodies[func].code.ids() {
                let op = self.code.bodies[func].code[at].op;
                let Some((owner, how)) = access(self.written(), op) else { continue };
                let Some(&setup) = early.get(&owner) else { continue };
                let how = match (how, func == setup && belongs_to_setup(&self.code.bodies[func], at, how)) {
                    (Touch::Write(field), true) => Touch::Fill(field),
                    (_, true) => continue,
                    (_, false) => how,
                };
                let stand_in =
                    *stand_ins.entry((owner, how)).or_insert_with(|| self.stand_in(owner, how, setup, guards[&setup]));
                let (body, mut args) = (&mut self.code.bodies[func], Vec::new());
                op.each_operand(&[], |value| args.push(value));
                body.code[at].op = Op::Call(stand_in, Run::append(&mut body.operands, args));
            }
        }
        guards
    }

    fn guard(&mut self, setup: FuncId) -> Guard {
        let Func { name, symbol, span, .. } = self.code.funcs[setup];
        let symbol = self.pool.new_symbol(&format!("{}.progress", self.pool.text(symbol)));
        let progress = self.code.globals.push(Global { name, symbol, ty: TypeId::INT, span });
        let begin = self.reserve_beside(setup, "begin", &[], TypeId::VOID);
        // What the setup allocates is not the work of a frame that happens to share a function with it.
        self.code.funcs[begin].role = Role::Closed;
        self.write_body(begin, |start| {
            let waiting = start.progress_is_below(progress, BEGUN, span);
            start.when(waiting, span, |start| {
                start.code.set_global_to(progress, BEGUN, span);
                start.code.call_func(setup, &[], span);
            });
        });
        Guard { progress, begin }
    }

    fn reserve_beside(&mut self, setup: FuncId, role: &str, params: &[TypeId], result: TypeId) -> FuncId {
        let Func { name, symbol, span, .. } = self.code.funcs[setup];
        let (name, symbol) = (&self.pool.text(name), &format!("{}.{role}", self.pool.text(symbol)));
        let func = self.code.reserve(Header { name, symbol, params, result, span });
        (self.code.funcs[func].hidden, self.code.funcs[func].library) = (true, true);
        func
    }

    fn progress_is_below(&mut self, progress: GlobalId, needed: i64, span: Span) -> Value {
        let now = self.code.load_global(progress, span);
        self.code.compare_int(Binary::Lt, now, needed, span)
    }

    /// A function that takes the operands of the instruction, and does its work once that is safe.
    fn stand_in(&mut self, owner: Owner, how: Touch, setup: FuncId, guard: Guard) -> FuncId {
        let Func { name, span, .. } = self.code.funcs[setup];
        let mut path = self.pool.text(name);
        let (mut params, mut done) = (Vec::new(), BEGUN + 1);
        let ty = match (owner, how) {
            (Owner::Global(global), _) => self.code.globals[global].ty,
            (Owner::State(shape), Touch::Instance) => self.types.shapes[shape].ty,
            (Owner::State(shape), Touch::Read(field) | Touch::Write(field) | Touch::Fill(field)) => {
                params.push(self.types.shapes[shape].ty);
                done += (field.index() - self.types.shapes[shape].fields.range().start) as i64;
                path = format!("{path}.{}", self.pool.text(self.types.fields[field].name));
                self.types.fields[field].ty.loaded()
            }
        };
        let stores = matches!(how, Touch::Write(_) | Touch::Fill(_));
        params.extend(stores.then_some(ty));
        let func = self.reserve_beside(setup, "use", &params, if stores { TypeId::VOID } else { ty });
        self.write_body(func, |start| {
            let args: Vec<Value> = (0..params.len()).map(|index| start.code.param(index, span)).collect();
            match (owner, how) {
                (_, Touch::Fill(_)) => start.code.set_global_to(guard.progress, done, span),
                (_, Touch::Instance) => _ = start.code.call_func(guard.begin, &[], span),
                (Owner::Global(_), _) => start.wait_for(guard, done, &path, span),
                (Owner::State(shape), _) => {
                    // `new` can make other records of a state's type.
                    let instance = start.code.emit(Op::State(shape), params[0], span);
                    let is_instance = start.code.compare(Binary::Eq, args[0], instance, span);
                    start.when(is_instance, span, |start| start.wait_for(guard, done, &path, span));
                }
            }
            let op = match (owner, how) {
                (Owner::Global(global), _) if stores => Op::SetGlobal(global, args[0]),
                (Owner::Global(global), _) => Op::GetGlobal(global),
                (Owner::State(shape), Touch::Instance) => Op::State(shape),
                (_, Touch::Read(field)) => Op::Field(args[0], field),
                (_, Touch::Write(field) | Touch::Fill(field)) => Op::SetField(args[0], field, args[1]),
            };
            let value = start.code.emit(op, if stores { TypeId::VOID } else { ty }, span);
            start.code.act(Op::Return(if stores { Value::NONE } else { value }), span);
        });
        func
    }

    fn wait_for(&mut self, guard: Guard, needed: i64, path: &str, span: Span) {
        self.code.call_func(guard.begin, &[], span);
        let unset = self.progress_is_below(guard.progress, needed, span);
        self.when(unset, span, |start| {
            let message = format!("needed before it is set: `{path}` is used while its first value is worked out");
            let message = start.code.literal(message.as_bytes(), span);
            start.callees().call_prelude("fence_stop_with", &[message], span);
        });
    }
}
