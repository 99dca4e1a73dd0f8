//! Where the screen lies in a window: centred, as large as fits, with black around it.

use crate::screen::FIRST_SIZE;

#[derive(Clone, Copy)]
pub struct Fit {
    pub screen: [usize; 2],
    /// In the window's own pixels.
    pub window: [u32; 2],
    /// Whether the scale may be a fraction even where the screen fits whole.
    pub stretches: bool,
}

pub struct Viewport {
    fit: Fit,
    /// The picture's size in the window.
    size: [usize; 2],
    margin: [usize; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self::new(Fit { screen: FIRST_SIZE, window: [0; 2], stretches: false })
    }
}

impl Viewport {
    fn new(fit: Fit) -> Self {
        let (screen, window) = (fit.screen, fit.window.map(|side| side as usize));
        let tight = usize::from(window[0] * screen[1] > window[1] * screen[0]);
        let size = match window[tight] / screen[tight] {
            scale @ 1.. if !fit.stretches => screen.map(|side| side * scale),
            _ => screen.map(|side| (side * window[tight] / screen[tight]).max(1)),
        };
        Self { fit, size, margin: [0, 1].map(|axis| window[axis].saturating_sub(size[axis]) / 2) }
    }

    pub fn fit(&self) -> Fit {
        self.fit
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Fit)) {
        change(&mut self.fit);
        *self = Self::new(self.fit);
    }

    /// A distance in the window, in screen pixels.
    pub fn shrink(&self, distance: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| distance[axis] * self.fit.screen[axis] as f64 / self.size[axis] as f64)
    }

    /// A place in the window, in screen pixels.
    pub fn locate(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        self.shrink([x - self.margin[0] as f64, y - self.margin[1] as f64])
    }

    /// Fills the whole of `window`.
    pub fn paint(&self, picture: &[u32], window: &mut [u32]) {
        let ([left, top], width) = (self.margin, self.fit.window[0] as usize);
        let source = |axis: usize, at: usize| at * self.fit.screen[axis] / self.size[axis];
        let columns: Vec<usize> = (0..self.size[0]).map(|column| source(0, column)).collect();
        window[..top * width].fill(0);
        window[(top + self.size[1]) * width..].fill(0);
        for row in 0..self.size[1] {
            let first = (top + row) * width;
            if row > 0 && source(1, row) == source(1, row - 1) {
                window.copy_within(first - width..first, first);
                continue;
            }
            let (line, colors) = (&mut window[first..][..width], &picture[source(1, row) * self.fit.screen[0]..]);
            line.fill(0);
            line[left..].iter_mut().zip(&columns).for_each(|(pixel, &column)| *pixel = colors[column]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_of_any_size_shows_the_pixel_that_the_mouse_is_on() {
        for (screen, size, stretches, lit) in [
            (FIRST_SIZE, [960, 720], false, 960 * 720),
            (FIRST_SIZE, [1001, 501], false, 640 * 480),
            (FIRST_SIZE, [1001, 501], true, 668 * 501),
            (FIRST_SIZE, [7, 300], false, 7 * 5),
            (FIRST_SIZE, [1, 1], false, 1),
            ([1280, 720], [800, 800], false, 800 * 450),
            ([1, 900], [50, 90], false, 90),
        ] {
            let picture: Vec<u32> = (1..=(screen[0] * screen[1]) as u32).collect();
            let viewport = Viewport::new(Fit { screen, window: size, stretches });
            let mut window = vec![u32::MAX; (size[0] * size[1]) as usize];
            viewport.paint(&picture, &mut window);
            let shown: Vec<_> = (0..).zip(window).filter(|&(_, pixel)| pixel != 0).collect();
            assert_eq!(shown.len(), lit);
            for (index, pixel) in shown {
                let [x, y] = viewport.locate([index % size[0], index / size[0]].map(f64::from));
                assert_eq!(pixel, picture[y as usize * screen[0] + x as usize]);
            }
        }
    }
}
