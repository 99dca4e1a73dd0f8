//! Links objects through `cc`, and puts the result in place in one step.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fence_schema::options::Options;

use crate::cache::Cache;
use crate::error::{Context, Error, Result, say};
use crate::{Bundle, scratch};

/// What Rust's standard library needs, beyond what `cc` adds.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lm", "-ldl", "-lpthread"];

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Executable,
    /// An executable that finds its shared libraries in its own folder.
    Bundled,
    /// A library that a `--dev` executable loads, and that finds fencert and the program's data in it.
    Patch,
}

/// A file on its way to `destination`, which stays as it was until [`Draft::publish`].
pub struct Draft {
    folder: fence_files::Draft,
    destination: PathBuf,
}

impl Draft {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = fence_files::workshop_for(destination);
        Ok(Self {
            folder: folder.map_err(|error| error.kind()).cannot("write", destination)?,
            destination: destination.into(),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("draft")
    }

    pub fn publish(self) -> Result<()> {
        fence_files::replace_by(&self.destination, &self.path()).cannot("write", &self.destination)
    }
}

pub struct Linker {
    /// The folder of the Rust toolchain's `ld.lld`, which is several times faster than the system's linker.
    lld: Option<PathBuf>,
    /// The annexes in the last executable and its patches. A later patch shares those.
    loaded: Mutex<Vec<&'static str>>,
    /// fencert in the cache, if it has been looked at since the last link.
    runtime: Mutex<Option<PathBuf>>,
}

impl Linker {
    pub fn find(sysroot: Option<&Path>) -> Self {
        let targets = sysroot.and_then(|sysroot| fs::read_dir(sysroot.join("lib/rustlib")).ok());
        let mut folders = targets.into_iter().flatten().flatten().map(|target| target.path().join("bin/gcc-ld"));
        let lld = folders.find(|folder| folder.join("ld.lld").is_file());
        Self { lld, loaded: Mutex::default(), runtime: Mutex::default() }
    }

    /// Readies fencert for the next link, of which that would take a quarter.
    pub fn prepare(&self, bundle: Bundle, cache: &Cache) {
        *self.runtime.lock().unwrap_or_else(PoisonError::into_inner) = cache.file_of(bundle.runtime);
    }

    /// The annexes that the objects call, and that are not there already.
    fn annexes(&self, objects: &[Vec<u8>], bundle: Bundle, product: Product) -> Vec<(&'static str, &'static [u8])> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if product != Product::Patch {
            loaded.clear();
        }
        let mut wanted = bundle.annexes.to_vec();
        wanted.retain(|(name, _)| !loaded.contains(name) && calls_annex(objects, name));
        loaded.extend(wanted.iter().map(|&(name, _)| name));
        wanted
    }

    pub fn link(
        &self,
        objects: &[Vec<u8>],
        bundle: Bundle,
        cache: &Cache,
        product: Product,
        options: &Options,
        draft: &Draft,
    ) -> Result<()> {
        let scratch = scratch::folder()?;
        let stage = |name: &str, content: &[u8]| {
            let path = scratch.path().join(format!("lib{name}.a"));
            cache.file_of(content).map_or_else(|| fs::write(&path, content).cannot("write", &path).map(|()| path), Ok)
        };
        let mut line = Line(vec!["-o".into(), draft.path().into(), "-Wl,--gc-sections,-z,noexecstack".into()]);
        if let Some(folder) = &self.lld {
            line.add(["-fuse-ld=lld", "-B"]).add([folder]);
        }
        let program = scratch.path().join("program.a");
        write_archive(&program, objects).cannot("write", &program)?;
        line.add(["-Wl,--whole-archive"]).add([program]).add(["-Wl,--no-whole-archive"]);
        let mut archives = Vec::new();
        if product == Product::Patch {
            // Its functions are its own, though the program has older ones of the same names. Its data is the program's.
            line.add(["-shared", "-Wl,-Bsymbolic-functions"]);
        } else if options.emit_module {
            // A binary module finds fencert in its host.
            line.add(["-shared", "-Wl,-Bsymbolic"]);
            options.link.iter().try_for_each(|file| line.add_own(file, product))?;
        } else {
            // A binary module is loaded for its constructor, though the program may name nothing of it.
            line.add(["-no-pie", if options.debug { "-g" } else { "-O2" }, "-Wl,--push-state,--no-as-needed"]);
            options.link.iter().try_for_each(|file| line.add_own(file, product))?;
            line.add(["-Wl,--pop-state"]).add(options.dev.then_some("-rdynamic"));
            let prepared = self.runtime.lock().unwrap_or_else(PoisonError::into_inner).take();
            archives.push(prepared.map_or_else(|| stage("fencert", bundle.runtime), Ok)?);
        }
        for (name, annex) in self.annexes(objects, bundle, product) {
            // Each archive has its own copy of Rust's standard library, a few of whose symbols are global.
            line.add(["-Wl,--allow-multiple-definition"]);
            archives.push(stage(name, annex)?);
        }
        if options.dev {
            // A patch may call any part of the runtime.
            line.add(["-Wl,--whole-archive"]).add(archives).add(["-Wl,--no-whole-archive"]);
        } else {
            line.add(archives);
        }
        line.add(SYSTEM_LIBRARIES).run()
    }
}

