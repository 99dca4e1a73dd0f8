//! Matches a saved type's fields with those that the program's type has now, by name.

use std::rc::Rc;

use super::format::{Form, Head, Refusal, SavedField, SavedType, damaged, require};
use super::layout::{Layout, Plan, Slot};
use super::numbers::{Number, Scalar};
use super::renumber::{Renumbering, Reordering, Side};

/// How objects of one saved type become objects of one of the program's.
pub struct Conversion {
    pub plan: u32,
    /// The bytes of one saved record or element.
    pub width: usize,
    pub steps: Vec<Step>,
    /// The fields that have no saved value.
    pub missing: Vec<Slot>,
    /// For a slice, the field that leads to it.
    pub holder: Option<Rc<Holder>>,
}

/// A field of a record, a state or a variant, which refusals name.
pub struct Holder {
    /// `Bag.items`.
    pub name: String,
    pub renumbering: Renumbering,
}

/// One field that both types have.
pub struct Step {
    /// Where it is in the saved record or element.
    pub bytes: std::ops::Range<usize>,
    pub slot: Slot,
    /// The saved type and the program's, unless the bytes can be taken as they are.
    change: Option<(Scalar, Scalar)>,
    pub holder: Rc<Holder>,
}

impl Holder {
    pub fn refuse(&self, why: impl std::fmt::Display) -> Refusal {
        format!("`{}` {why}", self.name)
    }

    pub fn retyped(&self, saved: &str, own: &str) -> Refusal {
        self.refuse(format_args!("holds a `{saved}`, where this program has a `{own}`; {KEEP_THE_TYPE}"))
    }
}

const KEEP_THE_TYPE: &str = "give the field its old type, or a new name so that it starts from its default";

impl Conversion {
    /// `holder` is the field that led here, if the type is a string's or a slice's.
    pub fn new(
        head: &Head,
        saved: &SavedType,
        layout: &Layout,
        plan: u32,
        holder: Option<Rc<Holder>>,
    ) -> Result<Self, Refusal> {
        let Plan { described: own, slots, unsaved, .. } = layout.plan(plan);
        if own.form == Form::Variant && own.fields.len() != saved.fields.len() {
            let (name, old, new) = (&own.symbol, saved.fields.len(), own.fields.len());
            return Err(format!(
                "it holds a `{name}` with {old} payloads, and this program's has {new}; keep that variant as it was, and add another"
            ));
        }
        let (mut steps, mut missing) = (Vec::new(), unsaved.clone());
        for (field, &slot) in own.fields.iter().zip(slots) {
            let Some(at) = saved.fields.iter().position(|saved| saved.name == field.name) else {
                require(matches!(own.form, Form::Record | Form::State), "a type lacks a field")?;
                missing.push(slot);
                continue;
            };
            let (old, start) = (&saved.fields[at], saved.fields[..at].iter().map(SavedField::width).sum::<usize>());
            let holder = holder.clone().unwrap_or_else(|| {
                let saved = Side { claims: &old.claims, numberings: &head.numberings };
                let renumbering =
                    Renumbering::between(saved, Side { claims: &field.claims, numberings: &layout.numberings });
                // A `var` is held by a state that is named after it.
                let name = if own.name.starts_with("var ") {
                    field.name.clone()
                } else {
                    format!("{}.{}", own.name, field.name)
                };
                Rc::new(Holder { name, renumbering })
            });
            let renumbered = own.form != Form::String && holder.renumbering.changes_values();
            let change = match (Scalar::named(&old.ty), Scalar::named(&field.ty)) {
                (Some(from), _) if old.size != Some(from.size() as u32) => {
                    return Err(damaged("a number has the wrong size"));
                }
                (Some(from), Some(to)) => (from != to || to == Scalar::Bool || renumbered).then_some((from, to)),
                _ if old.size == field.size && (field.size.is_none() || old.ty == field.ty) => None,
                _ => return Err(holder.retyped(&old.ty, &field.ty)),
            };
            steps.push(Step { bytes: start..start + old.width(), slot, change, holder });
        }
        Ok(Self { plan, width: saved.width(), steps, missing, holder })
    }

    /// Whether it is a string's or a slice's, whose saved bytes are already the program's.
    pub fn is_plain_copy(&self) -> bool {
        self.holder.is_some() && self.steps.iter().all(|step| step.change.is_none() && step.slot.link.is_none())
    }

    /// The new order of a saved slice of this length, if it has one.
    pub fn reordering(&self, layout: &Layout, len: usize) -> Result<Option<&Reordering>, Refusal> {
        let Some(holder) = self.holder.as_ref().filter(|holder| !holder.renumbering.orders.is_empty()) else {
            return Ok(None);
        };
        let name = &layout.plan(self.plan).described.name;
        let depth = (name.len() - name.trim_start_matches("[]").len()) as u32 / 2;
        let Some(order) = holder.renumbering.orders.get(&depth) else { return Ok(None) };
        let applies = order.applies(len, self.steps[0].slot.link.is_none()).map_err(|why| holder.refuse(why))?;
        Ok(applies.then_some(order))
    }
}

impl Step {
    /// The bytes that a field of numbers gets, given the saved record or element. `spare` is room for them.
    pub fn number<'a>(&self, saved: &'a [u8], spare: &'a mut [u8; 8]) -> Result<&'a [u8], Refusal> {
        let bytes = &saved[self.bytes.clone()];
        let Some((from, to)) = self.change else { return Ok(bytes) };
        let number = match from.read(bytes) {
            Number::Whole(whole) => {
                Number::Whole(self.holder.renumbering.apply(whole).map_err(|why| self.holder.refuse(why))?)
            }
            real => real,
        };
        let unfit =
            || self.holder.refuse(format_args!("holds {number}, which its type cannot hold exactly; {KEEP_THE_TYPE}"));
        *spare = to.write(number).ok_or_else(unfit)?.to_le_bytes();
        Ok(&spare[..to.size()])
    }
}
