//! From a word, or an n-gram's bucket, to its row.

use bytemuck::{Pod, Zeroable};

use super::file::File;
use super::hash::{self, Modulus};
use crate::container::{Array, Sections, require};
use crate::spill::{Area, Budget};
use crate::vector::simd::prefetch;
use crate::{Error, Result};

/// Linear probing gives up after this many slots. At half load, real runs are far shorter.
const MOST_PROBES: usize = 256;
const EMPTY: u32 = 0;
const LABEL: u32 = u32::MAX;

#[repr(C, packed(4))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Slot {
    key: u64,
    /// `EMPTY`, `LABEL`, or one more than a word's row.
    value: u32,
}

/// What the dictionary says of a token.
pub enum Token {
    Word { row: u32 },
    Label,
    Unknown,
}

#[inline(always)]
fn first_slot(key: u64, slots: usize) -> usize {
    ((u128::from(key) * (slots - MOST_PROBES) as u128) >> 64) as usize
}

/// Where a key is, or would go.
#[inline(always)]
fn probe(slots: &[Slot], key: u64) -> Option<usize> {
    let first = first_slot(key, slots.len());
    (first..first + MOST_PROBES).find(|&at| (slots[at].key == key) | (slots[at].value == EMPTY))
}

/// A hash table of the words and labels.
pub struct Words(Array<Slot>);

impl Words {
    pub fn write(file: &File, budget: &Budget, sections: &mut Sections) -> Result<()> {
        let mut area =
            Area::new::<Slot>(budget, 2 * (file.word_count + file.labels.len()) + MOST_PROBES)?;
        let slots = area.items::<Slot>();
        let labels = file.labels.iter().map(|&label| (label, LABEL));
        for (entry, value) in file.words().zip(1..).chain(labels) {
            let key = hash::key(entry.text);
            let at = probe(slots, key).ok_or_else(|| Error::Data("its words collide".into()))?;
            slots[at] = Slot { key, value };
        }
        sections.push_area("words", area);
        Ok(())
    }

    pub fn open(sections: &Sections, words: u32) -> Result<Self, String> {
        let slots = Array::<Slot>::new(sections, "words")?;
        let largest = slots.iter().map(|slot| slot.value.wrapping_add(1)).max().unwrap_or(0);
        require(slots.len() > MOST_PROBES && largest <= words + 1, "its dictionary is wrong")?;
        Ok(Self(slots))
    }

    /// Calls `each` with the position and the meaning of each key.
    #[inline(always)]
    pub fn find_all(&self, keys: &[u64], mut each: impl FnMut(usize, Token)) {
        const AHEAD: usize = 16;
        let slots = &self.0[..];
        let fetch = |&key: &u64| prefetch(slots, first_slot(key, slots.len()));
        keys.iter().take(AHEAD).for_each(fetch);
        for (at, &key) in keys.iter().enumerate() {
            keys.get(at + AHEAD).map(fetch);
            each(
                at,
                match probe(slots, key).map_or(EMPTY, |slot| slots[slot].value) {
                    EMPTY => Token::Unknown,
                    LABEL => Token::Label,
                    value => Token::Word { row: value - 1 },
                },
            );
        }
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
                len += usize::from(is_kept(kept, bucket));
            }
            rows.truncate(len);
        }
        self.to_rows(&mut rows[first..]);
    }
}

#[inline(always)]
pub fn is_kept(kept: &[u64], bucket: u32) -> bool {
    kept[bucket as usize / 64] >> (bucket % 64) & 1 != 0
}
