//! Finds the files that go into a pack. Links are followed, as the game would follow them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use fence_pack::{Source, name_of};
use fence_project::Manifest;
use fence_schema::diagnostic::{Diagnostic, Location};
use walkdir::WalkDir;

use super::ignore::{self, Rules};
use crate::error::{Context, Error, Result};
use crate::paths::{BUILD_FOLDER, same_file};

pub const BUNDLED_PACK: &str = "game.lpak";
const DEFAULT_ROOT: &str = "assets";
/// An output among the assets may replace only what could be an earlier output.
const OUTPUT_ENDINGS: [&str; 4] = ["lpak", "lmap", "gz", "tgz"];

#[derive(Default)]
pub struct Assets {
    pub files: BTreeMap<Vec<u8>, Source>,
    ignored: usize,
}

impl Assets {
    /// The `named` roots stand in for the manifest's. `output` is never packed.
    pub fn gather(manifest: &Manifest, named: &[PathBuf], output: &Path, obeys_rules: bool) -> Result<Self> {
        let mut roots: Vec<_> = named.iter().map(|root| (root.clone(), Location::whole("fence"))).collect();
        if named.is_empty() {
            roots.extend(manifest.package.packed.iter().map(|(root, at)| (root.into(), at.clone())));
        }
        if roots.is_empty() && Path::new(DEFAULT_ROOT).exists() {
            roots.push((DEFAULT_ROOT.into(), Location::whole("fence")));
        }
        let (mut assets, mut rules) = (Self::default(), obeys_rules.then(Rules::default));
        for (root, at) in roots {
            let refusal = |why: String| {
                Error::Program(vec![Diagnostic::error(at.clone(), format!("cannot pack `{}`: {why}", root.display()))])
            };
            let project = env::current_dir().unwrap_or_default();
            let outside = || refusal(format!("write it as the game opens it, starting from {}", project.display()));
            let name = name_of(&root).ok_or_else(outside)?;
            root.metadata().map_err(|why| refusal(why.to_string()))?;
            assets.add(&Path::new(".").join(OsStr::from_bytes(&name)), output, rules.as_mut())?;
        }
        Ok(assets)
    }

    fn add(&mut self, root: &Path, output: &Path, mut rules: Option<&mut Rules>) -> Result<()> {
        let mut walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(found) = walk.next() {
            // A broken link is no error if it is ignored.
            let path = found.as_ref().map_or_else(|why| why.path().unwrap_or(root), walkdir::DirEntry::path);
            let (name, is_folder) = (name_of(path).unwrap_or_default(), path.is_dir());
            let is_output = same_file(path, output);
            let could_be_output = path.extension().is_some_and(|end| OUTPUT_ENDINGS.iter().any(|ours| end == *ours))
                || path != root && path.join(BUNDLED_PACK).exists();
            if is_output && !could_be_output {
                return Err(Error::Usage(format!("{} is an asset; give the output another name", output.display())));
            }
            let is_never_packed = path.ends_with(ignore::FILE_NAME)
                || is_output
                || path != root && (path.ends_with(".git") || name == BUILD_FOLDER.as_bytes());
            let is_ignored = match &mut rules {
                Some(rules) if !is_never_packed && path != root => rules.ignore(&name, is_folder)?,
                _ => false,
            };
            if is_ignored {
                self.ignored += WalkDir::new(path).into_iter().flatten().filter(|it| !it.file_type().is_dir()).count();
            }
            if is_ignored || is_never_packed {
                if found.is_ok() && is_folder {
                    walk.skip_current_dir();
                }
                continue;
            }
            let path = PathBuf::from(OsStr::from_bytes(&name));
            let about = found.and_then(|found| found.metadata()).map_err(io::Error::from).cannot("pack", &path)?;
            if about.is_file() {
                self.files.insert(name, Source { path, bytes: about.len() });
            } else if !is_folder {
                return Err("it is not a plain file").cannot("pack", path);
            }
        }
        Ok(())
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        fence_pack::write(&self.files, &mut BufWriter::with_capacity(1 << 16, File::create(path)?))
    }
}

impl fmt::Display for Assets {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bytes: u64 = self.files.values().map(|file| file.bytes).sum();
        write!(out, "{}, {} KiB", counted(self.files.len()), bytes.div_ceil(1024))?;
        if self.ignored > 0 { write!(out, ", {} skipped by {}", self.ignored, ignore::FILE_NAME) } else { Ok(()) }
    }
}

pub fn counted(files: usize) -> String {
    format!("{files} file{}", if files == 1 { "" } else { "s" })
}
