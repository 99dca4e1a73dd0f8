//! What keeps one instruction on the program's thread.

use fence_schema::ast::*;
use fence_schema::batches::Hindrance;

use crate::facts::subject::Subject;

/// `is_own` tells whether a value is an object that the work made itself.
pub fn hindrance(
    Subject { ast, survey, .. }: &Subject,
    body: &Body,
    inst: Value,
    in_background: bool,
    is_own: impl Fn(Value) -> bool,
) -> Option<Hindrance> {
    let is_unchecked = |value| match body.type_of(value) {
        TypeId::POINTER => true,
        TypeId::STRING => survey.c_strings,
        ty => survey.types[ty].loose,
    };
    let is_capped = |field| ast.constant_cap(field).is_some();
    Some(match body.code[inst].op {
        Op::Index(of, _) | Op::SetIndex(of, ..) | Op::Len(of) if is_unchecked(of) => Hindrance::Untyped,
        Op::Binary(_, a, _) if body.type_of(a) == TypeId::POINTER => Hindrance::Untyped,
        Op::Field(_, field) | Op::SetField(_, field, _) if is_capped(field) => Hindrance::Untyped,
        Op::New(shape, _) if ast.shapes[shape].fields.ids().any(is_capped) => Hindrance::Untyped,
        Op::Cast { .. } | Op::Block(Region::Declared) => Hindrance::Untyped,
        Op::SetField(object, _, value) | Op::SetIndex(object, _, value)
            if ast.is_reference(body.type_of(value)) && !is_own(object) =>
        {
            Hindrance::Links
        }
        Op::Push { list, .. } | Op::Truncate(list, _) if !is_own(list) => Hindrance::Links,
        Op::SetHas(..) => Hindrance::Links,
        Op::SetGlobal(..) => Hindrance::WritesShared,
        Op::Keep(_) => Hindrance::Allocates,
        Op::Row(..) | Op::Has(..) | Op::Query(_) if in_background => Hindrance::Reaches,
        Op::GetGlobal(global) if in_background && ast.is_reference(ast.globals[global].ty) => Hindrance::Reaches,
        Op::CallNative(native, arguments) => {
            let native = &ast.natives[native];
            let is_changed =
                |given| native.effect == Effect::Writes && !native.drafts && is_object(ast, body.type_of(given));
            if !suits_any_thread(ast, native, in_background, || is_used(body, inst)) {
                Hindrance::CallsOut
            } else if body.values(arguments).iter().any(|&given| is_changed(given) && !is_own(given)) {
                Hindrance::WritesShared
            } else {
                return None;
            }
        }
        _ => return None,
    })
}

/// Whether values of the type refer to something that can change.
pub fn is_object(ast: &Ast, ty: TypeId) -> bool {
    ty != TypeId::STRING && ast.is_reference(ty)
}

fn is_used(body: &Body, inst: Value) -> bool {
    body.code.rows.iter().any(|user| body.reads(user.op, inst))
}

fn suits_any_thread(ast: &Ast, native: &Native, in_background: bool, is_used: impl Fn() -> bool) -> bool {
    match (native.effect, ast.name(native.symbol)) {
        // It shows numbers of the runtime's, which the program may change while a background job runs.
        (Effect::Pure, _) if is_object(ast, native.result) => native.local && !in_background,
        (Effect::Pure, _) => true,
        // The runtime holds an error back until every earlier index is done.
        (Effect::Stops, _) => native.located,
        (_, "fence_sync_add" | "fence_sync_get" | "fence_sync_set") if in_background => true,
        // Only the sum is the same in any order.
        (_, "fence_sync_add") => !is_used(),
        _ => native.local,
    }
}
