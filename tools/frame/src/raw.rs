//! What becomes of `bytes(n)`, which has no placement and is held until `free`.
//!
//! A block that frame code stores is an `fkeep`, unless it goes only into a record and is also freed. One that nothing
//! stores or frees is an `fbirth`, in frame code too: no arena and no collector takes it back.

use fence_schema::analysis::{Cover, Groups};
use fence_schema::ast::{Ast, Body, FuncId, Op, ShapeKind, Span, Type, TypeId, Value};
use fence_schema::frames::{Finding, Made, Store, What};

use crate::reach::Code;
use crate::values::{Holder, Values};

pub fn is_taken_by(ast: &Ast, op: Op) -> bool {
    matches!(symbol(ast, op), "fence_bytes" | "fence_resize")
}

fn symbol(ast: &Ast, op: Op) -> &str {
    if let Op::CallNative(native, _) = op { ast.name(ast.natives[native].symbol) } else { "" }
}

struct Stored {
    node: usize,
    at: Span,
    by_frame: bool,
    /// It is in a state, a component or a global.
    lasts: bool,
}

pub fn findings(code: &Code, sites: &[(FuncId, Value)]) -> Vec<Finding> {
    if sites.is_empty() {
        return Vec::new();
    }
    let ast = code.ast;
    let mut values = Values::new(ast, |ty| matches!(ty, Type::Pointer | Type::String));
    let (mut stores, mut freed) = (Vec::new(), Vec::new());
    for (func, body) in ast.bodies.iter() {
        values.enter(ast, func);
        for (at, inst) in body.code.iter() {
            values.follow(ast, func, at);
            let first = body.values(inst.op.run()).first().copied();
            let alias = match inst.op {
                Op::Cast { value, .. } => Some(value),
                Op::CallNative(native, _) if ast.natives[native].aliases => first,
                _ => None,
            };
            if let Some(value) = alias {
                values.flow(TypeId::POINTER, Holder::Value(func, at), Holder::Value(func, value));
            }
            if matches!(symbol(ast, inst.op), "fence_free" | "fence_resize") {
                freed.extend(first.map(|block| values.node(Holder::Value(func, block))));
            }
            let (items, lasts) = stored_by(ast, body, &inst.op);
            let by_frame = code.in_frame(func) && !ast.files[inst.span.file()].prelude;
            let nodes = items.iter().filter_map(|&item| values.find(Holder::Value(func, item)));
            stores.extend(nodes.map(|node| Stored { node, at: inst.span, by_frame, lasts }));
        }
    }
    let sites: Vec<_> = sites.iter().map(|&(func, at)| (func, at, values.node(Holder::Value(func, at)))).collect();
    let sources = Groups::new(values.nodes(), &values.flows);
    let (freed, stored) = (sources.flood(freed), sources.flood(stores.iter().map(|store| store.node)));
    stores.retain(|store| store.by_frame);
    stores.sort_by_key(|store| !store.lasts);
    let first_store = sources.first_to_reach(stores.iter().map(|store| store.node));
    let found = sites.into_iter().filter_map(|(func, at, node)| {
        let what = match first_store[node].map(|index| &stores[index]) {
            _ if code.cover(func, at) != Cover::Plain => return None,
            Some(store) if code.in_frame(func) && (store.lasts || !freed[node]) => {
                What::Keep(Made::Bytes, Store::At(store.at))
            }
            _ if !stored[node] && !freed[node] => What::Birth(Made::Bytes),
            _ => return None,
        };
        Some(Finding { func, span: ast.bodies[func].code[at].span, what })
    });
    found.collect()
}

/// The values that an instruction stores, and whether their place is sure to outlast the frame.
fn stored_by<'a>(ast: &Ast, body: &'a Body, op: &'a Op) -> (&'a [Value], bool) {
    match op {
        Op::SetGlobal(_, item) => (std::slice::from_ref(item), true),
        Op::SetField(object, field, item) => {
            let in_state = ast.shapes[ast.fields[*field].shape].kind == ShapeKind::State;
            (std::slice::from_ref(item), in_state || matches!(body.code[*object].op, Op::Row(..)))
        }
        Op::SetIndex(.., item) | Op::Push { item, .. } => (std::slice::from_ref(item), false),
        Op::New(_, items) | Op::List(items) => (body.values(*items), false),
        _ => (&[], false),
    }
}
