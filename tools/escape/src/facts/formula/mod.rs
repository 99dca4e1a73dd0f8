//! Turns one turn of a loop or query into a formula, by running it on steps in place of values.
//!
//! It takes both arms of each branch, and chooses between their results where they meet. A path that comes to something
//! that a formula cannot do is an *exit*: the turns that take it are left to the ordinary code. This file follows the
//! control flow, `instructions` and `guesses` do the rest, and `steps` holds what they make.

mod guesses;
mod instructions;
mod steps;

use fence_schema::ast::*;
use fence_schema::formula::StepId;
use fence_schema::table::Id;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::guesses::Guesses;
pub use self::steps::Steps;
use super::subject::Subject;
use super::writes::Place;

/// What one pass may run, and how deep its calls may nest.
const MOST_INSTRUCTIONS: usize = 3000;
const MOST_CALL_DEPTH: usize = 6;

/// What a path holds a step for. A number is the depth of a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Local(usize, LocalId),
    Result(usize),
    /// The item for this slice, which is pushed as the turn ends. So both arms of a branch can push one.
    Pushed(StepId),
}

#[derive(Clone, Default)]
pub struct Path {
    /// It is taken when all of these hold.
    pub tests: Vec<StepId>,
    pub slots: Vec<(Slot, StepId)>,
}

impl Path {
    pub fn get(&self, slot: Slot) -> Option<StepId> {
        self.slots.iter().find(|&&(own, _)| own == slot).map(|&(_, step)| step)
    }

    fn set(&mut self, slot: Slot, step: StepId) {
        self.slots.retain(|&(own, _)| own != slot);
        self.slots.push((slot, step));
    }

    fn pushes(&self) -> usize {
        self.slots.iter().filter(|(slot, _)| matches!(slot, Slot::Pushed(_))).count()
    }
}

/// A function that is being run. The loop's own is at depth 0.
#[derive(Clone, Copy)]
struct Call {
    func: FuncId,
    depth: usize,
}

pub struct Unfolding<'a> {
    subject: &'a Subject<'a>,
    func: FuncId,
    opener: Value,
    pub steps: Steps,
    /// The values that are not to be worked out: a query's entity, and its sifted tests.
    pub given: Vec<(Value, StepId)>,
    /// The places that a turn stores to. A pass that adds one has wrongly taken it not to vary.
    pub changed: FxHashSet<Place>,
    /// Whether a store may be made on the paths that skip it too, of the value that is there.
    pub may_rewrite: bool,
    /// Without these, what cannot be worked out is an exit.
    pub guesses: Option<Guesses<'a>>,
    /// The tests of each exit.
    pub exits: Vec<Vec<StepId>>,
    values: FxHashMap<(usize, Value), StepId>,
    /// The paths that are on their way to the end of a construct, or with `Value::NONE` of a call.
    jumps: Vec<((usize, Value), Path)>,
    fuel: usize,
}

impl<'a> Unfolding<'a> {
    pub fn new(subject: &'a Subject<'a>, func: FuncId, opener: Value) -> Self {
        let (steps, given, changed, guesses, exits, values, jumps) = Default::default();
        Self {
            subject,
            func,
            opener,
            steps,
            given,
            changed,
            may_rewrite: false,
            guesses,
            exits,
            values,
            jumps,
            fuel: 0,
        }
    }

    /// A query's formula only reads.
    fn is_query(&self) -> bool {
        self.subject.ast.bodies[self.func].code[self.opener].op != Op::Loop
    }

    /// Runs the turn from `start`, and gives the path that comes to its end.
    pub fn pass(&mut self, start: Path) -> Option<Path> {
        self.exits.clear();
        self.values.clear();
        self.values.extend(self.given.iter().map(|&(value, step)| ((0, value), step)));
        self.fuel = MOST_INSTRUCTIONS;
        self.arm(Call { func: self.func, depth: 0 }, self.opener.index() + 1, start)
    }

    fn exit(&mut self, path: Path) -> Option<Path> {
        self.exits.push(path.tests);
        None
    }

    /// An exit that every turn is taken to make.
    fn give_up(&mut self) -> Option<Path> {
        self.exit(Path::default())
    }

