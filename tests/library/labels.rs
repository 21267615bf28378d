//! Labels as people have them.

use sbfc::{Format, Input, OnError, Output, ReadOptions, RunOptions};

use crate::common::*;
use crate::reading::*;

/// JSONL whose records have these values as `labels`.
fn jsonl(values: &[&str]) -> String {
    values.iter().map(|value| format!("{{\"text\": \"w\", \"labels\": {value}}}\n")).collect()
}

fn csv(field: &str, cells: &[&str]) -> String {
    let rows = cells.iter().map(|cell| format!("w,\"{}\"\n", cell.replace('"', "\"\"")));
    format!("text,{field}\n{}", rows.collect::<String>())
}

#[track_caller]
fn labels_of(text: String) -> String {
    let found = label_counts(&one(line_by_line(&text)), Default::default()).unwrap();
    assert_eq!(found, label_counts(&one(text), Default::default()).unwrap());
    found
}

#[test]
fn a_one_hot_list_names_labels_by_position() {
    for values in [
        ["[1, 0, 0]", "[0, 0, 1]", "[1, 1, 0]", "[0, 0, 0]"],
        ["[1.0, 0.0, 0.0]", "[0.0, 0.0, 1.0]", "[1.0, 1.0, 0.0]", "[0.0, 0.0, 0.0]"],
        ["[true, false, false]", "[false, false, true]", "[true, true, false]", "[]"],
    ] {
        assert_eq!(labels_of(jsonl(&values)), "0:2 1:1 2:1 :1");
        assert_eq!(labels_of(csv("label", &values)), "0:2 1:1 2:1 :1");
    }
    assert_eq!(labels_of(csv("label", &["[0. 1. 0.]", "[0. 0. 1.]"])), "1:1 2:1");
    assert_eq!(labels_of(jsonl(&["[0, 1]", "[0, 1]", "[1, 0]"])), "0:1 1:2");
}

#[test]
fn a_list_of_class_numbers_is_not_taken_for_one_hot() {
    assert_eq!(labels_of(jsonl(&["[0, 1]", "[1]", "[0, 1, 2]"])), "0:2 1:3 2:1");
    assert_eq!(labels_of("__label__0 __label__1 w\n".into()), "0:1 1:1");
    assert_eq!(labels_of("0,1 3:1\n".into()), "0:1 1:1");
}

#[test]
fn a_list_that_breaks_its_files_pattern_is_a_bad_record() {
    for (values, cause) in [
        (["[1, 0, 0]", "[1, 0]"], "has 2 items"),
        (["[1, 0, 0]", "[0, 2, 0]"], "holds \"2\""),
        (["[4]", "[0, 1, 0]"], "the first ones were not"),
    ] {
        let said = message(counted(&one(jsonl(&values)), Default::default()));
        assert!(said.starts_with("memory:2: ") && said.contains(cause), "{said}");
    }
}

