//! The contract of `fence-parse` for the code of functions:
//!
//! - constructs nest, and a `Break` leaves one that is open;
//! - a value or local is used only within the construct that made it, and a local is declared once;
//! - every operand and result has the type that its instruction needs.

use super::rules::{Broken, Verdict, each_function, require, row, rows};
use crate::ast::*;
use crate::table::{Id, Run};

pub(super) fn bodies(ast: &Ast) -> Verdict {
    each_function(ast, |scopes, id| Checker { ast, func: &ast.funcs[id], body: &ast.bodies[id], scopes }.body())
}

/// Each arm of each construct is a scope, named by the instruction that starts it, plus one.
#[derive(Default)]
struct Scopes {
    open: Vec<u32>,
    is_open: Vec<bool>,
    of_value: Vec<u32>,
    of_local: Vec<Option<u32>>,
}

struct Checker<'a> {
    ast: &'a Ast,
    func: &'a Func,
    body: &'a Body,
    scopes: &'a mut Scopes,
}

impl Checker<'_> {
    fn body(&mut self) -> Verdict {
        let Scopes { open, is_open, of_value, of_local } = self.scopes;
        *open = vec![0];
        is_open.clear();
        is_open.resize(self.body.code.len() + 1, false);
        is_open[0] = true;
        of_value.clear();
        of_local.clear();
        of_local.extend(self.body.locals.ids().map(|local| (local.get() < self.func.params.get()).then_some(0)));
        for (at, inst) in self.body.code.iter() {
            self.instruction(at, inst).map_err(|rule| format!("instruction {at:?}, {:?}: {rule}", inst.op))?;
        }
        require(self.scopes.open.len() == 1, "a construct has no `End`")?;
        require(self.scopes.of_local.iter().all(Option::is_some), "a local is never declared")
    }

    #[inline]
    fn instruction(&mut self, at: Value, inst: &Inst) -> Verdict {
        super::ast::span(self.ast, inst.span)?;
        require(*row(&self.ast.types, inst.ty)? != Type::Byte, "its value is a byte")?;
        rows(&self.body.operands, inst.op.run())?;
        let mut visible = true;
        inst.op.each_operand(&self.body.operands, |value| {
            let scope = self.scopes.of_value.get(value.index());
            visible &= scope.is_some_and(|&scope| self.scopes.is_open[scope as usize]);
            visible = visible && self.body.type_of(value) != TypeId::VOID;
        });
        require(visible, "an operand is not a value in scope")?;
        require(self.result(inst)? == Some(inst.ty), "its operands or its result have the wrong type")?;
        self.nest(at, inst.op)
    }

    #[inline]
    fn nest(&mut self, at: Value, op: Op) -> Verdict {
        let Scopes { open, is_open, of_value, of_local } = self.scopes;
        if matches!(op, Op::Else | Op::End) {
            let closed = open.pop().filter(|&scope| scope > 0).ok_or("no construct is open")?;
            is_open[closed as usize] = false;
            let opener = self.body.code.rows[closed as usize - 1].op;
            require(op == Op::End || matches!(opener, Op::If(_)), "it follows no `If`")?;
        }
        if op.opens() || op == Op::Else {
            open.push(at.get() + 1);
            is_open[at.index() + 1] = true;
        }
        let scope = open[open.len() - 1];
        of_value.push(scope);
        match op {
            Op::Declare(local, _) => require(of_local[local.index()].replace(scope).is_none(), "it is declared twice"),
            Op::Get(local) | Op::Set(local, _) => require(
                of_local[local.index()].is_some_and(|scope| is_open[scope as usize]),
                "the local is not in scope",
            ),
            Op::Break(target) => {
                let opener = row(&self.body.code, target)?.op;
                let leavable = matches!(opener, Op::Block(_) | Op::Loop | Op::Query(_));
                require(leavable && is_open[target.index() + 1], "it leaves no open block or loop")
            }
            _ => Ok(()),
        }
    }

    /// The type that the instruction gives, if its operands fit.
    #[inline]
    fn result(&self, inst: &Inst) -> Result<Option<TypeId>, Broken> {
        use TypeId as T;
        let (ast, own) = (self.ast, inst.ty);
        let ty = |value: Value| self.body.type_of(value);
        let kind = |value: Value| ast.types[ty(value)];
        let integer = |value: Value| matches!(ty(value), T::INT | T::LONG);
        let when = |fits: bool, result: TypeId| fits.then_some(result);
        let stores = |slot: TypeId, value: Value| when(slot.loaded() == ty(value), T::VOID);
        let component = |column: ColumnId| row(&ast.columns, column).map(|column| column.shape.some());
        Ok(match inst.op {
            Op::Const(..) => when(own != T::VOID && (is_scalar(own) || inst.op.bits() == Some(0)), own),
            Op::Literal(text) => row(&ast.texts, text).map(|_| Some(T::STRING))?,
            Op::Declare(local, value) | Op::Set(local, value) => stores(row(&self.body.locals, local)?.ty, value),
            Op::Get(local) => Some(row(&self.body.locals, local)?.ty),
            Op::GetGlobal(global) => Some(row(&ast.globals, global)?.ty),
            Op::SetGlobal(global, value) => stores(row(&ast.globals, global)?.ty, value),
            Op::State(shape) => row(&ast.shapes, shape).map(|shape| when(shape.kind == ShapeKind::State, shape.ty))?,
            Op::Unary(Unary::Neg, a) => when(is_number(ty(a)), ty(a)),
            Op::Unary(Unary::Not, a) => when(integer(a) || ty(a) == T::BOOL, ty(a)),
            Op::Binary(op, a, b) => {
                let fits = match op {
                    Binary::Eq | Binary::Ne => !matches!(kind(a), Type::Value(_)),
                    Binary::And | Binary::Or | Binary::Xor => integer(a) || ty(a) == T::BOOL,
                    Binary::Shl | Binary::Shr => integer(a),
                    _ => is_number(ty(a)),
                };
                when(fits && ty(a) == ty(b), if op.compares() { T::BOOL } else { ty(a) })
            }
            Op::Select(test, a, b) => when(ty(test) == T::BOOL && ty(a) == ty(b), ty(a)),
            Op::Convert(a) => when(is_scalar(ty(a)) && is_number(own), own),
            Op::Bits(a) => {
                let wide = |ty: TypeId| matches!(ty, T::LONG | T::DOUBLE);
                when(is_number(ty(a)) && is_number(own) && wide(ty(a)) == wide(own), own)
            }
            Op::Cast { value, .. } => when(self.erases(ty(value), own) || self.erases(own, ty(value)), own),
            Op::New(shape, values) => {
                let result = row(&ast.shapes, shape)?.ty;
                when(self.takes(values, ast.fields_of(shape).iter().map(|field| field.ty.loaded())), result)
            }
            Op::Field(object, field) => {
                let field = row(&ast.fields, field)?;
                when(ast.shapes[field.shape].ty == ty(object), field.ty.loaded())
            }
            Op::SetField(object, field, value) => {
                let field = row(&ast.fields, field)?;
                stores(field.ty, value).filter(|_| kind(object) == Type::Record(field.shape))
            }
            Op::Tag(a) => when(matches!(kind(a), Type::Enum { .. }), T::INT),
            Op::Keep(a) => when(matches!(kind(a), Type::String | Type::Slice(_) | Type::Record(_)), ty(a)),
            Op::List(items) => {
                let fits = |element: &TypeId| self.body.values(items).iter().all(|&item| ty(item) == element.loaded());
                ast.element(own).filter(fits).map(|_| own)
            }
            Op::Zeros(count) => when(ty(count) == T::INT && ast.element(own).is_some(), own),
            Op::View(list, start, count) => {
                when(ast.element(ty(list)).is_some() && ty(start) == T::INT && ty(count) == T::INT, ty(list))
            }
            Op::Len(a) => when(matches!(kind(a), Type::Slice(_) | Type::String), T::INT),
            Op::Index(list, index) => match kind(list) {
                Type::Slice(element) => when(integer(index), element.loaded()),
                other => when(integer(index) && matches!(other, Type::String | Type::Pointer), T::INT),
            },
            Op::SetIndex(list, index, value) => {
                let element = ast.element(ty(list)).or(when(ty(list) == T::POINTER, T::BYTE));
                element.filter(|_| integer(index)).and_then(|element| stores(element, value))
            }
            Op::Push { list, item, .. } => ast.element(ty(list)).and_then(|element| stores(element, item)),
            Op::Truncate(list, len) => when(ast.element(ty(list)).is_some() && ty(len) == T::INT, T::VOID),
            Op::Text { parts, .. } => when(
                self.body.values(parts).iter().all(|&part| is_scalar(ty(part)) || ty(part) == T::STRING),
                T::STRING,
            ),
            Op::Substring(text, from, to) => when(ty(text) == T::STRING && integer(from) && integer(to), T::STRING),
            Op::Call(callee, args) => {
                let func = row(&ast.funcs, callee)?;
                let params = ast.bodies[callee].locals.rows[..func.params.get() as usize].iter().map(|local| local.ty);
                when(func.closure.some().is_none() && self.takes(args, params), func.result)
            }
            Op::CallValue(args) => match self.body.values(args).first().map(|&callee| (ty(callee), kind(callee))) {
                Some((callee, Type::Func { params, result })) => {
                    when(self.takes(args, [callee].into_iter().chain(ast.type_list(params).iter().copied())), result)
                }
                _ => None,
            },
            Op::CallNative(native, args) => {
                let native = row(&ast.natives, native)?;
                when(self.takes(args, ast.type_list(native.params).iter().copied()), native.result)
            }
            Op::Callback(func) => when(row(&ast.funcs, func)?.closure.some().is_none(), T::POINTER),
            Op::Reach(func) => row(&ast.funcs, func).map(|_| Some(T::VOID))?,
            Op::Row(column, entity) => {
                component(column)?.filter(|_| ty(entity) == T::INT).map(|shape| ast.shapes[shape].ty)
            }
            Op::Has(column, entity) => component(column).map(|_| when(ty(entity) == T::INT, T::BOOL))?,
            Op::SetHas(column, entity, present) => {
                component(column).map(|_| when(ty(entity) == T::INT && ty(present) == T::BOOL, T::VOID))?
            }
            Op::Query(query) => row(&ast.queries, query).map(|_| Some(T::INT))?,
            Op::If(test) => when(ty(test) == T::BOOL, T::VOID),
            Op::Return(value) => when(value.some().map_or(T::VOID, ty) == self.func.result, T::VOID),
            Op::Block(_) | Op::Loop | Op::Else | Op::End | Op::Break(_) | Op::Unreachable => Some(T::VOID),
        })
    }

    fn takes(&self, args: Run, params: impl Iterator<Item = TypeId>) -> bool {
        self.body.values(args).iter().map(|&arg| self.body.type_of(arg)).eq(params)
    }

    /// Whether `erased` is the untyped form of `typed`.
    fn erases(&self, typed: TypeId, erased: TypeId) -> bool {
        match self.ast.element(typed) {
            Some(element) => self.ast.is_reference(element) && self.ast.element(erased) == Some(TypeId::POINTER),
            None => self.ast.is_reference(typed) && erased == TypeId::POINTER,
        }
    }
}

fn is_number(ty: TypeId) -> bool {
    matches!(ty, TypeId::INT | TypeId::LONG | TypeId::FIXED | TypeId::FLOAT | TypeId::DOUBLE)
}

fn is_scalar(ty: TypeId) -> bool {
    is_number(ty) || ty == TypeId::BOOL
}
