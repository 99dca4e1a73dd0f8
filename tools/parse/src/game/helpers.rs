//! The functions and variables that the compiler makes up for a game.

use fence_schema::ast::*;

use super::Work;
use super::phases::Phase;
use crate::check::{Checker, Header};
use crate::syntax::DeclKind;

/// The numbers index the game's events, scenes and actions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    Phase(Phase),
    ClearScreen,
    Despawn,
    /// Runs the `@OnDespawn` hooks of an entity's model, with a reason.
    EndEntity,
    SpawnModel,
    SpawnPrefab,
    /// Sets the `x` and `y` of an entity's `Position`.
    Place,
    Emit(usize),
    EnterScene(usize),
    ExitActiveScene,
    /// The last `Update` handler of a scene that `lasts`.
    SceneTimer(usize),
    Enqueue(usize),
    Reduce,
    ActionName,
    /// Gives a loaded record's field its default.
    DefaultField,
    SaveNotes,
}

impl Checker<'_> {
    pub(super) fn helper(&mut self, helper: Helper) -> FuncId {
        if let Some(&func) = self.game.helpers.get(&helper) {
            return func;
        }
        let (name, params, result) = self.helper_signature(helper);
        let (role, span) = match helper {
            Helper::SceneTimer(scene) => (Role::Root, self.game.scenes[scene].decl.name.span),
            // Reducers are frame code by way of `dispatch`, and not because a drain calls them.
            Helper::Reduce => (Role::Closed, self.src.name.span),
            _ => (Role::Plain, self.helper_span()),
        };
        let func = self.reserve(Header { name: &name, symbol: &format!("game.{name}"), params: &params, result, span });
        let made = &mut self.program.funcs[func];
        (made.role, made.library, made.hidden) = (role, role == Role::Plain, role != Role::Root);
        self.game.helpers.insert(helper, func);
        match helper {
            Helper::DefaultField | Helper::SaveNotes => self.game.written_last.push_back((func, Work::Helper(helper))),
            _ => self.game.unwritten.push_back((func, Work::Helper(helper))),
        }
        func
    }

    pub(super) fn call_helper(&mut self, helper: Helper, args: &[Value], span: Span) -> Value {
        let func = self.helper(helper);
        self.call_func(func, args, span)
    }

    fn helper_signature(&mut self, helper: Helper) -> (String, Vec<TypeId>, TypeId) {
        use TypeId as T;
        let scene_name = |scene: usize| self.text(self.game.scenes[scene].decl.name.sym);
        match helper {
            Helper::Phase(phase) => (format!("phase_{phase:?}"), vec![], T::VOID),
            Helper::ClearScreen => ("clear_screen".into(), vec![], T::VOID),
            Helper::Despawn => ("despawn".into(), vec![T::INT], T::VOID),
            Helper::EndEntity => ("end_entity".into(), vec![T::INT, T::INT], T::VOID),
            Helper::SpawnModel => ("spawn_model".into(), vec![T::INT], T::INT),
            Helper::SpawnPrefab => ("spawn_prefab".into(), vec![T::STRING], T::INT),
            Helper::Place => ("place".into(), vec![T::INT; 3], T::VOID),
            Helper::EnterScene(scene) => (format!("become_{}", scene_name(scene)), vec![], T::VOID),
            Helper::ExitActiveScene => ("exit_scene".into(), vec![], T::VOID),
            Helper::SceneTimer(scene) => (format!("{}_lasts", scene_name(scene)), vec![], T::VOID),
            Helper::Reduce => ("reduce".into(), vec![T::INT], T::VOID),
            Helper::ActionName => ("action_name".into(), vec![T::INT], T::STRING),
            Helper::DefaultField => ("default_field".into(), vec![T::POINTER, T::INT], T::VOID),
            Helper::SaveNotes => ("save_notes".into(), vec![], T::STRING),
            Helper::Emit(event) => {
                (format!("emit_{}", self.shape_symbol(self.game.events[event].shape)), self.event_types(event), T::INT)
            }
            Helper::Enqueue(action) => {
                let shape = self.game.actions[action].shape;
                let params = self.stored_members(shape).iter().map(|member| member.slot).collect();
                (format!("dispatch_{}", self.shape_symbol(shape)), params, T::VOID)
            }
        }
    }

    pub(super) fn write_helper(&mut self, helper: Helper, span: Span) {
        match helper {
            Helper::Phase(phase) => self.write_phase(phase, span),
            Helper::ClearScreen => self.write_clear_screen(span),
            Helper::Despawn => self.write_despawn(span),
            Helper::EndEntity => self.write_end_entity(span),
            Helper::SpawnModel => self.write_spawn_model(span),
            Helper::SpawnPrefab => self.write_spawn_prefab(span),
            Helper::Place => self.write_place(span),
            Helper::Emit(event) => self.write_emit(event, span),
            Helper::EnterScene(scene) => self.write_enter_scene(scene, span),
            Helper::ExitActiveScene => self.write_exit_active_scene(span),
            Helper::SceneTimer(scene) => self.write_scene_timer(scene, span),
            Helper::Enqueue(action) => self.write_enqueue(action, span),
            Helper::Reduce => self.write_reduce(),
            Helper::ActionName => self.write_action_name(span),
            Helper::DefaultField => self.write_default_field(span),
            Helper::SaveNotes => self.write_save_notes(span),
        }
    }

    /// A line of the prelude, so that debuggers and coverage do not take a helper for the user's code.
    fn helper_span(&self) -> Span {
        let frame_loop = self.src.symbols.find("frame_loop");
        let is_loop = |kind: &DeclKind| matches!(kind, DeclKind::Function(own) if Some(own.name.sym) == frame_loop);
        self.src.prelude.iter().find(|decl| is_loop(&decl.kind)).map_or(self.src.name.span, |decl| decl.span)
    }

    pub(super) fn shape_symbol(&self, shape: ShapeId) -> &str {
        &self.program.names[self.program.shapes[shape].symbol]
    }

    /// A variable that starts as zero.
    pub(super) fn hidden_global(&mut self, name: &str, ty: TypeId, span: Span) -> GlobalId {
        let (name, symbol) = (self.new_name(name), self.new_symbol(&format!("game.{name}")));
        self.program.globals.push(Global { name, symbol, ty, span })
    }

    pub(super) fn load_global(&mut self, global: GlobalId, span: Span) -> Value {
        self.emit(Op::GetGlobal(global), self.program.globals[global].ty, span)
    }

    pub(super) fn set_global_to(&mut self, global: GlobalId, number: i64, span: Span) {
        let number = self.constant(number, self.program.globals[global].ty, span);
        self.act(Op::SetGlobal(global, number), span);
    }

    pub(super) fn int_plus(&mut self, value: Value, step: i64, span: Span) -> Value {
        let step = self.constant(step, TypeId::INT, span);
        self.emit(Op::Binary(Binary::Add, value, step), TypeId::INT, span)
    }

    pub(super) fn compare_int(&mut self, op: Binary, value: Value, number: i64, span: Span) -> Value {
        let number = self.constant(number, TypeId::INT, span);
        self.compare(op, value, number, span)
    }

    /// One arm of a choice by number, which ends the function with the value that `arm` gives, if any.
    pub(super) fn return_when_equal(
        &mut self,
        subject: Value,
        number: usize,
        span: Span,
        arm: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let chosen = self.compare_int(Binary::Eq, subject, number as i64, span);
        self.return_when(chosen, span, arm);
    }

    pub(super) fn return_when(&mut self, test: Value, span: Span, arm: impl FnOnce(&mut Self) -> Option<Value>) {
        self.when(test, span, |checker| {
            let result = arm(checker);
            checker.act(Op::Return(result.unwrap_or(Value::NONE)), span);
        });
    }

    pub(super) fn return_int(&mut self, number: i64, span: Span) {
        let number = self.constant(number, TypeId::INT, span);
        self.act(Op::Return(number), span);
    }
}
