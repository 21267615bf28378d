//! Hands a very long record to the tokeniser a part at a time.
//!
//! Tokenising takes up to 50 bytes of scratch for each byte of text, so this bounds the memory.

use rustc_hash::FxHashSet;

use super::class;
use super::settings::{FeatureKind, FeatureSettings};
use super::unicode::{Tokeniser, first_char};
use crate::record::Batch;
use crate::vector::slices::{Lists, ranges};

/// The most text of one record that is tokenised at once.
const PART_BYTES: usize = 256 << 10;
/// Where a record is one set of features, its parts share at least this much text, so that no
/// sequence of tokens is lost between them.
const OVERLAP_BYTES: usize = 8 << 10;
/// How far back the end of a token is looked for.
const SEARCH_BYTES: usize = 32 << 10;

/// Some whole records of a batch, or some of the text of one.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub batch: &'a Batch,
    /// The number of its first record in the whole batch.
    pub first: usize,
    /// Whether it is only some of a record's text.
    pub is_partial: bool,
    /// Whether its records end with it.
    pub is_last: bool,
}

impl<'a> Part<'a> {
    pub fn whole(batch: &'a Batch) -> Self {
        Self { batch, first: 0, is_partial: false, is_last: true }
    }
}

/// Whether a batch has a record that is handled in parts.
#[inline]
pub fn has_parts(batch: &Batch) -> bool {
    batch.text().len() > PART_BYTES
        && ranges(batch.text_ends()).any(|record| record.len() > PART_BYTES + 1)
}

/// A place to cut `text`, shortly before `limit`. It is between tokens unless one of them is huge.
fn cut_before(text: &[u8], limit: usize, kind: FeatureKind) -> usize {
    const JOINS: u8 =
        class::WORD | class::MARK | class::CHANGES | class::NONSTARTER | class::JOINS_PREVIOUS;
    let is_space = |byte: u8| byte == b'\n' || kind == FeatureKind::Text && byte == b' ';
    let starts_token = |at: usize| match text[at] {
        _ if kind != FeatureKind::Text => false,
        byte @ ..0x80 => !byte.is_ascii_alphanumeric() && byte != b'_',
        0x80..0xC0 => false,
        _ => Tokeniser::Folding.flags_of(first_char(&text[at..])) & JOINS == 0,
    };
    let places = || (limit - SEARCH_BYTES..=limit).rev();
    (places().find(|&at| is_space(text[at])))
        .or_else(|| places().find(|&at| starts_token(at)))
        .or_else(|| places().find(|&at| text[at] & 0xC0 != 0x80))
        .expect("the text is UTF-8")
}

/// Calls `each` with copies of the batch's records, in order, of which none is very long.
pub fn for_each_part(batch: &Batch, settings: FeatureSettings, mut each: impl FnMut(Part)) {
    let (mut copy, mut first) = (Batch::default(), 0);
    let add = |copy: &mut Batch, text: &[u8]| {
        copy.add_text(simdutf8::basic::from_utf8(text).expect("it was cut between characters"));
        copy.end_record(0, &[]);
    };
    for record in 0..batch.len() {
        let mut text = batch.text_of(record);
        if text.len() <= PART_BYTES {
            add(&mut copy, text);
            continue;
        }
        if copy.len() > 0 {
            each(Part { first, ..Part::whole(&copy) });
        }
        let mut is_last = false;
        while !is_last {
            is_last = text.len() <= PART_BYTES;
            // The last two parts are about equal, so that neither is a scrap.
            let limit = (text.len() / 2).min(PART_BYTES);
            let end = if is_last { text.len() } else { cut_before(text, limit, settings.kind) };
            copy.truncate(0);
            add(&mut copy, &text[..end]);
            each(Part { batch: &copy, first: record, is_partial: true, is_last });
            let overlaps = !is_last && settings.piece_tokens == 0 && settings.ngrams > 1;
            let earlier = || cut_before(text, end - OVERLAP_BYTES, settings.kind);
            text = &text[if overlaps { earlier() } else { end }..];
        }
        copy.truncate(0);
        first = record + 1;
    }
    if copy.len() > 0 {
        each(Part { first, ..Part::whole(&copy) });
    }
}

/// By group: the keys that the earlier parts of a record had.
#[derive(Default)]
pub struct SeenKeys(Vec<FxHashSet<u64>>);

impl SeenKeys {
    pub fn len(&self) -> usize {
        self.0.iter().map(FxHashSet::len).sum()
    }

    /// The keys of each of this many groups.
    pub fn to_lists(&self, groups: usize) -> Lists<u64> {
        let mut lists = Lists::default();
        for group in 0..groups {
            lists.items.extend(self.0.get(group).into_iter().flatten());
            lists.close();
        }
        lists
    }

    /// Notes a key, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, group: usize, key: u64) -> bool {
        if self.0.len() <= group {
            self.0.resize_with(group + 1, Default::default);
        }
        self.0[group].insert(key)
    }
}
