//! Slices that are only pushed onto, and so too the library's containers, which are records of slices.

use fence_schema::ast::{Ast, Binary, FieldId, FuncId, Op, Type, TypeId, Value};
use fence_schema::frames::{Finding, Growth, Holder, What};
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::measured;
use super::origins::{Origins, Root, Way};
use super::{Life, is_the_librarys, overwritten};

/// The user's instruction that adds to what `way` leads to from `list`.
#[derive(Clone, Copy)]
struct Add {
    func: FuncId,
    at: Value,
    list: Value,
    way: Way,
    /// The slice's type.
    ty: TypeId,
}

pub fn findings(life: &Life, origins: &mut Origins) -> Vec<Finding> {
    let ast = life.ast;
    let mut candidates = Vec::new();
    let mut by_parameter = FxHashMap::default();
    for add in adds(life, origins) {
        for (root, way) in origins.of(add.func, add.list, add.way) {
            let held = match root {
                Root::Parameter(position) => by_parameter
                    .entry((add.func, position, way))
                    .or_insert_with(|| origins.across_calls((add.func, add.list, add.way), &mut FxHashSet::default()))
                    .clone(),
                _ => vec![(root, way)],
            };
            for (held, held_way) in held {
                if let Root::Held(holder) = held
                    && life.is_long_lived(holder)
                    && !ast.caps.iter().any(|cap| holder == Holder::Field(cap.field))
                {
                    candidates.push((add, root, holder, held_way));
                }
            }
        }
    }
    if candidates.is_empty() {
        return Vec::new();
    }
    let takes = Takes::new(life, origins);
    candidates
        .retain(|&(add, root, holder, way)| !takes.has(holder, way, add.ty) && !is_guarded(ast, origins, add, root));
    candidates.sort_by_key(|(add, ..)| (add.func, add.at));
    candidates.dedup_by_key(|(add, ..)| (add.func, add.at));
    let finding = |(add, _, holder, way): (Add, Root, Holder, Way)| {
        let growth = if way.inner == FieldId::NONE { Growth::List } else { Growth::Table };
        Finding { func: add.func, span: ast.bodies[add.func].code[add.at].span, what: What::Grow(growth, holder) }
    };
    candidates.into_iter().map(finding).collect()
}

