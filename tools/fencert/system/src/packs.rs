//! The packs that `files` searches before the disk, and the working folder of a bundled game.
//!
//! `packs.index` is read at the first use of a file and not at the start, so a program with no files links none of this.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use fence_pack::index::{self, Line};
use fence_pack::{Entry, Pack, name_of};

use crate::global::Global;
use crate::lent::Str;
use crate::os::disk::{self, os_text};
use crate::{environment, native, stop};

const MOST_PACKS: usize = 8;

struct Mounted {
    pack: Pack,
    path: PathBuf,
    is_from_index: bool,
}

/// The last is searched first. None until the index has been looked for.
static MOUNTED: Global<Option<Vec<Mounted>>> = Global::new(None);

/// Makes relative paths mean what they will for the rest of the run.
pub fn settle() {
    if MOUNTED.with(|mounted| mounted.is_none()) {
        // An exit hook may use files, after a failure here.
        MOUNTED.with(|mounted| *mounted = Some(Vec::new()));
        // A module has no folder of its own. Its page gives it its assets.
        if !cfg!(target_family = "wasm") {
            follow_index();
        }
    }
}

fn mounted<R>(use_them: impl FnOnce(&mut Vec<Mounted>) -> R) -> R {
    settle();
    MOUNTED.with(|mounted| use_them(mounted.get_or_insert_default()))
}

fn follow_index() {
    let Ok(mut folder) = env::current_exe() else { return };
    folder.pop();
    let list = folder.join(index::FILE_NAME);
    let text = match fs::read(&list) {
        Ok(text) if text.contains(&0) => unusable(&list, "it is damaged, or is not UTF-8"),
        Ok(text) => text,
        Err(why) if why.kind() == ErrorKind::NotFound || !list.exists() => return,
        Err(why) => unusable(&list, &why.to_string()),
    };
    for line in index::read(&text) {
        match line {
            Line::Pack(name) => {
                let path = folder.join(os_text(name));
                let added = disk::open_pack(&path).and_then(|pack| add(pack, &path, true));
                added.unwrap_or_else(|why| unusable(&path, &why.to_string()));
            }
            Line::Home(name) if name.contains(&b'/') || name == b".." => {
                unusable(&list, "its `home` is not a plain name")
            }
            Line::Home(name) => go_home(name),
        }
    }
}

/// The folder is the one that `Os.save_dir` names. Without it the game can still be played.
fn go_home(name: &[u8]) {
    let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    let chosen = environment::variable("XDG_DATA_HOME").filter(|_| !cfg!(target_os = "macos")).map(PathBuf::from);
    let data = chosen.unwrap_or_else(|| PathBuf::from(environment::variable("HOME").unwrap_or_default()).join(usual));
    let home = data.join(os_text(name));
    if let Err(why) = fs::create_dir_all(&home).and_then(|()| env::set_current_dir(&home)) {
        crate::io::err(format!("warning: cannot keep saves in {}: {why}\n", home.display()).as_bytes());
    }
}

fn add(pack: Pack, path: &Path, is_from_index: bool) -> io::Result<()> {
    mounted(|packs| {
        if packs.len() == MOST_PACKS {
            return Err(io::Error::other("eight packs are mounted already"));
        }
        packs.push(Mounted { pack, path: path.into(), is_from_index });
        Ok(())
    })
}

#[cold]
fn unusable(path: &Path, why: &str) -> ! {
    stop::fail(format_args!("cannot use {}: {why}", path.display()))
}

/// Hands `use_it` the entry that a path finds, if it finds one.
fn with_entry<R>(path: &Path, use_it: impl FnOnce(&Mounted, &Entry) -> R) -> Option<R> {
    mounted(|packs| {
        let name = packs.first().and_then(|_| name_of(path))?;
        let (holder, entry) = packs.iter().rev().find_map(|it| Some((it, it.pack.find(&name)?)))?;
        Some(use_it(holder, entry))
    })
}

pub fn size(path: &Path) -> Option<u64> {
    with_entry(path, |_, entry| entry.bytes)
}

/// Adds a packed file to `content`, and tells whether there is one. Damage ends the run: no other copy would be right.
pub fn read(path: &Path, content: &mut Vec<u8>) -> bool {
    let read = with_entry(path, |it, entry| it.pack.read(entry, content).map_err(|why| (it.path.clone(), why)));
    read.map(|read| read.unwrap_or_else(|(pack, why)| unusable(&pack, &why.to_string()))).is_some()
}

pub fn has_folder(path: &Path) -> bool {
    mounted(|packs| {
        let name = packs.first().and_then(|_| name_of(path));
        name.is_some_and(|name| packs.iter().any(|it| it.pack.names_below(&name).next().is_some()))
    })
}

/// In any order, and with repeats.
pub fn names_in(folder: &Path) -> Vec<OsString> {
    mounted(|packs| {
        let Some(folder) = name_of(folder) else { return Vec::new() };
        let below = packs.iter().flat_map(|it| it.pack.names_below(&folder));
        let names = below.filter_map(|rest| rest.split(|&byte| byte == b'/').next());
        names.filter(|name| !matches!(*name, b"" | b"." | b"..")).map(|name| os_text(name).into()).collect()
    })
}

/// The whole pack is checked now, while the program can still do without it.
fn mount(path: &Path) -> io::Result<()> {
    let inner = with_entry(path, |holder, entry| holder.pack.open_inner(entry));
    let pack = inner.unwrap_or_else(|| disk::open_pack(path))?;
    pack.entries().iter().try_for_each(|entry| pack.verify(entry))?;
    add(pack, path, false)
}

#[native]
fn fence_fs_mount(path: Str) -> i32 {
    let outcome = mount(path.path());
    if let Some(why) = outcome.as_ref().err().filter(|why| why.kind() != ErrorKind::NotFound) {
        crate::io::err(format!("cannot mount {}: {why}\n", path.path().display()).as_bytes());
    }
    outcome.is_ok().into()
}

#[native]
fn fence_fs_unmount(path: Str) -> i32 {
    let is_it = |it: &Mounted| !it.is_from_index && it.path.as_os_str() == path.path().as_os_str();
    mounted(|packs| packs.iter().rposition(is_it).map(|at| packs.remove(at))).is_some().into()
}
