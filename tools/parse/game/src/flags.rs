//! The flags of what `disable` can turn off: models, handlers and layers. A flag is set while its owner is disabled.

use fence_check::{Checker, Lowering};
use fence_schema::ast::*;
use fence_syntax::{GameStmt, Name, Stmt, StmtKind, Switched, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::helpers;

pub const LOWERING: Lowering = Lowering { begin, ..Lowering::NONE };

#[derive(Default)]
pub struct Flags {
    /// The names in `disable` statements. Only what has one of these names gets a flag to test.
    disabled: FxHashSet<Sym>,
    pub layers: FxHashMap<Sym, Layer>,
}

/// All the layers of one name.
pub struct Layer {
    pub disabled: Option<GlobalId>,
    pub public: bool,
}

fn begin(cx: &mut Checker) {
    for stmt in cx.tree.all::<Stmt>() {
        if let StmtKind::Game(GameStmt::Switch { on: false, name, target: Switched::Named | Switched::Layer }) =
            stmt.kind
        {
            cx.table_mut::<Flags>().disabled.insert(name.sym);
        }
    }
}

pub fn flag_if_disabled(cx: &mut Checker, kind: &str, name: Name) -> Option<GlobalId> {
    let may_be = cx.table::<Flags>().disabled.contains(&name.sym);
    may_be.then(|| {
        helpers::hidden_global(cx, &format!("{kind} {} disabled", cx.src.text(name.sym)), TypeId::BOOL, name.span)
    })
}

pub fn declare_layer(cx: &mut Checker, layer: &fence_syntax::Layer) {
    match cx.table_mut::<Flags>().layers.get_mut(&layer.name.sym) {
        Some(namesake) => namesake.public |= layer.public,
        None => {
            let disabled = flag_if_disabled(cx, "layer", layer.name);
            cx.table_mut::<Flags>().layers.insert(layer.name.sym, Layer { disabled, public: layer.public });
        }
    }
}

pub fn set_flag(cx: &mut Checker, disabled: Option<GlobalId>, on: bool, span: Span) {
    if let Some(flag) = disabled {
        cx.code.set_global_to(flag, (!on).into(), span);
    }
}
