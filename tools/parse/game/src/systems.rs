//! Engine systems, which run after a phase's handlers: the built-in ones, then each `@EngineSystem` function.
//!
//! The built-in ones are Ludic, in `prelude/systems.ludic` and `prelude/bodies.ludic`.

use fence_check::{Checker, Expansion, Header, Lowering};
use fence_schema::ast::*;
use fence_syntax::{Attr, Decl, DeclKind, GameStmt, Name, Stmt, StmtKind, Switched, Sym};

use crate::by_name;
use crate::helpers::{Helper, loop_name};
use crate::phases::{Phase, Phases};

pub const LOWERING: Lowering = Lowering { expand, begin, define, link, statement, ..Lowering::NONE };

const LIGHTS: &str = "esys_light2d";

/// In the order that they run, each with the component that turns it on.
const BUILT_IN: [(&str, &str, Phase); 7] = [
    ("esys_spriteanim", "SpriteAnim", Phase::Update),
    ("esys_motion", "Motion", Phase::Update),
    ("esys_move", "Body", Phase::Update),
    ("esys_bounds", "Bounds", Phase::LateUpdate),
    ("esys_tileskin", "TileSkin", Phase::Render),
    ("esys_sprite", "Sprite", Phase::Render),
    (LIGHTS, "Light2D", Phase::Render),
];

/// The prelude's steps that follow the systems. Each runs only in a program that calls the method beside it.
const TWEENS: (&str, &str) = ("tweens_step", "Tween.to");
const EFFECTS: (&str, &str) = ("fx_step", "fx_start");
const EFFECTS_DRAWN: (&str, &str) = ("fx_draw", "fx_start");

