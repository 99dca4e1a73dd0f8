//! Sounds: decoding them, mixing them, and playing the mix on a thread of its own. In a page the browser does all three.

#[cfg(not(target_family = "wasm"))]
pub mod alsa;
#[cfg(not(target_family = "wasm"))]
mod decode;
#[cfg(target_family = "wasm")]
mod encoded;
#[cfg(not(target_family = "wasm"))]
mod mixer;
pub mod voices;
mod wav;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fence_abi::Site;
use fencert_memory::outside::Use;
use rustc_hash::FxHashMap;

#[cfg(not(target_family = "wasm"))]
pub use self::decode::Sound;
#[cfg(target_family = "wasm")]
pub use self::encoded::{Playhead, Sound};
#[cfg(not(target_family = "wasm"))]
use self::mixer::Playhead;
use self::voices::{Mixer, Style};
use super::shelf::{Aliases, Asset, Loaded, Shelf};

const MOST_VOICES: i32 = 32;

/// The one thing that the program's thread shares with the speaker's.
static MIXER: Mutex<Mixer> = Mutex::new(Mixer::new());

fn mixer() -> MutexGuard<'static, Mixer> {
    MIXER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Asset for Sound {
    const NAME: &str = "sound";
    const USE: Use = Use::Sounds;

    fn decode(file: Vec<u8>) -> Loaded<Self> {
        Self::from_file(file)
    }

    fn bytes(&self) -> usize {
        self.size()
    }
}

/// Where sounds are heard. `id` is a sound's on the shelf.
pub trait Speaker {
    fn load(&self, id: i32, path: &Path, sound: &Sound);

    fn unload(&self, _id: i32) {}

    /// Catches up with the voices, for a speaker that does not mix them itself. `sounds` leads from them to ids.
    fn follow(&self, _mixer: &mut Mixer, _sounds: &Aliases) {}
}

/// A sound's handle is its alias plus 1. A headless program holds its sounds too, so that the fence sees the same.
#[derive(Default)]
pub struct Bank {
    /// None in a headless program.
    pub speaker: Option<&'static dyn Speaker>,
    pub names: FxHashMap<Box<[u8]>, i32>,
    pub sounds: Shelf<Sound>,
    aliases: Aliases,
    /// By handle, for the sounds that were given a number of voices.
    voices: FxHashMap<i32, usize>,
}

impl Bank {
    /// None if the file cannot be used, or nothing can be heard in this build.
    pub fn load(&mut self, site: &'static Site, path: &Path) -> Option<i32> {
        let sound = self.sounds.load(site, path)?;
        self.speaker?.load(sound, path, self.sounds.get(sound)?);
        Some(self.aliases.give(sound) + 1)
    }

    /// Changes what is playing, and has the speaker follow.
    pub fn change(&self, change: impl FnOnce(&mut Mixer)) {
        let mut mixer = mixer();
        change(&mut mixer);
        self.speaker.inspect(|speaker| speaker.follow(&mut mixer, &self.aliases));
    }

    pub fn is_playing(&self, handle: i32) -> bool {
        self.change(|_| {});
        mixer().is_playing(handle)
    }

    pub fn play(&mut self, handle: i32, style: Style) {
        let sound = self.aliases.asset(handle.wrapping_sub(1)).and_then(|sound| self.sounds.get(sound).cloned());
        self.change(|mixer| mixer.play(handle, sound.as_ref(), style, self.voices.get(&handle).copied().unwrap_or(1)));
    }

    pub fn set_voices(&mut self, handle: i32, count: i32) {
        if self.aliases.asset(handle.wrapping_sub(1)).is_some() {
            self.voices.insert(handle, count.clamp(1, MOST_VOICES) as usize);
        }
    }

    /// Stops and frees a file's sound. False if it was not loaded.
    pub fn unload(&mut self, path: &Path) -> bool {
        let sounds = self.sounds.unload(path);
        for alias in sounds.iter().flat_map(|&sound| self.aliases.forget(sound)) {
            mixer().stop(alias + 1);
            self.voices.remove(&(alias + 1));
            self.names.retain(|_, &mut handle| handle != alias + 1);
        }
        self.change(|_| {});
        self.speaker.inspect(|speaker| sounds.iter().for_each(|&sound| speaker.unload(sound)));
        !sounds.is_empty()
    }
}
