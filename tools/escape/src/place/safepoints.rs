//! Says where code polls for a collection, what the collector must see there, and which stores need no barrier.
//!
//! Allocating never collects, so code polls wherever garbage could otherwise pile up without bound: in each loop that
//! allocates, on the way into and out of such a recursion, before a buffer of any size, and after a long run of
//! allocations. Small helpers that allocate are then not safepoints, and their callers keep references in registers. Nor is code that is only `building`.

use fence_schema::analysis::Callee;
use fence_schema::ast::*;
use fence_schema::placement::{Home, Root, Safepoint, Use};
use fence_schema::table::Run;

use super::building::{Building, Keeper};
use super::context::Context;
use super::homes::Placed;
use super::outline::Outline;
use super::polls;
use super::summary::Pressure;

/// The most allocations that straight-line code makes between two polls.
const MAX_UNPOLLED: u32 = 256;
/// What a structure of any size counts as, when it is built with no poll.
const STRUCTURE_ALLOCATIONS: u32 = 32;

#[derive(Default)]
pub struct Safepoints {
    /// Their runs count this function's roots from 0.
    pub points: Vec<Safepoint>,
    pub roots: Vec<Root>,
    pub unwatched: Vec<Value>,
}

pub struct Function<'a> {
    pub cx: &'a Context<'a>,
    pub func: FuncId,
    pub outline: &'a Outline,
    pub placed: &'a Placed,
    /// The pressure of a call that stays within the function's cycle.
    pub assumed: Pressure,
}

