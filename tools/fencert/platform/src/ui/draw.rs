//! Paints the open tree, parents first.

use super::{Canvas, Kind, Number, Ui, Widget};

const BUTTON_FACE: u32 = 0x2A_2A3A;
const BUTTON_EDGE: u32 = 0x55_5577;
const FOCUSED_EDGE: u32 = 0xFF_FF00;
const WHITE: u32 = 0xFF_FFFF;

fn narrow(pair: [i64; 2]) -> [i32; 2] {
    pair.map(|number| number.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

fn lightened(color: u32) -> u32 {
    [0, 8, 16]
        .map(|shift| (color >> shift & 255, shift))
        .iter()
        .map(|(own, shift)| (own + (255 - own) * 4 / 10) << shift)
        .sum()
}

impl Ui {
    pub fn render(&mut self, canvas: &impl Canvas) {
        self.lay_out(canvas);
        let mut rest = self.open_tree();
        while let Some(id) = rest.next() {
            match self.widgets[id].is_visible {
                true => self.widgets[id].draw(canvas, self.focus == Some(id)),
                false => rest.start = self.end_of(id),
            }
        }
    }
}

impl Widget {
    fn color(&self, which: Number) -> Option<u32> {
        self.number(which, -1).try_into().ok()
    }

    fn draw(&self, canvas: &impl Canvas, has_focus: bool) {
        let (at, size, pad) = (narrow(self.at), narrow(self.size), self.length(Number::Pad));
        let draw_skin = || canvas.draw_image(self.skin, at, size, self.number(Number::Inset, 6));
        match self.kind {
            Kind::Panel if !draw_skin() => {
                self.draw_box(canvas, self.color(Number::Background), self.color(Number::Border))
            }
            Kind::Button => {
                let face = self.color(Number::Background).unwrap_or(BUTTON_FACE);
                let (face, edge) = match has_focus {
                    true => (lightened(face), FOCUSED_EDGE),
                    false => (face, self.color(Number::Border).unwrap_or(BUTTON_EDGE)),
                };
                self.draw_box(canvas, (!draw_skin()).then_some(face), Some(edge));
                let text = self.text_size(canvas);
                self.draw_text(canvas, [0, 1].map(|axis| (self.size[axis] - text[axis]) / 2));
            }
            Kind::Label => {
                let spare = self.size[0] - 2 * pad - self.text_size(canvas)[0];
                self.draw_text(canvas, [pad + self.aligned(spare), pad]);
            }
            Kind::Image => _ = canvas.draw_image(self.image, at, size, 0),
            _ => {}
        }
    }

    fn draw_box(&self, canvas: &impl Canvas, face: Option<u32>, edge: Option<u32>) {
        let ([x, y], [width, height]) = (self.at, self.size);
        canvas.paint(|screen| {
            face.into_iter().for_each(|color| screen.fill(x, y, width, height, color));
            edge.into_iter().for_each(|color| screen.outline(x, y, width, height, color));
        })
    }

    fn draw_text(&self, canvas: &impl Canvas, offset: [i64; 2]) {
        let ([x, y], color) =
            ([0, 1].map(|axis| self.at[axis] + offset[axis]), self.color(Number::Foreground).unwrap_or(WHITE));
        if !canvas.write(self.number(Number::Font, -1), narrow([x, y]), &self.text, color, self.number(Number::Size, 8))
        {
            canvas.paint(|screen| screen.text(x, y, &self.text, color, self.text_scale()));
        }
    }
}
