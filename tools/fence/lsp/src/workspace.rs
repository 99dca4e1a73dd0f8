//! The open buffers, their programs, and the work that keeps what is known of those up to date.
//!
//! Any edit outdates everything, and the edited file's program is brought up to date first. A large program's work waits
//! for a pause or for a request, so that its check takes no core from a hover, and its index none from the next check.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crossbeam_channel::Sender;
use fence_format::Kind;
use fence_parse::limits;
use fence_schema::options::Options;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::Value;

use crate::diagnostics::{self, Checked};
use crate::index::Index;
use crate::placement::{self, Placed};
use crate::programs::{self, Entry};
use crate::snapshot::{Snapshot, leads_to};
use crate::text::Text;
use crate::uri;

/// All the work on a program of this size takes a few milliseconds, so its answers always wait for that.
const SMALL_BYTES: usize = 128 << 10;

/// What the copies of the library's files are called in the cache.
const LIBRARY_PREFIX: &str = "library-";

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Check,
    Index,
    Place,
}

const TASKS: [Task; 3] = [Task::Check, Task::Index, Task::Place];

pub struct Document {
    pub uri: String,
    pub version: i64,
    pub text: Arc<Text>,
    /// None for Markdown, and for a copy of the library.
    pub entry: Option<Entry>,
}

/// The index and the placement are the last that succeeded.
#[derive(Default)]
pub struct Program {
    /// The revision at which each task was last tried.
    tried: [u64; TASKS.len()],
    pub checked: Option<Checked>,
    pub index: Option<Index>,
    pub placed: Option<Placed>,
}

pub struct Done {
    task: Task,
    entry: Entry,
    revision: u64,
    /// Holds only what the task made.
    made: Program,
}

/// Each task has its own threads, so that a check never waits for a placement.
struct Lane {
    threads: ThreadPool,
    is_busy: bool,
}

pub struct Workspace {
    /// By real path.
    pub documents: BTreeMap<PathBuf, Document>,
    programs: BTreeMap<Entry, Program>,
    edited: Option<Entry>,
    revision: Arc<AtomicU64>,
    options: Options,
    cache: PathBuf,
    lanes: Vec<Lane>,
    done: Sender<Done>,
}

impl Done {
    pub fn has_placed(&self) -> bool {
        self.made.placed.is_some()
    }
}

impl Program {
    pub fn is_small(&self) -> bool {
        self.checked.as_ref().is_none_or(|checked| checked.source_bytes <= SMALL_BYTES)
    }

    fn reads(&self, file: &Path) -> bool {
        self.checked.iter().flat_map(|checked| &checked.inputs).any(|input| leads_to(input, file))
    }
}

impl Workspace {
    pub fn new(options: Options, cache: PathBuf, done: Sender<Done>) -> io::Result<Self> {
        let cores = std::thread::available_parallelism()?.get().min(limits::THREADS);
        let lane = |task| {
            let threads = ThreadPoolBuilder::new().num_threads(if task == Task::Check { cores } else { cores.min(2) });
            Ok(Lane {
                threads: threads.stack_size(limits::STACK_BYTES).build().map_err(io::Error::other)?,
                is_busy: false,
            })
        };
        let lanes = TASKS.into_iter().map(lane).collect::<io::Result<_>>()?;
        let (documents, programs, edited, revision) = Default::default();
        Ok(Self {
            documents,
            programs,
            edited,
            revision,
            options,
            cache: fence_project::real_path(&cache),
            lanes,
            done,
        })
    }

    pub fn snapshot(&self) -> Snapshot {
        let buffers = self.documents.iter().map(|(path, document)| (path.clone(), document.text.clone()));
        Snapshot { buffers: buffers.collect(), options: self.options.clone() }
    }

    pub fn program(&self, entry: &Entry) -> Option<&Program> {
        self.programs.get(entry)
    }

    pub fn is_fresh(&self, entry: &Entry, task: Task) -> bool {
        self.program(entry).is_none_or(|program| program.tried[task as usize] == self.revision.load(Ordering::Relaxed))
    }

    pub fn uri(&self, file: &Path) -> String {
        self.documents.get(file).map_or_else(|| uri::of(file), |document| document.uri.clone())
    }

    /// A file that an editor can open, with the text of this one of the library's.
    pub fn library_copy(&self, name: &Path, text: &Text) -> Option<PathBuf> {
        let path = self.cache.join(format!("{LIBRARY_PREFIX}{}", name.display()));
        if std::fs::read(&path).ok().as_deref() != Some(text.string.as_bytes()) {
            fence_files::replace_cache_entry(&path, text.string.as_bytes()).ok()?;
        }
        Some(path)
    }

    pub fn set(&mut self, path: PathBuf, uri: String, version: i64, text: Text) {
        let old = self.documents.remove(&path);
        let (is_new, mut entry) = (old.is_none(), old.and_then(|old| old.entry));
        if let Some(loose) = entry.as_mut().filter(|entry| entry.is_loose) {
            loose.is_loose = !programs::is_program(&text);
        }
        self.documents.insert(path.clone(), Document { uri, version, text: text.into(), entry });
        if is_new {
            self.find_program(&path);
        }
        self.edited = self.documents[&path].entry.clone();
        self.outdate();
    }

    pub fn close(&mut self, path: &Path) {
        self.documents.remove(path);
        self.outdate();
    }

    /// After files have changed on the disk, a buffer may belong to another program.
    pub fn reload(&mut self) {
        Vec::from_iter(self.documents.keys().cloned()).iter().for_each(|path| self.find_program(path));
        self.outdate();
    }

