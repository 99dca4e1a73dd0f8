//! Work for `Job.parallel_for`, some of which is fit for threads, over slices and records that may be each other.

use crate::grammar::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    shared: "",
    program: include_str!("workers.ludic"),
    rules: &[
        ("<S>", STATEMENTS),
        ("<W>", WORK),
        ("<A>", SLICES),
        ("<I>", INDICES),
        ("<N>", NUMBERS),
        ("<D>", DOTS),
        ("<O>", OWN_SLICES),
    ],
    stops: &["index out of range", "division by zero", "null reference"],
};

const STATEMENTS: &[&str] = &[
    "Job.parallel_for(40, fn(i: int, c: Work$) { c.a[i] += slowly$(i) }, work)",
    "Job.parallel_for(40, fn(i: int, c: Work$) {\n<W>\n}, work)",
    "Job.parallel_for(40, fn(i: int, c: Work$) {\n<W>\n}, work)",
    "Job.parallel_for(40, fn(i: int, c: Work$) {\nlet n# = slowly$(i)\n<W>\n<W>\nSync.add(c.total, n#)\n}, work)",
    "work.b = work.a\n<S>",
    "work.b = view(work.a, 1, 130)\n<S>",
    "work.dots[39] = work.dots[0]\n<S>",
    "work.width = 0\n<S>",
    "show$(work)\nMem.frame()\n<S>",
];
const WORK: &[&str] = &[
    "c.a[i] = c.b[i] + slowly$(i)",
    "<A>[i] += <N>",
    "<A>[<I>] = <N>",
    "for x# in 0 .. c.width { <A>[i * c.width + x#] += <N> + x# }",
    "for k# in i * 3 .. (i + 1) * 3 { <A>[k#] = <N> + k# }",
    "for x# in 0 .. 4 { c.a[i * 3 + x#] += <N> }",
    "c.dots[i].x += <N>",
    "nudge$(c.dots[<I> % 40], <N>)",
    "var d# = new Dot$ { x: i }\nif i % 2 == 0 { d# = c.dots[1] }\nd#.x += <N>",
    "Sync.add(c.total, <N>)",
    "c.b[i] = Sync.add(c.total, slowly$(1))",
    "c.a[i] = len(`{<N>}`)",
    "let own# = new []Dot$\nfor k# in 0 .. 300 { push(own#, <D>) }\nown#[i].x += <N>\nc.a[i] += total$(own#)",
    "var link# = new Link$ { dot: <D> }\nfor k# in 0 .. 99 { link# = new Link$ { next: link#, dot: <D> } }\nc.a[i] += depth$(link#)",
    "let link# = new Link$ { dot: <D> }\nlet bump# = fn(by: int) { link#.dot.x += by }\nbump#(<N>)\nc.a[i] += link#.dot.x",
    "let own# = <O>\nown#[i] += <N>\nList.sort(own#)\nc.a[i] += own#[i + 9]",
    "var text# = \"\"\nfor k# in 0 .. 50 { text# += Text.upper(`k{<N>},`) }\nc.a[i] += len(Text.split(text#, \"1\"))",
    "if i % 3 == 0 {\n<W>\n}",
    "if i > 20 { c.a[i] = c.fixed_ones[i * 2 + slowly$(i) % 2] }",
];
const SLICES: &[&str] = &["c.a", "c.a", "c.b", "outer"];
const DOTS: &[&str] = &["new Dot$ { x: i }", "doubled$(c.dots[3])", "doubled$(new Dot$ { x: i })", "c.dots[i]"];
const OWN_SLICES: &[&str] = &["words(5000)", "copied$(c.fixed_ones)", "copied$(<A>)", "view(c.b, 0, 60)"];
const INDICES: &[&str] = &["i", "i", "i * 2 + 1", "i * 2 + 2", "i + 1", "i / 2", "i * c.width", "0"];
const NUMBERS: &[&str] = &[
    "slowly$(i)",
    "i",
    "slowly$(<A>[i])",
    "slowly$(<A>[<I>])",
    "slowly$(c.dots[i].x)",
    "c.dots[0].x",
    "doubled$(new Dot$ { x: <N> }).x",
    "int(Job.is_worker()) + <N>",
];
