//! The calls that are under way, from the engine's stack trace, and the DWARF in the module's file.

use super::host;
use crate::trace::bytes::Bytes;
use crate::trace::dwarf::{self, Sections};

const OPENING_BYTES: u64 = 8;
const CUSTOM_SECTION: u64 = 0;
const CODE_SECTION: u64 = 10;

/// Visits the place of each call in the module's file, the innermost first.
pub fn each(visit: &mut dyn FnMut(usize)) {
    host::answer(host::call_stack()).as_chunks().0.iter().for_each(|&place| visit(usize::from_le_bytes(place)));
}

/// The module's file, once it has been asked for.
#[derive(Default)]
pub struct Code(Option<Vec<u8>>);

impl Code {
    pub fn calls_at(&mut self, place: usize) -> Option<Vec<Vec<u8>>> {
        let file = self.0.get_or_insert_with(|| host::answer(host::module_file()));
        let (mut rest, mut sections, mut code_start) = (Bytes(file).from(OPENING_BYTES)?, Sections::default(), 0);
        while let Some(kind) = rest.number(1) {
            let bytes = rest.unsigned()?;
            let (start, mut content) = (file.len() - rest.0.len(), rest.take(bytes)?);
            if kind == CODE_SECTION {
                code_start = start;
            } else if kind == CUSTOM_SECTION {
                let name_bytes = content.unsigned()?;
                if let Some(section) = sections.named(content.take(name_bytes)?.0) {
                    *section = content;
                }
            }
        }
        dwarf::calls_at(&sections, place.checked_sub(code_start)? as u64)
    }
}
