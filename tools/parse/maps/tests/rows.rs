//! The reader, on a sound file and on edits of it.

mod promise;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const SOUND: &[u8] = include_bytes!("../../../../fuzz/seeds/map_table/rows.lres");
const WORDS: &[&str] =
    &["", "{", "}", "[", "]", ",", "\n", "\"", "-", "null", "n: 1 ", "9999999999", "fn ", "\0", "é", "."];

#[test]
fn a_sound_file_is_read_and_deep_nesting_is_refused() {
    assert!(promise::holds(SOUND));
    let deep = format!("a {{ {} }}", "kids: [{ ".repeat(100_000));
    let refuse = move || assert!(!promise::holds(deep.as_bytes()));
    std::thread::Builder::new().stack_size(64 << 20).spawn(refuse).unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_edit_gives_faults_or_items_that_follow_the_layout(
        edits in prop::collection::vec((any::<Index>(), 0..6usize, select(WORDS)), 1..4),
    ) {
        let mut file = SOUND.to_vec();
        for (at, cut, word) in edits {
            let at = at.index(file.len());
            file.splice(at..file.len().min(at + cut), word.bytes());
        }
        promise::holds(&file);
    }
}
