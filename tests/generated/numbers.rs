//! Short programs where LLVM reasons about numbers: loops with several conditions, checks and divisions, and the float
//! library with constants in sight.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("numbers.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<T>", TURNS),
        ("<C>", CONDITIONS),
        ("<D>", DIVISORS),
        ("<I>", INTEGERS),
        ("<F>", FLOATS),
    ],
    stops: &["division", "index out of range"],
};

/// Each loop counts `turn` up to a limit, so it ends.
const STATEMENTS: &[&str] = &[
    "turn = 0\nwhile both$(turn < 10, <C>) {\n<T>\ncount += 1\nturn += 1\n}\nprint(turn)",
    "turn = 0\nwhile both$(<C>, turn < limit) {\n<T>\n<T>\ncount += 1\nturn += 1\n}\nprint(turn)",
    "turn = 0\nwhile turn < 12 and <C> and <C> {\n<T>\n<T>\nturn += 1\n}\nprint(turn)",
    "turn = 0\nwhile not either$(turn >= limit, not (<C>)) {\n<T>\ncount += 1\nturn += 1\n}\nprint(turn)",
    "for i# in 0 .. limit {\nif not (<C>) { break }\n<T>\nsum += i#\n}",
    "for i# in 0 .. limit {\nfor j# in i# .. 5 {\n<T>\n}\ncount += 1\n}",
    "count = len(xs)\nleft = 5000",
    "print(float_bits(<F>))",
    "print(double_bits(Math.pow(double(8), double(<F>))))",
    "for i# in 0 .. limit {\nx += float(0.37)\nsum = sum * 31 + float_bits(<F>)\n}",
];
const TURNS: &[&str] = &[
    "left -= 100 + 600 / count",
    "sum += 1000 % count",
    "count += 1",
    "left -= 100 + <I> / <D>",
    "sum += <I> % <D>",
    "sum = sum * 3 + <I>",
    "push(xs, xs[0])",
    "sum += xs[turn % len(xs)]",
    "wide = wide * 7 + long(<I>) / long(<D>)",
    "if <C> { sum += <I> }",
];
const CONDITIONS: &[&str] = &[
    "left > 0",
    "left > 0",
    "count < 40",
    "sum != 77",
    "<I> != <I>",
    "<I> <= left",
    "both$(<C>, <C>)",
    "either$(<C>, <C>)",
];
const DIVISORS: &[&str] = &["count", "count", "len(xs)", "(turn + 1)", "7", "(count - 20)", "(<I> | 1)"];
const INTEGERS: &[&str] = &[
    "600",
    "turn",
    "count",
    "left",
    "len(xs)",
    "2147483647",
    "(<I> + <I>)",
    "(<I> * <I>)",
    "(<I> / <D>)",
    "(<I> >> turn)",
    "int(<F>)",
];
const FLOATS: &[&str] = &[
    "x",
    "float(8)",
    "float(0.229)",
    "float(0.674)",
    "float(0)",
    "float(limit - limit)",
    "(-<F>)",
    "(<F> / <F>)",
    "(<F> * <F> + <F>)",
    "Math.pow(<F>, <F>)",
    "Math.sin(<F>)",
    "Math.cos(<F>)",
    "Math.tan(<F>)",
    "Math.asin(<F>)",
    "Math.acos(<F>)",
    "Math.atan2(<F>, <F>)",
    "Math.exp(<F>)",
    "Math.log(<F>)",
    "Math.sqrt(<F>)",
    "Math.round(<F>)",
    "Math.min(<F>, <F>)",
    "Math.max(<F>, <F>)",
];
