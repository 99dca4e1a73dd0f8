//! The screen's pixels, and the marks that every shape is made of: points, boxes and pictures.

use std::ops::RangeInclusive;

use fence_abi::Slice;
use fencert_system::lent::Shown;

use super::glyphs::Offsets;
use super::paint::{Blend, Ink, Picture, RGB, add, mix, paint};
use super::view::{Area, Axis, Plain, UNZOOMED, View, scaled};

pub const FIRST_SIZE: [usize; 2] = [320, 240];
pub const LONGEST_SIDE: usize = 8192;

/// How many pixels fill a line of the cache.
const CACHE_LINE: usize = 16;
/// Bounds the work of one shape when the camera is zoomed very far out.
const FARTHEST_POINT: i64 = 4096;

/// The first pixel starts a line of the cache, as then does each row of the usual widths.
struct Pixels {
    room: Box<[u32]>,
    first: usize,
}

impl Pixels {
    fn new([width, height]: [usize; 2]) -> Self {
        let mut room = vec![0; width * height + CACHE_LINE].into_boxed_slice();
        let first = (room.as_mut_ptr().addr() / size_of::<u32>()).wrapping_neg() % CACHE_LINE;
        Self { room, first }
    }

    /// Runs a little past the last pixel.
    #[inline(always)]
    fn starting_at(&mut self, index: usize) -> &mut [u32] {
        self.room.get_mut(self.first + index..).unwrap_or_default()
    }
}

pub struct Screen {
    pixels: Pixels,
    /// One row of a picture that is being scaled.
    stretched: Vec<u32>,
    glyph_offsets: Offsets,
    view: View,
    /// Follows from `view`.
    plain: Option<Plain>,
    direct: Shown,
}

impl Default for Screen {
    fn default() -> Self {
        let (size, view) = (FIRST_SIZE, View::new(FIRST_SIZE));
        let glyph_offsets = Offsets::new(size[0]);
        Self {
            pixels: Pixels::new(size),
            stretched: Vec::new(),
            glyph_offsets,
            view,
            plain: view.plain(),
            direct: Shown::NOTHING,
        }
    }
}

