//! The parts of the frame loop that depend on the program. The rest is in `prelude/game.ludic`.

use fence_check::{Checker, Expansion, Lowering, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, Attr, DeclKind, List, Name};

use crate::entities::EndReason;
use crate::helpers::Helper;
use crate::helpers::loop_name;
use crate::phases::{Phase, Phases};
use crate::{entities, events, helpers, phases, queries, scenes, systems, widgets};

pub const LOWERING: Lowering = Lowering { expand, start, function, ..Lowering::NONE };

fn expand(Expansion { sources, .. }: &mut Expansion) {
    sources.need(["foreign_systems_run"]);
    sources.need(crate::spans::LIBRARY);
    if sources.decls.iter().any(|decl| matches!(decl.kind, DeclKind::Handler(_) | DeclKind::Scene(_))) {
        sources.need([loop_name(&sources.options)]);
        sources.need(sources.symbols.find("ClearColor").iter().flat_map(|_| ["frame_clear", "Screen"]));
    }
}

fn start(cx: &mut Checker) -> Option<FuncId> {
    let name = loop_name(&cx.src.options);
    phases::has_phases(cx).then(|| cx.callees().prelude_func(name))
}

fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    match (cx.src.text(name.sym), helpers::left_by_prelude(cx, name)) {
        ("tick_fixed", _) => tick(cx, name, &Phase::FIXED),
        ("tick_render", _) => tick(cx, name, &Phase::RENDER),
        (_, Some("boot")) => boot(cx, name.span),
        (_, Some("frame")) => run_frame(cx, name.span),
        (_, Some("shutdown")) => shut_down(cx, name.span),
        _ => return None,
    }
    cx.no_arguments(name, args);
    Some(Operand::void(name.span))
}

fn boot(cx: &mut Checker, span: Span) {
    phases::run_phases(cx, &[Phase::Start], span);
    scenes::enter_first(cx, span);
    announce_phase(cx, Phase::Start, span);
}

/// `tick_fixed()` or `tick_render()`.
fn tick(cx: &mut Checker, name: Name, phases: &[Phase]) {
    if !phases::has_phases(cx) && !systems::wants_ticks(cx) {
        cx.report
            .error(name.span, format!("`{}` runs phase handlers, and this program has none", cx.src.text(name.sym)));
    }
    phases::run_phases(cx, phases, name.span);
}

fn run_frame(cx: &mut Checker, span: Span) {
    let (clears, is_lit) = (clear_color(cx).is_some(), systems::has_lights(cx));
    let hold_picture = |cx: &mut Checker, on: bool| {
        if is_lit {
            let on = cx.code.constant(on.into(), TypeId::BOOL, span);
            cx.callees().call_prelude("screen_hold", &[on], span);
        }
    };
    widgets::tick(cx, span);
    phases::run_phases(cx, &Phase::FIXED, span);
    if clears {
        Helper { name: "clear_screen", params: &[], result: TypeId::VOID }.call(cx, &[], span, write_clear_screen);
    }
    hold_picture(cx, true);
    phases::run_phases(cx, &Phase::RENDER, span);
    hold_picture(cx, false);
    if clears || is_lit {
        cx.callees().call_prelude("Screen.show", &[], span);
    }
}

fn shut_down(cx: &mut Checker, span: Span) {
    if entities::has_despawn_hooks(cx) {
        queries::each_entity(cx, Vec::new(), span, |cx, entity| {
            entities::unless_ending(cx, ColumnId::ALIVE, entity, span, |cx| {
                entities::end_entity(cx, entity, EndReason::Quit, span)
            })
        });
    }
    phases::run_phases(cx, &[Phase::Quit], span);
    announce_phase(cx, Phase::Quit, span);
}

fn announce_phase(cx: &mut Checker, phase: Phase, span: Span) {
    let event =
        cx.table::<Phases>().handlers.iter().filter(|handler| handler.phase == phase).find_map(|handler| handler.event);
    events::announce(cx, event, &[], span);
}

/// The last `@ClearColor`, which may stand before any declaration.
fn clear_color<'s>(cx: &Checker<'s>) -> Option<&'s Attr> {
    let name = cx.src.symbols.find("ClearColor")?;
    cx.src.decls.iter().rev().find_map(|decl| match &decl.kind {
        DeclKind::Handler(handler) => cx.tree.attr(handler.attrs, name),
        _ => cx.tree.attr(decl.attrs, name),
    })
}

fn write_clear_screen(cx: &mut Checker, span: Span) {
    let Some(attr) = clear_color(cx) else { return };
    let [color] = cx.tree[attr.args] else {
        cx.report.error(attr.name.span, "`@ClearColor` takes one colour, such as `0x102030`");
        return;
    };
    let color = cx.expr_as(color.value, TypeId::INT);
    cx.callees().call_prelude("frame_clear", &[color], span);
}
