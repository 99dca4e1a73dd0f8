//! Lowers handlers, entities, events, scenes and actions to plain functions, globals and columns.
//!
//! Invariant: every handler, hook, listener and reducer has its function before any body is written, so code that
//! causes one to run is a direct call, which placement and the frame report follow like any other.
//!
//! What is the same in every game is Ludic, in `prelude/game.ludic`. What depends on the program's declarations is a
//! [`Helper`], written once if some code asks for it.

mod actions;
mod entities;
mod events;
mod handlers;
mod helpers;
mod meanings;
mod models;
mod phases;
mod prepare;
mod queries;
mod save_notes;
mod saves;
mod scenes;
mod switches;

use std::collections::VecDeque;

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::helpers::Helper;
use self::phases::Phase;
pub use self::prepare::prepare;
use self::saves::Holding;
use crate::check::{Checker, Operand};
use crate::syntax::{Arg, DeclKind, ExprId, GameStmt, List, Name, RecordKind, Switched, Sym};

#[derive(Default)]
pub struct Game<'s> {
    components: FxHashMap<ShapeId, models::Component>,
    models: Vec<models::Model>,
    prefabs: Vec<models::Prefab>,
    /// Models and prefabs, which share their names.
    templates: FxHashMap<Sym, (models::Template, Span)>,
    events: Vec<events::Event>,
    event_numbers: FxHashMap<ShapeId, usize>,
    emit_depth: GlobalId,
    actions: Vec<actions::Action>,
    action_numbers: FxHashMap<ShapeId, usize>,
    scenes: Vec<scenes::Scene<'s>>,
    active_scene: GlobalId,
    /// In source order.
    handlers: Vec<phases::PhaseHandler>,
    /// The names in `disable` statements. Only what has one of these names gets a flag to test.
    disabled: FxHashSet<Sym>,
    layers: FxHashMap<Sym, switches::Layer>,
    helpers: FxHashMap<Helper, FuncId>,
    unwritten: VecDeque<(FuncId, Work<'s>)>,
    /// These wait for all other code, which decides what a saved game holds.
    written_last: VecDeque<(FuncId, Work<'s>)>,
    saved: saves::Saved,
}

/// What the game statements in a body mean.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The scene that the code is written in.
    scene: Option<usize>,
    /// In a listener of a cancellable event, that event's flag.
    cancelled: Option<GlobalId>,
}

/// A body to write.
enum Work<'s> {
    Routine(handlers::Routine<'s>),
    /// A prefab's value for a field of this type.
    Preset(ExprId, TypeId),
    Helper(Helper),
}

impl<'s> Checker<'s> {
    pub fn game_declare(&mut self) {
        self.find_disabled_names();
        self.declare_models();
        self.declare_events();
        let decls = &self.src.decls;
        for decl in decls {
            match &decl.kind {
                DeclKind::Record(record) if record.kind == RecordKind::Action => self.declare_action(record),
                DeclKind::Scene(scene) => self.declare_scene(scene),
                _ => {}
            }
        }
        for decl in decls {
            match &decl.kind {
                DeclKind::Handler(handler) => self.declare_handler(handler),
                DeclKind::Reducer(reducer) => self.declare_reducer(reducer, decl.attrs),
                _ => self.warn_of_handler_annotations(decl.attrs),
            }
        }
        (0..self.game.scenes.len()).for_each(|scene| self.declare_scene_code(scene));
    }

    /// The frame loop, if the program has anything for it to run.
    pub fn game_main(&mut self) -> Option<FuncId> {
        self.has_phases().then(|| self.prelude_func("frame_loop"))
    }

    /// Writes one waiting body, if there is one.
    pub fn game_finish(&mut self) -> bool {
        let Some((func, work)) = self.game.unwritten.pop_front().or_else(|| self.game.written_last.pop_front()) else {
            return false;
        };
        let span = self.program.funcs[func].span;
        self.build(func, |checker| match work {
            Work::Routine(routine) => checker.write_routine(routine),
            Work::Helper(helper) => checker.write_helper(helper, span),
            Work::Preset(value, slot) => {
                let value = checker.expr_as(value, slot);
                checker.act(Op::Return(value), span);
            }
        });
        true
    }

    pub fn game_stmt(&mut self, stmt: GameStmt, span: Span) {
        match stmt {
            GameStmt::Query(query) => self.query_loop(&self.tree[query], span),
            GameStmt::Cancel => self.cancel(span),
            GameStmt::Despawn(entity) => {
                let entity = self.expr_as(entity, TypeId::INT);
                self.despawn(entity, span);
            }
            GameStmt::Attach { part, entity } => self.attach(part, entity, span),
            GameStmt::Detach { property, entity } => self.detach(property, entity, span),
            GameStmt::Dispatch(part) => self.dispatch(part, span),
            GameStmt::Switch { on, name, target } => match target {
                Switched::Component(entity) => self.switch_component(name, entity, on, span),
                Switched::Layer => self.switch_layer(name, on, span),
                Switched::Named => self.switch_named(name, on, span),
                Switched::System => _ = self.error(span, "engine systems are not supported"),
            },
        }
    }

    /// A call of one of the game layer's built-in functions, if that is what the name is.
    pub fn game_call(&mut self, name: Name, args: List<Arg>) -> Option<Operand> {
        let span = name.span;
        match self.text(name.sym) {
            "self" => {
                self.no_arguments(name, args);
                return Some(self.own_entity(span));
            }
            "tick_fixed" => self.tick(name, &Phase::FIXED),
            "tick_render" => self.tick(name, &Phase::RENDER),
            "drain_actions" => self.drain_actions(span),
            own if self.in_prelude(span) => return self.call_from_prelude(own.strip_prefix("game_")?, args, span),
            _ => return None,
        }
        self.no_arguments(name, args);
        Some(Operand::void(span))
    }

    /// What the prelude leaves to the compiler.
    fn call_from_prelude(&mut self, name: &str, args: List<Arg>, span: Span) -> Option<Operand> {
        let helper = match name {
            "reduce" => Helper::Reduce,
            "action_name" => Helper::ActionName,
            "spawn_model" => Helper::SpawnModel,
            "spawn_prefab" => Helper::SpawnPrefab,
            "place" => Helper::Place,
            "default_field" => Helper::DefaultField,
            "notes_for_entities" | "notes_for_states" => {
                self.game.saved.has_states |= name == "notes_for_states";
                // The notes number the fields as the defaults do, so those are written first.
                self.helper(Helper::DefaultField);
                Helper::SaveNotes
            }
            _ => {
                match name {
                    "boot" => self.boot(span),
                    "frame" => self.run_frame(span),
                    "shutdown" => self.shut_down(span),
                    "fill_holders" => self.hold_variables(Holding::Fill, span),
                    "restore_variables" => self.hold_variables(Holding::Restore, span),
                    "empty_holders" => self.hold_variables(Holding::Empty, span),
                    "reflects" => self.give_every_property_a_column(),
                    _ => return None,
                }
                return Some(Operand::void(span));
            }
        };
        let args: Vec<Operand> = self.tree[args].iter().map(|arg| self.expr(arg.value)).collect();
        let (func, args) = (self.helper(helper), args.into_iter().map(|arg| self.value(arg)).collect::<Vec<_>>());
        Some(Operand::made(self.call_func(func, &args, span), self.program.funcs[func].result, span))
    }
}
