//! `image_load` and its kin, Tiled's tiles, and sprites that are not drawn plainly.

use fence_abi::Site;
use fencert_system::lent::Text;
use fencert_system::native;

use super::screen::in_255ths;
use super::{Lazy, SCREEN, SPRITES};
use crate::screen::Screen;
use crate::shelf::Aliases;
use crate::sprites::{Image, Look, Pose, Region, Sprites};

static IMAGES: Lazy<Aliases> = Lazy::new();

/// The default, for an id that has no image.
fn with_image<R: Default>(id: i32, act: impl FnOnce(&Image) -> R) -> R {
    let asset = IMAGES.with(|images| images.asset(id));
    SPRITES.with(|sprites| sprites.images.get(asset?).map(|image| act(image))).unwrap_or_default()
}

pub fn size(id: i32) -> [i32; 2] {
    with_image(id, Image::size)
}

/// False if the id has no image.
pub fn draw_sliced(id: i32, at: [i32; 2], size: [i32; 2], inset: i32) -> bool {
    with_image(id, |image| {
        SCREEN.with(|screen| image.draw_sliced(screen, at, size, inset));
        true
    })
}

#[native]
fn fence_image_load(site: &'static Site, path: Text) -> i32 {
    let asset = SPRITES.with(|sprites| sprites.images.load(site, path.path()));
    asset.map_or(-1, |asset| IMAGES.with(|images| images.give(asset)))
}

#[native]
fn fence_image_width(id: i32) -> i32 {
    size(id)[0]
}

#[native]
fn fence_image_height(id: i32) -> i32 {
    size(id)[1]
}

#[native]
fn fence_image_draw(id: i32, x: i32, y: i32) {
    let [width, height] = size(id);
    fence_image_draw_tile(id, 0, 0, width, height, x, y, 0)
}

#[native]
fn fence_image_draw_sliced(id: i32, x: i32, y: i32, width: i32, height: i32, inset: i32) {
    draw_sliced(id, [x, y], [width, height], inset);
}

#[native]
#[allow(clippy::too_many_arguments)]
fn fence_image_draw_tile(id: i32, left: i32, top: i32, width: i32, height: i32, x: i32, y: i32, flips: u32) {
    with_image(id, |image| SCREEN.with(|screen| image.draw_tile(screen, [left, top], [width, height], [x, y], flips)))
}

#[native]
fn fence_sprite_draw_styled(in_atlas: i32, id: i32, x: i32, y: i32, scale: i32, mirrored: i32, tint: i32) {
    let look = Look { scale: (scale > 1).then_some(scale), mirrored: mirrored != 0, tint: tint.try_into().ok() };
    with_sprite(in_atlas, id, |sprites, screen, region| sprites.draw_styled(screen, region, [x, y], look))
}

#[native]
#[allow(clippy::too_many_arguments)]
fn fence_sprite_draw_posed(
    in_atlas: i32,
    id: i32,
    x: i32,
    y: i32,
    scale: i32,
    cosine: i32,
    sine: i32,
    pivot_x: i32,
    pivot_y: i32,
    flip_x: i32,
    flip_y: i32,
    tint: u32,
    opacity: i32,
) {
    let (pivot, flips, opacity) = ([pivot_x, pivot_y], [flip_x != 0, flip_y != 0], in_255ths(opacity));
    let pose = Pose { scale, turn: [cosine, sine], pivot, flips, tint, opacity };
    with_sprite(in_atlas, id, |sprites, screen, region| sprites.draw_posed(screen, region, [x, y], &pose))
}

fn with_sprite(in_atlas: i32, id: i32, draw: impl FnOnce(&mut Sprites, &mut Screen, Region)) {
    SPRITES.with(|sprites| {
        if let Some(region) = if in_atlas != 0 { sprites.sprite(id) } else { sprites.tile(id) } {
            SCREEN.with(|screen| draw(sprites, screen, region));
        }
    })
}
