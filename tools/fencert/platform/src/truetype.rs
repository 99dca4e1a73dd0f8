//! TrueType text. A size is the font's em, in pixels. A glyph is read from the file when it is first drawn.

use std::path::Path;

use ab_glyph::{Font as _, FontVec, GlyphId};
use fencert_memory::outside::Use;
use rustc_hash::FxHashMap;

use super::screen::Screen;
use super::shelf::{Asset, Loaded, Shelf};
use super::view::Axis;

const LARGEST_SIZE: i32 = 1024;
/// The cache is emptied past this many bytes, and a glyph that alone is larger is not drawn.
const CACHE_BYTES: usize = 8 << 20;
pub const NOT_A_FONT: &str = "it is damaged, or is not a TrueType or OpenType font";
/// No glyph reaches further than this many ems from its pen, so one that is further from the screen is not read.
const REACH: i64 = 8;

pub struct Font {
    outlines: FontVec,
    units_per_em: f32,
    /// By glyph and size.
    cache: FxHashMap<(GlyphId, i32), Bitmap>,
    cached_bytes: usize,
}

#[derive(Default)]
struct Bitmap {
    /// The glyph's top left, from the pen.
    corner: [i64; 2],
    size: [i64; 2],
    /// By rows.
    coverage: Vec<u8>,
}

/// In WebAssembly a font is parsed at its first use, so a game whose queue could load one, but which draws with none,
/// is linked without the parser.
pub struct FontFile {
    size: usize,
    unparsed: Vec<u8>,
    font: Option<Font>,
}

impl Asset for FontFile {
    const NAME: &str = "font";
    const USE: Use = Use::Fonts;

    fn decode(unparsed: Vec<u8>) -> Loaded<Self> {
        let mut file = Self { size: unparsed.len(), unparsed, font: None };
        let is_font = match cfg!(target_family = "wasm") {
            true => matches!(file.unparsed.get(..4), Some(b"\0\x01\0\0" | b"true" | b"OTTO" | b"ttcf")),
            false => file.font().is_some(),
        };
        if is_font { Ok(file) } else { Err(NOT_A_FONT.into()) }
    }

    fn bytes(&self) -> usize {
        self.size
    }
}

impl FontFile {
    /// None if the file is damaged.
    pub fn font(&mut self) -> Option<&mut Font> {
        if !self.unparsed.is_empty() {
            self.font = Font::parse(std::mem::take(&mut self.unparsed));
        }
        self.font.as_mut()
    }
}

impl Font {
    fn parse(mut file: Vec<u8>) -> Option<Self> {
        file.shrink_to_fit();
        let outlines = FontVec::try_from_vec(file).ok()?;
        Some(Self { units_per_em: outlines.units_per_em()?, outlines, cache: FxHashMap::default(), cached_bytes: 0 })
    }

    pub fn line_height(&self, size: i32) -> i32 {
        self.pixels(self.outlines.height_unscaled() + self.outlines.line_gap_unscaled(), size).round() as i32
    }

    /// The width of the widest line.
    pub fn width(&self, text: &str, size: i32) -> i32 {
        let advance = |letter| self.advance(self.outlines.glyph_id(letter), size);
        text.lines().map(|line| line.chars().map(advance).sum::<f32>().round() as i32).max().unwrap_or(0)
    }

    /// Draws from the top left of the first line.
    pub fn draw(&mut self, screen: &mut Screen, [x, y]: [i32; 2], text: &str, color: u32, size: i32) {
        let mut baseline = i64::from(y) + self.pixels(self.outlines.ascent_unscaled(), size).round() as i64;
        let reach = REACH * i64::from(size);
        for line in text.lines() {
            let mut pen = 0.0f32;
            for glyph in line.chars() {
                let (glyph, left) = (self.outlines.glyph_id(glyph), i64::from(x) + i64::from(pen.round() as i32));
                let is_near = |axis, at: i64| !screen.visible(axis, at - reach, at + reach).is_empty();
                if is_near(Axis::X, left) && is_near(Axis::Y, baseline) {
                    self.bitmap(glyph, size).draw(screen, [left, baseline], color);
                }
                pen += self.advance(glyph, size);
            }
            baseline += i64::from(self.line_height(size));
        }
    }

    fn pixels(&self, units: f32, size: i32) -> f32 {
        units * (size.clamp(0, LARGEST_SIZE) as f32 / self.units_per_em)
    }

    fn advance(&self, glyph: GlyphId, size: i32) -> f32 {
        self.pixels(self.outlines.h_advance_unscaled(glyph), size)
    }

    fn bitmap(&mut self, glyph: GlyphId, size: i32) -> &Bitmap {
        if self.cached_bytes > CACHE_BYTES {
            self.cache.clear();
            self.cached_bytes = 0;
        }
        // ab_glyph's scale is the height from the descent to the ascent, not the em.
        let scale = self.pixels(self.outlines.height_unscaled(), size);
        self.cache.entry((glyph, size)).or_insert_with(|| {
            let bitmap = Bitmap::of(&self.outlines, glyph, scale).unwrap_or_default();
            self.cached_bytes += size_of::<Bitmap>() + bitmap.coverage.len();
            bitmap
        })
    }
}

impl Bitmap {
    fn of(font: &FontVec, glyph: GlyphId, scale: f32) -> Option<Self> {
        let outline = font.outline_glyph(glyph.with_scale(scale))?;
        let bounds = outline.px_bounds();
        let (width, height) = (bounds.width() as usize, bounds.height() as usize);
        let mut coverage = vec![0; width.checked_mul(height).filter(|area| (1..=CACHE_BYTES).contains(area))?];
        outline.draw(|x, y, share| coverage[y as usize * width + x as usize] = (share * 255.0).round() as u8);
        let corner = [bounds.min.x, bounds.min.y].map(|side| i64::from(side as i32));
        Some(Self { corner, size: [width as i64, height as i64], coverage })
    }

    fn draw(&self, screen: &mut Screen, pen: [i64; 2], color: u32) {
        let (left, top, [width, height]) = (pen[0] + self.corner[0], pen[1] + self.corner[1], self.size);
        let columns = screen.visible(Axis::X, left, left + width - 1);
        for y in screen.visible(Axis::Y, top, top + height - 1) {
            for x in columns.clone() {
                screen.tint(x, y, color, self.coverage[((y - top) * width + x - left) as usize]);
            }
        }
    }
}

/// Handles count from 1, since `Assets.font` gives 0 for none.
#[derive(Default)]
pub struct Fonts {
    pub shelf: Shelf<FontFile>,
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
