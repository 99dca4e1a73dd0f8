//! Short programs that replace small records and variants in fields, states and slices, while something else may still hold the old one.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("recycling.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<T>", STORES),
        ("<U>", CHANGES),
        ("<M>", MOODS),
        ("<P>", SLOTS),
        ("<V>", VECTORS),
        ("<L>", LISTS),
        ("<I>", INDICES),
    ],
    stops: &[],
};

const STATEMENTS: &[&str] = &[
    "yard.pos[0] = add$(yard.pos[0], yard.mark)",
    "<T>",
    "<T>\n<T>",
    "for i# in 0 .. 3 {\n<S>\n}",
    "for i# in 0 .. 3 {\nlet p# = <P>\n<T>\n<T>\nprint(p#.x)\n}",
    "for i# in 0 .. 3 {\nlet p# = <L>[i#]\n<L>[i#] = add$(p#, <V>)\n<L>[i#] = add$(p#, <V>)\nprint(p#.y)\n}",
    "if n >= 0 {\nlet p# = <P>\nfor i# in 0 .. 3 {\n<T>\np#.y += 1\nprint(p#.x)\n}\n}",
    "if n >= 0 {\nlet p# = either$(n % 2, <P>, <P>)\n<T>\n<S>\nprint(p#.x)\n}",
    "if n >= 0 {\nvar p# = <P>\nfor i# in 0 .. 3 {\n<T>\nprint(p#.x)\np# = <P>\n<T>\n}\n}",
    "for i# in 0 .. 3 {\nlet p# = <P>\nslide$(<L>, <I>)\nprint(p# == <P>)\nprint(p#.x)\n}",
    "for i# in 0 .. 3 { print(after_sliding$(<P>, <L>, <I>)) }",
    "for i# in 0 .. 2 {\n<T>\n<P> = <P>\n}",
    "for i# in 0 .. 2 {\n<T>\nList.insert(<L>, <I>, <P>)\n}",
    "for i# in 0 .. 2 {\n<T>\nif len(yard.pos) > 3 { List.remove_at(yard.pos, <I>) }\n}",
    "<P>.x += 1",
    "for i# in 0 .. 4 { <M> = next$(<M>, i# + n) }",
    "for i# in 0 .. 4 {\nyard.mood = next$(yard.mood, i#)\n<S>\n}",
    "for i# in 0 .. 4 {\nlet m# = <M>\n<U>\nif i# == n { continue }\n<U>\nprint(show$(m#))\n}",
    "for i# in 0 .. 4 {\nvar m# = <M>\nif i# != n { m# = Busy$(i#, `job {n}`) }\n<M> = m#\n}",
    "for i# in 0 .. 4 {\nlet m# = <M>\nif i# == n { print(show$(m#)) } else {\n<U>\n}\nif i# == 2 { print(show$(m#)) }\n}",
    "for i# in 0 .. 4 {\nmatch <M> {\nIdle$(t#) => { <U> }\nBusy$(t#, job#) => { <U>; print(job#) }\n_ => { <U> }\n}\n}",
    "if n >= 0 {\nlet m# = <M>\nfor i# in 0 .. 3 {\nif i# == 2 { print(show$(m#)); break }\n<U>\n}\n}",
    "for i# in 0 .. 3 { yard.tag = new Tag$ { name: `{yard.tag.name[0 .. 2]}{i#}`, at: <V> } }",
    "for i# in 0 .. 3 {\nlet t# = yard.tag\nrename$(yard.tags, `n{i#}`)\nyard.tag = new Tag$ { name: `t{n}`, at: t#.at }\n<S>\n}",
    "if n >= 0 {\nlet own# = [yard.tag]\nfor i# in 0 .. 3 { rename$(own#, `o{i#}`) }\nprint(own#[0].name)\n}",
    "List.reverse(<L>)",
    "yard.vel = [<V>, <V>, <V>]",
    "if n == 1 { yard.vel = keep(yard.pos) }",
    "if n == 1 { yard.vel = view(yard.pos, 0, 3); for i# in 0 .. 9 { push(yard.pos, vec$(i#, n)) } }",
    "if n == 1 { yard.vel = yard.pos }",
];
const STORES: &[&str] =
    &["<P> = add$(<V>, <V>)", "<P> = add$(<P>, <V>)", "yard.pos[0] = new Vec$ { x: n }", "slide$(<L>, <I>)"];
const CHANGES: &[&str] =
    &["yard.mood = Idle$(n)", "<M> = Idle$(n + 5)", "<M> = next$(<M>, n)", "<M> = Busy$(n, `at {n}`)"];
const MOODS: &[&str] = &["yard.mood", "yard.mood", "yard.moods[0]", "yard.moods[n % 2]"];
const SLOTS: &[&str] = &["<L>[<I>]", "yard.pos[0]", "yard.pos[0]", "yard.mark", "yard.mover.pos"];
const VECTORS: &[&str] = &["<P>", "<P>", "vec$(n, 1)", "add$(<V>, <V>)"];
const LISTS: &[&str] = &["yard.pos", "yard.pos", "yard.vel"];
const INDICES: &[&str] = &["0", "0", "1", "n % 3"];
