//! Records, variants, closures and by-value aggregates.

use fence_abi::{SIZE_CLASSES, SiteKind, size_class};
use fence_schema::ast::*;
use fence_schema::optimisation::Optimisation;
use fence_schema::placement::Home;

use super::fence;
use super::sites::Placed;
use super::writer::Writer;
use crate::ir::{Class, Operand, Operation, Ty, Typed, tag};
use crate::layout::HEADER;
use crate::piece::Need;

/// The one object of a state, or of a variant or closure with no fields.
pub fn instance<'a>(w: &mut Writer<'a>, shape: ShapeId) -> Typed<'a> {
    w.need(Need::Instance(shape));
    let instance = Ty::Ptr.of(Operand::Symbol(&w.program.symbols.instances[shape], HEADER));
    if let ShapeKind::Closure(code) = w.ast.shapes[shape].kind {
        closure_code(w, instance, code);
    }
    instance
}

fn closure_code<'a>(w: &mut Writer<'a>, closure: Typed<'a>, func: FuncId) -> Typed<'a> {
    let code = Typed::symbol(&w.program.symbols.funcs[func]);
    w.need(Need::Func(func));
    w.codes.insert(closure.operand, code);
    code
}

pub fn new<'a>(w: &mut Writer<'a>, shape: ShapeId, values: &[Value]) -> Typed<'a> {
    let row = w.ast.shapes[shape];
    if row.kind == ShapeKind::Value {
        let zeros = w.layout.held(row.ty).of(Operand::Zeros);
        return values
            .iter()
            .enumerate()
            .fold(zeros, |whole, (index, &field)| w.ir.insert_word(whole, index, w.values[field]));
    }
    if w.ast.is_constant(shape) {
        return instance(w, shape);
    }
    let descriptor = w.shape_descriptor(shape);
    let (object, class) = (allocate(w, descriptor, w.layout.block(shape)), w.class(tag::KIND));
    match row.kind {
        ShapeKind::Variant => set_tag(w, shape, object),
        ShapeKind::Closure(code) => {
            let code = closure_code(w, object, code);
            w.ir.store(code, object, class);
        }
        _ => {}
    }
    for (field, &value) in row.fields.ids().zip(values) {
        store_field(w, object, field, w.values[value]);
    }
    object
}

/// An object in a block of `bytes`, with only its header set.
pub fn allocate<'a>(w: &mut Writer<'a>, descriptor: Typed<'a>, bytes: u32) -> Typed<'a> {
    let placed = w.place(0, Some(bytes.into()));
    let object = if w.home(0) == Home::Stack {
        // In plain sight, LLVM's first pass turns the object into registers.
        w.store_header(descriptor, placed.loan, w.class(tag::HEADER));
        w.ir.offset(placed.loan, HEADER)
    } else {
        let blame = w.blame(descriptor, SiteKind::New);
        take_block(w, placed, bytes, blame)
    };
    w.fresh(object)
}

pub fn take_block<'a>(w: &mut Writer<'a>, placed: Placed<'a>, bytes: u32, [site, at]: [Typed<'a>; 2]) -> Typed<'a> {
    let [pooled, pool] = pool_for(bytes).unwrap_or([Ty::I64.int(0); 2]);
    w.ir.operate(Operation::New, Ty::Ptr, &[placed.home, placed.loan, Ty::I64.int(bytes), pooled, pool, site, at])
}

/// The block size and the number of the heap's pool for a block, unless it is a big object.
pub fn pool_for(bytes: u32) -> Option<[Typed<'static>; 2]> {
    size_class(bytes as usize).map(|class| [SIZE_CLASSES[class], class].map(|number| Ty::I64.int(number as i64)))
}

pub fn store_field<'a>(w: &mut Writer<'a>, object: Typed<'a>, field: FieldId, value: Typed<'a>) -> Typed<'a> {
    let (address, class) = w.field_address(object, field);
    w.store(w.ast.fields[field].ty, address, value, class);
    fence::cap(w, field, value);
    address
}

