//! `ui` blocks: their `UI_` constants, `goto:`, a scene's `shows`, and the function that `Ui.build` runs.
//!
//! Widgets are numbered from 0, parents first, through all blocks. fencert's platform lays them out and draws them.

use fence_check::{Access, Builder, Checker, Expansion, Header, Lowering, Operand};
use fence_project::Sources;
use fence_schema::ast::*;
use fence_syntax::{Arg, Decl, DeclKind, ExprId, Function, List, Name, RecordKind, Splice, Sym, Widget, WidgetTree};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::helpers::{self, Helper};
use crate::phases::Phases;

pub const LOWERING: Lowering = Lowering { expand, link, function, ..Lowering::NONE };

const MOST_WIDGETS: usize = 256;

/// A kind's or a number's place here is how fencert's `ui` knows it.
const KINDS: [&str; 7] = ["panel", "col", "row", "label", "button", "image", "spacer"];
const NUMBERS: [&str; 15] =
    ["w", "h", "x", "y", "pad", "gap", "grow", "bg", "border", "fg", "font", "size", "align", "inset", "focus"];

const INHERITED: [&str; 4] = ["font", "size", "fg", "align"];

/// For each block, the function that makes its widgets.
#[derive(Default)]
struct Builders(Vec<FuncId>);

fn blocks(decls: &[Decl]) -> impl Iterator<Item = &WidgetTree> {
    decls.iter().filter_map(|decl| if let DeclKind::Widgets(block) = &decl.kind { Some(block) } else { None })
}

fn pair(sources: &Sources, widget: &Widget, label: &str) -> Option<ExprId> {
    sources.tree.field(widget.pairs, sources.symbols.find(label)?)
}

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let (mut roots, mut ids, mut jumps, mut count) = (FxHashMap::default(), Vec::new(), Vec::new(), 0);
    for block in blocks(&sources.decls) {
        if let Some((first, _)) = roots.insert(block.name.sym, (block.name, count)) {
            let message = format!("`{}` is declared twice", sources.text(block.name.sym));
            diagnostics.push(sources.twice(message, block.name.span, first.span));
        }
        for widget in &block.widgets {
            let [id, goto] = ["id", "goto"].map(|label| {
                let value = pair(sources, widget, label)?;
                if sources.tree.name(value).is_none() {
                    diagnostics.push(sources.error(sources.tree[value].span, format!("`{label}:` takes a name")));
                }
                sources.tree.name(value)
            });
            ids.extend(id.map(|id| (id, count)));
            jumps.extend(id.and(goto).map(|scene| (scene, count)));
            if count as usize == MOST_WIDGETS {
                let message = format!("a program has room for {MOST_WIDGETS} widgets, and this is one more");
                diagnostics.push(sources.error(widget.kind.span, message));
            }
            count += 1;
        }
    }
    let named: Vec<_> = blocks(&sources.decls).map(|block| roots[&block.name.sym]).chain(ids).collect();
    let mut taken = FxHashSet::default();
    for (name, number) in named.into_iter().filter(|(name, _)| taken.insert(name.sym)) {
        let constant = format!("UI_{}", sources.text(name.sym));
        let quote = sources.quote(name.span).with_name("name", &constant).with("number", number);
        let decl = quote.decl("export const $name: int = $number");
        sources.decls.push(decl);
    }
    for (scene, number) in jumps {
        let quote = sources.quote(scene.span).with_name("name", &format!("goto {number}"));
        let template = "@On(UiClicked) handler $name { if id == $number { become $scene } }";
        let decl = quote.with("number", number).with("scene", scene).decl(template);
        sources.decls.push(decl);
    }
    for index in 0..sources.decls.len() {
        let DeclKind::Scene(fence_syntax::Scene { shows: Some(shown), .. }) = sources.decls[index].kind else {
            continue;
        };
        match roots.get(&shown.sym) {
            Some(&(_, root)) => show_in_scene(sources, index, shown.span, root),
            None => diagnostics.push(sources.error(shown.span, format!("unknown `ui` `{}`", sources.text(shown.sym)))),
        }
    }
    if count > 0 {
        sources.need("Ui ui_frame_tick widget_add widget_number widget_text widget_image widget_skin".split(' '));
    }
}

/// Opens the tree before the scene's `on enter`, and closes it before its `on exit`.
fn show_in_scene(sources: &mut Sources, index: usize, span: Span, root: i32) {
    let DeclKind::Scene(mut scene) = sources.decls[index].kind.clone() else { return };
    let blocks = [
        (&mut scene.on_enter, "enter", "{ $input.cursor_mode(0); $ui.open($root); $body }"),
        (&mut scene.on_exit, "exit", "{ $ui.close(); $body }"),
    ];
    for (block, name, template) in blocks {
        let (name, input, ui) =
            (sources.new_name(name, span), sources.library_name("Input"), sources.library_name("Ui"));
        let (type_params, params, body) = (List::EMPTY, List::EMPTY, List::EMPTY);
        let block = block.get_or_insert(Function {
            name,
            type_params,
            params,
            result: None,
            body,
            is_unsafe: false,
            symbol: None,
        });
        let quote = sources.quote(span).with("input", input).with("ui", ui).with("root", root);
        block.body = quote.with("body", Splice::Statements(block.body)).block(template);
    }
    sources.decls[index].kind = DeclKind::Scene(scene);
}

