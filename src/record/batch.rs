//! A few parsed records in reused buffers: what every format produces and the engine consumes.

use std::ops::Range;

use bytes::Bytes;
use fearless_simd::dispatch;

use super::labels::RecordLabels;
use super::newlines::{LineFlags, find_lines};
use crate::Fault;
use crate::error::excerpt;
use crate::vector::simd::{SimdLevel, Upcoming};
use crate::vector::slices::{Lists, range_of, ranges};

/// The longest record, in bytes.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// A lighter record counts as this much, unless its weight is 0. Counts could not hold less.
pub const LIGHTEST_WEIGHT: f64 = 0.001;
const HEAVIEST_WEIGHT: f64 = 1e6;

/// Features that came ready made, in place of text.
#[derive(Default)]
pub struct GivenFeatures {
    /// By group: each record's features, as positions in `keys`.
    pub ids: Vec<Lists<u32>>,
    pub keys: Vec<u64>,
    /// One for each key, unless the job ignores labels.
    pub names: Lists<u8>,
    /// By record: its number of tokens. Empty in streams of format version 2.
    pub lengths: Vec<u32>,
}

/// Records, good and bad, in input order. A bad record is an empty one with a fault.
#[derive(Default)]
pub struct Batch {
    /// Each record's text as valid UTF-8, with a newline after it.
    text: Lists<u8>,
    /// Where the text starts in `source`, if it is there as it stands and has not been copied.
    text_in_source: Option<usize>,
    labels: RecordLabels,
    /// Scratch for [`Self::relabel`].
    new_labels: RecordLabels,
    pub soft_labels: super::soft::SoftLabels,
    /// The weights of the first so many records. Any later ones weigh 1.
    weights: Vec<f64>,
    /// Each record's first line, counted from the start of its chunk.
    lines: Vec<u32>,
    /// The bytes that the records were parsed from, and where each is in them.
    source: Bytes,
    spans: Vec<Range<usize>>,
    /// The records as they were, if they were rows. `columnar::Rows::of` reads it.
    #[cfg(feature = "parquet")]
    pub rows: Option<Box<dyn std::any::Any + Send + Sync>>,
    /// Has no groups unless the records are packed.
    given: GivenFeatures,
    faults: Vec<(usize, Fault)>,
    /// How many records lacked the field that holds the text.
    pub without_text: u32,
    /// The input of the next batch, which can be fetched from memory while this one is worked on.
    pub upcoming: Upcoming,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Empties the batch, for records that will be parsed from `source`.
    pub fn start(&mut self, source: Bytes) {
        self.truncate(0);
        self.given.ids.clear();
        self.without_text = 0;
        (self.source, self.text_in_source) = (source, None);
        #[cfg(feature = "parquet")]
        self.rows.take();
    }

    /// Makes it a batch of one record, which is all text.
    pub fn hold(&mut self, text: &str) -> crate::Result<()> {
        if text.len() > MAX_RECORD_BYTES {
            return Err(crate::Error::Data(Fault::TooLong.to_string()));
        }
        self.start(Bytes::new());
        self.add_text(text);
        self.end_record(0, &[]);
        Ok(())
    }

    /// Keeps the first `len` records.
    pub fn truncate(&mut self, len: usize) {
        self.text.ends.truncate(len);
        self.lines.truncate(len);
        self.spans.truncate(len);
        self.given.ids.iter_mut().for_each(|group| group.ends.truncate(len));
        self.faults.retain(|&(record, _)| record < len);
        self.discard_open_record();
    }

    fn discard_open_record(&mut self) {
        let end = |ends: &[u32]| ends.last().map_or(0, |&end| end as usize);
        self.text.items.truncate(end(&self.text.ends));
        self.labels.resize(self.len());
        self.weights.truncate(self.len());
        self.soft_labels.truncate(self.len());
    }

    /// Adds text to the record being built.
    #[inline]
    pub fn add_text(&mut self, text: &str) {
        self.text.items.extend_from_slice(text.as_bytes());
    }

    /// Adds a ready-made feature, whose name is `parts` joined, to the record being built.
    #[inline]
    pub fn add_feature(&mut self, parts: &[&str]) {
        parts.iter().for_each(|part| self.add_text(part));
        self.add_text("\n");
    }

    /// Lets `write` append UTF-8 names with newlines after them, and takes them back if it fails.
    #[inline]
    pub fn try_add_features(&mut self, write: impl FnOnce(&mut Vec<u8>) -> bool) -> bool {
        let len = self.text.items.len();
        let written = write(&mut self.text.items);
        if !written {
            self.text.items.truncate(len);
        }
        written
    }

    /// Makes room for the features of packed records.
    pub fn given_features(&mut self, groups: usize) -> &mut GivenFeatures {
        self.given.ids.resize_with(groups, Lists::default);
        &mut self.given
    }

    pub fn given(&self) -> Option<&GivenFeatures> {
        (!self.given.ids.is_empty()).then_some(&self.given)
    }

    /// Adds a label to the record being built.
    #[inline]
    pub fn add_label(&mut self, label: &str) {
        self.labels.push(label);
    }

    /// Notes that the labels of the record being built came as a list, which may be empty.
    pub fn mark_label_list(&mut self) {
        self.labels.mark_list();
    }

    /// Gives the record being built a weight, if it is one that counts can hold.
    pub fn set_weight(&mut self, weight: f64) -> Result<(), Fault> {
        if !(0.0..=HEAVIEST_WEIGHT).contains(&weight) {
            return Err(Fault::Malformed(format!(
                "the weight {weight} is not from 0 to {HEAVIEST_WEIGHT} (scale the weights so that the usual one is 1)"
            )));
        }
        if weight != 1.0 {
            self.weights.resize(self.len(), 1.0);
            self.weights.push(weight);
        }
        Ok(())
    }

