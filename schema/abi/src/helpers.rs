//! The one table of the helpers that emitted code calls. The prelude declares the natives that it calls itself.

use std::ffi::c_char;

use crate::{Column, Origin, Program, Site, Slice, Stop, Type};

/// Expands `$then! { fn name(parameter: Type, ..) -> Type; .. }` over every helper, with this crate's names and
/// `c_char` in scope. Each is `unsafe extern "C"`. `heap` is 1 for `heap` placement, and 0 for `frame`.
#[macro_export]
macro_rules! with_helpers {
    ($then:ident) => {
        $then! {
            /// Runs the program on a stack of its own, and ends the process.
            fn fence_start(program: *const Program, argc: i32, argv: *const *const c_char) -> !;
            /// Called as a binary module is loaded, with the version of Fence that built it.
            fn fence_module_add(module: *const Program, version: *const c_char) -> ();
            /// Called as a sealed build is loaded. The cell gets its old code back at the next swap.
            fn fence_seal_cell(cell: *mut *mut u8, code: *mut u8) -> ();
            fn fence_stop(why: Stop, origin: *const Origin, line: u32, a: i64, b: i64) -> !;

            /// A `frame` block of `bytes`, a multiple of 8, when `Context::arena` has no room.
            fn fence_frame_block(bytes: usize) -> *mut u8;
            /// A `heap` block of `bytes`, when its pool has no room or it is too big for any.
            fn fence_heap_block(bytes: usize) -> *mut u8;
            /// Tries to give `pool`, which has fewer, `count` blocks in a row.
            fn fence_heap_row(pool: usize, count: usize) -> ();
            /// Puts the arena's cursor back to `mark`, from past `Context::arena_peak`.
            fn fence_arena_rewind(mark: *mut u8) -> ();
            fn fence_row_claim(column: *mut Column, entity: u32) -> ();
            /// Does the collection that `Context::poll` asks for.
            fn fence_safepoint() -> ();
            /// Follows a store into `slot` of a watched `parent`. Of the program's memory it touches only the header.
            fn fence_barrier(parent: *mut u8, slot: *mut *mut u8) -> ();
            /// Follows a store into a `parent` that may be raw memory, and so have no header. If it is, the stored
            /// object is pinned for good.
            fn fence_raw_barrier(parent: *mut u8, slot: *mut *mut u8) -> ();
            /// A lasting site with the type and kind of `made`, a site in the prelude, and the line of `at`.
            fn fence_blame(made: *const Site, at: *const Site) -> *const Site;
            /// A shallow, declared heap copy of a string, slice or record of `site`'s type; null for null.
            fn fence_keep(site: *const Site, object: *mut u8) -> *mut u8;
            /// Stops unless `pointer` is null, an object of `wanted`, or memory with no header that `raw` (0 or 1) allows.
            fn fence_check_cast(pointer: *mut u8, wanted: *const Type, raw: u32, origin: *const Origin, line: u32) -> ();

            /// A slice of `site`'s type, with `len` zeros. `len` is not negative.
            fn fence_list_new(heap: u32, site: *const Site, len: u32) -> *mut Slice;
            /// Makes room for one more element in a slice of `site`'s type: on the heap if the slice is `HEAP`, else in
            /// the arena. On the heap, capacity goes to 8, then doubles.
            fn fence_list_grow(list: *mut Slice, site: *const Site) -> ();
            /// Makes room for `more` elements in a slice that is not on the heap and has no view, if the arena has it.
            fn fence_list_reserve(list: *mut Slice, site: *const Site, more: u32) -> ();
            /// As `fence_list_grow`, but wherever the slice lives it takes the heap's steps, and leaves its old elements
            /// behind. So a view stops sharing at the same push in every build.
            fn fence_list_move(list: *mut Slice, site: *const Site) -> ();
            /// Precedes the dropping of a slice's elements from `len` on, so that the frame judge sees them go.
            fn fence_list_dropping(list: *mut Slice, len: u32) -> ();
            /// Gives a slice with no cap the `@max` of the field with this name.
            fn fence_cap_set(list: *mut Slice, field: *const c_char, most: u32) -> ();
            /// Each takes a capped slice. The first lifts the cap, and the second reports a length past it.
            fn fence_cap_clear(list: *mut Slice) -> ();
            fn fence_cap_check(list: *mut Slice) -> ();

            /// Each names a slice of the next batch, or null. A `stride` is the elements in a row that are each index's
            /// own, or 0. The second is for a slice whose records are written.
            fn fence_job_share(count: i32, slice: *const Slice, stride: i32, bytes: u32, writes: u32) -> ();
            fn fence_job_records(count: i32, slice: *const Slice, stride: i32) -> ();
            /// A stride that the program loaded, or one that refuses the batch if that is not positive.
            fn fence_job_stride(loaded: i32) -> i32;
            /// A field of an object, or null or 0 if that is null.
            fn fence_job_reference(object: *const u8, offset: u32) -> *const u8;
            fn fence_job_number(object: *const u8, offset: u32) -> i32;
            /// Runs the batch on every core and gives 0, or does nothing and gives `count`. `set_context` is a function that
            /// tells compiled code where the calling thread's `Context` is.
            fn fence_job_parallel(count: i32, code: *const u8, closure: *const u8, context: *const u8, set_context: *const u8) -> i32;
            /// Names an object that the next `Job.spawn` copies: the context, or a field of an earlier one.
            fn fence_job_part(parent: u32, offset: u32, bytes: u32, is_slice: u32) -> ();
            /// Lets the next `Job.spawn` run its work in the background.
            fn fence_job_offer(code: *const u8, closure: *const u8, context: *const u8, set_context: *const u8) -> ();

            /// Moves the draft that ends at `end` to where `bytes` more fit, and gives its end there.
            fn fence_draft_room(end: *mut u8, bytes: usize) -> *mut u8;
            /// A string that is a copy of the draft that ends at `end`.
            fn fence_draft_close(heap: u32, site: *const Site, end: *mut u8) -> *mut u8;
            /// `text` followed by the draft that ends at `end`, as a `frame` string. `room` is the length that `text` may
            /// grow to in place, or 0, and becomes that of the result.
            fn fence_draft_append(text: *mut u8, room: *mut usize, site: *const Site, end: *mut u8) -> *mut u8;
            /// `text` followed by the draft that ends at `end`, as an `OWNED_TEXT` string that will replace `old`.
            fn fence_draft_extend(heap: u32, site: *const Site, text: *mut u8, old: *const u8, end: *mut u8) -> *mut u8;
            /// The key that this template made of these strings and `int`s before, as a new `frame` string, or else null.
            /// `template` leads to a byte of its own, with a bit for each part that is a string.
            fn fence_key_recall(heap: u32, template: *const u8, first: i64, second: i64, third: i64) -> *mut u8;
            /// Follows the making of the key that the last such call did not have.
            fn fence_key_note(heap: u32, text: *mut u8) -> ();
            /// A `heap` copy of a managed string.
            fn fence_text_to_heap(site: *const Site, text: *const u8) -> *mut u8;
            /// The `heap` copy of a string that is `LATE_TEXT`.
            fn fence_text_promote(text: *const u8) -> *mut u8;
            /// A string that is a copy of zero-terminated bytes; null for null.
            fn fence_text_from_c(heap: u32, site: *const Site, bytes: *const c_char) -> *mut u8;
            /// The length of a string that may be raw memory, or the inside of another.
            fn fence_text_len(text: *const u8) -> u32;
            /// 1 if two strings that may be null or raw memory have the same content, else 0.
            fn fence_text_equal(a: *const u8, b: *const u8) -> u32;
            /// 1 if they are one address, or if one is a managed string and the other is text with that content.
            fn fence_pointer_equal(a: *const u8, b: *const u8) -> u32;
            /// Each writes a number's text, with `NUMBER_TEXT_BYTES` of room, and returns its end.
            fn fence_write_int(to: *mut u8, number: i32) -> *mut u8;
            fn fence_write_long(to: *mut u8, number: i64) -> *mut u8;
            fn fence_write_float(to: *mut u8, number: f32) -> *mut u8;
            fn fence_write_double(to: *mut u8, number: f64) -> *mut u8;
        }
    };
}

