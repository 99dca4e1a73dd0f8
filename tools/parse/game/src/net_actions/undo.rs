//! Undo records: what a guest keeps of a state or a row before a `@Predicted` reducer changes it.
//!
//! An action's records follow each other in one run of words. Each starts with a word that is not 0 once it has been
//! taken, and the row's handle. Then comes each number, and for a list its length and room for its first elements.

use fence_check::{Builder, Checker, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::sym;

use super::words::{self, Cursor};
use super::{Networked, choose};
use crate::actions::Actions;
use crate::actions::reducers::Reducer;
use crate::saves;

/// How many elements of a list are kept.
const LIST_HEAD: i64 = 16;

/// A `@Predicted` reducer, and its undo record.
pub struct Kept {
    pub reducer: Reducer,
    target: Option<Member>,
    members: Vec<Member>,
    /// Where its words start and end among the action's.
    start: i64,
    end: i64,
}

/// The reducers that a guest runs without waiting for the host, in order.
pub fn guessed(cx: &mut Checker, action: usize) -> Vec<Kept> {
    let (all, own) = (cx.table::<Networked>().0[&action].predicted, &cx.table::<Actions>().all[action]);
    let (target, mut kept) = (own.target, Vec::<Kept>::new());
    for reducer in own.reducers.clone().into_iter().filter(|reducer| all || reducer.predicted.is_some()) {
        let mut members = cx.types.stored_members(reducer.subject());
        members.retain(|member| member_width(cx, member).is_some());
        let start = kept.last().map_or(0, |last| last.end);
        let end = start + 2 + members.iter().filter_map(|member| member_width(cx, member)).sum::<i64>();
        kept.push(Kept { target: target.filter(|_| reducer.rows.is_some()), reducer, members, start, end });
    }
    kept
}

pub fn width(cx: &mut Checker, action: usize) -> i64 {
    guessed(cx, action).last().map_or(0, |last| last.end)
}

/// None for a field that is not kept. A column's and a machine's are changed only by a verb or a transition.
fn member_width(cx: &Checker, member: &Member) -> Option<i64> {
    if cx.tree.attr(member.decl.attrs, sym::COLUMN).is_some() || cx.types.reserved.contains_key(&member.field) {
        return None;
    }
    match cx.types.element(member.slot) {
        Some(element) => Some(1 + LIST_HEAD * words::width(element)?),
        None => words::width(member.slot),
    }
}

/// Its parameters are an action's number, and the list and index of its undo records. It restores them, the last first.
pub fn write_undo(cx: &mut Checker) {
    saves::only_carries(cx);
    choose(cx, cx.src.name.span, |cx, action| {
        let span = cx.table::<Actions>().all[action].name.span;
        let cursor = Cursor::new(cx.code.param(1, span), cx.code.param(2, span), span);
        guessed(cx, action).iter().rev().for_each(|kept| kept.restore(cx, cursor));
        None
    });
}

impl Kept {
    /// Does nothing if the cursor's list is null. `action` is the action's record.
    pub fn save(&self, cx: &mut Checker, mut cursor: Cursor, subject: Value, action: Value) {
        let span = cursor.span;
        cursor.skip(self.start);
        when_not_null(cx, cursor.words, span, |cx| {
            let taken = cx.code.constant(1, TypeId::INT, span);
            let handle =
                self.target.map_or(taken, |target| cx.code.emit(Op::Field(action, target.field), TypeId::INT, span));
            [taken, handle].into_iter().for_each(|word| cursor.put(cx, word, TypeId::INT));
            for member in &self.members {
                let value = cx.code.emit(Op::Field(subject, member.field), member.slot.loaded(), span);
                let Some(element) = cx.types.element(member.slot) else {
                    cursor.put(cx, value, member.slot);
                    continue;
                };
                when_not_null(cx, value, span, |cx| {
                    let (mut cursor, most) = (cursor, cx.code.constant(LIST_HEAD, TypeId::INT, span));
                    let count = at_most_its_length(cx, most, value, span);
                    cursor.put(cx, count, TypeId::INT);
                    each_index(cx, count, span, |cx, index| {
                        let item = cx.code.emit(Op::Index(value, index), element.loaded(), span);
                        cursor.element(cx, index, element).put(cx, item, element);
                    });
                });
                cursor.skip(member_width(cx, member).unwrap_or(0));
            }
        });
    }

    fn restore(&self, cx: &mut Checker, mut cursor: Cursor) {
        let span = cursor.span;
        cursor.skip(self.start);
        let (taken, handle) = (cursor.take(cx, TypeId::BOOL), cursor.take(cx, TypeId::INT));
        cx.when(taken, span, |cx| match &self.reducer.rows {
            Some(rows) => {
                _ = rows.with_row(cx, handle, span, |cx, found| self.restore_fields(cx, cursor, found.record))
            }
            None => {
                let state = cx.code.emit(Op::State(self.reducer.state), cx.types.shapes[self.reducer.state].ty, span);
                self.restore_fields(cx, cursor, state);
            }
        });
    }

    fn restore_fields(&self, cx: &mut Checker, mut cursor: Cursor, subject: Value) {
        let span = cursor.span;
        for member in &self.members {
            let Some(element) = cx.types.element(member.slot) else {
                let value = cursor.take(cx, member.slot);
                cx.code.act(Op::SetField(subject, member.field, value), span);
                continue;
            };
            let list = cx.code.emit(Op::Field(subject, member.field), member.slot, span);
            when_not_null(cx, list, span, |cx| {
                let mut cursor = cursor;
                let kept = cursor.take(cx, TypeId::INT);
                let count = at_most_its_length(cx, kept, list, span);
                each_index(cx, count, span, |cx, index| {
                    let item = cursor.element(cx, index, element).take(cx, element);
                    cx.code.act(Op::SetIndex(list, index, item), span);
                });
            });
            cursor.skip(member_width(cx, member).unwrap_or(0));
        }
    }
}

fn when_not_null(cx: &mut Checker, list: Value, span: Span, inside: impl FnOnce(&mut Checker)) {
    let null = cx.code.zero(cx.code.so_far().code[list].ty, span);
    let is_there = cx.code.compare(Binary::Ne, list, null, span);
    cx.when(is_there, span, inside);
}

fn at_most_its_length(cx: &mut Checker, count: Value, list: Value, span: Span) -> Value {
    let length = cx.code.make(Op::Len(list), TypeId::INT, span);
    let least = cx.ops().extreme(Binary::Lt, Operand::made(count, TypeId::INT, span), length, span);
    cx.code.value(least)
}

fn each_index(cx: &mut Checker, count: Value, span: Span, body: impl FnOnce(&mut Checker, Value)) {
    let first = cx.code.zero(TypeId::INT, span);
    let counter = cx.code.temporary(first, TypeId::INT, span);
    cx.construct(Op::Loop, span, |cx, exit| {
        let index = cx.code.get(counter, span);
        let finished = cx.code.compare(Binary::Ge, index, count, span);
        cx.leave_when(finished, exit, span);
        body(cx, index);
        let next = cx.code.int_plus(index, 1, span);
        cx.code.act(Op::Set(counter, next), span);
    });
}
