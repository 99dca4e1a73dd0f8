//! Reads a module-level list that never changes from constants, which LLVM can fold.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, Written};

use super::writer::Writer;
use super::{lists, numbers, text};
use crate::ir::{Class, Operation, Ty, Typed};

/// Gives what the instruction would, if it reads such a list.
pub fn read<'a>(w: &mut Writer<'a>, inst: &Inst) -> Option<Typed<'a>> {
    let written = w.facts().find_map(|fact| if let Fact::Tabled(written) = fact { Some(written) } else { None })?;
    let count = w.ast.rows_of(written).len() as i64;
    match inst.op {
        // The list is null until it is set up.
        Op::Len(list) => Some((w.not_null(list), Ty::I32.int(count)).1),
        Op::Index(list, index) => {
            let (reference, place, [origin, line]) = (w.not_null(list), numbers::wide(w, index), w.here());
            w.ir.perform(Operation::Within, &[place, Ty::I64.int(count), origin, line]);
            let ty = w.type_of(list);
            from_column(w, written, None, w.ast.element(ty)?, place).or_else(|| {
                let (element, address, class) = lists::unchecked(w, ty, reference, place);
                Some(lists::load_element(w, element, address, class))
            })
        }
        Op::Field(record, field) => {
            let Op::Index(_, index) = w.body.code[record].op else { return None };
            let place = numbers::wide(w, index);
            from_column(w, written, Some(field), w.ast.fields[field].ty, place)
        }
        _ => None,
    }
}

fn from_column<'a>(
    w: &mut Writer<'a>,
    written: Written,
    field: Option<FieldId>,
    slot: TypeId,
    place: Typed<'a>,
) -> Option<Typed<'a>> {
    let (column, stored) = (w.ast.column(written, field)?, w.layout.stored(slot));
    let constant = |op: Op| match op {
        Op::Literal(literal) => text::literal(w, literal),
        _ => numbers::constant(stored, op.bits().unwrap_or_default()),
    };
    let constants = Vec::from_iter(column.into_iter().map(constant));
    let table = lists::constant_array(w, stored, &constants);
    let address = w.ir.step(table, stored, place);
    Some(w.load(slot, address, Class::ANY))
}
