//! Keeps the meaning of the integers that stand for variants, rows and machine states, when their numbers have changed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::format::{Claim, Numbering, Refusal, Relation};

/// What becomes of one field's integers. The default changes nothing. A refusal here follows the field's name.
#[derive(Default, PartialEq)]
pub struct Renumbering {
    values: BTreeMap<i64, Result<i64, Refusal>>,
    bits: BTreeMap<i64, Refusal>,
    /// By the number of `[]`s in the slice's type.
    pub orders: BTreeMap<u32, Reordering>,
}

/// For a slice that has an element for each name.
#[derive(PartialEq)]
pub struct Reordering {
    /// The length of such a slice when it was saved. None if several numberings index it, or one has gaps.
    saved_len: Option<usize>,
    /// For each new index the old one, or none for a new name.
    pub sources: Vec<Option<usize>>,
    /// The lowest index whose name has moved.
    first_moved: Option<(i64, Refusal)>,
}

/// One field's claims, and the numberings that they index.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub claims: &'a [Claim],
    pub numberings: &'a [Numbering],
}

impl<'a> Side<'a> {
    fn each(self) -> impl Iterator<Item = (Relation, &'a Numbering)> + Clone {
        self.claims
            .iter()
            .filter_map(move |claim| Some((claim.relation, self.numberings.get(claim.numbering as usize)?)))
    }

    fn with(self, relation: Relation) -> Option<&'a Numbering> {
        self.each().find(|&(own, _)| own == relation).map(|(_, numbering)| numbering)
    }

    fn certain(self) -> Option<&'a Numbering> {
        self.with(Relation::Is).or(self.with(Relation::Holds))
    }

    /// What a numbering of the other side is on this one. A machine has no name, so it is found only through the field.
    fn counterpart(self, other: &Numbering) -> Option<&'a Numbering> {
        let pick = |all: Vec<&'a Numbering>| {
            let namesakes = all.into_iter().filter(|own| own.title == other.title);
            namesakes.min_by_key(|&own| own != other)
        };
        let declared = self.numberings.iter().filter(|own| own.title != "machine");
        pick(self.each().map(|(_, own)| own).collect()).or_else(|| pick(declared.collect()))
    }
}

/// Each old name whose number has changed, with the old number and any new one.
fn moved<'a>(old: &'a Numbering, new: &'a Numbering) -> impl Iterator<Item = (&'a str, i64, Option<i64>)> {
    let now: FxHashMap<_, _> = new.names.iter().map(|(name, number)| (name.as_str(), *number)).collect();
    let all = old.names.iter().map(move |(name, number)| (name.as_str(), *number, now.get(name.as_str()).copied()));
    all.filter(|&(_, old, new)| new != Some(old))
}

fn phrase(numbering: &Numbering) -> String {
    numbering.title.split_once(' ').map_or("its machine".into(), |(kind, name)| format!("the {kind} `{name}`"))
}

fn keep_the_order(numbering: &Numbering) -> String {
    format!("keep the old order of {}, with new names at its end", phrase(numbering))
}

fn declare_it(numbering: &Numbering) -> String {
    match numbering.title.split_once(' ') {
        Some(("registry", name)) => format!("write `@Ref({name})` before the field if it always holds a row"),
        Some((_, name)) => format!("give the field the type `{name}` if it always holds a variant"),
        None => "give each state its old number with `state Name = N`".into(),
    }
}

impl Renumbering {
    pub fn between(saved: Side, own: Side) -> Self {
        let mut made = Self::default();
        let certain = match saved.certain() {
            Some(old) => own.certain().or_else(|| own.counterpart(old)).map(|new| (old, new)),
            None => own.with(Relation::Is).and_then(|new| Some((saved.counterpart(new)?, new))),
        };
        for (name, old, now) in certain.into_iter().flat_map(|(old, new)| moved(old, new)) {
            let gone = || {
                let owner = certain.map(|(_, new)| phrase(new)).unwrap_or_default();
                format!(
                    "holds `{name}`, which {owner} no longer has; put `{name}` back, or rename the field to drop its values"
                )
            };
            made.values.insert(old, now.ok_or_else(gone));
        }
        for (relation, old) in saved.each() {
            let Some(new) = own.counterpart(old) else { continue };
            let changed = |name: &str| format!("`{name}` of {}, whose number has changed", phrase(old));
            match relation {
                Relation::MayHold if certain.is_none() => {
                    made.values.extend(moved(old, new).map(|(name, number, _)| {
                        let advice = format!("{}, or {}", declare_it(old), keep_the_order(old));
                        (number, Err(format!("holds {number}, which may stand for {}; {advice}", changed(name))))
                    }))
                }
                Relation::Mask => made.bits.extend(moved(old, new).map(|(name, number, _)| {
                    (number, format!("has a bit set for {}; {}", changed(name), keep_the_order(old)))
                })),
                Relation::Indexed(depth) if old != new => {
                    let first = moved(old, new).min_by_key(|&(_, number, _)| number);
                    let first_moved = first.map(|(name, number, _)| {
                        (number, format!("is indexed by {}; {}", changed(name), keep_the_order(old)))
                    });
                    let alone = saved.each().filter(|&(other, _)| other == relation).count() == 1;
                    if first_moved.is_some() || !made.orders.contains_key(&depth) {
                        made.orders.insert(depth, Reordering::between(old, new, alone, first_moved));
                    }
                }
                _ => {}
            }
        }
        made
    }

    pub fn changes_values(&self) -> bool {
        !self.values.is_empty() || !self.bits.is_empty()
    }

    /// A number that had no name, such as -1 for "none", stays as it is.
    pub fn apply(&self, number: i64) -> Result<i64, Refusal> {
        match self.bits.iter().find(|&(&bit, _)| (0..64).contains(&bit) && number >> bit & 1 == 1) {
            Some((_, refusal)) => Err(refusal.clone()),
            None => self.values.get(&number).cloned().unwrap_or(Ok(number)),
        }
    }
}

impl Reordering {
    fn between(old: &Numbering, new: &Numbering, alone: bool, first_moved: Option<(i64, Refusal)>) -> Self {
        let counts_up = |numbering: &Numbering| numbering.names.iter().zip(0..).all(|((_, number), at)| *number == at);
        let places: FxHashMap<_, _> = old.names.iter().zip(0..).map(|((name, _), at)| (name, at)).collect();
        let sources = new.names.iter().map(|(name, _)| places.get(name).copied()).collect();
        Self { saved_len: (alone && counts_up(old) && counts_up(new)).then_some(old.names.len()), sources, first_moved }
    }

    /// Whether a saved slice of this length is put in the new order. A new name's element is 0, so a slice of
    /// references is reordered only if there is none.
    pub fn applies(&self, len: usize, of_numbers: bool) -> Result<bool, Refusal> {
        match &self.first_moved {
            _ if self.saved_len == Some(len) && (of_numbers || !self.sources.contains(&None)) => Ok(true),
            Some((index, refusal)) if *index < len as i64 => Err(refusal.clone()),
            _ => Ok(false),
        }
    }
}
