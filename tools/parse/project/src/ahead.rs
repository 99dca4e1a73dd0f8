//! Reads and lexes imported files on spare threads while the parser is busy with earlier ones.
//!
//! Invariant: the program is the same, to the numbers of its symbols, whichever thread lexed a file.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::files::Identity;
use crate::inputs::{Found, Inputs};
use fence_syntax::Lexed;

/// Source bytes that may be waiting for the parser. Their tokens take about five times as much.
const MOST_BYTES: u64 = 1 << 20;

/// A job holds its lock while it works, and does nothing if the parser has dropped its share.
type Job = Arc<Mutex<Option<Lexed>>>;

#[derive(Default)]
pub struct Ahead {
    /// The files that the parser has yet to take. Those that wait for room have no job.
    wanted: FxHashMap<Identity, Option<Job>>,
    /// The last is needed first.
    waiting: Vec<Found>,
    bytes: u64,
}

impl Ahead {
    /// The parser will take these in order, and before any that it named earlier.
    pub fn expect<'a>(&mut self, inputs: &Inputs, files: impl DoubleEndedIterator<Item = &'a Found>) {
        // Only an ordinary file has a size, and can be read twice.
        for file in files.rev().filter(|file| file.size > 0 && rayon::current_num_threads() > 1) {
            self.wanted.entry(file.identity).or_default();
            self.waiting.push(file.clone());
        }
        self.start_jobs(inputs);
    }

    /// None if no thread has come to the file, or it could not be read.
    pub fn take(&mut self, inputs: &Inputs, file: &Found) -> Option<Lexed> {
        let job = self.wanted.remove(&file.identity)??;
        self.bytes = self.bytes.saturating_sub(file.size);
        self.start_jobs(inputs);
        job.lock().ok()?.take()
    }

    fn start_jobs(&mut self, inputs: &Inputs) {
        while let Some(file) = self.waiting.pop_if(|_| self.bytes < MOST_BYTES) {
            let Some(unstarted @ None) = self.wanted.get_mut(&file.identity) else { continue };
            self.bytes += file.size;
            let (job, files) = (Arc::downgrade(unstarted.insert(Job::default())), inputs.files.clone());
            rayon::spawn_fifo(move || {
                if let Some(job) = job.upgrade()
                    && let Ok(mut lexed) = job.lock()
                {
                    *lexed = files.read(&file.path).ok().map(|source| Lexed::new(&source));
                }
            });
        }
    }
}
