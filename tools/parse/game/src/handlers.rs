//! Sorts handlers into phase handlers, hooks and listeners.
//!
//! Every one has its function before any body is written, so code that causes one to run is a direct call, which
//! placement and the frame report follow like any other.

use fence_check::{Access, Checker, Lowering};
use fence_schema::ast::*;
use fence_syntax::{Attr, Decl, DeclKind, Handler, List, Name, sym};

use crate::models::{Hook, Models};
use crate::phases::Phase;
use crate::routines::Routine;
use crate::triggers::{Cause, Trigger};
use crate::{events, models, phases, queries, routines, triggers};

pub const LOWERING: Lowering = Lowering { define, ..Lowering::NONE };

fn define(cx: &mut Checker, decl: &Decl) {
    match &decl.kind {
        DeclKind::Handler(handler) => declare_handler(cx, handler),
        DeclKind::Reducer(_) => {}
        _ => warn_of_handler_annotations(cx, decl.attrs),
    }
}

/// Declares a listener or a hook. None after an error.
fn declare_reaction(cx: &mut Checker, handler: &Handler, trigger: &Trigger, event: Option<usize>) -> Option<()> {
    let (target, reason) = trigger_arguments(cx, trigger)?;
    let Handler { function, attrs, .. } = *handler;
    let hook = |cx: &mut Checker, components: Vec<ShapeId>| {
        let (Name { sym, span }, params) = (function.name, vec![TypeId::INT; trigger.given()]);
        let implied = move |cx: &mut Checker| bind_hooked_entity(cx, &components, span);
        let spelt = move |cx: &mut Checker| {
            cx.bind_states(&function);
            reason.into_iter().for_each(|reason| routines::bind_parameter(cx, reason, 1, TypeId::INT, span));
        };
        let routine = Routine { function, attrs, role: Role::Plain };
        Hook { func: routine.declare_given(cx, cx.src.text(sym), &params, implied, spelt), event }
    };
    match trigger.cause {
        Cause::Event => {
            let heard = events::event_named(cx, target)?;
            events::add_listener(cx, heard, Routine { function, attrs, role: Role::Root });
        }
        Cause::Change(change) => {
            let shape = models::component_named(cx, target)?;
            let hook = hook(cx, vec![shape]);
            models::component(cx, shape).hooks[change as usize].push(hook);
        }
        cause => {
            let model = models::model_named(cx, target)?;
            let components = cx.table::<Models>().models[model].components.clone();
            let (hook, model) = (hook(cx, components), &mut cx.table_mut::<Models>().models[model]);
            if cause == Cause::Spawn { &mut model.on_spawn } else { &mut model.on_despawn }.push(hook);
        }
    }
    Some(())
}

fn declare_handler(cx: &mut Checker, handler: &Handler) {
    let phase = phases::written_phase(cx, handler);
    let mut triggers = triggers::of_handler(cx.src, handler);
    let Some(trigger) = triggers.next() else {
        warn_of_unknown_hooks(cx, handler);
        phases::declare_phase_handler(cx, handler, phase, None, None);
        return;
    };
    if let Some(second) = triggers.find_map(|trigger| trigger.attr) {
        let (name, attr) = (cx.src.text(handler.function.name.sym), cx.src.text(second.name.sym));
        let message = format!("`{name}` already has an annotation that says when it runs, so it cannot be `@{attr}`");
        cx.report.refuse(second.name.span, message, "write two handlers that call one function");
    }
    let event = trigger.public_event(cx.src, handler).and_then(|name| events::public_event(cx, &name));
    match trigger.cause {
        Cause::Start => _ = phases::declare_phase_handler(cx, handler, Phase::Start, None, event),
        Cause::Quit => _ = phases::declare_phase_handler(cx, handler, Phase::Quit, None, event),
        _ => _ = declare_reaction(cx, handler, &trigger, event),
    }
}

/// An unknown annotation is ignored, so a misspelt hook, or `@OnEnter`, would silently run in every frame.
fn warn_of_unknown_hooks(cx: &mut Checker, handler: &Handler) {
    for attr in &cx.tree[handler.attrs] {
        let name = cx.src.text(attr.name.sym);
        if name.strip_prefix("On").is_some_and(|rest| rest.starts_with(char::is_uppercase)) {
            let help = "the hooks are `@OnStart`, `@OnQuit`, `@OnSpawn`, `@OnDespawn`, `@OnAttach`, `@OnDetach`, \
                            `@OnEnable` and `@OnDisable`; a scene has `on enter` and `on exit`";
            cx.report.warn(attr.name.span, format!("`@{name}` is no hook, so this handler runs in every frame"), help);
        }
    }
}

/// Such an annotation on a function would leave its author waiting for a call that never comes.
fn warn_of_handler_annotations(cx: &mut Checker, attrs: List<Attr>) {
    let src = cx.src;
    for attr in
        src.tree[attrs].iter().filter(|attr| attr.name.sym == sym::QUERIES || triggers::cause(src, attr).is_some())
    {
        let message = format!("`@{}` does nothing here", cx.src.text(attr.name.sym));
        cx.report.warn(attr.name.span, message, "it goes before a `handler`");
    }
}

/// The target, and the name of a despawn's reason.
fn trigger_arguments(cx: &mut Checker, trigger: &Trigger) -> Option<(Name, Option<Name>)> {
    let attr = trigger.attr?;
    let is_reason = |label: Name| trigger.cause == Cause::Despawn && cx.src.text(label.sym) == "reason";
    let reason = match cx.tree[attr.args] {
        [_] => Some(None),
        [_, reason] if reason.label.is_some_and(is_reason) => cx.tree.name(reason.value).map(Some),
        _ => None,
    };
    let arguments = trigger.target(cx.src).zip(reason);
    if arguments.is_none() {
        let takes = match trigger.cause {
            Cause::Event => "an event",
            Cause::Change(_) => "a property",
            Cause::Despawn => "a model, and then perhaps `reason: name`",
            _ => "a model",
        };
        cx.report.error(attr.name.span, format!("`@{}` takes the name of {takes}", cx.src.text(attr.name.sym)));
    }
    arguments
}

fn bind_hooked_entity(cx: &mut Checker, components: &[ShapeId], span: Span) {
    let entity = cx.code.param(0, span);
    queries::bind_own_entity(cx, entity, span);
    for &shape in components {
        if let Some((_, record)) = cx.types.record_decl(shape) {
            let row = models::row(cx, shape, entity, span);
            cx.declare(Name { span, ..record.name }, row, Access::Let);
        }
    }
}
