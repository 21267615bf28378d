//! The worst few of a stream's errors.

use std::collections::BTreeSet;

/// Excerpts of records are cut to this many characters.
const EXCERPT_CHARS: usize = 300;

/// The start of a record's text, on one line.
pub fn excerpt(text: &[u8]) -> String {
    // No excerpt needs more, unless the text is mostly white space.
    let text = String::from_utf8_lossy(&text[..text.len().min(64 * EXCERPT_CHARS)]);
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    words.take(EXCERPT_CHARS).collect::<String>().trim_end().to_owned()
}

/// An integer that falls as a float rises.
fn falling(number: f64) -> i64 {
    let bits = number.to_bits().cast_signed();
    !(bits ^ ((bits >> 63) & i64::MAX))
}

/// The items with the largest sizes. Equal sizes go by the items' own order, so the result does not
/// depend on the order in which they come.
pub struct Worst<T> {
    most: usize,
    items: BTreeSet<(i64, u64, T)>,
}

impl<T: Ord> Worst<T> {
    pub fn new(most: usize) -> Self {
        Self { most, items: BTreeSet::new() }
    }

    /// `item` is called only if it may get in.
    #[inline]
    pub fn offer(&mut self, size: f64, item: impl FnOnce() -> T) {
        let key = falling(size);
        if self.items.len() < self.most || self.items.last().is_some_and(|last| key <= last.0) {
            self.items.insert((key, size.to_bits(), item()));
            if self.items.len() > self.most {
                self.items.pop_last();
            }
        }
    }

    pub fn add(&mut self, other: Self) {
        other.into_sorted().for_each(|(size, item)| self.offer(size, || item));
    }

    /// The items and their sizes, the worst first.
    pub fn into_sorted(self) -> impl Iterator<Item = (f64, T)> {
        self.items.into_iter().map(|(_, size, item)| (f64::from_bits(size), item))
    }
}
