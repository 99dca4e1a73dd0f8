//! A sound in WebAssembly stays a file, for the browser to decode: the decoders would double a module's size.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::wav;
use crate::shelf::Loaded;

/// Microsoft's and IMA's, as a WAV's format tag.
const ADPCM: [&[u8]; 2] = [&[2, 0], &[0x11, 0]];
const TAG_IN_PLAIN_WAV: usize = 20;

#[derive(Clone)]
pub struct Sound {
    pub file: Arc<[u8]>,
}

impl Sound {
    /// The browser decodes later, so this refuses now all that can be seen to be wrong.
    pub fn from_file(file: Vec<u8>) -> Loaded<Self> {
        if wav::is_wav(&file) {
            let file = wav::plain(&file)?;
            if ADPCM.iter().any(|tag| file[TAG_IN_PLAIN_WAV..].starts_with(tag)) {
                return Err("it is ADPCM, which a browser does not play".into());
            }
            return Ok(Self { file: file.into() });
        }
        let is_known = [&b"OggS"[..], b"fLaC", b"ID3"].iter().any(|start| file.starts_with(start));
        // An MP3 may be padded before its first frame.
        let has_mp3_frame =
            matches!(file[file.iter().take_while(|&&byte| byte == 0).count()..], [0xFF, 0xE0..=0xFF, ..]);
        if !is_known && !has_mp3_frame {
            return Err("it cannot be read as WAV, Ogg Vorbis, MP3 or FLAC".into());
        }
        Ok(Self { file: file.into() })
    }

    pub fn size(&self) -> usize {
        self.file.len()
    }
}

/// The page keeps a voice's sound and position itself, under this id.
pub struct Playhead {
    pub id: u32,
}

impl Playhead {
    pub fn at_start_of(_: &Sound) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self { id: NEXT_ID.fetch_add(1, Relaxed) }
    }
}
