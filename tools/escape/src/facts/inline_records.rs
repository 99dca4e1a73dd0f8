//! `inline_records`: finds the small records and tagged enums that their slices can hold in place of references to them.
//!
//! A push then copies a record that was made on the stack, header and all, and an index gives the address of that copy.
//! Nothing can tell, as long as these hold:
//!
//! - No slice of the type is on the heap, where the fence would count its bytes and a saved game would hold it.
//! - Such a slice is only pushed onto. So an element never changes, and stays where it was when the slice grows.
//! - No record of the type is compared, or is changed once it is set up.
//! - Nothing else keeps what is pushed, and nothing keeps an element, which lasts no longer than its slice.

use fence_schema::analysis::Cells;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_INLINE_FIELDS, ProgramFacts};
use fence_schema::placement::{Home, Use};
use fence_schema::table::{Id, Table};

use super::newborn::Newborn;
use super::ownership::{Aliases, Followed, Ownership};
use super::subject::Subject;

/// How far after `new` a field may be set, in instructions.
const MOST_SETTING_UP: usize = 200;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let mut inlined = candidates(subject, facts);
    if !inlined.rows.contains(&true) {
        return;
    }
    let mut users = Vec::new();
    for (func, body) in subject.bodies() {
        users.extend(rule_out_by_instruction(subject, func, body, &mut inlined).then_some(func));
    }
    let mut ownership = Ownership::new(subject, Followed { types: inlined.clone(), lists_copy: true });
    let mut drafts = Vec::new();
    for func in users {
        Flows { subject, func, aliases: ownership.aliases(func), ownership: &ownership }
            .check(&mut inlined, &mut drafts);
    }
    drafts.sort_unstable();
    drafts.dedup();
    for (func, at) in drafts {
        let ty = subject.ast.bodies[func].type_of(at);
        if inlined[ty] {
            facts.types[ty].inlined = true;
            facts.note(func, at, Fact::Inlined);
        }
    }
}

/// The element types that are small and never null, and whose slices stay off the heap.
fn candidates(Subject { ast, survey, .. }: &Subject, facts: &ProgramFacts) -> Table<TypeId, bool> {
    let (cells, mut inlined) = (Cells::new(ast), Table::filled(ast.types.len(), false));
    // Workers are given slices of references.
    for list in ast.types.ids().filter(|_| facts.batches.is_empty() && !survey.counts_allocations) {
        let Some(element) = ast.element(list) else { continue };
        let is_small = |shape: &Shape| shape.fields.count() <= MAX_INLINE_FIELDS && shape.kind != ShapeKind::State;
        inlined[element] = matches!(ast.shapes_of(element), shapes @ [_, ..] if shapes.iter().all(is_small))
            && facts.never_null.get(cells.given_by(list)) == Some(&true)
            && !(survey.types[list].on_heap || survey.types[element].shown_to_c || ast.may_be_capped(list));
    }
    inlined
}

/// Rules out the types that the function uses in another way, and says whether it fills or reads a slice of the rest.
fn rule_out_by_instruction(subject: &Subject, func: FuncId, body: &Body, inlined: &mut Table<TypeId, bool>) -> bool {
    let (ast, mut is_user) = (subject.ast, false);
    let is_null = |value: Value| matches!(body.code[value].op, Op::Const(..));
    for (at, inst) in body.code.iter() {
        let mut rule_out =
            |value: Value| inlined[ast.element(body.type_of(value)).unwrap_or(body.type_of(value))] = false;
        match inst.op {
            Op::SetIndex(list, ..) | Op::Truncate(list, _) | Op::View(list, ..) | Op::Keep(list) => rule_out(list),
            Op::Binary(_, a, b) if ast.element(body.type_of(a)).is_none() && !is_null(a) && !is_null(b) => rule_out(a),
            Op::CallNative(_, args) => body.values(args).iter().copied().chain([at]).for_each(rule_out),
            Op::SetField(record, ..) => {
                let ty = body.type_of(record);
                inlined[ty] = inlined[ty] && sets_up(subject, func, record, at);
            }
            Op::Index(..) => is_user |= inlined[inst.ty],
            Op::Push { item, .. } => is_user |= inlined[body.type_of(item)],
            Op::List(_) => is_user |= ast.element(inst.ty).is_some_and(|element| inlined[element]),
            _ => {}
        }
    }
    is_user
}

/// Whether the record is new, and has gone nowhere before this store.
fn sets_up(subject: &Subject, func: FuncId, record: Value, store: Value) -> bool {
    let body = &subject.ast.bodies[func];
    let mut newborn = Newborn::new(body, record);
    let between = &body.code.rows[record.index() + 1..=store.index()];
    let stays = |inst: &Inst| match inst.op {
        Op::SetField(_, _, value) => value != record,
        Op::Field(..) => true,
        op => newborn.is_hidden_from(op),
    };
    matches!(body.code[record].op, Op::New(..))
        && subject.nesting(func).same_turn(record, store)
        && between.len() <= MOST_SETTING_UP
        && between.iter().all(stays)
}

/// What goes into slices in one function, and what comes out of them.
struct Flows<'a> {
    subject: &'a Subject<'a>,
    ownership: &'a Ownership<'a>,
    func: FuncId,
    aliases: Aliases,
}

impl Flows<'_> {
    /// Adds to `drafts` what makes each record that is pushed.
    fn check(&self, inlined: &mut Table<TypeId, bool>, drafts: &mut Vec<(FuncId, Value)>) {
        let body = &self.subject.ast.bodies[self.func];
        let reuses_room = self.subject.plan.uses_of(self.func).iter().any(|own| self.is_room_of_a_turn(own));
        for (at, inst) in body.code.iter() {
            let items = match &inst.op {
                Op::Push { item, .. } => std::slice::from_ref(item),
                Op::List(items) => body.values(*items),
                _ => &[],
            };
            for &item in items {
                let ty = body.type_of(item);
                if inlined[ty] && !matches!(body.code[item].op, Op::Index(..)) {
                    let makers = self.ownership.makers(self.func, &self.aliases, item);
                    inlined[ty] = self.can_be_drafted(item);
                    drafts.extend(makers.iter().map(|own| (self.func, own.inst)));
                }
            }
            if matches!(inst.op, Op::Index(..)) && inlined[inst.ty] {
                let class = self.aliases.class(at);
                inlined[inst.ty] = class.shares == 0 && !class.is_returned && !(class.is_assigned && reuses_room);
            }
        }
    }

    /// Copying a variant takes its size, which only its `new` tells.
    fn can_be_drafted(&self, item: Value) -> bool {
        let (ast, class) = (self.subject.ast, self.aliases.class(item));
        let Inst { op, ty, .. } = ast.bodies[self.func].code[item];
        let has_known_size = matches!(op, Op::New(..)) || matches!(ast.types[ty], Type::Record(_));
        has_known_size && class.is_made_here() && class.shares == 0 && !class.is_assigned
    }

    /// Whether it may be a slice whose stack the next turn of a loop writes over.
    fn is_room_of_a_turn(&self, own: &Use) -> bool {
        let Subject { ast, plan, .. } = self.subject;
        let (body, in_loop) = (&ast.bodies[self.func], self.subject.nesting(self.func)[own.inst].turn != Value::NONE);
        let outlet = plan.outlets_of(body, body.code[own.inst].op).get(usize::from(own.outlet));
        let made = outlet.map_or(body.type_of(own.inst), |outlet| outlet.ty);
        own.home == Home::Stack && in_loop && ast.element(made).is_some()
    }
}
