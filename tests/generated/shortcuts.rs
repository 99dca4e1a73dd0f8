//! Short programs at the edges of what an optimised build assumes: that a record is one field's alone, that a reference
//! is never null, and that a loop only builds. The main generator's programs are too tangled for any of those to hold.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::sketch::Dice;

const SUPPORT: &str = include_str!("shortcuts.ludic");
const DEPTH: u32 = 4;

/// What `<S>` (a statement), `<V>` (a vector) and `<B>` (a body) may stand for. The first few have no hole.
const STATEMENTS: &[&str] = &[
    "print(move$(body))",
    "body.pos = add$(body.pos, body.vel)",
    "held.x += 1",
    "<B>.pos = <V>",
    "<B>.vel = <V>",
    "<B>.pos = limit$(add$(<V>, <V>))",
    "<B>.pos.y += 1",
    "held = <V>",
    "yard.mark = <V>",
    "push(yard.trail, <V>)",
    "yard.chain = <B>",
    "print(sum$(<V>))",
    "print(<V> == <V>)",
    "print(after_moving$(<V>, <B>))",
    "print(sum$(add$(<V>, vec$(move$(<B>), 0))))",
    "print(sum_all$(odd$(yard.trail)))",
    "yard.trail = odd$(yard.trail)",
    "if n > 0 {\nlet l# = [held]\nfor i# in 0 .. 2 { if n > i# { push(l#, body.pos) } }\n<S>\nprint(sum_all$(l#))\n}",
    "if n % 2 == 0 {\n<S>\n} else {\n<S>\n}",
    "for i# in 0 .. n % 3 {\n<S>\n<S>\n}",
    "if n > 0 {\nlet v# = <V>\n<S>\nprint(sum$(v#))\n}",
    "if n > 0 {\nlet v# = <V>\nfor i# in 0 .. 2 {\nprint(sum$(v#))\n<S>\n}\n}",
    "if n > 0 {\nlet v# = add$(<V>, held)\n<B>.pos = v#\nv#.x += 1\n}",
    "if n > 0 {\nlet v# = add$(<V>, held)\nfor i# in 0 .. 3 { yard.bodies[i#].vel = v# }\n}",
    "if n > 0 {\nvar v# = vec$(n, 1)\nfor i# in 0 .. 3 { v# = add$(v#, <V>) }\n<B>.pos = v#\n}",
    "if n > 0 {\nlet v# = <V>\nyard.later = fn() -> Vec$ { return v# }\n}",
    "if n > 0 {\nlet v# = <V>\nlet f# = fn(b: Body$) -> int { return move$(b) }\nprint(f#(<B>) + v#.x)\n}",
    "if n > 0 {\nlet b# = new Body$\nb#.vel = held\nif n != 4 { b#.pos = <V> }\nyard.chain = b#\n}",
    "if n > 3 {\nlet b# = new Body$\nb#.vel = held\nprint(weigh$(b#))\nb#.pos = <V>\n}",
    "@alloc_ok(\"generated\") if n > 2 {\n<S>\n}",
];
const VECTORS: &[&str] = &[
    "body.pos",
    "body.vel",
    "vec$(n, 1)",
    "held",
    "yard.mark",
    "new Vec$ { x: n }",
    "<B>.pos",
    "add$(<V>, <V>)",
    "add$(<V>, body.pos)",
    "limit$(<V>)",
    "limit$(add$(<V>, body.vel))",
    "either$(<V>, <V>)",
    "pos_of$(<B>)",
    "noted$(yard, <V>)",
    "seldom_null$(<V>)",
    "yard.trail[n % len(yard.trail)]",
    "keep(<V>)",
];
const BODIES: &[&str] = &[
    "body",
    "body",
    "yard.bodies[n % 3]",
    "yard.chain",
    "body",
    "yard.bodies[0]",
    "body",
    "body$(<V>)",
    "chain$(n)",
    "nested$(n)",
    "keep(<B>)",
];

/// A seed for each statement.
pub fn program() -> impl Strategy<Value = Vec<u32>> {
    vec(any::<u32>().no_shrink(), 2..7)
}

fn expand(choices: &[&str], depth: u32, dice: &mut Dice) -> String {
    let choices: Vec<&str> = choices.iter().copied().filter(|choice| depth > 0 || !choice.contains('<')).collect();
    let template = choices[dice.below(choices.len())].replace('#', &dice.below(1 << 30).to_string());
    let mut pieces = template.split('<');
    let start = pieces.next().unwrap_or_default().to_string();
    pieces.fold(start, |text, piece| {
        let choices = match &piece[..1] {
            "S" => STATEMENTS,
            "V" => VECTORS,
            _ => BODIES,
        };
        text + &expand(choices, dice.below(depth as usize) as u32, dice) + &piece[2..]
    })
}

pub fn source(programs: &[Vec<u32>]) -> String {
    let (mut text, mut yards, mut runs) = (String::new(), String::new(), String::new());
    for (number, seeds) in programs.iter().enumerate() {
        let statements: String =
            seeds.iter().map(|&seed| expand(STATEMENTS, DEPTH, &mut Dice(seed.into())) + "\n").collect();
        let step = format!(
            "function step$(yard: mut Yard$, body: Body$, n: int) {{\nvar held = vec$(n, n)\n{statements}print(sum$(held))\n}}\n"
        );
        text += &[SUPPORT, &step].concat().replace('$', &number.to_string());
        yards += &format!("yard{number}: mut Yard{number}, ");
        runs += &format!("if arg(1) == \"{number}\" {{ main{number}(yard{number}) }}\n");
    }
    format!("{text}program Shortcuts {{\nentry ({yards}) {{\n{runs}}}\n}}\n")
}
