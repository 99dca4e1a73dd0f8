//! An artifact as JSON, with the field names of the schema's own types.

use fence_schema::ast::{FuncBody, FuncId, Program};
use fence_schema::container::{Artifact, Damage, Entry, FORMAT_VERSION, Kind, Reader};
use fence_schema::facts::ProgramFacts;
use fence_schema::frames::FrameReport;
use fence_schema::options::Options;
use fence_schema::placement::Plans;
use fence_schema::units::UnitList;
use rkyv::api::high::HighDeserializer;
use rkyv::rancor::{Panic, ResultExt};
use serde::Serialize;
use serde_json::{Value, json};

use super::Selection;

#[derive(Serialize)]
pub struct Document<'a> {
    format: u32,
    options: &'a Options,
    sections: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ast: Option<Program>,
    #[serde(skip_serializing_if = "Option::is_none")]
    placements: Option<Plans>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<ProgramFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<FrameReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<UnitList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    functions: Option<Vec<Value>>,
}

pub fn document<'a>(artifact: &'a Artifact, reader: &Reader, selection: &Selection) -> Result<Document<'a>, Damage> {
    let whole = |kind| selection.funcs.is_none() && selection.sections.contains(&kind);
    let functions = selection.funcs.as_ref().map(|funcs| funcs.iter().map(|&func| function(reader, selection, func)));
    Ok(Document {
        format: FORMAT_VERSION,
        options: &artifact.options,
        sections: artifact.entries().collect(),
        ast: whole(Kind::Ast).then(|| reader.ast().map(owned)).transpose()?,
        placements: whole(Kind::Placements).then(|| reader.placements().map(owned)).transpose()?,
        facts: whole(Kind::Facts).then(|| reader.facts().map(owned)).transpose()?,
        frames: whole(Kind::Frames).then(|| reader.frames().map(owned)).transpose()?,
        units: whole(Kind::Units)
            .then(|| reader.units().map(|units| UnitList { units: units.into_iter().map(owned).collect() }))
            .transpose()?,
        functions: functions.map(Iterator::collect).transpose()?,
    })
}

/// One function's rows from each chosen section.
fn function(reader: &Reader, selection: &Selection, func: FuncId) -> Result<Value, Damage> {
    let ast = reader.ast()?;
    let mut rows = json!({ "id": func, "name": ast.func_name(func), "symbol": ast.name(ast.funcs[func].symbol) });
    for &kind in &selection.sections {
        rows[super::name(kind)] = match kind {
            Kind::Ast => json!({ "func": ast.funcs[func], "body": owned::<FuncBody>(&ast.bodies[func]) }),
            Kind::Placements => {
                let plan = &reader.placements()?.built;
                let own = plan.funcs[func];
                let (outlets, safepoints) = (plan.outlets(own.outlets), &plan.safepoints[own.safepoints.range()]);
                json!({ "plan": own, "uses": plan.uses_of(func), "outlets": outlets, "safepoints": safepoints })
            }
            Kind::Facts => {
                let facts = reader.facts()?;
                json!({ "func": facts.funcs[func], "notes": facts.notes_of(func) })
            }
            Kind::Frames => {
                let frames = reader.frames()?;
                json!({
                    "calls": frames.calls_by(func),
                    "reach": frames.reach[func],
                    "sites": Vec::from_iter(frames.sites.iter().filter(|site| site.func == func)),
                    "findings": Vec::from_iter(frames.findings.iter().filter(|finding| finding.func == func)),
                })
            }
            Kind::Units => continue,
        };
    }
    Ok(rows)
}

fn owned<T>(archived: &impl rkyv::Deserialize<T, HighDeserializer<Panic>>) -> T {
    rkyv::deserialize(archived).always_ok()
}
