//! Trains a classifier for each word, with the engine's learners.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::content::function_words;
use super::context::ContextKeys;
use super::corpus::{Corpus, Passage, Target};
use super::describe::Describer;
use super::forms::{self, Meaning};
use super::groups::ContextGroup;
use super::lexicon;
use super::model::{About, Rule, SenseModel};
use super::options::{FeatureSet, SenseOptions};
use crate::learn::counts::KeyedRecord;
use crate::run::timing::Stage;
use crate::vector::slices::Lists;
use crate::{
    Counts, Error, FeatureSettings, FitOptions, Method, Model, Progress, Result, RunOptions,
    Summary,
};

/// The bounds of the wide context in running text, in tokens on each side.
const REACH: (usize, usize) = (8, 64);

/// A marked word with a known sense, and its features.
pub(super) struct Example<'a> {
    pub target: &'a Target,
    /// The keys of its own tokens.
    pub form: Vec<u64>,
    /// How many tokens its passage has.
    tokens: usize,
    keys: Lists<u64>,
}

/// A sense model, and what its training passed over.
#[non_exhaustive]
pub struct TrainedSenses {
    /// The model.
    pub model: SenseModel,
    /// `skipped` counts the instances that have no answer.
    pub summary: Summary,
}

/// The groups of the set that the passages can fill.
fn groups(passages: &[&Passage], set: FeatureSet) -> Result<u8> {
    let has = |group: &ContextGroup| passages.iter().any(|passage| passage.has(*group));
    let needs = match set {
        FeatureSet::UmdGram if !has(&ContextGroup::Relations) => "dependencies. Add --parses FILE",
        FeatureSet::UmdDocexp if !has(&ContextGroup::Expansion) => {
            "documents that share words with the contexts. Add --collection FILE"
        }
        _ => {
            return Ok(set.groups().iter().copied().filter(has).map(ContextGroup::bit).sum());
        }
    };
    Err(Error::Options(format!("--features {set} needs {needs}")))
}

fn examples<'a>(passages: &[&'a Passage], about: &About) -> Result<Vec<Example<'a>>> {
    let scratch = || (Describer::default(), ContextKeys::new(about.features, about.settings()));
    let of_passage = |(describer, keys): &mut (Describer, ContextKeys), passage: &&'a Passage| {
        describer.load(passage)?;
        let example = |target: &'a Target| {
            let context = describer.context(passage, &target.span)?;
            let (form, tokens) =
                (context.tokens.keys()[context.head.clone()].to_vec(), context.passage.len());
            let keys = keys.of([context].into_iter()).iter().map(|group| group.all()).collect();
            Some(Example { target, form, tokens, keys })
        };
        Ok(passage.targets.iter().filter(|it| !it.senses.is_empty()).filter_map(example).collect())
    };
    let examples: Vec<Vec<_>> =
        passages.par_iter().map_init(scratch, of_passage).collect::<Result<_>>()?;
    Ok(examples.into_iter().flatten().collect())
}

/// Leaves only content words in the translations. What training never counts is ignored later.
fn drop_function_words(examples: &mut [Example], settings: FeatureSettings) {
    let is_translations = |group| group == ContextGroup::Translations;
    let Some(group) = ContextGroup::of(settings).position(is_translations) else { return };
    let mut by_sense = BTreeMap::<_, Vec<_>>::new();
    for Example { target, keys, .. } in &*examples {
        by_sense.entry((&target.item, &target.senses)).or_default().push(keys.get(group));
    }
    let dropped = function_words(by_sense.into_values());
    examples.par_iter_mut().for_each(|example| {
        let mut kept = Lists::default();
        for (index, keys) in example.keys.iter().enumerate() {
            kept.items.extend(keys.iter().filter(|key| index != group || !dropped.contains(key)));
            kept.close();
        }
        example.keys = kept;
    });
}

fn fit(
    problems: Vec<Vec<KeyedRecord>>,
    settings: FeatureSettings,
    method: Method,
) -> Result<Vec<Model>> {
    let counts = problems.into_par_iter().map(|records| Counts::of_records(settings, &records));
    // An instance with several senses is right with any of them, and gets one.
    let options = FitOptions { method, multi_label: Some(false), ..FitOptions::default() };
    Counts::fit_together(
        &counts.collect::<Result<Vec<_>>>()?,
        &options,
        &super::prior::prior(settings),
    )
}

/// The sense of an item that has only one.
fn only_sense<'a>(examples: &[Example<'a>]) -> Option<&'a String> {
    let mut senses = examples.iter().flat_map(|example| &example.target.senses);
    senses.next().filter(|&first| senses.all(|sense| sense == first))
}

