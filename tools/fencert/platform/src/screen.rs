//! The screen's pixels, and the marks that every shape is made of: points, boxes and pictures.
//!
//! Invariant: `clip` lies within the screen. Coordinates are `i64`, so that no sum of the program's `int`s wraps.

use std::ops::RangeInclusive;

use super::paint::{Ink, Picture, RGB, add, paint};

pub const WIDTH: usize = 320;
pub const HEIGHT: usize = 240;

const CENTRE: [i64; 2] = [WIDTH as i64 / 2, HEIGHT as i64 / 2];
const WHOLE: Area = Area { left: 0, top: 0, right: WIDTH, bottom: HEIGHT };
const UNZOOMED: i32 = 1 << 16;
/// Bounds the work of one shape when the camera is zoomed very far out.
const FARTHEST_POINT: i64 = 4096;

#[derive(Clone, Copy)]
pub enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy)]
struct Area {
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
}

impl Area {
    /// The part of this area that a box covers.
    #[inline(always)]
    fn cut(self, x: i64, y: i64, width: i64, height: i64) -> Self {
        let within = |at: i64, low: usize, high: usize| at.max(low as i64).min(high as i64) as usize;
        let (left, top) = (within(x, self.left, self.right), within(y, self.top, self.bottom));
        let right = within(x + width, left, self.right);
        Self { left, top, right, bottom: within(y + height, top, self.bottom) }
    }

    fn size(self) -> [usize; 2] {
        [self.right - self.left, self.bottom - self.top]
    }

    fn is_empty(self) -> bool {
        self.left == self.right || self.top == self.bottom
    }

    fn first_pixel(self) -> usize {
        self.top * WIDTH + self.left
    }
}

/// All that decides where and how a mark lands.
#[derive(Clone, Copy)]
pub struct View {
    clip: Area,
    pub camera: [i32; 2],
    pub shake: [i32; 2],
    /// A `fixed`.
    pub zoom: i32,
    pub adds: bool,
}

impl View {
    pub fn set_clip(&mut self, x: i64, y: i64, width: i64, height: i64) {
        self.clip = WHOLE.cut(x, y, width, height);
    }

    pub fn reset_clip(&mut self) {
        self.clip = WHOLE;
    }

    /// Moves the camera `share` (a `fixed`) of the way to where `target` is in the middle of the screen.
    pub fn follow(&mut self, target: [i32; 2], share: i32) {
        for axis in 0..2 {
            let gap = i64::from(target[axis]) - CENTRE[axis] - i64::from(self.camera[axis]);
            self.camera[axis] = self.camera[axis].wrapping_add(scaled(gap, share) as i32);
        }
    }

    #[inline(always)]
    fn origin(&self, axis: Axis) -> i64 {
        i64::from(self.camera[axis as usize]) + i64::from(self.shake[axis as usize])
    }

    #[inline(always)]
    fn project(&self, axis: Axis, at: i64) -> i64 {
        let (centre, moved) = (CENTRE[axis as usize], at - self.origin(axis));
        if self.zoom == UNZOOMED { moved } else { centre + scaled(moved - centre, self.zoom) }
    }

    fn index(&self, x: i64, y: i64) -> Option<usize> {
        let (x, y) = (self.project(Axis::X, x) as usize, self.project(Axis::Y, y) as usize);
        let Area { left, top, right, bottom } = self.clip;
        ((left..right).contains(&x) && (top..bottom).contains(&y)).then(|| y * WIDTH + x)
    }

    fn plain(&self) -> Option<Plain> {
        let corner = [self.origin(Axis::X) + self.clip.left as i64, self.origin(Axis::Y) + self.clip.top as i64];
        let plain = Plain { corner, size: self.clip.size(), first_pixel: self.clip.first_pixel() };
        (self.zoom == UNZOOMED && !self.adds).then_some(plain)
    }
}

/// The clip in the program's coordinates, for a view that neither zooms nor adds.
#[derive(Clone, Copy)]
struct Plain {
    corner: [i64; 2],
    size: [usize; 2],
    first_pixel: usize,
}

impl Plain {
    /// The top left pixel of a box, if all of it is inside.
    #[inline(always)]
    fn index(&self, x: i64, y: i64, [width, height]: [usize; 2]) -> Option<usize> {
        let (x, y) = ((x - self.corner[0]) as usize, (y - self.corner[1]) as usize);
        let fits = |at: usize, length: usize, room: usize| at < room && length <= room - at;
        (fits(x, width, self.size[0]) && fits(y, height, self.size[1])).then(|| self.first_pixel + y * WIDTH + x)
    }
}

/// Rows start on lines of the cache.
#[repr(align(64))]
struct Pixels([u32; WIDTH * HEIGHT]);

pub struct Screen {
    pixels: Box<Pixels>,
    view: View,
    /// Follows from `view`.
    plain: Option<Plain>,
}

