//! Explains every record of a stream.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Labels, Streams};
use crate::record::Batch;
use crate::{Classifier, Explanation, Input, Model, Output, Result};

/// How explanations are written.
#[derive(Clone, Copy, Debug)]
pub enum ExplainStyle {
    /// A paragraph for each record, with at most this many features for the label and against it.
    Text(usize),
    /// A JSON line for each record, with every feature; `null` for a bad record.
    Json,
}

struct Explain<'m, T> {
    model: &'m Model,
    /// How many features are wanted on each side.
    most: usize,
    /// Adds a record's explanation, which a bad one lacks, to a chunk's output.
    add: &'m (dyn Fn(&mut Vec<T>, Option<Explanation>) + Sync),
}

impl<'m, T: Send + 'static> Task for Explain<'m, T> {
    type Worker = Classifier<'m>;
    type Output = Vec<T>;

    fn models(&self) -> Vec<&Model> {
        vec![self.model]
    }

    fn worker(&self) -> Classifier<'m> {
        self.model.classifier()
    }

    fn batch(
        &self,
        classifier: &mut Classifier<'m>,
        batch: &Batch,
        out: &mut Vec<T>,
    ) -> Result<()> {
        classifier.explain_batch(batch, self.most, |record, explanation| {
            let explanation = explanation.in_units_of(self.model.target());
            (self.add)(out, (!batch.is_bad(record)).then_some(explanation));
        });
        Ok(())
    }
}

impl<T: Send + 'static> Explain<'_, T> {
    fn run(
        self,
        inputs: &[Input],
        options: &RunOptions,
        consume: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<Summary> {
        self.model.check_explainable()?;
        let streams =
            Streams::open(inputs, options.reading(Labels::Optional, Some(self.model.settings())))?;
        Ok(run(&self, streams, options, consume)?.0)
    }
}

impl Model {
    /// Writes why each record of `inputs` gets its label, in order, and finishes `output`.
    pub fn explain(
        &self,
        inputs: &[Input],
        mut output: Output,
        style: ExplainStyle,
        options: &RunOptions,
    ) -> Result<Summary> {
        let write = |out: &mut Vec<u8>, explanation: Option<Explanation>| {
            match style {
                ExplainStyle::Json => serde_json::to_writer(&mut *out, &explanation)
                    .expect("writing to memory cannot fail"),
                ExplainStyle::Text(most) => out.extend(
                    explanation.map_or("(a bad record)\n".into(), |it| it.to_text(most)).bytes(),
                ),
            }
            out.push(b'\n');
        };
        let most = if let ExplainStyle::Text(most) = style { most } else { usize::MAX };
        let summary = Explain { model: self, most, add: &write }
            .run(inputs, options, |text| output.push(text))?;
        output.finish()?;
        Ok(summary)
    }

    /// Why each record of `inputs` gets its label. A bad record has no explanation.
    pub fn explanations(
        &self,
        inputs: &[Input],
        options: &RunOptions,
    ) -> Result<(Vec<Option<Explanation>>, Summary)> {
        let mut all = Vec::new();
        let summary = Explain { model: self, most: usize::MAX, add: &Vec::push }.run(
            inputs,
            options,
            |more| {
                all.extend(more);
                Ok(())
            },
        )?;
        Ok((all, summary))
    }
}
