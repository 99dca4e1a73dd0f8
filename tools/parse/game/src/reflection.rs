//! Numbers the properties for `Reflect`, whose callers count from 0 to `Reflect.prop_count()`.

use fence_check::{Expansion, Lowering};
use fence_project::Sources;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

/// Only such a program is renumbered, because saved games of the others may hold ids.
pub fn is_used(sources: &Sources) -> bool {
    let Some(reflect) = sources.symbols.find("Reflect") else { return false };
    sources.tree.qualified_names().any(|(owner, _)| owner.sym == reflect && !sources.in_prelude(owner.span))
}

/// The numbering is the first value that is set up, since any other may ask for an id.
fn expand(Expansion { sources, .. }: &mut Expansion) {
    if is_used(sources) {
        let number = sources.library_name("reflected_from_zero");
        let decl = sources.quote(sources.name.span).with("number", number).decl("let $numbered: bool = $number()");
        sources.decls.insert(0, decl);
    }
}
