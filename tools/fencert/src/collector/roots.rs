//! Every root, in one place.
//!
//! | root | a young collection reads |
//! | --- | --- |
//! | GC frames, and the objects on the stack, in the arena or spilled that they reach | all |
//! | module-level variables, and the locals that the census has noted | all |
//! | states, component rows, pins | those that the barrier remembered |

use std::ffi::c_char;

use fence_abi::{GcFrame, HEADER_BYTES, Slice, TEXT, TypeKind};

use super::barrier;
use crate::global::Global;
use crate::header::{Header, References, flag, read_word, table};
use crate::heap::{Block, Heap, Use};
use crate::{arena, context, process, world};

/// What the locals held when they were last noted. A run can end where they cannot be read, so the census reads this.
pub static NOTED_LOCALS: Global<Vec<usize>> = Global::new(Vec::new());

/// Visits the roots that no barrier watches, and returns how many words it read through the locals.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn each_variable(heap: &mut Heap, mut visit: impl FnMut(usize)) -> usize {
    each_global(|_, reference| visit(reference));
    NOTED_LOCALS.with(|noted| noted.iter().copied().for_each(&mut visit));
    // SAFETY: the caller's promise.
    unsafe { each_local(heap, visit) }
}

/// Visits the references of the roots that the barrier watches.
pub fn each_watched(mut visit: impl FnMut(usize)) {
    // SAFETY: states and rows have headers.
    each_static_object(|object| unsafe { barrier::each_reference(object, &mut visit) });
    barrier::each_pin(visit);
}

/// Visits the states, and the rows that hold references.
pub fn each_static_object(mut visit: impl FnMut(usize)) {
    each_state(&mut visit);
    world::each_row(&mut |row, _| visit(row as usize));
}

pub fn each_state(mut visit: impl FnMut(usize)) {
    let program = process::program();
    // SAFETY: emit lists that many states.
    unsafe { table(program.states, program.state_count) }.iter().for_each(|&state| visit(state as usize));
}

/// Visits the name and value of each module-level variable that is a reference.
pub fn each_global(mut visit: impl FnMut(*const c_char, usize)) {
    let program = process::program();
    // SAFETY: emit lists that many variables, each with its type and address.
    unsafe {
        for global in table(program.globals, program.global_count) {
            if (*global.ty).kind.is_reference() {
                visit(global.name, read_word(global.address as usize));
            }
        }
    }
}

/// Visits the heap references that the running functions hold, directly or through objects that are not on the heap.
/// The spilled objects that they reach become the only survivors of their space. Returns how many words it read.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn each_local(heap: &mut Heap, mut visit: impl FnMut(usize)) -> usize {
    heap.forget_spill();
    let (stack, arena) = (process::stack(), arena::references());
    let (mut pending, mut visited, mut work) = (Vec::new(), Vec::new(), 0);
    // SAFETY: the caller's promise.
    unsafe { each_slot(|reference| pending.push(reference)) };
    while let Some(reference) = pending.pop() {
        work += 1;
        let object = match Block::of(reference) {
            Some(block) if block.page.used_for.get() == Use::Spill => {
                block.page.survivors.insert(block.index).then(|| block.start() + HEADER_BYTES)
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

/// Visits every slot of the shadow stack, innermost frame first.
unsafe fn each_slot(mut visit: impl FnMut(usize)) {
    let mut top = context::with(|context| context.top);
    while !top.is_null() {
        // SAFETY: emit unlinks a frame before its function returns.
        let GcFrame { previous, count } = unsafe { top.read() };
        // SAFETY: emit lays `count` references right after the header.
        unsafe { table(top.add(1).cast::<usize>(), count) }.iter().copied().for_each(&mut visit);
        top = previous;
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
        if (*ty.inner).kind.is_reference() {
            pending.extend_from_slice(table(slice.data.cast::<usize>(), slice.len as usize));
        }
    }
}
