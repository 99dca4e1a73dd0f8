//! The system beneath an executable: Linux, through its C library.

pub mod c;
pub mod calls;
pub mod clock;
pub mod disk;
pub mod io;
pub mod mapping;
pub mod stack;
mod streams;
