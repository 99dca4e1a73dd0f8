//! Decides whether a snapshot can be loaded into this program. It can if:
//!
//! - its components, models, states and their types are the program's;
//! - only live entities have presence bits, and the free stack holds each dead id once;
//! - all content has the size that its type needs, a `bool` is 0 or 1, and a string has no zero byte;
//! - every link leads to something of its slot's type, and something links to every object.

use fence_abi::TypeKind;

use super::Extent;
use super::format::{Content, Link, Snapshot};
use super::layout::{Layout, Slot};
use crate::world::registered;
use crate::world::store::MOST_ENTITIES;

type Verdict = Result<(), String>;

pub fn damaged(how: impl std::fmt::Display) -> String {
    format!("it is damaged: {how}")
}

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

pub fn snapshot(snapshot: &Snapshot, layout: &Layout, extent: Extent) -> Verdict {
    same_program(&snapshot.layout, &layout.description)?;
    if snapshot.game.is_some() != (extent == Extent::Game) {
        return Err("`load()` reads what `save()` wrote, and `World.load` what `World.save` did".into());
    }
    require(snapshot.columns.len() == layout.columns.len(), "it has the wrong number of columns")?;
    require(snapshot.registered.len() <= registered::MOST, "it has too many registered properties")?;
    entities(snapshot)?;

    let mut checker = Checker { snapshot, layout, reached: 0 };
    for (saved, &(_, plan)) in snapshot.columns.iter().zip(&layout.columns) {
        plan.map_or(Ok(()), |plan| checker.content(&saved.rows, plan, snapshot.entities))?;
    }
    if let Some(game) = &snapshot.game {
        require(game.states.len() == layout.states.len(), "it has the wrong number of states")?;
        game.states.iter().zip(&layout.states).try_for_each(|(saved, &(_, plan))| checker.content(saved, plan, 1))?;
    }
    for (index, object) in snapshot.objects.iter().enumerate() {
        // The link that reached it has vouched for its type.
        require(index < checker.reached, "nothing leads to one of its objects")?;
        let sized = match layout.plan(object.ty).ty.kind {
            TypeKind::String => !object.content.numbers.contains(&0) && i32::try_from(object.count).is_ok(),
            TypeKind::Slice => i32::try_from(object.count).is_ok(),
            _ => object.count == 1,
        };
        require(sized, "an object has the wrong length")?;
        checker.content(&object.content, object.ty, object.count)?;
    }
    Ok(())
}

fn same_program(saved: &[String], own: &[String]) -> Verdict {
    let first_lacking = |lines: &[String], other: &[String]| {
        lines.iter().find(|line| !other.contains(line)).map(|line| line.escape_debug().to_string())
    };
    let difference = match (first_lacking(saved, own), first_lacking(own, saved)) {
        _ if saved == own => return Ok(()),
        (Some(saved), Some(own)) => format!("it has `{saved}`, and this program has `{own}`"),
        (Some(saved), None) => format!("it has `{saved}`, and this program does not"),
        (None, Some(own)) => format!("this program has `{own}`, and it does not"),
        (None, None) => "its types come in another order".into(),
    };
    Err(format!("it is from a program with other components or states: {difference}"))
}

fn entities(snapshot: &Snapshot) -> Verdict {
    let count = snapshot.entities as usize;
    let alive = snapshot.columns.first().map_or(&[][..], |column| &column.present);
    require(count <= MOST_ENTITIES && alive.len() == count.div_ceil(64), "it miscounts its entities")?;
    for column in &snapshot.columns {
        let within = column.present.iter().zip(alive).all(|(present, alive)| present & !alive == 0);
        require(within && column.present.len() == alive.len(), "a dead entity has a component")?;
    }
    let mut known = alive.to_vec();
    for &entity in &snapshot.free {
        let (word, bit) = (entity as usize / 64, 1 << (entity % 64));
        require(entity < snapshot.entities && known[word] & bit == 0, "a free id is in use")?;
        known[word] |= bit;
    }
    let all = |word: usize| u64::MAX >> (64 * (word + 1)).saturating_sub(count);
    require(known.iter().enumerate().all(|(word, &bits)| bits == all(word)), "an id is neither live nor free")
}

struct Checker<'a> {
    snapshot: &'a Snapshot,
    layout: &'a Layout,
    /// Links have led to the objects below this number.
    reached: usize,
}

impl Checker<'_> {
    fn content(&mut self, content: &Content, ty: u32, count: u32) -> Verdict {
        let short = || damaged("a field is missing");
        let (mut numbers, mut links) = (&content.numbers[..], content.links.iter());
        let slots = &self.layout.plan(ty).slots;
        for &slot in (0..count).flat_map(|_| slots) {
            match slot {
                Slot::Number { size, is_bool, .. } => {
                    let number = numbers.split_off(..size).ok_or_else(short)?;
                    let is_bit = || number[0] <= 1 && number[1..].iter().all(|&byte| byte == 0);
                    require(!is_bool || is_bit(), "a `bool` is neither true nor false")?;
                }
                Slot::Link { ty, .. } => self.link(*links.next().ok_or_else(short)?, ty)?,
            }
        }
        require(numbers.is_empty() && links.len() == 0, "it has a field too many")
    }

    fn link(&mut self, link: Link, slot: u32) -> Verdict {
        let Self { snapshot, layout, reached } = self;
        let own = match link {
            Link::Null => return Ok(()),
            Link::Object(object) => {
                let object = object as usize;
                require(object <= *reached, "its objects are out of order")?;
                *reached = (object + 1).max(*reached);
                snapshot.objects.get(object).map(|object| object.ty)
            }
            Link::State(state) => layout.states.get(state as usize).map(|&(_, plan)| plan),
            Link::Row { column, entity } => {
                layout.columns.get(column as usize).and_then(|&(_, plan)| plan).filter(|_| entity < snapshot.entities)
            }
        };
        require(own.is_some_and(|own| layout.fits(slot, own)), "a reference leads to nothing of its type")
    }
}
