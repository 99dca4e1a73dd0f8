//! The Ludic calls that led to a run-time error.
//!
//! Nothing is kept while the program runs. When it stops, the system's unwinder gives the return addresses, and the
//! DWARF in the executable, or in a patch of `fence dev`, gives the calls at each, inlined ones included. A stripped
//! executable has none, and so no stack.

mod bytes;
mod dwarf;
mod elf;
mod fold;
mod lines;

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::path::Path;

use self::elf::Sections;
use crate::files::os_text;

/// One line for each call, the innermost first. Empty if `entry` is the only one, as the error's own line says that.
#[cold]
pub fn describe() -> Vec<u8> {
    let mut walk = Walk::default();
    // SAFETY: `visit` takes its second argument for this `Walk`, which outlives the call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut walk).cast()) };
    match walk.stack[..] {
        [only] if walk.calls[only as usize].starts_with(b"  in entry (") => Vec::new(),
        _ => fold::folded(&walk.stack, &walk.calls),
    }
}

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, with: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

extern "C" fn visit(frame: *mut c_void, walk: *mut c_void) -> c_int {
    // SAFETY: the unwinder passes a live frame, and what `describe` gave it.
    let (returns_to, walk) = unsafe { (_Unwind_GetIP(frame), &mut *walk.cast::<Walk>()) };
    // The call itself ends just before the address that it returns to.
    let calls = walk.calls_at(returns_to.saturating_sub(1));
    walk.stack.extend_from_slice(&walk.inlined[calls]);
    0
}

#[derive(Default)]
struct Walk {
    /// The text of each different call.
    calls: Vec<Vec<u8>>,
    /// Indexes of `calls`, the innermost first.
    stack: Vec<u32>,
    /// The addresses met so far, in order, each with its calls as a range of `inlined`.
    addresses: Vec<(usize, Range<usize>)>,
    inlined: Vec<u32>,
    /// Each executable or library that has been read, by where it is loaded.
    objects: Vec<(usize, Vec<u8>)>,
}

impl Walk {
    fn calls_at(&mut self, address: usize) -> Range<usize> {
        let place = self.addresses.partition_point(|(known, _)| *known < address);
        if self.addresses.get(place).is_none_or(|(known, _)| *known != address) {
            let first = self.inlined.len();
            for call in self.look_up(address).unwrap_or_default() {
                let index = self.calls.iter().position(|known| *known == call).unwrap_or(self.calls.len());
                if index == self.calls.len() {
                    self.calls.push(call);
                }
                self.inlined.push(index as u32);
            }
            self.addresses.insert(place, (address, first..self.inlined.len()));
        }
        self.addresses[place].1.clone()
    }

    fn look_up(&mut self, address: usize) -> Option<Vec<Vec<u8>>> {
        let (base, path) = object_at(address)?;
        if self.objects.iter().all(|(known, _)| *known != base) {
            // The loader knows the executable only by the name that it was started with.
            let is_executable = object_at(describe as *const () as usize)?.0 == base;
            let path = if is_executable { Path::new("/proc/self/exe") } else { path };
            self.objects.push((base, std::fs::read(path).unwrap_or_default()));
        }
        let sections = Sections::of(&self.objects.iter().find(|(known, _)| *known == base)?.1)?;
        dwarf::calls_at(&sections, (address - if sections.is_relocated { base } else { 0 }) as u64)
    }
}

/// Where the executable or library with this code is loaded, and its file.
fn object_at(address: usize) -> Option<(usize, &'static Path)> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` only compares the address. If it succeeds it fills `found`, and nothing is ever unloaded.
    unsafe {
        let found = (libc::dladdr(address as *const c_void, found.as_mut_ptr()) != 0).then(|| found.assume_init())?;
        Some((found.dli_fbase as usize, os_text(CStr::from_ptr(found.dli_fname).to_bytes()).as_ref()))
    }
}
