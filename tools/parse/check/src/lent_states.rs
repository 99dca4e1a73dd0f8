//! Keeps a read-only state from a function value that takes it as `mut`.
//!
//! A function type does not say `mut`, so the check follows each such closure through the finished code, to the calls
//! that may run it. Statement order and calling context are ignored. Few programs have both such a closure and such a
//! call, and the others skip all of this.

use fence_schema::ast::*;
use fence_schema::table::Id;
use rustc_hash::FxHashSet;

use crate::code::parts::Written;

#[derive(Default)]
pub struct LentStates {
    pub loans: Vec<Loan>,
    pub takers: Vec<Taker>,
}

/// A read-only state among the arguments of a call of a function value.
#[derive(Clone, Copy)]
pub struct Loan {
    pub call: Span,
    pub function_type: TypeId,
    pub position: usize,
    pub argument: Span,
    pub state: TypeId,
}

/// A closure with a `mut` parameter.
#[derive(Clone, Copy)]
pub struct Taker {
    pub closure: ShapeId,
    pub function_type: TypeId,
    pub position: usize,
    pub parameter: Span,
}

impl Loan {
    fn suits(&self, taker: &Taker) -> bool {
        (self.function_type, self.position) == (taker.function_type, taker.position)
    }
}

impl LentStates {
    pub fn may_conflict(&self) -> bool {
        self.takers.iter().any(|taker| self.loans.iter().any(|loan| loan.suits(taker)))
    }

    /// Each loan that may go to a taker, with the first such taker.
    pub fn conflicts(&self, program: Written) -> Vec<(Loan, Taker)> {
        let mut found: Vec<(Loan, Taker)> = Vec::new();
        for taker in self.takers.iter().filter(|taker| self.loans.iter().any(|loan| loan.suits(taker))) {
            let calls = calls_that_may_run(program, taker);
            for loan in self.loans.iter().filter(|loan| loan.suits(taker) && calls.contains(&loan.call)) {
                if found.iter().all(|(known, _)| known.argument != loan.argument) {
                    found.push((*loan, *taker));
                }
            }
        }
        found
    }
}

/// Something that can hold a function value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(FuncId, Value),
    Local(FuncId, LocalId),
    Result(FuncId),
    Global(GlobalId),
    Field(FieldId),
    /// Any slice's element, or any `pointer`.
    Anywhere,
    /// This argument, or the result, of any function value of this type.
    Passed(TypeId, usize),
    Returned(TypeId),
}

fn calls_that_may_run(program: Written, taker: &Taker) -> FxHashSet<Span> {
    let (mut edges, mut holders, mut calls) = (Vec::new(), FxHashSet::default(), Vec::new());
    for (func, body) in program.bodies.iter() {
        if let Some(shape) = program.shapes.get(program.funcs[func].closure) {
            let params = 1..program.funcs[func].params.get() as usize;
            edges.extend(params.map(|at| (Holder::Passed(shape.ty, at), Holder::Local(func, LocalId::new(at)))));
            edges.push((Holder::Result(func), Holder::Returned(shape.ty)));
        }
        for (at, inst) in body.code.iter() {
            match inst.op {
                Op::New(shape, _) if shape == taker.closure => _ = holders.insert(Holder::Value(func, at)),
                Op::CallValue(args) => calls.push((Holder::Value(func, body.operands[args.range().start]), inst.span)),
                _ => {}
            }
            add_edges(program, func, at, taker.function_type, &mut edges);
        }
    }
    while let Some(&(_, to)) = edges.iter().find(|(from, to)| holders.contains(from) && !holders.contains(to)) {
        holders.insert(to);
    }
    calls.into_iter().filter(|(callee, _)| holders.contains(callee)).map(|(_, span)| span).collect()
}

/// The ways in which one instruction moves a value of the type `followed`.
fn add_edges(program: Written, func: FuncId, at: Value, followed: TypeId, edges: &mut Vec<(Holder, Holder)>) {
    let body = &program.bodies[func];
    // After an error, an operand may be missing.
    let type_of = |value: Value| body.code.get(value).map_or(TypeId::NONE, |inst| inst.ty);
    let (op, operands) = (body.code[at].op, &body.operands[body.code[at].op.run().range()]);
    let source = match op {
        Op::Get(local) => Some(Holder::Local(func, local)),
        Op::GetGlobal(global) => Some(Holder::Global(global)),
        Op::Field(_, field) => Some(Holder::Field(field)),
        Op::Call(callee, _) => Some(Holder::Result(callee)),
        Op::CallValue(_) => Some(Holder::Returned(type_of(operands[0]))),
        Op::Index(..) | Op::Cast { .. } => Some(Holder::Anywhere),
        _ => None,
    };
    edges.extend(source.filter(|_| type_of(at) == followed).map(|source| (source, Holder::Value(func, at))));
    let mut position = 0;
    op.each_operand(&body.operands, |value| {
        let target = match op {
            Op::Declare(local, _) | Op::Set(local, _) => Some(Holder::Local(func, local)),
            Op::SetGlobal(global, _) => Some(Holder::Global(global)),
            Op::SetField(_, field, _) => Some(Holder::Field(field)),
            Op::New(shape, _) => program.shapes[shape].fields.ids().nth(position).map(Holder::Field),
            Op::Call(callee, _) => Some(Holder::Local(callee, LocalId::new(position))),
            Op::CallValue(_) => Some(Holder::Passed(type_of(operands[0]), position)),
            Op::Return(_) => Some(Holder::Result(func)),
            Op::List(_) | Op::SetIndex(..) | Op::Push { .. } | Op::Cast { .. } => Some(Holder::Anywhere),
            _ => None,
        };
        edges.extend(target.filter(|_| type_of(value) == followed).map(|target| (Holder::Value(func, value), target)));
        position += 1;
    });
}
