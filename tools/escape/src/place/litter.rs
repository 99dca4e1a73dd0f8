//! Finds the functions and loop turns that may put much in the arena, and after which nothing needs any of that.
//!
//! A *scope* is a loop's turn, named by what opens the loop, or the function, which is `Value::NONE`. It *carries*
//! something out if what it makes can be reached afterwards, or if it makes an older slice grow.

use std::collections::BTreeMap;

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::placement::{Home, Use, Why};
use fence_schema::table::Table;
use rustc_hash::FxHashSet;

use super::flow::MadeId;
use super::homes::Solved;

/// What some code may leave in the arena. It only decides where taking that back is worth a test.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Litter {
    #[default]
    Nothing,
    /// A few small objects.
    Little,
    Much,
}

/// The scopes that are worth rewinding and carry nothing out, and what a call of the function still leaves.
pub fn find(solved: &Solved, uses: &Table<MadeId, Use>) -> (Vec<Value>, Litter) {
    let Solved { cx, func, outline, .. } = *solved;
    let (nesting, mut turns, mut in_all) = (&outline.nesting, BTreeMap::<Value, Litter>::new(), Litter::Nothing);
    for (at, mut litter) in dropped(solved, uses) {
        for turn in nesting.loops_around(at) {
            turns.entry(turn).and_modify(|own| *own = litter.max(*own)).or_insert(litter);
            litter = Litter::Much;
        }
        in_all = in_all.max(if cx.calls.components.on_cycle(func.into()) { Litter::Much } else { litter });
    }
    if in_all != Litter::Much {
        return (Vec::new(), in_all);
    }
    let carriers = carriers(solved, uses);
    let worth_it = turns.into_iter().filter(|&(_, litter)| litter == Litter::Much).map(|(turn, _)| turn);
    let scopes = Vec::from_iter(worth_it.chain([Value::NONE]).filter(|own| !carriers.contains(own)));
    let left = if scopes.contains(&Value::NONE) { Litter::Nothing } else { Litter::Much };
    (scopes, left)
}

/// Each instruction that may put something in the arena which does not reach the caller.
fn dropped<'a>(solved: &'a Solved, uses: &'a Table<MadeId, Use>) -> impl Iterator<Item = (Value, Litter)> + 'a {
    let Solved { cx, func, flow, reasons, .. } = *solved;
    let op_of = move |at: Value| cx.ast.bodies[func].code[at].op;
    let made = uses.iter().filter(|(_, own)| own.home == Home::Frame).map(move |(id, own)| {
        let is_list = cx.ast.element(flow.made[id].what.ty).is_some();
        let may_be_large = own.why == Why::Several || is_list && !matches!(op_of(own.inst), Op::List(_) | Op::View(..));
        (own.inst, if may_be_large { Litter::Much } else { Litter::Little })
    });
    let grown = flow.grown.iter().filter_map(move |&(list, at)| {
        let mut own_lists = flow.graph.members(list).iter().filter_map(|&node| reasons.made[node]);
        let litter = if matches!(op_of(at), Op::Push { .. }) { Litter::Little } else { Litter::Much };
        own_lists.any(|id| matches!(uses[id].home, Home::Stack | Home::Frame)).then_some((at, litter))
    });
    made.chain(grown).chain(flow.littering.iter().copied())
}

fn carriers(solved: &Solved, uses: &Table<MadeId, Use>) -> FxHashSet<Value> {
    let Solved { flow, reasons, outline, .. } = *solved;
    let (nesting, scopes, mut carriers) = (&outline.nesting, scopes(solved, uses), FxHashSet::default());
    let mut carry = |at: Value, scope: Value, to_caller: bool| {
        carriers.extend(nesting.loops_around(at).take_while(|&turn| turn != scope));
        carriers.extend(to_caller.then_some(Value::NONE));
    };
    for (id, own) in uses.iter().filter(|(_, own)| matches!(own.home, Home::Frame | Home::Caller(_))) {
        carry(own.inst, scopes[id], own.home != Home::Frame);
    }
    for &(list, at) in &flow.grown {
        for &node in flow.graph.members(list).iter().filter(|&&node| !flow.graph.escapes(node)) {
            match reasons.made[node] {
                Some(id) => carry(at, common(nesting, nesting[at].turn, scopes[id]), false),
                None => carry(at, Value::NONE, true),
            }
        }
    }
    carriers
}

/// For each use, the innermost scope that has it and all that may hold it.
fn scopes(&Solved { flow, reasons, outline, .. }: &Solved, uses: &Table<MadeId, Use>) -> Table<MadeId, Value> {
    let own_turn =
        |own: &Use| if matches!(own.home, Home::Caller(_)) { Value::NONE } else { outline.nesting[own.inst].turn };
    let mut scopes: Table<MadeId, Value> = uses.rows.iter().map(own_turn).collect();
    for (local, &var) in flow.locals.iter() {
        let declared = outline.lives.locals[local].born.checked_sub(1).map(Value::of);
        let turn = declared.map_or(Value::NONE, |at| outline.nesting[at].turn);
        for id in flow.members(var).iter().filter_map(|&node| reasons.made[node]) {
            scopes[id] = common(&outline.nesting, scopes[id], turn);
        }
    }
    let mut holders = Vec::from_iter(uses.ids());
    while let Some(holder) = holders.pop() {
        for id in reasons.held_by(flow.made[holder].node).iter().filter_map(|edge| reasons.made[edge.to]) {
            let wider = common(&outline.nesting, scopes[id], scopes[holder]);
            holders.extend((std::mem::replace(&mut scopes[id], wider) != wider).then_some(id));
        }
    }
    scopes
}

/// The innermost scope that has both of these.
fn common(nesting: &Nesting, a: Value, b: Value) -> Value {
    let mut around = a.some().into_iter().flat_map(|a| [a].into_iter().chain(nesting.loops_around(a)));
    around.find(|&turn| b.some().is_some_and(|b| turn <= b && b <= nesting[turn].end)).unwrap_or(Value::NONE)
}
