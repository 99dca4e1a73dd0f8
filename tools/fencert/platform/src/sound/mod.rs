//! Sounds: decoding them, mixing them, and playing the mix on a thread of its own.

#[cfg(not(target_family = "wasm"))]
pub mod alsa;
mod decode;
pub mod mixer;
mod wav;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fence_abi::Site;
use fencert_memory::outside::Use;
use rustc_hash::FxHashMap;

use self::mixer::{Mixer, Sound, Style};
use super::shelf::{Aliases, Asset, Loaded, Shelf};

const MOST_VOICES: i32 = 32;

/// The one thing that the program's thread shares with the speaker's.
static MIXER: Mutex<Mixer> = Mutex::new(Mixer::new());

pub fn mixer() -> MutexGuard<'static, Mixer> {
    MIXER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Asset for Sound {
    const NAME: &str = "sound";
    const USE: Use = Use::Sounds;

    fn decode(file: Vec<u8>) -> Loaded<Self> {
        decode::decode(file)
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.frames)
    }
}

/// A sound's handle is its alias plus 1. A headless program holds its sounds too, so that the fence sees the same.
#[derive(Default)]
pub struct Bank {
    /// Starts playing the mix. None in a headless program.
    pub start_speaker: Option<fn()>,
    pub names: FxHashMap<Box<[u8]>, i32>,
    pub sounds: Shelf<Sound>,
    aliases: Aliases,
    /// By handle, for the sounds that were given a number of voices.
    voices: FxHashMap<i32, usize>,
    has_started: bool,
}

impl Bank {
    /// None if the file cannot be used, or nothing can be heard in this build.
    pub fn load(&mut self, site: &'static Site, path: &Path) -> Option<i32> {
        let sound = self.sounds.load(site, path)?;
        let start_speaker = self.start_speaker?;
        if !std::mem::replace(&mut self.has_started, true) {
            start_speaker();
        }
        Some(self.aliases.give(sound) + 1)
    }

    pub fn play(&mut self, handle: i32, style: Style) {
        let sound = self.aliases.asset(handle.wrapping_sub(1)).and_then(|sound| self.sounds.get(sound));
        mixer().play(handle, sound.as_deref(), style, self.voices.get(&handle).copied().unwrap_or(1));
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
        !sounds.is_empty()
    }
}
