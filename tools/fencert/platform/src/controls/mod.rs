//! Gathers a window's or a page's events into the next commit. A tap that is shorter than a frame is still held for one.
//!
//! Places and distances are in screen pixels, and a place outside the screen is taken as the nearest one on it.

mod places;
mod switches;

use std::collections::VecDeque;
use std::mem;

pub use self::places::Place;
use self::places::{ALT, RIGHT, SHIFT, UP};
use self::switches::Switches;
use crate::input::{Input, Keys, Mouse, Sample, TYPED_BYTES, Touch};

/// The prelude's `CursorMode.Locked`.
pub const LOCKED: i32 = 2;
/// A frame has one frame key, so quicker keystrokes wait their turn.
const MOST_WAITING_KEYS: usize = 32;

/// A key going down or up.
pub struct Stroke<'a> {
    pub place: Option<Place>,
    pub is_down: bool,
    pub repeats: bool,
    /// The key was already down when the focus came.
    pub is_carried: bool,
    pub is_shortcut: bool,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Controls {
    /// The keys that are down.
    places: Vec<Place>,
    keys: Switches,
    carried: Keys,
    /// Frame keys. A 0 parts two strokes of one key, which would else look like one that is held.
    struck: VecDeque<u8>,
    last_struck: u8,
    typed: Vec<char>,
    cursor: [f64; 2],
    travel: [f64; 2],
    wheel: f64,
    buttons: Switches,
    fingers: [Option<u64>; 8],
    finger_places: [[f64; 2]; 8],
    touches: Switches,
    /// The touch points that were active at the last commit.
    touching: Keys,
}

impl Controls {
    pub fn point_at(&mut self, place: [f64; 2], screen: [usize; 2]) {
        self.cursor = onto(screen, place);
    }

    /// Moves a locked mouse.
    pub fn travel(&mut self, [right, down]: [f64; 2], screen: [usize; 2]) {
        self.travel = [self.travel[0] + right, self.travel[1] + down];
        self.point_at([self.cursor[0] + right, self.cursor[1] + down], screen);
    }

    pub fn button(&mut self, button: u8, is_down: bool) {
        self.buttons.set(button, is_down);
    }

    pub fn turn_wheel(&mut self, notches: f64) {
        self.wheel += notches;
    }

    /// A window without the focus is not told of releases.
    pub fn let_go(&mut self) {
        self.places.clear();
        self.keys.release_all();
        self.buttons.release_all();
    }

    pub fn commit(&mut self, input: &mut Input, is_locked: bool) {
        let [x, y] = self.cursor.map(|side| side as i32);
        let down = self.buttons.commit();
        let buttons = (0..3).map(|bit| u32::from(down.has(bit)) << bit).sum();
        let mouse = Mouse { x, y, buttons, wheel: take_whole(&mut self.wheel) };
        let travel = is_locked.then_some(self.travel.each_mut().map(take_whole));
        self.last_struck = self.struck.pop_front().unwrap_or(0);
        let (key, held, carried) = (self.last_struck.into(), self.keys.commit(), mem::take(&mut self.carried));
        input.commit(|_| Sample { key, held, carried, mouse, travel });
        for letter in self.typed.drain(..) {
            input.type_text(letter.encode_utf8(&mut [0; 4]).as_bytes());
        }
        let before = mem::replace(&mut self.touching, self.touches.commit());
        for ((slot, touch), [x, y]) in (0..).zip(&mut input.touches).zip(self.finger_places) {
            if self.touching.with(before).has(slot) {
                *touch = Touch { x: x as i32, y: y as i32, active: self.touching.has(slot) };
            }
        }
    }

    pub fn key(&mut self, Stroke { place, is_down, mut repeats, is_carried, is_shortcut, text }: Stroke) {
        if let Some(place) = place {
            repeats |= self.places.contains(&place);
            self.places.retain(|&held| held != place);
            self.places.extend(is_down.then_some(place));
            self.keys.set(place.code, self.places.iter().any(|held| held.code == place.code));
            if is_down && is_carried {
                self.carried.set(place.code.into(), true);
            }
        }
        if !is_down || is_carried {
            return;
        }
        if !is_shortcut && self.typed.len() < TYPED_BYTES {
            self.typed.extend(text.chars().filter(|letter| !letter.is_control()));
        }
        let room = if repeats { 1 } else { MOST_WAITING_KEYS };
        if let Some(key) = frame_key(place.map(|place| place.code), text).filter(|_| self.struck.len() < room) {
            if !repeats && self.struck.back().unwrap_or(&self.last_struck).eq_ignore_ascii_case(&key) {
                self.struck.push_back(0);
            }
            self.struck.push_back(key);
        }
    }

    pub fn touch(&mut self, finger: u64, place: [f64; 2], screen: [usize; 2], active: bool) {
        let slot_of = |finger| self.fingers.iter().position(|&slot| slot == finger);
        if let Some(slot) = slot_of(Some(finger)).or_else(|| slot_of(None)) {
            self.fingers[slot] = active.then_some(finger);
            self.finger_places[slot] = onto(screen, place);
            self.touches.set(slot as u8, active);
        }
    }
}

fn onto(screen: [usize; 2], place: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|axis| place[axis].clamp(0.0, (screen[axis] - 1) as f64))
}

/// Takes the whole part, and leaves the fraction for a later frame.
fn take_whole(amount: &mut f64) -> i32 {
    mem::replace(amount, amount.fract()) as i32
}

/// The ASCII character that a key typed, as headless input would give it; else its code.
fn frame_key(code: Option<u8>, text: &str) -> Option<u8> {
    match (code, text.as_bytes()) {
        (Some(SHIFT..=ALT), _) => None,
        (Some(arrow @ UP..=RIGHT), _) => Some(b"wsad"[usize::from(arrow - UP)]),
        (_, &[typed]) if typed.is_ascii_graphic() => Some(typed),
        _ => code,
    }
}
