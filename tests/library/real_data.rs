//! Accuracy on public corpora. Run with `SBFC_DATA=… cargo test -- --ignored`.

use sbfc::{Input, Method, Metrics, TrainOptions};

use crate::common::*;

fn measure(set: &str, what: &TrainOptions) -> Metrics {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    let file = |part: &str| [Input::Path(format!("{data}/text/{set}/{part}.txt.zst").into())];
    let model = sbfc::train(&file("train"), what, &threads(2)).unwrap().model;
    model.evaluate(&file("test"), &threads(2)).unwrap().0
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
    assert!(accuracy >= 0.84 && ece <= 0.04, "accuracy {accuracy}, calibration error {ece}");
    assert!(measure("ntrex_langid", &TrainOptions::default()).accuracy >= 0.974);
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
