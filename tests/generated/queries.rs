//! Short programs whose queries filter, count, and change what is present as they go, over full words and gapped ones.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "enum Task { Idle, Rest, Walk(int), Hit(int) }\nproperty Pal { n: int = 0 }\n\
             property Hp { n: int = 0 }\nproperty Gear { side: string = \"\", task: Task = Idle }\n\
             property Kin { label: string = \"\", friend: Pal = new Pal, more: long = 0, most: long = 0 }\n\
             property Tag { name: string = \"\" }\nproperty Ill { n: int = 0 }\n\
             model Plain { Hp, Gear, Kin }\nmodel Named { Hp, Gear, Kin, Tag }\nproperty Dust { n: int = 0 }\n",
    program: include_str!("queries.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<Q>", QUERIES),
        ("<C>", CONDITIONS),
        ("<T>", TURNS),
        ("<E>", ENTITIES),
        ("<O>", OTHERS),
        ("<V>", SCREENS),
        ("<W>", WRITES),
    ],
    stops: &["division by zero", "index out of range: entity", "null reference"],
};

const STATEMENTS: &[&str] = &[
    "total += Ill.count() * 7 + Hp.count()",
    "for (hp) in <Q> {\n<T>\n}",
    "for (hp) in <Q> where <C> {\n<T>\n}",
    "for (hp) in <Q> where <C> and <C> {\n<T>\n<T>\n}",
    "for (hp) in <Q> where <C> and <C> and <C> {\n<T>\n}",
    "for (hp) in <Q> where <C> { total += 1 }",
    "for (hp) in <Q> {\nif <C> { continue }\n<T>\ntotal += hp.n\n}",
    "for (hp) in <Q> {\n<T>\nif <C> { continue }\ntotal += hp.n\n}",
    "for (hp) in <Q> where <C> {\nvar own = 0\nown += 1\n}",
    "for (hp) in <Q> where <V> {\n<W>\n<T>\n}",
    "for (hp) in <Q> where <V> and <C> {\n<W>\n}",
    "for (hp) in <Q> {\nif <V> {\n<W>\n} else if <V> {\n<T>\n}\n}",
    "for i# in 0 .. 2 {\n<S>\n}",
    "scatter$(3700 + total % 500)\n<S>",
    "if n == 1 { save() }\n<S>\nif n == 1 { load() }",
];
const QUERIES: &[&str] = &[
    "query [Hp]",
    "query [Hp, {Gear}, {Kin}]",
    "query [Hp, {Gear}, {Kin}]",
    "query [Hp, {Gear}, {Tag}]",
    "query [Hp, {Ill}]",
    "query [Hp, {Plain}]",
    "query [Hp, {Named}]",
];
const CONDITIONS: &[&str] = &[
    "Ill.has(self())",
    "not Ill.has(self())",
    "not Ill.has(self())",
    "Tag.has(self())",
    "not Tag.has(self())",
    "not Ill.has(self() + 1)",
    "hp.n % 3 != n",
    "hp.n > 40",
    "total < 5000",
    "100 / (hp.n - 1000 * n - 7000) < 5",
    "noted$(yard, self())",
    "not (<C>)",
    "(<C> or <C>)",
];
/// Tests of rows, and then turns that change what those read.
const SCREENS: &[&str] = &[
    "hp.n % 5 == 0",
    "hp.n % 7 == total % 7",
    "hp.n > yard.least and hp.n < yard.least + 30",
    "(hp.n + self()) % (n + 3) == 0",
    "near$(yard, hp)",
    "hp.n % 8 == first.n % 8",
    "hp.n % 6 == yard.marks[n] % 6",
    "hp.n % 9 == len(yard.marks) % 9",
    "hp.n % 4 == Hp.of(<O>).n % 4",
    "Ill.has(<O>)",
    "Ill.has(self()) == Tag.has(self())",
    "Gear.of(self()).side == \"red\"",
    "Gear.of(self()).side != Gear.of(10).side",
    "Gear.of(self()).side == null",
    "Kin.of(self()).label == \"1\"",
    "Kin.of(self()).label != Kin.of(10).label",
    "len(Gear.of(self()).side) == 4",
    "Kin.of(self()).friend.n % 3 == 0",
    "Gear.of(self()).task == Idle",
    "is_idle$(Gear.of(self()))",
    "is_busy$(Gear.of(self()))",
    "effort$(Gear.of(self())) > 2",
    "(<V> and <V>)",
    "(<V> or <V>)",
    "not (<V>)",
];
const WRITES: &[&str] = &[
    "total = total * 31 + self()",
    "hp.n += 1\nnoted$(yard, self())",
    "yard.least += 3\nnoted$(yard, self())",
    "Hp.of(<E>).n += 2",
    "wound$(Hp.of(<E>))",
    "wound$(first)",
    "Gear.of(<E>).side = \"red\"",
    "Gear.of(10).side = Gear.of(self()).side",
    "Gear.of(<E>).task = Walk(total)",
    "Gear.of(<E>).task = Idle",
    "if n == 1 and self() == 250 { Gear.of(<E>).task = null }",
    "if n == 1 and self() == 250 { Kin.of(<E>).friend = null }",
    "if hp.n < total { total = hp.n }",
    "yard.marks[n] += 1",
    "if len(yard.marks) < 99 { push(yard.marks, 1) }",
    "World.set(<E>, World.prop_id(\"Hp\"), 0, hp.n + 1)",
    "if self() == 70 + n { despawn self() }",
    "print(self())",
];
const TURNS: &[&str] = &[
    "total += 1",
    "total = total * 31 + hp.n + self()",
    "hp.n += n + 1",
    "total += int(Ill.has(self()))",
    "attach Ill on <E> { n: total }",
    "detach Ill on <E>",
    "detach Ill on self()\ntotal += int(Ill.has(self()))",
    "if hp.n % 37 == n { despawn <E> }",
    "if hp.n % 41 == n { despawn self(); continue }",
    "if hp.n % 41 == n and Pool.reserved() < 600 { spawn Plain { Hp { n: hp.n + 1 } } }",
    "if hp.n % 50 == 49 { break }",
    "if hp.n == 150 + n { return }",
    "if hp.n % 9 == n { yard.last = `{hp.n} {total}` }",
    "if hp.n % 7 == 0 { attach Tag on self() { name: `t{total}` } }",
    "if hp.n % 60 == n { for (ill) in query [Ill] where not Tag.has(self()) { total += ill.n + 1 } }",
    "if hp.n % 11 == 0 { log += `{self()} ` }",
    "sicken$(<E>)",
    "if <C> {\n<T>\n} else {\n<T>\n}",
];
const ENTITIES: &[&str] = &["self()", "self()", "(self() + 1) % 300", "(self() + 64) % 300", "(self() + 299) % 300"];
/// Entities that are the same for a whole query, or until a turn changes `total`.
const OTHERS: &[&str] = &["10", "70 + n", "70 + n", "total & 255", "n * 5000"];
