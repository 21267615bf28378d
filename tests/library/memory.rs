//! A limit on memory changes where the work waits, and nothing else.

use sbfc::{FeatureOptions, FitOptions, Input, Method, Output, RunOptions, TrainOptions};

use crate::common::*;

fn within(max_memory: u64, count: usize) -> RunOptions {
    RunOptions { max_memory: Some(max_memory), ..threads(count) }
}

#[test]
fn models_and_counts_are_the_same_however_little_memory_there_is() {
    // Each shard spills several times, and many features reach five records only across runs.
    let records = text(&corpus(1, 30_000, 40));
    let small = FitOptions { max_size: Some(300_000), ..Default::default() };
    for what in [
        method(Method::Tuned),
        method(Method::Sbfc),
        TrainOptions { fit: small, ..Default::default() },
    ] {
        let bytes = |options| sbfc::train(&records, &what, &options).unwrap().model.to_bytes();
        let expected = bytes(threads(2));
        assert!(bytes(within(1, 3)) == expected && bytes(within(20 << 20, 1)) == expected);
    }

    let counts = |inputs: &[Input], options| {
        let (mut bytes, features) = (Vec::new(), FeatureOptions::default());
        sbfc::count(inputs, &features, &options)
            .unwrap()
            .0
            .write(Output::writer(&mut bytes))
            .unwrap();
        bytes
    };
    let expected = counts(&records, threads(2));
    assert!(counts(&records, within(1, 2)) == expected);
    assert!(counts(&[Input::bytes(expected.clone())], within(1, 2)) == expected);
}

#[test]
fn runs_on_disk_are_added_up_as_the_same_features_come_again() {
    let line = |record: usize| {
        let words = (0..100).map(|word| format!(" w{}", (record * 100 + word) % 50_000));
        format!("__label__{}{}\n", record % 2, words.collect::<String>())
    };
    let records = text(&(0..8000).map(line).collect::<Vec<_>>());
    let what = TrainOptions {
        features: FeatureOptions { ngrams: Some(1), chars: None },
        ..method(Method::Nb)
    };
    let bytes = |options| sbfc::train(&records, &what, &options).unwrap().model.to_bytes();
    assert!(bytes(within(1, 2)) == bytes(threads(2)));
}

#[test]
fn a_method_that_holds_its_records_says_when_they_do_not_fit() {
    let error = message(sbfc::train(
        &text(&corpus(1, 5000, 3)),
        &method(Method::Svm),
        &within(1_000_000, 2),
    ));
    assert!(error.contains("--max-memory") && error.contains("tuned"), "{error}");
}
