//! SHA-256, HMAC, and the system's random numbers.

use fencert_annex::{Text, answer, native};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

fn as_hex(bytes: &[u8]) -> *const u8 {
    answer(|out| {
        out.resize(2 * bytes.len(), 0);
        hex::encode_to_slice(bytes, out).expect("there are two digits for each byte");
    })
}

pub fn random<Bytes: AsMut<[u8]>>(mut bytes: Bytes) -> Bytes {
    crate::machine::fill_at_random(bytes.as_mut());
    bytes
}

#[native]
fn fence_annex_library_sha256(text: Text) -> *const u8 {
    as_hex(&Sha256::digest(text.bytes()))
}

#[native]
fn fence_annex_library_hmac(key: Text, message: Text) -> *const u8 {
    let mac = Hmac::<Sha256>::new_from_slice(key.bytes()).expect("HMAC takes a key of any length");
    as_hex(&mac.chain_update(message.bytes()).finalize().into_bytes())
}

#[native]
fn fence_annex_library_equal(a: Text, b: Text) -> i32 {
    a.bytes().ct_eq(b.bytes()).unwrap_u8().into()
}

#[native]
fn fence_annex_library_hex(text: Text) -> *const u8 {
    as_hex(text.bytes())
}

#[native]
fn fence_annex_library_random_hex(count: u32) -> *const u8 {
    as_hex(&random(vec![0; count as usize]))
}

#[native]
fn fence_annex_library_random_u32() -> u32 {
    u32::from_ne_bytes(random([0; 4]))
}
