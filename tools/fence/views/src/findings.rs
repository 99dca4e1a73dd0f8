//! Findings as sentences.

use std::io::{self, Write};

use fence_schema::frames::{Finding, FindingKind, Made, Store, What};

use crate::Analysis;

impl Analysis<'_> {
    /// What is wrong, without where it is or how frames get there.
    pub fn message(&self, finding: &Finding) -> String {
        let (ast, func) = (self.ast, self.ast.func_name(finding.func));
        match finding.what {
            What::Alloc(Made::Grow) => format!("`{func}` grows a list in a frame"),
            What::Alloc(made) => format!("`{func}` makes this {} in a frame", made.noun(ast)),
            What::Keep(made, store) => {
                let store = match store {
                    Store::At(store) => format!("it is stored at {}", ast.place(store)),
                    Store::Unknown => "its store is not known".into(),
                };
                format!("this {} may outlive its frame: {store}", made.noun(ast))
            }
            What::Birth(Made::Bytes) => format!("`{func}` takes this raw memory, and nothing keeps or frees it"),
            What::Birth(Made::Grow) => format!("`{func}` grows a list outside a frame, and drops it"),
            What::Birth(made) => format!("`{func}` makes this {} outside a frame, and drops it", made.noun(ast)),
            What::Drop { kind, bound } => match bound.some().map(|id| ast.bodies[finding.func].locals[id].name) {
                Some(name) => format!("`{func}` never hands on the new `{}` in `{}`", ast.name(kind), ast.name(name)),
                None => format!("`{func}` throws away a new `{}`", ast.name(kind)),
            },
            What::Leak { field, released } => {
                format!("`{func}` releases `{}`, but not `{}`", ast.name(released), ast.field_path(field))
            }
        }
    }

    /// One `file:line: word: message` line for each finding of a kind, with its chain if frames reach it.
    pub fn write_findings(&self, kind: FindingKind, indent: &str, out: &mut dyn Write) -> io::Result<()> {
        self.frames.of_kind(kind).iter().try_for_each(|finding| {
            write!(out, "{indent}{}: {}: {}", self.ast.place(finding.span), kind.word(), self.message(finding))?;
            match kind {
                FindingKind::Alloc | FindingKind::Keep => {
                    writeln!(out, " ({})", self.frames.chain_text(self.ast, finding))
                }
                _ => writeln!(out),
            }
        })
    }
}
