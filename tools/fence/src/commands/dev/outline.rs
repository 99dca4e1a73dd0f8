//! What a running program and a new build must agree on for a swap to be safe.
//!
//! Invariant: an outline holds names and never ids, which any edit renumbers.

use std::collections::BTreeMap;

use fence_schema::analysis::listing;
use fence_schema::ast::{Ast, Global, Op, Role, ShapeId, ShapeKind, Type, TypeId};
use fence_schema::options::RELOAD_PREFIX;

use crate::cache::{Key, key};

/// Facts by the symbol that they are about.
type Facts = BTreeMap<String, Fact>;

#[derive(Clone)]
struct Fact {
    /// In the program's words: "the signature of `step`".
    subject: String,
    /// What must stay the same.
    exact: String,
    /// The same for people, if it is short.
    shown: Option<String>,
}

#[derive(Default)]
pub struct Outline {
    /// Signatures and layouts, which may come and go but not change.
    shapes: Facts,
    /// States, globals and columns, which the runtime was told about at the start.
    data: Facts,
    /// The code that has started and will not be called again.
    started: Facts,
    /// A hash of each registry's values, by the name of the function that reloads them.
    tables: Vec<(String, Key)>,
}

impl Outline {
    pub fn of(ast: &Ast) -> Self {
        let mut outline = Self::default();
        outline.add_signatures(ast);
        outline.add_layouts(ast);
        outline.add_data(ast);
        outline.add_started(ast);
        outline.add_tables(ast);
        outline
    }

    /// Why `new` cannot be swapped in.
    pub fn objections(&self, new: &Self) -> Vec<String> {
        let mut reasons: Vec<_> = changes(&self.shapes, &new.shapes).chain(changes(&self.data, &new.data)).collect();
        for (these, those, what) in [(&new.data, &self.data, "is new"), (&self.data, &new.data, "is gone")] {
            let only_here = these.iter().filter(|(symbol, _)| !those.contains_key(*symbol));
            reasons.extend(only_here.map(|(_, fact)| format!("{} {what}", fact.subject)));
        }
        // Any of the above changes the start-up code too.
        if reasons.is_empty() {
            reasons.extend(changes(&self.started, &new.started));
        }
        reasons
    }

    /// Old code stays loaded and old objects stay alive, so later builds must agree with every earlier one.
    pub fn absorb(&mut self, new: Self) {
        self.shapes.extend(new.shapes);
        self.tables = new.tables;
    }

