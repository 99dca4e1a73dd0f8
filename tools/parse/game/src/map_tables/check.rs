//! Reads every map as the game would, and holds its values to their fields' attributes.

use std::path::{Path, PathBuf};

use fence_check::Checker;
use fence_maps::{Given, Layout, Scalar};
use fence_project::Inputs;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::{Attr, ExprId, ExprKind, Sym, UnaryOp};
use rustc_hash::FxHashMap;

use super::PLACEHOLDERS;
use super::layout::{Described, Layouts};
use crate::text_keys::po::Catalog;

pub fn every_map(cx: &mut Checker) {
    let (tables, root) = (&cx.table::<Layouts>().0, &cx.src.maps);
    if tables.is_empty() || !cx.src.checks_maps() {
        return;
    }
    let layouts = Vec::from_iter(tables.iter().filter_map(|table| Some((table, Layout::parse(&table.text)?))));
    let language = cx.src.lang.as_ref().and_then(|path| Catalog::parse(path, &cx.src.disk.read(path).ok()?).ok());
    let mut inputs = Inputs::new(cx.src.disk.clone());
    for folder in inputs.list(root).unwrap_or_default() {
        if inputs.is_folder(&folder) {
            let mut map = Map {
                cx,
                language: language.as_ref(),
                inputs: &mut inputs,
                folder,
                keys: FxHashMap::default(),
                references: Vec::new(),
            };
            layouts.iter().for_each(|(table, layout)| map.table(table, layout));
            map.resolve_references();
        }
    }
}

struct Map<'a, 's> {
    cx: &'a Checker<'s>,
    language: Option<&'a Catalog>,
    inputs: &'a mut Inputs,
    folder: PathBuf,
    /// Where each key of each table is first written.
    keys: FxHashMap<(Sym, String), Location>,
    /// Each `@Ref` into a map table: the table and the key, the field's name and the place.
    references: Vec<((Sym, String), &'s str, Location)>,
}

impl<'s> Map<'_, 's> {
    fn refuse(&self, at: Location, message: String) {
        self.cx.report.push(Diagnostic::error(at, message));
    }

    fn files(&mut self, described: &Described) -> Vec<PathBuf> {
        let path = self.folder.join(self.cx.src.text(described.table.file));
        let (Some(folder), Some(pattern), true) = (path.parent(), name_of(&path), described.table.is_chunked) else {
            return Vec::from_iter(self.inputs.find(&path).map(|found| found.path));
        };
        let mut files = self.inputs.list(folder).unwrap_or_default();
        files.retain(|file| name_of(file).is_some_and(|name| is_chunk(name, pattern)));
        files
    }

    fn table(&mut self, described: &Described, layout: &Layout) {
        for path in self.files(described) {
            let file = path.display().to_string();
            let bytes = match self.inputs.read(&path) {
                Ok(bytes) => bytes,
                Err(error) => return self.refuse(Location::whole(file), format!("cannot read this file: {error}")),
            };
            let map = name_of(&self.folder).unwrap_or_default().to_owned();
            let read = fence_maps::read(layout, &map, &bytes, &mut |given| self.value(described, layout, &file, given));
            for fault in read.err().into_iter().flatten() {
                self.refuse(Location { file: file.clone(), line: fault.line, col: fault.col }, fault.message);
            }
        }
    }

    fn value(&mut self, described: &Described, layout: &Layout, file: &str, given: Given) {
        let (at, member) = (
            || Location { file: file.into(), line: given.line, col: given.col },
            described.members[given.record][given.field],
        );
        if let Scalar::RowKey(key) = given.value {
            let first = self.keys.entry((described.table.name.sym, key.into())).or_insert_with(at).clone();
            if first.file != file {
                let message = format!("the key {key} is written in two chunks of one map: {} and {file}", first.file);
                self.cx.report.push(Diagnostic::error(at(), message).label(first, "the first is here"));
            }
        }
        if let (Scalar::Key(key), Some(language)) = (&given.value, self.language)
            && !language.entries.contains_key(*key)
        {
            self.cx.report.push(language.lacks(at(), key));
        }
        let field = self.cx.src.text(member.name.sym);
        for attr in &self.cx.tree[member.decl.attrs] {
            let broken = match given.value {
                Scalar::Key(_) => None,
                Scalar::Number(number) if number.is_nan() => None,
                Scalar::Number(number) => self.number(attr, layout, number).map(|rule| (show(number), rule)),
                Scalar::Text(text) | Scalar::RowKey(text) => {
                    self.text(attr, text, field, at).map(|rule| (format!("{text:?}"), rule))
                }
            };
            broken
                .into_iter()
                .for_each(|(value, rule)| self.refuse(at(), format!("`{field}` is {value} here, {rule}")));
        }
    }

