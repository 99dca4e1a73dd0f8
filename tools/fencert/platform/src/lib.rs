//! What a game is played through: the screen, input, sprites, fonts and sound, in a window, a page or neither.
//!
//! Invariant: only `fence_window_platform` refers to `window`, `page` and `sound::alsa`, and only a loader to its
//! decoder. So the linker leaves out whatever a program does not use. Nothing here lives in the collected heap.
//!
//! `natives` holds the functions that the prelude declares, and the statics that they act on.

#![allow(unsafe_code)]

mod assets;
mod by_id;
mod controls;
mod glyphs;
mod input;
mod light;
mod natives;
#[cfg(target_family = "wasm")]
mod page;
mod paint;
mod pictures;
mod screen;
mod session;
mod shapes;
mod shelf;
mod sound;
mod sprites;
mod truetype;
mod ui;
mod view;
#[cfg(not(target_family = "wasm"))]
mod window;

pub use self::natives::reload::reload_assets;
