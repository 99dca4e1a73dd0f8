//! The fence's words on standard error.

use fencert_system::io;
use serde_json::{Value, json};

use super::place::SiteLine;
use super::survey::Change;

const MOST_SITES: usize = 12;

/// A frame that ended above the floor.
pub struct BadFrame {
    kept: usize,
    /// The blocks by which the sites that grew did, and by which the others shrank.
    made: i64,
    freed: i64,
    /// Those that grew, largest first.
    sites: Vec<Change>,
}

impl BadFrame {
    pub fn new(kept: usize, mut sites: Vec<Change>) -> Self {
        let made = sites.iter().map(|site| site.blocks.max(0)).sum();
        let freed = sites.iter().map(|site| (-site.blocks).max(0)).sum();
        sites.retain(|site| site.bytes > 0);
        Self { kept, made, freed, sites }
    }

    /// The `bad` of a recording's frame.
    pub fn json(&self) -> Value {
        let sites = self.sites.iter().map(|site| site_json(site.bytes, &site.place, &site.callers, &site.holder));
        json!({ "kept": self.kept, "sites": Value::from_iter(sites) })
    }

    pub fn report(&self, frame: u64) {
        let Self { kept, made, freed, sites } = self;
        let mut text = format!("frame {frame} kept +{kept} B ({made} made, {freed} freed)");
        text.extend(sites.iter().take(MOST_SITES).map(rows));
        if sites.len() > MOST_SITES {
            text += &format!("\n  and {} more sites", sites.len() - MOST_SITES);
        }
        say(text);
    }
}

pub fn unbounded(frame: u64, site: &Change) {
    say(format!("frame {frame}: declared but unbounded{}", rows(site)));
}

fn rows(site: &Change) -> String {
    site_rows(site.bytes, &site.place, &site.callers, &site.holder)
}

/// A site's lines, each after a newline.
pub fn site_rows(bytes: i64, place: &SiteLine, callers: &[String], holder: &str) -> String {
    let callers: String = callers.iter().map(|caller| format!("\n      from {caller}")).collect();
    format!("\n  +{bytes} B  {place}{callers}\n      held by {holder}")
}

pub fn site_json(bytes: i64, place: &SiteLine, callers: &[String], holder: &str) -> Value {
    json!({
        "bytes": bytes, "function": place.function, "file": place.file, "line": place.line, "kind": place.kind,
        "holder": holder, "callers": callers,
    })
}

pub fn say(text: impl AsRef<[u8]>) {
    io::err(&[b"alloc-fence: ", text.as_ref(), b"\n"].concat());
}
