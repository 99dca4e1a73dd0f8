//! What the language server shows of an analysis that it has made itself.

use fence_schema::ast::Ast;
use fence_schema::diagnostic::Diagnostic;
use fence_schema::frames::{Finding, FindingKind, Frames};
use fence_schema::placement::Placements;
use fence_schema::table::Id;

use crate::Analysis;
pub use crate::reasons::Row;

/// The rows of `fence explain` for the files with these paths, in order of place.
pub fn rows<'a>(
    ast: &'a Ast,
    placements: &'a Placements,
    frames: &'a Frames,
    wanted: impl Fn(&str) -> bool,
) -> Vec<Row<'a>> {
    let files = Vec::from_iter(ast.files.iter().map(|(_, file)| wanted(&file.path)));
    Analysis { ast, plan: &placements.built, frames }.rows(|span| files[span.file().index()])
}

/// A warning for each `fgrow`.
pub fn growths(ast: &Ast, placements: &Placements, frames: &Frames) -> Vec<Diagnostic> {
    let analysis = Analysis { ast, plan: &placements.built, frames };
    let warn = |finding: &Finding| {
        let message = format!("{} ({})", analysis.message(finding), frames.chain_text(ast, finding));
        Diagnostic::warning(ast.locate(finding.span), message)
    };
    frames.of_kind(FindingKind::Grow).iter().map(warn).collect()
}
