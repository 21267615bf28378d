//! Tagging with an induced model: align a sentence with its translation, then weigh each noun's senses.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::InducedModel;
use super::model::Sense;
use crate::features::normalise;
use crate::wsd::parallel::align::Workspace;
use crate::wsd::parallel::aligned::{AlignedPair, Sentence};
use crate::wsd::parallel::bitext::{Splitter, Splitting};
use crate::wsd::{Answer, Corpus, Passage, Target};
use crate::{Error, Result, RunOptions, Stage};

/// Added to a word's count in each of its synsets, so that its synonyms can speak for it.
const SMOOTHING: f64 = 0.1;

/// What answers for a word whose translation the model does not know. With any but the first sense,
/// only nouns are answered, and the order of WordNet's senses plays no part.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Fallback {
    /// WordNet's first sense, which also settles ties and answers for other words than nouns
    #[default]
    FirstSense,
    /// The noun's likeliest sense in the model, whatever its translation; nouns only
    Likeliest,
    /// Nothing: all senses tie, and a hash picks one; nouns only
    #[strum(to_string = "none", serialize = "random")]
    None,
}

/// A corpus's answers.
#[derive(Debug)]
#[non_exhaustive]
pub struct InducedAnswers {
    /// One for each target, in order. A word that WordNet lacks has no senses.
    pub answers: Vec<Answer>,
    /// The targets that are nouns.
    pub nouns: u64,
    /// Those whose aligned translation the model knows for one of their senses.
    pub translated: u64,
}

impl InducedModel {
    /// A target's senses, the best first, and whether its translation had a say.
    fn rank(
        &self,
        target: &Target,
        foreign: Option<&str>,
        fallback: Fallback,
    ) -> (Vec<(String, f64)>, bool) {
        let (mut senses, is_noun) = (self.senses(&target.item), target.item.ends_with(".n"));
        if fallback != Fallback::FirstSense {
            senses.retain(|_| is_noun);
            senses.sort_by_key(|(key, _)| {
                XxHash3_64::oneshot(format!("{} {key}", target.id).as_bytes())
            });
        }
        // P(t) · P(e | t) · P(f | t), but for a factor that all senses share.
        let of_word = |sense: &Sense| f64::from(sense.word_count) + SMOOTHING;
        let of_pair = |sense: &Sense| {
            let count = foreign.map_or(0.0, |word| self.translation_count(word, sense.synset));
            of_word(sense) * f64::from(count) / (f64::from(sense.synset_count) + SMOOTHING)
        };
        let is_translated = is_noun && senses.iter().any(|(_, sense)| of_pair(sense) > 0.0);
        let weight = |sense| match fallback {
            _ if is_translated => of_pair(sense),
            Fallback::Likeliest => of_word(sense),
            Fallback::FirstSense | Fallback::None => 1.0,
        };
        let total: f64 = senses.iter().map(|(_, sense)| weight(sense)).sum();
        let scored = senses.iter().map(|&(key, sense)| (key.to_owned(), weight(sense) / total));
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        (scored, is_translated)
    }

    fn answer_passage(
        &self,
        (splitter, work): &mut (Splitter, Workspace),
        passage: &Passage,
        fallback: Fallback,
    ) -> Result<Vec<(Answer, bool)>> {
        let [translation] = &passage.translations[..] else {
            return Err(Error::Options(format!(
                "an induced model needs one translation of each sentence, into the language that it \
                 learnt from, and {} are given. Use --translate LANG=COMMAND or --translation LANG=FILE",
                passage.translations.len()
            )));
        };
        let [source, target] = [&passage.text, &translation.text]
            .map(|text| Sentence::new(text, Splitting::Tokens, splitter));
        let links = self.aligner.align([&source, &target], work);
        let pair = AlignedPair { line: 0, source, target, links: &links };
        let answer = |target: &Target| {
            let foreign = pair.translation(&target.span, splitter).map(|it| normalise(it.word));
            let (senses, is_translated) = self.rank(target, foreign.as_deref(), fallback);
            (Answer::new(passage, target, senses), is_translated)
        };
        Ok(passage.targets.iter().map(answer).collect())
    }

    /// The senses of every marked word. Each passage must have one translation.
    pub fn answer(
        &self,
        corpus: &Corpus,
        fallback: Fallback,
        run: &RunOptions,
    ) -> Result<InducedAnswers> {
        if corpus.targets().next().is_none() {
            return Err(Error::Data("the input has no marked words to answer for".into()));
        }
        let found: Vec<Result<Vec<_>>> = run.in_pool(Stage::Score, || {
            let answer = |scratch: &mut _, passage| self.answer_passage(scratch, passage, fallback);
            Ok(corpus.passages.par_iter().map_init(Default::default, answer).collect())
        })?;
        let found = found.into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok(InducedAnswers {
            nouns: corpus.targets().filter(|(_, it)| it.item.ends_with(".n")).count() as u64,
            translated: found.iter().filter(|(_, is_translated)| *is_translated).count() as u64,
            answers: found.into_iter().map(|(answer, _)| answer).collect(),
        })
    }
}
