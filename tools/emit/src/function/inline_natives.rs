//! The natives that are a few instructions, which an optimised build writes in place of a call.

use fence_schema::ast::*;
use fence_schema::optimisation::Optimisation;

use super::writer::Writer;
use crate::ir::{Operation, Ty, Typed};

fn operation(w: &Writer, native: &Native) -> Option<Operation> {
    // Only a managed string can be read past its end, or before its start.
    let has_slack = !w.program.facts.c_strings;
    Some(match w.ast.name(native.symbol) {
        _ if native.effect == Effect::Reenters || !w.program.options.uses(Optimisation::Inlining) => return None,
        "fence_text_word" if has_slack => Operation::TextWord,
        "fence_text_matches" if has_slack => Operation::TextMatches,
        "fence_texts_are_managed" if has_slack => Operation::TextsAreManaged,
        "fence_kept_hash" if has_slack => Operation::KeptHash,
        "fence_keep_hash" if has_slack => Operation::KeepHash,
        "fence_listed_column" => Operation::ListedColumn,
        "fence_listed_offset" => Operation::ListedOffset,
        "fence_first_bytes" => Operation::FirstBytes,
        "fence_trailing_zeros" => Operation::TrailingZeros,
        "fence_first_equal_byte" => Operation::FirstEqualByte,
        "fence_data_of" => Operation::Same,
        "fence_get_bits" => Operation::GetBits,
        "fence_put_bits" => Operation::PutBits,
        "fence_entities_reserved" => Operation::EntityCount,
        "fence_present_around" => Operation::PresentAround,
        "fence_row_int" => Operation::RowInt,
        "fence_set_row_int" => Operation::SetRowInt,
        _ => return None,
    })
}

/// Gives what the native would, if it is one of these.
pub fn write<'a>(w: &mut Writer<'a>, native: &Native, args: &[Typed<'a>]) -> Option<Typed<'a>> {
    let operation = operation(w, native)?;
    Some(match w.layout.foreign(native.result) {
        Ty::Void => {
            w.ir.perform(operation, args);
            Typed::NONE
        }
        result => w.ir.operate(operation, result, args),
    })
}
