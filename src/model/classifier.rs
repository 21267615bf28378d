//! Classifying from text, for a whole batch or for one record.

use super::scorer::Scorer;
use super::scores::Scores;
use crate::features::{Extractor, Instance};
use crate::model::Model;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;
use crate::{Error, FeatureSettings, Result};

/// A model and reusable scratch. Make one for each thread, and keep it.
pub struct Classifier<'m> {
    pub(super) extractor: Extractor,
    pub(super) scorer: Scorer<'m>,
    single: Batch,
}

impl Model {
    /// A classifier for this model.
    pub fn classifier(&self) -> Classifier<'_> {
        Classifier::with_simd(self, SimdLevel::current())
    }
}

impl<'m> Classifier<'m> {
    /// A classifier that uses the given vector instructions.
    #[doc(hidden)]
    pub fn with_simd(model: &'m Model, simd: SimdLevel) -> Self {
        let extractor = Extractor::new(model.settings(), simd);
        Self { extractor, scorer: Scorer::new(model, simd), single: Batch::default() }
    }

    fn extract(&mut self, text: &str) -> Result<()> {
        self.single.hold(text)?;
        self.extractor.extract(&self.single);
        Ok(())
    }

    /// Scores one record. All of `text` is text: newlines and `__label__` are not special.
    /// For a model of columns or sparse ids, each line of it names one feature: `3=red`, or `17`.
    pub fn classify(&mut self, text: &str) -> Result<Scores<'_>> {
        self.extract(text)?;
        self.scorer.load_keys(self.extractor.groups().iter());
        Ok(self.scorer.first(Some(&self.single)))
    }

    /// The features of `text` that the model knows.
    /// A fastText model counts repeats, which a set cannot hold, and so has no instances.
    pub fn instance(&mut self, text: &str) -> Result<Instance> {
        if self.scorer.model.settings() == FeatureSettings::WHOLE_TEXT {
            return Err(Error::Options("a fastText model takes text, and not instances".into()));
        }
        self.extract(text)?;
        Ok(self.scorer.instance(self.extractor.groups(), 0))
    }

    /// Scores an instance of this model. Bits that are not its features are ignored.
    pub fn score(&mut self, instance: &Instance) -> Scores<'_> {
        self.scorer.load_instance(instance);
        self.scorer.first(None)
    }

    /// Calls `each` with the number and the scores of every record, in order.
    #[inline]
    pub(crate) fn classify_batch(&mut self, batch: &Batch, each: impl FnMut(usize, &Scores)) {
        self.scorer.score_batch(
            (batch.len(), Some(batch)),
            self.extractor.extract(batch).iter(),
            each,
        );
    }
}
