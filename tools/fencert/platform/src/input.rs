//! What the player is doing, as of the last commit: keys, mouse, pads, touches, actions and the tape.

use std::mem;

use rustc_hash::FxHashMap;

const TAPE_COMMITS: usize = 8192;
pub const TYPED_BYTES: usize = 256;
pub const MOST_ACTIONS: usize = 32;
const MOST_BINDINGS: usize = 4;

/// Key codes, from 0 to 255. Any other number is never in the set.
#[derive(Clone, Copy, Default)]
pub struct Keys([u64; 4]);

impl Keys {
    pub fn has(&self, key: i32) -> bool {
        u8::try_from(key).is_ok_and(|key| has_bit(self.0[usize::from(key / 64)], i32::from(key % 64)))
    }

    pub fn set(&mut self, key: i32, held: bool) {
        if let Ok(key) = u8::try_from(key) {
            let (word, bit) = (&mut self.0[usize::from(key / 64)], 1 << (key % 64));
            *word = if held { *word | bit } else { *word & !bit };
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

pub fn has_bit(mask: impl Into<u64>, bit: i32) -> bool {
    mask.into().unbounded_shr(bit as u32) & 1 != 0
}

#[derive(Clone, Copy, Default)]
pub struct Mouse {
    pub x: i32,
    pub y: i32,
    pub buttons: u32,
    pub wheel: i32,
}

/// What one commit takes, and the tape stores.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub key: i32,
    pub held: Keys,
    /// Keys that were already down when the window got the focus, which are held but were not pressed.
    pub carried: Keys,
    pub mouse: Mouse,
    /// How far a locked mouse moved, which its position does not tell.
    pub travel: Option<[i32; 2]>,
}

#[derive(Clone, Copy, Default)]
pub struct Pad {
    pub connected: bool,
    pub buttons: u32,
    pub axes: [i32; 4],
}

#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub x: i32,
    pub y: i32,
    pub active: bool,
}

/// The keys, or the pad buttons, of an action.
#[derive(Default)]
pub struct Bindings(Vec<i32>);

impl Bindings {
    pub fn add(&mut self, code: i32) {
        if self.0.len() < MOST_BINDINGS && !self.0.contains(&code) {
            self.0.push(code);
        }
    }

    pub fn add_if_empty(&mut self, code: i32) {
        if self.0.is_empty() {
            self.0.push(code);
        }
    }

    pub fn replace(&mut self, old: i32, new: i32) {
        self.0.iter_mut().filter(|code| **code == old).for_each(|code| *code = new);
    }
}

#[derive(Default)]
pub struct Action {
    pub keys: Bindings,
    pub buttons: Bindings,
}

/// A time to ask about.
#[derive(Clone, Copy)]
pub enum When {
    Now,
    /// At the commit before the last.
    Before,
}

#[derive(Default)]
enum Deck {
    #[default]
    Idle,
    Recording,
    /// With the next position to read.
    Replaying(usize),
}

/// What the devices were at one commit.
#[derive(Clone, Copy, Default)]
struct Commit {
    sample: Sample,
    pad_buttons: u32,
}

#[derive(Default)]
pub struct Input {
    last: Commit,
    before: Commit,
    pub commits: i32,
    pub injected: Keys,
    /// The last commit's, unless one was injected since.
    pub mouse: Mouse,
    pub motion: [i32; 2],
    /// Whether the last commit's mouse is one to measure motion from.
    tracks_motion: bool,
    cursor_mode: i32,
    pub pads: [Pad; 4],
    pub touches: [Touch; 8],
    actions: Vec<Action>,
    action_places: FxHashMap<Box<[u8]>, usize>,
    tape: Vec<Sample>,
    deck: Deck,
    typed: Vec<u8>,
}

impl Input {
    /// Takes the next sample from the tape if that is playing, and else from `device`, which is given the mouse so far.
    pub fn commit(&mut self, device: impl FnOnce(Mouse) -> Sample) {
        let sample = if let Deck::Replaying(next) = &mut self.deck {
            let taped = self.tape.get(*next).copied();
            *next += 1;
            taped.unwrap_or(Sample { held: self.last.sample.held, mouse: self.mouse, ..Sample::default() })
        } else {
            let live = device(self.mouse);
            Sample { held: live.held.with(self.injected), ..live }
        };
        if matches!(self.deck, Deck::Recording) && self.tape.len() < TAPE_COMMITS {
            self.tape.push(sample);
        }
        self.before = mem::replace(&mut self.last, Commit { sample, pad_buttons: self.pads[0].buttons });
        self.before.sample.held = self.before.sample.held.with(sample.carried);
        let (from, to) = (self.before.sample.mouse, sample.mouse);
        let moved = sample.travel.unwrap_or([to.x.wrapping_sub(from.x), to.y.wrapping_sub(from.y)]);
        self.motion = if mem::replace(&mut self.tracks_motion, true) { moved } else { [0; 2] };
        self.mouse = sample.mouse;
        self.commits = self.commits.wrapping_add(1);
    }

