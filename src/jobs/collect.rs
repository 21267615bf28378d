//! Bulk classification for callers who want values, and not bytes.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Labels, Streams};
use crate::record::Batch;
use crate::{Classifier, Input, Model, Result, Scores};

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

    fn models(&self) -> Vec<&Model> {
        vec![self.0]
    }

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

impl Model {
    /// Scores each record of `inputs`, and returns what `collector` made of them, in order.
    pub fn collect<C: Collector>(
        &self,
        inputs: &[Input],
        collector: &C,
        options: &RunOptions,
    ) -> Result<(Vec<C::Run>, Summary)> {
        let mut reading = options.reading(Labels::Ignored, Some(self.settings()));
        reading.is_text_only = true;
        let streams = Streams::open(inputs, reading)?;
        let mut runs = Vec::new();
        let (summary, _) = run(&Collect(self, collector), streams, options, |one| {
            runs.push(one);
            Ok(())
        })?;
        Ok((runs, summary))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::{Column, Columns, Error, TrainOptions};

    struct Best;

    impl Collector for Best {
        type Run = Vec<(usize, f64)>;

        fn add(&self, run: &mut Self::Run, _: &Model, scores: Option<&Scores>) {
            run.extend(scores.map(|scores| (scores.best(), scores.score(scores.best()))));
        }
    }

    fn model() -> Model {
        let records =
            Columns::text(vec!["a b\nc", "c d e", "e é"]).with_labels(vec!["x", "y", "z"]);
        let (what, options) = (TrainOptions::default(), RunOptions::default());
        crate::train(&[Input::Columns(records)], &what, &options).unwrap().model
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24,
            rng_seed: proptest::test_runner::RngSeed::Fixed(8),
            ..Default::default()
        })]

        #[test]
        fn pieces_on_any_threads_score_as_single_texts_do(
            pieces in prop::collection::vec(prop::collection::vec("[a-fé \n]{0,90}", 0..40), 0..5),
            threads in 1..4usize,
        ) {
            let (model, mut expected) = (model(), Vec::new());
            for text in pieces.iter().flatten() {
                Best.add(&mut expected, &model, Some(&model.classifier().classify(text)?));
            }
            let pieces = pieces.into_iter().map(|piece| Arc::new(piece) as Arc<dyn Column>);
            let inputs = [Input::Columns(Columns::text_in_pieces(pieces.collect()))];
            let options = RunOptions { threads: threads.try_into().ok(), ..Default::default() };
            prop_assert_eq!(model.collect(&inputs, &Best, &options)?.0.concat(), expected);
        }
    }

    #[test]
    fn a_raised_interrupt_fails_the_run() {
        let options = RunOptions::default();
        options.interrupt.raise();
        let outcome = model().collect(&[Input::bytes("a\n")], &Best, &options);
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }
}
