//! `recycling`: finds the stores like `body.pos = add(body.pos, step)`, which can write over the record that they replace.
//!
//! Such a store has its new record, or variant, made on the stack. It copies that over the old one if the old one is
//! `OWNED` and from the same line, and otherwise into a new block that it marks so. In the same way
//! `log.text += line` writes onto the end of an `OWNED_TEXT` string, while its block has room.
//!
//! Invariant: only its *slot*, a field or an element, refers to an `OWNED` record that a store writes over. So a load of
//! the slot takes the mark away, unless what it gives is stored nowhere, and each such store before its last use is near
//! enough to spare it. To the fence, a variable that holds a record while a frame ends is one more place where that
//! record is stored.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::placement::{Home, Use};
use fence_schema::table::{Id, Table};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::ownership::{Followed, Ownership, bit, is_constant};
use super::subject::Subject;
use super::survey::{Survey, Usage};

/// A store has code for each variant that it may be given.
const MOST_VARIANTS: usize = 12;
/// Each store that spares a record pays a comparison for it.
const MOST_SPARING_STORES: usize = 4;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, survey, .. } = *subject;
    if ast.raw_memory || survey.counts_allocations {
        return;
    }
    let mut types: Table<TypeId, bool> = ast.types.ids().map(|ty| may_be_written_over(subject, ty)).collect();
    // A row has no header, and a cap is set by the store that its field is given.
    let components = ast.columns.rows.iter().filter_map(|column| column.shape.some());
    let capped = ast.caps.iter().map(|cap| ast.fields[cap.field].shape);
    components.chain(capped).for_each(|shape| types[ast.shapes[shape].ty] = false);
    // Tables and states are set up once.
    let repeats = |&func: &FuncId| ast.funcs[func].role != Role::Once && !ast.funcs[func].hidden;
    let appends = |(_, body): (FuncId, &Body)| body.code.ids().any(|at| body.appended_by(at).is_some());
    types[TypeId::STRING] =
        !survey.c_strings && subject.bodies().filter(|&(func, _)| !ast.funcs[func].library).any(appends);
    let ownership = Ownership::new(subject, Followed { types, lists_copy: false });
    let (slots, stores, passed) = Default::default();
    let mut search = Search { subject, ast, survey, ownership, slots, stores, passed };
    survey.funcs.iter().copied().filter(repeats).for_each(|func| search.find_stores(func, facts));
    if !search.slots.is_empty() {
        let recycled = search.recycled_by_each();
        survey.funcs.iter().for_each(|&func| search.find_loads(func, &recycled, facts));
    }
}

fn may_be_written_over(Subject { ast, survey, .. }: &Subject, ty: TypeId) -> bool {
    let shapes = ast.shapes_of(ty);
    // The links of a chain or a tree are nearly always shared.
    let is_linked = |field: &Field| ast.element(field.ty).unwrap_or(field.ty) == ty;
    (1..=MOST_VARIANTS).contains(&shapes.iter().filter(|shape| shape.fields.count() > 0).count())
        && !shapes.iter().flat_map(|shape| ast.fields.run(shape.fields)).any(is_linked)
        && !(ast.is_state(ty) || is_exposed(survey, ty))
}

/// Whether something other than the program's code may give one, or what it holds, a second holder.
fn is_exposed(survey: &Survey, ty: TypeId) -> bool {
    let Usage { shown_to_c, sampled, in_global, .. } = survey.types[ty];
    shown_to_c || sampled || survey.loads_games && in_global
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Field(FieldId),
    /// Of any slice of this type.
    Element(TypeId),
}

impl Slot {
    /// The one that an instruction loads or replaces.
    fn of(body: &Body, op: Op) -> Option<Self> {
        match op {
            Op::Field(_, field) | Op::SetField(_, field, _) => Some(Self::Field(field)),
            Op::Index(list, _) | Op::SetIndex(list, ..) => Some(Self::Element(body.type_of(list))),
            _ => None,
        }
    }
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    ast: &'a Ast,
    survey: &'a Survey,
    ownership: Ownership<'a>,
    /// Those that some store recycles. A place here is a bit in a mask of slots.
    slots: IndexSet<Slot>,
    /// The bit of each store that recycles.
    stores: FxHashMap<(FuncId, Value), u64>,
    /// The store that each of these loads may be given to, as in `unit.mood = next(unit.mood)`.
    passed: FxHashMap<(FuncId, Value), Value>,
}

