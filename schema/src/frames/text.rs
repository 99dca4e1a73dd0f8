//! The words and lines that a verified frame report is written in.

use std::io::{self, Write};

use super::{Call, Finding, Frames, Growth, Holder, Made, Placement, Reach, Step, StepId, Store, What};
use crate::ast::{Ast, FuncId, Span, TypeId};
use crate::placement::Keep;

/// A chain with more callers than this shows only its root and its last ones.
const SHOWN_CALLERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Alloc,
    Keep,
    Birth,
    Drop,
    Leak,
    Grow,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Alloc, Self::Keep, Self::Birth, Self::Drop, Self::Leak, Self::Grow];

    /// The word that opens its line.
    pub fn word(self) -> &'static str {
        ["falloc", "fkeep", "fbirth", "rdrop", "oleak", "fgrow"][self as usize]
    }

    /// The name of its total.
    pub fn total(self) -> &'static str {
        ["frame_allocs", "frame_keeps", "birth_leaks", "resource_drops", "owned_leaks", "frame_growths"][self as usize]
    }
}

impl Finding {
    pub fn kind(&self) -> Kind {
        match self.what {
            What::Alloc(_) => Kind::Alloc,
            What::Keep(..) => Kind::Keep,
            What::Birth(_) => Kind::Birth,
            What::Drop { .. } => Kind::Drop,
            What::Leak { .. } => Kind::Leak,
            What::Grow(..) => Kind::Grow,
        }
    }
}

impl Growth {
    pub fn word(self) -> &'static str {
        ["list", "table", "entities", "chain", "text"][self as usize]
    }
}

impl Holder {
    /// `Bag.items`, or the name of a module-level variable or a model.
    pub fn name(self, ast: &Ast) -> String {
        match self {
            Self::Field(field) => ast.field_path(field),
            Self::Global(global) => ast.name(ast.globals[global].name).into(),
            Self::Model(column) => ast.name(ast.columns[column].name).trim_start_matches("model ").into(),
        }
    }
}

impl Placement {
    pub fn word(self) -> &'static str {
        ["static", "stack", "frame", "heap"][self as usize]
    }
}

impl Keep {
    pub fn word(self) -> &'static str {
        ["local", "kept", "declared"][self as usize]
    }
}

impl Made {
    /// Its KIND in a finding's line, which holds no space.
    pub fn word(self, ast: &Ast) -> String {
        let word = match self {
            Self::New(shape) => return format!("new:{}", ast.name(ast.shapes[shape].name).replace(' ', "")),
            Self::Closure => "closure",
            Self::List => "list",
            Self::Text => "text",
            Self::Grow => "grow",
            Self::Zeros(TypeId::INT) => "words()",
            Self::Zeros(TypeId::FLOAT) => "floats()",
            Self::Zeros(TypeId::DOUBLE) => "doubles()",
            Self::Zeros(TypeId::FIXED) => "fixeds()",
            Self::Zeros(TypeId::POINTER) => "pointers()",
            Self::Zeros(TypeId::BYTE) => "buffer()",
            Self::Zeros(_) => "list",
            Self::Bytes => "bytes()",
            Self::Copy => "keep()",
        };
        word.into()
    }

    /// What a sentence calls it, after "this".
    pub fn noun(self, ast: &Ast) -> String {
        match self {
            Self::New(shape) => format!("`{}`", ast.name(ast.shapes[shape].name)),
            Self::Grow => "growth of a list".into(),
            Self::Zeros(_) => "list".into(),
            Self::Bytes => "raw memory".into(),
            Self::Copy => "copy".into(),
            Self::Closure | Self::List | Self::Text => self.word(ast),
        }
    }
}

/// One function of a chain, and the place in it that leads to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub func: FuncId,
    pub at: Span,
}

