//! Where the screen lies in a window: centred, at the largest whole scale that fits, with black around it.

use crate::screen::{HEIGHT, WIDTH};

#[derive(Default)]
pub struct Viewport {
    /// The window's, in its own pixels.
    pub size: [u32; 2],
    scale: usize,
    margin: [usize; 2],
}

impl Viewport {
    pub fn new(size: [u32; 2]) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let scale = (width / WIDTH).min(height / HEIGHT).max(1);
        let margin = [width.saturating_sub(WIDTH * scale) / 2, height.saturating_sub(HEIGHT * scale) / 2];
        Self { size, scale, margin }
    }

    /// A distance in the window, in screen pixels.
    pub fn shrink(&self, distance: [f64; 2]) -> [f64; 2] {
        distance.map(|side| side / self.scale as f64)
    }

    /// The place on the screen that is nearest to one in the window.
    pub fn locate(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        onto_screen(self.shrink([x - self.margin[0] as f64, y - self.margin[1] as f64]))
    }

    /// Fills the whole of `window`. One that is too small shows the picture's top left.
    pub fn paint(&self, picture: &[u32], window: &mut [u32]) {
        let [left, top] = self.margin;
        let width = self.size[0] as usize;
        let (above, rest) = window.split_at_mut(top * width);
        let (middle, below) = rest.split_at_mut(rest.len().min(HEIGHT * self.scale * width));
        above.fill(0);
        below.fill(0);
        for (band, row) in middle.chunks_mut(self.scale * width).zip(picture.chunks(WIDTH)) {
            let (first, copies) = band.split_at_mut(width);
            first.fill(0);
            first[left..].chunks_mut(self.scale).zip(row).for_each(|(run, &pixel)| run.fill(pixel));
            copies.chunks_mut(width).for_each(|copy| copy.copy_from_slice(first));
        }
    }
}

pub fn onto_screen([x, y]: [f64; 2]) -> [f64; 2] {
    [x.clamp(0.0, (WIDTH - 1) as f64), y.clamp(0.0, (HEIGHT - 1) as f64)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_of_any_size_shows_the_pixel_that_the_mouse_is_on() {
        let picture: Vec<u32> = (1..=(WIDTH * HEIGHT) as u32).collect();
        for (size, lit) in [([960, 720], 960 * 720), ([1001, 501], 640 * 480), ([7, 300], 7 * 240), ([1, 1], 1)] {
            let viewport = Viewport::new(size);
            let mut window = vec![u32::MAX; (size[0] * size[1]) as usize];
            viewport.paint(&picture, &mut window);
            let shown: Vec<_> = (0..).zip(window).filter(|&(_, pixel)| pixel != 0).collect();
            assert_eq!(shown.len(), lit);
            for (index, pixel) in shown {
                let [x, y] = viewport.locate([index % size[0], index / size[0]].map(f64::from));
                assert_eq!(pixel, picture[y as usize * WIDTH + x as usize]);
            }
        }
    }
}
