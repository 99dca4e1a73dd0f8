//! Lines, triangles, circles and ovals.
//!
//! Ludic defines each by a walk from one end, which takes billions of steps for a far corner. These work out the same
//! points only where they can be seen, unless the shape is small. The tests hold them to the walks.

use super::paint::RGB;
use super::screen::Screen;
use super::view::Axis;

pub type Point = [i64; 2];

/// A larger circle is mostly off the screen.
const LARGEST_WALKED_RADIUS: i64 = 256;
/// Clipping a row of so small a disc costs more than filling it.
const LARGEST_SMALL_RADIUS: i64 = 16;
/// An oval is walked, so this bounds its work.
const LARGEST_OVAL_RADIUS: i64 = 1 << 20;

/// A line takes a step across for each `run` that its `rise`s add up to.
struct Slope {
    run: u64,
    rise: u64,
    rest: u64,
}

impl Slope {
    /// A place is a point, or an offset in the pixels.
    #[inline(always)]
    fn walk<const N: usize>(
        mut self,
        count: usize,
        mut at: [i64; N],
        [along, across]: [[i64; N]; 2],
        mut visit: impl FnMut([i64; N]),
    ) {
        let sum = |a: [i64; N], b: [i64; N]| std::array::from_fn(|part| a[part] + b[part]);
        for _ in 0..count {
            visit(at);
            (at, self.rest) = (sum(at, along), self.rest + self.rise);
            if self.rest >= self.run {
                (at, self.rest) = (sum(at, across), self.rest - self.run);
            }
        }
    }
}

impl Screen {
    pub fn outline(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        if !self.view().blend.is_opaque() {
            return self.faint_outline(x, y, width, height, color);
        }
        self.fill(x, y, width, 1, color);
        self.fill(x, y + height - 1, width, 1, color);
        self.fill(x, y, 1, height, color);
        self.fill(x + width - 1, y, 1, height, color);
    }

    /// Ludic's shapes draw some pixels twice, which would show as darker dots in one that is not opaque.
    fn faint_outline(&mut self, x: i64, y: i64, width: i64, height: i64, color: u32) {
        if width.min(height) <= 2 {
            return self.fill(x, y, width, height, color);
        }
        self.fill(x, y, width, 1, color);
        self.fill(x, y + height - 1, width, 1, color);
        self.fill(x, y + 1, 1, height - 2, color);
        self.fill(x + width - 1, y + 1, 1, height - 2, color);
    }

    pub fn line(&mut self, from: Point, to: Point, color: u32) {
        let span = [to[0] - from[0], to[1] - from[1]];
        let axis = if span[0].abs() >= span[1].abs() { Axis::X } else { Axis::Y };
        let (long, short) = (axis as usize, 1 - axis as usize);
        let (run, rise) = (span[long].unsigned_abs().max(1), span[short].unsigned_abs());
        let (corner, stride) = ([0, 1].map(|at| from[at].min(to[at])), self.size()[0] as i64);
        let size = span.map(|side| usize::try_from(side.unsigned_abs() + 1).unwrap_or(usize::MAX));
        if let Some((pixels, _)) = self.plain_box(corner[0], corner[1], size) {
            let step = [span[0].signum(), span[1].signum() * stride];
            let first = (from[1] - corner[1]) * stride + from[0] - corner[0];
            let (slope, steps) = (Slope { run, rise, rest: run / 2 }, [[step[long]], [step[short]]]);
            return slope.walk(size[long], [first], steps, |[at]| pixels[at as usize] = color & RGB);
        }
        let seen = self.visible(axis, from[long].min(to[long]), from[long].max(to[long]));
        if seen.is_empty() {
            return;
        }
        let along = if span[long] < 0 { *seen.end() } else { *seen.start() };
        let risen = along.abs_diff(from[long]) * rise + run / 2;
        let across = from[short] + span[short].signum() * (risen / run) as i64;
        let (mut point, steps) = (self.pen(color), [[span[long].signum(), 0], [0, span[short].signum()]]);
        let count = (seen.end() - seen.start()) as usize + 1;
        Slope { run, rise, rest: risen % run }.walk(count, [along, across], steps, |[along, across]| match axis {
            Axis::X => point(along, across),
            Axis::Y => point(across, along),
        });
    }

    pub fn fill_triangle(&mut self, [a, b, c]: [Point; 3], color: u32) {
        let extent = |axis: Axis| {
            let [a, b, c] = [a, b, c].map(|corner| corner[axis as usize]);
            self.visible(axis, a.min(b).min(c), a.max(b).max(c))
        };
        let (columns, rows) = (extent(Axis::X), extent(Axis::Y));
        let edges = if side(a, b, c) >= 0 { [(a, b), (b, c), (c, a)] } else { [(b, a), (c, b), (a, c)] };
        for y in rows {
            let (mut left, mut right) = (*columns.start(), *columns.end());
            // Along a row, an edge's cross product falls by the edge's height at each step.
            for (p, q) in edges {
                let (first, fall) = (side(p, q, [left, y]), q[1] - p[1]);
                if first < 0 && fall >= 0 {
                    right = left - 1;
                } else if first < 0 {
                    left += steps(-first - 1, -fall) + 1;
                } else if fall > 0 {
                    right = right.min(left + steps(first, fall));
                }
            }
            if self.is_zoomed() {
                (left..=right).for_each(|x| self.point(x, y, color));
            } else {
                self.fill(left, y, right - left + 1, 1, color);
            }
        }
    }

