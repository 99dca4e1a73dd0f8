//! A quick test of whether anything may be starting to rise, which sets how soon the next sketch is taken.

use super::super::walk::{Tally, Walker};

#[derive(Clone, Copy, Default)]
struct Amount {
    last: u64,
    most: u64,
    /// The last sketch found it level, or at a new record. Noise sets records too, but seldom straight after either.
    is_primed: bool,
}

/// For each path.
pub struct Stirring(Vec<Amount>);

impl Stirring {
    pub const NEW: Self = Self(Vec::new());

    pub fn note(&mut self, tallies: &[Tally], walker: &Walker) -> bool {
        let mut amounts = vec![0; walker.holders.count()];
        walker
            .rows
            .iter()
            .zip(tallies)
            .for_each(|(row, tally)| amounts[row.path.index()] += tally.blocks + tally.length);
        self.0.resize(amounts.len(), Amount { is_primed: true, ..Amount::default() });
        let mut is_stirring = false;
        for (amount, now) in self.0.iter_mut().zip(amounts) {
            is_stirring |= amount.is_primed && now > amount.most;
            *amount =
                Amount { last: now, most: amount.most.max(now), is_primed: now > amount.most || now == amount.last };
        }
        is_stirring
    }
}
