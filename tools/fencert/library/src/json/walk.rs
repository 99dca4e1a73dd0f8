//! Walks a tree of the prelude's `Val`s, to write its text. Depth costs no stack.

use fence_abi::{Site, TEXT_SLACK};
use fencert_memory::reference::Reference;
use fencert_system::lent;
use fencert_system::stop;

use super::node::{Val, kind::*};
use super::write::{self, Pen};

/// A cycle goes on past any depth, so none is looked for down to this one.
const USUAL_DEPTH: usize = 16;

/// The children of a container that are still to be written.
#[derive(Clone, Copy)]
struct Rest {
    item: *const Reference<Val>,
    end: *const Reference<Val>,
    /// Null in a list.
    key: *const Reference<u8>,
}

/// Each value is written with a comma after it, and the last in a container gives way to the closing mark.
///
/// # Safety
/// `root` is a `Val` or null. If `HAS_SLACK`, every string is a managed one.
#[inline(never)]
pub unsafe fn write<const HAS_SLACK: bool>(site: &Site, root: *const Val, out: &mut Vec<u8>) {
    let (mut pen, mut open) = (Pen::new(out), Vec::<(*const Val, Rest)>::new());
    let root = Reference::to(root);
    let mut rest = Rest { item: &root, end: (&raw const root).wrapping_add(1), key: std::ptr::null() };
    // SAFETY: the caller's promise covers all that the root leads to, and `children` finds a key for each item.
    unsafe {
        loop {
            if rest.item == rest.end {
                pen.drop_comma();
                let Some((_, outer)) = open.pop() else { return pen.finish() };
                pen.word(if rest.key.is_null() { b"]," } else { b"}," });
                rest = outer;
                continue;
            }
            if !rest.key.is_null() {
                quote(&mut pen, required(site, rest.key.read().get()), HAS_SLACK, b':');
                rest.key = rest.key.add(1);
            }
            let node = &*required(site, rest.item.read().get());
            rest.item = rest.item.add(1);
            match node.kind {
                INT if node.detail.get().is_null() => pen.int(node.bits),
                STR if node.text.get().is_null() => pen.word(b"\"\","),
                STR => quote(&mut pen, node.text.get(), HAS_SLACK, b','),
                LIST | OBJECT => {
                    open.push((node, rest));
                    // Floyd's test: a path that goes round a cycle comes to the node that it met at half its depth.
                    if open.len() > USUAL_DEPTH && std::ptr::eq(open[open.len() / 2 - 1].0, node) {
                        stop::at(site, "Json.encode cannot write a value that holds itself");
                    }
                    rest = children(site, node);
                    pen.word(if node.kind == LIST { b"[" } else { b"{" });
                    if rest.item == rest.end {
                        pen.word(b",");
                    }
                }
                BOOL if node.bits != 0 => pen.word(b"true,"),
                BOOL => pen.word(b"false,"),
                INT | FIXED | FLOAT => {
                    pen.apart(|out| number(node, out));
                    pen.word(b",");
                }
                _ => pen.word(b"null,"),
            }
        }
    }
}

#[inline(always)]
fn required<T>(site: &Site, reference: *const T) -> *const T {
    if reference.is_null() { stop::null_reference(site) } else { reference }
}

/// # Safety
/// The node is the program's.
#[inline(always)]
unsafe fn children(site: &Site, node: &Val) -> Rest {
    // SAFETY: the caller's promise.
    unsafe {
        let (items, mut key) = (&*required(site, node.items.get()), std::ptr::null());
        if node.kind == OBJECT {
            let keys = &*required(site, node.keys.get());
            if keys.len < items.len {
                stop::at(site, format_args!("index out of range: {0}, len {0}", keys.len));
            }
            key = if keys.data.is_null() { std::ptr::dangling() } else { keys.data.cast_const().cast() };
        }
        let item = items.data.cast::<Reference<Val>>();
        Rest { item, end: item.wrapping_add(items.len as usize), key }
    }
}

/// # Safety
/// `text` is a string, and a managed one if `has_slack`.
#[inline(always)]
unsafe fn quote(pen: &mut Pen, text: *const u8, has_slack: bool, after: u8) {
    // SAFETY: the caller's promise. A managed string has its length before it.
    let (len, readable) = unsafe {
        let len = if has_slack { text.cast::<u32>().sub(1).read() as usize } else { lent::bytes(text).len() };
        (len, std::slice::from_raw_parts(text, len + if has_slack { TEXT_SLACK } else { 0 }))
    };
    pen.quoted(readable, len, after);
}

/// # Safety
/// The node is the program's.
#[inline(never)]
unsafe fn number(node: &Val, out: &mut Vec<u8>) {
    // SAFETY: the caller's promise.
    match unsafe { node.detail.get().as_ref() } {
        Some(written) if !written.digits.get().is_null() => {
            // SAFETY: as above.
            out.extend_from_slice(unsafe { lent::bytes(written.digits.get()) })
        }
        Some(written) => out.extend_from_slice(zmij::Buffer::new().format(written.exact).as_bytes()),
        None if node.kind == FIXED => write::fixed(node.bits, out),
        None => write::float(f32::from_bits(node.bits as u32), out),
    }
}
