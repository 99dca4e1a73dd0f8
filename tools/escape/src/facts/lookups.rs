//! `shared_lookups`: finds the calls like `Dict.set(d, k, Dict.get(d, k) + 1)`, which look for one key twice.
//!
//! A *lookup* is an `@inline` function of the library that starts by giving its first two parameters, a table and a key, to
//! a *finder*, or to another lookup. A finder only reads, and gives a place. A lookup then has a version that is given that.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Run;
use rustc_hash::FxHashMap;

use super::readers::Readers;
use super::subject::Subject;

/// How many of the latest values a new one is compared with.
const MOST_KNOWN: usize = 48;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let (ast, mut readers) = (subject.ast, Readers::new(subject));
    let inlined = subject.survey.funcs.iter().filter(|&&func| facts.funcs[func].inlined && !ast.raw_memory);
    let finders: FxHashMap<_, _> = inlined.filter_map(|&func| Some((func, finder(ast, func, &mut readers)?))).collect();
    let is_lookup = |inst: &&Inst| matches!(inst.op, Op::Call(callee, _) if finders.contains_key(&callee));
    for (func, body) in subject.bodies().filter(|&(func, _)| !finders.is_empty() && !ast.funcs[func].library) {
        if facts.funcs[func].outsized || body.code.rows.iter().filter(is_lookup).nth(1).is_none() {
            continue;
        }
        for (at, callee, first) in repeats(subject, func, &finders, &mut readers) {
            facts.note(func, at, Fact::Looks { finder: finders[&callee], first });
            let mut lookup = callee;
            while let Some((call, next)) = opening_call(ast, lookup).filter(|_| lookup != finders[&callee]) {
                if !std::mem::replace(&mut facts.funcs[lookup].takes_place, true) {
                    facts.note(lookup, call, Fact::Finds);
                }
                lookup = next;
            }
        }
    }
}

/// The call that a function starts with, and its callee, if that is given the first two parameters first.
fn opening_call(ast: &Ast, func: FuncId) -> Option<(Value, FuncId)> {
    let (row, body) = (&ast.funcs[func], &ast.bodies[func]);
    let (at, inst) =
        body.code.iter().find(|(_, inst)| !matches!(inst.op, Op::Get(_) | Op::Const(..) | Op::Declare(..)))?;
    let Op::Call(callee, args) = inst.op else { return None };
    let given = body.values(args).first_chunk::<2>()?.map(|arg| body.code[arg].op);
    let passes_on = given == [0, 1].map(|param| Op::Get(LocalId::of(param))) && row.params.get() >= 2;
    (passes_on && row.library && row.inlining == Inlining::Wanted).then_some((at, callee))
}

fn finder(ast: &Ast, lookup: FuncId, readers: &mut Readers) -> Option<FuncId> {
    let (_, callee) = opening_call(ast, lookup)?;
    let row = &ast.funcs[callee];
    finder(ast, callee, readers).or_else(|| {
        (row.library && row.params.get() == 2 && row.result == TypeId::INT && readers.only_reads(callee))
            .then_some(callee)
    })
}

/// A call whose place still holds.
struct Found {
    at: Value,
    callee: FuncId,
    /// The finder, and the earliest values that equal the table and the key.
    sought: (FuncId, [Value; 2]),
    is_shared: bool,
}

