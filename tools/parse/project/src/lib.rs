//! From an entry file to the syntax of a whole program: its manifest, imports, modules, and the library that it uses.
//!
//! Invariant: every path that can change the result, by its content or by coming to exist, is among the [`Inputs`].
//! It knows no types, and reads only through [`Files`], which an editor can serve from unsaved buffers.
//!
//! `entry` finds the program and its manifest, `search` says where an import leads, and `imports` reads them all into
//! [`Sources`]. `modules` and `access` say what each file may name. `library` reads the prelude as far as it is mentioned.
//! `directive`, `package` and `lock` also serve the commands that fetch packages, run scripts and ship.

mod access;
mod ahead;
mod asks;
mod directive;
mod entry;
mod files;
mod graph;
mod imports;
mod inputs;
mod library;
pub mod limits;
mod load;
mod lock;
mod manifest;
mod modules;
mod package;
mod paths;
mod prebuilt;
mod search;
mod sources;
pub mod unsupported;

pub use asks::Asks;
pub use directive::{Directive, directives, quoted};
pub use files::{About, Disk, Files, Identity, Unsaved, read_within_limit, real_path};
pub use inputs::{Found, Inputs, unreadable};
pub use library::{Excerpt, Offer, Prelude};
pub use load::{Loaded, load};
pub use lock::{LockLine, is_hash, linked_hash};
pub use manifest::{FILE_NAME as MANIFEST_FILE, LOCK_FILE, Manifest, native_target};
pub use modules::{Crossings, ModuleId, Modules};
pub use package::{Hook, Package, Phase, Require, Script};
pub use prebuilt::prebuilt_libraries_on_disk;
pub use search::{MODULES_FOLDER, VENDOR_FOLDER};
pub use sources::{App, MapTable, RefLine, RegistryKeys, SourceFile, Sources, TableMachine, Template};
