//! Foreign handles that are lost: `rdrop` and `oleak`.
//!
//! A function *releases a record* if it gives one of the record's `@owns` fields to a `@releases` function and puts no
//! new handle there, or if it is itself `@releases` and takes the record. Every other owned field must then be released
//! too: by it, by what it calls, or by each of its callers.

use fence_schema::analysis::Groups;
use fence_schema::ast::{
    Ast, Body, Field, FieldId, FuncId, LocalId, NameId, Op, ShapeId, ShapeKind, Span, Type, Value,
};
use fence_schema::frames::{Finding, What};
use fence_schema::table::Id;
use rustc_hash::FxHashMap;

use crate::graph::Graph;
use crate::sinks::Sinks;

pub fn findings(ast: &Ast, graph: &Graph) -> Vec<Finding> {
    let kinds = ast.funcs.rows.iter().map(|func| [func.creates, func.releases]);
    if kinds
        .chain(ast.natives.rows.iter().map(|native| [native.creates, native.releases]))
        .all(|k| k == [NameId::NONE; 2])
    {
        return Vec::new();
    }
    let prints = Sinks::new(ast, shows);
    let (mut findings, mut releases) = (Vec::new(), Vec::new());
    for (func, body) in ast.bodies.iter().filter(|&(func, _)| !ast.funcs[func].library) {
        if body.code.rows.iter().any(|inst| marks(ast, inst.op) != [NameId::NONE; 2]) {
            let copies = Copies::new(body);
            drops(ast, func, &copies, &prints, &mut findings);
            released_fields(ast, func, &copies, &mut releases);
        }
    }
    leaks(ast, graph, &releases, &mut findings);
    findings
}

/// To print a handle, or to put it in text, is not to hand it on.
fn shows(ast: &Ast, op: Op) -> bool {
    match op {
        Op::CallNative(native, _) => {
            ["fence_print_int", "fence_print_long"].contains(&ast.name(ast.natives[native].symbol))
        }
        op => matches!(op, Op::Text { .. }),
    }
}

/// The kinds of handle that a call creates and releases.
fn marks(ast: &Ast, op: Op) -> [NameId; 2] {
    match op {
        Op::Call(callee, _) => [ast.funcs[callee].creates, ast.funcs[callee].releases],
        Op::CallNative(native, _) => [ast.natives[native].creates, ast.natives[native].releases],
        _ => [NameId::NONE; 2],
    }
}

/// How one function copies values about. The nodes are its values, then its locals.
struct Copies {
    sources: Groups<usize>,
    targets: Groups<usize>,
}

impl Copies {
    fn new(body: &Body) -> Self {
        let node = |local: LocalId| body.code.len() + local.index();
        let mut copies = Vec::new();
        for (at, inst) in body.code.iter() {
            match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) => copies.push((node(local), value.index())),
                Op::Get(local) => copies.push((at.index(), node(local))),
                Op::Select(_, first, second) => copies.extend([first, second].map(|value| (at.index(), value.index()))),
                Op::Convert(value) | Op::Bits(value) | Op::Cast { value, .. } | Op::Keep(value) => {
                    copies.push((at.index(), value.index()))
                }
                _ => {}
            }
        }
        let nodes = body.code.len() + body.locals.len();
        let reversed: Vec<(usize, usize)> = copies.iter().map(|&(target, source)| (source, target)).collect();
        Self { sources: Groups::new(nodes, &copies), targets: Groups::new(nodes, &reversed) }
    }
}

