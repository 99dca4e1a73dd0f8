//! Networked entities: the image of a model's `@Sync` fields, owners, and remote events.
//!
//! Each is written to or read from fencert's one message, and `prelude/network.ludic` moves that to and from buffers.

use fence_check::{Builder, Checker, Expansion, Lowering, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, Attr, Decl, DeclKind, Expr, ExprKind, List, Name, RecordKind};

use crate::helpers::Helper;
use crate::models::{Blueprint, Models};
use crate::{by_name, events, helpers, models, public_events};

pub const LOWERING: Lowering = Lowering { expand, define, function, ..Lowering::NONE };

/// An entity's owner is a component, so a despawn clears it and a saved game holds it.
const OWNER: &str = "network owner";

/// For each model with an image: its column, and the fields in order.
#[derive(Default)]
struct Images(Vec<(ColumnId, Vec<(ShapeId, Member)>)>);

fn expand(Expansion { sources, .. }: &mut Expansion) {
    if ["Server", "ToServer", "ToClients"].into_iter().any(|mark| {
        sources.symbols.find(mark).is_some_and(|sym| sources.tree.all::<Attr>().iter().any(|attr| attr.name.sym == sym))
    }) {
        sources.need(["Network"]);
    }
    if ["Network", "net_pump", "sync_size"].iter().any(|name| sources.symbols.find(name).is_some()) {
        sources.need("wire_begin wire_put wire_take wire_send loopback_net_send loopback_net_poll".split(' '));
    }
    let Some(setter) = sources.symbols.find("set_owner") else { return };
    let sets = |expr: &&Expr| {
        matches!(expr.kind, ExprKind::Name(sym) | ExprKind::Field(_, sym) if sym == setter)
            && !sources.in_prelude(expr.span)
    };
    if let Some(span) = sources.tree.all::<Expr>().iter().find(sets).map(|expr| expr.span) {
        let decl = sources.quote(span).with_name("owner", OWNER).decl("export property $owner { peer: int }");
        sources.decls.push(decl);
    }
}

pub fn has_mark(cx: &Checker, attrs: List<Attr>, mark: &str) -> bool {
    cx.tree[attrs].iter().any(|attr| cx.src.text(attr.name.sym) == mark)
}

fn define(cx: &mut Checker, decl: &Decl) {
    match &decl.kind {
        DeclKind::Model(model) => define_image(cx, model),
        DeclKind::Record(record) if record.type_params.is_empty() => {
            let is_remote = matches!(record.kind, RecordKind::Event { .. })
                && ["ToServer", "ToClients"].iter().any(|mark| has_mark(cx, decl.attrs, mark));
            let all = is_remote || has_mark(cx, decl.attrs, "Sync");
            if all || cx.tree[record.fields].iter().any(|field| has_mark(cx, field.attrs, "Sync")) {
                let shape = cx.types.declared_record(record);
                for member in cx.types.stored_members(shape) {
                    if all || has_mark(cx, member.decl.attrs, "Sync") {
                        check_sendable(cx, member);
                    }
                }
            }
        }
        _ => {}
    }
}

fn check_sendable(cx: &mut Checker, Member { name, slot, .. }: Member) {
    let text = cx.src.text(name.sym);
    if slot == TypeId::LONG {
        cx.report.warn(name.span, format!("only the low 32 bits of `{text}` are sent"), "make it an `int`, or two");
    } else if !by_name::has_bits(slot) && slot != fence_check::ERROR {
        let message = format!("`{text}` is a `{}`, which cannot be sent to a peer", cx.types.type_name(slot));
        cx.report.refuse(name.span, message, "send an `int`, `byte`, `bool`, `fixed` or `float`");
    }
}

fn define_image(cx: &mut Checker, model: &fence_syntax::Model) {
    let mut fields = Vec::new();
    for &(attrs, name) in &model.components {
        let synced = if has_mark(cx, attrs, "Sync") { cx.types.record_named(name) } else { None };
        let Some((shape, _)) = synced.filter(|(_, record)| record.kind == RecordKind::Property) else { continue };
        let all = cx.types.record_decl(shape).is_some_and(|(decl, _)| has_mark(cx, decl.attrs, "Sync"));
        let mut members = cx.types.stored_members(shape);
        members.retain(|member| all || has_mark(cx, member.decl.attrs, "Sync"));
        if members.is_empty() {
            let message = format!("`{}` has no `@Sync` field, so nothing of it is sent", cx.src.text(name.sym));
            cx.report.warn(name.span, message, "write `@Sync` before the property, or before its fields");
        }
        fields
            .extend(members.into_iter().filter(|member| by_name::has_bits(member.slot)).map(|member| (shape, member)));
    }
    if !fields.is_empty()
        && let Some(Blueprint::Model(index)) = models::blueprint(cx, model.name)
    {
        let column = cx.table::<Models>().models[index].column;
        cx.table_mut::<Images>().0.push((column, fields));
    }
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    use TypeId as T;
    let name = helpers::left_by_prelude(cx, called)?;
    let func = match name {
        "image_size" => Helper { name, params: &[T::INT], result: T::INT }.func(cx, write_image_size),
        "pack_image" => Helper { name, params: &[T::INT], result: T::VOID }.func(cx, write_pack_image),
        "unpack_image" => Helper { name, params: &[T::INT], result: T::VOID }.func(cx, write_unpack_image),
        "deliver_event" => Helper { name, params: &[], result: T::VOID }.func(cx, write_deliver_event),
        "net_send" | "net_poll" => return Some(transport(cx, name, args, called.span)),
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, called.span))
}

