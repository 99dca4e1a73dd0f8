//! Strings. A template is one allocation, written in place with no string in between.

use fence_abi::{NUMBER_TEXT_BYTES, SiteKind};
use fence_schema::ast::*;

use super::Writer;
use crate::layout::HEADER;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};
use crate::piece::Need;

impl<'a> Writer<'a> {
    pub(super) fn literal(&mut self, text: TextId) -> Operand<'a> {
        self.need(Need::Text(text));
        Operand::Symbol(&self.program.symbols.texts[text], HEADER)
    }

    pub(super) fn text_len(&mut self, text: Value) -> Operand<'a> {
        match (self.body.code[text].op, self.not_null(text)) {
            (Op::Literal(literal), _) => Operand::Int(self.ast.texts[literal].len() as i64),
            (_, text) if self.program.survey.c_strings => value!(self, "call i32 @fence_text_len(ptr {text})"),
            (_, text) => self.operate(Operation::TextLen, Ty::I32, &[(Ty::Ptr, text)]),
        }
    }

    fn wide_len(&mut self, text: Value) -> Operand<'a> {
        let len = self.text_len(text);
        self.widen(len)
    }

    pub(super) fn text_byte(&mut self, text: Value, index: Value) -> Operand<'a> {
        let (len, index, [origin, line]) = (self.wide_len(text), self.wide(index), self.here());
        self.operate(Operation::Byte, Ty::I32, &[self.typed(text), (Ty::I64, len), index, origin, line])
    }

    pub(super) fn same_text(&mut self, ty: TypeId, a: Operand<'a>, b: Operand<'a>) -> Operand<'a> {
        let helper = match ty {
            TypeId::POINTER => "fence_pointer_equal",
            _ if self.program.survey.c_strings => "fence_text_equal",
            _ => {
                // The second gives the length, which is a constant if it is a literal.
                let (a, b) = if a.is_constant() { (b, a) } else { (a, b) };
                return self.operate(Operation::TextEqual, Ty::I1, &[(Ty::Ptr, a), (Ty::Ptr, b)]);
            }
        };
        let equal = value!(self, "call i32 @{helper}(ptr {a}, ptr {b})");
        self.taken_from_c(TypeId::BOOL, equal)
    }

    pub(super) fn text(&mut self, lone: bool, parts: &[Value]) -> Operand<'a> {
        let measure = |&part: &Value| {
            if self.body.type_of(part) == TypeId::STRING {
                self.wide_len(part)
            } else {
                Operand::Int(NUMBER_TEXT_BYTES as i64)
            }
        };
        let lens: Vec<Operand> = parts.iter().map(measure).collect();
        let known = Operand::Int(lens.iter().map(|len| if let Operand::Int(len) = len { *len } else { 0 }).sum());
        let most =
            lens.iter().filter(|len| !len.is_constant()).fold(known, |sum, len| value!(self, "add i64 {sum}, {len}"));
        let start = self.operate(Operation::TextOpen, Ty::Ptr, &[(Ty::I64, most)]);
        let end = parts.iter().zip(lens).fold(start, |to, (&part, len)| self.add_part(to, part, len));
        self.close_text(if lone { SiteKind::Number } else { SiteKind::Concat }, start, end)
    }

    fn add_part(&mut self, to: Operand<'a>, part: Value, len: Operand<'a>) -> Operand<'a> {
        let (ty, value) = (self.body.type_of(part), self.values[part]);
        let kind = match ty {
            TypeId::STRING => return self.add_bytes(to, value, len),
            TypeId::LONG => "long",
            TypeId::FLOAT => "float",
            TypeId::DOUBLE => "double",
            _ => "int",
        };
        let number = self.given_to_c(ty, value);
        value!(self, "call ptr @fence_write_{kind}(ptr {to}, {} {number})", self.program.layout.foreign(ty))
    }

    fn add_bytes(&mut self, to: Operand<'a>, from: Operand<'a>, len: Operand<'a>) -> Operand<'a> {
        if len.is_constant() || self.program.survey.c_strings {
            act!(self, "call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {len}, i1 false)");
            return value!(self, "getelementptr i8, ptr {to}, i64 {len}");
        }
        self.operate(Operation::TextAdd, Ty::Ptr, &[(Ty::Ptr, to), (Ty::Ptr, from), (Ty::I64, len)])
    }

    pub(super) fn substring(&mut self, text: Value, from: Value, to: Value) -> Operand<'a> {
        let (len, from, to, [origin, line]) = (self.wide_len(text), self.wide(from), self.wide(to), self.here());
        self.operate(Operation::Range, Ty::Void, &[from, to, (Ty::I64, len), origin, line]);
        let text = self.values[text];
        let first = value!(self, "getelementptr i8, ptr {text}, i64 {}", from.1);
        let count = value!(self, "sub i64 {}, {}", to.1, from.1);
        let start = self.operate(Operation::TextOpen, Ty::Ptr, &[(Ty::I64, count)]);
        let end = self.add_bytes(start, first, count);
        self.close_text(SiteKind::Substring, start, end)
    }

    fn close_text(&mut self, kind: SiteKind, start: Operand<'a>, end: Operand<'a>) -> Operand<'a> {
        let [home, site, at] = self.place_text(kind);
        let text = self.operate(Operation::TextClose, Ty::Ptr, &[home, site, at, (Ty::Ptr, start), (Ty::Ptr, end)]);
        self.fresh(text)
    }

    /// The `%home`, `%site` and `%at` of a new string.
    pub(super) fn place_text(&mut self, kind: SiteKind) -> [(Ty, Operand<'a>); 3] {
        let (home, descriptor) = (self.place(0, None).home, self.type_descriptor(TypeId::STRING));
        let [site, at] = self.blame(descriptor, kind);
        [(Ty::I32, home), site, at]
    }
}
