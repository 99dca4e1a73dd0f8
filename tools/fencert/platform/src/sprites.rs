//! Images, and the two tables of sprites cut from them: `png_load`'s tiles, and the atlas of `Sprite`.

mod posed;
mod styled;

use std::io::Cursor;
use std::path::Path;

use fencert_memory::outside::Use;
use rustc_hash::FxHashMap;

pub use self::posed::Pose;
pub use self::styled::Look;
use super::by_id::ById;
use super::paint::Picture;
use super::screen::Screen;
use super::shelf::{Aliases, Asset, Loaded, Shelf};

const TILE: i32 = 16;
const MOST_PIXELS: u64 = 1 << 26;
const LONGEST_STRIP: i32 = 1 << 16;

pub struct Image {
    pub width: i32,
    pub height: i32,
    /// `0xAARRGGBB`, by rows.
    pub pixels: Vec<u32>,
}

impl Asset for Image {
    const NAME: &str = "image";
    const USE: Use = Use::Images;

    fn bytes(&self) -> usize {
        size_of_val(&*self.pixels)
    }

    fn decode(file: Vec<u8>) -> Loaded<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        if u64::from(width) * u64::from(height) > MOST_PIXELS {
            return Err(format!("{width} by {height} is more than {MOST_PIXELS} pixels").into());
        }
        let mut samples = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let frame = reader.next_frame(&mut samples)?;
        let pixels =
            samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples()).map(|pixel| match *pixel {
                [grey, alpha] => Ok(u32::from_be_bytes([alpha, grey, grey, grey])),
                [red, green, blue, alpha] => Ok(u32::from_be_bytes([alpha, red, green, blue])),
                _ => Err("its colour type is not supported"),
            });
        Ok(Self { width: frame.width as i32, height: frame.height as i32, pixels: pixels.collect::<Result<_, _>>()? })
    }
}

/// A box of an image's pixels. Any part of it outside the image is transparent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    image: i32,
    corner: [i32; 2],
    pub size: [i32; 2],
}

/// Regions under ids that count from 0. Asking for the same ones again in every frame adds nothing.
#[derive(Default)]
struct Atlas {
    regions: ById<Region>,
    /// The first id of each run, by its first region and its length.
    runs: FxHashMap<(Region, i32), i32>,
    next_id: i32,
}

impl Atlas {
    /// The first of `count` consecutive ids, for `first` and the regions after it, each `step` pixels further right.
    fn run(&mut self, first: Region, count: i32, step: i32) -> i32 {
        *self.runs.entry((first, count)).or_insert_with(|| {
            let (id, [x, y]) = (self.next_id, first.corner);
            let region = |frame: i32| Region { corner: [x.saturating_add(frame.saturating_mul(step)), y], ..first };
            (0..count).for_each(|frame| self.regions.push(id + frame, region(frame)));
            self.next_id += count;
            id
        })
    }

    fn forget(&mut self, image: i32) {
        self.regions.retain(|region| region.image != image);
        self.runs.retain(|(first, _), _| first.image != image);
    }
}

#[derive(Default)]
pub struct Sprites {
    pub images: Shelf<Image>,
    tiles: Aliases,
    /// The first cell of each sheet.
    sheets: Atlas,
    atlas: Atlas,
    pub names: FxHashMap<Box<[u8]>, i32>,
}

impl Sprites {
    pub fn add_tile(&mut self, image: i32) -> i32 {
        self.tiles.give(image)
    }

    pub fn add_sheet(&mut self, image: i32, cell: [i32; 2]) -> i32 {
        self.sheets.run(Region { image, corner: [0; 2], size: cell }, 1, 0)
    }

    pub fn add_whole(&mut self, image: i32) -> i32 {
        let size = self.images.get(image).map_or([0; 2], |image| [image.width, image.height]);
        self.atlas.run(Region { image, corner: [0; 2], size }, 1, 0)
    }

    /// The first of `count` consecutive ids, for sprites of `span` cells that lie side by side from `cell` on.
    pub fn cut(&mut self, sheet: i32, cell: [i32; 2], span: [i32; 2], count: i32) -> Option<i32> {
        let unit = *self.sheets.regions.get(sheet).filter(|_| (1..=LONGEST_STRIP).contains(&count))?;
        let in_pixels = |cells: [i32; 2]| [0, 1].map(|axis| cells[axis].saturating_mul(unit.size[axis]));
        let first = Region { corner: in_pixels(cell), size: in_pixels(span), ..unit };
        Some(self.atlas.run(first, count, unit.size[0]))
    }

    pub fn tile(&self, id: i32) -> Option<Region> {
        self.tiles.asset(id).map(|image| Region { image, corner: [0; 2], size: [TILE; 2] })
    }

    #[inline(always)]
    pub fn sprite(&self, id: i32) -> Option<Region> {
        self.atlas.regions.get(id).copied()
    }

    /// Has the sprites that were the whole of an image as it `was` take its new size.
    pub fn refit(&mut self, image: i32, was: &Image) {
        let Some(size) = self.images.get(image).map(|now| [now.width, now.height]) else { return };
        let whole = Region { image, corner: [0; 2], size: [was.width, was.height] };
        if let Some(id) = self.atlas.runs.remove(&(whole, 1)) {
            self.atlas.regions.get_mut(id).into_iter().for_each(|region| region.size = size);
            self.atlas.runs.insert((Region { size, ..whole }, 1), id);
        }
    }

    /// Frees a file's pixels, and all that was cut from them. False if it was not loaded.
    pub fn unload(&mut self, path: &Path) -> bool {
        let images = self.images.unload(path);
        for &image in &images {
            self.tiles.forget(image);
            self.sheets.forget(image);
            self.atlas.forget(image);
            self.names.retain(|_, id| self.atlas.regions.get(*id).is_some());
        }
        !images.is_empty()
    }

    /// Draws each opaque pixel as a point, or with a `scale` as a box.
    #[inline(always)]
    pub fn draw(&mut self, screen: &mut Screen, region: Region, at: [i32; 2], scale: Option<i32>) {
        let Some(image) = self.images.get(region.image) else { return };
        let scale_or_1 = i64::from(scale.unwrap_or(1));
        let inside = |axis: usize, extent: i32| {
            let corner = i64::from(region.corner[axis]);
            let (first, end) = (corner.max(0), (corner + i64::from(region.size[axis])).min(extent.into()));
            (first, end - first, i64::from(at[axis]) + (first - corner) * scale_or_1)
        };
        let ((left, width, x), (top, height, y)) = (inside(0, image.width), inside(1, image.height));
        if width <= 0 || height <= 0 {
            return;
        }
        let (at, size, stride) = ([x, y], [width, height], image.width as usize);
        let colors = &image.pixels[top as usize * stride + left as usize..];
        let picture = || Picture { colors, stride };
        match scale {
            Some(scale) if scale != 1 || screen.is_zoomed() => screen.scaled_picture(at, size, picture(), scale.into()),
            _ => screen.picture(at, size, picture()),
        }
    }
}
