//! Short programs that read module-level lists: in and out of range, and while other names change some of them.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("tables.ludic"),
    rules: &[("<S>", STATEMENTS), ("<C>", CHANGES), ("<I>", INTEGERS), ("<X>", INDICES), ("<R>", RANGES)],
    stops: &["index out of range"],
};

const STATEMENTS: &[&str] = &[
    "sum = sum * 31 + len(NAMES$[n])",
    "sum = sum * 31 + <I>",
    "for i in <R> { sum = sum * 31 + <I> }",
    "for i in <R> {\nif <I> > 2 { continue }\n<S>\n}",
    "for i in <R> {\n<S>\nif <I> < 0 { break }\n}",
    "for i in <R> {\nlet step# = moves$[i]\n<S>\nyard.sum += step#.x - step#.y\n}",
    "for i in <R> {\nsum += COSTS$[i]\ni += int(FLAGS$[i])\n}",
    "let kept# = new []int\nfor i in <R> { if <I> > 0 { push(kept#, COSTS$[i]) } }\nsum += len(kept#)",
    "print(`{NAMES$[<X>]} {STEPS$[<X>].name} {REALS$[<X>]} {STEPS$[<X>].wide}`)",
    "if n == 1 {\n<C>\n}",
    "<C>\n<S>",
];
const CHANGES: &[&str] = &[
    "lengthen$(turns$)",
    "let other# = turns$\nlengthen$(other#)",
    "hold$(yard, turns$)\nyard.numbers[0] += 1",
    "shove$(moves$[<X>])",
    "let moved# = moves$[<X>]\nshove$(moved#)",
    "var chosen# = moves$[0]\nif n > 0 { chosen# = moves$[n] }\nshove$(chosen#)",
    "shove$(GOALS$[0].step)",
    "aim$(yard.goal, moves$[n])\nyard.goal.step.y -= 7",
    "let own# = new Step$\nown#.x = sum\nsum += across$(own#)",
];
const INTEGERS: &[&str] = &[
    "COSTS$[i]",
    "COSTS$[<X>]",
    "turns$[<X>]",
    "len(turns$)",
    "int(FLAGS$[<X>])",
    "int(REALS$[<X>] * 8.0)",
    "int(NAMES$[<X>] == \"a\")",
    "STEPS$[<X>].x",
    "STEPS$[<X>].small",
    "int(STEPS$[<X>].shut)",
    "moves$[<X>].x",
    "moves$[<X>].y",
    "across$(STEPS$[<X>])",
    "GOALS$[n & 1].step.x",
    "(<I> - <I>)",
];
const INDICES: &[&str] = &["i", "i", "i", "i", "i", "n", "2", "3 - i", "sum & 3", "long(i)", "i + n / 2", "i - n / 2"];
const RANGES: &[&str] = &["0 .. 4", "0 .. len(STEPS$)", "1 .. len(moves$)", "n .. 4", "0 .. 1", "0 .. len(COSTS$) - 1"];
