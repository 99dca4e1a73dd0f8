//! Questions about verified code that several stages and verifiers ask. Each is answered here once, and decides nothing.

mod calls;
mod cells;
mod components;
mod groups;
mod listing;
mod liveness;
mod nesting;

pub use calls::{CallGraph, Callee, named_func};
pub use cells::{Assignment, CellId, Cells};
pub use components::Components;
pub use groups::Groups;
pub use listing::listing;
pub use liveness::{Life, Liveness};
pub use nesting::{Cover, Nesting, Position};
