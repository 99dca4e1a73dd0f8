//! Paints a box of pixels that has been clipped, several pixels at a time.

use fencert_system::vectors::widest;

pub const RGB: u32 = 0xFF_FFFF;

/// How a colour meets the pixel that it is drawn on.
#[derive(Clone, Copy, PartialEq)]
pub struct Blend {
    pub adds: bool,
    pub opacity: u8,
}

impl Blend {
    pub const REPLACE: Self = Self { adds: false, opacity: u8::MAX };

    pub fn is_opaque(self) -> bool {
        self.opacity == u8::MAX
    }

    /// The pixel after a colour has covered `coverage` 255ths of it.
    #[inline(always)]
    pub fn over(self, old: u32, color: u32, coverage: u32) -> u32 {
        let share = coverage * u32::from(self.opacity) / 255;
        if self.adds { add(old, mix(0, color, share)) } else { mix(old, color, share) }
    }
}

/// What a box is painted with: one colour, or a [`Picture`].
pub trait Ink: Copy {
    fn colors<const N: usize>(self, row: usize, width: usize, column: usize) -> [u32; N];
    fn row(self, row: usize, width: usize) -> impl Iterator<Item = u32>;
    fn shows(color: u32) -> bool;
}

impl Ink for u32 {
    #[inline(always)]
    fn colors<const N: usize>(self, _: usize, _: usize, _: usize) -> [u32; N] {
        [self; N]
    }

    #[inline(always)]
    fn row(self, _: usize, width: usize) -> impl Iterator<Item = u32> {
        (0..width).map(move |_| self)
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
    fn colors<const N: usize>(self, row: usize, width: usize, column: usize) -> [u32; N] {
        *self.colors[row * self.stride..][..width][column..].first_chunk().expect("the picture covers the box")
    }

    #[inline(always)]
    fn row(self, row: usize, width: usize) -> impl Iterator<Item = u32> {
        self.colors[row * self.stride..][..width].iter().copied()
    }

    #[inline(always)]
    fn shows(color: u32) -> bool {
        color >> 24 >= 128
    }
}

/// Paints the box whose top left is the first of `pixels`, which are rows that lie `stride` apart.
#[inline(always)]
pub fn paint<I: Ink>(pixels: &mut [u32], stride: usize, size: [usize; 2], ink: I, blend: Blend) {
    widest(
        #[inline(always)]
        move || match blend {
            _ if !blend.is_opaque() => paint_faintly(pixels, stride, size, ink, blend),
            // Neither leaves `old` as it is, which LLVM would do by a masked store. Some of AMD's processors are slow at those.
            Blend { adds: true, .. } => {
                by_width(pixels, stride, size, ink, |old, color| add(old, if I::shows(color) { color } else { 0 }))
            }
            _ => by_width(pixels, stride, size, ink, |old, color| RGB & if I::shows(color) { color } else { old }),
        },
    )
}

#[inline(always)]
fn paint_faintly<I: Ink>(pixels: &mut [u32], stride: usize, [width, height]: [usize; 2], ink: I, blend: Blend) {
    for row in 0..height {
        for (pixel, color) in pixels[row * stride..][..width].iter_mut().zip(ink.row(row, width)) {
            *pixel = blend.over(*pixel, color, if I::shows(color) { 255 } else { 0 });
        }
    }
}

#[inline(always)]
fn by_width(pixels: &mut [u32], stride: usize, size: [usize; 2], ink: impl Ink, mix: impl Fn(u32, u32) -> u32) {
    match size[0] {
        0 => {}
        1 => in_steps::<1, false>(pixels, stride, size, ink, mix),
        2..4 => in_steps::<2, false>(pixels, stride, size, ink, mix),
        4..8 => in_steps::<4, false>(pixels, stride, size, ink, mix),
        8..=16 => in_steps::<8, false>(pixels, stride, size, ink, mix),
        17..=32 => in_steps::<16, false>(pixels, stride, size, ink, mix),
        _ => in_steps::<32, true>(pixels, stride, size, ink, mix),
    }
}

/// A row is at least `N` pixels, and unless it is `LONG` at most twice that. Its last step may overlap the one before,
/// so it is mixed first and stored last.
#[inline(always)]
fn in_steps<const N: usize, const LONG: bool>(
    pixels: &mut [u32],
    stride: usize,
    [width, height]: [usize; 2],
    ink: impl Ink,
    mix: impl Fn(u32, u32) -> u32,
) {
    let last = width - N;
    assert!(height == 0 || (height - 1) * stride + width <= pixels.len(), "the box is clipped");
    for row in 0..height {
        // SAFETY: the last row ends inside, as was just checked. No side of a screen is long enough to overflow that.
        let run = unsafe { pixels.get_unchecked_mut(row * stride..row * stride + width) };
        let end = mixed(&run[last..], ink.colors::<N>(row, width, last), &mix);
        for column in (0..if LONG { last.div_ceil(N) } else { 1 }).map(|step| step * N) {
            let step = mixed(&run[column..], ink.colors::<N>(row, width, column), &mix);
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

/// Each channel becomes `(new·share + old·(255 - share)) / 255`. Red and blue share one multiplication.
#[inline(always)]
pub fn mix(old: u32, new: u32, share: u32) -> u32 {
    const ENDS: u32 = 0xFF_00FF;
    let ends = |old: u32, new: u32| {
        let sums = (new & ENDS) * share + (old & ENDS) * (255 - share);
        (sums + 0x1_0001 + (sums >> 8 & ENDS)) >> 8 & ENDS
    };
    ends(old, new) | ends(old >> 8, new >> 8) << 8 & RGB
}

/// Multiplies by channel, so white changes nothing.
#[inline(always)]
pub fn multiply(a: u32, b: u32) -> u32 {
    let channel = |shift: u32| ((a >> shift & 255) * (b >> shift & 255) / 255) << shift;
    channel(16) | channel(8) | channel(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: usize = 131;

    #[test]
    fn mixing_is_exact_in_every_channel() {
        for (old, new, share) in (0..1 << 24).step_by(7).map(|n: u32| (n >> 16, n >> 8 & 255, n & 255)) {
            let wanted = (new * share + old * (255 - share)) / 255;
            assert_eq!(mix(old * 0x1_0101, new * 0x101_0101, share), wanted * 0x1_0101);
        }
    }

    #[test]
    fn a_box_of_any_width_is_painted_as_its_pixels_would_be() {
        let scattered = |at: usize| (at as u32).wrapping_mul(0x9E37_79B9).rotate_left(at as u32);
        let colors: Vec<u32> = (1000..2000).map(scattered).collect();
        for (width, adds) in (0..100).flat_map(|width| [(width, false), (width, true)]) {
            let mut painted: Vec<u32> = (0..3 * WIDTH).map(|at| scattered(at) & RGB).collect();
            let mut wanted = painted.clone();
            let (picture, blend) = (Picture { colors: &colors, stride: 101 }, Blend { adds, ..Blend::REPLACE });
            paint(&mut painted[5..], WIDTH, [width, 2], picture, blend);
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
