//! Bare names that Ludic once had, or has for a feature that Fence lacks. They are explained if nothing declares them.

use super::{Checker, Operand};
use crate::modules::unsupported::{ASSETS, NETWORKED_ENTITIES, PLATFORM_LIBRARIES, RETAINED_UI, refusal};
use crate::syntax::Name;

/// Each old spelling of a function or type, and today's.
const RETIRED: [(&str, &str); 7] = [
    ("str", "string"),
    ("ptr", "pointer"),
    ("ptrs", "pointers"),
    ("fx", "fixed"),
    ("flr", "floor"),
    ("print_int", "print"),
    ("font_load", "Font.load"),
];

/// Each feature, and its names. One that ends in `_` is a prefix.
const UNSUPPORTED: [(&str, &str); 4] = [
    (RETAINED_UI, "ui_build ui_open ui_close ui_tick ui_render ui_clicked ui_set_ ui_focus ui_focused ui_visible"),
    (NETWORKED_ENTITIES, "net_send net_poll serialize apply owner set_owner is_owner is_server local_id"),
    (ASSETS, "image_load draw_image draw_image_scaled draw_9slice"),
    (PLATFORM_LIBRARIES, "gl_ GL_ vk_ VK_"),
];

impl Checker<'_> {
    /// Reports an unknown name if it is one of these.
    pub(super) fn refuse_absent(&mut self, name: Name) -> Option<Operand> {
        let text = self.text(name.sym);
        if let Some((_, today)) = RETIRED.iter().find(|(old, _)| *old == text) {
            return Some(self.refuse(name.span, format!("`{text}` is a retired spelling"), format!("write `{today}`")));
        }
        let covers = |word: &str| word == text || word.ends_with('_') && text.starts_with(word);
        let (feature, _) = UNSUPPORTED.iter().find(|(_, words)| words.split(' ').any(covers))?;
        self.report(refusal(self.src.locate(name.span), &format!("`{text}`"), feature));
        Some(Operand::error(name.span))
    }
}
