//! Numbers as the 32-bit words of a `[]int`, bit for bit. A wide one takes two, the low half first.

use fence_check::{Checker, Operand};
use fence_schema::ast::*;

/// None for a type that is not a number or a `bool`.
pub fn width(slot: TypeId) -> Option<i64> {
    match slot {
        TypeId::BOOL | TypeId::BYTE | TypeId::INT | TypeId::FIXED | TypeId::FLOAT => Some(1),
        TypeId::LONG | TypeId::DOUBLE => Some(2),
        _ => None,
    }
}

/// A place in a list of words, which moves on as code is written.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub words: Value,
    pub span: Span,
    start: Value,
    offset: i64,
}

impl Cursor {
    pub fn new(words: Value, start: Value, span: Span) -> Self {
        Self { words, span, start, offset: 0 }
    }

    pub fn skip(&mut self, count: i64) {
        self.offset += count;
    }

    /// The place of one of the elements that start here.
    pub fn element(self, cx: &mut Checker, index: Value, slot: TypeId) -> Self {
        let size = cx.code.constant(width(slot).unwrap_or(0), TypeId::INT, self.span);
        let before = cx.code.emit(Op::Binary(Binary::Mul, index, size), TypeId::INT, self.span);
        Self { start: cx.code.emit(Op::Binary(Binary::Add, self.start, before), TypeId::INT, self.span), ..self }
    }

    fn next(&mut self, cx: &mut Checker) -> Value {
        self.offset += 1;
        cx.code.int_plus(self.start, self.offset - 1, self.span)
    }

    fn long_step(&self, cx: &mut Checker, op: Binary, long: Operand, by: i64) -> Operand {
        cx.ops().binary(op, long, Operand::known(by, TypeId::LONG, self.span), self.span)
    }

    pub fn put(&mut self, cx: &mut Checker, value: Value, slot: TypeId) {
        let mut bits = Operand::made(value, slot.loaded(), self.span);
        match slot {
            TypeId::FIXED | TypeId::FLOAT => bits = cx.ops().reinterpret(bits, slot, TypeId::INT),
            TypeId::DOUBLE => bits = cx.ops().reinterpret(bits, slot, TypeId::LONG),
            _ => {}
        }
        let high = (bits.ty == TypeId::LONG).then(|| self.long_step(cx, Binary::Shr, bits, 32));
        for half in [bits].into_iter().chain(high) {
            let word = cx.ops().change_number(half, TypeId::INT);
            let (word, index) = (cx.code.value(word), self.next(cx));
            cx.code.act(Op::SetIndex(self.words, index, word), self.span);
        }
    }

    fn take_word(&mut self, cx: &mut Checker) -> Operand {
        let index = self.next(cx);
        cx.code.make(Op::Index(self.words, index), TypeId::INT, self.span)
    }

    pub fn take(&mut self, cx: &mut Checker, slot: TypeId) -> Value {
        let (span, mut bits) = (self.span, self.take_word(cx));
        if width(slot) == Some(2) {
            let [low, high] = [bits, self.take_word(cx)].map(|half| cx.ops().change_number(half, TypeId::LONG));
            let (low, high) =
                (self.long_step(cx, Binary::And, low, u32::MAX.into()), self.long_step(cx, Binary::Shl, high, 32));
            bits = cx.ops().binary(Binary::Or, low, high, span);
        }
        let value = match slot {
            TypeId::BOOL => cx.ops().binary(Binary::Ne, bits, Operand::known(0, TypeId::INT, span), span),
            TypeId::FIXED | TypeId::FLOAT | TypeId::DOUBLE => cx.ops().reinterpret(bits, bits.ty, slot),
            _ => bits,
        };
        cx.code.value(value)
    }
}
