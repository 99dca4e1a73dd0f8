//! `@PerMap` registries, whose rows are read while the game runs.
//!
//! Each becomes a state and its verbs, which are calls of `prelude/map_tables.ludic`. `layout` tells the reader what a
//! row may hold, `fill` writes the code that depends on a row's fields, and `check` reads every map for `fence check`.

mod check;
mod fill;
mod layout;

use fence_check::{Expansion, Lowering};
use fence_project::{MapTable, Sources};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;

use crate::index::Index;
use crate::{helpers, text_keys};

pub const LOWERING: Lowering =
    Lowering { expand, function: fill::function, finish: check::every_map, ..Lowering::NONE };

const PLACEHOLDERS: [&str; 2] = ["{cx}", "{cz}"];

const WHOLE: &str = r#"
    state $Table { rows: []$Row = new []$Row, map: string = "", err: string = "", store: $MapStore = new $MapStore }
    function $load(st: mut $Table, map: string) -> bool { return $map_load(st, $layout(), $root, map, $file) }
    function $clear(st: mut $Table) { $map_clear(st) }
    function $find(st: $Table, key: string) -> int { return $map_find(st.store, st.rows, key) }
    function $path(st: $Table, rel: string) -> string { return $map_path($root, st.map, rel) }"#;

const CHUNKED: &str = r#"
    property $Chunk { cx: int, cz: int, on: bool, rows: []$Row = new []$Row, store: $MapStore = new $MapStore }
    state $Table { chunks: []$Chunk = new []$Chunk, map: string = "", err: string = "" }
    function $in(st: mut $Table, map: string, cx: int, cz: int) -> int {
      return $map_chunk_in(st, $layout(), $root, map, $file, cx, cz)
    }
    function $out(st: mut $Table, cx: int, cz: int) { $map_chunk_out(st.chunks, $map_chunk_slot(st.chunks, cx, cz)) }
    function $slot(st: $Table, cx: int, cz: int) -> int { return $map_chunk_slot(st.chunks, cx, cz) }
    function $find(st: $Table, slot: int, key: string) -> int { return $map_chunk_find(st.chunks, slot, key) }
    function $clear(st: mut $Table) { $map_chunks_clear(st) }
    function $path(st: $Table, rel: string) -> string { return $map_path($root, st.map, rel) }"#;

const VERBS: [&str; 7] = ["load", "clear", "find", "path", "in", "out", "slot"];
const LIBRARY: &str = "MapStore map_load map_clear map_find map_path map_chunk_in map_chunk_out map_chunk_slot \
                       map_chunk_find map_chunks_clear";

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let is_mark = |attr: &Attr| matches!(attr.name.sym, sym::PER_MAP | sym::CHUNKED);
    if !sources.tree.all::<Attr>().iter().any(is_mark) {
        return;
    }
    let written = std::mem::take(&mut sources.decls);
    let (index, mut decls) = (Index::new(&written), Vec::new());
    for decl in &written {
        match (&decl.kind, sources.tree[decl.attrs].iter().copied().find(is_mark)) {
            (DeclKind::Registry(registry), _) if sources.tree.attr(decl.attrs, sym::PER_MAP).is_some() => {
                diagnostics.extend(refusals(sources, &index, decl, registry));
                decls.extend(declarations(sources, decl, registry));
                continue;
            }
            (DeclKind::Def(Def { registry, .. }), _) if is_map_table(sources, &index, *registry) => {
                let message = format!("`{}` is a `@PerMap` registry, and takes no `def`", sources.text(registry.sym));
                diagnostics.push(sources.error(registry.span, message).help("write the row in each map's own file"));
                continue;
            }
            (DeclKind::Registry(_), Some(mark)) => {
                diagnostics.push(sources.error(mark.name.span, "`@Chunked` goes only on a `@PerMap` registry"));
            }
            (_, Some(mark)) => {
                let message = format!("`@{}` goes only on a registry", sources.text(mark.name.sym));
                diagnostics.push(sources.error(mark.name.span, message));
            }
            _ => {}
        }
        decls.push(decl.clone());
    }
    sources.decls = decls;
}

fn is_map_table(sources: &Sources, index: &Index, name: Name) -> bool {
    index.namesakes(name.sym).any(|decl| sources.tree.attr(decl.attrs, sym::PER_MAP).is_some())
}

