//! From LLVM IR to an executable: compiles units in parallel through the cache, and links them with fencert.

mod backend;
mod dialect;
mod link;
mod llvm;
mod units;
mod wasm;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{env, thread};

use fence_schema::meter::Meter;
use fence_schema::options::Options;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use self::backend::{Backend, Codegen};
pub use self::link::{Draft, Product, shared_files};
pub use self::units::{Unit, Units};
use crate::Bundle;
use crate::cache::{Cache, Key, key};
use crate::error::{Context, Result};
use crate::progress::Progress;

/// LLVM recurses over long chains of instructions.
const LLVM_STACK_BYTES: usize = 64 << 20;

pub struct Toolchain {
    pub cache: Cache,
    bundle: Bundle,
    backend: Backend,
    linker: link::Linker,
}

impl Toolchain {
    pub fn find(bundle: Bundle) -> Result<Self> {
        let sysroot = backend::sysroot(bundle.sysroot);
        let (backend, linker) = (Backend::find(sysroot.as_deref())?, link::Linker::find(sysroot.as_deref()));
        Ok(Self { cache: Cache::open(), bundle, backend, linker })
    }

    /// Changes with the versions of Fence and LLVM, and with how LLVM is set up.
    pub fn identity(&self) -> Key {
        key((
            env!("CARGO_PKG_VERSION"),
            self.backend.identity(),
            backend::CPU,
            backend::WASM_FEATURES,
            backend::TUNING,
            backend::WITHOUT_INDVARS,
        ))
    }

    /// Does `work` while LLVM loads and the link is prepared.
    pub fn warming_up<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.backend.warm_up());
            self.preparing_link(work)
        })
    }

    /// Does `work` while fencert is made ready for the link.
    pub fn preparing_link<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.linker.prepare(self.bundle, &self.cache));
            work()
        })
    }

    /// The object code of each unit, in their order. It starts on each as soon as that arrives.
    pub fn compile(
        &self,
        units: Units,
        threads: usize,
        progress: &Progress,
        meter: &mut Meter,
    ) -> Result<Vec<Vec<u8>>> {
        let Units { options, count, queue } = units;
        let (codegen, identity) = (Codegen::new(&options), self.identity());
        let (begun, of_all) = (AtomicUsize::new(0), count.map(|count| format!(" of {count}")).unwrap_or_default());
        let compile = |arrived: Result<(usize, Unit)>| {
            let ((index, unit), mut meter) = (arrived?, Meter::default());
            progress.show(format_args!("compiling unit {}{of_all}", begun.fetch_add(1, Ordering::Relaxed) + 1));
            self.object(&unit, identity, &codegen, &mut meter).map(|object| (index, object, meter))
        };
        let threads = threads.min(count.unwrap_or(threads));
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(LLVM_STACK_BYTES).build();
        // A bridge hands the units out in their order, where a parallel iterator would cut the queue in halves.
        let work = || queue.par_bridge().map(compile).collect::<Result<Vec<_>>>();
        let mut objects = pool.cannot("start", "a thread")?.install(work)?;
        objects.sort_unstable_by_key(|&(index, ..)| index);
        let take = |(_, object, worker): (usize, Vec<u8>, Meter)| {
            meter.merge(worker);
            object
        };
        Ok(objects.into_iter().map(take).collect())
    }

    fn object(&self, unit: &Unit, identity: Key, codegen: &Codegen, meter: &mut Meter) -> Result<Vec<u8>> {
        let key = key((identity, codegen, &unit.text));
        let cached = self.cache.get(key);
        meter.count("units from the cache", cached.is_some().into());
        meter.count("units compiled", cached.is_none().into());
        if let Some(object) = cached {
            return Ok(object);
        }
        let began = Instant::now();
        let object = self.backend.compile(unit, codegen, meter).cannot("compile", &unit.name)?;
        meter.spent(&unit.name, began.elapsed());
        self.cache.put(key, &object);
        Ok(object)
    }

    pub fn link(&self, objects: &[Vec<u8>], product: Product, options: &Options, draft: &Draft) -> Result<()> {
        if options.is_wasm() {
            return wasm::link(objects, self.bundle, options, draft);
        }
        self.linker.link(objects, self.bundle, &self.cache, product, options, draft)
    }
}
