//! `fence explain`: each site's placement, and the chain of stores and calls that forced it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fence_schema::ast::{Ast, Inst, Span};
use fence_schema::container::Reader;
use fence_schema::diagnostic::{Excerpts, Location};
use fence_schema::facts::{Fact, Facts};
use fence_schema::table::Id;

use crate::reasons::Row;
use crate::{Analysis, Error, write_json};

#[derive(clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Print a JSON array, with a row for each site and each placement that it takes
    #[arg(long)]
    pub json: bool,
}

/// The part of the program to explain.
#[derive(Debug, Default, PartialEq)]
pub struct Focus {
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

impl Focus {
    /// Splits `[FILE][:LINE]`.
    pub fn parse(target: Option<&str>) -> Self {
        let target = target.unwrap_or_default();
        let split = target.rsplit_once(':').and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
        let (file, line) = split.unwrap_or((target, None));
        Self { file: (!file.is_empty()).then(|| file.into()), line }
    }

    /// Which files are wanted. The program's own file stands for the whole program, unless a line is given.
    fn files(&self, ast: &Ast) -> Result<Vec<bool>, Error> {
        let entry = ast.files.iter().find(|(_, file)| !file.prelude).map(|(id, _)| id);
        let named = self.file.as_deref().map(|path| {
            let wanted = path.canonicalize().ok();
            let is_it = |file: &Path| file == path || (wanted.is_some() && file.canonicalize().ok() == wanted);
            let found = ast.files.iter().find(|(_, file)| !file.prelude && is_it(Path::new(file.path.as_str())));
            let missing = || format!("{} is not part of the program {}", path.display(), ast.name(ast.name));
            found.map(|(id, _)| id).ok_or_else(|| Error::Missing(missing()))
        });
        let chosen = named.transpose()?.or(entry);
        Ok(ast.files.ids().map(|id| Some(id) == chosen || (chosen == entry && self.line.is_none())).collect())
    }
}

pub fn run(reader: &Reader, args: &Args, focus: &Focus, out: &mut dyn Write) -> Result<(), Error> {
    let analysis = Analysis::of(reader)?;
    let files = focus.files(analysis.ast)?;
    let is_wanted = |span: Span| files[span.file().index()] && focus.line.is_none_or(|line| line == span.line());
    let rows = analysis.rows(is_wanted);
    if args.json {
        return Ok(write_json(out, &rows)?);
    }
    let mut excerpts = Excerpts::new(&io::stdout());
    rows.iter().try_for_each(|row| write_row(row, &mut excerpts, out))?;
    write_inlined(analysis.ast, reader.facts()?, is_wanted, out)?;
    crate::batches::explain(analysis.ast, reader.facts()?, is_wanted, out)?;
    Ok(write_summary(&rows, focus, out)?)
}

fn write_row(row: &Row, excerpts: &mut Excerpts, out: &mut dyn Write) -> io::Result<()> {
    let Row { file, line, col, function, kind, placement, keep, .. } = row;
    let owner = row.owner.map(|owner| format!(" in `{owner}`")).unwrap_or_default();
    writeln!(out, "{file}:{line}:{col}: {kind} in `{function}`: {placement}, {keep}{owner}")?;
    let mut quote = |file: &str, line: u32, out: &mut dyn Write| {
        let text = excerpts.line(&Location { file: file.into(), line, col: 1 });
        text.map_or(Ok(()), |text| writeln!(out, "  {line:>5} | {}", text.trim()))
    };
    quote(file, *line, out)?;
    let mut shown = (*file, *line);
    for reason in &row.why {
        if (reason.file, reason.line) != shown {
            if reason.file != shown.0 {
                writeln!(out, "      --> {}:{}", reason.file, reason.line)?;
            }
            quote(reason.file, reason.line, out)?;
            shown = (reason.file, reason.line);
        }
        writeln!(out, "        = {}", reason.what)?;
    }
    writeln!(out)
}

/// A record's row gives the placement that the findings go by. This says where an optimised build saves it that block.
fn write_inlined(ast: &Ast, facts: &Facts, is_wanted: impl Fn(Span) -> bool, out: &mut dyn Write) -> io::Result<()> {
    for note in facts.notes.iter().filter(|note| note.fact == Fact::Inlined) {
        let Inst { ty, span, .. } = ast.bodies[note.func].code[note.inst];
        if is_wanted(span) {
            let (name, function) = (ast.type_name(ty), ast.func_name(note.func));
            writeln!(out, "{}:{}: {name} in `{function}`: inline", ast.place(span), span.col())?;
            writeln!(out, "        = its `[]{name}` holds it in place, with no block of its own\n")?;
        }
    }
    Ok(())
}

fn write_summary(rows: &[Row], focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    let counts = ["static", "stack", "frame", "heap"].map(|word| {
        let count = rows.iter().filter(|row| row.placement == word).count();
        format!("{count} {word}")
    });
    match focus.line {
        Some(line) if rows.is_empty() => writeln!(out, "nothing is allocated on line {line}"),
        _ => writeln!(out, "{}", counts.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_a_file_a_line_or_both() {
        let focus = |file: Option<&str>, line| Focus { file: file.map(PathBuf::from), line };
        assert_eq!(Focus::parse(None), focus(None, None));
        assert_eq!(Focus::parse(Some("a.ludic")), focus(Some("a.ludic"), None));
        assert_eq!(Focus::parse(Some("a.ludic:12")), focus(Some("a.ludic"), Some(12)));
        assert_eq!(Focus::parse(Some(":12")), focus(None, Some(12)));
        assert_eq!(Focus::parse(Some("odd:name.ludic")), focus(Some("odd:name.ludic"), None));
    }
}
