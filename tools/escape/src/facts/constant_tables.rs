//! `constant_tables`: finds the short module-level lists that are written out and only ever read, such as a list of steps.
//!
//! The list is still made, so the fence, a save and a debugger see it. Only its readers take a constant in its place.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_TABLE_ROWS, ProgramFacts, Written};
use fence_schema::table::{Id, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loops;
use super::subject::Subject;

/// A loop through a table is written out if it has so few turns, and so few instructions in them all.
const MOST_UNROLLED_TURNS: i64 = 8;
const MOST_UNROLLED_INSTRUCTIONS: usize = 640;

struct Candidate {
    written: Written,
    /// A record of it gets another holder, which could change it.
    lends_records: bool,
}

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, survey, .. } = subject;
    // A game that an older program saved can give a state any module-level list.
    let mut tables = if survey.loads_games || ast.raw_memory { FxHashMap::default() } else { candidates(subject) };
    if tables.is_empty() {
        return;
    }
    let (mut readers, mut changed) = (Vec::new(), FxHashSet::default());
    for (func, body) in subject.bodies() {
        changed.extend(body.code.rows.iter().filter_map(|inst| match inst.op {
            Op::SetField(record, field, _) if !matches!(body.code[record].op, Op::New(..)) => Some(field),
            _ => None,
        }));
        if body.code.rows.iter().any(|inst| matches!(inst.op, Op::GetGlobal(global) if tables.contains_key(&global))) {
            rule_out(body, &mut tables);
            readers.push(func);
        }
    }
    readers.retain(|&func| !facts.funcs[func].outsized);
    for func in readers {
        let (body, mut walks) = (&ast.bodies[func], Vec::new());
        for (at, _) in body.code.iter() {
            let Some((global, field)) = body.read_of_global(at) else { continue };
            let Some(&Candidate { written, lends_records }) = tables.get(&global) else { continue };
            let is_constant = |field: FieldId| {
                let usage = survey.types[ast.shapes[ast.fields[field].shape].ty];
                let may_change = changed.contains(&field) || usage.shown_to_c || usage.sampled;
                !(lends_records && may_change) && ast.column(written, Some(field)).is_some()
            };
            if field.is_none_or(is_constant) {
                facts.note(func, at, Fact::Tabled(written));
                walks.extend(walk_of(subject, func, at, &tables));
            }
        }
        walks.sort_unstable();
        walks.dedup();
        walks.into_iter().for_each(|opener| facts.note(func, opener, Fact::Unrolled));
    }
}

/// The globals that are set once, to a list that nothing else is given.
fn candidates(subject: &Subject) -> FxHashMap<GlobalId, Candidate> {
    let (ast, mut tables) = (subject.ast, FxHashMap::default());
    let mut assignments: Table<GlobalId, u32> = Table::filled(ast.globals.len(), 0);
    for (setup, body) in subject.bodies() {
        for inst in body.code.rows.iter() {
            let Op::SetGlobal(global, list) = inst.op else { continue };
            assignments[global] += 1;
            if matches!(body.code[list].op, Op::List(items) if (1..=MAX_TABLE_ROWS).contains(&items.count()))
                && is_only_data(ast, body)
            {
                tables.insert(global, Candidate { written: Written { setup, list }, lends_records: false });
            }
        }
    }
    tables.retain(|&global, _| assignments[global] == 1);
    tables
}

/// Whether the function only makes objects and stores the last, so that nothing else can have or change any of them.
fn is_only_data(ast: &Ast, body: &Body) -> bool {
    let Some((last, makers)) = body.code.rows.split_last() else { return false };
    let makes = |inst: &Inst| match inst.op {
        Op::New(shape, _) => ast.shapes[shape].kind != ShapeKind::Value,
        op => matches!(op, Op::Const(..) | Op::Literal(_) | Op::List(_)),
    };
    matches!(last.op, Op::SetGlobal(..)) && makers.iter().all(makes)
}

/// Drops each table that the function does more with than to measure and index it, and notes whose records it passes on.
fn rule_out(body: &Body, tables: &mut FxHashMap<GlobalId, Candidate>) {
    let mut is_read = Table::filled(body.locals.len(), false);
    for inst in body.code.rows.iter() {
        if let Op::Get(local) = inst.op {
            is_read[local] = true;
        }
    }
    let global_of = |value: Value| if let Op::GetGlobal(global) = body.code[value].op { Some(global) } else { None };
    for inst in body.code.rows.iter().filter(|inst| !matches!(inst.op, Op::Declare(local, _) if !is_read[local])) {
        inst.op.each_operand(&body.operands, |operand| match body.code[operand].op {
            Op::GetGlobal(global) if !matches!(inst.op, Op::Len(_) | Op::Index(..)) => _ = tables.remove(&global),
            Op::Index(list, _) if !matches!(inst.op, Op::Field(..)) => {
                if let Some(table) = global_of(list).and_then(|global| tables.get_mut(&global)) {
                    table.lends_records = true;
                }
            }
            _ => {}
        });
    }
}

/// The short loop whose counter is the index of this read, which LLVM can then work out.
fn walk_of(subject: &Subject, func: FuncId, read: Value, tables: &FxHashMap<GlobalId, Candidate>) -> Option<Value> {
    let (ast, body, nesting) = (subject.ast, &subject.ast.bodies[func], subject.nesting(func));
    let Op::Index(_, index) = body.code[read].op else { return None };
    let Op::Get(counter) = body.code[index].op else { return None };
    let counts = |&opener: &Value| loops::count(subject, func, opener).is_some_and(|count| count.counter == counter);
    let opener = nesting.loops_around(read).find(counts)?;
    let turn = &body.code.rows[opener.index()..nesting[opener].end.index()];
    let known = |value: Value| match body.code[value].op {
        Op::Len(_) => Some(ast.rows_of(tables.get(&body.read_of_global(value)?.0)?.written).len() as i64),
        op => op.bits().map(|bits| i64::from(bits as i32)),
    };
    let Op::Declare(declared, first) = body.code.rows[..opener.index()].last()?.op else { return None };
    let turns = known(loops::end_of_count(body, opener, counter)?)? - known(first)?;
    let steps = turn.iter().filter(|inst| matches!(inst.op, Op::Set(own, _) if own == counter)).count();
    let is_short =
        (2..=MOST_UNROLLED_TURNS).contains(&turns) && turn.len() * turns as usize <= MOST_UNROLLED_INSTRUCTIONS;
    (is_short && declared == counter && steps == 1 && body.type_of(index) == TypeId::INT).then_some(opener)
}
