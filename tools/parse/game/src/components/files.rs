//! A component's template and styles, which are compiled in.

use std::path::{Path, PathBuf};

use fence_project::{Identity, Inputs, Sources, Template};
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::{Name, text_of};

type Read<T> = Result<T, Box<Diagnostic>>;

pub fn read(sources: &Sources, inputs: &mut Inputs, component: Name) -> Read<Template> {
    let (name, declaration) = (sources.text(component.sym), Path::new(&sources.file(component.span.file()).path));
    let [xml, lss] = ["xml", "lss"].map(|ending| declaration.with_file_name(format!("{name}.{ending}")));
    let Some(xml) = inputs.find(&xml) else {
        let message = format!("the component `{name}` has no template: there is no {}", xml.display());
        return Err(sources.error(component.span, message).help("it must lie beside the declaration").into());
    };
    let lss = inputs.find(&lss);
    let mut styles = Styles { root: &sources.project, inputs, seen: Vec::new(), text: String::new() };
    if let Some(lss) = &lss {
        styles.inline(&lss.path, lss.identity)?;
    }
    Ok(Template {
        component: component.span,
        lss: styles.text,
        lss_path: lss.map(|lss| lss.path.display().to_string()),
        xml: text(inputs, &xml.path)?,
        xml_path: xml.path.display().to_string(),
    })
}

fn text(inputs: &Inputs, path: &Path) -> Read<String> {
    let refuse = |why: String| Diagnostic::error(Location::whole(path.display().to_string()), why);
    let bytes = inputs.read(path).map_err(|error| refuse(format!("cannot read this file: {error}")))?;
    let bytes = text_of(&bytes).map_err(|why| refuse(why.into()))?;
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(text.ok_or_else(|| refuse("this file is not UTF-8 text; save it as UTF-8".into()))?.replace("\r\n", "\n"))
}

struct Styles<'a> {
    /// Where a path that starts with `/` starts from.
    root: &'a Path,
    inputs: &'a mut Inputs,
    seen: Vec<Identity>,
    text: String,
}

impl Styles<'_> {
    /// Adds a sheet, with each `@import` replaced by what it names. A sheet that is in already adds nothing.
    fn inline(&mut self, path: &Path, identity: Identity) -> Read<()> {
        if self.seen.contains(&identity) {
            return Ok(());
        }
        self.seen.push(identity);
        let whole = text(self.inputs, path)?;
        let mut rest = whole.as_str();
        while let Some((before, imported, after)) = next_import(rest) {
            self.text += before;
            let wanted = self.resolve(path, imported);
            let Some(found) = self.inputs.find(&wanted) else {
                let line = whole[..whole.len() - rest.len() + before.len()].split('\n').count() as u32;
                let at = Location { file: path.display().to_string(), line, col: 1 };
                return Err(Diagnostic::error(at, format!("cannot find the `@import` {}", wanted.display())).into());
            };
            self.inline(&found.path, found.identity)?;
            rest = after;
        }
        self.text += rest;
        Ok(())
    }

    fn resolve(&self, from: &Path, imported: &str) -> PathBuf {
        imported.strip_prefix('/').map_or_else(|| from.with_file_name(imported), |rooted| self.root.join(rooted))
    }
}

/// What comes before the first `@import` that is in no comment, its path, and what follows it.
fn next_import(sheet: &str) -> Option<(&str, &str, &str)> {
    let mut from = 0;
    loop {
        let (before, rest) = sheet.split_at(from + sheet[from..].find(['/', '@'])?);
        if let Some(statement) = rest.strip_prefix("@import") {
            let (written, after) = statement.split_at(statement.find([';', '\n']).unwrap_or(statement.len()));
            return Some((before, path_of(written), after.trim_start_matches([';', ' '])));
        }
        from = before.len() + rest.strip_prefix("/*").map_or(Some(1), |comment| Some(comment.find("*/")? + 4))?;
    }
}

/// A path may be in quotes, in `url(..)`, or in both.
fn path_of(written: &str) -> &str {
    let written = written.trim();
    let inner = written.strip_prefix("url(").and_then(|inner| inner.strip_suffix(')'));
    inner.unwrap_or(written).trim().trim_matches(['"', '\''])
}
