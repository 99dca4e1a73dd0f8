//! Reads a machine from its registry, and from the declarations that it names.

use fence_project::{Sources, TableMachine, limits};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use rustc_hash::FxHashSet;

use super::{Machine, Transition};
use crate::helpers;
use crate::index::Index;
use crate::registries::tables::Table;

type Read<T> = Result<T, Box<Diagnostic>>;

struct Reader<'a> {
    sources: &'a Sources,
    index: &'a Index<'a>,
    table: &'a Table<'a>,
    /// The record of the registry's rows.
    steps: &'a Record,
}

/// None after an error.
pub fn machine(
    sources: &Sources,
    index: &Index,
    table: &Table,
    attr: Attr,
    errors: &mut Vec<Diagnostic>,
) -> Option<Machine> {
    let reader = Reader { sources, index, table, steps: table.record? };
    let (mut machine, enumeration) = reader.header(attr).map_err(|fault| errors.push(*fault)).ok()?;
    for row in &table.rows {
        match reader.transition(row, enumeration, &machine.variants) {
            Ok(transition) => machine.transitions.push(transition),
            Err(fault) => errors.push(*fault),
        }
    }
    machine.summary.guards = machine.transitions.iter().filter_map(|transition| transition.guard).collect();
    machine.summary.enters = machine.transitions.iter().filter_map(|transition| transition.enter).collect();
    (machine.transitions.len() == table.rows.len()).then_some(machine)
}

