//! Checks, with no network, that what a build would read is what the lock says.

use fence_schema::diagnostic::Diagnostic;

use crate::lock::Locked;
use crate::project::Project;
use crate::resolve::is_fetched;
use crate::view::View;
use crate::{Result, refusal, tree, whole};

const GET: &str = "run `fence get`";

impl Project {
    /// Gives the packages, or all that is wrong with them.
    pub fn verify(&self) -> Result<Vec<&Locked>> {
        let locked: Vec<_> = self.lock.packages.values().collect();
        let mut faults: Vec<_> = locked.iter().filter_map(|locked| self.check(locked).err()).flatten().collect();
        let indirect = locked.iter().filter_map(|locked| self.stored_requires(locked)).flatten();
        for asked in self.requires.iter().cloned().chain(indirect) {
            let is_met = self.lock.packages.get(&asked.name).is_some_and(|it| it.release.version >= asked.version);
            if !is_met && is_fetched(&asked.name, self.package.name.as_deref()) {
                faults.push(Diagnostic::error(asked.at.clone(), format!("the lock lacks {asked}")).help(GET));
            }
        }
        if faults.is_empty() { Ok(locked) } else { Err(faults) }
    }

    fn check(&self, locked: &Locked) -> Result<()> {
        let release = &locked.release;
        let absent = || refusal(&release.at, format!("{release} is not in the store"), GET);
        let hash = self.hash_of(locked).ok_or_else(absent)?;
        let [link, copy] = [View::links, View::copies].map(|view| view(&self.folder).place_of(&release.name));
        if copy.exists() {
            if !tree::has_hash(&copy, &hash) {
                return Err(refusal(&whole(&copy), format!("this copy is not {release}"), "run `fence vendor`"));
            }
            // A clone that builds from its copies needs no store.
            if !link.exists() {
                return Ok(());
            }
        }
        let stored = self.store.folder(&hash).canonicalize().map_err(|_| absent())?;
        if !self.store.holds(&hash) {
            return Err(refusal(&whole(&stored), format!("{release} has been changed in the store"), GET));
        }
        if link.canonicalize().ok() != Some(stored) {
            return Err(refusal(&whole(&link), format!("this does not lead to {release} in the store"), GET));
        }
        Ok(())
    }
}
