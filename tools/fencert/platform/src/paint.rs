//! Paints a box of pixels that has been clipped, several pixels at a time.

use fencert_system::vectors::widest;

use super::screen::WIDTH;

pub const RGB: u32 = 0xFF_FFFF;

/// What a box is painted with: one colour, or a [`Picture`].
pub trait Ink: Copy {
    fn colors<const N: usize>(self, row: usize, column: usize) -> [u32; N];
    fn shows(color: u32) -> bool;
}

impl Ink for u32 {
    #[inline(always)]
    fn colors<const N: usize>(self, _: usize, _: usize) -> [u32; N] {
        [self; N]
    }

    #[inline(always)]
    fn shows(_: u32) -> bool {
        true
    }
}

/// Rows of `0xAARRGGBB`, each `stride` after the last. Those whose alpha is 128 or more are drawn.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pub colors: &'a [u32],
    pub stride: usize,
}

impl Ink for Picture<'_> {
    #[inline(always)]
    fn colors<const N: usize>(self, row: usize, column: usize) -> [u32; N] {
        *self.colors[row * self.stride + column..].first_chunk().expect("the picture covers the box")
    }

    #[inline(always)]
    fn shows(color: u32) -> bool {
        color >> 24 >= 128
    }
}

/// Paints the box whose top left is the first of `pixels`, which are the screen's rows.
#[inline(always)]
pub fn paint<I: Ink>(pixels: &mut [u32], size: [usize; 2], ink: I, adds: bool) {
    widest(
        #[inline(always)]
        move || {
            if adds {
                by_width(pixels, size, ink, |old, color| if I::shows(color) { add(old, color) } else { old })
            } else {
                by_width(pixels, size, ink, |old, color| if I::shows(color) { color & RGB } else { old })
            }
        },
    )
}

#[inline(always)]
fn by_width(pixels: &mut [u32], size: [usize; 2], ink: impl Ink, mix: impl Fn(u32, u32) -> u32) {
    match size[0] {
        0 => {}
        1 => in_steps::<1, false>(pixels, size, ink, mix),
        2..4 => in_steps::<2, false>(pixels, size, ink, mix),
        4..8 => in_steps::<4, false>(pixels, size, ink, mix),
        8..=16 => in_steps::<8, false>(pixels, size, ink, mix),
        17..=32 => in_steps::<16, false>(pixels, size, ink, mix),
        _ => in_steps::<32, true>(pixels, size, ink, mix),
    }
}

/// A row is at least `N` pixels, and unless it is `LONG` at most twice that. Its last step may overlap the one before,
/// so it is mixed first and stored last.
#[inline(always)]
fn in_steps<const N: usize, const LONG: bool>(
    pixels: &mut [u32],
    [width, height]: [usize; 2],
    ink: impl Ink,
    mix: impl Fn(u32, u32) -> u32,
) {
    let last = width - N;
    for row in 0..height {
        let run = &mut pixels[row * WIDTH..][..width];
        let end = mixed(&run[last..], ink.colors::<N>(row, last), &mix);
        for column in (0..if LONG { last.div_ceil(N) } else { 1 }).map(|step| step * N) {
            let step = mixed(&run[column..], ink.colors::<N>(row, column), &mix);
            run[column..][..N].copy_from_slice(&step);
        }
        run[last..].copy_from_slice(&end);
    }
}

#[inline(always)]
fn mixed<const N: usize>(old: &[u32], mut colors: [u32; N], mix: &impl Fn(u32, u32) -> u32) -> [u32; N] {
    let old = &old[..N];
    for at in 0..N {
        colors[at] = mix(old[at], colors[at]);
    }
    colors
}

/// Adds by channel, up to 255, with no carry from one channel to the next.
#[inline(always)]
pub fn add(a: u32, b: u32) -> u32 {
    const TOPS: u32 = 0x80_8080;
    let low = (a & (RGB ^ TOPS)) + (b & (RGB ^ TOPS));
    let over = (a & b | (a | b) & low) & TOPS;
    low ^ (a ^ b) & TOPS | ((over << 1) - (over >> 7))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_of_any_width_is_painted_as_its_pixels_would_be() {
        let scattered = |at: usize| (at as u32).wrapping_mul(0x9E37_79B9).rotate_left(at as u32);
        let colors: Vec<u32> = (1000..2000).map(scattered).collect();
        for (width, adds) in (0..100).flat_map(|width| [(width, false), (width, true)]) {
            let mut painted: Vec<u32> = (0..3 * WIDTH).map(|at| scattered(at) & RGB).collect();
            let mut wanted = painted.clone();
            paint(&mut painted[5..], [width, 2], Picture { colors: &colors, stride: 101 }, adds);
            for (row, column) in (0..2).flat_map(|row| (0..width).map(move |column| (row, column))) {
                let pixel = &mut wanted[5 + row * WIDTH + column];
                let (old, new) = (pixel.to_le_bytes(), colors[row * 101 + column].to_le_bytes());
                let channel = |at: usize| if adds { old[at].saturating_add(new[at]) } else { new[at] };
                if new[3] >= 128 {
                    *pixel = u32::from_le_bytes([channel(0), channel(1), channel(2), 0]);
                }
            }
            assert!(painted == wanted, "width {width}, adding: {adds}");
        }
    }
}
