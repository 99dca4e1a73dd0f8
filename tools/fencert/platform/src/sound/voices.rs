//! Which sounds are playing, and how loud and how fast.
//!
//! As in Ludic, a sound has one voice unless it is given more. When all are in use, playing it restarts the oldest.

use super::{Playhead, Sound};

/// How one playing of a sound differs from the master settings.
#[derive(Clone, Copy)]
pub struct Style {
    gains: [f32; 2],
    pitch: Option<f32>,
    is_music: bool,
    loops: bool,
}

impl Style {
    pub const EFFECT: Self = Self { gains: [1.0; 2], pitch: None, is_music: false, loops: false };
    pub const MUSIC: Self = Self { is_music: true, loops: true, ..Self::EFFECT };

    /// `pan` runs from -1, only left, to 1, only right.
    pub fn placed(gain: f32, pitch: f32, pan: f32) -> Self {
        let gains = [1.0 - pan, 1.0 + pan].map(|side| side.clamp(0.0, 1.0) * gain.clamp(0.0, 1.0));
        Self { gains, pitch: Some(pitch), ..Self::EFFECT }
    }

    pub fn looping(self) -> Self {
        Self { loops: true, ..self }
    }
}

pub struct Voice {
    pub handle: i32,
    pub playhead: Playhead,
    style: Style,
}

impl Voice {
    pub fn loops(&self) -> bool {
        self.style.loops
    }
}

pub struct Mixer {
    voices: Vec<Voice>,
    pub volume: f32,
    pub music_volume: f32,
    pub pitch: f32,
}

impl Mixer {
    pub const fn new() -> Self {
        Self { voices: Vec::new(), volume: 1.0, music_volume: 1.0, pitch: 1.0 }
    }

    pub fn play(&mut self, handle: i32, sound: Option<&Sound>, style: Style, most_voices: usize) {
        if style.is_music {
            self.stop_music();
        }
        let own = self.voices.iter().filter(|voice| voice.handle == handle).count();
        let too_many = (own + 1).saturating_sub(most_voices);
        self.voices.extract_if(.., |voice| voice.handle == handle).take(too_many).for_each(drop);
        if let Some(sound) = sound.filter(|sound| sound.size() != 0) {
            self.voices.push(Voice { handle, playhead: Playhead::at_start_of(sound), style });
        }
    }

    /// Gives a sound that is playing the gains and pitch of another style.
    pub fn place(&mut self, handle: i32, Style { gains, pitch, .. }: Style) {
        for voice in self.voices.iter_mut().filter(|voice| voice.handle == handle) {
            voice.style = Style { gains, pitch, ..voice.style };
        }
    }

    pub fn is_playing(&self, handle: i32) -> bool {
        self.voices.iter().any(|voice| voice.handle == handle)
    }

    pub fn stop(&mut self, handle: i32) {
        self.voices.retain(|voice| voice.handle != handle);
    }

    pub fn stop_music(&mut self) {
        self.voices.retain(|voice| !voice.style.is_music);
    }

    pub fn stop_all(&mut self) {
        self.voices.clear();
    }

    /// Drops the voices for which `goes_on` is false. It is given each one's gains and pitch under the master settings.
    pub fn keep_voices(&mut self, mut goes_on: impl FnMut(&mut Voice, [f32; 2], f32) -> bool) {
        self.voices.retain_mut(|voice| {
            let channel_volume = if voice.style.is_music { self.music_volume.clamp(0.0, 1.0) } else { 1.0 };
            let gains = voice.style.gains.map(|gain| gain * self.volume.clamp(0.0, 1.0) * channel_volume);
            goes_on(voice, gains, voice.style.pitch.unwrap_or(self.pitch).clamp(0.25, 4.0))
        });
    }
}