fn drops(ast: &Ast, func: FuncId, copies: &Copies, prints: &Sinks, findings: &mut Vec<Finding>) {
    let body = &ast.bodies[func];
    let mut handed = Vec::new();
    // A handle in a new record or list goes where that does, or where what is read from it does.
    let mut sources: Vec<_> = (0..copies.sources.keys())
        .flat_map(|node| copies.sources.of(node).iter().map(move |&from| (node, from)))
        .collect();
    for (at, inst) in body.code.iter() {
        match inst.op {
            Op::New(_, values) | Op::List(values) => {
                sources.extend(body.values(values).iter().map(|value| (at.index(), value.index())))
            }
            Op::Field(whole, _) | Op::Index(whole, _) => sources.push((at.index(), whole.index())),
            Op::SetField(.., item) | Op::SetIndex(.., item) | Op::SetGlobal(_, item) | Op::Push { item, .. } => {
                handed.push(item)
            }
            Op::Return(value) => handed.extend(value.some()),
            Op::Text { .. } => {}
            op => {
                let (releases, args) = (marks(ast, op)[1].some().is_some(), body.values(op.run()).iter().enumerate());
                handed
                    .extend(args.filter(|&(position, _)| releases || !prints.takes(op, position)).map(|(_, &arg)| arg))
            }
        }
    }
    let sources = Groups::new(copies.sources.keys(), &sources);
    let handed_on = sources.flood(handed.into_iter().map(Value::index));
    for (at, inst) in body.code.iter().filter(|(at, _)| !handed_on[at.index()]) {
        let Some(kind) = marks(ast, inst.op)[0].some() else { continue };
        let holds = copies.targets.flood([at.index()]);
        let mut named = body.locals.iter().filter(|(_, local)| local.name.some().is_some());
        let bound = named.find(|(id, _)| holds[body.code.len() + id.index()]).map_or(LocalId::NONE, |(id, _)| id);
        findings.push(Finding { func, span: inst.span, what: What::Drop { kind, bound } });
    }
}

/// An owned field that a call releases.
struct Release {
    func: FuncId,
    call: Value,
    field: FieldId,
}

fn released_fields(ast: &Ast, func: FuncId, copies: &Copies, releases: &mut Vec<Release>) {
    let body = &ast.bodies[func];
    for (call, inst) in body.code.iter() {
        let Some(kind) = marks(ast, inst.op)[1].some() else { continue };
        let given = copies.sources.flood(body.values(inst.op.run()).iter().map(|arg| arg.index()));
        releases.extend(body.code.iter().filter_map(|(at, inst)| match inst.op {
            Op::Field(_, field) if given[at.index()] && ast.fields[field].owns == kind => {
                Some(Release { func, call, field })
            }
            _ => None,
        }));
    }
}

fn leaks(ast: &Ast, graph: &Graph, releases: &[Release], findings: &mut Vec<Finding>) {
    let nodes = 0..graph.edges.keys();
    let calls: Vec<_> = nodes.flat_map(|from| graph.edges.of(from).iter().map(move |edge| (edge.to, from))).collect();
    let callers = Groups::new(graph.edges.keys(), &calls);
    let mut releasers: FxHashMap<FieldId, Vec<bool>> = FxHashMap::default();
    for Teardown { func, shape, whole, span, released } in teardowns(ast, releases) {
        for field in ast.shapes[shape].fields.ids::<FieldId>().filter(|&f| ast.fields[f].owns.some().is_some()) {
            let does = releasers.entry(field).or_insert_with(|| {
                callers.flood(releases.iter().filter(|one| one.field == field).map(|one| one.func.index())).rows
            });
            let above = callers.of(func.index());
            let left_to_callers = !whole && !above.is_empty() && above.iter().all(|&caller| does[caller]);
            if !does[func.index()] && !left_to_callers {
                findings.push(Finding { func, span, what: What::Leak { field, released } });
            }
        }
    }
}

/// A function that releases a record.
struct Teardown {
    func: FuncId,
    shape: ShapeId,
    /// It is marked `@releases`, so it leaves nothing to its callers.
    whole: bool,
    span: Span,
    released: NameId,
}

/// Each record type that each function releases.
fn teardowns(ast: &Ast, releases: &[Release]) -> Vec<Teardown> {
    let mut all = Vec::new();
    for &Release { func, call, field } in releases {
        let body = &ast.bodies[func];
        let replaces = body.code.rows.iter().any(|inst| match inst.op {
            Op::SetField(_, set, value) => {
                set == field && !matches!(body.code[value].op, Op::Const(..) | Op::Unary(..))
            }
            _ => false,
        });
        if !replaces {
            let (Field { shape, name, .. }, whole) = (ast.fields[field], ast.funcs[func].releases.some().is_some());
            all.push(Teardown { func, shape, whole, span: body.code[call].span, released: name });
        }
    }
    for (func, own) in ast.funcs.iter().filter(|(_, own)| own.releases.some().is_some()) {
        for param in &ast.bodies[func].locals.rows[..own.params.get() as usize] {
            if let Type::Record(shape) = ast.types[param.ty]
                && ast.shapes[shape].kind == ShapeKind::Record
            {
                all.push(Teardown { func, shape, whole: true, span: own.span, released: own.releases });
            }
        }
    }
    all.sort_by_key(|one| (one.func, one.shape));
    all.dedup_by_key(|one| (one.func, one.shape));
    all
}
