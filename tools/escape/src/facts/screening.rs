//! `screening`: finds what a query's turn tests of its own rows before it does anything, to test 64 entities at once.
//!
//! A screen only passes over entities, and the turn makes its tests again. It is worked out as a word begins, so after
//! an instruction that may change what it read, the rest of that word goes unscreened.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, Note, ProgramFacts};
use fence_schema::formula::{Step, StepId, Term};
use fence_schema::table::{Id, Run, Table, rows_at};
use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Guesses, Path, Unfolding};
use super::queries::queries;
use super::subject::Subject;
use super::writes::{Place, Writes};

/// A screen runs for absent entities too, so it must be cheap.
const MOST_STEPS: usize = 40;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let is_read = |note: &Note| {
        matches!(note.fact, Fact::Sifts { .. } | Fact::Steady { .. } | Fact::KeyOf(_) | Fact::Unsettles(_))
    };
    let mut earlier = Vec::from_iter(facts.notes.iter().copied().filter(is_read));
    earlier.sort_by_key(|note| note.func);
    let of_literals = facts.instructions_with(|fact| fact == Fact::OfLiterals);
    let mut writes = Writes::new(subject.ast);
    for (func, body, query) in queries(subject).filter(|_| !subject.ast.raw_memory) {
        let notes = rows_at(&earlier, func, |note| note.func);
        let steady = steady_numbers(body, notes, query);
        let screen_with = |guesses| {
            let mut unfolding = Unfolding::new(subject, func, query);
            unfolding.guesses = guesses;
            unfolding.given.push((query, unfolding.steps.counter()));
            for note in notes.iter().filter(|note| note.inst == query) {
                let Fact::Sifts { has, present } = note.fact else { continue };
                unfolding.given.push((has, unfolding.steps.truth(present)));
            }
            screen(unfolding)
        };
        // Guesses lead further into the turn, which may make the screen too dear.
        let mut screens = [Some(Guesses::new(&of_literals, &steady)), None].into_iter().map_while(screen_with);
        let screen = screens.find(is_cheap);
        let Some(screen) = screen.filter(|_| !facts.funcs[func].outsized) else { continue };
        let is_recalled = |first: Value| screen.rows.iter().any(|step| step.term == Term::HasRun(first));
        let unsettling = notes.iter().filter(|note| matches!(note.fact, Fact::Unsettles(first) if is_recalled(first)));
        let (reads, unsettling) = (Screened::of(&screen), FxHashSet::from_iter(unsettling.map(|note| note.inst)));
        for at in (query.index() + 1..subject.nesting(func)[query].end.index()).map(Value::new) {
            if unsettling.contains(&at) || reads.are_changed_by(&mut writes, body, query, at) {
                facts.note(func, at, Fact::Stales(query));
            }
        }
        let steps = Run::append(&mut facts.steps, screen.rows);
        facts.note(func, query, Fact::Screens(steps));
    }
}

/// The calls with no key that give a number and are steady for all of the query, by where each starts.
fn steady_numbers(body: &Body, notes: &[Note], query: Value) -> FxHashMap<Value, Value> {
    let has_key = |first: Value| notes.iter().any(|note| note.fact == Fact::KeyOf(first));
    let own = |note: &Note| match note.fact {
        Fact::Steady { first, call } if note.inst <= query && body.type_of(call).is_number() && !has_key(first) => {
            Some((first, call))
        }
        _ => None,
    };
    notes.iter().filter_map(own).collect()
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
struct Screened {
    own: FxHashSet<Place>,
    shared: FxHashSet<Place>,
}

impl Screened {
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
    fn are_changed_by(&self, writes: &mut Writes, body: &Body, query: Value, at: Value) -> bool {
        match body.code[at].op {
            Op::SetField(row, field, _) if matches!(body.code[row].op, Op::Row(_, entity) if entity == query) => {
                self.shared.contains(&Place::Field(field))
            }
            op => writes.may_write(body, op, &self.own) || writes.may_write(body, op, &self.shared),
        }
    }
}
