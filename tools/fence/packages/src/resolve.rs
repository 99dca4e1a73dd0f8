//! Minimal version selection: every release that is asked for is read, and the highest of each package wins. The result
//! is the packages that the project reaches through the winners.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use fence_project::{Package, native_target};
use fence_schema::diagnostic::Diagnostic;
use semver::Version;

use crate::lock::{Lock, Locked};
use crate::name::{Name, Release};
use crate::store::Store;
use crate::{Result, refusal};

pub struct Chosen {
    pub release: Release,
    pub hash: String,
    package: Package,
    requires: Vec<Release>,
}

impl Chosen {
    pub fn locked(&self) -> Locked {
        let kind = if self.package.is_prebuilt { "prebuilt" } else { "source" };
        Locked::new(self.release.clone(), &self.hash, kind, self.package.provides.clone())
    }
}

pub struct Resolver<'a> {
    pub store: &'a Store,
    pub lock: &'a Lock,
    /// The project's own name, since a package may require the project in turn.
    pub own_name: Option<&'a str>,
    /// The user has just named these, so a version in Ludic's lock does not hold them up.
    pub unpinned: &'a [Name],
    /// Whether the unpinned ones are fetched again though the store remembers them.
    pub refresh: bool,
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl Resolver<'_> {
    /// In order of names.
    pub fn resolve(mut self, roots: &[Release]) -> Result<Vec<Chosen>> {
        let mut read = BTreeMap::<(Name, Version), Chosen>::new();
        let mut asked: Vec<Release> = roots.iter().rev().cloned().collect();
        while let Some(release) = asked.pop() {
            let release = self.pinned(release);
            let key = (release.name.clone(), release.version.clone());
            if !read.contains_key(&key) && is_fetched(&release.name, self.own_name) {
                let chosen = self.read(release)?;
                asked.extend(chosen.requires.iter().rev().cloned());
                read.insert(key, chosen);
            }
        }
        let mut highest = BTreeMap::new();
        highest.extend(read.into_iter().map(|((name, _), chosen)| (name, chosen)));
        let needed = reached(roots, |name| highest.get(name).map(|chosen| &chosen.requires[..]));
        let chosen: Vec<_> = highest.into_values().filter(|chosen| needed.contains(&chosen.release.name)).collect();
        for (index, one) in chosen.iter().enumerate() {
            runs_here(one)?;
            chosen[..index].iter().try_for_each(|earlier| agree(earlier, one))?;
        }
        Ok(chosen)
    }

    /// The version in Ludic's lock stands for every lower one, so that such a lock need not change.
    fn pinned(&self, release: Release) -> Release {
        let locked = self.lock.packages.get(&release.name).filter(|_| !self.unpinned.contains(&release.name));
        let pin = locked.filter(|locked| locked.our_hash().is_none() && locked.release.version > release.version);
        pin.map_or(release, |locked| locked.release.clone())
    }

    fn read(&mut self, release: Release) -> Result<Chosen> {
        let locked = self.lock.of(&release).and_then(Locked::our_hash);
        let is_stale = self.refresh && self.unpinned.contains(&release.name);
        let known = locked.map(String::from).or_else(|| self.store.remembered(&release).filter(|_| !is_stale));
        let hash = match known.filter(|hash| self.store.holds(hash)) {
            Some(hash) => hash,
            None => self.store.fetch(&release, locked, self.warnings)?,
        };
        let package = self.store.package(&hash)?;
        Ok(Chosen { requires: Release::all(&package.requires)?, release, hash, package })
    }
}

/// Ludic's own packages, such as `ludic.base`, come with its toolchain.
pub fn is_fetched(name: &Name, own_name: Option<&str>) -> bool {
    let home = std::env::var_os("LUDIC_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let is_built_in =
        name.path().iter().count() == 1 && home.is_some_and(|home| home.join("packages").join(name.path()).is_dir());
    !is_built_in && own_name != Some(&name.to_string())
}

pub fn reached<'a>(roots: &'a [Release], requires: impl Fn(&Name) -> Option<&'a [Release]>) -> BTreeSet<Name> {
    let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(release) = waiting.pop() {
        if reached.insert(release.name.clone()) {
            waiting.extend(requires(&release.name).unwrap_or_default());
        }
    }
    reached
}

fn runs_here(Chosen { release, package, .. }: &Chosen) -> Result<()> {
    let target = native_target();
    let here = [target.replace(OS, "native"), format!("native-{ARCH}"), target];
    if !package.is_prebuilt || package.targets.iter().any(|target| here.contains(target)) {
        return Ok(());
    }
    let message = format!("{release} is prebuilt, and not for {}", here[2]);
    Err(refusal(&release.at, message, format!("its targets are: {}", package.targets.join(", "))))
}

fn agree(one: &Chosen, other: &Chosen) -> Result<()> {
    let clash = match one.package.provides.iter().find(|space| other.package.provides.contains(space)) {
        Some(space) => format!("both provide the namespace `{space}`"),
        None if other.release.name.path().starts_with(one.release.name.path()) => {
            "would be one inside the other".into()
        }
        None => return Ok(()),
    };
    let error = Diagnostic::error(other.release.at.clone(), format!("{} and {} {clash}", one.release, other.release));
    Err(vec![error.label(one.release.at.clone(), "the first is required here")])
}
