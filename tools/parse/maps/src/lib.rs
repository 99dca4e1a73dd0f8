//! Reads the `.lres` file of a `@PerMap` table against its row's type. `fence check` and the running game both read
//! through this, so they agree on every file.
//!
//! Invariant: any bytes give located faults, or else items that follow the [`Layout`] exactly.
//!
//! `layout` is what the compiler says of the row's type and of the names that a row may use. `rows` reads a file.

mod layout;
mod rows;

pub use layout::{Field, Kind, Layout, Number, Record};
pub use rows::{Fault, Given, Item, MOST_BYTES, Scalar, Table, read};
