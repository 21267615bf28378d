//! Scores records from their text: in pieces if they are long, and with doubt if they are unknown.

use fearless_simd::dispatch;

use super::Model;
use super::coverage::{Doubt, Letters};
use super::mixture::Mixture;
use super::scorer::Scorer;
use super::scores::Scores;
use super::spelling::Speller;
use super::table::NO_ROW;
use crate::features::parts::{Part, SeenKeys, for_each_part, has_parts};
use crate::features::{Extractor, GroupKeys};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, ranges};

/// A model and the scratch to score text with it. Each thread has its own.
pub struct TextScorer<'m> {
    pub scorer: Scorer<'m>,
    /// If the model judges unknown words by their spelling.
    pub speller: Option<Speller>,
    /// By piece of the loaded batch.
    doubts: Vec<Doubt>,
    mixture: Mixture,
    /// By class: the probabilities of text that says nothing.
    prior: Vec<f64>,
    /// Whether any record of the last batch had its result in `mixture`.
    has_mixed: bool,
}

impl<'m> TextScorer<'m> {
    pub fn new(model: &'m Model, simd: SimdLevel) -> Self {
        let (labels, curve) = (&model.classes.labels, model.header.coverage);
        let is_even = curve.is_some_and(|curve| curve.is_balanced) && model.cut().is_none();
        let share = |label: &crate::Label| {
            if is_even { 1.0 / labels.len() as f64 } else { label.weight() / model.classes.weight }
        };
        Self {
            scorer: Scorer::new(model, simd),
            speller: model.settings().spelling.then(|| Speller::new(simd)),
            doubts: Vec::new(),
            mixture: Mixture::default(),
            prior: labels.iter().map(share).collect(),
            has_mixed: false,
        }
    }

    /// Calls `each` with the number and the scores of every record, in order. The batch must have
    /// been started in `extractor`, which other models may share.
    #[inline]
    pub fn score_batch(
        &mut self,
        extractor: &mut Extractor,
        batch: &Batch,
        mut each: impl FnMut(usize, &Scores),
    ) {
        let model = self.scorer.model;
        self.has_mixed = false;
        if model.tables.is_empty() {
            // Such an engine reads the text by itself, if at all.
            self.scorer.score_batch((batch.len(), Some(batch)), std::iter::empty(), each);
        } else if has_parts(batch) {
            self.score_in_parts(extractor, batch, &mut each);
        } else {
            self.score_part(extractor, Part::whole(batch), &mut each);
        }
    }

