//! What placement asks of the call graph: an order, and what may run or happen during each call.

use fence_schema::analysis::{CallGraph, Callee, Components, Cover, Groups, Nesting};
use fence_schema::ast::*;
use fence_schema::table::Table;

pub struct Calls<'a> {
    pub graph: &'a CallGraph<'a>,
    pub components: Components<Callee>,
    /// The functions that call a native that ends a frame.
    marking: Vec<Callee>,
    /// The callee may run outside `@alloc_ok`.
    pub undeclared: Table<Callee, bool>,
    /// The shape is a state's, and `new` makes other records of it.
    pub copied_states: Table<ShapeId, bool>,
}

impl<'a> Calls<'a> {
    pub fn new(ast: &Ast, graph: &'a CallGraph<'a>) -> Self {
        let (mut marking, mut copied_states) = (Vec::new(), Table::filled(ast.shapes.len(), false));
        let mut declaring = Table::filled(ast.funcs.len(), false);
        for (func, body) in ast.bodies.iter() {
            for inst in body.code.rows.iter() {
                match inst.op {
                    Op::New(shape, _) => copied_states[shape] |= ast.shapes[shape].kind == ShapeKind::State,
                    Op::CallNative(native, _) if ast.natives[native].effect == Effect::Marks => {
                        marking.push(func.into())
                    }
                    Op::Block(Region::Declared) => declaring[func] = true,
                    _ => {}
                }
            }
        }
        let undeclared = undeclared(ast, graph, &declaring);
        Self { graph, components: Components::new(&graph.callees), marking, undeclared, copied_states }
    }

    pub fn funcs_among(&self, nodes: &[Callee]) -> impl Iterator<Item = FuncId> {
        nodes.iter().filter_map(|&node| self.graph.func(node))
    }

    /// For each callee, whether calling it can end a frame, given that calling the `others` can.
    pub fn spanning(&self, others: impl Iterator<Item = Callee>) -> Table<Callee, bool> {
        self.graph.callers.flood(self.marking.iter().copied().chain(others))
    }
}

/// Floods from what nothing calls, or C code does, along the calls that are outside `@alloc_ok`.
fn undeclared(ast: &Ast, graph: &CallGraph, declaring: &Table<FuncId, bool>) -> Table<Callee, bool> {
    let mut edges = Vec::new();
    for caller in graph.nodes() {
        let Some(func) = graph.func(caller).filter(|&func| declaring[func]) else {
            edges.extend(graph.callees.of(caller).iter().map(|&callee| (caller, callee)));
            continue;
        };
        let (body, nesting) = (&ast.bodies[func], Nesting::new(&ast.bodies[func].code.rows));
        let outside = body.code.iter().filter(|&(at, _)| nesting[at].cover != Cover::Declared);
        edges.extend(outside.filter_map(|(_, inst)| Some((caller, graph.callee(body, inst.op)?))));
    }
    let uncalled = graph.nodes().filter(|&callee| graph.callers.of(callee).is_empty());
    Groups::new(graph.count(), &edges).flood(uncalled.chain(graph.callees.of(graph.c_code()).iter().copied()))
}
