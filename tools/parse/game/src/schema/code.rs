//! The code map: modules, actions, events, ports, handlers, entities and scenes.

use std::collections::{BTreeMap, BTreeSet};

use fence_syntax::*;

use super::function_values::{self, named_by};
use super::json::{Json, list, object, sorted};
use super::pages::{Page, Pages};

const HOOKS: [&str; 9] =
    ["On", "OnSpawn", "OnDespawn", "OnAttach", "OnDetach", "OnEnable", "OnDisable", "OnStart", "OnQuit"];

pub fn map(pages: &Pages) -> Json {
    object! {
        modules: modules(pages),
        states: records(pages, |_, _, record| (record.kind == RecordKind::State).then(|| object! {})),
        actions: records(pages, action),
        reducers: reducers(pages, false),
        row_reducers: reducers(pages, true),
        row_verbs: pages.by_name(row_verb),
        machines: sorted(pages.decls().filter_map(|(page, decl)| machine(pages, page, decl))),
        dispatch: dispatches(pages),
        events: events(pages),
        ports: pages.by_name(|page, decl| port(pages, page, decl)),
        binds: binds(pages),
        handlers: handlers(pages),
        models: pages.by_name(model),
        prefabs: pages.by_name(prefab),
        scenes: pages.by_name(scene),
        fn_refs: function_values::all(pages),
    }
}

fn records(pages: &Pages, describe: impl Fn(&Page, &Decl, &Record) -> Option<Json>) -> Json {
    pages.by_name(|page, decl| {
        let DeclKind::Record(record) = &decl.kind else { return None };
        Some((record.name, page.site(record.name.span).and(describe(page, decl, record)?)))
    })
}

fn modules(pages: &Pages) -> Json {
    let mut by_name = BTreeMap::<&str, Vec<&Page>>::new();
    pages
        .all
        .iter()
        .filter(|page| !page.module.is_empty())
        .for_each(|it| by_name.entry(it.module).or_default().push(it));
    list(by_name.into_iter().map(|(name, files)| {
        let (mut layer, mut uses, mut uses_at, mut friend) = (None, None::<BTreeSet<&str>>, None, None);
        for (page, decl) in files.iter().flat_map(|page| page.decls.iter().map(move |decl| (page, decl))) {
            let DeclKind::Module(line) = decl.kind else { continue };
            let texts = |names: List<Name>| page.tree[names].iter().map(|&name| page.text(name));
            layer = layer.or(line.layer.map(|layer| page.text(layer)));
            if let Some(used) = line.uses {
                uses.get_or_insert_default().extend(texts(used));
                uses_at.get_or_insert(page.at(decl.span));
            }
            friend = friend.or(line.friend.then(|| object! { of: line.of.map(|of| list(texts(of))) }));
        }
        object! {
            name: name,
            package: pages.cx.src.file(files[0].id).packaged,
            layer: layer,
            uses: uses.map(list),
            uses_at: uses_at,
            friend: friend,
            files: list(BTreeSet::from_iter(files.iter().map(|page| page.path))),
        }
    }))
}

fn target<'p>(page: &'p Page, action: &Record) -> Option<&'p str> {
    page.tree[action.fields].iter().find(|field| page.has(field.attrs, "Target")).map(|field| page.text(field.name))
}

/// Who hears of a `@Net` action.
fn audience(page: &Page, action: &Decl) -> Option<String> {
    page.argument(action.attrs, "Broadcast").map(|word| word.trim_matches('"').into())
}

fn action(page: &Page, decl: &Decl, record: &Record) -> Option<Json> {
    let validate = page.argument(decl.attrs, "Validate");
    let net = page.has(decl.attrs, "Net").then(|| {
        object! {
            predicted: page.has(decl.attrs, "Predicted"),
            broadcast: audience(page, decl),
            validate: validate.as_deref().map(|check| check.trim_start_matches("fn ")),
            fields: list(page.tree[record.fields].iter().map(|field| page.text(field.name))),
        }
    });
    (record.kind == RecordKind::Action).then(|| object! { target: target(page, record), net: net })
}

fn reducers(pages: &Pages, of_rows: bool) -> Json {
    sorted(pages.decls().filter_map(|(page, decl)| {
        let DeclKind::Reducer(reducer) = &decl.kind else { return None };
        let (own, on) = (page.text(reducer.function.name), page.text(reducer.action));
        let (action_page, action, record) = pages.record(page, on)?;
        let is_predicted = action_page.has(action.attrs, "Predicted") || page.has(decl.attrs, "Predicted");
        let wire = object! { predicted: is_predicted, net: audience(action_page, action) };
        let described = match &page.tree[reducer.table] {
            [] if !of_rows => object! { state: own, action: on }.and(page.site(decl.span)).and(wire),
            table @ [_, ..] if of_rows => {
                let path = Vec::from_iter(table.iter().map(|&name| page.text(name)));
                object! { record: own, table: path.join("."), state: path[0], action: on }
                    .and(object! { target: target(action_page, record) })
                    .and(wire)
                    .and(page.site(decl.span))
            }
            _ => return None,
        };
        Some(((own, on, page.order(decl.span)), described))
    }))
}

