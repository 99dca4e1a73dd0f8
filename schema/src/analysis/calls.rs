//! The call graph.
//!
//! Besides the functions it has a node for each function type, which calls every closure of that type, and one for C
//! code, which calls every export and callback. So an indirect call is one edge, however many functions it reaches.

use super::groups::Groups;
use crate::ast::*;
use crate::table::{Id, Table};

crate::plain_ids! {
    /// A function, a function type, or C code.
    Callee;
}

impl From<FuncId> for Callee {
    fn from(func: FuncId) -> Self {
        Self::new(func.index())
    }
}

/// The function that an instruction calls, makes a closure of, or hands to C code.
#[inline]
pub fn named_func(ast: &Ast, op: Op) -> Option<FuncId> {
    match op {
        Op::Call(func, _) | Op::Callback(func) => Some(func),
        Op::New(shape, _) if let ShapeKind::Closure(func) = ast.shapes[shape].kind => Some(func),
        _ => None,
    }
}

/// Each group is sorted, and has no repeats.
pub struct CallGraph<'a> {
    ast: &'a Ast,
    pub callees: Groups<Callee, Callee>,
    pub callers: Groups<Callee, Callee>,
    /// C code may call the function.
    pub from_c: Table<FuncId, bool>,
}

impl<'a> CallGraph<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        let from_c = ast.funcs.rows.iter().map(|func| func.export.some().is_some()).collect();
        let mut graph = Self { ast, callees: Groups::new(0, &[]), callers: Groups::new(0, &[]), from_c };
        let (mut edges, mut called) = (Vec::new(), Vec::new());
        for (func, body) in ast.bodies.iter() {
            for inst in body.code.rows.iter() {
                called.extend(graph.callee(body, inst.op));
                if let Op::Callback(callback) = inst.op {
                    graph.from_c[callback] = true;
                }
            }
            called.sort_unstable();
            called.dedup();
            edges.extend(called.drain(..).map(|callee| (Callee::from(func), callee)));
            edges.extend(ast.funcs[func].closure.some().map(|_| (graph.called_as(func), func.into())));
        }
        edges.extend(ast.funcs.ids().filter(|&func| graph.from_c[func]).map(|func| (graph.c_code(), func.into())));
        graph.callees = Groups::new(graph.count(), &edges);
        let upwards = graph.nodes().flat_map(|caller| graph.callees.of(caller).iter().map(move |&to| (to, caller)));
        graph.callers = Groups::new(graph.count(), &Vec::from_iter(upwards));
        graph
    }

    pub fn count(&self) -> usize {
        self.c_code().index() + 1
    }

    pub fn nodes(&self) -> impl Iterator<Item = Callee> + use<> {
        (0..self.count()).map(Callee::new)
    }

    pub fn of_type(&self, ty: TypeId) -> Callee {
        Callee::new(self.ast.funcs.len() + ty.index())
    }

    pub fn c_code(&self) -> Callee {
        Callee::new(self.ast.funcs.len() + self.ast.types.len())
    }

    pub fn func(&self, node: Callee) -> Option<FuncId> {
        (node.index() < self.ast.funcs.len()).then(|| FuncId::new(node.index()))
    }

    /// What a call names to run the function: a closure's type, or else the function itself.
    pub fn called_as(&self, func: FuncId) -> Callee {
        self.ast.funcs[func].closure.some().map_or(func.into(), |closure| self.of_type(self.ast.shapes[closure].ty))
    }

    /// The Ludic code that an instruction may run.
    #[inline]
    pub fn callee(&self, body: &Body, op: Op) -> Option<Callee> {
        match op {
            Op::Call(callee, _) => Some(callee.into()),
            Op::CallValue(args) => Some(self.of_type(body.type_of(body.values(args)[0]))),
            Op::CallNative(native, _) if self.ast.natives[native].effect == Effect::Reenters => Some(self.c_code()),
            _ => None,
        }
    }

    /// The functions that call this one by name.
    pub fn direct_callers(&self, func: FuncId) -> impl Iterator<Item = FuncId> {
        self.callers.of(func.into()).iter().filter_map(|&caller| self.func(caller))
    }
}
