//! Each `fn name` that is written, and the slot that it fills.

use fence_syntax::*;
use rustc_hash::FxHashMap;

use super::json::{Json, object, sorted};
use super::pages::{Page, Pages};

/// The function that an expression is `fn name` of.
pub fn named_by<'p>(page: &'p Page, value: ExprId) -> Option<&'p str> {
    if let ExprKind::FnRef(name) = page.tree[value].kind { Some(page.text(page.tree[name])) } else { None }
}

/// By the place of each `fn`: its slot's kind and name, and its row's key.
#[derive(Default)]
struct Slots(FxHashMap<Span, (&'static str, String, Option<String>)>);

impl Slots {
    /// What is in a list or a bare record counts as in the slot that holds that.
    fn fill(&mut self, page: &Page, value: ExprId, kind: &'static str, slot: &str, key: Option<&str>) {
        match page.tree[value].kind {
            ExprKind::FnRef(_) => {
                self.0.insert(page.span(page.tree[value].span), (kind, slot.into(), key.map(String::from)));
            }
            ExprKind::List(items) => page.tree[items].iter().for_each(|&item| self.fill(page, item, kind, slot, key)),
            ExprKind::Record(fields) => self.fields(page, fields, kind, slot, key),
            _ => {}
        }
    }

    fn fields(&mut self, page: &Page, fields: List<Arg>, kind: &'static str, owner: &str, key: Option<&str>) {
        for (label, value) in page.tree[fields].iter().filter_map(|arg| Some((arg.label?, arg.value))) {
            self.fill(page, value, kind, &format!("{owner}.{}", page.text(label)), key);
        }
    }

    fn defaults(&mut self, page: &Page, record: &Record, kind: &'static str) {
        for (name, value) in page.tree[record.fields].iter().filter_map(|field| Some((field.name, field.default?))) {
            self.fill(page, value, kind, &format!("{}.{}", page.text(record.name), page.text(name)), None);
        }
    }

    fn of_code(&mut self, page: &Page) {
        for part in page.tree.all::<Initializer>() {
            self.fields(page, part.fields, "record", page.text(part.name), None);
        }
        for expr in page.tree.all::<Expr>() {
            match expr.kind {
                ExprKind::New(ty, fields) => self.fields(page, fields, "record", &page.spell(ty), None),
                ExprKind::Emit(event, fields) => self.fields(page, fields, "event", page.text(page.tree[event]), None),
                ExprKind::Call(callee, args) => {
                    for (index, arg) in page.tree[args].iter().enumerate() {
                        self.fill(page, arg.value, "arg", &format!("{}({index})", page.written(callee)), None);
                    }
                }
                _ => {}
            }
        }
        for stmt in page.tree.all::<Stmt>() {
            match stmt.kind {
                StmtKind::Let { name, value: Some(value), .. } => self.fill(page, value, "let", page.text(name), None),
                StmtKind::Assign { target, value, .. } => self.fill(page, value, "assign", &page.written(target), None),
                _ => {}
            }
        }
    }
}

pub fn all(pages: &Pages) -> Json {
    let mut slots = Slots::default();
    pages.all.iter().for_each(|page| slots.of_code(page));
    for (page, decl) in pages.decls() {
        match &decl.kind {
            DeclKind::Record(record) => slots.defaults(page, record, "default"),
            DeclKind::Port(port) => slots.defaults(page, port, "port_default"),
            DeclKind::Bind(bind) => slots.fields(page, bind.fields, "port", page.text(bind.name), None),
            &DeclKind::Data(Data { name, value: Some(value), .. }) => {
                slots.fill(page, value, "let", page.text(name), None)
            }
            _ => {}
        }
    }
    for (registry, rows) in super::data::rows(pages) {
        rows.iter()
            .for_each(|(page, row)| slots.fields(page, row.fields, "registry", registry, Some(page.text(row.name))));
    }
    let slots = &slots.0;
    sorted(pages.all.iter().flat_map(|page| {
        page.tree.all::<Expr>().iter().filter_map(move |&Expr { kind, span }| {
            let ExprKind::FnRef(name) = kind else { return None };
            let (kind, slot, key) = match slots.get(&page.span(span)) {
                Some((kind, slot, key)) => (*kind, Some(&**slot), key.as_deref()),
                None => ("value", None, None),
            };
            let named = object! { r#fn: page.text(page.tree[name]) }.and(page.site(span));
            Some((page.order(span), named.and(object! { slot_kind: kind, slot: slot, entry: key })))
        })
    }))
}
