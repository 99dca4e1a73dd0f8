//! `Light`.

use fencert_system::native;

use super::{Lazy, SCREEN};
use crate::light::{self, Lamp, Lighting, near};

static LIGHTING: Lazy<Lighting> = Lazy::new();

#[native]
fn fence_light_ambient(color: u32) {
    SCREEN.with(|screen| light::ambient(screen.pixels_mut(), color))
}

#[native]
fn fence_light_spot(x: i32, y: i32, radius: i32, color: u32, energy: i32, direction: i32, spread: i32) {
    let (energy, direction, spread) = (energy.into(), direction.into(), spread.into());
    let lamp = Lamp { at: [x, y].map(near), radius: near(radius), color, energy, direction, spread };
    LIGHTING.with(|lighting| SCREEN.with(|screen| lighting.cast(screen, &lamp)))
}

#[native]
fn fence_light_occlude(x: i32, y: i32, width: i32, height: i32) {
    LIGHTING.with(|lighting| lighting.occlude([x, y].map(near), [width, height].map(near)))
}

#[native]
fn fence_light_clear_occluders() {
    LIGHTING.with(Lighting::clear_occluders)
}

#[native]
fn fence_light_falloff(exponent: i32) {
    LIGHTING.with(|lighting| lighting.falloff = exponent)
}

#[native]
fn fence_light_soft(radius: i32) {
    LIGHTING.with(|lighting| lighting.softness = near(radius))
}

#[native]
fn fence_light_gel(color: u32) {
    LIGHTING.with(|lighting| lighting.gel = Some(color))
}

#[native]
fn fence_light_clear_gel() {
    LIGHTING.with(|lighting| lighting.gel = None)
}

#[native]
fn fence_light_height(height: i32) {
    if height >= 1 {
        LIGHTING.with(|lighting| lighting.height = near(height))
    }
}

#[native]
fn fence_light_normal(x: i32, y: i32, width: i32, height: i32, nx: i32, ny: i32) {
    let screen = SCREEN.with(|screen| screen.size());
    LIGHTING.with(|lighting| lighting.tilt(screen, [x, y].map(near), [width, height].map(near), [nx, ny]))
}

#[native]
pub fn fence_light_clear_normals() {
    LIGHTING.with(Lighting::clear_normals)
}
