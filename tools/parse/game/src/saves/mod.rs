//! What a saved game needs of the compiler.

mod fields;
mod holders;
mod meanings;
mod notes;

use fence_check::{Checker, Lowering, Operand};
use fence_schema::ast::{FuncId, TypeId};
use fence_syntax::{Arg, List, Name};

use self::fields::Saved;
use self::holders::Holding;
use crate::helpers::{self, Helper};

pub const LOWERING: Lowering = Lowering { expand: holders::expand, function, ..Lowering::NONE };

fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    let hold = |cx: &mut Checker, step| {
        holders::hold_variables(cx, step, name.span);
        Some(Operand::void(name.span))
    };
    let func = match helpers::left_by_prelude(cx, name)? {
        "fill_holders" => return hold(cx, Holding::Fill),
        "restore_variables" => return hold(cx, Holding::Restore),
        "empty_holders" => return hold(cx, Holding::Empty),
        "default_field" => default_field(cx),
        called @ ("notes_for_entities" | "notes_for_states") => {
            cx.table_mut::<Saved>().has_states |= called == "notes_for_states";
            // The notes number the fields as the defaults do, so those are written first.
            default_field(cx);
            Helper { name: "save_notes", params: &[], result: TypeId::STRING }
                .func_at_the_end(cx, notes::write_save_notes)
        }
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, name.span))
}

fn default_field(cx: &mut Checker) -> FuncId {
    let helper = Helper { name: "default_field", params: &[TypeId::POINTER, TypeId::INT], result: TypeId::VOID };
    helper.func_at_the_end(cx, fields::write_default_field)
}

/// Notes that the function being written only carries values away and back, so it says nothing of what they mean.
pub fn only_carries(cx: &mut Checker) {
    let func = cx.context.routine;
    cx.table_mut::<Saved>().carriers.insert(func);
}
