//! `@Net` actions, which a guest sends to the host.
//!
//! The protocol is Ludic, in `prelude/net_actions.ludic`, and sees an action only as its number and its words. What it
//! asks of this program's actions is written here: `marks` reads the attributes, `words` turns fields into words and
//! back, and `undo` keeps what a guess is about to change.

mod marks;
mod undo;
mod words;

use fence_check::{Builder, Checker, Expansion, Lowering, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, Attr, Decl, List, Name, sym};
use indexmap::IndexMap;

use self::marks::Marks;
use self::words::Cursor;
use crate::actions::{self, Actions, Wire};
use crate::helpers::{self, Helper};
use crate::{saves, schema};

pub const LOWERING: Lowering = Lowering { expand, link: marks::link, function, ..Lowering::NONE };

const WIRE: Wire = Wire { write_dispatch, also_run };

/// By each action's number.
#[derive(Default)]
struct Networked(IndexMap<usize, Marks>);

/// The words of a message before its fields.
const HEADER: i64 = 4;

/// Which of an action's reducers are to run. The prelude has the same two bits.
const GUESSED: i64 = 1;
const AWAITED: i64 = 2;

const PORT: &str = "export port NetActions {
  role: fn() -> int = fn net_no_role
  to_host: fn([]int, int) = fn net_no_host
  to_peer: fn(int, []int, int) = fn net_no_guest
  to_all: fn(int, []int, int) = fn net_no_guest
  allow: fn(int, int) -> bool = fn net_allow_all
  owner_of: fn(int, int) -> int = fn net_no_owner
  rejected: fn(int, int, int) = fn net_ignore_refusal
}";

/// The port stands in the prelude, which calls it, and so any module may bind it.
fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    diagnostics.extend(marks::misplaced(sources));
    let has_actions = sources.tree.all::<Attr>().iter().any(|attr| attr.name.sym == sym::NET);
    let is_free = |port| !sources.decls.iter().filter_map(Decl::name).any(|name| name.sym == port);
    if has_actions || sources.symbols.find("NetActions").is_some_and(is_free) {
        let at = sources.library_line("net_no_role").unwrap_or(sources.name.span);
        let port = sources.quote(at).decl(PORT);
        sources.decls.insert(0, port);
        sources.need(["net_dispatch", "net_reduce", "net_request_words"]);
    }
}

/// What the drain runs for an action, besides its reducers.
fn also_run(cx: &mut Checker, action: usize) -> Vec<FuncId> {
    let validator = cx.table::<Networked>().0[&action].validator.as_ref().map(|(func, _)| *func);
    validator.into_iter().chain(cx.callees().prelude_func("net_reduce").some()).collect()
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    let (name, span) = (helpers::left_by_prelude(cx, called).filter(|name| name.starts_with("net_"))?, called.span);
    let all: Vec<usize> = cx.table::<Networked>().0.keys().copied().collect();
    let known = |number: Option<i64>| Some(Operand::known(number.unwrap_or(0), TypeId::INT, span));
    let (int, list) = (TypeId::INT, cx.types.slice_of(TypeId::INT));
    let of_action = |cx: &mut Checker, fact: fn(&mut Checker, usize) -> i64| {
        Helper { name, params: &[int], result: int }.func(cx, move |cx, span| {
            choose(cx, span, |cx, action| {
                let fact = fact(cx, action);
                Some(cx.code.constant(fact, TypeId::INT, span))
            });
            cx.code.return_int(-1, span);
        })
    };
    let func = match name {
        "net_only" if all.is_empty() => return known(None),
        "net_only" => return Some(cx.expr(cx.tree[args][0].value)),
        "net_layout_hash" => return known(Some(layout_hash(cx).into())),
        "net_widest" => return known(all.iter().map(|&action| width(cx, action)).max()),
        "net_widest_undo" => return known(all.iter().map(|&action| undo::width(cx, action)).max()),
        "net_reach" => {
            all.iter().for_each(|&action| actions::reach(cx, action, span));
            return Some(Operand::void(span));
        }
        "net_width" => of_action(cx, width),
        "net_audience" => of_action(cx, |cx, action| cx.table::<Networked>().0[&action].audience as i64),
        "net_guesses" => of_action(cx, |cx, action| undo::guessed(cx, action).len() as i64),
        "net_target" => of_action(cx, target_offset),
        "net_is_sound" => Helper { name, params: &[int, list], result: TypeId::BOOL }.func(cx, write_is_sound),
        "net_validate" => actions::part_of_drain(
            cx,
            Helper { name, params: &[int, list, int, int], result: TypeId::BOOL },
            write_validate,
        ),
        "net_run" => actions::part_of_drain(
            cx,
            Helper { name, params: &[int, list, int, int, list, int], result: TypeId::VOID },
            write_run,
        ),
        "net_undo" => actions::part_of_drain(
            cx,
            Helper { name, params: &[int, list, int], result: TypeId::VOID },
            undo::write_undo,
        ),
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, span))
}

