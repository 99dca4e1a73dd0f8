//! The commands that change a project's packages.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use fence_project::{MANIFEST_FILE, MODULES_FOLDER, Manifest, Package, VENDOR_FOLDER};
use fence_schema::diagnostic::{Diagnostic, Location};
use semver::Version;
use walkdir::WalkDir;

use crate::lines::{Lines, require_line};
use crate::lock::{Changes, Lock, Locked};
use crate::name::{Name, Release, Wanted};
use crate::resolve::{Chosen, Resolver, reached};
use crate::store::{self, Store};
use crate::view::View;
use crate::{Result, refusal, tree, whole};

pub struct Project {
    pub(crate) folder: PathBuf,
    manifest: Lines,
    pub(crate) package: Package,
    /// The manifest's `require` lines, as the command has left them.
    pub(crate) requires: Vec<Release>,
    pub(crate) lock: Lock,
    pub(crate) store: Store,
    pub warnings: Vec<Diagnostic>,
}

impl Project {
    /// The manifest's file need not exist yet.
    pub fn open(Manifest { folder, package, .. }: Manifest) -> Result<Self> {
        package.sound_in(&["require"])?;
        Ok(Self {
            manifest: Lines::read(&folder.join(MANIFEST_FILE))?,
            requires: Release::all(&package.requires)?,
            lock: Lock::read(&folder)?,
            store: Store::open()?,
            warnings: Vec::new(),
            package,
            folder,
        })
    }

    /// With `is_frozen`, a lock that would have to change is an error.
    pub fn get(&mut self, is_frozen: bool) -> Result<Changes> {
        let chosen = self.resolve(&[], false)?;
        let changes = self.relock(&chosen);
        if is_frozen && !changes.differences().is_empty() {
            let message = format!("the lock is out of date: {}", changes.differences().join(", "));
            return Err(refusal(&whole(&self.lock.file.path), message, "run `fence get`, and commit the lock"));
        }
        self.install(&chosen).map(|()| changes)
    }

    pub fn add(&mut self, wanted: &[Wanted]) -> Result<Changes> {
        let at = whole(&self.manifest.path);
        let mut versions = BTreeMap::new();
        for Wanted { name, version } in wanted {
            if self.package.name == Some(name.to_string()) {
                return Err(vec![Diagnostic::error(at, format!("{name} is this package itself"))]);
            }
            versions.insert(name.clone(), version.clone().map_or_else(|| store::latest(name, &at), Ok)?);
        }
        self.require(versions, false)
    }

    /// With none named, all that the manifest requires.
    pub fn update(&mut self, wanted: &[Wanted]) -> Result<Changes> {
        let mut versions = BTreeMap::new();
        for Wanted { name, version } in wanted {
            let current = self.requires.iter().chain(self.lock.packages.values().map(|locked| &locked.release));
            let current = current.filter(|release| release.name == *name).max_by_key(|release| &release.version);
            let current = current.ok_or_else(|| self.not_required(name))?;
            versions.insert(name.clone(), version.clone().map_or_else(|| newest(current), Ok)?);
        }
        let is_fetched = |release: &&Release| crate::resolve::is_fetched(&release.name, self.package.name.as_deref());
        for release in self.requires.iter().filter(|_| wanted.is_empty()).filter(is_fetched) {
            versions.insert(release.name.clone(), newest(release)?);
        }
        self.require(versions, true)
    }

    fn require(&mut self, versions: BTreeMap<Name, Version>, refresh: bool) -> Result<Changes> {
        for (name, version) in &versions {
            let lines = self.package.requires.iter().zip(&mut self.requires);
            for (line, release) in lines.filter(|(_, release)| release.name == *name && release.version != *version) {
                self.manifest.change_version(&line.at, &line.name, &line.version, &version.to_string());
                release.version = version.clone();
            }
            if !self.requires.iter().any(|release| release.name == *name) {
                self.manifest.append(&require_line(&name.to_string(), &version.to_string()));
                self.requires.push(Release {
                    name: name.clone(),
                    version: version.clone(),
                    at: whole(&self.manifest.path),
                });
            }
        }
        let chosen = self.resolve(&Vec::from_iter(versions.into_keys()), refresh)?;
        let changes = self.relock(&chosen);
        self.install(&chosen).map(|()| changes)
    }

