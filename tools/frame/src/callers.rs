//! The caller that a leak report names after each function.

use fence_schema::ast::FuncId;
use fence_schema::placement::Keep;
use fence_schema::table::{Id, Table};

use crate::reach::Code;
use crate::sites::Sites;

/// Prefers the caller that keeps what the function makes, and leaves out the functions that the user did not write.
pub fn choose(code: &Code, sites: &Sites) -> Table<FuncId, FuncId> {
    let ast = code.ast;
    let mut callers: Vec<Option<FuncId>> = vec![None; ast.funcs.len()];
    for context in &sites.contexts.all.rows {
        let Some(next) = sites.contexts.all.get(context.next) else { continue };
        let (func, caller) = (sites.plan.uses[context.used].func, sites.plan.uses[next.used].func);
        let leaks = context.outcome.kept_by_frame || (context.outcome.keep == Keep::Kept && !code.in_frame(func));
        if leaks && caller != func {
            callers[func.index()].get_or_insert(caller);
        }
    }
    for func in ast.funcs.ids() {
        callers[func.index()] = callers[func.index()].or_else(|| code.nearest_caller(func));
    }
    // Each walk climbs to a function that is settled, or to one on its own path, where the cycle is cut.
    let mut settled: Vec<Option<FuncId>> = vec![None; ast.funcs.len()];
    let mut path = Vec::new();
    for start in ast.funcs.ids() {
        let mut next = Some(start);
        while let Some(func) = next.filter(|func| settled[func.index()].is_none()) {
            settled[func.index()] = Some(FuncId::NONE);
            path.push(func);
            next = callers[func.index()];
        }
        let mut above = next.filter(|func| !path.contains(func));
        for func in path.drain(..).rev() {
            let shown =
                above.and_then(|above| if ast.funcs[above].hidden { settled[above.index()] } else { Some(above) });
            settled[func.index()] = shown.or(Some(FuncId::NONE));
            above = Some(func);
        }
    }
    settled.into_iter().map(Option::unwrap_or_default).collect()
}
