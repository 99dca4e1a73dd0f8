//! What every lowering needs: made-up functions and variables, and the user's records by kind.

use fence_check::{Builder, Checker, Header, Operand};
use fence_project::{ModuleId, Sources};
use fence_schema::ast::*;
use fence_schema::options::Options;
use fence_syntax::{Arg, Decl, DeclKind, List, Name, Record, RecordKind};
use rustc_hash::FxHashMap;

/// A function that depends on the program's declarations. It is written once, and only if some code asks for it.
pub struct Helper<'a> {
    /// No two helpers of a program have the same.
    pub name: &'a str,
    pub params: &'a [TypeId],
    pub result: TypeId,
}

#[derive(Default)]
struct Helpers(FxHashMap<String, FuncId>);

impl Helper<'_> {
    /// Its body is written later, by `write`, which is given the place to write it at.
    pub fn func(&self, cx: &mut Checker, write: impl FnOnce(&mut Checker, Span) + 'static) -> FuncId {
        self.once(cx, |cx, func, span| cx.defer(func, move |cx| write(cx, span)))
    }

    /// The same, for a body that depends on all other code.
    pub fn func_at_the_end(&self, cx: &mut Checker, write: impl FnOnce(&mut Checker, Span) + 'static) -> FuncId {
        self.once(cx, |cx, func, span| cx.defer_to_the_end(func, move |cx| write(cx, span)))
    }

    pub fn call(
        &self,
        cx: &mut Checker,
        args: &[Value],
        span: Span,
        write: impl FnOnce(&mut Checker, Span) + 'static,
    ) -> Value {
        let func = self.func(cx, write);
        cx.code.call_func(func, args, span)
    }

    /// `defer` is given the function and its place, the first time only.
    pub fn once(&self, cx: &mut Checker, defer: impl FnOnce(&mut Checker, FuncId, Span)) -> FuncId {
        let Self { name, params, result } = *self;
        if let Some(func) = made(cx, name) {
            return func;
        }
        // A line of the prelude, so that debuggers and coverage do not take a helper for the user's code.
        let span = cx.src.library_line(loop_name(&cx.src.options)).unwrap_or(cx.src.name.span);
        let func = cx.code.reserve(Header { name, symbol: &format!("game.{name}"), params, result, span });
        (cx.code.funcs[func].library, cx.code.funcs[func].hidden) = (true, true);
        cx.table_mut::<Helpers>().0.insert(name.into(), func);
        defer(cx, func, span);
        func
    }
}

/// The helper of this name, if some code has asked for it.
pub fn made(cx: &Checker, name: &str) -> Option<FuncId> {
    cx.table::<Helpers>().0.get(name).copied()
}

/// `boot`, if this is the prelude calling `game_boot`. It leaves each function so named to a lowering.
pub fn left_by_prelude<'s>(cx: &Checker<'s>, name: Name) -> Option<&'s str> {
    cx.src.text(name.sym).strip_prefix("game_").filter(|_| cx.src.in_prelude(name.span))
}

/// Calls a function with the prelude's arguments, which have the right types.
pub fn call_for_prelude(cx: &mut Checker, func: FuncId, args: List<Arg>, span: Span) -> Operand {
    let args: Vec<Operand> = cx.tree[args].iter().map(|arg| cx.expr(arg.value)).collect();
    let args: Vec<Value> = args.into_iter().map(|arg| cx.code.value(arg)).collect();
    Operand::made(cx.code.call_func(func, &args, span), cx.code.funcs[func].result, span)
}

pub fn shape_symbol(cx: &Checker, shape: ShapeId) -> String {
    cx.pool.text(cx.types.shapes[shape].symbol)
}

/// A variable that starts as zero.
pub fn hidden_global(cx: &mut Checker, name: &str, ty: TypeId, span: Span) -> GlobalId {
    let (name, symbol) = (cx.pool.new_name(name), cx.pool.new_symbol(&format!("game.{name}")));
    cx.code.globals.push(Global { name, symbol, ty, span })
}

/// The user's records of some kinds, but for generic ones.
pub fn plain_records<'s>(
    cx: &Checker<'s>,
    wanted: fn(RecordKind) -> bool,
) -> impl Iterator<Item = &'s Record> + use<'s> {
    cx.src.decls.iter().filter_map(move |decl| match &decl.kind {
        DeclKind::Record(record) if wanted(record.kind) && record.type_params.is_empty() => Some(record),
        _ => None,
    })
}

/// The record with this name, which must be of a kind that `wanted` accepts. `noun` names that kind.
pub fn record_of_kind(cx: &mut Checker, name: Name, noun: &str, wanted: fn(RecordKind) -> bool) -> Option<ShapeId> {
    let (text, found) = (cx.src.text(name.sym), cx.types.record_named(name));
    let fits = |&(_, record): &(ShapeId, &Record)| wanted(record.kind) && !cx.src.in_prelude(record.name.span);
    if let Some((shape, _)) = found.filter(fits) {
        return Some(shape);
    }
    let article = if noun.starts_with(['a', 'e']) { "an" } else { "a" };
    let is_blueprint = |decl: &Decl| {
        matches!(decl.kind, DeclKind::Model(_) | DeclKind::Prefab(_))
            && decl.name().is_some_and(|own| own.sym == name.sym)
    };
    let message = match found.is_some() || cx.src.decls.iter().any(is_blueprint) {
        true => format!("`{text}` is not {article} {noun}"),
        false => format!("unknown {noun} `{text}`"),
    };
    cx.report.error(name.span, message);
    None
}

/// `gear_kinds` for `GearKinds`.
pub fn snake_case(name: &str) -> String {
    let (mut snake, mut in_word) = (String::new(), false);
    for letter in name.chars() {
        snake.extend((in_word && letter.is_ascii_uppercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
        in_word = letter.is_ascii_lowercase() || letter.is_ascii_digit();
    }
    snake
}

/// The name of the module that declares something, if the code at `used` is outside that module.
pub fn foreign_module(sources: &Sources, used: Span, declared: Span) -> Option<&str> {
    let [user, owner] = [used, declared].map(|span| sources.modules.private_to(span.file(), false));
    (user != owner && owner != ModuleId::NONE).then(|| sources.module_name(owner))
}

/// A record that is the game's own, as a queued action is, and so declared even if the user's code keeps it.
pub fn declared_record(
    cx: &mut Checker,
    shape: ShapeId,
    span: Span,
    make: impl FnOnce(&mut Checker) -> Value,
) -> Value {
    let ty = cx.types.shapes[shape].ty;
    let null = cx.code.zero(ty, span);
    let record = cx.code.temporary(null, ty, span);
    cx.construct(Op::Block(Region::Declared), span, |cx, _| {
        let made = make(cx);
        cx.code.act(Op::Set(record, made), span);
    });
    cx.code.get(record, span)
}

/// The prelude's function that runs the frames.
pub fn loop_name(options: &Options) -> &'static str {
    if options.is_wasm() && options.windowed { "page_loop" } else { "frame_loop" }
}
