//! From a word, or an n-gram's bucket, to its row.

use bytemuck::{Pod, Zeroable};

use super::file::File;
use super::hash::{self, Modulus};
use crate::container::{Array, Sections, require};
use crate::spill::{Area, Budget};
use crate::vector::simd::prefetch;
use crate::{Error, Result};

/// The entries in a cache line of the table. On average it is half full.
const ENTRIES: usize = 5;
/// A key is looked for in at most this many lines. Nearly all are settled by the first.
const MOST_PROBES: usize = 32;

/// What the dictionary has for a token, unless it is a word. A word has one more than its row.
pub const UNKNOWN: u32 = 0;
pub const LABEL: u32 = u32::MAX;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Line {
    keys: [u64; ENTRIES],
    values: [u32; ENTRIES],
    /// Not zero if a key went on to the next line.
    has_overflowed: u32,
}

#[inline(always)]
fn first_line(key: u64, lines: usize) -> usize {
    ((u128::from(key) * (lines - MOST_PROBES) as u128) >> 64) as usize
}

/// Returns false if there is no room.
fn insert(lines: &mut [Line], key: u64, value: u32) -> bool {
    let first = first_line(key, lines.len());
    lines[first..first + MOST_PROBES].iter_mut().any(|line| {
        let free = (0..ENTRIES).find(|&at| line.keys[at] == key || line.values[at] == UNKNOWN);
        match free {
            Some(at) => (line.keys[at], line.values[at]) = (key, value),
            None => line.has_overflowed = 1,
        }
        free.is_some()
    })
}

/// A hash table of the words and labels.
pub struct Words(Array<Line>);

/// The same, borrowed for a loop.
#[derive(Clone, Copy)]
pub struct WordTable<'a>(&'a [Line]);

impl Words {
    pub fn write(file: &File, budget: &Budget, sections: &mut Sections) -> Result<()> {
        let len = 2 * (file.word_count + file.labels.len()) / ENTRIES + 1 + MOST_PROBES;
        let mut area = Area::new::<Line>(budget, len)?;
        let (lines, labels) = (area.items(), file.labels.iter().map(|&label| (label, LABEL)));
        let mut entries = file.words().zip(1..).chain(labels);
        let fits = entries.all(|(entry, value)| insert(lines, hash::key(entry.text), value));
        require(fits, "too many of its words have the same hash").map_err(Error::Data)?;
        sections.push_area("words", area);
        Ok(())
    }

    pub fn open(sections: &Sections, words: u32) -> Result<Self, String> {
        let lines = Array::<Line>::new(sections, "words")?;
        let values = lines.iter().flat_map(|line| line.values);
        let is_sound = values.fold(true, |all, value| all & (value <= words || value == LABEL));
        require(lines.len() > MOST_PROBES && is_sound, "its dictionary is wrong")?;
        Ok(Self(lines))
    }

    #[inline(always)]
    pub fn table(&self) -> WordTable<'_> {
        WordTable(&self.0)
    }
}

impl WordTable<'_> {
    /// Starts fetching what `find` will need.
    #[inline(always)]
    pub fn prefetch(self, key: u64) {
        prefetch(self.0, first_line(key, self.0.len()));
    }

    /// `UNKNOWN`, `LABEL`, or one more than a word's row.
    #[inline(always)]
    pub fn find(self, key: u64) -> u32 {
        let first = first_line(key, self.0.len());
        for line in &self.0[first..first + MOST_PROBES] {
            let mut value = UNKNOWN;
            for (&held, &own) in line.keys.iter().zip(&line.values).rev() {
                value = std::hint::select_unpredictable(held == key, own, value);
            }
            if (line.has_overflowed == 0) | (value != UNKNOWN) {
                return value;
            }
        }
        UNKNOWN
    }
}

/// The buckets that n-grams are hashed into. Their rows follow the words', in order.
pub struct Buckets {
    pub modulus: Modulus,
    /// A number past every bucket, which has no row.
    pub none: u32,
    first_row: u32,
    /// In a pruned model, a bit for each bucket that has a row. Otherwise it is empty.
    kept: Array<u64>,
    /// For each word of `kept`, the row of its first bucket.
    ranks: Vec<u32>,
}

impl Buckets {
    pub fn write(file: &File, sections: &mut Sections) {
        let len = file.kept.as_ref().map_or(0, |_| file.settings.bucket as usize / 64 + 1);
        let mut bits = vec![0u64; len];
        for &[bucket, _] in file.kept.iter().flatten() {
            bits[bucket as usize / 64] |= 1 << (bucket % 64);
        }
        sections.push("kept", bits);
    }

    /// Also returns how many rows the buckets have.
    pub fn open(sections: &Sections, count: u32, first_row: u32) -> Result<(Self, u32), String> {
        let kept = Array::<u64>::new(sections, "kept")?;
        let fits = |last: &u64| kept.len() == count as usize / 64 + 1 && last >> (count % 64) == 0;
        require(kept.last().is_none_or(fits), "its kept buckets are wrong")?;
        let mut next = first_row;
        let rank = |bits: &u64| {
            next += bits.count_ones();
            next - bits.count_ones()
        };
        let ranks = kept.iter().map(rank).collect();
        let rows = if kept.is_empty() { count } else { next - first_row };
        Ok((Self { modulus: Modulus::new(count), none: count, first_row, kept, ranks }, rows))
    }

    /// The bits that say which buckets have rows, unless all do.
    #[inline(always)]
    pub fn kept(&self) -> Option<&[u64]> {
        (!self.kept.is_empty()).then(|| &self.kept[..])
    }

    /// Replaces buckets, which must all have rows, with those rows.
    #[inline(always)]
    pub fn to_rows(&self, buckets: &mut [u32]) {
        let Some(kept) = self.kept() else {
            return buckets.iter_mut().for_each(|bucket| *bucket += self.first_row);
        };
        let ranks = &self.ranks[..kept.len()];
        for bucket in buckets {
            let (word, below) = (*bucket as usize / 64, (1 << (*bucket % 64)) - 1);
            *bucket = ranks[word] + (kept[word] & below).count_ones();
        }
    }

    /// Appends the rows of those word n-grams that have one, given their hashes.
    #[inline(always)]
    pub fn push_rows(&self, hashes: &[u64], rows: &mut Vec<u32>) {
        let (first, modulus) = (rows.len(), self.modulus);
        rows.extend(hashes.iter().map(|&hash| modulus.of_u64(hash)));
        if let Some(kept) = self.kept() {
            let mut len = first;
            for at in first..rows.len() {
                let bucket = rows[at];
                rows[len] = bucket;
                len += (kept[bucket as usize / 64] >> (bucket % 64) & 1) as usize;
            }
            rows.truncate(len);
        }
        self.to_rows(&mut rows[first..]);
    }
}
