//! Says, for `fence explain`, where the work of each `Job.parallel_for` and `Job.spawn` runs.

use std::io::{self, Write};

use fence_schema::ast::{Ast, Inst, Span};
use fence_schema::batches::{Batch, Hindrance};
use fence_schema::facts::Facts;

pub fn explain(ast: &Ast, facts: &Facts, is_wanted: impl Fn(Span) -> bool, out: &mut dyn Write) -> io::Result<()> {
    for &Batch { func, inst, hindrance, at, shares } in facts.batches.iter() {
        let Inst { op, span: call, .. } = ast.bodies[func].code[inst];
        if !is_wanted(call) {
            continue;
        }
        let spawns = ast.job_call(&ast.bodies[func], op).is_some_and(|call| call.spawns);
        let method = if spawns { "Job.spawn" } else { "Job.parallel_for" };
        write!(out, "{}:{}: {method} in `{}`: ", ast.place(call), call.col(), ast.func_name(func))?;
        match hindrance {
            Hindrance::None if spawns => writeln!(out, "in the background")?,
            Hindrance::None if shares.count() == 0 => writeln!(out, "every core")?,
            Hindrance::None => writeln!(out, "every core\n        = unless what one index writes is also another's")?,
            _ => writeln!(out, "the caller's thread\n        = at {}, the work {}", ast.place(at), hindrance.words())?,
        }
        writeln!(out)?;
    }
    Ok(())
}
