//! Checks that a snapshot is whole in itself, whatever program reads it, and finds where its parts lie. It is whole if:
//!
//! - only live entities have presence bits, and the free stack holds each dead id once;
//! - the data has the size that its types need, and no string has a zero byte.

use fencert_world::registered;
use fencert_world::store::MOST_ENTITIES;

use super::format::*;

pub struct Index<'a> {
    pub head: &'a Head,
    data: &'a [u8],
    /// The rows of each column.
    pub rows: Vec<&'a [u8]>,
    pub states: Vec<&'a [u8]>,
    /// Where each object starts in the data.
    objects: Vec<u32>,
    widths: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum SavedObject<'a> {
    Row {
        column: u32,
        entity: u32,
    },
    /// A state, by its type.
    State(u32),
    Content {
        ty: u32,
        count: usize,
        bytes: &'a [u8],
    },
}

impl<'a> Index<'a> {
    pub fn of(Snapshot { head, data }: &'a Snapshot) -> Result<Self, Refusal> {
        require(head.registered.len() <= registered::MOST, "it has too many registered properties")?;
        require(u32::try_from(data.len()).is_ok(), "it is too big")?;
        check_entities(head)?;
        for ty in head.types.iter().filter(|ty| ty.has_length()) {
            let is_text = |only: &SavedField| only.size == Some(1) && only.ty == "byte";
            let fits =
                matches!(&ty.fields[..], [only] if only.width() > 0 && (ty.form == Form::Slice || is_text(only)));
            require(fits, "a type is malformed")?;
        }
        let widths = head.types.iter().map(SavedType::width).collect();
        let mut index = Self { head, data, rows: Vec::new(), states: Vec::new(), objects: Vec::new(), widths };
        let mut rest = &data[..];
        for column in &head.columns {
            index.rows.push(column.ty.map_or(Ok(&[][..]), |ty| index.content(&mut rest, ty, head.entities as usize))?);
        }
        for &ty in head.game.iter().flat_map(|game| &game.states) {
            index.states.push(index.content(&mut rest, ty, 1)?);
        }
        while !rest.is_empty() {
            index.objects.push((data.len() - rest.len()) as u32);
            if let SavedObject::Content { ty, bytes, .. } = index.next_object(&mut rest)? {
                require(index.ty(ty).form != Form::String || !bytes.contains(&0), "a string has a zero byte")?;
            }
        }
        Ok(index)
    }

    pub fn ty(&self, ty: u32) -> &'a SavedType {
        &self.head.types[ty as usize]
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// Where an object starts in the data. The one after the last starts at its end.
    pub fn start_of(&self, number: usize) -> usize {
        self.objects.get(number).map_or(self.data.len(), |&start| start as usize)
    }

    pub fn object(&self, number: usize) -> SavedObject<'a> {
        self.next_object(&mut &self.data[self.objects[number] as usize..]).expect("the data was measured")
    }

    fn content(&self, rest: &mut &'a [u8], ty: u32, count: usize) -> Result<&'a [u8], Refusal> {
        let width = self.widths.get(ty as usize).ok_or_else(|| damaged("a type is missing"))?;
        take(rest, width.saturating_mul(count))
    }

    fn next_object(&self, rest: &mut &'a [u8]) -> Result<SavedObject<'a>, Refusal> {
        let mut next = || take(rest, 4).map(word);
        match next()? {
            ROW => Ok(SavedObject::Row { column: next()?, entity: next()? }),
            STATE => {
                let ty = next()?;
                require((ty as usize) < self.widths.len(), "a type is missing").map(|()| SavedObject::State(ty))
            }
            ty => {
                let has_length = self.head.types.get(ty as usize).is_some_and(SavedType::has_length);
                let count = if has_length { next()? as usize } else { 1 };
                require(i32::try_from(count).is_ok(), "an object has the wrong length")?;
                Ok(SavedObject::Content { ty, count, bytes: self.content(rest, ty, count)? })
            }
        }
    }
}

fn check_entities(head: &Head) -> Result<(), Refusal> {
    let count = head.entities as usize;
    let alive = head.columns.first().map_or(&[][..], |column| &column.present);
    require(count <= MOST_ENTITIES && alive.len() == count.div_ceil(64), "it miscounts its entities")?;
    for column in &head.columns {
        let within = column.present.iter().zip(alive).all(|(present, alive)| present & !alive == 0);
        require(within && column.present.len() == alive.len(), "a dead entity has a component")?;
    }
    let mut known = alive.to_vec();
    for &entity in &head.free {
        let (word, bit) = (entity as usize / 64, 1 << (entity % 64));
        require(entity < head.entities && known[word] & bit == 0, "a free id is in use")?;
        known[word] |= bit;
    }
    let all = |word: usize| u64::MAX >> (64 * (word + 1)).saturating_sub(count);
    require(known.iter().enumerate().all(|(word, &bits)| bits == all(word)), "an id is neither live nor free")
}
