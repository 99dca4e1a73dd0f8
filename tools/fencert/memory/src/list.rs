//! Makes slices and grows them. A slice's buffer lives where the slice does.

use fence_abi::{HEADER_BYTES, HEAP, REFERENCE_BYTES, SIZE_CLASSES, SLIDES, Site, Slice};
use fencert_system::{native, pages, stop};

use crate::collector::changes::CARD_BYTES;
use crate::header::{Header, flag};
use crate::{allocate, barrier, context, heap};

const FIRST_CAPACITY: u32 = 8;
const QUICK_CAPACITY: u32 = 128;
/// Shifting so few elements costs less than giving up room at the front.
const SHORT_SHIFT: u32 = 32;
/// A longer slice gains nothing by having all its room at once.
const MOST_RESERVED: u32 = 1 << 24;
const MOST_ELEMENTS: u32 = i32::MAX as u32;
const SLICE_BYTES: usize = HEADER_BYTES + fence_abi::SLICE_BYTES;

#[derive(Clone, Copy)]
struct Element {
    bytes: usize,
    is_reference: bool,
}

impl Element {
    /// # Safety
    /// `site`'s type is a slice.
    #[inline(always)]
    unsafe fn of(site: *const Site) -> Self {
        // SAFETY: the caller's promise, and a slice's type names its element's.
        let (list, ty) = unsafe { (&*(*site).ty, &*(*(*site).ty).inner) };
        if let Some(bytes) = list.inline_bytes() {
            return Self { bytes, is_reference: false };
        }
        let is_reference = ty.kind.is_reference();
        Self { bytes: if is_reference { REFERENCE_BYTES } else { ty.size as usize }, is_reference }
    }

    #[inline(always)]
    fn room_for(self, count: u32) -> usize {
        pages::addressable((u64::from(count) * self.bytes as u64).next_multiple_of(8))
    }
}

/// Room for `capacity` elements, as a slice of none. `frame` room goes without a header unless it spills.
#[inline(always)]
fn storage(on_heap: bool, site: *const Site, element: Element, capacity: u32) -> Slice {
    let bytes = element.room_for(capacity);
    if !on_heap && let Some(data) = allocate::arena_block(bytes) {
        return Slice { data, len: 0, capacity, buffer: context::no_buffer() };
    }
    let (block, header) = if on_heap {
        let carded = if bytes >= CARD_BYTES { flag::CARDED } else { 0 };
        let flags = if element.is_reference { flag::OF_REFERENCES | carded } else { 0 };
        (allocate::lasting_block(HEADER_BYTES + bytes), allocate::heap_header(site, flag::BUFFER | flags))
    } else {
        (allocate::spilled_block(HEADER_BYTES + bytes), Header(site as u64 | flag::BUFFER))
    };
    let buffer = block.wrapping_add(HEADER_BYTES);
    if element.is_reference && bytes >= pages::HUGE_PAGE_BYTES {
        // The collector reads all of it anyway, and later the changed slots, which lie far apart.
        heap::prefer_huge_pages(buffer);
    }
    // SAFETY: the block is new, and starts with room for a header.
    unsafe { header.write(buffer as usize) };
    Slice { data: buffer, len: 0, capacity, buffer }
}

/// # Safety
/// `site`'s type is a slice.
#[native]
pub unsafe fn fence_list_new(heap: u32, site: *const Site, len: u32) -> *mut Slice {
    let (block, header) = match heap {
        0 => (allocate::frame_block(SLICE_BYTES), Header(site as u64)),
        _ => (allocate::lasting_block(SLICE_BYTES), allocate::heap_header(site, 0)),
    };
    let mut slice = Slice { data: context::no_buffer(), len, capacity: 0, buffer: context::no_buffer() };
    // SAFETY: the caller's promise, and only new blocks are written.
    unsafe {
        if len > 0 {
            let element = Element::of(site);
            slice = Slice { len, ..storage(heap != 0, site, element, len) };
            match element.room_for(len) {
                // A volatile write keeps the compiler from calling `memset` for these few words.
                bytes if HEADER_BYTES + bytes <= allocate::MOST_EXACT_BYTES => {
                    (0..bytes / 8).for_each(|word| slice.data.cast::<u64>().add(word).write_volatile(0))
                }
                bytes if slice.buffer == context::no_buffer() => slice.data.write_bytes(0, bytes),
                _ => heap::zero_rest(slice.data),
            }
        }
        let list = block.add(HEADER_BYTES).cast::<Slice>();
        header.write(list as usize);
        list.write(slice);
        list
    }
}

/// # Safety
/// `list` is a slice with no room left, and `site` has its type.
#[native]
pub unsafe fn fence_list_grow(list: *mut Slice, site: *const Site) {
    // SAFETY: the caller's promise.
    unsafe {
        let is_first = Header::of(list as usize).has(HEAP) && (*list).len == 0 && (*list).capacity == 0;
        if is_first { give_first_buffer(list, site) } else { grow(list, site) }
    }
}

