//! An artifact comes back as it was written, and a damaged one is refused with its reason and never with a panic.

mod stages;

use std::sync::LazyLock;

use fence_schema::ast::{FuncId, Op, Program, TypeId, Value};
use fence_schema::container::{Artifact, Damage, Kind, MAGIC};
use fence_schema::options::{FenceMode, Options, Place};
use fence_schema::placement::Home;
use fence_schema::units::UnitList;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::common::Project;
use stages::{finish, forged};

static SAMPLES: LazyLock<[Artifact; 3]> = LazyLock::new(stages::samples);

/// `PROPTEST_CASES` makes the run longer.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn bytes_of(artifact: &Artifact) -> Vec<u8> {
    let mut bytes = Vec::new();
    artifact.write(&mut bytes).unwrap();
    bytes
}

fn options() -> impl Strategy<Value = Options> {
    let fence = proptest::option::of(select(&[FenceMode::Off, FenceMode::Count, FenceMode::Warn, FenceMode::Fail]));
    (any::<[bool; 3]>(), fence, any::<Option<i32>>(), any::<Option<String>>(), vec(".*", 0..3)).prop_map(
        |([headless, dev, heap], fence, fence_warm, title, link)| {
            let place = if heap { Place::Heap } else { Place::Auto };
            let link = link.into_iter().map(Into::into).collect();
            Options { headless, dev, place, fence, fence_warm, title, link, ..Options::default() }
        },
    )
}

fn program_of(artifact: &Artifact) -> Program {
    rkyv::deserialize::<_, rkyv::rancor::Panic>(artifact.open().ast().unwrap()).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_artifact_comes_back_as_it_was_written(
        options in options(),
        names in vec(".*", 0..5),
        texts in vec(vec(1..=u8::MAX, 0..40), 0..5),
    ) {
        let mut program = program_of(&SAMPLES[0]);
        program.names.rows.extend(names);
        program.texts.rows.extend(texts);
        let bytes = bytes_of(&Artifact::new(options.clone(), &program));
        let read = Artifact::read(&bytes[..]).unwrap();
        prop_assert_eq!(&read.options, &options);
        prop_assert!(program_of(&read) == program && bytes_of(&read) == bytes);
    }

    #[test]
    fn a_cut_is_called_a_cut(stage in 0..3usize, at in prop_oneof![0..100usize, any::<usize>()]) {
        let bytes = bytes_of(&SAMPLES[stage]);
        let refusal = Artifact::read(&bytes[..1 + at % (bytes.len() - 1)]).err();
        prop_assert!(matches!(refusal, Some(Damage::Cut)), "{refusal:?}");
    }

    #[test]
    fn any_changed_byte_is_noticed(stage in 0..3usize, at in prop_oneof![0..100usize, any::<usize>()], flip in 1..=u8::MAX) {
        let mut bytes = bytes_of(&SAMPLES[stage]);
        let at = at % bytes.len();
        bytes[at] ^= flip;
        let refusal = Artifact::read(&bytes[..]).err();
        let named = match at {
            0..8 => matches!(refusal, Some(Damage::Foreign)),
            8..12 => matches!(refusal, Some(Damage::Version(_))),
            // A table that claims to be longer than the file cannot be told from a cut.
            12..16 => matches!(refusal, Some(Damage::Cut | Damage::Changed(_))),
            _ => matches!(refusal, Some(Damage::Changed(_))),
        };
        prop_assert!(named, "{refusal:?}");
    }

    #[test]
    fn other_bytes_are_foreign(bytes in vec(any::<u8>(), 1..200)) {
        prop_assume!(bytes[0] != MAGIC[0]);
        prop_assert!(matches!(Artifact::read(&bytes[..]), Err(Damage::Foreign)));
    }

    /// Small numbers are the likeliest to be ids that exist.
    #[test]
    fn a_forged_section_breaks_its_contract_or_goes_through_every_stage(
        stage in 0..3usize,
        edits in vec((any::<usize>(), prop_oneof![0..12u8, any::<u8>()]), 1..3),
    ) {
        let outcome = finish(forged(&SAMPLES[stage], edits));
        prop_assert!(matches!(outcome, Ok(()) | Err(Damage::Contract(..))), "{outcome:?}");
    }
}

#[test]
fn the_samples_go_through_every_stage() {
    SAMPLES.iter().for_each(|sample| finish(sample.clone()).unwrap());
}

/// Each command that reads the artifact exits with status 1, gives the reason, and writes nothing.
#[track_caller]
fn refused(artifact: &Artifact, commands: &[&str], why: &str) {
    let project = Project::empty();
    project.write("in", bytes_of(artifact));
    for command in commands {
        project.shell(&format!("{command} in -o out")).exits(1).stderr_has(why).lacks("panicked");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn a_program_that_breaks_its_contract_is_refused_by_every_stage() {
    type Edit = fn(&mut Program);
    let edits: [(Edit, &str); 5] = [
        (|program| program.main = FuncId::of(9999), "past the end"),
        (|program| program.bodies.rows.truncate(1), "not every function has a body"),
        (|program| program.texts.rows.push(vec![0]), "zero byte"),
        (|program| program.bodies[program.main].code.rows[0].op = Op::Len(Value::of(5)), "not a value in scope"),
        (|program| program.funcs[program.main].result = TypeId::STRING, "`main` has the wrong signature"),
    ];
    for (edit, why) in edits {
        let mut program = program_of(&SAMPLES[0]);
        edit(&mut program);
        refused(&Artifact::new(Options::default(), &program), &["fence-escape", "fence-frame", "fence-emit"], why);
    }
}

#[test]
fn a_plan_that_puts_a_kept_object_on_the_stack_is_refused() {
    let mut plans = fence_escape::place(SAMPLES[0].open().ast().unwrap(), &Options::default(), &mut Default::default());
    plans.built.uses.rows.iter_mut().filter(|own| own.home == Home::Heap).for_each(|own| own.home = Home::Stack);
    let mut artifact = SAMPLES[0].clone();
    artifact.append(fence_schema::container::Content::to_section(&plans)).unwrap();
    refused(&artifact, &["fence-frame", "fence-emit"], "breaks the contract of fence-escape");
}

#[test]
fn a_section_that_holds_no_tables_is_refused() {
    for (kind, command) in stages::KINDS.into_iter().zip(["fence-escape", "fence-frame", "fence-emit"]) {
        let mut artifact = SAMPLES[kind as usize].clone();
        artifact.forge(kind, |bytes| bytes.fill(0x7f));
        refused(&artifact, &[command], &format!("breaks the contract of {}", kind.stage()));
    }
}

#[test]
fn an_artifact_from_the_end_of_the_pipeline_is_out_of_order() {
    refused(&SAMPLES[2], &["fence-escape", "fence-frame"], "out of order");
    let units = Artifact::new(Options::default(), &UnitList::default());
    refused(&units, &["fence-escape", "fence-frame", "fence-emit"], Kind::Ast.stage());
}
