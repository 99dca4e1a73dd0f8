//! The assets that are loaded. Each version of a file is held once, and counts against the line that first loaded it.

use std::collections::VecDeque;
use std::error::Error;
use std::path::{Path, PathBuf};

use fence_abi::Site;
use fencert_memory::outside::{self, Charge, Use};
use fencert_system::files;
use fencert_system::stop::warn;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::by_id::ById;

const LARGEST_FILE: u64 = 256 << 20;
/// How many handles one asset can have among [`Aliases`].
const MOST_ALIASES: usize = 64;

pub type Loaded<T> = Result<T, Box<dyn Error>>;

pub trait Asset: Sized {
    const NAME: &str;
    const USE: Use;

    fn decode(file: Vec<u8>) -> Loaded<Self>;
    fn bytes(&self) -> usize;
}

/// Ids count from 1, and none is used twice, so an id that outlives its asset finds nothing.
pub struct Shelf<T> {
    /// By the file's absolute path, then by the hash of its bytes. A file's time may stay the same when it changes.
    ids: FxHashMap<PathBuf, FxHashMap<u64, i32>>,
    assets: ById<(T, Charge)>,
    last_id: i32,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { ids: FxHashMap::default(), assets: ById::default(), last_id: 0 }
    }
}

impl<T: Asset> Shelf<T> {
    /// If the file cannot be used, this says so with the file's name and the line that asked.
    pub fn load(&mut self, site: &'static Site, path: &Path) -> Option<i32> {
        let loaded = self.find_or_decode(site, path);
        loaded.map_err(|why| warn(site, &format!("cannot load the {} {path:?}: {why}", T::NAME))).ok()
    }

    fn find_or_decode(&mut self, site: &'static Site, path: &Path) -> Loaded<i32> {
        let file = read(path)?;
        let (path, hash) = (files::absolute(path)?, xxh3_64(&file));
        if let Some(&id) = self.ids.get(&path).and_then(|versions| versions.get(&hash)) {
            return Ok(id);
        }
        let asset = T::decode(file)?;
        let charge = outside::charge(site, asset.bytes(), T::USE);
        self.last_id += 1;
        self.assets.push(self.last_id, (asset, charge));
        self.ids.entry(path).or_default().insert(hash, self.last_id);
        Ok(self.last_id)
    }

    #[inline(always)]
    pub fn get(&mut self, id: i32) -> Option<&mut T> {
        self.assets.get_mut(id).map(|(asset, _)| asset)
    }

    /// Reads again each file that `may_differ`, and puts what is new in place of its latest version, under the same id.
    /// `tell` is given that id and the asset that had it, or why that stays.
    pub fn reload(&mut self, mut may_differ: impl FnMut(&Path) -> bool, mut tell: impl FnMut(&Path, Loaded<(i32, T)>)) {
        for (path, versions) in self.ids.iter_mut().filter(|(path, _)| may_differ(path)) {
            let Some((&old_hash, &id)) = versions.iter().max_by_key(|(_, id)| **id) else { continue };
            let Some((asset, charge)) = self.assets.get_mut(id) else { continue };
            let Ok(file) = read(path) else { continue };
            let hash = xxh3_64(&file);
            if !versions.contains_key(&hash) {
                let replace = |new: T| {
                    versions.remove(&old_hash);
                    versions.insert(hash, id);
                    outside::resize(charge, new.bytes());
                    (id, std::mem::replace(asset, new))
                };
                tell(path, T::decode(file).map(replace));
            }
        }
    }

    /// Frees every version of a file, and gives the ids that they had.
    pub fn unload(&mut self, path: &Path) -> Vec<i32> {
        let versions = files::absolute(path).ok().and_then(|path| self.ids.remove(&path));
        let ids: Vec<i32> = versions.unwrap_or_default().into_values().collect();
        ids.iter().filter_map(|&id| self.assets.remove(id)).for_each(|(_, charge)| outside::refund(charge));
        ids
    }
}

fn read(path: &Path) -> Loaded<Vec<u8>> {
    let mut bytes = Vec::new();
    if files::read_into(path, LARGEST_FILE + 1, &mut bytes)? as u64 > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20).into());
    }
    Ok(bytes)
}

/// Handles for the loaders that give a new one each time: a program may count on `png_load`'s ids, or load a sound
/// twice to have two voices. Past [`MOST_ALIASES`], an asset's handles are given out again in turn.
#[derive(Default)]
pub struct Aliases {
    assets: ById<i32>,
    handles: FxHashMap<i32, VecDeque<i32>>,
    given: i32,
}

impl Aliases {
    /// Handles count from 0.
    pub fn give(&mut self, asset: i32) -> i32 {
        let handles = self.handles.entry(asset).or_default();
        if handles.len() == MOST_ALIASES {
            handles.rotate_left(1);
        } else {
            handles.push_back(self.given);
            self.assets.push(self.given, asset);
            self.given += 1;
        }
        handles[handles.len() - 1]
    }

    pub fn asset(&self, handle: i32) -> Option<i32> {
        self.assets.get(handle).copied()
    }

    /// Gives the handles that the asset had.
    pub fn forget(&mut self, asset: i32) -> VecDeque<i32> {
        let handles = self.handles.remove(&asset).unwrap_or_default();
        self.assets.retain(|&own| own != asset);
        handles
    }
}
