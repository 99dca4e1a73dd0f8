//! Where each allocation of the open files lives, and what grows without bound.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fence_parse::Goal;
use fence_schema::ast::Ast;
use fence_schema::container::Content;
use fence_schema::frames::Frames;
use fence_schema::meter::Meter;
use fence_schema::placement::Placements;
use fence_views::editor::{self, Row};

use crate::diagnostics::Problem;
use crate::programs::Entry;
use crate::snapshot::{Compiled, Snapshot};
use crate::text::{Drift, Text};
use crate::uri;

pub struct Placed {
    /// By real path.
    files: BTreeMap<PathBuf, (Arc<Text>, Vec<Site>)>,
    pub problems: Vec<Problem>,
}

pub struct Site {
    /// Those of its first word.
    bytes: Range<usize>,
    /// `stack`, or `stack, heap` where callers choose differently.
    pub label: String,
    /// The chain of reasons for each placement, in Markdown.
    pub reasons: String,
}

/// None if the program has an error, or if the work `is_outdated` before it is done.
pub fn place(snapshot: &Snapshot, entry: &Entry, is_outdated: impl Fn() -> bool) -> Option<Placed> {
    let Compiled { outcome, texts } = snapshot.compile(entry, Goal::Program);
    let (options, meter) = (&outcome.summary.options, &mut Meter::default());
    let parsed = outcome.program.as_ref().filter(|_| !is_outdated())?.to_section();
    let ast = parsed.in_place::<Ast>()?;
    let planned = fence_escape::place_only(ast, options, meter);
    let placements = planned.in_place::<Placements>().filter(|_| !is_outdated())?;
    let report = fence_frame::analyse(ast, placements, meter);
    let framed = report.to_section();
    let frames = framed.in_place::<Frames>()?;

    let buffer_of = |shown: &str| {
        let text = texts.get(Path::new(shown))?;
        snapshot.buffers.iter().find(|(_, buffer)| Arc::ptr_eq(buffer, text))
    };
    let mut files = BTreeMap::new();
    let mut rows = editor::rows(ast, placements, frames, |file| buffer_of(file).is_some());
    rows.retain(|row| row.placement != "static");
    for rows in rows.chunk_by(|a, b| (a.file, a.line, a.col) == (b.file, b.line, b.col)) {
        let (path, text) = buffer_of(rows[0].file)?;
        let words = ["stack", "frame", "heap"].into_iter().filter(|&word| rows.iter().any(|row| row.placement == word));
        files.entry(path.clone()).or_insert_with(|| (text.clone(), Vec::new())).1.push(Site {
            bytes: text.run_from(text.byte_at(rows[0].line, rows[0].col)),
            label: Vec::from_iter(words).join(", "),
            reasons: Vec::from_iter(rows.iter().map(explain)).join("\n\n"),
        });
    }

    let problem = |diagnostic| Problem::new(&diagnostic, &texts, &entry.path);
    let mut problems: Vec<_> = editor::growths(ast, placements, frames).into_iter().map(problem).collect();
    problems.iter_mut().for_each(|growth| growth.json["code"] = "fgrow".into());
    if options.arena_strict {
        problems.extend(fence_frame::refuse_keeps(ast, &report).err().into_iter().flatten().map(problem));
    }
    Some(Placed { files, problems })
}

fn explain(Row { function, kind, placement, keep, owner, why, file, .. }: &Row) -> String {
    let owner = owner.map(|owner| format!(" in `{owner}`")).unwrap_or_default();
    let mut text = format!("**{placement}**, {keep}{owner}: `{kind}` in `{function}`\n");
    for reason in why {
        let (path, line) = (Path::new(reason.file), reason.line);
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace('`', "'");
        let place = if reason.file == *file {
            format!("line {line}")
        } else {
            format!("[`{name}:{line}`]({}#L{line})", uri::of(path))
        };
        text += &format!("\n- {} ({place})", reason.what);
    }
    text
}

impl Placed {
    /// The sites of a file that have not been edited since, with their bytes in its buffer.
    pub fn sites<'a>(&'a self, file: &Path, buffer: &Text) -> Vec<(Range<usize>, &'a Site)> {
        let Some((text, sites)) = self.files.get(file) else { return Vec::new() };
        let drift = Drift::between(text, buffer);
        sites.iter().filter_map(|site| Some((drift.forward(site.bytes.clone())?, site))).collect()
    }
}
