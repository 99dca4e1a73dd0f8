//! What the fence is to do: the environment beats the build, which has settled flags against the manifest.

use std::ffi::{OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use fence_abi::Program;

use crate::process::{number, switch, variable};
use crate::text;

const WARM: i64 = 600;
const WARMS_TO_DEADLINE: i64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Off,
    Count,
    Warn,
    Fail,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Count => "count",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }

    /// A word that is no mode means `fail`, so that a slip of the hand cannot turn a check off.
    fn named(word: OsString) -> Self {
        [Self::Off, Self::Count, Self::Warn].into_iter().find(|mode| word == mode.name()).unwrap_or(Self::Fail)
    }
}

pub struct Settings {
    pub mode: Mode,
    /// Whether anyone asked for the fence, rather than its being on by default.
    pub asked_for: bool,
    /// The quiet frames in a row that end the warm-up, and the frames after which it ends anyway.
    pub warm: Option<u64>,
    pub warm_max: Option<u64>,
    pub rewarm: u64,
    /// The first frame whose end starts tracking.
    pub auto_start: Option<u64>,
    /// The judged frames in a window, or 0, and the rises in a row that make a declared site unbounded.
    pub window: u64,
    pub rises: u32,
    pub census: Option<PathBuf>,
}

impl Settings {
    pub const OFF: Self = Self {
        mode: Mode::Off,
        asked_for: false,
        warm: None,
        warm_max: None,
        rewarm: 0,
        auto_start: None,
        window: 0,
        rises: 0,
        census: None,
    };

    pub fn of_this_run(program: &Program) -> Self {
        let mode = variable("R3D_ALLOC_FENCE").or_else(|| built_in(program.fence_mode)).map(Mode::named);
        let warm = number("R3D_ALLOC_WARM").or_else(|| built_in(program.fence_warm)?.to_str()?.parse().ok());
        let census = variable("R3D_ALLOC_CENSUS").or_else(|| built_in(program.fence_census));
        let asked_for = mode.is_some() || warm.is_some() || census.is_some();

        let on_by_default = program.platform.is_none() || std::env::var_os("R3D_DEV").is_some();
        let warm: i64 = warm.unwrap_or(WARM);
        let warm_max = number("R3D_ALLOC_WARM_MAX").unwrap_or(warm.saturating_mul(WARMS_TO_DEADLINE));
        let nth_mark = number("R3D_ALLOC_PLAY").and_then(|nth: i64| u64::try_from(nth).ok()?.checked_sub(1));
        Self {
            mode: mode.unwrap_or(if on_by_default { Mode::Fail } else { Mode::Off }),
            asked_for,
            warm: warm.try_into().ok(),
            warm_max: warm_max.try_into().ok(),
            rewarm: number("R3D_ALLOC_REWARM").unwrap_or(120),
            auto_start: if switch("R3D_ALLOC_AUTO", true) { Some(0) } else { nth_mark },
            window: number("R3D_ALLOC_DWIN").unwrap_or(600),
            rises: number("R3D_ALLOC_DRISE").unwrap_or(6),
            census: census.map(PathBuf::from),
        }
    }
}

fn built_in(setting: *const c_char) -> Option<OsString> {
    // SAFETY: emit writes static text or null.
    (!setting.is_null()).then(|| OsStr::from_bytes(unsafe { text::bytes(setting.cast()) }).to_owned())
}