/// Captures never change, which LLVM cannot tell once a loop has a call in it.
pub fn read_captures<'a>(w: &mut Writer<'a>, shape: ShapeId, closure: Typed<'a>) {
    for field in w.ast.shapes[shape].fields.ids::<FieldId>() {
        let ty = w.ast.fields[field].ty;
        if !w.ast.is_reference(ty) && w.program.options.uses(Optimisation::EarlyLoads) {
            let (address, class) = w.field_address(closure, field);
            let captured = w.load(ty, address, class);
            w.captures.insert(field, captured);
        }
    }
}

/// Of an aggregate, or of an object that is known not to be null.
pub fn load_field<'a>(w: &mut Writer<'a>, object: Typed<'a>, field: FieldId) -> Typed<'a> {
    if let Ty::Words(_) = object.ty {
        return w.ir.extract_word(object, w.layout.offsets[field] / 4);
    }
    if let Some(&captured) = w.captures.get(&field) {
        return captured;
    }
    let (address, class) = w.field_address(object, field);
    w.load(w.ast.fields[field].ty, address, class)
}

pub fn field<'a>(w: &mut Writer<'a>, object: Value, field: FieldId) -> Typed<'a> {
    let object = if w.values[object].ty == Ty::Ptr { w.not_null(object) } else { w.values[object] };
    let loaded = load_field(w, object, field);
    fence::cap_loaded(w, field, loaded);
    loaded
}

/// Stores `value`, or the copy of it that is `stored`.
pub fn set_field<'a>(w: &mut Writer<'a>, object: Value, field: FieldId, value: Value, stored: Typed<'a>) {
    let parent = w.not_null(object);
    fence::uncap(w, parent, field);
    let args = [parent, store_field(w, parent, field, stored)];
    if !w.is_watched(value) {
        return;
    }
    if w.program.facts.types[w.type_of(object)].raw {
        w.ir.call(Ty::Void, "@fence_raw_barrier", &args);
    } else {
        w.ir.perform(Operation::Barrier, &args);
    }
}

pub fn tag<'a>(w: &mut Writer<'a>, variant: Value) -> Typed<'a> {
    let (ty, variant) = (w.type_of(variant), w.not_null(variant));
    tag_at(w, ty, variant)
}

pub fn tag_at<'a>(w: &mut Writer<'a>, ty: TypeId, variant: Typed<'a>) -> Typed<'a> {
    w.ir.load(Ty::I32, variant, tag_class(w, ty))
}

pub fn set_tag<'a>(w: &mut Writer<'a>, shape: ShapeId, variant: Typed<'a>) {
    w.ir.store(Ty::I32.int(w.ast.tag_of(shape)), variant, tag_class(w, w.ast.shapes[shape].ty));
}

fn tag_class(w: &Writer, ty: TypeId) -> Class {
    w.class(if w.program.facts.types[ty].inlined { tag::INLINE_HEADER } else { tag::KIND })
}

pub fn keep<'a>(w: &mut Writer<'a>, object: Value) -> Typed<'a> {
    let descriptor = w.type_descriptor(w.type_of(object));
    let [site, at] = w.blame(descriptor, SiteKind::Keep);
    w.ir.operate(Operation::Keep, Ty::Ptr, &[site, at, w.values[object]])
}

/// A slice is checked as each element is read.
pub fn cast<'a>(w: &mut Writer<'a>, raw: bool, value: Value, to: TypeId) -> Typed<'a> {
    if w.ast.element(to).is_none() {
        check_type(w, w.values[value], to, raw);
    }
    w.values[value]
}

pub fn check_type<'a>(w: &mut Writer<'a>, pointer: Typed<'a>, wanted: TypeId, raw: bool) {
    if wanted != TypeId::POINTER && pointer != Typed::NULL {
        let raw = raw || wanted == TypeId::STRING && w.program.facts.c_strings;
        let (wanted, [origin, line]) = (w.type_descriptor(wanted), w.here());
        w.ir.call(Ty::Void, "@fence_check_cast", &[pointer, wanted, Ty::I32.int(raw), origin, line]);
    }
}
