//! The order in which module-level values and states are set up: source order, but each after those that it reads.
//!
//! The walk goes depth first over the finished code. A closure counts as run once it has been made and a value of its
//! type is called, so a table of functions may be read by those functions.

use fence_schema::ast::*;
use fence_schema::table::Id;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::code::parts::Written;

/// The setups in order, and each one that reads its own value with no call on the way, with the place of that read.
pub fn order_setups(program: Written, setups: &[(Owner, FuncId)]) -> (Vec<FuncId>, Vec<(FuncId, Span)>) {
    let (visits, setup_of) = (vec![Visit::default(); program.funcs.len()], setups.iter().copied().collect());
    let (uncalled, steps, order, cycles) = Default::default();
    let mut walk = Walk { program, setup_of, visits, uncalled, steps, order, cycles };
    setups.iter().for_each(|(_, setup)| walk.visits[setup.index()].is_setup = true);
    setups.iter().for_each(|&(_, setup)| walk.visit(setup));
    (walk.order, walk.cycles)
}

/// What a setup fills.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Global(GlobalId),
    State(ShapeId),
}

#[derive(Clone, Default)]
struct Visit {
    mark: Mark,
    is_setup: bool,
    /// The types of the function values that the function calls, itself or through its callees.
    calls: IndexSet<TypeId, rustc_hash::FxBuildHasher>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    /// The function is on the path, with so many calls before it.
    Open(usize),
    Done,
}

struct Walk<'p> {
    program: Written<'p>,
    setup_of: FxHashMap<Owner, FuncId>,
    visits: Vec<Visit>,
    /// For each function type, the bodies of the closures that have been made and not yet walked.
    uncalled: FxHashMap<TypeId, Vec<FuncId>>,
    steps: Vec<Step>,
    order: Vec<FuncId>,
    /// Each setup that reads its own global with no call on the way, and where.
    cycles: Vec<(FuncId, Span)>,
}

/// Each has the number of calls that lead to it.
enum Step {
    Enter(FuncId, usize),
    /// From this instruction on.
    Resume(FuncId, usize, usize),
    /// A caller and its callee, which has been walked.
    Return(FuncId, usize, FuncId),
}

impl Walk<'_> {
    fn visit(&mut self, root: FuncId) {
        self.steps.push(Step::Enter(root, 0));
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Enter(func, calls) if self.visits[func.index()].mark == Mark::New => {
                    self.visits[func.index()].mark = Mark::Open(calls);
                    self.steps.push(Step::Resume(func, calls, 0));
                }
                Step::Enter(..) => {}
                Step::Resume(func, calls, at) => match self.program.bodies[func].code.rows.get(at) {
                    Some(inst) => {
                        self.steps.push(Step::Resume(func, calls, at + 1));
                        self.follow(func, inst, calls);
                    }
                    None => {
                        self.visits[func.index()].mark = Mark::Done;
                        self.order.extend(self.visits[func.index()].is_setup.then_some(func));
                    }
                },
                Step::Return(func, calls, callee) => {
                    for ty in self.visits[callee.index()].calls.clone() {
                        self.call_values(func, ty, calls);
                    }
                }
            }
        }
    }

    fn follow(&mut self, func: FuncId, inst: &Inst, calls: usize) {
        match inst.op {
            Op::Call(callee, _) => self.call(func, callee, calls),
            Op::CallValue(args) => {
                let body = &self.program.bodies[func];
                self.call_values(func, body.code[body.operands[args.range().start]].ty, calls);
            }
            Op::New(shape, _) if let ShapeKind::Closure(body) = self.program.shapes[shape].kind => {
                self.uncalled.entry(inst.ty).or_default().push(body);
            }
            Op::State(shape) => {
                self.steps.extend(self.setup_of.get(&Owner::State(shape)).map(|&setup| Step::Enter(setup, calls + 1)))
            }
            Op::GetGlobal(global) | Op::SetGlobal(global, _)
                if let Some(&setup) = self.setup_of.get(&Owner::Global(global)) =>
            {
                if matches!(inst.op, Op::GetGlobal(_)) && self.visits[setup.index()].mark == Mark::Open(calls) {
                    self.cycles.push((setup, inst.span));
                }
                self.steps.push(Step::Enter(setup, calls));
            }
            _ => {}
        }
    }

    fn call(&mut self, func: FuncId, callee: FuncId, calls: usize) {
        self.steps.extend([Step::Return(func, calls, callee), Step::Enter(callee, calls + 1)]);
    }

    fn call_values(&mut self, func: FuncId, ty: TypeId, calls: usize) {
        self.visits[func.index()].calls.insert(ty);
        for body in self.uncalled.remove(&ty).into_iter().flatten().rev() {
            self.call(func, body, calls);
        }
    }
}
