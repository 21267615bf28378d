//! Bulk classification.

use std::io;

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Labels, Streams};
use crate::output::LineWriter;
use crate::record::Batch;
use crate::spill::Budget;
use crate::spill::file::{Extent, failure};
use crate::{Classifier, Input, Model, Output, PredictOptions, Result};

/// A chunk's lines beyond this wait on disk. Only a block of a packed stream, which cannot be cut
/// up, has so many.
const HELD_BYTES: usize = 16 << 20;

/// What one chunk gives.
#[derive(Default)]
struct Lines {
    spilled: Vec<Extent>,
    bytes: Vec<u8>,
    /// How many records had no known feature.
    unknown: u64,
}

struct Predict<'m> {
    model: &'m Model,
    lines: LineWriter<'m>,
    /// For its temporary file.
    budget: Budget,
}

impl Predict<'_> {
    #[cold]
    fn spill(&self, lines: &mut Lines) -> io::Result<()> {
        let bytes = std::mem::take(&mut lines.bytes);
        self.budget.file()?.append([&bytes[..]]).map(|extent| lines.spilled.push(extent))
    }
}

impl<'m> Task for Predict<'m> {
    type Worker = (Classifier<'m>, Vec<usize>);
    type Output = Lines;
    const CHUNKS_AHEAD: usize = 256;

    fn worker(&self) -> Self::Worker {
        (self.model.classifier(), Vec::new())
    }

    fn models(&self) -> Vec<&Model> {
        vec![self.model]
    }

    fn bytes_per_record(&self) -> usize {
        self.lines.line_bytes()
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        output: &mut Self::Output,
    ) -> Result<()> {
        let ((classifier, classes), mut outcome) = (worker, Ok(()));
        classifier.classify_batch(batch, |record, scores| {
            if batch.is_bad(record) {
                output.bytes.push(b'\n');
            } else {
                output.unknown += u64::from(!scores.is_known());
                self.lines.push(scores, classes, &mut output.bytes);
            }
            if output.bytes.len() > HELD_BYTES
                && let Err(error) = self.spill(output)
            {
                outcome = Err(failure(error));
            }
        });
        outcome
    }
}

impl Model {
    /// Writes a line of labels for each record of `inputs`, in order, and finishes `output`.
    pub fn predict(
        &self,
        inputs: &[Input],
        mut output: Output,
        what: &PredictOptions,
        options: &RunOptions,
    ) -> Result<Summary> {
        let (lines, budget) = (LineWriter::new(self, *what)?, Budget::new(Some(0)));
        let task = Predict { model: self, lines, budget };
        let mut reading = options.reading(Labels::Ignored, Some(self.settings()));
        reading.is_text_only = true;
        let streams = Streams::open(inputs, reading)?;
        output.use_threads(options.thread_count());
        let mut unknown = 0;
        let (summary, _) = run(&task, streams, options, |lines| {
            unknown += lines.unknown;
            for extent in lines.spilled {
                output.push(extent.read().map_err(failure)?)?;
            }
            output.push(lines.bytes)
        })?;
        output.finish()?;
        Ok(Summary { unknown, ..summary })
    }
}
