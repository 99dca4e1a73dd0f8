//! Finds the states and transitions of a machine that can never be of use.

use fence_project::Sources;
use fence_schema::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::{Machine, Transition};

pub fn check(sources: &Sources, machine: &Machine) -> Vec<Diagnostic> {
    let Machine { summary, variants, start, transitions, .. } = machine;
    let (mut errors, state) = (Vec::new(), |number: usize| sources.text(variants[number].sym));
    let mut refuse = |row: Option<&Transition>, fault: String| {
        let at = row.map_or(summary.registry.span, |row| row.key.span);
        errors.push(sources.error(at, format!("machine {}: {fault}", sources.text(summary.registry.sym))));
    };
    let leaving = |from: usize| transitions.iter().filter(move |row| row.from == from);
    let (mut reached, mut pending) = (vec![false; variants.len()], vec![*start]);
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut reached[next], true) {
            pending.extend(leaving(next).map(|row| row.to));
        }
    }
    for (number, is_reached) in reached.into_iter().enumerate() {
        let (way_in, way_out) = (transitions.iter().find(|row| row.to == number), leaving(number).next());
        if !is_reached {
            refuse(way_out.or(way_in), format!("{} is never reached from the start, {}", state(number), state(*start)));
        } else if way_out.is_none() {
            refuse(way_in, format!("{} has no way out", state(number)));
        }
    }
    let mut unguarded = FxHashMap::default();
    for row in transitions {
        let (key, from) = (sources.text(row.key.sym), state(row.from));
        if row.from == row.to && row.guard.is_none() {
            refuse(Some(row), format!("{key} goes from {from} to itself with no guard"));
        } else if let Some(first) = unguarded.get(&(row.from, row.trigger())) {
            let on = row.trigger().map_or("the tick", |action| sources.text(action));
            let fault = format!(
                "{first} and {key} both leave {from} on {on}, and {first} has no guard - {key} could never be taken"
            );
            refuse(Some(row), fault);
        } else if row.guard.is_none() {
            unguarded.insert((row.from, row.trigger()), key);
        }
    }
    errors
}
