//! Expressions, but for operators and calls.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::calls::Values;
use super::names::{Def, Item, Space};
use super::operand::{NO_SLOT, NULL, Origin};
use super::types::{is_integer, is_number, is_text};
use super::{Access, Checker, ERROR, Operand};
use crate::limits;
use crate::syntax::{Arg, Block, Expr, ExprId, ExprKind, List, Name, StmtKind, sym};

impl Checker<'_> {
    #[inline]
    pub fn expr(&mut self, id: ExprId) -> Operand {
        self.expr_in(id, NO_SLOT)
    }

    #[inline]
    pub fn expr_as(&mut self, id: ExprId, slot: TypeId) -> Value {
        let operand = self.expr_in(id, slot);
        self.coerce(operand, slot)
    }

    pub fn condition(&mut self, id: ExprId) -> Value {
        self.expr_as(id, TypeId::BOOL)
    }

    pub(super) fn test(&mut self, id: ExprId) -> Operand {
        let operand = self.expr(id);
        self.convert(operand, TypeId::BOOL)
    }

    /// `slot` is where the value is going, which decides what the expression leaves open. Nothing is converted.
    pub(super) fn expr_in(&mut self, id: ExprId, slot: TypeId) -> Operand {
        let Expr { kind, span } = self.tree[id];
        let literal = |bits, ty| Operand { origin: Origin::Literal, ..Operand::known(bits, ty, span) };
        match kind {
            ExprKind::Int(value) => literal(value.into(), TypeId::INT),
            ExprKind::Long(value) => literal(value, TypeId::LONG),
            ExprKind::Bool(value) => literal(value.into(), TypeId::BOOL),
            ExprKind::Null => literal(0, NULL),
            ExprKind::Name(sym) if let Some(index) = self.find_local(sym) => self.read_local(index, span),
            _ if self.depth >= limits::CHECK_DEPTH => {
                let message = format!("constants and defaults nest more than {} expressions deep", limits::CHECK_DEPTH);
                self.halt(span, message, "declare each constant after those that it uses")
            }
            _ if self.halted => Operand::error(span),
            _ => {
                self.depth += 1;
                let operand = self.compound(id, slot);
                self.depth -= 1;
                operand
            }
        }
    }

    fn compound(&mut self, id: ExprId, slot: TypeId) -> Operand {
        let (tree, Expr { kind, span }) = (self.tree, self.tree[id]);
        match kind {
            ExprKind::Decimal(digits) => self.decimal_literal(self.text(digits), span),
            ExprKind::Str(text) => {
                Operand::made(self.literal(self.src.symbols.bytes(text), span), TypeId::STRING, span)
            }
            ExprKind::Template(pieces) => self.template_text(pieces, span),
            ExprKind::Name(sym) => self.name(Name { sym, span }, slot),
            ExprKind::Unary(op, operand) => self.unary(op, operand, span),
            ExprKind::Binary(..) => self.operator_chain(id),
            ExprKind::Field(base, sym) => self.field(base, Name { sym, span }),
            ExprKind::Index(list, index) => match self.element_place(list, index, span) {
                Some((place, list)) => Operand { read_only: list.read_only, ..self.read(place, span) },
                None => Operand::error(span),
            },
            ExprKind::Range(text, from, to) => self.substring(text, from, to, span),
            ExprKind::Call(callee, args) => self.call(callee, args, slot, span),
            ExprKind::List(items) => self.list(&tree[items], slot, span),
            ExprKind::New(ty, fields) => {
                let ty = self.resolve_type(ty);
                self.new_value(ty, fields, span)
            }
            ExprKind::Record(fields) if slot != NO_SLOT => self.new_value(slot, fields, span),
            ExprKind::FnRef(sym) => self.function_value(Name { sym, span }, slot),
            ExprKind::Closure(function) => self.closure(&tree[function], span),
            ExprKind::Try(tried, otherwise) => self.try_else(tried, otherwise, span),
            ExprKind::Spawn(sym, parts) => self.game_spawn(Name { sym, span }, parts),
            ExprKind::Emit(sym, args) => self.game_emit(Name { sym, span }, args),
            ExprKind::TextKey => self.error(span, "text keys are not supported"),
            _ => self.refuse(span, "nothing says what type this record has", "write `new Type { .. }`"),
        }
    }

    pub(super) fn name(&mut self, name: Name, slot: TypeId) -> Operand {
        if let Some(local) = self.local(name) {
            return local;
        }
        let value = self.peek(Space::Value, name).filter(|item| matches!(item.def, Def::Datum(_)));
        let def = self.sibling(name, Space::Value).or_else(|| {
            let item = value.or_else(|| self.bare_variant(name, slot))?;
            Some(self.reach(name, item))
        });
        match def {
            Some(Def::Datum(id)) => self.read_datum(id, name.span),
            Some(Def::Variant(id, index)) => self.variant(id, index, None, name.span),
            _ => self.unknown_value(name),
        }
    }

    #[cold]
    fn unknown_value(&mut self, name: Name) -> Operand {
        let text = self.text(name.sym);
        if self.peek(Space::Type, name).is_some() {
            return self.type_is_no_value(name);
        }
        if self.peek(Space::Function, name).is_some_and(|item| !item.library) {
            return self.refuse(name.span, format!("`{text}` is a function"), format!("call it, or write `fn {text}`"));
        }
        match self.still_guesses().then(|| self.plain_enum_with(name.sym)).flatten() {
            Some(owner) => self.refuse(name.span, format!("unknown name `{text}`"), format!("write `{owner}.{text}`")),
            None => self.unknown("name", name, self.spellings(Space::Value)),
        }
    }

    pub(super) fn type_is_no_value(&mut self, name: Name) -> Operand {
        let text = self.text(name.sym);
        let help = match self.record_named(name) {
            Some((shape, _)) if self.program.shapes[shape].kind == ShapeKind::State => {
                format!("no expression names a state's instance: take it as a parameter, `s: {text}`")
            }
            Some(_) => format!("make one with `new {text}`"),
            None => "name a value of that type".into(),
        };
        self.refuse(name.span, format!("`{text}` is a type, not a value"), help)
    }

    /// The tagged enum's variant that a bare name means. Where two enums share the name, the slot decides.
    pub(super) fn bare_variant(&mut self, name: Name, slot: TypeId) -> Option<Item> {
        let nearest = self.peek(Space::Variant, name)?;
        let wanted = self.tagged_enum(slot);
        let of_slot = |item: &Item| matches!(item.def, Def::Variant(id, _) if Some(id) == wanted);
        if let Some(item) = self.names.items(Space::Variant, name.sym).find(of_slot) {
            return Some(item);
        }
        let module = |item: &Item| (item.library, self.src.modules.of(item.span.file()));
        if slot != ERROR
            && self.names.items(Space::Variant, name.sym).filter(|item| module(item) == module(&nearest)).count() > 1
        {
            let text = self.text(name.sym);
            self.refuse(
                name.span,
                format!("more than one enum has a variant `{text}`"),
                format!("write `Enum.{text}`"),
            );
        }
        Some(nearest)
    }

    fn field(&mut self, base: ExprId, name: Name) -> Operand {
        if let Some(owner) = self.qualifier(base) {
            return self.qualified_value(owner, name);
        }
        let object = self.expr(base);
        let Some(member) = self.member(object, name) else { return Operand::error(name.span) };
        let value = self.value(object);
        Operand { read_only: object.read_only, ..self.read_member(value, member, name.span) }
    }

    pub(super) fn index(&mut self, id: ExprId) -> Value {
        let index = self.expr(id);
        if !is_integer(index.ty) {
            self.wrong_type(index, "an index is an integer");
        }
        self.value(index)
    }

    fn substring(&mut self, text: ExprId, from: ExprId, to: ExprId, span: Span) -> Operand {
        let text = self.expr(text);
        let text = match text.ty {
            ty if is_text(ty) => self.convert(text, TypeId::STRING),
            ty if self.element(ty).is_some() => {
                self.refuse(span, "only a string takes `[a..b]`", "write `view(xs, start, count)`")
            }
            _ => self.wrong_type(text, "only a string takes `[a..b]`"),
        };
        let op = Op::Substring(self.value(text), self.index(from), self.index(to));
        self.make(op, text.ty, span)
    }

    fn list(&mut self, items: &[ExprId], slot: TypeId, span: Span) -> Operand {
        let given = self.element(slot).or((slot == ERROR).then_some(ERROR));
        let mut values = Values::with_capacity(items.len());
        let element = match (items.first(), given) {
            (_, Some(element)) if self.src.file(span.file()).resource => element,
            (None, _) => return self.refuse(span, "`[]` has no element to take its type from", "write `new []Type`"),
            (Some(&first), _) => {
                // Numbers are left out, or the slot would change which type the first element has.
                let hint = given.filter(|&element| !is_number(element.loaded()));
                let first = self.expr_in(first, hint.unwrap_or(NO_SLOT));
                let first = self.settle(first);
                values.push(self.value(first));
                first.ty
            }
        };
        for &item in &items[values.len()..] {
            values.push(self.expr_as(item, element));
        }
        let (values, ty) = (self.operands(&values), self.slice_of(element));
        self.make(Op::List(values), ty, span)
    }

    fn new_value(&mut self, ty: TypeId, fields: List<Arg>, span: Span) -> Operand {
        match self.kind(ty) {
            Type::Record(shape) | Type::Value(shape) => {
                let values = self.field_values(shape, fields, span);
                return self.new_object(shape, &values, span);
            }
            Type::Slice(_) if fields.is_empty() => return self.make(Op::List(Default::default()), ty, span),
            _ if ty == ERROR => Operand::error(span),
            Type::Slice(_) => self.refuse(span, "a slice has no fields", "list its elements: `[a, b]`"),
            _ => self.error(span, format!("`new` makes a record or a slice, and `{}` is neither", self.type_name(ty))),
        };
        self.skip_arguments(&self.tree[fields], span)
    }

    /// The prelude's `option` or `result`.
    pub(super) fn outcome_shape(&mut self, name: &str, span: Span) -> Option<ShapeId> {
        let sym = self.src.symbols.find(name)?;
        let Def::Record(record) = self.names.items(Space::Type, sym).find(|item| item.library)?.def else {
            return None;
        };
        let ty = self.record_type(record, &[], span);
        self.shape_of(ty).inspect(|&shape| drop(self.members(shape)))
    }

    fn try_else(&mut self, tried: ExprId, otherwise: Block, span: Span) -> Operand {
        let Some(shape) = self.outcome_shape("result", span) else { return Operand::error(span) };
        let (result, Shape { ty, fields, .. }) = (self.expr(tried), self.program.shapes[shape]);
        if result.ty != ty && result.ty != NULL {
            self.wrong_type(result, "`try` takes a `result`");
        }
        let [succeeded, payload, message] = [0, 1, 2].map(|index| FieldId::new(fields.range().start + index));
        let result = self.value(result.typed(ty));
        let succeeded = self.emit(Op::Field(result, succeeded), TypeId::BOOL, span);
        let payload = self.emit(Op::Field(result, payload), TypeId::INT, span);
        let (answer, failed) = (self.temporary(payload, TypeId::INT, span), self.not(succeeded, span));
        self.when(failed, span, |checker| {
            checker.scoped(|checker| {
                let message = checker.make(Op::Field(result, message), TypeId::STRING, span);
                checker.declare(Name { sym: sym::ERROR, span }, message, Access::Let);
                let fallback = checker.scoped(|checker| checker.block_value(otherwise, span));
                checker.act(Op::Set(answer, fallback), span);
            })
        });
        self.make(Op::Get(answer), TypeId::INT, span)
    }

    /// Runs a block, and gives its last statement if that is an expression with a value, else 0.
    fn block_value(&mut self, block: Block, span: Span) -> Value {
        let stmts = &self.tree[block];
        for (index, stmt) in stmts.iter().enumerate() {
            match stmt.kind {
                StmtKind::Expr(last) if index + 1 == stmts.len() => {
                    let last = self.expr(last);
                    if last.ty != TypeId::VOID {
                        return self.payload(last);
                    }
                }
                _ => {
                    self.stmt(stmt);
                }
            }
        }
        self.zero(TypeId::INT, span)
    }
}
