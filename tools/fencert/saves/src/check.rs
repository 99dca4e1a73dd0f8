//! Decides what each part of a saved game becomes in this program, and refuses all that could go wrong after that.
//!
//! Columns and states are matched by name. An object gets its type from the field that leads to it, so what only
//! removed fields lead to is never looked at.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::conversion::{Conversion, Holder, Step};
use super::format::{Extent, Form, Refusal, damaged, require, word};
use super::index::{Index, SavedObject};
use super::layout::{Layout, Target};

/// A saved game that this program can load.
pub struct Checked<'a> {
    pub index: Index<'a>,
    pub layout: &'a Layout,
    /// One for each of the program's columns, and one for each of its states.
    pub columns: Vec<ColumnSource>,
    pub states: Vec<Option<(usize, Rc<Conversion>)>>,
    conversions: Vec<Rc<Conversion>>,
    /// By saved type, slot, and for a string or slice its holder.
    known: FxHashMap<(u32, u32, *const Holder), u32>,
    /// For each object, its conversion, counting from 1. It is 0 if nothing that is loaded leads there.
    reached: Vec<u32>,
    pending: Vec<u32>,
}

#[derive(Default)]
pub struct ColumnSource {
    /// The saved column.
    pub saved: Option<usize>,
    pub conversion: Option<Rc<Conversion>>,
    pub present: Vec<u64>,
    /// The entities that get the component now, because their model has gained it.
    pub gained: Vec<u64>,
}

pub fn has_bit(bits: &[u64], entity: usize) -> bool {
    bits[entity / 64] >> (entity % 64) & 1 == 1
}

fn add_bits(to: &mut [u64], bits: &[u64]) {
    to.iter_mut().zip(bits).for_each(|(to, bits)| *to |= bits);
}

/// For each of the program's (symbol, name), the saved one with that symbol, or else with that name. So a declaration
/// may move to another module.
fn pair_up(own: &[(&str, &str)], saved: &[(&str, &str)]) -> Vec<Option<usize>> {
    let mut taken = vec![false; saved.len()];
    let mut take = |is_it: &dyn Fn(&(&str, &str)) -> bool| {
        let found = (0..saved.len()).find(|&at| !taken[at] && is_it(&saved[at]))?;
        taken[found] = true;
        Some(found)
    };
    let by_symbol: Vec<_> = own.iter().map(|own| take(&|saved| saved.0 == own.0)).collect();
    own.iter().zip(by_symbol).map(|(own, found)| found.or_else(|| take(&|saved| saved.1 == own.1))).collect()
}

impl<'a> Checked<'a> {
    pub fn new(index: Index<'a>, layout: &'a Layout, extent: Extent) -> Result<Self, Refusal> {
        if index.head.game.is_some() != (extent == Extent::Game) {
            return Err("`load()` reads what `save()` wrote, and `World.load` what `World.save` did".into());
        }
        let reached = vec![0; index.object_count()];
        let (columns, states, conversions, known, pending) = Default::default();
        let mut checked = Self { index, layout, columns, states, conversions, known, reached, pending };
        checked.match_columns();
        (0..layout.columns.len()).try_for_each(|column| checked.check_rows(column))?;
        checked.check_states()?;
        while let Some(object) = checked.pending.pop() {
            checked.check_object(object as usize)?;
        }
        Ok(checked)
    }

    /// How an object is loaded, if it is.
    pub fn conversion(&self, object: usize) -> Option<&Conversion> {
        Some(&self.conversions[self.reached.get(object)?.checked_sub(1)? as usize])
    }

