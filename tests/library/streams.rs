//! Lines of text as they arrive: compressed, oddly saved, or bad.

use std::io::Write;

use sbfc::{
    Input, MAX_RECORD_BYTES, Model, OnError, Output, PredictOptions, RunOptions, TrainOptions,
};

use crate::common::*;

fn model() -> Model {
    train(&corpus(1, 500, 4), &TrainOptions::default())
}

fn predict(model: &Model, bytes: impl Into<Vec<u8>>) -> sbfc::Result<String> {
    predictions(model, &[Input::bytes(bytes.into())], &threads(2))
}

#[test]
fn compression_and_line_ends_change_nothing() {
    let plain = corpus(2, 12_000, 4).concat();
    let (head, tail) = plain.as_bytes().split_at(plain.len() / 3);
    let skippable = b"\x5A\x2A\x4D\x18\x03\0\0\0abc".to_vec();
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.long_distance_matching(true).unwrap();
    long.window_log(31).unwrap();
    long.write_all(plain.as_bytes()).unwrap();
    let forms = [
        ("zstd", zstd(&plain)),
        (
            "frames",
            [skippable.clone(), zstd(head), skippable.clone(), zstd(""), zstd(tail), skippable]
                .concat(),
        ),
        ("long window", long.finish().unwrap()),
        ("members", [gzip(head), gzip(tail)].concat()),
        ("BOM", format!("\u{FEFF}{plain}").into_bytes()),
        ("a BOM on every line", plain.replace("__label__", "\u{FEFF}__label__").into_bytes()),
        ("CRLF", plain.replace('\n', "\r\n").into_bytes()),
        ("no last newline", plain.trim_end().into()),
        ("tabs", plain.replace(' ', "\t").into_bytes()),
    ];
    let train = |bytes: Vec<u8>| {
        sbfc::train(&[Input::bytes(bytes)], &TrainOptions::default(), &threads(2)).unwrap().model
    };
    let model = train(plain.clone().into());
    let expected = predict(&model, plain).unwrap();
    for (name, bytes) in forms {
        assert!(predict(&model, bytes.clone()).unwrap() == expected, "{name}");
        assert!(train(bytes).to_bytes() == model.to_bytes(), "{name}");
    }
}

#[test]
fn a_stream_cut_at_any_length_is_refused() {
    let (model, plain) = (model(), corpus(2, 20, 4).concat());
    for (name, bytes) in [("zstd", zstd(&plain)), ("gzip", gzip(&plain))] {
        for len in 4..bytes.len() {
            let error = message(predict(&model, &bytes[..len]));
            assert!(
                error.contains(&format!("the {name} stream is cut short")),
                "at {len}: {error}"
            );
        }
        let mut changed = bytes.clone();
        changed[bytes.len() - 6] ^= 1;
        assert!(predict(&model, changed).is_err());
    }
}

#[test]
fn labels_are_never_features_and_nothing_else_is_special() {
    let model = model();
    let expected = predict(&model, "Topic7 w1 </s> Topic8\n").unwrap();
    assert_eq!(expected.lines().count(), 1);
    assert_eq!(
        predict(&model, "__label__c0 Topic7 __label__Topic0 w1 </s> Topic8 __label__c3").unwrap(),
        expected
    );

    // As in fastText, a no-break space does not end a label.
    let lines = ["x__label__no __label__ __label__yes\u{A0}word __label__yes\n".to_owned()];
    let labels = train(&lines, &TrainOptions::default()).labels().to_vec();
    let labels = labels.iter().map(|label| (&label.name[..], label.records));
    assert!(labels.eq([("yes", 1), ("yes\u{A0}word", 1)]));
}

#[test]
fn every_line_gets_a_result() {
    let model = model();
    assert_eq!(predict(&model, "\n \r\nTopic7\x0B\u{2028}\0w1\n\n").unwrap().lines().count(), 4);
    for empty in ["".into(), "\u{FEFF}".into(), zstd("")] {
        assert_eq!(predict(&model, empty).unwrap(), "");
    }
    let two = [Input::bytes("no newline"), Input::bytes("second")];
    assert_eq!(predictions(&model, &two, &threads(2)).unwrap().lines().count(), 2);
}

