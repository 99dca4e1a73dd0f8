//! Turns a WAV, Ogg Vorbis, MP3 or FLAC file into 16-bit stereo.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;
use std::io::{Cursor, ErrorKind};
use std::sync::Arc;

use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::default::{get_codecs, get_probe};

use super::wav;
use crate::shelf::Loaded;

/// A gibibyte, or an hour and a half at 48 kHz. A small compressed file can stand for far more.
const MOST_FRAMES: usize = 1 << 28;

/// A left and a right sample.
pub type Frame = [i16; 2];

#[derive(Clone)]
pub struct Sound {
    pub rate: u32,
    pub frames: Arc<[Frame]>,
}

impl Sound {
    pub fn from_file(file: Vec<u8>) -> Loaded<Self> {
        decode(file)
    }

    pub fn size(&self) -> usize {
        size_of_val(&*self.frames)
    }
}

fn decode(file: Vec<u8>) -> Loaded<Sound> {
    let file = if wav::is_wav(&file) { wav::plain(&file)? } else { file };
    let stream = MediaSourceStream::new(Box::new(Cursor::new(file)), Default::default());
    let probed = get_probe().probe(&Default::default(), stream, Default::default(), Default::default());
    let mut format = probed.map_err(|why| format!("it cannot be read as WAV, Ogg Vorbis, MP3 or FLAC ({why})"))?;
    let (mut track, mut decoder) = decoder_for(&*format)?;
    let (mut rate, mut frames, mut samples) = (None, Vec::new(), Vec::<f32>::new());
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            // An Ogg file may be a chain of streams.
            Err(Error::ResetRequired) => {
                (track, decoder) = decoder_for(&*format)?;
                continue;
            }
            Err(Error::IoError(why)) if why.kind() == ErrorKind::UnexpectedEof => return Err("it is cut short".into()),
            Err(why) => return Err(why.into()),
        };
        let decoded = decoder.decode(&packet)?;
        if *rate.get_or_insert(decoded.spec().rate()) != decoded.spec().rate() {
            return Err("its sample rate changes part of the way through".into());
        }
        decoded.copy_to_vec_interleaved(&mut samples);
        let gains = gains(decoded.spec().channels());
        frames.extend(samples.chunks_exact(gains.len()).map(|frame| mixed_down(frame, &gains)));
        if frames.len() > MOST_FRAMES {
            return Err(format!("it is longer than {MOST_FRAMES} samples").into());
        }
    }
    let rate = rate.or(decoder.codec_params().sample_rate).filter(|&rate| rate != 0).ok_or("it has no sample rate")?;
    Ok(Sound { rate, frames: frames.into() })
}

fn decoder_for(format: &dyn FormatReader) -> Loaded<(u32, Box<dyn AudioDecoder>)> {
    let track = format.default_track(TrackType::Audio).ok_or("it holds no sound")?;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or("it holds no sound")?;
    let decoder = get_codecs().make_audio_decoder(codec, &Default::default()).map_err(|why| match why {
        Error::Unsupported(_) => {
            "its codec is not PCM, ADPCM, Vorbis, MP3 or FLAC (Opus, for one, is not played)".into()
        }
        why => why.to_string(),
    })?;
    Ok((track.id, decoder))
}

/// How much of each channel goes to the left and to the right, as in the downmix of ITU-R BS.775.
fn gains(channels: &Channels) -> Vec<[f32; 2]> {
    const LEFT: Position = Position::REAR_LEFT.union(Position::SIDE_LEFT).union(Position::FRONT_LEFT_CENTER);
    const RIGHT: Position = Position::REAR_RIGHT.union(Position::SIDE_RIGHT).union(Position::FRONT_RIGHT_CENTER);
    let gain = |position| match position {
        Position::FRONT_LEFT => [1.0, 0.0],
        Position::FRONT_RIGHT => [0.0, 1.0],
        Position::LFE1 => [0.0; 2],
        _ if LEFT.contains(position) => [HALF_POWER, 0.0],
        _ if RIGHT.contains(position) => [0.0, HALF_POWER],
        _ => [HALF_POWER; 2],
    };
    match (channels.count(), channels) {
        (0 | 1, _) => vec![[1.0; 2]],
        (2, _) => vec![[1.0, 0.0], [0.0, 1.0]],
        (_, Channels::Positioned(positions)) => positions.iter().map(gain).collect(),
        // The first channel of an ambisonic sound is the whole of it.
        (count, _) => (0..count).map(|channel| [f32::from(channel == 0); 2]).collect(),
    }
}

