//! Base64, and the compressed forms that Tiled saves layers in.

use std::io::{self, Read};

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, general_purpose};
use fence_abi::Site;
use fencert_system::lent::{Str, elements};
use fencert_system::{native, stop};
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use crate::passing;

const LENIENT: GeneralPurpose =
    GeneralPurpose::new(&STANDARD, general_purpose::NO_PAD.with_decode_allow_trailing_bits(true));

/// Skips what is not in the alphabet, and stops at `=`.
fn from_base64(text: &[u8]) -> Vec<u8> {
    if let Ok(bytes) = general_purpose::STANDARD.decode(text) {
        return bytes;
    }
    let digits = text.iter().copied().take_while(|&byte| byte != b'=');
    let mut digits: Vec<u8> = digits.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    // One digit alone is less than a byte.
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LENIENT.decode(digits).unwrap_or_default()
}

/// Fills as much of `out` as the stream has, and fails if the stream has more.
fn read_all(mut stream: impl Read, out: &mut [u8]) -> io::Result<usize> {
    let room = out.len() as u64;
    let length = io::copy(&mut (&mut stream).take(room), &mut &mut *out)?;
    match stream.read(&mut [0])? {
        0 => Ok(length as usize),
        _ => Err(io::Error::other("it holds more tiles than its size allows")),
    }
}

fn from_zstd(packed: &[u8], out: &mut [u8]) -> io::Result<usize> {
    read_all(StreamingDecoder::new(packed).map_err(io::Error::other)?, out)
}

/// `form` is one of the prelude's `Packing`. As in Ludic, a checksum is not read.
fn unpack(form: i32, packed: &[u8], out: &mut [u8]) -> Option<usize> {
    let deflated = match form {
        0 => packed,
        1 => packed.get(2..).filter(|_| packed[0] & 15 == 8)?,
        2 => Some(GzDecoder::new(packed)).filter(|stream| stream.header().is_some())?.into_inner(),
        _ => return from_zstd(packed, out).ok(),
    };
    read_all(DeflateDecoder::new(deflated), out).ok()
}

fn unpack_layer(text: &[u8], compression: &[u8], out: &mut [u8]) -> io::Result<()> {
    let packed = &from_base64(text)[..];
    let length = match compression {
        b"" => read_all(packed, out),
        b"zlib" => read_all(ZlibDecoder::new(packed), out),
        b"gzip" => read_all(GzDecoder::new(packed), out),
        b"zstd" => from_zstd(packed, out),
        other => Err(io::Error::other(format!("the compression `{}` is not supported", other.escape_ascii()))),
    }?;
    if length == out.len() { Ok(()) } else { Err(io::Error::other("it holds fewer tiles than its size needs")) }
}

#[native]
fn fence_base64_encode(text: Str) -> *const u8 {
    let text = text.bytes();
    passing::text(|out| {
        out.resize(text.len().div_ceil(3) * 4, 0);
        general_purpose::STANDARD.encode_slice(text, out).expect("there are four digits for every three bytes");
    })
}

#[native]
fn fence_base64_decode(text: Str) -> *const u8 {
    passing::text(|out| out.extend(from_base64(text.bytes())))
}

/// # Safety
/// `room` bytes are at `out`.
#[native]
unsafe fn fence_base64_decode_into(at: &Site, text: Str, out: *mut u8, room: u32) -> i32 {
    let bytes = from_base64(text.bytes());
    if bytes.len() > room as usize {
        stop::at(at, format_args!("index out of range: {} bytes, and a buffer of {room}", bytes.len()));
    }
    // SAFETY: the caller's promise, and the length is within the room.
    unsafe { elements(out, bytes.len() as u32) }.copy_from_slice(&bytes);
    bytes.len() as i32
}

/// The bytes written, or -1.
///
/// # Safety
/// `length` bytes are at `packed`, and `room` at `out`.
#[native]
unsafe fn fence_unpack(form: i32, packed: *mut u8, length: u32, out: *mut u8, room: u32) -> i32 {
    // SAFETY: the caller's promise. The input is copied first, since the two may be one buffer.
    let (packed, out) = unsafe { (elements(packed, length).to_vec(), elements(out, room)) };
    unpack(form, &packed, out).map_or(-1, |length| length as i32)
}

/// Fills the cells from a layer's base64 text. Gives what is wrong with that, or empty text.
///
/// # Safety
/// `count` cells are at `cells`.
#[native]
unsafe fn fence_unpack_layer(text: Str, compression: Str, cells: *mut i32, count: u32) -> *const u8 {
    let mut bytes = vec![0; 4 * count as usize];
    let outcome = unpack_layer(text.bytes(), compression.bytes(), &mut bytes);
    // SAFETY: the caller's promise.
    let cells = unsafe { elements(cells, count) };
    cells.iter_mut().zip(bytes.as_chunks().0).for_each(|(cell, &bytes)| *cell = i32::from_le_bytes(bytes));
    passing::text(|out| out.extend(outcome.err().map(|why| why.to_string()).unwrap_or_default().as_bytes()))
}

#[native]
fn fence_map_warning(at: &Site, message: Str) {
    stop::warn(at, &String::from_utf8_lossy(message.bytes()))
}