    /// Runs from instruction `next` to the `Else` or `End` of its construct, or to the end of the function.
    fn arm(&mut self, call: Call, mut next: usize, mut path: Path) -> Option<Path> {
        let (body, Call { func, depth }) = (&self.subject.ast.bodies[call.func], call);
        while let Some(inst) = body.code.rows.get(next) {
            let at = Value::new(next);
            let Some(fuel) = self.fuel.checked_sub(1) else { return self.give_up() };
            self.fuel = fuel;
            match inst.op {
                Op::Else | Op::End => break,
                _ if depth == 0
                    && let Some(steady) = self.recall(at, &path) =>
                {
                    next = steady.index()
                }
                Op::Block(_) | Op::If(_) | Op::Loop => {
                    path = self.joining((depth, at), path, |this, path| this.construct(call, at, path))?;
                    next = self.subject.nesting(func)[at].end.index();
                }
                Op::Call(callee, args) if depth < MOST_CALL_DEPTH => {
                    path = self.call(call, at, callee, body.values(args), path)?
                }
                Op::Break(target) if depth > 0 || target > self.opener => {
                    self.jumps.push(((depth, target), path));
                    return None;
                }
                Op::Return(result) if depth > 0 => {
                    result.some().into_iter().for_each(|own| path.set(Slot::Result(depth), self.value(depth, own)));
                    self.jumps.push(((depth, Value::NONE), path));
                    return None;
                }
                _ if depth == 0 && self.given.iter().any(|&(given, _)| given == at) => {}
                _ if self.instruction(call, at, &mut path).is_some() => {}
                _ => return self.exit(path),
            }
            next += 1;
        }
        Some(path)
    }

    fn construct(&mut self, call: Call, opener: Value, mut path: Path) -> Option<Path> {
        let (code, inside) = (&self.subject.ast.bodies[call.func].code.rows, opener.index() + 1);
        match code[opener.index()].op {
            Op::If(test) => {
                let (test, middle) =
                    (self.value(call.depth, test), self.subject.nesting(call.func).end_of_arm(code, opener).index());
                let otherwise = middle + usize::from(code[middle].op == Op::Else);
                if let Some(truth) = self.steps.known(test) {
                    return self.arm(call, if truth != 0 { inside } else { otherwise }, path);
                }
                let mut other = path.clone();
                path.tests.push(test);
                other.tests.push(self.steps.not(test));
                let (first, second) = (self.arm(call, inside, path), self.arm(call, otherwise, other));
                self.merge(first, second)
            }
            Op::Loop if self.is_query() => self.exit(path),
            // Only a loop whose tests are constants can be unrolled.
            Op::Loop => loop {
                let tests = path.tests.len();
                path = self.arm(call, inside, path)?;
                if path.tests.len() != tests {
                    return self.give_up();
                }
            },
            _ => self.arm(call, inside, path),
        }
    }

    fn call(&mut self, caller: Call, at: Value, func: FuncId, args: &[Value], mut path: Path) -> Option<Path> {
        let depth = caller.depth + 1;
        for (number, &arg) in args.iter().enumerate() {
            path.set(Slot::Local(depth, LocalId::new(number)), self.value(caller.depth, arg));
        }
        path = self.joining((depth, Value::NONE), path, |this, path| this.arm(Call { func, depth }, 0, path))?;
        if let Some(result) = path.get(Slot::Result(depth)) {
            self.values.insert((caller.depth, at), self.steps.settled(result));
        }
        path.slots.retain(|&(slot, _)| !matches!(slot, Slot::Local(own, _) | Slot::Result(own) if own == depth));
        Some(path)
    }

    /// Runs a construct or call, and merges what comes out of it with the paths that jump to its `end`.
    fn joining(
        &mut self,
        end: (usize, Value),
        path: Path,
        run: impl FnOnce(&mut Self, Path) -> Option<Path>,
    ) -> Option<Path> {
        let (tests, jumps, exits) = (path.tests.clone(), self.jumps.len(), self.exits.len());
        let through = run(self, path);
        let arrivals = Vec::from_iter(self.jumps.extract_if(jumps.., |(target, _)| *target == end));
        let merged = arrivals.into_iter().rev().fold(through, |later, (_, path)| self.merge(Some(path), later))?;
        let has_lost_none = (self.jumps.len(), self.exits.len()) == (jumps, exits);
        Some(if has_lost_none { Path { tests, ..merged } } else { merged })
    }

    fn merge(&mut self, a: Option<Path>, b: Option<Path>) -> Option<Path> {
        let (a, b) = match (a, b) {
            (Some(a), Some(b)) => (a, b),
            (a, b) => return a.or(b),
        };
        let shared = a.tests.iter().zip(&b.tests).take_while(|(a, b)| a == b).count();
        let [is_a, is_b] = [&a, &b].map(|path| self.steps.all_of(&path.tests[shared..]));
        let is_either = self.steps.binary(Binary::Or, is_a, is_b);
        let tests = a.tests[..shared].iter().copied().chain(self.steps.known(is_either).is_none().then_some(is_either));
        let tests = tests.collect();
        let chosen = |&(slot, own): &(Slot, StepId)| Some((slot, self.steps.select(is_a, own, b.get(slot)?)));
        let merged = Path { tests, slots: a.slots.iter().filter_map(chosen).collect() };
        if merged.pushes() == a.pushes().max(b.pushes()) { Some(merged) } else { self.give_up() }
    }
}
