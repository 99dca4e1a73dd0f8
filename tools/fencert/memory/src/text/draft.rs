//! The string that is being written. It lies just past the arena's cursor, or aside if the arena has no room for it.

use std::slice;

use fence_abi::natives::{Crosses, Passed};
use fence_abi::{HEADER_BYTES, Site, TEXT_SLACK};
use fencert_system::{native, stop};

use crate::mutator;

/// The most bytes that the place aside holds on to, so that one long string does not cost memory for good.
const IDLE_BYTES: usize = 1 << 20;

/// The end of the open draft, which compiled code lends to a `@drafts` native and gets back from it.
#[repr(transparent)]
pub struct Draft(*mut u8);

impl Crosses for Draft {
    const PASSED: Passed = Passed::Draft;
}

/// Some of a string's bytes, and whether [`TEXT_SLACK`] bytes can be read from any of them, or from their end.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    bytes: &'a [u8],
    has_slack: bool,
}

impl<'a> Piece<'a> {
    /// # Safety
    /// If `is_managed`, the bytes are those of a managed string.
    #[inline(always)]
    pub unsafe fn new(bytes: &'a [u8], is_managed: bool) -> Self {
        Self { bytes, has_slack: is_managed }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    #[inline(always)]
    pub fn split_at(self, at: usize) -> [Self; 2] {
        <[_; 2]>::from(self.bytes.split_at(at)).map(|bytes| Self { bytes, ..self })
    }

    /// A short piece and whatever follows it, which can be moved with no call and no branch.
    #[inline(always)]
    fn with_slack(self) -> Option<[u8; TEXT_SLACK]> {
        let is_short = self.has_slack && self.bytes.len() <= TEXT_SLACK;
        // SAFETY: the slack can be read.
        is_short.then(|| unsafe { self.bytes.as_ptr().cast::<[u8; TEXT_SLACK]>().read() })
    }
}

impl Draft {
    /// Adds `len` bytes, and lends them with the slack after them, for the caller to write.
    #[inline(always)]
    fn extend(&mut self, len: usize) -> &mut [u8] {
        let (limit, bytes) = (mutator().context.with(|context| context.draft_limit), len + TEXT_SLACK);
        // SAFETY: only compiled code makes a `Draft`, of the open one's end, and nothing else uses the room past that.
        unsafe {
            let fits = bytes <= (limit as usize).saturating_sub(self.0 as usize);
            let start = if fits { self.0 } else { fence_draft_room(self.0, bytes) };
            self.0 = start.add(len);
            slice::from_raw_parts_mut(start, bytes)
        }
    }

    #[inline(always)]
    pub fn push(mut self, piece: Piece) -> Self {
        let room = self.extend(piece.bytes.len());
        match piece.with_slack() {
            Some(short) => room[..TEXT_SLACK].copy_from_slice(&short),
            None => room[..piece.bytes.len()].copy_from_slice(piece.bytes),
        }
        self
    }

    #[inline(always)]
    pub fn push_changed(mut self, piece: Piece, change: impl Fn(&u8) -> u8) -> Self {
        let room = self.extend(piece.bytes.len());
        let mut write = |from: &[u8]| room.iter_mut().zip(from).for_each(|(to, from)| *to = change(from));
        match piece.with_slack() {
            Some(short) => write(&short),
            None => write(piece.bytes),
        }
        self
    }

    #[inline(always)]
    pub fn fill(mut self, byte: u8, count: usize) -> Self {
        let room = self.extend(count);
        room[..TEXT_SLACK].fill(byte);
        if count > TEXT_SLACK {
            room.fill(byte);
        }
        self
    }

    /// Doubles what it has written, so a short piece costs no more than a long one.
    pub fn push_many(mut self, piece: Piece, times: usize) -> Self {
        let total = piece.bytes.len() * times;
        let (room, mut written) = (self.extend(total), piece.bytes.len().min(total));
        room[..written].copy_from_slice(&piece.bytes[..written]);
        while written < total {
            room.copy_within(..written.min(total - written), written);
            written *= 2;
        }
        self
    }
}

/// Where the open draft starts, if it is still in the arena.
fn start_in_arena() -> Option<*mut u8> {
    mutator().context.with(|context| {
        (context.draft_limit == context.arena.limit).then(|| context.arena.cursor.wrapping_add(HEADER_BYTES))
    })
}

/// Where the open draft starts.
pub(super) fn start() -> *mut u8 {
    start_in_arena().unwrap_or_else(|| mutator().draft_aside.with(Vec::as_mut_ptr))
}

/// # Safety
/// `end` is the end of the open draft.
#[native]
pub unsafe fn fence_draft_room(end: *mut u8, bytes: usize) -> *mut u8 {
    mutator().draft_aside.with(|aside| {
        let in_arena = start_in_arena();
        let len = end as usize - in_arena.unwrap_or(aside.as_mut_ptr()) as usize;
        // SAFETY: the draft's `len` bytes are written, and the room for them is reserved before they move.
        unsafe {
            aside.set_len(if in_arena.is_some() { 0 } else { len });
            if aside.try_reserve(len - aside.len() + bytes).is_err() {
                stop::out_of_memory();
            }
            if let Some(start) = in_arena.filter(|_| len > 0) {
                aside.as_mut_ptr().copy_from_nonoverlapping(start, len);
            }
            mutator().context.with(|context| context.draft_limit = aside.as_mut_ptr().add(aside.capacity()));
            aside.as_mut_ptr().add(len)
        }
    })
}

/// # Safety
/// `site` is a site, and `end` is the end of the open draft.
#[native]
pub unsafe fn fence_draft_close(heap: u32, site: *const Site, end: *mut u8) -> *mut u8 {
    let start = start();
    let len = end as usize - start as usize;
    // SAFETY: the caller's promise, and a draft has slack once it has a byte.
    let text = unsafe { super::copy_of_padded(heap, site, start, len) };
    if len > IDLE_BYTES {
        mutator().draft_aside.with(std::mem::take);
    }
    text
}
