//! The events that the prelude emits, by `game_announce("UiClicked", id)`. Each is declared only if the program names
//! it, and one that the program declares for itself is its own.

use fence_check::{Checker, Expansion, Lowering, Operand};
use fence_syntax::{Arg, Attr, DeclKind, List, Name};

use crate::{by_name, events, helpers};

pub const LOWERING: Lowering = Lowering { expand, function, ..Lowering::NONE };

const MARK: &str = "(engine)";

const EVENTS: [(&str, &str); 2] = [
    ("AssetsReady", "@$mark export event AssetsReady { }"),
    ("UiClicked", "@$mark export event UiClicked { id: int }"),
];

fn expand(Expansion { sources, .. }: &mut Expansion) {
    for (event, template) in EVENTS {
        let Some(sym) = sources.symbols.find(event) else { continue };
        let tree = &sources.tree;
        let heard = tree.all::<Attr>().iter().filter_map(|attr| tree.name(tree[attr.args].first()?.value));
        let Some(Name { span, .. }) = heard.into_iter().find(|name| name.sym == sym) else { continue };
        if !sources.decls.iter().any(|decl| matches!(decl.kind, DeclKind::Record(own) if own.name.sym == sym)) {
            let decl = sources.quote(span).with_name("mark", MARK).decl(template);
            sources.decls.push(decl);
        }
    }
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    helpers::left_by_prelude(cx, called).filter(|&name| name == "announce")?;
    let (name, fields) = by_name::text_and_numbers(cx, args)?;
    let event = events::public_event(cx, name).filter(|&event| events::is_marked(cx, event, MARK));
    events::announce(cx, event, &fields, called.span);
    Some(Operand::void(called.span))
}
