//! Writes a placed program as LLVM IR.
//!
//! Invariant: the text of a function depends only on that function, on what it names and on facts about those, never on
//! a row number or a thread. So the output is the same on any number of threads, and most edits leave other units as
//! they were.
//!
//! This stage decides nothing: each short cut is a fact from `fence-escape`. `ir` is a typed builder of LLVM's text, and
//! `layout` has the target's sizes. `program` holds what all functions share. `function` turns one into a `Piece`, on
//! the `workers`, with checks, allocation, GC frames and barriers as abstract operations. `split` deals the pieces into
//! units, `data` adds the tables that fencert reads, and `module` declares what the pieces name. Last, `lower` makes the
//! operations concrete.

mod data;
mod debug_data;
mod debug_types;
mod descriptors;
mod function;
mod ir;
mod layout;
mod lower;
mod module;
mod owners;
mod piece;
mod program;
mod split;
mod symbols;
mod workers;
mod wrappers;

use std::io::{self, Write};

use fence_schema::container::Content;
use fence_schema::meter::Meter;
use fence_schema::options::LL_OPTIONS_PREFIX;
use fence_schema::units::UnitList;

use module::Module;
pub use program::Input;
use program::Program;

/// Writes the program as one module. Each function goes out as soon as those before it have.
pub fn module(input: Input, meter: &mut Meter, out: &mut dyn Write) -> io::Result<()> {
    let program = meter.time("names and layouts", |_| Program::new(input));
    writeln!(out, "{LL_OPTIONS_PREFIX}{}", serde_json::to_string(input.options)?)?;
    out.write_all(program.layout.struct_types().as_bytes())?;
    let mut module = Module::new(&program, true);
    let mut lines = Vec::new();
    meter.time("functions", |meter| {
        workers::emit(&program, &program.facts.emitted, meter, |piece| {
            module.add(&piece, "internal");
            lines.extend(piece.counted_lines());
            out.write_all(module.text.as_bytes()).map(|()| module.text.clear())
        })
    })?;
    meter.time("data", |_| data::define(&mut module, &lines));
    out.write_all(std::mem::take(&mut module.text).as_bytes())?;
    out.write_all(meter.time("lower", |_| module.finish("")).as_bytes())
}

/// Writes the program as an artifact of modules that can be compiled apart, and cached.
pub fn units(input: Input, meter: &mut Meter, out: &mut dyn Write) -> io::Result<()> {
    let program = meter.time("names and layouts", |_| Program::new(input));
    split::units(&program, meter, |units, next| UnitList { units }.to_section().write(input.options, next, out))
}
