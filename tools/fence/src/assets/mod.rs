//! What a project ships, in a bundle or beside a page: its name, and the files of its pack.

mod gather;
mod ignore;

use std::path::{self, Path, PathBuf};
use std::{env, io};

use fence_project::Manifest;

pub use self::gather::{Assets, BUNDLED_PACK, counted};
use crate::error::{Context, Error, Result};
use crate::paths::BUILD_FOLDER;

/// A program's app name and the pack that its bundle would hold, for a page that is written to `folder`.
pub fn name_and_pack(entry: &Path, folder: &Path) -> Result<(String, Vec<u8>)> {
    let (here, folder) = (absolute(".".as_ref())?, absolute(folder)?);
    // `fence link` knows no entry.
    let project = Project::enter_that_of(entry.canonicalize().ok().as_deref())?;
    let mut pack = io::Cursor::new(Vec::new());
    let assets = Assets::gather(&project.manifest, &[], &project.relative(&folder), true)?;
    fence_pack::write(&assets.files, &mut pack).cannot("write", BUNDLED_PACK)?;
    env::set_current_dir(&here).cannot("enter", &here)?;
    Ok((project.app_name(Some(entry)), pack.into_inner()))
}

/// The project, whose folder is now the working one.
pub struct Project {
    folder: PathBuf,
    pub manifest: Manifest,
}

impl Project {
    pub fn enter() -> Result<Self> {
        let folder = Manifest::on_disk_near_here().unwrap_or_default().folder.join(".");
        env::set_current_dir(&folder).cannot("enter", &folder)?;
        let manifest = Manifest::on_disk_in(Path::new("")).unwrap_or_default();
        manifest.package.sound_in(&["pack"]).map_err(Error::Program)?;
        Ok(Self { folder: env::current_dir().cannot("find", "the working folder")?, manifest })
    }

    /// A program with no manifest finds its assets where `fence run` would, in the working folder.
    pub fn enter_that_of(file: Option<&Path>) -> Result<Self> {
        let folder = file.and_then(|file| if file.is_dir() { Some(file) } else { file.parent() });
        if let Some(manifest) = folder.and_then(Manifest::on_disk_near) {
            env::set_current_dir(&manifest.folder).cannot("enter", &manifest.folder)?;
        }
        Self::enter()
    }

    pub fn relative(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(&self.folder).unwrap_or(path);
        if inside == "" { ".".into() } else { inside.into() }
    }

    pub fn output(&self, named: Option<PathBuf>, default: String) -> PathBuf {
        named.map_or_else(|| Path::new(BUILD_FOLDER).join(default), |named| self.relative(&named))
    }

    pub fn folder_name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// It names the player's data folder, so no flag changes it.
    pub fn app_name(&self, file: Option<&Path>) -> String {
        let Manifest { options, package, .. } = &self.manifest;
        let source = file.filter(|file| file.extension().is_some_and(|end| end == "ludic"));
        let stem = source.and_then(|file| file.file_stem()?.to_str()).filter(|stem| *stem != "main");
        let given = options.title.as_deref().or(package.name.as_deref().and_then(last_part)).or(stem);
        file_name(given.unwrap_or(&self.folder_name()))
    }
}

pub fn last_part(package: &str) -> Option<&str> {
    package.rsplit('/').find(|part| !part.is_empty())
}

pub fn file_name(name: &str) -> String {
    let plain = name.replace(|letter: char| letter == '/' || letter.is_control(), "-");
    if plain.trim().trim_matches('.').is_empty() { "game".into() } else { plain.trim().into() }
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).cannot("find", path)
}