impl Function<'_> {
    /// Where the function polls or may collect, and its own pressure.
    pub fn points(&self) -> (Vec<Safepoint>, Pressure) {
        let (cx, body) = (self.cx, &self.cx.ast.bodies[self.func]);
        let mut uses = &self.placed.uses[..];
        let mut points = Vec::new();
        let mut point = |inst: Value, poll: bool| points.push(Safepoint { inst, poll, roots: Run::EMPTY });
        let mut littered = Vec::new();
        let building = Building::new(cx.ast, self.func, self.outline);
        let callee_of = |op: Op| self.pressure_of(op, cx.calls.graph.callee(body, op));
        let overwrites = building.overwrites() || body.code.rows.iter().any(|inst| callee_of(inst.op).overwrites);
        let (mut pressure, mut unpolled) = (Pressure { overwrites, ..Pressure::default() }, 0);
        // One poll serves the recursive calls that follow it in the same construct.
        let mut recursion_polled_at = None;
        // Recursive calls that leave garbage, and that no allocation has followed yet.
        let mut returned_from: Vec<Value> = Vec::new();
        for (at, inst) in body.code.iter() {
            let own = uses.split_off(..uses.iter().take_while(|own| own.inst == at).count()).unwrap_or_default();
            let target = cx.calls.graph.callee(body, inst.op);
            let callee = self.pressure_of(inst.op, target);
            let allocations =
                callee.allocations + own.iter().filter(|own| self.leaves_garbage(inst, own, target)).count() as u32;
            let depth = self.outline.nesting[at].depth;
            recursion_polled_at.take_if(|polled| *polled == depth && matches!(inst.op, Op::Else | Op::End));
            let recurs = target.is_some_and(|target| cx.calls.components.together(target, self.func.into()));
            if allocations > 0 || own.iter().any(|own| matches!(own.home, Home::Caller(_))) {
                let args = (0..u64::BITS).zip(body.values(inst.op.run()));
                let mut filled = args.filter(|&(number, _)| callee.fills >> number & 1 != 0);
                let filled = filled.try_fold(0, |params, (_, &arg)| Some(params | 1 << building.parameter(arg)?));
                let keeper = match filled.filter(|_| !overwrites && !callee.litters) {
                    None => Keeper::At(at),
                    // A call that does not litter and gives nothing back has put all that it made in its arguments.
                    Some(_) if !cx.ast.is_reference(inst.ty) => Keeper::Caller,
                    Some(_) => building.keeper(at),
                };
                pressure.fills |=
                    filled.unwrap_or(0) | if let Keeper::Parameter(number) = keeper { 1 << number } else { 0 };
                let turn_of = |value: Value| self.outline.nesting[value].turn;
                let (turn, litters) = match keeper {
                    Keeper::At(holder) => (turn_of(holder), true),
                    Keeper::Caller | Keeper::Parameter(_) => (Value::NONE, false),
                };
                pressure.allocations |= u32::from(allocations > 0 || recurs && litters);
                pressure.litters |= litters;
                pressure.builds |= !litters && (callee.builds || recurs || turn_of(at) != Value::NONE);
                let is_structure = litters && (callee.builds || turn != turn_of(at));
                let allocations = allocations + if is_structure { STRUCTURE_ALLOCATIONS } else { 0 };
                unpolled += allocations;
                // What is made after a recursive call is made as the recursion returns, with no other poll between.
                returned_from.drain(..).for_each(|call| point(Value::of(call.get() + 1), true));
                returned_from.extend((recurs && litters).then_some(at));
                let polls_recursion = recurs && litters && recursion_polled_at.is_none();
                if polls_recursion || matches!(inst.op, Op::Zeros(_)) || unpolled > MAX_UNPOLLED {
                    recursion_polled_at.get_or_insert(depth);
                    point(at, true);
                    unpolled = allocations.min(MAX_UNPOLLED);
                }
                littered.extend(turn.some().map(|turn| (turn, at)));
            }
            if callee.collects {
                point(at, false);
            }
        }
        polls::for_loops(body, &self.outline.nesting, littered, cx.mode.late_polls, |at| point(at, true));
        points.sort_by_key(|point| (point.inst, !point.poll));
        points.dedup();
        let allocations = pressure.allocations.max(unpolled);
        let pressure = Pressure { allocations, collects: !points.is_empty(), ..pressure };
        (points, pressure)
    }

    /// A slice drops less in growing than it then holds, so that is charged to its making, even on the stack.
    fn leaves_garbage(&self, inst: &Inst, own: &Use, target: Option<Callee>) -> bool {
        let made = || {
            target
                .and_then(|target| self.cx.summary(target).outlets.get(usize::from(own.outlet)))
                .map_or(inst.ty, |outlet| outlet.ty)
        };
        match own.home {
            Home::Frame | Home::Heap => !matches!(inst.op, Op::Push { .. }),
            Home::Stack => self.cx.ast.element(made()).is_some(),
            Home::Static | Home::Caller(_) => false,
        }
    }

    fn pressure_of(&self, op: Op, target: Option<Callee>) -> Pressure {
        let Context { ast, calls, known, .. } = self.cx;
        match (op, target) {
            (_, Some(target)) if known.swaps.may_change(self.func, target) => Pressure::ANY,
            (_, Some(target)) if calls.components.together(target, self.func.into()) => self.assumed,
            (_, Some(target)) => known.pressures[target],
            (Op::CallNative(native, _), _)
                if matches!(ast.natives[native].effect, Effect::Collects | Effect::Marks) =>
            {
                Pressure::ANY
            }
            _ => Pressure::default(),
        }
    }

    pub fn finish(&self, mut points: Vec<Safepoint>) -> Safepoints {
        let roots = self.roots(&mut points);
        Safepoints { unwatched: self.unwatched(&points), points, roots }
    }

    fn roots(&self, points: &mut [Safepoint]) -> Vec<Root> {
        let (mut roots, mut runs) = (Vec::new(), Vec::new());
        let is_traced = |holder: Root| match holder {
            Root::Value(value) => self.placed.traced_values[value],
            Root::Local(local) => self.placed.traced_locals[local],
        };
        self.outline
            .lives
            .needed_at(points, is_traced, |_, needed| runs.push(Run::append(&mut roots, needed.iter().copied())));
        points.iter_mut().zip(runs).for_each(|(point, run)| point.roots = run);
        roots
    }

    /// A barrier is needless if the value is never on the heap, or the parent cannot be old.
    fn unwatched(&self, points: &[Safepoint]) -> Vec<Value> {
        let (ast, body) = (self.cx.ast, &self.cx.ast.bodies[self.func]);
        let is_young = |parent: Value, store: Value| {
            let same_turn = self.outline.nesting.same_turn(parent, store);
            let next = points.get(points.partition_point(|point| point.inst <= parent));
            matches!(body.code[parent].op, Op::New(..) | Op::List(_))
                && same_turn
                && next.is_none_or(|point| point.inst > store)
        };
        let stores = body.code.iter().filter(|&(at, inst)| {
            inst.op.store().is_some_and(|(parent, value)| {
                ast.is_reference(body.type_of(value))
                    && (!self.placed.on_heap[value] || !self.placed.on_heap[parent] || is_young(parent, at))
            })
        });
        stores.map(|(at, _)| at).collect()
    }
}
