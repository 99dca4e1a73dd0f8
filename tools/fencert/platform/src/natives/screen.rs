//! `Screen` and `Camera`.

use std::sync::atomic::{AtomicI32, Ordering};

use fence_abi::{Site, Slice};
use fencert_system::global::Global;
use fencert_system::lent::{Shown, Text};
use fencert_system::{native, stop};

use super::{SCREEN, SESSION, light};
use crate::screen::{FIRST_SIZE, LONGEST_SIDE, Screen};
use crate::shapes::Point;
use crate::view::View;

const STATUS_BYTES: usize = 95;

/// Compiled code asks once for each of these slices, and then reads through them.
static SHOWN_PIXELS: Global<Shown> = Global::new(Shown::NOTHING);
static SHOWN_SIZE: Shown = Shown::of(&SIZE);
static SIZE: [AtomicI32; 2] = [AtomicI32::new(FIRST_SIZE[0] as i32), AtomicI32::new(FIRST_SIZE[1] as i32)];

/// Takes a `fixed` from 0 to 1.
pub fn in_255ths(share: i32) -> u8 {
    ((share.clamp(0, 1 << 16) * 255 + (1 << 15)) >> 16) as u8
}

fn at(x: i32, y: i32) -> Point {
    [x.into(), y.into()]
}

fn adjust(change: impl FnOnce(&mut View)) {
    SCREEN.with(|screen| screen.adjust(change))
}

#[native]
fn fence_screen_clear(color: u32) {
    SCREEN.with(|screen| screen.clear(color))
}

#[native]
fn fence_screen_put_pixel(x: i32, y: i32, color: u32) {
    SCREEN.with(|screen| screen.point(x.into(), y.into(), color))
}

#[native]
fn fence_screen_fill_rectangle(x: i32, y: i32, width: i32, height: i32, color: u32) {
    SCREEN.with(|screen| screen.fill(x.into(), y.into(), width.into(), height.into(), color))
}

#[native]
fn fence_screen_draw_rectangle(x: i32, y: i32, width: i32, height: i32, color: u32) {
    SCREEN.with(|screen| screen.outline(x.into(), y.into(), width.into(), height.into(), color))
}

#[native]
fn fence_screen_line(x1: i32, y1: i32, x2: i32, y2: i32, color: u32) {
    SCREEN.with(|screen| screen.line(at(x1, y1), at(x2, y2), color))
}

#[native]
fn fence_screen_fill_triangle(x1: i32, y1: i32, x2: i32, y2: i32, x3: i32, y3: i32, color: u32) {
    SCREEN.with(|screen| screen.fill_triangle([at(x1, y1), at(x2, y2), at(x3, y3)], color))
}

#[native]
fn fence_screen_circle(x: i32, y: i32, radius: i32, color: u32) {
    SCREEN.with(|screen| screen.circle(at(x, y), radius.into(), color))
}

#[native]
fn fence_screen_fill_circle(x: i32, y: i32, radius: i32, color: u32) {
    SCREEN.with(|screen| screen.fill_circle(at(x, y), radius.into(), color))
}

#[native]
fn fence_screen_oval(x: i32, y: i32, rx: i32, ry: i32, color: u32) {
    SCREEN.with(|screen| screen.oval(at(x, y), rx.into(), ry.into(), color))
}

#[native]
fn fence_screen_draw_text(x: i32, y: i32, text: Text, color: u32, scale: i32) {
    SCREEN.with(|screen| screen.text(x.into(), y.into(), text.bytes(), color, scale.into()))
}

#[native]
fn fence_screen_draw_number(x: i32, y: i32, value: i32, color: u32, scale: i32) {
    let mut digits = itoa::Buffer::new();
    SCREEN.with(|screen| screen.text(x.into(), y.into(), digits.format(value).as_bytes(), color, scale.into()))
}

#[native]
fn fence_screen_clip(x: i32, y: i32, width: i32, height: i32) {
    adjust(|view| view.set_clip(x.into(), y.into(), width.into(), height.into()))
}

#[native]
fn fence_screen_clip_reset() {
    adjust(|view| view.reset_clip())
}

#[native]
fn fence_screen_blend_mode(mode: i32) {
    adjust(|view| view.blend.adds = mode == 1)
}

#[native]
fn fence_screen_opacity(opacity: i32) {
    adjust(|view| view.blend.opacity = in_255ths(opacity))
}

#[native]
fn fence_screen_set_size(site: &Site, width: i32, height: i32) {
    let size = [width as usize, height as usize];
    if size.iter().any(|side| !(1..=LONGEST_SIDE).contains(side)) {
        stop::at(site, format_args!("the screen cannot be {width} by {height}: a side has 1 to {LONGEST_SIDE} pixels"));
    }
    if SCREEN.with(|screen| screen.size() == size) {
        return;
    }
    SCREEN.with(|screen| screen.resize(size));
    SIZE.iter().zip([width, height]).for_each(|(shown, side)| shown.store(side, Ordering::Relaxed));
    fence_screen_shown();
    light::fence_light_clear_normals();
    SESSION.with(|session| session.display.as_mut().map(|display| display.set_screen_size(size)));
}

#[native]
fn fence_screen_size() -> *mut Slice {
    SHOWN_SIZE.address()
}

#[native]
fn fence_screen_shown() -> *mut Slice {
    SHOWN_PIXELS.with(|shown| SCREEN.with(|screen| shown.over(screen.pixels_mut())))
}

#[native]
fn fence_screen_direct() -> *mut Slice {
    SCREEN.with(Screen::direct)
}

#[native]
fn fence_screen_show() {
    SESSION.with(|session| SCREEN.with(|screen| session.show(screen)))
}

#[native]
fn fence_screen_status(text: Text) {
    SESSION.with(|session| {
        if let Some(display) = &mut session.display {
            let status = text.utf8();
            display.set_status(&status[..status.floor_char_boundary(STATUS_BYTES)]);
        }
    })
}

#[native]
fn fence_camera_set(x: i32, y: i32) {
    adjust(|view| view.camera = [x, y])
}

#[native]
fn fence_camera_set_shake(x: i32, y: i32) {
    adjust(|view| view.shake = [x, y])
}

#[native]
fn fence_camera_zoom(scale: i32) {
    adjust(|view| view.zoom = scale)
}

#[native]
fn fence_camera_follow(x: i32, y: i32, share: i32) {
    adjust(|view| view.follow([x, y], share))
}
