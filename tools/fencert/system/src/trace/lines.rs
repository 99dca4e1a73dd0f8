//! A unit's DWARF 4 line table, which is a program whose steps give the file and line of each address.

use super::bytes::Bytes;
use super::dwarf::ADDRESS_BYTES;

pub struct LineTable<'a> {
    instruction_bytes: u64,
    line_base: i8,
    line_range: u64,
    /// How many operands each standard opcode has, from opcode 1. The opcodes after those are special.
    operand_counts: &'a [u8],
    /// The folders, and then the files.
    names: Bytes<'a>,
    program: Bytes<'a>,
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    file: u64,
    line: u64,
}

impl<'a> LineTable<'a> {
    pub fn at(mut section: Bytes<'a>) -> Option<Self> {
        let mut program = section.counted(4)?.from(2)?;
        let mut header = program.counted(4)?;
        let &[instruction_bytes, _, _, line_base, line_range @ 1..=255, opcodes @ 1..=255] = header.take(6)?.0 else {
            return None;
        };
        let operand_counts = header.take(u64::from(opcodes) - 1)?.0;
        let (instruction_bytes, line_base, line_range) = (instruction_bytes.into(), line_base as i8, line_range.into());
        Some(Self { instruction_bytes, line_base, line_range, operand_counts, names: header, program })
    }

    /// A file's number and a line.
    pub fn place_of(&self, address: u64) -> Option<(u64, u64)> {
        const FIRST: Row = Row { address: 0, file: 1, line: 1 };
        let (mut program, mut row, mut before) = (self.program, FIRST, None::<Row>);
        let first_special = self.operand_counts.len() as u64 + 1;
        loop {
            let (mut advance, mut adds_row, mut ends_sequence) = (0, false, false);
            match program.number(1)? {
                special if special >= first_special => {
                    let step = special - first_special;
                    row.line = row.line.wrapping_add_signed(self.line_base.into()).wrapping_add(step % self.line_range);
                    (advance, adds_row) = (step / self.line_range, true);
                }
                0 => {
                    let length = program.unsigned()?;
                    let mut extended = program.take(length)?;
                    match extended.number(1)? {
                        1 => (adds_row, ends_sequence) = (true, true),
                        2 => row.address = extended.number(ADDRESS_BYTES)?,
                        _ => {}
                    }
                }
                1 => adds_row = true,
                2 => advance = program.unsigned()?,
                3 => row.line = row.line.wrapping_add(program.leb128(true)?),
                4 => row.file = program.unsigned()?,
                8 => advance = (255 - first_special) / self.line_range,
                9 => row.address += program.number(2)?,
                other => {
                    for _ in 0..*self.operand_counts.get(other as usize - 1)? {
                        program.unsigned()?;
                    }
                }
            }
            row.address += advance * self.instruction_bytes;
            if adds_row {
                if let Some(found) = before.filter(|before| (before.address..row.address).contains(&address)) {
                    return Some((found.file, found.line));
                }
                (before, row) = if ends_sequence { (None, FIRST) } else { (Some(row), row) };
            }
        }
    }

    /// The parts of a file's path, as messages show it. Files and folders count from 1, and folder 0 is the build's.
    pub fn path(&self, file: u64) -> Option<[&'a [u8]; 3]> {
        let (mut files, mut folders) = (self.names, self.names);
        while !files.text()?.is_empty() {}
        let (mut name, mut number, mut folder): (&[u8], _, &[u8]) = (b"", 0, b"");
        for _ in 0..file {
            (name, number, _, _) = (files.text()?, files.unsigned()?, files.unsigned()?, files.unsigned()?);
        }
        for _ in 0..number {
            folder = folders.text()?;
        }
        Some([folder, if folder.is_empty() || folder.ends_with(b"/") { b"" } else { b"/" }, name])
    }
}
