//! `Gfx` and `App`.

use fence_abi::Site;
use fencert_system::lent::Text;
use fencert_system::native;

use super::{SESSION, SPRITES};
use crate::session::Request;

fn ask(request: Request) -> i32 {
    SESSION.with(|session| session.display.as_mut().map_or(1, |display| display.request(request)))
}

/// `request` is one of the prelude's `WindowRequest`.
#[native]
fn fence_window_request(request: i32, a: i32, b: i32) -> i32 {
    ask(match request {
        0 => Request::Size([a, b]),
        1 => Request::Visible(a != 0),
        2 => Request::Fixed(a != 0),
        3 => Request::Monitor(a),
        4 => Request::Scale,
        5 => Request::Monitors,
        6 => Request::Fullscreen(a != 0),
        7 => Request::IsFullscreen,
        _ => Request::Stretch(a != 0),
    })
}

#[native]
fn fence_window_icon(site: &'static Site, path: Text) {
    SPRITES.with(|sprites| {
        let image = sprites.images.load(site, path.path())?;
        sprites.images.get(image).map(|image| ask(Request::Icon(image)))
    });
}

#[native]
fn fence_screen_hold(on: i32) {
    SESSION.with(|session| session.holds_picture = on != 0)
}
