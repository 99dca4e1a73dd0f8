//! The calling contexts of every use.
//!
//! A site may have exponentially many contexts, but they come to few outcomes. So the walk starts at the uses that
//! choose a home and carries each outcome down to the callees, once for each use. It is breadth first, so the path
//! that witnesses an outcome is a shortest one.

use fence_schema::analysis::{Cover, Groups};
use fence_schema::frames::{Placement, Step, StepId};
use fence_schema::placement::{Home, Keep, Plan, UseId, Why};
use fence_schema::table::{Id, Table};
use rustc_hash::FxHashSet;

use crate::reach::Code;
use crate::stores::{Stores, last_holder};

/// What becomes of an object in one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub placement: Placement,
    pub keep: Keep,
    /// It gives no finding: some call on the way is quiet, or nothing calls the function.
    pub quiet: bool,
    /// It is made under a frame root, and frame code keeps it.
    pub kept_by_frame: bool,
}

impl Outcome {
    /// The outcome of something that is made by an instruction with this cover.
    pub fn under(self, cover: Cover, in_frame: bool) -> Self {
        Self {
            keep: if cover == Cover::Declared { Keep::Declared } else { self.keep },
            quiet: self.quiet || cover == Cover::Quiet,
            kept_by_frame: self.kept_by_frame && in_frame && cover == Cover::Plain,
            ..self
        }
    }

    fn bit(self) -> u64 {
        let class = self.placement as u8 * 3 + self.keep as u8;
        1 << (class * 4 + u8::from(self.quiet) * 2 + u8::from(self.kept_by_frame))
    }
}

#[derive(Clone, Copy)]
pub struct Context {
    pub used: UseId,
    pub outcome: Outcome,
    pub next: StepId,
    /// The use at the end of the path, which chooses.
    pub chooser: UseId,
}

pub struct Contexts {
    pub all: Table<StepId, Context>,
    by_use: Groups<StepId>,
}

impl Contexts {
    pub fn new(code: &Code, plan: &Plan, stores: &Stores) -> Self {
        let handed_up = plan.uses.iter().filter(|(_, used)| matches!(used.home, Home::Caller(_)));
        let handed_up: Vec<(usize, UseId)> = handed_up.map(|(id, used)| (used.func.index(), id)).collect();
        let mut walk = Walk {
            code,
            plan,
            handed_up: Groups::new(plan.funcs.len(), &handed_up),
            all: Table::default(),
            met: vec![0; plan.uses.len()],
            entered: FxHashSet::default(),
            done: 0,
        };
        for (id, used) in plan.uses.iter() {
            let placement = match used.home {
                Home::Static => Placement::Static,
                Home::Stack => Placement::Stack,
                Home::Frame => Placement::Frame,
                Home::Heap => Placement::Heap,
                Home::Caller(_) => continue,
            };
            let kept_by_frame = used.keep == Keep::Kept && stores.frame_can_keep(id);
            walk.meet(id, Outcome { placement, keep: used.keep, quiet: false, kept_by_frame }, StepId::NONE, id);
        }
        walk.descend();
        // Nothing calls what is left. It is shown as a caller that drops the result would place it.
        let uncalled = Outcome { placement: Placement::Frame, keep: Keep::Local, quiet: true, kept_by_frame: false };
        for &(_, id) in &handed_up {
            if walk.met[id.index()] == 0 {
                walk.meet(id, uncalled, StepId::NONE, id);
            }
        }
        let by_use: Vec<(usize, StepId)> = walk.all.iter().map(|(id, context)| (context.used.index(), id)).collect();
        Self { by_use: Groups::new(plan.uses.len(), &by_use), all: walk.all }
    }

    pub fn of(&self, used: UseId) -> &[StepId] {
        self.by_use.of(used.index())
    }

    pub fn steps(&self) -> Table<StepId, Step> {
        self.all.rows.iter().map(|context| Step { used: context.used, next: context.next }).collect()
    }
}

struct Walk<'a> {
    code: &'a Code<'a>,
    plan: &'a Plan,
    /// For each function, its uses whose home is at the caller.
    handed_up: Groups<UseId>,
    /// The contexts found, which from `done` on are also the queue.
    all: Table<StepId, Context>,
    done: usize,
    /// For each use, a bit for each outcome that it has.
    met: Vec<u64>,
    /// The outcomes that each outlet of a node of the graph has been given.
    entered: FxHashSet<(usize, u8, Outcome)>,
}

impl Walk<'_> {
    fn descend(&mut self) {
        let (Code { ast, graph, .. }, plan) = (self.code, self.plan);
        let mut found = Vec::new();
        while let Some(&Context { used, outcome, chooser, .. }) = self.all.rows.get(self.done) {
            let (step, call) = (StepId::new(self.done), &plan.uses[used]);
            self.done += 1;
            let Some(callee) = graph.callee(ast, call.func, call.inst) else { continue };
            graph.each_held(
                callee,
                |node| self.entered.insert((node, call.outlet, outcome)),
                |func| found.extend_from_slice(self.handed_up.of(func.index())),
            );
            for inner in found.drain(..).filter(|&inner| plan.uses[inner].home == Home::Caller(call.outlet)) {
                self.meet(inner, outcome, step, chooser);
            }
        }
    }

    fn meet(&mut self, id: UseId, mut outcome: Outcome, next: StepId, chooser: UseId) {
        let used = &self.plan.uses[id];
        // A root that stores in its parameter keeps the object itself, whoever called it.
        outcome.kept_by_frame |= outcome.keep == Keep::Kept
            && matches!(used.home, Home::Caller(_))
            && self.code.starts_frame_code(used.func)
            && last_holder(self.plan, id).why != Why::Returned;
        let cover = if used.keep == Keep::Declared { Cover::Declared } else { self.code.cover(used.func, used.inst) };
        let outcome = outcome.under(cover, self.code.in_frame(used.func));
        if self.met[id.index()] & outcome.bit() == 0 {
            self.met[id.index()] |= outcome.bit();
            self.all.push(Context { used: id, outcome, next, chooser });
        }
    }
}
