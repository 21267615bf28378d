//! What each method computes.

use std::collections::{BTreeMap, BTreeSet};

use sbfc::{Input, Method, Model, TrainOptions};

use crate::common::*;

fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{line}\n")).collect()
}

fn words_only(rule: Method) -> TrainOptions {
    let mut what = method(rule);
    what.features.ngrams = Some(1);
    what
}

fn scores(model: &Model, text: &str) -> BTreeMap<String, f64> {
    let mut classifier = model.classifier();
    let scores = classifier.classify(text).unwrap();
    model
        .labels()
        .iter()
        .enumerate()
        .map(|(class, label)| (label.name.clone(), scores.score(class)))
        .collect()
}

#[test]
fn the_papers_example_gives_its_scores() {
    let inputs = [Input::Path(fixture("paper-example.txt"))];
    let expect = |rule, text, clima: f64, atmosfera: f64| {
        let trained = sbfc::train(&inputs, &words_only(rule), &threads(1)).unwrap();
        assert_eq!(trained.dropped_labels, 1);
        assert_eq!(
            scores(&trained.model, text),
            [("clima".into(), clima), ("atmosfera".into(), atmosfera)].into()
        );
    };
    expect(Method::Sbfc, "f2 f3", 1.0, 4.0 / 3.0);
    expect(Method::Sbfc, "f1 f4 f1", 2.0, 8.0 / 3.0);
    expect(Method::Sbfc1, "f2 f3", 1.0, 2.0);
    expect(Method::Sbfc2, "f2 f3", 1.0, 2.0 / 3.0);
}

#[test]
fn sbfc_agrees_with_counting_by_hand() {
    let set =
        |text: &str| text.replace(',', " ,").split(' ').map(str::to_owned).collect::<BTreeSet<_>>();
    let training: Vec<_> =
        examples(7, 1500, 9).into_iter().map(|(label, text)| (label, set(&text))).collect();
    let model = train(&corpus(7, 1500, 9), &words_only(Method::Sbfc));
    for (_, text) in examples(8, 30, 9) {
        for (label, score) in scores(&model, &text) {
            let own: Vec<_> = training.iter().filter(|record| record.0 == label).collect();
            let count = |word: &String| own.iter().filter(|record| record.1.contains(word)).count();
            let counts: Vec<usize> =
                set(&text).iter().map(count).filter(|&count| count > 0).collect();
            assert_eq!(
                score,
                (counts.len() * counts.iter().sum::<usize>()) as f64 / own.len() as f64
            );
        }
    }
}

#[test]
fn ties_go_to_the_larger_class_and_then_the_first_name() {
    let even = "__label__b x\n__label__b x\n__label__a x\n__label__a x\n";
    let best = |text: &str| {
        train(&lines(text), &method(Method::Sbfc))
            .classifier()
            .classify("x")
            .unwrap()
            .label()
            .to_owned()
    };
    assert_eq!(best(even), "a");
    assert_eq!(best(&format!("{even}__label__b x\n")), "b");
}

#[test]
fn the_baseline_and_unknown_text_get_the_prior() {
    let training = lines("__label__a one two\n__label__b three\n__label__b four\n__label__b five");
    for (rule, text) in [(Method::Baseline, "one two"), (Method::Tuned, "nothing known")] {
        let scores = scores(&train(&training, &method(rule)), text);
        assert!(
            (scores["b"] - 0.75).abs() < 1e-6 && (scores["a"] - 0.25).abs() < 1e-6,
            "{scores:?}"
        );
    }
}

#[test]
fn tuned_is_accurate_and_calibrated_with_few_classes_and_many() {
    for classes in [2, 12, 150] {
        let accuracy = |rule| {
            let model = train(&corpus(9, 6000, classes), &method(rule));
            model.evaluate(&text(&corpus(10, 4000, classes)), &threads(2)).unwrap().0
        };
        let (tuned, paper) = (accuracy(Method::Tuned), accuracy(Method::Sbfc));
        assert!(
            tuned.accuracy > paper.accuracy.max(0.75),
            "{} against {}",
            tuned.accuracy,
            paper.accuracy
        );
        assert!(tuned.ece.unwrap() < 0.03 && paper.ece.is_none(), "{:?}", tuned.ece);
    }
}

#[test]
fn learners_are_sensible_with_a_handful_of_records() {
    let cases = [
        "__label__good lovely film\n__label__bad awful film",
        "__label__a red apple\n__label__b green pear\n__label__c yellow banana",
        "__label__a the red apple\n__label__a the red cherry\n__label__a the red plum\n__label__b the green pear",
        "__label__good this is good\n__label__bad this is bad\n__label__good it was great\n__label__bad it was awful",
    ];
    for (training, rule) in cases
        .into_iter()
        .flat_map(|case| [Method::Tuned, Method::Svm].map(|rule| (lines(case), rule)))
    {
        let model = train(&training, &method(rule));
        assert_eq!(
            model.evaluate(&text(&training), &threads(1)).unwrap().0.accuracy,
            1.0,
            "{training:?}"
        );
        assert!((scores(&model, "red film").values().sum::<f64>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn copies_of_a_record_do_not_vouch_for_each_other() {
    // The labels are random, so nothing can be learned, however often each record is repeated.
    let mut random = Random(11);
    let noise = |seed, random: &mut Random| -> Vec<String> {
        examples(seed, 1500, 1)
            .iter()
            .map(|(_, text)| format!("__label__{} {text}\n", random.below(2)))
            .collect()
    };
    let model = train(&vec![noise(12, &mut random); 4].concat(), &TrainOptions::default());
    let metrics = model.evaluate(&text(&noise(13, &mut random)), &threads(1)).unwrap().0;
    assert!(metrics.ece.unwrap() < 0.1, "{:?}", metrics.ece);
}

#[test]
fn min_count_leaves_out_rare_features() {
    let training =
        lines("__label__a often rare\n__label__a often\n__label__b other\n__label__b other often");
    for rule in [Method::Tuned, Method::Sbfc] {
        let mut what = words_only(rule);
        what.fit.min_count = Some(2);
        let model = train(&training, &what);
        assert_eq!(model.describe().features, 2);
        assert!(!model.classifier().classify("rare").unwrap().is_known());
    }
}

#[test]
fn metrics_match_a_worked_case() {
    let model = train(
        &lines("__label__a x\n__label__a x\n__label__b y\n__label__b y"),
        &method(Method::Sbfc),
    );
    let test = lines("__label__a x\n__label__a y\n\n__label__b y\n__label__new x");
    let metrics = model.evaluate(&text(&test), &threads(1)).unwrap().0;
    assert_eq!((metrics.records, metrics.accuracy, metrics.new_label_records), (4, 0.5, 1));
    assert!((metrics.macro_f1 - (0.5 + 2.0 / 3.0) / 3.0).abs() < 1e-12);
    assert_eq!((metrics.labels["b"].precision, metrics.labels["new"].precision), (Some(0.5), None));

    let baseline =
        train(&lines("__label__a\n__label__a\n__label__a\n__label__b"), &method(Method::Baseline));
    assert!(
        (baseline.evaluate(&text(&test), &threads(1)).unwrap().0.ece.unwrap() - 0.25).abs() < 1e-6
    );
}
