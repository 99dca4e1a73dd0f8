//! Lets the prelude reach the program's components and fields by name, at no cost when it runs.
//!
//! | the prelude calls | for |
//! | --- | --- |
//! | `game_declares("Body.vx")` | a constant: whether that component, or that field of it, exists |
//! | `game_present("Body", e)` | `Body.has(e)` |
//! | `game_field("Body.vx", e)` | the field's raw 32 bits; else a third argument, or 0 |
//! | `game_set_field("Body.vx", e, bits)` | a store, which is lost if there is no such field |
//! | `game_make_present("Body", e)` | presence on a live entity, with no defaults and no hooks |
//! | `game_set_named(e, name, bits)` | a store in each field of that name that the entity has |

use fence_check::{Builder, Checker, Lowering, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, DeclKind, Expr, ExprKind, GameStmt, List, Name, RecordKind, Stmt, StmtKind, Sym};
use rustc_hash::FxHashMap;

use crate::helpers::Helper;
use crate::{helpers, models};

pub const LOWERING: Lowering = Lowering { function, ..Lowering::NONE };

/// One place where each name is a part of a model, a `spawn` or an `attach`. None until it is first asked for.
#[derive(Default)]
struct ComponentUses(Option<FxHashMap<Sym, Name>>);

fn component_uses(cx: &Checker) -> FxHashMap<Sym, Name> {
    let tree = cx.tree;
    let of_models = cx.src.decls.iter().flat_map(|decl| match &decl.kind {
        DeclKind::Model(model) => &model.components[..],
        _ => &[],
    });
    let spawned = tree.all::<Expr>().iter().flat_map(|expr| match expr.kind {
        ExprKind::Spawn(_, parts) => &tree[parts],
        _ => &[],
    });
    let attached = tree.all::<Stmt>().iter().filter_map(|stmt| match stmt.kind {
        StmtKind::Game(GameStmt::Attach { component, .. }) => Some(component.name),
        _ => None,
    });
    let names = spawned.map(|part| part.name).chain(attached).chain(of_models.map(|(_, name)| *name));
    names.map(|name| (name.sym, name)).collect()
}

/// Whether the program has a property of this name, which need not be a component.
pub fn is_property(cx: &Checker, name: &str) -> bool {
    let is_it = |sym| helpers::plain_records(cx, |kind| kind == RecordKind::Property).any(|own| own.name.sym == sym);
    cx.src.symbols.find(name).is_some_and(is_it)
}

/// The property of this name, if an entity can have it. Otherwise the name is an ordinary record's.
pub fn component(cx: &mut Checker, name: &str) -> Option<ShapeId> {
    let sym = cx.src.symbols.find(name)?;
    // No program can spell a name with a space, so such a property is a lowering's own.
    if name.contains(' ') {
        let record = helpers::plain_records(cx, |kind| kind == RecordKind::Property).find(|own| own.name.sym == sym)?;
        return Some(cx.types.declared_record(record));
    }
    if cx.table::<ComponentUses>().0.is_none() {
        cx.table_mut::<ComponentUses>().0 = Some(component_uses(cx));
    }
    let used = *cx.table::<ComponentUses>().0.as_ref()?.get(&sym)?;
    let (shape, record) = cx.types.record_named(used)?;
    (record.kind == RecordKind::Property && !cx.src.in_prelude(record.name.span)).then_some(shape)
}

/// The stored number that `Body.vx` names.
pub fn field(cx: &mut Checker, path: &str) -> Option<(ShapeId, Member)> {
    let (owner, name) = path.split_once('.')?;
    let shape = component(cx, owner)?;
    let member = cx.types.stored_members(shape).into_iter().find(|member| cx.src.text(member.name.sym) == name)?;
    has_bits(member.slot).then_some((shape, member))
}

/// Whether 32 bits can stand for a value of this type. Those of a `long` are its low half.
pub fn has_bits(slot: TypeId) -> bool {
    matches!(slot.loaded(), TypeId::INT | TypeId::BOOL | TypeId::FIXED | TypeId::FLOAT | TypeId::LONG)
}

pub fn to_bits(cx: &mut Checker, value: Value, slot: TypeId, span: Span) -> Value {
    match slot.loaded() {
        TypeId::INT => value,
        TypeId::FIXED | TypeId::FLOAT => cx.code.emit(Op::Bits(value), TypeId::INT, span),
        _ => cx.code.emit(Op::Convert(value), TypeId::INT, span),
    }
}

