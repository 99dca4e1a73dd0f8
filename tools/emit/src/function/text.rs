//! Reads and compares strings.

use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::numbers::{int_to_bool, wide, widen};
use super::writer::Writer;
use crate::ir::{Arith, Operand, Operation, Ty, Typed};
use crate::layout::HEADER;
use crate::piece::Need;

pub fn literal<'a>(w: &mut Writer<'a>, text: TextId) -> Typed<'a> {
    w.need(Need::Text(text));
    Ty::Ptr.of(Operand::Symbol(&w.program.symbols.texts[text], HEADER))
}

pub fn len<'a>(w: &mut Writer<'a>, text: Value) -> Typed<'a> {
    match (w.body.code[text].op, w.not_null(text)) {
        (Op::Literal(literal), _) => Ty::I32.int(w.ast.texts[literal].len() as i64),
        (_, text) => measure(w, text),
    }
}

/// The length of a string that is not null.
pub fn measure<'a>(w: &mut Writer<'a>, text: Typed<'a>) -> Typed<'a> {
    match w.program.facts.c_strings {
        true => w.ir.call(Ty::I32, "@fence_text_len", &[text]),
        false => w.ir.operate(Operation::TextLen, Ty::I32, &[text]),
    }
}

pub fn wide_len<'a>(w: &mut Writer<'a>, text: Value) -> Typed<'a> {
    let len = len(w, text);
    widen(&mut w.ir, len)
}

pub fn byte<'a>(w: &mut Writer<'a>, text: Value, index: Value) -> Typed<'a> {
    let (len, index, [origin, line]) = (wide_len(w, text), wide(w, index), w.here());
    w.ir.operate(Operation::Byte, Ty::I32, &[w.values[text], len, index, origin, line])
}

/// Whether `==` and `!=` of these go by content.
pub fn has_content(w: &Writer, a: Value, b: Value) -> bool {
    let has_null = w.values[a] == Typed::NULL || w.values[b] == Typed::NULL;
    matches!(w.type_of(a), TypeId::STRING | TypeId::POINTER) && !has_null && !w.has_fact(Fact::OfLiterals)
}

pub fn compare<'a>(w: &mut Writer<'a>, op: Binary, a: Value, b: Value) -> Typed<'a> {
    let equal = match [(a, b), (b, a)].into_iter().find_map(|(text, other)| Some((text, short_literal(w, other)?))) {
        Some((text, [bytes, len])) => w.ir.operate(Operation::TextIs, Ty::I1, &[w.values[text], bytes, len]),
        None => equal(w, w.type_of(a), w.values[a], w.values[b]),
    };
    if op == Binary::Eq { equal } else { w.ir.arith(Arith::Xor, equal, Typed::TRUE) }
}

/// The bytes and the length of a literal that fits in a word. Only a managed string can be read past its end.
fn short_literal(w: &Writer, value: Value) -> Option<[Typed<'static>; 2]> {
    let Op::Literal(text) = w.body.code[value].op else { return None };
    let (bytes, mut word) = (w.ast.texts[text].as_slice(), [0; 8]);
    word.get_mut(..bytes.len())
        .filter(|_| w.type_of(value) == TypeId::STRING && !w.program.facts.c_strings)?
        .copy_from_slice(bytes);
    Some([Ty::I64.int(i64::from_le_bytes(word)), Ty::I32.int(bytes.len() as i64)])
}

fn equal<'a>(w: &mut Writer<'a>, ty: TypeId, a: Typed<'a>, b: Typed<'a>) -> Typed<'a> {
    let helper = match ty {
        TypeId::POINTER => "@fence_pointer_equal",
        _ if w.program.facts.c_strings => "@fence_text_equal",
        // The second gives the length, which is a constant if it is a literal.
        _ => return w.ir.operate(Operation::TextEqual, Ty::I1, &if a.is_constant() { [b, a] } else { [a, b] }),
    };
    let equal = w.ir.call(Ty::I32, helper, &[a, b]);
    int_to_bool(&mut w.ir, equal)
}
