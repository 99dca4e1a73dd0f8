//! Where a project sees its packages: links in `ludic_modules`, and copies in `vendor`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use fence_files::Draft;
use fence_project::{MODULES_FOLDER, VENDOR_FOLDER, linked_hash};
use walkdir::WalkDir;

use crate::name::Name;
use crate::{Context, Result, refusal, tree, whole};

pub struct View {
    root: PathBuf,
}

impl View {
    pub fn links(project: &Path) -> Self {
        Self { root: project.join(MODULES_FOLDER) }
    }

    pub fn copies(project: &Path) -> Self {
        Self { root: project.join(VENDOR_FOLDER) }
    }

    pub fn place_of(&self, name: &Name) -> PathBuf {
        self.root.join(name.path())
    }

    /// The folders between the root and a package's place, innermost first.
    fn folders_above<'a>(&self, place: &'a Path) -> impl Iterator<Item = &'a Path> {
        place.ancestors().skip(1).take_while(|folder| *folder != self.root)
    }

    /// Refuses a place where a link would replace something of the user's, or be made through a link of theirs.
    pub fn check_free(&self, name: &Name) -> Result<()> {
        let place = self.place_of(name);
        let mut way: Vec<_> = self.folders_above(&place).collect();
        way.reverse();
        // What lies behind one of our own links goes away with that link.
        for step in way.into_iter().chain([&*place]).take_while(|step| !is_store_link(step)) {
            let is_free = if step == place { self.is_only_ours(step) } else { is_real_folder(step) };
            if !is_free && step.symlink_metadata().is_ok() {
                let message = format!("this is in the way of {name}, and is not a link into the store");
                return Err(refusal(&whole(step), message, "move it away, or take out the `require` line to keep it"));
            }
        }
        Ok(())
    }

    fn is_only_ours(&self, folder: &Path) -> bool {
        let mut inside = WalkDir::new(folder).follow_root_links(false).into_iter();
        inside.all(|found| found.is_ok_and(|found| found.file_type().is_dir() || is_store_link(found.path())))
    }

    /// Removes the links into the store that are not at one of these names, and the folders that held only those.
    pub fn keep_only(&self, names: &[&Name]) -> Result<()> {
        let all = WalkDir::new(&self.root).min_depth(1).into_iter().flatten().map(walkdir::DirEntry::into_path);
        let is_stale = |path: &PathBuf| is_store_link(path) && !names.iter().any(|name| self.place_of(name) == *path);
        for link in all.filter(is_stale).collect::<Vec<_>>() {
            fs::remove_file(&link).cannot("remove", &link)?;
            let _ = self.folders_above(&link).try_for_each(fs::remove_dir);
        }
        Ok(())
    }

    pub fn link(&self, name: &Name, stored: &Path) -> Result<()> {
        let place = self.place_of(name);
        if place.read_link().is_ok_and(|target| target == stored) {
            return Ok(());
        }
        // The links are of this machine, so git should not see them.
        if fs::create_dir(&self.root).is_ok() {
            fs::write(self.root.join(".gitignore"), "*\n").cannot("write in", &self.root)?;
        }
        self.put(&place, |new| symlink(stored, new))
    }

    pub fn copy(&self, name: &Name, stored: &Path) -> Result<()> {
        self.put(&self.place_of(name), |new| tree::copy(stored, new))
    }

    fn put(&self, place: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        if let Some(link) = self.folders_above(place).find(|folder| folder.is_symlink()) {
            return Err(refusal(&whole(link), "a package is not written through a link", "move this link away"));
        }
        let replace = || {
            fs::create_dir_all(place.parent().unwrap_or(&self.root))?;
            let draft = Draft::folder(&self.root)?;
            let new = draft.path().join("new");
            make(&new)?;
            // A link replaces a link in one step. A folder has to make way first.
            fs::rename(&new, place).or_else(|_| {
                fs::rename(place, draft.path().join("old"))?;
                fs::rename(&new, place)
            })
        };
        replace().cannot("write", place)
    }
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_dir())
}

fn is_store_link(path: &Path) -> bool {
    linked_hash(path).is_some()
}
