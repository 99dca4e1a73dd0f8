//! Text keys: derives those of registry rows, and holds every key to the source language. The type is the checker's.

pub mod po;
mod rows;
mod templates;

use fence_check::{Expansion, Lowering};
use fence_project::{Inputs, Sources, unreadable};
use fence_schema::diagnostic::{Diagnostic, Location, Severity};
use fence_syntax::*;
use rustc_hash::FxHashSet;

use self::po::Catalog;
pub use self::rows::text_name;
use self::templates::Found;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

/// A key where it is written, or where the row that derives it is.
struct Key<'a> {
    name: &'a str,
    plural: bool,
    span: Span,
}

impl<'a> Key<'a> {
    fn of(sources: &'a Sources, Expr { kind, span }: Expr) -> Option<Self> {
        let ExprKind::TextKey(marked) = kind else { return None };
        let (&mark, name) = sources.symbols.bytes(marked).split_first()?;
        Some(Self { name: str::from_utf8(name).unwrap_or("\u{fffd}"), plural: mark == PLURAL_KEY_MARK, span })
    }
}

fn expand(Expansion { sources, inputs, diagnostics }: &mut Expansion) {
    let catalog = source_language(sources, inputs).unwrap_or_else(|fault| {
        diagnostics.extend(fault.map(|fault| *fault));
        None
    });
    let mut english = rows::derive_keys(sources, catalog.as_ref(), diagnostics);
    if let Some(folder) = sources.lang.as_deref().and_then(|source| source.parent()) {
        // The schema tells of every language, so its hash depends on them all.
        let files = inputs.list(folder).unwrap_or_default().into_iter();
        let files = files.filter(|path| path.extension().is_some_and(|end| end == "po"));
        sources.languages = files.filter_map(|path| Some(inputs.find(&path)?.path)).collect();
    }
    let exprs = sources.tree.all::<Expr>();
    if let Some(catalog) = &catalog {
        let keys = exprs.iter().filter_map(|&expr| Key::of(sources, expr));
        diagnostics.extend(keys.filter_map(|key| check_key(catalog, key.name, key.plural, sources.locate(key.span))));
        for (at, found) in sources.templates.iter().flat_map(templates::scan) {
            let list = if matches!(found, Found::English(_)) { &mut english } else { &mut *diagnostics };
            list.extend(check_in_template(catalog, found, at));
        }
        diagnostics.extend(undescribed_splits(catalog));
    }
    if ["tr", "trf", "trn"].iter().any(|name| sources.symbols.find(name).is_some()) {
        diagnostics.extend(exprs.iter().filter_map(|&expr| check_call(sources, catalog.as_ref(), expr)));
    }
    // `fence deps` counts these, so it must get past them.
    let severity = if sources.asks.coupling { Severity::Warning } else { Severity::Error };
    sources.english_left = english.len();
    diagnostics.extend(english.into_iter().map(|left| Diagnostic { severity, ..left }));
}

/// A file that is missing is worth a word only to a program that has a key.
fn source_language(sources: &Sources, inputs: &mut Inputs) -> Result<Option<Catalog>, Option<Box<Diagnostic>>> {
    let Some(path) = &sources.lang else { return Ok(None) };
    if inputs.find(path).is_none() {
        let first = sources.tree.all::<Expr>().iter().find_map(|&expr| Key::of(sources, expr)).ok_or(None)?;
        let message = format!("no text key is checked: the source language's {} is missing", path.display());
        return Err(Some(Diagnostic::warning(sources.locate(first.span), message).into()));
    }
    let bytes = inputs.read(path).map_err(|error| Some(unreadable(path, &error).into()))?;
    Catalog::parse(path, &bytes).map(Some).map_err(Some)
}