    pub fn circle(&mut self, [x, y]: Point, radius: i64, color: u32) {
        if radius > LARGEST_WALKED_RADIUS {
            return self.visible_arcs([x, y], radius, color);
        }
        let repeats = self.view().blend.is_opaque();
        match self.centred_box([x, y], radius, radius) {
            Some(mut area) => walk_circle(&mut area.pen(color), [radius; 2], radius, true),
            None => walk_circle(&mut self.pen(color), [x, y], radius, repeats),
        }
    }

    /// A shape's box, if none of its points needs a test.
    #[inline(always)]
    fn centred_box(&mut self, [x, y]: Point, rx: i64, ry: i64) -> Option<PlainBox<'_>> {
        let ([width, height], [stride, _]) = ([rx, ry].map(|radius| usize::try_from(2 * radius + 1).ok()), self.size());
        self.plain_box(x - rx, y - ry, [width?, height?]).map(|(pixels, _)| PlainBox { pixels, stride })
    }

    fn visible_arcs(&mut self, centre: Point, radius: i64, color: u32) {
        let repeats = self.view().blend.is_opaque();
        for axis in [Axis::X, Axis::Y] {
            let (along, across) = (axis as usize, 1 - axis as usize);
            for at in self.visible(axis, centre[along] - radius, centre[along] + radius) {
                let b = (at - centre[along]).abs();
                let a = octant_height(radius, b);
                if a < b || a == b && !repeats && along == 1 {
                    continue;
                }
                // On an axis, two mirror images are one pixel, which adding shows.
                for offset in [a, -a].into_iter().cycle().take(if b == 0 && repeats { 4 } else { 2 }) {
                    let mut point = [at; 2];
                    point[across] = centre[across] + offset;
                    self.point(point[0], point[1], color);
                }
            }
        }
    }

    pub fn fill_circle(&mut self, [x, y]: Point, radius: i64, color: u32) {
        if radius <= LARGEST_SMALL_RADIUS
            && let Some(PlainBox { pixels, stride }) = self.centred_box([x, y], radius, radius)
        {
            for row in 0..2 * radius + 1 {
                let half = root(radius * radius - (row - radius).pow(2));
                pixels[row as usize * stride + (radius - half) as usize..][..2 * half as usize + 1].fill(color & RGB);
            }
            return;
        }
        for row in self.visible(Axis::Y, y - radius, y + radius) {
            let half = root(radius * radius - (row - y).pow(2));
            self.fill(x - half, row, 2 * half + 1, 1, color);
        }
    }

    pub fn oval(&mut self, [x, y]: Point, rx: i64, ry: i64, color: u32) {
        if rx.min(ry) <= 0 || rx.max(ry) > LARGEST_OVAL_RADIUS {
            return;
        }
        let repeats = self.view().blend.is_opaque();
        match self.centred_box([x, y], rx, ry) {
            Some(mut area) => walk_oval(&mut area.pen(color), [rx, ry], [rx, ry], true),
            None => walk_oval(&mut self.pen(color), [x, y], [rx, ry], repeats),
        }
    }
}

/// The pixels from a box's top left on.
struct PlainBox<'a> {
    pixels: &'a mut [u32],
    stride: usize,
}

impl PlainBox<'_> {
    #[inline(always)]
    fn pen(&mut self, color: u32) -> impl FnMut(i64, i64) {
        let (pixels, stride) = (&mut *self.pixels, self.stride);
        move |x, y| pixels[y as usize * stride + x as usize] = color & RGB
    }
}

#[inline(always)]
fn walk_circle(point: &mut impl FnMut(i64, i64), centre: Point, radius: i64, repeats: bool) {
    let (mut a, mut b, mut error) = (radius, 0, 1 - radius);
    while a >= b {
        mirror(point, centre, a, b, repeats);
        if repeats || a != b {
            mirror(point, centre, b, a, repeats);
        }
        b += 1;
        if error >= 0 {
            a -= 1;
            error -= 2 * a;
        }
        error += 2 * b + 1;
    }
}

#[inline(always)]
fn walk_oval(point: &mut impl FnMut(i64, i64), centre: Point, [rx, ry]: [i64; 2], repeats: bool) {
    let (wide, tall) = (rx * rx, ry * ry);
    let (mut a, mut b) = (0, ry);
    let mut error = tall - wide * b + wide / 4;
    mirror(point, centre, a, b, repeats);
    while tall * a < wide * b {
        a += 1;
        if error >= 0 {
            b -= 1;
            error -= 2 * wide * b;
        }
        error += tall * (2 * a + 1);
        mirror(point, centre, a, b, repeats);
    }
    // The terms need more than 64 bits, but the point is near the curve, so their sum does not.
    let product = |a: i64, b: i64| i128::from(a) * i128::from(b);
    error = (product(tall, (2 * a + 1).pow(2)) / 4 + product(wide, (b - 1).pow(2) - tall)) as i64;
    while b > 0 {
        b -= 1;
        if error <= 0 {
            a += 1;
            error += 2 * tall * a;
        }
        error += wide * (1 - 2 * b);
        mirror(point, centre, a, b, repeats);
    }
}