/// Ends the function, with what `arm` gives, for the networked action whose number is the first parameter.
fn choose(cx: &mut Checker, span: Span, mut arm: impl FnMut(&mut Checker, usize) -> Option<Value>) {
    let number = cx.code.param(0, span);
    for action in cx.table::<Networked>().0.keys().copied().collect::<Vec<_>>() {
        cx.return_when_equal(number, action, span, |cx| arm(cx, action));
    }
}

/// Of every action's name, fields and types.
fn layout_hash(cx: &mut Checker) -> i32 {
    let mut layout = String::new();
    for action in 0..cx.table::<Actions>().all.len() {
        layout += &helpers::shape_symbol(cx, shape_of(cx, action));
        for member in cx.types.stored_members(shape_of(cx, action)) {
            layout += &format!(" {}: {}\n", cx.src.text(member.name.sym), cx.types.type_name(member.slot));
        }
    }
    schema::fnv1a(layout.as_bytes()) as i32
}

fn shape_of(cx: &Checker, action: usize) -> ShapeId {
    cx.table::<Actions>().all[action].shape
}

fn width(cx: &mut Checker, action: usize) -> i64 {
    cx.types.stored_members(shape_of(cx, action)).iter().filter_map(|member| words::width(member.slot)).sum()
}

fn target_offset(cx: &mut Checker, action: usize) -> i64 {
    let target = cx.table::<Actions>().all[action].target.map(|target| target.field);
    let before =
        cx.types.stored_members(shape_of(cx, action)).into_iter().take_while(|member| Some(member.field) != target);
    before.filter_map(|member| words::width(member.slot)).sum()
}

/// The body of the function that a `dispatch` calls with the fields.
fn write_dispatch(cx: &mut Checker, action: usize, span: Span) {
    let shape = shape_of(cx, action);
    // The record tells a saved game's analysis which fields the values go to. It is never more than registers.
    let record = helpers::declared_record(cx, shape, span, |cx| {
        let values: Vec<_> =
            (0..cx.types.stored_members(shape).len()).map(|index| cx.code.param(index, span)).collect();
        let record = cx.ops().new_object(shape, &values, span);
        cx.code.value(record)
    });
    let (name, ty) = (&format!("encode_{}", helpers::shape_symbol(cx, shape)), cx.types.shapes[shape].ty);
    Helper { name, params: &[ty], result: TypeId::VOID }.call(cx, &[record], span, move |cx, span| {
        saves::only_carries(cx);
        let (record, words) = (cx.code.param(0, span), cx.callees().call_prelude("net_request_words", &[], span));
        let mut cursor = Cursor::new(words, cx.code.constant(HEADER, TypeId::INT, span), span);
        for member in cx.types.stored_members(shape) {
            let value = cx.code.emit(Op::Field(record, member.field), member.slot.loaded(), span);
            cursor.put(cx, value, member.slot);
        }
    });
    let number = cx.code.constant(action as i64, TypeId::INT, span);
    cx.callees().call_prelude("net_dispatch", &[number], span);
}

