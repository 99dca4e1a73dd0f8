//! The annotations that say when a handler runs.

use fence_project::Sources;
use fence_syntax::{Attr, Handler, Name};

use crate::models::Change;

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
    pub cause: Cause,
    pub attr: Option<&'s Attr>,
}

pub fn cause(sources: &Sources, attr: &Attr) -> Option<Cause> {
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
pub fn of_handler<'s>(sources: &'s Sources, handler: &Handler) -> impl Iterator<Item = Trigger<'s>> {
    let annotated = sources.tree[handler.attrs]
        .iter()
        .filter_map(|attr| Some(Trigger { cause: cause(sources, attr)?, attr: Some(attr) }));
    let in_start = handler.phase.is_some_and(|phase| sources.text(phase.sym) == "Start");
    annotated.chain(in_start.then_some(Trigger { cause: Cause::Start, attr: None }))
}

impl Trigger<'_> {
    /// The event, model or property in its parentheses.
    pub fn target(&self, sources: &Sources) -> Option<Name> {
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

    /// How many numbers the handler is given, and its public event too: an entity, and then a reason.
    pub fn given(&self) -> usize {
        match self.cause {
            Cause::Start | Cause::Quit | Cause::Event => 0,
            Cause::Spawn | Cause::Change(_) => 1,
            Cause::Despawn => 2,
        }
    }
}
