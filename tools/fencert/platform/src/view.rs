//! Where a mark lands on the screen: the camera, the zoom and the clip.
//!
//! Invariant: `clip` lies within the screen. Coordinates are `i64`, so that no sum of the program's `int`s wraps.

use super::paint::Blend;

pub const UNZOOMED: i32 = 1 << 16;

#[derive(Clone, Copy)]
pub enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Area {
    fn whole([right, bottom]: [usize; 2]) -> Self {
        Self { left: 0, top: 0, right, bottom }
    }

    /// The part of this area that a box covers.
    #[inline(always)]
    pub fn cut(self, x: i64, y: i64, width: i64, height: i64) -> Self {
        let within = |at: i64, low: usize, high: usize| at.max(low as i64).min(high as i64) as usize;
        let (left, top) = (within(x, self.left, self.right), within(y, self.top, self.bottom));
        let right = within(x + width, left, self.right);
        Self { left, top, right, bottom: within(y + height, top, self.bottom) }
    }

    pub fn size(self) -> [usize; 2] {
        [self.right - self.left, self.bottom - self.top]
    }

    pub fn is_empty(self) -> bool {
        self.left == self.right || self.top == self.bottom
    }

    pub fn first_pixel(self, stride: usize) -> usize {
        self.top * stride + self.left
    }
}

/// All that decides where and how a mark lands.
#[derive(Clone, Copy)]
pub struct View {
    /// The screen's.
    size: [usize; 2],
    clip: Area,
    pub camera: [i32; 2],
    pub shake: [i32; 2],
    /// A `fixed`.
    pub zoom: i32,
    pub blend: Blend,
}

impl View {
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, clip: Area::whole(size), camera: [0; 2], shake: [0; 2], zoom: UNZOOMED, blend: Blend::REPLACE }
    }

    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// It then has no clip.
    pub fn resize(&mut self, size: [usize; 2]) {
        (self.size, self.clip) = (size, Area::whole(size));
    }

    pub fn set_clip(&mut self, x: i64, y: i64, width: i64, height: i64) {
        self.clip = Area::whole(self.size).cut(x, y, width, height);
    }

    pub fn reset_clip(&mut self) {
        self.clip = Area::whole(self.size);
    }

    pub fn clip(&self) -> Area {
        self.clip
    }

    #[inline(always)]
    pub fn centre(&self, axis: usize) -> i64 {
        (self.size[axis] / 2) as i64
    }

    /// Moves the camera `share` (a `fixed`) of the way to where `target` is in the middle of the screen.
    pub fn follow(&mut self, target: [i32; 2], share: i32) {
        for (axis, target) in target.into_iter().enumerate() {
            let gap = i64::from(target) - self.centre(axis) - i64::from(self.camera[axis]);
            self.camera[axis] = self.camera[axis].wrapping_add(scaled(gap, share) as i32);
        }
    }

    #[inline(always)]
    pub fn origin(&self, axis: Axis) -> i64 {
        i64::from(self.camera[axis as usize]) + i64::from(self.shake[axis as usize])
    }

    #[inline(always)]
    pub fn project(&self, axis: Axis, at: i64) -> i64 {
        let (centre, moved) = (self.centre(axis as usize), at - self.origin(axis));
        if self.zoom == UNZOOMED { moved } else { centre + scaled(moved - centre, self.zoom) }
    }

    pub fn index(&self, x: i64, y: i64) -> Option<usize> {
        let (x, y) = (self.project(Axis::X, x) as usize, self.project(Axis::Y, y) as usize);
        let Area { left, top, right, bottom } = self.clip;
        ((left..right).contains(&x) && (top..bottom).contains(&y)).then(|| y * self.size[0] + x)
    }

    pub fn plain(&self) -> Option<Plain> {
        let corner = [self.origin(Axis::X) + self.clip.left as i64, self.origin(Axis::Y) + self.clip.top as i64];
        let stride = self.size[0];
        let plain = Plain { corner, size: self.clip.size(), first_pixel: self.clip.first_pixel(stride), stride };
        (self.zoom == UNZOOMED && self.blend == Blend::REPLACE).then_some(plain)
    }
}

/// The clip in the program's coordinates, for a view that neither zooms nor blends.
#[derive(Clone, Copy)]
pub struct Plain {
    pub corner: [i64; 2],
    pub size: [usize; 2],
    first_pixel: usize,
    pub stride: usize,
}

impl Plain {
    /// The top left pixel of a box, if all of it is inside.
    #[inline(always)]
    pub fn index(&self, x: i64, y: i64, [width, height]: [usize; 2]) -> Option<usize> {
        let (x, y) = ((x - self.corner[0]) as usize, (y - self.corner[1]) as usize);
        let fits = |at: usize, length: usize, room: usize| at < room && length <= room - at;
        (fits(x, width, self.size[0]) && fits(y, height, self.size[1])).then(|| self.first_pixel + y * self.stride + x)
    }
}

/// `floor(length · factor)`, for a `fixed` factor.
pub fn scaled(length: i64, factor: i32) -> i64 {
    const FAR: i128 = 1 << 61;
    ((i128::from(length) * i128::from(factor)) >> 16).clamp(-FAR, FAR) as i64
}
