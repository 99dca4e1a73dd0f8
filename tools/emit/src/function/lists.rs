//! Slices.

use fence_abi::SiteKind;
use fence_schema::ast::*;
use fence_schema::placement::LENT_ROOM_BYTES;

use super::numbers::wide;
use super::sites::Placed;
use super::writer::Writer;
use super::{chains, inline_records, objects, text};
use crate::ir::{Class, Conversion, Operation, Ty, Typed, TypedList, home, put};
use crate::layout::{FIRST_ELEMENTS, HEADER};

/// A literal with more constants than this is copied from a table.
const MOST_STORES: usize = 16;

fn element_of(w: &Writer, list: TypeId) -> TypeId {
    w.ast.element(list).unwrap_or(TypeId::BYTE)
}

fn element_size(w: &Writer, list: Value) -> Typed<'static> {
    Ty::I64.int(w.program.element_bytes(element_of(w, w.type_of(list))))
}

/// Where a slice lives, if it was made here. Any other may be on the heap.
fn home_of<'a>(w: &Writer<'a>, list: Typed<'a>) -> Typed<'a> {
    w.list_homes.get(&list.operand).copied().unwrap_or(Ty::I32.int(home::HEAP))
}

pub fn literal<'a>(w: &mut Writer<'a>, ty: TypeId, items: &[Value]) -> Typed<'a> {
    let (element, len, block) = (element_of(w, ty), items.len() as u32, u64::from(w.layout.slice_block));
    // On the heap a literal has no room to spare, and an empty one takes its first room at its first push.
    let is_viewed = w.program.facts.types[ty].viewed;
    let capacity = if is_viewed && len > 0 { len } else { len.max(FIRST_ELEMENTS) };
    let each = w.program.element_bytes(element);
    let lent = if is_viewed { capacity } else { LENT_ROOM_BYTES / each };
    let bytes = Ty::I64.int((block + (u64::from(capacity) * u64::from(each)).next_multiple_of(8)) as i64);
    let Placed { home, loan } = w.place(0, (len <= FIRST_ELEMENTS).then_some(block));
    let (room, descriptor) = (w.room(0), w.type_descriptor(ty));
    let [site, at] = w.blame(descriptor, SiteKind::New);
    let [len, capacity, lent] = [len, capacity, lent].map(|count| Ty::I32.int(count));
    let list = w.ir.operate(Operation::List, Ty::Ptr, &[home, loan, room, bytes, len, capacity, lent, site, at]);
    w.list_homes.insert(list.operand, home);
    if !items.is_empty() {
        fill(w, list, ty, items);
    }
    w.fresh(list)
}

fn fill<'a>(w: &mut Writer<'a>, list: Typed<'a>, ty: TypeId, items: &[Value]) {
    let (element, data) = (element_of(w, ty), w.ir.operate(Operation::Data, Ty::Ptr, &[list]));
    let (stored, bytes) = (w.layout.stored(element), w.program.element_bytes(element));
    if w.program.facts.types[element].inlined {
        return (0..).zip(items).for_each(|(index, &item)| {
            let block = w.ir.offset(data, index * bytes);
            inline_records::store(w, block, item);
        });
    }
    let is_padded = stored == Ty::Ptr && w.layout.is_narrow();
    if items.len() > MOST_STORES && !is_padded && items.iter().all(|&item| w.values[item].is_constant()) {
        let constants = Vec::from_iter(items.iter().map(|&item| w.values[item]));
        let table = constant_array(w, stored, &constants);
        return w.ir.copy(data, table, Ty::I64.int(items.len() as i64 * i64::from(bytes)));
    }
    let class = w.element_class(ty, element);
    for (index, &item) in (0..).zip(items) {
        let address = w.ir.offset(data, index * bytes);
        w.store(element, address, w.values[item], class);
    }
}

