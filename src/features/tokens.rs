//! Text to tokens, a batch of records at a time.
//!
//! Text is put in the tokeniser's normal form. A token is then a run of letters, digits, underscores
//! and marks; or one character of an unspaced script with its marks; or one other non-space character.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::bits::Mask;
use super::blocks::{BLOCK, Shape, fold_ascii, fold_verbatim, masks};
use super::normal::{NormalForms, piece_ends, stretch_around};
use super::shorten::shorten;
use super::unicode::{Tokeniser, WidePass, first_char};
use super::{distinct, hash, urls};
use crate::record::Batch;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, scratch};

/// The tokens of the last batch, and the scratch that found them.
#[derive(Default)]
pub struct Tokens {
    tokeniser: Tokeniser,
    /// The normalised text, with zeros for white space and as padding.
    folded: Vec<u8>,
    shapes: Vec<Shape>,
    wide_blocks: Vec<u32>,
    slash_blocks: Vec<u32>,
    /// Whether a record is only a URL, which would have other tokens as part of a longer one.
    pub has_lone_url: bool,
    wide_pass: WidePass,
    normal_forms: NormalForms,
    /// The batch's records with the suspects normalised, if that changed any.
    repaired: Lists<u8>,
    start_mask: Mask,
    /// Each token's offset in `folded`, and then the length of the text.
    starts: Vec<u32>,
    keys: Vec<u64>,
    /// For each record, how many tokens there are up to its end.
    record_ends: Vec<u32>,
    /// Where normalising moved bytes: offsets in `folded`, each with its offset in the batch's text.
    /// They are noted only if spans are wanted.
    moves: Option<Vec<(usize, usize)>>,
}

impl Tokens {
    pub fn new(tokeniser: Tokeniser) -> Self {
        Self { tokeniser, ..Self::default() }
    }

    /// For text whose tokens will be asked for their `span`. It has tokeniser 1.
    pub fn with_spans() -> Self {
        Self { moves: Some(Vec::new()), ..Self::default() }
    }

    pub fn scan(&mut self, simd: SimdLevel, batch: &Batch) {
        let (text, mut ends) = (batch.text(), batch.text_ends());
        let mut slash_count = self.fold(simd, text);
        let mut repaired = std::mem::take(&mut self.repaired);
        if self.repair(text, ends, &mut repaired) {
            slash_count = self.fold(simd, &repaired.items);
            ends = &repaired.ends;
        }
        let is_folding = self.tokeniser == Tokeniser::Folding;
        if is_folding {
            let Self { slash_blocks, folded, shapes, .. } = self;
            self.has_lone_url = urls::reduce(&slash_blocks[..slash_count], ends, folded, shapes);
            shorten(&self.wide_pass.to_shorten, folded, shapes);
        }
        dispatch!(simd.level, simd => self.find_starts(simd, ends));
        self.repaired = repaired;
        let count = self.start_mask.count();
        let folded = &self.folded[..self.starts[count] as usize + hash::PADDING];
        let keys = &mut scratch(&mut self.keys, count + distinct::PADDING)[..count];
        let span_keys = if is_folding { hash::span_keys::<true> } else { hash::span_keys::<false> };
        span_keys(simd, folded, [&self.starts, &self.starts[1..]], keys, batch.upcoming);
    }

    /// Makes one record of each run of records. `ends` says how many there are up to each run's end.
    pub fn join_records(&mut self, ends: &[u32]) {
        let len = self.record_ends.len();
        for &end in ends {
            let tokens = end.checked_sub(1).map_or(0, |last| self.record_ends[last as usize]);
            self.record_ends.push(tokens);
        }
        self.record_ends.drain(..len);
    }

    /// The key of every token in the batch.
    pub fn keys(&self) -> &[u64] {
        &self.keys[..self.start_mask.count()]
    }

    /// The key of every token in the batch, and then some padding.
    pub fn padded_keys(&self) -> &[u64] {
        &self.keys[..self.start_mask.count() + distinct::PADDING]
    }

    /// For each record, how many tokens there are up to its end.
    pub fn record_ends(&self) -> &[u32] {
        &self.record_ends
    }

    /// The normalised text of a token.
    #[inline]
    pub fn text(&self, token: usize) -> &[u8] {
        let (padded, len) = self.padded_text(token);
        &padded[..len]
    }

    /// The normalised text from a token on, and the token's length.
    #[inline]
    pub fn padded_text(&self, token: usize) -> (&[u8], usize) {
        let span = &self.folded[self.starts[token] as usize..self.starts[token + 1] as usize];
        // The first byte is the token's even when it is zero: NUL is a token. Whether one space
        // follows cannot be predicted, so that is settled without a branch.
        let mut len = span.len() - usize::from((span.len() > 1) & (span[span.len() - 1] == 0));
        while span[len - 1] == 0 && len > 1 {
            len -= 1;
        }
        (&self.folded[self.starts[token] as usize..], len)
    }

