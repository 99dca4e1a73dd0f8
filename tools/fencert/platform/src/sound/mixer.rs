//! Adds up the sounds that are playing. It knows no device and no clock.

use super::decode::{Frame, Sound};
use super::voices::Mixer;

/// Frames a second.
pub const RATE: u32 = 48_000;

impl Mixer {
    /// The next `N` frames. What is too loud is clipped.
    pub fn mix<const N: usize>(&mut self) -> [Frame; N] {
        let mut sum = [[0.0; 2]; N];
        self.keep_voices(|voice, gains, pitch| {
            let loops = voice.loops();
            voice.playhead.add_to(&mut sum, gains, pitch, loops)
        });
        sum.map(|frame| frame.map(|sample| sample.round() as i16))
    }
}

pub struct Playhead {
    sound: Sound,
    /// In the sound's own frames.
    position: f64,
}

impl Playhead {
    pub fn at_start_of(sound: &Sound) -> Self {
        Self { sound: sound.clone(), position: 0.0 }
    }

    /// Resamples by straight lines between frames. False once the sound has ended.
    fn add_to(&mut self, sum: &mut [[f32; 2]], gains: [f32; 2], pitch: f32, loops: bool) -> bool {
        let (frames, length) = (&self.sound.frames, self.sound.frames.len() as f64);
        let step = f64::from(pitch) * f64::from(self.sound.rate) / f64::from(RATE);
        let after_end = if loops { frames[0] } else { [0; 2] };
        for out in sum {
            let (index, share) = (self.position as usize, self.position.fract() as f32);
            let (from, to) = (frames[index].map(f32::from), frames.get(index + 1).unwrap_or(&after_end).map(f32::from));
            for side in 0..2 {
                out[side] += (from[side] + (to[side] - from[side]) * share) * gains[side];
            }
            self.position += step;
            if self.position >= length {
                if !loops {
                    return false;
                }
                self.position %= length;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sound::voices::Style;

    fn play(mixer: &mut Mixer, handle: i32, samples: &[i16], style: Style) {
        let sound = Sound { rate: RATE, frames: samples.iter().map(|&sample| [sample; 2]).collect() };
        mixer.play(handle, Some(&sound), style, 1);
    }

    fn left<const N: usize>(mixer: &mut Mixer) -> [i16; N] {
        mixer.mix().map(|[left, _]| left)
    }

    #[test]
    fn effects_add_up_clip_and_end() {
        let mut mixer = Mixer::new();
        play(&mut mixer, 1, &[100, 30_000, -30_000, 7], Style::EFFECT);
        play(&mut mixer, 2, &[20, 30_000, -30_000], Style::EFFECT);
        assert_eq!(left(&mut mixer), [120, i16::MAX, i16::MIN]);
        assert!(mixer.is_playing(1) && !mixer.is_playing(2));
        assert_eq!(left(&mut mixer), [7, 0]);
    }

    #[test]
    fn playing_again_restarts_and_stopping_silences() {
        let mut mixer = Mixer::new();
        for _ in 0..2 {
            play(&mut mixer, 1, &[1, 2, 3, 4], Style::EFFECT);
            assert_eq!(left(&mut mixer), [1, 2]);
        }
        mixer.stop(1);
        assert_eq!(left(&mut mixer), [0]);
    }

    #[test]
    fn voices_overlap_and_the_oldest_gives_way() {
        let (mut mixer, sound) =
            (Mixer::new(), Sound { rate: RATE, frames: [1, 10, 100, 1000].map(|n| [n; 2]).into() });
        for (most_voices, wanted) in [(3, 1), (3, 11), (3, 111), (3, 111), (2, 11)] {
            mixer.play(1, Some(&sound), Style::EFFECT, most_voices);
            assert_eq!(left(&mut mixer), [wanted]);
        }
        mixer.stop(1);
        assert_eq!(left(&mut mixer), [0]);
    }

    #[test]
    fn music_loops_on_one_channel_under_both_volumes() {
        let mut mixer = Mixer::new();
        (mixer.volume, mixer.music_volume) = (0.5, 0.5);
        play(&mut mixer, 1, &[1000], Style::MUSIC);
        play(&mut mixer, 2, &[400, 800], Style::MUSIC);
        play(&mut mixer, 3, &[10; 9], Style::EFFECT);
        assert_eq!(left(&mut mixer), [105, 205, 105, 205, 105]);
        mixer.stop_music();
        assert_eq!(left(&mut mixer), [5]);
        mixer.stop_all();
        assert_eq!(left(&mut mixer), [0]);
    }

    #[test]
    fn pitch_and_sample_rate_resample() {
        let mut mixer = Mixer::new();
        mixer.pitch = 2.0;
        play(&mut mixer, 1, &[0, 100, 200, 300, 400], Style::EFFECT);
        assert_eq!(left(&mut mixer), [0, 200, 400, 0]);
        let slow = Sound { rate: RATE / 8, frames: [[0; 2], [100; 2]].into() };
        mixer.play(2, Some(&slow), Style::EFFECT, 1);
        assert_eq!(left(&mut mixer), [0, 25, 50, 75, 100, 75]);
    }

    #[test]
    fn a_placed_sound_has_its_own_gain_pitch_and_side() {
        let mut mixer = Mixer::new();
        mixer.pitch = 4.0;
        play(&mut mixer, 1, &[800, 0], Style::placed(0.5, 0.5, -0.75));
        assert_eq!(mixer.mix(), [[400, 100], [200, 50]]);
    }

    #[test]
    fn a_placed_loop_repeats_and_moves_without_restarting() {
        let mut mixer = Mixer::new();
        play(&mut mixer, 1, &[100, 200], Style::placed(1.0, 1.0, 0.0).looping());
        assert_eq!(left(&mut mixer), [100, 200, 100]);
        mixer.place(1, Style::placed(0.5, 1.0, -1.0));
        mixer.stop_music();
        assert_eq!(mixer.mix(), [[100, 0], [50, 0], [100, 0]]);
    }

    #[test]
    fn an_empty_sound_or_a_bad_handle_plays_nothing() {
        let mut mixer = Mixer::new();
        play(&mut mixer, 1, &[], Style::MUSIC);
        mixer.play(2, None, Style::MUSIC, 1);
        assert!(!mixer.is_playing(1) && !mixer.is_playing(2));
    }
}
