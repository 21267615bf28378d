//! Bulk classification for callers who want values, and not bytes.

use super::options::{RunOptions, Summary};
use super::run::{Task, run};
use crate::input::{Batch, Labels, Streams};
use crate::{Classifier, Explanation, Input, Model, Result, Scores};

/// Gathers what is wanted of a run of records. Runs are shared among threads.
pub trait Collector: Sync {
    /// What a run gives.
    type Run: Default + Send + 'static;

    /// Adds a record's scores by `model`, which a bad record lacks.
    fn add(&self, run: &mut Self::Run, model: &Model, scores: Option<&Scores>);
}

struct Collect<'m, C>(&'m Model, &'m C);

impl<'m, C: Collector> Task for Collect<'m, C> {
    type Worker = Classifier<'m>;
    type Output = C::Run;
    const CHUNKS_AHEAD: usize = 1024;

    fn worker(&self) -> Classifier<'m> {
        self.0.classifier()
    }

    fn batch(
        &self,
        classifier: &mut Classifier<'m>,
        batch: &Batch,
        run: &mut C::Run,
    ) -> Result<()> {
        classifier.classify_batch(batch, |record, scores| {
            self.1.add(run, self.0, (!batch.is_bad(record)).then_some(scores));
        });
        Ok(())
    }
}

struct Explanations<'m>(&'m Model);

impl<'m> Task for Explanations<'m> {
    type Worker = Classifier<'m>;
    type Output = Vec<Option<Explanation>>;

    fn worker(&self) -> Classifier<'m> {
        self.0.classifier()
    }

    fn batch(
        &self,
        classifier: &mut Classifier<'m>,
        batch: &Batch,
        all: &mut Self::Output,
    ) -> Result<()> {
        classifier.explain_batch(batch, |record, explanation| {
            all.push((!batch.is_bad(record)).then_some(explanation));
        });
        Ok(())
    }
}

impl Model {
    fn outputs<T: Task>(
        &self,
        task: &T,
        labels: Labels,
        inputs: &[Input],
        options: &RunOptions,
    ) -> Result<(Vec<T::Output>, Summary)> {
        let streams = Streams::open(inputs, options.reading(labels, Some(self.settings())))?;
        let mut outputs = Vec::new();
        let (summary, _) = run(task, streams, options, |output| {
            outputs.push(output);
            Ok(())
        })?;
        Ok((outputs, summary))
    }

    /// Scores each record of `inputs`, and returns what `collector` made of them, in order.
    pub fn collect<C: Collector>(
        &self,
        inputs: &[Input],
        collector: &C,
        options: &RunOptions,
    ) -> Result<(Vec<C::Run>, Summary)> {
        self.outputs(&Collect(self, collector), Labels::Ignored, inputs, options)
    }

    /// Why each record of `inputs` gets its label. A bad record has no explanation.
    pub fn explanations(
        &self,
        inputs: &[Input],
        options: &RunOptions,
    ) -> Result<(Vec<Option<Explanation>>, Summary)> {
        self.check_explainable()?;
        let (runs, summary) =
            self.outputs(&Explanations(self), Labels::Optional, inputs, options)?;
        Ok((runs.into_iter().flatten().collect(), summary))
    }
}
