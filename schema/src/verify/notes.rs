//! The contract of `fence-escape` for its facts about instructions:
//!
//! | of | rule |
//! | --- | --- |
//! | `late_closures` | the same closure was made earlier in the same loop turn |
//! | `barriers` | it stores a reference, and not a new heap object into a state or a row |
//! | `caps` | it loads a field with a `@max`, or pushes onto a slice that its function has made |
//! | `streams` | it makes a string, which is that part of a later `Text` or `Return`, with no jump between |
//! | `recycling` | it is of a record or a variant that is in no view, a draft or a new block has a home that it can have, and a load that a store names is in scope; or it is of a string that is stored at once, in a place like its first part's |
//! | `recursion` | the function is unrolled, its test is its first jump, and what runs early only reads |
//! | `filters` | the arm is that push alone, after instructions that store and call nothing, on a slice that is new or has no view |
//! | `chains` | the record has a link to its own type, and the loop's counter and limit are `int`s that are known by then |
//! | `rolled_loops` | it is a loop |
//! | `late_polls` | it is a poll, straight after a jump or a test |
//! | `late_strings` | no frame ends while the string is in use, a `Text` or `Substring` of the user's makes it, and what promotes it stores a string |
//! | `inline_records` | it makes such a record, or calls what can make one on the stack |
//! | `constant_tables` | it reads the global that is set to that list, and a field that it reads is constant in each row; or it is a loop |
//! | `shared_lookups` | it calls a function that takes a place, with what the finder takes, and the first such call is in scope |
//! | `sparse_queries` | it is a query that names a column, besides that of the live entities |
//! | `literals` | it compares strings, of which neither is made on the spot or can be raw memory |
//! | `inlining` | it calls a function that is inlined |
//! | `packed_keys` | it is a `Text` or a `Substring`; a key that is recalled is a `Text` of a few `int`s and strings that are made; one that passes is a `Text`, or a call of a function that only returns one |
//!
//! `queries`, `formula`, `leaves`, `growing_text`, `rewinds` and `steady_calls` have the rules for their own.

use super::rules::{Broken, Verdict, each, require, row};
use super::{formula, growing_text, queries, rewinds, steady_calls};
use crate::analysis::Nesting;
use crate::ast::*;
use crate::facts::{Count, Fact, Facts, MAX_TABLE_ROWS, Note, Written};
use crate::placement::{Home, Plan, Root};
use crate::table::{Id, rows_at};

pub fn notes(ast: &Ast, plan: &Plan, facts: &Facts) -> Verdict {
    require(facts.notes.is_sorted_by_key(|note| (note.func, note.inst)), "the notes are not sorted")?;
    each("note", &facts.notes, |_, &Note { func, inst: at, fact }| {
        let body = row(&ast.bodies, func)?;
        let noted = Noted { ast, plan, facts, func, body, at, inst: *row(&body.code, at)? };
        match noted.fits(fact)? {
            true => Ok(()),
            false => {
                Err(format!("this fact of `{}` does not hold of its instruction", fact.optimisation().name()).into())
            }
        }
    })
}

struct Noted<'a> {
    ast: &'a Ast,
    plan: &'a Plan,
    facts: &'a Facts,
    func: FuncId,
    body: &'a Body,
    at: Value,
    inst: Inst,
}

