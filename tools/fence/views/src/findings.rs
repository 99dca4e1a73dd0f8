//! Findings as sentences.

use std::io::{self, Write};

use fence_schema::frames::{Finding, FindingKind, Growth, Made, Store, What};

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
            What::Grow(growth, holder) => {
                let holder = holder.name(ast);
                match growth {
                    Growth::List => format!("`{func}` adds to `{holder}`, and nothing ever takes from it"),
                    Growth::Table => format!("`{func}` adds keys to `{holder}`, and nothing ever removes one"),
                    Growth::Entities => format!("`{func}` spawns `{holder}`, and nothing ever despawns one"),
                    Growth::Chain => format!("each record that `{func}` puts in `{holder}` holds the one before it"),
                    Growth::Text => format!("`{func}` appends to `{holder}`, and nothing ever shortens it"),
                }
            }
        }
    }

    /// One `file:line: word: message` line for each finding, with its chain if frames reach it.
    pub fn write_findings<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
        indent: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        findings.into_iter().try_for_each(|finding| {
            let kind = finding.kind();
            write!(out, "{indent}{}: {}: {}", self.ast.place(finding.span), kind.word(), self.message(finding))?;
            match kind {
                FindingKind::Alloc | FindingKind::Keep | FindingKind::Grow => {
                    writeln!(out, " ({})", self.frames.chain_text(self.ast, finding))
                }
                _ => writeln!(out),
            }
        })
    }
}
