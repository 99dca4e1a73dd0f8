//! Sprites that are mirrored, or drawn in one colour.

use super::{Region, Sprites};
use crate::paint::{Ink, Picture};
use crate::screen::Screen;

pub struct Look {
    pub scale: Option<i32>,
    pub mirrored: bool,
    pub tint: Option<u32>,
}

impl Sprites {
    pub fn draw_styled(&mut self, screen: &mut Screen, region: Region, at: [i32; 2], look: Look) {
        if !look.mirrored && look.tint.is_none() {
            return self.draw(screen, region, at, look.scale);
        }
        let Some(image) = self.images.get(region.image) else { return };
        let ([x, y], [left, top], [width, height]) =
            (at.map(i64::from), region.corner.map(i64::from), region.size.map(i64::from));
        for row in (-top).max(0)..height.min(i64::from(image.height) - top) {
            for column in (-left).max(0)..width.min(i64::from(image.width) - left) {
                let own = image.pixels[((top + row) * i64::from(image.width) + left + column) as usize];
                let (color, column) =
                    (look.tint.unwrap_or(own), if look.mirrored { width - 1 - column } else { column });
                match look.scale.map(i64::from) {
                    _ if !Picture::shows(own) => {}
                    Some(scale) => screen.fill(x + column * scale, y + row * scale, scale, scale, color),
                    None => screen.point(x + column, y + row, color),
                }
            }
        }
    }
}
