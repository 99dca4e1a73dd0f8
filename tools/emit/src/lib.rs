//! Writes a placed program as LLVM IR.
//!
//! Invariant: the text of a function depends only on that function, on what it names and on facts about those, never on
//! a row number or a thread. So the output is the same on any number of threads, and most edits leave other units as
//! they were.
//!
//! `program` works out what all functions share, with the facts from `survey`, `nulls`, `streams`, `recycling` and
//! `recursion`. `function` turns one into a `Piece`, on a pool of `workers`, with checks, allocation, GC frames and
//! barriers as abstract operations. `split` deals the pieces into units, `data` adds the tables that fencert reads, and
//! `module` declares what the pieces name. Last, `lower` makes the operations concrete.

mod data;
mod debug_types;
mod function;
mod layout;
mod lower;
mod module;
mod nulls;
mod operand;
mod piece;
mod program;
mod recursion;
mod recycling;
mod split;
mod streams;
mod survey;
mod symbols;
mod workers;

use std::io::{self, Write};

use fence_schema::ast::Ast;
use fence_schema::container::{Damage, Reader};
use fence_schema::frames::Frames;
use fence_schema::meter::Meter;
use fence_schema::options::{LL_OPTIONS_PREFIX, Options};
use fence_schema::placement::Plan;
use fence_schema::units::UnitList;

use module::Module;
use program::Program;

/// What the earlier stages wrote.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub frames: &'a Frames,
    pub options: &'a Options,
}

impl<'a> Input<'a> {
    pub fn read(artifact: &Reader<'a>) -> Result<Self, Damage> {
        let (ast, plan) = (artifact.ast()?, &artifact.placements()?.built);
        Ok(Self { ast, plan, frames: artifact.frames()?, options: artifact.options() })
    }
}

/// Writes the program as one module. Each function goes out as soon as those before it have.
pub fn module(input: Input, threads: usize, meter: &mut Meter, out: &mut dyn Write) -> io::Result<()> {
    let program = meter.time("survey", |_| Program::new(input));
    writeln!(out, "{LL_OPTIONS_PREFIX}{}", serde_json::to_string(input.options)?)?;
    out.write_all(data::STRUCTS.as_bytes())?;
    let mut module = Module::new(&program, true);
    let mut lines = Vec::new();
    meter.time("functions", |meter| {
        workers::emit(&program, threads, meter, |piece| {
            module.add(&piece, "internal");
            lines.extend(piece.counted_lines());
            out.write_all(module.text.as_bytes()).map(|()| module.text.clear())
        })
    })?;
    meter.time("data", |_| data::define(&mut module, &lines));
    out.write_all(meter.time("lower", |_| module.finish("")).as_bytes())
}

/// The program as modules that can be compiled apart, and cached.
pub fn units(input: Input, threads: usize, meter: &mut Meter) -> UnitList {
    let program = meter.time("survey", |_| Program::new(input));
    let mut pieces = Vec::new();
    let Ok(()) = meter.time("functions", |meter| {
        workers::emit(&program, threads, meter, |piece| {
            pieces.push(piece);
            Ok::<_, std::convert::Infallible>(())
        })
    });
    let units = meter.time("split", |_| split::units(&program, &pieces, threads));
    meter.count("units", units.len());
    UnitList { units }
}