#[test]
fn a_list_saved_as_text_is_a_list() {
    for cells in [
        ["['a', 'b c']", "['a']"],
        [r#"["a","b c"]"#, r#"["a"]"#],
        ["['a' 'b c']", "('a',)"],
        ["[a]", "[a, b c]"],
        [r#"{a,"b c"}"#, "{a}"],
    ] {
        assert_eq!(labels_of(csv("label", &cells)), "a:2 b c:1");
    }
    assert_eq!(labels_of(csv("tags", &["[a]", "[b]"])), "a:1 b:1");
    assert_eq!(labels_of(csv("label", &["[gone]", "(0, 5]"])), "(0, 5]:1 [gone]:1");
    assert_eq!(labels_of(csv("label", &["__label__a __label__b"])), "a:1 b:1");
}

#[test]
fn a_whole_number_is_one_label_however_it_is_written_and_a_code_stays() {
    let cells =
        ["1", "1.0", "+1", "1.000000000000000000e+00", "-0.0", "01", "007", "1.10", "1.1", "1e3"];
    let expected = "007:1 01:1 0:1 1.10:1 1.1:1 1:4 1e3:1";
    assert_eq!(labels_of(csv("label", &cells)), expected);
    assert_eq!(labels_of(cells.map(|cell| format!("__label__{cell} w\n")).concat()), expected);
}

#[test]
fn several_fields_of_zeros_and_ones_are_labels() {
    let table = "id,text,rude,spam\n1,w,1,0\n2,w,True,1.0\n3,w,0,\n";
    let jsonl = "{\"text\":\"w\",\"rude\":true}\n{\"text\":\"w\",\"rude\":1,\"spam\":1}\n{\"text\":\"w\",\"spam\":false}\n";
    for (text, names) in [(table, "rude,spam"), (table, "3,4"), (jsonl, "rude,spam")] {
        assert_eq!(label_counts(&one(text), fields(&["text"], names)).unwrap(), ":1 rude:2 spam:1");
    }
    assert!(message(counted(&one(table), fields(&["text"], "id,spam"))).contains("must be 0 or 1"));
    assert!(message(counted(&one(table), Default::default())).contains("fields of 0 and 1"));
}

#[test]
fn an_empty_list_is_a_negative_example_and_a_null_is_a_missing_label() {
    assert_eq!(labels_of(jsonl(&["[]", "[\"a\"]"])), ":1 a:1");
    let separated = ReadOptions { label_separator: Some("|".into()), ..Default::default() };
    assert_eq!(label_counts(&one(csv("label", &["a|b", ""])), separated).unwrap(), ":1 a:1 b:1");
    for text in
        [jsonl(&["[\"a\"]", "null"]), csv("label", &["a", ""]), "__label__a w\n\nw\n".into()]
    {
        assert!(message(counted(&one(text.clone()), Default::default())).contains("--negatives"));
        let negatives = ReadOptions { negatives: true, ..Default::default() };
        assert_eq!(label_counts(&one(text.clone()), negatives.clone()).unwrap(), ":1 a:1");
        let mut packed = Vec::new();
        sbfc::pack(
            &one(text),
            Output::writer(&mut packed),
            &Default::default(),
            &reading(negatives),
        )
        .unwrap();
        assert_eq!(label_counts(&one(packed), Default::default()).unwrap(), ":1 a:1");
    }
}

#[test]
fn a_label_ends_where_fasttext_ends_it() {
    let lines = "__label__San\u{A0}Jose w\n__label__San\u{3000}Juan\x0Bw\n__label__Rome\0w\n";
    let found = label_counts(&one(lines), format(Format::Text)).unwrap();
    assert_eq!(found, "Rome:1 San\u{A0}Jose:1 San\u{3000}Juan:1");
}

#[test]
fn a_label_that_cannot_be_one_is_a_bad_record() {
    for text in [
        csv("label", &["a", &"word ".repeat(300), "b"]),
        "__label__a w\n\n__label__a,__label__b w\n__label__b w\n".into(),
    ] {
        assert!(
            message(counted(&one(text.clone()), Default::default()))
                .starts_with("memory:3: the label")
        );
        let skipping = RunOptions { on_error: OnError::Skip, ..threads(1) };
        let (counts, summary) = sbfc::count(&one(text), &Default::default(), &skipping).unwrap();
        assert_eq!((counts.labels().len(), summary.skipped), (2, 1));
    }
}

const PAGE: &str = "{\"text\": \"w\", \"stars\": 3}\n";

#[test]
fn folders_are_the_labels_of_records_that_have_none() {
    let named = [
        ("good/0.jsonl", ""),
        ("good/2024/a.jsonl", PAGE),
        ("good/b.txt", "w\n\nw\n"),
        ("random/c.csv", "text\nw\n"),
    ];
    let (inputs, _folder) = files(&named);
    assert_eq!(label_counts(&inputs, Default::default()).unwrap(), "good:3 random:1");
    let chosen = ReadOptions { label_folders: vec!["good/".into()], ..Default::default() };
    assert_eq!(label_counts(&inputs[..3], chosen).unwrap(), "good:3");
}

#[test]
fn folders_are_not_guessed_to_be_labels_where_they_may_be_something_else() {
    let labelled = "{\"text\": \"w\", \"label\": \"x\"}\n";
    let found = |named: &[(&str, &str)]| {
        let (inputs, _folder) = files(named);
        label_counts(&inputs, Default::default())
    };
    assert_eq!(found(&[("a/1.jsonl", labelled), ("b/1.jsonl", labelled)]).unwrap(), "x:2");
    for names in [
        &["train/a.jsonl", "test/a.jsonl"][..],
        &["2023/a.jsonl", "2024/a.jsonl"],
        &["good/a.jsonl", "b.jsonl"],
        &["web/pos/a.jsonl", "web/neg/a.jsonl", "news/pos/a.jsonl", "news/neg/a.jsonl"],
    ] {
        let named: Vec<_> = names.iter().map(|&name| (name, PAGE)).collect();
        assert!(message(found(&named)).contains("--label-folders"), "{names:?}");
    }
    assert!(found(&[("a/1.jsonl", PAGE), ("b/1.jsonl", labelled)]).is_err());
}

#[test]
fn a_folder_named_key_and_value_is_a_field() {
    let named = [
        ("label=a%2Fb/lang=en/0.jsonl", "{\"text\": \"w\", \"tags\": \"t\"}\n"),
        ("label=1.0/lang=de/0.csv", "text,n\nw,1\n"),
        ("label=1/lang=de/0.txt", "w\n"),
    ];
    let (inputs, _folder) = files(&named);
    assert_eq!(label_counts(&inputs, Default::default()).unwrap(), "1:2 a/b:1");
    let by_language = ReadOptions { label_field: Some("lang".into()), ..Default::default() };
    assert_eq!(label_counts(&inputs, by_language).unwrap(), "de:2 en:1");

    let (inputs, _folder) = files(&[
        ("topic=t/0.csv", "text,label\nw,x\n"),
        ("label=__HIVE_DEFAULT_PARTITION__/0.txt", "w\n"),
    ]);
    assert_eq!(label_counts(&inputs[..1], Default::default()).unwrap(), "x:1");
    assert!(message(counted(&inputs[1..], Default::default())).contains("has no label"));
}

#[test]
fn weights_that_are_shares_give_the_model_that_their_ratios_give() {
    let records = examples(3, 3000, 3);
    let weighted = |scale: f64| {
        let row = |((label, text), weight): (&(String, String), f64)| {
            format!("{label}\t{text}\t{:e}\n", weight * scale)
        };
        let rows = records.iter().zip([0.5, 1.0, 1.5].into_iter().cycle()).map(row);
        [Input::bytes(format!("label\ttext\tw\n{}", rows.collect::<String>()))]
    };
    let read = ReadOptions { weight_field: Some("w".into()), ..Default::default() };
    let model = |scale| {
        sbfc::train(&weighted(scale), &Default::default(), &reading(read.clone()))
            .unwrap()
            .model
            .to_bytes()
    };
    assert!(model(1.0 / 3000.0) == model(1.0) && model(1e-9) == model(1.0));
    let counts = |scale| counted(&weighted(scale), read.clone());
    assert!(counts(1.0 / 3000.0).unwrap() == counts(1.0).unwrap());
    // One shard cannot know what the others weigh.
    assert!(message(counts(1e-9)).contains("all shards"));
}
