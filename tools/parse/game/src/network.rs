//! Networked entities: the image of a model's `@Sync` fields, owners, and remote events.
//!
//! Each is a run of fields at known offsets, in a buffer that `prelude/network.ludic` supplies.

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
        sources
            .need("wire_room wire_require wire_put wire_take wire_send loopback_net_send loopback_net_poll".split(' '));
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
    /// An entity, a buffer and its length.
    const IMAGE: &[T] = &[T::INT, T::POINTER, T::INT];
    let name = helpers::left_by_prelude(cx, called)?;
    let func = match name {
        "image_size" => Helper { name, params: &[T::INT], result: T::INT }.func(cx, write_image_size),
        "pack_image" => Helper { name, params: IMAGE, result: T::INT }.func(cx, write_pack_image),
        "unpack_image" => Helper { name, params: IMAGE, result: T::INT }.func(cx, write_unpack_image),
        "deliver_event" => Helper { name, params: &IMAGE[1..], result: T::VOID }.func(cx, write_deliver_event),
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

/// The length of a message of these fields.
fn length_of(cx: &mut Checker, slots: &[TypeId], span: Span) -> Value {
    cx.code.constant(slots.iter().copied().map(width).sum(), TypeId::INT, span)
}

/// The message, and the offset and width of its last field so far.
fn place_of_last(cx: &mut Checker, message: Value, slots: &[TypeId], span: Span) -> [Value; 3] {
    let (before, last) = slots.split_at(slots.len() - 1);
    [message, length_of(cx, before, span), length_of(cx, last, span)]
}

fn put_all(cx: &mut Checker, message: Value, slots: &[TypeId], fields: &[Value], span: Span) {
    for (index, &bits) in fields.iter().enumerate() {
        let [message, at, width] = place_of_last(cx, message, &slots[..=index], span);
        cx.callees().call_prelude("wire_put", &[message, at, width, bits], span);
    }
}

fn take_last(cx: &mut Checker, message: Value, slots: &[TypeId], span: Span) -> Value {
    let place = place_of_last(cx, message, slots, span);
    cx.callees().call_prelude("wire_take", &place, span)
}

fn slots_of(fields: &[(ShapeId, Member)]) -> Vec<TypeId> {
    fields.iter().map(|(_, member)| member.slot).collect()
}

/// Returns what `arm` gives for the fields of the entity's model, if that has an image, and else 0.
fn by_model(cx: &mut Checker, span: Span, arm: impl Fn(&mut Checker, Value, &[(ShapeId, Member)]) -> Value) {
    let entity = cx.code.param(0, span);
    for (column, fields) in cx.table::<Images>().0.clone() {
        let is_one = models::has(cx, column, entity, span);
        cx.return_when(is_one, span, |cx| Some(arm(cx, entity, &fields)));
    }
    cx.code.return_int(0, span);
}

fn write_image_size(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, _, fields| length_of(cx, &slots_of(fields), span));
}

/// The buffer, and the length of the image that it has room for.
fn buffer_for(cx: &mut Checker, slots: &[TypeId], span: Span) -> (Value, Value) {
    let ([buffer, room], length) = ([1, 2].map(|index| cx.code.param(index, span)), length_of(cx, slots, span));
    cx.callees().call_prelude("wire_require", &[length, room], span);
    (buffer, length)
}

fn write_pack_image(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, entity, fields| {
        let slots = slots_of(fields);
        let (buffer, length) = buffer_for(cx, &slots, span);
        let bits: Vec<Value> = fields.iter().map(|&field| by_name::read_bits(cx, field, entity, span)).collect();
        put_all(cx, buffer, &slots, &bits, span);
        length
    });
}

fn write_unpack_image(cx: &mut Checker, span: Span) {
    by_model(cx, span, |cx, entity, fields| {
        let slots = slots_of(fields);
        let (buffer, length) = buffer_for(cx, &slots, span);
        for (index, &field) in fields.iter().enumerate() {
            let bits = take_last(cx, buffer, &slots[..=index], span);
            by_name::write_bits(cx, field, entity, bits, span);
        }
        length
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

/// The fields of an event's message: its number, and then its own.
fn message_slots(cx: &mut Checker, event: usize) -> Vec<TypeId> {
    [TypeId::INT].into_iter().chain(events::event_types(cx, event)).collect()
}

/// What `emit` does with a remote event.
pub fn send_event(cx: &mut Checker, event: usize, peer: i64, values: &[Value], span: Span) -> Value {
    let slots = message_slots(cx, event);
    let mut fields = vec![cx.code.constant(wire_number(cx, event), TypeId::INT, span)];
    fields.extend(values.iter().zip(&slots[1..]).map(|(&value, &slot)| by_name::to_bits(cx, value, slot, span)));
    let (peer, length) = (cx.code.constant(peer, TypeId::INT, span), length_of(cx, &slots, span));
    let message = cx.callees().call_prelude("wire_room", &[length], span);
    put_all(cx, message, &slots, &fields, span);
    cx.callees().call_prelude("wire_send", &[peer, message, length], span);
    cx.code.zero(TypeId::INT, span)
}

/// A message that is not a whole remote event is dropped.
fn write_deliver_event(cx: &mut Checker, span: Span) {
    let [message, length] = [0, 1].map(|index| cx.code.param(index, span));
    let is_cut = cx.code.compare_int(Binary::Lt, length, width(TypeId::INT), span);
    cx.return_when(is_cut, span, |_| None);
    let number = take_last(cx, message, &[TypeId::INT], span);
    for event in 0..events::count(cx) {
        let slots = message_slots(cx, event);
        if peer_of(cx, event).is_none() || !slots.iter().all(|&slot| by_name::has_bits(slot)) {
            continue;
        }
        cx.return_when_equal(number, wire_number(cx, event) as usize, span, |cx| {
            let needed = length_of(cx, &slots, span);
            let is_whole = cx.code.compare(Binary::Ge, length, needed, span);
            cx.when(is_whole, span, |cx| {
                let field = |index: usize| {
                    let bits = take_last(cx, message, &slots[..=index], span);
                    by_name::from_bits(cx, bits, slots[index], span)
                };
                let fields: Vec<Value> = (1..slots.len()).map(field).collect();
                events::announce(cx, Some(event), &fields, span);
            });
            None
        });
    }
}
