//! Every root, in one place.
//!
//! | root | a young collection reads |
//! | --- | --- |
//! | GC frames, and the objects on the stack, in the arena or spilled that they reach | all |
//! | module-level variables, and the locals that the census has noted | all |
//! | states, component rows, pins | those that the barrier remembered |

use std::ffi::c_char;
use std::ops::Range;

use fence_abi::{GcFrame, HEADER_BYTES, Reference, Slice, TEXT, Type, TypeKind};
use fencert_system::global::Global;
use fencert_system::lent::table;
use fencert_system::process;

use super::changes::{self, Changes};
use crate::arena::Arena;
use crate::context::ContextCell;
use crate::header::{Header, References, flag, read_word};
use crate::heap::{Block, Heap};
use crate::journal::Journal;

/// The roots that the program's tables do not list.
pub struct Roots {
    /// What the locals held when they were last noted. A run can end where they cannot be read, so the census reads this.
    pub noted_locals: Global<Vec<usize>>,
    /// None until there is an entity.
    pub rows: Global<Option<&'static dyn Rows>>,
    /// In a worker's mutator, the part of the stack that the work's frames are in.
    pub(crate) work_stack: Global<Option<Range<usize>>>,
}

/// The components' rows, which a higher layer stores.
pub trait Rows {
    /// Visits every row that may hold references.
    fn each(&self, visit: &mut dyn FnMut(usize));
    /// The type of the component whose row starts at `address`.
    fn type_at(&self, address: *const u8) -> Option<&'static Type>;
}

/// All that a collection works on.
pub struct Memory<'a> {
    pub heap: &'a mut Heap,
    pub context: &'a ContextCell,
    pub arena: &'a Global<Arena>,
    pub roots: &'a Roots,
    pub journal: &'a Global<Journal>,
}

impl Roots {
    pub(crate) const fn new() -> Self {
        Self { noted_locals: Global::new(Vec::new()), rows: Global::new(None), work_stack: Global::new(None) }
    }

    /// Visits the references of the roots that the barrier watches.
    pub(super) fn each_watched(&self, changed: &Changes, mut visit: impl FnMut(usize)) {
        // SAFETY: states and rows have headers.
        self.each_static_object(|object| unsafe { changes::each_reference(object, &mut visit) });
        changed.each_pin(visit);
    }

    /// Visits the states, and the rows that hold references.
    pub(super) fn each_static_object(&self, mut visit: impl FnMut(usize)) {
        each_state(&mut visit);
        if let Some(rows) = self.rows.with(|rows| *rows) {
            rows.each(&mut visit);
        }
    }

    pub(crate) fn row_type(&self, address: *const u8) -> Option<&'static Type> {
        self.rows.with(|rows| *rows)?.type_at(address)
    }
}

fn programs() -> impl Iterator<Item = &'static fence_abi::Program> {
    [process::program()].into_iter().chain(process::modules())
}

pub fn each_state(mut visit: impl FnMut(usize)) {
    // SAFETY: emit lists that many states.
    let states = programs().flat_map(|program| unsafe { table(program.states, program.state_count) });
    states.for_each(|&state| visit(state as usize));
}

/// Visits the name and value of each module-level variable that is a reference.
pub fn each_global(mut visit: impl FnMut(*const c_char, usize)) {
    // SAFETY: emit lists that many variables, each with its type and address.
    unsafe {
        for global in programs().flat_map(|program| table(program.globals, program.global_count)) {
            if (*global.ty).kind.is_reference() {
                visit(global.name, read_word(global.address as usize));
            }
        }
    }
}

