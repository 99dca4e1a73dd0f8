//! The system beneath a WebAssembly module: the JavaScript of `tools/fence/web/host.js`, in a browser or in Node.

pub mod c;
pub mod calls;
pub mod clock;
pub mod disk;
mod entry;
mod host;
pub mod io;
pub mod mapping;
mod numbers;
pub mod stack;
mod streams;