/// Most slices on the heap never outgrow it, so it has a path of its own, with constant sizes.
///
/// # Safety
/// `list` is an empty slice on the heap, and `site` has its type.
#[inline(always)]
unsafe fn give_first_buffer(list: *mut Slice, site: *const Site) {
    const REFERENCE: Element = Element { bytes: REFERENCE_BYTES, is_reference: true };
    // SAFETY: the caller's promise, and the new buffer's block has the size of its class.
    unsafe {
        let element = Element::of(site);
        if !element.is_reference {
            return take_storage(list, storage(true, site, element, FIRST_CAPACITY));
        }
        let new = storage(true, site, REFERENCE, FIRST_CAPACITY);
        let class = heap::pool_for(HEADER_BYTES + REFERENCE.room_for(FIRST_CAPACITY));
        class.into_iter().for_each(|class| new.data.write_bytes(0, SIZE_CLASSES[class] - HEADER_BYTES));
        take_storage(list, new)
    }
}

/// # Safety
/// `list` is a slice, and `new` has its elements, in its home.
#[inline(always)]
unsafe fn take_storage(list: *mut Slice, new: Slice) {
    // SAFETY: the caller's promise.
    unsafe {
        list.write(new);
        if Header::of(list as usize).is_watched() {
            barrier::fence_barrier(list.cast(), &raw mut (*list).buffer);
        }
    }
}

/// # Safety
/// As for [`fence_list_grow`].
#[inline(never)]
unsafe fn grow(list: *mut Slice, site: *const Site) {
    // SAFETY: the caller's promise.
    let (slice, element, on_heap) = unsafe { (&mut *list, Element::of(site), Header::of(list as usize).has(HEAP)) };
    if slice.capacity > 0 && slice.buffer != context::no_buffer() && slice.data != slice.buffer {
        // SAFETY: the caller's promise.
        return unsafe { slide_to_front(slice, element) };
    }
    let capacity = doubled(slice.len);
    if !on_heap && slice.len < MOST_ELEMENTS {
        // Unused room in the arena costs nothing, so a short slice takes bigger steps there.
        let capacity = if slice.len < QUICK_CAPACITY { capacity.max(slice.len * 4) } else { capacity };
        // SAFETY: the caller's promise.
        if unsafe { grow_in_arena(slice, element, capacity) } {
            return;
        }
    }
    // SAFETY: the caller's promise.
    unsafe { move_elements(list, site, capacity) }
}

/// # Safety
/// `list` is a slice with room for fewer than `more` elements, and `site` has its type.
#[native]
pub unsafe fn fence_list_reserve(list: *mut Slice, site: *const Site, more: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        let (slice, on_heap) = (&mut *list, Header::of(list as usize).has(HEAP));
        if let Some(needed) = slice.len.checked_add(more).filter(|&needed| !on_heap && needed <= MOST_RESERVED) {
            grow_in_arena(slice, Element::of(site), needed.next_multiple_of(FIRST_CAPACITY).max(doubled(slice.len)));
        }
    }
}

/// Says whether the arena had room.
///
/// # Safety
/// The slice is not on the heap, has such elements, and has less than this capacity.
#[inline(always)]
unsafe fn grow_in_arena(slice: &mut Slice, element: Element, capacity: u32) -> bool {
    // A view has no capacity, so it never grows over the elements that follow its own.
    let had = element.room_for(slice.capacity);
    if had > 0 && allocate::extend_in_arena(slice.data as usize + had, element.room_for(capacity) - had) {
        slice.capacity = capacity;
        return true;
    }
    let Some(data) = allocate::arena_block(element.room_for(capacity)) else { return false };
    // SAFETY: the block is new, and has room for the elements.
    unsafe { data.copy_from_nonoverlapping(slice.data, slice.len as usize * element.bytes) };
    *slice = Slice { data, len: slice.len, capacity, buffer: context::no_buffer() };
    true
}

/// # Safety
/// `list` is a slice with no room left, and `site` has its type.
#[native]
pub unsafe fn fence_list_move(list: *mut Slice, site: *const Site) {
    // SAFETY: the caller's promise.
    unsafe { move_elements(list, site, doubled((*list).len)) }
}

/// A slice of `len` nulls, with the room that pushing them at `growth` would have given it.
///
/// # Safety
/// The type of both sites is a slice of references.
#[inline(never)]
pub(crate) unsafe fn grown_to(on_heap: bool, site: *const Site, growth: *const Site, len: u32) -> *mut Slice {
    // SAFETY: the caller's promise, and the room is at least the length.
    unsafe {
        if !on_heap || len == 0 {
            return fence_list_new(on_heap.into(), site, len);
        }
        let list = fence_list_new(1, site, 0);
        move_elements(list, growth, len.next_power_of_two().clamp(FIRST_CAPACITY, MOST_ELEMENTS));
        (*list).len = len;
        list
    }
}

