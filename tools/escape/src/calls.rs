//! The call graph, and the order that the analysis takes it in.
//!
//! Besides the functions it has a target for each function type, which calls every closure of that type, and one for
//! C code, which calls every export and callback. So an indirect call is one edge, however many functions it reaches.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};

/// A function, a function type, or C code.
pub type Target = usize;

pub struct Calls {
    funcs: usize,
    callees: Vec<Vec<Target>>,
    pub callers: Vec<Vec<Target>>,
    /// Every target, callees first. Targets that call each other are neighbours.
    order: Vec<Target>,
    components: Vec<Run>,
    component_of: Vec<usize>,
    /// It calls a native that ends a frame.
    marks: Vec<bool>,
    /// It runs only under `@alloc_ok`.
    pub only_declared: Vec<bool>,
    /// C code may call it.
    pub from_c: Vec<bool>,
    /// For each shape: it is a state, and `new` makes other records of it.
    pub copied_states: Vec<bool>,
}

impl Calls {
    pub fn new(ast: &Ast) -> Self {
        let count = ast.funcs.len() + ast.types.len() + 1;
        let mut calls = Self {
            funcs: ast.funcs.len(),
            callees: vec![Vec::new(); count],
            callers: vec![Vec::new(); count],
            order: Vec::with_capacity(count),
            components: Vec::new(),
            component_of: vec![usize::MAX; count],
            marks: vec![false; count],
            only_declared: Vec::new(),
            from_c: vec![false; count],
            copied_states: vec![false; ast.shapes.len()],
        };
        let mut undeclared = vec![Vec::new(); count];
        for func in ast.funcs.ids() {
            calls.scan(ast, func, &mut undeclared[func.index()]);
        }
        calls.callees[count - 1] = (0..count).filter(|&target| calls.from_c[target]).collect();
        undeclared[calls.funcs..].clone_from_slice(&calls.callees[calls.funcs..]);
        for (caller, callees) in calls.callees.iter_mut().enumerate() {
            callees.sort_unstable();
            callees.dedup();
            callees.iter().for_each(|&callee| calls.callers[callee].push(caller));
        }
        let starts = (0..count).map(|target| calls.callers[target].is_empty() || calls.from_c[target]).collect();
        calls.only_declared = spread(starts, &undeclared).into_iter().map(|reached| !reached).collect();
        calls.find_components();
        calls
    }

    fn scan(&mut self, ast: &Ast, func: FuncId, undeclared: &mut Vec<Target>) {
        let (own, body) = (func.index(), &ast.bodies[func]);
        self.from_c[own] |= ast.funcs[func].export.some().is_some();
        if let Some(closure) = ast.funcs[func].closure.some() {
            let of_type = self.of_type(ast.shapes[closure].ty);
            self.callees[of_type].push(own);
        }
        let mut declared = vec![false];
        for inst in &*body.code.rows {
            let inside = declared[declared.len() - 1];
            match inst.op {
                Op::End => _ = declared.pop(),
                Op::Callback(callee) => self.from_c[callee.index()] = true,
                Op::New(shape, _) => self.copied_states[shape.index()] |= ast.shapes[shape].kind == ShapeKind::State,
                Op::CallNative(native, _) if ast.natives[native].effect == Effect::Marks => self.marks[own] = true,
                op if op.opens() => declared.push(inside || op == Op::Block(Region::Declared)),
                op => {
                    let target = self.target(ast, body, op);
                    self.callees[own].extend(target);
                    undeclared.extend(target.filter(|_| !inside));
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.callees.len()
    }

    pub fn of_type(&self, ty: TypeId) -> Target {
        self.funcs + ty.index()
    }

    pub fn func(&self, target: Target) -> Option<FuncId> {
        (target < self.funcs).then(|| FuncId::new(target))
    }

    pub fn callees(&self, target: Target) -> &[Target] {
        &self.callees[target]
    }

    /// The Ludic code that an instruction may run.
    #[inline]
    pub fn target(&self, ast: &Ast, body: &Body, op: Op) -> Option<Target> {
        match op {
            Op::Call(callee, _) => Some(callee.index()),
            Op::CallValue(args) => Some(self.of_type(body.type_of(body.values(args)[0]))),
            Op::CallNative(native, _) if ast.natives[native].effect == Effect::Reenters => Some(self.count() - 1),
            _ => None,
        }
    }

    /// The target whose summary a function adds to: all closures of a type share one.
    pub fn summarised_as(&self, ast: &Ast, func: FuncId) -> Target {
        ast.funcs[func].closure.some().map_or(func.index(), |closure| self.of_type(ast.shapes[closure].ty))
    }

    /// Whether `fence dev` may change what calling it does.
    pub fn replaceable(&self, ast: &Ast, target: Target) -> bool {
        self.func(target).map_or(target != self.count() - 1, |func| !ast.funcs[func].library)
    }

    /// The groups of targets that call each other, callees first.
    pub fn components(&self) -> impl Iterator<Item = &[Target]> {
        self.components.iter().map(|run| &self.order[run.range()])
    }

    pub fn same_component(&self, a: Target, b: Target) -> bool {
        self.component_of[a] == self.component_of[b]
    }

    pub fn recursive(&self, target: Target) -> bool {
        self.components[self.component_of[target]].count() > 1 || self.callees[target].binary_search(&target).is_ok()
    }

    /// For each target, whether calling it can end a frame.
    pub fn spanning(&self, ast: &Ast, dev: bool) -> Vec<bool> {
        let marks = (0..self.count()).map(|target| self.marks[target] || dev && self.replaceable(ast, target));
        spread(marks.collect(), &self.callers)
    }

    /// Tarjan's algorithm, with a stack of its own because call chains are as long as programs.
    fn find_components(&mut self) {
        const UNSEEN: usize = usize::MAX;
        let mut lowest = vec![UNSEEN; self.count()];
        let mut pending = Vec::new();
        let mut path: Vec<(Target, usize, usize)> = Vec::new();
        for start in 0..self.count() {
            let mut entering = Some(start).filter(|&start| lowest[start] == UNSEEN);
            loop {
                if let Some(target) = entering.take() {
                    lowest[target] = pending.len();
                    path.push((target, pending.len(), 0));
                    pending.push(target);
                }
                let Some((target, depth, next)) = path.last_mut() else { break };
                match self.callees[*target].get(*next) {
                    Some(&callee) if lowest[callee] == UNSEEN => entering = Some(callee),
                    Some(&callee) => {
                        *next += 1;
                        if self.component_of[callee] == UNSEEN {
                            lowest[*target] = lowest[*target].min(lowest[callee]);
                        }
                    }
                    None => {
                        if lowest[*target] == *depth {
                            pending[*depth..]
                                .iter()
                                .for_each(|&member| self.component_of[member] = self.components.len());
                            self.components.push(Run::append(&mut self.order, pending.drain(*depth..).rev()));
                        }
                        path.pop();
                    }
                }
            }
        }
    }
}

/// Sets everything that `edges` lead to from what is set.
fn spread(mut set: Vec<bool>, edges: &[Vec<Target>]) -> Vec<bool> {
    let mut pending: Vec<Target> = (0..set.len()).filter(|&target| set[target]).collect();
    while let Some(target) = pending.pop() {
        pending.extend(edges[target].iter().filter(|&&next| !std::mem::replace(&mut set[next], true)));
    }
    set
}
