//! Short programs whose loops run along slices: at their edges, through aliases, with pushes, and past their ends.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("stretches.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<T>", TURNS),
        ("<C>", CONDITIONS),
        ("<I>", INTEGERS),
        ("<X>", INDICES),
        ("<L>", LISTS),
        ("<R>", RANGES),
    ],
    stops: &["index out of range", "null reference", "division by zero"],
};

const STATEMENTS: &[&str] = &[
    "for x in 0 .. w { push(out, around$(grid, x, y)) }",
    "for x in <R> {\n<T>\n}",
    "for x in <R> {\npush(out, <I>)\n<T>\n}",
    "for x in <R> {\n<T>\n<T>\nsum += grid[y][x]\n}",
    "for x in <R> {\n<T>\ngrid[y][x] = <I>\n<T>\n}",
    "for x in <R> {\nif <C> { continue }\n<T>\npush(yard.kept, x)\n}",
    "for x in <R> {\nsum += grid[y][x]\nif <C> { break }\n<T>\n}",
    "for x in -3 .. w + 3 {\nif x < 1 or x >= len(xs) - 1 { continue }\n<T>\nxs[x] += xs[x + 1]\n}",
    "for x in <R> {\nif <C> { push(out, <I>) } else { push(out, <I>) }\n}",
    "for x in <R> { push(<L>, <I>) }",
    "for x in <R> { push(bytes, <I>) }",
    "for x in 2147483600 .. 2147483647 { push(out, at$(xs, x + 60) + at$(xs, x - 2147483610)) }",
    "if n >= 0 {\nvar x = n\nwhile x < w - 2 and x < len(out) + 30 {\n<T>\nsum += grid[y][x]\nx += 1\n}\nprint(x)\n}",
    "for k# in 0 .. 4 {\ny = k#\n<S>\n}",
    "other = <L>\n<S>",
    "if n == 2 { other = null }\n<S>",
];
const TURNS: &[&str] = &[
    "sum = sum * 31 + x",
    "sum += <I>",
    "sum = sum * 3 + <I>",
    "yard.sum += <I>",
    "<L>[<X>] = <I>",
    "<L>[<X>] += <I>",
    "real += Math.sqrt(float(abs(<I> % 1000))) / 4.0",
    "part += fixed(<I> % 100) / fixed(n + 1)",
    "bump$(yard, <L>, <X>)",
    "if <C> {\n<T>\n}",
    "if <C> {\n<T>\n} else {\n<T>\n}",
    "for d# in -1 .. 2 {\nif d# == 0 { continue }\nsum += at$(<L>, x + d#) * d#\n}",
    "if x == 17 + n { print(sum) }",
    "if x == 20 { y = (y + 1) % 4 }",
];
const CONDITIONS: &[&str] = &[
    "x > 2",
    "x == 0",
    "x != w - 1",
    "w - 4 <= x",
    "x + n < 30",
    "y > 0",
    "n == 1",
    "<I> % 2 == 0",
    "<I> < <I>",
    "not (<C>)",
    "(<C> and <C>)",
    "(<C> or <C>)",
];
const INTEGERS: &[&str] = &[
    "x",
    "y",
    "7",
    "sum",
    "yard.sum",
    "grid[y][x]",
    "len(<L>)",
    "<L>[<X>]",
    "at$(<L>, x - 2)",
    "at$(<L>, <X> + 5)",
    "around$(grid, x, y)",
    "(<I> + <I>)",
    "(<I> >> x)",
    "(<I> / (n + 1))",
    "(<I> % 7)",
    "min(<I>, <I>)",
    "int(<C>)",
];
const INDICES: &[&str] = &["x", "x", "x", "x", "x + 1", "n + x", "3", "x / 2", "x + y - n + 2"];
const LISTS: &[&str] = &["xs", "xs", "other", "other", "grid[y]", "grid[(y + 1) % 4]", "yard.kept", "out"];
const RANGES: &[&str] = &["0 .. w - 6", "0 .. w - 6", "1 .. w - 8", "n .. 33", "0 .. len(xs) % 35", "0 .. w"];
