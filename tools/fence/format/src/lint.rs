//! The manifest's `lint` lines, and the places where a file breaks them.

use std::path::{Path, PathBuf};

use fence_project::directives;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::{Construct, File, LexemeKind, Tok};
use serde::Serialize;

pub const RULES: [&str; 5] = [ONE_STATEMENT, FILE_LINES, FUNCTION_LINES, COMMENT_LINES, HEADER_LINES];
const ONE_STATEMENT: &str = "one_statement";
const FILE_LINES: &str = "max_file_lines";
const FUNCTION_LINES: &str = "max_function_lines";
const COMMENT_LINES: &str = "max_comment_lines";
const HEADER_LINES: &str = "max_header_lines";

#[derive(Default)]
pub struct Rules {
    one_statement: bool,
    file_lines: Option<usize>,
    function_lines: Option<usize>,
    comment_lines: Option<usize>,
    header_lines: Option<usize>,
    /// From the manifest's folder, as `baseline` is. With none, the rules hold for all of the project.
    pub paths: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Violation {
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub col: Option<usize>,
    pub rule: &'static str,
    pub message: String,
}

impl Rules {
    pub fn parse(manifest: &Path, bytes: &[u8]) -> Result<Self, Box<Diagnostic>> {
        let mut rules = Self::default();
        for line in directives(manifest, bytes)? {
            let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
            let ["lint", words @ ..] = &words[..] else { continue };
            let limit = words.get(1).and_then(|word| word.parse().ok());
            match *words {
                _ if let Some(fault) = line.fault => return Err(fault.into()),
                [ONE_STATEMENT] => rules.one_statement = true,
                [FILE_LINES, _] if limit.is_some() => rules.file_lines = limit,
                [FUNCTION_LINES, _] if limit.is_some() => rules.function_lines = limit,
                [COMMENT_LINES, _] if limit.is_some() => rules.comment_lines = limit,
                [HEADER_LINES, _] if limit.is_some() => rules.header_lines = limit,
                ["paths", _, ..] => rules.paths.extend(words[1..].iter().map(PathBuf::from)),
                ["baseline", file] => rules.baseline = Some(file.into()),
                _ => {
                    let limits = RULES[1..].join(" N`, `");
                    let help = format!("after `lint` write `{ONE_STATEMENT}`, `{limits} N`, `paths` or `baseline`");
                    return Err(Diagnostic::error(line.at, "this `lint` line is not understood").help(help).into());
                }
            }
        }
        Ok(rules)
    }

    /// `file` is a path from the manifest's folder.
    pub fn cover(&self, file: &Path) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| file.starts_with(path.strip_prefix(".").unwrap_or(path)))
    }

    /// In order of place.
    pub fn violations(&self, source: &[u8], file: &File) -> Vec<Violation> {
        let mut findings = Findings::new(source);
        let lines = source.split_inclusive(|&byte| byte == b'\n').count();
        if let Some(message) = too_long("this file", lines, self.file_lines) {
            findings.all.push(Violation { line: 1, col: None, rule: FILE_LINES, message });
        }
        if self.one_statement {
            findings.second_statements(file);
        }
        findings.long_functions(file, self.function_lines);
        findings.long_comments(file, self);
        findings.all.sort_by_key(|one| (one.line, one.col));
        findings.all
    }
}

fn too_long(what: &str, lines: usize, limit: Option<usize>) -> Option<String> {
    limit.filter(|&limit| lines > limit).map(|limit| format!("{what} has {lines} lines, and the limit is {limit}"))
}

struct Findings<'a> {
    source: &'a [u8],
    line_starts: Vec<usize>,
    all: Vec<Violation>,
}

impl<'a> Findings<'a> {
    fn new(source: &'a [u8]) -> Self {
        let later = source.iter().zip(1..).filter(|&(&byte, _)| byte == b'\n').map(|(_, after)| after);
        let first = if source.starts_with("\u{feff}".as_bytes()) { '\u{feff}'.len_utf8() } else { 0 };
        Self { source, line_starts: [first].into_iter().chain(later).collect(), all: Vec::new() }
    }

    fn line(&self, byte: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= byte)
    }

    fn line_before(&self, byte: usize) -> &'a [u8] {
        &self.source[self.line_starts[self.line(byte) - 1]..byte]
    }

    fn add(&mut self, byte: usize, rule: &'static str, message: Option<String>) {
        let (line, col) = (self.line(byte), Some(String::from_utf8_lossy(self.line_before(byte)).chars().count() + 1));
        self.all.extend(message.map(|message| Violation { line, col, rule, message }));
    }

    /// One for each line on which a statement follows a `;`.
    fn second_statements(&mut self, file: &File) {
        let statements = file.extents.iter().filter(|extent| matches!(extent.construct, Construct::Statement));
        let mut starts: Vec<usize> = statements.map(|extent| extent.bytes.start).collect();
        starts.retain(|&start| self.line_before(start).trim_ascii_end().ends_with(b";"));
        starts.sort_unstable();
        starts.dedup_by_key(|start| self.line(*start));
        starts.into_iter().for_each(|start| self.add(start, ONE_STATEMENT, Some("two statements on one line".into())));
    }

    /// Any declaration that ends in a block of statements counts, from the end of its attributes.
    fn long_functions(&mut self, file: &File, limit: Option<usize>) {
        for (at, pair) in file.extents.windows(2).enumerate() {
            let (Construct::Block, Construct::Declaration) = (pair[0].construct, pair[1].construct) else { continue };
            let (mut start, end) = (pair[1].bytes.start, pair[1].bytes.end);
            let inner = file.extents[..at].iter().rev().take_while(|extent| extent.bytes.start >= pair[1].bytes.start);
            for extent in inner.collect::<Vec<_>>().into_iter().rev() {
                if matches!(extent.construct, Construct::Attribute) && extent.bytes.start == start {
                    start = end - self.source[extent.bytes.end..end].trim_ascii_start().len();
                }
            }
            self.add(
                start,
                FUNCTION_LINES,
                too_long("this function", self.line(end - 1) - self.line(start) + 1, limit),
            );
        }
    }

    fn long_comments(&mut self, file: &File, rules: &Rules) {
        let is_code = |kind| matches!(kind, LexemeKind::Token(tok, _) if tok != Tok::Line);
        let opening = file.lexemes.iter().find(|one| one.kind == LexemeKind::Comment || is_code(one.kind));
        let comments = file.lexemes.iter().filter(|one| one.kind == LexemeKind::Comment).map(|one| one.bytes.start);
        let alone = comments.filter(|&start| self.line_before(start).trim_ascii().is_empty());
        let lines: Vec<(usize, usize)> = alone.map(|start| (self.line(start), start)).collect();
        for run in lines.chunk_by(|above, below| above.0 + 1 == below.0) {
            let start = run[0].1;
            match rules.header_lines.filter(|_| opening.is_some_and(|first| first.bytes.start == start)) {
                None => self.add(start, COMMENT_LINES, too_long("this comment", run.len(), rules.comment_lines)),
                limit => self.add(start, HEADER_LINES, too_long("this file's opening comment", run.len(), limit)),
            }
        }
    }
}
