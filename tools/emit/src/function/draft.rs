//! Makes strings. Each is one allocation, written in place with all that is streamed into it.

use fence_abi::{NUMBER_TEXT_BYTES, SiteKind};
use fence_schema::ast::*;
use fence_schema::table::Table;
use rustc_hash::FxHashMap;

use super::Writer;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};
use crate::program::{DRAFT_END, Version};
use crate::streams::Outflow;

#[derive(Default)]
pub struct Draft<'a> {
    outflows: Table<Value, Option<Outflow>>,
    /// The end of what has been written, once the draft is open.
    end: Option<Operand<'a>>,
    /// What follows that. It waits, so that one test finds room for it all.
    waiting: Vec<Part<'a>>,
    /// For each unfinished `Text`, how many of its parts are in the draft.
    begun: FxHashMap<Value, usize>,
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Bytes { from: Operand<'a>, len: Operand<'a> },
    Number(TypeId, Operand<'a>),
}

impl<'a> Draft<'a> {
    pub fn new(outflows: Table<Value, Option<Outflow>>) -> Self {
        Self { outflows, ..Self::default() }
    }

    fn outflow(&self, value: Value) -> Option<Outflow> {
        self.outflows.get(value).copied().flatten()
    }

    pub fn streams(&self, value: Value) -> bool {
        self.outflow(value).is_some()
    }
}

impl<'a> Writer<'a> {
    /// No collection may run while one is.
    pub(super) fn draft_is_open(&self) -> bool {
        self.version == Version::Appending || !self.draft.begun.is_empty()
    }

