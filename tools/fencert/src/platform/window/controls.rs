//! Gathers a window's events into the next commit. A tap that is shorter than a frame is still held for one.

use std::collections::VecDeque;
use std::mem;

use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::viewport::{Viewport, onto_screen};
use crate::platform::input::{Input, Keys, Mouse, Sample, Touch};

const SHIFT: u8 = 16;
const ALT: u8 = 18;
const UP: u8 = 128;
const RIGHT: u8 = 131;
/// A frame has one frame key, so quicker keystrokes wait their turn.
const MOST_WAITING_KEYS: usize = 32;
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_A_NOTCH: f64 = 40.0;

#[derive(Default)]
pub struct Controls {
    /// By place on the keyboard, since both Shift keys have one code.
    held: Vec<KeyCode>,
    tapped: Keys,
    struck: VecDeque<u8>,
    typed: Vec<char>,
    cursor: [f64; 2],
    travel: [f64; 2],
    wheel: f64,
    buttons: u32,
    clicked: u32,
    fingers: [Option<u64>; 8],
    /// The touch points that changed since the last commit.
    touches: [Option<Touch>; 8],
}

impl Controls {
    pub fn take(&mut self, event: WindowEvent, viewport: &Viewport) {
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => self.key(&event, is_synthetic),
            WindowEvent::CursorMoved { position, .. } => self.cursor = viewport.locate(position.into()),
            WindowEvent::MouseInput { state, button, .. } => {
                let known = [MouseButton::Left, MouseButton::Right, MouseButton::Middle];
                let mask = known.iter().position(|&known| known == button).map_or(0, |bit| 1 << bit);
                self.buttons = if state.is_pressed() { self.buttons | mask } else { self.buttons & !mask };
                self.clicked |= self.buttons & mask;
            }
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

    /// Moves a locked mouse.
    pub fn travel(&mut self, [right, down]: [f64; 2]) {
        self.travel = [self.travel[0] + right, self.travel[1] + down];
        self.cursor = onto_screen([self.cursor[0] + right, self.cursor[1] + down]);
    }

    /// A window without the focus is not told of releases.
    pub fn let_go(&mut self) {
        self.held.clear();
        self.buttons = 0;
    }

    pub fn commit(&mut self, input: &mut Input, is_locked: bool) {
        let mut held = mem::take(&mut self.tapped);
        self.held.iter().filter_map(|&key| code(key)).for_each(|code| held.set(code.into(), true));
        let [x, y] = self.cursor.map(|side| side as i32);
        let buttons = self.buttons | mem::take(&mut self.clicked);
        let mouse = Mouse { x, y, buttons, wheel: take_whole(&mut self.wheel) };
        let travel = is_locked.then_some(self.travel.each_mut().map(take_whole));
        let key = self.struck.pop_front().map_or(0, i32::from);
        input.commit(|_| Sample { key, held, mouse, travel });
        for letter in self.typed.drain(..) {
            input.type_text(letter.encode_utf8(&mut [0; 4]).as_bytes());
        }
        for (touch, change) in input.touches.iter_mut().zip(&mut self.touches) {
            *touch = change.take().unwrap_or(*touch);
        }
    }

    /// A synthetic event tells of a key that was already down when the focus came.
    fn key(&mut self, event: &KeyEvent, is_synthetic: bool) {
        let mut place_code = None;
        if let PhysicalKey::Code(key) = event.physical_key {
            self.held.retain(|&held| held != key);
            self.held.extend(event.state.is_pressed().then_some(key));
            place_code = code(key);
        }
        if !event.state.is_pressed() || is_synthetic {
            return;
        }
        let text = event.text.as_deref().unwrap_or_default();
        if self.typed.len() < MOST_WAITING_KEYS {
            self.typed.extend(text.chars().filter(|letter| !letter.is_control()));
        }
        if let Some(code) = place_code {
            self.tapped.set(code.into(), true);
        }
        let room = if event.repeat { 1 } else { MOST_WAITING_KEYS };
        self.struck.extend(frame_key(place_code, text).filter(|_| self.struck.len() < room));
    }

    fn touch(&mut self, finger: u64, [x, y]: [f64; 2], active: bool) {
        let slot_of = |finger| self.fingers.iter().position(|&slot| slot == finger);
        if let Some(slot) = slot_of(Some(finger)).or_else(|| slot_of(None)) {
            self.fingers[slot] = active.then_some(finger);
            self.touches[slot] = Some(Touch { x: x as i32, y: y as i32, active });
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
