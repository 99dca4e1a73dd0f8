//! TrueType text. A size is the font's em, in pixels.

use std::path::Path;

use fontdue::{FontSettings, Metrics};
use rustc_hash::FxHashMap;

use super::screen::{Axis, Screen};
use super::shelf::{Asset, Loaded, Shelf};
use crate::outside::Use;

const LARGEST_SIZE: i32 = 1024;
/// The cache is emptied past this many bytes, and a glyph that alone is larger is not drawn.
const CACHE_BYTES: usize = 8 << 20;

pub struct Font {
    outlines: fontdue::Font,
    /// The coverage of each pixel, by character and size.
    cache: FxHashMap<(char, i32), Vec<u8>>,
    cached_bytes: usize,
    file_bytes: usize,
}

impl Asset for Font {
    const NAME: &str = "font";
    const USE: Use = Use::Fonts;

    fn decode(file: Vec<u8>) -> Loaded<Self> {
        let settings = FontSettings { load_substitutions: false, ..FontSettings::default() };
        let outlines = fontdue::Font::from_bytes(&*file, settings)?;
        Ok(Self { outlines, cache: FxHashMap::default(), cached_bytes: 0, file_bytes: file.len() })
    }

    fn bytes(&self) -> usize {
        self.file_bytes
    }
}

impl Font {
    pub fn line_height(&self, size: i32) -> i32 {
        self.outlines.horizontal_line_metrics(em(size)).map_or(0, |line| line.new_line_size.round() as i32)
    }

    /// The width of the widest line.
    pub fn width(&self, text: &str, size: i32) -> i32 {
        let advance = |letter| self.outlines.metrics(letter, em(size)).advance_width;
        text.lines().map(|line| line.chars().map(advance).sum::<f32>().round() as i32).max().unwrap_or(0)
    }

    /// Draws from the top left of the first line.
    pub fn draw(&mut self, screen: &mut Screen, [x, y]: [i32; 2], text: &str, color: u32, size: i32) {
        let ascent = self.outlines.horizontal_line_metrics(em(size)).map_or(0, |line| line.ascent.round() as i32);
        let mut baseline = i64::from(y) + i64::from(ascent);
        for line in text.lines() {
            let mut pen = 0.0f32;
            for letter in line.chars() {
                let metrics = self.outlines.metrics(letter, em(size));
                let origin = [i64::from(x) + i64::from(pen.round() as i32), baseline];
                self.draw_glyph(screen, origin, (letter, size), metrics, color);
                pen += metrics.advance_width;
            }
            baseline += i64::from(self.line_height(size));
        }
    }

    fn draw_glyph(&mut self, screen: &mut Screen, origin: [i64; 2], key: (char, i32), metrics: Metrics, color: u32) {
        let Metrics { xmin, ymin, width, height, .. } = metrics;
        if width.saturating_mul(height) > CACHE_BYTES {
            return;
        }
        let (left, top) = (origin[0] + i64::from(xmin), origin[1] - i64::from(ymin) - height as i64);
        let columns = screen.visible(Axis::X, left, left + width as i64 - 1);
        let rows = screen.visible(Axis::Y, top, top + height as i64 - 1);
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let coverage = self.coverage(key);
        for y in rows {
            for x in columns.clone() {
                screen.tint(x, y, color, coverage[(y - top) as usize * width + (x - left) as usize]);
            }
        }
    }

    fn coverage(&mut self, (letter, size): (char, i32)) -> &[u8] {
        if self.cached_bytes > CACHE_BYTES {
            self.cache.clear();
            self.cached_bytes = 0;
        }
        self.cache.entry((letter, size)).or_insert_with(|| {
            let (_, coverage) = self.outlines.rasterize(letter, em(size));
            self.cached_bytes += coverage.len();
            coverage
        })
    }
}

fn em(size: i32) -> f32 {
    size.clamp(0, LARGEST_SIZE) as f32
}

/// Handles count from 1, since `Assets.font` gives 0 for none.
#[derive(Default)]
pub struct Fonts {
    pub shelf: Shelf<Font>,
    pub names: FxHashMap<Box<[u8]>, i32>,
}

impl Fonts {
    /// False if the file was not loaded.
    pub fn unload(&mut self, path: &Path) -> bool {
        let handles = self.shelf.unload(path);
        self.names.retain(|_, handle| !handles.contains(handle));
        !handles.is_empty()
    }
}