    fn arguments(&self, attr: &Attr) -> Vec<ExprId> {
        self.cx.tree[attr.args].iter().map(|arg| arg.value).collect()
    }

    fn word(&self, argument: ExprId) -> Option<&'s str> {
        match self.cx.tree[argument].kind {
            ExprKind::Name(word) | ExprKind::Str(word) => Some(self.cx.src.text(word)),
            _ => None,
        }
    }

    fn literal(&self, argument: ExprId) -> Option<f64> {
        match self.cx.tree[argument].kind {
            ExprKind::Int(number) => Some(number.into()),
            ExprKind::Long(number) => Some(number as f64),
            ExprKind::Decimal(digits) => self.cx.src.text(digits).parse::<f32>().ok().map(f64::from),
            ExprKind::Unary(UnaryOp::Neg, size) => Some(-self.literal(size)?),
            _ => None,
        }
    }

    /// The rule of `attr` that a number breaks.
    fn number(&self, attr: &Attr, layout: &Layout, number: f64) -> Option<String> {
        match (self.cx.src.text(attr.name.sym), &self.arguments(attr)[..]) {
            ("Range", &[low, high]) => {
                let (low, high) = (self.literal(low)?, self.literal(high)?);
                (number < low || number > high)
                    .then(|| format!("which is outside its `@Range({}, {})`", show(low), show(high)))
            }
            ("OneOf", choices) => {
                let mut allowed = Vec::from_iter(choices.iter().filter_map(|&choice| self.literal(choice)));
                for word in choices.iter().filter_map(|&choice| self.word(choice)) {
                    allowed.extend(layout.constants.get(word).map(|constant| constant.value));
                    let family = word.ends_with('_').then_some(&layout.constants).into_iter().flatten();
                    allowed
                        .extend(family.filter(|(name, _)| name.starts_with(word)).map(|(_, constant)| constant.value));
                }
                // A choice that the program does not declare has had its warning.
                let is_allowed =
                    allowed.is_empty() || allowed.iter().any(|&choice| choice == number || choice.is_nan());
                (!is_allowed).then(|| "which is not one of the constants of its `@OneOf`".into())
            }
            ("Ref", &[target]) => {
                let name = self.word(target)?;
                let rows = self.cx.src.registries.iter().find(|own| self.cx.src.text(own.name.sym) == name)?.keys.len();
                (number < -1.0 || number >= rows as f64)
                    .then(|| format!("which is out of range for `@Ref({name})`, of {rows} rows"))
            }
            _ => None,
        }
    }

    /// The rule of `attr` that a text breaks. A reference waits until the whole map has been read.
    fn text(&mut self, attr: &Attr, text: &str, field: &'s str, at: impl Fn() -> Location) -> Option<String> {
        let words = Vec::from_iter(self.arguments(attr).into_iter().filter_map(|argument| self.word(argument)));
        match (self.cx.src.text(attr.name.sym), &words[..]) {
            ("OneOf", _) => (!words.contains(&text)).then(|| format!("and must be one of {words:?}, by its `@OneOf`")),
            _ if text.is_empty() => None,
            ("Text", _) => (self.language.is_some() && text.contains(char::is_alphabetic))
                .then(|| "which is English left: make the field a `Key`".into()),
            ("Asset", [_, "map"]) => {
                let is_missing = self.inputs.find(&self.folder.join(text)).is_none();
                is_missing.then(|| format!("and the map `{}` has no such file", self.folder.display()))
            }
            ("Ref", &[name]) => {
                let table = self.cx.src.map_tables.iter().find(|table| self.cx.src.text(table.name.sym) == name)?;
                self.references.push(((table.name.sym, text.into()), field, at()));
                None
            }
            _ => None,
        }
    }

    fn resolve_references(&self) {
        for ((table, key), field, at) in self.references.iter().filter(|(row, ..)| !self.keys.contains_key(row)) {
            let (table, map) = (self.cx.src.text(*table), self.folder.display());
            self.refuse(
                at.clone(),
                format!("`{field}` is {key:?} here, and `{table}` has no row of that key in the map `{map}`"),
            );
        }
    }
}

fn show(number: f64) -> String {
    if number.fract() == 0.0 { number.to_string() } else { (number as f32).to_string() }
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

/// Whether some two coordinates, put in the pattern, give this name.
fn is_chunk(name: &str, pattern: &str) -> bool {
    let pattern = pattern.replace(PLACEHOLDERS[1], PLACEHOLDERS[0]);
    let [before, between, after] = Vec::from_iter(pattern.split(PLACEHOLDERS[0]))[..] else { return false };
    let Some(both) = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) else { return false };
    let is_coordinate = |text: &str| text.parse::<i32>().is_ok_and(|number| number.to_string() == text);
    both.match_indices(between).any(|(at, _)| is_coordinate(&both[..at]) && is_coordinate(&both[at + between.len()..]))
}
