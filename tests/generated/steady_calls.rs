//! Short programs whose loops make one call again and again, while what it reads may change.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("steady_calls.ludic"),
    rules: &[("<S>", STATEMENTS), ("<T>", TURNS), ("<C>", CHANGES), ("<R>", READS), ("<K>", KEYS)],
    stops: &["null reference", "index out of range", "division by zero"],
};

const STATEMENTS: &[&str] = &[
    "for k# in 0 .. 3 {\nprint(<R>)\n<C>\n}",
    "for k# in 0 .. 3 {\nprint(<R>)\n<C>\n}",
    "for k# in 0 .. 3 {\n<T>\n<T>\n}",
    "for k# in 0 .. 2 {\nfor j# in 0 .. n {\n<T>\n}\n<C>\n}",
    "for k# in 0 .. 3 { if k# > n { print(`{key[0 .. 1]} {<R>} {k#}`) }\n<C>\n}",
    "for (hp#) in query [Hp$] {\nprint(hp#.n + <R>)\n<C>\n}",
    "for (hp#) in query [Hp$] { for k# in 0 .. 2 { print(strength$(hp#, xs))\n<C>\n} }",
    "for (hp#) in query [Hp$] where hp#.n > <R> % 9 {\nprint(hp#.n)\n<C>\n}",
    "for k# in 0 .. 3 { let own# = `{key}.hp`; print(Dict.get(d, own#) + len(own#))\n<C>\n}",
    "for k# in 0 .. 3 { let box# = new Box$ { n: 2 }; print(weigh$(box#, xs)); box#.n += k#; print(weigh$(box#, xs)) }",
    "for k# in 0 .. 3 { print(larger$(`{key}!`, \"a\")); print(either$(new Box$ { n: i }, xs).n); Mem.collect() }",
    "for k# in 0 .. 3 { print(larger$(`{key}!`, \"a\")); let box# = either$(new Box$ { n: i }, xs); print(`{k#}{n} {box#.n}`) }",
    "for k# in 0 .. 3 { print(total$(xs)); yard.xs[0] += 1 }",
];
const TURNS: &[&str] = &["print(<R>)", "if n % 2 == 0 { print(<R> + <R>) }", "<C>", "print(total$(xs))"];
const CHANGES: &[&str] = &[
    "i = 1 - i",
    "key = <K>",
    "key += \"p\"",
    "xs = yard.ys",
    "xs[i] += 1",
    "List.reverse(yard.xs)",
    "List.sort(yard.ys)",
    "push(yard.ys, n)",
    "List.remove_at(yard.xs, 0); push(yard.xs, n + 20)",
    "view(yard.xs, 0, 1)[0] += 3",
    "yard.name = <K>",
    "yard.name += \"p\"",
    "yard.boxes[0].n += 1",
    "yard.boxes[1] = new Box$ { n: yard.boxes[1].n + 1 }",
    "Dict.set(d, <K>, Dict.get(d, \"orc.hp\") + 1)",
    "Dict.remove(d, <K>)",
    "HashMap.set(yard.spots, 1, HashMap.get(yard.spots, 1) + 1)",
    "Map.set(0, 0, Map.get(0, 0) + 1)",
    "yard.level += 1",
    "bump$(yard)",
    "yard.hook(xs)",
    "Hp$.of(yard.hero).n += 1",
    "if Hp$.count() < 9 { spawn Unit$ { Hp$ { n: 7 } } }",
    "if Sick$.has(yard.hero) { detach Sick$ on yard.hero } else { attach Sick$ on yard.hero { left: 2 } }",
    "if n == 2 { despawn yard.hero }",
    "if n == 3 and i == 1 { key = null }",
    "print(Random.range(0, 9))",
    "print(n)",
    "print(`{n}`)",
];
const READS: &[&str] = &[
    "total$(xs)",
    "total$(yard.xs)",
    "total$(yard.ys) + i",
    "total$([i, n])",
    "Dict.get(d, <K>)",
    "stat$(d, key, \"hp\")",
    "stat$(d, yard.name, \"hp\")",
    "HashMap.get(yard.spots, 1)",
    "heaviest$(yard.boxes).n",
    "weigh$(yard.boxes[i], xs)",
    "weigh$(heaviest$(yard.boxes), yard.ys)",
    "len(larger$(key, yard.name))",
    "Text.index_of(Text.upper(yard.name), \"P\")",
    "health$()",
    "sick$(yard.hero)",
    "tiles$()",
    "levels$(yard, 3)",
    "total$(xs) / (n - 4)",
];
const KEYS: &[&str] = &["key", "yard.name", "\"orc\"", "\"orc.hp\"", "`{key}.hp`", "key[0 .. 2]", "`k{i}`"];
