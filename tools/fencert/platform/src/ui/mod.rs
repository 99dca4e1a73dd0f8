//! The widgets of `ui` blocks: their values and the focus. `layout` places them, and `draw` paints them.
//!
//! Invariant: a parent comes before its children, and a widget's descendants follow it without a gap.

mod draw;
mod layout;

use std::ops::Range;

/// In the order of the compiler's `KINDS`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Panel,
    Col,
    Row,
    Label,
    Button,
    Image,
    Spacer,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Panel, Self::Col, Self::Row, Self::Label, Self::Button, Self::Image, Self::Spacer];
}

/// In the order of the compiler's `NUMBERS`.
#[derive(Clone, Copy)]
enum Number {
    Width,
    Height,
    X,
    Y,
    Pad,
    Gap,
    Grow,
    Background,
    Border,
    Foreground,
    Font,
    Size,
    Align,
    Inset,
    Focus,
}

/// The fonts and images that widgets name, and the screen.
pub trait Canvas {
    fn size(&self) -> [usize; 2];
    /// None if no such font is loaded.
    fn measure(&self, font: i32, text: &[u8], size: i32) -> Option<[i32; 2]>;
    /// False if no such font is loaded.
    fn write(&self, font: i32, at: [i32; 2], text: &[u8], color: u32, size: i32) -> bool;
    fn image_size(&self, image: i32) -> [i32; 2];
    /// False if there is no such image.
    fn draw_image(&self, image: i32, at: [i32; 2], size: [i32; 2], inset: i32) -> bool;
    fn paint(&self, act: impl FnOnce(&mut crate::screen::Screen));
}

pub struct Widget {
    kind: Kind,
    parent: Option<usize>,
    /// By [`Number`]; none where the block gives no value.
    pub numbers: [Option<i32>; Number::Focus as usize + 1],
    pub text: Vec<u8>,
    pub image: i32,
    pub skin: i32,
    pub is_visible: bool,
    /// Where the last layout put it.
    at: [i64; 2],
    size: [i64; 2],
}

impl Widget {
    fn number(&self, which: Number, default: i32) -> i32 {
        self.numbers[which as usize].unwrap_or(default)
    }

    fn length(&self, which: Number) -> i64 {
        self.number(which, 0).into()
    }

    /// A dot's size in the built-in font.
    fn text_scale(&self) -> i64 {
        (self.number(Number::Size, 8) / 8).max(1).into()
    }

    fn text_size(&self, canvas: &impl Canvas) -> [i64; 2] {
        match canvas.measure(self.number(Number::Font, -1), &self.text, self.number(Number::Size, 8)) {
            Some(size) => size.map(i64::from),
            None => [6 * self.text.len() as i64, 7].map(|dots| dots * self.text_scale()),
        }
    }
}

#[derive(Default)]
pub struct Ui {
    pub widgets: Vec<Widget>,
    /// It may be set before the widgets are built.
    root: Option<usize>,
    pub focus: Option<usize>,
    pub clicked: Option<usize>,
}

impl Ui {
    pub fn add(&mut self, kind: Kind, parent: Option<usize>) {
        let (numbers, text, at, size) = Default::default();
        self.widgets.push(Widget { kind, parent, numbers, text, image: -1, skin: -1, is_visible: true, at, size });
    }

    pub fn open(&mut self, root: Option<usize>) {
        self.root = root;
        let first = self.candidates().next();
        self.focus = first;
    }

    /// Takes a key, and gives the widget that it clicks.
    pub fn tick(&mut self, key: i32) -> Option<usize> {
        self.clicked = None;
        self.root?;
        let ends = (self.candidates().next(), self.candidates().next_back());
        let (Some(first), Some(last)) = ends else {
            self.focus = None;
            return None;
        };
        let focus = self.candidates().find(|&id| Some(id) == self.focus).unwrap_or(first);
        self.focus = Some(match u8::try_from(key) {
            Ok(b'w') => self.candidates().rfind(|&id| id < focus).unwrap_or(last),
            Ok(b's') => self.candidates().find(|&id| id > focus).unwrap_or(first),
            _ => focus,
        });
        self.clicked = self.focus.filter(|_| matches!(u8::try_from(key), Ok(b' ' | b'\n' | b'\r')));
        self.clicked
    }

    /// The root and its descendants.
    fn open_tree(&self) -> Range<usize> {
        self.root.filter(|&root| root < self.widgets.len()).map_or(0..0, |root| root..self.end_of(root))
    }

    /// One past a widget's last descendant.
    fn end_of(&self, id: usize) -> usize {
        (id + 1..self.widgets.len()).find(|&later| self.widgets[later].parent < Some(id)).unwrap_or(self.widgets.len())
    }

    fn candidates(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.open_tree().filter(|&id| {
            let widget = &self.widgets[id];
            widget.is_visible && widget.number(Number::Focus, (widget.kind == Kind::Button).into()) == 1
        })
    }

    fn visible_children(&self, id: usize) -> Vec<usize> {
        let is_one = |&child: &usize| self.widgets[child].parent == Some(id) && self.widgets[child].is_visible;
        (id + 1..self.end_of(id)).filter(is_one).collect()
    }
}
