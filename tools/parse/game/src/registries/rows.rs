//! Holds the text in registry rows to what the editor attributes of its fields demand.

use std::path::{Path, PathBuf};

use fence_schema::ast::Span;
use fence_schema::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::editor::Editor;
use fence_project::Inputs;
use fence_project::limits;
use fence_syntax::*;

pub enum Demand<'a> {
    OneOf(Vec<&'a str>),
    /// The text is the path of a file under each map's folder.
    InEachMap,
}

/// By the place where each field is declared.
type Demands<'a> = FxHashMap<Span, Vec<Demand<'a>>>;

struct Walk<'a, 'e> {
    editor: &'a Editor<'e>,
    demands: &'a Demands<'a>,
    inputs: &'a mut Inputs,
    maps: Vec<PathBuf>,
    errors: Vec<Diagnostic>,
}

pub fn check(editor: &Editor, demands: &Demands, inputs: &mut Inputs, maps: &Path) -> Vec<Diagnostic> {
    let needs_maps = demands.values().flatten().any(|demand| matches!(demand, Demand::InEachMap));
    let mut maps =
        if needs_maps && !editor.sources.asks.no_maps { inputs.list(maps).unwrap_or_default() } else { Vec::new() };
    maps.retain(|map| inputs.is_folder(map));
    let mut walk = Walk { editor, demands, inputs, maps, errors: Vec::new() };
    for (record, rows) in editor.tables.values().filter_map(|table| Some((table.record?, &table.rows))) {
        for row in rows {
            walk.record(record, row.fields, row.name.span, Some(row.name.sym));
        }
    }
    walk.errors
}

impl Walk<'_, '_> {
    /// `key` is what a row's `key` field holds unless it is given.
    fn record(&mut self, record: &Record, given: List<Arg>, at: Span, key: Option<Sym>) {
        let tree = &self.editor.sources.tree;
        for field in &tree[record.fields] {
            match (tree.field(given, field.name.sym), key) {
                (Some(value), _) => self.value(field, field.ty, value),
                (None, Some(key)) if self.editor.sources.text(field.name.sym) == "key" => self.text(field, key, at),
                (None, _) if let Some(text) = field.default.and_then(|value| self.literal(value)) => {
                    self.text(field, text, at)
                }
                (None, _) => {}
            }
        }
    }

    fn value(&mut self, field: &FieldDecl, ty: TypeRef, value: ExprId) {
        let Editor { sources, index, .. } = *self.editor;
        let Expr { kind, span } = sources.tree[value];
        match (kind, sources.tree[ty].kind) {
            (ExprKind::List(items), TypeKind::Slice(element)) => {
                sources.tree[items].iter().for_each(|&item| self.value(field, element, item));
            }
            (ExprKind::Record(given) | ExprKind::New(_, given), _)
                if let Some(record) = index.record_of_type(sources, ty) =>
            {
                self.record(record, given, span, None);
            }
            _ if let Some(text) = self.literal(value) => self.text(field, text, span),
            _ => {}
        }
    }

    /// The string that `value` is, itself or through constants. One that is computed is not checked.
    fn literal(&self, mut value: ExprId) -> Option<Sym> {
        let Editor { sources, index, .. } = *self.editor;
        for _ in 0..limits::NESTING {
            if let ExprKind::Str(text) = sources.tree[value].kind {
                return Some(text);
            }
            value = index.data(sources, sources.tree.name(value)?).filter(|data| data.kind != DataKind::Var)?.value?;
        }
        None
    }

    fn text(&mut self, field: &FieldDecl, text: Sym, at: Span) {
        let sources = self.editor.sources;
        let (name, text) = (sources.text(field.name.sym), sources.text(text));
        for demand in self.demands.get(&field.name.span).into_iter().flatten() {
            let message = match demand {
                Demand::OneOf(words) => {
                    (!words.contains(&text)).then(|| format!("`{name}` is {text:?} here, and must be one of {words:?}"))
                }
                Demand::InEachMap => {
                    let lacking =
                        self.maps.iter().find(|map| !text.is_empty() && self.inputs.find(&map.join(text)).is_none());
                    lacking.map(|map| {
                        format!("`{name}` is {text:?} here, and the map `{}` has no such file", map.display())
                    })
                }
            };
            let error =
                |message| sources.error(at, message).label(sources.locate(field.name.span), "this field asks for that");
            self.errors.extend(message.map(error));
        }
    }
}
