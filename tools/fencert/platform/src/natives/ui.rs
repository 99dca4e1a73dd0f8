//! `Ui`, its bare calls, and those that build a block's widgets.

use fencert_system::lent::Text;
use fencert_system::native;

use super::assets::with_font;
use super::{Lazy, SCREEN, pictures};
use crate::screen::Screen;
use crate::ui::{Canvas, Kind, Ui, Widget};

const SET_TEXT_BYTES: usize = 95;

static UI: Lazy<Ui> = Lazy::new();

/// The program's screen, and what it has loaded.
struct Loaded;

impl Canvas for Loaded {
    fn size(&self) -> [usize; 2] {
        SCREEN.with(|screen| screen.size())
    }

    fn measure(&self, font: i32, text: &[u8], size: i32) -> Option<[i32; 2]> {
        with_font(font, |font| Some([font.width(&String::from_utf8_lossy(text), size), font.line_height(size)]))
    }

    fn write(&self, font: i32, at: [i32; 2], text: &[u8], color: u32, size: i32) -> bool {
        with_font(font, |font| {
            SCREEN.with(|screen| font.draw(screen, at, &String::from_utf8_lossy(text), color, size));
            true
        })
    }

    fn image_size(&self, image: i32) -> [i32; 2] {
        pictures::size(image)
    }

    fn draw_image(&self, image: i32, at: [i32; 2], size: [i32; 2], inset: i32) -> bool {
        pictures::draw_sliced(image, at, size, inset)
    }

    fn paint(&self, act: impl FnOnce(&mut Screen)) {
        SCREEN.with(act)
    }
}

fn change(id: i32, act: impl FnOnce(&mut Widget)) {
    UI.with(|ui| ui.widgets.get_mut(id as usize).map(act));
}

fn change_last(act: impl FnOnce(&mut Widget)) {
    UI.with(|ui| ui.widgets.last_mut().map(act));
}

fn id_or_none(id: Option<usize>) -> i32 {
    id.map_or(-1, |id| id as i32)
}

#[native]
fn fence_ui_clear() {
    UI.with(|ui| {
        ui.widgets.clear();
        ui.clicked = None;
    })
}

#[native]
fn fence_ui_add(kind: u32, parent: i32) {
    UI.with(|ui| ui.add(Kind::ALL[kind as usize], parent.try_into().ok()))
}

#[native]
fn fence_ui_number(which: u32, value: i32) {
    change_last(|widget| widget.numbers[which as usize] = Some(value))
}

#[native]
fn fence_ui_text(text: Text) {
    change_last(|widget| widget.text = text.bytes().into())
}

#[native]
fn fence_ui_picture(is_skin: i32, image: i32) {
    change_last(|widget| *if is_skin != 0 { &mut widget.skin } else { &mut widget.image } = image)
}

#[native]
fn fence_ui_open(id: i32) {
    UI.with(|ui| ui.open(id.try_into().ok()))
}

#[native]
fn fence_ui_tick(key: i32) -> i32 {
    id_or_none(UI.with(|ui| ui.tick(key)))
}

#[native]
fn fence_ui_clicked(id: i32) -> i32 {
    UI.with(|ui| ui.clicked == Some(id as usize)).into()
}

#[native]
fn fence_ui_set_text(id: i32, text: Text) {
    let text = text.bytes();
    let cut =
        str::from_utf8(text).map_or(text.len().min(SET_TEXT_BYTES), |text| text.floor_char_boundary(SET_TEXT_BYTES));
    change(id, |widget| text[..cut].clone_into(&mut widget.text))
}

#[native]
fn fence_ui_set_int(id: i32, number: i32) {
    change(id, |widget| itoa::Buffer::new().format(number).as_bytes().clone_into(&mut widget.text))
}

#[native]
fn fence_ui_focus(id: i32) {
    UI.with(|ui| ui.focus = Some(id as usize).filter(|&id| id < ui.widgets.len()).or(ui.focus))
}

#[native]
fn fence_ui_focused() -> i32 {
    id_or_none(UI.with(|ui| ui.focus))
}

#[native]
fn fence_ui_visible(id: i32, is_visible: i32) {
    change(id, |widget| widget.is_visible = is_visible != 0)
}

#[native]
fn fence_ui_render() {
    UI.with(|ui| ui.render(&Loaded))
}
