//! `inlining` and `packed_keys`: finds the calls of the library's `@inline` functions, and the keys that they are given.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_PACKED_BYTES, PACKED_INT_BYTES, ProgramFacts};
use rustc_hash::FxHashSet;

use super::readers::{Made, Readers};
use super::subject::Subject;

/// A function with more such calls than this is filling a table, and inlining them would only slow its build.
const MOST_CALLS: usize = 24;
/// The same for the rest of the library, such as a reader of files, which is seldom where the time goes.
const MOST_LIBRARY_CALLS: usize = 3;
const TOO_LONG: usize = MAX_PACKED_BYTES + 1;
/// In instructions.
const LONGEST_INLINED_MAKER: usize = 24;
const LONGEST_INLINED_WRAPPER: usize = 40;

/// Each call, with its callee.
fn calls(body: &Body) -> impl Iterator<Item = (Value, FuncId)> {
    body.code.iter().filter_map(|(at, inst)| if let Op::Call(callee, _) = inst.op { Some((at, callee)) } else { None })
}

fn wanted_calls<'a>(ast: &'a Ast, body: &'a Body) -> impl Iterator<Item = (Value, FuncId)> + 'a {
    calls(body).filter(|&(_, callee)| ast.funcs[callee].inlining == Inlining::Wanted)
}

/// Once a table's lookup is inlined, LLVM works out a literal key's words and hash as it compiles.
pub fn find_inlined(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        let is_plain_library = subject.ast.funcs[func].library && subject.ast.funcs[func].inlining == Inlining::Free;
        if wanted_calls(subject.ast, body).count() <= if is_plain_library { MOST_LIBRARY_CALLS } else { MOST_CALLS } {
            wanted_calls(subject.ast, body).for_each(|(call, callee)| inline(subject, func, call, callee, facts));
        }
    }
}

fn inline(subject: &Subject, func: FuncId, call: Value, callee: FuncId, facts: &mut ProgramFacts) {
    if !facts.funcs[func].outsized && !subject.plan.funcs[callee].recursive {
        facts.note(func, call, Fact::InlinesCall);
        facts.funcs[callee].inlined = true;
    }
}

/// A key that is written a part at a time stalls the wider loads that hash it, until all of those stores are done.
pub fn find_packed(subject: &Subject, facts: &mut ProgramFacts) {
    let (ast, mut keys, mut readers) = (subject.ast, Vec::new(), Readers::new(subject));
    // A maker or a wrapper is worth inlining only beside a lookup that is inlined.
    let inlines = facts.funcs.rows.iter().any(|func| func.inlined);
    let wrappers = FxHashSet::from_iter(subject.survey.funcs.iter().filter(|&&func| is_wrapper(ast, func)));
    for (func, body) in subject.bodies().filter(|&(func, _)| !ast.funcs[func].library) {
        if facts.funcs[func].outsized {
            continue;
        }
        // A substring is soon compared, if it is not a key.
        keys.extend(
            body.code.iter().filter(|(_, inst)| matches!(inst.op, Op::Substring(..))).map(|(at, _)| (func, at)),
        );
        let wrapped = Vec::from_iter(calls(body).filter(|(_, callee)| wrappers.contains(callee)));
        let is_few = inlines && wrapped.len() <= MOST_CALLS;
        for &(call, wrapper) in wrapped.iter().filter(|_| is_few) {
            let is_in_sight = |key| matches!(body.code[key].op, Op::Literal(_) | Op::Text { .. } | Op::Call(..));
            if strings_given(body, call).any(is_in_sight) {
                inline(subject, func, call, wrapper, facts);
            }
        }
        for (call, callee) in wanted_calls(ast, body).chain(wrapped) {
            for key in strings_given(body, call) {
                keys.push((func, bound_value(body, key)));
                if is_new_text(ast, body, key) && holds_nothing(ast, callee, &mut readers) {
                    facts.note(func, key, Fact::Passes);
                }
            }
        }
    }
    let (mut seen, streamed) =
        (FxHashSet::default(), facts.instructions_with(|fact| matches!(fact, Fact::Streamed { .. })));
    while let Some((func, key)) = keys.pop() {
        if !seen.insert((func, key)) || facts.funcs[func].outsized {
            continue;
        }
        let are_made = |parts: Vec<Value>| !parts.iter().any(|&part| streamed.contains(&(func, part)));
        if !facts.c_strings
            && !is_short(ast, &ast.bodies[func], key)
            && ast.bodies[func].key_parts(key).is_some_and(are_made)
        {
            facts.note(func, key, Fact::Recalled);
        }
        match ast.bodies[func].code[key].op {
            _ if may_be_short(ast, &ast.bodies[func], key) => facts.note(func, key, Fact::Packs),
            Op::Call(maker, _) => {
                let (body, is_free) = (&ast.bodies[maker], ast.funcs[maker].inlining == Inlining::Free);
                keys.extend(results(body).map(|result| (maker, result)));
                let is_small = body.code.len() <= LONGEST_INLINED_MAKER;
                let packs = results(body).all(|result| may_be_short(ast, body, result));
                if is_free && is_small && packs && inlines {
                    inline(subject, func, key, maker, facts);
                }
            }
            _ => {}
        }
    }
}

