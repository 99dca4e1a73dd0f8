//! A window on X11 or Wayland. The program's own thread pumps its events, once a frame.

mod events;
mod pads;
mod requests;
mod viewport;

use std::error::Error;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{panic, thread};

use fencert_system::{lent, process, stop};
use softbuffer::{Context, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, DeviceEvents, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::platform::x11::EventLoopBuilderExtX11;
use winit::window::{CursorGrabMode, WindowAttributes, WindowId};

use self::events::Events;
use self::pads::Pads;
use self::viewport::Viewport;
use super::controls::{Controls, LOCKED};
use super::input::Input;
use super::screen::FIRST_SIZE;
use super::session::{Display, Request};

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// A window starts at the largest whole scale that fits in so many points.
const FIRST_ROOM: [usize; 2] = [1280, 720];

/// The prelude's `CursorMode`.
const HIDDEN: i32 = 1;
const CONFINED: i32 = 3;

type Handle = Rc<winit::window::Window>;

pub struct Window {
    pane: Pane,
    events: Option<EventLoop<()>>,
    pads: Pads,
    next_frame: Instant,
    shown_this_frame: bool,
}

/// The part of a [`Window`] that takes its events.
#[derive(Default)]
struct Pane {
    surface: Option<Surface<Handle, Handle>>,
    title: String,
    status: String,
    /// The last picture shown, to paint again when the window is resized or uncovered.
    picture: Vec<u32>,
    viewport: Viewport,
    /// Whether the program has chosen the window's size.
    is_sized: bool,
    events: Events,
    controls: Controls,
    cursor_mode: i32,
    /// While X11 confines the cursor, it sends each of the mouse's own events twice in a row.
    motion_is_doubled: bool,
    /// A motion whose double has yet to come.
    last_motion: Option<(f64, f64)>,
    has_focus: bool,
    wants_to_close: bool,
}

impl Default for Window {
    fn default() -> Self {
        // SAFETY: the title is static text.
        let title = String::from_utf8_lossy(unsafe { lent::bytes(process::program().title.cast()) }).into_owned();
        let pane = Pane { title, picture: vec![0; FIRST_SIZE[0] * FIRST_SIZE[1]], ..Pane::default() };
        Self { pane, events: None, pads: Pads::default(), next_frame: Instant::now(), shown_this_frame: false }
    }
}

impl Window {
    fn pump(&mut self) {
        let events = self.events.get_or_insert_with(connect);
        if let PumpStatus::Exit(_) = events.pump_app_events(Some(Duration::ZERO), &mut self.pane) {
            self.pane.wants_to_close = true;
        }
    }

    /// A late frame is not made up for by rushing the ones after it.
    fn wait_for_frame(&mut self) {
        let now = Instant::now();
        thread::sleep(self.next_frame.saturating_duration_since(now));
        self.next_frame = (self.next_frame + FRAME_TIME).max(now);
        self.shown_this_frame = false;
        self.pump();
    }
}

impl Display for Window {
    fn open(&mut self) {
        if self.events.is_none() {
            self.pump();
        }
    }

    fn poll(&mut self, input: &mut Input) {
        self.wait_for_frame();
        self.pads.read(&mut input.pads, self.pane.has_focus);
        self.pane.controls.commit(input, self.pane.cursor_mode == LOCKED);
    }

    fn set_screen_size(&mut self, size: [usize; 2]) {
        let pane = &mut self.pane;
        pane.picture = vec![0; size[0] * size[1]];
        pane.viewport.change(|fit| fit.screen = size);
        if let Some(window) = pane.window().filter(|window| !pane.is_sized && window.fullscreen().is_none()) {
            // Wayland resizes at once, and sends no event.
            let resized = window.request_inner_size(pane.first_size());
            resized.inspect(|&size| pane.viewport.change(|fit| fit.window = size.into()));
        }
    }

    fn show(&mut self, pixels: &[u32]) {
        self.open();
        // A loop that shows and never polls still keeps time, and still answers the desktop.
        if self.shown_this_frame {
            self.wait_for_frame();
        }
        self.shown_this_frame = true;
        self.pane.picture.copy_from_slice(pixels);
        self.pane.paint();
    }

    fn set_status(&mut self, status: &str) {
        if self.pane.status != status {
            self.pane.status = status.into();
            self.pane.window().inspect(|window| window.set_title(&self.pane.full_title()));
        }
    }

    fn set_cursor_mode(&mut self, mode: i32) {
        if self.pane.cursor_mode != mode {
            self.pane.cursor_mode = mode;
            self.pane.apply_cursor_mode();
        }
    }

    fn request(&mut self, request: Request) -> i32 {
        self.open();
        match request {
            Request::Size(_) => self.pane.is_sized = true,
            Request::Stretch(stretches) => self.pane.viewport.change(|fit| fit.stretches = stretches),
            _ => {}
        }
        self.pane.window().map_or(1, |window| requests::serve(window, request))
    }

    fn wants_to_close(&self) -> bool {
        self.pane.wants_to_close
    }
}

fn connect() -> EventLoop<()> {
    // winit panics when a library that it loads is missing.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|panic| cannot_open(panic.payload_as_str().unwrap_or("a library is missing"))));
    let events = EventLoop::builder().with_any_thread(true).build();
    panic::set_hook(usual_hook);
    events.unwrap_or_else(|_| cannot_open("no X11 or Wayland display was found"))
}

fn cannot_open(why: &str) -> ! {
    stop::fail(format_args!("cannot open a window: {why}\nTo play from standard input instead, use --headless."))
}

impl Pane {
    fn window(&self) -> Option<&Handle> {
        self.surface.as_ref().map(Surface::window)
    }

    fn full_title(&self) -> String {
        if self.status.is_empty() { self.title.clone() } else { format!("{} - {}", self.title, self.status) }
    }

    fn first_size(&self) -> LogicalSize<f64> {
        let screen = self.viewport.fit().screen;
        let [across, down] = [0, 1].map(|axis| FIRST_ROOM[axis] as f64 / screen[axis] as f64);
        let most = across.min(down);
        screen.map(|side| side as f64 * if most < 1.0 { most } else { most.floor() }).into()
    }

    fn create(&mut self, events: &ActiveEventLoop) -> Result<(), Box<dyn Error>> {
        let attributes = WindowAttributes::default().with_title(self.full_title()).with_inner_size(self.first_size());
        let window = Rc::new(events.create_window(attributes)?);
        self.viewport.change(|fit| fit.window = window.inner_size().into());
        self.surface = Some(Surface::new(&Context::new(window.clone())?, window)?);
        Ok(())
    }

    fn paint(&mut self) {
        let (Some(surface), [Some(width), Some(height)]) =
            (&mut self.surface, self.viewport.fit().window.map(NonZeroU32::new))
        else {
            return;
        };
        let painted = surface.resize(width, height).and_then(|()| {
            let mut buffer = surface.buffer_mut()?;
            self.viewport.paint(&self.picture, &mut buffer);
            buffer.present()
        });
        painted.unwrap_or_else(|why| stop::fail(format_args!("cannot draw in the window: {why}")));
    }

    /// The cursor is the player's own again whenever the window loses the focus.
    fn apply_cursor_mode(&mut self) {
        let Some(window) = self.window() else { return };
        let mode = if self.has_focus { self.cursor_mode } else { 0 };
        window.set_cursor_visible(!matches!(mode, HIDDEN | LOCKED));
        // X11 cannot lock, and a hidden, confined cursor does as well. A desktop may refuse either.
        let grab = |mode| window.set_cursor_grab(mode).is_ok();
        let is_locked = mode == LOCKED && grab(CursorGrabMode::Locked);
        let other = if matches!(mode, LOCKED | CONFINED) { CursorGrabMode::Confined } else { CursorGrabMode::None };
        self.motion_is_doubled = !is_locked && grab(other) && mode == LOCKED;
    }
}

impl ApplicationHandler for Pane {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        // The wheel turns over a window that has no focus, too.
        events.listen_device_events(DeviceEvents::Always);
        self.create(events).unwrap_or_else(|why| cannot_open(&why.to_string()));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.last_motion = None;
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.wants_to_close = true,
            WindowEvent::Resized(size) => self.viewport.change(|fit| fit.window = size.into()),
            WindowEvent::RedrawRequested => self.paint(),
            WindowEvent::Focused(has_focus) => {
                self.has_focus = has_focus;
                if !has_focus {
                    self.controls.let_go();
                }
                self.apply_cursor_mode();
            }
            WindowEvent::CursorMoved { .. } if self.cursor_mode == LOCKED => {}
            event => self.events.take(event, &self.viewport, &mut self.controls),
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        self.events.take_raw(&event);
        if let (DeviceEvent::MouseMotion { delta }, LOCKED, true) = (event, self.cursor_mode, self.has_focus)
            && self.last_motion.take() != Some(delta)
        {
            self.last_motion = self.motion_is_doubled.then_some(delta);
            self.controls.travel(self.viewport.shrink(delta.into()), self.viewport.fit().screen);
        }
    }
}
