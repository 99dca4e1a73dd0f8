//! One file's rows, as a flat list of items.
//!
//! A file is its count of rows, and then each row's key and record. A record is the count of the fields that it gives,
//! and then each one's index and value. A list is its count and its items. A function is its number, or -1 for `null`.

use std::fmt::{Display, Write};

use fence_syntax::*;
use rustc_hash::FxHashMap;

use crate::layout::{Field, Kind, Layout, Number};

/// The most bytes in a file, which is the compiler's limit for any source.
pub const MOST_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Int(i32),
    Float(f32),
    /// None for `null`.
    Text(Option<Sym>),
}

pub struct Table {
    pub items: Vec<Item>,
    pub symbols: Symbols,
}

#[derive(Debug, PartialEq)]
pub struct Fault {
    pub line: u32,
    pub col: u32,
    pub message: String,
}

/// A number or a text that a file gives to a field, or to an item of it. A row's key is its first field's.
pub struct Given<'a> {
    pub record: usize,
    pub field: usize,
    pub value: Scalar<'a>,
    pub line: u32,
    pub col: u32,
}

pub enum Scalar<'a> {
    Number(f64),
    Text(&'a str),
    /// A text key's name.
    Key(&'a str),
    RowKey(&'a str),
}

/// Reads a file of the map with this name.
///
/// `watch` sees each value as it is read. There is at least one fault in an `Err`, and the first is the earliest.
pub fn read(layout: &Layout, map: &str, file: &[u8], watch: &mut dyn FnMut(Given)) -> Result<Table, Vec<Fault>> {
    if file.len() > MOST_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MOST_BYTES >> 20);
        return Err(vec![Fault { line: 1, col: 1, message }]);
    }
    let Rows { tree, mut symbols, rows, errors } = Rows::parse(file);
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|error| fault(error.span, error.message)).collect());
    }
    let (items, faults, mut lines_of_keys) =
        (vec![Item::Int(tree[rows].len() as i32)], Vec::new(), FxHashMap::default());
    let path = layout.text_name.as_ref().map(|table| format!("maps.{map}.{table}"));
    let mut reader = Reader { layout, tree: &tree, symbols: &symbols, watch, items, faults, path, derived: Vec::new() };
    for row in &tree[rows] {
        let (key, at) = (symbols.text(row.name.sym), row.name.span);
        if let Some(first) = lines_of_keys.insert(row.name.sym, at.line()) {
            reader.refuse(at, format!("the key {key} is written twice (first at line {first})"));
        }
        reader.show((0, 0), Scalar::RowKey(key), at);
        reader.items.push(Item::Text(Some(row.name.sym)));
        reader.within(key, |reader| reader.record(0, row.fields, at, true));
    }
    let Reader { mut items, faults, derived, .. } = reader;
    for (place, key) in derived {
        items[place] = Item::Text(Some(symbols.intern([&[KEY_MARK], key.as_bytes()].concat())));
    }
    if faults.is_empty() { Ok(Table { items, symbols }) } else { Err(faults) }
}

fn fault(at: Span, message: String) -> Fault {
    Fault { line: at.line(), col: at.col(), message }
}

/// A record's number, and a field's index in it.
type Slot = (usize, usize);

struct Reader<'a> {
    layout: &'a Layout,
    tree: &'a Tree,
    symbols: &'a Symbols,
    watch: &'a mut dyn FnMut(Given),
    items: Vec<Item>,
    faults: Vec<Fault>,
    /// The text key of the value in hand. None if the table derives none.
    path: Option<String>,
    /// Each derived key, and the place of its item.
    derived: Vec<(usize, String)>,
}

impl<'a> Reader<'a> {
    fn refuse(&mut self, at: Span, message: String) {
        if self.faults.len() < MOST_ERRORS {
            self.faults.push(fault(at, message));
        }
    }

    fn show(&mut self, (record, field): Slot, value: Scalar, at: Span) {
        (self.watch)(Given { record, field, value, line: at.line(), col: at.col() });
    }

