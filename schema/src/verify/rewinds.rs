//! The rule for `rewinds`: the function or turn ends no frame, and makes nothing for the caller. A turn also pushes onto no
//! slice that was made off the heap before it, and makes no older variable's string grow.

use std::ops::Range;

use crate::analysis::Nesting;
use crate::ast::*;
use crate::facts::{Fact, Facts};
use crate::placement::{Home, Plan};
use crate::table::Id;

pub fn is_closed(ast: &Ast, plan: &Plan, func: FuncId, code: Range<usize>) -> bool {
    let handed_on = plan.uses_of(func).iter().filter(|own| matches!(own.home, Home::Caller(_))).map(|own| own.inst);
    !handed_on.chain(plan.marks_of(func, &ast.bodies[func]).map(|(mark, _)| mark)).any(|at| code.contains(&at.index()))
}

pub fn suits_turn(ast: &Ast, plan: &Plan, facts: &Facts, func: FuncId, opener: Value) -> bool {
    let code = &ast.bodies[func].code;
    if !code[opener].op.loops() {
        return false;
    }
    let turn = opener.index()..Nesting::new(&code.rows)[opener].end.index();
    let grows_older_slice = |inst: &Inst| {
        matches!(inst.op, Op::Push { list, .. } if list < opener
            && matches!(code[list].op, Op::List(_) | Op::Zeros(_))
            && plan.uses_at(func, list).iter().any(|own| own.home != Home::Heap))
    };
    let declares = |local: LocalId| {
        code.rows[turn.clone()].iter().any(|inst| matches!(inst.op, Op::Declare(own, _) if own == local))
    };
    let mut notes = facts.notes_of(func).iter().filter(|note| turn.contains(&note.inst.index()));
    is_closed(ast, plan, func, turn.clone())
        && !code.rows[turn.clone()].iter().any(grows_older_slice)
        && !notes.any(|note| matches!(note.fact, Fact::Grows(local) if !declares(local)))
}
