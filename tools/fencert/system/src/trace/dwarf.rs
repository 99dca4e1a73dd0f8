//! Which functions an address is in, from the DWARF 4 that LLVM writes for Ludic.
//!
//! Every program links this, so it reads only what emit asks LLVM for. A general reader is many times the size.

use fence_abi::DEBUG_PRODUCER;

use super::bytes::Bytes;
use super::lines::LineTable;

const SUBPROGRAM: u64 = 0x2e;
const INLINED_SUBROUTINE: u64 = 0x1d;

pub const ADDRESS_BYTES: u64 = size_of::<usize>() as u64;
/// In a list of ranges, this comes before a new base.
const NEW_BASE: u64 = usize::MAX as u64;

/// A section that is missing is empty.
#[derive(Default)]
pub struct Sections<'a> {
    pub info: Bytes<'a>,
    pub abbreviations: Bytes<'a>,
    pub lines: Bytes<'a>,
    pub ranges: Bytes<'a>,
    pub texts: Bytes<'a>,
}

impl<'a> Sections<'a> {
    pub fn named(&mut self, name: &[u8]) -> Option<&mut Bytes<'a>> {
        Some(match name {
            name if name == b".debug_info" => &mut self.info,
            name if name == b".debug_abbrev" => &mut self.abbreviations,
            name if name == b".debug_line" => &mut self.lines,
            name if name == b".debug_ranges" => &mut self.ranges,
            name if name == b".debug_str" => &mut self.texts,
            _ => return None,
        })
    }
}

/// The attributes that matter here. Each is 0 if the entry lacks it.
#[derive(Clone, Copy, Default)]
struct Entry {
    tag: u64,
    name: u64,
    producer: u64,
    line_table: u64,
    low: u64,
    length: u64,
    ranges: Option<u64>,
    /// The entry that has the name of a function that has been inlined somewhere.
    origin: u64,
    artificial: u64,
    call_file: u64,
    call_line: u64,
}

struct Unit<'a> {
    /// From its length on, which is where references count from.
    whole: Bytes<'a>,
    /// By code, from 1: a tag, and then the name and form of each attribute.
    abbreviations: Vec<(u64, Bytes<'a>)>,
}

/// The text of each of the user's calls at `address`, the innermost first.
pub fn calls_at(sections: &Sections, address: u64) -> Option<Vec<Vec<u8>>> {
    let mut rest = sections.info;
    loop {
        let whole = rest;
        if let Some(calls) = calls_in_unit(sections, whole, rest.counted(4)?, address) {
            return Some(calls);
        }
    }
}

fn calls_in_unit(sections: &Sections, whole: Bytes, mut entries: Bytes, address: u64) -> Option<Vec<Vec<u8>>> {
    let (4, table, ADDRESS_BYTES) = (entries.number(2)?, entries.number(4)?, entries.number(1)?) else { return None };
    let unit = Unit { whole, abbreviations: abbreviations(sections.abbreviations.from(table)?)? };
    let root = unit.entry(&mut entries)?;
    let text = |offset: u64| sections.texts.from(offset)?.text();
    let covers = |entry: &Entry| entry.covers(address, root.low, sections.ranges);
    if !covers(&root)? || text(root.producer)? != DEBUG_PRODUCER.as_bytes() {
        return None;
    }
    // An entry comes before those inside it.
    let mut functions = Vec::new();
    while !entries.0.is_empty() {
        let entry = unit.entry(&mut entries)?;
        if matches!(entry.tag, SUBPROGRAM | INLINED_SUBROUTINE) && covers(&entry)? {
            functions.push(entry);
        }
    }
    let table = LineTable::at(sections.lines.from(root.line_table)?)?;
    let ((mut file, mut line), mut calls) = (table.place_of(address)?, Vec::new());
    while let Some(function) = functions.pop() {
        let named = if function.origin == 0 { function } else { unit.entry(&mut unit.whole.from(function.origin)?)? };
        // Line 0 marks a call from one version of a function to another, which the source does not have.
        if named.artificial == 0 && line != 0 {
            let ([folder, slash, name], line) = (table.path(file)?, format!(":{line})\n"));
            calls.push([b"  in ", text(named.name)?, b" (", folder, slash, name, line.as_bytes()].as_slice().concat());
        }
        (file, line) = (function.call_file, function.call_line);
    }
    Some(calls)
}

fn abbreviations(mut table: Bytes<'_>) -> Option<Vec<(u64, Bytes<'_>)>> {
    let mut all = Vec::new();
    while table.unsigned()? != 0 {
        let (tag, _has_children) = (table.unsigned()?, table.take(1)?);
        all.push((tag, table));
        while table.unsigned()? | table.unsigned()? != 0 {}
    }
    Some(all)
}

impl Unit<'_> {
    #[inline(never)]
    fn entry(&self, entries: &mut Bytes) -> Option<Entry> {
        // Code 0 ends a list of children.
        let Some(index) = entries.unsigned()?.checked_sub(1) else { return Some(Entry::default()) };
        let (tag, mut attributes) = *self.abbreviations.get(index as usize)?;
        let mut entry = Entry { tag, ..Entry::default() };
        while let (name @ 1.., form) = (attributes.unsigned()?, attributes.unsigned()?) {
            let value = value(form, entries)?;
            match name {
                0x03 => entry.name = value,
                0x10 => entry.line_table = value,
                0x11 => entry.low = value,
                0x12 => entry.length = value,
                0x25 => entry.producer = value,
                0x31 => entry.origin = value,
                0x34 => entry.artificial = value,
                0x55 => entry.ranges = Some(value),
                0x58 => entry.call_file = value,
                0x59 => entry.call_line = value,
                _ => {}
            }
        }
        Some(entry)
    }
}

/// Reads an attribute of this `DW_FORM`. A block counts as 0.
fn value(form: u64, from: &mut Bytes) -> Option<u64> {
    let block_bytes = match form {
        0x0b | 0x0c | 0x11 => return from.number(1),
        0x05 | 0x12 => return from.number(2),
        0x06 | 0x0e | 0x10 | 0x13 | 0x17 => return from.number(4),
        0x01 => return from.number(ADDRESS_BYTES),
        0x07 | 0x14 | 0x20 => return from.number(8),
        0x0d | 0x0f | 0x15 => return from.unsigned(),
        0x19 => return Some(1),
        0x0a => from.number(1),
        0x03 => from.number(2),
        0x04 => from.number(4),
        0x09 | 0x18 => from.unsigned(),
        _ => None,
    };
    from.take(block_bytes?).map(|_| 0)
}

impl Entry {
    /// `base` is the unit's lowest address.
    #[inline(never)]
    fn covers(&self, address: u64, mut base: u64, all_ranges: Bytes) -> Option<bool> {
        let Some(offset) = self.ranges else { return Some(address.wrapping_sub(self.low) < self.length) };
        let mut ranges = all_ranges.from(offset)?;
        loop {
            match (ranges.number(ADDRESS_BYTES)?, ranges.number(ADDRESS_BYTES)?) {
                (0, 0) => return Some(false),
                (NEW_BASE, new_base) => base = new_base,
                (from, to) if (from..to).contains(&address.wrapping_sub(base)) => return Some(true),
                _ => {}
            }
        }
    }
}
