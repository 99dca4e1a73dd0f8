//! Tells which code only reads and makes things, and what it reads.

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::Subject;
use super::writes::{MOST_CALLEES, Place, fills_own, objects_given};

pub struct Readers<'a> {
    subject: &'a Subject<'a>,
    /// None for a function that does more.
    known: FxHashMap<FuncId, Option<(Cost, Made)>>,
}

impl<'a> Readers<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Self { subject, known: FxHashMap::default() }
    }

    pub fn of(&mut self, func: FuncId) -> Option<(Cost, Made)> {
        *self.known.entry(func).or_insert_with(|| {
            let mut reads = Reads::default();
            reads.add_call(self.subject, func, false).map(|()| (reads.cost, reads.made))
        })
    }

    /// Whether it changes nothing, and makes nothing but strings.
    pub fn only_reads(&mut self, func: FuncId) -> bool {
        self.of(func).is_some_and(|(_, made)| !made.objects)
    }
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

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Made {
    text: bool,
    objects: bool,
}

impl Made {
    /// Whether a value of this type may be, or hold, something that was made.
    pub fn may_be(self, ast: &Ast, ty: TypeId) -> bool {
        self.text && matches!(ty, TypeId::STRING | TypeId::POINTER)
            || self.objects && ty != TypeId::STRING && ast.is_reference(ty)
    }
}

/// What some code reads, but for its variables.
#[derive(Default)]
pub struct Reads {
    pub places: FxHashSet<Place>,
    /// A native may also read any other place, as `Map.is_solid` does the cells and a component.
    pub has_more: bool,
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
            Op::Call(callee, _) => self.add_call(subject, callee, in_table)?,
            Op::CallNative(native, _) => self.add_native(subject, &ast.natives[native])?,
            Op::New(..) | Op::List(_) | Op::Zeros(_) | Op::Text { .. } | Op::Substring(..) | Op::Loop => {}
            _ => (op.stays_local() || fills_own(body, op)).then_some(())?,
        }
        Some(())
    }

    fn add_call(&mut self, subject: &Subject, callee: FuncId, in_table: bool) -> Option<()> {
        let in_table = in_table || is_table_method(subject.ast, callee);
        self.cost = self.cost.max(if subject.plan.funcs[callee].recursive { Cost::Search } else { Cost::Slight });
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
            Effect::Reads => self.has_more |= !native.local,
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
        (matches!(place, Place::TableElements(_)) || !usage.loose && !usage.raw).then_some(())
    }
}

fn is_table_method(ast: &Ast, func: FuncId) -> bool {
    let is_table = |shape: &Shape| matches!(ast.name(shape.name).split('<').next(), Some("Dict" | "HashMap"));
    ast.funcs[func].inlining == Inlining::Wanted
        && ast.params(func).first().is_some_and(|first| ast.shapes_of(first.ty).iter().any(is_table))
}