impl Search<'_> {
    fn find_stores(&mut self, func: FuncId, facts: &mut ProgramFacts) {
        let (body, has_plain_sites) = (&self.ast.bodies[func], self.ownership.has_plain_sites(func));
        let stores = body.code.iter().filter_map(|(at, inst)| {
            let (slot, (parent, value)) = (Slot::of(body, inst.op)?, inst.op.store()?);
            // A copy or a view is a second slot for the same record.
            let ty = body.type_of(parent);
            let Usage { copied, viewed, .. } = self.survey.types[ty];
            let suits = match body.type_of(value) {
                TypeId::STRING => body.appended_by(at).is_some() && !is_exposed(self.survey, ty),
                // A new parent has no record to replace.
                _ => has_plain_sites && !matches!(body.code[parent].op, Op::New(..)),
            };
            (suits && self.ownership.follows(body.type_of(value)) && !(copied || viewed)).then_some((at, slot, value))
        });
        let stores: Vec<_> = stores.collect();
        if stores.is_empty() || self.ast.funcs[func].library {
            return;
        }
        let aliases = self.ownership.aliases(func);
        for (at, slot, value) in stores {
            let class = aliases.class(value);
            if body.type_of(value) == TypeId::STRING {
                if class.shares == 1 && class.last == at.get() && class.first == value.get() {
                    facts.note(func, value, Fact::Extends);
                    self.stores.insert((func, at), bit(self.slots.insert_full(slot).0));
                }
                continue;
            }
            let is_load = |first: &Value| matches!(body.code[*first].op, Op::Field(..) | Op::Index(..));
            let load =
                (class.foreigners == 1 && class.params == 0).then(|| Value::new(class.first as usize)).filter(is_load);
            let is_alone = (class.is_made_here() || load.is_some() && !class.is_returned) && class.shares == 1;
            if !is_alone || class.last != at.get() {
                continue;
            }
            let mut makers = self.ownership.makers(func, &aliases, value);
            makers.retain(|own| !is_constant(self.ast, body, own));
            let Some(home) = self.home_of_drafts(func, at, &makers) else { continue };
            facts.note(func, at, Fact::Recycles(home));
            makers.dedup_by_key(|own| own.inst);
            makers.iter().for_each(|own| facts.note(func, own.inst, Fact::Drafts));
            self.stores.insert((func, at), bit(self.slots.insert_full(slot).0));
            if let Some(load) = load {
                facts.note(func, at, Fact::MayStoreOld(load));
                self.passed.insert((func, load), at);
            }
        }
    }

    /// Where the block goes that a store makes for any of these, if they can all be drafts.
    fn home_of_drafts(&self, func: FuncId, store: Value, makers: &[&Use]) -> Option<Home> {
        let (first, nesting) = (makers.first()?, self.subject.nesting(func));
        let shapes = self.ast.shapes_of(self.ast.bodies[func].type_of(first.inst));
        let mut fields = shapes.iter().flat_map(|shape| self.ast.fields.run(shape.fields));
        // What a record holds was placed to suit that record's own home.
        let is_flat = !fields.any(|field| self.ast.is_reference(field.ty));
        let can_draft = |own: &&Use| {
            matches!(own.home, Home::Heap | Home::Caller(_))
                && (is_flat || own.home == first.home)
                && nesting.same_turn(own.inst, store)
        };
        makers.iter().all(can_draft).then_some(first.home)
    }

    /// The slots that an instruction may recycle, given those of each function.
    fn recycled_by(&self, func: FuncId, at: Value, each: &Table<FuncId, u64>) -> u64 {
        match self.ast.bodies[func].code[at].op {
            Op::SetField(..) | Op::SetIndex(..) => self.stores.get(&(func, at)).copied().unwrap_or(0),
            Op::Call(callee, _) => each[callee],
            Op::CallValue(_) => u64::MAX,
            Op::CallNative(native, _) if self.ast.natives[native].effect == Effect::Reenters => u64::MAX,
            _ => 0,
        }
    }

    fn recycled_by_each(&self) -> Table<FuncId, u64> {
        let mut each: Table<FuncId, u64> = vec![0; self.ast.funcs.len()].into();
        for (func, body) in self.subject.bodies() {
            each[func] = body.code.ids().fold(0, |slots, at| slots | self.recycled_by(func, at, &each));
        }
        let mut pending = self.survey.funcs.clone();
        while let Some(func) = pending.pop() {
            for caller in self.subject.calls.direct_callers(func) {
                let both = each[caller] | each[func];
                pending.extend((std::mem::replace(&mut each[caller], both) != both).then_some(caller));
            }
        }
        each
    }

    fn find_loads(&mut self, func: FuncId, each: &Table<FuncId, u64>, facts: &mut ProgramFacts) {
        let body = &self.ast.bodies[func];
        let loads = body.code.iter().filter(|(_, inst)| self.ownership.follows(inst.ty));
        let loads = loads.filter_map(|(at, inst)| Some((at, bit(self.slots.get_index_of(&Slot::of(body, inst.op)?)?))));
        let loads: Vec<_> = loads.collect();
        if loads.is_empty() {
            return;
        }
        let (aliases, nesting) = (self.ownership.aliases(func), self.subject.nesting(func));
        let dangers = body.code.ids().map(|at: Value| (at, self.recycled_by(func, at, each)));
        let dangers: Vec<_> = dangers.filter(|&(_, slots)| slots != 0).collect();
        for (at, slot) in loads {
            let class = aliases.class(at);
            let later = &dangers[dangers.partition_point(|&(danger, _)| danger.get() < class.first)..];
            let within = later.iter().take_while(|&&(danger, _)| danger.get() <= class.last);
            // A store that may be given the record is its last use, and takes the mark away itself if it must.
            let taker = self.passed.get(&(func, at));
            let within =
                within.filter(|(danger, slots)| slots & slot != 0 && Some(danger) != taker).map(|danger| danger.0);
            // Then the load's value is in scope at each store, and is the only record from it that is still in use.
            let has_one_value = class.first == at.get();
            let within = within.filter(|&danger| !has_one_value || aliases.is_used_from(body, nesting, at, danger));
            let within: Vec<_> = within.take(MOST_SPARING_STORES + 1).collect();
            let is_record = body.type_of(at) != TypeId::STRING;
            let can_spare = |store: &Value| has_one_value && is_record && self.stores.contains_key(&(func, *store));
            let is_spared = within.len() <= MOST_SPARING_STORES && within.iter().all(can_spare);
            if class.shares == u32::from(taker.is_some()) && !class.is_returned && is_spared {
                within.into_iter().for_each(|store| facts.note(func, store, Fact::Spares(at)));
            } else {
                facts.note(func, at, Fact::Disowns);
            }
        }
    }
}
