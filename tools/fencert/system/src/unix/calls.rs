//! The calls that are under way, from the unwinder, and the DWARF of the 64-bit ELF files that they are in.

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use super::disk::os_text;
use crate::trace::bytes::Bytes;
use crate::trace::dwarf::{self, Sections};

const SHARED_OBJECT: u64 = 3;
const SECTION_HEADER_BYTES: u64 = 64;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, with: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// Visits an address in each call, the innermost first.
pub fn each(mut visit: &mut dyn FnMut(usize)) {
    extern "C" fn step(frame: *mut c_void, visit: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and what `each` gave it.
        let (returns_to, visit) = unsafe { (_Unwind_GetIP(frame), &mut *visit.cast::<&mut dyn FnMut(usize)>()) };
        // The call itself ends just before the address that it returns to.
        visit(returns_to.saturating_sub(1));
        0
    }
    // SAFETY: `step` takes its second argument for `visit`, which outlives the call.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// Each executable or library that has been read, by where it is loaded.
#[derive(Default)]
pub struct Code(Vec<(usize, Vec<u8>)>);

impl Code {
    pub fn calls_at(&mut self, address: usize) -> Option<Vec<Vec<u8>>> {
        let (base, path) = object_at(address)?;
        if self.0.iter().all(|(known, _)| *known != base) {
            // The loader knows the executable only by the name that it was started with.
            let is_executable = object_at(each as *const () as usize)?.0 == base;
            let path = if is_executable { Path::new("/proc/self/exe") } else { path };
            self.0.push((base, std::fs::read(path).unwrap_or_default()));
        }
        let (sections, is_relocated) = sections_of(Bytes(&self.0.iter().find(|(known, _)| *known == base)?.1))?;
        dwarf::calls_at(&sections, (address - if is_relocated { base } else { 0 }) as u64)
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

/// The sections, and whether their addresses count from where the file is loaded.
fn sections_of(file: Bytes<'_>) -> Option<(Sections<'_>, bool)> {
    let field = |offset: u64, width: u64| file.from(offset)?.number(width);
    let (kind, table, count, of_names) = (field(16, 2)?, field(40, 8)?, field(60, 2)?, field(62, 2)?);
    let header = |index: u64| table + index * SECTION_HEADER_BYTES;
    let content = |index: u64| file.from(field(header(index) + 24, 8)?)?.take(field(header(index) + 32, 8)?);
    let (names, mut sections) = (content(of_names)?, Sections::default());
    for index in 0..count {
        if let Some(section) = sections.named(names.from(field(header(index), 4)?)?.text()?) {
            *section = content(index)?;
        }
    }
    Some((sections, kind == SHARED_OBJECT))
}
