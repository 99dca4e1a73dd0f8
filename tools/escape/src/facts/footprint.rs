//! The storage that some code may read or write, its callees included. Storage is told apart by field and by type.

use fence_schema::ast::*;
use rustc_hash::FxHashSet;

use super::subject::Subject;

/// How many functions are searched for one footprint.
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
    /// Those of any slice of this type, and its length.
    Elements(TypeId),
    /// The same for a private slice of a table, which only the library writes.
    TableElements(TypeId),
    /// Which entities there are, and what each has. A native that changes that may also clear their rows.
    Entities,
    /// What natives keep.
    Runtime,
}

#[derive(Default)]
pub struct Footprint {
    pub places: FxHashSet<Place>,
    /// What it makes as it reads.
    makes_text: bool,
    makes_objects: bool,
    /// As it reads, it loops, recurs, makes a string or calls the runtime.
    pub is_dear: bool,
    /// Each with whether a table's method led there.
    searched: FxHashSet<(FuncId, bool)>,
}

impl Footprint {
    /// None if these instructions may write anything.
    pub fn written_by(ast: &Ast, body: &Body, code: &[Inst]) -> Option<Self> {
        let mut written = Self::default();
        code.iter().try_for_each(|inst| written.add_writes(ast, body, inst.op, false))?;
        Some(written)
    }

    pub fn meets(&self, places: &FxHashSet<Place>) -> bool {
        !self.places.is_disjoint(places)
    }

    /// Whether a value of this type may be, or hold, something that was made.
    pub fn may_make(&self, ast: &Ast, ty: TypeId) -> bool {
        if ty == TypeId::STRING { self.makes_text } else { self.makes_objects && ast.is_reference(ty) }
    }

    fn add_writes(&mut self, ast: &Ast, body: &Body, op: Op, in_library: bool) -> Option<()> {
        match op {
            Op::SetGlobal(global, _) => self.add(Place::Global(global)),
            Op::SetField(_, field, _) => self.add(Place::Field(field)),
            Op::SetHas(..) => self.add(Place::Entities),
            Op::SetIndex(list, ..) | Op::Push { list, .. } | Op::Truncate(list, _) => {
                self.write_elements(ast, body.type_of(list), in_library)
            }
            Op::Call(callee, _) => {
                let (body, in_library) = (&ast.bodies[callee], ast.funcs[callee].library);
                self.code_of(body, (callee, false))?.try_for_each(|op| self.add_writes(ast, body, op, in_library))
            }
            Op::CallNative(native, _) => self.add_native_writes(ast, &ast.natives[native]),
            Op::CallValue(_) => None,
            _ => Some(()),
        }
    }

    fn add_native_writes(&mut self, ast: &Ast, native: &Native) -> Option<()> {
        let family = ast.name(native.symbol).strip_prefix("fence_").and_then(|rest| rest.split('_').next());
        match native.effect {
            Effect::Pure | Effect::Reads | Effect::Stops => Some(()),
            Effect::Writes if native.drafts => Some(()),
            Effect::Writes if native.local || family.is_some_and(|family| HARMLESS_NATIVES.contains(&family)) => {
                self.places
                    .extend([Place::Runtime].into_iter().chain((family == Some("entity")).then_some(Place::Entities)));
                objects_given(ast, native).try_for_each(|ty| self.write_elements(ast, ty, true))
            }
            Effect::Writes | Effect::Collects | Effect::Marks | Effect::Reenters => None,
        }
    }

    fn write_elements(&mut self, ast: &Ast, ty: TypeId, in_library: bool) -> Option<()> {
        ast.element(ty)?;
        self.places.extend(in_library.then_some(Place::TableElements(ty)));
        self.add(Place::Elements(ty))
    }

    /// None if the instruction does more than read and make things, or reads what may change unseen. Variables are left out.
    pub fn add_reads(&mut self, subject: &Subject, body: &Body, op: Op, in_table: bool) -> Option<()> {
        let ast = subject.ast;
        self.makes_text |= ast.writes_draft(op);
        self.makes_objects |= ast.is_site(op) && !ast.writes_draft(op);
        self.is_dear |= op.loops() || ast.writes_draft(op);
        match op {
            Op::GetGlobal(global) => self.add(Place::Global(global)),
            Op::Field(object, field) => {
                let is_in_row = ast.columns.rows.iter().any(|column| column.shape == ast.fields[field].shape);
                self.places.extend(is_in_row.then_some(Place::Entities));
                self.read(subject, body.type_of(object), Place::Field(field))
            }
            Op::Len(of) | Op::Index(of, _) | Op::View(of, ..) => {
                self.read_elements(subject, body.type_of(of), in_table)
            }
            Op::Row(..) | Op::Has(..) | Op::Query(_) => self.add(Place::Entities),
            // Pointers are compared by what they point at.
            Op::Binary(_, a, _) => (body.type_of(a) != TypeId::POINTER).then_some(()),
            Op::Call(callee, _) => {
                let (body, in_table) = (&ast.bodies[callee], in_table || is_table_method(ast, callee));
                self.is_dear |= subject.plan.funcs[callee].recursive;
                self.code_of(body, (callee, in_table))?.try_for_each(|op| self.add_reads(subject, body, op, in_table))
            }
            Op::CallNative(native, _) => self.add_native_reads(subject, &ast.natives[native]),
            Op::New(..) | Op::List(_) | Op::Text { .. } | Op::Substring(..) => Some(()),
            _ => (op.stays_local() || op.loops()).then_some(()),
        }
    }

    fn add_native_reads(&mut self, subject: &Subject, native: &Native) -> Option<()> {
        match native.effect {
            Effect::Stops => return Some(()),
            // What it gives may be the runtime's own slice.
            Effect::Pure => self.places.extend(subject.ast.is_reference(native.result).then_some(Place::Runtime)),
            Effect::Reads if !native.local && !native.allocates => {
                self.places.extend([Place::Runtime, Place::Entities])
            }
            Effect::Reads if !native.allocates => {}
            _ => native.drafts.then_some(())?,
        }
        self.is_dear |= native.effect != Effect::Pure;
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
        self.add(place).filter(|_| !usage.loose && !usage.raw && !usage.shown_to_c)
    }

    fn add(&mut self, place: Place) -> Option<()> {
        self.places.insert(place);
        Some(())
    }

    /// What is still to be searched of a callee. None past the limit.
    fn code_of<'a>(&mut self, body: &'a Body, callee: (FuncId, bool)) -> Option<impl Iterator<Item = Op> + use<'a>> {
        let code = if self.searched.insert(callee) { &body.code.rows[..] } else { &[] };
        (self.searched.len() <= MOST_CALLEES).then(|| code.iter().map(|inst| inst.op))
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
