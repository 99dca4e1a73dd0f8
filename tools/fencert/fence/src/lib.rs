//! Ends frames, and has two judges say whether the game keeps memory that it should not.
//!
//! The judge of `frames` fails any frame that sets a new peak, which suits code that pools everything. The judge of
//! `growth` fails only what rises for good, which suits any game. `settings` says which of them can end a run.

#![allow(unsafe_code)]

mod callers;
mod caps;
mod census;
mod copies;
mod frames;
mod growth;
mod holders;
mod judges;
mod place;
pub mod recording;
mod report;
mod settings;
mod spans;
mod survey;
mod walk;
mod windows;

pub use self::caps::{fence_cap_check, fence_cap_clear, fence_cap_set};
pub use self::judges::{
    configure, fence_mem_bad_frames, fence_mem_collect, fence_mem_frame, fence_mem_kept, fence_mem_play,
    fence_mem_settled,
};
pub use self::settings::{Mode, Settings};
