//! Writes what fencert must know of the declarations to load a save that another version of the program wrote.
//!
//! The notes are one string. `tools/fencert/src/world/save/notes.rs` reads it, and lists its kinds of line.

use std::collections::BTreeSet;
use std::fmt::Write;

use fence_schema::ast::*;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::helpers::Helper;
use super::meanings::{self, Meaning};
use crate::check::{Checker, Numbering};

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

impl Checker<'_> {
    pub(super) fn write_save_notes(&mut self, span: Span) {
        let text = if self.has_whole_code() { self.save_notes() } else { String::new() };
        let text = self.literal(text.as_bytes(), span);
        self.act(Op::Return(text), span);
    }

    fn save_notes(&self) -> String {
        let (mut notes, meanings, saved) = (Notes::default(), meanings::of_fields(self), &self.game.saved);
        self.named_numberings().into_iter().for_each(|named| _ = notes.numbering(self.describe_numbering(named)));
        for &field in &saved.transient {
            notes.fact(format_args!("transient\t{}", self.field_path(field)));
        }
        for (number, member) in saved.defaulted.iter().enumerate() {
            notes.fact(format_args!("default\t{}\t{number}", self.field_path(member.field)));
        }
        for (&field, meaning) in saved.fields.iter().filter_map(|field| Some((field, meanings.get(field)?))) {
            self.note_meaning(&mut notes, field, meaning);
        }
        for field in self.unassigned_fields() {
            notes.fact(format_args!("constant\t{}", self.field_path(field)));
        }
        for model in &self.game.models {
            for &component in &model.components {
                notes.fact(format_args!("part\tmodel {}\t{}", self.text(model.name.sym), self.shape_symbol(component)));
            }
        }
        notes.numberings.into_iter().chain([notes.facts]).collect()
    }

    /// The saved fields that only get a value when their record is made.
    fn unassigned_fields(&self) -> Vec<FieldId> {
        let Program { funcs, bodies, .. } = &self.program;
        // A load's own code gives fields their defaults.
        let defaults = self.game.helpers.get(&Helper::DefaultField).copied();
        let code = funcs.ids().filter(|&func| Some(func) != defaults).flat_map(|func| &bodies[func].code.rows);
        let stored = code.filter_map(|inst| if let Op::SetField(_, field, _) = inst.op { Some(field) } else { None });
        let assigned: FxHashSet<_> = stored.collect();
        self.game.saved.fields.iter().copied().filter(|field| !assigned.contains(field)).collect()
    }

    fn field_path(&self, field: FieldId) -> String {
        let Field { shape, name, .. } = self.program.fields[field];
        format!("{}\t{}", self.shape_symbol(shape), self.program.names[name])
    }

    fn note_meaning(&self, notes: &mut Notes, field: FieldId, meaning: &Meaning) {
        let path = self.field_path(field);
        let mut note = |fact: &str, described, rest: &str| {
            let numbering = notes.numbering(described);
            notes.fact(format_args!("{fact}\t{path}\t{numbering}{rest}"));
        };
        let all = meaning.numberings.iter().map(|&numbering| self.describe_numbering(numbering));
        match self.one_machine(&meaning.numberings) {
            _ if self.numberings.declared.contains_key(&field) => all.for_each(|only| note("is", only, "")),
            Some(machine) => note("holds", machine, ""),
            None if meaning.numberings.len() == 1 && !meaning.mixed => all.for_each(|only| note("holds", only, "")),
            None => all.for_each(|one| note("may hold", one, "")),
        }
        meaning.masks.iter().for_each(|&numbering| note("mask", self.describe_numbering(numbering), ""));
        for &(depth, numbering) in &meaning.indexes {
            note("indexed", self.describe_numbering(numbering), &format!("\t{depth}"));
        }
    }

    /// The states of all the machines that run on one field, if nothing else does and they agree.
    fn one_machine(&self, numberings: &BTreeSet<Numbering>) -> Option<(String, Vec<(&str, i64)>)> {
        let (title, _) = self.describe_numbering(*numberings.first()?);
        let states: BTreeSet<_> = numberings.iter().flat_map(|&machine| self.describe_numbering(machine).1).collect();
        let (names, numbers): (BTreeSet<_>, BTreeSet<_>) = states.iter().copied().unzip();
        let agree = names.len() == states.len() && numbers.len() == states.len();
        let are_machines = numberings.iter().all(|numbering| matches!(numbering, Numbering::Machine(_)));
        (agree && are_machines).then(|| (title, states.into_iter().collect()))
    }
}
