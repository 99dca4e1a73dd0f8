//! Module-level `var`s in a saved game. Each has a state of one field, which holds its value during a save or a load.

use fence_check::{Checker, Expansion, Member};
use fence_project::Sources;
use fence_schema::ast::*;
use fence_syntax::{Data, DataKind, Decl, DeclKind, Expr, ExprKind, FieldDecl, List, Record, RecordKind, Sym};
use rustc_hash::FxHashMap;

use crate::helpers;
use crate::saves::fields;

/// How the name of the state that saves a module-level `var` starts.
pub const HOLDER: &str = "var ";

/// What is done between each module-level `var` and the state that holds it in a saved game.
#[derive(Clone, Copy, PartialEq)]
pub enum Holding {
    Fill,
    Restore,
    Empty,
}

pub fn expand(Expansion { sources, .. }: &mut Expansion) {
    if !mentions_saves(sources) {
        return;
    }
    let mut namesakes = FxHashMap::<Sym, u32>::default();
    for index in 0..sources.decls.len() {
        let Decl { kind: DeclKind::Data(Data { kind: DataKind::Var, name, ty, .. }), attrs, span, .. } =
            sources.decls[index]
        else {
            continue;
        };
        let number = namesakes.entry(name.sym).and_modify(|number| *number += 1).or_default();
        let holder = sources.new_name(&format!("{HOLDER}{} {number}", sources.text(name.sym)), name.span);
        let fields = sources.tree.add_all(&[FieldDecl { attrs, name, ty, default: None }]);
        let kind = DeclKind::Record(Record { kind: RecordKind::State, name: holder, type_params: List::EMPTY, fields });
        sources.decls.push(Decl { attrs: List::EMPTY, exported: true, span, kind });
    }
}

fn mentions_saves(sources: &Sources) -> bool {
    let names = ["save", "load", "Save"].map(|name| sources.symbols.find(name));
    let is_one = |expr: &&Expr| matches!(expr.kind, ExprKind::Name(sym) if names.contains(&Some(sym)));
    sources.options.globals
        && sources.tree.all::<Expr>().iter().filter(is_one).any(|expr| !sources.file(expr.span.file()).prelude)
}

pub fn hold_variables(cx: &mut Checker, step: Holding, span: Span) {
    let variables: FxHashMap<_, _> = cx.data_globals().collect();
    for record in helpers::plain_records(cx, |kind| kind == RecordKind::State) {
        let Some(&global) = variables.get(&record.name.span) else { continue };
        let shape = cx.types.declared_record(record);
        let is_saved =
            |cx: &Checker, only: &Member| fields::can_save(cx, only.slot) && !fields::is_transient(cx, shape, only);
        let Some(member) = cx.types.stored_members(shape).pop().filter(|only| is_saved(cx, only)) else {
            continue;
        };
        let holder = cx.code.emit(Op::State(shape), cx.types.shapes[shape].ty, span);
        let op = match step {
            Holding::Fill => Op::SetField(holder, member.field, cx.code.load_global(global, span)),
            Holding::Empty => Op::SetField(holder, member.field, cx.code.zero(member.slot, span)),
            Holding::Restore => {
                Op::SetGlobal(global, cx.code.emit(Op::Field(holder, member.field), member.slot.loaded(), span))
            }
        };
        cx.code.act(op, span);
    }
}

/// What gives a `var` its first value, if this is the state that holds one.
pub fn variable_setup(cx: &Checker, shape: ShapeId) -> Option<FuncId> {
    let Shape { name, span, .. } = cx.types.shapes[shape];
    cx.pool.text(name).starts_with(HOLDER).then(|| cx.setup_at(span))?
}
