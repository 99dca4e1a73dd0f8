//! `literal_keys` and `packed_keys`: finds the strings that a table is about to hash.
//!
//! A library function *folds text* if it has no loop and reads the bytes of a string that it is given, itself or through
//! another such function.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_PACKED_BYTES, PACKED_INT_BYTES, ProgramFacts};
use fence_schema::table::Table;
use rustc_hash::FxHashSet;

use super::subject::Subject;

/// In instructions.
const LONGEST_FOLDING: usize = 120;
/// A function with more literal keys than this is filling a table, and the others would only slow its build.
const MOST_CALLS: usize = 24;

/// Once these calls are inlined, LLVM works out the key's words and hash as it compiles.
pub fn find_literal(subject: &Subject, facts: &mut ProgramFacts) {
    let mut search = Search::new(subject);
    for (func, body) in subject.bodies() {
        let is_literal = |value: Value| matches!(body.code[value].op, Op::Literal(_));
        let calls = body.code.iter().filter(|(_, inst)| search.passes(body, inst.op, is_literal));
        let calls: Vec<_> = calls.map(|(at, _)| at).collect();
        if calls.len() <= MOST_CALLS && !facts.funcs[func].outsized {
            calls.into_iter().for_each(|call| search.inline(func, call, facts));
        }
    }
}

/// A key that is written a part at a time stalls the wider loads that hash it, until all of those stores are done.
pub fn find_packed(subject: &Subject, facts: &mut ProgramFacts) {
    let (ast, mut search, mut keys) = (subject.ast, Search::new(subject), Vec::new());
    for (func, body) in subject.bodies() {
        for inst in body.code.rows.iter().filter(|inst| matches!(inst.op, Op::Call(..))) {
            let strings = body.values(inst.op.run()).iter().filter(|&&arg| body.type_of(arg) == TypeId::STRING);
            keys.extend(strings.filter(|&&arg| search.passes(body, inst.op, |own| own == arg)).map(|&arg| (func, arg)));
        }
    }
    let mut seen = FxHashSet::default();
    while let Some((func, key)) = keys.pop() {
        match ast.bodies[func].code[key].op {
            _ if !seen.insert((func, key)) || facts.funcs[func].outsized => {}
            Op::Text { .. } if packed_bytes(ast, &ast.bodies[func], key, 0) <= MAX_PACKED_BYTES => {
                facts.note(func, key, Fact::Packs)
            }
            Op::Call(maker, _) if seen.insert((maker, Value::NONE)) => {
                let results = ast.bodies[maker].code.rows.iter().filter_map(|inst| match inst.op {
                    Op::Return(result) => Some((maker, result)),
                    _ => None,
                });
                keys.extend(results);
            }
            _ => {}
        }
    }
}

/// The most that a part takes while its numbers are small. One of another kind counts as too long.
fn packed_bytes(ast: &Ast, body: &Body, part: Value, depth: usize) -> usize {
    match body.code[part].op {
        _ if body.type_of(part) == TypeId::INT => PACKED_INT_BYTES,
        Op::Literal(text) => ast.texts[text].len(),
        Op::Text { parts, .. } if depth < 2 => {
            body.values(parts).iter().map(|&inner| packed_bytes(ast, body, inner, depth + 1)).sum()
        }
        _ => MAX_PACKED_BYTES + 1,
    }
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    /// For each function that has been looked at, a bit for each parameter whose text it folds.
    folded: Table<FuncId, Option<u32>>,
}

impl<'a> Search<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        Self { subject, folded: Table::filled(subject.ast.funcs.len(), None) }
    }

    /// Whether the instruction gives a `wanted` value to a function that folds it.
    fn passes(&mut self, body: &Body, op: Op, wanted: impl Fn(Value) -> bool) -> bool {
        let Op::Call(callee, args) = op else { return false };
        (0..u32::BITS)
            .zip(body.values(args))
            .any(|(number, &arg)| wanted(arg) && self.folded(callee) >> number & 1 != 0)
    }

    fn folded(&mut self, func: FuncId) -> u32 {
        if let Some(known) = self.folded[func] {
            return known;
        }
        let (ast, body) = (self.subject.ast, &self.subject.ast.bodies[func]);
        let is_small = ast.funcs[func].library
            && !self.subject.plan.funcs[func].recursive
            && body.code.len() <= LONGEST_FOLDING
            && !body.code.rows.iter().any(|inst| inst.op.loops());
        let mut folded = 0;
        for (number, _) in
            (0..u32::BITS).zip(ast.params(func)).filter(|(_, param)| is_small && param.ty == TypeId::STRING)
        {
            let is_it = |value: Value| body.code[value].op == Op::Get(LocalId::of(number));
            let reads =
                |inst: &Inst| matches!(inst.op, Op::Index(of, _) if is_it(of)) || self.passes(body, inst.op, is_it);
            folded |= u32::from(body.code.rows.iter().any(reads)) << number;
        }
        *self.folded[func].insert(folded)
    }

    /// Notes the call, and those by which its callee hands the text on.
    fn inline(&mut self, func: FuncId, call: Value, facts: &mut ProgramFacts) {
        let Op::Call(callee, _) = self.subject.ast.bodies[func].code[call].op else { return };
        facts.note(func, call, Fact::FoldsText);
        if std::mem::replace(&mut facts.funcs[callee].folds_text, true) {
            return;
        }
        let (body, params) = (&self.subject.ast.bodies[callee], self.subject.ast.funcs[callee].params.get());
        let is_given = |value: Value| matches!(body.code[value].op, Op::Get(local) if local.get() < params);
        for (at, inst) in body.code.iter() {
            if self.passes(body, inst.op, is_given) {
                self.inline(callee, at, facts);
            }
        }
    }
}
