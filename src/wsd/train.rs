//! Trains a classifier for each word, with the engine's learners.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::content::function_words;
use super::context::ContextKeys;
use super::corpus::{Corpus, Passage, Target};
use super::describe::Describer;
use super::forms::{self, Meaning};
use super::groups::ContextGroup;
use super::model::{About, NewRule, SenseModel};
use super::options::{FeatureSet, SenseOptions};
use super::prior::prior;
use super::vectors::{ContextVectors, common_words};
use super::{batches, lexicon};
use crate::learn::counts::KeyedRecord;
use crate::learn::together::Together;
use crate::run::timing::Stage;
use crate::spill::Budget;
use crate::vector::slices::Lists;
use crate::{
    Error, FeatureSettings, FitOptions, Method, Progress, Result, RunOptions, Summary, VectorUse,
};

/// About how many features a context has besides its words.
const LOCAL_FEATURES: usize = 40;
/// What fitting a batch takes at most, and the size below which a corpus is never too large.
const BATCH_BYTES: usize = 320 << 20;
const SMALL_CORPUS_BYTES: usize = 64 << 20;

/// The bounds of the wide context in running text, in tokens on each side.
const REACH: (usize, usize) = (8, 64);

/// A marked word with a known sense. Its features are found only when its batch is fitted.
pub(super) struct Example<'a> {
    passage: &'a Passage,
    pub target: &'a Target,
    /// The keys of its own tokens.
    pub form: Vec<u64>,
    /// How many tokens its passage has.
    tokens: usize,
    /// About how many features it has.
    pub features: usize,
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

fn examples<'a>(passages: &[&'a Passage]) -> Result<Vec<Example<'a>>> {
    let of_passage = |describer: &mut Describer, &passage: &&'a Passage| {
        describer.load(passage)?;
        let example = |target: &'a Target| {
            let context = describer.context(passage, &target.span)?;
            let (form, tokens) =
                (context.tokens.keys()[context.head.clone()].to_vec(), context.passage.len());
            let words = context.extras.translations.len() + context.extras.expansion.len();
            let features = LOCAL_FEATURES + words + tokens.min(2 * context.reach);
            Some(Example { passage, target, form, tokens, features })
        };
        Ok(passage.targets.iter().filter(|it| !it.senses.is_empty()).filter_map(example).collect())
    };
    let examples: Vec<Vec<_>> =
        passages.par_iter().map_init(Describer::default, of_passage).collect::<Result<_>>()?;
    Ok(examples.into_iter().flatten().collect())
}

/// Each example's distinct keys by group, less the `unwanted` ones.
fn keys_of(
    examples: &[&Example],
    (set, settings): (FeatureSet, FeatureSettings),
    unwanted: &FxHashSet<u64>,
) -> Result<Vec<Lists<u64>>> {
    let scratch = || (Describer::default(), ContextKeys::new(set, settings), None);
    let of_example =
        |(describer, keys, loaded): &mut (Describer, ContextKeys, Option<*const Passage>),
         example: &&Example| {
            let address = std::ptr::from_ref(example.passage);
            if loaded.replace(address) != Some(address) {
                describer.load(example.passage)?;
            }
            let mut lists = Lists::default();
            for group in
                keys.of(describer.context(example.passage, &example.target.span).into_iter())
            {
                lists.items.extend(group.all().iter().filter(|key| !unwanted.contains(key)));
                lists.close();
            }
            Ok(lists)
        };
    examples.par_iter().with_min_len(256).map_init(scratch, of_example).collect()
}

/// The keys of the function words in the translations. What training never counts is ignored later.
fn translated_function_words(examples: &[Example], about: &About) -> Result<FxHashSet<u64>> {
    let Some(group) = about.position(ContextGroup::Translations) else {
        return Ok(FxHashSet::default());
    };
    let mut by_sense = BTreeMap::<_, Vec<_>>::new();
    for example in examples {
        by_sense.entry((&example.target.item, &example.target.senses)).or_default().push(example);
    }
    function_words(by_sense.into_values().map(|examples| {
        let keys = keys_of(&examples, (about.features, about.settings()), &FxHashSet::default())?;
        Ok(keys.iter().map(|keys| keys.get(group)).collect())
    }))
}

