//! Lines, triangles, circles and ovals.
//!
//! Ludic defines each by a walk from one end, which takes billions of steps for a far corner. These work out the same
//! points directly, and only where they can be seen. The tests hold them to the walks.

use super::screen::{Axis, Screen};

pub type Point = [i64; 2];

/// An oval is walked, so this bounds its work.
const LARGEST_OVAL_RADIUS: i64 = 1 << 20;

impl Screen {
    pub fn outline(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        self.fill(x, y, width, 1, color);
        self.fill(x, y + height - 1, width, 1, color);
        self.fill(x, y, 1, height, color);
        self.fill(x + width - 1, y, 1, height, color);
    }

    pub fn line(&mut self, from: Point, to: Point, color: u32) {
        let span = [to[0] - from[0], to[1] - from[1]];
        let axis = if span[0].abs() >= span[1].abs() { Axis::X } else { Axis::Y };
        let (long, short) = (axis as usize, 1 - axis as usize);
        let (run, rise) = (span[long].unsigned_abs().max(1), span[short].unsigned_abs());
        for at in self.visible(axis, from[long].min(to[long]), from[long].max(to[long])) {
            let risen = (at.abs_diff(from[long]) * rise + run / 2) / run;
            let mut point = [at; 2];
            point[short] = from[short] + span[short].signum() * risen as i64;
            self.point(point[0], point[1], color);
        }
    }

    pub fn fill_triangle(&mut self, [a, b, c]: [Point; 3], color: u32) {
        let extent = |axis: Axis| {
            let [a, b, c] = [a, b, c].map(|corner| corner[axis as usize]);
            self.visible(axis, a.min(b).min(c), a.max(b).max(c))
        };
        let columns = extent(Axis::X);
        for y in extent(Axis::Y) {
            for x in columns.clone() {
                let side = |p: Point, q: Point| {
                    i128::from(q[0] - p[0]) * i128::from(y - p[1]) - i128::from(q[1] - p[1]) * i128::from(x - p[0])
                };
                let sides = [side(a, b), side(b, c), side(c, a)];
                if sides.iter().all(|&side| side >= 0) || sides.iter().all(|&side| side <= 0) {
                    self.point(x, y, color);
                }
            }
        }
    }

    pub fn circle(&mut self, centre: Point, radius: i64, color: u32) {
        for axis in [Axis::X, Axis::Y] {
            let (along, across) = (axis as usize, 1 - axis as usize);
            for at in self.visible(axis, centre[along] - radius, centre[along] + radius) {
                let b = (at - centre[along]).abs();
                let a = octant_height(radius, b);
                if a < b {
                    continue;
                }
                // On an axis, two mirror images are one pixel, which adding shows.
                for offset in [a, -a].into_iter().cycle().take(if b == 0 { 4 } else { 2 }) {
                    let mut point = [at; 2];
                    point[across] = centre[across] + offset;
                    self.point(point[0], point[1], color);
                }
            }
        }
    }

    pub fn fill_circle(&mut self, [x, y]: Point, radius: i64, color: u32) {
        for row in self.visible(Axis::Y, y - radius, y + radius) {
            let half = (radius * radius - (row - y).pow(2)).isqrt();
            self.fill(x - half, row, 2 * half + 1, 1, color);
        }
    }

    pub fn oval(&mut self, [x, y]: Point, rx: i64, ry: i64, color: u32) {
        if rx.min(ry) <= 0 || rx.max(ry) > LARGEST_OVAL_RADIUS {
            return;
        }
        let mut mirror = |a: i128, b: i128| {
            for (dx, dy) in [(a, b), (-a, b), (a, -b), (-a, -b)] {
                self.point(x + dx as i64, y + dy as i64, color);
            }
        };
        let (wide, tall) = (i128::from(rx * rx), i128::from(ry * ry));
        let (mut a, mut b) = (0, i128::from(ry));
        let mut error = tall - wide * b + wide / 4;
        mirror(a, b);
        while tall * a < wide * b {
            a += 1;
            if error >= 0 {
                b -= 1;
                error -= 2 * wide * b;
            }
            error += tall * (2 * a + 1);
            mirror(a, b);
        }
        error = tall * (2 * a + 1).pow(2) / 4 + wide * (b - 1).pow(2) - wide * tall;
        while b > 0 {
            b -= 1;
            if error <= 0 {
                a += 1;
                error += 2 * tall * a;
            }
            error += wide * (1 - 2 * b);
            mirror(a, b);
        }
    }
}

