//! An artifact as text: its header, then each section.

use std::io::{self, Write};

use fence_schema::ast::{Ast, FuncId};
use fence_schema::container::{Artifact, FORMAT_VERSION, Kind, Reader};
use fence_schema::frames::{Frames, Reach};
use fence_schema::placement::{Plan, UseId};

use super::facts::Listing;
use super::{Selection, code, name};
use crate::Error;

/// The JSON has the rest of a longer path.
const SHOWN_USES: usize = 16;

pub fn write(artifact: &Artifact, reader: &Reader, selection: &Selection, out: &mut dyn Write) -> Result<(), Error> {
    writeln!(out, "format {FORMAT_VERSION}\noptions {}", serde_json::json!(artifact.options))?;
    for entry in artifact.entries() {
        writeln!(out, "section {}: {} bytes, checksum {:016x}", name(entry.kind), entry.bytes, entry.checksum)?;
    }
    let funcs = |ast: &Ast| selection.funcs.clone().unwrap_or_else(|| ast.funcs.ids().collect());
    for &kind in &selection.sections {
        writeln!(out, "\n== {} ==", name(kind))?;
        match kind {
            Kind::Ast => {
                let ast = reader.ast()?;
                if selection.funcs.is_none() {
                    declarations(ast, out)?;
                }
                funcs(ast).into_iter().try_for_each(|func| code::write_function(ast, func, out))?;
            }
            Kind::Placements => {
                let (ast, placements) = (reader.ast()?, reader.placements()?);
                plan(ast, &placements.built, &funcs(ast), out)?;
                if let Some(release) = placements.release.as_ref() {
                    writeln!(out, "\n== placements of a release build ==")?;
                    plan(ast, release, &funcs(ast), out)?;
                }
            }
            Kind::Facts => {
                let listing = Listing::new(reader.ast()?, &reader.placements()?.built, reader.facts()?);
                if selection.funcs.is_none() {
                    listing.write_program(out)?;
                }
                funcs(reader.ast()?).into_iter().try_for_each(|func| listing.write_function(func, out))?;
            }
            Kind::Frames => frames(reader.ast()?, reader.frames()?, &funcs(reader.ast()?), out)?,
            Kind::Units => {
                for unit in reader.units()? {
                    let text = if selection.funcs.is_none() { unit.text.as_str() } else { "" };
                    write!(out, "unit {}: {} bytes\n{text}", unit.name, unit.text.len())?;
                }
            }
        }
    }
    Ok(())
}

fn declarations(ast: &Ast, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "program {}, which starts at {}", ast.name(ast.name), ast.name(ast.funcs[ast.main].symbol))?;
    for (id, file) in ast.files.iter() {
        writeln!(out, "file {id:?} {}{}", file.path, if file.prelude { " prelude" } else { "" })?;
    }
    ast.types.ids().try_for_each(|id| writeln!(out, "type {id:?} {}", ast.type_name(id)))?;
    for (id, shape) in ast.shapes.iter() {
        let fields = ast.fields_of(id).iter().map(|own| format!("{}: {}", ast.name(own.name), ast.type_name(own.ty)));
        let fields = Vec::from_iter(fields).join(", ");
        writeln!(out, "shape {id:?} {} {:?} {{ {fields} }}", ast.name(shape.symbol), shape.kind)?;
    }
    for (id, global) in ast.globals.iter() {
        writeln!(out, "global {id:?} {}: {}", ast.name(global.symbol), ast.type_name(global.ty))?;
    }
    ast.columns.iter().try_for_each(|(id, column)| writeln!(out, "column {id:?} {}", ast.name(column.name)))?;
    ast.natives.iter().try_for_each(|(id, native)| {
        let params = Vec::from_iter(ast.type_list(native.params).iter().map(|&ty| ast.type_name(ty))).join(", ");
        let (name, symbol, result) = (ast.name(native.name), ast.name(native.symbol), ast.type_name(native.result));
        writeln!(out, "native {id:?} {name}({params}) -> {result} = {symbol}, {:?}", native.effect)
    })
}

fn plan(ast: &Ast, plan: &Plan, funcs: &[FuncId], out: &mut dyn Write) -> io::Result<()> {
    for &func in funcs {
        let own = &plan.funcs[func];
        let marks = [
            (own.spans_frames, ", spans frames"),
            (own.recursive, ", recursive"),
            (own.has_cell, ", has a cell"),
            (own.uses_cells, ", uses cells"),
        ];
        let marks: String = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
        writeln!(out, "function {func:?} {}{marks}", ast.name(ast.funcs[func].symbol))?;
        for (index, outlet) in plan.outlets(own.outlets).iter().enumerate() {
            let lendable = if outlet.lendable { ", lendable" } else { "" };
            writeln!(out, "  outlet {index}: {}{lendable}", ast.type_name(outlet.ty))?;
        }
        for (id, used) in own.uses.ids::<UseId>().zip(plan.uses_of(func)) {
            write!(out, "  use {id:?} %{:?}.{}: {:?}, {:?}", used.inst, used.outlet, used.home, used.keep)?;
            writeln!(out, ", owner {:?}, {:?} at {}", used.owner, used.why, ast.place(used.at))?;
        }
        for point in &plan.safepoints[own.safepoints.range()] {
            let sort = if point.poll { "poll" } else { "call" };
            writeln!(out, "  safepoint %{:?} ({sort}): {:?}", point.inst, &plan.roots[point.roots.range()])?;
        }
    }
    Ok(())
}

/// `funcs` is sorted.
fn frames(ast: &Ast, frames: &Frames, funcs: &[FuncId], out: &mut dyn Write) -> io::Result<()> {
    let symbol = |func: FuncId| ast.name(ast.funcs[func].symbol);
    for &func in funcs {
        let reach = match frames.reach[func] {
            Reach::Outside => "outside frame code".into(),
            Reach::Root => "a frame root".into(),
            Reach::From { caller, at } => format!("frame code, from {} at {}", symbol(caller), ast.place(at)),
        };
        writeln!(out, "function {func:?} {}: {reach}", symbol(func))?;
        for call in frames.calls_by(func).iter().filter(|call| call.tag != 0) {
            writeln!(out, "  its calls of {} have tag {}", symbol(call.callee), call.tag)?;
        }
    }
    for site in frames.sites.iter().filter(|site| funcs.binary_search(&site.func).is_ok()) {
        let (made, place) = (site.made.word(ast), ast.place(ast.bodies[site.func].code[site.inst].span));
        let uses = Vec::from_iter(frames.path(site.step).take(SHOWN_USES + 1).map(|step| format!("{:?}", step.used)));
        let more = if uses.len() > SHOWN_USES { " .." } else { "" };
        let (uses, placement) = (uses[..uses.len().min(SHOWN_USES)].join(" "), site.placement.word());
        writeln!(out, "site {made} {place}: {placement}, {}, by uses {uses}{more}", site.keep.word())?;
    }
    let mut findings = frames.findings.iter().filter(|finding| funcs.binary_search(&finding.func).is_ok());
    findings.try_for_each(|finding| writeln!(out, "{}", frames.line(ast, finding)))
}