#[test]
fn a_bad_record_is_named_by_line_or_skipped_in_place() {
    let (model, good) = (model(), corpus(2, 9000, 4).concat().replace('\n', " w0\n"));
    let too_long = vec![b'x'; MAX_RECORD_BYTES + 1];
    for (bad, cause) in [(&b"caf\xE9"[..], "not valid UTF-8"), (&too_long, "longer than the limit")]
    {
        let inputs =
            [Input::bytes("w0\nw1\n"), Input::bytes([good.as_bytes(), bad, b"\nw0\n"].concat())];
        for count in [1, 3] {
            let mut out = Vec::new();
            let error = message(model.predict(
                &inputs,
                Output::writer(&mut out),
                &PredictOptions::default(),
                &threads(count),
            ));
            assert!(error.starts_with("memory:9001: ") && error.contains(cause), "{error}");
            assert_eq!(out.iter().filter(|&&byte| byte == b'\n').count(), 9002);

            let skip = RunOptions { on_error: OnError::Skip, ..threads(count) };
            let out = predictions(&model, &inputs, &skip).unwrap();
            let empty: Vec<_> = out
                .lines()
                .enumerate()
                .filter(|(_, line)| line.is_empty())
                .map(|(at, _)| at)
                .collect();
            assert_eq!((empty, out.lines().count()), (vec![9002], 9004));
        }
    }
}

#[test]
fn training_needs_labelled_records() {
    let train = |text: &'static str, on_error| {
        sbfc::train(
            &[Input::bytes(text)],
            &TrainOptions::default(),
            &RunOptions { on_error, ..threads(2) },
        )
    };
    assert!(message(train("", OnError::Stop)).contains("nothing to train on"));
    assert!(message(train("\n \n", OnError::Stop)).contains("nothing to train on"));
    assert!(message(train("some text\n", OnError::Skip)).contains("nothing to train on"));
    let mixed = "__label__a one\n\nno label here\n__label__b two\n";
    assert!(message(train(mixed, OnError::Stop)).contains(":3: the record has no label"));
    let trained = train(mixed, OnError::Skip).unwrap();
    assert_eq!((trained.summary.skipped, trained.model.describe().records), (1, 2));
}

#[test]
fn too_many_labels_are_refused() {
    let lines: Vec<_> = (0..=sbfc::MAX_LABELS).map(|n| format!("__label__{n} text\n")).collect();
    assert!(
        message(sbfc::train(&text(&lines), &TrainOptions::default(), &threads(2)))
            .contains("more than 65535 labels")
    );
}

#[test]
fn many_inputs_come_out_in_order_and_stop_at_the_first_bad_record() {
    let (model, lines) = (model(), corpus(2, 30_000, 4));
    let mut inputs: Vec<_> =
        lines.chunks(1000).map(|part| Input::bytes(zstd(part.concat()))).collect();
    assert!(
        predictions(&model, &inputs, &threads(3)).unwrap()
            == predict(&model, lines.concat()).unwrap()
    );
    let trained = sbfc::train(&inputs, &TrainOptions::default(), &threads(3)).unwrap().model;
    assert!(trained.to_bytes() == train(&lines, &TrainOptions::default()).to_bytes());

    inputs[7] = Input::Named("seventh".into(), b"good\n\xFF\n"[..].into());
    inputs[8] = Input::Named("eighth".into(), b"\xFF\n"[..].into());
    let mut out = Vec::new();
    let error = message(model.predict(
        &inputs,
        Output::writer(&mut out),
        &PredictOptions::default(),
        &threads(3),
    ));
    assert!(error.starts_with("seventh:2: "), "{error}");
    assert_eq!(out.iter().filter(|&&byte| byte == b'\n').count(), 7001);
}
