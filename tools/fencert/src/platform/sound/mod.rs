//! Sounds: decoding them, mixing them, and playing the mix on a thread of its own.

pub mod alsa;
pub mod mixer;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fence_abi::Site;
use hound::{SampleFormat, WavReader};
use rustc_hash::FxHashMap;

use self::mixer::{Mixer, Sound, Style};
use super::shelf::{Aliases, Asset, Loaded, Shelf};
use crate::outside::Use;

/// The one thing that the program's thread shares with the speaker's.
static MIXER: Mutex<Mixer> = Mutex::new(Mixer::new());

pub fn mixer() -> MutexGuard<'static, Mixer> {
    MIXER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Asset for Sound {
    const NAME: &str = "sound";
    const USE: Use = Use::Sounds;

    fn decode(file: Vec<u8>) -> Loaded<Self> {
        decode_wav(&file)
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
    sounds: Shelf<Sound>,
    aliases: Aliases,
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
        mixer().play(handle, sound.as_deref(), style);
    }

    /// Stops and frees a file's sound. False if it was not loaded.
    pub fn unload(&mut self, path: &Path) -> bool {
        let sounds = self.sounds.unload(path);
        for alias in sounds.iter().flat_map(|&sound| self.aliases.forget(sound)) {
            mixer().stop(alias + 1);
            self.names.retain(|_, &mut handle| handle != alias + 1);
        }
        !sounds.is_empty()
    }
}

fn decode_wav(file: &[u8]) -> Loaded<Sound> {
    if !file.starts_with(b"RIFF") {
        return Err("it is not a WAV file, the one format that Fence plays".into());
    }
    let reader = WavReader::new(file)?;
    let spec = reader.spec();
    if spec.sample_rate == 0 || spec.bits_per_sample > 32 {
        return Err("its sample rate or size is not supported".into());
    }
    let samples: Result<Vec<i16>, _> = match spec.sample_format {
        SampleFormat::Float => reader.into_samples().map(|sample| sample.map(|s: f32| (s * 32768.0) as i16)).collect(),
        SampleFormat::Int => {
            let narrow = |sample: i32| (sample << (32 - spec.bits_per_sample) >> 16) as i16;
            reader.into_samples().map(|sample| sample.map(narrow)).collect()
        }
    };
    let channels = usize::from(spec.channels);
    let frames: Arc<[_]> = samples?.chunks_exact(channels).map(|frame| [frame[0], frame[1 % channels]]).collect();
    Ok(Sound { rate: spec.sample_rate, frames })
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use hound::{Sample, WavSpec, WavWriter};

    use super::*;

    fn wav<S: Sample + Copy>(channels: u16, bits: u16, sample_format: SampleFormat, samples: &[S]) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        let spec = WavSpec { channels, sample_rate: 8000, bits_per_sample: bits, sample_format };
        let mut writer = WavWriter::new(&mut file, spec).unwrap();
        samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
        writer.finalize().unwrap();
        file.into_inner()
    }

    #[test]
    fn every_sample_format_becomes_16_bit_stereo() {
        let frames = |file: Vec<u8>| decode_wav(&file).unwrap().frames.to_vec();
        assert_eq!(frames(wav(1, 8, SampleFormat::Int, &[64i8, -128])), [[16384; 2], [-32768; 2]]);
        assert_eq!(frames(wav(2, 16, SampleFormat::Int, &[5i16, -6])), [[5, -6]]);
        assert_eq!(frames(wav(3, 24, SampleFormat::Int, &[256i32, -512, 999])), [[1, -2]]);
        assert_eq!(frames(wav(2, 32, SampleFormat::Float, &[0.5f32, -7.0])), [[16384, -32768]]);
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let file = wav(2, 16, SampleFormat::Int, &[1i16; 8]);
        assert!((0..file.len()).all(|len| decode_wav(&file[..len]).is_err()));
    }
}
