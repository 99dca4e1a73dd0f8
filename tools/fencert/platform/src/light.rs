//! Lights, added to the screen's pixels in Ludic's own fixed-point steps, so that every pixel has Ludic's value.

use std::ops::Range;

use super::paint::multiply;
use super::screen::Screen;

const ONE: i64 = 1 << 16;
const MOST_OCCLUDERS: usize = 64;
/// A cone fades out over its last few degrees.
const FEATHER: i64 = 6;
/// Places and sizes are held within this, so that no product of two overflows.
const FAR: i64 = 1 << 28;

type Point = [i64; 2];

pub fn near(number: i32) -> i64 {
    i64::from(number).clamp(-FAR, FAR)
}

fn times(a: i64, b: i64) -> i64 {
    a.wrapping_mul(b) >> 16
}

fn over(a: i64, b: i64) -> i64 {
    a * ONE / b
}

fn root(square: i64) -> i64 {
    // A double's root is exact for these, and much quicker.
    if square < 1 << 50 { (square as f64).sqrt() as i64 } else { square.isqrt() }
}

fn channels(color: u32) -> [i64; 3] {
    [16, 8, 0].map(|shift| i64::from(color >> shift & 255))
}

fn color_of([red, green, blue]: [i64; 3]) -> u32 {
    (red << 16 | green << 8 | blue) as u32
}

fn on_screen(from: i64, to: i64, limit: usize) -> Range<usize> {
    from.clamp(0, limit as i64) as usize..to.clamp(0, limit as i64) as usize
}

pub fn ambient(pixels: &mut [u32], color: u32) {
    pixels.iter_mut().for_each(|pixel| *pixel = multiply(*pixel, color));
}

pub struct Lamp {
    pub at: Point,
    pub radius: i64,
    pub color: u32,
    pub energy: i64,
    pub direction: i64,
    /// Negative for a light that shines all round.
    pub spread: i64,
}

#[derive(Clone, Copy)]
struct Occluder {
    low: Point,
    high: Point,
}

impl Occluder {
    /// Whether the box that two points span touches this one, as it must if their ray does.
    fn is_between(&self, a: Point, b: Point) -> bool {
        (0..2).all(|axis| {
            a[axis].min(b[axis]) <= self.low[axis].max(self.high[axis])
                && a[axis].max(b[axis]) >= self.low[axis].min(self.high[axis])
        })
    }

    fn hides(&self, light: Point, pixel: Point) -> bool {
        if !self.is_between(light, pixel) {
            return false;
        }
        let side =
            |a: Point, b: Point, p: Point| ((b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])).signum();
        let corners = [self.low, [self.high[0], self.low[1]], self.high, [self.low[0], self.high[1]]];
        let sides = corners.map(|corner| side(light, pixel, corner));
        let crosses = |edge: usize| {
            let (from, to) = (corners[edge], corners[(edge + 1) % 4]);
            sides[edge] != sides[(edge + 1) % 4] && side(from, to, light) != side(from, to, pixel)
        };
        (0..2).all(|axis| (self.low[axis]..self.high[axis]).contains(&pixel[axis])) || (0..4).any(crosses)
    }
}

/// The settings that last from one light to the next.
pub struct Lighting {
    pub falloff: i32,
    pub softness: i64,
    pub gel: Option<u32>,
    pub height: i64,
    occluders: Vec<Occluder>,
    /// Each pixel's tilt in 127ths. Empty while no pixel has one.
    normals: Vec<Option<[i8; 2]>>,
}

impl Default for Lighting {
    fn default() -> Self {
        Self { falloff: 1, softness: 0, gel: None, height: 64, occluders: Vec::new(), normals: Vec::new() }
    }
}

impl Lighting {
    pub fn occlude(&mut self, low: Point, size: Point) {
        if self.occluders.len() < MOST_OCCLUDERS {
            self.occluders.push(Occluder { low, high: [low[0] + size[0], low[1] + size[1]] });
        }
    }

    pub fn clear_occluders(&mut self) {
        self.occluders.clear();
    }

    pub fn tilt(&mut self, [columns, rows]: [usize; 2], [x, y]: Point, [width, height]: Point, normal: [i32; 2]) {
        let normal = normal.map(|part| times(127, part.into()).clamp(-128, 127) as i8);
        self.normals.resize(columns * rows, None);
        for row in on_screen(y, y + height, rows) {
            on_screen(x, x + width, columns).for_each(|column| self.normals[row * columns + column] = Some(normal));
        }
    }

    pub fn clear_normals(&mut self) {
        self.normals.clear();
    }