/// Defines an array of these constants, each as it is `stored`.
pub fn constant_array<'a>(w: &mut Writer<'a>, stored: Ty, constants: &[Typed<'a>]) -> Typed<'a> {
    let cut = |constant: &Typed<'a>| match constant.as_int() {
        Some(number) if stored == Ty::I8 => stored.int(number as i8),
        _ => stored.of(constant.operand),
    };
    let (table, count, constants) = (w.private(), constants.len(), Vec::from_iter(constants.iter().map(cut)));
    put!(
        w.ir.data,
        "{} = private unnamed_addr constant [{count} x {stored}] [{}]\n",
        table.operand,
        TypedList(&constants)
    );
    table
}

pub fn zeros<'a>(w: &mut Writer<'a>, ty: TypeId, count: Value) -> Typed<'a> {
    let (home, descriptor) = (w.place(0, None).home, w.type_descriptor(ty));
    let ([site, at], [origin, line]) = (w.blame(descriptor, SiteKind::New), w.here());
    let list = w.ir.operate(Operation::Zeros, Ty::Ptr, &[home, site, at, w.values[count], origin, line]);
    w.fresh(list)
}

pub fn view<'a>(w: &mut Writer<'a>, list: Value, start: Value, count: Value) -> Typed<'a> {
    let (whole, descriptor) = (w.not_null(list), w.type_descriptor(w.type_of(list)));
    let (view, [origin, line]) = (objects::allocate(w, descriptor, w.layout.slice_block), w.here());
    let args = [view, whole, wide(w, start), wide(w, count), element_size(w, list), origin, line];
    w.ir.perform(Operation::View, &args);
    view
}

pub fn len<'a>(w: &mut Writer<'a>, of: Value) -> Typed<'a> {
    if w.type_of(of) == TypeId::STRING {
        return text::len(w, of);
    }
    let list = w.not_null(of);
    w.ir.operate(Operation::Len, Ty::I32, &[list])
}

/// The address of an element of a slice, or of a byte of raw memory.
pub fn element_address<'a>(w: &mut Writer<'a>, of: Value, index: Value) -> (Typed<'a>, Class) {
    let (ty, base, given, index) = (w.type_of(of), w.not_null(of), w.values[index], wide(w, index));
    let Some(element) = w.ast.element(ty) else { return (w.ir.step(base, Ty::I8, index), Class::ANY) };
    let [origin, line] = w.here();
    // A negative index is out of range either way, and this widening costs no instruction.
    let widens = given.ty == Ty::I32 && !given.is_constant() && w.program.options.optimises();
    let unsigned = if widens { w.ir.convert(Conversion::ZeroExtend, given, Ty::I64) } else { index };
    let address =
        w.ir.operate(Operation::Element, Ty::Ptr, &[base, unsigned, index, element_size(w, of), origin, line]);
    (address, w.element_class(ty, element))
}

/// The type, address and class of the element at a wide index that is known to be in range.
pub fn unchecked<'a>(w: &mut Writer<'a>, ty: TypeId, list: Typed<'a>, index: Typed<'a>) -> (TypeId, Typed<'a>, Class) {
    let (element, data) = (element_of(w, ty), w.ir.operate(Operation::Data, Ty::Ptr, &[list]));
    (element, w.ir.row(data, w.program.element_bytes(element), index), w.element_class(ty, element))
}

/// Makes room for `more` elements if the slice is in the arena, and gives the room that it then has.
pub fn reserve<'a>(w: &mut Writer<'a>, ty: TypeId, list: Typed<'a>, more: Typed<'a>) -> Typed<'a> {
    // A later view would show that it had grown in other steps.
    if w.program.facts.types[ty].viewed {
        return w.ir.operate(Operation::Room, Ty::I64, &[list]);
    }
    let args = [home_of(w, list), list, more, w.type_descriptor(ty)];
    w.ir.operate(Operation::Reserve, Ty::I64, &args)
}

