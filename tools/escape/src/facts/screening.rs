//! `screening`: finds what a query's turn tests of its own rows before it does anything, to test 64 entities at once.
//!
//! A screen only passes over entities, and the turn makes its tests again. It is worked out as a word begins, so after
//! an instruction that may change what it read, the rest of that word goes unscreened.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::formula::{Step, StepId, Term};
use fence_schema::table::{Id, Run, Table};
use rustc_hash::FxHashSet;

use super::formula::{Guesses, Path, Place, Unfolding};
use super::queries::queries;
use super::subject::Subject;

/// A screen runs for absent entities too, so it must be cheap.
const MOST_STEPS: usize = 40;
/// How many functions are searched for stores, under one instruction.
const MOST_CALLEES: usize = 64;
/// The natives that write nothing of the program's but what they are given. Those of `entity` tell queries themselves.
const HARMLESS_NATIVES: [&str; 9] =
    ["print", "screen", "sprite", "image", "font", "audio", "random", "input", "entity"];

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let sifts = Vec::from_iter(facts.notes.iter().copied().filter(|note| matches!(note.fact, Fact::Sifts { .. })));
    let of_literals = facts.instructions_with(|fact| fact == Fact::OfLiterals);
    for (func, body, query) in queries(subject).filter(|_| !subject.ast.raw_memory) {
        let screen_with = |guesses| {
            let mut unfolding = Unfolding::new(subject, func, query);
            unfolding.guesses = guesses;
            unfolding.given.push((query, unfolding.steps.counter()));
            for note in sifts.iter().filter(|note| (note.func, note.inst) == (func, query)) {
                let Fact::Sifts { has, present } = note.fact else { continue };
                unfolding.given.push((has, unfolding.steps.truth(present)));
            }
            screen(unfolding)
        };
        // Guesses lead further into the turn, which may make the screen too dear.
        let mut screens = [Some(Guesses::new(&of_literals)), None].into_iter().map_while(screen_with);
        let screen = screens.find(is_cheap);
        let Some(screen) = screen.filter(|_| !facts.funcs[func].outsized) else { continue };
        let reads = Reads::of(&screen);
        for at in (query.index() + 1..subject.nesting(func)[query].end.index()).map(Value::new) {
            if reads.are_changed_by(subject.ast, body, query, at) {
                facts.note(func, at, Fact::Stales(query));
            }
        }
        let steps = Run::append(&mut facts.steps, screen.rows);
        facts.note(func, query, Fact::Screens(steps));
    }
}

/// None if it would test no row.
fn screen(mut unfolding: Unfolding) -> Option<Table<StepId, Step>> {
    unfolding.pass(Path::default());
    let Unfolding { mut steps, exits, .. } = unfolding;
    let (loosened, yes) = (steps.loosened(), steps.truth(true));
    let loosen = |tests: &Vec<StepId>| tests.iter().map(|&test| loosened[test]).filter(|&test| test != yes).collect();
    let mut exits: Vec<Vec<StepId>> = exits.iter().map(loosen).collect();
    // An exit that has all the tests of another adds no entity.
    exits.sort_by_key(Vec::len);
    let (mut wanted, mut needed) = (steps.truth(false), Vec::<Vec<StepId>>::new());
    for tests in exits {
        if !needed.iter().any(|fewer| fewer.iter().all(|test| tests.contains(test))) {
            let is_taken = steps.all_of(&tests);
            wanted = steps.binary(Binary::Or, wanted, is_taken);
            needed.push(tests);
        }
    }
    steps.pure(Term::Wanted(wanted), TypeId::VOID);
    steps.finish().filter(|screen| screen.rows.iter().any(|step| step.varies && matches!(step.term, Term::Row(_))))
}

fn is_cheap(screen: &Table<StepId, Step>) -> bool {
    let varying = || screen.rows.iter().filter(|step| step.varies);
    let is_slow = |step: &Step| matches!(step.term, Term::Binary(Binary::Div | Binary::Rem, _, by) if !matches!(screen[by].term, Term::Const(..)));
    varying().count() <= MOST_STEPS && !varying().any(is_slow)
}

/// What a screen reads: of the turn's own rows, and of anything else.
#[derive(Default)]
struct Reads {
    own: FxHashSet<Place>,
    shared: FxHashSet<Place>,
}

impl Reads {
    fn of(screen: &Table<StepId, Step>) -> Self {
        let mut reads = Self::default();
        for step in &screen.rows {
            let place = match step.term {
                Term::Local(local) => Place::Local(local),
                Term::Global(global) => Place::Global(global),
                Term::Field(_, field) => Place::Field(field),
                Term::Len(list) => Place::Elements(screen[list].ty),
                _ => continue,
            };
            if step.varies { &mut reads.own } else { &mut reads.shared }.insert(place);
        }
        reads
    }

    /// Whether an instruction of the turn may change what the screen gave for a later entity.
    fn are_changed_by(&self, ast: &Ast, body: &Body, query: Value, at: Value) -> bool {
        match body.code[at].op {
            Op::Set(local, _) => self.shared.contains(&Place::Local(local)),
            Op::SetField(row, field, _) if matches!(body.code[row].op, Op::Row(_, entity) if entity == query) => {
                self.shared.contains(&Place::Field(field))
            }
            op => self.may_be_written(ast, body, op, &mut FxHashSet::default()),
        }
    }

    fn may_be_written(&self, ast: &Ast, body: &Body, op: Op, searched: &mut FxHashSet<FuncId>) -> bool {
        let place = match op {
            Op::SetGlobal(global, _) => Place::Global(global),
            Op::SetField(_, field, _) => Place::Field(field),
            Op::SetIndex(list, ..) | Op::Push { list, .. } | Op::Truncate(list, _) => {
                Place::Elements(body.type_of(list))
            }
            Op::Call(callee, _) => {
                let body = &ast.bodies[callee];
                return searched.insert(callee)
                    && (searched.len() > MOST_CALLEES
                        || body.code.rows.iter().any(|inst| self.may_be_written(ast, body, inst.op, searched)));
            }
            Op::CallNative(native, _) => return !is_harmless(ast, &ast.natives[native]),
            _ => return matches!(op, Op::CallValue(_)),
        };
        place == Place::Elements(TypeId::POINTER) || self.own.contains(&place) || self.shared.contains(&place)
    }
}

fn is_harmless(ast: &Ast, native: &Native) -> bool {
    let family = ast.name(native.symbol).strip_prefix("fence_").and_then(|rest| rest.split('_').next());
    let is_given_none = || ast.type_list(native.params).iter().all(|&ty| ty == TypeId::STRING || !ast.is_reference(ty));
    match native.effect {
        Effect::Pure | Effect::Reads | Effect::Stops => true,
        Effect::Writes => family.is_some_and(|family| HARMLESS_NATIVES.contains(&family)) && is_given_none(),
        Effect::Collects | Effect::Marks | Effect::Reenters => false,
    }
}
