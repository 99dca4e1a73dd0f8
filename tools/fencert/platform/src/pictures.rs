//! Draws whole images and tiles with their alpha, in screen pixels, whatever the camera, clip and blend mode.

use std::ops::Range;

use super::paint::{RGB, mix};
use super::screen::Screen;
use super::sprites::Image;

/// The high bits of a Tiled id.
const MIRROR_X: u32 = 1 << 31;
const MIRROR_Y: u32 = 1 << 30;
const DIAGONAL: u32 = 1 << 29;

#[inline]
fn blend(pixel: &mut u32, color: u32) {
    match color >> 24 {
        0 => {}
        255 => *pixel = color & RGB,
        alpha => *pixel = mix(*pixel, color, alpha),
    }
}

/// The offsets within a length from `at` that fall on the screen.
fn seen(at: i64, length: i64, limit: usize) -> Range<i64> {
    (-at).max(0)..length.min(limit as i64 - at)
}

/// Where a place among `drawn` pixels reads from among `own`. The first and last `inset` are not stretched.
fn stretched(at: i64, drawn: i64, own: i64, inset: i64) -> i64 {
    let inset = if 2 * inset >= drawn.min(own) { 0 } else { inset.max(0) };
    if at < inset {
        at
    } else if at >= drawn - inset {
        own - (drawn - at)
    } else {
        inset + (at - inset) * (own - 2 * inset) / (drawn - 2 * inset)
    }
}

impl Image {
    pub fn size(&self) -> [i32; 2] {
        [self.width, self.height]
    }

    pub fn draw_sliced(&self, screen: &mut Screen, at: [i32; 2], size: [i32; 2], inset: i32) {
        let ([stride, rows], pixels) = (screen.size(), screen.pixels_mut());
        let ([x, y], [width, height]) = (at.map(i64::from), size.map(i64::from));
        let columns = seen(x, width, stride);
        if columns.is_empty() {
            return;
        }
        let source = |column| stretched(column, width, self.width.into(), inset.into()) as usize;
        let sources: Vec<usize> = columns.clone().map(source).collect();
        for row in seen(y, height, rows) {
            let from = stretched(row, height, self.height.into(), inset.into()) as usize * self.width as usize;
            let run =
                &mut pixels[(y + row) as usize * stride..][(x + columns.start) as usize..(x + columns.end) as usize];
            run.iter_mut().zip(&sources).for_each(|(pixel, source)| blend(pixel, self.pixels[from + source]));
        }
    }

    /// Draws the box of `size` at `corner`, turned as the high bits of `flips` say.
    pub fn draw_tile(&self, screen: &mut Screen, corner: [i32; 2], size: [i32; 2], at: [i32; 2], flips: u32) {
        let ([stride, rows], pixels) = (screen.size(), screen.pixels_mut());
        let ([left, top], [width, height], [x, y]) = (corner.map(i64::from), size.map(i64::from), at.map(i64::from));
        let (own_width, own_height) = (i64::from(self.width), i64::from(self.height));
        let [across, down] = if flips & DIAGONAL == 0 { [width, height] } else { [height, width] };
        let columns = seen(x, across, stride);
        if columns.is_empty() {
            return;
        }
        let is_inside = left >= 0 && top >= 0 && left + width <= own_width && top + height <= own_height;
        let is_plain = is_inside && flips & (MIRROR_X | MIRROR_Y | DIAGONAL) == 0;
        for row in seen(y, down, rows) {
            let run =
                &mut pixels[(y + row) as usize * stride..][(x + columns.start) as usize..(x + columns.end) as usize];
            if is_plain {
                let colors = &self.pixels[((top + row) * own_width + left + columns.start) as usize..];
                run.iter_mut().zip(colors).for_each(|(pixel, &color)| blend(pixel, color));
                continue;
            }
            for (pixel, column) in run.iter_mut().zip(columns.clone()) {
                // Tiled transposes a tile first and mirrors it after, so going back from the screen, mirrors come first.
                let column = if flips & MIRROR_X == 0 { column } else { across - 1 - column };
                let row = if flips & MIRROR_Y == 0 { row } else { down - 1 - row };
                let [column, row] =
                    if flips & DIAGONAL == 0 { [left + column, top + row] } else { [left + row, top + column] };
                if (0..own_width).contains(&column) && (0..own_height).contains(&row) {
                    blend(pixel, self.pixels[(row * own_width + column) as usize]);
                }
            }
        }
    }
}
