//! Cuts long records into pieces, which are scored as records of their own.
//!
//! Cuts are made between tokens and depend on a record's tokens alone, so neither white space nor
//! the spelling of a character can move them.

use std::ops::Range;

use super::tokens::Tokens;
use crate::vector::slices::{range_of, ranges};

/// This many words, or characters of a script without spaces, are a change of script.
const SPACED_RUN: usize = 6;
const UNSPACED_RUN: usize = 8;
/// This many tokens in a row show that the script has not changed after all.
const RETURN_RUN: usize = 3;

/// The pieces of a batch. It is empty if no record is cut, and each is then its own piece.
#[derive(Default, PartialEq)]
pub struct Pieces {
    /// For each piece, how many tokens there are up to its end.
    pub ends: Vec<u32>,
    /// For each record, how many pieces there are up to its end.
    record_ends: Vec<u32>,
}

/// Whether a stretch of this many tokens is cut into pieces of `piece_len`, where 0 means never.
pub fn is_too_long(tokens: usize, piece_len: usize) -> bool {
    piece_len > 0 && tokens > 2 * piece_len
}

/// Appends where a record changes between scripts with and without spaces.
fn find_script_changes(tokens: &Tokens, record: Range<usize>, changes: &mut Vec<u32>) {
    let start = record.start;
    let scripts = record.filter_map(|token| Some((token, tokens.is_unspaced(token)?)));
    let (mut current, mut first_other, mut others, mut in_a_row) = (false, 0, 0, 0);
    // A word or two at the start go with what follows.
    let mut passed = 0;
    for (token, is_unspaced) in scripts {
        if current == is_unspaced {
            (in_a_row, passed) = (in_a_row + 1, passed + 1);
            others = if in_a_row < RETURN_RUN { others } else { 0 };
            continue;
        }
        first_other = if others == 0 { token } else { first_other };
        (others, in_a_row) = (others + 1, 0);
        if others == if is_unspaced { UNSPACED_RUN } else { SPACED_RUN } {
            changes.extend(
                (passed >= RETURN_RUN && first_other > start).then_some(first_other as u32),
            );
            (current, passed, others) = (is_unspaced, RETURN_RUN, 0);
        }
    }
}

/// Where the batch's records are cut because their script changes.
///
/// A script without spaces has a token for each character, so a little of it outvotes much of
/// another. A short record that is mostly in such a script gets the right label as it is.
#[inline(always)]
pub fn script_changes(tokens: &Tokens, piece_len: usize) -> Vec<u32> {
    let mut changes = Vec::new();
    if piece_len == 0 || !tokens.has_unspaced() {
        return changes;
    }
    for record in ranges(tokens.record_ends()) {
        let unspaced = tokens.unspaced_characters(record.clone());
        // Such a character takes three bytes, so most records can be passed over uncounted.
        let is_minority = || {
            tokens.bytes(record.clone()).len() > 4 * unspaced
                && tokens.characters(record.clone()) > 2 * unspaced
        };
        if unspaced > 0 && (is_too_long(record.len(), piece_len) || is_minority()) {
            find_script_changes(tokens, record, &mut changes);
        }
    }
    changes
}

impl Pieces {
    /// Cuts the records at changes of script, and what is still too long into equal pieces.
    #[inline(always)]
    pub fn cut(&mut self, tokens: &Tokens, piece_len: usize) {
        self.ends.clear();
        self.record_ends.clear();
        let (records, changes) = (tokens.record_ends(), script_changes(tokens, piece_len));
        let longest = ranges(records).map(|record| record.len()).max().unwrap_or(0);
        if changes.is_empty() && !is_too_long(longest, piece_len) {
            return;
        }
        let (mut changes, mut start) = (changes.into_iter().peekable(), 0);
        for &record_end in records {
            loop {
                let end = changes.next_if(|&change| change < record_end).unwrap_or(record_end);
                let len = (end - start) as usize;
                if is_too_long(len, piece_len) {
                    let count = len.div_ceil(piece_len);
                    self.ends.extend((1..count).map(|piece| start + (len * piece / count) as u32));
                }
                self.ends.push(end);
                start = end;
                if end == record_end {
                    break;
                }
            }
            self.record_ends.push(self.ends.len() as u32);
        }
    }

    /// Whether any record is cut.
    #[inline]
    pub fn any(&self) -> bool {
        !self.ends.is_empty()
    }

    /// The record that a piece is of.
    pub fn record_of(&self, piece: usize) -> usize {
        if self.any() {
            self.record_ends.partition_point(|&end| end as usize <= piece)
        } else {
            piece
        }
    }

    /// The numbers of a record's pieces.
    #[inline]
    pub fn of(&self, record: usize) -> Range<usize> {
        if self.any() { range_of(&self.record_ends, record) } else { record..record + 1 }
    }
}
