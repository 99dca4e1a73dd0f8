//! Statements and assignment, but for `match` and `machine`.
//!
//! A statement gives true if it ends its function on every path.

use fence_schema::ast::*;
use fence_syntax::{Block, Branch, DataKind, Expr, ExprId, ExprKind, Name, Stmt, StmtKind, TypeRef};

use crate::code::builder::Builder;
use crate::names::entries::{Def, Space};
use crate::operand::{ERROR, NO_SLOT, Operand, is_integer};
use crate::types::parts::Member;
use crate::walk::checker::Checker;
use crate::walk::context::{Assignee, Destination, Loop, Returns};
use crate::walk::scopes::{Access, Storage};

impl<'s> Checker<'s> {
    /// False if no lowering takes the statement.
    pub(crate) fn lower(&mut self, stmt: Stmt) -> bool {
        self.ask_lowerings(|lowering, checker| (lowering.statement)(checker, stmt)).is_some()
    }

    /// Opens a scope for names, but writes no `Block`.
    pub fn block(&mut self, block: Block) -> bool {
        let stmts = &self.tree[block];
        self.depth += 1;
        let ends = self.scoped(|checker| stmts.iter().fold(false, |ends, stmt| checker.stmt(stmt) | ends));
        self.depth -= 1;
        ends
    }

