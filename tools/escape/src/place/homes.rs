//! Gives each use of a solved function its home.
//!
//! What escapes is `heap`, and what reaches the caller is the caller's to place. The rest starts on the stack if it is
//! small, and moves to the frame arena if a later loop turn or anything off the stack can still reach it.

use fence_schema::analysis::Cover;
use fence_schema::ast::*;
use fence_schema::placement::*;
use fence_schema::table::Table;

use super::context::Context;
use super::flow::{Flow, Made, MadeId};
use super::graph::{ELEMENT, NodeId, Var};
use super::litter::{self, Litter};
use super::outline::Outline;
use super::owning;
use super::reasons::Reasons;
use super::summary::Cause;

/// The most stack that one call's objects take. Ten thousand recursive calls must fit.
const STACK_BYTES: usize = 32 << 10;
const RECURSIVE_STACK_BYTES: usize = 2 << 10;

/// What is known of a function once its homes are chosen. Holders count its own uses from 0.
#[derive(Default)]
pub struct Placed {
    pub uses: Vec<Use>,
    pub owning: Vec<LocalId>,
    pub rewound: Vec<Value>,
    pub litter: Litter,
    /// Whether the collector must see the value or local.
    pub traced_values: Table<Value, bool>,
    pub traced_locals: Table<LocalId, bool>,
    /// Whether the value may name a heap object, and so be old.
    pub on_heap: Table<Value, bool>,
}

pub struct Solved<'a> {
    pub cx: &'a Context<'a>,
    pub func: FuncId,
    pub outline: &'a Outline,
    pub flow: &'a Flow,
    pub reasons: &'a Reasons,
    /// The outlet of each of `flow.made`.
    pub outlets: &'a Table<MadeId, Option<u8>>,
}

