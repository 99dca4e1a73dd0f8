//! The fenced `ludic` blocks of a page. A block that does not parse is an illustration, and stays as it is.

use fence_syntax::{Dialect, File};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::{Edit, Kind, layout};

/// A block's code, without the marks of the quote or list that it is in.
#[derive(Default)]
struct Block {
    code: String,
    /// Where each piece starts in the code, and in the page.
    pieces: Vec<(usize, usize)>,
}

pub fn edits(page: &[u8]) -> Vec<Edit> {
    // Bytes that are not UTF-8 keep their length, so that the offsets are the page's own.
    let text: String =
        page.utf8_chunks().map(|run| run.valid().to_owned() + &"?".repeat(run.invalid().len())).collect();
    let unmarked = text.trim_start_matches('\u{feff}');
    let (mut edits, mut block) = (Vec::new(), None::<Block>);
    for (event, bytes) in Parser::new(unmarked).into_offset_iter() {
        match (event, &mut block) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                block = (info.split([' ', ',']).next() == Some("ludic")).then(Block::default);
            }
            (Event::Text(piece), Some(block)) if *piece == unmarked[bytes.clone()] => {
                block.pieces.push((block.code.len(), bytes.start + text.len() - unmarked.len()));
                block.code += &piece;
            }
            (Event::End(TagEnd::CodeBlock), _) => edits.extend(block.take().into_iter().flat_map(Block::edits)),
            // Part of a tab has been taken for the list's indent, so no edit could be placed.
            _ => block = None,
        }
    }
    edits
}

impl Block {
    fn edits(self) -> Vec<Edit> {
        let mut edits = crate::edits(self.code.as_bytes(), Kind::Source).unwrap_or_else(|_| self.edits_as_statements());
        for Edit { bytes, .. } in &mut edits {
            let (in_code, in_page) = self.pieces[self.pieces.partition_point(|piece| piece.0 <= bytes.start) - 1];
            *bytes = bytes.start - in_code + in_page..bytes.end - in_code + in_page;
        }
        edits
    }

    fn edits_as_statements(&self) -> Vec<Edit> {
        const HEAD: &str = "entry {\n";
        let source = format!("{HEAD}{}\n}}", self.code).into_bytes();
        let file = File::parse(&source, Dialect::Program);
        if !file.errors.is_empty() {
            return Vec::new();
        }
        let edits = layout::edits(&source, &file, HEAD.len()..HEAD.len() + self.code.len()).into_iter();
        edits
            .map(|Edit { bytes, text }| Edit { bytes: bytes.start - HEAD.len()..bytes.end - HEAD.len(), text })
            .collect()
    }
}
