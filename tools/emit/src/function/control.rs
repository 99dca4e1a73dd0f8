//! Turns nested constructs into labels and jumps, and leaves out code that never runs.

use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::table::Id;

use super::flow::{Construct, ConstructKind, QueryTurn};
use super::writer::Writer;
use super::{chains, draft, query, rewinds, stretch};
use crate::ir::{Labels, Odds, Operation, Ty, Typed, tag};
use crate::program::Version;

/// Whether the instruction must be written.
pub fn runs(w: &mut Writer, op: Op) -> bool {
    let flow = &mut w.flow;
    match op {
        _ if flow.ahead > 0 => flow.ahead -= 1,
        _ if !w.ir.has_ended() => return true,
        Op::Else | Op::End if flow.skipped == 0 => return true,
        Op::End => flow.skipped -= 1,
        _ => flow.skipped += u32::from(op.opens()),
    }
    false
}

fn open<'a>(w: &mut Writer<'a>, labels: Labels, kind: ConstructKind<'a>) {
    let left = matches!(kind, ConstructKind::Query(_));
    w.flow.open.push(Construct { opener: w.at, labels, kind, left, learnt_before: w.flow.learnt() });
    w.ir.open_scope();
}

pub fn open_block(w: &mut Writer, region: Region) {
    let kind = match region {
        Region::Declared => ConstructKind::Declared(w.ir.operate(Operation::Declare, Ty::I64, &[])),
        Region::Plain | Region::Quiet => ConstructKind::Block,
    };
    let labels = w.ir.labels();
    open(w, labels, kind);
}

pub fn open_loop(w: &mut Writer) {
    chains::keep_together(w);
    let (labels, stretch, mark) = (w.ir.labels(), stretch::prepare(w), rewinds::mark_loop(w));
    w.ir.enter(labels.begin());
    rewinds::to(w, mark);
    stretch.into_iter().for_each(|stretch| stretch::write(w, stretch));
    open(w, labels, ConstructKind::Loop);
    w.poll();
}

/// `write` writes each instruction of a turn that is written twice.
pub fn open_query<'a>(w: &mut Writer<'a>, query: QueryId, write: fn(&mut Writer<'a>, &Inst) -> Typed<'a>) -> Typed<'a> {
    let (opener, labels, mark) = (w.at, w.ir.labels(), rewinds::mark_loop(w));
    let word = query::next_word(w, query, labels);
    for fact in w.facts() {
        match fact {
            Fact::Tallies { counter, end } => {
                query::tally(w, &word, counter, labels);
                w.flow.ahead = end.get() - opener.get();
                return Typed::NONE;
            }
            Fact::Dense(end) => {
                let turn = query::dense_turn(w, word.clone(), labels);
                w.values[opener] = open_turn(w, turn, labels, mark);
                for at in (opener.get() + 1..=end.get()).map(Value::of) {
                    let inst = &w.body.code[at];
                    (w.at, w.ir.span, w.uses) = (at, inst.span, w.program.plan.uses_at(w.id, at));
                    if runs(w, inst.op) {
                        w.values[at] = write(w, inst);
                    }
                }
                (w.at, w.ir.span) = (opener, w.body.code[opener].span);
            }
            _ => {}
        }
    }
    let turn = query::sparse_turn(w, word, labels);
    open_turn(w, turn, labels, mark)
}

fn open_turn<'a>(w: &mut Writer<'a>, turn: QueryTurn<'a>, labels: Labels, mark: Option<Typed<'a>>) -> Typed<'a> {
    let entity = turn.entity;
    rewinds::to(w, mark);
    open(w, labels, ConstructKind::Query(Box::new(turn)));
    w.poll();
    entity
}

pub fn open_if<'a>(w: &mut Writer<'a>, test: Typed<'a>, labels: Labels) {
    if let Some(exit) = take_lone_break(w) {
        return w.ir.go_on_unless(test, exit.end(), labels.other(), Odds::Unknown);
    }
    w.ir.go_on_if(test, labels.begin(), labels.other(), Odds::Unknown);
    open(w, labels, ConstructKind::Then);
}