impl Memory<'_> {
    /// A copy for a rare call, so that the usual path need not put this one on the stack.
    #[inline(always)]
    pub fn again(&mut self) -> Memory<'_> {
        Memory { heap: self.heap, ..*self }
    }

    /// Visits the roots that no barrier watches, and returns how many words it read through the locals.
    ///
    /// # Safety
    /// The program is at a safepoint.
    pub unsafe fn each_variable(&mut self, mut visit: impl FnMut(usize)) -> usize {
        each_global(|_, reference| visit(reference));
        self.roots.noted_locals.with(|noted| noted.iter().copied().for_each(&mut visit));
        // SAFETY: the caller's promise.
        unsafe { self.each_local(visit) }
    }

    /// Visits the heap references that the running functions hold, directly or through objects that are not on the heap.
    /// The spilled objects that they reach become the only survivors of their space. Returns how many words it read.
    ///
    /// # Safety
    /// The program is at a safepoint.
    pub unsafe fn each_local(&mut self, mut visit: impl FnMut(usize)) -> usize {
        self.heap.forget_spill();
        let stack = self.roots.work_stack.with(|stack| stack.clone()).unwrap_or_else(process::stack);
        let arena = self.arena.with(|arena| arena.references(self.context));
        let (mut pending, mut visited, mut work) = (Vec::new(), Vec::new(), 0);
        // SAFETY: the caller's promise.
        unsafe { each_slot(self.context, |reference| pending.push(reference)) };
        while let Some(reference) = pending.pop() {
            work += 1;
            let object = match Block::of(reference) {
                Some(block) if block.page.used_for.get() == self.heap.spill.used_for => {
                    let (is_new, object) = (block.page.survivors.insert(block.index), block.start() + HEADER_BYTES);
                    // SAFETY: a spilled block that is in use is intact, and so is a record that lies in it.
                    match unsafe { reference != object && holds_records(object) } {
                        // SAFETY: as above.
                        true => unsafe { first_visit(reference) }.then(|| *visited.push_mut(reference)),
                        false => is_new.then_some(object),
                    }
                }
                Some(_) => {
                    visit(reference);
                    None
                }
                None if stack.contains(&reference) || arena.contains(&reference) => {
                    // SAFETY: a reference to the stack or the arena is to an object that is still in use.
                    unsafe { first_visit(reference) }.then(|| *visited.push_mut(reference))
                }
                None => None,
            };
            if let Some(object) = object {
                // SAFETY: as above, and a spilled object that is in use is intact too.
                unsafe { push_references(object, &mut pending) };
            }
        }
        for object in visited {
            // SAFETY: only a flag changes, back to what it was.
            unsafe { Header::of(object).without(flag::VISITED).write(object) };
        }
        work
    }
}

/// Visits every slot of the shadow stack, innermost frame first.
unsafe fn each_slot(context: &ContextCell, mut visit: impl FnMut(usize)) {
    let mut top = context.with(|context| context.top);
    while !top.is_null() {
        // SAFETY: emit unlinks a frame before its function returns.
        let GcFrame { previous, count } = unsafe { top.read() };
        // SAFETY: emit lays `count` references right after the header.
        unsafe { table(top.add(1).cast::<usize>(), count) }.iter().copied().for_each(&mut visit);
        top = previous;
    }
}

/// Whether a spilled object is the elements of a slice that holds its records in place.
unsafe fn holds_records(object: usize) -> bool {
    // SAFETY: the caller knows that it has a header or is a string, and a buffer's site has its slice's type.
    unsafe {
        let header = Header::of(object);
        !header.has(TEXT) && header.has(flag::BUFFER) && (*header.site().ty).inline_bytes().is_some()
    }
}

/// Flags an object on the stack or in the arena, and tells whether it has yet to be traced.
unsafe fn first_visit(object: usize) -> bool {
    // SAFETY: the caller knows that it has a header, or is a string.
    unsafe {
        let header = Header::of(object);
        let first = !header.has(TEXT | flag::VISITED);
        if first {
            header.with(flag::VISITED).write(object);
        }
        first
    }
}

/// Lists the references of an object that is not on the heap.
unsafe fn push_references(object: usize, pending: &mut Vec<usize>) {
    // SAFETY: the caller knows that the object is intact, and its header says which words are references.
    unsafe {
        let header = Header::of(object);
        let References::Fields(offsets @ [_, ..]) = header.references() else { return };
        pending.extend(offsets.iter().map(|&offset| read_word(object + offset as usize)).filter(|&word| word != 0));
        let ty = &*header.site().ty;
        if ty.kind != TypeKind::Slice {
            return;
        }
        let slice = (object as *const Slice).read();
        if Block::lasting(slice.buffer as usize).is_some() {
            return;
        }
        // A view's elements may be the first ones of another slice, which lie inside it and have no buffer.
        if Block::of(slice.data as usize).is_some() {
            pending.push(slice.data as usize);
        }
        if let Some(bytes) = ty.inline_bytes() {
            let is_flat = (*ty.inner).kind == TypeKind::Record && (*ty.inner).reference_count == 0;
            let traced = if is_flat { 0 } else { slice.len as usize };
            pending.extend((0..traced).map(|index| slice.data as usize + index * bytes + HEADER_BYTES));
        } else if (*ty.inner).kind.is_reference() {
            pending.extend(table(slice.data.cast::<Reference>(), slice.len as usize).iter().map(|element| element.0));
        }
    }
}
