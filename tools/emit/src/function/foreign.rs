//! Calls of C.

use std::iter;

use fence_abi::SiteKind;
use fence_schema::ast::*;

use super::debug::UNMERGED;
use super::numbers::{bool_to_int, int_to_bool};
use super::writer::Writer;
use super::{depth, draft, inline_natives};
use crate::ir::{Class, Operand, Operation, Ty, Typed, commas};
use crate::piece::Need;
use crate::program::Version;

pub fn call<'a>(w: &mut Writer<'a>, id: NativeId, values: &[Value]) -> Typed<'a> {
    let native = w.ast.natives[id];
    if native.drafts {
        w.need(Need::Native(id));
        return draft::written_by(w, |w, end| {
            let args = Vec::from_iter(iter::once(end).chain(values.iter().map(|&value| given_to_c(w, &native, value))));
            w.ir.call(Ty::Ptr, &w.program.symbols.natives[id], &args)
        });
    }
    let mut args: Vec<Typed> = native.located.then(|| w.calling_site()).into_iter().collect();
    args.extend(values.iter().map(|&value| given_to_c(w, &native, value)));
    if let Some(result) = inline_natives::write(w, &native, &args) {
        return taken_from_c(w, &native, result);
    }
    let args = w.layout.in_c_order(args, Operand::None);
    let signature = match w.program.is_variadic(&native) {
        true => format!("({}) ", commas(args.iter().map(|arg| arg.ty.to_string()).chain(["...".into()]))),
        false => String::new(),
    };
    let effect = match native.effect {
        // Its result lasts only until the next call, so no two may be merged.
        _ if native.allocates => "",
        Effect::Pure => " readnone willreturn",
        Effect::Reads => " readonly willreturn",
        Effect::Stops => " cold noreturn",
        _ => "",
    };
    let builtin = if w.ast.is_exact(id) { "" } else { " nobuiltin" };
    let apart = if matches!(native.effect, Effect::Pure | Effect::Reads) { "" } else { UNMERGED };
    let (result, name) = (w.layout.foreign(native.result), &w.program.symbols.natives[id]);
    w.need(Need::Native(id));
    let call = |w: &mut Writer<'a>, _| {
        w.ir.call_with(result, format_args!("{signature}{name}"), &args, format_args!("{effect}{builtin}{apart}"))
    };
    let returned = w.keeping_roots(|w| depth::counted(w, Version::Plain, call));
    taken_from_c(w, &native, returned)
}

/// Calls an exact function of one float.
pub fn exact<'a>(w: &mut Writer<'a>, id: NativeId, argument: Typed<'a>) -> Typed<'a> {
    w.need(Need::Native(id));
    w.ir.call_with(argument.ty, &w.program.symbols.natives[id], &[argument], " readnone willreturn")
}

fn given_to_c<'a>(w: &mut Writer<'a>, native: &Native, value: Value) -> Typed<'a> {
    let (ty, given) = (w.type_of(value), w.values[value]);
    match w.ast.types[ty] {
        Type::Slice(_) if native.whole_slices => given,
        Type::Slice(_) => w.ir.operate(Operation::DataOrNull, Ty::Ptr, &[given]),
        Type::Value(_) => repack(w, given, w.layout.foreign(ty)),
        _ => bool_to_int(&mut w.ir, given),
    }
}

fn taken_from_c<'a>(w: &mut Writer<'a>, native: &Native, returned: Typed<'a>) -> Typed<'a> {
    match w.layout.held(native.result) {
        held @ Ty::Words(_) => repack(w, returned, held),
        Ty::I1 => int_to_bool(&mut w.ir, returned),
        _ if native.allocates => {
            let [home, site, at] = w.place_text(SiteKind::Call);
            w.ir.operate(Operation::FromC, Ty::Ptr, &[home, site, at, returned])
        }
        _ => returned,
    }
}

/// The same bytes as another aggregate type.
fn repack<'a>(w: &mut Writer<'a>, value: Typed<'a>, to: Ty) -> Typed<'a> {
    let slot = w.ir.storage(w.layout.bytes(value.ty).max(w.layout.bytes(to)).into());
    w.ir.store(value, slot, Class::ANY);
    w.ir.load(to, slot, Class::ANY)
}

pub fn callback<'a>(w: &mut Writer<'a>, func: FuncId) -> Typed<'a> {
    w.need(Need::Callback(func));
    w.ir.step(Typed::symbol(&w.program.callback(func)), Ty::I8, Ty::I64.int(0))
}
