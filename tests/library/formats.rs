//! Structured records: the same results as plain text, and a clear fault for each bad one.

use sbfc::{
    FeatureOptions, Format, Input, Model, OnError, Output, ReadOptions, RunOptions, TrainOptions,
};
use serde_json::json;

use crate::common::*;
use crate::reading::*;

fn train_on(bytes: impl Into<Vec<u8>>, read: ReadOptions) -> sbfc::Result<Model> {
    Ok(sbfc::train(&[Input::bytes(bytes.into())], &TrainOptions::default(), &reading(read))?.model)
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn pack(inputs: &[Input], features: FeatureOptions, options: &RunOptions) -> Vec<u8> {
    let mut packed = Vec::new();
    sbfc::pack(inputs, Output::writer(&mut packed), &features, options).unwrap();
    packed
}

#[test]
fn every_format_gives_the_same_model_and_predictions() {
    let examples = examples(1, 12_000, 5);
    let lines = text(&corpus(1, 12_000, 5));
    let each = |line: &dyn Fn(&str, &str) -> String| {
        examples.iter().map(|(label, text)| line(label, text)).collect::<String>()
    };
    let jsonl = each(&|label, text| {
        format!("{}\n", json!({"id": 1, "Text": text.replace(' ', "\n"), "label": [label]}))
    });
    let csv = format!(
        "label,text\r\n{}",
        each(&|label, text| format!("{label},\"{}\"\r\n", text.replace(' ', "\n")))
    );
    let tsv = format!("sentence\tclass\n{}", each(&|label, text| format!("{text}\t{label}\n")));
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    std::io::Write::write_all(&mut bzip2, csv.as_bytes()).unwrap();
    let (head, tail) = jsonl.as_bytes().split_at(1000);
    let forms: [(&str, Vec<u8>); _] = [
        ("xz", [head, tail].map(|part| liblzma::encode_all(part, 0).unwrap()).concat()),
        ("bzip2", bzip2.finish().unwrap()),
        ("UTF-16LE", utf16(&format!("\u{FEFF}{tsv}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{FEFF}{jsonl}"), u16::to_be_bytes)),
        ("CR", corpus(1, 12_000, 5).concat().replace('\n', "\r").into()),
        ("semicolons", tsv.replace('\t', ";").into()),
        ("packed", pack(&lines, FeatureOptions::default(), &threads(3))),
        #[cfg(feature = "parquet")]
        ("parquet", parquet_file(&examples)),
        ("jsonl", jsonl.clone().into()),
        ("csv", csv.into()),
        ("tsv", tsv.into()),
    ];
    let model = sbfc::train(&lines, &TrainOptions::default(), &threads(2)).unwrap().model;
    let expected = predictions(&model, &lines, &threads(2)).unwrap();
    for (name, bytes) in forms {
        assert!(
            train_on(bytes.clone(), ReadOptions::default()).unwrap().to_bytes() == model.to_bytes(),
            "{name}"
        );
        assert!(
            predictions(&model, &[Input::bytes(bytes)], &threads(2)).unwrap() == expected,
            "{name}"
        );
    }
}

#[test]
fn awkward_json_just_works() {
    let jsonl = r#"
{"meta": {"text": "decoy", "label": "decoy"}, "text": "one\ntwo \ud83d\ude00 \ud83d! caf\u00e9", "label": 1.0}

{"te\u0078t": null, "label": ["1", 2], "weightless": NaN, "other": "\udc00"}
{"text": "", "label": true}
{"text": "first", "text": ["last", null, 7], "label": "__label__2"}"#;
    let lines = "__label__1 one two 😀 \u{FFFD}! café\n__label__1 __label__2\n__label__true\n__label__2 last 7";
    assert_reads_as(jsonl, ReadOptions::default(), lines);

    let nested =
        r#"{"a": {"b.c": "deep", "l": "x|y"}, "m": [{"t": "no"}, {"t": "yes"}], "title": "top"}"#;
    let read = ReadOptions {
        label_separator: Some("|".into()),
        ..fields(&["title", "a.b.c", "m.1.t"], "a.l")
    };
    assert_reads_as(nested, read, "__label__x __label__y top deep yes");
}

#[test]
fn a_label_may_hold_spaces_tabs_and_newlines() {
    let labels = ["with space", "with\ttab", "with\nnewline"];
    let jsonl: String = labels
        .iter()
        .zip(["a", "b", "c"])
        .map(|(label, text)| format!("{}\n", json!({"text": text, "label": label})))
        .collect();
    let model = train_on(jsonl.clone(), ReadOptions::default()).unwrap();
    let inputs = [Input::bytes(jsonl)];
    assert_eq!(model.evaluate(&inputs, &threads(1)).unwrap().0.accuracy, 1.0);
    let printed = predictions(&model, &inputs, &threads(1)).unwrap();
    assert!(printed.lines().map(|line| line.split('\t').next().unwrap()).eq([
        "with space",
        "with\\ttab",
        "with\\nnewline"
    ]));
}

#[test]
fn bad_records_are_named_by_line_and_keep_their_place() {
    let model = train(&corpus(1, 50, 2), &method(sbfc::Method::Baseline));
    let deep =
        format!("{{\"text\": \"x\", \"d\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let long = format!("{{\"text\": \"{}\"}}", "x".repeat(sbfc::MAX_RECORD_BYTES));
    let (json, csv) = ("{\"text\": \"a\"}\n\n\n", "id,text\n1,\"two\nlines\"\n");
    let cases: [(&str, &[u8], &str); _] = [
        (json, br#"{"body": "x"}"#, "the text field \"text\" is missing"),
        (json, b"{\"text\": \"caf\xE9\"}", "not valid UTF-8"),
        (json, deep.as_bytes(), "deeper than the limit"),
        (json, long.as_bytes(), "longer than the limit"),
        (json, br#"{"text": "x"} {"text": "y"}"#, "more follows"),
        (json, br#"{"text": {"a": 1}}"#, "nested values"),
        (json, b"plain words", "not a JSON object"),
        (csv, b"2,one, too many", "3 cells where the table has 2"),
        (csv, b"2", "1 cells where the table has 2"),
        (csv, b"2,\"never closed", "does not close"),
        (csv, b"2,caf\xE9", "not valid UTF-8"),
    ];
    for (start, bad, cause) in cases {
        let last = if start == json { "{\"text\": \"z\"}" } else { "3,z" };
        let inputs = [Input::bytes([start.as_bytes(), bad, b"\n", last.as_bytes()].concat())];
        let error = message(predictions(&model, &inputs, &threads(2)));
        assert!(error.starts_with("memory:4: ") && error.contains(cause), "{error}");
        let skipped =
            predictions(&model, &inputs, &RunOptions { on_error: OnError::Skip, ..threads(2) })
                .unwrap();
        assert!(skipped.lines().map(str::is_empty).eq([false, true, false]), "{cause}");
    }
}

#[test]
fn tables_as_people_save_them_read_the_same() {
    let lines = "__label__a red, \"ripe\" apple\n__label__b 5\" nail\n";
    for table in [
        "text,label\n\"red, \"\"ripe\"\" apple\",a\n5\" nail,b\n",
        "\u{FEFF}Label;TEXT\r\na;red, \"ripe\" apple\r\n;\r\n\r\n b ;\"5\"\" nail\"",
        "sep=;\nMy export;;\n\nlabel;text;note\na;red, \"ripe\" apple\nb;5\" nail;;;\n",
        "label, text\ra, \"red,\n\"\"ripe\"\" apple\"\rb, 5\" nail\r",
        "label|text\na|red, \"ripe\" apple\nlabel|text\nb|5\" nail\n",
    ] {
        assert_reads_as(table, format(Format::Csv), lines);
    }
    let latin1 = ReadOptions { encoding: Some("latin-1".into()), ..Default::default() };
    assert_reads_as(b"text,label\ncaf\xE9,a\n", latin1, "__label__a café");
}

#[test]
fn numbered_columns_work_with_and_without_a_header() {
    let (rows, lines) = (
        "1,Big news,it rained\n2,More news,they won\n",
        "__label__1 Big news it rained\n__label__2 More news they won",
    );
    assert_reads_as(rows, fields(&["2", "3"], "1"), lines);
    assert_reads_as(format!("v1,v2,v3\n{rows}"), fields(&["2", "3"], "1"), lines);
    assert_reads_as(format!("v1,v2,v3\n{rows}"), fields(&["V2", "v3"], "v1"), lines);

    let words = "fruit,apple\ntool,hammer\n";
    assert!(message(train_on(words, fields(&["2"], "1"))).contains("--header yes or --header no"));
    let no_header = ReadOptions { header: Some(false), ..fields(&["2"], "1") };
    assert_reads_as(words, no_header, "__label__fruit apple\n__label__tool hammer");
}

#[test]
fn unclear_fields_are_listed() {
    let error = message(train_on(
        "{\"question\": \"a\", \"body\": \"b\", \"label\": 1}\n",
        ReadOptions::default(),
    ));
    assert!(
        error.contains("--text-field") && error.contains("\"question\", \"body\", \"label\""),
        "{error}"
    );
    let error = message(train_on("text,stars\nfine film,4\n", format(Format::Csv)));
    assert!(error.contains("--label-field") && error.contains("\"text\", \"stars\""), "{error}");
    assert!(
        message(train_on("a,b\nx y,1\n", fields(&["c"], "b"))).contains("there is no column \"c\"")
    );
}

#[test]
fn sparse_formats_agree_and_refuse_real_values() {
    let clean = train_on("1 0:1 3:1 7:1\n-1 2:1 3:1\n1,2 9:1\n", ReadOptions::default()).unwrap();
    for same in [
        "# made by hand\n+1 qid:4 7:1 0:1.0 003:1 5:0 # note\n\n-1.0\t3:1\t2:1 2:1\r\n1,2 9:1e0",
        "1 'first| 7 0:1 3 8:0\n-1 1 tag| 2 | 3\n1,2 | 9\n",
    ] {
        assert!(
            train_on(same, ReadOptions::default()).unwrap().to_bytes() == clean.to_bytes(),
            "{same}"
        );
    }
    let unlabelled = predictions(
        &clean,
        &[Input::bytes("2:1\n| ignored\n")],
        &RunOptions { on_error: OnError::Skip, ..threads(1) },
    );
    assert!(unlabelled.unwrap().starts_with("-1\t"));

    for real in ["1 1:0.7 2:1\n", "1 |f a:0.7\n", "1 |f:2 a\n"] {
        assert!(
            message(train_on(real, ReadOptions::default())).contains("is real-valued"),
            "{real}"
        );
        assert!(
            counted(&one(real), ReadOptions { ignore_values: true, ..Default::default() }).is_ok()
        );
    }
    assert!(message(train_on("0.25 1:1\n", ReadOptions::default())).contains("is not a class"));
    assert_eq!(
        train_on("1 |a x |b x\n2 |a x\n", ReadOptions::default()).unwrap().describe().features,
        2
    );
}

#[test]
fn bare_words_are_the_features_that_words_with_a_value_are() {
    let words = ["a", "Rain", "7", "007", "0", "0x", "é", "x0", "10"];
    let spaces = ["", "n", "fifteen_letters", "a_name_of_more_letters"];
    let lines = |value: &str| {
        let (mut random, mut text) = (Random(5), String::new());
        for _ in 0..400 {
            text += ["1 ", "2 ", "3 "][random.below(3)];
            for _ in 0..=random.below(3) {
                text = text + "|" + spaces[random.below(spaces.len())];
                for _ in 0..[0, 1, 3, 600][random.skewed(4)] {
                    text = text
                        + [" ", "\t", "  "][random.skewed(3)]
                        + words[random.skewed(9)]
                        + value;
                }
                text += ["", " "][random.below(2)];
            }
            text += "\n";
        }
        text
    };
    let [bare, valued] = ["", ":1"].map(|it| train_on(lines(it), format(Format::Vw)).unwrap());
    assert!(bare.describe().features > 20 && bare.to_bytes() == valued.to_bytes());
}

#[test]
fn a_column_and_its_value_make_one_feature() {
    let model = train_on("a,b,left\nb,a,right.\n", format(Format::Timbl)).unwrap();
    assert!(
        train_on("a  b left\n\nb\ta right\n", format(Format::Timbl)).unwrap().to_bytes()
            == model.to_bytes()
    );
    let predict = |text: &'static str| predictions(&model, &[Input::bytes(text)], &threads(1));
    assert!(predict("b,a,?\na,z\n").unwrap().lines().map(|line| &line[..4]).eq(["righ", "left"]));
    assert!(message(predict("a,b,c,d\n")).contains("has 4 values"));
}

#[test]
fn a_model_refuses_another_kind_of_record_and_ambiguous_input() {
    let (words, ids) = (
        train(&corpus(1, 50, 2), &TrainOptions::default()),
        train_on("1 1:1\n2 2:1\n", ReadOptions::default()).unwrap(),
    );
    let predict =
        |model, text: &'static str, read| predictions(model, &[Input::bytes(text)], &reading(read));
    assert!(
        message(predict(&ids, "{\"text\": \"a\"}\n", ReadOptions::default()))
            .contains("sparse feature ids")
    );
    assert!(
        message(predict(&words, "1 2:1\n", format(Format::Libsvm))).contains("sparse feature ids")
    );
    assert!(
        message(predict(&words, "1 2:1\n", ReadOptions::default()))
            .contains("--format text or --format libsvm")
    );
    assert!(predict(&words, "1 2:1\n", format(Format::Text)).is_ok());
    assert!(
        message(predict(&words, "{\"text\": \"cut\n", ReadOptions::default()))
            .contains("JSON is not valid")
    );
    for prose in [
        "{sic} it says\n",
        "text, label and more\n",
        "| a | b |\n",
        "PAR1 is a protein\n",
        "BZh9 is not\n",
    ] {
        assert_eq!(
            predict(&words, prose, ReadOptions::default()).unwrap(),
            predict(&words, prose, format(Format::Text)).unwrap()
        );
    }
}

#[test]
fn packed_streams_join_and_notice_cuts_and_other_settings() {
    let lines = corpus(3, 6000, 4);
    let features = FeatureOptions { ngrams: Some(1), chars: Some(3) };
    let halves =
        [&lines[..4000], &lines[4000..]].map(|half| pack(&text(half), features, &threads(2)));
    assert!(pack(&text(&lines[..4000]), features, &threads(1)) == halves[0]);
    let model = train(&lines, &TrainOptions { features, ..Default::default() });
    assert!(
        train_on(halves.concat(), ReadOptions::default()).unwrap().to_bytes() == model.to_bytes()
    );
    let accuracy = |inputs: &[Input]| model.evaluate(inputs, &threads(2)).unwrap().0.accuracy;
    assert_eq!(accuracy(&[Input::bytes(halves.concat())]), accuracy(&text(&lines)));

    let predict =
        |bytes: Vec<u8>| message(predictions(&model, &[Input::bytes(bytes)], &threads(2)));
    let other = pack(&text(&lines[..10]), FeatureOptions::default(), &threads(1));
    let labels = |inputs: &[Input]| predictions(&model, inputs, &threads(2)).unwrap();
    assert_eq!(labels(&[Input::bytes(other)]), labels(&text(&lines[..10])));
    let old = std::fs::read(fixture("formats/v2.pack")).unwrap();
    assert!(predict(old.clone()).contains("it was packed with --ngrams 2 --chars 0"));
    assert!(predict([halves[1].clone(), old].concat()).contains("have been joined"));
    let first_frame = zstd::zstd_safe::find_frame_compressed_size(&halves[0]).unwrap();
    for len in [first_frame, first_frame + 9, halves[0].len() - 1] {
        assert!(predict(halves[0][..len].to_vec()).contains("cut short"));
    }
}

#[test]
fn many_zstd_frames_decode_in_order_and_notice_a_cut() {
    let model = train(&corpus(1, 200, 4), &TrainOptions::default());
    let plain = corpus(2, 50_000, 4).concat();
    let frames: Vec<u8> = plain.as_bytes().chunks(100_001).flat_map(zstd).collect();
    let predict = |bytes: &[u8]| predictions(&model, &[Input::bytes(bytes.to_vec())], &threads(5));
    assert!(predict(&frames).unwrap() == predict(plain.as_bytes()).unwrap());
    assert!(message(predict(&frames[..frames.len() - 10])).contains("cut short"));
}

#[test]
fn a_first_record_is_never_taken_for_a_header_or_a_title() {
    let (rows, lines) =
        ("x,one more\nx,and so on\n", "__label__x one more\n__label__x and so on\n");
    for (first, line) in [
        ("question,how so?\n", "__label__question how so?\n"),
        ("x,Hello\n", "__label__x Hello\n"),
        ("y,\n", "__label__y\n"),
        ("y,\"two\nlines\"\n", "__label__y two lines\n"),
        ("y,\"old\rMac\"\n", "__label__y old Mac\n"),
    ] {
        let (table, lines) = (format!("{first}{rows}"), format!("{line}{lines}"));
        assert_reads_as(line_by_line(&table), fields(&["2"], "1"), &lines);
        assert_reads_as(table, fields(&["2"], "1"), &lines);
    }
    // Under another delimiter the lines of one cell are more rows than are ever looked at.
    let long = format!("y,\"{}\"\n{rows}", "w\n".repeat(40));
    let expected = format!("__label__y {}\n{lines}", "w ".repeat(40));
    let as_tsv = ReadOptions { format: Some(Format::Tsv), ..fields(&["2"], "1") };
    assert_reads_as(line_by_line(&long), as_tsv, &expected);
    let tabs = "a\tgood film\nb\tlong, review, dull\n";
    assert_reads_as(
        tabs,
        fields(&["2"], "1"),
        "__label__a good film\n__label__b long, review, dull",
    );
    let unclear = |first| message(train_on(format!("{first}{rows}"), fields(&["2"], "1")));
    assert!(unclear("rare,Hello\n").contains("a header or a record"));
    assert!(unclear("My export,\n,\n").contains("a title or a record"));

    let model = train(&corpus(1, 50, 2), &TrainOptions::default());
    let predict = |text: &'static str, header| {
        predictions(
            &model,
            &[Input::bytes(text)],
            &reading(ReadOptions { header, ..format(Format::Csv) }),
        )
    };
    assert!(message(predict("nr;inhalt\n1;long, review, dull\n", None)).contains("--text-field"));
    assert!(message(predict("Inhalt\none\ntwo, three\n", Some(true))).starts_with("memory:3:"));
    assert_eq!(
        predict("Review,,\n,,\nid,text,label\n1,Topic7,a\n", None).unwrap(),
        predict("text\nTopic7\n", None).unwrap()
    );
}

#[test]
fn what_stands_above_numbered_columns_is_no_record() {
    let lines = "__label__1 good, very good\n__label__2 bad, too bad\n";
    for above in ["", "sep=;\n", "Star Rating;Your Words\n", "Export\n\nlabel;text\n", "0;1\n"] {
        let table = format!("{above}1;good, very good\n\u{FEFF}2;bad, too bad\n");
        assert_reads_as(line_by_line(&table), fields(&["2"], "1"), lines);
        assert_reads_as(table, fields(&["2"], "1"), lines);
    }
}

#[test]
fn a_piped_table_or_json_is_never_classified_as_text() {
    for table in [
        "sep=;\ntext;label\nred;a\n",
        "id, text, label\n1,  \"red\" , \"a\" \n",
        "text|label\nred|a\n",
        "text,label\r\"red\n\",a\r",
    ] {
        assert_reads_as(table, ReadOptions::default(), "__label__a red");
    }
    let model = train(&corpus(1, 50, 2), &TrainOptions::default());
    for (text, cause) in [
        ("My export\n\nid,text\n1,red\n", "line 3 looks like a table's header"),
        ("# note\n{\"text\": \"red\"}\n", "line 2 looks like JSON"),
        ("Export\n{\n  \"text\": \"red\"\n}\n", "line 3 looks like JSON"),
    ] {
        for input in [Input::bytes(text), Input::bytes(line_by_line(text))].map(|it| [it]) {
            assert!(message(predictions(&model, &input, &threads(2))).contains(cause), "{text}");
            assert!(predictions(&model, &input, &reading(format(Format::Text))).is_ok());
        }
    }
}

#[test]
fn an_unclosed_quote_costs_one_row_however_much_follows() {
    let model = train(&corpus(1, 50, 2), &TrainOptions::default());
    let rows = (sbfc::MAX_RECORD_BYTES >> 16) + 20;
    let table =
        format!("text,pad\n\"open,\n{}", format!("w1,{}\n", "x".repeat(1 << 16)).repeat(rows));
    let options = RunOptions { on_error: OnError::Skip, ..threads(2) };
    let printed = predictions(&model, &[Input::bytes(table)], &options).unwrap();
    assert_eq!(printed.lines().filter(|line| !line.is_empty()).count(), rows);
}

#[test]
fn small_oddities_of_lines_change_nothing() {
    assert_reads_as(
        "__label__a x\r__label__b y",
        format(Format::Text),
        "__label__a x\n__label__b y",
    );

    let jsonl = [Input::bytes("{\"text\": \"\"}\n{\"text\": \"x\", \"label\": \"a\"}\n")];
    let packed = pack(&jsonl, FeatureOptions::default(), &threads(1));
    assert_reads_as(packed, ReadOptions::default(), "__label__a x");

    let ids = train_on("1 1:1\n2 2:1\n1 3:1\n", ReadOptions::default()).unwrap();
    let predict =
        |text: &'static str| predictions(&ids, &[Input::bytes(text)], &threads(1)).unwrap();
    assert_eq!(predict("0 2:1 # a|b\n"), predict("0 2:1\n"));

    assert!(message(train_on("a;b;left\n", format(Format::Timbl))).contains("has one value"));
    assert_eq!(label_counts(&one("a,b,left\n,,\n"), format(Format::Timbl)).unwrap(), "left:1");
}