    pub(crate) fn stmt(&mut self, stmt: &Stmt) -> bool {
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
                self.ops().allow_unsafe(span);
                let was_unsafe = std::mem::replace(&mut self.code.body.is_unsafe, true);
                let ends = self.construct(Op::Block(Region::Plain), span, |checker, _| checker.block(block));
                self.code.body.is_unsafe = was_unsafe;
                return ends;
            }
            StmtKind::AllocOk(inner) => match tree[inner].kind {
                StmtKind::Let { mutable, name, ty, value } => self.binding(mutable, name, ty, value, true),
                StmtKind::AllocOk(_) => return self.stmt(&tree[inner]),
                _ => return self.construct(Op::Block(Region::Declared), span, |checker, _| checker.stmt(&tree[inner])),
            },
            StmtKind::Game(_) if self.lower(*stmt) => {}
            StmtKind::Game(_) => _ = self.report.error(span, "this statement is not supported"),
            // Nothing is known of it, so it may be the `return` that a path needs.
            StmtKind::Error => return true,
        }
        false
    }

    fn expression_statement(&mut self, expr: ExprId) -> bool {
        let before = self.code.body.code.code.len();
        let operand = self.expr(expr);
        if operand.is_decimal() {
            self.code.value(operand);
        }
        self.code.body.code.code.len() > before
            && match self.code.last_op() {
                Some(Op::CallNative(native, _)) => self.code.natives[native].effect == Effect::Stops,
                last => last == Some(Op::Unreachable),
            }
    }

    pub(crate) fn binding(
        &mut self,
        mutable: bool,
        name: Name,
        written: Option<TypeRef>,
        value: Option<ExprId>,
        alloc_ok: bool,
    ) {
        let (slot, span) = (written.map(|ty| self.types.resolve_type(ty)), name.span);
        let mut first = match (value, slot) {
            (Some(value), _) if alloc_ok => self.declared_value(value, slot, span),
            (Some(value), _) => self.first_value(value, slot),
            (None, Some(slot)) => Operand::known(0, slot.loaded(), span),
            (None, None) => {
                let text = self.src.text(name.sym);
                self.report.refuse(
                    span,
                    format!("`{text}` has neither a type nor a value"),
                    format!("write `{text}: Type`"),
                )
            }
        };
        if let Some((written, slot)) = written.zip(slot) {
            (first.ty, first.enumeration) = (slot.loaded(), self.names.enumeration_of(written, slot));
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
            Some(slot) => self.ops().convert(operand, slot),
            None => self.ops().settle(operand),
        }
    }

    /// Evaluates under `@alloc_ok`, and carries the value out of that region.
    fn declared_value(&mut self, value: ExprId, slot: Option<TypeId>, span: Span) -> Operand {
        let zero = self.code.zero(ERROR, span);
        let carrier = self.code.temporary(zero, ERROR, span);
        let operand = self.construct(Op::Block(Region::Declared), span, |checker, _| {
            let operand = checker.first_value(value, slot);
            let value = checker.code.value(operand);
            checker.code.act(Op::Set(carrier, value), span);
            operand
        });
        // Only now is the carrier's type known.
        (self.code.body.code.code[zero].ty, self.code.body.code.locals[carrier].ty) = (operand.ty, operand.ty);
        Operand { read_only: operand.read_only, ..self.code.make(Op::Get(carrier), operand.ty, span) }
    }

    fn branches(&mut self, branches: &[Branch], otherwise: Option<Block>, span: Span) -> bool {
        if let [Branch { test, body }] = *branches {
            let test = self.condition(test);
            return self.when(test, span, |checker| {
                checker.block(body)
                    & otherwise.is_some_and(|otherwise| {
                        checker.code.act(Op::Else, span);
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
    pub(crate) fn arm(&mut self, test: Value, whole: Value, span: Span, body: impl FnOnce(&mut Self) -> bool) -> bool {
        self.when(test, span, |checker| {
            let ends = body(checker);
            if !ends {
                let last = checker.code.body.code.code.rows.last().map_or(span, |inst| inst.span);
                checker.code.act(Op::Break(whole), last);
            }
            ends
        })
    }

    fn loop_body(&mut self, exit: Value, body: Block, span: Span) {
        self.construct(Op::Block(Region::Plain), span, |checker, next| {
            checker.context.loops.push(Loop { exit, next });
            checker.block(body);
            checker.context.loops.pop();
        });
    }

    fn while_loop(&mut self, test: ExprId, body: Block, span: Span) {
        self.construct(Op::Loop, span, |checker, exit| {
            let test = checker.test(test);
            if test.bits() != Some(1) {
                let test = checker.code.value(test);
                let finished = checker.code.not(test, span);
                checker.leave_when(finished, exit, span);
            }
            checker.loop_body(exit, body, span);
        });
    }

    fn range_loop(&mut self, name: Name, from: ExprId, to: ExprId, body: Block, span: Span) {
        self.construct(Op::Block(Region::Plain), span, |checker, _| {
            let from = checker.expr_as(from, TypeId::INT);
            let counter = checker.code.named_local(name, from, TypeId::INT);
            checker.construct(Op::Loop, span, |checker, exit| {
                let (bound, count) =
                    (checker.expr_in(to, TypeId::INT), checker.code.make(Op::Get(counter), TypeId::INT, span));
                let bound = if is_integer(bound.ty) {
                    bound
                } else {
                    checker.types.wrong_type(bound, "a range's end is an integer")
                };
                let finished = checker.ops().binary(Binary::Ge, count, bound, span);
                let finished = checker.code.value(finished);
                checker.leave_when(finished, exit, span);
                checker.scoped(|checker| {
                    checker.bind(name, TypeId::INT, Storage::Variable(counter));
                    checker.loop_body(exit, body, span);
                });
                let step = Op::Binary(
                    Binary::Add,
                    checker.code.get(counter, span),
                    checker.code.constant(1, TypeId::INT, span),
                );
                let next = checker.code.emit(step, TypeId::INT, span);
                checker.code.act(Op::Set(counter, next), span);
            });
        });
    }

    fn leave(&mut self, word: &str, target: fn(&Loop) -> Value, span: Span) {
        if let Some(target) = self.context.loops.last().map(target) {
            self.code.act(Op::Break(target), span);
        } else {
            self.report.error(span, format!("`{word}` is outside any loop"));
        }
    }

    fn return_stmt(&mut self, value: Option<ExprId>, span: Span) {
        let result = self.context.result;
        let value = match (value, self.context.returns) {
            (_, Returns::Never) => {
                self.report.error(span, "`return` is outside any function");
                return;
            }
            (None, Returns::Status) => self.code.zero(TypeId::INT, span),
            (None, _) if matches!(result, TypeId::VOID | ERROR) => Value::NONE,
            (None, _) => {
                self.report.error(span, format!("this `return` needs {}", self.types.a(result)));
                return;
            }
            (Some(value), _) if result == TypeId::VOID => {
                if !self.expr_in(value, ERROR).is_error() {
                    let help = "declare its result with `-> Type`, or write a bare `return`";
                    self.report.refuse(span, "this returns a value from something that has no result", help);
                }
                return;
            }
            (Some(value), _) => self.expr_as(value, result),
        };
        self.code.act(Op::Return(value), span);
    }

    fn assign(&mut self, target: ExprId, op: Option<Binary>, value: ExprId, span: Span) {
        let Some(place) = self.place(target) else {
            self.expr_in(value, ERROR);
            return;
        };
        let value = match op {
            None => self.expr_in(value, place.slot),
            Some(op) => {
                let (right, old) = (self.expr(value), self.read(place, span));
                self.ops().binary(op, old, right, span)
            }
        };
        self.write(place, value, span);
    }

    pub(crate) fn read(&mut self, place: Assignee, span: Span) -> Operand {
        let op = match place.target {
            Destination::Local { local, .. } => Op::Get(local),
            Destination::Global(global) => Op::GetGlobal(global),
            Destination::Field(object, field) => Op::Field(object, field),
            Destination::Element(list, index) => Op::Index(list, index),
            Destination::Register(number) => return self.callees().prelude_call("reg", &[], &[number], span),
        };
        self.code.make(op, place.slot.loaded(), span)
    }

    pub(crate) fn write(&mut self, place: Assignee, operand: Operand, span: Span) {
        let value = self.ops().coerce(operand, place.slot);
        let op = match place.target {
            Destination::Local { local, binding } => {
                self.note_local_value(binding, operand.read_only);
                Op::Set(local, value)
            }
            Destination::Global(global) => Op::SetGlobal(global, value),
            Destination::Field(object, field) => {
                let writer = self.code.funcs.get(self.context.routine).map(|func| func.span);
                if let Some(reserved) = self.types.reserved.get(&field).filter(|own| Some(own.writers) != writer) {
                    self.report.error(span, &reserved.refusal);
                }
                Op::SetField(object, field, value)
            }
            Destination::Element(list, index) => Op::SetIndex(list, index, value),
            Destination::Register(number) => {
                self.callees().call_prelude("set_reg", &[number, value], span);
                return;
            }
        };
        self.code.act(op, span);
    }

    /// A variable is read-only while it may hold something that is. Only a store on every path clears that.
    fn note_local_value(&mut self, index: usize, read_only: bool) {
        let slot = self.scopes.binding(index).slot;
        if self.types.is_shared(slot) && (read_only || self.scopes.in_innermost_block(index)) {
            self.scopes.binding(index).read_only = read_only;
        }
    }

    /// The place that an expression names. None, after an error, if it cannot be stored to.
    pub(crate) fn place(&mut self, target: ExprId) -> Option<Assignee> {
        let Expr { kind, span } = self.tree[target];
        match kind {
            ExprKind::Name(sym) => return self.named_place(Name { sym, span }),
            ExprKind::Field(base, sym) if self.qualifier(base).is_none() => {
                let object = self.expr(base);
                let member = self.types.member(object, Name { sym, span })?;
                return self.field_place(object, member, span);
            }
            ExprKind::Index(list, index) => {
                let (place, list) = self.element_place(list, index, span)?;
                if list.ty != TypeId::STRING {
                    return self.ops().require_writable(list).then_some(place);
                }
                self.report.refuse(span, "a string cannot be changed", "build a new one, or use a `[]byte`")
            }
            _ if self.expr(target).is_error() => return None,
            _ => self.report.refuse(span, "this cannot be assigned to", "only a variable, a field or an element can"),
        };
        None
    }

    fn named_place(&mut self, name: Name) -> Option<Assignee> {
        let (text, span) = (self.src.text(name.sym), name.span);
        if let Some(index) = self.scopes.find_local(name.sym) {
            let binding = *self.scopes.binding(index);
            self.note_local(name, binding.name.span, binding.slot);
            match binding.storage {
                _ if index < self.scopes.first_own => {
                    let message = format!("a closure holds a copy of `{text}`, and cannot assign to it");
                    self.report.refuse(span, message, "keep the value in a record's field, which the copy shares")
                }
                Storage::Fixed(_) | Storage::Function(_) => {
                    self.report.refuse(span, format!("`{text}` cannot be reassigned"), "declare it with `var`")
                }
                Storage::Variable(local) => {
                    let place =
                        Assignee::new(Destination::Local { local, binding: index }, binding.slot, binding.enumeration);
                    return Some(Assignee { annotated: binding.annotated, ..place });
                }
                Storage::Field(record, member) => {
                    let record = Operand::made(record, self.types.shapes[member.shape].ty, span);
                    return self.field_place(Operand { read_only: binding.read_only, ..record }, member, span);
                }
            };
            return None;
        }
        if let Some(Def::Datum(id)) = self.names.find(Space::Value, name)
            && let decl = self.names.datum(id).decl
            && decl.kind == DataKind::Var
        {
            let (global, slot) = (self.global_of(id), self.datum_slot(id));
            return Some(Assignee::new(Destination::Global(global), slot, self.names.enumeration_of(decl.ty, slot)));
        }
        if !self.name(name, ERROR).is_error() {
            self.report.refuse(
                span,
                format!("`{text}` is read-only"),
                "what changes while the program runs belongs in a `state`",
            );
        }
        None
    }

    fn field_place(&mut self, object: Operand, member: Member, span: Span) -> Option<Assignee> {
        if member.field == FieldId::NONE {
            self.report
                .error(span, format!("`{}` is `@Computed`, so it cannot be set", self.src.text(member.name.sym)));
        } else if let Type::Value(_) = self.types.kind(object.ty) {
            let name = self.types.type_name(object.ty);
            self.report.refuse(
                span,
                format!("the fields of `{name}` cannot be changed"),
                format!("assign `{name}.make(..)`"),
            );
        } else if self.ops().require_writable(Operand { span, ..object }) {
            return Some(Assignee::new(
                Destination::Field(self.code.value(object), member.field),
                member.slot,
                member.enumeration,
            ));
        }
        None
    }

    /// `list[index]`, and the list.
    pub(crate) fn element_place(&mut self, list: ExprId, index: ExprId, span: Span) -> Option<(Assignee, Operand)> {
        let list = self.expr(list);
        let target = Destination::Element(self.code.value(list), self.index(index));
        let slot = match self.types.kind(list.ty) {
            Type::Slice(element) => element,
            Type::String if !self.types.is_key(list.ty) => TypeId::BYTE,
            Type::Pointer => {
                self.ops().require_unsafe(span, "indexing a `pointer`");
                TypeId::BYTE
            }
            _ => {
                self.types.wrong_type(list, "only a slice or a string can be indexed");
                return None;
            }
        };
        Some((Assignee::new(target, slot, None), list))
    }
}
