//! Names and versions, checked so that they are safe in a path, in an address and on git's command line.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use fence_project::Require;
use fence_schema::diagnostic::{Diagnostic, Location};
use semver::Version;

use crate::Result;

/// A package's import path, which is also where its repository is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let is_plain = |part: &str| {
            part.starts_with(|first: char| !matches!(first, '.' | '-'))
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-~".contains(letter))
        };
        let mut parts = text.split('/');
        let host = parts.next().unwrap_or_default();
        let host = host.split_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host);
        if is_plain(host) && parts.all(is_plain) {
            return Ok(Self(text.into()));
        }
        Err(format!("`{}` is not a package's name, which is like `example.com/studio/dice`", text.escape_debug()))
    }
}

impl Name {
    pub fn address(&self) -> String {
        format!("https://{self}")
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

fn version(text: &str) -> std::result::Result<Version, String> {
    let number = text.strip_prefix('v').unwrap_or(text);
    number.parse().map_err(|_| format!("`{}` is not a version, which is like `1.2.0`", text.escape_debug()))
}

/// One version of one package, and the line that asks for it.
#[derive(Clone)]
pub struct Release {
    pub name: Name,
    pub version: Version,
    pub at: Location,
}

impl Release {
    pub fn parse(name: &str, number: &str, at: &Location) -> Result<Self> {
        let located = |message| vec![Diagnostic::error(at.clone(), message)];
        Ok(Self { name: name.parse().map_err(located)?, version: version(number).map_err(located)?, at: at.clone() })
    }

    pub fn all(requires: &[Require]) -> Result<Vec<Self>> {
        requires.iter().map(|line| Self::parse(&line.name, &line.version, &line.at)).collect()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.name, self.version)
    }
}

/// `NAME[@VERSION]` on a command line, where the name may be pasted from a browser.
#[derive(Clone)]
pub struct Wanted {
    pub name: Name,
    pub version: Option<Version>,
}

impl FromStr for Wanted {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        // The `@` of `git@host:path` starts no version.
        let split = text.rsplit_once('@').filter(|(_, number)| !number.contains(['/', ':']));
        let (name, number) = split.unwrap_or((text, "latest"));
        let pasted = name.strip_prefix("https://").map(|rest| rest.trim_end_matches('/').trim_end_matches(".git"));
        let name = pasted.unwrap_or(name).parse().map_err(|fault| {
            format!("{fault}; to fetch it over SSH or from a folder, set git's `url.ADDRESS.insteadOf`")
        })?;
        Ok(Self { name, version: (number != "latest").then(|| version(number)).transpose()? })
    }
}