fn strings_given(body: &Body, call: Value) -> impl Iterator<Item = Value> {
    body.values(body.code[call].op.run()).iter().copied().filter(|&arg| body.type_of(arg) == TypeId::STRING)
}

/// Whether it is a small function of the user's that looks up a key that it is given, as `stock(shop, item)` might.
fn is_wrapper(ast: &Ast, func: FuncId) -> bool {
    let (row, body) = (&ast.funcs[func], &ast.bodies[func]);
    let is_param = |key: Value| matches!(body.code[key].op, Op::Get(local) if local.get() < row.params.get());
    let is_small = !row.library && row.inlining == Inlining::Free && body.code.len() <= LONGEST_INLINED_WRAPPER;
    is_small && wanted_calls(ast, body).any(|(call, _)| strings_given(body, call).any(is_param))
}

/// What a variable was declared with, or else the value itself.
fn bound_value(body: &Body, value: Value) -> Value {
    let Op::Get(local) = body.code[value].op else { return value };
    let declared = body.code.rows.iter().find_map(|inst| match inst.op {
        Op::Declare(own, first) if own == local => Some(first),
        _ => None,
    });
    declared.unwrap_or(value)
}

fn results(body: &Body) -> impl Iterator<Item = Value> {
    body.code.rows.iter().filter_map(|inst| if let Op::Return(result) = inst.op { Some(result) } else { None })
}

/// Whether it is a short template, or a call that is no more than one, and nothing else is given it.
fn is_new_text(ast: &Ast, body: &Body, text: Value) -> bool {
    let is_template = match body.code[text].op {
        Op::Call(maker, _) => {
            let body = &ast.bodies[maker];
            body.lone_template().is_some() && results(body).all(|result| is_short(ast, body, result))
        }
        _ => is_short(ast, body, text),
    };
    is_template && body.use_counts()[text] == 1
}

/// Whether it is a template that is short while its numbers are small.
fn is_short(ast: &Ast, body: &Body, text: Value) -> bool {
    matches!(body.code[text].op, Op::Text { .. }) && packed_bytes(ast, body, text, TOO_LONG, 0) < TOO_LONG
}

/// Whether it is a template or a substring that is short if its numbers and strings are too.
fn may_be_short(ast: &Ast, body: &Body, text: Value) -> bool {
    matches!(body.code[text].op, Op::Text { .. } | Op::Substring(..)) && packed_bytes(ast, body, text, 1, 0) < TOO_LONG
}

/// What a part takes, if each string that is no literal takes `unknown`, and each number is small and takes no more.
fn packed_bytes(ast: &Ast, body: &Body, part: Value, unknown: usize, depth: usize) -> usize {
    match body.code[part].op {
        _ if body.type_of(part) == TypeId::INT => PACKED_INT_BYTES.min(unknown),
        Op::Literal(text) => ast.texts[text].len(),
        Op::Text { parts, .. } if depth < 2 => {
            body.values(parts).iter().map(|&inner| packed_bytes(ast, body, inner, unknown, depth + 1)).sum()
        }
        _ if body.type_of(part) == TypeId::STRING => unknown,
        _ => TOO_LONG,
    }
}

/// Whether it gives an answer, and no string that it is given has a holder once it returns.
fn holds_nothing(ast: &Ast, func: FuncId, readers: &mut Readers) -> bool {
    let makes_nothing = readers.of(func).is_some_and(|(_, made)| made == Made::default());
    makes_nothing && ![TypeId::STRING, TypeId::POINTER, TypeId::VOID].contains(&ast.funcs[func].result)
}
