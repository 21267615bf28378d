//! Bottom-k sampling: the items with the least keys, which is a uniform sample if keys are random.
//!
//! Unlike a reservoir that draws as it goes, it gives the same items in whatever order they come.

use std::collections::BTreeMap;

use twox_hash::XxHash3_64;

#[derive(Clone)]
pub struct Reservoir<T> {
    capacity: usize,
    items: BTreeMap<u64, T>,
    bound: u64,
}

/// A key that looks random, from where an item is.
#[inline]
pub fn key_of(seed: u64, place: [u64; 2]) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, bytemuck::bytes_of(&place.map(u64::to_le)))
}

impl<T> Reservoir<T> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, items: BTreeMap::new(), bound: if capacity == 0 { 0 } else { u64::MAX } }
    }

    /// No key that is this large can get in any more.
    pub fn bound(&self) -> u64 {
        self.bound
    }

    /// `item` is called only if it gets in.
    #[inline]
    pub fn offer(&mut self, key: u64, item: impl FnOnce() -> T) {
        if key >= self.bound {
            return;
        }
        self.items.entry(key).or_insert_with(item);
        if self.items.len() > self.capacity {
            self.items.pop_last();
        }
        if self.items.len() == self.capacity {
            self.bound = self.items.last_key_value().map_or(0, |(&key, _)| key);
        }
    }

    /// In order of their keys.
    pub fn into_items(self) -> impl Iterator<Item = (u64, T)> {
        self.items.into_iter()
    }
}