    fn find_program(&mut self, path: &Path) {
        let Document { text, entry, .. } = &self.documents[path];
        let whole = |entry: &&Entry| !entry.is_loose && entry.path != path;
        let mut known = entry.iter().chain(self.programs.keys()).filter(whole);
        let entry = match text.kind {
            Kind::Markdown => None,
            _ if path.parent() == Some(&self.cache) => None,
            _ if programs::is_program(text) => Some(Entry { path: path.into(), is_loose: false }),
            _ if let Some(entry) = known.find(|entry| self.program(entry).is_some_and(|own| own.reads(path))) => {
                Some(entry.clone())
            }
            _ => programs::reading(path, &self.snapshot()).next().or(Some(Entry { path: path.into(), is_loose: true })),
        };
        self.documents.entry(path.into()).and_modify(|document| document.entry = entry);
    }

    fn outdate(&mut self) {
        self.revision.fetch_add(1, Ordering::Relaxed);
        self.match_programs();
    }

    /// Keeps a program for each open buffer, and no other.
    fn match_programs(&mut self) {
        let entries: Vec<&Entry> = self.documents.values().filter_map(|document| document.entry.as_ref()).collect();
        self.programs.retain(|entry, _| entries.contains(&entry));
        entries.into_iter().for_each(|entry| _ = self.programs.entry(entry.clone()).or_default());
    }

    pub fn is_up_to_date(&self) -> bool {
        self.programs.keys().all(|entry| TASKS.iter().all(|&task| self.is_fresh(entry, task)))
    }

    /// Gives each idle lane its next work. `has_waited` says which of a large program's may start.
    pub fn start_work(&mut self, has_waited: impl Fn(&Entry, Task) -> bool) {
        for task in TASKS {
            let is_due = |entry: &&Entry| {
                let may_start = |program: &Program| program.is_small() || has_waited(entry, task);
                !self.is_fresh(entry, task)
                    && (task == Task::Check || self.is_fresh(entry, Task::Check))
                    && self.program(entry).is_some_and(may_start)
            };
            let next = self.edited.iter().chain(self.programs.keys()).find(is_due).cloned();
            if let Some(entry) = next.filter(|_| !self.lanes[task as usize].is_busy) {
                self.start(task, entry);
            }
        }
    }

    fn start(&mut self, task: Task, entry: Entry) {
        let (snapshot, done, latest) = (self.snapshot(), self.done.clone(), self.revision.clone());
        let (revision, lane) = (latest.load(Ordering::Relaxed), &mut self.lanes[task as usize]);
        lane.is_busy = true;
        lane.threads.spawn(move || {
            let is_outdated = || latest.load(Ordering::Relaxed) != revision;
            let mut made = Program::default();
            // A fault in the compiler costs one answer, and leaves its message on standard error.
            _ = catch_unwind(AssertUnwindSafe(|| match task {
                Task::Check => made.checked = Some(diagnostics::check(&snapshot, &entry)),
                Task::Index => made.index = Index::new(&snapshot, &entry),
                Task::Place => made.placed = placement::place(&snapshot, &entry, is_outdated),
            }));
            _ = done.send(Done { task, entry, revision, made });
        });
    }

    pub fn finish(&mut self, Done { task, entry, revision, mut made }: Done) {
        let lane = &mut self.lanes[task as usize];
        lane.is_busy = false;
        let Some(program) = self.programs.get_mut(&entry) else { return };
        program.tried[task as usize] = program.tried[task as usize].max(revision);
        let has_whole_index = program.index.as_ref().is_some_and(|old| !old.is_partial);
        match task {
            Task::Check => std::mem::swap(&mut program.checked, &mut made.checked),
            Task::Index if made.index.as_ref().is_some_and(|new| !(new.is_partial && has_whole_index)) => {
                std::mem::swap(&mut program.index, &mut made.index);
            }
            Task::Place if made.placed.is_some() => std::mem::swap(&mut program.placed, &mut made.placed),
            _ => {}
        }
        // Freeing a large index takes longer than a hover may.
        lane.threads.spawn(move || drop(made));
        if task == Task::Check && program.checked.as_ref().is_none_or(|checked| checked.has_errors) {
            program.tried[Task::Place as usize] = revision;
        }
        if task == Task::Check && !entry.is_loose {
            let is_loose = |document: &Document| document.entry.as_ref().is_some_and(|own| own.is_loose);
            let adopted =
                self.documents.iter_mut().filter(|(path, document)| is_loose(document) && program.reads(path));
            if adopted.map(|(_, document)| document.entry = Some(entry.clone())).count() > 0 {
                self.match_programs();
            }
        }
    }

    /// Whether a program's diagnostics are all that they are going to be soon.
    pub fn is_settled(&self, entry: &Entry) -> bool {
        let is_small = self.program(entry).is_some_and(Program::is_small);
        self.is_fresh(entry, Task::Check) && (!is_small || self.is_fresh(entry, Task::Place))
    }

    /// Each file's diagnostics. An open file has those of its own program.
    pub fn diagnostics(&self) -> BTreeMap<&Path, Vec<Value>> {
        let mut all: BTreeMap<&Path, Vec<Value>> = self.documents.keys().map(|path| (&**path, Vec::new())).collect();
        for (entry, program) in &self.programs {
            let checked = program.checked.iter().flat_map(|checked| &checked.problems);
            for problem in checked.chain(program.placed.iter().flat_map(|placed| &placed.problems)) {
                let document = self.documents.get(&problem.file);
                if document.is_none_or(|document| document.entry.as_ref() == Some(entry)) {
                    let known = all.entry(&problem.file).or_default();
                    let shown = problem.shown(document.map(|document| &*document.text));
                    known.extend(shown.filter(|shown| !known.contains(shown)));
                }
            }
        }
        all
    }
}
