//! The speaker: ALSA's default device, through a library that is loaded when the first sound is.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Once, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use fencert_system::io;
use libloading::Library;

use super::decode::{Frame, Sound};
use super::mixer::RATE;
use crate::shelf::Loaded;

const BLOCK_FRAMES: usize = 480;
const BLOCK_TIME: Duration = Duration::from_micros(BLOCK_FRAMES as u64 * 1_000_000 / RATE as u64);
const LATENCY_MICROS: c_uint = 50_000;

const STREAM_PLAYBACK: c_int = 0;
/// Opening a busy device would else wait for it.
const OPEN_NONBLOCK: c_int = 1;
const FORMAT_S16_LE: c_int = 2;
const ACCESS_RW_INTERLEAVED: c_int = 3;

type Pcm = *mut c_void;
type Open = unsafe extern "C" fn(*mut Pcm, *const c_char, c_int, c_int) -> c_int;
type SetNonblock = unsafe extern "C" fn(Pcm, c_int) -> c_int;
type SetParams = unsafe extern "C" fn(Pcm, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int;
type SetErrorHandler = unsafe extern "C" fn(extern "C" fn()) -> c_int;
type Describe = unsafe extern "C" fn(c_int) -> *const c_char;

pub struct Speaker;

impl super::Speaker for Speaker {
    fn load(&self, _: i32, _: &Path, _: &Sound) {
        static STARTED: Once = Once::new();
        STARTED.call_once(start);
    }
}

/// Plays the mix until the program ends. With no device it still mixes, so that sounds end when they should.
fn start() {
    let (tried, has_tried) = mpsc::channel::<()>();
    let speaker = thread::Builder::new().name("sound".into()).spawn(move || {
        let mut device = Device::open().map_err(|why| say_silent(&why.to_string())).ok();
        drop(tried);
        loop {
            let began = Instant::now();
            let block = super::mixer().mix::<BLOCK_FRAMES>();
            if let Some(Err(why)) = device.as_mut().map(|device| device.write(&block)) {
                say_silent(&why.to_string());
                device = None;
            }
            // A real device sets the pace. This keeps one that never waits from taking a whole processor.
            let least = if device.is_some() { BLOCK_TIME / 2 } else { BLOCK_TIME };
            thread::sleep(least.saturating_sub(began.elapsed()));
        }
    });
    match speaker {
        // The channel closes once the device has been tried, so even a short program says that it has none.
        Ok(_) => drop(has_tried.recv()),
        Err(why) => say_silent(&why.to_string()),
    }
}

fn say_silent(why: &str) {
    io::err(format!("warning: no sound device ({why}), so the game plays in silence\n").as_bytes());
}

/// ALSA would else print a dozen lines about its configuration.
extern "C" fn ignore_message() {}

struct Device {
    pcm: Pcm,
    write: unsafe extern "C" fn(Pcm, *const Frame, c_ulong) -> c_long,
    recover: unsafe extern "C" fn(Pcm, c_int, c_int) -> c_int,
    describe: Describe,
}

impl Device {
    fn open() -> Loaded<Self> {
        // SAFETY: loading ALSA's library runs nothing but its own set-up. It is never unloaded.
        let alsa = Box::leak(Box::new(unsafe { Library::new("libasound.so.2") }.or(Err("no libasound.so.2"))?));
        // SAFETY: each type is that of the symbol in <alsa/pcm.h> or <alsa/error.h>, and `pcm` is used once it is open.
        unsafe {
            let mut device = Self {
                pcm: null_mut(),
                write: *alsa.get("snd_pcm_writei")?,
                recover: *alsa.get("snd_pcm_recover")?,
                describe: *alsa.get("snd_strerror")?,
            };
            alsa.get::<SetErrorHandler>("snd_lib_error_set_handler")?(ignore_message);
            let open = alsa.get::<Open>("snd_pcm_open")?;
            let status = open(&mut device.pcm, c"default".as_ptr(), STREAM_PLAYBACK, OPEN_NONBLOCK);
            device.check(status)?;
            device.check(alsa.get::<SetNonblock>("snd_pcm_nonblock")?(device.pcm, 0))?;
            let set_params = alsa.get::<SetParams>("snd_pcm_set_params")?;
            device.check(set_params(device.pcm, FORMAT_S16_LE, ACCESS_RW_INTERLEAVED, 2, RATE, 1, LATENCY_MICROS))?;
            Ok(device)
        }
    }

    fn write(&mut self, mut frames: &[Frame]) -> Loaded<()> {
        while !frames.is_empty() {
            // SAFETY: `pcm` is open for interleaved 16-bit stereo, and reads no more frames than it is told.
            let written = unsafe { (self.write)(self.pcm, frames.as_ptr(), frames.len() as c_ulong) };
            match usize::try_from(written) {
                Ok(count) => frames = &frames[count..],
                // SAFETY: `pcm` is open. This restarts it after an underrun or a suspend.
                Err(_) => self.check(unsafe { (self.recover)(self.pcm, written as c_int, 1) })?,
            }
        }
        Ok(())
    }

    fn check(&self, status: c_int) -> Loaded<()> {
        if status >= 0 {
            return Ok(());
        }
        // SAFETY: `snd_strerror` gives zero-terminated text for any number.
        Err(unsafe { CStr::from_ptr((self.describe)(status)) }.to_string_lossy().into())
    }
}
