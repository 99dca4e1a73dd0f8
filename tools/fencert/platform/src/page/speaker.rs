//! The browser decodes and mixes the sounds, on threads of its own, and is told of each change to the voices.

use std::path::Path;

use super::host;
use crate::shelf::Aliases;
use crate::sound::voices::Mixer;
use crate::sound::{self, Sound};

pub struct Speaker;

impl sound::Speaker for Speaker {
    fn load(&self, id: i32, path: &Path, sound: &Sound) {
        let path = path.as_os_str().as_encoded_bytes();
        host::load_sound(id, path.as_ptr(), path.len(), sound.file.as_ptr(), sound.file.len());
    }

    fn unload(&self, id: i32) {
        host::unload_sound(id);
    }

    fn follow(&self, mixer: &mut Mixer, sounds: &Aliases) {
        mixer.keep_voices(|voice, [left, right], pitch| {
            let keep = |sound| host::keep_voice(voice.playhead.id, sound, voice.loops(), left, right, pitch);
            sounds.asset(voice.handle - 1).is_some_and(keep)
        });
        host::sweep_voices();
    }
}