impl Default for Screen {
    fn default() -> Self {
        let view = View { clip: WHOLE, camera: [0; 2], shake: [0; 2], zoom: UNZOOMED, adds: false };
        Self { pixels: Box::new(Pixels([0; _])), view, plain: view.plain() }
    }
}

impl Screen {
    pub fn pixels(&self) -> &[u32] {
        &self.pixels.0
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        &mut self.pixels.0
    }

    #[cfg(test)]
    pub fn pixel(&self, x: usize, y: usize) -> u32 {
        self.pixels.0[y * WIDTH + x]
    }

    pub fn clear(&mut self, color: u32) {
        paint(&mut self.pixels.0, WHOLE.size(), color, false);
    }

    #[inline(always)]
    pub fn adjust(&mut self, change: impl FnOnce(&mut View)) {
        change(&mut self.view);
        self.plain = self.view.plain();
    }

    /// Under a zoom, points that lie side by side do not make a box.
    pub fn is_zoomed(&self) -> bool {
        self.view.zoom != UNZOOMED
    }

    /// The coordinates from `low` to `high` at which a point may reach the screen.
    #[inline]
    pub fn visible(&self, axis: Axis, low: i64, high: i64) -> RangeInclusive<i64> {
        let centre = CENTRE[axis as usize];
        let zoomed = || ((centre << 16) / i64::from(self.view.zoom).abs().max(1) + 2).min(FARTHEST_POINT);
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
        let (plain, view, pixels) = (self.plain, &self.view, &mut self.pixels.0);
        #[inline(always)]
        move |x, y| match plain {
            Some(plain) => plain.index(x, y, [1; 2]).into_iter().for_each(|index| pixels[index] = color & RGB),
            None => any_point(pixels, view, x, y, color),
        }
    }

    /// The pixels from a box's top left on, if drawing in it only has to store to them.
    #[inline(always)]
    pub fn plain_box(&mut self, x: i64, y: i64, size: [usize; 2]) -> Option<&mut [u32]> {
        Some(&mut self.pixels.0[self.plain?.index(x, y, size)?..])
    }

    /// A point that covers `coverage` 255ths of its pixel.
    pub fn tint(&mut self, x: i64, y: i64, color: u32, coverage: u8) {
        let Some(index) = self.view.index(x, y) else { return };
        let (old, coverage) = (self.pixels.0[index], u32::from(coverage));
        let full = if self.view.adds { add(old, color) } else { color };
        let mix =
            |shift: u32| (((old >> shift & 255) * (255 - coverage) + (full >> shift & 255) * coverage) / 255) << shift;
        self.pixels.0[index] = mix(0) | mix(8) | mix(16);
    }

    #[inline]
    pub fn fill(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        let view = &self.view;
        let size = |size| if view.zoom == UNZOOMED { size } else { scaled(size, view.zoom).max(1) };
        let area = view.clip.cut(view.project(Axis::X, x), view.project(Axis::Y, y), size(width), size(height));
        self.paint(area, color);
    }

    /// Draws each opaque colour of a picture as a point.
    #[inline]
    pub fn picture(&mut self, [x, y]: [i64; 2], [width, height]: [i64; 2], picture: Picture) {
        if self.is_zoomed() {
            for row in self.visible(Axis::Y, y, y + height - 1) {
                for column in self.visible(Axis::X, x, x + width - 1) {
                    let [color] = picture.colors((row - y) as usize, (column - x) as usize);
                    if Picture::shows(color) {
                        self.point(column, row, color);
                    }
                }
            }
            return;
        }
        let (left, top) = (self.view.project(Axis::X, x), self.view.project(Axis::Y, y));
        let area = self.view.clip.cut(left, top, width, height);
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
        let (left, mut stretched) = (self.view.project(Axis::X, x), [0; WIDTH]);
        for (y, colors) in rows {
            let area = self.view.clip.cut(left, self.view.project(Axis::Y, y), width * scale, scale);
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
    }

    /// The picture as a binary PPM file.
    pub fn to_ppm(&self) -> Vec<u8> {
        let mut file = format!("P6\n{WIDTH} {HEIGHT}\n255\n").into_bytes();
        self.pixels().iter().for_each(|pixel| file.extend(&pixel.to_be_bytes()[1..]));
        file
    }

    #[inline(always)]
    fn paint(&mut self, area: Area, ink: impl Ink) {
        if let Some(pixels) = self.pixels.0.get_mut(area.first_pixel()..) {
            paint(pixels, area.size(), ink, self.view.adds);
        }
    }
}

#[inline(never)]
fn any_point(pixels: &mut [u32; WIDTH * HEIGHT], view: &View, x: i64, y: i64, color: u32) {
    if let Some(index) = view.index(x, y) {
        pixels[index] = if view.adds { add(pixels[index], color) } else { color & RGB };
    }
}

/// `floor(length · factor)`, for a `fixed` factor.
fn scaled(length: i64, factor: i32) -> i64 {
    const FAR: i128 = 1 << 61;
    ((i128::from(length) * i128::from(factor)) >> 16).clamp(-FAR, FAR) as i64
}