/// The action's record, from the list and the index that are the second and third parameters.
fn decode(cx: &mut Checker, action: usize, span: Span) -> Value {
    let shape = shape_of(cx, action);
    saves::only_carries(cx);
    helpers::declared_record(cx, shape, span, |cx| {
        let mut cursor = Cursor::new(cx.code.param(1, span), cx.code.param(2, span), span);
        let values: Vec<_> = cx.types.stored_members(shape).iter().map(|member| cursor.take(cx, member.slot)).collect();
        let record = cx.ops().new_object(shape, &values, span);
        cx.code.value(record)
    })
}

/// Whether each `bool`, `byte` and enum of a message is one that its type has.
fn write_is_sound(cx: &mut Checker, span: Span) {
    let [no, yes] = [0, 1].map(|bit| cx.code.constant(bit, TypeId::BOOL, span));
    choose(cx, span, |cx, action| {
        let mut cursor = Cursor::new(cx.code.param(1, span), cx.code.constant(HEADER, TypeId::INT, span), span);
        for member in cx.types.stored_members(shape_of(cx, action)) {
            let choices = match member.slot {
                TypeId::BOOL => Some(2),
                TypeId::BYTE => Some(256),
                _ => cx.types.variant_count(member),
            };
            let word = cursor.take(cx, if choices.is_some() { TypeId::INT } else { member.slot });
            for (op, bound) in choices.into_iter().flat_map(|choices| [(Binary::Lt, 0), (Binary::Ge, choices as i64)]) {
                let is_outside = cx.code.compare_int(op, word, bound, span);
                cx.return_when(is_outside, span, |_| Some(no));
            }
        }
        Some(yes)
    });
    cx.code.act(Op::Return(no), span);
}

/// Its last parameter is the sender.
fn write_validate(cx: &mut Checker) {
    let span = cx.src.name.span;
    let yes = cx.code.constant(1, TypeId::BOOL, span);
    choose(cx, span, |cx, action| {
        let Some((validator, states)) = cx.table::<Networked>().0[&action].validator.clone() else { return Some(yes) };
        let span = cx.table::<Actions>().all[action].name.span;
        let mut args: Vec<_> =
            states.into_iter().map(|state| cx.code.emit(Op::State(state), cx.types.shapes[state].ty, span)).collect();
        args.extend([decode(cx, action, span), cx.code.param(3, span)]);
        Some(cx.code.call_func(validator, &args, span))
    });
    cx.code.act(Op::Return(yes), span);
}

/// Its last parameters say which reducers run, and where their undo records go: in a list, unless that is null.
fn write_run(cx: &mut Checker) {
    choose(cx, cx.src.name.span, |cx, action| {
        let span = cx.table::<Actions>().all[action].name.span;
        let (record, wanted) = (decode(cx, action, span), cx.code.param(3, span));
        let guessed = undo::guessed(cx, action);
        for reducer in cx.table::<Actions>().all[action].reducers.clone() {
            let kept = guessed.iter().find(|kept| kept.reducer.func == reducer.func);
            let bit = cx.code.constant(if kept.is_some() { GUESSED } else { AWAITED }, TypeId::INT, span);
            let bit = cx.code.emit(Op::Binary(Binary::And, wanted, bit), TypeId::INT, span);
            let runs = cx.code.compare_int(Binary::Ne, bit, 0, span);
            cx.when(runs, span, |cx| {
                reducer.run(cx, record, span, |cx, subject| {
                    if let Some(kept) = kept {
                        let cursor = Cursor::new(cx.code.param(4, span), cx.code.param(5, span), span);
                        kept.save(cx, cursor, subject, record);
                    }
                })
            });
        }
        None
    });
}
