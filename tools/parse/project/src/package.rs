//! The lines of a manifest that a compilation does not need: what the package is, what it requires, its scripts, and
//! what it ships. A fault in one stops only the commands that read it.

use fence_schema::diagnostic::{Diagnostic, Location};

use crate::directive::Directive;

#[derive(Debug, Default, PartialEq)]
pub struct Package {
    pub name: Option<String>,
    pub version: Option<String>,
    pub is_prebuilt: bool,
    pub provides: Vec<String>,
    pub targets: Vec<String>,
    pub requires: Vec<Require>,
    pub scripts: Vec<Script>,
    pub hooks: Vec<Hook>,
    /// The files and folders of its `pack` lines.
    pub packed: Vec<(String, Location)>,
    /// Each with its line's first word, or with None if the whole file is at fault.
    pub(crate) faults: Vec<(Option<String>, Diagnostic)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Require {
    pub name: String,
    pub version: String,
    pub at: Location,
}

#[derive(Debug, PartialEq)]
pub struct Script {
    pub name: String,
    pub command: String,
    pub at: Location,
}

#[derive(Debug, PartialEq)]
pub struct Hook {
    pub phase: Phase,
    pub event: String,
    pub command: String,
    pub at: Location,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Before,
    After,
}

const USAGES: [(&str, &str); 9] = [
    ("package", "`package \"name\"`"),
    ("version", "`version \"1.2.0\"`"),
    ("kind", "`kind source` or `kind prebuilt`"),
    ("provides", "`provides \"Namespace\"`"),
    ("targets", "`targets \"target\"`"),
    ("require", "`require \"name\" \"1.2.0\"`"),
    ("script", "`script \"name\" \"command\"`"),
    ("hook", "`hook before EVENT \"command\"` or `hook after EVENT \"command\"`"),
    ("pack", "`pack \"folder\"`"),
];

impl Package {
    pub(crate) fn line(&mut self, line: &Directive) {
        let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
        let Some((directive, usage)) = USAGES.iter().find(|(directive, _)| words.first() == Some(directive)) else {
            return;
        };
        let (at, rest) = (line.at.clone(), line.words[1..].iter().cloned());
        match words[..] {
            _ if let Some(fault) = &line.fault => self.fault(directive, fault.clone(), usage),
            ["package", name] => self.name = Some(name.into()),
            ["version", version] => self.version = Some(version.into()),
            ["kind", kind @ ("source" | "prebuilt")] => self.is_prebuilt = kind == "prebuilt",
            ["provides", ..] => self.provides.extend(rest.filter(|space| !space.is_empty())),
            ["targets", ..] => self.targets.extend(rest),
            ["require", name, version] => {
                self.requires.push(Require { name: name.into(), version: version.into(), at })
            }
            ["script", name, command] => self.scripts.push(Script { name: name.into(), command: command.into(), at }),
            ["hook", phase @ ("before" | "after"), event, command] => {
                let phase = if phase == "before" { Phase::Before } else { Phase::After };
                self.hooks.push(Hook { phase, event: event.into(), command: command.into(), at });
            }
            ["pack", _, ..] => self.packed.extend(rest.map(|root| (root, at.clone()))),
            _ => self.fault(
                directive,
                Diagnostic::error(at, format!("this `{directive}` line is not understood")),
                usage,
            ),
        }
    }

    fn fault(&mut self, directive: &str, fault: Diagnostic, usage: &str) {
        self.faults.push((Some(directive.into()), fault.help(format!("write {usage}"))));
    }

    /// Fails if the file could not be read, or a line that starts with one of these words.
    pub fn sound_in(&self, directives: &[&str]) -> Result<(), Vec<Diagnostic>> {
        let faults = self.faults.iter().filter(|(word, _)| word.as_deref().is_none_or(|it| directives.contains(&it)));
        let faults: Vec<_> = faults.map(|(_, fault)| fault.clone()).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    pub fn script(&self, name: &str) -> Option<&Script> {
        self.scripts.iter().find(|script| script.name == name)
    }
}