impl Noted<'_> {
    fn fits(&self, fact: Fact) -> Result<bool, Broken> {
        let (ast, body, op) = (self.ast, self.body, self.inst.op);
        let is_unrolled = self.facts.funcs[self.func].unrolled > 0;
        Ok(match fact {
            Fact::Remade(first) => {
                first < self.at
                    && matches!(op, Op::New(..))
                    && body.code[first].op == op
                    && Nesting::new(&body.code.rows).same_turn(first, self.at)
            }
            Fact::Uncapped => matches!(op, Op::Push { list, .. } if matches!(body.code[list].op, Op::List(_))),
            Fact::Unnamed => matches!(op, Op::Field(_, field) if ast.constant_cap(field).is_some()),
            Fact::OffHeap | Fact::AddsNothing => {
                op.store().is_some_and(|(parent, value)| self.may_go_unwatched(parent, value))
            }
            Fact::Streamed { appending, into, part } => self.streams(appending, into, part.get() as usize)?,
            Fact::Drafts => self.is_record(self.inst.ty) && !self.plan.uses_at(self.func, self.at).is_empty(),
            Fact::Recycles(home) => {
                matches!(op, Op::SetField(parent, _, value) | Op::SetIndex(parent, _, value)
                    if self.is_record(body.type_of(value)) && !self.facts.types[body.type_of(parent)].viewed)
                    && self.may_last(home)
            }
            Fact::Spares(load) | Fact::MayStoreOld(load) => {
                let between = || &body.code.rows[load.index()..self.at.index()];
                load < self.at
                    && op.store().is_some()
                    && self.loads_record(body.code[load])
                    && stays_in_scope(between())
            }
            Fact::Extends => {
                let store = Value::of(self.at.get() + 1);
                body.code.get(store).is_some() && body.appended_by(store) == Some(self.at) && !self.facts.c_strings
            }
            Fact::Disowns if self.inst.ty == TypeId::STRING => matches!(op, Op::Field(..) | Op::Index(..)),
            Fact::Disowns => self.loads_record(self.inst),
            Fact::BaseCase(_) => {
                let before = &body.code.rows[..self.at.index()];
                is_unrolled && matches!(op, Op::If(_)) && !before.iter().any(|inst| inst.op.is_control())
            }
            Fact::PassesOn => self.facts.funcs[self.func].has_leaves,
            Fact::Early => is_unrolled && only_reads(op),
            Fact::Filters(push) => self.filters(push)?,
            Fact::MakesChain { home, shape, count } => {
                let ty = row(&ast.shapes, shape)?.ty;
                op == Op::Loop
                    && ast.fields_of(shape).iter().any(|field| field.ty == ty)
                    && self.may_last(home)
                    && count.limit != Value::NONE
                    && self.counts(count)?
            }
            Fact::FollowsLink => matches!(op, Op::Set(_, next)
                if matches!(body.code[next].op, Op::Field(from, _) if body.type_of(from) == body.type_of(next))),
            Fact::WalksChains { link, count } => {
                matches!(op, Op::Index(..)) && row(&ast.fields, link)?.ty == self.inst.ty && self.counts(count)?
            }
            Fact::Rolled | Fact::Unrolled => op == Op::Loop,
            Fact::PollsLate => {
                self.plan.safepoints_of(self.func).iter().any(|point| point.poll && point.inst == self.at)
                    && body.code.rows[..self.at.index()].last().is_some_and(|before| before.op.is_control())
            }
            Fact::Sifts { has, present } => queries::sifts(body, self.at, has, present),
            Fact::Tallies { counter, end } => {
                queries::tallies(body, self.facts.notes_of(self.func), self.at, counter, end)
            }
            Fact::ChangesOwn(query) => {
                ast.entity_changed_by(body, op) == Some(query) && matches!(body.code[query].op, Op::Query(_))
            }
            Fact::OfLiterals => {
                let may_be_literal = |side: Value| {
                    body.type_of(side) == TypeId::STRING
                        && !matches!(body.code[side].op, Op::Text { .. } | Op::Substring(..) | Op::CallNative(..))
                };
                matches!(op, Op::Binary(Binary::Eq | Binary::Ne, a, b) if may_be_literal(a) && may_be_literal(b))
                    && !self.facts.c_strings
            }
            Fact::Leaps => matches!(op, Op::Query(query) if ast.queries[query].iter().any(|id| id.knows_gaps())),
            Fact::Dense(end) => queries::is_innermost(body, self.at, end),
            Fact::Grows(local) => growing_text::grows(self.plan, self.facts, self.func, body, self.at, local),
            Fact::Settles | Fact::Lent => matches!(op, Op::Get(_)) && self.inst.ty == TypeId::STRING,
            Fact::SettlesFirst(local) => row(&body.locals, local)?.ty == TypeId::STRING,
            Fact::Stretches { counter, steps } => formula::stretches(ast, self.facts, body, self.at, counter, steps)?,
            Fact::Screens(steps) => formula::screens(ast, self.facts, self.func, self.at, steps)?,
            Fact::Stales(query) => query < self.at && matches!(body.code[query].op, Op::Query(_)),
            Fact::Rewinds => rewinds::suits_turn(ast, self.plan, self.facts, self.func, self.at),
            Fact::Steady { first, call } => {
                steady_calls::is_steady(ast, body, self.facts.notes_of(self.func), self.at, first, call)
            }
            Fact::KeyOf(first) => {
                matches!(self.inst, Inst { op: Op::Field(..), ty: TypeId::STRING, .. })
                    && self.at < first
                    && steady_calls::is_in_loop(body, self.facts.notes_of(self.func), self.at, first)
                    && stays_in_scope(&body.code.rows[self.at.index()..first.index()])
            }
            Fact::Unsettles(first) => steady_calls::is_in_loop(body, self.facts.notes_of(self.func), self.at, first),
            Fact::Late => {
                let maker = if let Op::Call(helper, _) = op { helper } else { self.func };
                self.facts.notes_of(maker).iter().any(|note| note.fact == Fact::MakesLate)
                    && matches!(self.plan.uses_at(self.func, self.at), [own] if self.may_last(own.home))
                    && self.inst.ty == TypeId::STRING
                    && !self.outlasts_frame()
            }
            Fact::MakesLate => matches!(op, Op::Text { .. } | Op::Substring(..)) && !ast.funcs[self.func].library,
            Fact::Promotes => {
                op.store().is_some_and(|(_, value)| body.type_of(value) == TypeId::STRING) && !self.facts.c_strings
            }
            Fact::Inlined => {
                self.facts.types[self.inst.ty].inlined
                    && matches!(op, Op::New(..) | Op::Call(..))
                    && self.plan.outlets_of(body, op).iter().all(|outlet| outlet.lendable)
            }
            Fact::Tabled(written) => self.reads_table(written)?,
            Fact::Packs => matches!(op, Op::Text { .. } | Op::Substring(..)),
            Fact::Recalled => {
                let is_made = |part: Value| !self.facts_at(part).any(|own| matches!(own, Fact::Streamed { .. }));
                !self.facts.c_strings && body.key_parts(self.at).is_some_and(|parts| parts.into_iter().all(is_made))
            }
            Fact::Passes => match op {
                Op::Call(maker, _) => self.ast.bodies[maker].lone_template().is_some(),
                _ => matches!(op, Op::Text { .. }),
            },
            Fact::Looks { finder, first } => {
                first <= self.at
                    && row(&ast.funcs, finder)?.result == TypeId::INT
                    && matches!(op, Op::Call(callee, args) if self.facts.funcs[callee].takes_place
                        && ast.params(finder).iter().map(|param| param.ty).eq(body.values(args).iter().take(2).map(|&arg| body.type_of(arg))))
                    && self.facts_at(first).any(|own| own == fact)
                    && stays_in_scope(&body.code.rows[first.index()..self.at.index()])
            }
            Fact::Finds => {
                self.facts.funcs[self.func].takes_place
                    && matches!(op, Op::Call(callee, _)
                if self.facts.funcs[callee].takes_place || self.inst.ty == TypeId::INT)
            }
            Fact::InlinesCall => matches!(op, Op::Call(callee, _) if self.facts.funcs[callee].inlined),
        })
    }

    fn facts_at(&self, at: Value) -> impl Iterator<Item = Fact> {
        rows_at(self.facts.notes_of(self.func), at, |note| note.inst).iter().map(|note| note.fact)
    }

    /// Whether a frame may end while the instruction's value is held, by itself or by a variable that starts with it.
    fn outlasts_frame(&self) -> bool {
        let body = &self.ast.bodies[self.func];
        let holds_it = |&root: &Root| match root {
            Root::Value(value) => value == self.at,
            Root::Local(local) => body.code.rows.iter().any(|inst| inst.op == Op::Declare(local, self.at)),
        };
        self.plan.marks_of(self.func, body).any(|(_, held)| held.iter().any(holds_it))
    }

    fn loads_record(&self, inst: Inst) -> bool {
        matches!(inst.op, Op::Field(..) | Op::Index(..)) && self.is_record(inst.ty)
    }

    fn may_go_unwatched(&self, parent: Value, value: Value) -> bool {
        let (ast, body) = (self.ast, self.body);
        let is_old = matches!(body.code[parent].op, Op::State(_) | Op::Row(..));
        let is_new = || {
            ast.is_site(body.code[value].op)
                && self.plan.uses_at(self.func, value).iter().any(|own| own.home == Home::Heap)
        };
        ast.is_reference(body.type_of(value)) && !(is_old && is_new())
    }

    /// The instructions between this one and a later one.
    fn until(&self, later: Value) -> Result<&[Inst], Broken> {
        row(&self.body.code, later)?;
        self.body.code.rows.get(self.at.index() + 1..later.index()).ok_or("it names an earlier instruction".into())
    }

    fn streams(&self, appending: bool, into: Value, part: usize) -> Result<bool, Broken> {
        let is_straight = !self.until(into)?.iter().any(|inst| inst.op.is_control());
        let makes_text = match self.inst.op {
            Op::Call(callee, _) => self.facts.funcs[callee].appends,
            op => self.ast.writes_draft(op),
        };
        let is_that_part = match self.body.code[into].op {
            Op::Text { parts, .. } => self.body.values(parts).get(part) == Some(&self.at),
            op => appending && op == Op::Return(self.at),
        };
        Ok(is_straight && makes_text && is_that_part && (!appending || self.facts.funcs[self.func].appends))
    }

    fn filters(&self, push: Value) -> Result<bool, Broken> {
        let is_harmless = self.until(push)?.iter().all(|inst| only_reads(inst.op));
        let [Inst { op: Op::Push { list, .. }, .. }, Inst { op: Op::End, .. }, ..] =
            self.body.code.rows[push.index()..]
        else {
            return Ok(false);
        };
        let is_seen =
            self.facts.types[self.body.type_of(list)].viewed && !matches!(self.body.code[list].op, Op::List(_));
        Ok(matches!(self.inst.op, Op::If(_)) && is_harmless && !is_seen && !self.facts.funcs[self.func].outsized)
    }

    fn reads_table(&self, written: Written) -> Result<bool, Broken> {
        let (setup, Some((global, field))) = (row(&self.ast.bodies, written.setup)?, self.body.read_of_global(self.at))
        else {
            return Ok(false);
        };
        Ok(matches!(row(&setup.code, written.list)?.op, Op::List(items) if items.count() <= MAX_TABLE_ROWS)
            && setup.code.rows.last().is_some_and(|last| last.op == Op::SetGlobal(global, written.list))
            && field.is_none_or(|_| self.ast.column(written, field).is_some()))
    }

    fn counts(&self, Count { counter, limit }: Count) -> Result<bool, Broken> {
        let counts = row(&self.body.locals, counter)?.ty;
        let Some(limit) = limit.some() else { return Ok(true) };
        let Inst { op, ty, .. } = *row(&self.body.code, limit)?;
        Ok(counts == TypeId::INT && ty == TypeId::INT && (limit < self.at || matches!(op, Op::Const(..))))
    }

    fn is_record(&self, ty: TypeId) -> bool {
        !self.ast.shapes_of(ty).is_empty() && !self.ast.is_state(ty)
    }

    fn may_last(&self, home: Home) -> bool {
        match home {
            Home::Caller(outlet) => usize::from(outlet) < self.plan.funcs[self.func].outlets.count(),
            _ => home == Home::Heap,
        }
    }
}

fn only_reads(op: Op) -> bool {
    use Op::*;
    matches!(op, Const(..) | Get(_) | Convert(_) | Unary(..) | Binary(..) | Field(..) | Len(_) | Index(..))
}

/// Whether the code leaves the construct, and the arm, that it starts in open.
fn stays_in_scope(code: &[Inst]) -> bool {
    let deeper = |depth: u32, inst: &Inst| match inst.op {
        Op::End => depth.checked_sub(1),
        Op::Else => (depth > 0).then_some(depth),
        op => Some(depth + u32::from(op.opens())),
    };
    code.iter().try_fold(0, deeper).is_some()
}
