//! Bulk classification.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Labels, Streams};
use crate::output::LineWriter;
use crate::record::Batch;
use crate::{Classifier, Input, Model, Output, PredictOptions, Result};

struct Predict<'m> {
    model: &'m Model,
    lines: LineWriter<'m>,
}

impl<'m> Task for Predict<'m> {
    type Worker = (Classifier<'m>, Vec<usize>);
    /// The lines, and how many records had no known feature.
    type Output = (Vec<u8>, u64);
    const CHUNKS_AHEAD: usize = 256;

    fn worker(&self) -> Self::Worker {
        (self.model.classifier(), Vec::new())
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        output: &mut Self::Output,
    ) -> Result<()> {
        let ((classifier, classes), (out, unknown)) = (worker, output);
        classifier.classify_batch(batch, |record, scores| {
            if batch.is_bad(record) {
                out.push(b'\n');
            } else {
                *unknown += u64::from(!scores.is_known());
                self.lines.push(scores, classes, out);
            }
        });
        Ok(())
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
        let task = Predict { model: self, lines: LineWriter::new(self, *what)? };
        let streams =
            Streams::open(inputs, options.reading(Labels::Ignored, Some(self.settings())))?;
        output.use_threads(options.thread_count());
        let mut unknown = 0;
        let (summary, _) = run(&task, streams, options, |(lines, more_unknown)| {
            unknown += more_unknown;
            output.push(lines)
        })?;
        output.finish()?;
        Ok(Summary { unknown, ..summary })
    }
}
