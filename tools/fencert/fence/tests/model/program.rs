//! Stands in for compiled code: the tables that emit would write, and its way of making and changing objects.

use std::ptr;

use fence_abi::{GcFrame, HEADER_BYTES, Site, Slice, Type, TypeKind, WATCHED};
use fencert_memory::barrier::fence_barrier;
use fencert_memory::collection::collect_all;
use fencert_memory::header::Header;
use fencert_memory::heap::Block;
use fencert_memory::{allocate, list, mutator, text, types};
use fencert_system::lent::{self, table};
use fencert_system::process;

pub const LOCALS: usize = 4;
/// The references of a state, and then one module-level variable.
pub const ROOTS: usize = FIELDS.len() + 1;

/// A record's references. Its last word is its stamp.
const FIELDS: [u32; 3] = [0, 8, 16];
/// For a pool, for a medium class, and for a page of its own.
const RECORD_BYTES: [u32; 3] = [32, 12_000, 70_000];

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Of one of [`RECORD_BYTES`].
    Record(usize),
    /// That starts with so many nulls.
    List(u32),
    /// With so much padding.
    Text(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Heap,
    /// Unless it is full.
    Arena,
    Spill,
}

#[repr(C)]
struct Frame {
    header: GcFrame,
    slots: [usize; LOCALS],
}