/// The rule of each item, from examples in the order of their items.
fn rules<'a>(examples: Vec<Example<'a>>, about: &mut About) -> Result<BTreeMap<&'a str, Rule>> {
    let (mut examples, mut rules) = (examples, BTreeMap::new());
    let (mut ambiguous, mut problems, mut right) = (Vec::new(), Vec::new(), Some(0.0));
    for same in examples.chunk_by_mut(|a, b| a.target.item == b.target.item) {
        let item = &same[0].target.item[..];
        if let Some(sense) = only_sense(same) {
            rules.insert(item, Rule::Fixed(sense.clone(), 1.0));
            right = right.map(|right| right + same.len() as f64);
            continue;
        }
        let record = |example: &mut Example<'a>| KeyedRecord {
            labels: example.target.senses.iter().map(String::as_str).collect(),
            keys: std::mem::take(&mut example.keys),
        };
        ambiguous.push((item, same.len()));
        problems.push(same.iter_mut().map(record).collect());
    }
    for ((item, instances), model) in
        ambiguous.into_iter().zip(fit(problems, about.settings(), about.method)?)
    {
        let accuracy = model.describe().held_out_accuracy;
        right = right.zip(accuracy).map(|(right, it)| right + f64::from(it) * instances as f64);
        rules.insert(item, Rule::Classifier(model.into()));
    }
    (about.words, about.instances) = (rules.len(), examples.len());
    about.held_out_accuracy = right.map(|right| (right / examples.len() as f64) as f32);
    Ok(rules)
}

/// For each form that several items share, a classifier that tells which is meant.
fn choosers(forms: &forms::Forms, examples: &[Example]) -> Result<Vec<Model>> {
    let record = |&at: &usize| KeyedRecord {
        labels: vec![&examples[at].target.item],
        keys: examples[at].keys.iter().take(1).collect(),
    };
    let problem = |meaning: &Meaning| match meaning {
        Meaning::Shared(own) => Some(own.iter().map(record).collect()),
        Meaning::Item(_) => None,
    };
    fit(forms.values().filter_map(problem).collect(), About::chooser_settings(), Method::Tuned)
}

impl SenseModel {
    /// Trains a classifier for each word of a corpus.
    pub fn train(
        corpus: &Corpus,
        options: &SenseOptions,
        run: &RunOptions,
    ) -> Result<TrainedSenses> {
        let summary = corpus.check_answers(run)?;
        run.report(Progress::Fitting);
        let passages: Vec<_> = corpus.passages.iter().collect();
        let model = run.in_pool(Stage::Fit, || Self::fit(corpus, &passages, options))?;
        Ok(TrainedSenses { model, summary })
    }

    /// Trains on some of a corpus's passages.
    pub(super) fn fit(
        corpus: &Corpus,
        passages: &[&Passage],
        options: &SenseOptions,
    ) -> Result<Self> {
        let mut about = About {
            method: options.method,
            features: options.features,
            words: 0,
            instances: 0,
            first_senses: 0,
            held_out_accuracy: None,
            languages: Vec::new(),
            target_language: corpus.target_language.clone(),
            groups: groups(passages, options.features)?,
            reach: 0,
        };
        if about.has(ContextGroup::Translations) {
            let languages = passages.iter().flat_map(|it| &it.translations).map(|it| &it.language);
            about
                .languages
                .extend(std::collections::BTreeSet::from_iter(languages).into_iter().cloned());
        }
        let mut examples = examples(passages, &about)?;
        if examples.is_empty() {
            return Err(Error::Data(
                "there is nothing to train on: no marked word has a sense".into(),
            ));
        }
        examples.par_sort_by_key(|example| &example.target.item);
        drop_function_words(&mut examples, about.settings());
        let tokens = examples.iter().map(|example| example.tokens).sum::<usize>() / examples.len();
        about.reach = (tokens / 2).clamp(REACH.0, REACH.1) as u16;

        let forms = forms::collect(passages, &examples)?;
        let choosers = choosers(&forms, &examples)?;
        let mut rules = rules(examples, &mut about)?;
        for (item, (sense, senses)) in options.first_senses.iter().flat_map(|it| &it.of_item) {
            rules.entry(item).or_insert_with(|| Rule::Fixed(sense.clone(), 1.0 / *senses as f32));
        }
        about.first_senses = rules.len() - about.words;

        let mut words: Vec<_> = rules.into_iter().collect();
        let mut choosers_from = words.len()..;
        let table = lexicon::build(forms.iter().map(|(form, meaning)| {
            let word = match meaning {
                Meaning::Item(item) => words.binary_search_by_key(item, |word| word.0).ok(),
                Meaning::Shared(_) => choosers_from.next(),
            };
            (&form[..], word.expect("every item has a rule") as u32)
        }))?;
        words.extend(choosers.into_iter().map(|model| ("", Rule::Classifier(model.into()))));
        Self::new(&about, words, table)
    }
}

impl Corpus {
    /// Refuses, or counts as passed over, the instances that have no sense.
    pub(super) fn check_answers(&self, run: &RunOptions) -> Result<Summary> {
        let mut summary = Summary { bytes: self.summary.bytes, ..Summary::default() };
        for (passage, target) in self.targets().filter(|(_, target)| !target.span.is_empty()) {
            summary.records += 1;
            if target.senses.is_empty() {
                let problem = format!(
                    "instance {} has no answer (an <answer senseid=\"...\"/>, or a line in a key file among the inputs)",
                    target.id
                );
                passage.place.reject(problem, run.on_error, &mut summary)?;
            }
        }
        Ok(summary)
    }
}
