//! The text that is made only to feed `panic` or a failed `assert`, though it passes through locals or helpers first.

use fence_schema::ast::{Ast, Effect, FuncId, Op, Value};
use fence_schema::table::Id;
use rustc_hash::FxHashSet;

use crate::sinks::Sinks;

pub fn only_for_stops(ast: &Ast) -> FxHashSet<(FuncId, Value)> {
    let stops = Sinks::new(
        ast,
        |ast, op| matches!(op, Op::CallNative(native, _) if ast.natives[native].effect == Effect::Stops),
    );
    let mut messages = FxHashSet::default();
    for (func, ends_in_stop) in stops.each_function() {
        let makes_text = |op| match op {
            Op::Text { .. } | Op::Substring(..) => true,
            Op::Call(callee, _) => ast.funcs[callee].library,
            _ => false,
        };
        let made = ast.bodies[func].code.iter().filter(|(at, inst)| ends_in_stop[at.index()] && makes_text(inst.op));
        messages.extend(made.map(|(at, _)| (func, at)));
    }
    messages
}
