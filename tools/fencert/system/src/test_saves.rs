//! Keeps a test's saved games apart from the player's. `fence test` names an empty folder in `FENCE_SAVES` for each test.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::os::{c, disk};

/// What a test has in place of the file at `path`. None outside a test.
fn stand_in(path: &Path) -> Option<PathBuf> {
    let folder = PathBuf::from(c::variable("FENCE_SAVES")?);
    let real = disk::real_path(path)?;
    Some(folder.join(format!("{:016x}", xxh3_64(real.as_os_str().as_encoded_bytes()))))
}

/// Where `save(path)` writes.
pub fn to_save(path: &Path) -> Cow<'_, Path> {
    stand_in(path).map_or(path.into(), Cow::Owned)
}

/// What `load(path)` and `Fs` find. A test sees what it saved and never the real `ludic.sav`, but can read a fixture.
pub fn to_use(path: &Path) -> Cow<'_, Path> {
    let is_hidden =
        |own: &PathBuf| disk::metadata(own).is_ok() || stand_in(Path::new("ludic.sav")).as_ref() == Some(own);
    stand_in(path).filter(is_hidden).map_or(path.into(), Cow::Owned)
}
