//! Tagging with an induced model: find each noun in its sentence's translation, and weigh its senses.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::InducedModel;
use super::model::Learnt;
use crate::wsd::parallel::align::Workspace;
use crate::wsd::parallel::bitext::Splitter;
use crate::wsd::{Answer, Corpus, Passage, Target};
use crate::{Error, Result, RunOptions, Stage};

/// A weight for each sense of a marked word.
pub struct Weighed {
    pub weights: Vec<f64>,
    /// Whether the model knows its translation. If not, they are those of its likeliest senses.
    pub is_translated: bool,
}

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
    /// Those whose translation the model found in their sentence's.
    pub translated: u64,
}

impl InducedModel {
    /// A target's senses, the best first, and whether its translation had a say.
    fn rank(
        &self,
        target: &Target,
        weighed: Option<Weighed>,
        fallback: Fallback,
    ) -> (Vec<(String, f64)>, bool) {
        let (keys, is_noun) =
            (self.senses(&target.item).map(|it| it.0), target.item.ends_with(".n"));
        let Some((keys, Weighed { weights, is_translated })) = keys.zip(weighed) else {
            return (Vec::new(), false);
        };
        let (mut senses, is_translated) =
            (Vec::from_iter(keys.split(' ').zip(weights)), is_translated && is_noun);
        if fallback != Fallback::FirstSense {
            senses.retain(|_| is_noun);
            senses.sort_by_key(|(key, _)| {
                XxHash3_64::oneshot(format!("{} {key}", target.id).as_bytes())
            });
        }
        if !is_translated && fallback != Fallback::Likeliest {
            senses.iter_mut().for_each(|(_, weight)| *weight = 1.0);
        }
        let total: f64 = senses.iter().map(|(_, weight)| weight).sum();
        senses.sort_by(|a, b| b.1.total_cmp(&a.1));
        (
            senses.into_iter().map(|(key, weight)| (key.to_owned(), weight / total)).collect(),
            is_translated,
        )
    }

    fn answer_passage(
        &self,
        (splitter, work): &mut (Splitter, Workspace),
        passage: &Passage,
        fallback: Fallback,
    ) -> Result<Vec<(Answer, bool)>> {
        let weighed = match (&self.learnt, &passage.translations[..]) {
            (Learnt::Version1(learnt), [translation]) => {
                learnt.weigh(self, passage, translation, (splitter, work))
            }
            (Learnt::Dictionary(learnt), [_, ..]) => learnt.weigh(self, passage, splitter),
            (_, translations) => {
                return Err(Error::Options(format!(
                    "an induced model needs one translation of each sentence, into a language that it \
                     learnt from, and {} are given. Use --translate LANG=COMMAND or --translation LANG=FILE",
                    translations.len()
                )));
            }
        };
        let answer = |(target, weighed)| {
            let (senses, is_translated) = self.rank(target, weighed, fallback);
            (Answer::new(passage, target, senses), is_translated)
        };
        Ok(passage.targets.iter().zip(weighed).map(answer).collect())
    }

    /// The senses of every marked word. Each passage must have a translation, and may have one
    /// for each language that the model learnt from.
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