    fn field(&self, (record, field): Slot) -> &'a Field {
        &self.layout.records[record].fields[field]
    }

    /// Reads with one more part on the path.
    fn within(&mut self, part: impl Display, read: impl FnOnce(&mut Self)) {
        let outer = self.path.as_ref().map_or(0, String::len);
        self.path.iter_mut().for_each(|path| _ = write!(path, ".{part}"));
        read(self);
        self.path.iter_mut().for_each(|path| path.truncate(outer));
    }

    fn derive(&mut self, slot: Slot, at: Span) {
        let key = format!("{}.{}", self.path.as_deref().unwrap_or_default(), self.field(slot).name);
        self.show(slot, Scalar::Key(&key), at);
        self.items.extend([Item::Int(slot.1 as i32), Item::Text(None)]);
        self.derived.push((self.items.len() - 1, key));
    }

    fn record(&mut self, number: usize, given: List<Arg>, at: Span, is_row: bool) {
        let (record, given) = (&self.layout.records[number], &self.tree[given]);
        let count_at = self.items.len();
        self.items.push(Item::Int(0));
        let mut is_given = vec![false; record.fields.len()];
        for (label, value) in given.iter().filter_map(|arg| Some((arg.label?, arg.value))) {
            let name = self.symbols.text(label.sym);
            match record.fields.iter().position(|field| field.name == name) {
                None => self.refuse(label.span, format!("{} has no field {name}", record.name)),
                Some(0) if is_row => self.refuse(label.span, format!("{name} is filled from the word before the row")),
                Some(index) if is_given[index] => self.refuse(label.span, format!("the field {name} is given twice")),
                Some(index) => {
                    is_given[index] = true;
                    self.items.push(Item::Int(index as i32));
                    self.within(name, |reader| reader.whole((number, index), value));
                }
            }
        }
        let left_out = (0..record.fields.len()).filter(|&index| record.fields[index].derives_key && !is_given[index]);
        self.items[count_at] = Item::Int((given.len() + left_out.clone().count()) as i32);
        left_out.for_each(|index| self.derive((number, index), at));
    }

    fn whole(&mut self, slot: Slot, value: ExprId) {
        match (self.field(slot).is_list, self.tree[value].kind) {
            (false, _) => self.value(slot, value),
            (true, ExprKind::Null) => self.items.push(Item::Int(0)),
            (true, ExprKind::List(items)) => {
                self.items.push(Item::Int(self.tree[items].len() as i32));
                for (number, &item) in self.tree[items].iter().enumerate() {
                    self.within(number, |reader| reader.value(slot, item));
                }
            }
            (true, _) => self.mismatch(slot, "a list", value),
        }
    }

    fn value(&mut self, slot: Slot, value: ExprId) {
        let (Expr { kind: written, span }, kind) = (self.tree[value], self.field(slot).kind);
        let item = match (kind, written) {
            (Kind::Int | Kind::Float, _) => return self.number(slot, value),
            (Kind::Bool, ExprKind::Bool(truth)) => Item::Int(truth.into()),
            (Kind::Key, ExprKind::TextKey(marked)) => {
                self.show(slot, Scalar::Key(self.symbols.text(marked).get(1..).unwrap_or_default()), span);
                Item::Text(Some(marked))
            }
            (Kind::Text, ExprKind::Str(text)) => {
                self.show(slot, Scalar::Text(self.symbols.text(text)), span);
                Item::Text(Some(text))
            }
            (Kind::Text | Kind::Key, ExprKind::Null) => Item::Text(None),
            (Kind::Record(number), ExprKind::Record(fields)) => return self.record(number, fields, span, false),
            (Kind::Record(number), ExprKind::New(ty, fields)) if matches!(self.tree[ty].kind, TypeKind::Named(name, _) if self.symbols.text(name) == self.layout.records[number].name) =>
            {
                return self.record(number, fields, span, false);
            }
            (Kind::Function(_), ExprKind::Null) => Item::Int(-1),
            (Kind::Function(number), ExprKind::FnRef(name)) => {
                let ((ty, functions), name) = (&self.layout.functions[number], self.symbols.text(self.tree[name].sym));
                let Some(&function) = functions.get(name) else {
                    return self.refuse(span, format!("unknown function {name}: no function of that name is a {ty}"));
                };
                Item::Int(function)
            }
            _ => return self.mismatch(slot, &self.a(kind), value),
        };
        self.items.push(item);
    }

    fn number(&mut self, slot: Slot, whole: ExprId) {
        let (kind, at) = (self.field(slot).kind, self.tree[whole].span);
        let (sign, size) = match self.tree[whole].kind {
            ExprKind::Unary(UnaryOp::Neg, size) => (-1.0, size),
            _ => (1.0, whole),
        };
        let Number { value, is_int } = match (self.tree[size].kind, self.constant_name(size)) {
            (ExprKind::Int(value), _) => Number { value: value.into(), is_int: true },
            (ExprKind::Long(value), _) => Number { value: value as f64, is_int: true },
            // It is rounded once, to a `float`, as the compiler rounds a literal.
            (ExprKind::Decimal(digits), _) => {
                Number { value: self.symbols.text(digits).parse::<f32>().map_or(f64::NAN, f64::from), is_int: false }
            }
            (_, Some(name)) => match self.layout.constants.get(&name) {
                Some(&constant) => constant,
                None => return self.refuse(self.tree[size].span, format!("unknown constant {name}")),
            },
            _ => return self.mismatch(slot, &self.a(kind), whole),
        };
        let value = if is_int { sign * value + 0.0 } else { sign * value };
        match kind {
            Kind::Float => self.items.push(Item::Float(value as f32)),
            _ if !is_int => return self.refuse(at, self.wants(slot, "an int", "a float")),
            _ if value < i32::MIN.into() || value > i32::MAX.into() => {
                return self.refuse(at, self.wants(slot, "an int", "a long"));
            }
            _ => self.items.push(Item::Int(value as i32)),
        }
        self.show(slot, Scalar::Number(value), at);
    }

    /// `LIMIT`, or an enum's `Mood.Calm`.
    fn constant_name(&self, value: ExprId) -> Option<String> {
        match self.tree[value].kind {
            ExprKind::Name(name) => Some(self.symbols.text(name).into()),
            ExprKind::Field(owner, name) => {
                Some(format!("{}.{}", self.symbols.text(self.tree.name(owner)?.sym), self.symbols.text(name)))
            }
            _ => None,
        }
    }

    fn a(&self, kind: Kind) -> String {
        match kind {
            Kind::Int => "an int".into(),
            Kind::Float => "a float".into(),
            Kind::Bool => "a bool".into(),
            Kind::Text => "a string".into(),
            Kind::Key => "a Key".into(),
            Kind::Record(number) => format!("a {}", self.layout.records[number].name),
            Kind::Function(number) => format!("a {}", self.layout.functions[number].0),
        }
    }

    fn wants(&self, slot: Slot, wanted: &str, found: &str) -> String {
        let (field, record) = (&self.field(slot).name, &self.layout.records[slot.0].name);
        format!("field {field} of {record} wants {wanted} and this is {found}")
    }

    fn mismatch(&mut self, slot: Slot, wanted: &str, value: ExprId) {
        let found = match self.tree[value].kind {
            ExprKind::Int(_) | ExprKind::Long(_) => "an int",
            ExprKind::Decimal(_) => "a float",
            ExprKind::Bool(_) => "a bool",
            ExprKind::Null => "null",
            ExprKind::Str(_) => "a string",
            ExprKind::TextKey(_) => "a Key",
            ExprKind::List(_) => "a list",
            ExprKind::Record(_) => "a record",
            ExprKind::New(..) => "a record of another type",
            ExprKind::FnRef(_) => "a function",
            ExprKind::Name(_) => "a name",
            _ => "an expression, which a map's row cannot hold",
        };
        self.refuse(self.tree[value].span, self.wants(slot, wanted, found));
    }
}
