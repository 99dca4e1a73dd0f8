//! Picks where a loop polls: on the paths that allocate, if they are few, and otherwise at the top of each turn.
//!
//! A poll is a call that may touch anything, so a turn that passes none keeps its loads in registers too.

use fence_schema::analysis::Nesting;
use fence_schema::ast::{Body, Op, Value};
use fence_schema::table::Id;

/// Each poll has its own stores of the roots.
const MOST_LATE_POLLS: usize = 3;

/// `littered` pairs a loop with an instruction that may leave garbage in each of its turns.
pub fn for_loops(
    body: &Body,
    nesting: &Nesting,
    mut littered: Vec<(Value, Value)>,
    late: bool,
    mut poll: impl FnMut(Value),
) {
    littered.sort_unstable();
    for own in littered.chunk_by(|a, b| a.0 == b.0) {
        let turn = own[0].0;
        match late.then(|| late_polls(body, nesting, turn, own.iter().map(|&(_, at)| at))).flatten() {
            Some(polls) => polls.into_iter().for_each(&mut poll),
            None => poll(turn),
        }
    }
}

/// Each poll starts a run of instructions with no jump, since no string is half written there.
fn late_polls(body: &Body, nesting: &Nesting, turn: Value, makers: impl Iterator<Item = Value>) -> Option<Vec<Value>> {
    let (code, mut polls, mut served_until) = (&body.code.rows, Vec::new(), 0);
    for maker in makers {
        if maker.index() < served_until {
            continue;
        }
        // An inner loop that only builds does not poll, so its own `Loop` stands for it.
        let inner = nesting.loops_around(maker).take_while(|&opener| opener != turn).last().unwrap_or(maker);
        let start = Value::new(code[..inner.index()].iter().rposition(|inst| inst.op.is_control())? + 1);
        if nesting[start].turn != turn || code[start.index()].op.loops() || polls.len() == MOST_LATE_POLLS {
            return None;
        }
        polls.push(start);
        let closes = |&at: &Value| matches!(code[at.index()].op, Op::Else | Op::End);
        let following = |&at: &Value| Some(Value::of(nesting[at].end.some().unwrap_or(at).get() + 1));
        served_until = std::iter::successors(Some(start), |at| following(at).filter(|_| !closes(at))).last()?.index();
    }
    Some(polls)
}
