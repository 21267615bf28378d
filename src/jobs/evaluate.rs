//! Measuring a model on labelled records.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::eval::{Meter, Metrics};
use crate::input::{Labels, Streams};
use crate::record::Batch;
use crate::{Classifier, Error, Input, Model, Result};

struct Evaluate<'m>(&'m Model);

impl<'m> Task for Evaluate<'m> {
    type Worker = (Classifier<'m>, Meter<'m>);
    type Output = ();
    const CHUNKS_AHEAD: usize = 1024;

    fn models(&self) -> Vec<&Model> {
        vec![self.0]
    }

    fn worker(&self) -> Self::Worker {
        (self.0.classifier(), Meter::new(self.0))
    }

    fn batch(
        &self,
        (classifier, meter): &mut Self::Worker,
        batch: &Batch,
        (): &mut (),
    ) -> Result<()> {
        classifier.classify_batch(batch, |record, scores| meter.add(batch, record, scores));
        meter.check_limits()
    }
}

impl Model {
    /// Compares the model's answers with the labels of `inputs`.
    pub fn evaluate(&self, inputs: &[Input], options: &RunOptions) -> Result<(Metrics, Summary)> {
        let streams =
            Streams::open(inputs, options.reading(Labels::Required, Some(self.settings())))?;
        let (summary, workers) = run(&Evaluate(self), streams, options, Ok)?;
        let meter = workers.into_iter().fold(Meter::new(self), |all, (_, meter)| all.plus(meter));
        let metrics = meter.metrics();
        if metrics.records == 0 {
            return Err(Error::Data(
                "there is nothing to evaluate: the input has no labelled record".into(),
            ));
        }
        Ok((metrics, Summary { unknown: meter.unknown, ..summary }))
    }
}
