//! Short recursive functions with many ways out, and with effects before, between and after their tests.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("leaves.ludic"),
    rules: &[("<S>", STATEMENTS), ("<E>", EFFECTS), ("<C>", CONDITIONS), ("<N>", NUMBERS)],
    stops: &["index out of range"],
};

const STATEMENTS: &[&str] = &[
    "if <C> { return <N> }",
    "if <C> {\n<E>\nreturn <N> }",
    "if <C> {\n<S>\n}",
    "if <C> {\n<S>\n} else {\n<S>\n}",
    "if <C> {\n<E>\n} else if <C> { return <N> }",
    "if <C> { push(seen, n) }",
    "match node {\nCount$(a#) => return a# + <N>\nName$(_) => {\n<S>\n}\n_ => {\n<S>\n}\n}",
    "match node {\nPair$(a#, b#) => return visit$(yard, a#, n + 1, seen) - visit$(yard, b#, n, seen)\n_ => {\n<E>\n}\n}",
    "match node {\nName$(a#) => {\n<E>\nsum += len(a#) }\nWrap$(a#) => sum += visit$(yard, a#, <N>, seen)\n_ => { }\n}",
    "match node {\nWrap$(a#) => return again$(yard, a#, n, seen)\nName$(a#) => return Dict.get(yard.names, a#)\n_ => { }\n}",
    "sum += <N>",
    "n = <N>",
    "<E>",
];
const EFFECTS: &[&str] = &[
    "yard.steps += 1",
    "push(seen, n)",
    "yard.last = `{n}:{sum}`",
    "yard.kept = Pair$(Count$(n), node)",
    "Dict.set(yard.names, \"b\", Dict.get(yard.names, \"b\") + <N>)",
    "sum += len([n, sum])",
    "for k# in 0 .. 2 { yard.steps += k# }",
    "sum = sum * 3 + 1",
];
const CONDITIONS: &[&str] = &["n % 3 == 0", "is_odd$(<N>)", "<C> or <C>", "<C> and not (<C>)", "yard.steps % 4 == 1"];
const NUMBERS: &[&str] = &["n", "sum", "2", "yard.steps", "len(seen)", "step$(yard)", "<N> + <N>", "SIZES$[n & 7]"];
