//! One compilation of the buffers as they were at one moment, with the text of every file that it read.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fence_parse::{Files, Goal, Outcome, Request, Unsaved};
use fence_project::{About, real_path};
use fence_schema::meter::Meter;
use fence_schema::options::Options;

use crate::programs::Entry;
use crate::text::Text;

pub type Texts = BTreeMap<PathBuf, Arc<Text>>;

#[derive(Clone)]
pub struct Snapshot {
    /// By real path.
    pub buffers: Texts,
    pub options: Options,
}

pub struct Compiled {
    pub outcome: Outcome,
    /// By the path that the compiler shows.
    pub texts: Texts,
}

struct Recorder {
    unsaved: Unsaved,
    buffers: Texts,
    read: Mutex<Texts>,
}

/// Whether a path leads to this real one. Comparing names first saves asking the system about every file of a program.
pub fn leads_to(path: &Path, real: &Path) -> bool {
    path == real || path.file_name() == real.file_name() && real_path(path) == real
}

impl Snapshot {
    pub fn compile(&self, entry: &Entry, goal: Goal) -> Compiled {
        let mut unsaved = Unsaved::default();
        self.buffers.iter().for_each(|(path, text)| unsaved.set(path, text.string.as_str()));
        let input = entry.stand_in().map_or(entry.path.clone(), |(path, source)| {
            unsaved.set(&path, source);
            path
        });
        let recorder = Arc::new(Recorder { unsaved, buffers: self.buffers.clone(), read: Mutex::default() });
        let request = Request { goal, files: recorder.clone(), ..Request::new(&input, self.options.clone()) };
        let outcome = fence_parse::compile(request, &mut Meter::default());
        Compiled { outcome, texts: std::mem::take(&mut recorder.read.lock().expect("no holder can panic")) }
    }

    /// The buffer, or else the file.
    pub fn text(&self, real: &Path) -> Option<Arc<Text>> {
        let saved = || Some(Text::saved(real, &fence_parse::Disk.read(real).ok()?).into());
        self.buffers.get(real).cloned().or_else(saved)
    }
}

impl Files for Recorder {
    fn about(&self, path: &Path) -> Option<About> {
        self.unsaved.about(path)
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.unsaved.read(file)?;
        let buffer = self.buffers.iter().find(|(real, _)| leads_to(file, real)).map(|(_, text)| text.clone());
        let text = buffer.unwrap_or_else(|| Text::saved(file, &bytes).into());
        self.read.lock().expect("no holder can panic").insert(file.into(), text);
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.unsaved.list(folder)
    }
}
