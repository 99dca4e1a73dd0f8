//! The prelude's `Key` for each place on the keyboard. winit names the places as a browser does.

#[cfg(not(target_family = "wasm"))]
use winit::keyboard::KeyCode;

#[cfg(not(target_family = "wasm"))]
type Name<'a> = KeyCode;
#[cfg(target_family = "wasm")]
type Name<'a> = &'a str;

pub const SHIFT: u8 = 16;
pub const ALT: u8 = 18;
pub const UP: u8 = 128;
pub const RIGHT: u8 = 131;

macro_rules! runs {
    ($($first:expr => $($key:ident)*;)*) => {
        /// Keys with consecutive codes, after the first one's.
        #[cfg(not(target_family = "wasm"))]
        const RUNS: &[(u8, &[Name])] = &[$(($first, &[$(KeyCode::$key),*])),*];
        #[cfg(target_family = "wasm")]
        const RUNS: &[(u8, &[Name])] = &[$(($first, &[$(stringify!($key)),*])),*];
    };
}

runs! {
    8 => Backspace Tab Enter;
    10 => NumpadEnter;
    SHIFT => ShiftLeft ControlLeft AltLeft;
    SHIFT => ShiftRight ControlRight AltRight;
    27 => Escape;
    b' ' => Space;
    b'\'' => Quote;
    b',' => Comma Minus Period Slash Digit0 Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9;
    b';' => Semicolon;
    b'=' => Equal;
    b'[' => BracketLeft Backslash BracketRight;
    b'`' => Backquote KeyA KeyB KeyC KeyD KeyE KeyF KeyG KeyH KeyI KeyJ KeyK KeyL KeyM KeyN KeyO KeyP KeyQ KeyR KeyS
        KeyT KeyU KeyV KeyW KeyX KeyY KeyZ;
    UP => ArrowUp ArrowDown ArrowLeft ArrowRight F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 Home End PageUp PageDown Insert
        Delete CapsLock;
    152 => Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6 Numpad7 Numpad8 Numpad9 NumpadMultiply NumpadAdd
        NumpadSubtract NumpadDecimal NumpadDivide;
}

/// Two places may have one code, as the Shift keys do.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub code: u8,
    run: usize,
}

impl Place {
    pub fn of(name: Name) -> Option<Self> {
        RUNS.iter().enumerate().find_map(|(run, (first, keys))| {
            Some(Self { code: first + keys.iter().position(|&known| known == name)? as u8, run })
        })
    }
}
