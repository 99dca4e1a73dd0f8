//! A browser's page, whose script is in `tools/fence/web/page`. It calls for the frames, so only an `entry` waits here.

mod events;
mod host;
mod speaker;

use std::mem;

use self::events::Events;
pub use self::speaker::Speaker;
use super::input::Input;
use super::session::{Display, Request};

#[derive(Default)]
pub struct Page {
    events: Events,
    /// Whether the page runs the frame loop.
    is_driven: bool,
    shown_this_frame: bool,
}

impl Page {
    fn begin_frame(&mut self) {
        if !self.is_driven {
            host::wait();
        }
        self.shown_this_frame = false;
        self.events.gather();
    }
}

impl Display for Page {
    fn open(&mut self) {
        self.is_driven = true;
    }

    fn poll(&mut self, input: &mut Input) {
        self.begin_frame();
        self.events.commit(input);
    }

    fn set_screen_size(&mut self, size: [usize; 2]) {
        self.events.screen = size;
        host::set_size(size[0], size[1]);
    }

    fn show(&mut self, pixels: &[u32]) {
        // A loop that shows and never polls still keeps time, and still lets the browser draw.
        if mem::take(&mut self.shown_this_frame) {
            self.begin_frame();
        }
        self.shown_this_frame = true;
        host::show(pixels.as_ptr(), pixels.len());
    }

    fn set_status(&mut self, status: &str) {
        host::set_status(status.as_ptr(), status.len());
    }

    fn set_cursor_mode(&mut self, mode: i32) {
        self.events.cursor_mode = mode;
        host::set_cursor_mode(mode);
    }

    fn request(&mut self, request: Request) -> i32 {
        match request {
            Request::Size(_) | Request::Visible(_) | Request::Fixed(_) | Request::Monitor(_) => {}
            Request::Icon(image) => host::set_icon(image.pixels.as_ptr(), image.width, image.height),
            Request::Fullscreen(is_on) => host::set_fullscreen(is_on),
            Request::Stretch(is_on) => host::set_stretch(is_on),
            Request::IsFullscreen => return host::is_fullscreen().into(),
            Request::Scale => return host::scale(),
            Request::Monitors => return 1,
        }
        0
    }

    fn wants_to_close(&self) -> bool {
        false
    }
}
