//! `streams`: finds the strings that need never be made, because their only use is as a part of another.
//!
//! Such a string is *streamed*: its bytes go straight into the draft of the string that it is part of. That holds for
//! a substring, an inner template, a native that `drafts`, and a call of a function that makes nothing but its result. A
//! draft lies just past the arena's cursor, so nothing may allocate while one is open.

use std::collections::VecDeque;
use std::mem::replace;

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::{Id, Table, U32};

use super::subject::Subject;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Makes {
    Nothing,
    /// Only the string that it returns, so it has a second version that appends this to the caller's draft.
    ItsResult,
    More,
}

struct Streams {
    funcs: Table<FuncId, Makes>,
}

/// The `Text` or `Return` that a streamed value is written for, and which of its parts the value is.
#[derive(Clone, Copy)]
struct Outflow {
    into: Value,
    part: usize,
}

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let streams = Streams::new(subject);
    let growing = facts.instructions_with(|fact| matches!(fact, Fact::Grows(_)));
    for (func, body) in subject.bodies() {
        facts.funcs[func].appends = streams.appends(func);
        for appending in [false, true].into_iter().filter(|&appending| !appending || streams.appends(func)) {
            for (at, outflow) in
                streams.outflows(subject.ast, body, appending, |at| growing.contains(&(func, at))).iter()
            {
                if let Some(Outflow { into, part }) = *outflow {
                    facts.note(func, at, Fact::Streamed { appending, into, part: U32::of(part as u32) });
                }
            }
        }
    }
}

impl Streams {
    /// Starts from the best for every function, and looks again at the callers of each that turns out worse.
    fn new(Subject { ast, calls, survey, .. }: &Subject) -> Self {
        let mut streams = Self { funcs: Table::filled(ast.funcs.len(), Makes::Nothing) };
        let mut is_pending = Table::filled(ast.funcs.len(), true);
        let mut pending: VecDeque<FuncId> = survey.funcs.iter().copied().collect();
        while let Some(func) = pending.pop_front() {
            is_pending[func] = false;
            let makes = if streams.funcs[func] == Makes::More { Makes::More } else { streams.judge(ast, func) };
            if makes > streams.funcs[func] {
                streams.funcs[func] = makes;
                pending.extend(calls.direct_callers(func).filter(|&caller| !replace(&mut is_pending[caller], true)));
            }
        }
        streams
    }

    fn appends(&self, func: FuncId) -> bool {
        self.funcs[func] == Makes::ItsResult
    }

    fn judge(&self, ast: &Ast, func: FuncId) -> Makes {
        let (row, body) = (&ast.funcs[func], &ast.bodies[func]);
        let mut makers = body.code.iter().filter(|(_, inst)| self.allocates(ast, inst.op)).peekable();
        if makers.peek().is_none() {
            return Makes::Nothing;
        }
        if row.result != TypeId::STRING || row.closure.some().is_some() {
            return Makes::More;
        }
        let outflows = self.outflows(ast, body, true, |_| false);
        if makers.all(|(at, _)| outflows.get(at).is_some_and(Option::is_some)) { Makes::ItsResult } else { Makes::More }
    }

    /// Whether the instruction may allocate or collect.
    fn allocates(&self, ast: &Ast, op: Op) -> bool {
        match op {
            Op::Call(callee, _) => self.funcs[callee] != Makes::Nothing,
            Op::CallNative(native, _) => {
                ast.is_site(op) || !matches!(ast.natives[native].effect, Effect::Pure | Effect::Reads | Effect::Stops)
            }
            Op::Push { .. } | Op::CallValue(_) => true,
            _ => ast.is_site(op),
        }
    }

    /// Where each streamed value of a function goes; empty if there is none. `appending` is for its second version.
    /// The first part of a `Text` that `grows` is not in its draft.
    fn outflows(
        &self,
        ast: &Ast,
        body: &Body,
        appending: bool,
        grows: impl Fn(Value) -> bool,
    ) -> Table<Value, Option<Outflow>> {
        let code = &body.code;
        if !appending && !code.rows.iter().any(|inst| matches!(inst.op, Op::Text { .. })) {
            return Table::default();
        }
        let readers = body.use_counts();
        let can_stream = |value: Value| {
            let op = code[value].op;
            readers[value] == 1 && (ast.writes_draft(op) || matches!(op, Op::Call(callee, _) if self.appends(callee)))
        };
        let mut outflows: Table<Value, Option<Outflow>> = vec![None; code.len()].into();
        // Parts still to be met, the last on top. Each has the number of instructions that must have run before it,
        // for all that comes earlier in the text to be known.
        let mut hoped: Vec<(Value, usize, Outflow)> = Vec::new();
        for (at, inst) in code.iter().rev() {
            let met = hoped.pop_if(|(value, ..)| *value == at);
            outflows[at] = met.map(|(.., outflow)| outflow);
            if met.is_none() && (inst.op.is_control() || self.allocates(ast, inst.op)) {
                hoped.clear();
            }
            let parts = match &inst.op {
                Op::Text { parts, .. } => body.values(*parts),
                Op::Return(value) if appending => std::slice::from_ref(value),
                _ => continue,
            };
            let mut known_after = met.map_or(0, |(_, known_after, _)| known_after);
            for (part, &value) in parts.iter().enumerate().skip(grows(at).into()) {
                if known_after <= value.index() && can_stream(value) {
                    hoped.push((value, known_after, Outflow { into: at, part }));
                }
                known_after = known_after.max(value.index() + 1);
            }
        }
        outflows
    }
}
