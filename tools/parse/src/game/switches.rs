//! `enable` and `disable` of models, handlers and layers. A flag is set while its owner is disabled.

use fence_schema::ast::*;

use super::models::Template;
use super::phases::PhaseHandler;
use super::prepare::layer_event;
use crate::check::Checker;
use crate::syntax::{self, GameStmt, Name, Node, Stmt, StmtKind, Switched};

/// All the layers of one name.
pub struct Layer {
    pub disabled: Option<GlobalId>,
    public: bool,
}

impl Checker<'_> {
    pub(super) fn find_disabled_names(&mut self) {
        for stmt in Stmt::table(self.tree) {
            if let StmtKind::Game(GameStmt::Switch { on: false, name, target: Switched::Named | Switched::Layer }) =
                stmt.kind
            {
                self.game.disabled.insert(name.sym);
            }
        }
    }

    pub(super) fn flag_if_disabled(&mut self, kind: &str, name: Name) -> Option<GlobalId> {
        let may_be = self.game.disabled.contains(&name.sym);
        may_be.then(|| self.hidden_global(&format!("{kind} {} disabled", self.text(name.sym)), TypeId::BOOL, name.span))
    }

    pub(super) fn declare_layer(&mut self, layer: &syntax::Layer) {
        match self.game.layers.get_mut(&layer.name.sym) {
            Some(namesake) => namesake.public |= layer.public,
            None => {
                let disabled = self.flag_if_disabled("layer", layer.name);
                self.game.layers.insert(layer.name.sym, Layer { disabled, public: layer.public });
            }
        }
    }

    pub(super) fn switch_layer(&mut self, name: Name, on: bool, span: Span) {
        let Some(&Layer { disabled, public }) = self.game.layers.get(&name.sym) else {
            self.error(name.span, format!("unknown layer `{}`", self.text(name.sym)));
            return;
        };
        self.set_flag(disabled, on, span);
        if public {
            self.announce(self.public_event(&layer_event(self.text(name.sym), on)), &[], span);
        }
    }

    pub(super) fn switch_named(&mut self, name: Name, on: bool, span: Span) {
        let local = self.handlers_named(name, |handler| {
            handler.scene.is_some()
                && handler.scene == self.body.game.scene
                && handler.name.is_some_and(|own| own.sym == name.sym)
        });
        let text = self.text(name.sym);
        let handlers = match self.template(name) {
            _ if !local.is_empty() => local,
            Some(Template::Model(model)) => return self.set_flag(self.game.models[model].disabled, on, span),
            _ => self.handlers_named(name, |handler| {
                handler.name.is_some_and(|own| self.full_handler_name(own, handler.scene) == text)
            }),
        };
        if handlers.is_empty() {
            let help =
                format!("a scene's handler is `Scene_{text}` outside it, and a component takes `{text} on entity`");
            self.refuse(name.span, format!("`{text}` is not a model or a phase handler"), help);
        }
        handlers.iter().for_each(|handler| self.set_flag(handler.disabled[0], on, span));
    }

    /// Those of the name's own module, if it has any.
    fn handlers_named(&self, name: Name, is_named: impl Fn(&PhaseHandler) -> bool) -> Vec<PhaseHandler> {
        let module = |name: Name| self.src.modules.of(name.span.file());
        let named = self.game.handlers.iter().copied().filter(is_named);
        let (own, others): (Vec<_>, _) = named.partition(|handler| handler.name.map(module) == Some(module(name)));
        if own.is_empty() { others } else { own }
    }

    fn set_flag(&mut self, disabled: Option<GlobalId>, on: bool, span: Span) {
        if let Some(flag) = disabled {
            self.set_global_to(flag, (!on).into(), span);
        }
    }
}
