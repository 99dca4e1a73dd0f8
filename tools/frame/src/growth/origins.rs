//! Where a value may come from, found on demand by walking back through locals, results and arguments.

use fence_schema::analysis::Groups;
use fence_schema::ast::{Ast, FieldId, FuncId, Op, QueryId, Value};
use fence_schema::frames::Holder;
use fence_schema::table::Id;
use rustc_hash::{FxHashMap, FxHashSet};

/// Lists inside lists are told apart this deep, which makes every walk end.
const MOST_DEPTH: u8 = 3;
/// A walk goes into this many nested calls for their results.
const MOST_CALLS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Held(Holder),
    Parameter(usize),
    /// An entity that this query found.
    Query(QueryId),
    /// What this instruction makes: a list, a record, text or an entity.
    Made(FuncId, Value),
    Unknown,
}

/// The way from a root to a value. The library's own records are looked through, so a `Dict` is its user's holder.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Way {
    /// How many times an element is taken.
    pub depth: u8,
    /// The last field of the library's on the way, if any.
    pub inner: FieldId,
}

impl Way {
    /// `self`, which is nearer the value, after `earlier`.
    fn after(self, earlier: Self) -> Self {
        Self { depth: (self.depth + earlier.depth).min(MOST_DEPTH), inner: self.inner.some().unwrap_or(earlier.inner) }
    }
}

pub type Origin = (Root, Way);

pub struct Origins<'a> {
    ast: &'a Ast,
    calls: Groups<(FuncId, Value)>,
    /// For each function that a walk has entered, the values that each local is given.
    assigned: FxHashMap<FuncId, Groups<Value>>,
    results: FxHashMap<FuncId, Vec<Origin>>,
    open_calls: usize,
}

impl<'a> Origins<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        let mut calls = Vec::new();
        for (func, body) in ast.bodies.iter() {
            for (at, inst) in body.code.iter() {
                if let Op::Call(callee, _) = inst.op {
                    calls.push((callee.index(), (func, at)));
                }
            }
        }
        let calls = Groups::new(ast.funcs.len(), &calls);
        Self { ast, calls, assigned: FxHashMap::default(), results: FxHashMap::default(), open_calls: 0 }
    }

    pub fn calls(&self, func: FuncId) -> &[(FuncId, Value)] {
        self.calls.of(func.index())
    }

    /// Each call of `func`, with its argument at `position`.
    pub fn arguments(&self, func: FuncId, position: usize) -> Vec<(FuncId, Value, Value)> {
        let argument = |&(caller, call): &(FuncId, Value)| {
            let body = &self.ast.bodies[caller];
            (caller, call, body.values(body.code[call].op.run())[position])
        };
        self.calls(func).iter().map(argument).collect()
    }

    /// The origins of what `way` leads to from `value`, within its function.
    pub fn of(&mut self, func: FuncId, value: Value, way: Way) -> Vec<Origin> {
        let (ast, body) = (self.ast, &self.ast.bodies[func]);
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![(value, way)], FxHashSet::default());
        while let Some((value, way)) = pending.pop() {
            match body.code[value].op {
                Op::Field(object, inner) if ast.files[ast.fields[inner].span.file()].prelude => {
                    pending.push((object, way.after(Way { depth: 0, inner })))
                }
                Op::Field(_, field) => found.push((Root::Held(Holder::Field(field)), way)),
                Op::GetGlobal(global) => found.push((Root::Held(Holder::Global(global)), way)),
                Op::Index(list, _) => pending.push((list, way.after(Way { depth: 1, inner: FieldId::NONE }))),
                Op::Select(_, first, second) => pending.extend([(first, way), (second, way)]),
                Op::Query(query) => found.push((Root::Query(query), way)),
                Op::Get(local) if seen.insert((local.index(), way)) => {
                    if local.get() < ast.funcs[func].params.get() {
                        let is_closure = ast.funcs[func].closure.some().is_some();
                        found.push((if is_closure { Root::Unknown } else { Root::Parameter(local.index()) }, way));
                    }
                    pending.extend(self.assigned(func).of(local.index()).iter().map(|&given| (given, way)));
                }
                Op::Call(callee, args) if seen.insert((body.locals.len() + value.index(), way)) => {
                    for (root, inside) in self.results(callee) {
                        match root {
                            Root::Parameter(position) => pending.push((body.values(args)[position], way.after(inside))),
                            _ => found.push((root, way.after(inside))),
                        }
                    }
                }
                Op::Get(_) | Op::Call(..) | Op::Const(..) | Op::Literal(_) | Op::Unary(..) => {}
                op if ast.is_site(op) || matches!(op, Op::CallNative(native, _) if ast.is_charged(native)) => {
                    found.push((Root::Made(func, value), way))
                }
                _ => found.push((Root::Unknown, way)),
            }
        }
        found
    }

    /// Like [`Self::of`], but goes on from each parameter to the arguments of every call. `seen` holds the parameters
    /// that need no second look.
    pub fn across_calls(
        &mut self,
        start: (FuncId, Value, Way),
        seen: &mut FxHashSet<(FuncId, usize, Way)>,
    ) -> Vec<Origin> {
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        while let Some((func, value, way)) = pending.pop() {
            for (root, way) in self.of(func, value, way) {
                match root {
                    Root::Parameter(position) if seen.insert((func, position, way)) => pending
                        .extend(self.arguments(func, position).into_iter().map(|(caller, _, arg)| (caller, arg, way))),
                    Root::Parameter(_) => {}
                    _ => found.push((root, way)),
                }
            }
        }
        found
    }

    fn assigned(&mut self, func: FuncId) -> &Groups<Value> {
        let body = &self.ast.bodies[func];
        self.assigned.entry(func).or_insert_with(|| {
            let given = body.code.rows.iter().filter_map(|inst| match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) => Some((local.index(), value)),
                _ => None,
            });
            Groups::new(body.locals.len(), &Vec::from_iter(given))
        })
    }

    fn results(&mut self, func: FuncId) -> Vec<Origin> {
        let unknown = vec![(Root::Unknown, Way::default())];
        if let Some(known) = self.results.get(&func) {
            return known.clone();
        }
        if self.open_calls == MOST_CALLS {
            return unknown;
        }
        // A recursive call finds this entry.
        self.results.insert(func, unknown);
        self.open_calls += 1;
        let (mut results, mut seen) = (Vec::new(), FxHashSet::default());
        for inst in self.ast.bodies[func].code.rows.iter() {
            if let Op::Return(value) = inst.op
                && value.some().is_some()
            {
                results.extend(self.of(func, value, Way::default()).into_iter().filter(|&origin| seen.insert(origin)));
            }
        }
        self.open_calls -= 1;
        self.results.insert(func, results.clone());
        results
    }
}
