//! Short programs that append to a string while other names may hold it, and look keys up by literal and by template.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("text.ludic"),
    rules: &[("<S>", LOOPS), ("<T>", TURNS), ("<P>", PIECES), ("<K>", KEYS)],
    stops: &["null reference"],
};

const LOOPS: &[&str] = &[
    "for i in 0 .. 5 { t += `{i},` }",
    "for i in 0 .. 4 {\nt += <P>\n<T>\n}",
    "for i in 0 .. 3 {\n<T>\nt = t + <P> + <P>\n<T>\n}",
    "for i in 0 .. 40 {\nt += \"0123456789\"\nif i % 13 == n {\n<T>\n}\n}",
    "for i in 0 .. 3 {\nlet old# = t\nt += <P>\n<T>\nprint(sum$(old#))\n}",
    "if n > 0 {\nlet old# = t\n<S>\nprint(sum$(old#))\n}",
    "if n > 0 {\nvar own# = t\nfor i in 0 .. 4 {\nown# += <P>\n<T>\n}\nprint(sum$(own#))\n}",
    "for i in 0 .. 3 {\nvar own# = \"\"\nfor k# in 0 .. 3 { own# += <P> }\nother = own#\n}",
    "for i in 0 .. 3 {\nt += <P>\nif n == 2 {\nMem.frame()\nprint(Mem.bad_frames())\n}\n}",
    "yard.kept = row$(t, n + 3)",
    "other = row$(other, n)",
    "print(len(row$(t, 30)))",
    "@alloc_ok(\"generated\") if n > 1 {\n<S>\n}",
];
const TURNS: &[&str] = &[
    "print(len(t))",
    "print(t[len(t)] + t[len(t) / 2])",
    "print(t == other)",
    "print(sum$(t))",
    "other = t",
    "t = other",
    "t = <P>",
    "t = <P> + t",
    "t = `{t}{<P>}`",
    "other += <P>",
    "yard.kept = t",
    "t = yard.kept",
    "push(yard.lines, t)",
    "if n == 3 and i == 2 { t = null }",
    "if i == 1 {\nlet seen# = t\nyard.later = fn() -> string { return seen# }\n}",
    "match t {\n\"\" => t += \"first\"\n_ => t += \"!\"\n}",
    "Dict.set(yard.counts, <K>, Dict.get(yard.counts, <K>) + i)",
    "Dict.set(local, <K>, i)\nprint(Dict.has(local, <K>))",
    "print(Dict.get_or(yard.counts, <K>, -1))",
    "if Dict.has(yard.counts, <K>) { Dict.remove(yard.counts, <K>) }",
    "if i % 2 == 0 {\n<T>\n} else {\n<T>\n}",
];
const PIECES: &[&str] = &[
    "\"\"",
    "\"ab\"",
    "\"a piece that is longer than the slack after a string\"",
    "`{i}:{n} `",
    "string(len(t))",
    "tail$(t)",
    "t[0 .. min(len(t), 40)]",
    "tag$(i)",
    "same$(tail$(other))",
    "`<{<P>}>`",
];
const KEYS: &[&str] = &[
    "\"\"",
    "\"k1\"",
    "\"key2\"",
    "\"fifteen bytes 1\"",
    "\"sixteen bytes  1\"",
    "`k{i}`",
    "\"998,3\"",
    "`{i + 997},{n}`",
    "`{i - 1}é{n * 50}::::{i * 333}`",
    "\"key\" + string(i)",
    "string(i * 99)",
    "tag$(i)",
    "`key{i}`",
    "`fifteen bytes {i}`",
    "`sixteen bytes  {i}`",
    "t",
];