/// Where the midpoint walk is after `b` steps: the greatest `a` with `a(a - 1) < radius² - b²`.
fn octant_height(radius: i64, b: i64) -> i64 {
    let room = radius * radius - b * b;
    let root = room.isqrt();
    if root * (root + 1) < room { root + 1 } else { root }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adding, so that a pixel that is drawn twice differs.
    fn adding(zoom: i32) -> Screen {
        let mut screen = Screen::default();
        (screen.adds, screen.zoom, screen.camera) = (true, zoom, [7, -3]);
        screen
    }

    fn walk_line(screen: &mut Screen, [mut x, mut y]: Point, to: Point) {
        let (dx, dy) = ((to[0] - x).abs(), (to[1] - y).abs());
        let (step_x, step_y) = ((to[0] - x).signum(), (to[1] - y).signum());
        let mut error = dx - dy;
        screen.point(x, y, 1);
        while [x, y] != to {
            let doubled = 2 * error;
            if doubled >= -dy {
                (x, error) = (x + step_x, error - dy);
            }
            if doubled <= dx {
                (y, error) = (y + step_y, error + dx);
            }
            screen.point(x, y, 1);
        }
    }

    fn walk_circle(screen: &mut Screen, [x, y]: Point, radius: i64) {
        let (mut a, mut b, mut error) = (radius, 0, 1 - radius);
        while a >= b {
            for (dx, dy) in [(a, b), (-a, b), (a, -b), (-a, -b), (b, a), (-b, a), (b, -a), (-b, -a)] {
                screen.point(x + dx, y + dy, 1);
            }
            b += 1;
            if error >= 0 {
                a -= 1;
                error -= 2 * a;
            }
            error += 2 * b + 1;
        }
    }

    #[test]
    fn lines_and_circles_are_the_points_of_their_walks() {
        for zoom in [1 << 16, 1 << 14, 100_000, -70_000] {
            let (mut direct, mut walked) = (adding(zoom), adding(zoom));
            let ends = [-901, -40, 0, 99, 100, 101, 102, 104, 107, 238, 1500];
            for to in ends.iter().flat_map(|&x| ends.map(|y| [x, y])) {
                for (from, to) in [([100, 100], to), (to, [-33, 150])] {
                    direct.line(from, to, 1);
                    walk_line(&mut walked, from, to);
                }
            }
            assert!(direct.pixels() == walked.pixels(), "lines at zoom {zoom}");
            for radius in -2..400 {
                direct.circle([60, 90], radius, 1);
                walk_circle(&mut walked, [60, 90], radius);
            }
            assert!(direct.pixels() == walked.pixels(), "circles at zoom {zoom}");
        }
    }

    #[test]
    fn shapes_as_large_as_an_int_draw_their_visible_part() {
        let (low, high) = (i64::from(i32::MIN), i64::from(i32::MAX));
        let mut screen = Screen::default();
        screen.line([low, low], [high, high], 1);
        screen.circle([10, high], high, 2);
        assert_eq!([screen.pixel(200, 200), screen.pixel(201, 200), screen.pixel(300, 0)], [1, 0, 2]);
        screen.fill_triangle([[low, low], [high, high], [low, high]], 3);
        assert_eq!([screen.pixel(50, 50), screen.pixel(51, 50)], [3, 0]);
        screen.fill_circle([0, 0], high, 4);
        screen.oval([0, 0], high, high, 5);
        assert!(screen.pixels().iter().all(|&pixel| pixel == 4));
    }
}
