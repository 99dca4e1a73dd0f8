//! Measures the open tree from its leaves up, and places it from its root down.

use super::{Canvas, Kind, Number, Ui, Widget};

impl Widget {
    /// The axis that its children are stacked along, and the other.
    fn axes(&self) -> (usize, usize) {
        if self.kind == Kind::Row { (0, 1) } else { (1, 0) }
    }

    /// None, half or all of some spare room.
    pub(super) fn aligned(&self, spare: i64) -> i64 {
        match self.number(Number::Align, 0) {
            1 => spare / 2,
            2 => spare,
            _ => 0,
        }
    }
}

impl Ui {
    pub(super) fn lay_out(&mut self, canvas: &impl Canvas) {
        let tree = self.open_tree();
        for id in tree.clone().rev() {
            let (measured, widget) = (self.measure(id, canvas), &mut self.widgets[id]);
            let given = [Number::Width, Number::Height].map(|side| widget.length(side));
            widget.size = [0, 1].map(|axis| if given[axis] > 0 { given[axis] } else { measured[axis] });
        }
        if let Some(root) = self.widgets[tree.clone()].first_mut() {
            root.at = match [Number::X, Number::Y].map(|axis| root.numbers[axis as usize]) {
                [None, None] => [0, 1].map(|axis| (canvas.size()[axis] as i64 - root.size[axis]) / 2),
                given => given.map(|at| at.unwrap_or(0).into()),
            };
        }
        tree.for_each(|id| self.place_children(id));
    }

    fn measure(&self, id: usize, canvas: &impl Canvas) -> [i64; 2] {
        let widget = &self.widgets[id];
        let content = match widget.kind {
            Kind::Spacer => return [0; 2],
            Kind::Image => return canvas.image_size(widget.image).map(i64::from),
            Kind::Label => widget.text_size(canvas),
            Kind::Button => {
                let [width, height] = widget.text_size(canvas);
                [width + 10, height + 6]
            }
            Kind::Panel | Kind::Col | Kind::Row => self.stack_size(widget, &self.visible_children(id)),
        };
        content.map(|length| length + 2 * widget.length(Number::Pad))
    }

    fn stack_size(&self, parent: &Widget, children: &[usize]) -> [i64; 2] {
        let ((along, across), mut size) = (parent.axes(), [0; 2]);
        size[along] = parent.length(Number::Gap) * (children.len() as i64 - 1).max(0);
        for child in children.iter().map(|&child| &self.widgets[child]) {
            size[along] += child.size[along];
            size[across] = size[across].max(child.size[across]);
        }
        size
    }

    fn place_children(&mut self, id: usize) {
        let (children, parent) = (self.visible_children(id), &self.widgets[id]);
        let ((along, across), pad, gap) = (parent.axes(), parent.length(Number::Pad), parent.length(Number::Gap));
        let (mut next, inner) = (parent.at.map(|at| at + pad), parent.size.map(|length| length - 2 * pad));
        let spare = (inner[along] - self.stack_size(parent, &children)[along]).max(0);
        let weights: i64 = children.iter().map(|&child| self.widgets[child].length(Number::Grow)).sum();
        for child in children {
            let child = &mut self.widgets[child];
            // As in Ludic, every child that grows gets one share, whatever its own weight.
            if weights > 0 && child.length(Number::Grow) != 0 {
                child.size[along] += spare / weights;
            }
            child.at = next;
            child.at[across] += child.aligned(inner[across] - child.size[across]);
            next[along] += child.size[along] + gap;
        }
    }
}
