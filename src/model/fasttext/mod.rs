//! The engine that runs fastText's classifiers, with fastText's own tokens and arithmetic.
//!
//! Every token, character n-gram and word n-gram of a record has a row of the input matrix. The mean
//! of those rows, times the output matrix, gives the scores. `import` reads a `.bin` or `.ftz` into
//! the sections that this engine uses where they lie.

mod buffers;
mod cache;
mod dictionary;
mod explain;
mod file;
mod hash;
mod hidden;
mod import;
mod loss;
mod matmul;
mod rows;
mod settings;
mod subwords;
mod tokens;

use std::ops::Range;

use bytes::Bytes;
use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use self::buffers::{Buffers, Pool};
use self::dictionary::{Buckets, LABEL, UNKNOWN, Words};
pub use self::file::MAGIC;
use self::hidden::Hidden;
pub use self::import::import;
use self::loss::Loss;
use self::matmul::Stripes;
use self::rows::{LINE, Rows, width_for};
pub use self::settings::{FastTextLoss, FastTextSettings};
use super::classes::Classes;
use super::describe::{Description, GroupDescription};
use super::engine::{Engine, Predictions, Records, Scratch, Terms, best_of};
use crate::container::{Array, Sections, require};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{range_of, scratch};

/// Holds the `Layout`.
const SECTION: &str = "fasttext";

/// A run of records has about this many floats of sums and scores.
const RUN_FLOATS: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Layout {
    settings: FastTextSettings,
    words: u32,
    /// Whether the output matrix has been multiplied into the rows.
    is_folded: bool,
    /// What a stored 1 stands for.
    step: f32,
}

pub struct FastText {
    settings: FastTextSettings,
    labels: usize,
    loss: Loss,
    words: Words,
    buckets: Buckets,
    /// How many rows the words have, and the buckets.
    row_counts: [u32; 2],
    /// Whether the token that ends every text has a row.
    knows_end: bool,
    rows: Rows,
    width: usize,
    step: f32,
    /// Empty if it has been folded into the rows.
    output: Array<f32>,
    names: Bytes,
    pool: Pool,
}

impl FastText {
    pub fn open(sections: &Sections, classes: &Classes) -> Result<Self, String> {
        let Layout { settings, words: word_count, is_folded, step } =
            serde_json::from_slice(sections.get(SECTION)?).map_err(|error| error.to_string())?;
        settings.check()?;
        require(word_count <= i32::MAX as u32, "it has too many words")?;
        let (labels, loss) = (classes.labels.len(), Loss::new(settings.loss, &classes.labels));
        require(classes.link == loss.link(), "its link does not fit its loss")?;
        let (outputs, output) = (loss.outputs(labels), Array::new(sections, "output")?);
        let weights = if is_folded { 0 } else { outputs.next_multiple_of(LINE) * settings.dim };
        require(output.len() == weights, "its output matrix does not fit its labels")?;
        let width = width_for(if is_folded { outputs } else { settings.dim });
        require(width <= width_for(settings.dim), "its rows are too wide")?;

        let words = Words::open(sections, word_count)?;
        let knows_end = !matches!(words.table().find(hash::key(tokens::END)), UNKNOWN | LABEL);
        let (buckets, bucket_rows) = Buckets::open(sections, settings.bucket, word_count)?;
        let rows = Rows::open(sections, word_count as usize + bucket_rows as usize, width)?;
        let (names, row_counts) = (sections.get("names")?.clone(), [word_count, bucket_rows]);
        require(names.last().is_none_or(|&last| last == b'\n'), "its names are cut short")?;
        Ok(Self {
            settings,
            labels,
            loss,
            words,
            buckets,
            row_counts,
            knows_end,
            rows,
            width,
            step,
            output,
            names,
            pool: Pool::default(),
        })
    }

    fn output_matrix(&self) -> Option<Stripes<'_>> {
        (!self.output.is_empty()).then(|| Stripes { weights: &self.output, dim: self.settings.dim })
    }

    /// Turns the records' sums into means, and returns their outputs.
    fn outputs<'a>(
        &self,
        simd: SimdLevel,
        hidden: &'a mut Hidden,
        products: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        for (sum, &count) in hidden.sums.chunks_mut(self.width).zip(&hidden.counts) {
            let share = self.step / count.max(1) as f32;
            sum.iter_mut().for_each(|value| *value *= share);
        }
        let Some(matrix) = self.output_matrix() else { return &hidden.sums };
        let products = scratch(products, hidden.counts.len() * matrix.outputs());
        matrix.multiply(simd, &hidden.sums, self.width, products);
        products
    }

    /// The logits of a record, with padding to whole vectors.
    fn logit_count(&self) -> usize {
        if self.labels < 8 { self.labels } else { self.labels.next_multiple_of(8) }
    }

    /// Scores a run of the records of a text, given where each ends.
    fn predict(
        &self,
        simd: SimdLevel,
        text: (&[u8], &[u32]),
        run: Range<usize>,
        Buffers { hidden, products, tree }: &mut Buffers,
        out: &mut Predictions,
    ) {
        hidden.add_up(simd, self, text, run.clone());
        out.known
            .iter_mut()
            .zip(&hidden.counts)
            .for_each(|(known, &count)| *known = count.min(u32::MAX.into()) as u32);
        out.width = self.logit_count();
        let (outputs, logits) =
            (self.outputs(simd, hidden, products), scratch(&mut out.logits, run.len() * out.width));
        let records = outputs.chunks(outputs.len() / run.len()).zip(logits.chunks_mut(out.width));
        dispatch!(simd.level, simd => {
            for ((outputs, logits), best) in records.zip(&mut out.best) {
                self.loss.logits(outputs, tree, &mut logits[..self.labels]);
                logits[self.labels..].fill(f32::NEG_INFINITY);
                *best = best_of(simd, logits) as u32;
            }
        });
    }
}

impl Engine for FastText {
    fn run_len(&self) -> usize {
        (RUN_FLOATS / (self.width + self.labels)).clamp(16, 1024)
    }

    fn score(
        &self,
        records: Records,
        run: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Predictions,
    ) {
        match records.text {
            Some(batch) => self.predict(
                records.simd,
                (batch.text(), batch.text_ends()),
                run,
                self.pool.lend(scratch),
                out,
            ),
            None => {
                out.width = self.logit_count();
                out.logits = vec![0.0; run.len() * out.width];
            }
        }
    }

    fn explain(
        &self,
        records: Records,
        record: usize,
        class: usize,
        scratch: &mut Scratch,
    ) -> Option<Terms> {
        let batch = records.text?;
        Some(self.terms(
            records.simd,
            &batch.text()[range_of(batch.text_ends(), record)],
            class,
            self.pool.lend(scratch),
        ))
    }

    fn strongest_features(&self, most: usize) -> Option<Vec<Vec<String>>> {
        Some(self.strongest_words(most))
    }

    fn describe(&self, description: &mut Description) {
        for (name, rows) in ["words", "n-gram buckets"].into_iter().zip(self.row_counts) {
            let rows = rows as usize;
            description.groups.push(GroupDescription {
                name: name.into(),
                features: rows,
                rows,
                min_count: 0,
            });
            description.features += rows;
        }
        description.fasttext = Some(self.settings);
    }
}