pub fn calls_annex(objects: &[Vec<u8>], name: &str) -> bool {
    let prefix = format!("fence_annex_{name}_");
    objects.iter().any(|object| memchr::memmem::find(object, prefix.as_bytes()).is_some())
}

/// Making a file for each of hundreds of objects would take as long as the link. The archive has no index, which a
/// linker does not need if it takes every member.
fn write_archive(path: &Path, objects: &[Vec<u8>]) -> io::Result<()> {
    let mut archive = ar::Builder::new(BufWriter::new(File::create(path)?));
    for (index, object) in objects.iter().enumerate() {
        archive.append(&ar::Header::new(format!("{index}.o").into(), object.len() as u64), &object[..])?;
    }
    archive.into_inner()?.flush()
}

/// `libfoo` for `libfoo.so` and `libfoo.so.1`. None for what is not a shared library.
fn shared_stem(file: &Path) -> Option<&str> {
    let name = file.file_name()?.to_str()?;
    name.strip_suffix(".so").or_else(|| Some(name.split_once(".so.")?.0))
}

/// What a program that links `file` may load when it starts: a shared library, under each of its version's names.
pub fn shared_files(file: &Path) -> io::Result<Vec<PathBuf>> {
    let Some(stem) = shared_stem(file) else { return Ok(Vec::new()) };
    let beside = fs::read_dir(std::path::absolute(file)?.with_file_name(""))?.map(|entry| Ok(entry?.path()));
    let beside = beside.collect::<io::Result<Vec<_>>>()?;
    Ok(beside.into_iter().filter(|other| shared_stem(other) == Some(stem) && other.is_file()).collect())
}

/// The arguments of `cc`.
struct Line(Vec<OsString>);

impl Line {
    fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// A user's object, library or C file. Its path is made absolute, so that `cc` never takes it for a flag.
    fn add_own(&mut self, file: &Path, product: Product) -> Result<()> {
        file.metadata().cannot("link", file)?;
        let file = std::path::absolute(file).cannot("link", file)?;
        match (file.parent(), file.file_name(), shared_stem(&file)) {
            (Some(folder), Some(name), Some(_)) if product == Product::Bundled => {
                // A library that is given by its path, and has no name of its own, is looked for at that path.
                let by_name = OsString::from_iter(["-l:".as_ref(), name]);
                self.add(["-L"]).add([folder]).add([by_name]).add(["-Wl,--disable-new-dtags,-rpath,$ORIGIN"])
            }
            (Some(folder), _, Some(_)) => self.add([&file]).add(["-Xlinker", "-rpath", "-Xlinker"]).add([folder]),
            _ => self.add([&file]),
        };
        Ok(())
    }

    fn run(&self) -> Result<()> {
        let cc = duct::cmd("cc", &self.0).stdin_null().stderr_to_stdout().stdout_capture().unchecked();
        let output = cc.run().map_err(|why| {
            Error::Failed(format!("cannot run cc ({why}); install a C compiler to link with, such as gcc or clang"))
        })?;
        let said = String::from_utf8_lossy(&output.stdout);
        let said = said.trim_end();
        if !output.status.success() {
            let help = "\n  help: give the file that defines an `extern` function with --link FILE";
            let help = if said.contains("undefined") { help } else { "" };
            return Err(Error::Failed(format!("the link failed:\n{said}{help}")));
        }
        if !said.is_empty() {
            say(said);
        }
        Ok(())
    }
}