/// On an axis two mirror images are one pixel, which is drawn twice if the shape `repeats`.
#[inline(always)]
fn mirror(point: &mut impl FnMut(i64, i64), [x, y]: Point, a: i64, b: i64, repeats: bool) {
    let (across, down) = (repeats || a != 0, repeats || b != 0);
    point(x + a, y + b);
    if across {
        point(x - a, y + b);
    }
    if down {
        point(x + a, y - b);
    }
    if across && down {
        point(x - a, y - b);
    }
}

/// The cross product that tells on which side of the edge from `p` to `q` a point is.
fn side(p: Point, q: Point, [x, y]: Point) -> i128 {
    i128::from(q[0] - p[0]) * i128::from(y - p[1]) - i128::from(q[1] - p[1]) * i128::from(x - p[0])
}

/// How many whole steps fit in a distance, up to far more than any screen has.
fn steps(distance: i128, step: i64) -> i64 {
    (distance.min(1 << 60) as u64 / step as u64) as i64
}

/// The square root, rounded down. A `double` gives it exactly for a small number, and sooner.
fn root(square: i64) -> i64 {
    if square < 1 << 50 { (square as f64).sqrt() as i64 } else { square.isqrt() }
}

/// Where the midpoint walk is after `b` steps: the greatest `a` with `a(a - 1) < radius² - b²`.
fn octant_height(radius: i64, b: i64) -> i64 {
    let room = radius * radius - b * b;
    let root = root(room);
    if root * (root + 1) < room { root + 1 } else { root }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adding, so that a pixel that is drawn twice differs.
    fn adding(zoom: i32) -> Screen {
        let mut screen = Screen::default();
        screen.adjust(|view| (view.blend.adds, view.zoom, view.camera) = (true, zoom, [7, -3]));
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
            for radius in -2..=LARGEST_WALKED_RADIUS {
                direct.visible_arcs([60, 90], radius, 1);
                walked.circle([60, 90], radius, 1);
            }
            assert!(direct.pixels() == walked.pixels(), "circles at zoom {zoom}");
        }
    }

    #[test]
    fn a_line_that_needs_no_clipping_is_the_points_of_its_walk_too() {
        let (mut direct, mut walked) = (Screen::default(), Screen::default());
        for screen in [&mut direct, &mut walked] {
            screen.adjust(|view| view.camera = [-7, 20]);
        }
        let ends = [-8, -7, 20, 99, 100, 101, 102, 107, 259, 260, 312, 313];
        for to in ends.iter().flat_map(|&x| ends.map(|y| [x, y])) {
            [&mut direct, &mut walked].into_iter().for_each(|screen| screen.clear(0));
            direct.line([100, 100], to, 1);
            walk_line(&mut walked, [100, 100], to);
            assert!(direct.pixels() == walked.pixels(), "to {to:?}");
        }
    }

    #[test]
    fn a_triangle_is_the_points_that_are_on_one_side_of_every_edge() {
        let corners = [[-50, 30], [40, 30], [20, 30], [41, 77], [3, -9], [25, 50], [10, 70], [-9000, 400]];
        for (zoom, a) in [1 << 16, 100_000].into_iter().flat_map(|zoom| corners.map(|a| (zoom, a))) {
            let (mut direct, mut tested) = (adding(zoom), adding(zoom));
            for screen in [&mut direct, &mut tested] {
                screen.adjust(|view| view.camera = [-130, -80]);
                screen.adjust(|view| view.set_clip(140, 100, 40, 40));
            }
            for (b, c) in corners.into_iter().flat_map(|b| corners.map(|c| (b, c))) {
                direct.fill_triangle([a, b, c], 1);
                let within =
                    |axis: usize| a[axis].min(b[axis]).min(c[axis]).max(0)..=a[axis].max(b[axis]).max(c[axis]).min(70);
                for point in within(1).flat_map(|y| within(0).map(move |x| [x, y])) {
                    let sides = [side(a, b, point), side(b, c, point), side(c, a, point)];
                    if sides.iter().all(|&side| side >= 0) || sides.iter().all(|&side| side <= 0) {
                        tested.point(point[0], point[1], 1);
                    }
                }
            }
            assert!(direct.pixels() == tested.pixels(), "from {a:?} at zoom {zoom}");
        }
    }

    #[test]
    fn the_largest_ovals_reach_their_ends() {
        let (mut screen, far) = (Screen::default(), LARGEST_OVAL_RADIUS);
        screen.oval([10 - far, 20], far, far, 1);
        screen.oval([30, 40 - far], 2, far, 2);
        assert_eq!(
            [screen.pixel(10, 20), screen.pixel(11, 20), screen.pixel(30, 40), screen.pixel(30, 41)],
            [1, 0, 2, 0]
        );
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
