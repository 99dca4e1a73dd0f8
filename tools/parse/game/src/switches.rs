//! `enable` and `disable` of models, handlers and layers.

use fence_check::{Checker, Lowering};
use fence_schema::ast::*;
use fence_syntax::{GameStmt, Name, Stmt, StmtKind, Switched, Sym};

use crate::flags::{Flags, Layer};
use crate::models::{Blueprint, Models};
use crate::phases::Phases;
use crate::{events, flags, models, public_events, scenes};

pub const LOWERING: Lowering = Lowering { statement, ..Lowering::NONE };

fn statement(cx: &mut Checker, Stmt { kind, span }: Stmt) -> Option<()> {
    match kind {
        StmtKind::Game(GameStmt::Switch { on, name, target: Switched::Layer }) => switch_layer(cx, name, on, span),
        StmtKind::Game(GameStmt::Switch { on, name, target: Switched::Named }) => switch_named(cx, name, on, span),
        _ => return None,
    }
    Some(())
}

/// The name is looked for among the current scene's handlers, then among models, then among all handlers.
fn switch_named(cx: &mut Checker, name: Name, on: bool, span: Span) {
    let (text, here) = (cx.src.text(name.sym), scenes::current(cx));
    let local = handler_flags(cx, name, |scene, own, _| scene.is_some() && scene == here && own == name.sym);
    let named = match models::blueprint(cx, name) {
        _ if !local.is_empty() => local,
        Some(Blueprint::Model(model)) => vec![cx.table::<Models>().models[model].disabled],
        _ => handler_flags(cx, name, |_, _, full_name| full_name == text),
    };
    if named.is_empty() {
        let help = format!("a scene's handler is `Scene_{text}` outside it, and a component takes `{text} on entity`");
        cx.report.refuse(name.span, format!("`{text}` is not a model or a phase handler"), help);
    }
    named.into_iter().for_each(|flag| flags::set_flag(cx, flag, on, span));
}

/// The flags of the handlers that `is_named` picks by scene, name and full name: of those in the name's own module, if any.
fn handler_flags(
    cx: &Checker,
    name: Name,
    is_named: impl Fn(Option<usize>, Sym, &str) -> bool,
) -> Vec<Option<GlobalId>> {
    let module = |name: Name| cx.src.modules.of(name.span.file());
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for handler in &cx.table::<Phases>().handlers {
        if let Some((declared, full_name)) = &handler.names
            && is_named(handler.scene, declared.sym, full_name)
        {
            cx.names.references.note(name, declared.span);
            if module(*declared) == module(name) { &mut own } else { &mut others }.push(handler.disabled[0]);
        }
    }
    if own.is_empty() { others } else { own }
}

fn switch_layer(cx: &mut Checker, name: Name, on: bool, span: Span) {
    let Some(&Layer { disabled, public }) = cx.table::<Flags>().layers.get(&name.sym) else {
        cx.report.error(name.span, format!("unknown layer `{}`", cx.src.text(name.sym)));
        return;
    };
    flags::set_flag(cx, disabled, on, span);
    if public {
        events::announce(
            cx,
            events::public_event(cx, &public_events::layer_event(cx.src.text(name.sym), on)),
            &[],
            span,
        );
    }
}
