//! Finds the calls of `Job.parallel_for` whose work may run on every core.
//!
//! Invariant: such work gives the same result in any order, and touches no state of the runtime's but its thread's.
//! What it makes dies with its index, and outside of that it writes only numbers that are its own index's.
//!
//! `walk` follows the work through its callees, tests each instruction's `fitness`, and lists the loads and stores in the
//! terms of `known`. Here they are held to each other by type.
//! What is left to know, which is whether two slices overlap or two elements are one record, becomes the batch's
//! shares, for the runtime to check. `background` has the rule for `Job.spawn`.

mod background;
mod fitness;
mod known;
mod walk;

use fence_schema::ast::*;
use fence_schema::batches::{Batch, Hindrance, JobCall, Path, PathId, Share, Sharing, Stride};
use fence_schema::facts::ProgramFacts;
use fence_schema::table::{Run, Table};

use self::known::Known;
use self::walk::{Access, Place, Refusal, Walk};
use super::subject::Subject;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let ast = subject.ast;
    if !ast.natives.rows.iter().any(|native| ast.name(native.symbol) == "fence_job_working") {
        return;
    }
    for (func, body) in subject.bodies() {
        for (inst, &Inst { op, span, .. }) in body.code.iter() {
            let Some(call) = ast.job_call(body, op) else { continue };
            let shares = examine(subject, &mut facts.paths, body, call, span);
            let (hindrance, at) = shares.as_ref().err().copied().unwrap_or((Hindrance::None, span));
            let shares = Run::append(&mut facts.shares, shares.unwrap_or_default());
            facts.batches.push(Batch { func, inst, hindrance, at, shares });
        }
    }
}

fn examine(
    subject: &Subject,
    paths: &mut Table<PathId, Path>,
    body: &Body,
    JobCall { work, context, spawns }: JobCall,
    at: Span,
) -> Result<Vec<Share>, Refusal> {
    let (ast, context) = (subject.ast, body.type_of(context));
    let code = ast.closure_made(body.code[work].op).filter(|_| ast.is_reference(context) || context == TypeId::INT);
    let accesses = Walk::through(subject, code.ok_or((Hindrance::Unknown, at))?, spawns, at, paths)?;
    if spawns { background::copies(subject, paths, (context, at), &accesses) } else { shares(&accesses) }
}

fn intern(paths: &mut Table<PathId, Path>, path: Path) -> PathId {
    let found = paths.iter().find(|&(_, &known)| known == path).map(|(id, _)| id);
    found.unwrap_or_else(|| paths.push(path))
}

fn shares(accesses: &[Access]) -> Result<Vec<Share>, Refusal> {
    let mut shares = Vec::new();
    // A write that is not its index's own is the likelier cause, so it is looked for first.
    let (writes, reads): (Vec<&Access>, Vec<_>) = accesses.iter().partition(|access| access.writes);
    for access in writes.iter().chain(&reads) {
        let mut rivals = writes.iter().filter(|write| write.place == access.place).peekable();
        if rivals.peek().is_none() {
            continue;
        }
        let usage = if access.writes { Sharing::Writes } else { Sharing::Reads };
        let share = match (access.place, access.object) {
            (Place::Element(_), Known::Shared(slice)) if !access.writes || access.stride != Stride::WHOLE => rivals
                .all(|write| write.object != access.object || write.stride == access.stride)
                .then_some(Share { path: slice, stride: access.stride, usage }),
            (Place::Field(_), Known::Element(slice, stride)) => rivals
                .all(|write| write.object == access.object)
                .then_some(Share { path: slice, stride, usage: Sharing::WritesRecords }),
            _ => None,
        };
        let hindrance = if access.writes { Hindrance::WritesShared } else { Hindrance::ReadsWritten };
        let share = share.ok_or((hindrance, access.at))?;
        if !shares.contains(&share) {
            shares.push(share);
        }
    }
    Ok(shares)
}
