//! Gamepads, read through Linux's evdev, which needs no library. Each frame asks a pad for its state, and reads no events.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use crate::input::Pad;

const FRAMES_BETWEEN_SEARCHES: u32 = 60;
/// `BTN_GAMEPAD`, the button that makes a device a pad.
const SOUTH: usize = 0x130;
/// The codes of `PadButton`, in its order, as Xbox pads send them.
const BUTTONS: [usize; 8] = [SOUTH, 0x131, 0x133, 0x134, 0x136, 0x137, 0x13A, 0x13B];
/// Sony's and Nintendo's drivers give the left button the code that others give the top one.
const SWAPPING_VENDORS: [&str; 2] = ["054c", "057e"];
/// `ABS_X`, `ABS_Y`, `ABS_RX` and `ABS_RY`. Right and down are positive.
const AXES: [u32; 4] = [0, 1, 3, 4];
/// `ABS_Z` and `ABS_RZ`, which are the right stick of a pad that has no `ABS_RX`.
const OTHER_AXES: [u32; 4] = [0, 1, 2, 5];
const GET_KEYS: u32 = 0x18;
const GET_AXIS: u32 = 0x40;
const ONE: i64 = 1 << 16;

/// A bit for each key code.
type Keys = [u8; 96];
/// `input_absinfo`: the value, the least, the greatest, the noise, the dead zone and the resolution.
type Axis = [i32; 6];

#[derive(Debug, PartialEq)]
struct Model {
    name: PathBuf,
    swaps_x_and_y: bool,
    axes: [u32; 4],
}

/// A pad keeps its number for as long as it is plugged in.
#[derive(Default)]
pub struct Pads {
    open: [Option<(Model, File)>; 4],
    frames: u32,
}

impl Pads {
    /// Leaves alone each number that has no device, so that `Input.set_pad` still holds there.
    pub fn read(&mut self, pads: &mut [Pad; 4], has_focus: bool) {
        if self.frames.is_multiple_of(FRAMES_BETWEEN_SEARCHES) {
            self.open_new();
        }
        self.frames = self.frames.wrapping_add(1);
        for (slot, pad) in self.open.iter_mut().zip(pads) {
            let Some((model, device)) = slot else { continue };
            let keys = ask(device, GET_KEYS, [0; _]);
            let state = keys.map(|keys| model.state(&keys, |code| ask(device, GET_AXIS + code, [0; _])));
            *pad = state.filter(|_| has_focus).unwrap_or(Pad { connected: state.is_some(), ..Pad::default() });
            slot.take_if(|_| state.is_none());
        }
    }

    fn open_new(&mut self) {
        for model in models_in("/sys/class/input".as_ref()) {
            if self.open.iter().flatten().all(|(open, _)| *open != model)
                && let Some(slot) = self.open.iter_mut().find(|slot| slot.is_none())
                && let Ok(device) = File::open(Path::new("/dev/input").join(&model.name))
            {
                *slot = Some((model, device));
            }
        }
    }
}

/// The pads that the kernel lists, in order. No other device is ever opened.
fn models_in(folder: &Path) -> Vec<Model> {
    let model = |name: PathBuf| {
        let read = |file: &str| fs::read_to_string(folder.join(&name).join("device").join(file)).unwrap_or_default();
        (name.to_str()?.starts_with("event") && lists(&read("capabilities/key"), SOUTH)).then_some(())?;
        let axes = if lists(&read("capabilities/abs"), AXES[2] as usize) { AXES } else { OTHER_AXES };
        Some(Model { swaps_x_and_y: SWAPPING_VENDORS.contains(&read("id/vendor").trim()), axes, name })
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut models: Vec<_> = entries.filter_map(|entry| model(entry.file_name().into())).collect();
    models.sort_by_key(|model| (model.name.as_os_str().len(), model.name.clone()));
    models
}

/// The kernel writes a set of codes as words in hex, the highest first.
fn lists(codes: &str, code: usize) -> bool {
    let word = codes.split_whitespace().nth_back(code / usize::BITS as usize);
    word.and_then(|word| usize::from_str_radix(word, 16).ok())
        .is_some_and(|word| word.rotate_right(code as u32) & 1 != 0)
}

/// None once the device is gone.
fn ask<Number: Copy, const N: usize>(device: &File, request: u32, mut answer: [Number; N]) -> Option<[Number; N]> {
    let request = libc::_IOR::<[Number; N]>(b'E'.into(), request);
    // SAFETY: the request carries the size of `answer`, which holds only integers.
    (unsafe { libc::ioctl(device.as_raw_fd(), request, answer.as_mut_ptr()) } >= 0).then_some(answer)
}

impl Model {
    fn state(&self, keys: &Keys, axis: impl Fn(u32) -> Option<Axis>) -> Pad {
        let mut codes = BUTTONS;
        if self.swaps_x_and_y {
            codes.swap(2, 3);
        }
        let buttons = (0..).zip(codes).map(|(bit, code)| u32::from(keys[code / 8] >> (code % 8) & 1) << bit).sum();
        Pad { connected: true, buttons, axes: self.axes.map(|code| axis(code).map_or(0, deflection)) }
    }
}

/// From -1 to 1, as a `fixed`.
fn deflection(axis: Axis) -> i32 {
    let [value, least, greatest, _, dead_zone, _] = axis.map(i64::from);
    let (twice_off_centre, range) = (2 * value - least - greatest, greatest - least);
    let is_at_rest = range <= 0 || twice_off_centre.abs() <= 2 * dead_zone + 1;
    if is_at_rest { 0 } else { (twice_off_centre * ONE / range).clamp(-ONE, ONE) as i32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pads_are_found_and_each_gives_the_same_buttons_and_sticks() {
        let folder = tempfile::tempdir().unwrap();
        for (name, vendor, keys, axes) in [
            ("event3", "0001", "402000000 3803078f800d001 feffffdfffefffff fffffffffffffffe", "0"),
            ("event12", "054c", "7fdb000000000000 0 0 0 0", "30027"),
            ("event9", "045e", "7cdb000000000000 0 0 0 0", "3003f"),
            ("js0", "045e", "7cdb000000000000 0 0 0 0", "3003f"),
        ] {
            for (file, text) in [("id/vendor", vendor), ("capabilities/key", keys), ("capabilities/abs", axes)] {
                let path = folder.path().join(name).join("device").join(file);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, format!("{text}\n")).unwrap();
            }
        }
        let mut keys = [0; _];
        [0x130, 0x133, 0x13B].into_iter().for_each(|code| keys[code / 8] |= 1 << (code % 8));
        let axis = |code: u32| Some([[0, 128, 255, 0, 191, 130][code as usize], 0, 255, 0, 4, 0]);
        let states = models_in(folder.path()).into_iter().map(|model| model.state(&keys, axis));
        let states: Vec<_> = states.map(|pad| (pad.buttons, pad.axes)).collect();
        assert_eq!(states, [(0b1000_0101, [-65536, 0, -65536, 32639]), (0b1000_1001, [-65536, 0, 65536, 0])]);
    }

    #[test]
    fn a_device_that_no_longer_answers_is_unplugged() {
        let model = Model { name: "event1".into(), swaps_x_and_y: false, axes: AXES };
        let mut pads = Pads { open: [Some((model, tempfile::tempfile().unwrap())), None, None, None], frames: 1 };
        let mut states = [Pad { connected: true, buttons: 1, axes: [1; 4] }; 4];
        pads.read(&mut states, true);
        assert_eq!(states.map(|pad| pad.connected), [false, true, true, true]);
        assert!(pads.open[0].is_none());
    }
}