    pub fn cast(&self, screen: &mut Screen, lamp: &Lamp) {
        let ([columns, rows], pixels) = (screen.size(), screen.pixels_mut());
        let Lamp { at: [x, y], radius, .. } = *lamp;
        let reach = radius.max(self.softness);
        let is_near = |occluder: &&Occluder| occluder.is_between([x - reach, y - reach], [x + reach, y + reach]);
        let occluders: Vec<Occluder> = self.occluders.iter().filter(is_near).copied().collect();
        // What depends on the distance alone is worked out once for each distance that the screen has.
        let gap = |at: i64, limit: usize| at - at.clamp(0, limit as i64);
        let nearest = root(gap(x, columns).pow(2) + gap(y, rows).pow(2));
        let distances = nearest..radius.min(nearest + (columns + rows) as i64);
        let rings: Vec<_> = distances.map(|distance| self.ring(lamp, distance)).collect();
        for row in on_screen(y - radius + 1, y + radius, rows) {
            let dy = row as i64 - y;
            let half = root(radius * radius - 1 - dy * dy);
            for column in on_screen(x - half, x + half + 1, columns) {
                let (dx, index) = (column as i64 - x, row * columns + column);
                let (mut strength, color) = rings[(root(dx * dx + dy * dy) - nearest) as usize];
                let cone = if lamp.spread < 0 { ONE } else { cone(lamp, dx, dy) };
                if cone == 0 {
                    continue;
                }
                if !occluders.is_empty() {
                    strength = times(strength, self.seen(&occluders, lamp.at, [column as i64, row as i64]));
                }
                strength = times(strength, cone);
                if let Some(&Some(normal)) = self.normals.get(index) {
                    strength = times(strength, self.facing(normal, dx, dy));
                }
                let old = channels(pixels[index]);
                pixels[index] = color_of([0, 1, 2].map(|at| (old[at] + times(color[at], strength)).clamp(0, 255)));
            }
        }
    }

    /// A light's strength and colour at a distance.
    fn ring(&self, lamp: &Lamp, distance: i64) -> (i64, [i64; 3]) {
        let nearness = over(lamp.radius - distance, lamp.radius);
        let mut faded = nearness;
        for _ in 1..self.falloff {
            if faded == 0 || faded == ONE {
                break;
            }
            faded = times(faded, nearness);
        }
        let (own, rim) = (channels(lamp.color), channels(self.gel.unwrap_or(lamp.color)));
        (times(faded, lamp.energy), [0, 1, 2].map(|at| own[at] + times(rim[at] - own[at], ONE - nearness)))
    }

    /// How much of the light a pixel sees.
    fn seen(&self, occluders: &[Occluder], [x, y]: Point, pixel: Point) -> i64 {
        let sees = |from: Point| i64::from(!occluders.iter().any(|occluder| occluder.hides(from, pixel)));
        match self.softness {
            ..=0 => sees([x, y]) * ONE,
            wide => {
                over([[x, y], [x + wide, y], [x - wide, y], [x, y + wide], [x, y - wide]].map(sees).iter().sum(), 5)
            }
        }
    }

    fn facing(&self, normal: [i8; 2], dx: i64, dy: i64) -> i64 {
        let [x, y] = normal.map(|part| over(part.into(), 127));
        let z = 256 * root((ONE - times(x, x) - times(y, y)).max(0));
        let length = root(dx * dx + dy * dy + self.height * self.height);
        (times(x, over(-dx, length)) + times(y, over(-dy, length)) + times(z, over(self.height, length))).max(0)
    }
}

fn cone(lamp: &Lamp, dx: i64, dy: i64) -> i64 {
    let apart = (degrees(dx, dy) - lamp.direction).rem_euclid(360);
    over((lamp.spread - apart.min(360 - apart)).clamp(0, FEATHER), FEATHER)
}

/// The direction of an offset in whole degrees, by a polynomial for the arctangent. 90 is down.
fn degrees(dx: i64, dy: i64) -> i64 {
    let (across, down) = (dx.abs(), dy.abs());
    let ratio = over(across.min(down), across.max(down).max(1));
    let radians = times(51465, ratio) - times(times(ratio, ratio - ONE), 16037 + times(4345, ratio));
    let angle = times(radians, 3_754_931) >> 16;
    let angle = if down > across { 90 - angle } else { angle };
    match (dx < 0, dy < 0) {
        (false, false) => angle,
        (true, false) => 180 - angle,
        (true, true) => 180 + angle,
        (false, true) => 360 - angle,
    }
}
