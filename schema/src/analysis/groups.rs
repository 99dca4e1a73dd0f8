//! Items grouped by an id, in two flat arrays. Where the items are ids of that kind too, this is a graph to flood.

use std::marker::PhantomData;

use crate::table::{Id, Table};

pub struct Groups<T, K = usize> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<T: Copy, K: Id> Groups<T, K> {
    /// Every key is below `keys`. Each group keeps the order of `pairs`.
    pub fn new(keys: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key.index()] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }

    pub fn keys(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, key: K) -> &[T] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}

impl<K: Id> Groups<K, K> {
    /// Which keys can be got to from `starts`, if each group lists where its key leads.
    pub fn flood(&self, starts: impl IntoIterator<Item = K>) -> Table<K, bool> {
        self.first_to_reach(starts).rows.iter().map(Option::is_some).collect()
    }

    /// For each key, the position of the first of `starts` that leads to it.
    pub fn first_to_reach(&self, starts: impl IntoIterator<Item = K>) -> Table<K, Option<usize>> {
        let (mut first, mut pending) = (Table::filled(self.keys(), None), Vec::new());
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
