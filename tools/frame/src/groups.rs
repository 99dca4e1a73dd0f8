//! Items grouped by a small number, in two flat arrays.

pub struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Groups<T> {
    /// Every key is below `keys`. Each group keeps the order of `pairs`.
    pub fn new(keys: usize, pairs: &[(usize, T)]) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key] -= 1;
            items[starts[key] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn keys(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

impl Groups<usize> {
    /// Which keys can be got to from `starts`, if each group lists where its key leads.
    pub fn flood(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        self.first_to_reach(starts).iter().map(Option::is_some).collect()
    }

    /// For each key, the position of the first of `starts` that leads to it.
    pub fn first_to_reach(&self, starts: impl IntoIterator<Item = usize>) -> Vec<Option<usize>> {
        let (mut first, mut pending) = (vec![None; self.keys()], Vec::new());
        for (position, start) in starts.into_iter().enumerate() {
            pending.push(start);
            while let Some(key) = pending.pop() {
                if first[key].is_none() {
                    first[key] = Some(position);
                    pending.extend(self.of(key));
                }
            }
        }
        first
    }
}