fn mixed_down(samples: &[f32], gains: &[[f32; 2]]) -> Frame {
    [0, 1]
        .map(|side| (samples.iter().zip(gains).map(|(sample, gain)| sample * gain[side]).sum::<f32>() * 32768.0) as i16)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PCM: u16 = 1;
    const FLOAT: u16 = 3;

    fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
        [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
    }

    fn format(tag: u16, channels: u16, bytes: u16, bits: u16, more: &[u8]) -> Vec<u8> {
        let words = [tag, channels, 8000, 0, 0, 0, channels * bytes, bits];
        chunk(b"fmt ", &[words.map(u16::to_le_bytes).as_flattened(), more].concat())
    }

    fn extensible(channels: u16, bytes: u16, valid_bits: u8, mask: u8) -> Vec<u8> {
        let guid = b"\x01\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
        format(0xFFFE, channels, bytes, 8 * bytes, &[&[22, 0, valid_bits, 0, mask, 0, 0, 0], &guid[..]].concat())
    }

    fn riff(chunks: &[&[u8]]) -> Vec<u8> {
        chunk(b"RIFF", &[b"WAVE", &*chunks.concat()].concat())
    }

    fn frames(format: &[u8], data: &[u8]) -> Vec<Frame> {
        decode(riff(&[format, &chunk(b"data", data)])).unwrap().frames.to_vec()
    }

    #[test]
    fn every_sample_format_becomes_16_bit_stereo() {
        assert_eq!(frames(&format(PCM, 1, 1, 8, &[]), &[192, 0, 128]), [[16384; 2], [-32768; 2], [0; 2]]);
        assert_eq!(frames(&format(PCM, 2, 2, 16, &[]), &[5, 0, 250, 255]), [[5, -6]]);
        assert_eq!(frames(&format(PCM, 1, 2, 12, &[]), &[0x30, 0x12]), [[0x1230; 2]]);
        assert_eq!(frames(&format(PCM, 1, 3, 20, &[2, 0, 9, 9]), &[0, 0x34, 0x12]), [[0x1234; 2]]);
        assert_eq!(frames(&format(PCM, 1, 4, 24, &[]), &[0, 0, 0x34, 0x12]), [[0x1234; 2]]);
        assert_eq!(frames(&extensible(1, 4, 24, 4), &[0, 0, 0x34, 0x12]), [[0x1234; 2]]);
        let floats = [0.5f32, -7.0].map(f32::to_le_bytes);
        assert_eq!(frames(&format(FLOAT, 2, 4, 32, &[]), floats.as_flattened()), [[16384, -32768]]);
        assert_eq!(frames(&format(FLOAT, 1, 8, 64, &[0, 0]), &0.25f64.to_le_bytes()), [[8192; 2]]);
        assert_eq!(frames(&format(6, 1, 1, 8, &[]), &[0xD5]), [[8; 2]], "A-law");
        assert_eq!(frames(&format(7, 1, 1, 8, &[]), &[0x80]), [[32124; 2]], "mu-law");
        let mut extensible_mu_law = extensible(1, 1, 8, 4);
        extensible_mu_law[32] = 7;
        assert_eq!(frames(&extensible_mu_law, &[0x80]), [[32124; 2]]);
    }

    #[test]
    fn surround_sound_is_mixed_down() {
        let samples = [100i16, 200, 1000, 9999, 0, 2000].map(i16::to_le_bytes);
        assert_eq!(frames(&extensible(6, 2, 16, 0x3F), samples.as_flattened()), [[807, 2321]]);
    }

    #[test]
    fn other_chunks_and_unknown_lengths_do_not_matter() {
        let (format, data, odd) = (format(PCM, 1, 2, 16, &[]), chunk(b"data", &[7, 0]), chunk(b"LIST", b"INFOx"));
        let streamed = |length: [u8; 4]| [b"RIFF", &length, b"WAVE", &*format, b"data", &length, &[7, 0]].concat();
        let lengths = chunk(b"ds64", [0u64, 2, 1].map(u64::to_le_bytes).as_flattened());
        let long = [b"RF64", &[255; 4], b"WAVE", &*lengths, &format, b"data", &[255; 4], &[7, 0], &odd].concat();
        let whole = [riff(&[&odd, &format, &odd, &data, &odd]), riff(&[&data, &format]), long];
        for file in whole.into_iter().chain([[0; 4], [255; 4]].map(streamed)) {
            assert_eq!(*decode(file).unwrap().frames, [[7; 2]]);
        }
    }

    #[test]
    fn a_wav_that_is_cut_short_is_refused() {
        let file = riff(&[&format(PCM, 2, 2, 16, &[]), &chunk(b"data", &[1; 16])]);
        assert!((0..file.len()).all(|len| decode(file[..len].to_vec()).is_err()));
    }

    /// Each file is a fifth of a second at 22,050 Hz: 440 Hz at half of full scale on the left, and silence on the right.
    #[test]
    fn compressed_sounds_keep_their_length_and_their_wave() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/programs/library/sounds");
        for (ending, tolerance) in [("flac", 2.0), ("ogg", 400.0), ("mp3", 400.0)] {
            let sound = decode(std::fs::read(format!("{folder}/tone.{ending}")).unwrap()).unwrap();
            assert_eq!((sound.rate, sound.frames.len()), (22_050, 4410), "{ending}");
            let error = |(at, &[left, right]): (usize, &Frame)| {
                let wave = 16384.0 * (at as f64 * 440.0 / 22_050.0 * std::f64::consts::TAU).sin();
                (f64::from(left) - wave).abs() + f64::from(right).abs()
            };
            let mean = sound.frames.iter().enumerate().map(error).sum::<f64>() / 4410.0;
            assert!(mean < tolerance, "{ending} is off by {mean}");
        }
    }
}
