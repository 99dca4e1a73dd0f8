//! Scenes and `become`. The active scene is its number in source order, so that the first is active before any boot.

use fence_check::{Builder, Checker, Header, Lowering};
use fence_schema::ast::*;
use fence_syntax::{Decl, DeclKind, ExprId, Handler, List, Name, Stmt, StmtKind, sym};
use rustc_hash::FxHashMap;

use crate::helpers::Helper;
use crate::phases::{Phase, PhaseHandler, Phases, Within};
use crate::routines::Routine;
use crate::{events, flags, helpers, loading, phases, public_events};

pub const LOWERING: Lowering = Lowering { declare, link, statement, ..Lowering::NONE };

#[derive(Default)]
struct Scenes {
    all: Vec<Scene>,
    /// The scene that each of these functions is written in.
    of_routines: FxHashMap<FuncId, usize>,
}

#[derive(Clone, Copy)]
struct Scene {
    name: Name,
    start: bool,
    public: bool,
    on_enter: Option<FuncId>,
    on_exit: Option<FuncId>,
    timer: Option<Timer>,
}

/// `lasts frames then next`.
#[derive(Clone, Copy)]
struct Timer {
    frames: ExprId,
    next: Name,
    left: GlobalId,
}

fn declare(cx: &mut Checker, decl: &Decl) {
    let DeclKind::Scene(decl @ fence_syntax::Scene { name, start, public, .. }) = &decl.kind else { return };
    if cx.table::<Scenes>().all.is_empty() {
        cx.table_mut::<Phases>().active_scene = helpers::hidden_global(cx, "active scene", TypeId::INT, name.span);
    }
    let earlier = &cx.table::<Scenes>().all;
    if let Some(first) = earlier.iter().find(|scene| scene.name.sym == name.sym) {
        cx.report.declared_twice(*name, first.name.span);
    } else if let Some(first) = earlier.iter().find(|scene| scene.start && *start) {
        cx.report.error(name.span, format!("`{}` is already the `start` scene", cx.src.text(first.name.sym)));
    }
    cx.names.references.note(*name, name.span);
    let timer = decl.lasts.map(|(frames, next)| {
        let left = helpers::hidden_global(cx, &format!("{} lasts", cx.src.text(name.sym)), TypeId::INT, name.span);
        Timer { frames, next, left }
    });
    let scene = Scene { name: *name, start: *start, public: *public, on_enter: None, on_exit: None, timer };
    cx.table_mut::<Scenes>().all.push(scene);
    decl.layers.iter().for_each(|layer| flags::declare_layer(cx, layer));
}

/// A scene's handlers come after all of the program's own.
fn link(cx: &mut Checker) {
    let decls =
        cx.src.decls.iter().filter_map(|decl| if let DeclKind::Scene(scene) = &decl.kind { Some(scene) } else { None });
    for (scene, decl) in decls.enumerate() {
        let [on_enter, on_exit] = [decl.on_enter, decl.on_exit].map(|block| {
            let name = format!("{}_{}", cx.src.text(decl.name.sym), cx.src.text(block?.name.sym));
            Some(Routine { function: block?, attrs: List::EMPTY, role: Role::Plain }.declare(cx, &name))
        });
        let mut written_here: Vec<FuncId> = on_enter.into_iter().chain(on_exit).collect();
        let mut timer = cx.table::<Scenes>().all[scene].timer;
        for layer in &decl.layers {
            if cx.src.text(layer.name.sym) == loading::LAYER {
                written_here.extend(timer.take().map(|timer| declare_timer(cx, scene, timer)));
            }
            let within = Some(Within { scene, scene_name: decl.name.sym, layer: layer.name.sym });
            for handler in &layer.handlers {
                let phase = layer_phase(cx, handler);
                written_here.push(phases::declare_phase_handler(cx, handler, phase, within, None));
            }
        }
        written_here.extend(timer.map(|timer| declare_timer(cx, scene, timer)));
        let scenes = cx.table_mut::<Scenes>();
        (scenes.all[scene].on_enter, scenes.all[scene].on_exit) = (on_enter, on_exit);
        scenes.of_routines.extend(written_here.into_iter().map(|func| (func, scene)));
    }
}

