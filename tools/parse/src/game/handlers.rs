//! Sorts handlers into phase handlers, hooks and listeners, and writes the bodies that a game's author gave.

use fence_schema::ast::*;

use super::models::{Change, Hook};
use super::phases::Phase;
use super::{Context, Work};
use crate::check::{Access, Checker, Header, Operand};
use crate::load::Sources;
use crate::syntax::{Attr, Function, Handler, List, Name, sym};

/// What makes a handler run.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Start,
    Quit,
    Event,
    Spawn,
    Despawn,
    Change(Change),
}

/// An annotation that says when a handler runs.
pub struct Trigger<'s> {
    cause: Cause,
    attr: Option<&'s Attr>,
}

/// A body with state parameters, and what else it is given.
pub struct Routine<'s> {
    pub function: &'s Function,
    pub attrs: List<Attr>,
    pub scene: Option<usize>,
    pub given: Given,
}

#[derive(Clone, Copy)]
pub enum Given {
    Nothing,
    /// The fields of this event.
    Event(usize),
    /// An entity with this component.
    Component(ShapeId),
    /// An entity of this model, and perhaps a reason under this name.
    Model(usize, Option<Name>),
    /// An action of this type, as the last parameter.
    Action(TypeId),
}

fn cause(sources: &Sources, attr: &Attr) -> Option<Cause> {
    Some(match sources.text(attr.name.sym) {
        "OnStart" => Cause::Start,
        "OnQuit" => Cause::Quit,
        "On" => Cause::Event,
        "OnSpawn" => Cause::Spawn,
        "OnDespawn" => Cause::Despawn,
        "OnAttach" => Cause::Change(Change::Attach),
        "OnDetach" => Cause::Change(Change::Detach),
        "OnEnable" => Cause::Change(Change::Enable),
        "OnDisable" => Cause::Change(Change::Disable),
        _ => return None,
    })
}

/// A handler has one, or else runs in a phase of the frame.
pub fn triggers<'s>(sources: &'s Sources, handler: &Handler) -> impl Iterator<Item = Trigger<'s>> {
    let annotated = sources.tree[handler.attrs]
        .iter()
        .filter_map(|attr| Some(Trigger { cause: cause(sources, attr)?, attr: Some(attr) }));
    let in_start = handler.phase.is_some_and(|phase| sources.text(phase.sym) == "Start");
    annotated.chain(in_start.then_some(Trigger { cause: Cause::Start, attr: None }))
}

impl Trigger<'_> {
    /// The event, model or property in its parentheses.
    fn target(&self, sources: &Sources) -> Option<Name> {
        let first = sources.tree[self.attr?.args].first().filter(|arg| arg.label.is_none())?;
        sources.tree.name(first.value)
    }

    /// The name of the event that follows the handler, if that is `@Public`.
    pub fn public_event(&self, sources: &Sources, handler: &Handler) -> Option<String> {
        sources.tree.attr(handler.attrs, sources.symbols.find("Public")?)?;
        let target = || self.target(sources).map(|name| sources.text(name.sym));
        Some(match self.cause {
            Cause::Event => return None,
            Cause::Start => "program_start".into(),
            Cause::Quit => "program_quit".into(),
            Cause::Spawn => format!("model_{}_spawn", target()?),
            Cause::Despawn => format!("model_{}_despawn", target()?),
            Cause::Change(change) => format!("prop_{}_{}", target()?, format!("{change:?}").to_lowercase()),
        })
    }

    pub fn event_fields(&self) -> &'static [&'static str] {
        match self.cause {
            Cause::Start | Cause::Quit | Cause::Event => &[],
            Cause::Spawn | Cause::Change(_) => &["entity"],
            Cause::Despawn => &["entity", "reason"],
        }
    }
}

impl<'s> Checker<'s> {
    pub(super) fn declare_handler(&mut self, handler: &'s Handler) {
        let phase = self.written_phase(handler);
        let mut triggers = triggers(self.src, handler);
        let Some(trigger) = triggers.next() else {
            self.warn_of_unknown_hooks(handler);
            return self.declare_phase_handler(handler, phase, None, None);
        };
        if let Some(second) = triggers.find_map(|trigger| trigger.attr) {
            let (name, attr) = (self.text(handler.function.name.sym), self.text(second.name.sym));
            let message =
                format!("`{name}` already has an annotation that says when it runs, so it cannot be `@{attr}`");
            self.refuse(second.name.span, message, "write two handlers that call one function");
        }
        let event = trigger.public_event(self.src, handler).and_then(|name| self.public_event(&name));
        match trigger.cause {
            Cause::Start => self.declare_phase_handler(handler, Phase::Start, None, event),
            Cause::Quit => self.declare_phase_handler(handler, Phase::Quit, None, event),
            _ => _ = self.declare_reaction(handler, &trigger, event),
        }
    }

    /// An unknown annotation is ignored, so a misspelt hook, or `@OnEnter`, would silently run in every frame.
    fn warn_of_unknown_hooks(&mut self, handler: &Handler) {
        for attr in &self.tree[handler.attrs] {
            let name = self.text(attr.name.sym);
            if name.strip_prefix("On").is_some_and(|rest| rest.starts_with(char::is_uppercase)) {
                let help = "the hooks are `@OnStart`, `@OnQuit`, `@OnSpawn`, `@OnDespawn`, `@OnAttach`, `@OnDetach`, \
                            `@OnEnable` and `@OnDisable`; a scene has `on enter` and `on exit`";
                self.warn_at(
                    attr.name.span,
                    format!("`@{name}` is no hook, so this handler runs in every frame"),
                    help,
                );
            }
        }
    }

