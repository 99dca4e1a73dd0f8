//! The C functions that the prelude's `screen`, `input`, `assets` and `audio` files declare.
//!
//! Each takes any number and any text, null included. A `bool` or `fixed` crosses as an `i32`.

/// Defines functions under their own names for the linker.
macro_rules! natives {
    ($(fn $name:ident($($param:ident: $ty:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($param: $ty),*) $(-> $result)? $body
    )*};
}

mod assets;
mod audio;
mod input;
mod screen;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::input::Input;
use super::screen::Screen;
use super::session::Session;
use super::sound::{Bank, alsa};
use super::sprites::Sprites;
use super::window::Window;
use crate::global::Global;
use crate::{process, text};

static SESSION: Lazy<Session> = Lazy::new();
static SCREEN: Lazy<Screen> = Lazy::new();
static INPUT: Lazy<Input> = Lazy::new();
static SPRITES: Lazy<Sprites> = Lazy::new();
static SOUNDS: Lazy<Bank> = Lazy::new();

/// A global that is made when it is first used.
struct Lazy<T>(Global<Option<T>>);

impl<T: Default> Lazy<T> {
    const fn new() -> Self {
        Self(Global::new(None))
    }

    fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        self.0.with(|value| act(value.get_or_insert_default()))
    }
}

/// A string argument. A null one reads as empty.
#[repr(transparent)]
struct Text(*const u8);

impl Text {
    fn bytes(&self) -> &[u8] {
        // SAFETY: only compiled code makes a `Text`, and it lends the string for the whole call.
        unsafe { text::bytes(self.0) }
    }

    fn utf8(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.bytes()))
    }
}

natives! {
    fn fence_window_platform() {
        let title = Text(process::program().title.cast()).utf8().into_owned();
        SESSION.with(|session| session.display = Some(Box::new(Window::new(title))));
        SOUNDS.with(|bank| bank.start_speaker = Some(alsa::start));
    }

    fn fence_platform_open() { SESSION.with(Session::open) }
    fn fence_platform_running() -> i32 { SESSION.with(|session| session.is_running()).into() }
    fn fence_platform_poll() { SESSION.with(|session| INPUT.with(|input| session.poll(input))) }
    fn fence_platform_close() { SESSION.with(|session| SCREEN.with(|screen| session.close(screen))) }
}
