//! Where commits come from and pictures go: a window, or standard input and a file.

use fencert_system::{files, io, process};

use super::input::{Input, Keys, Sample};
use super::screen::Screen;
use super::sprites::Image;

const LAST_PICTURE: &str = "build/out.ppm";

/// What a program asks of its window.
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page has no window to size or move"))]
pub enum Request<'a> {
    /// In points.
    Size([i32; 2]),
    Visible(bool),
    Fixed(bool),
    Monitor(i32),
    Icon(&'a Image),
    Fullscreen(bool),
    /// Whether the picture may be scaled by a fraction.
    Stretch(bool),
    /// These three are questions.
    IsFullscreen,
    Scale,
    Monitors,
}

/// A window, which opens when it is first polled or shown.
pub trait Display {
    fn open(&mut self);
    /// Waits for the next frame's time, and commits what the player did since the last.
    fn poll(&mut self, input: &mut Input);
    fn set_screen_size(&mut self, size: [usize; 2]);
    fn show(&mut self, pixels: &[u32]);
    fn set_status(&mut self, status: &str);
    fn set_cursor_mode(&mut self, mode: i32);
    fn request(&mut self, request: Request) -> i32;
    fn wants_to_close(&self) -> bool;
}

#[derive(Default)]
pub struct Session {
    /// None in a headless program.
    pub display: Option<Box<dyn Display>>,
    /// Whether the frame loop runs the program, and not an `entry`.
    pub has_loop: bool,
    /// The frame loop will show this frame itself.
    pub holds_picture: bool,
    input_ended: bool,
}

impl Session {
    pub fn open(&mut self) {
        self.has_loop = true;
        if let Some(display) = &mut self.display {
            display.open();
        }
    }

    pub fn is_running(&self) -> bool {
        self.display.as_ref().map_or(!self.input_ended, |display| !display.wants_to_close())
    }

    pub fn poll(&mut self, input: &mut Input) {
        match &mut self.display {
            Some(display) => display.poll(input),
            None => input.commit(|mouse| {
                let byte = io::read_byte();
                self.input_ended |= matches!(byte, None | Some(b'q'));
                let (key, mut held) = (byte.map_or(0, i32::from), Keys::default());
                held.set(key, key != 0);
                Sample { key, held, mouse, ..Sample::default() }
            }),
        }
        self.end_entry_if_closed();
    }

    pub fn show(&mut self, screen: &Screen) {
        if let Some(display) = self.display.as_mut().filter(|_| !self.holds_picture) {
            display.show(screen.pixels());
        }
        self.end_entry_if_closed();
    }

    pub fn close(&mut self, screen: &Screen) {
        if self.display.take().is_none() {
            // Ludic skips the picture in silence where it cannot be written.
            let _ = files::replace(LAST_PICTURE.as_ref(), &screen.to_ppm());
        }
    }

    /// An `entry` has no way to ask whether its window is still wanted.
    fn end_entry_if_closed(&self) {
        if !self.has_loop && self.display.as_ref().is_some_and(|display| display.wants_to_close()) {
            process::exit(0);
        }
    }
}
