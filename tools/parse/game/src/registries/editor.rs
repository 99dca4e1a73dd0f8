//! Checks the attributes that describe fields to an editor. They never change what a program does.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use fence_schema::ast::Span;
use fence_schema::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::rows::{self, Demand};
use super::tables::Tables;
use crate::index::{Index, Replacements};
use fence_project::{Inputs, Sources};
use fence_syntax::*;

/// The units of `@Unit`, each with what people write in its place.
pub const UNITS: [(&str, &str); 15] = [
    ("m", "meter meters metre metres"),
    ("m/s", "mps"),
    ("m/s2", "m/s^2 m/s² m/s/s"),
    ("s", "sec secs second seconds"),
    ("min", "mins minute minutes"),
    ("h", "hr hrs hour hours"),
    ("d", "day days"),
    ("deg", "° degree degrees"),
    ("rad", "radian radians"),
    ("rad/s", "rad/sec"),
    ("kg", "kgs kilogram kilograms"),
    ("N", "newton newtons"),
    ("N.m", "Nm N*m N·m"),
    ("%", "pct percent"),
    ("px", "pixel pixels"),
];

fn unit_meant(written: &str) -> Option<&'static str> {
    let means = |(_, others): &(&str, &str)| others.split(' ').any(|other| other.eq_ignore_ascii_case(written));
    UNITS.into_iter().find(means).map(|(unit, _)| unit)
}

pub struct Editor<'a> {
    pub sources: &'a Sources,
    pub index: &'a Index<'a>,
    pub tables: &'a Tables<'a>,
    /// What the registries declare.
    generated: &'a Replacements,
    /// Every name that is declared, and whether a constant has it.
    names: OnceCell<BTreeMap<&'a str, bool>>,
}

#[derive(Clone, Copy)]
enum Argument<'a> {
    Name(Name),
    Text(&'a str),
    Number,
    Other,
}

/// What an attribute that is right asks of registry rows, or what is wrong with it.
type Verdict<'a> = Result<Option<Demand<'a>>, Box<Diagnostic>>;

impl<'a> Editor<'a> {
    pub fn new(sources: &'a Sources, index: &'a Index, tables: &'a Tables, generated: &'a Replacements) -> Self {
        Self { sources, index, tables, generated, names: OnceCell::new() }
    }

    pub fn check(&self, inputs: &mut Inputs, maps: &Path) -> Vec<Diagnostic> {
        let tree = &self.sources.tree;
        let (mut diagnostics, mut demands) = (Vec::new(), FxHashMap::<Span, Vec<_>>::default());
        for decl in self.index.decls {
            let DeclKind::Record(record) = &decl.kind else { continue };
            for field in &tree[record.fields] {
                for attr in &tree[field.attrs] {
                    match self.attribute(record, field, attr) {
                        Ok(None) => {}
                        Ok(Some(demand)) => demands.entry(field.name.span).or_default().push(demand),
                        Err(fault) => diagnostics.push(*fault),
                    }
                }
            }
        }
        if !demands.is_empty() {
            diagnostics.extend(rows::check(self, &demands, inputs, maps));
        }
        diagnostics
    }

