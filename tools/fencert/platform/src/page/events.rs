//! Takes the events that the page's `input.js` has queued. Their places are in screen pixels.

use std::ffi::CStr;

use super::host;
use crate::controls::{Controls, LOCKED, Place, Stroke};
use crate::input::{Input, Pad};
use crate::screen::FIRST_SIZE;

const KEY: u32 = 1;
const CURSOR: u32 = 2;
const TRAVEL: u32 = 3;
const BUTTON: u32 = 4;
const WHEEL: u32 = 5;
const TOUCH: u32 = 6;
const PAD: u32 = 7;
const LET_GO: u32 = 8;

pub struct Events {
    pub screen: [usize; 2],
    pub cursor_mode: i32,
    controls: Controls,
    /// Those that have changed since the last commit.
    pads: [Option<Pad>; 4],
}

impl Default for Events {
    fn default() -> Self {
        Self { screen: FIRST_SIZE, cursor_mode: 0, controls: Controls::default(), pads: [None; 4] }
    }
}

impl Events {
    pub fn gather(&mut self) {
        let (mut numbers, mut text) = ([0.0; 7], [0; 64]);
        loop {
            // SAFETY: both have the room that the page is told of.
            let kind = unsafe { host::next_event(numbers.as_mut_ptr(), text.as_mut_ptr(), text.len() - 1) };
            let [a, b, c, d, ..] = numbers;
            match kind {
                KEY => {
                    let text = CStr::from_bytes_until_nul(&text).ok().and_then(|text| text.to_str().ok());
                    let (name, text) = text.and_then(|text| text.split_once(' ')).unwrap_or_default();
                    let [is_down, repeats, is_shortcut] = [a, b, c].map(|flag| flag != 0.0);
                    let (place, is_carried) = (Place::of(name), false);
                    self.controls.key(Stroke { place, is_down, repeats, is_carried, is_shortcut, text });
                }
                CURSOR => self.controls.point_at([a, b], self.screen),
                TRAVEL => self.controls.travel([a, b], self.screen),
                BUTTON => self.controls.button(a as u8, b != 0.0),
                WHEEL => self.controls.turn_wheel(a),
                TOUCH => self.controls.touch(c as i64 as u64, [a, b], self.screen, d != 0.0),
                PAD => {
                    let axes = [3, 4, 5, 6].map(|at| (numbers[at] * 65536.0) as i32);
                    self.pads[a as usize] = Some(Pad { connected: b != 0.0, buttons: c as u32, axes });
                }
                LET_GO => self.controls.let_go(),
                _ => return,
            }
        }
    }

    pub fn commit(&mut self, input: &mut Input) {
        for (pad, changed) in input.pads.iter_mut().zip(&mut self.pads) {
            *pad = changed.take().unwrap_or(*pad);
        }
        self.controls.commit(input, self.cursor_mode == LOCKED);
    }
}