impl Solved<'_> {
    pub fn place(&self) -> Placed {
        let mut stack_left =
            if self.cx.calls.components.on_cycle(self.func.into()) { RECURSIVE_STACK_BYTES } else { STACK_BYTES };
        let made = self.flow.made.rows.iter().zip(&self.outlets.rows);
        let mut uses: Table<MadeId, Use> =
            made.map(|(made, &outlet)| self.first_home(made, outlet, &mut stack_left)).collect();
        let owning = if self.cx.mode.owning { owning::find(self, &uses) } else { Vec::new() };
        self.leave_stack(&mut uses, &owning);
        let (rewound, litter) = if self.cx.mode.rewinds { litter::find(self, &uses) } else { Default::default() };
        let body = &self.cx.ast.bodies[self.func];
        let use_of = |node: NodeId| self.reasons.made[node].map(|index| (&uses[index], &self.flow.made[index]));
        let plain = |node: &NodeId| {
            use_of(*node).is_some_and(|(own, made)| {
                own.home == Home::Stack
                    && made.what.shape.some().is_some_and(|shape| !self.cx.ast.holds_references(shape))
            })
        };
        let traced = |var: Option<Var>, ty: TypeId| {
            var.is_some() && !self.is_static(ty) && !self.flow.members(var).iter().all(plain)
        };
        let passing =
            |node: &NodeId| use_of(*node).is_some_and(|(own, _)| matches!(own.home, Home::Stack | Home::Frame));
        let on_heap: Table<Value, bool> =
            self.flow.values.rows.iter().map(|&var| !self.flow.members(var).iter().all(passing)).collect();
        let values = self.flow.values.rows.iter().zip(&*body.code.rows);
        Placed {
            traced_values: values.map(|(&var, inst)| traced(var, inst.ty) && !matches!(inst.op, Op::Row(..))).collect(),
            traced_locals: self.flow.locals.iter().map(|(local, &var)| traced(var, body.locals[local].ty)).collect(),
            uses: self.with_growth(uses.rows, &on_heap),
            on_heap,
            owning,
            rewound,
            litter,
        }
    }

    /// Whether the only value of this type is a state's one instance.
    fn is_static(&self, ty: TypeId) -> bool {
        let Context { ast, calls, .. } = self.cx;
        matches!(ast.types[ty], Type::Record(shape) if ast.is_state(ty) && !calls.copied_states[shape])
    }

    fn new_use(&self, inst: Value, home: Home, why: Why) -> Use {
        let declared =
            self.outline.nesting[inst].cover == Cover::Declared || !self.cx.calls.undeclared[self.func.into()];
        let keep = if declared { Keep::Declared } else { Keep::Local };
        let at = self.cx.ast.bodies[self.func].code[inst].span;
        Use { func: self.func, inst, outlet: 0, home, keep, owner: Owner::Unknown, why, at, via: Value::NONE }
    }

    fn first_home(&self, made: &Made, outlet: Option<u8>, stack_left: &mut usize) -> Use {
        let ast = self.cx.ast;
        let op = ast.bodies[self.func].code[made.inst].op;
        let row = |home: Home, why: Why| Use { outlet: made.outlet, ..self.new_use(made.inst, home, why) };
        if matches!(op, Op::New(shape, _) if ast.is_constant(shape)) {
            return row(Home::Static, Why::Constant);
        }
        if let Some(reason) = self.reasons.escape[made.node] {
            let own = because(row(Home::Heap, reason.why), reason.cause);
            let keep = match op {
                Op::Keep(_) => Keep::Declared,
                _ if own.keep == Keep::Local && reason.kept => Keep::Kept,
                _ => own.keep,
            };
            return Use { keep, owner: reason.owner, ..own };
        }
        if let (Some(outlet), Some((why, cause))) = (outlet, self.reasons.outlet[made.node]) {
            return because(row(Home::Caller(outlet), why), cause);
        }
        if self.cx.mode.all_heap {
            return row(Home::Heap, Why::Forced);
        }
        if !made.what.lendable {
            let why = match op {
                Op::New(..) | Op::List(_) => Why::TooBig,
                Op::Call(..) | Op::CallValue(_) if made.what.ty != TypeId::STRING => Why::Several,
                _ => Why::NoFixedSize,
            };
            return row(Home::Frame, why);
        }
        match stack_left.checked_sub(made.stack_bytes(ast)) {
            Some(left) => {
                *stack_left = left;
                row(Home::Stack, Why::Fits)
            }
            None => row(Home::Frame, Why::TooBig),
        }
    }

    /// A site has one piece of stack, which each loop turn reuses.
    fn leave_stack(&self, uses: &mut Table<MadeId, Use>, owning: &[LocalId]) {
        let (flow, reasons) = (self.flow, self.reasons);
        let on_stack = |uses: &Table<MadeId, Use>, node: NodeId| {
            reasons.made[node].filter(|&index| uses[index].home == Home::Stack)
        };
        for (local, &var) in flow.locals.iter().filter(|(local, _)| !owning.contains(local)) {
            for &node in flow.members(var) {
                let outlived = |&index: &MadeId| {
                    !self.outline.nesting.within_turn(self.outline.lives.locals[local].born, uses[index].inst)
                };
                if let Some(index) = on_stack(uses, node).filter(outlived) {
                    uses[index] = Use { home: Home::Frame, why: Why::OutlivesTurn(local), ..uses[index] };
                }
            }
        }
        let mut holders: Vec<MadeId> = uses.ids().collect();
        while let Some(holder) = holders.pop() {
            let made = &flow.made[holder];
            for edge in reasons.held_by(made.node) {
                let (Some(index), Some(why)) = (on_stack(uses, edge.to), reasons.held(edge)) else { continue };
                // A list's elements move to the arena when it grows.
                let stays = uses[holder].home == Home::Stack && edge.field != ELEMENT;
                if !stays || !self.outline.nesting.within_turn(made.born(), uses[index].inst) {
                    uses[index] = because(Use { home: Home::Frame, why, ..uses[index] }, edge.cause);
                    holders.push(index);
                }
            }
        }
    }

    /// Adds a use for each `Push` whose list is known to be on the heap, or known not to be.
    fn with_growth(&self, made: Vec<Use>, on_heap: &Table<Value, bool>) -> Vec<Use> {
        let growth = self.cx.ast.bodies[self.func].code.iter().filter_map(|(at, inst)| {
            let Op::Push { list, quiet: false, .. } = inst.op else { return None };
            let escape = self.flow.members(self.flow.values[list]).iter().find_map(|&node| self.reasons.escape[node]);
            let home = if escape.is_some() || self.cx.mode.all_heap { Home::Heap } else { Home::Frame };
            let mut own = self.new_use(at, home, Why::FollowsList);
            if let Some(reason) = escape.filter(|reason| reason.kept && own.keep == Keep::Local) {
                own = Use { keep: Keep::Kept, owner: reason.owner, ..own };
            }
            (home == Home::Heap || !on_heap[list]).then_some(own)
        });
        let growth: Vec<Use> = growth.collect();
        let renumbered = made.iter().map(|&own| match own.why {
            Why::HeldBy { holder, field } => {
                let inserted = growth.partition_point(|push| push.inst < made[holder.get() as usize].inst);
                Use { why: Why::HeldBy { holder: UseId::of(holder.get() + inserted as u32), field }, ..own }
            }
            _ => own,
        });
        let mut uses: Vec<Use> = renumbered.chain(growth.iter().copied()).collect();
        uses.sort_by_key(|own| own.inst);
        uses
    }
}

fn because(own: Use, cause: Cause) -> Use {
    Use { at: cause.at, via: cause.via, ..own }
}
