//! Reads tags through the user's `git`, with their credentials and their `insteadOf` rules.
//!
//! A tag is fetched into an empty bare repository and read as objects. Nothing is checked out, so no hook, filter,
//! attribute or submodule has a say.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use fence_files::Draft;
use semver::Version;

use crate::name::Name;
use crate::tree::{self, Entry, Kind};

const MOST_FILES: usize = 100_000;
const MOST_BYTES: u64 = 4 << 30;
const LONGEST_LINE: u64 = 8192;

/// Git sets these for its hooks, and they would lead a `fence get` in one to the user's own repository.
const OTHER_REPOSITORY: [&str; 7] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
];

pub struct Remote {
    address: String,
    repository: Draft,
}

struct Listed {
    entry: Entry,
    object: String,
    size: u64,
}

impl Remote {
    pub fn new(name: &Name) -> io::Result<Self> {
        let remote = Self { address: name.address(), repository: Draft::folder(&std::env::temp_dir())? };
        remote.output(&["init", "--quiet", "--bare", "--template="])?;
        Ok(remote)
    }

    /// Lowest first.
    pub fn versions(&self) -> io::Result<Vec<Version>> {
        let tags = self.output(&["ls-remote", "--tags", "--refs", "--", &self.address])?;
        let mut versions: Vec<Version> =
            tags.lines().filter_map(|line| line.split_once("\trefs/tags/v")?.1.parse().ok()).collect();
        versions.sort();
        Ok(versions)
    }

    /// Writes a version's files in the new folder `to`, and gives the paths of the submodules that it leaves out.
    pub fn export(&self, version: &Version, to: &Path) -> io::Result<Vec<PathBuf>> {
        let tag = format!("refs/tags/v{version}");
        self.output(&[
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.address,
            &tag,
        ])?;
        let (files, submodules) = self.list()?;
        let objects: String = files.iter().map(|file| format!("{}\n", file.object)).collect();
        let mut contents = BufReader::new(self.git(&["cat-file", "--batch"]).stdin_bytes(objects).reader()?);
        let folder = tree::Writer::new(to, files.iter().map(|file| &file.entry), 0o555)?;
        for file in &files {
            // Each content stands between a line about it and a line end.
            contents.skip_until(b'\n')?;
            let mut content = contents.by_ref().take(file.size);
            folder.write(&file.entry, &mut content)?;
            if content.limit() > 0 || contents.skip_until(b'\n')? != 1 {
                return Err(io::Error::other(format!("git gave only a part of `{}`", file.entry.path.display())));
            }
        }
        Ok(submodules)
    }

    /// A few objects can name billions of files, so the list is read a line at a time.
    fn list(&self) -> io::Result<(Vec<Listed>, Vec<PathBuf>)> {
        let mut listing = BufReader::new(self.git(&["ls-tree", "-r", "-l", "-z", "FETCH_HEAD"]).reader()?);
        let (mut files, mut submodules, mut bytes, mut line) = (Vec::new(), Vec::new(), 0, Vec::new());
        while listing.by_ref().take(LONGEST_LINE).read_until(0, &mut line)? > 0 {
            let odd = || io::Error::other("it has a file that git cannot list, or whose name is too long");
            let mut halves = line.strip_suffix(b"\0").ok_or_else(odd)?.splitn(2, |&byte| byte == b'\t');
            let about = String::from_utf8_lossy(halves.next().ok_or_else(odd)?);
            let path = PathBuf::from(OsStr::from_bytes(halves.next().ok_or_else(odd)?));
            match about.split_whitespace().collect::<Vec<_>>()[..] {
                [_, "commit", ..] => submodules.push(path),
                [mode, "blob", object, size] if let Ok(size) = size.parse() => {
                    let kind = match mode {
                        "120000" => Kind::Link,
                        "100755" => Kind::Program,
                        _ => Kind::File,
                    };
                    bytes += size;
                    files.push(Listed { entry: Entry { path, kind }, object: object.into(), size });
                }
                _ => return Err(odd()),
            }
            if files.len() + submodules.len() > MOST_FILES || bytes > MOST_BYTES {
                let limit = format!("it is past the limit of {MOST_FILES} files or {} GiB", MOST_BYTES >> 30);
                return Err(io::Error::other(limit));
            }
            line.clear();
        }
        Ok((files, submodules))
    }

    fn git(&self, arguments: &[&str]) -> duct::Expression {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        let git = duct::cmd("git", settings.chain(arguments.iter().copied())).env("GIT_DIR", self.repository.path());
        OTHER_REPOSITORY.iter().fold(git, |git, variable| git.env_remove(variable))
    }

    fn output(&self, arguments: &[&str]) -> io::Result<String> {
        let ran = self.git(arguments).stdin_null().stdout_capture().stderr_capture().unchecked().run();
        let ran = ran.map_err(|why| io::Error::other(format!("cannot run `git`: {why}")))?;
        if ran.status.success() {
            return Ok(String::from_utf8_lossy(&ran.stdout).into());
        }
        let said = String::from_utf8_lossy(&ran.stderr);
        let said: Vec<_> = said.lines().filter(|line| !line.is_empty()).collect();
        Err(io::Error::other(format!("git says: {}", said.join(" "))))
    }
}
