//! Saved games: the entities, the states and all that they reach, by content.
//!
//! Invariant: a load either changes nothing, or gives every field a value of its own type that means what it did.
//!
//! `layout` says which bytes of each type are saved, with the compiler's `notes`. `capture` writes the running world in
//! the `format`. The way back is `index`, which measures the file; `check`, which matches it with the program by name
//! (`conversion`, `numbers`, `renumber`, `library_numbers`) and refuses all that could go wrong; and `restore`, which cannot fail. `shared`
//! finds the objects that module-level data holds too. `version_1` and `dicts` bring an older game up to date.

#![allow(unsafe_code)]

mod capture;
mod check;
mod conversion;
mod dicts;
mod format;
mod index;
mod layout;
mod library_numbers;
mod notes;
mod numbers;
mod renumber;
mod restore;
mod shared;
mod version_1;

use std::io::ErrorKind;

use fence_abi::Site;
use fencert_library as library;
use fencert_memory::object;
use fencert_system::global::Global;
use fencert_system::lent::{self, Str};
use fencert_system::{files, io, native, stop, test_saves};

use self::check::Checked;
use self::format::{Extent, Refusal, Snapshot};
use self::index::Index;
use self::layout::Layout;
use self::restore::Unfinished;

/// The fields that the last load had no value for. Compiled code gives those their defaults.
static UNFINISHED: Global<Vec<Unfinished>> = Global::new(Vec::new());

fn layout(notes: Str) -> Layout {
    Layout::of_program(&String::from_utf8_lossy(notes.bytes()))
}

fn load(notes: Str, bytes: &[u8], extent: Extent, at: &'static Site) -> Result<(), Refusal> {
    let mut snapshot = match format::unseal(bytes)? {
        (1, body) => version_1::upgrade(body)?,
        (_, body) => Snapshot::from_body(body)?,
    };
    let layout = layout(notes);
    dicts::upgrade(&mut snapshot, &layout)?;
    let checked = Checked::new(Index::of(&snapshot)?, &layout, extent)?;
    // The library checks its part as it takes it, so that comes between the last check and the first change.
    if let Some(game) = &snapshot.head.game
        && !library::restore(&library_numbers::renumbered(&snapshot.head, &game.library, &layout)?)
    {
        return Err(format::damaged("its random seed, tile map or registers are malformed"));
    }
    // Declared, since even a string literal comes back as a heap string: a load must not fail its frame.
    let unfinished = object::declared(|| restore::world(&checked, at));
    UNFINISHED.with(|list| *list = unfinished);
    Ok(())
}

/// Says why on standard error if it gives false.
fn succeeded(verb: &str, what: impl std::fmt::Display, outcome: Result<(), String>) -> i32 {
    outcome.map_err(|why| io::err(format!("cannot {verb} {what}: {why}\n").as_bytes())).is_ok().into()
}

#[native]
fn fence_save_write(notes: Str, path: Str) -> i32 {
    let bytes = capture::file(&layout(notes), Extent::Game).ok_or("a saved game holds less than 4 GiB".into());
    let write = |bytes: Vec<u8>| files::replace(&test_saves::to_save(path.path()), &bytes);
    succeeded("save", path.path().display(), bytes.and_then(|bytes| write(bytes).map_err(|why| why.to_string())))
}

#[native]
fn fence_save_read(at: &'static Site, notes: Str, path: Str) -> i32 {
    let loaded = match files::read(&test_saves::to_use(path.path())) {
        Ok(bytes) => load(notes, &bytes, Extent::Game, at),
        Err(why) if why.kind() == ErrorKind::NotFound => return 0,
        Err(why) => Err(why.to_string()),
    };
    succeeded("load", path.path().display(), loaded)
}

fn entity_bytes(at: &Site, notes: Str) -> Vec<u8> {
    let bytes = capture::file(&layout(notes), Extent::Entities).filter(|bytes| i32::try_from(bytes.len()).is_ok());
    bytes.unwrap_or_else(|| stop::at(at, "the world is too big for a buffer"))
}

#[native]
fn fence_world_size(at: &Site, notes: Str) -> i32 {
    entity_bytes(at, notes).len() as i32
}

/// # Safety
/// `buffer` has `room` bytes.
#[native]
unsafe fn fence_world_save(at: &Site, notes: Str, buffer: *mut u8, room: i32) -> i32 {
    let bytes = entity_bytes(at, notes);
    let count = bytes.len() as i32;
    if count > room {
        stop::at(at, format_args!("index out of range: the world takes {count} bytes, and the buffer has {room}"));
    }
    // SAFETY: the caller's promise.
    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    count
}

/// # Safety
/// `buffer` has `room` bytes.
#[native]
unsafe fn fence_world_load(at: &'static Site, notes: Str, buffer: *const u8, count: i32, room: i32) -> i32 {
    if !(0..=room).contains(&count) {
        stop::at(at, format_args!("index out of range: {count}, len {room}"));
    }
    // SAFETY: the caller's promise. A load writes only to rows and to objects that it makes.
    let bytes = unsafe { lent::table(buffer, count as usize) };
    succeeded("load", "the world", load(notes, bytes, Extent::Entities, at))
}

#[native]
fn fence_unfinished_count() -> i32 {
    UNFINISHED.with(|list| list.len()) as i32
}

/// The field of the record that `fence_unfinished_next` will give.
#[native]
fn fence_unfinished_field() -> u32 {
    UNFINISHED.with(|list| list.last().map_or(0, |&(_, field)| field))
}

/// Takes them one by one, in the order of the file. Until the program runs again, its states and rows keep them alive.
#[native]
fn fence_unfinished_next() -> *mut u8 {
    UNFINISHED.with(|list| {
        let (record, _) = list.pop().unwrap_or_default();
        if list.is_empty() {
            list.shrink_to_fit();
        }
        record
    })
}