/// Takes an `If` that only jumps, as each loop's test does, and gives the labels of what it leaves.
fn take_lone_break(w: &mut Writer) -> Option<Labels> {
    let [Inst { op: Op::Break(target), span, .. }, Inst { op: Op::End, .. }, ..] = w.body.code.rows[w.at.index() + 1..]
    else {
        return None;
    };
    let depth = w.flow.depth_of(target);
    let passes_on =
        w.version == Version::Leaves && w.facts_at(Value::of(w.at.get() + 1)).any(|own| own == Fact::PassesOn);
    if passes_on || span.line() != w.ir.span.line() || w.flow.region_within(depth + 1).is_some() {
        return None;
    }
    (w.flow.open[depth].left, w.flow.ahead) = (true, 2);
    Some(w.flow.open[depth].labels)
}

pub fn otherwise(w: &mut Writer) {
    let Some(construct) = w.flow.open.last_mut() else { return };
    (construct.kind, construct.left) = (ConstructKind::Otherwise, !w.ir.has_ended());
    let Construct { labels, learnt_before, .. } = *construct;
    without_line(w, |w| w.ir.jump(labels.end()));
    w.flow.forget_since(learnt_before);
    w.ir.close_scope();
    w.ir.open_scope();
    w.ir.label(labels.other());
}

pub fn close(w: &mut Writer) {
    let Some(Construct { opener, labels, kind, left, learnt_before }) = w.flow.open.pop() else { return };
    w.flow.forget_since(learnt_before);
    w.ir.close_scope();
    without_line(w, |w| {
        match &kind {
            ConstructKind::Loop if w.facts_at(opener).any(|fact| fact == Fact::Unrolled) => {
                w.ir.jump_with(labels.begin(), tag::UNROLLED)
            }
            ConstructKind::Loop if w.facts_at(opener).any(|fact| fact == Fact::Rolled) => {
                w.ir.jump_with(labels.begin(), tag::ROLLED)
            }
            ConstructKind::Loop => w.ir.jump(labels.begin()),
            ConstructKind::Query(turn) => query::next_entity(w, turn, labels),
            ConstructKind::Then => w.ir.enter(labels.other()),
            _ => {}
        }
        // A dense turn is followed by the sparse one, and the query ends after that.
        if left && !matches!(&kind, ConstructKind::Query(turn) if turn.dense.is_some()) {
            w.ir.enter(labels.end());
        }
        if let ConstructKind::Declared(before) = kind
            && !w.ir.has_ended()
        {
            w.ir.perform(Operation::Restamp, &[before]);
        }
    });
}

/// For the jumps at the end of a construct, which would make a debugger step back to its first line.
fn without_line<'a>(w: &mut Writer<'a>, write: impl FnOnce(&mut Writer<'a>)) {
    w.ir.set_quiet(true);
    write(w);
    w.ir.set_quiet(false);
}

pub fn jump_out(w: &mut Writer, target: Value) {
    let depth = w.flow.depth_of(target);
    leave_regions(w, depth + 1);
    w.flow.open[depth].left = true;
    w.ir.jump(w.flow.open[depth].labels.end());
}

pub fn give_back(w: &mut Writer, value: Value) {
    leave_regions(w, 0);
    rewinds::to(w, w.arena_mark);
    match value.some() {
        Some(value) if w.version == Version::Appending => draft::return_appended(w, value),
        Some(value) => w.ir.give_back(w.values[value]),
        None => w.ir.give_back(Typed::NONE),
    }
}

pub fn end_function(w: &mut Writer) {
    match w.func.result {
        _ if w.ir.has_ended() => {}
        TypeId::VOID => without_line(w, |w| give_back(w, Value::NONE)),
        _ => w.ir.unreachable(),
    }
}

/// Undoes the declared regions among the constructs from `depth` inwards.
fn leave_regions(w: &mut Writer, depth: usize) {
    if let Some(before) = w.flow.region_within(depth) {
        w.ir.perform(Operation::Restamp, &[before]);
    }
}
