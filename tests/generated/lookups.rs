//! Short programs that look for the same key several times, while the table, the key or what holds either may change.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("lookups.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<C>", CHANGES),
        ("<D>", TABLES),
        ("<K>", KEYS),
        ("<L>", LONG_KEYS),
        ("<N>", NEW_NAMES),
    ],
    stops: &["null reference"],
};

const STATEMENTS: &[&str] = &[
    "Dict.set(d, key, Dict.get(d, key) + 1)",
    "Dict.set(<D>, <K>, Dict.get(<D>, <K>) + 1)",
    "print(Dict.has(<D>, <K>))\n<C>\nprint(Dict.get_or(<D>, <K>, -1))",
    "print(Dict.get(d, key))\n<C>\nDict.set(d, key, n + 7)",
    "print(Dict.get(yard.counts, yard.name))\n<C>\nDict.set(yard.counts, yard.name, n + 9)",
    "print(Dict.get(yard.all[i], yard.names[i]))\n<C>\nprint(Dict.get(yard.all[i], yard.names[i]))",
    "if not Set.has(d, key) { Set.add(d, key) } else {\n<C>\nprint(Dict.get(d, key))\n}",
    "if n % 2 == 0 { print(Dict.has(d, key)) }\nprint(Dict.get(d, key))",
    "print(Dict.has(d, key))\nfor k# in 0 .. 2 {\nprint(Dict.get(d, key))\n<C>\n}",
    "Dict.set(d, key, Dict.get(d, key) + moved$(d, <K>))",
    "if HashMap.has(yard.spots, i) {\n<C>\nprint(HashMap.get(yard.spots, i))\n}\nHashMap.set(yard.spots, i, key)",
    "print(Dict.has(d, `k{i}`))\n<C>\nDict.set(d, `k{i}`, Dict.get(d, `k{i}`) + 1)",
    "print(Dict.get(d, named$(yard, i)))\n<C>\nDict.set(d, named$(yard, i), n + 11)",
    "if Dict.has(d, spot$(i, n * 400)) {\n<C>\nprint(Dict.get(d, spot$(i, n * 400)))\n}\nDict.set(d, spot$(i, n * 400), 5)",
    "for k# in 0 .. 9 {\nlet own# = <L>\nprint(own#)\nDict.set(d, own#, Dict.get(d, own#) + k#)\n<N>\n}",
    "for k# in 0 .. 9 {\nDict.set(d, <L>, k#)\nprint(Dict.get(d, <L>))\n<N>\n}",
    "for k# in 0 .. 40 {\nyard.name = `{k# % 7}`\nDict.set(d, `{yard.name} is a long key`, Dict.get(d, `{yard.name} is a long key`) + 1)\nMem.collect()\n}",
    "<C>",
];
const LONG_KEYS: &[&str] = &[
    "`{yard.name} of {yard.names[i]}, at length`",
    "`the long key of {yard.name}`",
    "`the long key of {key}`",
    "`the long key of {i}:{n * 1000 - 2000}`",
    "key + \".\" + yard.name + \".the_longer_one\"",
    "`{yard.name}{yard.name}{i} and some more, to pass 31`",
    "titled$(yard.name, i)",
    "titled$(`{i}`, n)",
    "titled$(key[0 .. 1], n)",
];
const NEW_NAMES: &[&str] = &[
    "yard.name += \"x\"",
    "key += \"y\"",
    "key = `{i}`; i = 1 - i",
    "yard.name = `{len(yard.name) + n}{i}`; i = 1 - i; Mem.collect()",
    "key = `{i}`; i = 1 - i; Mem.frame()",
    "print(i)",
];
const CHANGES: &[&str] = &[
    "i = 1 - i",
    "key = <K>",
    "d = <D>",
    "yard.name = <K>",
    "yard.counts = <D>",
    "yard.names[0] = <K>",
    "yard.all[i] = Dict.new()",
    "Dict.remove(<D>, <K>)",
    "Dict.set(<D>, <K>, 3)",
    "HashMap.remove(yard.spots, n % 2)",
    "if n == 1 {\n<C>\n}",
    "if n == 3 and i == 1 { key = null }",
];
const TABLES: &[&str] = &["d", "d", "yard.counts", "yard.all[i]"];
const KEYS: &[&str] = &[
    "key",
    "key",
    "yard.name",
    "yard.names[i]",
    "\"a\"",
    "\"a key of more than 15 bytes\"",
    "`k{n}`",
    "spot$(i, 0)",
    "named$(yard, i)",
];