pub fn index<'a>(w: &mut Writer<'a>, of: Value, index: Value) -> Typed<'a> {
    let ty = w.type_of(of);
    if ty == TypeId::STRING {
        return text::byte(w, of, index);
    }
    let (element, (address, class)) = (element_of(w, ty), element_address(w, of, index));
    if !w.program.facts.types[ty].loose {
        chains::prefetch_heads(w, of, index);
        return load_element(w, element, address, class);
    }
    let pointer = w.load(TypeId::POINTER, address, class);
    objects::check_type(w, pointer, element, w.program.facts.types[element].raw);
    pointer
}

pub fn load_element<'a>(w: &mut Writer<'a>, element: TypeId, address: Typed<'a>, class: Class) -> Typed<'a> {
    match w.program.facts.types[element].inlined {
        true => w.ir.offset(address, HEADER),
        false => w.load(element, address, class),
    }
}

pub fn set_index(w: &mut Writer, of: Value, index: Value, value: Value) {
    let (address, class) = element_address(w, of, index);
    store_element(w, of, address, value, class);
}

pub fn push(w: &mut Writer, list: Value, item: Value) {
    let (ty, reference) = (w.type_of(list), w.not_null(list));
    let descriptor = w.type_descriptor(ty);
    let [site, at] = w.blame(descriptor, SiteKind::Grow);
    let grow = Typed::symbol(if w.program.facts.types[ty].viewed { "@fence_list_move" } else { "@fence_list_grow" });
    let address = w.ir.operate(
        Operation::Push,
        Ty::Ptr,
        &[home_of(w, reference), reference, element_size(w, list), grow, site, at],
    );
    let class = w.element_class(ty, element_of(w, ty));
    store_element(w, list, address, item, class);
}

/// Whether an element can be written past the slice's end, where nothing reads it.
pub fn has_room<'a>(w: &mut Writer<'a>, list: Value) -> Typed<'a> {
    w.ir.operate(Operation::HasRoom, Ty::I1, &[home_of(w, w.values[list]), w.values[list]])
}

/// For a slice that [`has_room`], and so is not on the heap.
pub fn push_if<'a>(w: &mut Writer<'a>, wanted: Typed<'a>, list: Value, item: Value) {
    let (ty, element) = (w.type_of(list), element_of(w, w.type_of(list)));
    let address = w.ir.operate(Operation::PushIf, Ty::Ptr, &[w.values[list], element_size(w, list), wanted]);
    let class = w.element_class(ty, element);
    w.store(element, address, w.values[item], class);
}

fn store_element<'a>(w: &mut Writer<'a>, list: Value, address: Typed<'a>, value: Value, class: Class) {
    if w.program.facts.types[w.type_of(value)].inlined {
        return inline_records::store(w, address, value);
    }
    store_at(w, list, (address, class), value, w.values[value]);
}

/// Stores `value`, or the copy of it that is `stored`.
pub fn store_at<'a>(w: &mut Writer<'a>, list: Value, at: (Typed<'a>, Class), value: Value, stored: Typed<'a>) {
    let (address, class) = at;
    w.store(element_of(w, w.type_of(list)), address, stored, class);
    if w.is_watched(value) {
        w.ir.perform(Operation::ListBarrier, &[home_of(w, w.values[list]), w.values[list], address]);
    }
}

pub fn truncate(w: &mut Writer, list: Value, len: Value) {
    let holds_references = w.ast.is_reference(element_of(w, w.type_of(list)));
    let (reference, clears) = (w.not_null(list), Ty::I1.int(holds_references));
    if holds_references && w.program.watches_drops() {
        w.ir.call(Ty::Void, "@fence_list_dropping", &[reference, w.values[len]]);
    }
    let ([origin, line], may_be_view) = (w.here(), Ty::I1.int(w.program.facts.types[w.type_of(list)].viewed));
    w.ir.perform(Operation::Truncate, &[reference, w.values[len], clears, may_be_view, origin, line]);
}
