//! The phases of a frame, and what runs in each.

use fence_check::{Builder, Checker};
use fence_schema::ast::*;
use fence_syntax::{Handler, Name, Sym};

use crate::flags::Flags;
use crate::helpers::Helper;
use crate::routines::Routine;
use crate::spans::timed;
use crate::{actions, flags, network, widgets};

/// In the order of the numbers that `ludic_register_system` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Input,
    FixedUpdate,
    Update,
    LateUpdate,
    Render,
    Start,
    Quit,
    Overlay,
}

impl Phase {
    pub const FIXED: [Self; 4] = [Self::Input, Self::FixedUpdate, Self::Update, Self::LateUpdate];
    pub const RENDER: [Self; 2] = [Self::Render, Self::Overlay];
}

#[derive(Default)]
pub struct Phases {
    /// In source order.
    pub handlers: Vec<PhaseHandler>,
    /// What lowerings write after a phase's handlers.
    pub steps: Vec<(Phase, Step)>,
    /// The variable that holds the active scene's number. None in a program without scenes.
    pub active_scene: GlobalId,
    /// An engine system is on, so the phases have work even with no handler.
    pub has_systems: bool,
}

pub type Step = fn(&mut Checker, Span);

#[derive(Clone)]
pub struct PhaseHandler {
    pub func: FuncId,
    pub phase: Phase,
    pub scene: Option<usize>,
    /// Its name, and its name outside its scene. None for the timer of a scene.
    pub names: Option<(Name, String)>,
    /// Its own flag and its layer's. The handler runs unless one is set.
    pub disabled: [Option<GlobalId>; 2],
    /// `program_start` or `program_quit`, if the handler declares that.
    pub event: Option<usize>,
    /// `@Server`.
    pub only_on_server: bool,
}

/// The scene that a handler is written in: its number and name, and the name of the layer.
#[derive(Clone, Copy)]
pub struct Within {
    pub scene: usize,
    pub scene_name: Sym,
    pub layer: Sym,
}

pub fn has_phases(cx: &Checker) -> bool {
    let phases = cx.table::<Phases>();
    !phases.handlers.is_empty() || phases.active_scene != GlobalId::NONE || phases.has_systems
}

pub fn declare_phase_handler(
    cx: &mut Checker,
    handler: &Handler,
    phase: Phase,
    within: Option<Within>,
    event: Option<usize>,
) -> FuncId {
    let (name, scene) = (handler.function.name, within.map(|within| within.scene));
    let prefix = within.map_or(String::new(), |within| format!("{}_", cx.src.text(within.scene_name)));
    let full_name = prefix + cx.src.text(name.sym);
    let role = if matches!(phase, Phase::Start | Phase::Quit) { Role::Plain } else { Role::Root };
    let func = Routine { function: handler.function, attrs: handler.attrs, role }.declare(cx, &full_name);
    cx.code.funcs[func].handler = true;
    let own = flags::flag_if_disabled(
        cx,
        "handler",
        Name { sym: cx.src.symbols.find(&full_name).unwrap_or(name.sym), ..name },
    );
    let own = own.or_else(|| flags::flag_if_disabled(cx, "handler", name));
    let disabled = [own, within.and_then(|within| cx.table::<Flags>().layers[&within.layer].disabled)];
    let names = Some((name, full_name));
    let only_on_server = network::has_mark(cx, handler.attrs, "Server");
    cx.table_mut::<Phases>().handlers.push(PhaseHandler { func, phase, scene, names, disabled, event, only_on_server });
    func
}

pub fn run_phases(cx: &mut Checker, phases: &[Phase], span: Span) {
    for &phase in phases {
        let helper = Helper { name: &format!("phase_{phase:?}"), params: &[], result: TypeId::VOID };
        helper.call(cx, &[], span, move |cx, span| {
            timed(cx, "phase", &format!("{phase:?}"), span, |cx| write_phase(cx, phase, span))
        });
    }
}

fn writable() -> impl Iterator<Item = Phase> {
    [Phase::Start].into_iter().chain(Phase::FIXED).chain(Phase::RENDER)
}

/// What may follow `phase`.
pub fn phase_names() -> Vec<String> {
    writable().map(|phase| format!("{phase:?}")).collect()
}

pub fn written_phase(cx: &mut Checker, handler: &Handler) -> Phase {
    let Some(name) = handler.phase else { return Phase::Update };
    let text = cx.src.text(name.sym);
    writable().find(|phase| format!("{phase:?}") == text).unwrap_or_else(|| {
        let help = "the phases are Start, Input, FixedUpdate, Update, LateUpdate, Render and Overlay; \
                        `@OnQuit` runs a handler at shutdown";
        cx.report.refuse(name.span, format!("unknown phase `{text}`"), help);
        Phase::Update
    })
}

fn write_phase(cx: &mut Checker, phase: Phase, span: Span) {
    let handlers = cx.table::<Phases>().handlers.iter().filter(|handler| handler.phase == phase).cloned();
    let (global, in_scenes): (Vec<_>, Vec<_>) = handlers.partition(|handler| handler.scene.is_none());
    run_handlers(cx, &global, span);
    if !in_scenes.is_empty() {
        let noted = cx.code.load_global(cx.table::<Phases>().active_scene, span);
        for handlers in in_scenes.chunk_by(|a, b| a.scene == b.scene) {
            let active = cx.code.compare_int(Binary::Eq, noted, handlers[0].scene.unwrap_or(0) as i64, span);
            cx.when(active, span, |cx| run_handlers(cx, handlers, span));
        }
    }
    for (_, step) in cx.table::<Phases>().steps.clone().into_iter().filter(|(own, _)| *own == phase) {
        step(cx, span);
    }
    let number = cx.code.constant(phase as i64, TypeId::INT, span);
    cx.callees().call_prelude("foreign_systems_run", &[number], span);
    if phase == Phase::Overlay {
        widgets::draw_shown(cx, span);
    }
    actions::drain_actions(cx, span);
}

fn run_handlers(cx: &mut Checker, handlers: &[PhaseHandler], span: Span) {
    for handler in handlers {
        cx.construct(Op::Block(Region::Plain), span, |cx, turn| {
            for flag in handler.disabled.into_iter().flatten() {
                let disabled = cx.code.load_global(flag, span);
                cx.leave_when(disabled, turn, span);
            }
            if handler.only_on_server {
                let is_server = cx.callees().call_prelude("Network.is_server", &[], span);
                let is_client = cx.code.not(is_server, span);
                cx.leave_when(is_client, turn, span);
            }
            let name = cx.pool.text(cx.code.funcs[handler.func].name);
            timed(cx, "handler", &name, span, |cx| _ = cx.code.call_func(handler.func, &[], span));
        });
    }
}
