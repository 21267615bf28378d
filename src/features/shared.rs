//! Lets several models share the work of finding a batch's features.

use super::{Extractor, FeatureSettings};
use crate::vector::simd::SimdLevel;

/// An extractor for each set of models whose settings differ only in `ngrams`, `spelling` and their pieces.
pub struct SharedExtractors {
    extractors: Vec<Extractor>,
    /// By model.
    places: Vec<usize>,
}

impl SharedExtractors {
    pub fn new(models: impl Iterator<Item = FeatureSettings>, simd: SimdLevel) -> Self {
        let mut shared: Vec<FeatureSettings> = Vec::new();
        let place = |own: FeatureSettings| {
            let is_alike = |it: &FeatureSettings| {
                FeatureSettings { ngrams: own.ngrams, spelling: own.spelling, ..*it } == own
            };
            let place = shared.iter().position(is_alike).unwrap_or(shared.len());
            match shared.get_mut(place) {
                Some(settings) => {
                    settings.ngrams = settings.ngrams.max(own.ngrams);
                    settings.spelling |= own.spelling;
                }
                None => shared.push(own),
            }
            place
        };
        let places = models.map(FeatureSettings::uncut).map(place).collect();
        Self { extractors: shared.into_iter().map(|it| Extractor::new(it, simd)).collect(), places }
    }

    /// Goes on to another batch. Nothing is done with it until a model asks.
    pub fn start(&mut self) {
        self.extractors.iter_mut().for_each(|extractor| extractor.start(false));
    }

    /// See [`Extractor::join_records`].
    pub fn join_records(&mut self, ends: &[u32]) {
        self.extractors.iter_mut().for_each(|extractor| extractor.join_records(ends));
    }

    /// The extractor of the model with this number.
    pub fn of(&mut self, model: usize) -> &mut Extractor {
        &mut self.extractors[self.places[model]]
    }
}
