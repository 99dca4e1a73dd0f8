//! `nulls`: finds the references that are never null, so that they need no check.
//!
//! Null spreads from cell to cell along every assignment in the program, whatever their order. The one exception is a
//! field that is given a value straight after `new`, before anything can read its default.

use fence_schema::analysis::{Assignment, CellId, Cells, Groups, Nesting};
use fence_schema::ast::*;
use fence_schema::facts::ProgramFacts;

use super::newborn::Newborn;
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
        cells.each_assignment(func, |Assignment { from, to, default_of, .. }| {
            if from != CellId::FRESH && !default_of.is_some_and(is_unseen) {
                edges.push((from, to));
            }
        });
    }
    let starts = zeroed_cells(subject, &cells).chain(subject.survey.foreign_cells(subject.ast, &cells));
    let nullable = Groups::new(cells.count(), &edges).flood(starts);
    facts.never_null = nullable.rows.into_iter().map(|nullable| !nullable).collect();
}

/// The cells that start as zeros, and the elements that a view may still show once they are dropped.
fn zeroed_cells(&Subject { ast, survey, .. }: &Subject, cells: &Cells) -> impl Iterator<Item = CellId> {
    let elements = ast.types.ids().filter(|&ty| survey.types[ty].viewed).map(|ty| cells.given_by(ty));
    let components = ast.columns.rows.iter().filter_map(|column| Some(&ast.shapes[column.shape.some()?]));
    let states = ast.shapes.rows.iter().filter(|shape| shape.kind == ShapeKind::State);
    let fields = components.chain(states).flat_map(|shape| shape.fields.ids()).map(|field| cells.field(field));
    elements.chain(fields).chain(ast.globals.ids().map(|global| cells.global(global)))
}

/// Whether the new record's field is assigned on every path, before the record goes anywhere or the field is read.
fn is_set_unseen(body: &Body, nesting: &Nesting, record: Value, field: FieldId) -> bool {
    let mut newborn = Newborn::new(body, record);
    for at in (record.get() + 1..body.code.len() as u32).take(MOST_SETTING_UP).map(Value::of) {
        let is_sure = nesting[at].depth == nesting[record].depth;
        match body.code[at].op {
            Op::SetField(parent, own, value) if parent == record && value != record => {
                if own == field && is_sure {
                    return true;
                }
            }
            Op::Field(_, own) if own != field => {}
            Op::Else | Op::End if is_sure => return false,
            op if newborn.is_hidden_from(op) => {}
            _ => return false,
        }
    }
    false
}
