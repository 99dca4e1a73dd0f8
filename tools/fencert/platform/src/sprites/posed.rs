//! Sprites that are turned, scaled, flipped and tinted, and blended by their alpha.
//!
//! Each pixel of the screen takes the sprite's pixel that lies under its centre, so a turned sprite has no holes. The
//! arithmetic is exact or IEEE's, so every machine draws the same.

use std::ops::Range;

use fencert_system::vectors::widest;

use super::{Region, Sprites};
use crate::paint::{Blend, RGB, multiply};
use crate::screen::Screen;
use crate::view::Axis;

const ONE: f64 = 65536.0;
/// Places in a sprite have this many bits after the point.
const FRACTION: u32 = 28;
/// No `fixed` is exactly a quarter turn, so a sine or cosine this near to 0 is taken as 0.
const NEARLY_NONE: i32 = 16;
/// A sprite's pixels are gathered so many at a time, and then blended together.
const BATCH: usize = 64;

/// The numbers are `fixed`s.
pub struct Pose {
    pub scale: i32,
    /// The angle's cosine and sine.
    pub turn: [i32; 2],
    /// As a share of the sprite's size.
    pub pivot: [i32; 2],
    pub flips: [bool; 2],
    pub tint: u32,
    pub opacity: u8,
}

impl Pose {
    fn cosine_and_sine(&self) -> [f64; 2] {
        let is_square = self.turn.iter().any(|part| part.abs() <= NEARLY_NONE);
        self.turn.map(|part| f64::from(part) / ONE).map(|part| if is_square { part.round() } else { part })
    }
}

/// One of the image's two coordinates, as it changes across a box of the screen.
struct Slope {
    /// Under the box's first pixel.
    first: i64,
    across: i64,
    down: i64,
    /// The values that are in both the sprite and its image.
    inside: Range<i64>,
}

impl Slope {
    /// Those of a row's `columns` that are inside.
    fn cut(&self, row: i64, columns: Range<i64>) -> Range<i64> {
        let first = self.first + row * self.down;
        let (low, high) = (self.inside.start - first, self.inside.end - 1 - first);
        let (low, high, step) = if self.across < 0 { (-high, -low, -self.across) } else { (low, high, self.across) };
        match step {
            0 if low <= 0 && high >= 0 => columns,
            0 => 0..0,
            _ => columns.start.max(-(-low).div_euclid(step))..columns.end.min(high.div_euclid(step) + 1),
        }
    }
}

impl Sprites {
    pub fn draw_posed(&mut self, screen: &mut Screen, region: Region, at: [i32; 2], pose: &Pose) {
        let Some(image) = self.images.get(region.image) else { return };
        let (view, stride) = (*screen.view(), screen.size()[0]);
        let scale = f64::from(pose.scale) / ONE * f64::from(view.zoom) / ONE;
        let (size, [cosine, sine]) = (region.size.map(f64::from), pose.cosine_and_sine());
        let pivot = [0, 1].map(|axis| size[axis] * f64::from(pose.pivot[axis]) / ONE);
        let hub = [Axis::X, Axis::Y].map(|axis| view.project(axis, at[axis as usize].into()) as f64);
        let hub = [0, 1].map(|axis| hub[axis] + pivot[axis] * scale);
        // How far a step across and a step down the screen go along each of the sprite's axes.
        let steps = [[cosine, sine], [-sine, cosine]];
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            let reach = |own: usize| [-pivot[own], size[own] - pivot[own]].map(|end| end * steps[own][axis] * scale);
            let ([a, b], [c, d]) = (reach(0), reach(1));
            let whole = |at: f64| (hub[axis] + at).clamp(-1.0, ONE) as i64;
            (whole(a.min(b) + c.min(d)) - 1, whole(a.max(b) + c.max(d)) + 2)
        });
        let area = view.clip().cut(left, top, right - left, bottom - top);
        // A sprite that is smaller than this shows at most a dot, and would overflow the steps.
        if scale.abs() < 1.0 / ONE || area.is_empty() {
            return;
        }
        let from_hub = [area.left as f64 + 0.5 - hub[0], area.top as f64 + 0.5 - hub[1]];
        let slopes = [0, 1].map(|own| {
            let [across, down] = steps[own].map(|step| step / scale);
            let exact = |place: f64| (place * f64::from(1 << FRACTION)).clamp(-1e18, 1e18) as i64;
            let first = exact(pivot[own] + from_hub[0] * across + from_hub[1] * down);
            let (start, side) = (i64::from(region.corner[own]), i64::from(region.size[own]));
            let (first, sign) = if pose.flips[own] { ((side << FRACTION) - 1 - first, -1) } else { (first, 1) };
            let inside = start.max(0) << FRACTION..(start + side).min(image.size()[own].into()) << FRACTION;
            Slope { first: first + (start << FRACTION), across: sign * exact(across), down: sign * exact(down), inside }
        });
        let opacity = (u32::from(view.blend.opacity) * u32::from(pose.opacity) / 255) as u8;
        let (blend, [x, y], mut batch) = (Blend { opacity, ..view.blend }, &slopes, [0; BATCH]);
        for (row, pixels) in (0..).zip(screen.pixels_mut()[area.top * stride..area.bottom * stride].chunks_mut(stride))
        {
            let columns = x.cut(row, y.cut(row, 0..(area.right - area.left) as i64));
            if columns.is_empty() {
                continue;
            }
            let mut place = [x, y].map(|slope| slope.first + row * slope.down + columns.start * slope.across);
            for run in pixels[area.left..][columns.start as usize..columns.end as usize].chunks_mut(BATCH) {
                for color in &mut batch[..run.len()] {
                    *color = image.pixels
                        [((place[1] >> FRACTION) * i64::from(image.width) + (place[0] >> FRACTION)) as usize];
                    place = [place[0] + x.across, place[1] + y.across];
                }
                lay(run, &batch, pose.tint, blend);
            }
        }
    }
}

fn lay(pixels: &mut [u32], colors: &[u32], tint: u32, blend: Blend) {
    widest(
        #[inline(always)]
        move || {
            let pairs = pixels.iter_mut().zip(colors);
            if tint & RGB == RGB {
                pairs.for_each(|(pixel, &color)| *pixel = blend.over(*pixel, color, color >> 24));
            } else {
                pairs.for_each(|(pixel, &color)| *pixel = blend.over(*pixel, multiply(color, tint), color >> 24));
            }
        },
    )
}
