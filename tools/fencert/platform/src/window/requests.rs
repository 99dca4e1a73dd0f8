//! What `Gfx` and `App` ask of the window. A desktop may refuse any of it.

use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::window::{Fullscreen, Icon, Window};

use crate::session::Request;
use crate::sprites::Image;

const LARGEST_SIDE: i32 = 16384;
/// A larger icon is shrunk, since X11 limits the size of a request.
const ICON_SIDE: i32 = 128;

/// Gives a question's answer, and else 0.
pub fn serve(window: &Window, request: Request) -> i32 {
    match request {
        Request::Size(size) => {
            let [width, height] = size.map(|side| side.clamp(1, LARGEST_SIDE));
            _ = window.request_inner_size(LogicalSize::new(width, height));
        }
        Request::Visible(is_visible) => window.set_visible(is_visible),
        Request::Fixed(is_fixed) => window.set_resizable(!is_fixed),
        Request::Monitor(index) => move_to_monitor(window, index),
        Request::Icon(image) => window.set_window_icon(icon(image)),
        Request::Fullscreen(is_on) => window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None))),
        // The pane does this itself.
        Request::Stretch(_) => {}
        Request::IsFullscreen => return window.fullscreen().is_some().into(),
        Request::Scale => return (window.scale_factor().round() as i32).max(1),
        Request::Monitors => return window.available_monitors().count().max(1) as i32,
    }
    0
}

fn move_to_monitor(window: &Window, index: i32) {
    let main = window.primary_monitor();
    let others = window.available_monitors().filter(|monitor| Some(monitor) != main.as_ref());
    if let Some(monitor) = main.clone().into_iter().chain(others).nth(index as usize) {
        let (corner, room, size) = (monitor.position(), monitor.size(), window.outer_size());
        let margin = |room: u32, size: u32| (room.saturating_sub(size) / 2) as i32;
        let (x, y) = (corner.x + margin(room.width, size.width), corner.y + margin(room.height, size.height));
        window.set_outer_position(PhysicalPosition::new(x, y));
    }
}

fn icon(image: &Image) -> Option<Icon> {
    let step = (image.width.max(image.height) as usize).div_ceil(ICON_SIDE as usize);
    let rows = image.pixels.chunks(image.width as usize).step_by(step);
    let rgba = rows.flat_map(|row| row.iter().step_by(step)).flat_map(|argb| argb.rotate_left(8).to_be_bytes());
    let [width, height] = image.size().map(|side| (side as usize).div_ceil(step) as u32);
    Icon::from_rgba(rgba.collect(), width, height).ok()
}
