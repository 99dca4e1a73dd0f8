//! Where function values flow, or those of some other types.
//!
//! A holder stands for all the functions that can be in it, and a list of functions for all that can be in the list.
//! Fields are told apart by name and type, not by object. A list is shared, so it flows both ways.

use fence_schema::ast::{Ast, FieldId, FuncId, GlobalId, LocalId, Op, ShapeKind, Type, TypeId, Value};
use fence_schema::table::Id;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Value(FuncId, Value),
    Local(FuncId, LocalId),
    Result(FuncId),
    Field(FieldId),
    Global(GlobalId),
    /// An argument of every call through a value of this type, counting the value itself as the first.
    Argument(TypeId, usize),
    /// The result of every such call.
    Returned(TypeId),
    /// Every value of this type that became a `pointer`.
    Pointer(TypeId),
}

/// How a type holds functions.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Nothing,
    One,
    Several,
}

pub struct Values {
    holds: Vec<Holds>,
    funcs: usize,
    nodes: FxHashMap<Holder, usize>,
    /// From a holder to where its functions come from: another holder, or a closure's body.
    pub flows: Vec<(usize, usize)>,
}

impl Values {
    pub fn new(ast: &Ast, followed: impl Fn(Type) -> bool) -> Self {
        let mut holds = Vec::with_capacity(ast.types.len());
        for ty in ast.types.rows.iter() {
            holds.push(match *ty {
                ty if followed(ty) => Holds::One,
                Type::Slice(element) if holds[element.index()] != Holds::Nothing => Holds::Several,
                _ => Holds::Nothing,
            });
        }
        Self { holds, funcs: ast.funcs.len(), nodes: FxHashMap::default(), flows: Vec::new() }
    }

    pub fn nodes(&self) -> usize {
        self.funcs + self.nodes.len()
    }

    pub fn find(&self, holder: Holder) -> Option<usize> {
        self.nodes.get(&holder).copied()
    }

    /// Joins a closure's parameters and result to the calls of its type.
    pub fn enter(&mut self, ast: &Ast, func: FuncId) {
        let Some(shape) = ast.funcs[func].closure.some() else { return };
        let ty = ast.shapes[shape].ty;
        for (id, local) in ast.bodies[func].locals.iter().take(ast.funcs[func].params.get() as usize).skip(1) {
            self.flow(local.ty, Holder::Local(func, id), Holder::Argument(ty, id.index()));
        }
        self.flow(ast.funcs[func].result, Holder::Returned(ty), Holder::Result(func));
    }

    /// Records an instruction's flows. If it reads a lasting holder by name, gives that holder's node.
    #[inline]
    pub fn follow(&mut self, ast: &Ast, func: FuncId, at: Value) -> Option<usize> {
        let body = &ast.bodies[func];
        let (op, ty, own) = (body.code[at].op, body.code[at].ty, Holder::Value(func, at));
        let mut put = |into: Holder, value: Value| self.flow(body.type_of(value), into, Holder::Value(func, value));
        match op {
            Op::Declare(local, value) | Op::Set(local, value) => put(Holder::Local(func, local), value),
            Op::SetGlobal(global, value) => put(Holder::Global(global), value),
            Op::SetField(_, field, value) => put(Holder::Field(field), value),
            Op::SetIndex(list, _, item) | Op::Push { list, item, .. } => put(Holder::Value(func, list), item),
            Op::Return(value) if value.some().is_some() => put(Holder::Result(func), value),
            Op::Cast { value, .. } => put(Holder::Pointer(body.type_of(value)), value),
            Op::List(items) => body.values(items).iter().for_each(|&item| put(own, item)),
            Op::New(shape, fields) => {
                let fields = ast.shapes[shape].fields.ids().zip(body.values(fields));
                fields.for_each(|(field, &value)| put(Holder::Field(field), value));
            }
            Op::Call(callee, args) => {
                let args = body.values(args).iter().enumerate();
                args.for_each(|(index, &arg)| put(Holder::Local(callee, LocalId::new(index)), arg));
            }
            Op::CallValue(args) => {
                let args = body.values(args);
                let passed = args.iter().enumerate().skip(1);
                passed.for_each(|(index, &arg)| put(Holder::Argument(body.type_of(args[0]), index), arg));
            }
            _ => {}
        }
        if self.holds[ty.index()] == Holds::Nothing { None } else { self.trace(ast, func, at) }
    }

    /// Records where a value that holds functions comes from.
    fn trace(&mut self, ast: &Ast, func: FuncId, at: Value) -> Option<usize> {
        let body = &ast.bodies[func];
        let (ty, own) = (body.type_of(at), Holder::Value(func, at));
        let (source, named) = match body.code[at].op {
            Op::Field(_, field) => (Holder::Field(field), true),
            Op::GetGlobal(global) => (Holder::Global(global), true),
            Op::Cast { .. } => (Holder::Pointer(ty), true),
            Op::Get(local) => (Holder::Local(func, local), false),
            Op::Call(callee, _) => (Holder::Result(callee), false),
            Op::CallValue(args) => (Holder::Returned(body.type_of(body.values(args)[0])), false),
            Op::Index(from, _) | Op::View(from, ..) | Op::Keep(from) => (Holder::Value(func, from), false),
            Op::Select(_, first, second) => {
                self.flow(ty, own, Holder::Value(func, first));
                (Holder::Value(func, second), false)
            }
            Op::New(shape, _) => {
                if let ShapeKind::Closure(closure) = ast.shapes[shape].kind {
                    let own = self.node(own);
                    self.flows.push((own, closure.index()));
                }
                return None;
            }
            _ => return None,
        };
        self.flow(ty, own, source);
        named.then(|| self.node(source))
    }

    #[inline]
    pub fn flow(&mut self, ty: TypeId, into: Holder, from: Holder) {
        let holds = self.holds[ty.index()];
        if holds != Holds::Nothing {
            let (into, from) = (self.node(into), self.node(from));
            self.flows.push((into, from));
            if holds == Holds::Several {
                self.flows.push((from, into));
            }
        }
    }

    pub fn node(&mut self, holder: Holder) -> usize {
        let fresh = self.nodes();
        *self.nodes.entry(holder).or_insert(fresh)
    }
}
