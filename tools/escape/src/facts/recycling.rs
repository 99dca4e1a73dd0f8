//! `recycling`: finds the stores like `body.pos = add(body.pos, step)`, which can write over the record that they replace.
//!
//! This is for *flat* records, which hold no reference. Such a store has its new record made on the stack. It copies that
//! over the old one if the old one is `OWNED`, and otherwise into a new block that it marks so.
//!
//! Invariant: when a store runs, only its field refers to an `OWNED` record there. So a load of the field takes the mark
//! away, unless what it gives is stored nowhere and is dead before any such store. To the fence, a variable
//! that holds a record while a frame ends is one more place where that record is stored.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::placement::{Home, Use};
use fence_schema::table::Table;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::ownership::{Followed, Ownership, bit};
use super::subject::Subject;
use super::survey::Survey;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, survey, .. } = *subject;
    if ast.raw_memory || survey.counts_allocations {
        return;
    }
    let load_may_share = |ty: TypeId| survey.loads_games && survey.types[ty].in_global;
    let is_flat = |(ty, &row): (TypeId, &Type)| {
        matches!(row, Type::Record(shape) if !ast.holds_references(shape))
            && !ast.is_state(ty)
            && !survey.types[ty].shown_to_c
            && !load_may_share(ty)
    };
    let mut flat: Table<TypeId, bool> = ast.types.iter().map(is_flat).collect();
    // A row has no header.
    let components = ast.columns.rows.iter().filter_map(|column| column.shape.some());
    components.for_each(|shape| flat[ast.shapes[shape].ty] = false);
    let (ownership, (fields, found)) =
        (Ownership::new(subject, Followed { types: flat, lists_copy: false }), Default::default());
    let mut search = Search { subject, ast, survey, ownership, fields, found };
    survey.funcs.iter().for_each(|&func| search.find_stores(func));
    if !search.fields.is_empty() {
        let recycled = search.recycled_by_each();
        survey.funcs.iter().for_each(|&func| search.find_loads(func, &recycled));
    }
    search.found.into_iter().for_each(|((func, at), fact)| facts.note(func, at, fact));
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    ast: &'a Ast,
    survey: &'a Survey,
    ownership: Ownership<'a>,
    /// The fields that some store recycles. A place here is a bit in a mask of fields.
    fields: IndexSet<FieldId>,
    found: FxHashMap<(FuncId, Value), Fact>,
}

impl Search<'_> {
    fn find_stores(&mut self, func: FuncId) {
        let (ast, body) = (self.ast, &self.ast.bodies[func]);
        let stores = body.code.iter().filter_map(|(at, inst)| {
            let Op::SetField(parent, field, value) = inst.op else { return None };
            // A state's field is one record, which is not worth it. A new parent has none to replace.
            let (ty, is_new) = (body.type_of(parent), matches!(body.code[parent].op, Op::New(..)));
            let suits = self.ownership.follows(body.type_of(value))
                && !is_new
                && !ast.is_state(ty)
                && !self.survey.types[ty].copied;
            suits.then_some((at, field, value))
        });
        let stores: Vec<_> = stores.collect();
        if stores.is_empty() || !self.ownership.has_plain_sites(func) {
            return;
        }
        let aliases = self.ownership.aliases(func);
        for (at, field, value) in stores {
            let (class, nesting) = (aliases.class(value), self.subject.nesting(func));
            let is_alone = class.is_made_here() && class.shares == 1;
            if !is_alone || class.last != at.get() {
                continue;
            }
            let makers = self.ownership.makers(func, &aliases, value);
            let made = || makers.iter().copied();
            let can_draft =
                |own: &Use| matches!(own.home, Home::Heap | Home::Caller(_)) && nesting.same_turn(own.inst, at);
            if let Some(first) = made().next().filter(|_| made().all(can_draft)) {
                self.found.extend(made().map(|own| ((func, own.inst), Fact::Drafts)));
                self.found.insert((func, at), Fact::Recycles(first.home));
                self.fields.insert(field);
            }
        }
    }

    /// The fields that an instruction may recycle, given those of each function.
    fn recycled_by(&self, func: FuncId, at: Value, each: &Table<FuncId, u64>) -> u64 {
        match self.ast.bodies[func].code[at].op {
            Op::SetField(_, field, _) if self.found.contains_key(&(func, at)) => {
                self.fields.get_index_of(&field).map_or(0, bit)
            }
            Op::Call(callee, _) => each[callee],
            Op::CallValue(_) => u64::MAX,
            Op::CallNative(native, _) if self.ast.natives[native].effect == Effect::Reenters => u64::MAX,
            _ => 0,
        }
    }

    fn recycled_by_each(&self) -> Table<FuncId, u64> {
        let mut each: Table<FuncId, u64> = vec![0; self.ast.funcs.len()].into();
        for (func, body) in self.subject.bodies() {
            each[func] = body.code.ids().fold(0, |fields, at| fields | self.recycled_by(func, at, &each));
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

    fn find_loads(&mut self, func: FuncId, each: &Table<FuncId, u64>) {
        let body = &self.ast.bodies[func];
        let loads = body.code.iter().filter_map(|(at, inst)| match inst.op {
            Op::Field(_, field) => Some((at, bit(self.fields.get_index_of(&field)?))),
            _ => None,
        });
        let loads: Vec<_> = loads.collect();
        if loads.is_empty() {
            return;
        }
        let aliases = self.ownership.aliases(func);
        let dangers = body.code.ids().map(|at: Value| (at.get(), self.recycled_by(func, at, each)));
        let dangers: Vec<_> = dangers.filter(|&(_, fields)| fields != 0).collect();
        for (at, field) in loads {
            let class = aliases.class(at);
            let later = &dangers[dangers.partition_point(|&(danger, _)| danger < class.first)..];
            let mut within = later.iter().take_while(|&&(danger, _)| danger <= class.last);
            if class.shares > 0 || class.is_returned || within.any(|&(_, fields)| fields & field != 0) {
                self.found.insert((func, at), Fact::Disowns);
            }
        }
    }
}
