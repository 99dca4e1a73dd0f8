//! The limits that a program sets itself, as in `if len(log) > 100 { List.remove_at(log, 0) }`.
//!
//! A list that is slow to reach its limit looks just like a leak, so the growth judge is told of them.

use fence_schema::ast::{Ast, FuncId, Op, TypeId, Value};
use fence_schema::frames::Limit;
use fence_schema::table::U32;
use rustc_hash::FxHashSet;

use super::Life;
use super::origins::{Origins, Root, Way};

/// The slice or the library's container whose size a value is.
pub fn measured(ast: &Ast, func: FuncId, size: Value) -> Option<Value> {
    let body = &ast.bodies[func];
    match body.code[size].op {
        Op::Len(list) => Some(list),
        Op::Call(callee, args) if ast.funcs[callee].library && args.count() == 1 => Some(body.values(args)[0]),
        _ => None,
    }
}

/// Each comparison of a holder's size with a constant, in a function that also changes that holder.
pub fn limits(life: &Life, origins: &mut Origins) -> Vec<Limit> {
    let (ast, mut limits) = (life.ast, Vec::new());
    for (func, body) in ast.bodies.iter().filter(|&(func, _)| life.repeating.has(func) && !ast.funcs[func].library) {
        for inst in body.code.rows.iter() {
            let Op::Binary(op, a, b) = inst.op else { continue };
            let against = |size: Value, limit: Value| {
                Some((measured(ast, func, size)?, i32::try_from(body.code[limit].op.bits()?).ok()?))
            };
            let Some((container, most)) =
                against(a, b).or_else(|| against(b, a)).filter(|&(_, most)| op.compares() && most > 1)
            else {
                continue;
            };
            if is_changed(ast, origins, func, container) {
                let held = origins.across_calls((func, container, Way::default()), &mut FxHashSet::default());
                limits.extend(held.into_iter().filter_map(|(root, _)| match root {
                    Root::Held(holder) => Some(Limit { holder, most: U32::of(most as u32) }),
                    _ => None,
                }));
            }
        }
    }
    limits
}

fn is_changed(ast: &Ast, origins: &mut Origins, func: FuncId, container: Value) -> bool {
    let (body, own) = (&ast.bodies[func], origins.of(func, container, Way::default()));
    body.code.rows.iter().any(|inst| {
        let changed = match inst.op {
            Op::Push { list, .. } | Op::Truncate(list, _) => Some(list),
            Op::Call(callee, args) if ast.funcs[callee].library && (args.count() > 1 || inst.ty != TypeId::INT) => {
                body.values(args).first().copied()
            }
            _ => None,
        };
        changed.is_some_and(|list| {
            body.type_of(list) == body.type_of(container) && origins.of(func, list, Way::default()) == own
        })
    })
}
