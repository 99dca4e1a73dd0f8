//! Short programs that could tell where something is stored: views after pushes, saved games that share records with
//! module-level data, and deep recursion.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    // Under stress each poll reads the whole stack, so those runs stay shallow, and print the same.
    shared: "function depth(n: int) -> int {\nif getenv(\"FENCE_GC_STRESS\") == \"1\" { return n }\nreturn n * 1500\n}\n",
    program: include_str!("storage.ludic"),
    rules: &[("<S>", STATEMENTS), ("<L>", LISTS), ("<M>", MOVERS), ("<N>", COUNTS)],
    stops: &[],
};

const STATEMENTS: &[&str] = &[
    "part = view(xs, 0, 1)\npush(xs, n)\nxs[0] += 1\nprint(part[0])",
    "part = view(xs, len(xs) - 1, 1)\nfor i# in 0 .. <N> { push(xs, i#) }\npart[0] += 100\nprint(sum$(xs))",
    "if n >= 0 {\nlet l# = <L>\nlet v# = view(l#, 0, 1)\nfor i# in 0 .. <N> {\npush(l#, i#)\nl#[0] += 1\n}\nprint(v#[0])\n}",
    "if n >= 0 {\nlet l# = new []int\nfor i# in 0 .. <N> * 3 { push(l#, i# * n) }\nfor k# in 0 .. <N> { if k# % 3 != n { push(l#, k#) } }\n\
     let v# = view(l#, 0, 1)\nfor j# in 0 .. 600 {\npush(l#, j#)\nl#[0] += 1\n}\nprint(v#[0] + sum$(l#))\n}",
    "xs = <L>",
    "push(part, n)\npart[0] += 1",
    "List.insert(xs, 0, n)\nprint(part[0])",
    "if len(xs) > 1 { List.pop(xs) }",
    "yard.kept = <L>",
    "move$(<M>, n % 2)",
    "yard.mark = <M>.pos",
    "save(); move$(<M>, n % 2); load(); move$(<M>, 7)",
    "move$(HERO$, 5)\nyard.mark = HERO$.pos\nsave()\nmove$(HERO$, 5)\nload()\n<S>\nmove$(HERO$, 7)",
    "if n == 1 {\n<S>\n<S>\n}",
    "print(len(story$(<N>)))",
    "if n == 2 { print(dive$(depth(<N>))) }",
    "if n == 2 { print(dive$(depth(<N>))) }\n<S>",
];
const LISTS: &[&str] = &["[n]", "[1, 2, 3]", "words(5)", "xs", "yard.kept", "upto$(<N>)", "keep(<L>)"];
const MOVERS: &[&str] = &["HERO$", "HERO$", "yard.mover"];
const COUNTS: &[&str] = &["1", "3", "7", "9", "20", "140"];