/// `Deer`, if the type is `generic<Deer>`.
fn argument_of(page: &Page, ty: TypeRef, generic: &str) -> Option<String> {
    let TypeKind::Named(name, args) = page.tree[ty].kind else { return None };
    page.tree[args].first().filter(|_| page.word(name) == generic).map(|&record| page.spell(record))
}

fn row_verb(page: &Page, decl: &Decl) -> Option<(Name, Json)> {
    let DeclKind::Function(function) = decl.kind else { return None };
    page.attr(decl.attrs, "RowVerb")?;
    let record = page.tree[function.params].iter().find_map(|param| argument_of(page, param.ty, "Row"));
    Some((function.name, object! { record: record }.and(page.site(function.name.span))))
}

fn machine(pages: &Pages, page: &Page, decl: &Decl) -> Option<(String, Json)> {
    let DeclKind::Registry(Registry { name, .. }) = decl.kind else { return None };
    let driven = page.argument(decl.attrs, "Machine")?;
    let (record_name, field_name) = driven.split_once('.')?;
    let (home, _, record) = pages.record(page, record_name)?;
    let field = home.tree[record.fields].iter().find(|field| home.text(field.name) == field_name)?;
    let states = pages.named(&home.spell(field.ty)).find_map(|(page, decl)| match decl.kind {
        DeclKind::Enum(_, variants) => Some(Vec::from_iter(page.tree[variants].iter().map(|it| page.text(it.name)))),
        _ => None,
    })?;
    let src = pages.cx.src;
    let path = &src.machines.iter().find(|machine| machine.registry.span == page.span(name.span))?.path;
    let table = Vec::from_iter(path.iter().map(|name| src.text(name.sym))).join(".");
    let trigger = |&(page, row): &(&Page, Initializer)| {
        let given = page.tree.field(row.fields, sym::ON);
        given.map_or(String::new(), |on| page.written(on).trim_matches('"').into())
    };
    let mut actions = BTreeSet::from_iter(super::data::rows(pages).get(page.text(name))?.iter().map(trigger));
    let tick = actions.remove("").then(|| format!("{}_tick", crate::helpers::snake_case(page.text(name))));
    let start = field.default.map(|start| home.written(start));
    let described = object! {
        registry: page.text(name),
        record: record_name,
        field: field_name,
        r#enum: home.spell(field.ty),
        table: table,
        start: start.as_deref().and_then(|start| start.rsplit('.').next()).or(states.first().copied()),
        states: states,
        actions: list(actions),
        tick: tick,
    };
    Some((page.text(name).into(), described.and(page.site(name.span))))
}

fn dispatches(pages: &Pages) -> Json {
    sorted(pages.all.iter().flat_map(|page| {
        page.tree.all::<Stmt>().iter().filter_map(move |&Stmt { kind, span }| {
            let StmtKind::Game(GameStmt::Dispatch(action)) = kind else { return None };
            Some((page.order(span), object! { action: page.text(action.name) }.and(page.site(span))))
        })
    }))
}

fn events(pages: &Pages) -> Json {
    // Each is kept under the place of the event that it means, since two modules may have events of one name.
    let (mut emits, mut listeners) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    let meant = |page: &Page, name: &str| pages.record(page, name).map(|(home, _, it)| home.at(it.name.span));
    for page in &pages.all {
        for &Expr { kind, span } in page.tree.all::<Expr>() {
            if let ExprKind::Emit(event, _) = kind {
                let site = (page.order(span), page.at(span).into());
                emits.entry(meant(page, page.text(page.tree[event]))).or_default().push(site);
            }
        }
    }
    for (page, Handler { attrs, function: Function { name, .. }, .. }, _) in each_handler(pages) {
        if let Some(event) = page.argument(*attrs, "On") {
            let site = object! { handler: page.text(*name) }.and(page.site(name.span));
            listeners.entry(meant(page, &event)).or_default().push((page.order(name.span), site));
        }
    }
    records(pages, |page, decl, record| {
        let RecordKind::Event { cancellable } = record.kind else { return None };
        let own = |sites: &BTreeMap<_, Vec<_>>| {
            sorted(sites.get(&Some(page.at(record.name.span))).cloned().unwrap_or_default())
        };
        let net = ["ToServer", "ToClients"].into_iter().find(|word| page.has(decl.attrs, word)).map(str::to_lowercase);
        Some(object! { cancellable: cancellable, net: net, emits: own(&emits), listeners: own(&listeners) })
    })
}

