//! A function's debug information. Every build has the lines of its calls, from which fencert prints a stack.

use fence_schema::ast::*;

use super::writer::Writer;
use crate::debug_types::debug_type;
use crate::ir::{Scopes, Subprogram};
use crate::piece::Need;
use crate::program::Version;

/// The attribute of a call that may lead to a stop. LLVM would give one call that stood for two no line.
pub const UNMERGED: &str = " nomerge";

pub fn begin(w: &mut Writer) {
    let (program, func, options) = (w.program, w.func, w.program.options);
    // Stepping passes over a function with no lines. But LLVM would lose those of the handlers that it inlines there.
    if func.library && options.is_unoptimised() {
        return;
    }
    let (span, in_full) = (func.span, options.debug && !func.library);
    w.need(Need::DebugFile(span.file()));
    // A by-value aggregate does not come back in the registers that C would use.
    let has_result =
        w.version != Version::Appending && !matches!(w.ast.types[func.result], Type::Void | Type::Value(_));
    let mut types = String::new();
    if in_full && has_result {
        w.need(Need::DebugType(func.result));
        types = format!("!{}", debug_type(program, func.result));
    }
    let is_closure = func.closure.some().is_some();
    let only_forwards = func.hidden && (is_closure || program.facts.callbacks.contains(&w.id));
    let opening = match (func.hidden, is_closure) {
        (false, true) => "closure in ",
        // A debugger must find the state or value itself under the bare name.
        (true, _) if !only_forwards && !func.library => "starting value of ",
        _ => "",
    };
    let name = &[opening, w.ast.name(func.name)].concat();
    let artificial = func.library || only_forwards || w.ast.files[span.file()].prelude;
    let subprogram = Subprogram { name, span, file: program.symbols.files[span.file()], types: &types, artificial };
    let number = program.symbols.subprograms[w.id] + w.constants.metadata;
    w.ir.scopes = Some(Scopes::new(number, subprogram, in_full, &mut w.ir.data));
    w.ir.debug_bytes += w.ir.data.len();
}

/// The function's next version numbers its metadata after this one's.
pub fn end(w: &mut Writer) {
    w.constants.metadata += w.ir.scopes.as_ref().map_or(0, Scopes::numbers_used);
}