    /// Where some tokens are in the normalised text, with the white space after each.
    #[inline]
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.starts[tokens.start] as usize..self.starts[tokens.end] as usize
    }

    /// How many characters some tokens have.
    #[inline(always)]
    pub fn characters(&self, tokens: Range<usize>) -> usize {
        // Sums of bytes are the quickest, and this many cannot overflow one.
        let mut count = 0;
        for bytes in self.folded[self.bytes(tokens)].chunks(224) {
            let starts_one = |&byte: &u8| u8::from((byte != 0) & (byte & 0xC0 != 0x80));
            count += usize::from(bytes.iter().map(starts_one).sum::<u8>());
        }
        count
    }

    /// How much text some of tokeniser 2's tokens are: their characters, less one for each sign
    /// that repeats one of the two before it, so that a rule of dashes is next to nothing.
    #[inline(always)]
    pub fn size(&self, tokens: Range<usize>) -> usize {
        let repeats = |&[a, b, key]: &[u64; 3]| {
            usize::from(((key == a) | (key == b)) & (hash::letters(key) == 0))
        };
        let repeats: usize = self.keys[tokens.clone()].array_windows().map(repeats).sum();
        self.characters(tokens).saturating_sub(repeats)
    }

    /// Whether the batch has any character of a script without spaces.
    pub fn has_unspaced(&self) -> bool {
        !self.wide_pass.unspaced.is_empty()
    }

    /// How many such characters some tokens have. The batch must have one.
    #[inline]
    pub fn unspaced_characters(&self, tokens: Range<usize>) -> usize {
        let count =
            |(block, mask): (usize, u64)| (self.wide_pass.unspaced[block] & mask).count_ones();
        masks(self.bytes(tokens)).map(count).sum::<u32>() as usize
    }

    /// Whether a token is such a character, or else a word. `None` if it is a number or a sign.
    #[inline]
    pub fn is_unspaced(&self, token: usize) -> Option<bool> {
        let start = self.starts[token] as usize;
        let has_start = |bits: u64| bits >> (start % BLOCK) & 1 == 1;
        let is_unspaced = has_start(self.wide_pass.unspaced[start / BLOCK]);
        let is_word = || has_start(self.shapes[start / BLOCK].word) && self.folded[start] >= b'a';
        (is_unspaced || is_word()).then_some(is_unspaced)
    }

    /// Fills `stems` with a key for the first few characters of each token, which the forms of a
    /// word mostly share.
    pub fn stems(&self, stems: &mut Vec<u64>) {
        const CHARACTERS: usize = 5;
        let stem = |(token, bounds): (usize, &[u32; 2])| {
            let bytes = self.folded[bounds[0] as usize..].first_chunk().expect("padded");
            let len = ((bounds[1] - bounds[0]) as usize).min(CHARACTERS);
            let ascii = u64::from_le_bytes(*bytes) & !(u64::MAX << (8 * len));
            if ascii & 0x8080_8080_8080_8080 == 0 {
                return hash::scramble(ascii, 0);
            }
            let characters = self.text(token).chunk_by(|_, next| next & 0xC0 == 0x80);
            let bytes = characters.take(CHARACTERS).flatten();
            bytes.fold(1, |key, &byte| hash::scramble(key, byte.into()))
        };
        stems.clear();
        stems.extend(self.starts[..=self.keys().len()].array_windows().enumerate().map(stem));
    }

    /// Whether a token starts with a capital in `text`, which is that of the batch.
    #[inline]
    pub fn is_capitalised(&self, token: usize, text: &[u8]) -> bool {
        first_char(&text[self.original(self.starts[token] as usize)..]).is_uppercase()
    }

    /// Where an offset in the normalised text was before.
    #[inline]
    fn original(&self, offset: usize) -> usize {
        let moves = self.moves.as_ref().expect("made by `with_spans`");
        let passed = &moves[..moves.partition_point(|&(new, _)| new <= offset)];
        passed.last().map_or(offset, |&(new, old)| old + offset - new)
    }

    /// A token's bytes in the text of the batch, as it was before it was normalised.
    #[inline]
    pub fn span(&self, token: usize) -> Range<usize> {
        let start = self.starts[token] as usize;
        self.original(start)..self.original(start + self.text(token).len())
    }

    /// Folds the ASCII, and returns how many blocks have more than that, and how many have slashes.
    #[inline(always)]
    fn fold_blocks<S: Simd>(&mut self, simd: S, text: &[u8]) -> (usize, usize) {
        let (whole, rest) = text.as_chunks::<BLOCK>();
        let mut last = [b'\n'; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let blocks = whole.len() + 1;
        const { assert!(hash::PADDING <= BLOCK) };
        let folded = scratch(&mut self.folded, (blocks + 1) * BLOCK);
        self.shapes.resize(blocks, Shape::default());
        let wide_blocks = scratch(&mut self.wide_blocks, blocks);
        let slash_blocks = scratch(&mut self.slash_blocks, blocks);

        let (mut wide_count, mut slash_count) = (0, 0);
        let is_verbatim = self.tokeniser == Tokeniser::Verbatim;
        let (outputs, shapes) = (folded.as_chunks_mut().0, &mut self.shapes[..]);
        for (blocks, first) in [(whole, 0), (&[last][..], whole.len())] {
            let outputs = outputs[first..].iter_mut().zip(&mut shapes[first..]);
            for ((block, (out, shape)), index) in blocks.iter().zip(outputs).zip(first as u32..) {
                let notes;
                (*shape, notes) = if is_verbatim {
                    fold_verbatim(simd, block, out)
                } else {
                    fold_ascii(simd, block, out)
                };
                wide_blocks[wide_count] = index;
                wide_count += usize::from(notes.wide != 0);
                slash_blocks[slash_count] = index;
                slash_count += usize::from(notes.slashes != 0);
            }
        }
        (wide_count, slash_count)
    }

    /// Folds what can be folded in place, and returns how many blocks have slashes.
    fn fold(&mut self, simd: SimdLevel, text: &[u8]) -> usize {
        let (wide_count, slash_count) = dispatch!(simd.level, simd => self.fold_blocks(simd, text));
        let Self { wide_pass, wide_blocks, folded, shapes, .. } = self;
        let (tokeniser, blocks) = (self.tokeniser, &wide_blocks[..wide_count]);
        dispatch!(simd.level, simd => wide_pass.run(simd, tokeniser, blocks, folded, shapes));
        slash_count
    }

    /// Fills `repaired` with the records, if normalising the suspects changes any.
    fn repair(&mut self, text: &[u8], ends: &[u32], repaired: &mut Lists<u8>) -> bool {
        self.moves.iter_mut().for_each(Vec::clear);
        if self.wide_pass.suspects.is_empty() {
            return false;
        }
        repaired.clear();
        let Lists { items: new_text, ends: new_ends } = repaired;
        let mut copied = 0;
        let mut copy_up_to = |new_text: &mut Vec<u8>, from: usize, to: usize| {
            let passed = ends[new_ends.len()..].iter().take_while(|&&end| end as usize <= to);
            new_ends.extend(passed.map(|&end| (end as usize - from + new_text.len()) as u32));
            new_text.extend_from_slice(&text[from..to]);
        };
        let (mut checked, tokeniser) = (0, self.tokeniser);
        let has_sigma = tokeniser == Tokeniser::Lowering
            && memchr::memmem::find(text, "Σ".as_bytes()).is_some();
        for &suspect in &self.wide_pass.suspects {
            if suspect < checked {
                continue;
            }
            let Range { start, end } = stretch_around(tokeniser, text, suspect, has_sigma);
            checked = end;
            let normal = self.normal_forms.of(tokeniser, &text[start..end]);
            if normal != &self.folded[start..end] {
                copy_up_to(new_text, copied, start);
                let new_start = new_text.len();
                if let Some(moves) = &mut self.moves {
                    let stretch = String::from_utf8_lossy(&text[start..end]);
                    moves.extend(
                        piece_ends(&stretch).map(|(new, old)| (new_start + new, start + old)),
                    );
                }
                new_text.extend_from_slice(normal);
                copied = end;
            }
        }
        if copied == 0 {
            return false;
        }
        copy_up_to(new_text, copied, text.len());
        true
    }

    #[inline(always)]
    fn find_starts<S: Simd>(&mut self, simd: S, ends: &[u32]) {
        let (shapes, mut after_word) = (&self.shapes[..], 0);
        let len = ends.last().map_or(0, |&end| end as usize);
        self.start_mask.fill(
            simd,
            len,
            shapes[..len / BLOCK + 1].iter().map(
                #[inline(always)]
                |&Shape { word, single }| {
                    word & !(word << 1 | std::mem::replace(&mut after_word, word >> 63)) | single
                },
            ),
            &mut self.starts,
        );
        self.start_mask.ranks(ends, &mut self.record_ends);
    }
}
