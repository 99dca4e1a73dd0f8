//! The storage that an instruction may write, its callees included. Storage is told apart by field and by type.

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many functions are searched under one call.
pub const MOST_CALLEES: usize = 128;
/// The natives that write nothing of the program's but what they are given, and for `entity` the components.
const HARMLESS_NATIVES: [&str; 9] =
    ["print", "screen", "sprite", "image", "font", "audio", "random", "input", "entity"];

/// Storage that outlasts a turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Local(LocalId),
    Global(GlobalId),
    Field(FieldId),
    /// That field of a record that is being made.
    NewField(FieldId),
    /// Those of any slice of this type, and its length.
    Elements(TypeId),
    /// The same for a private slice of a table, which only the library writes.
    TableElements(TypeId),
    /// Which entities there are, and what each has. A native that changes that may also clear their rows.
    Entities,
    /// The slices that the runtime shows, such as the screen.
    Runtime,
}

pub struct Writes<'a> {
    ast: &'a Ast,
    /// None for a function that may write anything.
    of_calls: FxHashMap<FuncId, Option<FxHashSet<Place>>>,
}

impl<'a> Writes<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        Self { ast, of_calls: FxHashMap::default() }
    }

    /// Whether an instruction of the user's may write one of these places.
    pub fn may_write(&mut self, body: &Body, op: Op, places: &FxHashSet<Place>) -> bool {
        let (ast, mut does) = (self.ast, false);
        match op {
            Op::Set(local, _) | Op::Declare(local, _) => places.contains(&Place::Local(local)),
            Op::Call(callee, _) => {
                let written = self.of_calls.entry(callee).or_insert_with(|| written_under(ast, callee));
                written.as_ref().is_none_or(|written| !written.is_disjoint(places))
            }
            _ => each_written(ast, body, op, false, |place| does |= places.contains(&place)).is_none() || does,
        }
    }
}

fn written_under(ast: &Ast, callee: FuncId) -> Option<FxHashSet<Place>> {
    let (mut written, mut searched, mut pending) = (FxHashSet::default(), FxHashSet::from_iter([callee]), vec![callee]);
    while let Some(func) = pending.pop() {
        let body = &ast.bodies[func];
        for inst in body.code.rows.iter() {
            match inst.op {
                _ if searched.len() > MOST_CALLEES => return None,
                Op::Call(next, _) => pending.extend(searched.insert(next).then_some(next)),
                Op::SetField(_, field, _) if fills_own(body, inst.op) => _ = written.insert(Place::NewField(field)),
                op if fills_own(body, op) => {}
                op => each_written(ast, body, op, ast.funcs[func].library, |place| _ = written.insert(place))?,
            }
        }
    }
    Some(written)
}

/// Whether it stores into what its own function has made, which nothing can have read before that was called.
pub fn fills_own(body: &Body, op: Op) -> bool {
    op.store().is_some_and(|(parent, _)| matches!(body.code[parent].op, Op::New(..) | Op::List(_) | Op::Zeros(_)))
}

/// Of an instruction that is no call by name. None if it may write anything.
fn each_written(ast: &Ast, body: &Body, op: Op, in_library: bool, mut visit: impl FnMut(Place)) -> Option<()> {
    let mut elements = |ty: TypeId, in_library: bool| {
        [Place::Elements(ty)].into_iter().chain(in_library.then_some(Place::TableElements(ty))).for_each(&mut visit);
        ast.element(ty).map(drop)
    };
    match op {
        Op::SetGlobal(global, _) => visit(Place::Global(global)),
        Op::SetField(_, field, _) => visit(Place::Field(field)),
        Op::New(shape, _) => ast.shapes[shape].fields.ids().map(Place::NewField).for_each(visit),
        Op::SetHas(..) => visit(Place::Entities),
        Op::SetIndex(list, ..) | Op::Push { list, .. } | Op::Truncate(list, _) => {
            elements(body.type_of(list), in_library)?
        }
        Op::CallNative(native, _) => {
            let native = &ast.natives[native];
            let family = ast.name(native.symbol).strip_prefix("fence_").and_then(|rest| rest.split('_').next());
            match native.effect {
                Effect::Pure | Effect::Reads | Effect::Stops => {}
                Effect::Writes if native.drafts => {}
                Effect::Writes if native.local || family.is_some_and(|family| HARMLESS_NATIVES.contains(&family)) => {
                    objects_given(ast, native).try_for_each(|ty| elements(ty, true))?;
                    [Place::Runtime]
                        .into_iter()
                        .chain((family == Some("entity")).then_some(Place::Entities))
                        .for_each(visit);
                }
                Effect::Writes | Effect::Collects | Effect::Marks | Effect::Reenters => return None,
            }
        }
        Op::CallValue(_) => return None,
        _ => {}
    }
    Some(())
}

pub fn objects_given<'a>(ast: &'a Ast, native: &Native) -> impl Iterator<Item = TypeId> + use<'a> {
    ast.type_list(native.params).iter().copied().filter(|&ty| ty != TypeId::STRING && ast.is_reference(ty))
}
