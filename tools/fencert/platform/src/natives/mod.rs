//! The C functions that the prelude declares for drawing, input, assets, sound and the window.
//!
//! Each takes any number and any text, null included. A `bool` or `fixed` crosses as an `i32`.

mod assets;
mod audio;
mod input;
mod light;
mod pictures;
pub mod reload;
mod screen;
mod ui;
mod window;

use fencert_system::global::Global;
use fencert_system::native;

use super::input::Input;
use super::screen::Screen;
use super::session::Session;
use super::sound::Bank;
use super::sprites::Sprites;

static SESSION: Lazy<Session> = Lazy::new();
static SCREEN: Lazy<Screen> = Lazy::new();
static INPUT: Lazy<Input> = Lazy::new();
static SPRITES: Lazy<Sprites> = Lazy::new();
static SOUNDS: Lazy<Bank> = Lazy::new();

/// A global that is made when it is first used.
pub struct Lazy<T>(Global<Option<T>>);

impl<T: Default> Lazy<T> {
    const fn new() -> Self {
        Self(Global::new(None))
    }

    #[inline(always)]
    fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        self.0.with(|value| match value {
            Some(value) => act(value),
            None => Self::first_use(value, act),
        })
    }

    /// Apart, so that a small native needs no stack frame.
    #[cold]
    #[inline(never)]
    fn first_use<R>(value: &mut Option<T>, act: impl FnOnce(&mut T) -> R) -> R {
        act(value.insert(T::default()))
    }
}

#[native]
fn fence_window_platform() {
    #[cfg(target_family = "wasm")]
    use crate::page::{Page as Display, Speaker};
    #[cfg(not(target_family = "wasm"))]
    use crate::{sound::alsa::Speaker, window::Window as Display};

    SESSION.with(|session| session.display = Some(Box::new(Display::default())));
    SOUNDS.with(|bank| bank.speaker = Some(&Speaker));
}

#[native]
fn fence_platform_open() {
    SESSION.with(Session::open)
}

#[native]
fn fence_platform_running() -> i32 {
    SESSION.with(|session| session.is_running()).into()
}

#[native]
fn fence_platform_poll() {
    SESSION.with(|session| INPUT.with(|input| session.poll(input)))
}

#[native]
fn fence_platform_close() {
    SESSION.with(|session| SCREEN.with(|screen| session.close(screen)))
}
