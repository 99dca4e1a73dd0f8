//! From LLVM IR to an executable: compiles units in parallel through the cache, and links them with fencert.

mod backend;
mod link;
mod llvm;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{env, thread};

use fence_schema::meter::Meter;
use fence_schema::options::Options;

use self::backend::{Backend, Codegen};
pub use self::link::{Draft, Product};
use crate::Bundle;
use crate::cache::{Cache, Key, key};
use crate::error::{Context, Error, Result};
use crate::progress::Progress;

/// LLVM recurses over long chains of instructions.
const LLVM_STACK_BYTES: usize = 64 << 20;

/// One LLVM module.
pub struct Unit<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// It comes from a file that anyone may have edited, so LLVM verifies it.
    pub untrusted: bool,
}

pub struct Toolchain {
    pub cache: Cache,
    runtime: &'static [u8],
    backend: Backend,
    linker: link::Linker,
}

impl Toolchain {
    pub fn find(bundle: Bundle) -> Result<Self> {
        let sysroot = backend::sysroot(bundle.sysroot);
        let (backend, linker) = (Backend::find(sysroot.as_deref())?, link::Linker::find(sysroot.as_deref()));
        Ok(Self { cache: Cache::open(), runtime: bundle.runtime, backend, linker })
    }

    /// Changes with the versions of Fence and LLVM, and with how LLVM is set up.
    pub fn identity(&self) -> Key {
        key((
            env!("CARGO_PKG_VERSION"),
            self.backend.identity(),
            backend::CPU,
            backend::TUNING,
            backend::WITHOUT_INDVARS,
        ))
    }

    /// Does `work` while LLVM loads.
    pub fn warming_up<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.backend.warm_up());
            work()
        })
    }

    /// The object code of each unit, in their order.
    pub fn compile(
        &self,
        units: &[Unit],
        options: &Options,
        threads: usize,
        progress: &Progress,
        meter: &mut Meter,
    ) -> Result<Vec<Vec<u8>>> {
        let codegen = Codegen::new(options);
        // The biggest go first, so that no thread is left with one at the end.
        let mut queue: Vec<_> = units.iter().enumerate().collect();
        queue.sort_by_key(|(_, unit)| Reverse(unit.text.len()));
        let next = AtomicUsize::new(0);
        let work = || {
            let (mut objects, mut meter) = (Vec::new(), Meter::default());
            while let turn = next.fetch_add(1, Ordering::Relaxed)
                && let Some(&(index, unit)) = queue.get(turn)
            {
                progress.show(format_args!("compiling unit {} of {}", turn + 1, units.len()));
                let object = self.object(unit, &codegen, &mut meter);
                objects.push((index, object.inspect_err(|_| next.store(units.len(), Ordering::Relaxed))?));
            }
            Ok((objects, meter))
        };
        let mut objects = Vec::new();
        for (made, worker) in on_threads(threads.min(units.len()), work)? {
            objects.extend(made);
            meter.merge(worker);
        }
        objects.sort_unstable_by_key(|(index, _)| *index);
        Ok(objects.into_iter().map(|(_, object)| object).collect())
    }

    fn object(&self, unit: &Unit, codegen: &Codegen, meter: &mut Meter) -> Result<Vec<u8>> {
        let key = key((self.identity(), codegen, unit.text));
        let cached = self.cache.get(key);
        meter.count("units from the cache", cached.is_some().into());
        meter.count("units compiled", cached.is_none().into());
        if let Some(object) = cached {
            return Ok(object);
        }
        let began = Instant::now();
        let object = self.backend.compile(unit, codegen, meter).cannot("compile", unit.name)?;
        meter.spent(unit.name, began.elapsed());
        self.cache.put(key, &object);
        Ok(object)
    }

    pub fn link(&self, objects: &[Vec<u8>], product: Product, options: &Options, draft: &Draft) -> Result<()> {
        self.linker.link(objects, self.runtime, product, options, draft)
    }
}

fn on_threads<T: Send>(count: usize, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(LLVM_STACK_BYTES).spawn_scoped(scope, &work);
        let workers: Vec<_> = (0..count).map(start).collect::<std::io::Result<_>>().cannot("start", "a thread")?;
        let panicked = || Err(Error::Failed("a compiling thread stopped unexpectedly".into()));
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|_| panicked())).collect()
    })
}
