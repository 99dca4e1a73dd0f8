//! Saved games: the entities, the states and all that they reach, by content.
//!
//! Invariant: a load either changes nothing, or gives every field a value of its own type.
//!
//! `layout` says which bytes of each type are saved. `capture` turns the running world into the plain data of `format`.
//! The way back is `check`, which refuses all that could go wrong, and then `restore`, which cannot fail. `shared`
//! finds the objects that module-level data holds too. Objects are numbered breadth first, so nothing recurses.

mod capture;
mod check;
mod format;
mod layout;
mod restore;
mod shared;

use std::fs::File;
use std::io::{ErrorKind, Write};

use fence_abi::Site;

use self::format::Snapshot;
use self::layout::Layout;
use crate::global::Global;
use crate::{io, object, stop};

const FILE: &str = "ludic.sav";

/// What the last load made that has fields which cannot be saved. Compiled code gives those their defaults.
static UNFINISHED: Global<Vec<*mut u8>> = Global::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// `World.save`.
    Entities,
    /// `save()`: the states and the library's data as well.
    Game,
}

fn save(extent: Extent) -> Vec<u8> {
    capture::snapshot(&Layout::of_program(), extent).to_bytes()
}

/// Says why on standard error if it gives false.
fn load(source: &str, bytes: &[u8], extent: Extent, at: &'static Site) -> bool {
    let layout = Layout::of_program();
    let loaded = Snapshot::from_bytes(bytes).and_then(|snapshot| {
        check::snapshot(&snapshot, &layout, extent)?;
        // The library checks its part as it takes it, so that comes between the last check and the first change.
        if snapshot.game.as_ref().is_some_and(|game| !crate::library::restore(&game.library)) {
            return Err(check::damaged("its random seed, tile map or registers are malformed"));
        }
        // Declared, since even a string literal comes back as a heap string: a load must not fail its frame.
        Ok(object::declared(|| restore::snapshot(snapshot, &layout, at)))
    });
    loaded.map(|made| UNFINISHED.with(|list| *list = made)).map_err(|why| complain("load", source, why)).is_ok()
}

fn complain(verb: &str, what: &str, why: impl std::fmt::Display) {
    io::err(format!("cannot {verb} {what}: {why}\n").as_bytes());
}

/// A kill or a full disk leaves the earlier save as it was.
fn write_atomically(bytes: &[u8]) -> std::io::Result<()> {
    let draft = format!("{FILE}.{}.tmp", std::process::id());
    let written = File::create(&draft).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.and_then(|()| std::fs::rename(&draft, FILE)).inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

#[unsafe(no_mangle)]
extern "C" fn fence_save_write() -> i32 {
    write_atomically(&save(Extent::Game)).map_err(|why| complain("save", FILE, why)).is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_save_read(at: &'static Site) -> i32 {
    match std::fs::read(FILE) {
        Ok(bytes) => load(FILE, &bytes, Extent::Game, at).into(),
        Err(why) if why.kind() == ErrorKind::NotFound => 0,
        Err(why) => {
            complain("load", FILE, why);
            0
        }
    }
}

fn byte_count(at: &Site, bytes: &[u8]) -> i32 {
    i32::try_from(bytes.len()).unwrap_or_else(|_| stop::at(at, "the world is too big for a buffer"))
}

#[unsafe(no_mangle)]
extern "C" fn fence_world_size(at: &Site) -> i32 {
    byte_count(at, &save(Extent::Entities))
}

/// # Safety
/// `buffer` has `room` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn fence_world_save(at: &Site, buffer: *mut u8, room: i32) -> i32 {
    let bytes = save(Extent::Entities);
    let count = byte_count(at, &bytes);
    if count > room {
        stop::at(at, format_args!("index out of range: the world takes {count} bytes, and the buffer has {room}"));
    }
    // SAFETY: the caller's promise.
    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    count
}

/// # Safety
/// `buffer` has `room` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn fence_world_load(at: &'static Site, buffer: *const u8, count: i32, room: i32) -> i32 {
    if !(0..=room).contains(&count) {
        stop::at(at, format_args!("index out of range: {count}, len {room}"));
    }
    // SAFETY: the caller's promise. The bytes are decoded before anything else is touched.
    load("the world", unsafe { super::table(buffer, count as usize) }, Extent::Entities, at).into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_unfinished_count() -> i32 {
    UNFINISHED.with(|list| list.len()) as i32
}

/// Takes them one by one, in the order of the file. Until the program runs again, its states and rows keep them alive.
#[unsafe(no_mangle)]
extern "C" fn fence_unfinished_next() -> *mut u8 {
    UNFINISHED.with(Vec::pop).unwrap_or_default()
}

/// # Safety
/// Both are records.
#[unsafe(no_mangle)]
unsafe extern "C" fn fence_same_type(a: *mut u8, b: *mut u8) -> i32 {
    // SAFETY: the caller's promise.
    let types = unsafe { object::type_of(a).zip(object::type_of(b)) };
    types.is_some_and(|(a, b)| std::ptr::eq(a, b)).into()
}