    /// Such an annotation on a function would leave its author waiting for a call that never comes.
    pub(super) fn warn_of_handler_annotations(&mut self, attrs: List<Attr>) {
        let src = self.src;
        for attr in src.tree[attrs].iter().filter(|attr| attr.name.sym == sym::QUERIES || cause(src, attr).is_some()) {
            let message = format!("`@{}` does nothing here", self.text(attr.name.sym));
            self.warn_at(attr.name.span, message, "it goes before a `handler`");
        }
    }

    /// Declares a listener or a hook. None after an error.
    fn declare_reaction(&mut self, handler: &'s Handler, trigger: &Trigger, event: Option<usize>) -> Option<()> {
        let (target, reason) = self.trigger_arguments(trigger)?;
        let ints = vec![TypeId::INT; trigger.event_fields().len()];
        let (given, params, role) = match trigger.cause {
            Cause::Event => {
                let event = self.event_named(target)?;
                (Given::Event(event), self.event_types(event), Role::Root)
            }
            Cause::Change(_) => (Given::Component(self.component_named(target)?), ints, Role::Plain),
            _ => (Given::Model(self.model_named(target)?, reason), ints, Role::Plain),
        };
        let routine = Routine { function: &handler.function, attrs: handler.attrs, scene: None, given };
        let func = self.reserve_routine(self.text(handler.function.name.sym), &params, role, routine);
        let hooks = match (given, trigger.cause) {
            (Given::Event(event), _) => {
                self.game.events[event].listeners.push(func);
                return Some(());
            }
            (Given::Component(shape), Cause::Change(change)) => &mut self.component(shape).hooks[change as usize],
            (Given::Model(model, _), Cause::Spawn) => &mut self.game.models[model].on_spawn,
            (Given::Model(model, _), _) => &mut self.game.models[model].on_despawn,
            _ => return None,
        };
        hooks.push(Hook { func, event });
        Some(())
    }

    /// The target, and the name of a despawn's reason.
    fn trigger_arguments(&mut self, trigger: &Trigger) -> Option<(Name, Option<Name>)> {
        let attr = trigger.attr?;
        let is_reason = |label: Name| trigger.cause == Cause::Despawn && self.text(label.sym) == "reason";
        let reason = match self.tree[attr.args] {
            [_] => Some(None),
            [_, reason] if reason.label.is_some_and(is_reason) => self.tree.name(reason.value).map(Some),
            _ => None,
        };
        let arguments = trigger.target(self.src).zip(reason);
        if arguments.is_none() {
            let takes = match trigger.cause {
                Cause::Event => "an event",
                Cause::Change(_) => "a property",
                Cause::Despawn => "a model, and then perhaps `reason: name`",
                _ => "a model",
            };
            self.error(attr.name.span, format!("`@{}` takes the name of {takes}", self.text(attr.name.sym)));
        }
        arguments
    }

    pub(super) fn reserve_routine(
        &mut self,
        name: &str,
        params: &[TypeId],
        role: Role,
        routine: Routine<'s>,
    ) -> FuncId {
        let span = routine.function.name.span;
        let symbol = format!("handler.{}", self.qualified(name, span, false));
        let func = self.reserve(Header { name, symbol: &symbol, params, result: TypeId::VOID, span });
        self.program.funcs[func].role = if self.is_alloc_ok(routine.attrs) { Role::Closed } else { role };
        self.game.unwritten.push_back((func, Work::Routine(routine)));
        func
    }

    pub(super) fn write_routine(&mut self, routine: Routine<'s>) {
        let Routine { function, attrs, scene, given } = routine;
        let span = function.name.span;
        self.body.game = Context { scene, cancelled: None };
        match given {
            Given::Nothing | Given::Action(_) => {}
            Given::Event(event) => self.bind_event_fields(event, span),
            Given::Component(shape) => self.bind_hooked_entity(&[shape], span),
            Given::Model(model, _) => self.bind_hooked_entity(&self.game.models[model].components.clone(), span),
        }
        // A name that the handler spells hides one that it is given.
        self.scoped(|checker| {
            match given {
                Given::Action(action) => checker.bind_reducer_parameters(function, action),
                _ => checker.bind_states(function),
            }
            if let Given::Model(_, Some(reason)) = given {
                checker.bind_parameter(reason, 1, TypeId::INT, span);
            }
            let body = |checker: &mut Self| _ = checker.callable_body(attrs, function.body);
            match checker.tree.attr(attrs, sym::QUERIES) {
                Some(queries) => checker.annotated_query(queries, body),
                None => body(checker),
            }
        });
    }

    pub(super) fn bind_parameter(&mut self, name: Name, index: usize, slot: TypeId, span: Span) {
        let value = self.param(index, span);
        self.declare(Name { span, ..name }, Operand::made(value, slot.loaded(), span), Access::Var);
    }

    fn bind_hooked_entity(&mut self, components: &[ShapeId], span: Span) {
        let entity = self.param(0, span);
        self.bind_own_entity(entity, span);
        for &shape in components {
            if let Some((_, record)) = self.record_decl(shape) {
                let row = self.row(shape, entity, span);
                self.declare(Name { span, ..record.name }, row, Access::Let);
            }
        }
    }
}
