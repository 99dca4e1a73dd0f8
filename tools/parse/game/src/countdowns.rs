//! A component's `countdown` fields, which each `Update` takes one from, down to zero.

use fence_check::{Checker, Lowering};
use fence_schema::ast::*;
use fence_syntax::{RecordKind, TypeExpr, TypeKind, sym};

use crate::phases::{Phase, Phases};
use crate::{helpers, models, queries};

pub const LOWERING: Lowering = Lowering { begin, ..Lowering::NONE };

fn begin(cx: &mut Checker) {
    cx.table_mut::<Phases>().steps.push((Phase::Update, step_countdowns));
}

fn step_countdowns(cx: &mut Checker, span: Span) {
    let tree = cx.tree;
    let is_countdown = |ty| matches!(tree[ty], TypeExpr { kind: TypeKind::Named(sym::COUNTDOWN, _), .. });
    for record in helpers::plain_records(cx, |kind| kind == RecordKind::Property) {
        if !tree[record.fields].iter().any(|field| is_countdown(field.ty)) {
            continue;
        }
        let shape = cx.types.declared_record(record);
        let (column, members) = (models::column_of(cx, shape), cx.types.stored_members(shape));
        queries::each_entity(cx, vec![column], span, |cx, entity| {
            let row = models::row(cx, shape, entity, span);
            let row = cx.code.value(row);
            for member in members.iter().filter(|member| is_countdown(member.decl.ty)) {
                let left = cx.code.emit(Op::Field(row, member.field), TypeId::INT, span);
                let (running, less) =
                    (cx.code.compare_int(Binary::Gt, left, 0, span), cx.code.int_plus(left, -1, span));
                let left = cx.code.emit(Op::Select(running, less, left), TypeId::INT, span);
                cx.code.act(Op::SetField(row, member.field, left), span);
            }
        });
    }
}
