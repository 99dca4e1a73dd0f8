//! Gives the `Dict`s of an older game today's entries and chains, which the prelude's `keys.ludic` defines.
//!
//! Such a `Dict` has `cells` in place of `entries`: for each key a hash, the value and a link. Every object keeps its
//! place, so the notes of what module-level data shared stay true.

use rustc_hash::FxHashMap;

use super::format::{Form, Refusal, SavedType, Snapshot, damaged, require, word};
use super::index::{Index, SavedObject};
use super::layout::Layout;

const OLD_FIELDS: [(&str, &str); 3] = [("keys", "[]string"), ("cells", "[]int"), ("heads", "[]int")];
const NEW_FIELDS: [(&str, &str); 3] = [("keys", "[]string"), ("entries", "[]int"), ("heads", "[]int")];
const OLD_ENTRY_BYTES: usize = 12;
const LEAST_CHAINS: usize = 16;
const CHAINS_FOR_A_KEY: usize = 4;

fn is_dict(ty: &SavedType, fields: [(&str, &str); 3]) -> bool {
    let are_links = ty.fields.iter().all(|field| field.size.is_none());
    let named = ty.fields.iter().map(|field| (&*field.name, &*field.ty));
    ty.form == Form::Record && ty.name == "Dict" && are_links && named.eq(fields)
}

pub fn upgrade(snapshot: &mut Snapshot, layout: &Layout) -> Result<(), Refusal> {
    let Some(old) = snapshot.head.types.iter().position(|ty| is_dict(ty, OLD_FIELDS)) else { return Ok(()) };
    // A program may have a record of its own that only looks like one.
    if !layout.plans.iter().any(|plan| is_dict(&plan.described, NEW_FIELDS)) {
        return Ok(());
    }
    let (index, mut rebuilt) = (Index::of(snapshot)?, FxHashMap::default());
    for object in 0..index.object_count() {
        if let SavedObject::Content { ty, bytes, .. } = index.object(object)
            && ty as usize == old
        {
            let [keys, cells, heads] = [0, 4, 8].map(|at| word(&bytes[at..]));
            let (entries, chains) = table(&index, content(&index, keys, 4)?, content(&index, cells, 4)?)?;
            content(&index, heads, 4)?;
            rebuilt.extend([(cells as usize - 1, entries), (heads as usize - 1, chains)]);
        }
    }
    let mut data = snapshot.data[..index.start_of(0)].to_vec();
    for object in 0..index.object_count() {
        let saved = &snapshot.data[index.start_of(object)..index.start_of(object + 1)];
        match rebuilt.get(&object) {
            Some(numbers) => {
                let head = [word(saved), numbers.len() as u32];
                data.extend(head.iter().chain(numbers).flat_map(|number| number.to_le_bytes()));
            }
            None => data.extend_from_slice(saved),
        }
    }
    snapshot.data = data.into();
    snapshot.head.types[old].fields[1].name = NEW_FIELDS[1].0.into();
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

/// The entries and the heads that adding the keys in order would give.
fn table(index: &Index, keys: &[u8], cells: &[u8]) -> Result<(Vec<u32>, Vec<u32>), Refusal> {
    let count = keys.len() / 4;
    require(cells.len() == count * OLD_ENTRY_BYTES, "a `Dict` miscounts its keys")?;
    let chains = if count == 0 { 0 } else { (count * CHAINS_FOR_A_KEY).next_power_of_two().max(LEAST_CHAINS) };
    let (mut entries, mut heads) = (Vec::new(), vec![u32::MAX; chains]);
    for (at, (key, old)) in (0..).zip(keys.chunks(4).zip(cells.chunks(OLD_ENTRY_BYTES))) {
        let [front, back] = key_words(content(index, word(key), 1)?);
        let sum = front.wrapping_mul(0xC13F_A9A9_02A6_328F).wrapping_add(back.wrapping_mul(0x91E1_0DA5_C79E_7B1D));
        let chain = ((sum ^ sum >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % chains;
        entries.extend([front, front >> 32, back, back >> 32].map(|half| half as u32));
        entries.extend([word(&old[4..]), std::mem::replace(&mut heads[chain], at)]);
    }
    Ok((entries, heads))
}

fn key_words(key: &[u8]) -> [u64; 2] {
    let (len, ended) = (key.len(), [key, &[0]].concat());
    let pair = |low: usize, high: usize| u64::from(word(&ended[low..])) | u64::from(word(&ended[high..])) << 32;
    match len {
        ..3 => [u64::from(ended[0]) | u64::from(ended[len / 2]) << 8, (len as u64) << 56],
        3..16 => [pair(0, (len - 3).min(4)), pair(len.saturating_sub(7), len - 3) | (len as u64) << 56],
        _ => [fencert_library::key_hash(key), u64::MAX],
    }
}
