//! The contract of `fence-escape`:
//!
//! - every id and run is in range, and each function's rows are sorted;
//! - each site has exactly one use, and each call has one for each outlet of its callee;
//! - only what can be is `static` or `stack`, and what is kept is on the heap;
//! - a closure's body has the outlets of its type, and a function that C code calls has none;
//! - what a call through a cell gives is on the heap;
//! - a root is a reference, and a value comes before its safepoint;
//! - the plan that code is written from keeps the rules in `lifetimes`.

use super::rules::{Verdict, each, each_function, require, row, rows};
use crate::ast::*;
use crate::placement::*;

pub fn placements(ast: &Ast, placements: &Placements) -> Verdict {
    [&placements.built].into_iter().chain(placements.release.as_ref()).try_for_each(|plan| check_plan(ast, plan))?;
    super::lifetimes::lifetimes(ast, &placements.built)
}

fn check_plan(ast: &Ast, plan: &Plan) -> Verdict {
    require(plan.funcs.len() == ast.funcs.len(), "not every function has a plan")?;
    require(plan.type_outlets.len() == ast.types.len(), "not every type has a run of outlets")?;
    each("outlet", &plan.outlets, |_, outlet| {
        let listed = matches!(row(&ast.types, outlet.ty)?, Type::Slice(_));
        let shape = outlet.shape.some().map(|shape| row(&ast.shapes, shape)).transpose()?;
        require(
            !outlet.lendable || listed || shape.is_some() || !ast.shapes_of(outlet.ty).is_empty(),
            "it is lendable, and has no fixed size",
        )
    })?;
    let outlets = plan.type_outlets.rows.iter().chain(plan.funcs.rows.iter().map(|func| &func.outlets));
    for &run in outlets {
        require(rows(&plan.outlets, run)?.len() <= MAX_OUTLETS, "a function has too many outlets")?;
    }
    require(plan.funcs[ast.main].outlets.count() == 0, "`main` has outlets")?;
    let next_use = |next: usize, own: &FuncPlan| (own.uses.range().start == next).then_some(own.uses.range().end);
    let used = plan.funcs.rows.iter().try_fold(0, next_use);
    require(used == Some(plan.uses.len()), "the uses are not those of each function in turn")?;
    each_function(ast, |(), id| {
        let (func, own) = (&ast.funcs[id], &plan.funcs[id]);
        if let Some(closure) = func.closure.some() {
            require(own.outlets == plan.type_outlets[ast.shapes[closure].ty], "its outlets are not those of its type")?;
        }
        require(func.export.some().is_none() || own.outlets.count() == 0, "it is exported, and has outlets")?;
        check_uses(ast, plan, id, rows(&plan.uses.rows, own.uses)?)?;
        check_collector(ast, plan, id)
    })
}

fn check_uses(ast: &Ast, plan: &Plan, func: FuncId, mut uses: &[Use]) -> Verdict {
    let body = &ast.bodies[func];
    for (at, inst) in body.code.iter() {
        if let Op::Callback(callee) = inst.op {
            require(plan.funcs[callee].outlets.count() == 0, "a callback has outlets")?;
        }
        let outlets = plan.outlets_of(body, inst.op);
        let grows = matches!(inst.op, Op::Push { .. }) && uses.first().is_some_and(|next| next.inst == at);
        let count = if grows || ast.is_site(inst.op) { 1 } else { outlets.len() };
        let own = uses.split_off(..count).ok_or("a site or an outlet has no use")?;
        for (index, own) in own.iter().enumerate() {
            require(own.func == func && own.inst == at && usize::from(own.outlet) == index, "a use is out of place")?;
            let lendable = match inst.op {
                Op::New(..) | Op::List(_) | Op::View(..) => true,
                _ => outlets.get(index).is_some_and(|outlet| outlet.lendable),
            };
            let fits = match own.home {
                Home::Static => matches!(inst.op, Op::New(shape, _) if ast.is_constant(shape)),
                Home::Stack => lendable && own.keep != Keep::Kept,
                Home::Frame => own.keep != Keep::Kept,
                Home::Heap => true,
                Home::Caller(outlet) => {
                    let outlet = plan.outlets(plan.funcs[func].outlets).get(usize::from(outlet));
                    outlet.is_some_and(|outlet| lendable || !outlet.lendable)
                }
            };
            require(fits, "a use has a home that it cannot have")?;
            let is_by_cell = matches!(inst.op, Op::Call(callee, _) if plan.calls_through_cell(func, callee));
            require(!is_by_cell || own.home == Home::Heap, "a call through a cell places an outlet")?;
            check_reason(ast, plan, own)?;
        }
    }
    require(uses.is_empty(), "a use has no site")
}

fn check_reason(ast: &Ast, plan: &Plan, own: &Use) -> Verdict {
    let body = &ast.bodies[own.func];
    let field = |field: FieldId| field.some().map_or(Ok(()), |field| row(&ast.fields, field).map(drop));
    super::ast::span(ast, own.at)?;
    own.via.some().map(|via| row(&body.code, via)).transpose()?;
    match own.owner {
        Owner::State(shape) | Owner::Component(shape) => row(&ast.shapes, shape).map(drop)?,
        Owner::Global(global) => row(&ast.globals, global).map(drop)?,
        Owner::Unknown | Owner::Variable => {}
    }
    match own.why {
        Why::OutlivesTurn(local) => row(&body.locals, local).map(drop),
        Why::HeldBy { holder, field: held } => {
            require(row(&plan.uses, holder)?.func == own.func, "a holder is in another function")?;
            field(held)
        }
        Why::Stored(held) | Why::StoredInParameter(held) => field(held),
        Why::StoredInGlobal(global) => row(&ast.globals, global).map(drop),
        _ => Ok(()),
    }
}

fn check_collector(ast: &Ast, plan: &Plan, func: FuncId) -> Verdict {
    let (own, body) = (&plan.funcs[func], &ast.bodies[func]);
    let safepoints = rows(&plan.safepoints, own.safepoints)?;
    require(safepoints.is_sorted_by_key(|point| (point.inst, !point.poll)), "its safepoints are not sorted")?;
    for point in safepoints {
        row(&body.code, point.inst)?;
        for &root in rows(&plan.roots, point.roots)? {
            let ty = match root {
                Root::Value(value) if value < point.inst => body.type_of(value),
                Root::Value(_) => TypeId::VOID,
                Root::Local(local) => row(&body.locals, local)?.ty,
            };
            require(ast.is_reference(ty), "a root is not a reference that exists at its safepoint")?;
        }
    }
    rows(&plan.owning, own.owning)?.iter().try_for_each(|&local| {
        let is_record = matches!(ast.types[row(&body.locals, local)?.ty], Type::Record(_));
        require(is_record && local.get() >= ast.funcs[func].params.get(), "an owning local is not a record variable")
    })
}
