//! A table for ids that count up and are never used again.

/// Sorted by id. Until something is removed, each value lies at its id's own place, so a draw call needs no search.
pub struct ById<T>(Vec<(i32, T)>);

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ById<T> {
    /// `id` is greater than any that it has.
    pub fn push(&mut self, id: i32, value: T) {
        self.0.push((id, value));
    }

    #[inline(always)]
    fn place(&self, id: i32) -> Option<usize> {
        let guess = id.wrapping_sub(self.0.first()?.0) as usize;
        if self.0.get(guess).is_some_and(|row| row.0 == id) { Some(guess) } else { self.search(id) }
    }

    #[inline(never)]
    fn search(&self, id: i32) -> Option<usize> {
        self.0.binary_search_by_key(&id, |row| row.0).ok()
    }

    #[inline(always)]
    pub fn get(&self, id: i32) -> Option<&T> {
        Some(&self.0.get(self.place(id)?)?.1)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: i32) -> Option<&mut T> {
        let place = self.place(id)?;
        Some(&mut self.0.get_mut(place)?.1)
    }

    pub fn remove(&mut self, id: i32) -> Option<T> {
        self.place(id).map(|place| self.0.remove(place).1)
    }

    pub fn retain(&mut self, stays: impl Fn(&T) -> bool) {
        self.0.retain(|(_, value)| stays(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_finds_its_own_value_or_none_after_any_removals() {
        for gone in 0..1 << 6 {
            let (mut table, is_gone) = (ById::default(), |id: i32| gone >> (id - 1) & 1 == 1);
            (1..7).for_each(|id| table.push(id, id * 10));
            (1..7).filter(|&id| is_gone(id)).for_each(|id| assert_eq!(table.remove(id), Some(id * 10)));
            for id in (-1..9).chain([i32::MIN, i32::MAX]) {
                assert_eq!(table.get(id).copied(), ((1..7).contains(&id) && !is_gone(id)).then(|| id * 10));
            }
        }
    }
}