pub fn from_bits(cx: &mut Checker, bits: Value, slot: TypeId, span: Span) -> Value {
    match slot {
        TypeId::BOOL => cx.code.compare_int(Binary::Ne, bits, 0, span),
        TypeId::FIXED | TypeId::FLOAT => cx.code.emit(Op::Bits(bits), slot, span),
        _ => cx.ops().coerce(Operand::made(bits, TypeId::INT, span), slot),
    }
}

pub fn read_bits(cx: &mut Checker, (shape, member): (ShapeId, Member), entity: Value, span: Span) -> Value {
    let row = models::row(cx, shape, entity, span);
    let row = cx.code.value(row);
    let value = cx.code.emit(Op::Field(row, member.field), member.slot.loaded(), span);
    to_bits(cx, value, member.slot, span)
}

pub fn write_bits(cx: &mut Checker, (shape, member): (ShapeId, Member), entity: Value, bits: Value, span: Span) {
    let (value, row) = (from_bits(cx, bits, member.slot, span), models::row(cx, shape, entity, span));
    let row = cx.code.value(row);
    cx.code.act(Op::SetField(row, member.field, value), span);
}

/// The text that a call of the prelude's starts with, and its other arguments, which are `int`s.
pub fn text_and_numbers<'s>(cx: &mut Checker<'s>, args: List<Arg>) -> Option<(&'s str, Vec<Value>)> {
    let (tree, src) = (cx.tree, cx.src);
    let (first, rest) = tree[args].split_first()?;
    let ExprKind::Str(text) = tree[first.value].kind else { return None };
    Some((src.text(text), rest.iter().map(|arg| cx.expr_as(arg.value, TypeId::INT)).collect()))
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    if let name @ "set_named" = helpers::left_by_prelude(cx, called)? {
        let helper = Helper { name, params: &[TypeId::INT, TypeId::STRING, TypeId::INT], result: TypeId::VOID };
        let func = helper.func(cx, write_set_named);
        return Some(helpers::call_for_prelude(cx, func, args, called.span));
    }
    let is_ours = |name: &&str| matches!(*name, "declares" | "present" | "make_present" | "field" | "set_field");
    let (name, span) = (helpers::left_by_prelude(cx, called).filter(is_ours)?, called.span);
    let (path, numbers) = text_and_numbers(cx, args)?;
    let (member, shape) = (field(cx, path), component(cx, path));
    let column = shape.map(|shape| models::column_of(cx, shape));
    let (value, ty) = match (name, &numbers[..]) {
        ("declares", []) => {
            (cx.code.constant((member.is_some() || shape.is_some()).into(), TypeId::BOOL, span), TypeId::BOOL)
        }
        ("present", &[entity]) => match column {
            Some(column) => (models::has(cx, column, entity, span), TypeId::BOOL),
            None => (cx.code.zero(TypeId::BOOL, span), TypeId::BOOL),
        },
        ("field", [entity, fallback @ ..]) => match (member, fallback) {
            (Some(member), _) => (read_bits(cx, member, *entity, span), TypeId::INT),
            (None, &[fallback]) => (fallback, TypeId::INT),
            (None, _) => (cx.code.zero(TypeId::INT, span), TypeId::INT),
        },
        ("set_field", &[entity, bits]) => {
            member.into_iter().for_each(|member| write_bits(cx, member, entity, bits, span));
            return Some(Operand::void(span));
        }
        ("make_present", &[entity]) => {
            column.into_iter().for_each(|column| models::mark_present(cx, column, entity, span));
            return Some(Operand::void(span));
        }
        _ => return None,
    };
    Some(Operand::made(value, ty, span))
}

fn write_set_named(cx: &mut Checker, span: Span) {
    let [entity, wanted, bits] = [0, 1, 2].map(|index| cx.code.param(index, span));
    for record in helpers::plain_records(cx, |kind| kind == RecordKind::Property) {
        let own = cx.types.declared_record(record);
        let Some(shape) = component(cx, cx.src.text(record.name.sym)).filter(|&shape| shape == own) else { continue };
        let column = models::column_of(cx, shape);
        let present = models::has(cx, column, entity, span);
        cx.when(present, span, |cx| {
            for member in cx.types.stored_members(shape).into_iter().filter(|member| has_bits(member.slot)) {
                let name = cx.code.literal(cx.src.text(member.name.sym).as_bytes(), span);
                let is_it = cx.code.compare(Binary::Eq, wanted, name, span);
                cx.when(is_it, span, |cx| write_bits(cx, (shape, member), entity, bits, span));
            }
        });
    }
}
