//! A line of `package.lock.ludic`, and the check that keeps a build from using a version that the lock has moved on from.

use std::path::Path;

use fence_schema::diagnostic::Diagnostic;

use crate::directive::{Directive, directives, quoted};
use crate::inputs::Inputs;
use crate::manifest::{LOCK_FILE, Manifest};
use crate::search::MODULES_FOLDER;

const OUR_MARK: &str = "# hashed by fence";

#[derive(Clone)]
pub struct LockLine {
    pub name: String,
    pub version: String,
    /// As it is written, `sha256:` and all.
    pub hash: String,
    /// Ludic hashes a tree in a way of its own, so a comment marks the lines whose hash is Fence's.
    pub is_ours: bool,
    pub kind: String,
    pub provides: Vec<String>,
}

impl LockLine {
    /// None if it is not a sound `module` line.
    pub fn parse(line: &Directive) -> Option<Self> {
        let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
        let ["module", name, "version", version, "hash", hash, ref rest @ ..] = words[..] else { return None };
        let after = |key| rest.iter().skip_while(move |word| **word != key).skip(1).copied();
        let parsed = Self {
            name: name.into(),
            version: version.into(),
            hash: hash.into(),
            is_ours: line.comment.trim_end() == OUR_MARK,
            kind: after("kind").next().unwrap_or("source").into(),
            provides: after("provides").filter(|word| !["", "provides"].contains(word)).map(String::from).collect(),
        };
        (line.fault.is_none() && parsed.is_ours == parsed.our_hash().is_some()).then_some(parsed)
    }

    /// None if Ludic wrote the line.
    pub fn our_hash(&self) -> Option<&str> {
        self.hash.strip_prefix("sha256:").filter(|hash| self.is_ours && is_hash(hash))
    }

    /// As Fence writes it.
    pub fn text(&self) -> String {
        let [name, version, hash, kind] = [&self.name, &self.version, &self.hash, &self.kind].map(|word| quoted(word));
        let provides: String = self.provides.iter().map(|space| format!(" provides {}", quoted(space))).collect();
        format!("module {name} version {version} hash {hash} kind {kind}{provides} {OUR_MARK}")
    }
}

pub fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The store may have moved, or be Ludic's, so a link into it is known by the hash that it leads to.
pub fn linked_hash(link: &Path) -> Option<String> {
    Some(link.read_link().ok()?.file_name()?.to_str().filter(|name| is_hash(name))?.into())
}

/// A `git pull` changes the lock and not the links.
pub(crate) fn stale_links(inputs: &mut Inputs, manifest: &Manifest) -> Vec<Diagnostic> {
    if manifest.package.requires.is_empty() || std::env::var_os("LUDIC_MODULES").is_some_and(|it| !it.is_empty()) {
        return Vec::new();
    }
    let lock = inputs.find(&manifest.folder.join(LOCK_FILE));
    let lines = lock.and_then(|lock| directives(&lock.path, &inputs.read(&lock.path).ok()?).ok()).unwrap_or_default();
    let fault = |line: &Directive| {
        let locked = LockLine::parse(line)?;
        let linked = linked_hash(&manifest.folder.join(MODULES_FOLDER).join(&locked.name))?;
        let message = format!("`{MODULES_FOLDER}` has another version of {} than {}", locked.name, locked.version);
        (locked.our_hash()? != linked).then(|| Diagnostic::error(line.at.clone(), message).help("run `fence get`"))
    };
    lines.iter().filter_map(fault).collect()
}