#[derive(Default)]
struct Systems {
    /// The built-in ones whose component the program has, disabled or not.
    built_in: Vec<(&'static str, Phase)>,
    /// Each `@EngineSystem` function, and its phase if the program has its component.
    declared: Vec<(Name, Option<Phase>)>,
    disabled: Vec<Sym>,
}

fn expand(Expansion { sources, .. }: &mut Expansion) {
    for (step, namespace) in [(TWEENS.0, "Tween"), (EFFECTS.0, "Fx"), (EFFECTS_DRAWN.0, "Fx")] {
        sources.need(sources.symbols.find(namespace).map(|_| step));
    }
    let frame_loop = loop_name(&sources.options);
    sources.need(sources.symbols.find("EngineSystem").map(|_| frame_loop));
    for (system, component, _) in BUILT_IN {
        let is_named = |sym| {
            sources.decls.iter().any(|decl| matches!(decl.kind, DeclKind::Record(record) if record.name.sym == sym))
        };
        if sources.symbols.find(component).is_some_and(is_named) {
            sources.need([system, frame_loop]);
            sources.need((system == LIGHTS).then_some("screen_hold"));
        }
    }
}

/// `countdowns` comes next among the lowerings, and `Fx` steps after that.
fn begin(cx: &mut Checker) {
    let steps = &mut cx.table_mut::<Phases>().steps;
    steps.push((Phase::Input, |cx, span| run_systems(cx, Phase::Input, span)));
    steps.push((Phase::FixedUpdate, |cx, span| run_systems(cx, Phase::FixedUpdate, span)));
    steps.push((Phase::Update, |cx, span| run_systems(cx, Phase::Update, span)));
    steps.push((Phase::Update, |cx, span| step_if_used(cx, TWEENS, span)));
    steps.push((Phase::LateUpdate, |cx, span| run_systems(cx, Phase::LateUpdate, span)));
    steps.push((Phase::Render, |cx, span| run_systems(cx, Phase::Render, span)));
    steps.push((Phase::Overlay, |cx, span| run_systems(cx, Phase::Overlay, span)));
}

fn define(cx: &mut Checker, decl: &Decl) {
    let is_mark = |attr: &&Attr| cx.src.text(attr.name.sym) == "EngineSystem";
    let Some(attr) = cx.tree[decl.attrs].iter().find(is_mark) else { return };
    let names: Vec<_> = cx.tree[attr.args].iter().map(|arg| cx.tree.name(arg.value)).collect();
    let (DeclKind::Function(function), &[Some(component), Some(phase)]) = (&decl.kind, &names[..]) else {
        let help = "write `@EngineSystem(Score, Update) function esys_score() { .. }`";
        cx.report.refuse(attr.name.span, "`@EngineSystem` takes a property and a phase, before a function", help);
        return;
    };
    let text = cx.src.text(phase.sym);
    let known = Phase::FIXED.into_iter().chain(Phase::RENDER).find(|phase| format!("{phase:?}") == text);
    if known.is_none() {
        let help = "its phases are Input, FixedUpdate, Update, LateUpdate, Render and Overlay";
        cx.report.refuse(phase.span, format!("a system cannot run in `{text}`"), help);
    }
    let phase = known.filter(|_| by_name::is_property(cx, cx.src.text(component.sym)));
    cx.table_mut::<Systems>().declared.push((function.name, phase));
}

fn link(cx: &mut Checker) {
    let steps = &mut cx.table_mut::<Phases>().steps;
    steps.push((Phase::Update, |cx, span| step_if_used(cx, EFFECTS, span)));
    steps.push((Phase::Render, |cx, span| step_if_used(cx, EFFECTS_DRAWN, span)));
    for (system, component, phase) in BUILT_IN {
        // Triggers work among colliders that have no body.
        let has_triggers = |cx: &mut Checker| component == "Body" && by_name::field(cx, "Collider.entered").is_some();
        if by_name::is_property(cx, component) && (by_name::component(cx, component).is_some() || has_triggers(cx)) {
            cx.table_mut::<Systems>().built_in.push((system, phase));
        }
    }
    let Systems { built_in, declared, .. } = cx.table::<Systems>();
    if built_in.is_empty() && declared.iter().all(|(_, phase)| phase.is_none()) {
        return;
    }
    cx.table_mut::<Phases>().has_systems = true;
    let disabled = cx.tree.all::<Stmt>().iter().filter_map(|stmt| match stmt.kind {
        StmtKind::Game(GameStmt::Switch { on: false, name, target: Switched::System }) => Some(name.sym),
        _ => None,
    });
    cx.table_mut::<Systems>().disabled = disabled.collect();
}

/// Whether the ticks have any work in a program with no handler. Ludic goes by the declaration alone.
pub fn wants_ticks(cx: &Checker) -> bool {
    BUILT_IN.iter().map(|&(_, component, _)| component).chain(["Occluder"]).any(|name| by_name::is_property(cx, name))
}

/// Whether the system that shows each frame is on.
pub fn has_lights(cx: &Checker) -> bool {
    cx.table::<Systems>().built_in.iter().any(|&(system, _)| system == LIGHTS) && !is_disabled(cx, LIGHTS)
}

fn is_disabled(cx: &Checker, system: &str) -> bool {
    cx.table::<Systems>().disabled.iter().any(|&sym| cx.src.text(sym) == system)
}

fn statement(cx: &mut Checker, Stmt { kind, span }: Stmt) -> Option<()> {
    let StmtKind::Game(GameStmt::Switch { on, name, target: Switched::System }) = kind else { return None };
    let text = cx.src.text(name.sym);
    let declared = cx.table::<Systems>().declared.iter().find(|(own, _)| own.sym == name.sym);
    if on {
        let help = "`disable system` leaves a system out of the whole program; test a state in the system instead";
        cx.report.refuse(span, "a system cannot be enabled again", help);
    } else if let Some((declared, _)) = declared {
        cx.names.references.note(name, declared.span);
    } else if BUILT_IN.iter().all(|&(system, ..)| system != text) {
        let built_in = BUILT_IN.map(|(system, ..)| system).join(", ");
        let help = format!("name an `@EngineSystem` function, or one of {built_in}");
        cx.report.refuse(name.span, format!("unknown system `{text}`"), help);
    }
    Some(())
}

fn run_systems(cx: &mut Checker, phase: Phase, span: Span) {
    for (system, own) in cx.table::<Systems>().built_in.clone() {
        if own == phase && !is_disabled(cx, system) {
            cx.callees().call_prelude(system, &[], span);
        }
    }
    for (function, own) in cx.table::<Systems>().declared.clone() {
        if own == Some(phase) && !is_disabled(cx, cx.src.text(function.sym)) {
            let root = frame_root(cx, function);
            cx.code.call_func(root, &[], span);
        }
    }
}

/// A function that calls the system with its states. The frame report starts from it, as from a handler.
fn frame_root(cx: &mut Checker, function: Name) -> FuncId {
    let (name, span) = (cx.src.text(function.sym), function.span);
    let symbol = &format!("system.{}", cx.src.qualified(name, span, false));
    let root = cx.code.reserve(Header { name, symbol, params: &[], result: TypeId::VOID, span });
    (cx.code.funcs[root].role, cx.code.funcs[root].hidden) = (Role::Root, true);
    cx.defer(root, move |cx| {
        if cx.call_declared(function, &[]).is_none() {
            let message = format!("the system `{}` may take only states", cx.src.text(function.sym));
            cx.report.refuse(span, message, "nothing passes it any other argument");
        }
    });
    root
}

/// Whether the method is called is known only when all other code has been written.
fn step_if_used(cx: &mut Checker, (step, method): (&'static str, &'static str), span: Span) {
    if cx.names.prelude_def(step).is_none() {
        return;
    }
    let func = Helper { name: step, params: &[], result: TypeId::VOID }.func_at_the_end(cx, move |cx, span| {
        if cx.uses_prelude(method) {
            cx.callees().call_prelude(step, &[], span);
        }
    });
    cx.code.call_func(func, &[], span);
}
