//! Calls of functions and closures.

use std::fmt::Display;

use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::optimisation::Optimisation;
use fence_schema::placement::Outlet;

use super::debug::UNMERGED;
use super::writer::Writer;
use super::{depth, draft, leaves, lookups, packing};
use crate::ir::{Class, Operand, Operation, Ty, Typed};
use crate::piece::Need;
use crate::program::Version;

pub fn call<'a>(w: &mut Writer<'a>, callee: FuncId, values: &[Value]) -> Typed<'a> {
    packing::call(w, callee, values, |w, is_rare| call_once(w, callee, values, is_rare))
}

fn call_once<'a>(w: &mut Writer<'a>, callee: FuncId, values: &[Value], is_rare: bool) -> Typed<'a> {
    let (program, row, streamed) = (w.program, &w.ast.funcs[callee], draft::is_streamed(w, w.at));
    if let Some(cell) = program.cell(callee).filter(|_| program.plan.calls_through_cell(w.id, callee)) {
        w.need(Need::Cell(callee));
        let (args, code) = (arguments(w, values, &[]), w.ir.load(Ty::Ptr, Typed::symbol(&cell), Class::ANY));
        return call_code(w, code.operand, Version::Plain, args, row.result, "");
    }
    let place = lookups::place(w, values, is_rare);
    if let Some(place) = place.filter(|_| !program.facts.funcs[callee].takes_place) {
        return place;
    }
    let mut args = arguments(w, values, if streamed { &[] } else { program.outlets(callee) });
    if row.library {
        super::workers::offer(w, &mut args);
        args.push(w.calling_site());
    }
    for number in program.code_params(callee) {
        args.push(code_of(w, args[number as usize]));
    }
    w.need(Need::Func(callee));
    if streamed {
        return draft::stream_call(w, |w, end| {
            args.push(end);
            let name = program.symbol(callee, Version::Appending);
            depth::counted(w, Version::Appending, |w, _| w.ir.call_with(Ty::Ptr, name, &args, UNMERGED))
        });
    }
    args.extend(place);
    let version = if place.is_some() { Version::Placed } else { program.called_version(w.id, w.version, callee) };
    if version == Version::Leaves {
        return depth::counted(w, version, |w, count| {
            args.extend(count);
            leaves::call(w, callee, &args)
        });
    }
    let inlines = !program.facts.funcs[w.id].outsized
        && (version.is_copy() || w.has_fact(Fact::InlinesCall) && !is_rare || shows_code(w, callee, &args));
    let hint = if inlines { " alwaysinline" } else { "" };
    call_code(w, program.symbol(callee, version), version, args, row.result, hint)
}

pub fn call_value<'a>(w: &mut Writer<'a>, values: &[Value], result: TypeId) -> Typed<'a> {
    let (closure, plan) = (w.not_null(values[0]), w.program.plan);
    let args = arguments(w, values, plan.outlets(plan.type_outlets[w.type_of(values[0])]));
    let code = code_of(w, closure);
    call_code(w, code.operand, Version::Plain, args, result, "")
}

fn arguments<'a>(w: &mut Writer<'a>, values: &[Value], outlets: &[Outlet]) -> Vec<Typed<'a>> {
    let mut args: Vec<Typed> = values.iter().map(|&value| w.values[value]).collect();
    for (number, outlet) in outlets.iter().enumerate() {
        let placed = w.place(number, outlet.lendable.then(|| w.layout.loan(outlet)));
        args.push(placed.home);
        if outlet.lendable {
            args.push(placed.loan);
            args.extend(w.ast.element(outlet.ty).map(|_| w.room(number)));
        }
    }
    args
}

fn call_code<'a>(
    w: &mut Writer<'a>,
    code: impl Display,
    version: Version,
    mut args: Vec<Typed<'a>>,
    result: TypeId,
    hint: &str,
) -> Typed<'a> {
    w.keeping_roots(|w| {
        let returned = depth::counted(w, version, |w, count| {
            args.extend(count);
            w.ir.call_with(w.layout.held(result), code, &args, format_args!("{hint}{UNMERGED}"))
        });
        // A new closure's code is read at once, while LLVM can still see it stored.
        if matches!(w.ast.types[result], Type::Func { .. }) && w.program.options.uses(Optimisation::ClosureCode) {
            let code = code_of(w, returned);
            w.codes.insert(returned.operand, code);
        }
        returned
    })
}

pub fn code_of<'a>(w: &mut Writer<'a>, closure: Typed<'a>) -> Typed<'a> {
    let known = w.codes.get(&closure.operand).copied();
    known.unwrap_or_else(|| w.ir.operate(Operation::Code, Ty::Ptr, &[closure]))
}

/// Whether inlining a small host would show LLVM which code it calls.
fn shows_code(w: &Writer, callee: FuncId, args: &[Typed]) -> bool {
    let in_sight = |number: u32| {
        w.codes.get(&args[number as usize].operand).is_some_and(|code| !matches!(code.operand, Operand::Named(..)))
    };
    w.program.facts.funcs[callee].small_host && w.program.code_params(callee).any(in_sight)
}
