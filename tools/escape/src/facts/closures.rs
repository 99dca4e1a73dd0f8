//! `closure_code` and `late_closures`.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use rustc_hash::FxHashMap;

use super::subject::Subject;

/// In instructions.
const SMALL_HOST: usize = 160;

/// LLVM cannot tell that a closure's code stays the same once the closure has been handed to a call. So a function that
/// is only called by name takes the code beside the closure, as an argument that constants flow through.
pub fn find_hosts(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, plan, survey, .. } = subject;
    for (func, body) in subject.bodies() {
        let (row, own) = (&ast.funcs[func], &mut facts.funcs[func]);
        own.takes_code = row.closure.some().is_none()
            && !plan.funcs[func].has_cell
            && row.export.some().is_none()
            && survey.callbacks.binary_search(&func).is_err()
            && ast.params(func).iter().any(|param| matches!(ast.types[param.ty], Type::Func { .. }));
        own.small_host = own.takes_code && body.code.len() <= SMALL_HOST && !plan.funcs[func].recursive;
    }
}

/// The parser does this rewrite, since it adds a site. A closure that it has made again shares the first one's operands.
pub fn find_remade(subject: &Subject, facts: &mut ProgramFacts) {
    let is_closure = |shape: ShapeId| matches!(subject.ast.shapes[shape].kind, ShapeKind::Closure(_));
    for (func, body) in subject.bodies() {
        let mut made = FxHashMap::default();
        for (at, inst) in body.code.iter() {
            if matches!(inst.op, Op::New(shape, captures) if captures.count() > 0 && is_closure(shape))
                && let first = *made.entry(inst.op).or_insert(at)
                && first != at
                && subject.nesting(func).same_turn(first, at)
            {
                facts.note(func, at, Fact::Remade(first));
            }
        }
    }
}
