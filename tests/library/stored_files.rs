//! Models and counts on disk: damage, privacy and released formats.

use sbfc::{Counts, FeatureOptions, Input, Method, Model, Output, TrainOptions};

use crate::common::*;

fn small_model() -> Vec<u8> {
    train(&corpus(1, 12, 3), &TrainOptions::default()).to_bytes()
}

#[test]
fn a_model_cut_at_any_length_is_refused() {
    let bytes = small_model();
    assert!(Model::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    for len in 0..bytes.len() {
        let error = message(Model::from_bytes(&bytes[..len]));
        assert!(error.contains("the model is damaged"), "at {len}: {error}");
    }
    assert!(message(Model::from_bytes(&bytes.repeat(2))).contains("damaged"));
}

#[test]
fn a_model_with_any_byte_changed_is_refused() {
    let mut bytes = small_model();
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        let error = message(Model::from_bytes(&bytes));
        assert!(error.contains("damaged"), "at {at}: {error}");
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn a_later_format_version_asks_for_an_upgrade() {
    let mut bytes = small_model();
    bytes[8] = 99;
    assert!(message(Model::from_bytes(&bytes)).contains("format version 99"));
}

#[test]
fn damaged_counts_and_files_of_the_wrong_kind_are_refused() {
    let (counts, _) =
        sbfc::count(&text(&corpus(1, 30, 3)), &FeatureOptions::default(), &threads(1)).unwrap();
    let mut bytes = Vec::new();
    counts.write(Output::writer(&mut bytes)).unwrap();
    let train_on = |bytes: &[u8]| {
        message(sbfc::train(&[Input::bytes(bytes.to_vec())], &TrainOptions::default(), &threads(1)))
    };
    for at in (8..bytes.len()).step_by(97) {
        assert!(train_on(&bytes[..at]).contains("the counts file is damaged"));
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(train_on(&changed).contains("damaged"));
    }
    assert!(message(Model::from_bytes(&bytes)).contains("this is a counts file, not a model"));
    assert!(train_on(&small_model()).contains("this is a model"));
    let model = Model::from_bytes(&small_model()).unwrap();
    assert!(
        message(predictions(&model, &[Input::bytes(bytes)], &threads(2))).contains("counts file")
    );
}

#[test]
fn a_model_names_only_features_of_five_records() {
    let mut lines = corpus(1, 50, 2);
    lines.extend((0..4).map(|n| format!("__label__c0 secretaddress w{n}\n")));
    lines.extend((0..5).map(|n| format!("__label__c0 commonplace w{n}\n")));
    let bytes = train(&lines, &TrainOptions::default()).to_bytes();
    let holds = |word: &str| bytes.windows(word.len()).any(|window| window == word.as_bytes());
    assert!(holds("commonplace") && !holds("secretaddress"));
}

#[test]
fn files_of_format_version_3_still_open() {
    let test = [Input::Path(fixture("test.txt"))];
    let expected = |name: &str| {
        std::fs::read_to_string(fixture(&format!("formats/v3-{name}.expected"))).unwrap()
    };
    for name in ["tuned", "spelling", "sbfc", "fasttext"] {
        let model = Model::open(fixture(&format!("formats/v3-{name}.sbfc"))).unwrap();
        assert_eq!(predictions(&model, &test, &threads(1)).unwrap(), expected(name));
    }
    let trained = |name: &str, what: &TrainOptions| {
        sbfc::train(&[Input::Path(fixture(name))], what, &threads(1)).unwrap().model
    };
    for name in ["formats/v3.counts", "formats/v3.pack"] {
        let model = trained(name, &method(Method::Sbfc));
        assert_eq!(predictions(&model, &test, &threads(1)).unwrap(), expected("sbfc"));
    }

    let (numeric, mut numbers) =
        (Model::open(fixture("formats/v3-numeric.sbfc")).unwrap(), Vec::new());
    numeric.predict(&test, Output::writer(&mut numbers), &Default::default(), &threads(1)).unwrap();
    assert_eq!(String::from_utf8(numbers).unwrap(), expected("numeric"));
    let refitted = trained("formats/v3-numeric.counts", &TrainOptions::default());
    let value = |text| refitted.classifier().classify(text).unwrap().value().unwrap();
    assert!(value("goal match") > value("rain wind"));
}

#[test]
fn files_of_format_version_2_still_open() {
    let test = [Input::Path(fixture("test.txt"))];
    for name in ["weighted", "weighted-sbfc", "compact"] {
        let model = Model::open(fixture(&format!("formats/v2-{name}.sbfc"))).unwrap();
        let expected =
            std::fs::read_to_string(fixture(&format!("formats/v2-{name}.expected"))).unwrap();
        assert_eq!(predictions(&model, &test, &threads(1)).unwrap(), expected);
    }
    let expected = std::fs::read_to_string(fixture("formats/v2-weighted-sbfc.expected")).unwrap();
    for name in ["formats/v2.counts", "formats/v2.pack"] {
        let trained =
            sbfc::train(&[Input::Path(fixture(name))], &method(Method::Sbfc), &threads(1));
        assert_eq!(predictions(&trained.unwrap().model, &test, &threads(1)).unwrap(), expected);
    }
}

#[test]
fn files_of_format_version_1_still_open() {
    let test = [Input::Path(fixture("test.txt"))];
    for name in ["tuned", "binary", "wide", "multi-label", "sbfc", "nb", "knn"] {
        let model = Model::open(fixture(&format!("formats/v1-{name}.sbfc"))).unwrap();
        let expected =
            std::fs::read_to_string(fixture(&format!("formats/v1-{name}.expected"))).unwrap();
        assert_eq!(predictions(&model, &test, &threads(1)).unwrap(), expected);
    }
    let counts = Counts::open(fixture("formats/v1.counts")).unwrap();
    for what in [method(Method::Tuned), method(Method::Sbfc)] {
        let direct =
            sbfc::train(&[Input::Path(fixture("train.txt"))], &what, &threads(1)).unwrap().model;
        let refitted = counts.fit(&what.fit).unwrap();
        assert_eq!((refitted.settings().tokeniser, direct.settings().tokeniser), (1, 2));
        let unpacked = sbfc::train(&[Input::Path(fixture("formats/v1.pack"))], &what, &threads(1))
            .unwrap()
            .model;
        assert!(unpacked.to_bytes() == refitted.to_bytes());
    }
}
