//! UUIDs, as text.

use std::cell::{Cell, RefCell};

use fencert_annex::{Text, answer_with, native};
use uuid::{Builder, Uuid};

use crate::crypto::random;

fn as_text(id: Uuid) -> *const u8 {
    answer_with(Some(id.hyphenated().encode_lower(&mut Uuid::encode_buffer()).as_bytes()))
}

#[native]
fn fence_annex_library_uuid_v4() -> *const u8 {
    // Asking the system costs much the same for one id as for several.
    thread_local!(static SPARE: RefCell<Vec<[u8; 16]>> = const { RefCell::new(Vec::new()) });
    let bytes = SPARE.with_borrow_mut(|spare| {
        if spare.is_empty() {
            spare.extend_from_slice(random([0; 256]).as_chunks().0);
        }
        spare.pop().expect("it was just filled")
    });
    as_text(Builder::from_random_bytes(bytes).into_uuid())
}

/// One that would not sort after the last is the last plus a random step, as in method 2 of RFC 9562's section 6.2.
#[native]
fn fence_annex_library_uuid_v7() -> *const u8 {
    thread_local!(static LAST: Cell<u128> = const { Cell::new(0) });
    let millis = crate::machine::now_ms();
    let mut tail = random([0; 10]);
    // The steps have 62 bits to rise in, and start in the lower half of those.
    tail[2] &= 0x1F;
    let fresh = Builder::from_unix_timestamp_millis(millis, &tail).into_uuid().as_u128();
    LAST.set(if fresh >> 80 > LAST.get() >> 80 { fresh } else { LAST.get() + 1 + u128::from(fresh as u32) });
    as_text(Uuid::from_u128(LAST.get()))
}

#[native]
fn fence_annex_library_uuid_is_valid(text: Text) -> i32 {
    Uuid::try_parse_ascii(text.bytes()).is_ok().into()
}
