//! The phases of a frame, and the parts of the frame loop that depend on the program.

use fence_schema::ast::*;

use super::entities::EndReason;
use super::handlers::{Given, Routine};
use super::helpers::Helper;
use crate::check::Checker;
use crate::syntax::{Attr, DeclKind, Handler, Name, RecordKind, Sym, TypeExpr, TypeKind, sym};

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

#[derive(Clone, Copy)]
pub struct PhaseHandler {
    pub func: FuncId,
    pub phase: Phase,
    pub scene: Option<usize>,
    /// None for the timer of a scene.
    pub name: Option<Name>,
    /// Its own flag and its layer's. It runs unless one is set.
    pub disabled: [Option<GlobalId>; 2],
    /// `program_start` or `program_quit`, if it declares that.
    pub event: Option<usize>,
}

impl<'s> Checker<'s> {
    pub(super) fn has_phases(&self) -> bool {
        !self.game.handlers.is_empty() || !self.game.scenes.is_empty()
    }

    pub(super) fn written_phase(&mut self, handler: &Handler) -> Phase {
        let Some(name) = handler.phase else { return Phase::Update };
        let (text, mut named) =
            (self.text(name.sym), Phase::FIXED.into_iter().chain(Phase::RENDER).chain([Phase::Start]));
        named.find(|phase| format!("{phase:?}") == text).unwrap_or_else(|| {
            let help = "the phases are Start, Input, FixedUpdate, Update, LateUpdate, Render and Overlay; \
                        `@OnQuit` runs a handler at shutdown";
            self.refuse(name.span, format!("unknown phase `{text}`"), help);
            Phase::Update
        })
    }

    /// `within` is the handler's scene and layer.
    pub(super) fn declare_phase_handler(
        &mut self,
        handler: &'s Handler,
        phase: Phase,
        within: Option<(usize, Sym)>,
        event: Option<usize>,
    ) {
        let (name, scene) = (handler.function.name, within.map(|(scene, _)| scene));
        let full_name = self.full_handler_name(name, scene);
        let role = if matches!(phase, Phase::Start | Phase::Quit) { Role::Plain } else { Role::Root };
        let routine = Routine { function: &handler.function, attrs: handler.attrs, scene, given: Given::Nothing };
        let func = self.reserve_routine(&full_name, &[], role, routine);
        let own = self
            .flag_if_disabled("handler", Name { sym: self.src.symbols.find(&full_name).unwrap_or(name.sym), ..name });
        let own = own.or_else(|| self.flag_if_disabled("handler", name));
        let layer = within.and_then(|(_, layer)| self.game.layers[&layer].disabled);
        self.game.handlers.push(PhaseHandler { func, phase, scene, name: Some(name), disabled: [own, layer], event });
    }

    /// A handler's name outside its scene.
    pub(super) fn full_handler_name(&self, name: Name, scene: Option<usize>) -> String {
        match scene {
            Some(scene) => format!("{}_{}", self.text(self.game.scenes[scene].decl.name.sym), self.text(name.sym)),
            None => self.text(name.sym).into(),
        }
    }

    /// `tick_fixed()` or `tick_render()`.
    pub(super) fn tick(&mut self, name: Name, phases: &[Phase]) {
        if !self.has_phases() {
            self.error(name.span, format!("`{}` runs phase handlers, and this program has none", self.text(name.sym)));
        }
        self.run_phases(phases, name.span);
    }

    fn run_phases(&mut self, phases: &[Phase], span: Span) {
        for &phase in phases {
            self.call_helper(Helper::Phase(phase), &[], span);
        }
    }

    pub(super) fn boot(&mut self, span: Span) {
        self.run_phases(&[Phase::Start], span);
        if !self.game.scenes.is_empty() {
            let first = self.game.scenes.iter().position(|scene| scene.decl.start).unwrap_or(0);
            self.call_helper(Helper::EnterScene(first), &[], span);
        }
        self.announce_phase(Phase::Start, span);
    }

    pub(super) fn run_frame(&mut self, span: Span) {
        let clears = self.clear_color().is_some();
        self.run_phases(&Phase::FIXED, span);
        if clears {
            self.call_helper(Helper::ClearScreen, &[], span);
        }
        self.run_phases(&Phase::RENDER, span);
        if clears {
            self.call_prelude("Screen.show", &[], span);
        }
    }

