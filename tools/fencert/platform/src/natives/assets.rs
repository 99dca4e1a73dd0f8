//! `Sprite`, `Font` and `Assets`, with `png_load` and the bare text calls.

use std::path::Path;

use fence_abi::Site;
use fencert_system::lent::{Str, Text};
use fencert_system::native;
use fencert_system::stop::warn;

use super::{Lazy, SCREEN, SOUNDS, SPRITES, audio};
use crate::assets::{Kind, Queue, Request, files_in};
use crate::sprites::{Region, Sprites};
use crate::truetype::{Font, Fonts, NOT_A_FONT};

/// What stands for an image or font that is not there.
const NONE: i32 = -1;

pub static FONTS: Lazy<Fonts> = Lazy::new();
static QUEUE: Lazy<Queue> = Lazy::new();

fn load_image(site: &'static Site, path: &Path, add: impl FnOnce(&mut Sprites, i32) -> i32) -> Option<i32> {
    SPRITES.with(|sprites| sprites.images.load(site, path).map(|image| add(sprites, image)))
}

fn load_font(site: &'static Site, path: &Path) -> Option<i32> {
    FONTS.with(|fonts| fonts.shelf.load(site, path))
}

fn load_request(site: &'static Site, request: Request) -> Option<()> {
    match request.kind() {
        Kind::Image => {
            let id = load_image(site, &request.path, Sprites::add_whole)?;
            SPRITES.with(|sprites| sprites.names.insert(request.name, id));
        }
        Kind::Font => {
            let handle = load_font(site, &request.path)?;
            FONTS.with(|fonts| fonts.names.insert(request.name, handle));
        }
        Kind::Sound => _ = audio::define(site, &request.name, &request.path),
    }
    Some(())
}

fn cut(sheet: i32, cell: [i32; 2], span: [i32; 2], count: i32) -> i32 {
    SPRITES.with(|sprites| sprites.cut(sheet, cell, span, count)).unwrap_or(NONE)
}

fn draw(table: impl Fn(&Sprites, i32) -> Option<Region>, id: i32, at: [i32; 2], scale: Option<i32>) {
    SPRITES.with(|sprites| {
        if let Some(region) = table(sprites, id) {
            SCREEN.with(|screen| sprites.draw(screen, region, at, scale));
        }
    });
}

fn size(id: i32) -> [i32; 2] {
    SPRITES.with(|sprites| sprites.sprite(id)).map_or([0; 2], |region| region.size)
}

pub fn with_font<R: Default>(handle: i32, act: impl FnOnce(&mut Font) -> R) -> R {
    FONTS.with(|fonts| fonts.shelf.get(handle)?.font().map(act)).unwrap_or_default()
}

#[native]
fn fence_png_load(site: &'static Site, path: Text) -> i32 {
    load_image(site, path.path(), Sprites::add_tile).unwrap_or(NONE)
}

#[native]
fn fence_screen_sprite(id: i32, x: i32, y: i32) {
    draw(Sprites::tile, id, [x, y], None)
}

#[native]
fn fence_screen_sprite_scaled(id: i32, x: i32, y: i32, scale: i32) {
    draw(Sprites::tile, id, [x, y], Some(scale))
}

#[native]
fn fence_sprite_sheet(site: &'static Site, path: Text, width: i32, height: i32) -> i32 {
    load_image(site, path.path(), |sprites, image| sprites.add_sheet(image, [width, height])).unwrap_or(NONE)
}

#[native]
fn fence_sprite_cell_span(sheet: i32, column: i32, row: i32, columns: i32, rows: i32) -> i32 {
    cut(sheet, [column, row], [columns, rows], 1)
}

#[native]
fn fence_sprite_strip(sheet: i32, column: i32, row: i32, count: i32, rows: i32) -> i32 {
    cut(sheet, [column, row], [1, rows], count)
}

