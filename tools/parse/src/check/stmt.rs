//! Statements, but for assignment, `match` and `machine`.
//!
//! Each gives true if it ends its function on every path.

use fence_schema::ast::*;

use super::body::Returns;
use super::operand::NO_SLOT;
use super::scopes::Storage;
use super::types::is_integer;
use super::{Access, Checker, ERROR, Loop, Operand};
use crate::syntax::{Block, Branch, ExprId, Name, Stmt, StmtKind, TypeRef};

impl Checker<'_> {
    /// Opens a scope for names, but writes no `Block`.
    pub fn block(&mut self, block: Block) -> bool {
        let stmts = &self.tree[block];
        self.depth += 1;
        let ends = self.scoped(|checker| stmts.iter().fold(false, |ends, stmt| checker.stmt(stmt) | ends));
        self.depth -= 1;
        ends
    }

    pub(super) fn stmt(&mut self, stmt: &Stmt) -> bool {
        let (tree, span) = (self.tree, stmt.span);
        match stmt.kind {
            StmtKind::Let { mutable, name, ty, value } => self.binding(mutable, name, ty, value, false),
            StmtKind::Expr(expr) => return self.expression_statement(expr),
            StmtKind::Assign { target, op, value } => self.assign(target, op, value, span),
            StmtKind::If(branches, otherwise) => return self.branches(&tree[branches], otherwise, span),
            StmtKind::While(test, body) => self.while_loop(test, body, span),
            StmtKind::For { name, from, to, body, .. } => self.range_loop(name, from, to, body, span),
            StmtKind::Match(subject, arms) => return self.match_stmt(subject, &tree[arms], span),
            StmtKind::Machine(store, states) => self.machine(store, &tree[states], span),
            StmtKind::Become(name) => self.become_state(name),
            StmtKind::Return(value) => {
                self.return_stmt(value, span);
                return true;
            }
            StmtKind::Break => self.leave("break", |innermost| innermost.exit, span),
            StmtKind::Continue => self.leave("continue", |innermost| innermost.next, span),
            StmtKind::Unsafe(block) => {
                self.allow_unsafe(span);
                let was_unsafe = std::mem::replace(&mut self.body.is_unsafe, true);
                let ends = self.construct(Op::Block(Region::Plain), span, |checker, _| checker.block(block));
                self.body.is_unsafe = was_unsafe;
                return ends;
            }
            StmtKind::AllocOk(inner) => match tree[inner].kind {
                StmtKind::Let { mutable, name, ty, value } => self.binding(mutable, name, ty, value, true),
                StmtKind::AllocOk(_) => return self.stmt(&tree[inner]),
                _ => return self.construct(Op::Block(Region::Declared), span, |checker, _| checker.stmt(&tree[inner])),
            },
            StmtKind::Game(stmt) => self.game_stmt(stmt, span),
        }
        false
    }

    fn expression_statement(&mut self, expr: ExprId) -> bool {
        let before = self.body.code.code.len();
        let operand = self.expr(expr);
        if operand.is_decimal() {
            self.value(operand);
        }
        self.body.code.code.len() > before
            && match self.last_op() {
                Some(Op::CallNative(native, _)) => self.program.natives[native].effect == Effect::Stops,
                last => last == Some(Op::Unreachable),
            }
    }

    fn binding(&mut self, mutable: bool, name: Name, written: Option<TypeRef>, value: Option<ExprId>, alloc_ok: bool) {
        let (slot, span) = (written.map(|ty| self.resolve_type(ty)), name.span);
        let mut first = match (value, slot) {
            (Some(value), _) if alloc_ok => self.declared_value(value, slot, span),
            (Some(value), _) => self.first_value(value, slot),
            (None, Some(slot)) => Operand::known(0, slot.loaded(), span),
            (None, None) => {
                let text = self.text(name.sym);
                self.refuse(span, format!("`{text}` has neither a type nor a value"), format!("write `{text}: Type`"))
            }
        };
        if let Some((written, slot)) = written.zip(slot) {
            (first.ty, first.enumeration) = (slot.loaded(), self.enumeration_of(written, slot));
        }
        self.declare(name, first, if mutable { Access::Var } else { Access::Let });
        if let Some(slot) = slot {
            let binding = self.scopes.binding(self.scopes.count() - 1);
            (binding.slot, binding.annotated) = (slot, true);
        }
    }

    fn first_value(&mut self, value: ExprId, slot: Option<TypeId>) -> Operand {
        let operand = self.expr_in(value, slot.unwrap_or(NO_SLOT));
        match slot {
            Some(slot) => self.convert(operand, slot),
            None => self.settle(operand),
        }
    }

    /// Evaluates under `@alloc_ok`, and carries the value out of that region.
    fn declared_value(&mut self, value: ExprId, slot: Option<TypeId>, span: Span) -> Operand {
        let zero = self.zero(ERROR, span);
        let carrier = self.temporary(zero, ERROR, span);
        let operand = self.construct(Op::Block(Region::Declared), span, |checker, _| {
            let operand = checker.first_value(value, slot);
            let value = checker.value(operand);
            checker.act(Op::Set(carrier, value), span);
            operand
        });
        // Only now is the carrier's type known.
        (self.body.code.code[zero].ty, self.body.code.locals[carrier].ty) = (operand.ty, operand.ty);
        Operand { read_only: operand.read_only, ..self.make(Op::Get(carrier), operand.ty, span) }
    }

    fn branches(&mut self, branches: &[Branch], otherwise: Option<Block>, span: Span) -> bool {
        if let [Branch { test, body }] = *branches {
            let test = self.condition(test);
            return self.when(test, span, |checker| {
                checker.block(body)
                    & otherwise.is_some_and(|otherwise| {
                        checker.act(Op::Else, span);
                        checker.block(otherwise)
                    })
            });
        }
        // The arms stand side by side and not one inside another, so that a long chain nests no deeper.
        self.construct(Op::Block(Region::Plain), span, |checker, whole| {
            let mut ends = true;
            for &Branch { test, body } in branches {
                let (span, test) = (checker.tree[test].span, checker.condition(test));
                ends &= checker.arm(test, whole, span, |checker| checker.block(body));
            }
            otherwise.is_some_and(|otherwise| checker.block(otherwise)) && ends
        })
    }

    /// If `test` holds, runs `body` and then leaves the block `whole`.
    pub(super) fn arm(&mut self, test: Value, whole: Value, span: Span, body: impl FnOnce(&mut Self) -> bool) -> bool {
        self.when(test, span, |checker| {
            let ends = body(checker);
            if !ends {
                let last = checker.body.code.code.rows.last().map_or(span, |inst| inst.span);
                checker.act(Op::Break(whole), last);
            }
            ends
        })
    }

    fn leave_if(&mut self, test: Value, exit: Value, span: Span) {
        self.when(test, span, |checker| checker.act(Op::Break(exit), span));
    }

    fn loop_body(&mut self, exit: Value, body: Block, span: Span) {
        self.construct(Op::Block(Region::Plain), span, |checker, next| {
            checker.body.loops.push(Loop { exit, next });
            checker.block(body);
            checker.body.loops.pop();
        });
    }

    fn while_loop(&mut self, test: ExprId, body: Block, span: Span) {
        self.construct(Op::Loop, span, |checker, exit| {
            let test = checker.test(test);
            if test.bits() != Some(1) {
                let test = checker.value(test);
                let finished = checker.not(test, span);
                checker.leave_if(finished, exit, span);
            }
            checker.loop_body(exit, body, span);
        });
    }

    fn range_loop(&mut self, name: Name, from: ExprId, to: ExprId, body: Block, span: Span) {
        self.construct(Op::Block(Region::Plain), span, |checker, _| {
            let from = checker.expr_as(from, TypeId::INT);
            let counter = checker.named_local(name, from, TypeId::INT);
            checker.construct(Op::Loop, span, |checker, exit| {
                let (bound, count) =
                    (checker.expr_in(to, TypeId::INT), checker.make(Op::Get(counter), TypeId::INT, span));
                let bound =
                    if is_integer(bound.ty) { bound } else { checker.wrong_type(bound, "a range's end is an integer") };
                let finished = checker.binary(Binary::Ge, count, bound, span);
                let finished = checker.value(finished);
                checker.leave_if(finished, exit, span);
                checker.scoped(|checker| {
                    checker.bind(name, TypeId::INT, Storage::Variable(counter));
                    checker.loop_body(exit, body, span);
                });
                let step = Op::Binary(Binary::Add, checker.get(counter, span), checker.constant(1, TypeId::INT, span));
                let next = checker.emit(step, TypeId::INT, span);
                checker.act(Op::Set(counter, next), span);
            });
        });
    }

    fn leave(&mut self, word: &str, target: fn(&Loop) -> Value, span: Span) {
        if let Some(target) = self.body.loops.last().map(target) {
            self.act(Op::Break(target), span);
        } else {
            self.error(span, format!("`{word}` is outside any loop"));
        }
    }

    fn return_stmt(&mut self, value: Option<ExprId>, span: Span) {
        let result = self.body.result;
        let value = match (value, self.body.returns) {
            (_, Returns::Never) => {
                self.error(span, "`return` is outside any function");
                return;
            }
            (None, Returns::Status) => self.zero(TypeId::INT, span),
            (None, _) if matches!(result, TypeId::VOID | ERROR) => Value::NONE,
            (None, _) => {
                self.error(span, format!("this `return` needs {}", self.a(result)));
                return;
            }
            (Some(value), _) if result == TypeId::VOID => {
                if !self.expr_in(value, ERROR).is_error() {
                    let help = "declare its result with `-> Type`, or write a bare `return`";
                    self.refuse(span, "this returns a value from something that has no result", help);
                }
                return;
            }
            (Some(value), _) => self.expr_as(value, result),
        };
        self.act(Op::Return(value), span);
    }
}