/// Each push of the user's, and each call that has the library push onto an argument.
fn adds(life: &Life, origins: &mut Origins) -> Vec<Add> {
    let (ast, mut pending) = (life.ast, Vec::new());
    for (func, body) in ast.bodies.iter().filter(|&(func, _)| life.code.in_frame(func)) {
        for (at, inst) in body.code.iter() {
            if let Op::Push { quiet: false, list, .. } = inst.op {
                pending.push(Add { func, at, list, way: Way::default(), ty: body.type_of(list) });
            }
        }
    }
    let (mut adds, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(add) = pending.pop() {
        if !ast.funcs[add.func].library {
            adds.extend((life.may_report(add.func, add.at) && !has_fixed_key(ast, add)).then_some(add));
            continue;
        }
        for (root, way) in origins.of(add.func, add.list, add.way) {
            if let Root::Parameter(position) = root
                && seen.insert((add.func, position, way))
            {
                let calls = origins.arguments(add.func, position).into_iter();
                pending.extend(calls.map(|(func, at, list)| Add { func, at, list, way, ..add }));
            }
        }
    }
    adds
}

/// `Dict.set(table, "volume", 3)` adds one key however often it runs.
fn has_fixed_key(ast: &Ast, add: Add) -> bool {
    let body = &ast.bodies[add.func];
    let key = body.values(body.code[add.at].op.run()).get(1);
    add.way.inner != FieldId::NONE
        && key.is_some_and(|&key| matches!(body.code[key].op, Op::Literal(_) | Op::Const(..)))
}

/// Whether the function compares the container's size with a limit before it adds, as in `if len(pool) < 64`.
fn is_guarded(ast: &Ast, origins: &mut Origins, add: Add, root: Root) -> bool {
    let body = &ast.bodies[add.func];
    let is_counter = |value: Value| matches!(body.code[value].op, Op::Get(local) if body.code.rows.iter().any(|inst| matches!(inst.op, Op::Set(set, _) if set == local)));
    let is_limit = |value: Value| body.code[value].op.bits() != Some(0) && !is_counter(value);
    let mut is_size = |value: Value| {
        measured(ast, add.func, value)
            .is_some_and(|of| origins.of(add.func, of, Way::default()).iter().any(|origin| origin.0 == root))
    };
    body.code.iter().take_while(|&(at, _)| at < add.at).any(|(_, inst)| match inst.op {
        Op::Binary(op, a, b) if op.compares() && op != Binary::Ne => {
            is_size(a) && is_limit(b) || is_size(b) && is_limit(a)
        }
        _ => false,
    })
}

/// What the program may take from.
#[derive(Default)]
struct Takes {
    shortened: FxHashSet<(Holder, Way)>,
    /// For each holder, the least depth at which it is overwritten or handed to code that is not followed.
    replaced: FxHashMap<Holder, u8>,
    /// The types of slices of unknown origin that are shortened.
    anywhere: FxHashSet<TypeId>,
}

impl Takes {
    fn new(life: &Life, origins: &mut Origins) -> Self {
        let (ast, mut takes) = (life.ast, Self::default());
        let (mut seen_shortened, mut seen_replaced) = Default::default();
        let is_container = |ty: TypeId| match ast.types[ty] {
            Type::Record(shape) => ast.files[ast.shapes[shape].span.file()].prelude,
            ty => matches!(ty, Type::Slice(_)),
        };
        for (func, body) in ast.bodies.iter() {
            let repeats = life.repeating.has(func);
            for inst in body.code.rows.iter() {
                // A container that gets a second holder may be taken from by that name.
                let mut given_up: Vec<(Value, u8)> = Vec::new();
                match inst.op {
                    Op::Truncate(list, _) => {
                        for (root, way) in origins.across_calls((func, list, Way::default()), &mut seen_shortened) {
                            match root {
                                Root::Held(holder) => drop(takes.shortened.insert((holder, way))),
                                Root::Unknown => drop(takes.anywhere.insert(body.type_of(list))),
                                _ => {}
                            }
                        }
                    }
                    Op::SetIndex(list, _, item) if is_container(body.type_of(item)) => {
                        given_up.extend([(list, 1), (item, 0)])
                    }
                    Op::SetField(.., item) | Op::SetGlobal(_, item) | Op::Push { item, .. } => given_up.push((item, 0)),
                    Op::New(_, values) | Op::List(values) | Op::CallValue(values) => {
                        let containers = body.values(values).iter().filter(|&&value| is_container(body.type_of(value)));
                        given_up.extend(containers.map(|&value| (value, 0)))
                    }
                    _ => {}
                }
                for (value, depth) in given_up.into_iter().filter(|&(value, _)| is_container(body.type_of(value))) {
                    for (root, way) in
                        origins.across_calls((func, value, Way { depth, ..Way::default() }), &mut seen_replaced)
                    {
                        if let Root::Held(holder) = root {
                            takes.replace(holder, way.depth);
                        }
                    }
                }
                if let Some((holder, value)) = overwritten(inst.op)
                    && repeats
                    && !is_the_librarys(ast, inst)
                    && is_container(body.type_of(value))
                {
                    takes.replace(holder, 0);
                }
            }
        }
        takes
    }

    fn replace(&mut self, holder: Holder, depth: u8) {
        let least = self.replaced.entry(holder).or_insert(depth);
        *least = depth.min(*least);
    }

    fn has(&self, holder: Holder, way: Way, ty: TypeId) -> bool {
        let outer_is_shortened =
            (0..way.depth).any(|depth| self.shortened.contains(&(holder, Way { depth, ..Way::default() })));
        self.shortened.contains(&(holder, way))
            || outer_is_shortened
            || self.replaced.get(&holder).is_some_and(|&depth| depth <= way.depth)
            || self.anywhere.contains(&ty)
    }
}
