//! The buffer in which a message is written or read for a peer, and the queue that stands in for a network.

use std::collections::VecDeque;

use fence_abi::Site;
use fencert_system::global::Global;
use fencert_system::lent::elements;
use fencert_system::{native, stop};

const LARGEST_DATAGRAM: usize = 2048;
const MOST_WAITING: usize = 63;

static WIRE: Global<Vec<u8>> = Global::new(Vec::new());
static LOOPBACK: Global<Loopback> = Global::new(Loopback { waiting: VecDeque::new(), spare: Vec::new() });

struct Loopback {
    waiting: VecDeque<Vec<u8>>,
    /// The buffers of messages that were taken.
    spare: Vec<Vec<u8>>,
}

/// The buffer, with at least this length. It stays where it is until more is asked for.
#[native]
fn fence_wire_room(length: u32) -> *mut u8 {
    WIRE.with(|wire| {
        // An empty message needs a real address too.
        if length as usize >= wire.len() {
            wire.resize(length as usize + 1, 0);
        }
        wire.as_mut_ptr()
    })
}

#[native]
fn fence_wire_lacks_room(at: &Site, length: u32, room: u32) -> ! {
    stop::at(at, format_args!("index out of range: a message of {length} bytes, and a buffer of {room}"))
}

/// # Safety
/// `length` bytes are at each.
#[native]
unsafe fn fence_wire_copy(to: *mut u8, from: *mut u8, length: u32) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from(from, length as usize) }
}

/// # Safety
/// The message has `width` bytes from `at` on, which are at most four.
#[native]
unsafe fn fence_put_bits(message: *mut u8, at: u32, width: u32, bits: i32) {
    // SAFETY: the caller's promise.
    unsafe { elements(message.add(at as usize), width) }.copy_from_slice(&bits.to_le_bytes()[..width as usize])
}

/// # Safety
/// As for [`fence_put_bits`].
#[native]
unsafe fn fence_get_bits(message: *mut u8, at: u32, width: u32) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { elements(message.add(at as usize), width) }.iter().rfold(0, |bits, &byte| bits << 8 | i32::from(byte))
}

/// # Safety
/// `length` bytes are at `from`.
#[native]
unsafe fn fence_loopback_send(_peer: i32, from: *mut u8, length: u32) {
    // SAFETY: the caller's promise.
    let bytes = unsafe { elements(from, length) };
    LOOPBACK.with(|queue| {
        if queue.waiting.len() < MOST_WAITING {
            let mut message = queue.spare.pop().unwrap_or_default();
            message.clear();
            message.extend_from_slice(&bytes[..bytes.len().min(LARGEST_DATAGRAM)]);
            queue.waiting.push_back(message);
        }
    })
}

/// # Safety
/// `room` bytes are at `to`.
#[native]
unsafe fn fence_loopback_poll(to: *mut u8, room: u32) -> i32 {
    LOOPBACK.with(|queue| {
        let Some(message) = queue.waiting.pop_front() else { return 0 };
        let length = message.len().min(room as usize);
        // SAFETY: the caller's promise.
        unsafe { elements(to, length as u32) }.copy_from_slice(&message[..length]);
        queue.spare.push(message);
        length as i32
    })
}