    /// The saved bytes of each element that an object gets. They are none for one that is new, and so zero.
    pub fn elements(&self, object: usize) -> impl ExactSizeIterator<Item = Option<&'a [u8]>> {
        let (SavedObject::Content { count, bytes, .. }, Some(conversion)) =
            (self.index.object(object), self.conversion(object))
        else {
            unreachable!("only content has a conversion")
        };
        let (order, width) = (conversion.reordering(self.layout, count).unwrap_or_default(), conversion.width);
        let source = move |at: usize| order.map_or(Some(at), |order| order.sources[at]);
        (0..order.map_or(count, |order| order.sources.len()))
            .map(move |at| Some(&bytes[source(at)? * width..][..width]))
    }

    /// What a checked reference leads to, and the object's number.
    pub fn target(&self, step: &Step, saved: &[u8]) -> (Target, usize) {
        let Some(object) = (word(&saved[step.bytes.clone()]) as usize).checked_sub(1) else { return (Target::Null, 0) };
        let target = match (self.conversion(object), self.index.object(object)) {
            (Some(conversion), _) => Target::Object(conversion.plan),
            (_, SavedObject::Row { column, entity }) => {
                Target::Row { column: self.own_column(column).expect("the link was checked") as u32, entity }
            }
            _ => Target::State(step.slot.link.expect("the step is a reference's")),
        };
        (target, object)
    }

    fn own_column(&self, saved: u32) -> Option<usize> {
        self.columns.iter().position(|source| source.saved == Some(saved as usize))
    }

    fn match_columns(&mut self) {
        let (head, layout) = (self.index.head, self.layout);
        let names: Vec<_> = layout.columns.iter().map(|own| own.column.name()).collect();
        let own = layout.columns.iter().zip(&names);
        let own: Vec<_> = own
            .map(|(own, name)| (&**name, own.plan.map_or(&**name, |plan| &layout.plan(plan).described.name)))
            .collect();
        let saved = head
            .columns
            .iter()
            .map(|saved| (&*saved.name, &**saved.ty.map_or(&saved.name, |ty| &self.index.ty(ty).name)));
        let mut sources = pair_up(&own, &saved.collect::<Vec<_>>());
        // The first column is that of live entities, whatever a damaged file calls it.
        sources.iter_mut().take(1).for_each(|alive| *alive = (!head.columns.is_empty()).then_some(0));

        let nobody = vec![0; head.entities.div_ceil(64) as usize];
        for (name, &saved) in names.iter().zip(&sources) {
            let (old, mut gained) = (saved.map(|saved| &head.columns[saved]), nobody.clone());
            for (model, source) in layout.columns.iter().zip(&sources) {
                let Some(old_model) = source.map(|source| &head.columns[source]) else { continue };
                // Version 1 lists no parts, so there only a component that is new to the program is gained.
                let had = old.is_some_and(|old| old_model.parts.contains(&old.name) || !head.is_after_version_1);
                if !had && model.parts.iter().any(|part| part == name) {
                    add_bits(&mut gained, &old_model.present);
                }
            }
            let mut present = old.map_or(&nobody, |old| &old.present).clone();
            gained.iter_mut().zip(&present).for_each(|(gained, present)| *gained &= !present);
            add_bits(&mut present, &gained);
            self.columns.push(ColumnSource { saved, conversion: None, present, gained });
        }
    }

    fn check_rows(&mut self, column: usize) -> Result<(), Refusal> {
        let (head, source) = (self.index.head, &self.columns[column]);
        let (Some(saved), Some(plan)) = (source.saved, self.layout.columns[column].plan) else { return Ok(()) };
        let (old, rows) = (&head.columns[saved], self.index.rows[saved]);
        let ty = old.ty.ok_or_else(|| damaged("a component has no type"))?;
        let conversion = Rc::new(Conversion::new(head, self.index.ty(ty), self.layout, plan, None)?);
        // A disabled component looks absent. In the other rows a number is left over, or was never set.
        let mut in_use = old.present.clone();
        head.columns
            .iter()
            .filter(|model| model.parts.contains(&old.name))
            .for_each(|model| add_bits(&mut in_use, &model.present));
        for entity in 0..head.entities as usize {
            let row = &rows[entity * conversion.width..][..conversion.width];
            self.check_fields(&conversion, row, has_bit(&in_use, entity))?;
        }
        self.columns[column].conversion = Some(conversion);
        Ok(())
    }

    fn check_states(&mut self) -> Result<(), Refusal> {
        let (head, layout) = (self.index.head, self.layout);
        let Some(game) = &head.game else { return Ok(()) };
        let own = layout.states.iter().map(|&(_, plan)| &layout.plan(plan).described);
        let saved = game.states.iter().map(|&ty| self.index.ty(ty));
        let names = |ty: &'a super::format::SavedType| (&*ty.symbol, &*ty.name);
        let sources = pair_up(&own.map(names).collect::<Vec<_>>(), &saved.map(names).collect::<Vec<_>>());
        for (&(_, plan), source) in layout.states.iter().zip(sources) {
            let Some(source) = source else {
                self.states.push(None);
                continue;
            };
            let conversion = Rc::new(Conversion::new(head, self.index.ty(game.states[source]), layout, plan, None)?);
            self.check_fields(&conversion, self.index.states[source], true)?;
            self.states.push(Some((source, conversion)));
        }
        Ok(())
    }

    fn check_object(&mut self, object: usize) -> Result<(), Refusal> {
        let conversion = self.conversions[self.reached[object] as usize - 1].clone();
        let SavedObject::Content { count, bytes, .. } = self.index.object(object) else { return Ok(()) };
        conversion.reordering(self.layout, count)?;
        let checked = if conversion.is_plain_copy() { 0 } else { count };
        (0..checked).try_for_each(|at| self.check_fields(&conversion, &bytes[at * conversion.width..], true))
    }

    fn check_fields(&mut self, conversion: &Conversion, saved: &[u8], in_use: bool) -> Result<(), Refusal> {
        for step in &conversion.steps {
            match step.slot.link {
                Some(slot) => self.check_link(word(&saved[step.bytes.clone()]), slot, &step.holder)?,
                None if in_use => _ = step.number(saved, &mut [0; 8])?,
                None => {}
            }
        }
        Ok(())
    }

    fn check_link(&mut self, place: u32, slot: u32, holder: &Rc<Holder>) -> Result<(), Refusal> {
        let Some(object) = (place as usize).checked_sub(1) else { return Ok(()) };
        require(object < self.reached.len(), "a reference leads to nothing")?;
        let own = &self.layout.plan(slot).described;
        let ty = match self.index.object(object) {
            SavedObject::Content { ty, .. } => ty,
            SavedObject::State(ty) if own.form == Form::State && self.index.ty(ty).name == own.name => return Ok(()),
            SavedObject::State(ty) => return Err(holder.retyped(&self.index.ty(ty).name, &own.name)),
            SavedObject::Row { column, entity } => {
                require(entity < self.index.head.entities, "a reference leads to nothing")?;
                let fits = self.own_column(column).is_some_and(|own| self.layout.columns[own].plan == Some(slot));
                let why =
                    "holds an entity's component, which this program lacks; keep that component, or rename the field";
                return if fits { Ok(()) } else { Err(holder.refuse(why)) };
            }
        };
        let wanted = self.conversion_for(ty, slot, holder)?;
        let Some(first) = self.conversion(object) else {
            self.reached[object] = wanted + 1;
            self.pending.push(object as u32);
            return Ok(());
        };
        let wanted = &self.conversions[wanted as usize];
        let holders = first.holder.as_ref().zip(wanted.holder.as_ref()).filter(|_| own.form == Form::Slice);
        match first.plan == wanted.plan
            && holders.is_none_or(|(a, b)| Rc::ptr_eq(a, b) || a.renumbering == b.renumbering)
        {
            true => Ok(()),
            false => {
                Err(holder.refuse("shares its value with a field of another type; give both the same type and `@Ref`"))
            }
        }
    }

    fn conversion_for(&mut self, ty: u32, slot: u32, holder: &Rc<Holder>) -> Result<u32, Refusal> {
        let (layout, saved) = (self.layout, self.index.ty(ty));
        let holder_of_elements = saved.has_length().then_some(holder);
        let key = (ty, slot, holder_of_elements.map_or(std::ptr::null(), Rc::as_ptr));
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let (own, name) = (layout.plan(slot), &saved.name);
        let plan = match (saved.form, own.described.form) {
            (Form::Variant, Form::Enum) => {
                let found = own.variants.iter().find(|&&variant| layout.plan(variant).described.name == *name);
                let owner = &own.described.name;
                let why = format_args!(
                    "holds `{name}`, which the enum `{owner}` no longer has; put `{name}` back, or rename the field to drop its values"
                );
                *found.ok_or_else(|| holder.refuse(why))?
            }
            (Form::String, Form::String) | (Form::Slice, Form::Slice) => slot,
            (Form::Record, Form::Record) | (Form::State, Form::State) if *name == own.described.name => slot,
            _ => return Err(holder.retyped(name, &own.described.name)),
        };
        let conversion = Conversion::new(self.index.head, saved, layout, plan, holder_of_elements.cloned())?;
        self.known.insert(key, self.conversions.len() as u32);
        self.conversions.push(Rc::new(conversion));
        Ok(self.conversions.len() as u32 - 1)
    }
}
