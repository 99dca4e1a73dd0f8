//! The fields that a saved game holds: a warning for each that it cannot, and the code that gives a field its default
//! when a load has no value for it.
//!
//! fencert decides what it saves by the rule of [`can_save`], from the same types.

use fence_check::{Builder, Checker, ERROR, Member};
use fence_schema::ast::*;
use fence_syntax::sym;
use rustc_hash::FxHashSet;

use crate::saves::holders;
use crate::saves::holders::HOLDER;

/// The fields of all the types that saved components and states lead to.
#[derive(Default)]
pub struct Saved {
    /// The program calls `save` or `load`, and not only their kin in `World`.
    pub has_states: bool,
    pub fields: Vec<FieldId>,
    pub transient: Vec<FieldId>,
    /// Those whose default may be other than zero. A load asks for one by its place here.
    pub defaulted: Vec<Member>,
    /// The functions whose stores only put a value back where it came from.
    pub carriers: FxHashSet<FuncId>,
}

/// Its parameters are a loaded record, and the number of one of its fields in [`Saved::defaulted`].
pub fn write_default_field(cx: &mut Checker, span: Span) {
    let (loaded, wanted) = (cx.code.param(0, span), cx.code.param(1, span));
    find_saved_fields(cx);
    for (number, member) in cx.table::<Saved>().defaulted.clone().into_iter().enumerate() {
        cx.return_when_equal(wanted, number, span, |cx| {
            let shape = cx.types.fields[member.field].shape;
            let ty = cx.types.shapes[shape].ty;
            if let Some(setup) = holders::variable_setup(cx, shape) {
                cx.code.call_func(setup, &[], span);
                return None;
            }
            let record = match cx.types.is_state(ty) {
                true => cx.code.emit(Op::State(shape), ty, span),
                false => cx.code.emit(Op::Cast { raw: false, value: loaded }, ty, span),
            };
            let default = cx.default_value(member, span);
            cx.code.act(Op::SetField(record, member.field, default), span);
            None
        });
    }
}

pub fn is_transient(cx: &Checker, shape: ShapeId, member: &Member) -> bool {
    let of_record = cx.types.record_decl(shape).map(|(decl, _)| decl.attrs);
    of_record.into_iter().chain([member.decl.attrs]).any(|attrs| cx.tree.attr(attrs, sym::TRANSIENT).is_some())
}

/// Walks all the types that saved components and states lead to, and warns as it goes.
fn find_saved_fields(cx: &mut Checker) {
    let mut roots = if cx.table::<Saved>().has_states { cx.types.states() } else { Vec::new() };
    roots.extend(cx.code.columns.rows.iter().filter_map(|column| column.shape.some()));
    // Each type comes with the last field of the user's that led to it.
    let mut pending: Vec<_> = roots.iter().map(|&root| (cx.types.shapes[root].ty, cx.src.name.span)).collect();
    let mut seen = FxHashSet::default();
    while let Some((ty, via)) = pending.pop() {
        if ty == ERROR || !seen.insert(ty) {
            continue;
        }
        let Type::Record(shape) = cx.types.kind(ty) else {
            let payloads = payloads(cx, ty);
            cx.table_mut::<Saved>().fields.extend(payloads);
            pending.extend(held_types(cx, ty).into_iter().map(|held| (held, via)));
            continue;
        };
        for member in cx.types.stored_members(shape) {
            let via = if cx.src.in_prelude(member.name.span) { via } else { member.name.span };
            let mut has_default = member.decl.default.is_some();
            if is_transient(cx, shape, &member) {
                cx.table_mut::<Saved>().transient.push(member.field);
            } else if can_save(cx, member.slot) {
                has_default |= holders::variable_setup(cx, shape).is_some();
                cx.table_mut::<Saved>().fields.push(member.field);
                pending.push((member.slot, via));
            } else {
                warn_unsaved(cx, ty, member, via);
            }
            cx.table_mut::<Saved>().defaulted.extend(has_default.then_some(member));
        }
    }
}

fn warn_unsaved(cx: &mut Checker, owner: TypeId, member: Member, at: Span) {
    let (owner, field) = (cx.types.type_name(owner), cx.src.text(member.name.sym));
    let message = match owner.starts_with(HOLDER) {
        true => format!("`{field}` cannot be saved, and a load leaves it as it is"),
        false => format!("`{owner}.{field}` cannot be saved, and loads as its default"),
    };
    cx.report.warn(
        at,
        message,
        "a saved game holds no function value or `pointer`: save a number that stands for it, or mark it `@Transient`",
    );
}

/// False for a function value or `pointer`, and for a slice or enum with one inside.
pub fn can_save(cx: &Checker, ty: TypeId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = pending.pop() {
        if matches!(cx.types.kind(ty), Type::Pointer | Type::Func { .. }) {
            return false;
        }
        if ty != ERROR && seen.insert(ty) {
            pending.extend(held_types(cx, ty));
        }
    }
    true
}

/// A slice's element, or an enum's payloads.
fn held_types(cx: &Checker, ty: TypeId) -> Vec<TypeId> {
    let payloads = payloads(cx, ty).into_iter().map(|payload| cx.types.fields[payload].ty);
    cx.types.element(ty).into_iter().chain(payloads).collect()
}

fn payloads(cx: &Checker, ty: TypeId) -> Vec<FieldId> {
    let Type::Enum { variants, .. } = cx.types.kind(ty) else { return Vec::new() };
    cx.types.shapes.run(variants).iter().flat_map(|variant| variant.fields.ids()).collect()
}