/// Its methods take the addresses of live objects, each with the shape that it was made with.
pub struct Program {
    records: [&'static Type; RECORD_BYTES.len()],
    list: &'static Type,
    state: usize,
    global: *mut usize,
    frame: *mut Frame,
    /// What other tests have pinned.
    pub bytes_of_others: usize,
}

fn lasting<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

fn describe(kind: TypeKind, size: u32, references: &'static [u32], inner: *const Type) -> &'static Type {
    // SAFETY: a type is plain data, and the new one is never freed.
    unsafe {
        let blank = ptr::read(types::string_type());
        let (references, reference_count) = (references.as_ptr(), references.len() as u32);
        let ty = lasting(Type { kind, size, references, reference_count, inner, ..blank });
        (*ty).site.ty = ty;
        &*ty
    }
}

fn stamp_text(stamp: usize, padding: usize) -> String {
    format!("{stamp:padding$}")
}

impl Program {
    pub fn start() -> Self {
        extern "C" fn main() -> i32 {
            0
        }
        let records = RECORD_BYTES.map(|size| describe(TypeKind::Record, size, &FIELDS, ptr::null()));
        let list = describe(TypeKind::Slice, size_of::<Slice>() as u32, &[], records[0]);
        let state =
            lasting([ptr::from_ref::<Site>(&records[0].site) as u64 | WATCHED, 0, 0, 0, 0]) as usize + HEADER_BYTES;
        let global = lasting(0usize);
        let frame = lasting(Frame { header: GcFrame { previous: ptr::null(), count: LOCALS }, slots: [0; _] });
        let tables = lasting(fence_abi::Program {
            main,
            title: ptr::null(),
            states: lasting(state as *mut u8),
            state_count: 1,
            globals: lasting(fence_abi::Global { name: c"global".as_ptr(), ty: records[0], address: global.cast() }),
            global_count: 1,
            columns: ptr::null(),
            column_count: 0,
            lines: ptr::null(),
            line_count: 0,
            calls: ptr::null(),
            call_count: 0,
            bounds: ptr::null(),
            bound_count: 0,
            calls_frame_judge: 1,
            reads_frame_judge: 1,
            fence_mode: ptr::null(),
            fence_warm: ptr::null(),
            fence_census: ptr::null(),
            platform: None,
            after_frame: None,
        });
        // SAFETY: the tables are never freed.
        process::adopt(unsafe { &*tables }, 0..0);
        mutator().context.with(|context| context.top = frame.cast());
        mutator().roots.noted_locals.with(Vec::clear);
        // SAFETY: the roots are in place, and all are null.
        unsafe { collect_all() };
        Self { records, list, state, global, frame, bytes_of_others: allocate::bytes_in_use() }
    }

    pub fn set_local(&self, local: usize, value: usize) {
        // SAFETY: the frame is never freed.
        unsafe { (*self.frame).slots[local] = value };
    }

    pub fn set_root(&self, root: usize, value: usize) {
        if root < FIELDS.len() {
            self.store(self.state, Shape::Record(0), root, value);
        } else {
            // SAFETY: the variable is never freed.
            unsafe { self.global.write(value) };
        }
    }

    pub fn make(&self, shape: Shape, home: Home, stamp: usize) -> usize {
        let heap = u32::from(home == Home::Heap);
        // SAFETY: each site has the type that is asked for, and a new block has room for it.
        unsafe {
            match shape {
                Shape::List(len) => list::fence_list_new(heap, &self.list.site, len) as usize,
                Shape::Text(padding) => {
                    let text = stamp_text(stamp, padding);
                    text::copy_of(heap, &types::string_type().site, text.as_ptr(), text.len()) as usize
                }
                Shape::Record(size) => {
                    let (site, bytes) = (&self.records[size].site, HEADER_BYTES + RECORD_BYTES[size] as usize);
                    if let Some(pool) =
                        fence_abi::size_class(bytes).filter(|_| home == Home::Heap && stamp.is_multiple_of(5))
                    {
                        allocate::fence_heap_row(pool, 3);
                    }
                    let (block, header) = match home {
                        Home::Heap => (allocate::fence_heap_block(bytes), allocate::heap_header(site, 0)),
                        Home::Arena => (allocate::frame_block(bytes), Header(ptr::from_ref(site) as u64)),
                        Home::Spill => (allocate::fence_frame_block(bytes), Header(ptr::from_ref(site) as u64)),
                    };
                    block.cast::<[u64; 4]>().write([header.0, 0, 0, 0]);
                    block.add(bytes - 8).cast::<usize>().write(stamp);
                    block as usize + HEADER_BYTES
                }
            }
        }
    }

    /// A list has no stamp, and is known by its elements.
    pub fn is_stamped(&self, address: usize, shape: Shape, stamp: usize) -> bool {
        // SAFETY: the object has that shape, or was freed too early, which fails the test one way or another.
        unsafe {
            match shape {
                Shape::Record(size) => *((address + RECORD_BYTES[size] as usize - 8) as *const usize) == stamp,
                Shape::List(_) => ptr::eq(Header::of(address).site(), &self.list.site),
                Shape::Text(padding) => lent::bytes(address as *const u8) == stamp_text(stamp, padding).as_bytes(),
            }
        }
    }

    fn slice(address: usize) -> Slice {
        // SAFETY: only lists are passed.
        unsafe { (address as *const Slice).read() }
    }

    pub fn references(&self, address: usize, shape: Shape) -> &[usize] {
        let (first, count) = match shape {
            Shape::Record(_) => (address as *const usize, FIELDS.len()),
            Shape::List(_) => (Self::slice(address).data.cast_const().cast(), Self::slice(address).len as usize),
            Shape::Text(_) => return &[],
        };
        // SAFETY: the object has that shape.
        unsafe { table(first, count) }
    }

    /// The sizes of the object's block and of its elements', where those are on the heap.
    pub fn heap_bytes(&self, address: usize, shape: Shape) -> [usize; 2] {
        let buffer = if matches!(shape, Shape::List(_)) { Self::slice(address).buffer as usize } else { 0 };
        [address, buffer].map(|address| Block::lasting(address).map_or(0, Block::bytes))
    }

    pub fn store(&self, address: usize, shape: Shape, place: usize, value: usize) {
        let (parent, first) = match shape {
            Shape::List(_) => (Self::slice(address).buffer, Self::slice(address).data),
            _ => (address as *mut u8, address as *mut u8),
        };
        // SAFETY: the object has that many references, and `parent` holds them.
        unsafe {
            let slot = first.cast::<*mut u8>().add(place);
            slot.write(value as *mut u8);
            fence_barrier(parent, slot);
        }
    }

    /// Tells whether the list had to grow.
    pub fn push(&self, address: usize, value: usize) -> bool {
        let (list, Slice { len, capacity, .. }) = (address as *mut Slice, Self::slice(address));
        // SAFETY: it is a list, and has room before it gets longer.
        unsafe {
            if len >= capacity {
                list::fence_list_grow(list, &self.list.site);
            }
            (*list).len += 1;
        }
        self.store(address, Shape::List(0), len as usize, value);
        len >= capacity
    }
}
