//! Classifying from text, for a whole batch or for one record.

use super::coverage::Doubt;
use super::scores::Scores;
use super::text_scorer::TextScorer;
use crate::features::parts::has_parts;
use crate::features::{Extractor, Instance};
use crate::model::Model;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;
use crate::{Error, FeatureSettings, Result};

/// In an instance, this number plus a doubt stands for the text that the model did not know.
pub(super) const FIRST_DOUBT_ID: u32 = u32::MAX - u8::MAX as u32;

/// A model and reusable scratch. Make one for each thread, and keep it.
pub struct Classifier<'m> {
    pub(super) extractor: Extractor,
    pub(super) scorer: TextScorer<'m>,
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
        Self { extractor, scorer: TextScorer::new(model, simd), single: Batch::default() }
    }

    /// Scores one record. All of `text` is text: newlines and `__label__` are not special.
    /// For a model of columns or sparse ids, each line of it names one feature: `3=red`, or `17`.
    pub fn classify(&mut self, text: &str) -> Result<Scores<'_>> {
        self.scorer.scorer.model.source().check_often()?;
        self.single.hold(text)?;
        self.extractor.start(false);
        self.scorer.score_batch(&mut self.extractor, &self.single, |_, _| {});
        Ok(self.scorer.only_scores())
    }

    /// The features of `text` that the model knows. If much of it is unknown, one of the 256
    /// highest numbers says so, and the instance [scores](Self::score) as the text does.
    ///
    /// A text that the model scores in pieces is refused, since a set cannot stand for it. A
    /// fastText model counts repeats, and so has no instances at all.
    pub fn instance(&mut self, text: &str) -> Result<Instance> {
        let Self { extractor, scorer, single } = self;
        if scorer.scorer.model.settings() == FeatureSettings::WHOLE_TEXT {
            return Err(Error::Options("a fastText model takes text, and not instances".into()));
        }
        single.hold(text)?;
        extractor.start(false);
        let piece_tokens = scorer.scorer.model.settings().piece_tokens;
        let is_cut = piece_tokens > 0 && has_parts(single) || {
            scorer.load(extractor, single);
            extractor.pieces().any()
        };
        if is_cut {
            return Err(Error::Data(format!(
                "this model scores a text in pieces if it has over {} tokens or changes script, and an instance cannot hold pieces. Use `classify`",
                2 * u64::from(piece_tokens)
            )));
        }
        let mut instance = scorer.scorer.instance(scorer.features(extractor), 0);
        if let Doubt(doubt @ 1..) = scorer.doubt(0)
            && !instance.is_empty()
        {
            instance.insert(FIRST_DOUBT_ID + u32::from(doubt));
        }
        Ok(instance)
    }

    /// Scores an instance of this model. Bits that are not its features are ignored.
    pub fn score(&mut self, instance: &Instance) -> Scores<'_> {
        let scorer = &mut self.scorer.scorer;
        scorer.load_instance(instance);
        let doubt = scorer.model.header.coverage.and(instance.max());
        let doubt = doubt.map_or(0, |last| last.saturating_sub(FIRST_DOUBT_ID));
        self.scorer.score_loaded(Doubt(doubt as u8))
    }

    /// Calls `each` with the number and the scores of every record, in order.
    #[inline]
    pub(crate) fn classify_batch(&mut self, batch: &Batch, each: impl FnMut(usize, &Scores)) {
        self.extractor.start(false);
        self.scorer.score_batch(&mut self.extractor, batch, each);
    }
}
