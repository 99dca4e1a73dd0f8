//! Hands each instruction to the file that writes its kind.

use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::writer::Writer;
use super::{
    calls, chains, constant_tables, control, draft, fence, filter, foreign, growing_text, late_strings, lists, numbers,
    objects, query, recycling, steady_calls, text,
};
use crate::ir::{Ty, Typed};
use crate::program::Version;

/// Writes the instruction at `w.at`, and gives its value.
pub fn write<'a>(w: &mut Writer<'a>, inst: &Inst) -> Typed<'a> {
    // The `Else` or `End` of an arm that has jumped away is written too, but nothing runs before it.
    if !w.ir.has_ended() {
        if !inst.op.loops() {
            w.poll();
        }
        query::disturb(w, inst.op);
        growing_text::settle(w, inst.op);
        steady_calls::forget(w);
    }
    steady_calls::unless_known(w, |w| write_op(w, inst))
}

fn write_op<'a>(w: &mut Writer<'a>, inst: &Inst) -> Typed<'a> {
    let (body, ty) = (w.body, inst.ty);
    if matches!(inst.op, Op::Len(_) | Op::Index(..) | Op::Field(..))
        && let Some(read) = constant_tables::read(w, inst)
    {
        return read;
    }
    match inst.op {
        Op::Const(..) => return numbers::constant(w.layout.held(ty), inst.op.bits().unwrap_or_default()),
        Op::Literal(text) => return text::literal(w, text),
        Op::Get(local) => return w.get(local),
        Op::GetGlobal(global) => return w.get_global(global),
        Op::State(shape) => return objects::instance(w, shape),
        Op::Unary(op, a) => return numbers::unary(&mut w.ir, op, w.values[a]),
        Op::Binary(op @ (Binary::Eq | Binary::Ne), a, b) if text::has_content(w, a, b) => {
            return text::compare(w, op, a, b);
        }
        Op::Binary(op, a, b) => return numbers::binary(w, op, a, b),
        Op::Select(test, a, b) => return w.ir.select(w.values[test], w.values[a], w.values[b]),
        Op::Convert(a) => return numbers::convert(w, w.values[a], body.type_of(a), ty),
        Op::Bits(a) => return numbers::same_bits(&mut w.ir, w.values[a], w.layout.held(ty)),
        Op::Cast { raw, value } => return objects::cast(w, raw, value, ty),
        Op::New(shape, fields) => return objects::new(w, shape, body.values(fields)),
        Op::Field(object, field) => return recycling::load(w, |w| objects::field(w, object, field)),
        Op::Tag(variant) => return objects::tag(w, variant),
        Op::Keep(object) => return objects::keep(w, object),
        Op::List(items) => return lists::literal(w, ty, body.values(items)),
        Op::Zeros(count) => return lists::zeros(w, ty, count),
        Op::View(list, start, count) => return lists::view(w, list, start, count),
        Op::Len(of) => return lists::len(w, of),
        Op::Index(of, index) => return recycling::load(w, |w| lists::index(w, of, index)),
        Op::Text { lone, parts } => return draft::text(w, lone, body.values(parts)),
        Op::Substring(text, from, to) => return draft::substring(w, text, from, to),
        Op::Call(callee, args) => return fence::tagged(w, callee, |w| calls::call(w, callee, body.values(args))),
        Op::CallValue(args) => return calls::call_value(w, body.values(args), ty),
        Op::CallNative(native, args) => return foreign::call(w, native, body.values(args)),
        Op::Callback(func) => return foreign::callback(w, func),
        Op::Row(column, entity) => return query::row(w, column, entity),
        Op::Has(column, entity) => return query::has(w, column, entity),
        Op::Query(query) => return control::open_query(w, query, write),

        Op::Declare(local, value) => {
            growing_text::assign(w, local, value);
            w.declare(local, w.values[value]);
        }
        Op::Set(local, value) => {
            chains::prefetch_link(w, value);
            growing_text::assign(w, local, value);
            w.set(local, w.values[value]);
        }
        Op::SetGlobal(global, value) => w.set_global(global, w.values[value]),
        Op::SetField(..) | Op::SetIndex(..) | Op::Push { .. } => {
            late_strings::promoting(w, inst, |w| store(w, inst.op))
        }
        Op::Truncate(list, len) => lists::truncate(w, list, len),
        Op::SetHas(column, entity, present) => query::set_has(w, column, entity, present),
        Op::Reach(_) => {}
        Op::Block(region) => control::open_block(w, region),
        Op::Loop => control::open_loop(w),
        Op::If(test) => branch(w, test),
        Op::Else => control::otherwise(w),
        Op::End => control::close(w),
        Op::Break(target) => control::jump_out(w, target),
        Op::Return(value) => control::give_back(w, value),
        Op::Unreachable => w.ir.unreachable(),
    }
    Typed::NONE
}

fn store(w: &mut Writer, op: Op) {
    if let Some(Fact::Recycles(home)) = w.facts().find(|fact| matches!(fact, Fact::Recycles(_))) {
        return recycling::store(w, op, home);
    }
    match op {
        Op::SetField(object, field, value) => objects::set_field(w, object, field, value, w.values[value]),
        Op::SetIndex(of, index, value) => lists::set_index(w, of, index, value),
        Op::Push { list, item, quiet } => {
            lists::push(w, list, item);
            if !quiet {
                fence::check_cap(w, list);
            }
        }
        _ => {}
    }
}

fn branch(w: &mut Writer, test: Value) {
    let (mut test, labels) = (w.values[test], w.ir.labels());
    for fact in w.facts() {
        match fact {
            // This version has made the test already.
            Fact::BaseCase(when) if w.version == Version::Base => test = Ty::I1.int(when),
            Fact::Filters(push) => filter::push_without_branch(w, test, labels, push, write),
            _ => {}
        }
    }
    control::open_if(w, test, labels);
}