fn fit_options(method: Method) -> FitOptions {
    // An instance with several senses is right with any of them, and gets one.
    FitOptions { method, multi_label: Some(false), ..FitOptions::default() }
}

/// The sense of an item that has only one.
fn only_sense<'a>(examples: &[Example<'a>]) -> Option<&'a String> {
    let mut senses = examples.iter().flat_map(|example| &example.target.senses);
    senses.next().filter(|&first| senses.all(|sense| sense == first))
}

/// The rule of each item, from examples in the order of their items.
fn rules<'a>(
    examples: &[Example<'a>],
    vectors: Option<&ContextVectors>,
    about: &mut About,
    budget: &Budget,
) -> Result<BTreeMap<&'a str, NewRule>> {
    let (mut rules, mut problems, mut right) = (BTreeMap::new(), Vec::new(), Some(0.0));
    for same in examples.chunk_by(|a, b| a.target.item == b.target.item) {
        if let Some(sense) = only_sense(same) {
            rules.insert(&same[0].target.item[..], NewRule::Fixed(sense.clone(), 1.0));
            right = right.map(|right| right + same.len() as f64);
        } else {
            problems.push(Vec::from_iter(same));
        }
    }
    let (set, settings) = (about.features, about.settings());
    let function_words = translated_function_words(examples, about)?;
    let records = |examples: &[&Example<'a>]| {
        let record = |(example, keys): (&&Example<'a>, _)| KeyedRecord {
            labels: example.target.senses.iter().map(String::as_str).collect(),
            keys,
        };
        Ok(examples
            .iter()
            .zip(keys_of(examples, (set, settings), &function_words)?)
            .map(record)
            .collect())
    };
    let slots = vectors.map(|vectors| vectors.slots(about)).unwrap_or_default();
    let mut learner = Together::new(fit_options(about.method), prior(settings), &slots);
    let words = |instances| common_words(instances, examples.len() as u64, slots.len());
    let fitted = batches::fit(&problems, records, (settings, budget), &mut learner, words)?;
    for (problem, (rule, accuracy)) in problems.iter().zip(fitted) {
        right = right.zip(accuracy).map(|(right, it)| right + f64::from(it) * problem.len() as f64);
        rules.insert(&problem[0].target.item[..], rule);
    }
    let most_words = problems.iter().map(|problem| words(problem.len() as u64) as usize).max();
    let used = learner.vector_gain().zip(most_words).map(|(gain, words)| VectorUse { words, gain });
    about.vectors = vectors.map(|_| used.unwrap_or_default());
    (about.words, about.instances) = (rules.len(), examples.len());
    about.held_out_accuracy = right.map(|right| (right / examples.len() as f64) as f32);
    Ok(rules)
}

/// For each form that several items share, a classifier that tells which is meant.
fn choosers<'a>(
    forms: &forms::Forms,
    examples: &[Example<'a>],
    budget: &Budget,
) -> Result<Vec<NewRule>> {
    let problem = |meaning: &Meaning| match meaning {
        Meaning::Shared(own) => Some(Vec::from_iter(own.iter().map(|&at| &examples[at]))),
        Meaning::Item(_) => None,
    };
    let (problems, settings) =
        (Vec::from_iter(forms.values().filter_map(problem)), About::chooser_settings());
    let records = |examples: &[&Example<'a>]| {
        let keys = keys_of(examples, (FeatureSet::Default, settings), &FxHashSet::default())?;
        let record = |(example, keys): (&&Example<'a>, _)| KeyedRecord {
            labels: vec![&example.target.item],
            keys,
        };
        Ok(examples.iter().zip(keys).map(record).collect())
    };
    let mut learner = Together::new(fit_options(Method::Tuned), prior(settings), &[]);
    let fitted = batches::fit(&problems, records, (settings, budget), &mut learner, |_| 0)?;
    Ok(fitted.into_iter().map(|(rule, _)| rule).collect())
}