    pub(super) fn text(&mut self, lone: bool, parts: &[Value]) -> Operand<'a> {
        self.catch_up(Some(Outflow { into: self.at, part: parts.len() }));
        self.draft.begun.remove(&self.at);
        self.close_draft(if lone { SiteKind::Number } else { SiteKind::Concat })
    }

    pub(super) fn substring(&mut self, text: Value, from: Value, to: Value) -> Operand<'a> {
        self.catch_up(self.draft.outflow(self.at));
        let (len, from, to, [origin, line]) = (self.wide_len(text), self.wide(from), self.wide(to), self.here());
        self.operate(Operation::Range, Ty::Void, &[from, to, (Ty::I64, len), origin, line]);
        let text = self.values[text];
        let (first, len) = (
            value!(self, "getelementptr i8, ptr {text}, i64 {}", from.1),
            value!(self, "sub i64 {}, {}", to.1, from.1),
        );
        self.draft.waiting.push(Part::Bytes { from: first, len });
        self.close_draft(SiteKind::Substring)
    }

    /// Lets `call` append this instruction's string. It is given the draft's end, and gives the new one, or null for null.
    pub(super) fn stream_call(&mut self, call: impl FnOnce(&mut Self, Operand<'a>) -> Operand<'a>) {
        let outflow = self.draft.outflow(self.at);
        self.catch_up(outflow);
        let end = self.write_waiting();
        let end = call(self, end);
        if let Some(inst) =
            outflow.map(|outflow| self.body.code[outflow.into]).filter(|inst| !matches!(inst.op, Op::Return(_)))
        {
            self.span = inst.span;
            self.check_not_null(end);
        }
        self.draft.end = Some(end);
    }

    /// Returns from the version that appends.
    pub(super) fn return_appended(&mut self, value: Value) {
        if !self.draft.streams(value) {
            let (text, number) = (self.values[value], self.name());
            let none = value!(self, "icmp eq ptr {text}, null");
            act!(self, "br i1 {none}, label %b{number}, label %e{number}");
            self.label('b', number);
            act!(self, "ret ptr null");
            self.label('e', number);
            self.flow.note_not_null(text);
            self.add_part(value);
        }
        let end = self.write_waiting();
        self.draft.end = None;
        act!(self, "ret ptr {end}");
    }

    /// Adds all that comes before this part, in its own `Text` and in those around it.
    fn catch_up(&mut self, mut next: Option<Outflow>) {
        let mut spans = Vec::new();
        while let Some(Outflow { into, part }) = next
            && let Op::Text { parts, .. } = self.body.code[into].op
        {
            let written = self.draft.begun.insert(into, part + 1);
            spans.push((&self.body.values(parts)[written.unwrap_or(0)..part], self.body.code[into].span));
            next = self.draft.outflow(into).filter(|_| written.is_none());
        }
        let own = self.span;
        for (parts, span) in spans.into_iter().rev() {
            self.span = span;
            parts.iter().for_each(|&part| self.add_part(part));
        }
        self.span = own;
    }

    fn add_part(&mut self, value: Value) {
        let part = match self.body.type_of(value) {
            TypeId::STRING => Part::Bytes { len: self.wide_len(value), from: self.values[value] },
            ty => Part::Number(ty, self.values[value]),
        };
        self.draft.waiting.push(part);
    }

    fn write_waiting(&mut self) -> Operand<'a> {
        let end = match self.draft.end {
            Some(end) => end,
            None if self.version == Version::Appending => DRAFT_END,
            None => self.operate(Operation::DraftOpen, Ty::Ptr, &[]),
        };
        let parts = std::mem::take(&mut self.draft.waiting);
        if parts.is_empty() {
            return end;
        }
        let lens = parts
            .iter()
            .map(|part| if let Part::Bytes { len, .. } = *part { len } else { Operand::Int(NUMBER_TEXT_BYTES as i64) });
        let known = Operand::Int(lens.clone().map(|len| if let Operand::Int(len) = len { len } else { 0 }).sum());
        let most = lens.filter(|len| !len.is_constant()).fold(known, |sum, len| value!(self, "add i64 {sum}, {len}"));
        let end = self.operate(Operation::DraftRoom, Ty::Ptr, &[(Ty::Ptr, end), (Ty::I64, most)]);
        parts.into_iter().fold(end, |to, part| self.write_part(to, part))
    }

    fn write_part(&mut self, to: Operand<'a>, part: Part<'a>) -> Operand<'a> {
        match part {
            Part::Bytes { from, len } if len.is_constant() || self.program.survey.c_strings => {
                act!(self, "call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {len}, i1 false)");
                value!(self, "getelementptr i8, ptr {to}, i64 {len}")
            }
            Part::Bytes { from, len } => {
                self.operate(Operation::DraftBytes, Ty::Ptr, &[(Ty::Ptr, to), (Ty::Ptr, from), (Ty::I64, len)])
            }
            Part::Number(TypeId::LONG, number) => value!(self, "call ptr @fence_write_long(ptr {to}, i64 {number})"),
            Part::Number(TypeId::FLOAT, number) => {
                value!(self, "call ptr @fence_write_float(ptr {to}, float {number})")
            }
            Part::Number(TypeId::DOUBLE, number) => {
                value!(self, "call ptr @fence_write_double(ptr {to}, double {number})")
            }
            Part::Number(ty, number) => {
                let number = self.given_to_c(ty, number);
                self.operate(Operation::DraftInt, Ty::Ptr, &[(Ty::Ptr, to), (Ty::I32, number)])
            }
        }
    }

    /// Makes this instruction's string, unless it is streamed into another.
    fn close_draft(&mut self, kind: SiteKind) -> Operand<'a> {
        if self.draft.streams(self.at) {
            return Operand::None;
        }
        let (end, [home, site, at]) = (self.write_waiting(), self.place_text(kind));
        self.draft.end = None;
        let text = self.operate(Operation::DraftClose, Ty::Ptr, &[home, site, at, (Ty::Ptr, end)]);
        self.fresh(text)
    }

    /// The `%home`, `%site` and `%at` of a new string.
    pub(super) fn place_text(&mut self, kind: SiteKind) -> [(Ty, Operand<'a>); 3] {
        let (home, descriptor) = (self.place(0, None).home, self.type_descriptor(TypeId::STRING));
        let [site, at] = self.blame(descriptor, kind);
        [(Ty::I32, home), site, at]
    }
}
