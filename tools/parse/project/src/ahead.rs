//! Reads and lexes imported files on spare threads while the parser is busy with earlier ones.
//!
//! Invariant: the program is the same, to the numbers of its symbols, whichever thread lexed a file.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::files::Identity;
use crate::inputs::{Found, Inputs};
use fence_syntax::Lexed;

/// Source bytes that may be waiting for the parser. Their tokens take about five times as much.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub struct Ahead {
    /// A job holds its lock while it works, and does nothing if the parser has dropped its share.
    jobs: FxHashMap<Identity, Arc<Mutex<Option<Lexed>>>>,
    bytes: u64,
}

impl Ahead {
    pub fn start(&mut self, inputs: &Inputs, file: &Found) {
        // Only an ordinary file has a size, and can be read twice.
        let fits = file.size > 0 && self.bytes + file.size <= MOST_BYTES;
        if !fits || rayon::current_num_threads() == 1 || self.jobs.contains_key(&file.identity) {
            return;
        }
        self.bytes += file.size;
        let (job, path) = (Arc::downgrade(self.jobs.entry(file.identity).or_default()), file.path.clone());
        let files = inputs.files.clone();
        rayon::spawn_fifo(move || {
            if let Some(job) = job.upgrade()
                && let Ok(mut lexed) = job.lock()
            {
                *lexed = files.read(&path).ok().map(|source| Lexed::new(&source));
            }
        });
    }

    /// None if no thread has come to the file, or it could not be read.
    pub fn take(&mut self, file: &Found) -> Option<Lexed> {
        let job = self.jobs.remove(&file.identity)?;
        self.bytes = self.bytes.saturating_sub(file.size);
        job.lock().ok()?.take()
    }
}