impl Screen {
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.view.size()
    }

    #[inline(always)]
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The screen is then black, and has no clip.
    pub fn resize(&mut self, size: [usize; 2]) {
        (self.pixels, self.glyph_offsets) = (Pixels::new(size), Offsets::new(size[0]));
        self.adjust(|view| view.resize(size));
    }

    pub fn pixels(&self) -> &[u32] {
        let [width, height] = self.size();
        &self.pixels.room[self.pixels.first..][..width * height]
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        let [width, height] = self.size();
        &mut self.pixels.starting_at(0)[..width * height]
    }

    #[cfg(test)]
    pub fn pixel(&self, x: usize, y: usize) -> u32 {
        self.pixels()[y * self.size()[0] + x]
    }

    pub fn clear(&mut self, color: u32) {
        let size = self.size();
        paint(self.pixels_mut(), size[0], size, color, Blend::REPLACE);
    }

    #[inline(always)]
    pub fn adjust(&mut self, change: impl FnOnce(&mut View)) {
        change(&mut self.view);
        self.plain = self.view.plain();
        self.direct();
    }

    /// A slice that from now on has the pixels while a point is just a store at its own place, and else nothing.
    pub fn direct(&mut self) -> *mut Slice {
        let is_direct = self.plain.is_some_and(|plain| plain.corner == [0; 2] && plain.size == self.size());
        let count = if is_direct { self.pixels().len() } else { 0 };
        self.direct.over(&mut self.pixels.starting_at(0)[..count])
    }

    /// Under a zoom, points that lie side by side do not make a box.
    pub fn is_zoomed(&self) -> bool {
        self.view.zoom != UNZOOMED
    }

    /// The coordinates from `low` to `high` at which a point may reach the screen.
    #[inline]
    pub fn visible(&self, axis: Axis, low: i64, high: i64) -> RangeInclusive<i64> {
        let centre = self.view.centre(axis as usize);
        let zoomed =
            || ((centre << 16) / i64::from(self.view.zoom).abs().max(1) + 2).min(FARTHEST_POINT.max(centre + 2));
        let (middle, reach) = (self.view.origin(axis) + centre, if self.is_zoomed() { zoomed() } else { centre });
        low.max(middle - reach)..=high.min(middle + reach)
    }

    #[inline(always)]
    pub fn point(&mut self, x: i64, y: i64, color: u32) {
        self.pen(color)(x, y);
    }

    /// Draws points, with the view read once for all of them.
    #[inline(always)]
    pub fn pen(&mut self, color: u32) -> impl FnMut(i64, i64) {
        let (plain, view, pixels) = (self.plain, &self.view, self.pixels.starting_at(0));
        #[inline(always)]
        move |x, y| match plain {
            Some(plain) => plain.index(x, y, [1; 2]).into_iter().for_each(|index| pixels[index] = color & RGB),
            None => any_point(pixels, view, x, y, color),
        }
    }

    /// The pixels from a glyph's top left on, if drawing in its box only has to store to them.
    #[inline(always)]
    pub fn plain_box(&mut self, x: i64, y: i64, size: [usize; 2]) -> Option<(&mut [u32], &Offsets)> {
        Some((self.pixels.starting_at(self.plain?.index(x, y, size)?), &self.glyph_offsets))
    }

    /// A point that covers `coverage` 255ths of its pixel.
    pub fn tint(&mut self, x: i64, y: i64, color: u32, coverage: u8) {
        let Some(index) = self.view.index(x, y) else { return };
        let (Blend { adds, opacity }, pixel) = (self.view.blend, &mut self.pixels.starting_at(index)[0]);
        let full = if adds { add(*pixel, color) } else { color };
        *pixel = mix(*pixel, full, u32::from(coverage) * u32::from(opacity) / 255);
    }

    #[inline]
    pub fn fill(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        if !self.paint_if_inside([x, y], [width, height], color) {
            self.clip_and_fill(x, y, width, height, color);
        }
    }

    /// Most boxes lie wholly inside a plain view, and then need no clipping.
    #[inline(always)]
    fn paint_if_inside(&mut self, [x, y]: [i64; 2], size: [i64; 2], ink: impl Ink) -> bool {
        let size = size.map(|side| usize::try_from(side).unwrap_or(usize::MAX));
        let Some((index, stride)) = self.plain.and_then(|plain| Some((plain.index(x, y, size)?, plain.stride))) else {
            return false;
        };
        paint(self.pixels.starting_at(index), stride, size, ink, Blend::REPLACE);
        true
    }

    #[inline(never)]
    fn clip_and_fill(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        let view = &self.view;
        let size = |size| if view.zoom == UNZOOMED { size } else { scaled(size, view.zoom).max(1) };
        let area = view.clip().cut(view.project(Axis::X, x), view.project(Axis::Y, y), size(width), size(height));
        self.paint(area, color);
    }

    /// Draws each opaque colour of a picture as a point.
    #[inline(always)]
    pub fn picture(&mut self, at: [i64; 2], size: [i64; 2], picture: Picture) {
        if !self.paint_if_inside(at, size, picture) {
            self.clip_picture(at, size, picture.colors, picture.stride);
        }
    }

    /// The picture comes in parts, or it would pass through memory on the usual path too.
    #[inline(never)]
    fn clip_picture(&mut self, [x, y]: [i64; 2], [width, height]: [i64; 2], colors: &[u32], stride: usize) {
        let picture = Picture { colors, stride };
        if self.is_zoomed() {
            for row in self.visible(Axis::Y, y, y + height - 1) {
                for column in self.visible(Axis::X, x, x + width - 1) {
                    let [color] = picture.colors((row - y) as usize, width as usize, (column - x) as usize);
                    if Picture::shows(color) {
                        self.point(column, row, color);
                    }
                }
            }
            return;
        }
        let (left, top) = (self.view.project(Axis::X, x), self.view.project(Axis::Y, y));
        let area = self.view.clip().cut(left, top, width, height);
        if !area.is_empty() {
            let skipped = (area.top as i64 - top) as usize * picture.stride + (area.left as i64 - left) as usize;
            self.paint(area, Picture { colors: &picture.colors[skipped..], ..picture });
        }
    }

    /// Draws each opaque colour of a picture as a box of `scale` pixels each way.
    pub fn scaled_picture(&mut self, [x, y]: [i64; 2], [width, height]: [i64; 2], picture: Picture, scale: i64) {
        let rows = (0..height)
            .map(|row| (y + row * scale, &picture.colors[row as usize * picture.stride..][..width as usize]));
        if self.is_zoomed() {
            for (y, colors) in rows {
                for (column, &color) in (0..).zip(colors).filter(|&(_, &color)| Picture::shows(color)) {
                    self.fill(x + column * scale, y, scale, scale, color);
                }
            }
            return;
        }
        let (left, mut stretched) = (self.view.project(Axis::X, x), std::mem::take(&mut self.stretched));
        stretched.resize(self.size()[0], 0);
        for (y, colors) in rows {
            let area = self.view.clip().cut(left, self.view.project(Axis::Y, y), width * scale, scale);
            if area.is_empty() {
                continue;
            }
            let skipped = area.left as i64 - left;
            let (mut column, mut left_of_it) = ((skipped / scale) as usize, scale - skipped % scale);
            for color in &mut stretched[..area.size()[0]] {
                (*color, left_of_it) = (colors[column], left_of_it - 1);
                if left_of_it == 0 {
                    (column, left_of_it) = (column + 1, scale);
                }
            }
            self.paint(area, Picture { colors: &stretched, stride: 0 });
        }
        self.stretched = stretched;
    }

    /// The picture as a binary PPM file.
    pub fn to_ppm(&self) -> Vec<u8> {
        let [width, height] = self.size();
        let mut file = format!("P6\n{width} {height}\n255\n").into_bytes();
        self.pixels().iter().for_each(|pixel| file.extend(&pixel.to_be_bytes()[1..]));
        file
    }

    #[inline(always)]
    fn paint(&mut self, area: Area, ink: impl Ink) {
        let stride = self.size()[0];
        paint(self.pixels.starting_at(area.first_pixel(stride)), stride, area.size(), ink, self.view.blend);
    }
}

#[inline(never)]
fn any_point(pixels: &mut [u32], view: &View, x: i64, y: i64, color: u32) {
    if let Some(index) = view.index(x, y) {
        pixels[index] = view.blend.over(pixels[index], color, 255);
    }
}
