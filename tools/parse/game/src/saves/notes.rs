//! Writes what fencert must know of the declarations to load a save that another version of the program wrote.
//!
//! The notes are one string. `tools/fencert/saves/src/notes.rs` reads it, and lists its kinds of line.

use std::collections::BTreeSet;

use fence_check::{Checker, Numbering, Written};
use fence_schema::ast::*;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::helpers;
use crate::models::Models;
use crate::saves::fields::Saved;
use crate::saves::meanings;
use crate::saves::meanings::{Cell, Meaning};

use std::fmt::Write;

#[derive(Default)]
struct Notes {
    /// The `names` lines, which other lines refer to by their place.
    numberings: IndexSet<String>,
    facts: String,
}

impl Notes {
    fn numbering(&mut self, (title, names): (String, Vec<(&str, i64)>)) -> usize {
        let names: String = names.iter().map(|(name, number)| format!("\t{name}\t{number}")).collect();
        self.numberings.insert_full(format!("names\t{title}{names}\n")).0
    }

    fn fact(&mut self, line: std::fmt::Arguments) {
        _ = writeln!(self.facts, "{line}");
    }
}

pub fn write_save_notes(cx: &mut Checker, span: Span) {
    let text = if cx.has_whole_code() { save_notes(cx) } else { String::new() };
    let text = cx.code.literal(text.as_bytes(), span);
    cx.code.act(Op::Return(text), span);
}

fn save_notes(cx: &Checker) -> String {
    let (mut notes, meanings, saved) = (Notes::default(), meanings::of_cells(cx), &cx.table::<Saved>());
    cx.types.named_numberings().into_iter().for_each(|named| _ = notes.numbering(cx.types.describe_numbering(named)));
    for &field in &saved.transient {
        notes.fact(format_args!("transient\t{}", field_path(cx, field)));
    }
    for (number, member) in saved.defaulted.iter().enumerate() {
        notes.fact(format_args!("default\t{}\t{number}", field_path(cx, member.field)));
    }
    for &field in &saved.fields {
        if let Some(meaning) = meanings.get(&Cell::Field(field)) {
            note_meaning(cx, &mut notes, &field_path(cx, field), meaning, cx.types.numbered.contains_key(&field));
        }
    }
    for (cell, name) in meanings::library_cells() {
        if let Some(meaning) = meanings.get(&cell) {
            note_meaning(cx, &mut notes, &format!("the library\t{name}"), meaning, false);
        }
    }
    for field in unassigned_fields(cx) {
        notes.fact(format_args!("constant\t{}", field_path(cx, field)));
    }
    for model in &cx.table::<Models>().models {
        for &component in &model.components {
            notes.fact(format_args!(
                "part\tmodel {}\t{}",
                cx.src.text(model.name.sym),
                helpers::shape_symbol(cx, component)
            ));
        }
    }
    notes.numberings.into_iter().chain([notes.facts]).collect()
}

/// The saved fields that only get a value when their record is made.
fn unassigned_fields(cx: &Checker) -> Vec<FieldId> {
    let Written { funcs, bodies, .. } = cx.written();
    // A load's own code gives fields their defaults.
    let defaults = helpers::made(cx, "default_field");
    let assigns = |func: &FuncId| Some(*func) != defaults && !cx.table::<Saved>().carriers.contains(func);
    let code = funcs.ids().filter(assigns).flat_map(|func| &bodies[func].code.rows);
    let stored = code.filter_map(|inst| if let Op::SetField(_, field, _) = inst.op { Some(field) } else { None });
    let assigned: FxHashSet<_> = stored.collect();
    cx.table::<Saved>().fields.iter().copied().filter(|field| !assigned.contains(field)).collect()
}

fn field_path(cx: &Checker, field: FieldId) -> String {
    let Field { shape, name, .. } = cx.types.fields[field];
    format!("{}\t{}", helpers::shape_symbol(cx, shape), cx.pool.text(name))
}

fn note_meaning(cx: &Checker, notes: &mut Notes, path: &str, meaning: &Meaning, is_declared: bool) {
    let mut note = |fact: &str, described, rest: &str| {
        let numbering = notes.numbering(described);
        notes.fact(format_args!("{fact}\t{path}\t{numbering}{rest}"));
    };
    let all = meaning.numberings.iter().map(|&numbering| cx.types.describe_numbering(numbering));
    match one_machine(cx, &meaning.numberings) {
        _ if is_declared => all.for_each(|only| note("is", only, "")),
        Some(machine) => note("holds", machine, ""),
        None if meaning.numberings.len() == 1 && !meaning.mixed => all.for_each(|only| note("holds", only, "")),
        None => all.for_each(|one| note("may hold", one, "")),
    }
    meaning.masks.iter().for_each(|&numbering| note("mask", cx.types.describe_numbering(numbering), ""));
    for &(depth, numbering) in &meaning.indexes {
        note("indexed", cx.types.describe_numbering(numbering), &format!("\t{depth}"));
    }
}

/// The states of all the machines that run on one field, if nothing else does and they agree.
fn one_machine<'s>(cx: &Checker<'s>, numberings: &BTreeSet<Numbering>) -> Option<(String, Vec<(&'s str, i64)>)> {
    let (title, _) = cx.types.describe_numbering(*numberings.first()?);
    let states: BTreeSet<_> = numberings.iter().flat_map(|&machine| cx.types.describe_numbering(machine).1).collect();
    let (names, numbers): (BTreeSet<_>, BTreeSet<_>) = states.iter().copied().unzip();
    let agree = names.len() == states.len() && numbers.len() == states.len();
    let are_machines = numberings.iter().all(|numbering| matches!(numbering, Numbering::Machine(_)));
    (agree && are_machines).then(|| (title, states.into_iter().collect()))
}
