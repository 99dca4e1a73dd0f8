//! Short programs that fill slices with small records and variants, and then try to tell whether those were copied.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("inline_records.ludic"),
    rules: &[("<S>", STATEMENTS), ("<L>", LISTS), ("<R>", RECORDS), ("<O>", ORDERS), ("<X>", TELLING), ("<N>", COUNTS)],
    stops: &["null reference"],
};

const STATEMENTS: &[&str] = &[
    "push(hits, hit$(n))",
    "push(<L>, <R>)",
    "for i# in 0 .. <N> { push(hits, <R>) }",
    "for i# in 0 .. <N> { push(orders, <O>) }",
    "for i# in 0 .. 9 { if i# % 2 == n { push(orders, <O>) } }",
    "print(all$(<L>))",
    "hits = <L>",
    "if n >= 0 {\nlet h# = hits[len(hits) - 1]\n<S>\nchurn$(yard)\nprint(weigh$(h#))\n}",
    "if n >= 0 {\nlet h# = several$(<N>)[0]\nchurn$(yard)\nprint(weigh$(h#))\n}",
    "if n >= 0 {\nlet o# = orders[len(orders) - 1]\n<S>\nprint(obey$(o#))\n}",
    "if n >= 0 {\nlet h# = new Hit$\nh#.amount = n\nh#.by = name$(yard)\npush(hits, h#)\nprint(weigh$(h#))\n}",
    "for i# in 0 .. 3 {\nlet l# = [hit$(i#), <R>]\n<S>\nprint(all$(l#))\n}",
    "if n >= 0 {\nvar best# = hits[0]\nfor i# in 0 .. len(hits) { if hits[i#].amount > best#.amount { best# = hits[i#] } }\nprint(weigh$(best#))\n}",
    "if n >= 0 {\nlet g# = [hits, several$(3)]\npush(g#[1], <R>)\nprint(all$(g#[n % 2]))\n}",
    "for i# in 0 .. 20 { push(sums, hits[0].amount + i#) }",
    "<X>",
];
const LISTS: &[&str] = &["hits", "hits", "several$(<N>)", "[<R>, <R>]", "odd$(<L>)"];
const RECORDS: &[&str] = &[
    "hit$(n)",
    "new Hit$ { amount: len(hits), by: name$(yard) }",
    "new Hit$ { amount: 3, on: yard.target, by: `{n}!` }",
    "new Hit$ { on: new Foe$ { hp: n } }",
    "hits[len(hits) / 2]",
];
const ORDERS: &[&str] =
    &["Wait$", "Go$(n, len(orders))", "Say$(name$(yard))", "Aim$(new Foe$ { hp: n }, 2.5)", "orders[0]"];
/// Each of these must keep its type from being inlined.
const TELLING: &[&str] = &[
    "print(hits[0] == hits[len(hits) - 1])",
    "print(orders[0] == Wait$)",
    "if n >= 0 {\nlet h# = hit$(n)\npush(hits, h#)\nh#.amount += 5\n}",
    "if n >= 0 {\nlet h# = hits[0]\nfor i# in 0 .. 40 { push(hits, hit$(i#)) }\nh#.amount += 1\n}",
    "if n >= 0 {\nlet h# = hits[0]\nhits[0] = hit$(77)\nprint(weigh$(h#))\n}",
    "if n >= 0 {\nvar h# = hits[0]\nfor i# in 0 .. 3 {\nlet l# = [hit$(i#)]\nprint(weigh$(h#))\nh# = l#[0]\n}\n}",
    "print(weigh$(first_of_two$(n)) + all$(several$(2)))",
    "yard.last = hits[0]",
    "if n == 1 { push(hits, null) }",
    "if len(orders) > 1 { List.remove_at(orders, 0) }",
    "if n == 2 { Mem.frame() }",
];
const COUNTS: &[&str] = &["1", "3", "9", "30", "140"];
