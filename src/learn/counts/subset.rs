//! The part of a large table that the sample needs, numbered afresh so that it is small.

use std::ops::Range;

use rayon::prelude::*;

use super::{Counts, SampleRecord};
use crate::Result;
use crate::spill::arrays::Encode;
use crate::spill::{Budget, Spillable};
use crate::vector::simd::set_bits;
use crate::vector::slices::{Lists, bounds};

/// Some of the numbers below a bound. A member's rank is its position among them.
pub struct Subset {
    words: Vec<u64>,
    /// By word: how many members are before it.
    before: Vec<u32>,
}

impl Subset {
    pub fn new(bound: u32, members: impl IntoIterator<Item = u32>) -> Self {
        let mut words = vec![0u64; bound as usize / 64 + 1];
        members.into_iter().for_each(|member| words[member as usize / 64] |= 1 << (member % 64));
        let before = bounds(0, words.iter().map(|word| word.count_ones() as usize));
        Self { words, before: before.into_iter().map(|count| count as u32).collect() }
    }

    /// How many members are below a number.
    #[inline]
    pub fn rank(&self, number: u32) -> u32 {
        let (word, bit) = (number as usize / 64, number % 64);
        self.before[word] + (self.words[word] & ((1 << bit) - 1)).count_ones()
    }

    /// A number's rank, if it is a member.
    #[inline]
    pub fn find(&self, number: u32) -> Option<usize> {
        (self.words[number as usize / 64] >> (number % 64) & 1 == 1)
            .then(|| self.rank(number) as usize)
    }

    /// The members in a range, counted from its start.
    pub fn within(&self, Range { start, end }: Range<u32>) -> impl Iterator<Item = usize> {
        let (start, end) = (start as usize, end as usize);
        let words = start / 64..=end / 64;
        let all = words.flat_map(|word| set_bits(self.words[word]).map(move |bit| word * 64 + bit));
        all.filter(move |member| (start..end).contains(member)).map(move |member| member - start)
    }

    /// A value for each member, from pieces that hold the numbers between neighbouring `bounds`.
    pub fn gather<P: Encode, T: Copy + Send>(
        &self,
        budget: &Budget,
        pieces: &[Spillable<P>],
        bounds: &[u32],
        value: impl Fn(&P, usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let of_piece = |at: usize, piece: &P| {
            let members = self.within(bounds[at]..bounds[at + 1]);
            Ok(members.map(|member| value(piece, member)).collect::<Vec<_>>())
        };
        Ok(budget.map_pieces(pieces, of_piece)?.concat())
    }
}

/// The features that some records have in one group.
pub struct SampledFeatures {
    /// Their positions in the group.
    pub members: Subset,
    /// Each record's features, by their ranks.
    pub of_record: Lists<u32>,
}

impl SampledFeatures {
    pub fn new(counts: &Counts, group: usize, records: &[SampleRecord]) -> Self {
        let (ids, mut of_record) = (counts.ids(group), Lists::default());
        for record in records {
            record.features.range(ids.clone()).for_each(|id| of_record.items.push(id - ids.start));
            of_record.close();
        }
        Self::numbered(ids.end - ids.start, of_record)
    }

    /// Given each record's features by their positions in a group of `len`.
    pub fn numbered(len: u32, mut of_record: Lists<u32>) -> Self {
        let members = Subset::new(len, of_record.items.iter().copied());
        let features = of_record.items.par_iter_mut().with_min_len(1 << 14);
        features.for_each(|feature| *feature = members.rank(*feature));
        Self { members, of_record }
    }
}
