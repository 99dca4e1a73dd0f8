//! Replaces files, for the stages, the driver and fencert.
//!
//! Invariant: whatever fails or is killed, a reader finds the whole old file or the whole new one. A symbolic link is
//! followed, the old file's mode is kept, and no file of the user's but that one is touched.
//!
//! The new content goes into a [`Draft`] beside the file, and is then renamed over it. What could not be made again is
//! synced first, so that it outlasts a power cut too.

mod draft;

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

pub use draft::Draft;

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    replace_with(path, |out| out.write_all(content))
}

pub fn replace_with(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace_then(commit, path, content)
}

/// Does not wait for the disk, which suits what a build can make again.
pub fn replace_output(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace_then(|_, from, to| fs::rename(from, to), path, content)
}

fn replace_then(
    commit: fn(&File, &Path, &Path) -> io::Result<()>,
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let Some(path) = replaceable(path) else { return buffered(&File::create(path)?, content) };
    let draft = Draft::file(folder_of(&path))?;
    if let Ok(old) = path.metadata() {
        take_over(draft.handle(), &old, 0)?;
    }
    buffered(draft.handle(), content)?;
    commit(draft.handle(), draft.path(), &path)
}

/// Does not wait for the disk, so a power cut may leave damage, which the cache must notice. It keeps neither the link nor
/// the mode of the old entry, since those may be its damage.
pub fn replace_cache_entry(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = Draft::file(folder_of(path))?;
    draft.handle().write_all(content)?;
    fs::rename(draft.path(), path)
}

/// A folder in which another program can make the file that [`replace_by`] will then move to `path`.
pub fn workshop_for(path: &Path) -> io::Result<Draft> {
    Draft::folder(&replaceable(path).map_or_else(std::env::temp_dir, |path| folder_of(&path).into()))
}

/// For a build's output too. If `made` can be run, so can the file, by all who may read it.
pub fn replace_by(path: &Path, made: &Path) -> io::Result<()> {
    let mut file = File::open(made)?;
    let Some(path) = replaceable(path) else { return io::copy(&mut file, &mut File::create(path)?).map(drop) };
    if let Ok(old) = path.metadata() {
        let runs = file.metadata()?.mode() & 0o100 != 0 && old.mode() & 0o100 == 0;
        take_over(&file, &old, if runs { (old.mode() & 0o444) >> 2 } else { 0 })?;
    }
    fs::rename(made, path)
}

/// The file that `path` leads to, which need not exist. None for what a rename would destroy, such as `/dev/null`, a
/// pipe, or the open file behind `/dev/stdout`, and for a loop of links.
fn replaceable(path: &Path) -> Option<PathBuf> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return None;
    }
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { return Some(path) };
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            break;
        }
        path = folder_of(&path).join(target);
    }
    None
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn take_over(new: &File, old: &Metadata, more_mode: u32) -> io::Result<()> {
    // Only root may give a file away, and only a member may give it to a group.
    let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    let mode = old.mode() | more_mode;
    // A file system without modes refuses to set one, and gives all its files the same.
    if new.metadata()?.mode() == mode { Ok(()) } else { new.set_permissions(Permissions::from_mode(mode)) }
}

fn buffered(file: &File, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    content(&mut out)?;
    out.flush()
}

fn commit(file: &File, from: &Path, to: &Path) -> io::Result<()> {
    file.sync_all()?;
    fs::rename(from, to)?;
    // The file is in place by now, so a folder that cannot be synced is no failure.
    let _ = File::open(folder_of(to)).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        entries.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    #[test]
    fn links_are_followed_even_to_nothing_and_the_mode_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        symlink("second", at("first")).unwrap();
        symlink("real", at("second")).unwrap();
        replace(&at("first"), b"old").unwrap();
        fs::set_permissions(at("real"), Permissions::from_mode(0o640)).unwrap();
        replace(&at("first"), b"new").unwrap();
        assert_eq!(fs::read(at("real")).unwrap(), b"new");
        assert_eq!(at("real").metadata().unwrap().mode() & 0o777, 0o640);
        assert!(at("first").is_symlink() && at("second").is_symlink());

        symlink("loop", at("loop")).unwrap();
        assert!(replace(&at("loop"), b"new").is_err());
        assert_eq!(names(folder.path()), ["first", "loop", "real", "second"]);
    }

    #[test]
    fn a_failure_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("n".repeat(255));
        replace(&path, b"old").unwrap();
        assert!(replace_with(&path, |out| out.write_all(b"half").and(Err(io::Error::other("full")))).is_err());
        assert_eq!((fs::read(&path).unwrap(), names(folder.path()).len()), (b"old".into(), 1));
    }

    #[test]
    fn the_next_write_removes_what_a_killed_one_left_but_no_draft_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let in_use = Draft::folder(folder.path()).unwrap();
        fs::create_dir_all(folder.path().join(".fence-draft-1/objects")).unwrap();
        fs::write(folder.path().join(".fence-draft-3"), "half").unwrap();
        replace(&folder.path().join("out"), b"new").unwrap();
        assert_eq!(names(folder.path()), [".fence-draft-0", "out"]);
        drop(in_use);
        assert_eq!(names(folder.path()), ["out"]);
    }

    #[test]
    fn writers_at_once_each_leave_a_whole_file() {
        let folder = tempfile::tempdir().unwrap();
        let write = |writer: u8| {
            let path = folder.path().join(writer.to_string());
            for turn in 0..200 {
                replace_cache_entry(&path, &[writer, turn]).unwrap();
                assert_eq!(fs::read(&path).unwrap(), [writer, turn]);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|writer| _ = scope.spawn(move || write(writer))));
        assert_eq!(names(folder.path()), ["0", "1", "2", "3"]);
    }
}
