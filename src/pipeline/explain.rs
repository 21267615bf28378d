//! Explains every record of a stream.

use super::options::{RunOptions, Summary};
use super::run::{Task, run};
use crate::input::{Batch, Labels, Streams};
use crate::{Classifier, Input, Model, Output, Result};

/// How explanations are written.
#[derive(Clone, Copy, Debug)]
pub enum ExplainStyle {
    /// A paragraph for each record, with at most this many features for the label and against it.
    Text(usize),
    /// A JSON line for each record, with every feature; `null` for a bad record.
    Json,
}

struct Explain<'m>(&'m Model, ExplainStyle);

impl<'m> Task for Explain<'m> {
    type Worker = Classifier<'m>;
    type Output = Vec<u8>;

    fn worker(&self) -> Classifier<'m> {
        self.0.classifier()
    }

    fn batch(
        &self,
        classifier: &mut Classifier<'m>,
        batch: &Batch,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        classifier.explain_batch(batch, |record, explanation| {
            let explanation = (!batch.is_bad(record)).then_some(explanation);
            match self.1 {
                ExplainStyle::Json => serde_json::to_writer(&mut *out, &explanation)
                    .expect("writing to memory cannot fail"),
                ExplainStyle::Text(most) => out.extend(
                    explanation.map_or("(a bad record)\n".into(), |it| it.to_text(most)).bytes(),
                ),
            }
            out.push(b'\n');
        });
        Ok(())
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
        self.check_explainable()?;
        let streams =
            Streams::open(inputs, options.reading(Labels::Optional, Some(self.settings())))?;
        let (summary, _) = run(&Explain(self, style), streams, options, |text| output.push(text))?;
        output.finish()?;
        Ok(summary)
    }
}