impl Frames {
    pub fn of_kind(&self, kind: Kind) -> &[Finding] {
        let end = self.findings.partition_point(|finding| finding.kind() <= kind);
        &self.findings[self.findings.partition_point(|finding| finding.kind() < kind)..end]
    }

    pub fn calls_by(&self, caller: FuncId) -> &[Call] {
        let end = self.calls.partition_point(|call| call.caller <= caller);
        &self.calls[self.calls.partition_point(|call| call.caller < caller)..end]
    }

    /// A site's uses, from its own to the one that chooses its home.
    pub fn path(&self, first: StepId) -> impl Iterator<Item = &Step> {
        std::iter::successors(Some(&self.steps[first]), |step| Some(&self.steps[step.next.some()?]))
    }

    /// The shortest chain from a root to `at` in `func`, without the functions that the user did not write. It is
    /// empty outside frame code.
    pub fn chain(&self, ast: &Ast, func: FuncId, at: Span) -> Vec<Link> {
        let last = (self.reach[func] != Reach::Outside).then_some(Link { func, at });
        let links = std::iter::successors(last, |link| match self.reach[link.func] {
            Reach::From { caller, at } => Some(Link { func: caller, at }),
            Reach::Root | Reach::Outside => None,
        });
        let mut chain: Vec<Link> = links.filter(|link| !ast.funcs[link.func].hidden).collect();
        // A closure has the name of the function around it, and is one link with it.
        chain.dedup_by(|outer, inner| {
            ast.funcs[inner.func].closure.some().is_some() && ast.func_name(inner.func) == ast.func_name(outer.func)
        });
        chain.reverse();
        if chain.is_empty() { last.into_iter().collect() } else { chain }
    }

    /// `Tick>step>label`, or `outside-a-frame`.
    pub fn chain_text(&self, ast: &Ast, finding: &Finding) -> String {
        let chain = self.chain(ast, finding.func, finding.span);
        let mut names: Vec<&str> = chain.iter().map(|link| ast.func_name(link.func)).collect();
        if names.len() > SHOWN_CALLERS + 1 {
            names.splice(1..names.len() - SHOWN_CALLERS, [".."]);
        }
        if names.is_empty() { "outside-a-frame".into() } else { names.join(">") }
    }

    /// The finding as one raw line.
    pub fn line(&self, ast: &Ast, finding: &Finding) -> String {
        let (place, func) = (ast.place(finding.span), ast.func_name(finding.func));
        let chain = || self.chain_text(ast, finding);
        let (subject, rest) = match finding.what {
            What::Alloc(made) => (made.word(ast), chain()),
            What::Keep(made, Store::At(store)) => (made.word(ast), format!("{} {}", ast.place(store), chain())),
            What::Keep(made, Store::Unknown) => (made.word(ast), format!("? {}", chain())),
            What::Birth(made) => (made.word(ast), format!("{func} {}", chain())),
            What::Drop { kind, bound } => {
                let local = bound.some().map(|local| ast.name(ast.bodies[finding.func].locals[local].name));
                let how = local.map_or("thrown-away".into(), |name| format!("{name}-never-handed-on"));
                (ast.name(kind).into(), format!("{func} {how}"))
            }
            What::Leak { field, released } => {
                (ast.field_path(field).replace(' ', ""), format!("{func} {}", ast.name(released)))
            }
            What::Grow(growth, holder) => {
                (growth.word().into(), format!("{} {}", holder.name(ast).replace(' ', ""), chain()))
            }
        };
        format!("{} {subject} {place} {rest}", finding.kind().word())
    }

    /// Every finding's line, each kind followed by its total.
    pub fn write_lines(&self, ast: &Ast, out: &mut dyn Write) -> io::Result<()> {
        Kind::ALL.into_iter().try_for_each(|kind| {
            let findings = self.of_kind(kind);
            findings.iter().try_for_each(|finding| writeln!(out, "{}", self.line(ast, finding)))?;
            writeln!(out, "{} {}", kind.total(), findings.len())
        })
    }
}
