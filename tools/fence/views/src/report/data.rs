//! What the page's script is given.

use fence_schema::ast::{FuncId, Span};
use fence_schema::frames::{Finding, Reach, Store, What};
use fence_schema::table::Id;
use indexmap::IndexSet;
use serde::Serialize;

use super::recording::{Culprit, Frame, GrowthVerdict, Recording};
use super::slow::Slow;
use crate::Analysis;
use crate::reasons::Row;

#[derive(Serialize)]
pub struct Data<'a> {
    program: &'a str,
    files: Vec<Source<'a>>,
    sites: Vec<Row<'a>>,
    /// Each comes after its parent.
    tree: Vec<Branch<'a>>,
    findings: Vec<Entry<'a>>,
    run: Option<Run<'a>>,
    slow: Option<&'a Slow<'a>>,
}

#[derive(Serialize)]
struct Source<'a> {
    path: &'a str,
    /// None if the file cannot be read.
    text: Option<String>,
}

#[derive(Serialize)]
struct FileLine<'a> {
    file: &'a str,
    line: u32,
}

/// A function of the user's that frames reach.
#[derive(Serialize)]
struct Branch<'a> {
    name: &'a str,
    closure: bool,
    #[serde(flatten)]
    at: FileLine<'a>,
    parent: Option<usize>,
    /// Where the parent reaches it.
    from: Option<FileLine<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    kind: &'static str,
    #[serde(flatten)]
    at: FileLine<'a>,
    function: &'a str,
    message: String,
    branch: Option<usize>,
    store: Option<FileLine<'a>>,
}

/// A recording, in a column for each chart.
#[derive(Serialize)]
struct Run<'a> {
    mode: &'a str,
    exit: Option<i32>,
    growth: Option<&'a GrowthVerdict>,
    first: u64,
    time: Vec<u64>,
    arena: Vec<u64>,
    heap: Vec<u64>,
    held: Vec<Option<u64>>,
    pause: Vec<u64>,
    entities: Vec<u64>,
    judged: Vec<u8>,
    bad: Vec<BadFrame>,
    culprits: Vec<&'a Culprit>,
}

#[derive(Serialize)]
struct BadFrame {
    /// Its place in the columns.
    index: usize,
    kept: i64,
    /// Each culprit's number and bytes.
    sites: Vec<(usize, i64)>,
}

impl<'a> Data<'a> {
    pub fn new(analysis: Analysis<'a>, recording: Option<&'a Recording>, slow: Option<&'a Slow<'a>>) -> Self {
        let Analysis { ast, frames, .. } = analysis;
        let read = |path: &str| {
            std::fs::read(path).ok().map(|text| String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').into())
        };
        let files = ast.files.rows.iter().filter(|file| !file.prelude);
        let tree = Tree::new(analysis);
        Self {
            program: ast.name(ast.name),
            files: files.map(|file| Source { path: &file.path, text: read(&file.path) }).collect(),
            sites: analysis.rows(|_| true),
            findings: frames.findings.iter().map(|finding| tree.entry(finding)).collect(),
            tree: tree.branches,
            run: recording.map(Run::new),
            slow,
        }
    }
}

/// The shortest chains from the roots, without the functions that the user did not write.
struct Tree<'a> {
    analysis: Analysis<'a>,
    branches: Vec<Branch<'a>>,
    /// For each function that has been placed, its branch, or else the nearest one above it.
    placed: Vec<Option<Option<usize>>>,
}

impl<'a> Tree<'a> {
    fn new(analysis: Analysis<'a>) -> Self {
        let Analysis { ast, frames, .. } = analysis;
        let mut tree = Self { analysis, branches: Vec::new(), placed: vec![None; ast.funcs.len()] };
        let caller =
            |&func: &FuncId| if let Reach::From { caller, .. } = frames.reach[func] { Some(caller) } else { None };
        for func in ast.funcs.ids().filter(|&func| frames.reach[func] != Reach::Outside) {
            let above =
                std::iter::successors(Some(func), caller).take_while(|func| tree.placed[func.index()].is_none());
            Vec::from_iter(above).into_iter().rev().for_each(|func| tree.place(func));
        }
        tree
    }

    fn place(&mut self, id: FuncId) {
        let Analysis { ast, frames, .. } = self.analysis;
        let func = &ast.funcs[id];
        let mut branch = match frames.reach[id] {
            Reach::From { caller, .. } => self.placed[caller.index()].flatten(),
            Reach::Root | Reach::Outside => None,
        };
        if !(func.hidden || func.library || ast.files[func.span.file()].prelude) {
            // The way here from the parent may go through hidden functions, and starts at the last call on it.
            let link = |func: FuncId| {
                if let Reach::From { caller, at } = frames.reach[func] { Some((caller, at)) } else { None }
            };
            let mut calls = std::iter::successors(link(id), |&(caller, _)| link(caller));
            let from = calls.find(|&(caller, _)| !(ast.funcs[caller].hidden || ast.funcs[caller].library));
            let (name, closure) = (ast.name(func.name), func.closure.some().is_some());
            let (at, from) = (self.at(func.span), from.map(|(_, at)| self.at(at)));
            self.branches.push(Branch { name, closure, at, parent: branch, from });
            branch = Some(self.branches.len() - 1);
        }
        self.placed[id.index()] = Some(branch);
    }

    fn at(&self, span: Span) -> FileLine<'a> {
        FileLine { file: self.analysis.ast.path(span), line: span.line() }
    }

    fn entry(&self, finding: &Finding) -> Entry<'a> {
        Entry {
            kind: finding.kind().word(),
            at: self.at(finding.span),
            function: self.analysis.ast.func_name(finding.func),
            message: self.analysis.message(finding),
            branch: self.placed[finding.func.index()].flatten(),
            store: if let What::Keep(_, Store::At(store)) = finding.what { Some(self.at(store)) } else { None },
        }
    }
}

impl<'a> Run<'a> {
    fn new(recording: &'a Recording) -> Self {
        let frames = &recording.frames;
        let column = |read: fn(&Frame) -> u64| frames.iter().map(read).collect();
        let mut culprits = IndexSet::new();
        let bad = frames.iter().enumerate().filter_map(|(index, frame)| {
            let bad = frame.bad.as_ref()?;
            let sites = bad.sites.iter().map(|grew| (culprits.insert_full(&grew.site).0, grew.bytes)).collect();
            Some(BadFrame { index, kept: bad.kept, sites })
        });
        Self {
            mode: &recording.mode,
            exit: recording.exit,
            growth: recording.growth.as_ref(),
            first: frames.first().map_or(0, |frame| frame.frame),
            time: column(|frame| frame.time_us),
            arena: column(|frame| frame.arena),
            heap: column(|frame| frame.heap),
            held: frames.iter().map(|frame| frame.held).collect(),
            pause: column(|frame| frame.pauses.iter().map(|pause| pause.time_us).fold(0, u64::saturating_add)),
            entities: column(|frame| frame.entities),
            judged: frames.iter().map(|frame| frame.judged.into()).collect(),
            bad: bad.collect(),
            culprits: culprits.into_iter().collect(),
        }
    }
}
