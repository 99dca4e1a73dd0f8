//! The copy of a context that background work uses, and the way back for what that work changed.
//!
//! Invariant: the work touches no object of the program's, and only numbers are ever copied back.

use std::slice;

use fence_abi::{HEADER_BYTES, Slice};
use fencert_system::lent::table;

const HEADER_WORDS: usize = HEADER_BYTES / size_of::<u64>();

/// One object that emit has named. The first is the context.
#[derive(Clone, Copy)]
pub struct Part {
    /// The earlier part whose field at `offset` refers to it.
    pub parent: usize,
    pub offset: usize,
    /// Of the record, or of one element.
    pub bytes: usize,
    pub is_slice: bool,
}

/// Room for an object after an empty header, as aligned as any of the program's.
struct Block(Vec<u64>);

impl Block {
    fn of(bytes: &[u8]) -> Self {
        let mut block = Self(vec![0; HEADER_WORDS + bytes.len() / size_of::<u64>() + 1]);
        // SAFETY: the block is new, and has room.
        unsafe { block.object().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        block
    }

    fn object(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().wrapping_add(HEADER_WORDS).cast()
    }
}

struct Copied {
    part: usize,
    /// The record, or the elements.
    content: Block,
    /// The content as the work got it.
    before: Vec<u8>,
    _slice: Option<Block>,
}

pub struct Copies {
    parts: Vec<Part>,
    copied: Vec<Copied>,
    /// What stands for the context.
    pub context: *mut u8,
}

/// The objects that the parts lead to now, with null for any that is null or past one.
unsafe fn objects(parts: &[Part], context: *mut u8) -> Vec<*mut u8> {
    let mut found = vec![context];
    for part in parts.iter().skip(1) {
        let parent = found[part.parent];
        // SAFETY: emit gives the offset of a reference in the parent's type.
        found.push(if parent.is_null() { parent } else { unsafe { parent.add(part.offset).cast::<*mut u8>().read() } });
    }
    found
}

/// Where a record's fields or a slice's elements are.
unsafe fn content(part: Part, object: *mut u8) -> (*mut u8, usize) {
    if !part.is_slice {
        return (object, part.bytes);
    }
    // SAFETY: emit says that it is a slice.
    let Slice { data, len, .. } = unsafe { object.cast::<Slice>().read() };
    (data, len as usize * part.bytes)
}

impl Copies {
    /// None if two slices share elements, which their copies would not.
    ///
    /// # Safety
    /// The parts are emit's for this context.
    pub unsafe fn of(parts: Vec<Part>, context: *mut u8) -> Option<Self> {
        let (mut copied, mut twins, mut spans) = (Vec::<Copied>::new(), Vec::<*mut u8>::new(), Vec::new());
        // SAFETY: the caller's promise. Each copy has the layout of its object, and a block's bytes never move.
        unsafe {
            let objects = objects(&parts, context);
            for (number, (&part, &object)) in parts.iter().zip(&objects).enumerate() {
                let twin = match objects[..number].iter().position(|&earlier| earlier == object) {
                    _ if object.is_null() => object,
                    Some(earlier) => twins[earlier],
                    None => {
                        let (first, len) = content(part, object);
                        if spans.iter().any(|&(start, end)| first < end && start < first.wrapping_add(len)) {
                            return None;
                        }
                        spans.push((first, first.wrapping_add(len)));
                        let mut content = Block::of(table(first, len));
                        let mut slice = part.is_slice.then(|| Block::of(table(object, size_of::<Slice>())));
                        let twin = slice.as_mut().unwrap_or(&mut content).object();
                        if part.is_slice {
                            (*twin.cast::<Slice>()).data = content.object();
                        }
                        copied.push(Copied { part: number, content, before: Vec::with_capacity(len), _slice: slice });
                        twin
                    }
                };
                if number > 0 && !twin.is_null() {
                    twins[part.parent].add(part.offset).cast::<*mut u8>().write(twin);
                }
                twins.push(twin);
            }
            for copy in &mut copied {
                let len = content(parts[copy.part], objects[copy.part]).1;
                copy.before.extend_from_slice(table(copy.content.object(), len));
            }
        }
        Some(Self { parts, copied, context: twins.first().copied().unwrap_or(context) })
    }

    /// Writes only the bytes that changed, so that several jobs can each fill a part of one slice.
    ///
    /// # Safety
    /// The work is over, and `context` is the one that was copied, and is still alive.
    pub unsafe fn write_back(mut self, context: *mut u8) {
        // SAFETY: the caller's promise. An object of the same type is found again, and no reference has changed.
        unsafe {
            let objects = objects(&self.parts, context);
            for copy in self.copied.iter_mut().filter(|copy| !objects[copy.part].is_null()) {
                let (first, len) = content(self.parts[copy.part], objects[copy.part]);
                let after = table(copy.content.object(), copy.before.len());
                if len > 0 && *after != copy.before {
                    for ((byte, &before), &after) in
                        slice::from_raw_parts_mut(first, len).iter_mut().zip(&copy.before).zip(after)
                    {
                        *byte = if before == after { *byte } else { after };
                    }
                }
            }
        }
    }
}
