//! A look at the first records of labelled input, for what no single record can tell: how labels
//! are written, whether the folders are the labels, and what the usual weight is.

use super::labels::{LabelRules, Style, folders};
use super::options::{Labels, Reading};
use super::stream::{Chunk, Opened, Records, Stream};
use crate::record::{Batch, LIGHTEST_WEIGHT, MAX_RECORD_BYTES};
use crate::{Error, Input, Result};

/// The most records that are looked at, and the most text.
const RECORDS: u64 = 1000;
const TEXT_BYTES: usize = 4 << 20;
/// The first record nearly always settles everything.
const BATCH_BYTES: usize = 4 << 10;
/// Weights whose mean is below this are on another scale than records are.
const SMALL_WEIGHT: f64 = 0.01;

/// The records that weigh anything, and what they weigh.
#[derive(Clone, Copy, Default)]
struct Weights {
    records: u64,
    sum: f64,
}

impl Weights {
    fn add(&mut self, batch: &Batch, record: usize) {
        if batch.weight(record) > 0.0 && !batch.is_bad(record) && !batch.is_blank(record) {
            self.records += 1;
            self.sum += batch.weight(record);
        }
    }

    fn are_small(self) -> bool {
        self.records > 1 && (self.sum < 1.01 || self.sum < SMALL_WEIGHT * self.records as f64)
    }
}

/// What a stream's first records showed.
#[derive(Default)]
pub struct Preview {
    records: u64,
    text_bytes: usize,
    style: Option<Style>,
    is_style_sure: bool,
    has_labels: bool,
    weights: Weights,
}

impl Preview {
    fn is_done(&self) -> bool {
        let Weights { records, sum } = self.weights;
        let are_usual = records == 1 && sum >= 1.0 || sum > SMALL_WEIGHT * RECORDS as f64;
        self.is_style_sure && are_usual || self.records >= RECORDS || self.text_bytes >= TEXT_BYTES
    }

    fn add(&mut self, batch: &Batch, record: usize) {
        self.records += 1;
        self.text_bytes += batch.text_of(record).len();
        self.weights.add(batch, record);
        self.has_labels |= batch.has_label_list(record) || batch.labels(record).len() > 0;
        if let Some((style, is_sure)) = Style::of(batch, record).filter(|_| !self.is_style_sure) {
            (self.style, self.is_style_sure) = (Some(style), is_sure);
        }
    }

    /// Looks at a stream's first records, which are then read again, and sets its rules for labels.
    /// What is wrong with them is reported when their turn comes.
    pub fn of(stream: &mut Stream, reading: &Reading) -> Self {
        let mut preview = Self::default();
        let Stream::Records { origin, parser, parts } = stream else {
            return Self { records: 1, has_labels: true, ..preview };
        };
        let (mut taken, mut batch, mut bytes) = (Vec::new(), Batch::default(), 0);
        while !preview.is_done()
            && bytes < MAX_RECORD_BYTES as u64
            && let Some(next) = parts.next()
        {
            let Ok(parts) = next else {
                taken.push(next);
                break;
            };
            let records = Records { origin: origin.clone(), parser: parser.clone(), parts };
            let passed = records.for_each_batch(&mut batch, BATCH_BYTES, |batch| {
                for record in 0..batch.len() {
                    if !preview.is_done() {
                        preview.add(batch, record);
                    }
                }
                Ok(!preview.is_done())
            });
            taken.push(Ok(records.parts));
            bytes = passed.map_or(u64::MAX, |(_, more)| bytes + more);
        }
        let rest = std::mem::replace(parts, Box::new(std::iter::empty()));
        *parts = Box::new(taken.into_iter().chain(rest.fuse()));
        let style = preview.style.or(preview.has_labels.then_some(Style::Lists));
        origin.label_rules.get_or_init(|| LabelRules::new(style, reading));
        preview
    }
}

/// The folders that are the labels of `inputs`, where the records have none of their own.
pub fn label_folders(inputs: &[Input], reading: &Reading) -> Option<Vec<String>> {
    let options = &reading.options;
    let is_open = options.label_field.is_none()
        && options.label_folders.is_empty()
        && !options.negatives
        && !options.has_targets;
    let classes =
        (reading.labels == Labels::Required && is_open).then(|| folders::classes(inputs))??;
    let optional = Reading { labels: Labels::Optional, threads: 1, ..reading.clone() };
    for files in classes.values() {
        for file in files {
            // A pipe can be read only once.
            file.stored_len().ok()??;
            let preview = Opened::new(file, &optional, Default::default()).ok()?.preview;
            let has_field = folders::Folders::of(file, options).label_field(options).is_some();
            if preview.has_labels || has_field {
                return None;
            }
            if preview.records > 0 {
                break;
            }
        }
    }
    Some(classes.into_keys().collect())
}

/// What to multiply weights by, so that their mean is 1 if they are shares that add up to 1 or are
/// all tiny. Counts are in units of records, and smoothing would swamp such weights.
///
/// That takes a pass of its own over files. A pipe goes by its first records.
pub fn weight_scale(
    inputs: &[Input],
    first: &Preview,
    are_files: bool,
    reading: &Reading,
) -> Result<f64> {
    let (mut weights, mut batch) = (first.weights, Batch::default());
    if !weights.are_small() {
        return Ok(1.0);
    }
    if are_files {
        weights = Weights::default();
        for input in inputs {
            for chunk in Stream::open(input, reading, Default::default())?.chunks() {
                // Counts hold weights that were settled when they were made.
                let Chunk::Records(records) = chunk? else { return Ok(1.0) };
                records.for_each_batch(&mut batch, 128 << 10, |batch| {
                    (0..batch.len()).for_each(|record| weights.add(batch, record));
                    Ok(true)
                })?;
            }
        }
    }
    let mean = weights.sum / weights.records as f64;
    // Shards that were scaled one by one would lose their weights relative to each other.
    match reading.is_shard && (weights.sum - 1.0).abs() > 0.01 {
        false if weights.are_small() => Ok(1.0 / mean),
        true if mean < LIGHTEST_WEIGHT => Err(Error::Data(format!(
            "the weights are {mean:.1e} on average, which is too little to count. Multiply those of all shards \
             by one number, so that the usual weight is near 1"
        ))),
        _ => Ok(1.0),
    }
}