/// The last `Update` handler of a scene that `lasts`.
fn declare_timer(cx: &mut Checker, scene: usize, timer: Timer) -> FuncId {
    // The duration is checked even if nothing enters the scene.
    entrance(cx, scene);
    let Name { sym, span } = cx.table::<Scenes>().all[scene].name;
    let name = &format!("{}_lasts", cx.src.text(sym));
    let func =
        cx.code.reserve(Header { name, symbol: &format!("game.{name}"), params: &[], result: TypeId::VOID, span });
    cx.code.funcs[func].role = Role::Root;
    cx.defer(func, move |cx| {
        let left = cx.code.load_global(timer.left, span);
        let left = cx.code.int_plus(left, -1, span);
        cx.code.act(Op::SetGlobal(timer.left, left), span);
        let over = cx.code.compare_int(Binary::Le, left, 0, span);
        cx.when(over, span, |cx| change_scene(cx, timer.next));
    });
    let (phase, scene) = (Phase::Update, Some(scene));
    cx.table_mut::<Phases>().handlers.push(PhaseHandler {
        func,
        phase,
        scene,
        names: None,
        disabled: [None; 2],
        event: None,
        only_on_server: false,
    });
    func
}

fn statement(cx: &mut Checker, stmt: Stmt) -> Option<()> {
    let StmtKind::Become(target) = stmt.kind else { return None };
    change_scene(cx, target);
    Some(())
}

/// The scene that the current code is written in.
pub fn current(cx: &Checker) -> Option<usize> {
    cx.table::<Scenes>().of_routines.get(&cx.context.routine).copied()
}

pub fn enter_first(cx: &mut Checker, span: Span) {
    let all = &cx.table::<Scenes>().all;
    if !all.is_empty() {
        let first = all.iter().position(|scene| scene.start).unwrap_or(0);
        let enter = entrance(cx, first);
        cx.code.call_func(enter, &[], span);
    }
}

fn change_scene(cx: &mut Checker, target: Name) {
    let (span, all) = (target.span, &cx.table::<Scenes>().all);
    let Some(next) = all.iter().position(|scene| scene.name.sym == target.sym) else {
        cx.report.error(span, format!("unknown scene or machine state `{}`", cx.src.text(target.sym)));
        return;
    };
    cx.names.references.note(target, all[next].name.span);
    match current(cx) {
        Some(scene) => run_scene_block(cx, scene, false, span),
        None => {
            _ = Helper { name: "exit_scene", params: &[], result: TypeId::VOID }.call(
                cx,
                &[],
                span,
                write_exit_active_scene,
            )
        }
    }
    let enter = entrance(cx, next);
    cx.code.call_func(enter, &[], span);
}

/// The function that enters a scene.
fn entrance(cx: &mut Checker, scene: usize) -> FuncId {
    let Scene { name, timer, .. } = cx.table::<Scenes>().all[scene];
    Helper { name: &format!("become_{}", cx.src.text(name.sym)), params: &[], result: TypeId::VOID }.func(
        cx,
        move |cx, span| {
            cx.code.set_global_to(cx.table::<Phases>().active_scene, scene as i64, span);
            if let Some(timer) = timer {
                let frames = cx.expr_as(timer.frames, TypeId::INT);
                cx.code.act(Op::SetGlobal(timer.left, frames), span);
            }
            run_scene_block(cx, scene, true, span);
        },
    )
}

fn layer_phase(cx: &mut Checker, handler: &Handler) -> Phase {
    for attr in cx.tree[handler.attrs].iter().filter(|attr| !matches!(attr.name.sym, sym::QUERIES | sym::ALLOC_OK)) {
        let message = format!("a handler in a layer cannot be `@{}`", cx.src.text(attr.name.sym));
        cx.report.refuse(attr.name.span, message, "only `@Queries` and `@alloc_ok` are allowed here");
    }
    let phase = phases::written_phase(cx, handler);
    if let Some(name) = handler.phase.filter(|_| phase == Phase::Start) {
        cx.report.refuse(name.span, "a handler in a scene cannot run in `Start`", "use the scene's `on enter`");
    }
    phase
}

fn run_scene_block(cx: &mut Checker, scene: usize, entering: bool, span: Span) {
    let Scene { name, public, on_enter, on_exit, .. } = cx.table::<Scenes>().all[scene];
    if let Some(block) = if entering { on_enter } else { on_exit } {
        cx.code.call_func(block, &[], span);
    }
    if public {
        events::announce(
            cx,
            events::public_event(cx, &public_events::scene_event(cx.src.text(name.sym), entering)),
            &[],
            span,
        );
    }
}

fn write_exit_active_scene(cx: &mut Checker, span: Span) {
    let active = cx.code.load_global(cx.table::<Phases>().active_scene, span);
    for scene in 0..cx.table::<Scenes>().all.len() {
        cx.return_when_equal(active, scene, span, |cx| {
            run_scene_block(cx, scene, false, span);
            None
        });
    }
}