#[native]
fn fence_sprite_define(name: Text, sheet: i32, column: i32, row: i32) -> i32 {
    let id = cut(sheet, [column, row], [1, 1], 1);
    SPRITES.with(|sprites| sprites.names.insert(name.bytes().into(), id));
    id
}

#[native]
unsafe fn fence_sprite_named(name: Str, len: u32) -> i32 {
    // SAFETY: the prelude passes the string's length.
    let name = unsafe { name.first(len) };
    SPRITES.with(|sprites| sprites.names.get(name).copied()).unwrap_or(NONE)
}

#[native]
fn fence_sprite_draw(id: i32, x: i32, y: i32) {
    draw(Sprites::sprite, id, [x, y], None)
}

#[native]
fn fence_sprite_draw_scaled(id: i32, x: i32, y: i32, scale: i32) {
    draw(Sprites::sprite, id, [x, y], Some(scale))
}

#[native]
fn fence_sprite_width(id: i32) -> i32 {
    size(id)[0]
}

#[native]
fn fence_sprite_height(id: i32) -> i32 {
    size(id)[1]
}

#[native]
fn fence_font_load(site: &'static Site, path: Text) -> i32 {
    let Some(handle) = load_font(site, path.path()) else { return NONE };
    if with_font(handle, |_| true) {
        return handle;
    }
    warn(site, &format!("cannot load the font {:?}: {NOT_A_FONT}", path.path()));
    NONE
}

#[native]
fn fence_font_height(font: i32, size: i32) -> i32 {
    with_font(font, |font| font.line_height(size))
}

#[native]
fn fence_font_width(font: i32, text: Text, size: i32) -> i32 {
    with_font(font, |font| font.width(&text.utf8(), size))
}

#[native]
fn fence_font_draw(font: i32, x: i32, y: i32, text: Text, color: u32, size: i32) {
    with_font(font, |font| SCREEN.with(|screen| font.draw(screen, [x, y], &text.utf8(), color, size)))
}

#[native]
fn fence_assets_image(site: &'static Site, path: Text) -> i32 {
    load_image(site, path.path(), Sprites::add_whole).unwrap_or(NONE)
}

#[native]
fn fence_assets_unload(path: Text) -> i32 {
    let image = SPRITES.with(|sprites| sprites.unload(path.path()));
    let font = FONTS.with(|fonts| fonts.unload(path.path()));
    let sound = SOUNDS.with(|bank| bank.unload(path.path()));
    (image || font || sound).into()
}

#[native]
fn fence_assets_font(name: Text) -> i32 {
    FONTS.with(|fonts| fonts.names.get(name.bytes()).copied()).unwrap_or(0)
}

#[native]
fn fence_assets_enqueue(name: Text, path: Text) {
    QUEUE.with(|queue| queue.waiting.push_back(Request { name: name.bytes().into(), path: path.path().into() }))
}

#[native]
fn fence_assets_enqueue_dir(site: &'static Site, folder: Text) {
    let request = |path: &Path| Request {
        name: path.file_stem().unwrap_or_default().as_encoded_bytes().into(),
        path: path.into(),
    };
    match files_in(folder.path()) {
        Ok(paths) => QUEUE.with(|queue| queue.waiting.extend(paths.iter().map(|path| request(path)))),
        Err(why) => warn(site, &format!("cannot list the folder {:?}: {why}", folder.path())),
    }
}

#[native]
fn fence_assets_pump(site: &'static Site, most: i32) -> i32 {
    let requests = (0..most).map_while(|_| QUEUE.with(Queue::take));
    requests.fold(0, |taken, request| {
        load_request(site, request);
        taken + 1
    })
}

#[native]
fn fence_assets_total() -> i32 {
    QUEUE.with(|queue| (queue.done + queue.waiting.len()) as i32)
}

#[native]
fn fence_assets_loaded() -> i32 {
    QUEUE.with(|queue| queue.done as i32)
}
