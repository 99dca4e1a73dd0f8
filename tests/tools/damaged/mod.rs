//! An artifact comes back as it was written, and a damaged one is refused with its reason and never with a panic.

mod stages;

use std::sync::LazyLock;

use fence_schema::ast::{FuncId, LocalId, Op, Program, TypeId, Value};
use fence_schema::container::{Artifact, Content, Damage, Kind, MAGIC};
use fence_schema::facts::{Fact, Note, ProgramFacts};
use fence_schema::optimisation::Optimisation;
use fence_schema::options::{FenceMode, Options, Place};
use fence_schema::placement::{Home, Keep, Plans, ProgramPlan, Use};
use fence_schema::table::{Run, U32};
use fence_schema::units::UnitList;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rkyv::rancor::Panic;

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
    rkyv::deserialize::<_, Panic>(artifact.open().ast().unwrap()).unwrap()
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
        prop_assert!(bytes_of(&read) == bytes && program_of(&read) == program);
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
        let is_length_of_header = (12..16).any(|offset| at >= offset && bytes[at - offset..].starts_with(&MAGIC));
        let named = match at {
            0..8 => matches!(refusal, Some(Damage::Foreign)),
            8..12 => matches!(refusal, Some(Damage::Version(_))),
            // A header that claims to be longer than the file cannot be told from a cut.
            _ if is_length_of_header => matches!(refusal, Some(Damage::Cut | Damage::Changed(_))),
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

/// The sample as `fence-escape` would hand it on if it had made these mistakes.
fn misplaced(edit: impl FnOnce(&mut ProgramPlan, &mut ProgramFacts)) -> Artifact {
    let reader = SAMPLES[1].open();
    let mut plans = rkyv::deserialize::<Plans, Panic>(reader.placements().unwrap()).unwrap();
    let mut facts = rkyv::deserialize::<ProgramFacts, Panic>(reader.facts().unwrap()).unwrap();
    edit(&mut plans.built, &mut facts);
    let mut artifact = SAMPLES[0].clone();
    [plans.to_section(), facts.to_section()].into_iter().try_for_each(|section| artifact.append(section)).unwrap();
    artifact
}

#[test]
fn a_plan_that_would_corrupt_memory_is_refused() {
    fn rehome(plan: &mut ProgramPlan, from: Home, home: Home, keep: Keep) {
        plan.uses.rows.iter_mut().filter(|own| own.home == from).for_each(|own| *own = Use { home, keep, ..*own });
    }
    type Edit = fn(&mut ProgramPlan);
    let edits: [(Edit, &str); 6] = [
        (|plan| rehome(plan, Home::Heap, Home::Stack, Keep::Kept), "a home that it cannot have"),
        (|plan| rehome(plan, Home::Heap, Home::Frame, Keep::Local), "outlives its home"),
        (|plan| rehome(plan, Home::Caller(0), Home::Frame, Keep::Local), "outlives its home"),
        (|plan| plan.funcs.rows.iter_mut().for_each(|func| func.owning = Run::EMPTY), "outlives its loop turn"),
        (|plan| plan.safepoints.iter_mut().for_each(|point| point.roots = Run::EMPTY), "not among its roots"),
        (|plan| plan.safepoints.iter_mut().for_each(|point| point.poll = true), "is no safepoint"),
    ];
    for (edit, why) in edits {
        refused(&misplaced(|plan, _| edit(plan)), &["fence-frame", "fence-emit"], why);
    }
}

#[test]
fn a_false_fact_is_refused() {
    let why = |artifact: Artifact| artifact.open().facts().err().map(|damage| damage.to_string()).unwrap_or_default();
    type Edit = fn(&mut ProgramFacts);
    let edits: [(Edit, &str); 10] = [
        (|facts| facts.emitted.clone_from(&facts.callbacks), "what it names is not emitted"),
        (|facts| facts.declares = false, "the survey has missed"),
        (|facts| facts.never_null.rows[2..].fill(true), "may be null"),
        (|facts| facts.types[TypeId::BYTE].lone = true, "no state"),
        (|facts| facts.types[TypeId::STRING].readable = true, "cannot be read early"),
        (|facts| facts.types[TypeId::INT].raw = true, "has alias classes"),
        (|facts| facts.funcs[facts.callbacks[0]].appends = true, "cannot append"),
        (|facts| facts.funcs[facts.callbacks[0]].unrolled = 1, "cannot be unrolled"),
        (|facts| facts.funcs[facts.callbacks[0]].takes_code = true, "takes code"),
        (|facts| facts.funcs[facts.callbacks[0]].small_host = true, "takes no code"),
    ];
    for (edit, wanted) in edits {
        let found = why(misplaced(|_, facts| edit(facts)));
        assert!(found.contains(wanted), "{wanted}: {found}");
    }

    let (first, next) = (Value::of(0), Value::of(1));
    let untrue = [
        Fact::Remade(first),
        Fact::OffHeap,
        Fact::Unnamed,
        Fact::Uncapped,
        Fact::Streamed { appending: false, into: next, part: U32::of(0) },
        Fact::Recycles(Home::Heap),
        Fact::BaseCase(true),
        Fact::Filters(next),
        Fact::FollowsLink,
        Fact::Rolled,
        Fact::PollsLate,
        Fact::Sifts { has: next, present: true },
        Fact::Tallies { counter: LocalId::of(0), end: next },
        Fact::Dense(next),
        Fact::Grows(LocalId::of(0)),
        Fact::Settles,
        Fact::InlinesCall,
        Fact::Packs,
        Fact::Recalled,
        Fact::Passes,
        Fact::PassesOn,
        Fact::Rewinds,
        Fact::KeyOf(next),
        Fact::Unsettles(first),
        Fact::Steady { first, call: first },
    ];
    for fact in untrue {
        let found = why(misplaced(|_, facts| facts.notes = vec![Note { func: facts.callbacks[0], inst: first, fact }]));
        assert!(found.contains(&format!("`{}` does not hold", fact.optimisation().name())), "{fact:?}: {found}");
    }

    let ast = SAMPLES[1].open().ast().unwrap();
    let late = why(misplaced(|_, facts| {
        let func = facts.funcs.ids().find(|&func| facts.funcs[func].counts).unwrap();
        let recurs = ast.bodies[func].code.iter().find(|(_, inst)| matches!(inst.op, Op::Call(own, _) if own == func));
        facts.funcs[func].has_leaves = true;
        facts.notes = vec![Note { func, inst: Value::of(recurs.unwrap().0.get() + 1), fact: Fact::PassesOn }];
    }));
    assert!(late.contains("passes on too late"), "{late}");

    let mut switched_off = SAMPLES[1].clone();
    switched_off.options.without = vec![Optimisation::Nulls];
    assert!(why(switched_off).contains("`nulls`, which this build does not use"));
}

#[test]
fn a_section_that_holds_no_tables_is_refused() {
    let readers = [
        (Kind::Ast, 0, "fence-escape"),
        (Kind::Placements, 1, "fence-frame"),
        (Kind::Facts, 2, "fence-emit"),
        (Kind::Frames, 2, "fence-emit"),
    ];
    for (kind, stage, command) in readers {
        let mut artifact = SAMPLES[stage].clone();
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

#[test]
fn a_large_artifact_that_is_passed_on_early_is_the_same_and_is_checked_as_well() {
    let function = |n| format!("function f{n}(a: int) -> int {{ return a{} }}\n", " * 3 + a".repeat(100));
    let functions: String = (0..240).map(function).collect();
    let project = Project::of(&format!("program Large {{\n{functions}entry {{ print(f7(0)) }}\n}}\n"));
    let by_files = "fence-parse main.ludic -o ast && fence-escape ast -o placed && fence-frame placed -o framed";
    project.shell(&format!("{by_files} && fence-escape ast | fence-frame | cmp - framed")).succeeds();
    assert!(project.bytes("ast").len() > 1 << 20);
    project.fence("run main.ludic --debug").prints("0\n");

    project.shell("fence-frame framed > out").exits(1).stderr_has("out of order");
    project.shell("head -c -1 placed | fence-frame > out").exits(1).stderr_has("cut short");
    assert!(project.bytes("out").is_empty());
}

#[test]
fn a_stage_does_not_verify_again_but_a_dump_does() {
    // The options are not part of a section, so changing them leaves the mark on the facts.
    let mut artifact = SAMPLES[1].clone();
    artifact.open().facts().unwrap();
    artifact.options.without = vec![Optimisation::Nulls];
    let artifact = Artifact::read(&bytes_of(&artifact)[..]).unwrap();
    assert!(artifact.open_trusting().facts().is_ok() && artifact.open().facts().is_err());
}
