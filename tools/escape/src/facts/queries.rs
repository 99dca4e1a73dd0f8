//! `sifting`, `dense_queries` and `sparse_queries`: finds what a query can do for whole words of presence bits at once.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

/// The longest turn that is written twice, with the functions that it calls, in instructions.
const MOST_COPIED: usize = 160;

pub fn queries<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (FuncId, &'a Body, Value)> {
    let has_queries = !subject.ast.queries.is_empty();
    subject.bodies().take_while(move |_| has_queries).flat_map(|(func, body)| {
        body.code.iter().filter(|(_, inst)| matches!(inst.op, Op::Query(_))).map(move |(at, _)| (func, body, at))
    })
}

/// Reads each turn for as long as skipping it could not show, and takes the tests of presence that end it there.
pub fn find_sifted(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body, query) in queries(subject) {
        let (turn, end) = (Value::of(query.get() + 1), subject.nesting(func)[query].end);
        let mut at = turn.index() + usize::from(body.code[turn].op == Op::Block(Region::Plain));
        let mut tests_more = false;
        loop {
            match body.code.rows[at..] {
                [Inst { op: Op::If(test), .. }, Inst { op: Op::Break(target), .. }, Inst { op: Op::End, .. }, ..]
                    if target == turn =>
                {
                    match presence_needed(body, query, test) {
                        Some(fact) => facts.note(func, query, fact),
                        None => tests_more = true,
                    }
                    at += 3;
                }
                [inst, ..] if is_silent(subject.ast, body, query, inst) => at += 1,
                _ => break,
            }
        }
        if let Some(counter) = counter(body, query, Value::new(at), end).filter(|_| !tests_more) {
            facts.note(func, query, Fact::Tallies { counter, end });
        }
        for at in (query.get()..end.get()).map(Value::of) {
            if subject.ast.entity_changed_by(body, body.code[at].op) == Some(query) {
                facts.note(func, at, Fact::ChangesOwn(query));
            }
        }
    }
}

/// What an entity must have or lack, for `skips` to be false.
fn presence_needed(body: &Body, query: Value, skips: Value) -> Option<Fact> {
    let (mut has, mut present) = (skips, false);
    while let Op::Unary(Unary::Not, inner) = body.code[has].op {
        (has, present) = (inner, !present);
    }
    matches!(body.code[has].op, Op::Has(_, entity) if entity == query).then_some(Fact::Sifts { has, present })
}

/// Whether the instruction changes nothing outside the turn, and cannot fail.
fn is_silent(ast: &Ast, body: &Body, query: Value, inst: Inst) -> bool {
    match inst.op {
        Op::Const(..) | Op::Get(_) | Op::GetGlobal(_) | Op::State(_) | Op::Declare(..) => true,
        Op::Convert(_) | Op::Unary(..) | Op::Has(..) => true,
        Op::Binary(op, left, _) => !matches!(op, Binary::Div | Binary::Rem) && !ast.is_reference(body.type_of(left)),
        Op::Row(_, entity) => entity == query,
        Op::Field(of, _) => matches!(body.code[of].op, Op::Row(..) | Op::State(_)) && !ast.is_reference(inst.ty),
        _ => false,
    }
}

/// The `int` from outside the query that `last` adds 1 to, if the turn does nothing after that.
fn counter(body: &Body, query: Value, last: Value, end: Value) -> Option<LocalId> {
    let Op::Set(local, sum) = body.code[last].op else { return None };
    let Op::Binary(Binary::Add, before, step) = body.code[sum].op else { return None };
    let (earlier, later) =
        (&body.code.rows[query.index()..last.index()], &body.code.rows[last.index() + 1..end.index()]);
    let adds_one = before > query && body.code[before].op == Op::Get(local) && body.code[step].op.bits() == Some(1);
    let is_outer = !earlier.iter().any(|inst| matches!(inst.op, Op::Declare(own, _) if own == local));
    (adds_one && is_outer && body.type_of(sum) == TypeId::INT && later.iter().all(|inst| inst.op == Op::End))
        .then_some(local)
}

pub fn find_sparse(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body, at) in queries(subject) {
        if matches!(body.code[at].op, Op::Query(query) if subject.ast.queries[query].iter().any(|id| id.knows_gaps())) {
            facts.note(func, at, Fact::Leaps);
        }
    }
}

/// Finding the next bit costs as much as a short turn does, and keeps LLVM from unrolling or vectorising it.
pub fn find_dense(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body, query) in queries(subject) {
        let end = subject.nesting(func)[query].end;
        let mut room = MOST_COPIED;
        if !facts.funcs[func].outsized && fits(subject.ast, &body.code.rows[query.index() + 1..end.index()], &mut room)
        {
            facts.note(func, query, Fact::Dense(end));
        }
    }
}

/// Whether the code and all that it surely calls have no loop, and no more instructions than `room`, which they are taken from.
/// A call under an `if`, such as a `despawn` with hooks, may be a rare one.
fn fits(ast: &Ast, code: &[Inst], room: &mut usize) -> bool {
    let Some(left) = room.checked_sub(code.len()) else { return false };
    *room = left;
    let mut open = Vec::new();
    code.iter().all(|inst| {
        open.extend(inst.op.opens().then_some(inst.op));
        open.pop_if(|_| inst.op == Op::End);
        match inst.op {
            Op::Call(..) | Op::CallValue(_) if open.iter().any(|op| matches!(op, Op::If(_))) => true,
            Op::Call(callee, _) => fits(ast, &ast.bodies[callee].code.rows, room),
            op => !op.loops() && !matches!(op, Op::CallValue(_)),
        }
    })
}
