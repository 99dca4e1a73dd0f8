//! The packages of all a user's projects, each in a folder named by its hash.
//!
//! Invariant: a folder appears whole, by a rename, and is hashed again before a project is given it. So projects share
//! the store with no lock, and a damaged folder is fetched again.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use fence_files::Draft;
use fence_project::{Manifest, Package, is_hash};
use fence_schema::diagnostic::{Diagnostic, Location};
use semver::Version;

use crate::git::Remote;
use crate::name::{Name, Release};
use crate::{Context, Result, refusal, tree};

const LFS_POINTER: &[u8] = b"version https://git-lfs.";

pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn open() -> Result<Self> {
        let named = env::var_os("LUDIC_STORE").filter(|value| !value.is_empty()).map(PathBuf::from);
        let homeless = || refusal(&Location::whole("fence"), "there is no home folder", "set `LUDIC_STORE`");
        let root = named.or_else(|| Some(env::home_dir()?.join(".ludic/store"))).ok_or_else(homeless)?;
        Ok(Self { root: std::path::absolute(&root).cannot("find", &root)? })
    }

    pub fn folder(&self, hash: &str) -> PathBuf {
        self.root.join(hash)
    }

    pub fn holds(&self, hash: &str) -> bool {
        tree::has_hash(&self.folder(hash), hash)
    }

    /// The hash that a release had when it was last fetched.
    pub fn remembered(&self, release: &Release) -> Option<String> {
        fs::read_to_string(self.note_of(release)).ok().filter(|hash| is_hash(hash))
    }

    fn note_of(&self, release: &Release) -> PathBuf {
        self.root.join("versions").join(format!("{}@{}", release.name, release.version))
    }

    /// What a stored package says of itself. It need not have a manifest.
    pub fn package(&self, hash: &str) -> Result<Package> {
        let package = Manifest::on_disk_in(&self.folder(hash)).unwrap_or_default().package;
        package.sound_in(&["require", "kind", "provides", "targets"]).map(|()| package)
    }

    /// Gives the hash of what the release's tag holds now, which must be `locked` if that is given.
    pub fn fetch(&self, release: &Release, locked: Option<&str>, warnings: &mut Vec<Diagnostic>) -> Result<String> {
        let Release { name, version, at } = release;
        let failed = |why: io::Error| vec![Diagnostic::error(at.clone(), format!("cannot fetch {release}: {why}"))];
        let draft = fs::create_dir_all(&self.root).and_then(|()| Draft::folder(&self.root));
        let draft = draft.cannot("write in", &self.root)?;
        let (remote, made) = (Remote::new(name).map_err(failed)?, draft.path().join("new"));
        let submodules = remote.export(version, &made).map_err(|why| match remote.versions() {
            Ok(known) if !known.contains(version) => {
                refusal(at, format!("{name} has no tag `v{version}`"), offer(&known))
            }
            _ => failed(why),
        })?;
        let hash = tree::hash(&made).map_err(failed)?;
        if locked.is_some_and(|locked| locked != hash) {
            let message = format!("{release} is not what the lock says: its tag now has the hash sha256:{hash}");
            let help = format!("if you trust the change, delete its line from the lock and run `fence update {name}`");
            return Err(refusal(at, message, help));
        }
        let mut lacks = |path: &Path, what| {
            let message = format!("{release} comes without `{}`, which is {what}", path.display());
            warnings.push(Diagnostic::warning(at.clone(), message));
        };
        submodules.iter().for_each(|path| lacks(path, "a submodule"));
        lfs_pointers(&made).map_err(failed)?.iter().for_each(|path| lacks(path, "in Git LFS"));
        self.put(&made, &hash).cannot("write", &self.folder(&hash))?;
        let note = self.note_of(release);
        let noted = fs::create_dir_all(note.parent().unwrap_or(&self.root));
        noted.and_then(|()| fence_files::replace_cache_entry(&note, hash.as_bytes())).cannot("write", &note)?;
        Ok(hash)
    }

    fn put(&self, made: &Path, hash: &str) -> io::Result<()> {
        let folder = self.folder(hash);
        if fs::rename(made, &folder).is_ok() || self.holds(hash) {
            return Ok(());
        }
        // Another process may be mending the same damaged folder.
        let mended = fs::rename(&folder, made.with_file_name("damaged")).and_then(|()| fs::rename(made, &folder));
        mended.or_else(|why| if self.holds(hash) { Ok(()) } else { Err(why) })
    }
}

/// The highest version that is not a pre-release.
pub fn latest(name: &Name, at: &Location) -> Result<Version> {
    let unreachable = |why| vec![Diagnostic::error(at.clone(), format!("cannot list the versions of {name}: {why}"))];
    let known = Remote::new(name).and_then(|remote| remote.versions()).map_err(unreachable)?;
    let newest = known.iter().rfind(|version| version.pre.is_empty()).cloned();
    newest.ok_or_else(|| refusal(at, format!("{name} has no released version"), offer(&known)))
}

fn offer(known: &[Version]) -> String {
    let newest: Vec<_> = known.iter().rev().take(8).map(Version::to_string).collect();
    if newest.is_empty() {
        "a version is a git tag like `v1.2.0`".into()
    } else {
        format!("it has {}", newest.join(", "))
    }
}

fn lfs_pointers(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut pointers = Vec::new();
    for entry in tree::entries(root)? {
        let mut start = [0; LFS_POINTER.len()];
        if entry.open(root)?.read_exact(&mut start).is_ok() && start == LFS_POINTER {
            pointers.push(entry.path);
        }
    }
    Ok(pointers)
}
