//! A few parsed records in reused buffers: what every format produces and the engine consumes.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u8x64};

use crate::Fault;
use crate::simd::{SimdLevel, Upcoming, set_bits};
use crate::slices::{Lists, range_of};

/// The longest record, in bytes.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// Records, good and bad, in input order. A bad record is an empty one with a fault.
#[derive(Default)]
pub struct Batch {
    /// Each record's text as valid UTF-8, with a newline after it.
    text: Lists<u8>,
    label_text: String,
    label_text_ends: Vec<u32>,
    /// For each record, how many labels there are up to its end.
    label_ends: Vec<u32>,
    /// Each record's first line, counted from the start of its chunk.
    lines: Vec<u32>,
    faults: Vec<(usize, Fault)>,
    /// The input of the next batch, which can be fetched from memory while this one is worked on.
    pub upcoming: Upcoming,
}

/// Appends `base` plus the offset past each newline. Searching line by line would cost a
/// mispredicted branch for each, so the blocks that have any are listed first, without one.
#[inline(always)]
fn line_ends<S: Simd>(simd: S, text: &[u8], base: usize, ends: &mut Vec<u32>) {
    let (blocks, rest) = text.as_chunks::<64>();
    for (run, blocks) in blocks.chunks(128).enumerate() {
        let (mut found, mut count) = ([(0, 0); 128], 0);
        for (block, bytes) in blocks.iter().enumerate() {
            let bits = u8x64::from_slice(simd, bytes).simd_eq(b'\n').to_bitmask();
            found[count % 128] = (base + (run * 128 + block) * 64 + 1, bits);
            count += usize::from(bits != 0);
        }
        for &(offset, bits) in &found[..count] {
            set_bits(bits).for_each(|at| ends.push((offset + at) as u32));
        }
    }
    ends.extend(
        memchr::memchr_iter(b'\n', rest).map(|at| (base + blocks.len() * 64 + at + 1) as u32),
    );
}

impl Batch {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Keeps the first `len` records.
    pub fn truncate(&mut self, len: usize) {
        self.text.ends.truncate(len);
        self.label_ends.truncate(len);
        self.lines.truncate(len);
        self.faults.retain(|&(record, _)| record < len);
        self.discard_open_record();
    }

    fn discard_open_record(&mut self) {
        let end = |ends: &[u32]| ends.last().map_or(0, |&end| end as usize);
        self.text.items.truncate(end(&self.text.ends));
        self.label_text_ends.truncate(end(&self.label_ends));
        self.label_text.truncate(end(&self.label_text_ends));
    }

    /// Adds text to the record being built.
    #[inline]
    pub fn add_text(&mut self, text: &str) {
        self.text.items.extend_from_slice(text.as_bytes());
    }

    /// Adds a label to the record being built.
    #[inline]
    pub fn add_label(&mut self, label: &str) {
        self.label_text.push_str(label);
        self.label_text_ends.push(self.label_text.len() as u32);
    }

    /// Ends the record being built.
    #[inline]
    pub fn end_record(&mut self, line: u32) {
        self.text.items.push(b'\n');
        self.text.close();
        self.label_ends.push(self.label_text_ends.len() as u32);
        self.lines.push(line);
    }

    /// Ends the record being built as a bad one.
    pub fn end_bad_record(&mut self, line: u32, fault: Fault) {
        self.discard_open_record();
        self.faults.push((self.len(), fault));
        self.end_record(line);
    }

    /// Adds a record without labels for each line of `text`, which ends with a newline.
    pub fn add_lines(&mut self, text: &str, first_line: u32) {
        let (base, before) = (self.text.items.len(), self.len());
        self.add_text(text);
        let ends = &mut self.text.ends;
        dispatch!(SimdLevel::current().level, simd => line_ends(simd, text.as_bytes(), base, ends));
        self.label_ends.resize(self.len(), self.label_text_ends.len() as u32);
        self.lines.extend(first_line..first_line + (self.len() - before) as u32);
    }

    /// Gives `fault` to each good record that has text and no label.
    pub fn require_labels(&mut self, fault: impl Fn() -> Fault) {
        for record in 0..self.len() {
            if self.label_range(record).is_empty() && !self.is_blank(record) {
                self.faults.push((record, fault()));
            }
        }
        self.faults.sort_by_key(|&(record, _)| record);
    }

    fn is_blank(&self, record: usize) -> bool {
        String::from_utf8_lossy(self.text.get(record)).chars().all(crate::features::is_space)
    }

    /// The text of all records.
    pub fn text(&self) -> &[u8] {
        &self.text.items
    }

    /// Where each record's text ends.
    pub fn text_ends(&self) -> &[u32] {
        &self.text.ends
    }

    fn label_range(&self, record: usize) -> Range<usize> {
        range_of(&self.label_ends, record)
    }

    /// A record's labels as written, repeats included.
    pub fn labels(&self, record: usize) -> impl Iterator<Item = &str> {
        self.label_range(record)
            .map(|label| &self.label_text[range_of(&self.label_text_ends, label)])
    }

    pub fn line(&self, record: usize) -> u32 {
        self.lines[record]
    }

    /// The bad records, in order.
    pub fn faults(&self) -> &[(usize, Fault)] {
        &self.faults
    }

    #[inline]
    pub fn is_bad(&self, record: usize) -> bool {
        self.faults.binary_search_by_key(&record, |&(bad, _)| bad).is_ok()
    }
}
