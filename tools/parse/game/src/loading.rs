//! `scene S loads then T`: two more handlers, which pump the asset queue and draw its bar.

use fence_check::{Expansion, Lowering};
use fence_syntax::{DeclKind, Layer};

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

/// The layer of those handlers, which no program can name. A scene's timer runs before it.
pub const LAYER: &str = "(loading)";

const TEMPLATE: &str = "
    handler Loader phase Update { $assets.pump(4); if $assets.ready() { become $next } }
    handler LoaderBar phase Render { $screen.bar(80, 116, 160, 8, $assets.progress(), 100, 0xFFCC44, 0x303030) }";

fn expand(Expansion { sources, .. }: &mut Expansion) {
    for index in 0..sources.decls.len() {
        let DeclKind::Scene(fence_syntax::Scene { loads: Some(next), .. }) = sources.decls[index].kind else {
            continue;
        };
        let (assets, screen) = (sources.library_name("Assets"), sources.library_name("Screen"));
        let quote = sources.quote(next.span).with("assets", assets).with("screen", screen).with("next", next);
        let handlers = quote.decls(TEMPLATE).into_iter().filter_map(|decl| match decl.kind {
            DeclKind::Handler(handler) => Some(handler),
            _ => None,
        });
        let layer = Layer { handlers: handlers.collect(), name: sources.new_name(LAYER, next.span), public: false };
        if let DeclKind::Scene(scene) = &mut sources.decls[index].kind {
            scene.layers.push(layer);
        }
    }
}
