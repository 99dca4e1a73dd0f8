//! Under `fence dev`, reads the images, sounds and fonts again whose files have changed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use fencert_system::{clock, files, io};
use rustc_hash::FxHashMap;

use super::assets::FONTS;
use super::{Lazy, SOUNDS, SPRITES};
use crate::shelf::{Asset, Loaded, Shelf};

/// A game may have thousands of files.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Watch {
    next_look: Duration,
    seen: FxHashMap<PathBuf, Option<files::Version>>,
}

static WATCH: Lazy<Watch> = Lazy::new();

pub fn reload_assets() {
    WATCH.with(|watch| {
        if clock::steady() < watch.next_look {
            return;
        }
        SPRITES.with(|sprites| {
            watch.reload(&mut sprites.images).iter().for_each(|(image, was)| sprites.refit(*image, was));
        });
        SOUNDS.with(|bank| watch.reload(&mut bank.sounds));
        FONTS.with(|fonts| watch.reload(&mut fonts.shelf));
        watch.next_look = clock::steady() + BETWEEN_LOOKS;
    });
}

impl Watch {
    /// Gives the id of each asset that is new, and what it was.
    fn reload<T: Asset>(&mut self, shelf: &mut Shelf<T>) -> Vec<(i32, T)> {
        let may_differ = |path: &Path| {
            let version = files::version(path);
            self.seen.insert(path.into(), version) != Some(version)
        };
        let mut replaced = Vec::new();
        shelf.reload(may_differ, |path, outcome: Loaded<(i32, T)>| {
            let (what, path) = (T::NAME, path.display());
            let news = match outcome.map(|old| replaced.push(old)) {
                Ok(()) => format!("reloaded the {what} {path}"),
                Err(why) => format!("the old {what} stays, as {path} does not load: {why}"),
            };
            io::err(format!("fence dev: {news}\n").as_bytes());
        });
        replaced
    }
}