    fn arguments(&self, attr: &Attr) -> Vec<Argument<'a>> {
        let Sources { tree, symbols, .. } = self.sources;
        let is_number = |kind| matches!(kind, ExprKind::Int(_) | ExprKind::Long(_) | ExprKind::Decimal(_));
        let argument = |arg: &Arg| match tree[arg.value] {
            _ if arg.label.is_some() => Argument::Other,
            Expr { kind: ExprKind::Name(sym), span } => Argument::Name(Name { sym, span }),
            Expr { kind: ExprKind::Str(text), .. } => Argument::Text(symbols.text(text)),
            Expr { kind: ExprKind::Unary(UnaryOp::Neg, size), .. } if is_number(tree[size].kind) => Argument::Number,
            Expr { kind, .. } if is_number(kind) => Argument::Number,
            _ => Argument::Other,
        };
        if attr.opaque { vec![Argument::Other] } else { tree[attr.args].iter().map(argument).collect() }
    }

    fn attribute(&self, record: &Record, field: &FieldDecl, attr: &Attr) -> Verdict<'a> {
        use Argument::{Name, Number, Text};
        let text = |name: &fence_syntax::Name| self.sources.text(name.sym);
        let word = text(&attr.name);
        let takes = |what: &str| self.error(field, format!("`@{word}` takes {what}"));
        match (word, &self.arguments(attr)[..]) {
            ("Ref", [Name(target)]) => self.reference(field, *target),
            ("Ref", _) => takes("the name of a registry"),
            ("OneOf", choices) => self.one_of(field, choices),
            ("Range", [Number, Number]) => Ok(None),
            ("Range", _) => takes("two numbers"),
            ("Unit", [Text(unit)]) if UNITS.iter().any(|(own, _)| own == unit) => Ok(None),
            ("Unit", [Text(unit)]) if let Some(meant) = unit_meant(unit) => {
                self.warning(field, format!("the unit `{unit}` is spelt `{meant}`"))
            }
            ("Unit", [Text(unit)]) => {
                self.warning(field, format!("`{unit}` is not one of the units {}", UNITS.map(|(own, _)| own).join(" ")))
            }
            ("Unit", _) => takes("one string"),
            ("Asset", [Text(_)]) => Ok(None),
            ("Asset", [Text(_), Name(flag)]) if text(flag) == "map" => Ok(Some(Demand::InEachMap)),
            ("Asset", [Text(_), Name(flag)]) if text(flag) == "optional" => Ok(None),
            ("Asset", [Text(_), Name(first), Name(second)]) if [first, second].map(text) == ["map", "optional"] => {
                Ok(None)
            }
            ("Asset", _) => takes("a kind of file as a string, and then perhaps `map` and `optional`"),
            ("Node" | "Clip" | "Material", [Name(model)]) if self.names_a_model(record, model.sym) => Ok(None),
            ("Node" | "Clip" | "Material", _) => {
                takes("a sibling field that is an `@Asset(\"gltf\")`, or a `@Ref` to a registry with exactly one")
            }
            ("Tint", [Name(slot)]) => self.constant(field, *slot),
            ("Tint", _) => takes("the name of a constant"),
            ("Color" | "Derived" | "Multiline" | "Key" | "Text" | "Transient", [_, ..]) => takes("no arguments"),
            _ => Ok(None),
        }
    }

    fn error(&self, field: &FieldDecl, message: impl Into<String>) -> Verdict<'a> {
        Err(self.sources.error(field.name.span, message).into())
    }

    fn warning(&self, field: &FieldDecl, message: String) -> Verdict<'a> {
        Err(Diagnostic::warning(self.sources.locate(field.name.span), message).into())
    }

    fn names(&self) -> &BTreeMap<&'a str, bool> {
        self.names.get_or_init(|| {
            let mut names = BTreeMap::new();
            for decl in self.index.decls.iter().chain(self.generated.values().flatten()) {
                if let Some(name) = decl.name() {
                    let is_constant = matches!(decl.kind, DeclKind::Data(Data { kind: DataKind::Const, .. }));
                    *names.entry(self.sources.text(name.sym)).or_default() |= is_constant;
                }
            }
            names
        })
    }

    fn reference(&self, field: &FieldDecl, target: Name) -> Verdict<'a> {
        let text = self.sources.text(target.sym);
        if self.tables.contains_key(&target.sym) {
            Ok(None)
        } else if self.sources.map_tables.iter().any(|table| table.name.sym == target.sym) {
            let tree = &self.sources.tree;
            match tree.is_string(if let TypeKind::Slice(element) = tree[field.ty].kind { element } else { field.ty }) {
                true => Ok(None),
                false => self
                    .error(field, format!("`{text}` is a `@PerMap` registry, whose indexes change: use a string key")),
            }
        } else if self.names().contains_key(text) {
            self.error(field, format!("`@Ref` names `{text}`, which is not a registry"))
        } else {
            self.warning(field, format!("`@Ref` names `{text}`, which the program does not declare"))
        }
    }

    /// A name that ends in `_` stands for every constant that starts with it.
    fn constant(&self, field: &FieldDecl, wanted: Name) -> Verdict<'a> {
        let text = self.sources.text(wanted.sym);
        let is_prefix = text.ends_with('_');
        let fits = |name: &str| if is_prefix { name.starts_with(text) } else { name == text };
        match self.names().range(text..).take_while(|(name, _)| fits(name)).any(|(_, &is_constant)| is_constant) {
            true => Ok(None),
            false if is_prefix => self.warning(field, format!("no constant starts with `{text}`")),
            false if self.names().contains_key(text) => self.error(field, format!("`{text}` is not a constant")),
            false => self.warning(field, format!("there is no constant `{text}`")),
        }
    }

    fn one_of(&self, field: &FieldDecl, choices: &[Argument<'a>]) -> Verdict<'a> {
        let (mut words, mut names) = (Vec::new(), Vec::new());
        for choice in choices {
            match *choice {
                Argument::Text(word) => words.push(word),
                Argument::Name(name) => names.push(name),
                Argument::Number => {}
                Argument::Other => {
                    return self.error(field, "`@OneOf` takes constants, a prefix of constants, or strings");
                }
            }
        }
        let tree = &self.sources.tree;
        let element = if let TypeKind::Slice(element) = tree[field.ty].kind { element } else { field.ty };
        match tree.is_string(element) {
            _ if choices.is_empty() => self.error(field, "`@OneOf` needs at least one choice"),
            true if words.len() == choices.len() => Ok(Some(Demand::OneOf(words))),
            true => self.error(field, "`@OneOf` on a string field takes only strings"),
            false if !words.is_empty() => self.error(field, "`@OneOf` takes strings only on a string field"),
            false => {
                let faults = names.into_iter().filter_map(|name| self.constant(field, name).err());
                faults.min_by_key(|fault| fault.severity).map_or(Ok(None), Err)
            }
        }
    }

    /// The first argument of a field's attribute.
    fn marked(&self, field: &FieldDecl, attribute: &str) -> Option<Argument<'a>> {
        let attr = self.sources.tree.attr(field.attrs, self.sources.symbols.find(attribute)?)?;
        self.arguments(attr).first().copied()
    }

    fn names_a_model(&self, record: &Record, sibling: Sym) -> bool {
        let fields = |record: &Record| self.sources.tree[record.fields].iter();
        let is_model = |field: &&FieldDecl| matches!(self.marked(field, "Asset"), Some(Argument::Text("gltf")));
        let Some(sibling) = fields(record).find(|field| field.name.sym == sibling) else { return false };
        let Some(Argument::Name(registry)) = self.marked(sibling, "Ref") else { return is_model(&sibling) };
        // A registry that is missing has had its own message.
        let record = self.tables.get(&registry.sym).and_then(|table| table.record);
        record.is_none_or(|record| fields(record).filter(is_model).count() == 1)
    }
}