fn port(pages: &Pages, page: &Page, decl: &Decl) -> Option<(Name, Json)> {
    let DeclKind::Port(Record { name, fields, .. }) = decl.kind else { return None };
    let binds_it = |(other, decl): (&Page, &Decl)| matches!(decl.kind, DeclKind::Bind(it) if other.text(it.name) == page.text(name));
    let member = |&FieldDecl { name, ty, default, .. }: &FieldDecl| {
        let written = default.map(|it| page.written(it));
        object! { name: page.text(name), r#type: page.spell(ty), default: written, required: default.is_none() }
    };
    let described = object! { bound: pages.decls().any(binds_it), members: list(page.tree[fields].iter().map(member)) };
    Some((name, page.site(name.span).and(described)))
}

fn binds(pages: &Pages) -> Json {
    let mut rows = Vec::new();
    for (page, decl) in pages.decls() {
        let DeclKind::Bind(bind) = decl.kind else { continue };
        for (label, value) in page.tree[bind.fields].iter().filter_map(|arg| Some((arg.label?, arg.value))) {
            let (port, member) = (page.text(bind.name), page.text(label));
            let described =
                object! { port: port, member: member, r#fn: named_by(page, value), value: page.written(value) };
            rows.push(((port, member), described.and(page.site(label.span))));
        }
    }
    sorted(rows)
}

/// A handler's scene and layer, if it is in one.
type Within = Option<(Name, Name)>;

fn each_handler<'p, 's>(pages: &'p Pages<'_, 's>) -> Vec<(&'p Page<'s>, &'p Handler, Within)> {
    let mut all = Vec::new();
    for (page, decl) in pages.decls() {
        match &decl.kind {
            DeclKind::Handler(handler) => all.push((page, handler, None)),
            DeclKind::Scene(scene) => {
                for layer in &scene.layers {
                    all.extend(layer.handlers.iter().map(|handler| (page, handler, Some((scene.name, layer.name)))));
                }
            }
            _ => {}
        }
    }
    all
}

fn handlers(pages: &Pages) -> Json {
    sorted(each_handler(pages).into_iter().map(|(page, &Handler { attrs, phase, function }, within)| {
        let (name, hook) = (function.name, HOOKS.into_iter().find(|hook| page.has(attrs, hook)));
        let described = object! {
            phase: hook.is_none().then(|| phase.map_or("Update", |phase| page.text(phase))),
            hook: hook,
            target: hook.and_then(|hook| page.argument(attrs, hook)),
            public: page.has(attrs, "Public"),
            net: ["Server", "Predicted"].into_iter().find(|word| page.has(attrs, word)).map(str::to_lowercase),
            queries: page.attr(attrs, "Queries").map(|attr| query(page, attr)),
            scene: within.map(|(scene, _)| page.text(scene)),
            layer: within.map(|(_, layer)| page.text(layer)),
        };
        let named = object! { name: page.text(name) }.and(page.site(name.span));
        ((page.text(name), page.order(name.span)), named.and(described))
    }))
}

fn query(page: &Page, attr: &Attr) -> Json {
    let given = |word| page.tree[attr.args].iter().find(|arg| arg.label.is_some_and(|it| page.text(it) == word));
    let terms = match given("these").map(|arg| page.tree[arg.value].kind) {
        Some(ExprKind::List(terms)) => &page.tree[terms],
        _ => &[],
    };
    let term = |&term: &ExprId| match page.tree[term].kind {
        ExprKind::Constrained(property, tests) => {
            let tests = Vec::from_iter(page.tree[tests].iter().map(|&test| page.written(test)));
            object! { property: page.word(property), filter: tests.join(", ") }
        }
        _ => object! { property: page.written(term), filter: None::<&str> },
    };
    object! { these: list(terms.iter().map(term)), on: given("on").map(|arg| page.written(arg.value)) }
}

fn model(page: &Page, decl: &Decl) -> Option<(Name, Json)> {
    let DeclKind::Model(Model { name, components }) = &decl.kind else { return None };
    let property =
        |&(attrs, name): &(List<Attr>, Name)| object! { name: page.text(name), sync: page.has(attrs, "Sync") };
    let described = object! { owned: page.has(decl.attrs, "Owned"), properties: list(components.iter().map(property)) };
    Some((*name, page.site(name.span).and(described)))
}

fn prefab(page: &Page, decl: &Decl) -> Option<(Name, Json)> {
    let DeclKind::Prefab(Prefab { name, base, parts }) = decl.kind else { return None };
    let given = |arg: &Arg| Some(object! { name: page.text(arg.label?), value: page.written(arg.value) });
    let part = |part: &Initializer| {
        object! { property: page.text(part.name), fields: list(page.tree[part.fields].iter().filter_map(given)) }
    };
    let components = object! { components: list(page.tree[parts].iter().map(part)) };
    Some((name, object! { model: page.text(base) }.and(page.site(name.span)).and(components)))
}

fn scene(page: &Page, decl: &Decl) -> Option<(Name, Json)> {
    let DeclKind::Scene(scene) = &decl.kind else { return None };
    let described = object! {
        start: scene.start,
        public: scene.public,
        shows: scene.shows.map(|menu| page.text(menu)),
        lasts: scene.lasts.map(|(frames, _)| page.written(frames)),
        then: scene.lasts.map(|(_, next)| page.text(next)),
        loads: scene.loads.map(|next| page.text(next)),
        enter: scene.on_enter.is_some(),
        exit: scene.on_exit.is_some(),
        layers: list(scene.layers.iter().map(|layer| page.text(layer.name))),
    };
    Some((scene.name, page.site(scene.name.span).and(described)))
}