    /// Uses no network, so what stays keeps its version.
    pub fn remove(&mut self, wanted: &[Wanted]) -> Result<Changes> {
        let is_named = |name: &Name| wanted.iter().any(|wanted| wanted.name == *name);
        if let Some(stranger) = wanted.iter().find(|wanted| !self.requires.iter().any(|line| line.name == wanted.name))
        {
            return Err(self.not_required(&stranger.name));
        }
        self.requires.extract_if(.., |line| is_named(&line.name)).for_each(|line| self.manifest.remove(&line.at));
        let mut staying: Vec<Locked> = self.lock.packages.values().cloned().collect();
        let graph = staying.iter().map(|locked| Some((locked.release.name.clone(), self.stored_requires(locked)?)));
        if let Some(graph) = graph.collect::<Option<BTreeMap<_, _>>>() {
            let needed = reached(&self.requires, |name| graph.get(name).map(Vec::as_slice));
            staying.retain(|locked| needed.contains(&locked.release.name));
        } else {
            staying.retain(|locked| !is_named(&locked.release.name));
            let message = "the store lacks some of these packages, so only what was named has left the lock";
            self.warn(whole(&self.lock.file.path), message, "`fence get` settles the rest");
        }
        let changes = self.lock.change_to(&staying);
        self.manifest.save()?;
        self.lock.file.save()?;
        View::links(&self.folder).keep_only(&Vec::from_iter(staying.iter().map(|locked| &locked.release.name)))?;
        changes.removed.iter().for_each(|gone| self.warn_of_remains(&gone.release.name));
        Ok(changes)
    }

    /// Gets the packages, and copies them into `vendor`.
    pub fn vendor(&mut self) -> Result<Changes> {
        let chosen = self.resolve(&[], false)?;
        let (changes, copies) = (self.relock(&chosen), View::copies(&self.folder));
        chosen.iter().try_for_each(|one| copies.copy(&one.release.name, &self.store.folder(&one.hash)))?;
        self.install(&chosen).map(|()| changes)
    }

    fn resolve(&mut self, unpinned: &[Name], refresh: bool) -> Result<Vec<Chosen>> {
        let Self { store, lock, warnings, package, .. } = self;
        let resolver = Resolver { store, lock, own_name: package.name.as_deref(), unpinned, refresh, warnings };
        let chosen = resolver.resolve(&self.requires)?;
        chosen.iter().try_for_each(|one| View::links(&self.folder).check_free(&one.release.name))?;
        Ok(chosen)
    }

    fn relock(&mut self, chosen: &[Chosen]) -> Changes {
        self.lock.change_to(&Vec::from_iter(chosen.iter().map(Chosen::locked)))
    }

    fn install(&mut self, chosen: &[Chosen]) -> Result<()> {
        let (links, copies) = (View::links(&self.folder), View::copies(&self.folder));
        self.manifest.save()?;
        self.lock.file.save()?;
        links.keep_only(&Vec::from_iter(chosen.iter().map(|one| &one.release.name)))?;
        for Chosen { release, hash, .. } in chosen {
            links.link(&release.name, &self.store.folder(hash))?;
            let copy = copies.place_of(&release.name);
            if copy.exists() && !tree::has_hash(&copy, hash) {
                self.warn(whole(&copy), format!("this copy is not {release}"), "run `fence vendor`");
            }
        }
        Ok(())
    }

    /// For a line of Ludic's, the hash of what was fetched for it.
    pub(crate) fn hash_of(&self, locked: &Locked) -> Option<String> {
        locked.our_hash().map(String::from).or_else(|| self.store.remembered(&locked.release))
    }

    pub(crate) fn stored_requires(&self, locked: &Locked) -> Option<Vec<Release>> {
        let hash = self.hash_of(locked).filter(|hash| self.store.folder(hash).is_dir())?;
        Release::all(&self.store.package(&hash).ok()?.requires).ok()
    }

    fn warn_of_remains(&mut self, name: &Name) {
        for view in [View::links(&self.folder), View::copies(&self.folder)] {
            if view.place_of(name).symlink_metadata().is_ok() {
                self.warn(whole(&view.place_of(name)), "this is left as it is", "delete it if you no longer need it");
            }
        }
        let is_own = |found: &walkdir::DirEntry| {
            let name = found.file_name().to_string_lossy();
            found.depth() == 0 || !name.starts_with('.') && ![MODULES_FOLDER, VENDOR_FOLDER].contains(&&*name)
        };
        let root = self.folder.join(".");
        let files = WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
        for file in files.filter(|file| file.path().extension().is_some_and(|end| end == "ludic")) {
            let source = fs::read(file.path()).unwrap_or_default();
            let shown = self.folder.join(file.path().strip_prefix(&root).unwrap_or(file.path()));
            for (text, line) in String::from_utf8_lossy(&source).lines().zip(1..) {
                let path = text.trim_start().strip_prefix("import").and_then(|rest| rest.split('"').nth(1));
                if path.is_some_and(|path| Path::new(path).starts_with(name.path())) {
                    let at = Location { line, col: 1, ..whole(&shown) };
                    self.warn(at, format!("this still imports {name}"), "the build fails until the import is gone");
                }
            }
        }
    }

    fn not_required(&self, name: &Name) -> Vec<Diagnostic> {
        vec![Diagnostic::error(whole(&self.manifest.path), format!("this does not require {name}"))]
    }

    fn warn(&mut self, at: Location, message: impl Into<String>, help: &str) {
        self.warnings.push(Diagnostic::warning(at, message).help(help));
    }
}

/// An update never goes down, as it would from a pre-release.
fn newest(release: &Release) -> Result<Version> {
    Ok(store::latest(&release.name, &release.at)?.max(release.version.clone()))
}
