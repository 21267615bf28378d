//! Formats of records. An input's first byte chooses the options.
//!
//! Besides not failing, a stream must give the same results whether it arrives at once or in pieces.

use std::sync::LazyLock;

use sbfc::{
    Format, Input, Model, Output, PredictOptions, ReadOptions, RunOptions, Sidecar, TagOptions,
};

use crate::{Target, fixture, input, options, with_choices};

const TEXT: &[&str] =
    &["__label__a rain and wind\n\ngoal __label__1.0 é 語\n", "one\r\ntwo\rthree"];
const LIBSVM: &str = "# note\n+1 qid:3 1:1 22:1 333:1.0 # more\n-1,2 4:1 12345678:1 5:0\n";
const VW: &str = "1 1 0.5 'tag|a:1 x y:1 :1 |b 007\nid\t2 | x z:word\n";
const TIMBL: &str = "a,b,left.\nb, a,right\n";
const TABLES: &[&str] = &[
    "id,text,label\n1,\"rain, \"\"wind\"\"\ngoal\",\"['a', 'b']\"\n,,\n3, \"say \\\"hi\\\"\" ,[0 1]\n",
    "sep=;\nTitle;;\r\n\r\nlabel;text;id\r\n1.0;one, two;1\r\n0;\"goal\";2\r\n",
    "label\ttext\na\t\"one\nb\ttwo\"\na\tsay \"hi\"\n",
    "1,\"a,x\n2,b,x\n3,c,x\n4,d,x\n5,e,x\n6,f,x\n7,g,x\n8,h\",x\n",
    "text\none\n\"two\"\n",
];
const JSON: &[&str] = &[
    "{\"id\": \"a\", \"text\": \"rain \\\"x\\\"\\n\\ud83d\\ude00\", \"label\": [1, 0, 0]}\n{\"label\": []}\n",
    "{\"m\":{\"text\":[1,-2.5e3,{\"a\":null}]},\"text\":\"goal\",\"label\":{\"a\":0.7,\"b\":0.3}}\n",
    "[\n {\n  \"text\": \"a]\",\n  \"label\": \"[np.str_('a')]\"\n },\n null\n]\n",
];
const WET: &str = "WARC/1.0\r\nWARC-Type: warcinfo\r\nContent-Length: 1\r\n\r\na\r\n\r\nWARC/1.0\r\n\
    WARC-Type: conversion\r\nWARC-Target-URI: <http://a.example/b c>\r\nWARC-Date: today\r\n\
    WARC-Record-ID: <urn:1>\r\nContent-Length: 9\r\n\r\nrain\n\"a\"\t\r\n\r\n";

pub const TARGETS: &[Target] = &[
    Target {
        name: "lines",
        run: |bytes| {
            check(&[Format::Text, Format::Libsvm, Format::Vw, Format::Timbl].map(Some), bytes)
        },
        seeds: || with_choices(&[0, 1, 2, 3], &[TEXT, &[LIBSVM, VW, TIMBL]].concat()),
    },
    Target {
        name: "tables",
        run: |bytes| check(&[Some(Format::Csv), Some(Format::Tsv)], bytes),
        seeds: || with_choices(&[0, 1, 8, 16], TABLES),
    },
    Target {
        name: "json",
        run: |bytes| check(&[Some(Format::Jsonl)], bytes),
        seeds: || with_choices(&[0, 4], JSON),
    },
    Target {
        name: "wet",
        run: |bytes| check(&[Some(Format::Wet)], bytes),
        seeds: || with_choices(&[0, 8], &[WET]),
    },
    Target {
        name: "detection",
        run: |bytes| check(&[None], bytes),
        seeds: || with_choices(&[0], &[TEXT, TABLES, JSON, &[LIBSVM, VW, TIMBL, WET]].concat()),
    },
];

fn trained(records: impl AsRef<[u8]>, format: Format) -> Model {
    let read = ReadOptions { format: Some(format), ..Default::default() };
    let trained =
        sbfc::train(&[input(records)], &Default::default(), &RunOptions { read, ..options() });
    trained.expect("the records are good").model
}

static MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    [
        trained(fixture("train.txt"), Format::Text),
        trained(VW, Format::Vw),
        trained(TIMBL, Format::Timbl),
    ]
});

/// The bytes in zstd frames of so many each, stored as they are. Each frame arrives on its own.
fn in_pieces(bytes: &[u8], len: usize) -> Input {
    let frame = |piece: &[u8]| {
        let (len, last_raw_block) = (piece.len() as u32, (piece.len() as u32) << 3 | 1);
        [b"\x28\xB5\x2F\xFD\xA0", &len.to_le_bytes()[..], &last_raw_block.to_le_bytes()[..3], piece]
            .concat()
    };
    Input::bytes(bytes.chunks(len).flat_map(frame).collect::<Vec<_>>())
}

fn read_options(formats: &[Option<Format>], choice: u8) -> ReadOptions {
    let mut read = ReadOptions {
        format: formats[usize::from(choice & 3) % formats.len()],
        ..Default::default()
    };
    match choice >> 2 & 7 {
        1 => read.text_fields = vec!["text".into(), "m.text.0".into()],
        2 => (read.text_fields, read.label_field) = (vec!["2".into()], Some("3".into())),
        3 => (read.label_field, read.header) = (Some("label,id".into()), Some(true)),
        4 => (read.text_fields, read.header) = (vec!["1".into()], Some(false)),
        5 => (read.label_separator, read.quoting) = (Some(",".into()), Some(false)),
        6 => (read.weight_field, read.negatives) = (Some("id".into()), true),
        7 => (read.encoding, read.ignore_values) = (Some("shift_jis".into()), true),
        _ => {}
    }
    read
}

fn check(formats: &[Option<Format>], bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let run = RunOptions { read: read_options(formats, choice), ..options() };
    let model = match run.read.format {
        Some(Format::Libsvm | Format::Vw) => &MODELS[1],
        Some(Format::Timbl) => &MODELS[2],
        _ => &MODELS[0],
    };
    let outcome = |records: Input| {
        let (records, mut out) = ([records], Vec::new());
        // A packed stream has each record's labels, weight and features.
        let summary = if choice & 32 == 0 {
            let what = PredictOptions { scores: true, ..Default::default() };
            model.predict(&records, Output::writer(&mut out), &what, &run)
        } else {
            sbfc::pack(&records, Output::writer(&mut out), &Default::default(), &run)
        };
        summary.ok().map(|summary| (summary.records, summary.skipped, out))
    };
    let whole = outcome(in_pieces(bytes, 1 << 16));
    assert!(
        whole == outcome(in_pieces(bytes, 1 + bytes.len() / 7)),
        "the result depends on how bytes arrive"
    );
    // Writing files is slow, so few choices lead to it.
    if choice >> 5 == 6 && whole.is_some() {
        let (folder, models) =
            (tempfile::tempdir().expect("there is room"), [("m".into(), model.clone())]);
        for sidecar in [None, Some(Sidecar::Dolma)] {
            let what = TagOptions { sidecar, replace: true, ..Default::default() };
            let _ =
                sbfc::tag(&models, &[input(bytes)], Some(&folder.path().join("out")), &what, &run);
        }
    }
}