    /// The functions that give `new`'s values to the registries where those differ.
    pub fn reloads<'a>(&self, new: &'a Self) -> Vec<&'a str> {
        new.tables.iter().filter(|table| !self.tables.contains(table)).map(|(reload, _)| reload.as_str()).collect()
    }

    fn add_tables(&mut self, ast: &Ast) {
        for (id, func) in ast.funcs.iter().filter(|(_, func)| ast.name(func.name).starts_with(RELOAD_PREFIX)) {
            let (mut pending, mut values) = (vec![id], String::new());
            while let Some(id) = pending.pop() {
                values += &listing(ast, &ast.bodies[id]);
                pending.extend(ast.bodies[id].code.iter().filter_map(|(_, inst)| match inst.op {
                    Op::Call(callee, _) if ast.funcs[callee].role == Role::Once => Some(callee),
                    _ => None,
                }));
            }
            self.tables.push((ast.name(func.name).into(), key(values)));
        }
    }

    fn add_signatures(&mut self, ast: &Ast) {
        // The body of a closure is reached only through an object, which keeps the code that it was made with.
        for (id, func) in ast.funcs.iter().filter(|(_, func)| func.closure.some().is_none()) {
            let params = ast.bodies[id].locals.iter().take(func.params.get() as usize);
            let spell = |name: fn(&Ast, TypeId) -> String| {
                let params: Vec<_> = params.clone().map(|(_, param)| name(ast, param.ty)).collect();
                let result =
                    if func.result == TypeId::VOID { String::new() } else { format!(" -> {}", name(ast, func.result)) };
                format!("({}){result}", params.join(", "))
            };
            let subject = format!("the signature of `{}`", ast.name(func.name));
            self.shapes.insert(format!("fn {}", ast.name(func.symbol)), Fact::spelled(subject, spell));
        }
    }

    fn add_layouts(&mut self, ast: &Ast) {
        for (id, shape) in ast.shapes.iter() {
            let fact = match (shape.kind, ast.types[shape.ty]) {
                (ShapeKind::Closure(_), _) => continue,
                (_, Type::Enum { name, variants }) => {
                    Fact::spelled(format!("the layout of `{}`", ast.name(name)), |spell| {
                        let variant =
                            |id: ShapeId| format!("{}({})", ast.name(ast.shapes[id].name), fields(ast, id, spell));
                        variants.ids().map(variant).collect::<Vec<_>>().join(", ")
                    })
                }
                _ => Fact::spelled(format!("the layout of `{}`", ast.name(shape.name)), |spell| {
                    format!("{{ {} }}", fields(ast, id, spell))
                }),
            };
            self.shapes.insert(format!("type {}", ast.name(shape.symbol)), fact);
        }
    }

    fn add_data(&mut self, ast: &Ast) {
        let mut add = |kind: &str, name, symbol, ty: TypeId| {
            let fact = Fact::spelled(format!("the {kind} `{}`", ast.name(name)), |spell| spell(ast, ty));
            self.data.insert(format!("{kind} {}", ast.name(symbol)), fact);
        };
        for (_, state) in ast.shapes.iter().filter(|(_, shape)| shape.kind == ShapeKind::State) {
            add("state", state.name, state.symbol, state.ty);
        }
        // The library's counters come and go with the calls that use them, and the collector need not know of those.
        let is_counter = |global: &Global| ast.files[global.span.file()].prelude && !ast.is_reference(global.ty);
        for (_, global) in ast.globals.iter().filter(|(_, global)| !is_counter(global)) {
            add("module-level value", global.name, global.symbol, global.ty);
        }
        for (_, column) in ast.columns.iter() {
            let ty = column.shape.some().map_or(TypeId::VOID, |shape| ast.shapes[shape].ty);
            add("component or model", column.name, column.name, ty);
        }
    }

    /// `main` calls the setups, then `entry` or the frame loop. Those hold their own copies of the library code that
    /// they call, and the parser writes the lists of handlers and listeners as library code.
    fn add_started(&mut self, ast: &Ast) {
        let mut pending = vec![ast.main];
        while let Some(id) = pending.pop() {
            let (func, body) = (&ast.funcs[id], &ast.bodies[id]);
            let symbol = ast.name(func.symbol);
            if self.started.contains_key(symbol) {
                continue;
            }
            let subject = match ast.name(func.name) {
                _ if id == ast.main => "the start-up code".into(),
                _ if func.library => "the running loop's list of handlers, listeners or scenes".into(),
                name if func.hidden && is_registry(ast, name) => format!("the list of keys of `{name}`"),
                name if func.hidden => format!("the starting value of `{name}`"),
                name => format!("the body of `{name}`, which is running,"),
            };
            self.started
                .insert(symbol.into(), Fact { subject, exact: key(listing(ast, body)).to_string(), shown: None });
            pending.extend(body.code.iter().filter_map(|(_, inst)| match inst.op {
                Op::Call(callee, _) if id == ast.main || ast.funcs[callee].library => Some(callee),
                _ => None,
            }));
        }
    }
}

impl Fact {
    fn spelled(subject: String, spell: impl Fn(fn(&Ast, TypeId) -> String) -> String) -> Self {
        Self { subject, exact: spell(Ast::type_symbol), shown: Some(spell(Ast::type_name)) }
    }
}

fn is_registry(ast: &Ast, name: &str) -> bool {
    ast.funcs.rows.iter().any(|func| ast.name(func.name).strip_prefix(RELOAD_PREFIX) == Some(name))
}

fn changes<'a>(old: &'a Facts, new: &'a Facts) -> impl Iterator<Item = String> {
    let pairs = old.iter().filter_map(|(symbol, old)| Some((old, new.get(symbol)?)));
    let reasons = pairs.filter(|(old, new)| old.exact != new.exact).map(|(old, new)| match (&old.shown, &new.shown) {
        (Some(was), Some(now)) if was != now => format!("{} has changed from `{was}` to `{now}`", old.subject),
        _ => format!("{} has changed", old.subject),
    });
    // Each variant of an enum gives the same reason.
    reasons.collect::<std::collections::BTreeSet<_>>().into_iter()
}

fn fields(ast: &Ast, shape: ShapeId, spell: fn(&Ast, TypeId) -> String) -> String {
    let fields = ast.fields_of(shape).iter().map(|field| format!("{}: {}", ast.name(field.name), spell(ast, field.ty)));
    fields.collect::<Vec<_>>().join(", ")
}