fn doubled(len: u32) -> u32 {
    FIRST_CAPACITY.max(len * 2).min(MOST_ELEMENTS)
}

#[inline(never)]
unsafe fn move_elements(list: *mut Slice, site: *const Site, capacity: u32) {
    // SAFETY: `list` is a slice of `site`'s type, and the new storage has room for its elements.
    unsafe {
        let (old, element, header) = (list.read(), Element::of(site), Header::of(list as usize));
        if old.len == MOST_ELEMENTS {
            stop::at(&*site, format_args!("out of memory: a slice holds at most {MOST_ELEMENTS} elements"));
        }
        let new = Slice { len: old.len, ..storage(header.has(HEAP), site, element, capacity) };
        let used = old.len as usize * element.bytes;
        if used > 0 {
            new.data.copy_from_nonoverlapping(old.data, used);
        }
        if header.has(HEAP) && element.is_reference {
            heap::zero_rest(new.data.add(used));
        }
        take_storage(list, new);
    }
}

/// Copies `count` elements within a slice, as `memmove` does.
///
/// # Safety
/// Both runs lie within the slice.
#[native]
pub unsafe fn fence_list_shift(list: *mut Slice, to: u32, from: u32, count: u32) {
    // SAFETY: the caller's promise, and a slice's header leads to its type.
    unsafe {
        let (slice, element) = (list.read(), Element::of(Header::of(list as usize).site()));
        let [to, from, bytes] = [to, from, count].map(|elements| elements as usize * element.bytes);
        slice.data.add(to).copy_from(slice.data.add(from), bytes);
        if element.is_reference && slice.buffer != context::no_buffer() {
            let start = slice.data as usize + to - slice.buffer as usize;
            barrier::run_changed(slice.buffer, start..start + bytes);
        }
    }
}

/// Removes an element, and keeps the order. If nothing can see the slice's storage, the shorter side moves, so that a
/// queue costs little. The room that this leaves before the elements is taken back when there is none after them.
///
/// # Safety
/// The slice has an element at `index`.
#[native]
pub unsafe fn fence_list_remove(list: *mut Slice, index: u32) {
    // SAFETY: the caller's promise, and a slice's header leads to its type.
    unsafe {
        let (site, Slice { data, len, capacity, buffer }) = (Header::of(list as usize).site(), list.read());
        let after = len - index - 1;
        if (*site.ty).tag != SLIDES || after < index + SHORT_SHIFT || capacity == 0 {
            return fence_list_shift(list, index, index + 1, after);
        }
        let element = Element::of(site);
        if index > 0 {
            fence_list_shift(list, 1, 0, index);
        }
        if element.is_reference && buffer != context::no_buffer() {
            data.cast::<usize>().write(0);
            let start = data as usize - buffer as usize;
            barrier::run_changed(buffer, start..start + element.bytes);
        }
        list.write(Slice { data: data.add(element.bytes), len: len - 1, capacity: capacity - 1, buffer });
    }
}

/// Taking the room back, however little it is, means that a queue never needs more memory than its longest length.
///
/// # Safety
/// The slice has a buffer to itself.
#[inline(never)]
unsafe fn slide_to_front(slice: &mut Slice, element: Element) {
    let (gap, used) = (slice.data as usize - slice.buffer as usize, slice.len as usize * element.bytes);
    // SAFETY: both runs lie in the buffer.
    unsafe {
        slice.buffer.copy_from(slice.data, used);
        if element.is_reference {
            slice.buffer.add(used).write_bytes(0, gap);
            barrier::run_changed(slice.buffer, 0..used + gap);
        }
    }
    (slice.data, slice.capacity) = (slice.buffer, slice.capacity + (gap / element.bytes) as u32);
}

/// # Safety
/// `list` is a slice of references.
#[native]
pub unsafe fn fence_list_dropping(list: *mut Slice, len: u32) {
    // SAFETY: the caller's promise, and the run lies within the slice.
    unsafe {
        let slice = list.read();
        if len < slice.len && slice.buffer != context::no_buffer() {
            let [from, to] =
                [len, slice.len].map(|index| slice.data as usize + index as usize * 8 - slice.buffer as usize);
            barrier::run_changed(slice.buffer, from..to);
        }
    }
}

/// A heap slice with the same elements as `original`.
///
/// # Safety
/// `original` is a slice, and `site` has its type.
pub unsafe fn copy_to_heap(site: *const Site, original: *const Slice) -> *mut Slice {
    // SAFETY: the caller's promise, and the copy is as long.
    unsafe {
        let Slice { data, len, .. } = original.read();
        let copy = fence_list_new(1, site, len);
        if len > 0 {
            (*copy).data.copy_from_nonoverlapping(data, len as usize * Element::of(site).bytes);
        }
        copy
    }
}
