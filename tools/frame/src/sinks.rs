//! The values that end up in some instructions and go nowhere else, through locals, text and the parameters of helpers.

use std::collections::BTreeMap;

use fence_schema::analysis::Groups;
use fence_schema::ast::{Ast, FuncId, LocalId, Op, TypeId, Value};
use fence_schema::table::Id;

pub struct Sinks<'a> {
    ast: &'a Ast,
    is_sink: fn(&Ast, Op) -> bool,
    /// For each function that has any, whether each value, and then each local, is such a value.
    sunk: BTreeMap<FuncId, Vec<bool>>,
}

impl<'a> Sinks<'a> {
    pub fn new(ast: &'a Ast, is_sink: fn(&Ast, Op) -> bool) -> Self {
        let mut sinks = Self { ast, is_sink, sunk: BTreeMap::new() };
        let (mut pending, mut calls) = (Vec::new(), Vec::new());
        for (func, body) in ast.bodies.iter() {
            for inst in body.code.rows.iter() {
                match inst.op {
                    op if is_sink(ast, op) => pending.push(func),
                    Op::Call(callee, _) => calls.push((callee.index(), func)),
                    _ => {}
                }
            }
        }
        pending.dedup();
        let callers = Groups::new(ast.funcs.len(), &calls);
        while let Some(func) = pending.pop() {
            let before = sinks.sunk_parameters(func);
            let sunk = sinks.follow(func);
            sinks.sunk.insert(func, sunk);
            if sinks.sunk_parameters(func) > before {
                pending.extend(callers.of(func.index()).chunk_by(FuncId::eq).map(|same| same[0]));
            }
        }
        sinks
    }

    pub fn each_function(&self) -> impl Iterator<Item = (FuncId, &[bool])> {
        self.sunk.iter().map(|(&func, sunk)| (func, sunk.as_slice()))
    }

    /// Whether a call's argument at `position` goes only to a sink.
    pub fn takes(&self, call: Op, position: usize) -> bool {
        match call {
            Op::Call(callee, _) => self.has_parameter(callee, position),
            op => (self.is_sink)(self.ast, op),
        }
    }

    fn has_parameter(&self, func: FuncId, position: usize) -> bool {
        self.sunk.get(&func).is_some_and(|sunk| sunk[self.ast.bodies[func].code.len() + position])
    }

    fn sunk_parameters(&self, func: FuncId) -> usize {
        (0..self.ast.funcs[func].params.get() as usize).filter(|&position| self.has_parameter(func, position)).count()
    }

    fn follow(&self, func: FuncId) -> Vec<bool> {
        let body = &self.ast.bodies[func];
        let local = |local: LocalId| body.code.len() + local.index();
        let (mut sources, mut to_sink, mut elsewhere) = (Vec::new(), Vec::new(), Vec::new());
        for (at, inst) in body.code.iter() {
            let mut comes_from = |value: Value| sources.push((at.index(), value.index()));
            match inst.op {
                Op::Declare(set, value) | Op::Set(set, value) => sources.push((local(set), value.index())),
                Op::Get(read) => sources.push((at.index(), local(read))),
                op if (self.is_sink)(self.ast, op) => {
                    op.each_operand(&body.operands, |value| to_sink.push(value.index()))
                }
                Op::Text { .. } | Op::Substring(..) | Op::Convert(_) => {
                    inst.op.each_operand(&body.operands, comes_from)
                }
                Op::Call(callee, args) if self.ast.funcs[callee].library && inst.ty == TypeId::STRING => {
                    body.values(args).iter().for_each(|&arg| comes_from(arg))
                }
                Op::Call(_, args) => {
                    for (position, arg) in body.values(args).iter().enumerate() {
                        if self.takes(inst.op, position) { &mut to_sink } else { &mut elsewhere }.push(arg.index());
                    }
                }
                op => op.each_operand(&body.operands, |value| elsewhere.push(value.index())),
            }
        }
        let sources = Groups::new(body.code.len() + body.locals.len(), &sources);
        sources
            .flood(to_sink)
            .rows
            .into_iter()
            .zip(sources.flood(elsewhere).rows)
            .map(|(sunk, other)| sunk && !other)
            .collect()
    }
}