/// Each lookup that shares a place: itself, its callee, and the first that found that place.
fn repeats(
    subject: &Subject,
    func: FuncId,
    finders: &FxHashMap<FuncId, FuncId>,
    readers: &mut Readers,
) -> Vec<(Value, FuncId, Value)> {
    let (ast, body, nesting) = (subject.ast, &subject.ast.bodies[func], subject.nesting(func));
    let (mut equals, mut found, mut repeats) = (Equals::default(), Vec::<Found>::new(), Vec::new());
    for (at, inst) in body.code.iter() {
        equals.read(body, at, readers);
        if let Op::Call(callee, args) = inst.op
            && let Some(&finder) = finders.get(&callee)
        {
            let sought = (finder, [0, 1].map(|number| equals.earliest(body.values(args)[number])));
            match found.iter_mut().rev().take(MOST_KNOWN).find(|earlier| earlier.sought == sought) {
                Some(first) => {
                    repeats.extend((!std::mem::replace(&mut first.is_shared, true)).then_some((
                        first.at,
                        first.callee,
                        first.at,
                    )));
                    repeats.push((at, callee, first.at));
                }
                None => found.push(Found { at, callee, sought, is_shared: false }),
            }
        }
        // A table's parts are private, so only a call can change it.
        let may_change_anything = match inst.op {
            Op::Call(callee, _) => !readers.only_reads(callee),
            Op::CallNative(native, _) => !matches!(ast.natives[native].effect, Effect::Pure | Effect::Reads),
            op => op.loops() || matches!(op, Op::CallValue(_)),
        };
        if may_change_anything {
            found.clear();
            equals.known.clear();
        } else if matches!(inst.op, Op::Else | Op::End) {
            found.truncate(found.partition_point(|earlier| nesting[earlier.at].depth < nesting[at].depth));
        }
    }
    repeats
}

/// Which of the values that have been read are equal.
#[derive(Default)]
struct Equals {
    earliest: FxHashMap<Value, Value>,
    known: Vec<(Recipe, Value)>,
}

/// What would give a value again, with the earliest of each operand.
#[derive(PartialEq)]
struct Recipe {
    op: Op,
    ty: TypeId,
    run: Vec<Value>,
}

impl Equals {
    fn earliest(&self, value: Value) -> Value {
        self.earliest.get(&value).copied().unwrap_or(value)
    }

    fn read(&mut self, body: &Body, at: Value, readers: &mut Readers) {
        let Inst { op, ty, .. } = body.code[at];
        let is_load =
            |op: Op| matches!(op, Op::Field(..) | Op::Index(..) | Op::Len(_) | Op::GetGlobal(_) | Op::Call(..));
        let again = match op {
            Op::Const(..) | Op::Literal(_) | Op::State(_) | Op::Get(_) | Op::GetGlobal(_) => op,
            Op::Field(object, field) => Op::Field(self.earliest(object), field),
            Op::Index(list, index) => Op::Index(self.earliest(list), self.earliest(index)),
            Op::Binary(op, a, b) => Op::Binary(op, self.earliest(a), self.earliest(b)),
            Op::Unary(op, number) => Op::Unary(op, self.earliest(number)),
            Op::Convert(number) => Op::Convert(self.earliest(number)),
            Op::Len(of) => Op::Len(self.earliest(of)),
            Op::Row(column, entity) => Op::Row(column, self.earliest(entity)),
            Op::Text { lone, .. } => Op::Text { lone, parts: Run::EMPTY },
            Op::Call(callee, _) if readers.only_reads(callee) => Op::Call(callee, Run::EMPTY),
            Op::Declare(local, _) | Op::Set(local, _) => {
                return self.known.retain(|known| known.0.op != Op::Get(local));
            }
            Op::SetField(..)
            | Op::SetIndex(..)
            | Op::SetGlobal(..)
            | Op::SetHas(..)
            | Op::Push { .. }
            | Op::Truncate(..) => {
                return self.known.retain(|known| !is_load(known.0.op));
            }
            _ => return,
        };
        let recipe =
            Recipe { op: again, ty, run: body.values(op.run()).iter().map(|&value| self.earliest(value)).collect() };
        match self.known.iter().find(|known| known.0 == recipe) {
            Some(&(_, earlier)) => _ = self.earliest.insert(at, earlier),
            None => self.known.push((recipe, at)),
        }
        self.known.drain(..self.known.len().saturating_sub(MOST_KNOWN));
    }
}
