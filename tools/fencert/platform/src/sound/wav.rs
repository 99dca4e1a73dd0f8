//! Rewrites a WAV file in the plainest form, since symphonia refuses or misreads several that are valid.
//!
//! A sample's valid bits are its highest ones, so a depth of 12 or 20 bits can be read as that of the bytes it fills.

use crate::shelf::Loaded;

const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
/// PCM, float and those two: the formats with one sample after another.
const UNCOMPRESSED: [u16; 4] = [1, 3, A_LAW, MU_LAW];
const EXTENSIBLE: u16 = 0xFFFE;
/// A program that writes to a pipe cannot go back to give the length, and puts 0 or one of about 2 or 4 GiB.
const LEAST_UNKNOWN_LENGTH: usize = 0x7FFF_0000;

pub fn is_wav(file: &[u8]) -> bool {
    matches!(file.get(..4), Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64")) && file.get(8..12) == Some(b"WAVE")
}

/// Only the `fmt ` chunk, and then the samples.
pub fn plain(file: &[u8]) -> Loaded<Vec<u8>> {
    if file.starts_with(b"RIFX") {
        return Err("it is a big-endian (RIFX) WAV, which is not played".into());
    }
    let length_at = |bytes: &[u8], at: usize| bytes.get(at..)?.first_chunk().map(|&n| u32::from_le_bytes(n) as usize);
    let (mut format, mut data, mut long_length, mut at) = (None, None, None, 12);
    let (format, data) = loop {
        if let (Some(format), Some(data)) = (format, data) {
            break (plain_format(format)?, data);
        }
        let mut length = length_at(file, at + 4).ok_or("it is cut short")?;
        let (name, rest) = (&file[at..at + 4], &file[at + 8..]);
        let is_last = length_at(file, 4).is_some_and(|whole| whole <= at || whole >= LEAST_UNKNOWN_LENGTH);
        if name == b"data" && (length >= LEAST_UNKNOWN_LENGTH || length == 0 && is_last) {
            length = long_length.filter(|&length| length != 0).unwrap_or(rest.len());
        }
        let body = rest.get(..length).ok_or("it is cut short")?;
        match name {
            b"fmt " => format = Some(body),
            b"data" => data = Some(body),
            b"ds64" => long_length = length_at(body, 8),
            _ => {}
        }
        at += 8 + length.next_multiple_of(2);
    };
    let [whole, format_length, data_length] =
        [20 + format.len() + data.len(), format.len(), data.len()].map(|length| (length as u32).to_le_bytes());
    Ok([b"RIFF", &whole[..], b"WAVEfmt ", &format_length, &format, b"data", &data_length, data].concat())
}

fn plain_format(chunk: &[u8]) -> Loaded<Vec<u8>> {
    let mut words: Vec<u16> = chunk.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)).collect();
    let &[tag, channels @ 1..=32, _, _, _, _, frame_bytes, stated_bits, ..] = &words[..] else {
        return Err("its format is damaged, or it has more than 32 channels".into());
    };
    let bits = (frame_bytes / channels).max(stated_bits.div_ceil(8)).saturating_mul(8);
    if let (EXTENSIBLE, Some(&law @ (A_LAW | MU_LAW))) = (tag, words.get(12)) {
        words[0] = law;
    }
    if UNCOMPRESSED.contains(&words[0]) {
        words.splice(7.., [bits, 0]);
    } else if tag == EXTENSIBLE && words.len() >= 20 {
        words.truncate(20);
        words[7..10].copy_from_slice(&[bits, 22, bits]);
    }
    Ok(words.into_iter().flat_map(u16::to_le_bytes).collect())
}
