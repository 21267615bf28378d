//! Accuracy on public corpora. Run with `SBFC_DATA=… cargo test -- --ignored`.

use sbfc::{Input, Method, Metrics, Model, TrainOptions};

use crate::common::*;
use crate::near_copies::{EDITS, with_copies};

fn file(set: &str, part: &str) -> [Input; 1] {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    [Input::Path(format!("{data}/text/{set}/{part}.txt.zst").into())]
}

fn evaluate(model: &Model, set: &str, part: &str) -> Metrics {
    model.evaluate(&file(set, part), &threads(2)).unwrap().0
}

fn trained(set: &str, what: &TrainOptions) -> Model {
    sbfc::train(&file(set, "train"), what, &threads(2)).unwrap().model
}

fn measure(set: &str, what: &TrainOptions) -> Metrics {
    evaluate(&trained(set, what), set, "test")
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_default_keeps_its_accuracy_and_calibration() {
    let floors = [
        ("20news", 0.865),
        ("r8", 0.970),
        ("mr", 0.785),
        ("imdb", 0.904),
        ("agnews_part", 0.900),
        ("trec50", 0.812),
        ("banking77", 0.912),
        ("clinc150", 0.916),
        ("thucnews_titles", 0.875),
        ("tweet_emoji", 0.428),
    ];
    let (mut accuracy, mut ece) = (0.0, 0.0);
    for (set, floor) in floors {
        let metrics = measure(set, &TrainOptions::default());
        assert!(metrics.accuracy >= floor, "{set}: {}", metrics.accuracy);
        accuracy += metrics.accuracy / 10.0;
        ece += metrics.ece.unwrap() / 10.0;
    }
    assert!(accuracy >= 0.846 && ece <= 0.025, "accuracy {accuracy}, calibration error {ece}");
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn languages_are_told_from_a_word_or_two() {
    let model = trained("ntrex_langid", &TrainOptions::default());
    for (part, floor) in [("test", 0.977), ("other-pairs", 0.78), ("other-words", 0.64)] {
        let accuracy = evaluate(&model, "ntrex_langid", part).accuracy;
        assert!(accuracy >= floor, "{part}: {accuracy}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn a_near_copy_of_every_record_costs_little() {
    for set in ["mr", "banking77", "agnews_part"] {
        let Input::Path(path) = &file(set, "train")[0] else { unreachable!() };
        let plain = zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap();
        let plain = Vec::from_iter(
            String::from_utf8(plain).unwrap().split_inclusive('\n').map(String::from),
        );
        let measure = |lines: &[String]| {
            let model = train(lines, &TrainOptions::default());
            let metrics = evaluate(&model, set, "test");
            [
                metrics.accuracy,
                metrics.ece.unwrap(),
                model.describe().held_out_accuracy.unwrap().into(),
            ]
        };
        let before = measure(&plain);
        for edit in EDITS {
            let after = measure(&with_copies(&plain, 1, edit));
            let is_alike = after[0] >= before[0] - 0.01
                && after[1] <= before[1] + 0.02
                && (after[2] - before[2]).abs() <= 0.03;
            assert!(is_alike, "{set}: {after:?} after {before:?}");
        }
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_papers_rule_gets_the_same_records_right() {
    for (set, right) in [("r8", 1915.0), ("clinc150", 3676.0)] {
        let metrics = measure(set, &method(Method::Sbfc));
        assert_eq!((metrics.accuracy * metrics.records as f64).round(), right, "{set}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn many_labels_and_several_to_a_record_are_ranked_well() {
    for (set, rule, floor) in [
        ("cooking", Method::Tuned, 0.65),
        ("cooking", Method::Svm, 0.71),
        ("goemotions", Method::Tuned, 0.57),
        ("goemotions", Method::Svm, 0.595),
    ] {
        let accuracy = measure(set, &method(rule)).accuracy;
        assert!(accuracy >= floor, "{set} with {rule}: {accuracy}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn numbers_are_ranked_better_than_by_ridge_regression() {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    let file = |part: &str| [Input::Path(format!("{data}/as-published/sst5_{part}.jsonl").into())];
    let mut options = threads(2);
    options.read.target_field = Some("label".into());
    let model = sbfc::train(&file("train"), &TrainOptions::default(), &options).unwrap().model;
    let metrics = model.evaluate_numeric(&file("test"), &options).unwrap().0;
    assert!(metrics.spearman >= Some(0.685) && metrics.mae <= 0.816, "{metrics}");
}
