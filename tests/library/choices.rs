//! The features that `tuned` chooses for itself, and the spelling of unknown words.

use sbfc::{
    FeatureOptions, FitOptions, Input, Method, Model, OptionalFeatures, Output, TrainOptions,
};

use crate::common::*;

/// A word of one of three made-up languages, which differ in their syllables.
fn word(random: &mut Random, language: usize) -> String {
    let syllables = [
        ["ka", "ki", "to", "mu", "na", "shi", "ro", "te"],
        ["ber", "ung", "sch", "ei", "te", "lich", "ver", "an"],
        ["ко", "ст", "ва", "ни", "ло", "пр", "ий", "де"],
    ];
    (0..2 + random.below(5)).map(|_| syllables[language][random.below(8)]).collect()
}

fn sentences(seed: u64, records: usize, words: usize) -> Vec<String> {
    let mut random = Random(seed);
    let sentence = |record: usize| {
        let words = Vec::from_iter((0..words).map(|_| word(&mut random, record % 3)));
        format!("__label__l{} {}\n", record % 3, words.join(" "))
    };
    (0..records).map(sentence).collect()
}

/// Only the order of two words tells the label.
fn ordered(seed: u64, records: usize) -> Vec<String> {
    let mut random = Random(seed);
    let line = |record: usize| {
        let noise = Vec::from_iter((0..8).map(|_| format!("w{}", random.below(200))));
        let order = ["dog bites", "bites dog"][record % 2];
        format!("__label__c{} {order} {}\n", record % 2, noise.join(" "))
    };
    (0..records).map(line).collect()
}

fn kept(model: &Model, features: OptionalFeatures) -> Option<bool> {
    model.describe().choices.iter().find(|choice| choice.features == features).map(|it| it.kept)
}

fn accuracy(model: &Model, test: &[String]) -> f64 {
    model.evaluate(&text(test), &threads(2)).unwrap().0.accuracy
}

fn fit(fit: FitOptions) -> TrainOptions {
    TrainOptions { fit, ..Default::default() }
}

#[test]
fn unknown_words_are_judged_by_their_spelling() {
    let (lines, words) = (sentences(1, 3000, 8), sentences(2, 900, 1));
    let model = train(&lines, &TrainOptions::default());
    assert_eq!(kept(&model, OptionalFeatures::Spelling), Some(true));
    assert!(accuracy(&model, &words) > 0.98);
    let without = train(&lines, &fit(FitOptions { spelling: Some(false), ..Default::default() }));
    assert!(accuracy(&without, &words) < 0.8);
    assert_eq!(model.classifier().classify("qqqq 1234 x9y8z7").unwrap().label(), "");

    let small = train(&lines, &fit(FitOptions { max_size: Some(40_000), ..Default::default() }));
    assert!(small.to_bytes().len() <= 40_000 && accuracy(&small, &words) > 0.95);
}

#[test]
fn spelling_is_in_explanations_instances_and_streams() {
    let model = train(&sentences(1, 600, 8), &TrainOptions::default());
    let (mut classifier, unknown) = (model.classifier(), "verschberunglicheiante");
    let explanation = classifier.explain(unknown).unwrap();
    assert_eq!(explanation.label, "l1");
    assert!(explanation.features.iter().any(|it| it.feature == "[<ver]"));
    let sum = explanation.features.iter().fold(explanation.bias, |sum, it| sum + it.contribution);
    assert!((sum - explanation.score).abs() < 1e-6);

    let score = classifier.classify(unknown).unwrap().score(1);
    let instance = classifier.instance(unknown).unwrap();
    assert_eq!(classifier.score(&instance).score(1), score);

    let (test, mut packed) = (text(&sentences(3, 50, 2)), Vec::new());
    sbfc::pack(&test, Output::writer(&mut packed), &FeatureOptions::default(), &threads(1))
        .unwrap();
    let predict = |inputs: &[Input]| predictions(&model, inputs, &threads(1)).unwrap();
    assert_eq!(predict(&[Input::bytes(packed)]), predict(&test));
}

#[test]
fn pairs_are_kept_only_where_they_pay() {
    let model = train(&ordered(1, 3000), &TrainOptions::default());
    assert_eq!(kept(&model, OptionalFeatures::Pairs), Some(true));
    assert_eq!(kept(&model, OptionalFeatures::Spelling), Some(false));
    assert!(accuracy(&model, &ordered(2, 500)) > 0.99);

    let model = train(&sentences(1, 3000, 8), &TrainOptions::default());
    assert_eq!((kept(&model, OptionalFeatures::Pairs), model.settings().ngrams), (Some(false), 1));
    // A few records cannot show that pairs are useless.
    assert_eq!(train(&sentences(1, 60, 8), &TrainOptions::default()).settings().ngrams, 2);
}

#[test]
fn options_and_counts_give_the_same_choices_as_text() {
    let lines = sentences(1, 3000, 8);
    for (features, settings) in [(None, (1, true)), (Some(2), (2, false))]
        .map(|it| (FeatureOptions { ngrams: it.0, chars: None }, it.1))
    {
        let direct = train(&lines, &TrainOptions { features, ..Default::default() });
        assert_eq!((direct.settings().ngrams, direct.settings().spelling), settings);
        let count = |part: &[String]| {
            let mut bytes = Vec::new();
            let (counts, _) = sbfc::count(&text(part), &features, &threads(1)).unwrap();
            counts.write(Output::writer(&mut bytes)).unwrap();
            Input::bytes(bytes)
        };
        let shards = Vec::from_iter(lines.chunks(1100).rev().map(count));
        let tight = sbfc::RunOptions { max_memory: Some(1 << 20), ..threads(3) };
        let merged = sbfc::train(&shards, &TrainOptions::default(), &tight).unwrap().model;
        assert!(merged.to_bytes() == direct.to_bytes());
    }
}

#[test]
fn only_tuned_chooses() {
    let lines = sentences(1, 300, 8);
    assert!(train(&lines, &method(Method::Sbfc)).describe().choices.is_empty());
    let what = fit(FitOptions { method: Method::Svm, spelling: Some(true), ..Default::default() });
    assert!(message(sbfc::train(&text(&lines), &what, &threads(1))).contains("--spelling"));
}
