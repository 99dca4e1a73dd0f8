//! Keys or buttons, each of which changes at most once in a commit. So no press is lost, however quickly they come.

use crate::input::Keys;

/// How many changes of one switch may wait. Past that they are dropped in pairs, so that a stalled game does not lag.
const MOST_WAITING: usize = 6;

#[derive(Default)]
pub struct Switches {
    /// As of the last event.
    actual: Keys,
    /// As of the last commit.
    shown: Keys,
    /// A code for each change that no commit has shown.
    waiting: Vec<u8>,
}

impl Switches {
    pub fn set(&mut self, code: u8, is_down: bool) {
        if self.actual.has(code.into()) == is_down {
            return;
        }
        self.actual.set(code.into(), is_down);
        let earlier = self.waiting.iter().enumerate().filter(|&(_, &other)| other == code).nth(MOST_WAITING - 1);
        match earlier {
            Some((at, _)) => _ = self.waiting.remove(at),
            None => self.waiting.push(code),
        }
    }

    pub fn release_all(&mut self) {
        (0..=u8::MAX).for_each(|code| self.set(code, false));
    }

    pub fn commit(&mut self) -> Keys {
        let before = self.shown;
        self.waiting.retain(|&code| {
            let (code, was_down) = (code.into(), before.has(code.into()));
            let has_changed = self.shown.has(code) != was_down;
            self.shown.set(code, !was_down);
            has_changed
        });
        self.shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taps_within_one_frame_are_each_shown_and_the_last_state_stays() {
        for (changes, wanted) in [(2, "1000000"), (3, "1011111"), (4, "1010000"), (100, "1010100"), (101, "1010111")] {
            let mut switches = Switches::default();
            (0..changes).for_each(|change| switches.set(9, change % 2 == 0));
            let shown: String = (0..7).map(|_| if switches.commit().has(9) { '1' } else { '0' }).collect();
            assert_eq!(shown, wanted);
        }
    }
}