fn refusals(sources: &Sources, index: &Index, decl: &Decl, registry: &Registry) -> Vec<Diagnostic> {
    let (tree, Registry { open, name, record, prefix, from }) = (&sources.tree, *registry);
    let (chunked, path) = (tree.attr(decl.attrs, sym::CHUNKED), from.map_or("", |path| sources.text(path)));
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    let count = |text: &str| PLACEHOLDERS.map(|placeholder| text.matches(placeholder).count());
    let has_size =
        |attr: &Attr| matches!(tree[attr.args], [size] if matches!(tree[size.value].kind, ExprKind::Int(1..)));
    let is_key = |field: &FieldDecl| {
        sources.text(field.name.sym) == "key"
            && tree.is_string(field.ty)
            && tree.attr(field.attrs, sym::COMPUTED).is_none()
    };
    let lacks_key =
        index.record_of_type(sources, record).is_some_and(|row| !tree[row.fields].first().is_some_and(is_key));
    let rules = [
        (prefix.is_some(), "has no `as PREFIX`: its keys are not known when the game compiles"),
        (open, "is never `open`: its rows are each map's own"),
        (from.is_none(), "needs `from \"file.lres\"`, the path of its rows under each map's folder"),
        (lacks_key, "needs a record whose first field is `key: string`"),
        (chunked.is_some_and(|attr| !has_size(attr)), "needs a positive whole number in `@Chunked(n)`"),
        (
            chunked.is_none() && count(path) != [0, 0],
            "can have `{cx}` and `{cz}` in its path only if it is `@Chunked(n)`",
        ),
        (
            chunked.is_some() && from.is_some() && (count(file) != [1, 1] || count(folder) != [0, 0]),
            "is `@Chunked`, so it needs `{cx}` and `{cz}` once each in the file's own name, and in no directory",
        ),
    ];
    let error = |rule| sources.error(name.span, format!("the `@PerMap` registry `{}` {rule}", sources.text(name.sym)));
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, rule)| error(rule)).collect()
}

fn declarations(sources: &mut Sources, decl: &Decl, &Registry { name, record, from, .. }: &Registry) -> Vec<Decl> {
    let (text, span) = (sources.text(name.sym).to_owned(), name.span);
    let is_chunked = sources.tree.attr(decl.attrs, sym::CHUNKED).is_some();
    let file = from.unwrap_or_else(|| sources.symbols.intern(""));
    let text_name = sources.symbols.intern(text_keys::text_name(sources, decl, name));
    sources.map_tables.push(MapTable { name, record, file, is_chunked, text_name });
    sources.need(fill::PRELUDE);
    let (root, prefix) = (root(sources, span), helpers::snake_case(&text));
    let library = Vec::from_iter(LIBRARY.split(' ').map(|word| (word, sources.library_name(word))));
    let layout = sources.new_name(&format!("{text}.layout"), span);
    let describe = sources.quote(span).with("layout", layout).with_name("describe", layout::FUNCTION);
    let describe = describe.decl("function $layout() -> string { return $describe() }");

    let quote = library.into_iter().fold(sources.quote(span), |quote, (word, name)| quote.with(word, name));
    let quote = VERBS.iter().fold(quote, |quote, verb| quote.with_name(verb, &format!("{prefix}_{verb}")));
    let quote = quote.with("Table", name).with_name("Chunk", &format!("{text}Chunk")).with("Row", record);
    let quote = quote.with("layout", layout).with("root", root).with("file", Splice::Text(file));
    let own = |made: Decl| {
        // The state takes the registry's attributes, so that `@Transient` keeps it out of saved games.
        let is_state = matches!(made.kind, DeclKind::Record(Record { kind: RecordKind::State, .. }));
        Decl { attrs: if is_state { decl.attrs } else { made.attrs }, exported: decl.exported, ..made }
    };
    quote.decls(if is_chunked { CHUNKED } else { WHOLE }).into_iter().map(own).chain([describe]).collect()
}

fn root(sources: &mut Sources, span: Span) -> ExprId {
    let in_package = sources.maps.strip_prefix(&sources.project).unwrap_or(&sources.maps);
    let [in_package, from_build] = [in_package, &sources.maps]
        .map(|path| Splice::Text(sources.symbols.intern(path.components().as_path().as_os_str().as_encoded_bytes())));
    let choose = sources.library_name("map_root");
    sources
        .quote(span)
        .with("choose", choose)
        .with("one", in_package)
        .with("other", from_build)
        .expr("$choose($one, $other)")
}
