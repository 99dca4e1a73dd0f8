//! The screen's pixels, and the two marks that every shape is made of: points and boxes.
//!
//! Invariant: `clip` lies within the screen. Coordinates are `i64`, so that no sum of the program's `int`s wraps.

use std::ops::RangeInclusive;

pub const WIDTH: usize = 320;
pub const HEIGHT: usize = 240;

const CENTRE: [i64; 2] = [WIDTH as i64 / 2, HEIGHT as i64 / 2];
const WHOLE: Area = Area { left: 0, top: 0, right: WIDTH, bottom: HEIGHT };
const RGB: u32 = 0xFF_FFFF;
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
    fn cut(self, x: i64, y: i64, width: i64, height: i64) -> Self {
        let within = |at: i64, low: usize, high: usize| at.clamp(low as i64, high as i64) as usize;
        let (left, top) = (within(x, self.left, self.right), within(y, self.top, self.bottom));
        let right = within(x.saturating_add(width), left, self.right);
        Self { left, top, right, bottom: within(y.saturating_add(height), top, self.bottom) }
    }
}

pub struct Screen {
    pixels: Vec<u32>,
    clip: Area,
    pub camera: [i32; 2],
    pub shake: [i32; 2],
    /// A `fixed`.
    pub zoom: i32,
    pub adds: bool,
}

impl Default for Screen {
    fn default() -> Self {
        let pixels = vec![0; WIDTH * HEIGHT];
        Self { pixels, clip: WHOLE, camera: [0; 2], shake: [0; 2], zoom: UNZOOMED, adds: false }
    }
}

impl Screen {
    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        &mut self.pixels
    }

    pub fn pixel(&self, x: i32, y: i32) -> u32 {
        let (x, y) = (x as usize, y as usize);
        if x < WIDTH && y < HEIGHT { self.pixels[y * WIDTH + x] } else { 0 }
    }

    pub fn clear(&mut self, color: u32) {
        self.pixels.fill(color & RGB);
    }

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

    /// The coordinates from `low` to `high` at which a point may reach the screen.
    pub fn visible(&self, axis: Axis, low: i64, high: i64) -> RangeInclusive<i64> {
        let centre = CENTRE[axis as usize];
        let reach = ((centre << 16) / i64::from(self.zoom).abs().max(1) + 2).min(FARTHEST_POINT);
        let middle = self.origin(axis) + centre;
        low.max(middle - reach)..=high.min(middle + reach)
    }

    pub fn point(&mut self, x: i64, y: i64, color: u32) {
        if let Some(index) = self.index(x, y) {
            self.pixels[index] = if self.adds { add(self.pixels[index], color) } else { color & RGB };
        }
    }

    /// A row of points from `x` on, for each `0xAARRGGBB` whose alpha is 128 or more.
    pub fn opaque_points(&mut self, x: i64, y: i64, colors: &[u32]) {
        if self.zoom != UNZOOMED || self.adds {
            let opaque = (x..).zip(colors).filter(|&(_, &color)| is_opaque(color));
            return opaque.for_each(|(x, &color)| self.point(x, y, color));
        }
        let left = self.project(Axis::X, x);
        let area = self.clip.cut(left, self.project(Axis::Y, y), colors.len() as i64, 1);
        if area.top < area.bottom && area.left < area.right {
            let run = &mut self.pixels[area.top * WIDTH..][area.left..area.right];
            for (pixel, &color) in run.iter_mut().zip(&colors[(area.left as i64 - left) as usize..]) {
                *pixel = if is_opaque(color) { color & RGB } else { *pixel };
            }
        }
    }

    /// A point that covers `coverage` 255ths of its pixel.
    pub fn tint(&mut self, x: i64, y: i64, color: u32, coverage: u8) {
        let Some(index) = self.index(x, y) else { return };
        let (old, coverage) = (self.pixels[index], u32::from(coverage));
        let full = if self.adds { add(old, color) } else { color };
        self.pixels[index] = by_channel(old, full, |old, full| (old * (255 - coverage) + full * coverage) / 255);
    }

    pub fn fill(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        let size = |size| if self.zoom == UNZOOMED { size } else { scaled(size, self.zoom).max(1) };
        let area = self.clip.cut(self.project(Axis::X, x), self.project(Axis::Y, y), size(width), size(height));
        for row in area.top..area.bottom {
            let run = &mut self.pixels[row * WIDTH..][area.left..area.right];
            if self.adds {
                run.iter_mut().for_each(|pixel| *pixel = add(*pixel, color));
            } else {
                run.fill(color & RGB);
            }
        }
    }

    /// The picture as a binary PPM file.
    pub fn to_ppm(&self) -> Vec<u8> {
        let mut file = format!("P6\n{WIDTH} {HEIGHT}\n255\n").into_bytes();
        self.pixels.iter().for_each(|pixel| file.extend(&pixel.to_be_bytes()[1..]));
        file
    }

    fn origin(&self, axis: Axis) -> i64 {
        i64::from(self.camera[axis as usize]) + i64::from(self.shake[axis as usize])
    }

    fn project(&self, axis: Axis, at: i64) -> i64 {
        let (centre, moved) = (CENTRE[axis as usize], at - self.origin(axis));
        if self.zoom == UNZOOMED { moved } else { centre + scaled(moved - centre, self.zoom) }
    }

    fn index(&self, x: i64, y: i64) -> Option<usize> {
        let (x, y) = (self.project(Axis::X, x) as usize, self.project(Axis::Y, y) as usize);
        let Area { left, top, right, bottom } = self.clip;
        ((left..right).contains(&x) && (top..bottom).contains(&y)).then(|| y * WIDTH + x)
    }
}

pub fn is_opaque(color: u32) -> bool {
    color >> 24 >= 128
}

/// `floor(length · factor)`, for a `fixed` factor.
fn scaled(length: i64, factor: i32) -> i64 {
    const FAR: i128 = 1 << 61;
    ((i128::from(length) * i128::from(factor)) >> 16).clamp(-FAR, FAR) as i64
}

fn add(a: u32, b: u32) -> u32 {
    by_channel(a, b, |a, b| (a + b).min(255))
}

fn by_channel(a: u32, b: u32, mix: impl Fn(u32, u32) -> u32) -> u32 {
    [0, 8, 16].into_iter().map(|shift| mix(a >> shift & 255, b >> shift & 255) << shift).sum()
}
