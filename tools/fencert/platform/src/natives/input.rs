//! `Input`.

use fence_abi::{Site, Slice};
use fencert_memory::text;
use fencert_system::global::Global;
use fencert_system::lent::{Shown, Text};
use fencert_system::native;
use fencert_system::stop::warn;

use super::{INPUT, SESSION};
use crate::input::When::{self, Before, Now};
use crate::input::{Action, Input, MOST_ACTIONS, Mouse, Pad, Touch, has_bit};

fn ask(question: impl FnOnce(&mut Input) -> bool) -> i32 {
    INPUT.with(question).into()
}

/// Whether something is true at one time and not at the other.
fn edge(true_at: When, false_at: When, is_true: impl Fn(&mut Input, When) -> bool) -> i32 {
    ask(|input| is_true(input, true_at) && !is_true(input, false_at))
}

fn declare(site: &Site, name: &Text, bind: impl FnOnce(&mut Action)) {
    if INPUT.with(|input| input.declare(name.bytes()).map(bind)).is_none() {
        warn(site, &format!("the action {:?} is not bound: there are {MOST_ACTIONS} already", name.utf8()));
    }
}

#[native]
fn fence_input_key() -> i32 {
    if SESSION.with(|session| session.has_loop) { INPUT.with(|input| input.sample(Now).key) } else { 0 }
}

#[native]
fn fence_input_poll() -> i32 {
    SESSION.with(|session| {
        INPUT.with(|input| {
            if !session.has_loop {
                session.poll(input);
            }
            input.sample(Now).key
        })
    })
}

#[native]
fn fence_input_commits() -> i32 {
    INPUT.with(|input| input.commits)
}

#[native]
fn fence_input_bind(site: &Site, name: Text, key: i32) {
    declare(site, &name, |action| action.keys.add(key))
}

#[native]
fn fence_input_bind_pad(site: &Site, name: Text, button: i32) {
    declare(site, &name, |action| action.buttons.add(button))
}

#[native]
fn fence_input_action(site: &Site, name: Text, key: i32) {
    declare(site, &name, |action| action.keys.add_if_empty(key))
}

#[native]
fn fence_input_rebind(name: Text, old: i32, new: i32) {
    INPUT.with(|input| input.action(name.bytes()).map(|action| action.keys.replace(old, new)));
}

#[native]
fn fence_input_down(name: Text) -> i32 {
    ask(|input| input.is_struck(name.bytes(), Now))
}

#[native]
fn fence_input_pressed(name: Text) -> i32 {
    edge(Now, Before, |input, when| input.is_struck(name.bytes(), when))
}

#[native]
fn fence_input_active(name: Text) -> i32 {
    ask(|input| input.is_active(name.bytes(), Now))
}

#[native]
fn fence_input_just_pressed(name: Text) -> i32 {
    ask(|input| input.has_edge(name.bytes(), Now, Before))
}

#[native]
fn fence_input_just_released(name: Text) -> i32 {
    ask(|input| input.has_edge(name.bytes(), Before, Now))
}

#[native]
fn fence_input_shown() -> *mut Slice {
    static SHOWN: Global<Shown> = Global::new(Shown::NOTHING);
    SHOWN.with(|shown| INPUT.with(|input| shown.over(input.held_bits())))
}

#[native]
fn fence_input_key_pressed(key: i32) -> i32 {
    edge(Now, Before, |input, when| input.sample(when).held.has(key))
}

#[native]
fn fence_input_key_released(key: i32) -> i32 {
    edge(Before, Now, |input, when| input.sample(when).held.has(key))
}

#[native]
fn fence_input_press(key: i32) {
    INPUT.with(|input| input.injected.set(key, true))
}

#[native]
fn fence_input_release(key: i32) {
    INPUT.with(|input| input.injected.set(key, false))
}

#[native]
fn fence_input_mouse_x() -> i32 {
    INPUT.with(|input| input.mouse.x)
}

#[native]
fn fence_input_mouse_y() -> i32 {
    INPUT.with(|input| input.mouse.y)
}

#[native]
fn fence_input_mouse_dx() -> i32 {
    INPUT.with(|input| input.motion[0])
}

#[native]
fn fence_input_mouse_dy() -> i32 {
    INPUT.with(|input| input.motion[1])
}

#[native]
fn fence_input_wheel() -> i32 {
    INPUT.with(|input| input.mouse.wheel)
}

#[native]
fn fence_input_mouse_down(button: i32) -> i32 {
    ask(|input| has_bit(input.mouse.buttons, button))
}

#[native]
fn fence_input_set_mouse(x: i32, y: i32, buttons: u32, wheel: i32) {
    INPUT.with(|input| input.mouse = Mouse { x, y, buttons, wheel })
}

#[native]
fn fence_input_cursor_mode(mode: i32) {
    INPUT.with(|input| input.set_cursor_mode(mode));
    SESSION.with(|session| session.display.as_mut().map(|display| display.set_cursor_mode(mode)));
}

#[native]
fn fence_input_pad_connected(pad: i32) -> i32 {
    ask(|input| input.pad(pad).connected)
}

#[native]
fn fence_input_pad_button(pad: i32, button: i32) -> i32 {
    ask(|input| has_bit(input.pad(pad).buttons, button))
}

#[native]
fn fence_input_pad_axis(pad: i32, axis: i32) -> i32 {
    INPUT.with(|input| input.pad(pad).axes.get(axis as usize).copied().unwrap_or(0))
}

#[native]
fn fence_input_set_pad(pad: i32, connected: i32, buttons: u32, lx: i32, ly: i32, rx: i32, ry: i32) {
    let new = Pad { connected: connected != 0, buttons, axes: [lx, ly, rx, ry] };
    INPUT.with(|input| input.pads.get_mut(pad as usize).map(|pad| *pad = new));
}

#[native]
fn fence_input_touch_x(index: i32) -> i32 {
    INPUT.with(|input| input.touch(index).x)
}

#[native]
fn fence_input_touch_y(index: i32) -> i32 {
    INPUT.with(|input| input.touch(index).y)
}

#[native]
fn fence_input_touch_count() -> i32 {
    INPUT.with(|input| input.touches.iter().filter(|touch| touch.active).count() as i32)
}

#[native]
fn fence_input_set_touch(index: i32, x: i32, y: i32, active: i32) {
    let new = Touch { x, y, active: active != 0 };
    INPUT.with(|input| input.touches.get_mut(index as usize).map(|touch| *touch = new));
}

#[native]
fn fence_input_record() {
    INPUT.with(Input::record)
}

#[native]
fn fence_input_replay() {
    INPUT.with(Input::replay)
}

#[native]
fn fence_input_text() -> *const u8 {
    text::temporary(&INPUT.with(Input::take_text))
}

#[native]
fn fence_input_type(text: Text) -> i32 {
    ask(|input| input.type_text(text.bytes()))
}
