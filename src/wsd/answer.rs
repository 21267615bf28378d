//! Senses for marked words, and the lines that scorers read.

use std::fmt::Write;

use rayon::prelude::*;

use super::context::{Context, ContextKeys};
use super::corpus::{Corpus, Passage, Target};
use super::describe::Describer;
use super::groups::ContextGroup;
use super::model::{About, Rule, SenseModel};
use super::options::FeatureSet;
use crate::model::{Scorer, Scores};
use crate::run::timing::Stage;
use crate::vector::simd::SimdLevel;
use crate::{Error, Model, Output, Result, RunOptions, Summary};

/// What a model says of a marked word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// Its item, or nothing in an all-words corpus, whose keys name none.
    pub item: String,
    /// Its name.
    pub id: String,
    /// The best senses first, each with its score. There are none for an unknown word.
    pub senses: Vec<(String, f64)>,
}

impl Answer {
    /// The answer for a target of a passage.
    pub fn new(passage: &Passage, target: &Target, senses: Vec<(String, f64)>) -> Self {
        let item = if passage.is_all_words { String::new() } else { target.item.clone() };
        Self { item, id: target.id.clone(), senses }
    }
}

/// A layout of answers.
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
pub enum AnswerStyle {
    /// `item instance sense`, or `instance sense` for an all-words corpus
    #[default]
    Senseval,
    /// SemEval's best translation: `item.language instance :: a;`
    Best,
    /// SemEval's out of five: `item.language instance ::: a;b;c;d;e;`
    Oof,
}

impl AnswerStyle {
    /// How many senses an answer gives.
    pub fn senses(self) -> usize {
        if self == Self::Oof { 5 } else { 1 }
    }

    /// Writes a line for each answer, and finishes `output`. `language` is that of the senses.
    pub fn write(self, answers: &[Answer], language: Option<&str>, output: Output) -> Result<()> {
        let (mut lines, suffix) =
            (String::new(), language.map(|it| format!(".{it}")).unwrap_or_default());
        for Answer { item, id, senses } in answers {
            let (item, id) = (item.replace(' ', "_"), id.replace(' ', "_"));
            let senses = senses.iter().take(self.senses()).map(|(sense, _)| sense);
            let line = if self == Self::Senseval {
                senses.fold(format!("{item} {id}"), |line, sense| {
                    line + " " + &sense.replace(' ', "_")
                })
            } else {
                let colons = if self == Self::Best { "::" } else { ":::" };
                senses.fold(format!("{item}{suffix} {id} {colons} "), |line, sense| {
                    line + sense + ";"
                })
            };
            writeln!(lines, "{}", line.trim()).expect("a string takes any text");
        }
        output.finish_with(lines)
    }
}

/// The scratch to score contexts with any of a model's classifiers. Each worker owns one.
pub(crate) struct Disambiguator<'m> {
    for_senses: ContextKeys,
    for_items: ContextKeys,
    scorer: Option<Scorer<'m>>,
}

impl<'m> Disambiguator<'m> {
    pub fn new(about: &About) -> Self {
        Self {
            for_senses: ContextKeys::new(about.features, about.settings()),
            for_items: ContextKeys::new(FeatureSet::Default, About::chooser_settings()),
            scorer: None,
        }
    }

    /// Calls `each` with the number and the scores of every context, in order. `is_chooser` says
    /// whether the classifier is that of a form that several items share.
    #[inline]
    pub fn score<'c>(
        &mut self,
        classifier: &'m Model,
        is_chooser: bool,
        contexts: impl ExactSizeIterator<Item = Context<'c>>,
        each: impl FnMut(usize, &Scores),
    ) {
        let keys = if is_chooser { &mut self.for_items } else { &mut self.for_senses };
        let scorer =
            self.scorer.get_or_insert_with(|| Scorer::new(classifier, SimdLevel::current()));
        scorer.switch(classifier);
        scorer.score_batch((contexts.len(), None), keys.of(contexts).iter(), each);
    }
}

/// A corpus's answers.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answers {
    /// One for each target, in order.
    pub answers: Vec<Answer>,
    /// `unknown` counts the words of an all-words corpus that the model lacks. In a lexical sample
    /// such a word is a bad record.
    pub summary: Summary,
}

impl SenseModel {
    fn answer_passage<'m>(
        &'m self,
        (describer, disambiguator): &mut (Describer, Disambiguator<'m>),
        passage: &Passage,
        most: usize,
    ) -> Result<Vec<Answer>> {
        describer.load(passage)?;
        let mut classes = Vec::new();
        let answer = |target: &Target| {
            let (mut senses, context) = (Vec::new(), describer.context(passage, &target.span));
            if let Some((word, context)) = self.find(&target.item).zip(context) {
                match &self.word(word)?.rule {
                    Rule::Fixed(sense, score) => senses.push((sense.clone(), f64::from(*score))),
                    Rule::Classifier(model) => {
                        disambiguator.score(model, false, [context].into_iter(), |_, scores| {
                            scores.top(most, &mut classes);
                            let sense = |&class: &usize| {
                                (model.labels()[class].name.clone(), scores.score(class))
                            };
                            senses.extend(classes.iter().map(sense));
                        });
                    }
                }
            }
            Ok(Answer::new(passage, target, senses))
        };
        passage.targets.iter().map(answer).collect()
    }

    pub(crate) fn answer_passages(
        &self,
        passages: &[&Passage],
        most: usize,
    ) -> Result<Vec<Answer>> {
        let scratch = || (Describer::default(), Disambiguator::new(self.about()));
        let answers = passages
            .par_iter()
            .map_init(scratch, |scratch, it| self.answer_passage(scratch, it, most));
        Ok(answers.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The `most` best senses of every marked word.
    pub fn answer(&self, corpus: &Corpus, most: usize, run: &RunOptions) -> Result<Answers> {
        let mut summary = Summary { bytes: corpus.summary.bytes, ..Summary::default() };
        for (passage, target) in corpus.targets() {
            summary.records += 1;
            if self.find(&target.item).is_some() || target.span.is_empty() {
                continue;
            } else if passage.is_all_words {
                summary.unknown += 1;
                continue;
            }
            let problem = format!(
                "the model was not trained on the word {:?} of instance {}",
                target.item, target.id
            );
            passage.place.reject(problem, run.on_error, &mut summary)?;
        }
        if summary.records == 0 {
            return Err(Error::Data("the input has no marked words to answer for".into()));
        }
        let answers = run.in_pool(Stage::Score, || {
            self.answer_passages(&Vec::from_iter(&corpus.passages), most)
        })?;
        Ok(Answers { answers, summary })
    }

    /// What the model was trained with and these passages lack, so that it will do less well.
    /// Running text lacks all that no passages do.
    pub fn lacking(&self, passages: &[Passage]) -> Vec<String> {
        let about = self.about();
        let lacks = |group| about.has(group) && !passages.iter().any(|it| it.has(group));
        let has = |language: &str| {
            passages.iter().flat_map(|it| &it.translations).any(|it| it.language == language)
        };
        let grammar = match (lacks(ContextGroup::Relations), lacks(ContextGroup::Tags)) {
            (true, _) => Some("parses"),
            // An all-words corpus's parts of speech add too little to the default set to be missed.
            (_, true) if about.features == FeatureSet::Paper => Some("parts of speech"),
            _ => None,
        };
        let others =
            grammar.into_iter().chain(lacks(ContextGroup::Expansion).then_some("a collection"));
        let languages = about.languages.iter().filter(|language| !has(language));
        others
            .map(str::to_owned)
            .chain(languages.map(|it| format!("translations into {it}")))
            .collect()
    }
}
