//! Makes a tree of what is read, out of objects like those of a sample that the prelude has made.

use fence_abi::{Site, TEXT_SLACK};
use fencert_memory::likeness::{Likeness, ListLikeness};
use fencert_memory::object;
use fencert_memory::reference::Reference;

use super::node::{Val, ValDetail, kind};
use super::read::{self, Listener, Span};

pub struct Builder<'a> {
    text: &'a [u8],
    nodes: Likeness,
    details: Likeness,
    items: ListLikeness,
    key_lists: ListLikeness,
    strings: Likeness,
    key_strings: Likeness,
    digits: Likeness,
    /// By number, from 1. The first is null, for a value that has no key.
    keys: Vec<*const u8>,
    /// Each open container, and then its children so far, with their keys.
    waiting: Vec<(*mut Val, *const u8)>,
    /// Where the children of the innermost open container start, or 0. Its `bits` hold the same for the next one out.
    start: u32,
    most_keys: usize,
}

impl<'a> Builder<'a> {
    /// # Safety
    /// The sample is new. It has a text, an item that is itself, a key, and a detail with digits.
    pub unsafe fn new(at: &Site, text: &'a [u8], sample: *const Val) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let own = &*sample;
            let (string, items, keys, detail) = (own.text.get(), own.items.get(), own.keys.get(), own.detail.get());
            Self {
                text,
                nodes: Likeness::of(sample),
                details: Likeness::of(detail),
                items: ListLikeness::of(items),
                key_lists: ListLikeness::of(keys),
                strings: Likeness::of_text(string, at),
                key_strings: Likeness::of_text((*keys).data.cast::<*const u8>().read(), at),
                digits: Likeness::of_text((*detail).digits.get(), at),
                keys: vec![std::ptr::null()],
                waiting: Vec::with_capacity(32),
                start: 0,
                most_keys: 0,
            }
        }
    }

    /// Makes the sample the root of all that was read, and gives the most keys that an object has.
    ///
    /// # Safety
    /// It is the sample that `new` was given.
    pub unsafe fn finish(mut self, sample: *mut Val) -> usize {
        while self.start > 0 {
            self.close();
        }
        // SAFETY: the root's references are like the sample's own, and each slot is one of those.
        unsafe {
            sample.write(self.waiting.first().map_or_else(Val::default, |(root, _)| root.read()));
            let first = &raw mut (*sample).text;
            (0..4).for_each(|reference| object::stored(sample.cast(), first.add(reference).cast()));
        }
        self.most_keys
    }

    #[inline(always)]
    fn add(&mut self, key: u32, fields: Val) {
        // SAFETY: it is the sample's type.
        self.waiting.push((unsafe { self.nodes.record(fields) }, self.keys[key as usize]));
    }

    #[inline(always)]
    fn string(&self, like: Likeness, Span { from, to, has_escapes }: Span) -> *const u8 {
        #[inline(never)]
        fn unescaped(like: Likeness, inside: &[u8]) -> *const u8 {
            crate::passing::begin(|out| {
                read::unescape(inside, out);
                let len = memchr::memchr(0, out).unwrap_or(out.len());
                out.extend([0; TEXT_SLACK]);
                like.text(out, len)
            })
        }
        if has_escapes { unescaped(like, &self.text[from..to]) } else { like.text(&self.text[from..], to - from) }
    }

    fn add_detail(&mut self, detail: ValDetail) {
        if let Some(&(number, _)) = self.waiting.last() {
            // SAFETY: the node is a new one, and the detail has the type of the sample's.
            unsafe { (*number).detail = Reference::to(self.details.record(detail)) }
        }
    }
}

impl Listener for Builder<'_> {
    fn key(&mut self, span: Span) {
        self.keys.push(self.string(self.key_strings, span));
    }

    #[inline(always)]
    fn scalar(&mut self, key: u32, kind: i32, bits: i32) {
        self.add(key, Val { kind, bits, ..Val::default() });
    }

    #[inline(always)]
    fn text(&mut self, key: u32, span: Span) {
        self.add(key, Val { kind: kind::STR, text: Reference::to(self.string(self.strings, span)), ..Val::default() });
    }

    fn digits(&mut self, span: Span) {
        self.add_detail(ValDetail { digits: Reference::to(self.string(self.digits, span)), ..ValDetail::default() });
    }

    fn exact(&mut self, exact: f64) {
        self.add_detail(ValDetail { exact, ..ValDetail::default() });
    }

    #[inline(always)]
    fn open(&mut self, key: u32, kind: i32) {
        self.scalar(key, kind, self.start as i32);
        self.start = self.waiting.len() as u32;
    }

    #[inline(always)]
    fn close(&mut self) -> i32 {
        let start = self.start as usize;
        let Some([(parent, _), children @ ..]) = self.waiting.get(start.wrapping_sub(1)..) else { return kind::NULL };
        // SAFETY: the parent is a new node, and its children and their keys are like the sample's.
        unsafe {
            let parent = &mut **parent;
            self.start = std::mem::take(&mut parent.bits) as u32;
            parent.items =
                Reference::to(self.items.holding(children.iter().map(|&(child, _)| child.cast_const().cast())));
            if parent.kind == kind::OBJECT {
                parent.keys = Reference::to(self.key_lists.holding(children.iter().map(|&(_, key)| key)));
                self.most_keys = self.most_keys.max(children.len());
            }
        }
        self.waiting.truncate(start);
        // SAFETY: each that waits is a new node.
        self.waiting
            .get((self.start as usize).wrapping_sub(1))
            .map_or(kind::NULL, |&(outer, _)| unsafe { (*outer).kind })
    }
}
