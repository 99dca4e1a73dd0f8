//! The one message that is being written or read for a peer, and the queue that stands in for a network.

use std::collections::VecDeque;

use fence_abi::Site;
use fencert_system::global::Global;
use fencert_system::lent::elements;
use fencert_system::{native, stop};

const LARGEST_DATAGRAM: usize = 2048;
const MOST_WAITING: usize = 63;

static WIRE: Global<Wire> = Global::new(Wire { bytes: Vec::new(), read: 0 });
static LOOPBACK: Global<VecDeque<Box<[u8]>>> = Global::new(VecDeque::new());

struct Wire {
    bytes: Vec<u8>,
    read: usize,
}

fn require_room(at: &Site, length: usize, room: u32) {
    if length > room as usize {
        stop::at(at, format_args!("index out of range: a message of {length} bytes, and a buffer of {room}"));
    }
}

/// Cuts the message or pads it with zeros, and goes back to its start.
#[native]
fn fence_wire_resize(length: u32) {
    WIRE.with(|wire| {
        wire.bytes.resize(length as usize, 0);
        wire.read = 0;
    })
}

#[native]
fn fence_wire_length() -> i32 {
    WIRE.with(|wire| wire.bytes.len() as i32)
}

/// It lasts until the message next grows.
#[native]
fn fence_wire_bytes() -> *mut u8 {
    WIRE.with(|wire| {
        // An empty message needs a real address too.
        wire.bytes.reserve(1);
        wire.bytes.as_mut_ptr()
    })
}

#[native]
fn fence_wire_put(bits: i32, width: u32) {
    WIRE.with(|wire| wire.bytes.extend_from_slice(&bits.to_le_bytes()[..width as usize]))
}

/// 0 past the end.
#[native]
fn fence_wire_take(width: u32) -> i32 {
    WIRE.with(|wire| {
        let field = wire.bytes.get(wire.read..wire.read + width as usize).unwrap_or_default();
        wire.read += width as usize;
        field.iter().rev().fold(0, |bits, &byte| bits << 8 | i32::from(byte))
    })
}

/// # Safety
/// `room` bytes are at `from`.
#[native]
unsafe fn fence_wire_load(at: &Site, from: *mut u8, length: i32, room: u32) {
    require_room(at, length.max(0) as usize, room);
    // SAFETY: the caller's promise, and the length is within the room.
    let bytes = unsafe { elements(from, length.max(0) as u32) };
    fence_wire_resize(0);
    WIRE.with(|wire| wire.bytes.extend_from_slice(bytes))
}

/// # Safety
/// `room` bytes are at `to`.
#[native]
unsafe fn fence_wire_store(at: &Site, to: *mut u8, room: u32) -> i32 {
    WIRE.with(|wire| {
        require_room(at, wire.bytes.len(), room);
        // SAFETY: the caller's promise, and the length is within the room.
        unsafe { elements(to, wire.bytes.len() as u32) }.copy_from_slice(&wire.bytes);
        wire.bytes.len() as i32
    })
}

/// # Safety
/// `length` bytes are at `from`.
#[native]
unsafe fn fence_loopback_send(_peer: i32, from: *mut u8, length: u32) {
    // SAFETY: the caller's promise.
    let bytes = unsafe { elements(from, length) };
    LOOPBACK.with(|queue| {
        if queue.len() < MOST_WAITING {
            queue.push_back(bytes[..bytes.len().min(LARGEST_DATAGRAM)].into());
        }
    })
}

/// # Safety
/// `room` bytes are at `to`.
#[native]
unsafe fn fence_loopback_poll(to: *mut u8, room: u32) -> i32 {
    let message = LOOPBACK.with(VecDeque::pop_front).unwrap_or_default();
    let length = message.len().min(room as usize);
    // SAFETY: the caller's promise.
    unsafe { elements(to, length as u32) }.copy_from_slice(&message[..length]);
    length as i32
}
