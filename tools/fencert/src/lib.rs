//! The runtime that compiled Ludic programs are linked with. This crate starts a run, and joins the layers.
//!
//! Invariant: one thread runs the program and the runtime, and objects are freed only at a safepoint that the program
//! calls. A worker has memory of its own, and calls only `@local` natives. `fence_abi` has the layouts and helpers that both sides agree on; the prelude declares the other natives.
//!
//! | crate | holds | knows |
//! | --- | --- | --- |
//! | `system` | the operating system: pages, the stack, streams, files, clocks, and how a run ends | nothing of objects |
//! | `memory` | the arena, the heap, the collector, lists and text, with all their state in one `Mutator` | `system` |
//! | `world` | entity stores, reflection and C callbacks | `memory` |
//! | `fence` | frame ends, the two judges, the census and the recording | `memory`, `world` |
//! | `library` | the natives under the standard library | `memory` |
//! | `machine` | sockets, other programs, secrets and worker threads | `memory` |
//! | `saves` | saved games | `world`, `library` |
//! | `platform` | the screen, input, assets and sound, with their back ends | `memory` |
//!
//! The linker leaves out every native that a program does not call, and all that only those use.

#![allow(unsafe_code)]

mod coverage;
#[cfg(not(target_family = "wasm"))]
mod dev;
mod start;

// Only the linker asks for their natives.
use {fencert_library as _, fencert_machine as _, fencert_platform as _, fencert_saves as _, fencert_world as _};

/// Fails to compile unless each helper that emit may call is defined, with the table's signature.
#[cfg(not(target_family = "wasm"))]
mod helpers_match_the_table {
    use std::ffi::c_char;

    use fence_abi::*;
    use fencert_fence::{fence_cap_check, fence_cap_clear, fence_cap_set};
    use fencert_machine::background::*;
    use fencert_machine::shares::*;
    use fencert_machine::workers::*;
    use fencert_memory::allocate::*;
    use fencert_memory::barrier::*;
    use fencert_memory::collection::*;
    use fencert_memory::list::*;
    use fencert_memory::object::*;
    use fencert_memory::text::append::*;
    use fencert_memory::text::draft::*;
    use fencert_memory::text::number::*;
    use fencert_memory::text::recall::*;
    use fencert_memory::text::*;
    use fencert_memory::types::*;
    use fencert_system::stop::*;
    use fencert_world::store::fence_row_claim;

    use crate::dev::fence_seal_cell;
    use crate::start::{fence_module_add, fence_start};

    macro_rules! check {
        ($($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),*) -> $result:ty;)*) => {
            $(const _: unsafe extern "C" fn($($ty),*) -> $result = $name;)*
        };
    }

    with_helpers!(check);
}
