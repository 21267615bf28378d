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
        ("20news", 0.857),
        ("r8", 0.965),
        ("mr", 0.777),
        ("imdb", 0.892),
        ("agnews_part", 0.884),
        ("trec50", 0.803),
        ("banking77", 0.900),
        ("clinc150", 0.904),
        ("thucnews_titles", 0.866),
        ("tweet_emoji", 0.414),
    ];
    let (mut accuracy, mut ece) = (0.0, 0.0);
    for (set, floor) in floors {
        let metrics = measure(set, &TrainOptions::default());
        assert!(metrics.accuracy >= floor, "{set}: {}", metrics.accuracy);
        accuracy += metrics.accuracy / 10.0;
        ece += metrics.ece.unwrap() / 10.0;
    }
    assert!(accuracy >= 0.83 && ece <= 0.04, "accuracy {accuracy}, calibration error {ece}");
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
        ("cooking", Method::Tuned, 0.64),
        ("cooking", Method::Svm, 0.70),
        ("goemotions", Method::Tuned, 0.57),
    ] {
        let accuracy = measure(set, &method(rule)).accuracy;
        assert!(accuracy >= floor, "{set} with {rule}: {accuracy}");
    }
}
