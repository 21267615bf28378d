//! Flat buffers: scratch that is reused, and lists of lists kept as items and end offsets.

use std::ops::Range;

/// The first `len` items of a scratch buffer, which grows as needed and is never cleared.
#[inline]
pub(crate) fn scratch<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

/// The items of each list, given where each ends.
#[inline]
pub(crate) fn ranges(ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
}

/// The items of one list, given where each ends.
#[inline]
pub(crate) fn range_of(ends: &[u32], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

/// Where stretches of these lengths start, one after another from `first`, and where the last ends.
pub(crate) fn bounds(first: usize, lens: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut bounds = vec![first];
    lens.into_iter().for_each(|len| bounds.push(bounds[bounds.len() - 1] + len));
    bounds
}

/// A list of lists in two allocations. It holds fewer than 2³² items.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lists<T> {
    pub items: Vec<T>,
    pub ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        &self.items[range_of(&self.ends, index)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        ranges(&self.ends).map(|range| &self.items[range])
    }

    #[inline]
    pub fn push(&mut self, list: &[T]) {
        self.items.extend_from_slice(list);
        self.close();
    }

    /// Makes a list of the items added since the last one.
    #[inline]
    pub fn close(&mut self) {
        self.ends.push(u32::try_from(self.items.len()).expect("fewer than 2³² items"));
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }
}

impl<T: Copy + Default> Lists<T> {
    /// Deals items out to `len` lists, by the number that each comes with, and keeps their order.
    pub fn grouped(len: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let (mut ends, mut total) = (vec![0u32; len], 0u32);
        items.clone().for_each(|(list, _)| ends[list] += 1);
        for end in &mut ends {
            let size = std::mem::replace(end, total);
            total = total.checked_add(size).expect("fewer than 2³² items");
        }
        let mut all = vec![T::default(); total as usize];
        items.for_each(|(list, item)| {
            all[ends[list] as usize] = item;
            ends[list] += 1;
        });
        Self { items: all, ends }
    }
}

impl<'a, T: Copy> FromIterator<&'a [T]> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = &'a [T]>>(source: I) -> Self {
        let mut lists = Self::default();
        source.into_iter().for_each(|list| lists.push(list));
        lists
    }
}
