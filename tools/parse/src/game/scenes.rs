//! Scenes and `become`. The active scene is its number in source order, so that the first is active before any boot.

use fence_schema::ast::*;

use super::handlers::{Given, Routine};
use super::helpers::Helper;
use super::phases::{Phase, PhaseHandler};
use super::prepare::scene_event;
use crate::check::Checker;
use crate::syntax::{self, Function, Handler, List, Name, sym};

pub struct Scene<'s> {
    pub decl: &'s syntax::Scene,
    on_enter: Option<FuncId>,
    on_exit: Option<FuncId>,
    /// The frames left, if it `lasts`.
    timer: Option<GlobalId>,
}

impl<'s> Checker<'s> {
    pub(super) fn declare_scene(&mut self, decl: &'s syntax::Scene) {
        let Name { sym, span } = decl.name;
        if self.game.scenes.is_empty() {
            self.game.active_scene = self.hidden_global("active scene", TypeId::INT, span);
        }
        if let Some(first) = self.game.scenes.iter().find(|scene| scene.decl.name.sym == sym) {
            self.declared_twice(decl.name, first.decl.name.span);
        } else if let Some(first) = self.game.scenes.iter().find(|scene| scene.decl.start && decl.start) {
            self.error(span, format!("`{}` is already the `start` scene", self.text(first.decl.name.sym)));
        }
        let timer = decl.lasts.map(|_| self.hidden_global(&format!("{} lasts", self.text(sym)), TypeId::INT, span));
        self.game.scenes.push(Scene { decl, on_enter: None, on_exit: None, timer });
        decl.layers.iter().for_each(|layer| self.declare_layer(layer));
    }

    pub(super) fn declare_scene_code(&mut self, scene: usize) {
        let decl = self.game.scenes[scene].decl;
        self.game.scenes[scene].on_enter = decl.on_enter.as_ref().map(|block| self.reserve_scene_block(block, scene));
        self.game.scenes[scene].on_exit = decl.on_exit.as_ref().map(|block| self.reserve_scene_block(block, scene));
        for layer in &decl.layers {
            for handler in &layer.handlers {
                let phase = self.layer_phase(handler);
                self.declare_phase_handler(handler, phase, Some((scene, layer.name.sym)), None);
            }
        }
        if decl.lasts.is_some() {
            // Its duration is checked even if nothing enters it.
            self.helper(Helper::EnterScene(scene));
            let (func, phase, scene) = (self.helper(Helper::SceneTimer(scene)), Phase::Update, Some(scene));
            self.game.handlers.push(PhaseHandler { func, phase, scene, name: None, disabled: [None; 2], event: None });
        }
    }

    fn reserve_scene_block(&mut self, function: &'s Function, scene: usize) -> FuncId {
        let routine = Routine { function, attrs: List::EMPTY, scene: Some(scene), given: Given::Nothing };
        self.reserve_routine(&self.full_handler_name(function.name, Some(scene)), &[], Role::Plain, routine)
    }

    fn layer_phase(&mut self, handler: &Handler) -> Phase {
        for attr in
            self.tree[handler.attrs].iter().filter(|attr| !matches!(attr.name.sym, sym::QUERIES | sym::ALLOC_OK))
        {
            let message = format!("a handler in a layer cannot be `@{}`", self.text(attr.name.sym));
            self.refuse(attr.name.span, message, "only `@Queries` and `@alloc_ok` are allowed here");
        }
        let phase = self.written_phase(handler);
        if let Some(name) = handler.phase.filter(|_| phase == Phase::Start) {
            self.refuse(name.span, "a handler in a scene cannot run in `Start`", "use the scene's `on enter`");
        }
        phase
    }

    pub fn game_become(&mut self, target: Name) {
        let span = target.span;
        let Some(next) = self.game.scenes.iter().position(|scene| scene.decl.name.sym == target.sym) else {
            self.error(span, format!("unknown scene or machine state `{}`", self.text(target.sym)));
            return;
        };
        match self.body.game.scene {
            Some(scene) => self.run_scene_block(scene, false, span),
            None => _ = self.call_helper(Helper::ExitActiveScene, &[], span),
        }
        self.call_helper(Helper::EnterScene(next), &[], span);
    }

    fn run_scene_block(&mut self, scene: usize, entering: bool, span: Span) {
        let Scene { decl, on_enter, on_exit, .. } = self.game.scenes[scene];
        if let Some(block) = if entering { on_enter } else { on_exit } {
            self.call_func(block, &[], span);
        }
        if decl.public {
            self.announce(self.public_event(&scene_event(self.text(decl.name.sym), entering)), &[], span);
        }
    }

    pub(super) fn write_exit_active_scene(&mut self, span: Span) {
        let active = self.load_global(self.game.active_scene, span);
        for scene in 0..self.game.scenes.len() {
            self.return_when_equal(active, scene, span, |checker| {
                checker.run_scene_block(scene, false, span);
                None
            });
        }
    }

    pub(super) fn write_enter_scene(&mut self, scene: usize, span: Span) {
        let Scene { decl, timer, .. } = self.game.scenes[scene];
        self.set_global_to(self.game.active_scene, scene as i64, span);
        if let Some((timer, (frames, _))) = timer.zip(decl.lasts) {
            let frames = self.expr_as(frames, TypeId::INT);
            self.act(Op::SetGlobal(timer, frames), span);
        }
        self.run_scene_block(scene, true, span);
    }

    pub(super) fn write_scene_timer(&mut self, scene: usize, span: Span) {
        let Scene { decl, timer, .. } = self.game.scenes[scene];
        let Some((timer, (_, next))) = timer.zip(decl.lasts) else { return };
        let left = self.load_global(timer, span);
        let left = self.int_plus(left, -1, span);
        self.act(Op::SetGlobal(timer, left), span);
        let over = self.compare_int(Binary::Le, left, 0, span);
        self.body.game.scene = Some(scene);
        self.when(over, span, |checker| checker.game_become(next));
    }
}
