//! Images, and the two tables of sprites cut from them: `png_load`'s tiles, and the atlas of `Sprite`.

use std::io::Cursor;

use rustc_hash::FxHashMap;

use super::assets::Loaded;
use super::screen::{Axis, Screen, is_opaque};

const TILE: i32 = 16;
const MOST_PIXELS: u64 = 1 << 26;
const LONGEST_STRIP: i32 = 1 << 16;

pub struct Image {
    width: i32,
    height: i32,
    /// `0xAARRGGBB`, by rows.
    pixels: Vec<u32>,
}

impl Image {
    pub fn from_png(file: &[u8]) -> Loaded<Self> {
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
    image: usize,
    corner: [i32; 2],
    pub size: [i32; 2],
}

#[derive(Default)]
pub struct Sprites {
    images: Vec<Image>,
    tiles: Vec<Region>,
    /// The first cell of each sheet.
    sheets: Vec<Region>,
    atlas: Vec<Region>,
    /// The id of each run of the atlas, by its first region and length. Asking again in every frame adds nothing.
    runs: FxHashMap<(Region, i32), i32>,
    pub names: FxHashMap<Box<[u8]>, i32>,
}

impl Sprites {
    pub fn add_tile(&mut self, image: Image) -> i32 {
        let region = self.add_image(image, [TILE; 2]);
        append(&mut self.tiles, region)
    }

    pub fn add_sheet(&mut self, image: Image, cell: [i32; 2]) -> i32 {
        let region = self.add_image(image, cell);
        append(&mut self.sheets, region)
    }

    pub fn add_whole(&mut self, image: Image) -> i32 {
        let size = [image.width, image.height];
        let region = self.add_image(image, size);
        append(&mut self.atlas, region)
    }

    /// The first of `count` consecutive ids, for sprites of `span` cells that lie side by side from `cell` on.
    pub fn cut(&mut self, sheet: i32, cell: [i32; 2], span: [i32; 2], count: i32) -> Option<i32> {
        let unit = *self.sheets.get(sheet as usize).filter(|_| (1..=LONGEST_STRIP).contains(&count))?;
        let in_pixels = |cells: [i32; 2]| [0, 1].map(|axis| cells[axis].saturating_mul(unit.size[axis]));
        let first = Region { corner: in_pixels(cell), size: in_pixels(span), ..unit };
        Some(*self.runs.entry((first, count)).or_insert_with(|| {
            let id = self.atlas.len() as i32;
            let corner = |frame: i32| in_pixels([cell[0].saturating_add(frame), cell[1]]);
            self.atlas.extend((0..count).map(|frame| Region { corner: corner(frame), ..first }));
            id
        }))
    }

    pub fn tile(&self, id: i32) -> Option<Region> {
        self.tiles.get(id as usize).copied()
    }

    pub fn sprite(&self, id: i32) -> Option<Region> {
        self.atlas.get(id as usize).copied()
    }

    /// Draws each opaque pixel as a point, or with a `scale` as a box.
    pub fn draw(&self, screen: &mut Screen, region: Region, at: [i32; 2], scale: Option<i32>) {
        let image = &self.images[region.image];
        let (at, corner) = (at.map(i64::from), region.corner.map(i64::from));
        let offsets = |axis: Axis, extent: i32| {
            let (at, corner, size) = (at[axis as usize], corner[axis as usize], region.size[axis as usize]);
            let (first, last) = ((-corner).max(0), i64::from(size).min(i64::from(extent) - corner) - 1);
            let seen = screen.visible(axis, at + first, at + last);
            if scale.is_some() { first..=last } else { seen.start() - at..=seen.end() - at }
        };
        let (columns, rows) = (offsets(Axis::X, image.width), offsets(Axis::Y, image.height));
        if columns.is_empty() {
            return;
        }
        for row in rows {
            let start = (corner[1] + row) * i64::from(image.width) + corner[0];
            let colors = &image.pixels[(start + columns.start()) as usize..=(start + columns.end()) as usize];
            let Some(scale) = scale.map(i64::from) else {
                screen.opaque_points(at[0] + columns.start(), at[1] + row, colors);
                continue;
            };
            for (column, &color) in columns.clone().zip(colors).filter(|&(_, &color)| is_opaque(color)) {
                screen.fill(at[0] + column * scale, at[1] + row * scale, scale, scale, color);
            }
        }
    }

    fn add_image(&mut self, image: Image, size: [i32; 2]) -> Region {
        self.images.push(image);
        Region { image: self.images.len() - 1, corner: [0; 2], size }
    }
}

fn append(table: &mut Vec<Region>, region: Region) -> i32 {
    table.push(region);
    table.len() as i32 - 1
}