impl Reader<'_> {
    fn text(&self, name: Name) -> &str {
        self.sources.text(name.sym)
    }

    fn fault(&self, span: Span, fault: String) -> Box<Diagnostic> {
        self.sources.error(span, format!("machine {}: {fault}", self.text(self.table.registry.name))).into()
    }

    fn field(&self, record: &Record, name: &str) -> Option<FieldDecl> {
        self.sources.tree[record.fields].iter().find(|field| self.text(field.name) == name).copied()
    }

    fn type_name(&self, ty: TypeRef) -> Option<Name> {
        let TypeExpr { kind: TypeKind::Named(sym, _), span } = self.sources.tree[ty] else { return None };
        Some(Name { sym, span })
    }

    /// Whether the type is `GENERIC<record>`.
    fn is_instance(&self, ty: TypeRef, generic: Sym, record: &Record) -> bool {
        let TypeKind::Named(sym, args) = self.sources.tree[ty].kind else { return false };
        let is_record = |&ty| self.index.record_of_type(self.sources, ty).is_some_and(|own| std::ptr::eq(own, record));
        sym == generic && matches!(&self.sources.tree[args], [only] if is_record(only))
    }

    /// All but the transitions, and the name of the enum.
    fn header(&self, attr: Attr) -> Read<(Machine, Sym)> {
        let (tree, at) = (&self.sources.tree, attr.name.span);
        let (owner, field) = match tree[attr.args] {
            [only]
                if let Expr { kind: ExprKind::Field(owner, sym), span } = tree[only.value]
                    && let Some(owner) = tree.name(owner) =>
            {
                (owner, Name { sym, span })
            }
            _ => return Err(self.fault(at, "@Machine takes one field, as in @Machine(Deer.mood)".into())),
        };
        let (own, name) = (self.text(owner), self.text(field));
        let record = self
            .index
            .record(self.sources, owner)
            .ok_or_else(|| self.fault(at, format!("there is no record {own}")))?;
        let driven = self.field(record, name).ok_or_else(|| self.fault(at, format!("{own} has no field {name}")))?;
        let is_same = |other: &&TableMachine| {
            (other.record.sym, other.field.sym) == (owner.sym, field.sym)
                && self.index.record(self.sources, other.record).is_some_and(|own| std::ptr::eq(own, record))
        };
        if let Some(other) = self.sources.machines.iter().find(is_same) {
            return Err(self.fault(at, format!("{own}.{name} already has the machine {}", self.text(other.registry))));
        }
        let plain_enum = |kind: &DeclKind| match *kind {
            DeclKind::Enum(name, variants) if tree[variants].iter().all(|variant| variant.payloads.is_empty()) => {
                Some((name.sym, tree[variants].iter().map(|variant| variant.name).collect::<Vec<_>>()))
            }
            _ => None,
        };
        let found = self.type_name(driven.ty).and_then(|ty| self.index.find(self.sources, ty, plain_enum));
        let (enumeration, variants) = found.filter(|(_, variants)| !variants.is_empty()).ok_or_else(|| {
            self.fault(at, format!("{own}.{name} is not an enum field, whose plain variants would be the states"))
        })?;
        let start = self.variant(driven.default, enumeration, &variants, "the start, which is the field's default,")?;
        for (name, ty) in [("from", enumeration), ("to", enumeration), ("on", sym::STRING)] {
            if self.field(self.steps, name).and_then(|field| self.type_name(field.ty)).is_none_or(|own| own.sym != ty) {
                let (steps, ty) = (self.text(self.steps.name), self.sources.text(ty));
                return Err(self.fault(at, format!("its record {steps} needs the field {name}: {ty}")));
            }
        }
        let (guards_read, enters_read) =
            (self.reads("guard", sym::BOOL, record)?, self.reads("enter", sym::VOID, record)?);
        let (registry, path, (guards, enters, transitions)) =
            (self.table.registry.name, self.path(record, at)?, Default::default());
        let summary = TableMachine { registry, at, record: owner, field, path, guards, enters };
        Ok((Machine { summary, variants, start, guards_read, enters_read, transitions }, enumeration))
    }

    /// The states that the functions in this field of a transition take after their row.
    fn reads(&self, name: &str, result: Sym, record: &Record) -> Read<Vec<Name>> {
        let (tree, Some(field)) = (&self.sources.tree, self.field(self.steps, name)) else { return Ok(Vec::new()) };
        let state = |&ty: &TypeRef| {
            self.index.record_of_type(self.sources, ty).filter(|record| record.kind == RecordKind::State)?;
            self.type_name(ty)
        };
        if let TypeKind::Func(params, gives) = tree[field.ty].kind
            && let [row, states @ ..] = &tree[params]
            && self.is_instance(*row, sym::ROW, record)
            && gives.map_or(Some(sym::VOID), |ty| self.type_name(ty).map(|name| name.sym)) == Some(result)
            && let Some(states) = states.iter().map(state).collect()
        {
            return Ok(states);
        }
        let (record, result) = (self.text(record.name), self.sources.text(result));
        let fault =
            format!("{name} takes the row first and then the states it reads: fn(Row<{record}>, ..) -> {result}");
        Err(self.fault(field.name.span, fault))
    }

    /// The one `Table` of this record that is nearest to a state.
    fn path(&self, record: &Record, at: Span) -> Read<Vec<Name>> {
        let states = self.index.decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::Record(state @ Record { kind: RecordKind::State, .. }) => Some(state),
            _ => None,
        });
        let (own, foreign): (Vec<_>, Vec<_>) =
            states.partition(|state| helpers::foreign_module(self.sources, at, state.name.span).is_none());
        let name = self.text(record.name);
        let spell = |path: &[Name]| path.iter().map(|&name| self.text(name)).collect::<Vec<_>>().join(".");
        let fault = match &self.nearest_tables(own, record)[..] {
            [only] => return Ok(only.iter().map(|&name| Name { span: at, ..name }).collect()),
            [a, b, ..] => format!("{name} is held in more than one table, {} and {}", spell(a), spell(b)),
            [] => match self.nearest_tables(foreign, record).first() {
                Some(path) => format!("the registry is outside the module that owns the table {}", spell(path)),
                None => format!("no state holds a Table<{name}>"),
            },
        };
        Err(self.fault(at, fault))
    }

    fn nearest_tables(&self, states: Vec<&Record>, record: &Record) -> Vec<Vec<Name>> {
        let mut holders: Vec<_> = states.into_iter().map(|state| (state, vec![state.name])).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while found.is_empty() && !holders.is_empty() {
            for (holder, path) in std::mem::take(&mut holders) {
                for field in &self.sources.tree[holder.fields] {
                    let (path, inner) =
                        ([&path[..], &[field.name]].concat(), self.index.record_of_type(self.sources, field.ty));
                    if self.is_instance(field.ty, sym::TABLE, record) {
                        found.push(path);
                    } else if let Some(inner) = inner.filter(|_| seen.insert(field.name.span)) {
                        holders.push((inner, path));
                    }
                }
            }
        }
        found
    }

    /// What a value is, itself or through constants.
    fn literal(&self, mut value: ExprId) -> ExprKind {
        for _ in 0..limits::NESTING {
            let data = self.sources.tree.name(value).and_then(|name| self.index.data(self.sources, name));
            let Some(next) = data.filter(|data| data.kind != DataKind::Var).and_then(|data| data.value) else { break };
            value = next;
        }
        self.sources.tree[value].kind
    }

    /// A field with no value is the first variant.
    fn variant(&self, value: Option<ExprId>, enumeration: Sym, variants: &[Name], what: &str) -> Read<usize> {
        let (tree, Some(value)) = (&self.sources.tree, value) else { return Ok(0) };
        let found = match self.literal(value) {
            ExprKind::Field(owner, variant) if tree.name(owner).is_some_and(|owner| owner.sym == enumeration) => {
                variants.iter().position(|own| own.sym == variant)
            }
            ExprKind::Int(number) => usize::try_from(number).ok().filter(|&number| number < variants.len()),
            _ => None,
        };
        let fault = || format!("{what} is not a variant of {}", self.sources.text(enumeration));
        found.ok_or_else(|| self.fault(tree[value].span, fault()))
    }

    fn transition(&self, row: &Initializer, enumeration: Sym, variants: &[Name]) -> Read<Transition> {
        let (tree, key) = (&self.sources.tree, self.text(row.name));
        let value = |name| {
            self.field(self.steps, name).and_then(|field| tree.field(row.fields, field.name.sym).or(field.default))
        };
        let state = |name| self.variant(value(name), enumeration, variants, &format!("{key}'s {name}"));
        let function = |name| match value(name).map(|value| self.literal(value)) {
            None | Some(ExprKind::Null) => Ok(None),
            Some(ExprKind::FnRef(function)) => Ok(Some(tree[function])),
            Some(_) => Err(self.fault(row.name.span, format!("{key}'s {name} is written as `fn name`, or left out"))),
        };
        let on = match value("on").map(|value| self.literal(value)) {
            Some(ExprKind::Str(sym)) if !self.sources.text(sym).is_empty() => {
                Some(self.action(Name { sym, ..row.name }, key)?)
            }
            None | Some(ExprKind::Str(_) | ExprKind::Null) => None,
            Some(_) => {
                return Err(self.fault(row.name.span, format!("{key}'s on is an action's name in quotes, or \"\"")));
            }
        };
        Ok(Transition {
            key: row.name,
            from: state("from")?,
            to: state("to")?,
            on,
            guard: function("guard")?,
            enter: function("enter")?,
        })
    }

    fn action(&self, name: Name, key: &str) -> Read<Name> {
        let (tree, text) = (&self.sources.tree, self.text(name));
        let fault = match self.index.record(self.sources, name).filter(|record| record.kind == RecordKind::Action) {
            Some(action) if tree[action.fields].iter().any(|field| tree.attr(field.attrs, sym::TARGET).is_some()) => {
                return Ok(name);
            }
            Some(_) => format!("{key} is on {text}, which has no @Target field, so it names no row"),
            None => format!("{key} is on {text}, and there is no action {text}"),
        };
        Err(self.fault(name.span, fault))
    }
}
