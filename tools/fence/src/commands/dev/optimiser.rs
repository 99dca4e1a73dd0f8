//! Optimises the code that the program is running, while the user plays it.
//!
//! The program is built and patched without optimisation, so that an edit shows at once. After each build a thread takes the
//! same parsed program through the later stages as a *sealed* build, whose functions call each other with no cell. That goes
//! in as one more patch, and the program takes it out again before the patch of the next edit.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use fence_schema::container::Artifact;
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::stage::Work;

use crate::build::{Compiled, Job};
use crate::error::{Error, Result};
use crate::native::{Toolchain, Units};
use crate::progress::Progress;
use crate::stages::Pipeline;

/// The game comes first.
const NICENESS: i32 = 15;
/// An editor may save several files in a row.
const QUIET: Duration = Duration::from_millis(100);

/// Dropping it gives up the work, and does not wait for the units in hand.
pub struct Optimiser {
    thread: Option<JoinHandle<Result<Compiled>>>,
    signal: Arc<Signal>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Work,
    /// Even at a low priority, the work would slow the build of an edit by a third.
    Wait,
    GiveUp,
}

#[derive(Default)]
struct Signal(Mutex<Order>, Condvar);

impl Signal {
    fn may_work(&self) -> bool {
        let order = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        self.1.wait_while(order, |order| *order == Order::Wait).is_ok_and(|order| *order == Order::Work)
    }
}

impl Optimiser {
    pub fn start(toolchain: Arc<Toolchain>, mut parsed: Artifact, work: &Work) -> Self {
        parsed.options = Options { sealed: true, debug: false, ..parsed.options };
        let (work, signal) = (Work { jobs: work.jobs, ..Work::default() }, Arc::<Signal>::default());
        let own_signal = Arc::clone(&signal);
        let thread = thread::spawn(move || optimise(&toolchain, &parsed, work, &own_signal));
        Self { thread: Some(thread), signal }
    }

    pub fn tell(&self, order: Order) {
        *self.signal.0.lock().unwrap_or_else(PoisonError::into_inner) = order;
        self.signal.1.notify_all();
    }

    pub fn has_result(&self) -> bool {
        self.thread.as_ref().is_some_and(JoinHandle::is_finished)
    }

    pub fn take_result(&mut self) -> Option<Result<Compiled>> {
        self.thread.take_if(|thread| thread.is_finished())?.join().ok()
    }
}

impl Drop for Optimiser {
    fn drop(&mut self) {
        self.tell(Order::GiveUp);
    }
}

fn optimise(toolchain: &Toolchain, parsed: &Artifact, work: Work, signal: &Signal) -> Result<Compiled> {
    // On Linux this holds for the one thread, and for the threads and stages that it starts.
    _ = rustix::process::nice(NICENESS);
    thread::sleep(QUIET);
    if !signal.may_work() {
        return Err(Error::Failed("the code has changed".into()));
    }
    Pipeline::new(None, parsed.options.clone(), work.clone()).units_of(parsed, |output| {
        let Units { options, count, queue } = Units::read(output)?;
        // The program has its data already, and C may hold the addresses of the callbacks there.
        let code = queue.filter(|unit| !matches!(unit, Ok((0, _))));
        let queue = Box::new(code.take_while(|_| signal.may_work()));
        let mut job = Job { toolchain, work, progress: Progress::hidden(), meter: &mut Meter::default() };
        job.compile(Units { options, count, queue })
    })?
}
