//! Whether a program's `unsafe` code can reach a reference or a string's bytes, or only numbers and memory of its own.

use fence_schema::ast::*;

/// `converted` has the type of each operand that the user's code converts to or from a `pointer`.
pub fn exposes_references(program: &Program, converted: impl IntoIterator<Item = TypeId>) -> bool {
    let is_number = |ty: TypeId| !program.types[ty].is_reference();
    let holds_only_numbers = |ty: TypeId| match program.types[ty] {
        Type::Slice(element) => is_number(element),
        Type::Record(shape) => program.fields.run(program.shapes[shape].fields).iter().all(|field| is_number(field.ty)),
        _ => false,
    };
    // C may not write to a string, and a string that it returns is known to be raw.
    let crosses_plainly = |ty: TypeId| is_number(ty) || [TypeId::STRING, TypeId::POINTER].contains(&ty);
    let is_plain = |native: &Native| {
        let params = &program.type_lists[native.params.range()];
        crosses_plainly(native.result) && params.iter().all(|&ty| crosses_plainly(ty) || holds_only_numbers(ty))
    };
    let lends_more = |inst: &Inst| {
        let Op::CallNative(native, _) = inst.op else { return false };
        let native = &program.natives[native];
        (native.effect == Effect::Reenters || native.aliases) && !is_plain(native)
    };
    !converted.into_iter().all(holds_only_numbers)
        || program.bodies.rows.iter().any(|body| body.code.rows.iter().any(lends_more))
}