    pub(super) fn shut_down(&mut self, span: Span) {
        if self.has_despawn_hooks() {
            self.each_entity(Vec::new(), span, |checker, entity| {
                checker.unless_ending(ColumnId::ALIVE, entity, span, |checker| {
                    checker.end_entity(entity, EndReason::Quit, span)
                })
            });
        }
        self.run_phases(&[Phase::Quit], span);
        self.announce_phase(Phase::Quit, span);
    }

    fn announce_phase(&mut self, phase: Phase, span: Span) {
        let event =
            self.game.handlers.iter().filter(|handler| handler.phase == phase).find_map(|handler| handler.event);
        self.announce(event, &[], span);
    }

    /// The last `@ClearColor`, which may stand before any declaration.
    fn clear_color(&self) -> Option<&'s Attr> {
        let name = self.src.symbols.find("ClearColor")?;
        self.src.decls.iter().rev().find_map(|decl| match &decl.kind {
            DeclKind::Handler(handler) => self.tree.attr(handler.attrs, name),
            _ => self.tree.attr(decl.attrs, name),
        })
    }

    pub(super) fn write_clear_screen(&mut self, span: Span) {
        let Some(attr) = self.clear_color() else { return };
        let [color] = self.tree[attr.args] else {
            self.error(attr.name.span, "`@ClearColor` takes one colour, such as `0x102030`");
            return;
        };
        let color = self.expr_as(color.value, TypeId::INT);
        self.call_prelude("frame_clear", &[color], span);
    }

    pub(super) fn write_phase(&mut self, phase: Phase, span: Span) {
        let handlers = self.game.handlers.iter().copied().filter(|handler| handler.phase == phase);
        let (global, in_scenes): (Vec<_>, Vec<_>) = handlers.partition(|handler| handler.scene.is_none());
        self.run_handlers(&global, span);
        if !in_scenes.is_empty() {
            let noted = self.load_global(self.game.active_scene, span);
            for handlers in in_scenes.chunk_by(|a, b| a.scene == b.scene) {
                let active = self.compare_int(Binary::Eq, noted, handlers[0].scene.unwrap_or(0) as i64, span);
                self.when(active, span, |checker| checker.run_handlers(handlers, span));
            }
        }
        if phase == Phase::Update {
            self.step_countdowns(span);
        }
        let number = self.constant(phase as i64, TypeId::INT, span);
        self.call_prelude("foreign_systems_run", &[number], span);
        self.drain_actions(span);
    }

    fn run_handlers(&mut self, handlers: &[PhaseHandler], span: Span) {
        for handler in handlers {
            self.construct(Op::Block(Region::Plain), span, |checker, turn| {
                for flag in handler.disabled.into_iter().flatten() {
                    let disabled = checker.load_global(flag, span);
                    checker.leave_when(disabled, turn, span);
                }
                checker.call_func(handler.func, &[], span);
            });
        }
    }

    fn step_countdowns(&mut self, span: Span) {
        let tree = self.tree;
        let is_countdown = |ty| matches!(tree[ty], TypeExpr { kind: TypeKind::Named(sym::COUNTDOWN, _), .. });
        for record in self.plain_records(|kind| kind == RecordKind::Property) {
            if !tree[record.fields].iter().any(|field| is_countdown(field.ty)) {
                continue;
            }
            let shape = self.declared_record(record);
            let (column, members) = (self.column_of(shape), self.stored_members(shape));
            self.each_entity(vec![column], span, |checker, entity| {
                let row = checker.row(shape, entity, span);
                let row = checker.value(row);
                for member in members.iter().filter(|member| is_countdown(member.decl.ty)) {
                    let left = checker.emit(Op::Field(row, member.field), TypeId::INT, span);
                    let (running, less) =
                        (checker.compare_int(Binary::Gt, left, 0, span), checker.int_plus(left, -1, span));
                    let left = checker.emit(Op::Select(running, less, left), TypeId::INT, span);
                    checker.act(Op::SetField(row, member.field, left), span);
                }
            });
        }
    }
}
