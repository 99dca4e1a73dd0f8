//! The Ludic calls that led to a run-time error.
//!
//! Nothing is kept while the program runs. When it stops, the system gives the address of each call, and the
//! DWARF in the executable, or in a patch of `fence dev`, gives the calls at each, inlined ones included. A stripped
//! executable has none, and so no stack.

pub mod bytes;
pub mod dwarf;
mod fold;
mod lines;

use std::ops::Range;

use crate::os::calls::{self, Code};

/// One line for each call, the innermost first. Empty if `entry` is the only one, as the error's own line says that.
#[cold]
pub fn describe() -> Vec<u8> {
    let mut walk = Walk::default();
    calls::each(&mut |address| {
        let calls = walk.calls_at(address);
        walk.stack.extend_from_slice(&walk.inlined[calls]);
    });
    match walk.stack[..] {
        [only] if walk.calls[only as usize].starts_with(b"  in entry (") => Vec::new(),
        _ => fold::folded(&walk.stack, &walk.calls),
    }
}

#[derive(Default)]
struct Walk {
    /// The text of each different call.
    calls: Vec<Vec<u8>>,
    /// Indexes of `calls`, the innermost first.
    stack: Vec<u32>,
    /// The addresses met so far, in order, each with its calls as a range of `inlined`.
    addresses: Vec<(usize, Range<usize>)>,
    inlined: Vec<u32>,
    code: Code,
}

impl Walk {
    fn calls_at(&mut self, address: usize) -> Range<usize> {
        let place = self.addresses.partition_point(|(known, _)| *known < address);
        if self.addresses.get(place).is_none_or(|(known, _)| *known != address) {
            let first = self.inlined.len();
            for call in self.code.calls_at(address).unwrap_or_default() {
                let index = self.calls.iter().position(|known| *known == call).unwrap_or(self.calls.len());
                if index == self.calls.len() {
                    self.calls.push(call);
                }
                self.inlined.push(index as u32);
            }
            self.addresses.insert(place, (address, first..self.inlined.len()));
        }
        self.addresses[place].1.clone()
    }
}
