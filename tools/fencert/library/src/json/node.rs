//! The records of the prelude's `value.ludic`, field for field.

use fence_abi::Slice;
use fencert_memory::reference::Reference;

#[derive(Default)]
#[repr(C)]
pub struct Val {
    pub kind: i32,
    pub bits: i32,
    pub text: Reference<u8>,
    pub items: Reference<Slice>,
    pub keys: Reference<Slice>,
    pub detail: Reference<ValDetail>,
}

#[derive(Default)]
#[repr(C)]
pub struct ValDetail {
    pub exact: f64,
    pub digits: Reference<u8>,
    pub table: [Reference<Slice>; 2],
}

/// The prelude's `ValKind`.
pub mod kind {
    pub const NULL: i32 = 0;
    pub const INT: i32 = 1;
    pub const FIXED: i32 = 2;
    pub const BOOL: i32 = 3;
    pub const STR: i32 = 4;
    pub const LIST: i32 = 5;
    pub const OBJECT: i32 = 6;
    pub const FLOAT: i32 = 7;
}
