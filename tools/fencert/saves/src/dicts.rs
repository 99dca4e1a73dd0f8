//! Gives the `Dict`s of an older game today's entries, tags and buckets, which the prelude's `tables.ludic` defines.
//!
//! Such a `Dict` has `cells`, with a hash, the value and a link for each key, and `heads`. Every object keeps its
//! place, so the notes of what module-level data shared stay true.

use fence_abi::keys;
use rustc_hash::FxHashMap;

use super::format::{Form, Refusal, SavedType, Snapshot, damaged, require, word};
use super::index::{Index, SavedObject};
use super::layout::Layout;

const OLD_FIELDS: [(&str, &str); 3] = [("keys", "[]string"), ("cells", "[]int"), ("heads", "[]int")];
const NEW_FIELDS: [(&str, &str); 5] =
    [("keys", "[]string"), ("entries", "[]int"), ("buckets", "[]long"), ("low_tags", "long"), ("high_tags", "long")];
const MOST_TAGS: usize = 16;
const OLD_ENTRY_BYTES: usize = 12;
const BUCKETS_FOR_A_KEY: usize = 2;
const NO_LINK: u32 = 1 << 30;
const CROWDED: u32 = 1 << 31;

fn is_dict(ty: &SavedType, fields: &[(&str, &str)]) -> bool {
    let has_links = ty.fields.iter().all(|field| field.size.is_none() == field.ty.starts_with("[]"));
    let named = ty.fields.iter().map(|field| (&*field.name, &*field.ty));
    ty.form == Form::Record && ty.name == "Dict" && has_links && named.eq(fields.iter().copied())
}

pub fn upgrade(snapshot: &mut Snapshot, layout: &Layout) -> Result<(), Refusal> {
    let Some(old) = snapshot.head.types.iter().position(|ty| is_dict(ty, &OLD_FIELDS)) else { return Ok(()) };
    // A program may have a record of its own that only looks like one.
    let Some(own) = layout.plans.iter().find(|plan| is_dict(&plan.described, &NEW_FIELDS)) else { return Ok(()) };
    let Some(buckets) = own.slots[2].link else { return Ok(()) };
    let longs = snapshot.head.types.len() as u32;
    snapshot.head.types.push(layout.plan(buckets).described.clone());
    let (index, mut rebuilt) = (Index::of(snapshot)?, FxHashMap::default());
    for object in 0..index.object_count() {
        if let SavedObject::Content { ty, bytes, .. } = index.object(object)
            && ty as usize == old
        {
            let [keys, cells, heads] = [0, 4, 8].map(|at| word(&bytes[at..]));
            let Table { entries, buckets, tags } =
                table(&index, content(&index, keys, 4)?, content(&index, cells, 4)?)?;
            content(&index, heads, 4)?;
            let ints = word(&snapshot.data[index.start_of(cells as usize - 1)..]);
            rebuilt.insert(object, [&[ty, keys, cells, heads], &tags[..]].concat());
            rebuilt.insert(cells as usize - 1, [&[ints, entries.len() as u32], &entries[..]].concat());
            rebuilt.insert(heads as usize - 1, [&[longs, buckets.len() as u32], buckets.as_flattened()].concat());
        }
    }
    let mut data = snapshot.data[..index.start_of(0)].to_vec();
    for object in 0..index.object_count() {
        match rebuilt.get(&object) {
            Some(words) => data.extend(words.iter().flat_map(|word| word.to_le_bytes())),
            None => data.extend_from_slice(&snapshot.data[index.start_of(object)..index.start_of(object + 1)]),
        }
    }
    snapshot.data = data.into();
    snapshot.head.types[old].fields.clone_from(&own.described.fields);
    Ok(())
}

/// The bytes of the string or slice that a link leads to, whose elements have this width.
fn content<'a>(index: &Index<'a>, link: u32, width: usize) -> Result<&'a [u8], Refusal> {
    let object = (link as usize).checked_sub(1).filter(|&object| object < index.object_count());
    match object.map(|object| index.object(object)) {
        Some(SavedObject::Content { ty, bytes, .. }) if index.ty(ty).has_length() && index.ty(ty).width() == width => {
            Ok(bytes)
        }
        _ => Err(damaged("a `Dict` lacks a part")),
    }
}

/// What adding the keys in order would give, in words of 32 bits. Only then does a load know it for a module-level table.
#[derive(Default)]
struct Table {
    entries: Vec<u32>,
    buckets: Vec<[u32; 2]>,
    tags: [u32; MOST_TAGS / 4],
}

fn table(index: &Index, keys: &[u8], cells: &[u8]) -> Result<Table, Refusal> {
    let count = keys.len() / 4;
    require(cells.len() == count * OLD_ENTRY_BYTES, "a `Dict` miscounts its keys")?;
    let size = if count <= MOST_TAGS { 0 } else { (count * BUCKETS_FOR_A_KEY).next_power_of_two() };
    let (mut table, mut firsts) =
        (Table { buckets: vec![[NO_LINK; 2]; size], ..Table::default() }, vec![u32::MAX; size]);
    for (at, (key, old)) in (0..).zip(keys.chunks(4).zip(cells.chunks(OLD_ENTRY_BYTES))) {
        let [front, back] = keys::words(content(index, word(key), 1)?, fencert_library::key_hash);
        let (hash, mut next) = (keys::hash([front, back]), u32::MAX);
        if let Some(tags) = table.tags.get_mut(at as usize / 4) {
            *tags |= (hash & 0xFF) << (at % 4 * 8);
        }
        if let Some(bucket) = (hash as usize).checked_rem(size) {
            let [first, second] = table.buckets[bucket];
            table.buckets[bucket] = [hash ^ at, first | if second == NO_LINK { 0 } else { CROWDED }];
            next = std::mem::replace(&mut firsts[bucket], at);
        }
        table.entries.extend([front, front >> 32, back, back >> 32].map(|half| half as u32));
        table.entries.extend([word(&old[4..]), next]);
    }
    Ok(table)
}
