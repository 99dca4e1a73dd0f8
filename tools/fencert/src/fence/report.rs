//! The fence's words on standard error.

use super::survey::Change;
use crate::io;

const MOST_SITES: usize = 12;

/// A frame that ended above the floor.
pub struct BadFrame {
    pub kept: usize,
    /// The blocks by which the sites that grew did, and by which the others shrank.
    made: i64,
    freed: i64,
    /// Those that grew, largest first.
    pub sites: Vec<Change>,
}

impl BadFrame {
    pub fn new(kept: usize, mut sites: Vec<Change>) -> Self {
        let made = sites.iter().map(|site| site.blocks.max(0)).sum();
        let freed = sites.iter().map(|site| (-site.blocks).max(0)).sum();
        sites.retain(|site| site.bytes > 0);
        Self { kept, made, freed, sites }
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

/// A site's lines, each after a newline.
fn rows(site: &Change) -> String {
    let callers: String = site.place.callers().iter().map(|caller| format!("\n      from {caller}")).collect();
    format!("\n  +{} B  {}{callers}\n      held by {}", site.bytes, site.place, site.holder)
}

pub fn say(text: impl AsRef<[u8]>) {
    io::err(&[b"alloc-fence: ", text.as_ref(), b"\n"].concat());
}