    /// The scores of the last batch's only record.
    #[inline]
    pub fn only_scores(&self) -> Scores<'_> {
        let classes = &self.scorer.model.classes;
        if self.has_mixed { self.mixture.scores(classes) } else { self.scorer.scores(0) }
    }

    /// Scores the one record that `scorer` has loaded, with this doubt.
    pub fn score_loaded(&mut self, doubt: Doubt) -> Scores<'_> {
        self.scorer.score_run(None, 0..1);
        self.has_mixed = doubt != Doubt::NONE && self.scorer.is_known(0);
        if self.has_mixed {
            self.add_piece(0, 1.0, doubt);
            self.finish_mixture();
        }
        self.only_scores()
    }

    #[cold]
    fn score_in_parts(
        &mut self,
        extractor: &mut Extractor,
        batch: &Batch,
        mut each: &mut dyn FnMut(usize, &Scores),
    ) {
        let (model, mut so_far) = (self.scorer.model, (SeenKeys::default(), Vec::new()));
        for_each_part(batch, model.settings(), |part| {
            extractor.restart();
            if !part.is_partial || model.settings().piece_tokens > 0 {
                return self.score_part(extractor, part, &mut each);
            }
            // The record is one set of features, of which only the known ones have to be kept.
            self.load(extractor, part.batch);
            let (seen, known): &mut (_, Vec<Lists<u32>>) = &mut so_far;
            known.resize_with(model.tables.len(), Lists::default);
            let groups = self.features(extractor).zip(self.scorer.rows());
            for (group, (keys, rows)) in groups.enumerate() {
                let found = keys.all().iter().zip(&rows.items).filter(|(_, row)| **row != NO_ROW);
                let new = found.filter(|(key, _)| seen.insert(group, **key));
                known[group].items.extend(new.map(|(_, &row)| row));
            }
            if part.is_last {
                self.scorer.load_rows(std::mem::take(&mut so_far).1);
                each(part.first, &self.score_loaded(Doubt::NONE));
            }
        });
        extractor.restart();
    }

    /// Looks up the features of a batch's pieces, and settles the doubt about each.
    pub fn load(&mut self, extractor: &mut Extractor, batch: &Batch) {
        let model = self.scorer.model;
        self.doubts.clear();
        if model.tables.is_empty() {
            return self.doubts.resize(batch.len(), Doubt::NONE);
        }
        extractor.extract_pieces(batch, model.settings().piece_tokens);
        within(Stage::Score, || {
            self.scorer.load_keys(extractor.groups_up_to(model.settings().ngrams));
            if let Some(speller) = &mut self.speller {
                speller.spell(extractor, &self.scorer.rows()[0]);
                self.scorer.load_group(model.tables.len() - 1, speller.windows());
            }
            let (tokens, pieces) = (&extractor.groups()[0], extractor.pieces());
            self.doubts.resize(tokens.ends().len(), Doubt::NONE);
            let Some(curve) = model.header.coverage else { return };
            let (keys, rows) = (tokens.padded(), &self.scorer.rows()[0].items[..]);
            dispatch!(self.scorer.simd.level, simd => {
                for (piece, (range, doubt)) in ranges(tokens.ends()).zip(&mut self.doubts).enumerate() {
                    let length = || extractor.length(batch, pieces.record_of(piece));
                    *doubt = curve.doubt(Letters::of(simd, keys, rows, range), length);
                }
            });
        });
    }

    /// The loaded features, for each of the model's groups.
    pub fn features<'a>(&'a self, extractor: &'a Extractor) -> impl Iterator<Item = &'a GroupKeys> {
        let extracted = extractor.groups_up_to(self.scorer.model.settings().ngrams);
        extracted.chain(self.speller.iter().map(Speller::windows))
    }

    /// The doubt about a loaded piece.
    pub fn doubt(&self, piece: usize) -> Doubt {
        self.doubts[piece]
    }

    /// What a loaded piece weighs in its record: its amount of text, or 1 if it is the whole record.
    #[inline]
    pub fn size(&self, extractor: &Extractor, piece: usize, is_whole: bool) -> f64 {
        if is_whole {
            return 1.0;
        }
        let tokens = extractor.tokens_of(piece);
        self.doubts[piece]
            .weigh(dispatch!(self.scorer.simd.level, _ => extractor.tokens().size(tokens)))
    }

    #[inline]
    fn score_part(
        &mut self,
        extractor: &mut Extractor,
        part: Part,
        each: &mut impl FnMut(usize, &Scores),
    ) {
        self.load(extractor, part.batch);
        within(Stage::Score, || {
            let (model, count, mut record) = (self.scorer.model, self.doubts.len(), 0);
            let run_len = model.engine.run_len();
            for first in (0..count).step_by(run_len) {
                let run = first..count.min(first + run_len);
                self.scorer.score_run(Some(part.batch), run.clone());
                for piece in run {
                    let (pieces, doubt) = (extractor.pieces().of(record), self.doubts[piece]);
                    let is_whole = pieces.len() == 1 && !part.is_partial;
                    let is_plain = doubt == Doubt::NONE || !self.scorer.is_known(piece - first);
                    let scores = if is_whole && is_plain {
                        self.scorer.scores(piece - first)
                    } else {
                        self.add_piece(piece - first, self.size(extractor, piece, is_whole), doubt);
                        if piece + 1 < pieces.end || !part.is_last {
                            continue;
                        }
                        self.finish_mixture();
                        self.mixture.scores(&model.classes)
                    };
                    each(part.first + record, &scores);
                    record += 1;
                }
            }
        });
    }

    /// Adds a piece of the last run to the mixture.
    fn add_piece(&mut self, at: usize, size: f64, doubt: Doubt) {
        let (scores, link) = (self.scorer.scores(at), self.scorer.model.classes.link);
        let trust = if scores.is_known() { doubt.trust() } else { 0.0 };
        let logits = scores.logits().expect("only probabilities are mixed");
        let (mixture, best) = (&mut self.mixture, scores.winner());
        dispatch!(self.scorer.simd.level, _ => mixture.add(link, logits, best, size, trust));
    }

    fn finish_mixture(&mut self) {
        let Self { scorer, mixture, prior, .. } = self;
        dispatch!(scorer.simd.level, simd => mixture.finish(simd, &scorer.model.classes, prior));
        self.has_mixed = true;
    }
}