    /// The same for a weight as it is written.
    pub fn parse_weight(&mut self, text: &str) -> Result<(), Fault> {
        let not_a_number =
            |_| Fault::Malformed(format!("the weight {} is not a number", excerpt(text)));
        self.set_weight(text.trim().parse().map_err(not_a_number)?)
    }

    /// Multiplies the weights, and brings them within what counts can hold.
    pub fn scale_weights(&mut self, scale: f64) {
        if scale != 1.0 {
            self.weights.resize(self.len(), 1.0);
        }
        for weight in self.weights.iter_mut().filter(|weight| **weight > 0.0) {
            *weight = (*weight * scale).clamp(LIGHTEST_WEIGHT, HEAVIEST_WEIGHT);
        }
    }

    /// How many records one counts as.
    #[inline]
    pub fn weight(&self, record: usize) -> f64 {
        self.weights.get(record).copied().unwrap_or(1.0)
    }

    /// The weights of the first so many records. Any later ones weigh 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Ends the record being built. `raw` is its part of the source, if it has one.
    #[inline]
    pub fn end_record(&mut self, line: u32, raw: &[u8]) {
        self.text.items.push(b'\n');
        self.text.close();
        self.labels.close();
        self.lines.push(line);
        let start = self.offset_of(raw);
        self.spans.push(start..start + raw.len());
    }

    fn offset_of(&self, raw: &[u8]) -> usize {
        raw.first().and_then(|first| self.source.element_offset(first)).unwrap_or(0)
    }

    /// Ends the record being built as a bad one.
    pub fn end_bad_record(&mut self, line: u32, raw: &[u8], fault: Fault) {
        self.discard_open_record();
        self.faults.push((self.len(), fault));
        self.end_record(line, raw);
    }

    /// Fills an empty batch with a record without labels for each line of `text`, which ends with a
    /// newline, and returns how many there are. `is_plain` must confirm that it is valid UTF-8.
    pub fn add_lines(
        &mut self,
        text: &[u8],
        first_line: u32,
        is_plain: impl FnOnce(LineFlags) -> bool,
    ) -> Option<u32> {
        let (offset, ends) = (self.offset_of(text), &mut self.text.ends);
        self.text_in_source = Some(offset);
        if !is_plain(dispatch!(SimdLevel::current().level, simd => find_lines(simd, text, ends))) {
            self.text_in_source = None;
            self.truncate(0);
            return None;
        }
        self.spans.extend(ranges(ends).map(|line| offset + line.start..offset + line.end));
        self.labels.resize(self.len());
        self.lines.extend(first_line..first_line + self.len() as u32);
        Some(self.len() as u32)
    }

    /// Adds a copy of another batch's record, less its source.
    pub fn copy_record(&mut self, from: &Self, record: usize) {
        self.text.items.extend_from_slice(from.text_of(record));
        from.labels(record).for_each(|label| self.add_label(label));
        for (name, probability) in from.soft_labels.of(record) {
            self.soft_labels.push(self.len(), name, probability);
        }
        self.set_weight(from.weight(record)).expect("it was checked when it was read");
        match from.faults.binary_search_by_key(&record, |&(bad, _)| bad) {
            Ok(at) => self.end_bad_record(0, &[], from.faults[at].1.clone()),
            Err(_) => self.end_record(0, &[]),
        }
    }

    /// Gives a fault to each record whose label is not one number.
    pub fn require_targets(&mut self) {
        for record in 0..self.len() {
            self.faults.extend(self.target(record).err().map(|fault| (record, fault)));
        }
        self.faults.sort_by_key(|&(record, _)| record);
    }

    /// Whether a record has neither text nor features.
    pub fn is_blank(&self, record: usize) -> bool {
        let text = self.text_of(record).trim_ascii_start();
        !text.first().is_some_and(u8::is_ascii_graphic)
            && String::from_utf8_lossy(text).chars().all(crate::record::is_space)
            && self.given.ids.iter().all(|group| group.get(record).is_empty())
    }

    /// The text of all records.
    pub fn text(&self) -> &[u8] {
        let len = self.text.ends.last().map_or(0, |&end| end as usize);
        self.text_in_source.map_or(&self.text.items, |start| &self.source[start..start + len])
    }

    /// One record's text.
    pub fn text_of(&self, record: usize) -> &[u8] {
        self.text()[range_of(&self.text.ends, record)].split_last().map_or(&[], |(_, text)| text)
    }

    /// One record as it was written, with its line end.
    pub fn raw(&self, record: usize) -> &[u8] {
        &self.source[self.spans[record].clone()]
    }

    /// Where each record's text ends.
    pub fn text_ends(&self) -> &[u32] {
        &self.text.ends
    }

    /// A record's labels as written, repeats included.
    pub fn labels(&self, record: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.labels.of(record)
    }

    pub fn has_label_list(&self, record: usize) -> bool {
        self.labels.is_list(record)
    }

    /// Replaces each good record's labels by those that `settle` pushes, or makes it a bad record.
    pub fn relabel(
        &mut self,
        mut settle: impl FnMut(&Self, usize, &mut RecordLabels) -> Result<(), Fault>,
    ) {
        let (mut labels, mut faults) = (std::mem::take(&mut self.new_labels), Vec::new());
        labels.resize(0);
        for record in 0..self.len() {
            if !self.is_bad(record)
                && let Err(fault) = settle(self, record, &mut labels)
            {
                labels.resize(record);
                faults.push((record, fault));
            }
            labels.close();
        }
        self.new_labels = std::mem::replace(&mut self.labels, labels);
        self.faults.append(&mut faults);
        self.faults.sort_by_key(|&(record, _)| record);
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
