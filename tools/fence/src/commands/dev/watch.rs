//! Waits until a source may have changed, or the program has ended.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Context, Result, say};

/// An editor saves in several steps, which are over when this long passes with no event.
const QUIET: Duration = Duration::from_millis(15);
/// A game that writes beside its sources in every frame is never quiet.
const LONGEST_SAVE: Duration = Duration::from_millis(200);
const BETWEEN_LOOKS_AT_THE_PROGRAM: Duration = Duration::from_millis(50);

pub struct Watch {
    watcher: RecommendedWatcher,
    changes: Receiver<()>,
    refused: HashSet<PathBuf>,
    /// A signal ends the program first, so that neither it nor its patches are left behind.
    interrupted: Arc<AtomicBool>,
}

impl Watch {
    pub fn new() -> Result<Self> {
        let (sender, changes) = channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(());
            }
        });
        let interrupted = Arc::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted)).cannot("catch", "signals")?;
        }
        Ok(Self { watcher: watcher.cannot("watch", "the sources")?, changes, refused: HashSet::new(), interrupted })
    }

    /// Watches folders and not files, since editors save by renaming, and an input may not exist yet.
    pub fn follow(&mut self, inputs: &[PathBuf]) {
        let places = inputs.iter().flat_map(|input| [std::path::absolute(input), input.canonicalize()]).flatten();
        let nearest = |place: PathBuf| place.ancestors().find(|folder| folder.is_dir()).map(Path::to_path_buf);
        for folder in places.filter_map(nearest).collect::<HashSet<_>>() {
            if let Err(error) = self.watcher.watch(&folder, RecursiveMode::NonRecursive)
                && self.refused.insert(folder.clone())
            {
                say(format_args!("fence dev: warning: cannot watch {}: {error}", folder.display()));
            }
        }
    }

    /// Waits for a change, or until there is `other_work`. Gives the program's status, if it ends first.
    pub fn until_change(
        &self,
        program: &duct::Handle,
        other_work: impl Fn() -> bool,
    ) -> io::Result<Option<ExitStatus>> {
        loop {
            let changed = self.changes_soon();
            if let Some(ended) = program.try_wait()? {
                return Ok(Some(ended.status));
            }
            if self.is_interrupted() {
                program.kill()?;
            } else if changed || other_work() {
                return Ok(None);
            }
        }
    }

    /// Waits a little for a save to begin, and if one does, for its end.
    pub fn changes_soon(&self) -> bool {
        let changed = self.changes.recv_timeout(BETWEEN_LOOKS_AT_THE_PROGRAM).is_ok();
        let began = Instant::now();
        while changed && self.changes.recv_timeout(QUIET).is_ok() && began.elapsed() < LONGEST_SAVE {}
        changed
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
