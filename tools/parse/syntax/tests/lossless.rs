//! Tokens and trivia give back the source, whatever it is. `PROPTEST_CASES` makes a run longer.

mod promises;

use fence_syntax::Dialect;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const PIECES: &[&str] = &[
    " ",
    "\n",
    "\n  ",
    "\r\n",
    "\r",
    "\t",
    "# note",
    "\u{feff}",
    "\"",
    "'",
    "`",
    "\\",
    "{",
    "}",
    "{{",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    ">>",
    ",",
    ":",
    ";",
    "=",
    "=>",
    "->",
    "..",
    ".",
    "@",
    "&&",
    "-",
    "é",
    "“",
    "k",
    "x",
    "0",
    "0x",
    "1.5",
    "99999999999999999999",
    "program P {",
    "function f(",
    "namespace N {",
    "property R {",
    "scene S {",
    "entry {",
    "let ",
    "if ",
    "else ",
    "match ",
    "fn(",
    "new ",
    "try ",
];

const GAME: &[u8] = include_bytes!("../../prelude/game.ludic");

fn holds_for(source: &[u8]) {
    for dialect in [Dialect::Program, Dialect::Prelude, Dialect::Resource] {
        promises::hold(source, dialect);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn of_any_bytes(source in vec(any::<u8>(), 0..200)) {
        holds_for(&source);
    }

    #[test]
    fn of_any_pieces_of_ludic(pieces in vec(select(PIECES), 0..80)) {
        holds_for(pieces.concat().as_bytes());
    }

    #[test]
    fn of_a_real_file_that_is_being_edited(at in any::<Index>(), cut in 0..40usize, typed in select(PIECES)) {
        let at = at.index(GAME.len());
        promises::hold(&[&GAME[..at], typed.as_bytes(), &GAME[GAME.len().min(at + cut)..]].concat(), Dialect::Prelude);
    }
}
