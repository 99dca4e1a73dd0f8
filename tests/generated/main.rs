//! Placement is invisible: a generated program prints the same, and gets the same verdicts from the fence, however it
//! is built and however often the collector runs.
//!
//! `FENCE_PROGRAMS` says how many programs each test tries, and `FENCE_SEED` which.

#[path = "../common/mod.rs"]
pub mod common;
mod editing;
mod expression;
mod grammar;
mod inline_records;
mod leaves;
mod literals;
mod lookups;
mod numbers;
mod phrase;
mod program;
mod queries;
mod recycling;
mod results;
mod scratch;
mod shortcuts;
mod sketch;
mod statement;
mod steady_calls;
mod storage;
mod stretches;
mod tables;
mod text;
mod trial;
mod types;
mod workers;

use std::collections::BTreeMap;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use grammar::Grammar;
use trial::{Failure, Pack, modes};

const PROGRAMS_IN_A_PACK: usize = 40;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

fn runner(seed: usize) -> TestRunner {
    let max_shrink_iters = setting("PROPTEST_MAX_SHRINK_ITERS", 200) as u32;
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed as u64), max_shrink_iters, ..Config::default() })
}

#[test]
fn placement_is_invisible() {
    let (programs, seed) = (setting("FENCE_PROGRAMS", PROGRAMS_IN_A_PACK), setting("FENCE_SEED", 1));
    let mut runner = runner(seed);
    let (mut sites, mut leaking) = (BTreeMap::new(), 0);
    for done in (0..programs).step_by(PROGRAMS_IN_A_PACK) {
        let count = PROGRAMS_IN_A_PACK.min(programs - done);
        let trees: Vec<_> = (0..count).map(|_| sketch::sketch().new_tree(&mut runner).unwrap()).collect();
        let mut pack = Pack::new(&Vec::from_iter(trees.iter().map(ValueTree::current)));
        match pack.compare(&modes()) {
            Ok(count) => leaking += count,
            Err(failure) => {
                panic!("seed {seed}, after {done} programs: {}", shrink(&mut runner, trees, failure, Pack::new))
            }
        }
        pack.count_sites(&mut sites);
        println!("{} programs pass, {leaking} with bad frames; sites: {sites:?}", done + count);
    }

    // Programs that put everything on the heap, or that all leak, would prove little.
    let all: usize = sites.values().sum();
    for placement in ["stack", "frame", "heap"] {
        assert!(sites[placement] * 10 > all, "under a tenth of the sites are {placement}");
    }
    assert!((1..programs).contains(&leaking));
}

#[test]
fn short_cuts_are_invisible() {
    try_short_programs(&shortcuts::GRAMMAR);
}

#[test]
fn loops_and_floats_give_the_same_when_optimised() {
    try_short_programs(&numbers::GRAMMAR);
}

#[test]
fn views_saves_and_deep_recursion_give_the_same_wherever_things_live() {
    try_short_programs(&storage::GRAMMAR);
}

#[test]
fn work_gives_the_same_on_every_core_as_in_order() {
    try_short_programs(&workers::GRAMMAR);
}

#[test]
fn queries_visit_the_same_entities_when_optimised() {
    try_short_programs(&queries::GRAMMAR);
}

#[test]
fn strings_that_grow_and_literal_keys_give_the_same_when_optimised() {
    try_short_programs(&text::GRAMMAR);
}

#[test]
fn loops_along_slices_give_the_same_in_stretches() {
    try_short_programs(&stretches::GRAMMAR);
}

#[test]
fn records_give_the_same_when_their_slices_hold_them_inline() {
    try_short_programs(&inline_records::GRAMMAR);
}

#[test]
fn records_give_the_same_when_they_are_written_over() {
    try_short_programs(&recycling::GRAMMAR);
}

#[test]
fn strings_compare_the_same_when_they_may_be_literals() {
    try_short_programs(&literals::GRAMMAR);
}

#[test]
fn recursions_give_the_same_when_their_leaves_are_inlined() {
    try_short_programs(&leaves::GRAMMAR);
}

#[test]
fn results_give_the_same_when_callers_lend_them_stack() {
    try_short_programs(&results::GRAMMAR);
}

#[test]
fn lookups_give_the_same_when_they_share_a_search() {
    try_short_programs(&lookups::GRAMMAR);
}

#[test]
fn module_level_lists_give_the_same_when_read_from_constants() {
    try_short_programs(&tables::GRAMMAR);
}

#[test]
fn scratch_gives_the_same_when_the_arena_is_rewound() {
    try_short_programs(&scratch::GRAMMAR);
}

#[test]
fn calls_give_the_same_when_a_loop_makes_them_once() {
    try_short_programs(&steady_calls::GRAMMAR);
}

fn try_short_programs(grammar: &'static Grammar) {
    let pack_of = |programs: &[Vec<u32>]| Pack::of_short(grammar, programs);
    let (programs, seed) = (setting("FENCE_PROGRAMS", PROGRAMS_IN_A_PACK), setting("FENCE_SEED", 1));
    let mut runner = runner(seed);
    for done in (0..programs).step_by(PROGRAMS_IN_A_PACK) {
        let count = PROGRAMS_IN_A_PACK.min(programs - done);
        let trees: Vec<_> = (0..count).map(|_| grammar::program().new_tree(&mut runner).unwrap()).collect();
        let mut pack = pack_of(&Vec::from_iter(trees.iter().map(ValueTree::current)));
        if let Err(failure) = pack.compare(&modes()) {
            panic!("seed {seed}, after {done} programs: {}", shrink(&mut runner, trees, failure, pack_of));
        }
        println!("{} short programs pass", done + count);
    }
}

/// The smallest program that fails alone as the pack did.
fn shrink<T: ValueTree>(
    runner: &mut TestRunner,
    trees: Vec<T>,
    failure: Failure,
    pack: impl Fn(&[T::Value]) -> Pack,
) -> String {
    let Failure { program, mode, why } = failure;
    let whole = pack(&Vec::from_iter(trees.iter().map(ValueTree::current))).source;
    let alone = |one| pack(&[one]).compare(&[mode]).map(drop).map_err(|failure| TestCaseError::fail(failure.why));
    for (_, tree) in trees.into_iter().enumerate().filter(|&(index, _)| program.is_none_or(|program| program == index))
    {
        if let Err(TestError::Fail(why, smallest)) = runner.run_one(tree, alone) {
            return format!("under {mode:?}, {why}\n\n{}", pack(&[smallest]).source);
        }
    }
    format!("under {mode:?}, program {program:?} fails only among others: {why}\n\n{whole}")
}
