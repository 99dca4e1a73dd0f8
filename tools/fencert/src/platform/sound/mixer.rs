//! Adds up the sounds that are playing. It knows no device and no clock.
//!
//! As in Ludic, a sound has one voice: playing it again restarts it.

/// Frames a second.
pub const RATE: u32 = 48_000;

/// A left and a right sample.
pub type Frame = [i16; 2];

pub struct Sound {
    pub rate: u32,
    pub frames: Vec<Frame>,
}

/// How one playing of a sound differs from the master settings.
#[derive(Clone, Copy)]
pub struct Style {
    gains: [f32; 2],
    pitch: Option<f32>,
    is_music: bool,
}

impl Style {
    pub const EFFECT: Self = Self { gains: [1.0; 2], pitch: None, is_music: false };
    pub const MUSIC: Self = Self { is_music: true, ..Self::EFFECT };

    /// `pan` runs from -1, only left, to 1, only right.
    pub fn placed(gain: f32, pitch: f32, pan: f32) -> Self {
        let gains = [1.0 - pan, 1.0 + pan].map(|side| side.clamp(0.0, 1.0) * gain.clamp(0.0, 1.0));
        Self { gains, pitch: Some(pitch), is_music: false }
    }
}

struct Voice {
    sound: usize,
    style: Style,
    /// In the sound's own frames.
    position: f64,
}

pub struct Mixer {
    sounds: Vec<Sound>,
    voices: Vec<Voice>,
    pub volume: f32,
    pub music_volume: f32,
    pub pitch: f32,
}

impl Mixer {
    pub const fn new() -> Self {
        Self { sounds: Vec::new(), voices: Vec::new(), volume: 1.0, music_volume: 1.0, pitch: 1.0 }
    }

    /// Handles count from 1.
    pub fn add(&mut self, sound: Sound) -> i32 {
        self.sounds.push(sound);
        self.sounds.len() as i32
    }

    pub fn play(&mut self, handle: i32, style: Style) {
        let sound = index(handle);
        self.voices.retain(|voice| voice.sound != sound && !(style.is_music && voice.style.is_music));
        if self.sounds.get(sound).is_some_and(|sound| !sound.frames.is_empty()) {
            self.voices.push(Voice { sound, style, position: 0.0 });
        }
    }

    pub fn is_playing(&self, handle: i32) -> bool {
        self.voices.iter().any(|voice| voice.sound == index(handle))
    }

    pub fn stop(&mut self, handle: i32) {
        self.voices.retain(|voice| voice.sound != index(handle));
    }

    pub fn stop_music(&mut self) {
        self.voices.retain(|voice| !voice.style.is_music);
    }

    pub fn stop_all(&mut self) {
        self.voices.clear();
    }

    /// The next `N` frames. What is too loud is clipped.
    pub fn mix<const N: usize>(&mut self) -> [Frame; N] {
        let mut sum = [[0.0; 2]; N];
        self.voices.retain_mut(|voice| {
            let channel_volume = if voice.style.is_music { self.music_volume.clamp(0.0, 1.0) } else { 1.0 };
            let pitch = voice.style.pitch.unwrap_or(self.pitch).clamp(0.25, 4.0);
            voice.add_to(&mut sum, &self.sounds[voice.sound], self.volume.clamp(0.0, 1.0) * channel_volume, pitch)
        });
        sum.map(|frame| frame.map(|sample| sample.round() as i16))
    }
}

impl Voice {
    /// Resamples by straight lines between frames. False once the sound has ended.
    fn add_to(&mut self, sum: &mut [[f32; 2]], sound: &Sound, volume: f32, pitch: f32) -> bool {
        let (frames, length) = (&sound.frames, sound.frames.len() as f64);
        let step = f64::from(pitch) * f64::from(sound.rate) / f64::from(RATE);
        let after_end = if self.style.is_music { frames[0] } else { [0; 2] };
        for out in sum {
            let (index, share) = (self.position as usize, self.position.fract() as f32);
            let (from, to) = (frames[index].map(f32::from), frames.get(index + 1).unwrap_or(&after_end).map(f32::from));
            for side in 0..2 {
                out[side] += (from[side] + (to[side] - from[side]) * share) * self.style.gains[side] * volume;
            }
            self.position += step;
            if self.position >= length {
                if !self.style.is_music {
                    return false;
                }
                self.position %= length;
            }
        }
        true
    }
}

fn index(handle: i32) -> usize {
    (handle as usize).wrapping_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mixer_of(sounds: &[&[i16]]) -> Mixer {
        let mut mixer = Mixer::new();
        for samples in sounds {
            mixer.add(Sound { rate: RATE, frames: samples.iter().map(|&sample| [sample; 2]).collect() });
        }
        mixer
    }

    fn left<const N: usize>(mixer: &mut Mixer) -> [i16; N] {
        mixer.mix().map(|[left, _]| left)
    }

    #[test]
    fn effects_add_up_clip_and_end() {
        let mut mixer = mixer_of(&[&[100, 30_000, -30_000, 7], &[20, 30_000, -30_000]]);
        mixer.play(1, Style::EFFECT);
        mixer.play(2, Style::EFFECT);
        assert_eq!(left(&mut mixer), [120, i16::MAX, i16::MIN]);
        assert!(mixer.is_playing(1) && !mixer.is_playing(2));
        assert_eq!(left(&mut mixer), [7, 0]);
    }

    #[test]
    fn playing_again_restarts_and_stopping_silences() {
        let mut mixer = mixer_of(&[&[1, 2, 3, 4]]);
        for _ in 0..2 {
            mixer.play(1, Style::EFFECT);
            assert_eq!(left(&mut mixer), [1, 2]);
        }
        mixer.stop(1);
        assert_eq!(left(&mut mixer), [0]);
    }

    #[test]
    fn music_loops_on_one_channel_under_both_volumes() {
        let mut mixer = mixer_of(&[&[1000], &[400, 800], &[10; 9]]);
        (mixer.volume, mixer.music_volume) = (0.5, 0.5);
        mixer.play(1, Style::MUSIC);
        mixer.play(2, Style::MUSIC);
        mixer.play(3, Style::EFFECT);
        assert_eq!(left(&mut mixer), [105, 205, 105, 205, 105]);
        mixer.stop_music();
        assert_eq!(left(&mut mixer), [5]);
        mixer.stop_all();
        assert_eq!(left(&mut mixer), [0]);
    }

    #[test]
    fn pitch_and_sample_rate_resample() {
        let mut mixer = mixer_of(&[&[0, 100, 200, 300, 400]]);
        mixer.pitch = 2.0;
        mixer.play(1, Style::EFFECT);
        assert_eq!(left(&mut mixer), [0, 200, 400, 0]);
        let slow = mixer.add(Sound { rate: RATE / 8, frames: vec![[0; 2], [100; 2]] });
        mixer.play(slow, Style::EFFECT);
        assert_eq!(left(&mut mixer), [0, 25, 50, 75, 100, 75]);
    }

    #[test]
    fn a_placed_sound_has_its_own_gain_pitch_and_side() {
        let mut mixer = mixer_of(&[&[800, 0]]);
        mixer.pitch = 4.0;
        mixer.play(1, Style::placed(0.5, 0.5, -0.75));
        assert_eq!(mixer.mix(), [[400, 100], [200, 50]]);
    }

    #[test]
    fn an_empty_sound_or_a_bad_handle_plays_nothing() {
        let mut mixer = mixer_of(&[&[]]);
        for handle in [1, 0, -1, 2, i32::MIN] {
            mixer.play(handle, Style::MUSIC);
            assert!(!mixer.is_playing(handle));
        }
    }
}
