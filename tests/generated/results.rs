//! Short recursions and closures that return small values, which may or may not be all that a call makes for its caller.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("results.ludic"),
    rules: &[("<S>", STATEMENTS), ("<V>", VALUES), ("<C>", CONDITIONS)],
    stops: &[],
};

const STATEMENTS: &[&str] = &[
    "if <C> { return <V> }",
    "if <C> { return either$(n) }",
    "if <C> { return nested$(n) }",
    "if <C> {\n<S>\n} else {\n<S>\n}",
    "if <C> {\nlet first# = <V>\nsum += weight$(first#)\nreturn first# }",
    "if <C> {\nlet first# = <V>\nlet second# = <V>\nif <C> { return first# }\nreturn second# }",
    "if <C> {\nlet first# = <V>\nlet second# = <V>\nreturn Whole$(weight$(first#) * 3 + weight$(second#)) }",
    "for k# in 0 .. 3 {\nlet own# = <V>\nif (weight$(own#) + k#) % 3 == 0 { break }\nif <C> { return own# } }",
    "var last# = given\nfor k# in 0 .. 2 { last# = deeper$(yard, depth, k#, last#) }\nsum += weight$(last#)",
    "sum += weight$(<V>)",
    "if <C> { yard.kept = <V> }",
];
const VALUES: &[&str] = &[
    "Whole$(n + sum)",
    "Point$(n, weight$(<V>))",
    "Word$(`w{n}`)",
    "Nothing$",
    "given",
    "deeper$(yard, depth, n + 1, given)",
    "deeper$(yard, depth, n * 3, <V>)",
    "either$(n)",
    "either$(weight$(<V>))",
    "nested$(n)",
    "Boxed$(<V>)",
    "maker$(n)(<V>)",
];
const CONDITIONS: &[&str] = &["n % 3 == 0", "n % 2 == 1", "sum % 4 == 1", "depth == 1"];
