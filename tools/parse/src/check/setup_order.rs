//! The order in which module-level values and states are set up: source order, but each after those that it reads.
//!
//! The walk goes depth first over the finished code. A closure counts as run once it has been made and a value of its
//! type is called, so a table of functions may be read by those functions.

use fence_schema::ast::*;
use fence_schema::table::Id;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Checker;

impl Checker<'_> {
    pub(super) fn order_setups(&mut self, states: &[(ShapeId, FuncId)]) -> Vec<FuncId> {
        let values = self.data.all.iter().filter(|datum| datum.setup != FuncId::NONE);
        let roots: Vec<FuncId> =
            values.clone().map(|datum| datum.setup).chain(states.iter().map(|state| state.1)).collect();
        let mut walk = Walk {
            program: &self.program,
            of_global: values.map(|datum| (datum.global, datum.setup)).collect(),
            of_state: states.iter().copied().collect(),
            visits: vec![Visit::default(); self.program.funcs.len()],
            uncalled: FxHashMap::default(),
            steps: Vec::new(),
            order: Vec::new(),
            cycles: Vec::new(),
        };
        roots.iter().for_each(|root| walk.visits[root.index()].is_setup = true);
        roots.iter().for_each(|&root| walk.visit(root));
        let Walk { order, cycles, .. } = walk;
        for (setup, span) in cycles {
            let name = &self.program.names[self.program.funcs[setup].name];
            self.refuse(span, format!("the module-level `{name}` needs its own value"), "break the cycle");
        }
        order
    }
}

/// What the walk reads of a body. A call of a value needs its operand, so a body with one stays whole.
pub(super) fn outline(body: &FuncBody) -> FuncBody {
    if body.code.rows.iter().any(|inst| matches!(inst.op, Op::CallValue(_))) {
        return body.clone();
    }
    let followed = |inst: &&Inst| {
        matches!(inst.op, Op::Call(..) | Op::New(..) | Op::State(_) | Op::GetGlobal(_) | Op::SetGlobal(..))
    };
    FuncBody { code: body.code.rows.iter().filter(followed).copied().collect(), ..FuncBody::default() }
}

#[derive(Clone, Default)]
struct Visit {
    mark: Mark,
    is_setup: bool,
    /// The types of the function values that it calls, itself or through its callees.
    calls: IndexSet<TypeId, rustc_hash::FxBuildHasher>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    /// It is on the path, with so many calls before it.
    Open(usize),
    Done,
}

struct Walk<'p> {
    program: &'p Program,
    of_global: FxHashMap<GlobalId, FuncId>,
    of_state: FxHashMap<ShapeId, FuncId>,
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
                self.steps.extend(self.of_state.get(&shape).map(|&setup| Step::Enter(setup, calls + 1)))
            }
            Op::GetGlobal(global) | Op::SetGlobal(global, _) if let Some(&setup) = self.of_global.get(&global) => {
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
