//! What `fence deps` counts beside memory: writes across modules, and the states that each function can come to.

use fence_check::{Checker, Lowering};
use fence_schema::ast::*;
use fence_schema::coupling::{Coupling, Module, Width, Write};
use fence_schema::table::Id;
use rustc_hash::{FxHashMap, FxHashSet};

pub const LOWERING: Lowering = Lowering { finish, ..Lowering::NONE };

/// What the lists call a function whose name the user did not write, such as `reducer Bag on Pack`.
#[derive(Default)]
pub struct Titles(pub FxHashMap<FuncId, String>);

fn finish(cx: &mut Checker) {
    if cx.src.asks.coupling && cx.has_whole_code() {
        let graph = cx.src.module_graph();
        cx.description.coupling = Some(Coupling { writes: writes(cx, &graph.modules), functions: widths(cx), ..graph });
    }
}

fn writes(cx: &Checker, modules: &[Module]) -> Vec<Write> {
    let (mut found, module_at) = (Vec::new(), |span: Span| cx.src.modules.of(span.file()));
    for body in &cx.written().bodies.rows {
        // A `let` is read as its first value itself, so a value that is declared stands for its local.
        let (mut locals, mut first_values) = (FxHashMap::default(), FxHashMap::default());
        for inst in &body.code.rows {
            let (mut root, mut through) = (inst.op, None);
            match inst.op {
                Op::Declare(local, value) if body.locals[local].name != NameId::NONE => {
                    locals.entry(value).or_insert(local);
                    first_values.insert(local, value);
                    continue;
                }
                Op::SetGlobal(..) | Op::SetField(..) | Op::SetIndex(..) => {}
                _ => continue,
            }
            while let Some(inner) = match root {
                Op::SetField(inner, ..) | Op::SetIndex(inner, ..) | Op::Field(inner, _) | Op::Index(inner, _) => {
                    Some(inner)
                }
                Op::Get(local) => first_values.get(&local).copied(),
                _ => None,
            } {
                (root, through) = (body.code[inner].op, through.or(locals.get(&inner).copied()));
            }
            let (Op::GetGlobal(global) | Op::SetGlobal(global, _)) = root else { continue };
            let Global { name, span: declared, .. } = cx.code.globals[global];
            let owner = modules.iter().position(|module| module.name == cx.src.module_name(module_at(declared)));
            if let Some(owner) = owner
                && module_at(inst.span) != module_at(declared)
                && cx.data_globals().any(|(_, own)| own == global)
            {
                let through = through.map(|local| cx.pool.text(body.locals[local].name));
                found.push(Write { at: cx.src.locate(inst.span), owner, global: cx.pool.text(name), through });
            }
        }
    }
    // A generic's write is in each of its instances.
    found.sort_by(|a, b| a.at.cmp(&b.at));
    found.dedup_by(|a, b| a.at == b.at);
    found
}

/// For each function, those that call it, make it a value, or read a global that may hold such a value.
///
/// The frame loop, `emit` and the drain of actions are the library's, and lead nowhere: what they run is an entry point.
fn users(cx: &Checker) -> Vec<Vec<FuncId>> {
    let mut users = vec![Vec::new(); cx.code.funcs.len()];
    let setups = cx.data_globals().filter_map(|(span, global)| Some((global, cx.setup_at(span)?)));
    let setups = FxHashMap::from_iter(setups.filter(|&(global, _)| holds_functions(cx, cx.code.globals[global].ty)));
    for (user, body) in cx.written().bodies.iter().filter(|&(user, _)| !cx.src.in_prelude(cx.code.funcs[user].span)) {
        for inst in &body.code.rows {
            let used = match inst.op {
                Op::Call(callee, _) | Op::Callback(callee) => Some(callee),
                Op::New(shape, _) if let ShapeKind::Closure(code) = cx.types.shapes[shape].kind => Some(code),
                Op::GetGlobal(global) => setups.get(&global).copied(),
                _ => None,
            };
            used.into_iter().for_each(|used| users[used.index()].push(user));
        }
    }
    users
}

fn holds_functions(cx: &Checker, ty: TypeId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = pending.pop().map(|ty| cx.types.innermost(ty)) {
        if cx.types.is_function_type(ty) {
            return true;
        }
        let fields = cx.types.shape_of(ty).filter(|_| seen.insert(ty)).map(|shape| cx.types.shapes[shape].fields);
        pending.extend(cx.types.fields.run(fields.unwrap_or_default()).iter().map(|field| field.ty));
    }
    false
}

/// For each function, how many of the states it comes to. `takers` has the functions that take each.
fn reach(users: &[Vec<FuncId>], takers: FxHashMap<TypeId, Vec<FuncId>>) -> Vec<usize> {
    let mut counts = vec![0; users.len()];
    for mut pending in takers.into_values() {
        let mut seen = FxHashSet::default();
        while let Some(func) = pending.pop() {
            if seen.insert(func) {
                counts[func.index()] += 1;
                pending.extend(&users[func.index()]);
            }
        }
    }
    counts
}

fn widths(cx: &Checker) -> Vec<Width> {
    let takers = |only_mutable: bool| {
        let mut takers = FxHashMap::<_, Vec<_>>::default();
        let wanted = cx.code.states_taken.iter().filter(|&&(.., is_mutable)| is_mutable || !only_mutable);
        wanted.for_each(|&(func, state, _)| takers.entry(state).or_default().push(func));
        takers
    };
    let (users, none) = (users(cx), vec![Vec::new(); cx.code.funcs.len()]);
    let (takes, reaches, changes) =
        (reach(&none, takers(false)), reach(&users, takers(false)), reach(&users, takers(true)));
    let is_own = |func: &Func| {
        let file = cx.src.file(func.span.file());
        !func.hidden
            && !file.prelude
            && !file.packaged
            && func.closure == ShapeId::NONE
            && !cx.pool.text(func.name).contains('$')
    };
    let own = cx.code.funcs.iter().filter(|&(id, func)| reaches[id.index()] > 0 && is_own(func));
    let mut widths = Vec::from_iter(own.map(|(id, func)| Width {
        name: cx.table::<Titles>().0.get(&id).cloned().unwrap_or_else(|| cx.pool.text(func.name)),
        at: cx.src.locate(func.span),
        takes: takes[id.index()],
        reaches: reaches[id.index()],
        changes: changes[id.index()],
    }));
    widths.sort_by(|a, b| (&a.at, &a.name).cmp(&(&b.at, &b.name)));
    widths.dedup_by(|a, b| (&a.at, &a.name) == (&b.at, &b.name));
    widths
}
