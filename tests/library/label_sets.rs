//! Negative examples, and sets of labels that cannot be what was meant.

use sbfc::{Columns, FitOptions, Input, Method, Model, TrainOptions};
use serde_json::json;

use crate::common::*;
use crate::reading::*;

/// Records of the largest class have no label, and some of the others have two.
fn with_negatives(seed: u64, records: usize) -> [Input; 1] {
    let record = |(label, text): (String, String)| {
        let labels = match &label[..] {
            "c0" => vec![],
            "c3" => vec!["c3", "c1"],
            other => vec![other],
        };
        format!("{}\n", json!({"text": text, "labels": labels}))
    };
    one(examples(seed, records, 4).into_iter().map(record).collect::<String>())
}

fn labels_for(model: &Model, text: &str) -> Vec<String> {
    let mut classes = Vec::new();
    model.classifier().classify(text).unwrap().labels(&mut classes);
    classes.iter().map(|&class| model.labels()[class].name.clone()).collect()
}

fn trained(lines: String, what: &TrainOptions) -> sbfc::Result<Model> {
    Ok(sbfc::train(&one(lines), what, &threads(1))?.model)
}

#[test]
fn a_model_that_saw_negatives_answers_them_with_no_label() {
    for rule in [Method::Tuned, Method::Svm, Method::Nb, Method::Knn, Method::Sbfc1] {
        let model =
            sbfc::train(&with_negatives(1, 1500), &method(rule), &threads(2)).unwrap().model;
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        assert!(model.labels().iter().map(|label| &label.name).eq(["c1", "c2", "c3"]), "{rule}");
        assert!(model.negatives() > 600);
        let (negative, positive) =
            ("Topic0 Topic1 Topic2 Topic3", "Topic14 Topic15 Topic16 Topic19");
        assert!(labels_for(&model, negative).is_empty(), "{rule}");
        assert!(rule == Method::Knn || labels_for(&model, positive) == ["c2"], "{rule}");
        let mut all = Vec::new();
        model.classifier().classify(negative).unwrap().top(9, &mut all);
        assert_eq!(all.len(), 3);
        assert_eq!(model.strongest_features(2).len(), 3);
    }
}

#[test]
fn evaluation_counts_no_label_as_right_for_a_negative() {
    let model =
        sbfc::train(&with_negatives(1, 1500), &Default::default(), &threads(2)).unwrap().model;
    let metrics = model.evaluate(&with_negatives(2, 500), &threads(2)).unwrap().0;
    assert_eq!((metrics.records, metrics.labels.len(), metrics.new_label_records), (500, 3, 0));
    assert!(metrics.accuracy > 0.8 && metrics.micro_f1 > 0.8, "{}", metrics.accuracy);
    assert_eq!(
        model.evaluate(&one("Topic0 Topic1 Topic2\n"), &threads(1)).unwrap().0.accuracy,
        1.0
    );
}

#[test]
fn one_label_and_its_negatives_are_enough_even_in_a_few_records() {
    let lines =
        "__label__rude go away fool\n__label__rude what a fool\nhave a good trip\nsee you soon\n";
    let fit = FitOptions { multi_label: Some(true), ..Default::default() };
    let model = trained(lines.into(), &TrainOptions { fit, ..Default::default() }).unwrap();
    assert_eq!(labels_for(&model, "what a fool"), ["rude"]);
    assert!(labels_for(&model, "see you soon").is_empty());
    assert!(message(trained(lines.into(), &Default::default())).contains("--negatives"));
}

#[test]
fn one_label_or_no_text_can_be_counted_and_not_trained_on() {
    for (lines, cause) in [
        ("__label__a one\n__label__a two\n", "every record has the label \"a\""),
        ("text,label\n,a\n,b\n", "text is empty"),
        ("{\"text\": \"one\", \"labels\": []}\n", "has a label"),
    ] {
        assert!(message(trained(lines.into(), &Default::default())).contains(cause));
        let counts = counted(&one(lines), Default::default()).unwrap();
        assert!(
            message(sbfc::train(&one(counts), &Default::default(), &threads(1))).contains(cause)
        );
    }
}

#[test]
fn nearly_as_many_labels_as_records_are_refused_with_the_likely_cause() {
    let each = |line: &dyn Fn(usize) -> String| (0..400).map(line).collect::<String>();
    let table = |row: &dyn Fn(usize) -> String| "label\ttext\n".to_owned() + &each(row);
    let ids = table(&|at| format!("doc-{at}\tw{at}\n"));
    for (lines, cause) in [
        (
            each(&|at| format!("__label__c{},w{} more\n", at % 2, at * at % 1009 % 150)),
            "run on into the text",
        ),
        (table(&|at| format!("here is text {at}\tc{}\n", at % 2)), "seem to be texts"),
        (table(&|at| format!("0.{at:03}7\tw{at}\n")), "--target-field"),
        (ids.clone(), "seem to be ids"),
    ] {
        let said = message(trained(lines, &Default::default()));
        assert!(said.contains(cause), "{said}");
    }
    let fit = FitOptions { multi_label: Some(false), ..Default::default() };
    assert!(trained(ids, &TrainOptions { fit, ..Default::default() }).is_ok());
    assert!(trained(table(&|at| format!("c{}\tw{at}\n", at / 2)), &Default::default()).is_ok());
}

#[test]
fn labels_that_differ_as_if_by_mistake_are_noticed() {
    let are_alike = |labels: [&'static str; 2]| {
        let records = Columns::text(vec!["one", "two"]).with_labels(labels.to_vec());
        let model = sbfc::train(&[Input::Columns(records)], &Default::default(), &threads(1))
            .unwrap()
            .model;
        model.alike_labels().is_some()
    };
    for other in [
        "Hard news",
        "hard news.",
        "ｈａｒｄ ｎｅｗｓ",
        "hard\u{A0}news",
        "'hard news'",
        "hard news\u{200B}",
    ] {
        assert!(are_alike(["hard news", other]), "{other}");
    }
    assert!(![["c", "c++"], ["1", "-1"], [".", ","], ["net", ".net"]].into_iter().any(are_alike));
}

#[test]
fn a_model_whose_labels_have_a_point_is_evaluated_on_records_that_have_one() {
    let lines = "a,1.0\nb,2.0\n";
    let options = reading(format(sbfc::Format::Timbl));
    let model = sbfc::train(&one(lines), &Default::default(), &options).unwrap().model;
    assert_eq!(model.evaluate(&one("a,1\nb,2.0\n"), &options).unwrap().0.accuracy, 1.0);
}
