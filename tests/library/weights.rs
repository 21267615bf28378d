//! Records that count for more or less than one.

use sbfc::{FeatureOptions, Format, Input, Method, Model, Output, RunOptions, TrainOptions};

use crate::common::*;

const WEIGHED: [Method; 5] = [Method::Tuned, Method::Svm, Method::Nb, Method::Knn, Method::Sbfc];

fn weighted_by(field: &str) -> RunOptions {
    let mut options = threads(2);
    options.read.weight_field = Some(field.into());
    options
}

fn jsonl<'a>(records: impl IntoIterator<Item = (&'a str, &'a str, f64)>) -> [Input; 1] {
    let line = |(label, text, w)| {
        format!("{}\n", serde_json::json!({"text": text, "label": label, "w": w}))
    };
    [Input::bytes(records.into_iter().map(line).collect::<String>())]
}

fn trained(inputs: &[Input], rule: Method) -> Model {
    sbfc::train(inputs, &method(rule), &weighted_by("w")).unwrap().model
}

#[test]
fn a_whole_weight_is_that_many_copies() {
    let (records, test) = (examples(1, 2000, 6), text(&corpus(2, 200, 6)));
    let weighted = || {
        records
            .iter()
            .zip((0..4).cycle())
            .map(|((label, text), copies)| (&label[..], &text[..], copies))
    };
    let copies =
        jsonl(weighted().flat_map(|(label, text, copies)| vec![(label, text, 1.0); copies]));
    let weights = jsonl(weighted().map(|(label, text, copies)| (label, text, copies as f64)));
    for rule in WEIGHED {
        let [first, second] = [&copies, &weights]
            .map(|inputs| predictions(&trained(inputs, rule), &test, &threads(1)).unwrap());
        assert!(first == second, "{rule}");
    }
}

#[test]
fn the_heavier_side_of_a_disagreement_wins() {
    for (rule, (heavy, light)) in
        WEIGHED[..4].iter().flat_map(|&rule| [(rule, ("a", "b")), (rule, ("b", "a"))])
    {
        let records = [
            (heavy, "disputed", 0.75),
            (light, "disputed", 0.1),
            (heavy, "one", 1.0),
            (light, "two", 1.5),
        ];
        let model = trained(&jsonl(records), rule);
        assert_eq!(model.classifier().classify("disputed").unwrap().label(), heavy, "{rule}");
        assert!(
            model
                .labels()
                .iter()
                .map(|label| (label.records, (label.weight() * 100.0).round()))
                .eq([(2, 175.0), (2, 160.0)])
        );
    }
}

#[test]
fn weights_are_read_from_every_format_and_survive_counting_and_packing() {
    let what = TrainOptions::default();
    let bytes = |inputs: &[Input], options: &RunOptions| {
        sbfc::train(inputs, &what, options).unwrap().model.to_bytes()
    };
    let records = jsonl([
        ("1", "rain", 2.5),
        ("2", "goal", 1.0),
        ("2", "rain goal", 0.25),
        ("3", "none", 0.0),
    ]);
    let expected = bytes(&records, &weighted_by("w"));
    assert!(expected != bytes(&records, &threads(1)));
    for table in [
        "text,label,W\nrain,1,2.5\ngoal,2,1\nrain goal,2,2.5e-1\n",
        "w;label;text\r\n2,5;1;rain\r\n1;2;goal\r\n0,25;2;rain goal\r\n",
    ] {
        assert!(bytes(&[Input::bytes(table)], &weighted_by("w")) == expected, "{table}");
    }
    let (mut counts, mut packed, features) = (Vec::new(), Vec::new(), FeatureOptions::default());
    sbfc::count(&records, &features, &weighted_by("w"))
        .unwrap()
        .0
        .write(Output::writer(&mut counts))
        .unwrap();
    sbfc::pack(&records, Output::writer(&mut packed), &features, &weighted_by("w")).unwrap();
    for stored in [counts, packed] {
        assert!(bytes(&[Input::bytes(stored)], &threads(1)) == expected);
    }

    let mut options = threads(1);
    options.read.format = Some(Format::Vw);
    let model =
        sbfc::train(&[Input::bytes("1 2.5 | rain\n2 | goal\n")], &what, &options).unwrap().model;
    assert!(model.labels().iter().map(|label| label.weight()).eq([2.5, 1.0]));
}

#[test]
fn a_bad_weight_is_a_bad_record() {
    for (weight, cause) in [
        ("-1", "is not from 0 to"),
        ("1e9", "is not from 0 to"),
        ("NaN", "is not from 0 to"),
        ("heavy", "not a number"),
        ("", "not a number"),
    ] {
        let table = [Input::bytes(format!("text,label,w\nrain,a,1\ngoal,b,{weight}\n"))];
        let error = message(sbfc::train(&table, &TrainOptions::default(), &weighted_by("w")));
        assert!(error.contains(":3:") && error.contains(cause), "{error}");
    }
    let unclear = [Input::bytes("text;label;w\nrain;a;1.200\n")];
    assert!(
        message(sbfc::train(&unclear, &TrainOptions::default(), &weighted_by("w")))
            .contains("thousands")
    );
    let train = |inputs: &[Input]| {
        message(sbfc::train(inputs, &TrainOptions::default(), &weighted_by("weight")))
    };
    assert!(train(&jsonl([("a", "rain", 1.0)])).contains("the weight field \"weight\" is missing"));
    assert!(train(&text(&corpus(1, 5, 2))).contains("--weight-field"));
}

#[test]
fn one_heavy_record_does_not_get_its_words_named() {
    let common = [("a", "commonplace", 50.0); 5];
    let bytes =
        trained(&jsonl([("b", "secretaddress", 50.0)].into_iter().chain(common)), Method::Tuned)
            .to_bytes();
    let holds = |word: &str| bytes.windows(word.len()).any(|window| window == word.as_bytes());
    assert!(holds("commonplace") && !holds("secretaddress"));
}
