//! The runtime that compiled Ludic programs are linked with.
//!
//! Invariant: one thread runs the program and the runtime, and objects are freed only at a safepoint that the program
//! calls. `fence_abi` has the layouts and helpers that both sides agree on; the prelude declares the other natives.
//!
//! | part | modules |
//! | --- | --- |
//! | where objects live | `arena`, `heap`, `raw`, `system` |
//! | what they are | `header`, `object`, `list`, `text` |
//! | what is freed, and what is kept | `collector`, `fence`, `outside`, `recording` |
//! | the process | `process`, `io`, `files`, `stop`, `coverage`, `dev` |
//! | games | `world`, `library`, `platform` |

#![allow(unsafe_code)]

mod arena;
mod collector;
mod context;
mod coverage;
mod dev;
mod fence;
mod files;
mod global;
mod header;
mod heap;
mod io;
mod library;
mod list;
mod object;
mod outside;
mod platform;
mod process;
mod raw;
mod recording;
mod stack;
mod stop;
mod system;
mod test_saves;
mod text;
mod world;

use context::context;

/// Fails to compile unless each helper that emit may call is defined here, with the table's signature.
mod helpers_match_the_table {
    use std::ffi::c_char;

    use fence_abi::{Origin, Program, Site, Slice, Stop, Type, with_helpers};

    use crate::text::draft::*;

    use crate::collector::{fence_barrier, fence_raw_barrier, fence_safepoint};
    use crate::fence::{fence_cap_check, fence_cap_clear, fence_cap_set};
    use crate::heap::{fence_frame_block, fence_heap_block, fence_heap_row};
    use crate::list::{fence_list_dropping, fence_list_grow, fence_list_move, fence_list_new};
    use crate::object::{fence_blame, fence_check_cast, fence_keep};
    use crate::process::fence_start;
    use crate::stop::fence_stop;
    use crate::text::number::*;
    use crate::text::*;

    macro_rules! check {
        ($($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),*) -> $result:ty;)*) => {
            $(const _: unsafe extern "C" fn($($ty),*) -> $result = $name;)*
        };
    }

    with_helpers!(check);
}

/// A property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