impl SenseModel {
    /// Trains a classifier for each word of a corpus.
    pub fn train(
        corpus: &Corpus,
        options: &SenseOptions,
        run: &RunOptions,
    ) -> Result<TrainedSenses> {
        let summary = corpus.check_answers(run)?;
        let budget = corpus.budget(run)?;
        run.report(Progress::Fitting);
        let passages: Vec<_> = corpus.passages.iter().collect();
        let model = run.in_pool(Stage::Fit, || Self::fit(corpus, &passages, options, &budget))?;
        Ok(TrainedSenses { model, summary })
    }

    /// Trains on some of a corpus's passages.
    pub(super) fn fit(
        corpus: &Corpus,
        passages: &[&Passage],
        options: &SenseOptions,
        budget: &Budget,
    ) -> Result<Self> {
        if options.vectors.is_some() {
            crate::learn::vectors::check_options(&fit_options(options.method))?;
        }
        let mut about = About {
            method: options.method,
            features: options.features,
            words: 0,
            instances: 0,
            first_senses: 0,
            held_out_accuracy: None,
            languages: Vec::new(),
            target_language: corpus.target_language.clone(),
            vectors: None,
            groups: groups(passages, options.features)?,
            reach: 0,
        };
        if about.has(ContextGroup::Translations) {
            let languages = passages.iter().flat_map(|it| &it.translations).map(|it| &it.language);
            about
                .languages
                .extend(std::collections::BTreeSet::from_iter(languages).into_iter().cloned());
        }
        let mut examples = examples(passages)?;
        if examples.is_empty() {
            return Err(Error::Data(
                "there is nothing to train on: no marked word has a sense".into(),
            ));
        }
        examples.par_sort_by_key(|example| &example.target.item);
        let tokens = examples.iter().map(|example| example.tokens).sum::<usize>() / examples.len();
        about.reach = (tokens / 2).clamp(REACH.0, REACH.1) as u16;

        let forms = forms::collect(passages, &examples)?;
        let choosers = choosers(&forms, &examples, budget)?;
        let vectors = options.vectors.map(|it| ContextVectors::new(it, passages)).transpose()?;
        let mut rules = rules(&examples, vectors.as_ref(), &mut about, budget)?;
        for (item, (sense, senses)) in options.first_senses.iter().flat_map(|it| &it.of_item) {
            rules
                .entry(item)
                .or_insert_with(|| NewRule::Fixed(sense.clone(), 1.0 / *senses as f32));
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
        words.extend(choosers.into_iter().map(|rule| ("", rule)));
        Self::new(&about, words, table, budget)
    }
}

impl Corpus {
    /// What is left of `--max-memory` beside the corpus, which must be in memory.
    pub(super) fn budget(&self, run: &RunOptions) -> Result<Budget> {
        let (limit, own) = (Budget::new(run.max_memory).limit(), self.bytes());
        if own > SMALL_CORPUS_BYTES && own + BATCH_BYTES > limit {
            let needed = (own + BATCH_BYTES).div_ceil(1_000_000);
            return Err(Error::Options(format!(
                "training on this corpus takes {needed} MB of memory. Raise --max-memory, or train on fewer words at a time"
            )));
        }
        Ok(Budget::new(Some(limit.saturating_sub(own) as u64)))
    }

    /// About what it takes in memory, with what training notes of each marked word.
    fn bytes(&self) -> usize {
        const TARGET_BYTES: usize = 400;
        let of_passage = |it: &Passage| {
            let translated: usize = it.translations.iter().map(|it| it.text.len()).sum();
            let annotations = size_of_val(&it.words[..]) + size_of_val(&it.expansion[..]);
            size_of_val(it)
                + it.text.len()
                + translated
                + annotations
                + it.targets.len() * TARGET_BYTES
        };
        self.passages.iter().map(of_passage).sum()
    }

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
