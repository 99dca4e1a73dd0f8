//! Rewrites each bare name that means a member, unless a local hides it there.

use fence_syntax::*;
use rustc_hash::FxHashMap;

use super::typed;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// A prop or a state.
    Stored,
    Derived(Id<Function>),
    /// A function or an event.
    Called,
}

pub struct Scope<'a> {
    pub tree: &'a mut Tree,
    pub symbols: &'a mut Symbols,
    pub meanings: &'a FxHashMap<Sym, Meaning>,
    /// The parameter that holds the instance. A view has none.
    pub instance: Option<Sym>,
    /// The namespace through which members are called, which supplies their states.
    pub namespace: Sym,
    pub locals: Vec<Sym>,
}

impl Scope<'_> {
    fn meaning(&self, name: Sym) -> Option<Meaning> {
        self.meanings.get(&name).copied().filter(|_| !self.locals.contains(&name))
    }

    fn name(&mut self, name: Sym, span: Span) -> ExprId {
        self.tree.add(Expr { kind: ExprKind::Name(name), span })
    }

    /// A call of `callee` with the instance, and then `rest`.
    fn call(&mut self, callee: ExprKind, rest: &[Arg], span: Span) -> ExprKind {
        let instance = self.instance.map(|instance| Arg { label: None, value: self.name(instance, span) });
        let args = Vec::from_iter(instance.into_iter().chain(rest.iter().copied()));
        ExprKind::Call(self.tree.add(Expr { kind: callee, span }), self.tree.add_all(&args))
    }

    pub fn function(&mut self, function: &Function) {
        let names = Vec::from_iter(self.tree[function.params].iter().map(|param| param.name));
        self.block_with(&names, function.body);
    }

    fn block_with(&mut self, names: &[Name], block: Block) {
        let outer = self.locals.len();
        self.locals.extend(names.iter().map(|name| name.sym));
        self.each(block, Self::stmt);
        self.locals.truncate(outer);
    }

    fn block(&mut self, block: Block) {
        self.block_with(&[], block);
    }

    fn each<T: Node + Copy>(&mut self, list: List<T>, mut visit: impl FnMut(&mut Self, T)) {
        for index in 0..self.tree[list].len() {
            visit(self, self.tree[list][index]);
        }
    }

    fn args(&mut self, args: List<Arg>) {
        self.each(args, |scope, arg| scope.expr(arg.value));
    }

    pub fn expr(&mut self, mut id: ExprId) {
        // A chain of operators leans left without limit.
        while let ExprKind::Binary(_, left, right) = self.tree[id].kind {
            self.expr(right);
            id = left;
        }
        let Expr { kind, span } = self.tree[id];
        let rewritten = match kind {
            ExprKind::Name(name) => match (self.meaning(name), self.instance) {
                (Some(Meaning::Stored), Some(instance)) => ExprKind::Field(self.name(instance, span), name),
                (Some(Meaning::Derived(field)), _) => {
                    let (reader, value) = (
                        self.symbols.intern(typed::DERIVED),
                        self.tree.add(Expr { kind: ExprKind::Closure(field), span }),
                    );
                    self.call(ExprKind::Name(reader), &[Arg { label: None, value }], span)
                }
                _ => return,
            },
            ExprKind::Call(callee, args) => {
                self.args(args);
                match self.tree.name(callee).map(|name| (name, self.meaning(name.sym))) {
                    Some((name, Some(Meaning::Called))) => {
                        let (member, rest) =
                            (ExprKind::Field(self.name(self.namespace, span), name.sym), self.tree[args].to_vec());
                        self.call(member, &rest, span)
                    }
                    // No field holds a function, so this is one of the program's.
                    Some(_) => return,
                    None => return self.expr(callee),
                }
            }
            _ => return self.parts(kind, span),
        };
        self.tree.set(id, Expr { kind: rewritten, span });
    }

    fn parts(&mut self, kind: ExprKind, span: Span) {
        match kind {
            ExprKind::Unary(_, inner) | ExprKind::Field(inner, _) => self.expr(inner),
            ExprKind::Index(list, index) => [list, index].into_iter().for_each(|part| self.expr(part)),
            ExprKind::Range(text, from, to) => [text, from, to].into_iter().for_each(|part| self.expr(part)),
            ExprKind::Template(parts) | ExprKind::List(parts) => self.each(parts, Self::expr),
            ExprKind::New(_, args) | ExprKind::Record(args) | ExprKind::Emit(_, args) => self.args(args),
            ExprKind::Spawn(_, parts) => self.each(parts, |scope, part| scope.args(part.fields)),
            ExprKind::Closure(function) => self.function(&{ self.tree[function] }),
            ExprKind::Try(tried, otherwise) => {
                self.expr(tried);
                self.block_with(&[Name { sym: sym::ERROR, span }], otherwise);
            }
            _ => {}
        }
    }

    fn stmt(&mut self, stmt: Stmt) {
        match stmt.kind {
            StmtKind::Let { name, value, .. } => {
                value.into_iter().for_each(|value| self.expr(value));
                self.locals.push(name.sym);
            }
            StmtKind::Expr(value) | StmtKind::Return(Some(value)) => self.expr(value),
            StmtKind::Assign { target, value, .. } => [target, value].into_iter().for_each(|part| self.expr(part)),
            StmtKind::If(branches, otherwise) => {
                self.each(branches, |scope, Branch { test, body }| scope.guarded(test, body));
                otherwise.into_iter().for_each(|body| self.block(body));
            }
            StmtKind::While(test, body) => self.guarded(test, body),
            StmtKind::For { name, from, to, body, .. } => {
                [from, to].into_iter().for_each(|bound| self.expr(bound));
                self.block_with(&[name], body);
            }
            StmtKind::Match(subject, arms) => {
                self.expr(subject);
                self.each(arms, |scope, arm| scope.block_with(&scope.payloads(arm), arm.body));
            }
            StmtKind::Machine(store, states) => {
                self.expr(store);
                self.each(states, |scope, state| scope.block(state.body));
            }
            StmtKind::Unsafe(body) => self.block(body),
            StmtKind::AllocOk(inner) => self.stmt(self.tree[inner]),
            StmtKind::Game(game) => self.game(game),
            _ => {}
        }
    }

    fn guarded(&mut self, test: ExprId, body: Block) {
        self.expr(test);
        self.block(body);
    }

    /// The names that an arm such as `Hit(power) =>` binds.
    fn payloads(&self, arm: Arm) -> Vec<Name> {
        let of_pattern = |&pattern: &ExprId| match self.tree[pattern].kind {
            ExprKind::Call(_, args) => &self.tree[args],
            _ => &[],
        };
        self.tree[arm.patterns].iter().flat_map(of_pattern).filter_map(|arg| self.tree.name(arg.value)).collect()
    }

    fn game(&mut self, stmt: GameStmt) {
        match stmt {
            GameStmt::Query(query) => {
                let (Query { variables, filter, body, .. }, outer) = (self.tree[query], self.locals.len());
                self.each(variables, |scope, name| scope.locals.push(name.sym));
                filter.into_iter().for_each(|test| self.expr(test));
                self.block(body);
                self.locals.truncate(outer);
            }
            GameStmt::Attach { component, entity } => {
                self.args(component.fields);
                self.expr(entity);
            }
            GameStmt::Despawn(entity)
            | GameStmt::Detach { entity, .. }
            | GameStmt::Switch { target: Switched::Component(entity), .. } => self.expr(entity),
            GameStmt::Dispatch(action) => self.args(action.fields),
            _ => {}
        }
    }
}
