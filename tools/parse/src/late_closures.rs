//! Makes a closure again on the branch that hands it on, so that a rare store does not put it on the heap every time.
//!
//! In `let f = fn() { .. }; f(); if rare { state.f = f }` the second read of `f` becomes a site of its own, and the
//! first stays on the stack. Captures never change, so only `==` or a pointer could tell the two apart: a type that
//! meets either is left alone. So is whatever would let the fence count two closures for one: a read in an inner loop, a
//! second read on a branch, and a variable that is in scope when a frame ends.

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::table::Id;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where an instruction stands in its function.
#[derive(Clone, Copy)]
struct Stand {
    branches_before: usize,
    /// What opens the innermost loop.
    turn: Value,
}

/// A read of a closure that a copy could replace.
struct Read {
    made: Value,
    at: Value,
    /// The first instruction past the variable's scope.
    scope_end: Value,
}

pub fn remake(program: &mut Program) {
    if !program.shapes.rows.iter().any(|shape| matches!(shape.kind, ShapeKind::Closure(_)) && shape.fields.count() > 0)
    {
        return;
    }
    let reads = program.bodies.iter().map(|(func, body)| (func, reads_after_a_branch(program, body)));
    let reads: Vec<(FuncId, Vec<Read>)> = reads.filter(|(_, reads)| !reads.is_empty()).collect();
    if reads.is_empty() {
        return;
    }
    let (identified, marking) = (types_with_identity(program), marking_targets(program));
    for (func, reads) in reads {
        let body = &program.bodies[func];
        let marks =
            body.code.iter().filter(|(_, inst)| target(body, inst.op).is_some_and(|own| marking.contains(&own)));
        let marks: Vec<Value> = marks.map(|(at, _)| at).collect();
        let frame_of = |at: Value| marks.partition_point(|&mark| mark < at);
        let code = &mut program.bodies[func].code;
        for Read { made, at, scope_end } in reads {
            if frame_of(made) == frame_of(scope_end) && !identified.contains(&code[made].ty) {
                code[at] = code[made];
            }
        }
    }
}

/// Those of locals that only ever hold one closure, but for the reads that just call it.
fn reads_after_a_branch(program: &Program, body: &FuncBody) -> Vec<Read> {
    let captures = |value: Value| {
        matches!(body.code[value].op, Op::New(shape, values)
            if values.count() > 0 && matches!(program.shapes[shape].kind, ShapeKind::Closure(_)))
    };
    let first = body.code.rows.iter().position(|inst| matches!(inst.op, Op::Declare(_, value) if captures(value)));
    let Some(first) = first else { return Vec::new() };
    let mut closures: FxHashMap<LocalId, (Value, Stand)> = FxHashMap::default();
    let mut reads: FxHashMap<Value, LocalId> = FxHashMap::default();
    let (nesting, mut branches_before) = (Nesting::new(&body.code.rows), 0);
    for (at, inst) in body.code.iter().skip(first) {
        let here = Stand { branches_before, turn: nesting[at].turn };
        match inst.op {
            Op::Declare(local, value) if captures(value) => _ = closures.insert(local, (value, here)),
            Op::Set(local, _) => _ = closures.remove(&local),
            Op::Get(local) => {
                let is_late =
                    |&(_, made): &(Value, Stand)| made.turn == here.turn && made.branches_before < here.branches_before;
                reads.extend(closures.get(&local).is_some_and(is_late).then_some((at, local)));
            }
            Op::CallValue(args) => _ = reads.remove(&body.operands[args.range().start]),
            Op::If(_) => branches_before += 1,
            _ => {}
        }
    }
    let read = |(&at, local): (&Value, &LocalId)| {
        let &(made, _) = closures.get(local).filter(|_| reads.values().filter(|&other| other == local).count() == 1)?;
        let scope = body.code.ids().skip(at.index()).take_while(|&later| nesting[later].depth >= nesting[made].depth);
        Some(Read { made, at, scope_end: Value::new(scope.last()?.index() + 1) })
    };
    reads.iter().filter_map(read).collect()
}

/// The types that some code compares with anything but null, or makes a pointer of, alone or as a slice's elements.
fn types_with_identity(program: &Program) -> FxHashSet<TypeId> {
    let of_body = |body: &FuncBody| {
        let is_null = |value: Value| body.code[value].op.bits() == Some(0);
        let types = body.code.rows.iter().filter_map(|inst| match inst.op {
            Op::Binary(Binary::Eq | Binary::Ne, a, b) if !is_null(a) && !is_null(b) => Some(body.code[a].ty),
            Op::Cast { value, .. } => match program.types[body.code[value].ty] {
                Type::Slice(element) => Some(element),
                _ => Some(body.code[value].ty),
            },
            _ => None,
        });
        Vec::from_iter(types)
    };
    program.bodies.rows.iter().flat_map(of_body).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Func(FuncId),
    AnyOfType(TypeId),
    Native(NativeId),
}

fn target(body: &FuncBody, op: Op) -> Option<Target> {
    match op {
        Op::Call(callee, _) => Some(Target::Func(callee)),
        Op::CallValue(args) => Some(Target::AnyOfType(body.code[body.operands[args.range().start]].ty)),
        Op::CallNative(native, _) => Some(Target::Native(native)),
        _ => None,
    }
}

/// What may end a frame when it is called.
fn marking_targets(program: &Program) -> FxHashSet<Target> {
    let mut callers: FxHashMap<Target, Vec<Target>> = FxHashMap::default();
    for (func, body) in program.bodies.iter() {
        let closure = program.funcs[func].closure.some();
        let caller = closure.map_or(Target::Func(func), |shape| Target::AnyOfType(program.shapes[shape].ty));
        for callee in body.code.rows.iter().filter_map(|inst| target(body, inst.op)) {
            callers.entry(callee).or_default().push(caller);
        }
    }
    let natives =
        program.natives.iter().filter(|(_, native)| matches!(native.effect, Effect::Marks | Effect::Reenters));
    let mut pending: Vec<Target> = natives.map(|(native, _)| Target::Native(native)).collect();
    let mut marking = FxHashSet::default();
    while let Some(callee) = pending.pop() {
        marking.insert(callee);
        pending.extend(callers.remove(&callee).unwrap_or_default());
    }
    marking
}
