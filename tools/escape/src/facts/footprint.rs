//! The storage that some code may read or write, its callees included. Storage is told apart by field and by type.

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::Subject;

/// How many functions are searched under one call.
const MOST_CALLEES: usize = 128;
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
    /// What natives keep.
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
fn fills_own(body: &Body, op: Op) -> bool {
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

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// A few loads and sums, which LLVM takes out of a loop by itself.
    #[default]
    Slight,
    /// It looks a key up in a table.
    Lookup,
    /// It loops, recurs, makes a string or calls the runtime.
    Search,
}

#[derive(Clone, Copy, Default)]
pub struct Made {
    text: bool,
    objects: bool,
}

impl Made {
    /// Whether a value of this type may be, or hold, something that was made.
    pub fn may_be(self, ast: &Ast, ty: TypeId) -> bool {
        if ty == TypeId::STRING { self.text } else { self.objects && ast.is_reference(ty) }
    }
}

/// What some code reads, but for its variables.
#[derive(Default)]
pub struct Reads {
    pub places: FxHashSet<Place>,
    pub cost: Cost,
    pub made: Made,
    /// Each with whether a table's method led there.
    searched: FxHashSet<(FuncId, bool)>,
}

impl Reads {
    /// None if the instructions do more than read and make things, or read what may change unseen.
    pub fn of(subject: &Subject, body: &Body, code: impl IntoIterator<Item = Op>) -> Option<Self> {
        let mut reads = Self::default();
        code.into_iter().try_for_each(|op| reads.add(subject, body, op, false))?;
        Some(reads)
    }

    fn add(&mut self, subject: &Subject, body: &Body, op: Op, in_table: bool) -> Option<()> {
        let ast = subject.ast;
        self.made.text |= ast.writes_draft(op);
        self.made.objects |= ast.is_site(op) && !ast.writes_draft(op);
        let searches = match op {
            Op::Call(callee, _) => subject.plan.funcs[callee].recursive,
            Op::CallNative(native, _) => ast.natives[native].effect == Effect::Reads || ast.writes_draft(op),
            _ => op.loops() || ast.writes_draft(op),
        };
        self.cost = self.cost.max(if in_table {
            Cost::Lookup
        } else if searches {
            Cost::Search
        } else {
            Cost::Slight
        });
        match op {
            Op::GetGlobal(global) => _ = self.places.insert(Place::Global(global)),
            Op::Field(object, field) => {
                let is_in_row = ast.columns.rows.iter().any(|column| column.shape == ast.fields[field].shape);
                self.places.extend(is_in_row.then_some(Place::Entities));
                self.read(subject, body.type_of(object), Place::Field(field))?
            }
            Op::Len(of) | Op::Index(of, _) | Op::View(of, ..) => {
                self.read_elements(subject, body.type_of(of), in_table)?
            }
            Op::Row(..) | Op::Has(..) | Op::Query(_) => _ = self.places.insert(Place::Entities),
            // Pointers are compared by what they point at.
            Op::Binary(_, a, _) if body.type_of(a) == TypeId::POINTER => return None,
            Op::Call(callee, _) => self.add_call(subject, callee, in_table || is_table_method(ast, callee))?,
            Op::CallNative(native, _) => self.add_native(subject, &ast.natives[native])?,
            Op::New(..) | Op::List(_) | Op::Zeros(_) | Op::Text { .. } | Op::Substring(..) | Op::Loop => {}
            _ => (op.stays_local() || fills_own(body, op)).then_some(())?,
        }
        Some(())
    }

    fn add_call(&mut self, subject: &Subject, callee: FuncId, in_table: bool) -> Option<()> {
        let (body, is_new) = (&subject.ast.bodies[callee], self.searched.insert((callee, in_table)));
        (self.searched.len() <= MOST_CALLEES).then_some(())?;
        body.code.rows.iter().take_while(|_| is_new).try_for_each(|inst| self.add(subject, body, inst.op, in_table))
    }

    fn add_native(&mut self, subject: &Subject, native: &Native) -> Option<()> {
        match native.effect {
            Effect::Stops => return Some(()),
            _ if native.allocates => native.drafts.then_some(())?,
            // What it gives may be the runtime's own slice.
            Effect::Pure => self.places.extend(subject.ast.is_reference(native.result).then_some(Place::Runtime)),
            Effect::Reads => {
                self.places.extend([Place::Runtime, Place::Entities].into_iter().filter(|_| !native.local))
            }
            _ => return None,
        }
        objects_given(subject.ast, native).try_for_each(|ty| self.read_elements(subject, ty, false))
    }

    fn read_elements(&mut self, subject: &Subject, ty: TypeId, in_table: bool) -> Option<()> {
        if ty == TypeId::STRING {
            return Some(());
        }
        subject.ast.element(ty)?;
        self.read(subject, ty, if in_table { Place::TableElements(ty) } else { Place::Elements(ty) })
    }

    fn read(&mut self, subject: &Subject, object: TypeId, place: Place) -> Option<()> {
        let usage = subject.survey.types[object];
        self.places.insert(place);
        (!usage.loose && !usage.raw && !usage.shown_to_c).then_some(())
    }
}

fn objects_given<'a>(ast: &'a Ast, native: &Native) -> impl Iterator<Item = TypeId> + use<'a> {
    ast.type_list(native.params).iter().copied().filter(|&ty| ty != TypeId::STRING && ast.is_reference(ty))
}

fn is_table_method(ast: &Ast, func: FuncId) -> bool {
    let is_table = |shape: &Shape| matches!(ast.name(shape.name).split('<').next(), Some("Dict" | "HashMap"));
    ast.funcs[func].inlining == Inlining::Wanted
        && ast.params(func).first().is_some_and(|first| ast.shapes_of(first.ty).iter().any(is_table))
}