/// Calls the program's `extern` of this name, or else that half of the loopback queue.
fn transport(cx: &mut Checker, name: &str, args: List<Arg>, span: Span) -> Operand {
    let own = cx.src.decls.iter().find_map(|decl| match &decl.kind {
        DeclKind::Function(function) if cx.src.text(function.name.sym) == name => Some(function.name),
        _ => None,
    });
    let args: Vec<Operand> = cx.tree[args].iter().map(|arg| cx.expr(arg.value)).collect();
    let Some(own) = own else {
        let args: Vec<Value> = args.into_iter().map(|arg| cx.code.value(arg)).collect();
        return cx.callees().prelude_call(&format!("loopback_{name}"), &[], &args, span);
    };
    cx.call_declared(own, &args).filter(|result| name == "net_send" || result.ty == TypeId::INT).unwrap_or_else(|| {
        let help =
            "they are `net_send(peer: int, buf: pointer, len: int)` and `net_poll(buf: pointer, cap: int) -> int`";
        cx.report.refuse(own.span, format!("this `{name}` cannot stand in for the built-in one"), help)
    })
}

fn width(slot: TypeId) -> i64 {
    if slot == TypeId::BYTE { 1 } else { 4 }
}

fn put(cx: &mut Checker, bits: Value, slot: TypeId, span: Span) {
    let width = cx.code.constant(width(slot), TypeId::INT, span);
    cx.callees().call_prelude("wire_put", &[bits, width], span);
}

fn take(cx: &mut Checker, slot: TypeId, span: Span) -> Value {
    let width = cx.code.constant(width(slot), TypeId::INT, span);
    cx.callees().call_prelude("wire_take", &[width], span)
}

/// Returns what `arm` gives for the fields of the entity's model, if that has an image.
fn by_model(cx: &mut Checker, span: Span, arm: impl Fn(&mut Checker, Value, &[(ShapeId, Member)]) -> Option<Value>) {
    let entity = cx.code.param(0, span);
    for (column, fields) in cx.table::<Images>().0.clone() {
        let is_one = models::has(cx, column, entity, span);
        cx.return_when(is_one, span, |cx| arm(cx, entity, &fields));
    }
}

fn write_image_size(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, _, fields| {
        Some(cx.code.constant(fields.iter().map(|(_, member)| width(member.slot)).sum(), TypeId::INT, span))
    });
    cx.code.return_int(0, span);
}

fn write_pack_image(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, entity, fields| {
        for &field in fields {
            let bits = by_name::read_bits(cx, field, entity, span);
            put(cx, bits, field.1.slot, span);
        }
        None
    });
}

fn write_unpack_image(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, entity, fields| {
        for &field in fields {
            let bits = take(cx, field.1.slot, span);
            by_name::write_bits(cx, field, entity, bits, span);
        }
        None
    });
}

/// The peer that a remote event goes to.
pub fn peer_of(cx: &Checker, event: usize) -> Option<i64> {
    [("ToServer", 0), ("ToClients", -1)].into_iter().find(|(mark, _)| events::is_marked(cx, event, mark)).map(|to| to.1)
}

/// An event's number on the wire. A public event counts where its cause is written, though it is declared last.
fn wire_number(cx: &Checker, event: usize) -> i64 {
    let declared = events::declared_at(cx, event);
    let is_event =
        |decl: &&Decl| matches!(decl.kind, DeclKind::Record(own) if matches!(own.kind, RecordKind::Event { .. }));
    let place = cx.src.decls.iter().position(|decl| decl.name().is_some_and(|name| name.span == declared));
    let before = &cx.src.decls[..place.unwrap_or(0)];
    (before.iter().filter(is_event).count() + public_events::count(cx.src, before)) as i64
}

/// What `emit` does with a remote event.
pub fn send_event(cx: &mut Checker, event: usize, peer: i64, values: &[Value], span: Span) -> Value {
    let number = cx.code.constant(wire_number(cx, event), TypeId::INT, span);
    cx.callees().call_prelude("wire_begin", &[], span);
    put(cx, number, TypeId::INT, span);
    for (&value, slot) in values.iter().zip(events::event_types(cx, event)) {
        let bits = by_name::to_bits(cx, value, slot, span);
        put(cx, bits, slot, span);
    }
    let peer = cx.code.constant(peer, TypeId::INT, span);
    cx.callees().call_prelude("wire_send", &[peer], span);
    cx.code.zero(TypeId::INT, span)
}

/// A message that is not a whole remote event is dropped.
fn write_deliver_event(cx: &mut Checker, span: Span) {
    let (length, number) = (cx.callees().call_prelude("wire_length", &[], span), take(cx, TypeId::INT, span));
    for event in 0..events::count(cx) {
        let slots = events::event_types(cx, event);
        if peer_of(cx, event).is_none() || !slots.iter().all(|&slot| by_name::has_bits(slot)) {
            continue;
        }
        cx.return_when_equal(number, wire_number(cx, event) as usize, span, |cx| {
            let needed = 4 + slots.iter().map(|&slot| width(slot)).sum::<i64>();
            let is_whole = cx.code.compare_int(Binary::Ge, length, needed, span);
            cx.when(is_whole, span, |cx| {
                let mut field = |slot| {
                    let bits = take(cx, slot, span);
                    by_name::from_bits(cx, bits, slot, span)
                };
                let fields: Vec<Value> = slots.iter().map(|&slot| field(slot)).collect();
                events::announce(cx, Some(event), &fields, span);
            });
            None
        });
    }
}