    pub fn sample(&self, when: When) -> &Sample {
        match when {
            When::Now => &self.last.sample,
            When::Before => &self.before.sample,
        }
    }

    pub fn held_bits(&mut self) -> &mut [u64] {
        &mut self.last.sample.held.0
    }

    pub fn record(&mut self) {
        self.tape.clear();
        self.deck = Deck::Recording;
    }

    pub fn replay(&mut self) {
        self.deck = Deck::Replaying(0);
    }

    pub fn set_cursor_mode(&mut self, mode: i32) {
        self.tracks_motion &= mem::replace(&mut self.cursor_mode, mode) == mode;
    }

    pub fn pad(&self, pad: i32) -> Pad {
        self.pads.get(pad as usize).copied().unwrap_or_default()
    }

    pub fn touch(&self, index: i32) -> Touch {
        self.touches.get(index as usize).copied().unwrap_or_default()
    }

    /// Queues typed text, unless it does not fit.
    pub fn type_text(&mut self, text: &[u8]) -> bool {
        let fits = self.typed.len() + text.len() <= TYPED_BYTES;
        if fits {
            self.typed.extend(text);
        }
        fits
    }

    pub fn take_text(&mut self) -> Vec<u8> {
        mem::take(&mut self.typed)
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.action_places.get(name).copied()
    }

    pub fn action(&mut self, name: &[u8]) -> Option<&mut Action> {
        self.position(name).map(|at| &mut self.actions[at])
    }

    /// The action of that name, which is made if it is new and there is room.
    pub fn declare(&mut self, name: &[u8]) -> Option<&mut Action> {
        if self.action(name).is_none() && self.actions.len() < MOST_ACTIONS {
            self.action_places.insert(name.into(), self.actions.len());
            self.actions.push(Action::default());
        }
        self.action(name)
    }

    /// Whether the frame key is bound to the action. Shift and Caps Lock do not change a letter.
    pub fn is_struck(&mut self, name: &[u8], when: When) -> bool {
        let key = self.sample(when).key;
        let either_case = |key: i32| u8::try_from(key).map_or(key, |key| key.to_ascii_lowercase().into());
        let is_key = |&bound: &i32| either_case(bound) == either_case(key);
        key != 0 && self.action(name).is_some_and(|action| action.keys.0.iter().any(is_key))
    }

    /// Whether the action is active at one time and not at the other. An injected button changes at once, so its edge
    /// lasts to the next commit if the program has seen it, and else to the one after.
    pub fn has_edge(&mut self, name: &[u8], active_at: When, idle_at: When) -> bool {
        let Some(action) = self.position(name).map(|at| &self.actions[at]) else { return false };
        let has_edge = self.is_held(action, active_at) && !self.is_held(action, idle_at);
        if has_edge {
            let seen = action.buttons.0.iter().fold(0, |mask, &bit| mask | 1u32.unbounded_shl(bit as u32));
            self.last.pad_buttons = self.last.pad_buttons & !seen | self.pads[0].buttons & seen;
        }
        has_edge
    }

    pub fn is_active(&self, name: &[u8], when: When) -> bool {
        self.position(name).is_some_and(|at| self.is_held(&self.actions[at], when))
    }

    /// Whether a key or pad button of the action is held.
    fn is_held(&self, action: &Action, when: When) -> bool {
        let held = &self.sample(when).held;
        let buttons = match when {
            When::Now => self.pads[0].buttons,
            When::Before => self.before.pad_buttons,
        };
        action.keys.0.iter().any(|&key| held.has(key)) || action.buttons.0.iter().any(|&bit| has_bit(buttons, bit))
    }
}
