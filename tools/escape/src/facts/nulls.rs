//! `nulls`: finds the references that are never null, so that they need no check.
//!
//! Null spreads from cell to cell along every assignment in the program, whatever their order. The one exception is a
//! field that is given a value straight after `new`, before anything can read its default.

use fence_schema::analysis::{Assignment, CellId, Cells, Groups, Nesting};
use fence_schema::ast::*;
use fence_schema::facts::ProgramFacts;

use super::subject::Subject;

/// How far after `new` a field's first value is looked for, in instructions.
const MOST_SETTING_UP: usize = 200;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    if subject.ast.raw_memory {
        return;
    }
    let (cells, mut edges) = (Cells::new(subject.ast), Vec::new());
    for (func, body) in subject.bodies() {
        let is_unseen = |(record, field)| is_set_unseen(body, subject.nesting(func), record, field);
        cells.each_assignment(func, |Assignment { from, to, default_of }| {
            if from != CellId::FRESH && !default_of.is_some_and(is_unseen) {
                edges.push((from, to));
            }
        });
    }
    let nullable = Groups::new(cells.count(), &edges).flood(written_outside(subject, &cells));
    facts.never_null = nullable.rows.into_iter().map(|nullable| !nullable).collect();
}

/// The cells that start as zeros, or that other code than the program's writes.
fn written_outside(Subject { ast, survey, .. }: &Subject, cells: &Cells) -> Vec<CellId> {
    let is_foreign = |ty: TypeId| {
        let usage = survey.types[ty];
        usage.shown_to_c || usage.loose || usage.viewed || usage.saved && survey.loads_games
    };
    let elements = ast.types.ids().filter(|&ty| is_foreign(ty)).map(|ty| cells.given_by(ty));
    let components = ast.columns.rows.iter().filter_map(|column| Some(&ast.shapes[column.shape.some()?]));
    let is_other =
        |shape: &&Shape| shape.kind == ShapeKind::State || survey.types[shape.ty].sampled || is_foreign(shape.ty);
    let others = ast.shapes.rows.iter().filter(is_other);
    let fields = components.chain(others).flat_map(|shape| shape.fields.ids()).map(|field| cells.field(field));
    elements.chain(fields).chain([CellId::UNKNOWN]).collect()
}

/// Whether the new record's field is assigned on every path, before the record goes anywhere or the field is read.
fn is_set_unseen(body: &Body, nesting: &Nesting, record: Value, field: FieldId) -> bool {
    let mut name = None;
    for at in (record.get() + 1..body.code.len() as u32).take(MOST_SETTING_UP).map(Value::of) {
        let (is_sure, mut is_seen) = (nesting[at].depth == nesting[record].depth, false);
        match body.code[at].op {
            Op::SetField(parent, own, value) if parent == record && value != record => {
                if own == field && is_sure {
                    return true;
                }
            }
            Op::Field(_, own) if own != field => {}
            Op::Declare(local, value) if value == record && name.is_none() => name = Some(local),
            Op::Get(local) => is_seen = name == Some(local),
            Op::Else | Op::End if is_sure => return false,
            op => op.each_operand(&body.operands, |value| is_seen |= value == record),
        }
        if is_seen {
            return false;
        }
    }
    false
}
