//! Gathers a window's events into the next commit. A tap that is shorter than a frame is still held for one.

use std::collections::VecDeque;
use std::mem;

use winit::event::{DeviceEvent, ElementState, KeyEvent, MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};

use super::switches::Switches;
use super::viewport::Viewport;
use crate::input::{Input, Keys, Mouse, Sample, TYPED_BYTES, Touch};

const SHIFT: u8 = 16;
const ALT: u8 = 18;
const UP: u8 = 128;
const RIGHT: u8 = 131;
/// A frame has one frame key, so quicker keystrokes wait their turn.
const MOST_WAITING_KEYS: usize = 32;
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_A_NOTCH: f64 = 40.0;
/// X11's numbers for the wheel's four directions, where it is a set of buttons.
const WHEEL_BUTTONS: std::ops::RangeInclusive<u32> = 4..=7;

#[derive(Default)]
pub struct Controls {
    /// By place on the keyboard, since both Shift keys have one code.
    places: Vec<KeyCode>,
    keys: Switches,
    carried: Keys,
    modifiers: ModifiersState,
    /// Frame keys. A 0 parts two strokes of one key, which would else look like one that is held.
    struck: VecDeque<u8>,
    last_struck: u8,
    typed: Vec<char>,
    cursor: [f64; 2],
    travel: [f64; 2],
    wheel: f64,
    /// winit reports a notch both when X11's wheel button goes down and when it comes up.
    wheel_button_came_up: bool,
    buttons: Switches,
    fingers: [Option<u64>; 8],
    finger_places: [[f64; 2]; 8],
    touches: Switches,
    /// The touch points that were active at the last commit.
    touching: Keys,
}

impl Controls {
    pub fn take(&mut self, event: WindowEvent, viewport: &Viewport) {
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => self.key(&event, is_synthetic),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::CursorMoved { position, .. } => self.cursor = viewport.locate(position.into()),
            WindowEvent::MouseInput { state, button, .. } => {
                let known = [MouseButton::Left, MouseButton::Right, MouseButton::Middle];
                if let Some(bit) = known.iter().position(|&known| known == button) {
                    self.buttons.set(bit as u8, state.is_pressed());
                }
            }
            WindowEvent::MouseWheel { .. } if self.wheel_button_came_up => {}
            WindowEvent::MouseWheel { delta, .. } => {
                self.wheel += match delta {
                    MouseScrollDelta::LineDelta(_, notches) => f64::from(notches),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_A_NOTCH,
                }
            }
            WindowEvent::Touch(touch) => {
                let active = matches!(touch.phase, TouchPhase::Started | TouchPhase::Moved);
                self.touch(touch.id, viewport.locate(touch.location.into()), active);
            }
            _ => {}
        }
    }

    /// A device's own event comes just before the window's.
    pub fn take_raw(&mut self, event: &DeviceEvent) {
        self.wheel_button_came_up = matches!(event, DeviceEvent::Button { button, state: ElementState::Released } if WHEEL_BUTTONS.contains(button));
    }

    /// Moves a locked mouse.
    pub fn travel(&mut self, distance: [f64; 2], viewport: &Viewport) {
        let [right, down] = viewport.shrink(distance);
        self.travel = [self.travel[0] + right, self.travel[1] + down];
        self.cursor = viewport.onto_screen([self.cursor[0] + right, self.cursor[1] + down]);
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

    /// A synthetic event tells of a key that was already down when the focus came.
    fn key(&mut self, event: &KeyEvent, is_synthetic: bool) {
        let (mut place_code, is_down, mut repeats) = (None, event.state.is_pressed(), event.repeat);
        if let PhysicalKey::Code(place) = event.physical_key {
            repeats |= self.places.contains(&place);
            self.places.retain(|&held| held != place);
            self.places.extend(is_down.then_some(place));
            place_code = code(place);
        }
        if let Some(key) = place_code {
            self.keys.set(key, self.places.iter().any(|&place| code(place) == place_code));
            if is_down && is_synthetic {
                self.carried.set(key.into(), true);
            }
        }
        if !is_down || is_synthetic {
            return;
        }
        let text = event.text.as_deref().unwrap_or_default();
        let is_shortcut = !(self.modifiers - ModifiersState::SHIFT).is_empty();
        if !is_shortcut && self.typed.len() < TYPED_BYTES {
            self.typed.extend(text.chars().filter(|letter| !letter.is_control()));
        }
        let room = if repeats { 1 } else { MOST_WAITING_KEYS };
        if let Some(key) = frame_key(place_code, text).filter(|_| self.struck.len() < room) {
            if !repeats && self.struck.back().unwrap_or(&self.last_struck).eq_ignore_ascii_case(&key) {
                self.struck.push_back(0);
            }
            self.struck.push_back(key);
        }
    }

    fn touch(&mut self, finger: u64, place: [f64; 2], active: bool) {
        let slot_of = |finger| self.fingers.iter().position(|&slot| slot == finger);
        if let Some(slot) = slot_of(Some(finger)).or_else(|| slot_of(None)) {
            self.fingers[slot] = active.then_some(finger);
            self.finger_places[slot] = place;
            self.touches.set(slot as u8, active);
        }
    }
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

/// The prelude's `Key` for a place on the keyboard.
fn code(key: KeyCode) -> Option<u8> {
    use KeyCode::*;
    /// Keys with consecutive codes, after the first one's.
    #[rustfmt::skip]
    const RUNS: [(u8, &[KeyCode]); 14] = [
        (8, &[Backspace, Tab, Enter]),
        (10, &[NumpadEnter]),
        (SHIFT, &[ShiftLeft, ControlLeft, AltLeft]),
        (SHIFT, &[ShiftRight, ControlRight, AltRight]),
        (27, &[Escape]),
        (b' ', &[Space]),
        (b'\'', &[Quote]),
        (b',', &[Comma, Minus, Period, Slash, Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8,
            Digit9]),
        (b';', &[Semicolon]),
        (b'=', &[Equal]),
        (b'[', &[BracketLeft, Backslash, BracketRight]),
        (b'`', &[Backquote, KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM, KeyN, KeyO,
            KeyP, KeyQ, KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ]),
        (UP, &[ArrowUp, ArrowDown, ArrowLeft, ArrowRight, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, Home, End,
            PageUp, PageDown, Insert, Delete, CapsLock]),
        (152, &[Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9,
            NumpadMultiply, NumpadAdd, NumpadSubtract, NumpadDecimal, NumpadDivide]),
    ];
    RUNS.iter().find_map(|(first, keys)| Some(first + keys.iter().position(|&known| known == key)? as u8))
}