fn check_in_template(catalog: &Catalog, found: Found, at: Location) -> Option<Diagnostic> {
    match found {
        Found::Key(name, given) => {
            check_key(catalog, name, false, at.clone()).or_else(|| check_holes(catalog, "t", name, given, at))
        }
        Found::English(words) => {
            let error = Diagnostic::error(at, format!("English left: {words:?} has no key"));
            Some(error.help("write `{t('module.purpose')}`, or put it in an element with `translate=\"no\"`"))
        }
    }
}

fn check_holes(catalog: &Catalog, callee: &str, name: &str, given: usize, at: Location) -> Option<Diagnostic> {
    let entry = catalog.entries.get(name).filter(|entry| entry.holes() != given)?;
    let message = format!("{callee} gives {name} {given} value(s), and its English has {} hole(s)", entry.holes());
    Some(Diagnostic::warning(at, message).label(catalog.locate(entry.line), "this is its entry"))
}

fn check_key(catalog: &Catalog, name: &str, plural: bool, at: Location) -> Option<Diagnostic> {
    let path = &catalog.path;
    Some(match catalog.entries.get(name) {
        None => catalog.lacks(at, name),
        Some(entry) if plural && !entry.plural => {
            let error = Diagnostic::error(at, format!("the plural key {name} has no msgid_plural in {path}"));
            error.label(catalog.locate(entry.line), "this is its entry")
        }
        Some(_) => return None,
    })
}

/// A call of `tr`, `trf` or `trn` with a key literal.
fn check_call(sources: &Sources, catalog: Option<&Catalog>, call: Expr) -> Option<Diagnostic> {
    let (tree, ExprKind::Call(callee, args)) = (&sources.tree, call.kind) else { return None };
    let (first, values) = tree[args].split_first()?;
    let Key { name, plural, span } = Key::of(sources, tree[first.value])?;
    let callee = sources.text(tree.name(callee)?.sym);
    match (callee, plural) {
        ("tr" | "trf", true) => {
            let error = sources.error(span, format!("{callee} takes no plural key, and kn\"{name}\" is one"));
            Some(error.help(format!("write `trn(kn\"{name}\", count, ..)`")))
        }
        ("trn", false) => {
            let error = sources.error(span, format!("trn takes a plural key, and k\"{name}\" is not one"));
            Some(error.help(format!("write `kn\"{name}\"`")))
        }
        ("trf" | "trn", _) => {
            let is_padding =
                |arg: &&Arg| matches!(tree[arg.value].kind, ExprKind::Str(text) if sources.text(text).is_empty());
            check_holes(
                catalog?,
                callee,
                name,
                values.iter().rev().skip_while(is_padding).count(),
                sources.locate(span),
            )
        }
        _ => None,
    }
}

/// A translator cannot tell two keys with one English apart, unless each is described.
fn undescribed_splits(catalog: &Catalog) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for split in catalog.splits() {
        for &key in split.iter().filter(|&&key| catalog.entries[key].comments.description.is_empty()) {
            let other = split[usize::from(split[0] == key)];
            let message = format!("{key} has the same English as {other} (a split), and no #. description");
            let help = "say where each is shown in a `#.` line above it, so that a translator can tell them apart";
            warnings.push(Diagnostic::warning(catalog.locate(catalog.entries[key].line), message).help(help));
        }
    }
    warnings
}

/// Each use of a key: its name, whether it is in `code`, `data` or a `template`, and its place.
pub fn uses(sources: &Sources) -> Vec<(&str, &'static str, Location)> {
    let rows = FxHashSet::from_iter(sources.registries.iter().flat_map(|registry| &registry.places));
    let keys = sources.tree.all::<Expr>().iter().filter_map(|&expr| Key::of(sources, expr));
    let in_source = keys.map(|Key { name, span, .. }| {
        let is_data = sources.file(span.file()).resource || rows.contains(&span);
        (name, if is_data { "data" } else { "code" }, sources.locate(span))
    });
    let in_templates = sources.templates.iter().flat_map(templates::scan).filter_map(|(at, found)| match found {
        Found::Key(name, _) => Some((name, "template", at)),
        Found::English(_) => None,
    });
    in_source.chain(in_templates).collect()
}
