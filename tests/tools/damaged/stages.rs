//! The stages and the views in one process, for tests and fuzz targets that try many inputs.

use std::io::sink;
use std::path::Path;

use fence_parse::{Outcome, Request};
use fence_schema::container::{Artifact, Content, Damage, Kind};
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_views::{deps, dump, explain, report};

/// The first section of each stage that hands an artifact to the next, in order.
pub const KINDS: [Kind; 3] = [Kind::Ast, Kind::Placements, Kind::Frames];

/// None if the program has errors.
pub fn parse(file: &Path, options: Options) -> Option<Artifact> {
    let Outcome { program, summary, .. } = fence_parse::compile(Request::new(file, options), &mut Meter::default());
    Some(Artifact::new(summary.options, &program?))
}

/// Runs the stage that adds `kind`, unless it has run. Panics if that stage accepts its input and breaks its contract.
pub fn extend(artifact: &mut Artifact, kind: Kind) -> Result<(), Damage> {
    let (input, meter) = (artifact.open(), &mut Meter::default());
    if artifact.has(kind) {
        return Ok(());
    }
    if kind == Kind::Placements {
        fence_escape::analyse(input.ast()?, input.options(), meter, |_| ())
            .into_iter()
            .try_for_each(|own| artifact.append(own))?;
        artifact.open().facts().unwrap();
    } else {
        artifact.append(fence_frame::analyse(input.ast()?, input.placements()?, meter).to_section())?;
        artifact.open().frames().unwrap();
    }
    Ok(())
}

/// Runs every stage that is left, and every view.
pub fn finish(mut artifact: Artifact) -> Result<(), Damage> {
    KINDS.into_iter().try_for_each(|kind| extend(&mut artifact, kind))?;
    let (reader, meter) = (artifact.open(), &mut Meter::default());
    fence_emit::module(fence_emit::Input::read(&reader)?, meter, &mut sink()).unwrap();
    fence_emit::units(fence_emit::Input::read(&reader)?, meter, &mut sink()).unwrap();
    dump::run(&artifact, &dump::Args::default(), &mut sink()).unwrap();
    explain::run(&reader, &explain::Args::default(), &explain::Focus::default(), &mut sink()).unwrap();
    deps::run(&reader, &Default::default(), &deps::Args { memory: true, ..deps::Args::default() }, &mut sink())
        .unwrap();
    report::run(&reader, &report::Args::default(), &mut sink()).unwrap();
    Ok(())
}

/// A small program after each stage: one artifact for each of [`KINDS`].
pub fn samples() -> [Artifact; 3] {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sample.ludic");
    std::fs::write(&file, include_str!("sample.ludic")).unwrap();
    let mut artifact = parse(&file, Options { headless: true, ..Options::default() }).unwrap();
    KINDS.map(|kind| {
        extend(&mut artifact, kind).unwrap();
        artifact.clone()
    })
}

/// The artifact with bytes of its newest stage's sections changed, and a checksum to match. Offsets wrap around.
pub fn forged(artifact: &Artifact, edits: impl IntoIterator<Item = (usize, u8)>) -> Artifact {
    let mut forged = artifact.clone();
    let newest = artifact.entries().last().unwrap().kind.stage();
    let kinds: Vec<Kind> = artifact.entries().map(|entry| entry.kind).filter(|kind| kind.stage() == newest).collect();
    for (at, byte) in edits {
        forged.forge(kinds[at % kinds.len()], |bytes| bytes[at / kinds.len() % bytes.len()] = byte);
    }
    forged
}
