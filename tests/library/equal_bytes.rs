//! The same records give the same results by every route.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sbfc::{
    Classifier, FeatureOptions, Input, Method, Model, Output, Scores, SimdLevel, TrainOptions,
};

use crate::common::*;

fn counts_file(inputs: &[Input], features: &FeatureOptions) -> Vec<u8> {
    let mut bytes = Vec::new();
    sbfc::count(inputs, features, &threads(2))
        .unwrap()
        .0
        .write(Output::writer(&mut bytes))
        .unwrap();
    bytes
}

fn model_file(inputs: &[Input], what: &TrainOptions, count: usize) -> Vec<u8> {
    sbfc::train(inputs, what, &threads(count)).unwrap().model.to_bytes()
}

#[test]
fn models_ignore_threads_and_record_order() {
    // Enough records for several chunks, and to overflow the sample.
    let mut lines = corpus(1, 25_000, 40);
    lines.extend(lines[..500].to_vec());
    for what in [Method::Tuned, Method::Sbfc, Method::Svm].map(method) {
        let expected = model_file(&text(&lines), &what, 1);
        for count in [2, 7] {
            Random(count as u64).shuffle(&mut lines);
            assert!(model_file(&text(&lines), &what, count) == expected);
        }
    }
}

#[test]
fn counts_of_parts_add_up_to_the_whole() {
    let mut lines = corpus(2, 45_000, 5);
    lines.extend(
        lines[..300].iter().map(|line| format!("__label__extra {line}")).collect::<Vec<_>>(),
    );
    let (first, second) = lines.split_at(22_000);
    let features = FeatureOptions::default();
    let parts = [first, second].map(|part| Input::bytes(counts_file(&text(part), &features)));
    assert!(counts_file(&parts, &features) == counts_file(&text(&lines), &features));

    let what = TrainOptions::default();
    let whole = model_file(&text(&lines), &what, 2);
    assert!(model_file(&parts, &what, 2) == whole);
    assert!(model_file(&[text(second)[0].clone(), parts[0].clone()], &what, 1) == whole);
    let [first, second] =
        [first, second].map(|part| sbfc::count(&text(part), &features, &threads(2)).unwrap().0);
    assert!(second.plus(&first).unwrap().fit(&what.fit).unwrap().to_bytes() == whole);
}

#[test]
fn counts_files_bring_their_settings_and_refuse_others() {
    let lines = corpus(3, 200, 3);
    let features = FeatureOptions { ngrams: Some(3), chars: Some(4) };
    let counts = Input::bytes(counts_file(&text(&lines), &features));
    let explicit = TrainOptions { features, ..Default::default() };
    let adopted = model_file(std::slice::from_ref(&counts), &TrainOptions::default(), 2);
    assert!(adopted == model_file(&text(&lines), &explicit, 2));

    let other = Input::bytes(counts_file(&text(&lines), &FeatureOptions::default()));
    let error = message(sbfc::train(&[counts, other], &TrainOptions::default(), &threads(2)));
    assert!(
        error.contains("--ngrams 2 --chars 0") && error.contains("--ngrams 3 --chars 4"),
        "{error}"
    );
}

#[test]
fn predictions_and_metrics_ignore_threads() {
    let model = train(&corpus(4, 2000, 6), &TrainOptions::default());
    let inputs = text(&corpus(5, 40_000, 7));
    let run = |count| {
        let metrics = model.evaluate(&inputs, &threads(count)).unwrap().0;
        (
            predictions(&model, &inputs, &threads(count)).unwrap(),
            serde_json::to_string(&metrics).unwrap(),
        )
    };
    let expected = run(1);
    assert_eq!(expected.0.lines().count(), 40_000);
    assert!(run(2) == expected && run(16) == expected);
}

fn exactly(model: &Model, scores: &Scores) -> (usize, bool, Vec<u64>) {
    let bits = (0..model.labels().len()).map(|class| scores.score(class).to_bits());
    (scores.best(), scores.is_known(), bits.collect())
}

fn assert_routes_agree(model: &Model, texts: &[String]) {
    let mut plain = Classifier::with_simd(model, *SimdLevel::available().last().unwrap());
    let bulk = predictions(model, &[Input::bytes(texts.join("\n") + "\n")], &threads(1)).unwrap();
    for (text, line) in texts.iter().zip(bulk.lines()) {
        let expected = exactly(model, &plain.classify(text).unwrap());
        assert_eq!(line.split('\t').next().unwrap(), plain.classify(text).unwrap().label());
        for simd in SimdLevel::available() {
            let mut classifier = Classifier::with_simd(model, simd);
            assert_eq!(
                exactly(model, &classifier.classify(text).unwrap()),
                expected,
                "{}",
                simd.name()
            );
            // A text that is scored in pieces has no instance.
            let Ok(instance) = classifier.instance(text) else { continue };
            assert_eq!(exactly(model, &classifier.score(&instance)), expected, "{}", simd.name());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn bitmaps_fused_keys_and_every_level_agree(
        seed: u64,
        classes in prop::sample::select(vec![2, 3, 7, 13, 30, 50, 200]),
        rule in prop::sample::select(vec![Method::Tuned, Method::Tuned, Method::Sbfc, Method::Svm, Method::Nb, Method::Knn]),
        chars in prop::sample::select(vec![0, 4]),
    ) {
        let mut what = method(rule);
        what.features.chars = Some(chars);
        let model = train(&corpus(seed, 700, classes), &what);
        let texts = examples(!seed, 20, classes).into_iter().map(|(_, text)| text);
        assert_routes_agree(&model, &texts.chain([String::new(), "unseen".into()]).collect::<Vec<_>>());
    }
}

#[test]
fn a_record_of_very_many_features_does_not_overflow() {
    let words: String = (0..36_000).map(|n| format!("x{n} ")).collect();
    for classes in [2, 60] {
        let mut lines = corpus(6, 600, classes);
        // So many are long that the model takes such a record whole.
        lines.extend(vec![format!("__label__long {words}\n"); 40]);
        let model = train(&lines, &TrainOptions::default());
        // All of its words have one row, so more of them can only make the same label surer.
        let mut classifier = model.classifier();
        let best = |scores: Scores| (scores.best(), scores.score(scores.best()));
        let (part, whole) = (
            best(classifier.classify(&words[..100_000]).unwrap()),
            best(classifier.classify(&words).unwrap()),
        );
        assert!(part.0 == whole.0 && part.1 <= whole.1);
        assert_routes_agree(&model, std::slice::from_ref(&words));
    }
}