fn link(cx: &mut Checker) {
    for (index, block) in blocks(&cx.src.decls).enumerate() {
        let (name, span) = (cx.src.text(block.name.sym), block.name.span);
        let func =
            cx.code.reserve(Header { name, symbol: &format!("ui.{name}"), params: &[], result: TypeId::VOID, span });
        cx.defer(func, move |cx| write_builder(cx, index));
        cx.table_mut::<Builders>().0.push(func);
    }
}

fn function(cx: &mut Checker, called: Name, _: List<Arg>) -> Option<Operand> {
    helpers::left_by_prelude(cx, called).filter(|&name| name == "build_widgets")?;
    Helper { name: "build_widgets", params: &[], result: TypeId::VOID }.call(cx, &[], called.span, |cx, span| {
        for builder in cx.table::<Builders>().0.clone() {
            cx.code.call_func(builder, &[], span);
        }
    });
    Some(Operand::void(called.span))
}

/// Gives the open tree the frame's key.
pub fn tick(cx: &mut Checker, span: Span) {
    if !cx.table::<Builders>().0.is_empty() {
        cx.callees().call_prelude("ui_frame_tick", &[], span);
    }
}

/// Draws the open tree, if the active scene `shows` one.
pub fn draw_shown(cx: &mut Checker, span: Span) {
    let scenes =
        cx.src.decls.iter().filter_map(|decl| if let DeclKind::Scene(scene) = &decl.kind { Some(scene) } else { None });
    for (number, scene) in scenes.enumerate() {
        if scene.shows.is_some() && !cx.table::<Builders>().0.is_empty() {
            let active = cx.code.load_global(cx.table::<Phases>().active_scene, span);
            let is_it = cx.code.compare_int(Binary::Eq, active, number as i64, span);
            cx.when(is_it, span, |cx| cx.callees().call_prelude("Ui.render", &[], span));
        }
    }
}

fn write_builder(cx: &mut Checker, index: usize) {
    let (src, tree) = (cx.src, cx.tree);
    let first: usize = blocks(&src.decls).take(index).map(|block| block.widgets.len()).sum();
    let Some(block) = blocks(&src.decls).nth(index) else { return };
    bind_named_states(cx, &block.owners);
    for widget in &block.widgets {
        let (text, span) = (src.text(widget.kind.sym), widget.kind.span);
        let kind = KINDS.iter().position(|&kind| kind == text).unwrap_or_else(|| {
            let help = format!("the widgets are {}", KINDS.join(", "));
            cx.report.warn(span, format!("`{text}` is no widget, so this is a `panel`"), &help);
            0
        });
        let parent = widget.parent.map_or(-1, |parent| (first + parent) as i64);
        let args = [kind as i64, parent].map(|number| cx.code.constant(number, TypeId::INT, span));
        cx.callees().call_prelude("widget_add", &args, span);
        for &Arg { label, value } in &tree[widget.pairs] {
            label.into_iter().for_each(|label| set_pair(cx, src.text(label.sym), value, label.span));
        }
        for label in INHERITED.into_iter().filter(|label| pair(src, widget, label).is_none()) {
            let mut ancestors = std::iter::successors(widget.parent, |&parent| block.widgets[parent].parent);
            if let Some(value) = ancestors.find_map(|ancestor| pair(src, &block.widgets[ancestor], label)) {
                set_pair(cx, label, value, span);
            }
        }
    }
}

/// A block takes no parameters, so `Menu.font` there reads the state `Menu`.
fn bind_named_states(cx: &mut Checker, owners: &[Name]) {
    let mut states: FxHashSet<Sym> =
        helpers::plain_records(cx, |kind| kind == RecordKind::State).map(|state| state.name.sym).collect();
    for &owner in owners.iter().filter(|owner| states.remove(&owner.sym)) {
        if let Some((shape, _)) = cx.types.record_named(owner).filter(|(_, own)| own.kind == RecordKind::State) {
            let ty = cx.types.shapes[shape].ty;
            let mut state = cx.ops().state(ty, owner.span);
            state.read_only = true;
            cx.declare(owner, state, Access::Let);
        }
    }
}

/// Sets one value of the widget that was added last.
fn set_pair(cx: &mut Checker, label: &str, value: ExprId, span: Span) {
    if let Some(index) = NUMBERS.iter().position(|&number| number == label) {
        let value = match cx.tree.name(value).filter(|_| label == "align") {
            Some(name) => {
                let side = ["center", "end"].iter().position(|&side| side == cx.src.text(name.sym));
                cx.code.constant(side.map_or(0, |side| side as i64 + 1), TypeId::INT, span)
            }
            None => {
                let given = cx.expr(value);
                let given = if given.ty == TypeId::BOOL { cx.ops().change_number(given, TypeId::INT) } else { given };
                cx.ops().coerce(given, TypeId::INT)
            }
        };
        let index = cx.code.constant(index as i64, TypeId::INT, span);
        cx.callees().call_prelude("widget_number", &[index, value], span);
    } else if matches!(label, "text" | "image" | "skin") {
        let value = cx.expr_as(value, TypeId::STRING);
        cx.callees().call_prelude(&format!("widget_{label}"), &[value], span);
    } else if !matches!(label, "id" | "goto") {
        let help = format!("a widget takes id, goto, text, image, skin, {}", NUMBERS.join(", "));
        cx.report.warn(span, format!("`{label}:` means nothing to a widget, so it is ignored"), &help);
    }
}
