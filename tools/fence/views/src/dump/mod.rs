//! `fence dump`: any artifact as text or JSON, whole, by section or by function.

mod code;
mod facts;
mod json;
mod text;

use std::io::Write;

use clap::ValueEnum;
use fence_schema::ast::{Ast, FuncId};
use fence_schema::container::{Artifact, Kind};

use crate::{Error, write_json};

#[derive(clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print only this section; may repeat
    #[arg(long, value_name = "SECTION")]
    pub section: Vec<Kind>,
    /// Print only the functions with this name or symbol
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Check each section against its stage's contract, and print only the verdict
    #[arg(long, conflicts_with_all = ["json", "function"])]
    pub verify: bool,
}

/// What to print.
struct Selection {
    sections: Vec<Kind>,
    /// None for the whole of each section.
    funcs: Option<Vec<FuncId>>,
}

pub fn run(artifact: &Artifact, args: &Args, out: &mut dyn Write) -> Result<(), Error> {
    let reader = artifact.open();
    let mut sections = args.section.clone();
    if sections.is_empty() {
        sections.extend(artifact.entries().map(|entry| entry.kind));
        sections.dedup();
    }
    // Nothing is printed of an artifact that would fail half way.
    sections.iter().try_for_each(|&kind| reader.verify(kind))?;
    if args.verify {
        let verdict = |&kind: &Kind| writeln!(out, "{}: keeps the contract of {}", name(kind), kind.stage());
        return Ok(sections.iter().try_for_each(verdict)?);
    }
    let funcs = args.function.as_deref().map(|name| functions(reader.ast()?, name)).transpose()?;
    let selection = Selection { sections, funcs };
    if args.json {
        return Ok(write_json(out, &json::document(artifact, &reader, &selection)?)?);
    }
    text::write(artifact, &reader, &selection, out)
}

fn name(kind: Kind) -> String {
    kind.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn functions(ast: &Ast, name: &str) -> Result<Vec<FuncId>, Error> {
    let named = ast.funcs.iter().filter(|(_, func)| [func.name, func.symbol].iter().any(|&own| ast.name(own) == name));
    let funcs: Vec<FuncId> = named.map(|(id, _)| id).collect();
    if funcs.is_empty() { Err(Error::Missing(format!("this artifact has no function `{name}`"))) } else { Ok(funcs) }
}
