//! What the fence is to do: the environment beats the build, which has settled flags against the manifest.

use std::ffi::{OsString, c_char};
use std::path::PathBuf;

use fence_abi::Program;
use fencert_system::environment::{has_variable, number, switch, variable};
use fencert_system::{files, lent};

const WARM: i64 = 600;
const WARMS_TO_DEADLINE: i64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Off,
    Count,
    Warn,
    Fail,
    /// Only the growth judge can end the run.
    Growth,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Count => "count",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Growth => "growth",
        }
    }

    pub fn reports(self) -> bool {
        !matches!(self, Self::Off | Self::Count)
    }

    pub fn ends_runs(self) -> bool {
        matches!(self, Self::Fail | Self::Growth)
    }

    /// A word that is no mode means `fail`, so that a slip of the hand cannot turn a check off.
    fn named(word: OsString) -> Self {
        [Self::Off, Self::Count, Self::Warn, Self::Growth]
            .into_iter()
            .find(|mode| word == mode.name())
            .unwrap_or(Self::Fail)
    }
}

pub struct Settings {
    pub mode: Mode,
    /// What the frame judge does. Under `growth` it counts if its figures are read, and else is off.
    pub frame_mode: Mode,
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
        frame_mode: Mode::Off,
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

        let warm_max = number("R3D_ALLOC_WARM_MAX");
        let mode = mode.unwrap_or(match program.platform {
            Some(_) if has_variable("R3D_DEV") => Mode::Fail,
            Some(_) => Mode::Off,
            None if program.calls_frame_judge != 0 || warm.is_some() || warm_max.is_some() => Mode::Fail,
            None => Mode::Growth,
        });
        let frame_mode = match mode {
            Mode::Growth if program.reads_frame_judge != 0 || census.is_some() => Mode::Count,
            Mode::Growth => Mode::Off,
            mode => mode,
        };
        let warm: i64 = warm.unwrap_or(WARM);
        let warm_max = warm_max.unwrap_or(warm.saturating_mul(WARMS_TO_DEADLINE));
        let nth_mark = number("R3D_ALLOC_PLAY").and_then(|nth: i64| u64::try_from(nth).ok()?.checked_sub(1));
        Self {
            mode,
            frame_mode,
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
    (!setting.is_null()).then(|| files::os_text(unsafe { lent::bytes(setting.cast()) }).to_owned())
}