/// A helper's signature in LLVM's types, with `<WORD>` for an integer as wide as an address. The result of one that never returns is `None`.
pub struct Helper {
    pub name: &'static str,
    pub params: &'static [&'static str],
    pub result: Option<&'static str>,
}

/// A type that crosses between code and fencert.
pub trait Scalar {
    const LLVM: &'static str;
}

macro_rules! scalars {
    ($($llvm:literal: $($ty:ty),*;)*) => {$($(impl Scalar for $ty { const LLVM: &'static str = $llvm; })*)*};
}

scalars! { "void": (); "i32": i32, u32, Stop; "i64": i64; "<WORD>": usize; "float": f32; "double": f64; }

impl<T> Scalar for *const T {
    const LLVM: &'static str = "ptr";
}

impl<T> Scalar for *mut T {
    const LLVM: &'static str = "ptr";
}

/// Reads a result type off a function pointer, since `!` can be named nowhere else.
trait Returns {
    const RESULT: Option<&'static str>;
}

impl<T: Scalar> Returns for fn() -> T {
    const RESULT: Option<&'static str> = Some(T::LLVM);
}

impl Returns for fn() -> ! {
    const RESULT: Option<&'static str> = None;
}

macro_rules! table {
    ($($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),*) -> $result:ty;)*) => {
        pub const HELPERS: &[Helper] = &[$(Helper {
            name: stringify!($name),
            params: &[$(<$ty>::LLVM),*],
            result: <fn() -> $result as Returns>::RESULT,
        }),*];
    };
}

with_helpers!(table);
