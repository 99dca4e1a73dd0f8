//! Finds the DWARF sections of a 64-bit ELF file.

use super::bytes::Bytes;

const SHARED_OBJECT: u64 = 3;
const SECTION_HEADER_BYTES: u64 = 64;

/// A section that is missing is empty.
#[derive(Default)]
pub struct Sections<'a> {
    /// Its addresses count from where it is loaded.
    pub is_relocated: bool,
    pub info: Bytes<'a>,
    pub abbreviations: Bytes<'a>,
    pub lines: Bytes<'a>,
    pub ranges: Bytes<'a>,
    pub texts: Bytes<'a>,
}

impl<'a> Sections<'a> {
    pub fn of(file: &'a [u8]) -> Option<Self> {
        let file = Bytes(file);
        let field = |offset: u64, width: u64| file.from(offset)?.number(width);
        let (kind, table, count, of_names) = (field(16, 2)?, field(40, 8)?, field(60, 2)?, field(62, 2)?);
        let header = |index: u64| table + index * SECTION_HEADER_BYTES;
        let content = |index: u64| file.from(field(header(index) + 24, 8)?)?.take(field(header(index) + 32, 8)?);
        let (names, mut sections) =
            (content(of_names)?, Self { is_relocated: kind == SHARED_OBJECT, ..Self::default() });
        for index in 0..count {
            let section = match names.from(field(header(index), 4)?)?.text()? {
                name if name == b".debug_info" => &mut sections.info,
                name if name == b".debug_abbrev" => &mut sections.abbreviations,
                name if name == b".debug_line" => &mut sections.lines,
                name if name == b".debug_ranges" => &mut sections.ranges,
                name if name == b".debug_str" => &mut sections.texts,
                _ => continue,
            };
            *section = content(index)?;
        }
        Some(sections)
    }
}
