//! `package.lock.ludic`: the version and the hash of each package.
//!
//! Ludic does not say how it hashes a tree, so a line that it wrote counts by its version alone. A line is rewritten
//! only when its package's version changes.

use std::collections::BTreeMap;
use std::path::Path;

use fence_project::{Directive, LOCK_FILE, LockLine, directives};
use serde_json::{Value, json};

use crate::lines::Lines;
use crate::name::{Name, Release};
use crate::{Result, refusal};

const HEADER: [&str; 2] = ["# package.lock.ludic: written by `fence get`. Commit it, and do not edit it.", "lock 1"];

#[derive(Clone)]
pub struct Locked {
    pub release: Release,
    line: LockLine,
}

impl Locked {
    pub(crate) fn new(release: Release, hash: &str, kind: &str, provides: Vec<String>) -> Self {
        let (name, version, hash) = (release.name.to_string(), release.version.to_string(), format!("sha256:{hash}"));
        Self { release, line: LockLine { name, version, hash, is_ours: true, kind: kind.into(), provides } }
    }

    /// None if Ludic wrote the line.
    pub fn our_hash(&self) -> Option<&str> {
        self.line.our_hash()
    }

    fn parse(directive: &Directive) -> Result<Self> {
        let at = &directive.at;
        let damaged = || refusal(at, "this line of the lock is damaged", "mend or delete it, and run `fence get`");
        let line = LockLine::parse(directive).ok_or_else(damaged)?;
        Ok(Self { release: Release::parse(&line.name, &line.version, at)?, line })
    }

    fn json(&self) -> Value {
        let LockLine { name, version, hash, kind, provides, .. } = &self.line;
        json!({"name": name, "version": version, "hash": hash, "kind": kind, "provides": provides})
    }
}

pub struct Lock {
    pub file: Lines,
    /// As they were when the file was read.
    pub packages: BTreeMap<Name, Locked>,
}

impl Lock {
    pub fn read(project: &Path) -> Result<Self> {
        let (file, mut packages) = (Lines::read(&project.join(LOCK_FILE))?, BTreeMap::new());
        for line in directives(&file.path, &file.original).map_err(|fault| vec![*fault])? {
            match &line.words[..] {
                [lock, format] if lock == "lock" && format == "1" => {}
                [lock, ..] if lock == "lock" => {
                    return Err(refusal(&line.at, "this lock is not of format 1", "a newer Fence may read it"));
                }
                _ => {
                    let locked = Locked::parse(&line)?;
                    if let Some(first) = packages.insert(locked.release.name.clone(), locked) {
                        let message = format!("{} is locked twice", first.release.name);
                        return Err(refusal(&line.at, message, "delete one of the lines, and run `fence get`"));
                    }
                }
            }
        }
        Ok(Self { file, packages })
    }

    pub fn of(&self, release: &Release) -> Option<&Locked> {
        self.packages.get(&release.name).filter(|locked| locked.release.version == release.version)
    }

    /// Edits the file, in memory, to list `wanted`, which are in order of names.
    pub fn change_to(&mut self, wanted: &[Locked]) -> Changes {
        let mut changes = Changes::default();
        if self.file.original.is_empty() {
            HEADER.iter().for_each(|line| self.file.append(line));
        }
        for old in self.packages.values() {
            match wanted.iter().find(|new| new.release.name == old.release.name) {
                Some(new) if new.release.version == old.release.version => {
                    changes.unchanged.push(old.clone());
                    continue;
                }
                Some(new) => changes.changed.push((old.clone(), new.clone())),
                None => changes.removed.push(old.clone()),
            }
            self.file.remove(&old.release.at);
        }
        for new in wanted.iter().rev() {
            if let (None, Some((_, next))) = (self.of(&new.release), self.packages.range(&new.release.name..).next()) {
                self.file.insert_before(&next.release.at, &new.line.text());
            }
        }
        for new in wanted.iter().filter(|new| !self.packages.contains_key(&new.release.name)) {
            changes.added.push(new.clone());
            if self.packages.range(&new.release.name..).next().is_none() {
                self.file.append(&new.line.text());
            }
        }
        changes
    }
}

/// What a command did to the lock.
#[derive(Default)]
pub struct Changes {
    added: Vec<Locked>,
    pub(crate) removed: Vec<Locked>,
    changed: Vec<(Locked, Locked)>,
    unchanged: Vec<Locked>,
}

impl Changes {
    /// A line for each package, in order of names.
    pub fn text(&self) -> String {
        let mut lines = self.differences();
        lines.extend(self.unchanged.iter().map(|locked| locked.release.to_string()));
        lines.sort();
        lines.into_iter().map(|line| line + "\n").collect()
    }

    pub(crate) fn differences(&self) -> Vec<String> {
        let added = self.added.iter().map(|new| format!("{} (added)", new.release));
        let removed = self.removed.iter().map(|old| format!("{} (removed)", old.release));
        let changed = self.changed.iter().map(|(old, new)| format!("{} (was {})", new.release, old.release.version));
        added.chain(removed).chain(changed).collect()
    }

    pub fn json(&self) -> Value {
        let all = |list: &[Locked]| list.iter().map(Locked::json).collect::<Value>();
        let changed = self.changed.iter().map(|(old, new)| {
            let (old, new) = (&old.line, &new.line);
            json!({"name": new.name, "from": old.version, "to": new.version, "from_hash": old.hash, "to_hash": new.hash})
        });
        let (changed, unchanged) = (changed.collect::<Value>(), self.unchanged.len());
        json!({"added": all(&self.added), "removed": all(&self.removed), "changed": changed, "unchanged": unchanged})
    }
}
