//! Short programs whose loops and helpers fill the arena with scratch, and now and then leave something that is needed later.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "property Dust { n: int = 0 }\nmodel Speck { Dust }\n",
    program: include_str!("scratch.ludic"),
    rules: &[("<S>", LOOPS), ("<T>", TURNS), ("<K>", KEEPS), ("<P>", PADS), ("<C>", CELLS)],
    stops: &[],
};

const LOOPS: &[&str] = &[
    "total += cheapest$(n + 3)",
    "for i in 0 .. 4 {\n<T>\n<T>\n}",
    "for i in 0 .. 4 {\n<T>\n<K>\n}",
    "for i in 0 .. 4 {\n<K>\n<T>\n}",
    "for i in 0 .. 4 {\n<T>\nif i == n % 3 {\n<K>\n}\n}",
    "for i in 0 .. 4 {\n<T>\nif i == n { continue }\n<K>\nif i == 2 { break }\n}",
    "for (dust) in query [Dust] {\nlet i = dust.n % 4\n<T>\n<K>\n}",
    "for k# in 0 .. 2 {\n<S>\ntotal += churn$(k#)\n}",
    // What the inner loop keeps then lasts only for the outer one's turn.
    "for k# in 0 .. 3 {\nvar cells = [k#]\nvar text = \"\"\nvar pad = new Pad$ { inner: new Pad$ }\n<S>\n\
     total += churn$(200) + sum$(cells) + hash$(text) + weigh$(pad)\n}",
    "for i in 0 .. 3 {\n<T>\nif n == 2 and i == 1 { Mem.frame() }\n}",
    "for i in 0 .. 3 {\n<T>\nMem.collect()\n}\nif n == 2 { Mem.frame() }",
    "if n >= 0 {\nlet grid# = fn(i: int) -> []int { return ramp$(i + 50) }\nfor i in 0 .. 3 { total += sum$(grid#(i)) }\n}\n\
     if n == 2 { Mem.frame() }",
];
/// These keep nothing.
const TURNS: &[&str] = &[
    "total += churn$(i * 50)",
    "total += sum$(ramp$(i * 40 + 3))",
    "total += search$(ramp$(i + 1), 3)",
    "total += hash$(spelt$(i * 9))",
    "total += len(steps$(i * 12))",
    "if i >= 0 {\nlet own# = new Pad$\nstock$(own#, 150)\nlabel$(own#, i)\ntotal += churn$(9) + weigh$(own#)\n}",
    "if i >= 0 {\nlet own# = ramp$(90)\ntotal += churn$(40) + sum$(own#)\n}",
];
const KEEPS: &[&str] = &[
    "cells = ramp$(i + 5)",
    "<P>.cells = ramp$(i + 7)",
    "<P>.cells = view(ramp$(30), i, 9)",
    "pad = new Pad$ { cells: ramp$(i + 2), inner: pad }",
    "pad.inner = new Pad$ { note: spelt$(i + 2) }",
    "for j# in 0 .. 60 { push(<C>, j# + i) }",
    "fill$(<C>, 70)",
    "List.insert(<C>, 0, i)",
    "stock$(<P>, 70)",
    "stock_inner$(<P>, 70)",
    "label$(<P>, i)",
    "mark$(<P>, i + 3)",
    "tally$(counts, i + n)",
    "tally$(yard.counts, i + n)",
    "text += spelt$(i + 30)",
    "text = spelt$(i + 3)",
    "text += `{i}`\nyard.pad.note = text",
    "text += \"+\"\nif i == 9 { yard.pad.note = text }",
    "best = steps$(40)[i]",
    "if i >= 0 {\nlet own# = steps$(50)\nif own#[i + 9].cost > best.cost { best = own#[i + 9] }\n}",
    "if i >= 0 {\nlet into# = <C>\neach$(40, fn(got: int) { push(into#, got) })\n}",
    "if i >= 0 {\nlet into# = <P>\neach$(5, fn(got: int) { into#.note = `{got} {into#.note}` })\n}",
    "yard.sum += sum$(cells)",
];
const PADS: &[&str] = &["pad", "pad", "pad.inner", "yard.pad"];
const CELLS: &[&str] = &["cells", "cells", "pad.cells", "pad.inner.cells", "yard.pad.cells"];
