//! Seeded mutations of every kind of input: none may panic, hang or be read in two ways.
//!
//! `SBFC_FUZZ_ITERATIONS` sets the inputs for each test, and `SBFC_FUZZ_SEED` picks other ones.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use sbfc::{
    FeatureOptions, Format, Input, Method, Model, OnError, Output, ReadOptions, RunOptions,
    Sidecar, TagOptions, TrainOptions,
};
use serde_json::Value;
use twox_hash::XxHash3_64;

use crate::common::*;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// What means something to some parser, separated by tildes.
const PIECES: &str = "\"~\"\"~,~;~\t~|~\n~\n\n~\r~\r\n~ ~:~#~'~.~-~0~1~:1 ~1e9~qid:~{~}~[~]~\\~\\u~\
    \\ud83d~\\ude00~\\n~null~NaN~\"text\":~\"id\":~text~label~review~__label__~\u{FEFF}~é~語~\0~\
    sep=;\n~>=~<~==~!=~ or ~99999999999999999999";

const JSON: &[&str] = &[
    r#"{"id": "a", "text": "w1 \"w2\"\n\ud83d\ude00 caf\u00e9", "label": "c0"}"#,
    r#"{"m":{"text":[1,-2.5e3,{"a":null}],"b":true},"text":"Topic7 w3","id":7,"label":["c1",2]}"#,
];
const TABLES: &[&str] = &[
    "id,text,label\n1,\"w1, \"\"w2\"\"\nTopic7\",c0\n2,w3,c1\n,,\n3, \"w4\" ,c0\n",
    "Title;;\r\n\r\nlabel;text;id\r\nc0;w1, w2;1\r\nc1;\"Topic7\";2\r\n",
    "label\ttext\nc0\t\"w1\nc1\tTopic7, w2\"\nc0\t\"w3\nw4\"\n",
    "c0,\"w1 w2\nTopic7\",x\nc1,w3; w4,y\nc0,w5,z\n",
    "text\nw1 w2\n\"Topic7\"\n",
];
const LINES: &[&str] = &["__label__c0 w1 w2\n\nTopic7 __label__c1 é\n", "w1 w2\r\nTopic7 語\nw3\n"];
const LIBSVM: &str = "# note\n+1 qid:3 1:1 22:1 333:1.0 # more\n-1,2 4:1 12345678:1 5:0\n";
const VW: &str = "1 1 'tag|a:1 x y:1 :1 |b 007\n2 | x z:word\n";
const TIMBL: &str = "a,b,left.\nb, a,right\n";

fn pick<'a, T>(random: &mut Random, items: &'a [T]) -> &'a T {
    &items[random.below(items.len())]
}

fn mutate(random: &mut Random, seed: &[u8], keep_len: bool) -> Vec<u8> {
    let (mut bytes, pieces) = (seed.to_vec(), PIECES.split('~').collect::<Vec<_>>());
    for _ in 0..=random.skewed(6) {
        let at = random.below(bytes.len() + 1);
        let end = bytes.len().min(at + random.skewed(24));
        let (end, new) = match random.below(if keep_len { 2 } else { 9 }) {
            0 => (bytes.len().min(at + 1), vec![random.below(256) as u8]),
            1 => (end, vec![*pick(random, &[0, 1, 0x7F, 0xFF]); end - at]),
            2 => (end, Vec::new()),
            3 => (at, bytes[at..end].repeat(1 + random.skewed(40))),
            4 => (end, pick(random, &pieces).bytes().collect()),
            _ => (at, pick(random, &pieces).bytes().collect()),
        };
        bytes.splice(at..end, new);
    }
    bytes.truncate(if keep_len { seed.len() } else { usize::MAX });
    bytes
}

/// Checks mutations of the seeds, and shows the first that fails.
fn fuzz<T: AsRef<[u8]>>(seeds: &[T], mut check: impl FnMut(&mut Random, &[u8])) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut random = Random(setting("SBFC_FUZZ_SEED", 1));
    let (sender, receiver) = channel::<Vec<u8>>();
    std::thread::spawn(move || {
        let mut last = Vec::new();
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(input) => last = input,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        // A thread that hangs cannot be stopped, and an abort loses captured output.
        let message = format!("hung on \"{}\"\n", last.escape_ascii());
        let _ = std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes());
        std::process::abort();
    });
    for iteration in 0..setting("SBFC_FUZZ_ITERATIONS", 300) {
        let seed = pick(&mut random, seeds).as_ref();
        // Most changes to a binary file should leave its offsets valid.
        let keep_len = str::from_utf8(seed).is_err() && random.below(4) > 0;
        let input = mutate(&mut random, seed, keep_len);
        sender.send(input.clone()).unwrap();
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&mut random, &input)));
        assert!(outcome.is_ok(), "input {iteration}: \"{}\"", input.escape_ascii());
    }
}

fn skipping(read: ReadOptions) -> RunOptions {
    RunOptions { read, on_error: OnError::Skip, ..threads(1) }
}

fn given(format: Format) -> ReadOptions {
    ReadOptions { format: Some(format), ..Default::default() }
}

fn model_of(records: impl Into<Vec<u8>>, read: ReadOptions) -> Model {
    let inputs = [Input::bytes(records.into())];
    sbfc::train(&inputs, &TrainOptions::default(), &skipping(read)).unwrap().model
}

fn text_model() -> Model {
    model_of(corpus(1, 60, 2).concat() + "__label__=a,\"b\" w1 w3\n", given(Format::Text))
}

/// The records' labels and features, whatever they were written in.
fn packed(input: Input, options: &RunOptions) -> Result<(Vec<u8>, u64), String> {
    let mut out = Vec::new();
    let summary = sbfc::pack(&[input], Output::writer(&mut out), &Default::default(), options);
    summary.map(|summary| (out, summary.skipped)).map_err(|error| error.to_string())
}

/// Reads the bytes at once and in pieces, as from a pipe. Each zstd frame arrives on its own.
fn check_arrival(random: &mut Random, bytes: &[u8], model: &Model, options: &RunOptions) {
    let (mut rest, mut members) = (bytes, zstd(""));
    while !rest.is_empty() {
        let len = rest.len().min(1 + random.below(8 + bytes.len() / 3));
        members.extend(zstd(rest.split_off(..len).unwrap()));
    }
    let [whole, pieces] = [bytes.to_vec(), members].map(Input::bytes);
    if random.below(2) == 0 {
        assert_eq!(packed(whole, options), packed(pieces, options), "{:?}", options.read);
    } else {
        let predict = |input| predictions(model, &[input], options).map_err(|it| it.to_string());
        assert_eq!(predict(whole), predict(pieces), "{:?}", options.read);
    }
}

fn tagged(bytes: &[u8], model: &Model, what: &TagOptions, options: &RunOptions) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let (models, path) = ([("m".into(), model.clone())], folder.path().join("out"));
    sbfc::tag(&models, &[Input::bytes(bytes.to_vec())], Some(&path), what, options).ok()?;
    Some(std::fs::read(path).unwrap())
}

/// A sidecar has a line of strict JSON for each record.
fn check_sidecar(random: &mut Random, bytes: &[u8], model: &Model, options: &RunOptions) {
    let sidecar = Some(*pick(random, &[Sidecar::Ids, Sidecar::Dolma]));
    let what = TagOptions { sidecar, ..Default::default() };
    let Some(rows) = tagged(bytes, model, &what, options) else { return };
    let rows = String::from_utf8(rows).unwrap();
    for row in rows.lines() {
        serde_json::from_str::<serde::de::IgnoredAny>(row).expect(row);
    }
    let predicted = predictions(model, &[Input::bytes(bytes.to_vec())], options).unwrap();
    assert_eq!(rows.lines().count(), predicted.lines().count());
}

#[test]
fn json_is_read_as_serde_reads_it() {
    let model = text_model();
    let options =
        skipping(ReadOptions { text_fields: vec!["text".into()], ..given(Format::Jsonl) });
    fuzz(JSON, |random, bytes| {
        check_arrival(random, bytes, &model, &options);
        check_sidecar(random, bytes, &model, &options);
        let Ok(line) = str::from_utf8(bytes) else { return };
        if line.contains(['\n', '\r']) || line.starts_with('\u{FEFF}') {
            return;
        }
        let read = |line: &str| predictions(&model, &[Input::bytes(format!("{line}\n"))], &options);
        match serde_json::from_str::<Value>(line) {
            Ok(mut value) if value["text"].is_string() => {
                let plain = serde_json::json!({"text": value["text"]}).to_string();
                assert_eq!(read(line).unwrap(), read(&plain).unwrap());
                let features = |text: String, options: &RunOptions| {
                    let options = RunOptions {
                        read: ReadOptions { label_field: Some("~".into()), ..options.read.clone() },
                        ..options.clone()
                    };
                    packed(Input::bytes(text + "\n"), &options).unwrap()
                };
                let words = value["text"].as_str().unwrap().replace(['\n', '\r'], " ");
                if !words.contains("__label__") && !words.contains('\u{FEFF}') {
                    let expected = features(words, &skipping(given(Format::Text)));
                    assert!(features(line.into(), &options) == expected, "the features differ");
                }
                let what = TagOptions { all_scores: true, replace: true, ..Default::default() };
                let copy = tagged(bytes, &model, &what, &options).unwrap();
                let copy: Value = serde_json::from_slice(&copy).unwrap();
                assert!(copy["m"]["label"].is_string());
                value["m"] = copy["m"].clone();
                assert_eq!(copy, value);
            }
            Ok(_) => {}
            // Only what real corpora hold may pass where serde refuses it.
            Err(_) => {
                let is_lenient = line.contains("NaN")
                    || line.contains(|c: char| c < ' ')
                    || serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
                assert!(is_lenient || read(line).unwrap_or_default().trim().is_empty());
            }
        }
    });
}

#[test]
fn tables_read_the_same_however_they_arrive_and_after_tagging() {
    let model = text_model();
    fuzz(TABLES, |random, bytes| {
        let mut read = given(*pick(random, &[Format::Csv, Format::Tsv]));
        read.header = *pick(random, &[None, None, None, Some(true), Some(false)]);
        if let Some(field) = *pick(random, &[None, None, Some("1"), Some("2"), Some("text")]) {
            read.text_fields = vec![field.into()];
        }
        let options = skipping(read);
        check_arrival(random, bytes, &model, &options);
        check_sidecar(random, bytes, &model, &options);
        let what = TagOptions { all_scores: true, ..Default::default() };
        let copy = tagged(bytes, &model, &what, &options);
        let predict = |bytes: Vec<u8>| {
            let strict = RunOptions { on_error: OnError::Stop, ..options.clone() };
            predictions(&model, &[Input::bytes(bytes)], &strict).ok()
        };
        // Added cells can change how a damaged head is understood, so it must be whole.
        if bytes.starts_with(b"id,text,label\n")
            && options.read.header != Some(false)
            && let Some(before) = predict(bytes.to_vec())
        {
            assert_eq!(predict(copy.unwrap()), Some(before), "{:?}", options.read);
        }
    });
}

#[test]
fn formats_of_lines_read_the_same_however_they_arrive() {
    let sparse = [(&[LIBSVM], Format::Libsvm), (&[VW], Format::Vw), (&[TIMBL], Format::Timbl)];
    let sparse =
        sparse.map(|(seeds, format)| (&seeds[..], format, model_of(seeds[0], given(format))));
    for (seeds, format, model) in sparse.into_iter().chain([(LINES, Format::Text, text_model())]) {
        let options = skipping(given(format));
        fuzz(seeds, |random, bytes| {
            check_arrival(random, bytes, &model, &options);
            if random.below(4) == 0 {
                check_sidecar(random, bytes, &model, &options);
                tagged(bytes, &model, &TagOptions::default(), &options);
            }
        });
    }
}

#[test]
fn detection_does_not_depend_on_how_bytes_arrive() {
    let models =
        [text_model(), model_of(VW, given(Format::Vw)), model_of(TIMBL, given(Format::Timbl))];
    let lines = JSON.join("\n");
    fuzz(&[TABLES, LINES, &[&lines, LIBSVM, VW, TIMBL]].concat(), |random, bytes| {
        let encoding = pick(random, &[None, None, None, Some("utf-16"), Some("shift_jis")]);
        let read = ReadOptions { encoding: encoding.map(Into::into), ..Default::default() };
        let model = &models[random.skewed(3)];
        check_arrival(random, bytes, model, &skipping(read));
    });
}

#[test]
fn damaged_packed_blocks_are_refused_or_read() {
    let (model, options) = (text_model(), skipping(ReadOptions::default()));
    let (stream, _) = packed(Input::bytes(corpus(1, 3, 2).concat()), &options).unwrap();
    fuzz(&[zstd::decode_all(&stream[..]).unwrap()], |random, bytes| {
        let inputs = [Input::bytes(bytes.to_vec())];
        let _ = predictions(&model, &inputs, &options);
        if random.below(8) == 0 {
            let _ = sbfc::train(&inputs, &TrainOptions::default(), &options);
        }
    });
}

#[test]
fn any_rule_is_refused_or_applied() {
    let model = text_model();
    fuzz(&["m.c0>=0.65", "m==c1 or c0 < 1e-3", "m.score>0.5", "m!=__label__c0"], |random, rule| {
        let (rule, mut what) = (String::from_utf8_lossy(rule).into_owned(), TagOptions::default());
        [&mut what.keep, &mut what.drop, &mut what.scores][random.skewed(3)].push(rule);
        tagged(b"w1\nTopic7\n", &model, &what, &threads(1));
    });
}

fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().unwrap())
}

/// A stored file with one section mutated.
fn with_changed_section(random: &mut Random, file: &[u8]) -> Vec<u8> {
    // Counts have many blocks, and their header and sample must get their turn.
    let last = word(&file[file.len() - 24..]) as usize - 1;
    let any = random.below(last + 1);
    let changed = *pick(random, &[0, last, any, any, any]);
    with_sections(file, |index, _, section| {
        if index == changed {
            let keep_len = random.below(4) > 0;
            *section = match zstd::decode_all(&section[..]) {
                Ok(plain) => zstd(mutate(random, &plain, keep_len)),
                Err(_) => mutate(random, section, keep_len),
            };
        }
    })
}

/// A stored file whose sections `change` has seen, by number and name. Its checksums are made good,
/// so that a change reaches the code behind them.
fn with_sections(file: &[u8], mut change: impl FnMut(usize, &[u8], &mut Vec<u8>)) -> Vec<u8> {
    let (rest, footer) = file.split_at(file.len() - 24);
    let entries = rest[rest.len() - 32 * word(footer) as usize..].chunks(32);
    let (mut out, mut directory, mut end) = (file[..16].to_vec(), Vec::new(), 16usize);
    for (index, entry) in entries.enumerate() {
        let start = end.next_multiple_of(64);
        end = start + word(&entry[16..]) as usize;
        let mut section = file[start..end].to_vec();
        change(index, entry[..16].split(|&byte| byte == 0).next().unwrap(), &mut section);
        let pieces = section.chunks(1 << 20).flat_map(|it| XxHash3_64::oneshot(it).to_le_bytes());
        directory.extend(&entry[..16]);
        directory.extend((section.len() as u64).to_le_bytes());
        directory.extend(XxHash3_64::oneshot(&pieces.collect::<Vec<_>>()).to_le_bytes());
        out.resize(out.len().next_multiple_of(64), 0);
        out.extend(section);
    }
    let checksum = XxHash3_64::oneshot_with_seed(word(&file[8..]), &directory).to_le_bytes();
    [&out, &directory, &footer[..8], &checksum, &footer[16..]].concat()
}

#[test]
fn damaged_models_are_refused_or_used() {
    let trained = |classes, how| train(&corpus(1, 80, classes), &method(how)).to_bytes();
    let files = [(2, Method::Tuned), (5, Method::Tuned), (90, Method::Tuned), (3, Method::Sbfc)]
        .map(|(classes, how)| trained(classes, how));
    let (records, mut opened) = (text(&corpus(1, 20, 5)), 0);
    fuzz(&files, |random, bytes| {
        let _ = Model::from_bytes(bytes);
        let file = pick(random, &files);
        if let Ok(model) = Model::from_bytes(&with_changed_section(random, file)) {
            opened += 1;
            model.describe();
            let _ = predictions(&model, &records, &threads(1));
        }
    });
    assert!(opened > 0, "no change got past the checksums");
}

#[test]
fn damaged_counts_are_refused_or_fitted() {
    let (counts, _) =
        sbfc::count(&text(&corpus(1, 30, 3)), &FeatureOptions::default(), &threads(1)).unwrap();
    let mut file = Vec::new();
    counts.write(Output::writer(&mut file)).unwrap();
    fuzz(&[&file], |random, bytes| {
        let what = method(*pick(random, &[Method::Tuned, Method::Sbfc]));
        let bytes =
            if random.below(4) == 0 { bytes.to_vec() } else { with_changed_section(random, &file) };
        let _ = sbfc::train(&[Input::bytes(bytes)], &what, &threads(1));
    });
}

#[test]
fn numbers_that_no_training_gives_are_refused() {
    let refusal = |rule: Method, name: &str, bytes: &[u8]| {
        let file = train(&corpus(1, 30, 3), &method(rule)).to_bytes();
        let overwrite = |found: &[u8], section: &mut Vec<u8>| {
            if found == name.as_bytes() {
                let at = if name == "features" { section.len() - 8 } else { 0 };
                section[at..at + bytes.len()].copy_from_slice(bytes);
            }
        };
        message(Model::from_bytes(&with_sections(&file, |_, name, it| overwrite(name, it))))
    };
    for value in [f32::NAN, f32::INFINITY, 1e38] {
        assert!(refusal(Method::Tuned, "bias", &value.to_le_bytes()).contains("bias"));
        assert!(refusal(Method::Tuned, "vectors0", &value.to_le_bytes()).contains("a weight"));
    }
    assert!(refusal(Method::Nb, "costs", &f64::NAN.to_le_bytes()).contains("a cost"));
    assert!(refusal(Method::Knn, "features", &u32::MAX.to_le_bytes()).contains("ranks"));
}

#[test]
fn a_packed_bitmap_of_every_id_is_refused() {
    let options = skipping(ReadOptions::default());
    let mut block = zstd::decode_all(&packed(Input::bytes("\n"), &options).unwrap().0[..]).unwrap();
    // The block ends with its one bitmap, which is empty.
    let (mut empty, mut full) = (Vec::new(), Vec::new());
    sbfc::Instance::new().serialize_into(&mut empty).unwrap();
    let mut all = sbfc::Instance::new();
    all.insert_range(..);
    all.serialize_into(&mut full).unwrap();
    assert!(block.ends_with(&empty) && full.len() < 2 << 20);
    block.splice(block.len() - empty.len().., full);
    let len = block.len() as u32 - 16;
    block[12..16].copy_from_slice(&len.to_le_bytes());
    let said = message(predictions(&text_model(), &[Input::bytes(zstd(block))], &options));
    assert!(said.contains("a block is inconsistent"), "{said}");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_and_arrow() {
    use std::sync::Arc;

    use arrow_array::types::{Int8Type, Int32Type};
    use arrow_array::{ArrayRef, DictionaryArray, ListArray, RecordBatch, StringArray};
    use arrow_ipc::writer::{FileWriter, StreamWriter};

    let lists = [Some(vec![Some(1), None]), None, Some(vec![])];
    let columns: [(_, ArrayRef); _] = [
        ("text", Arc::new(StringArray::from(vec![Some("w1 w2"), None, Some("Topic7 w3")]))),
        ("id", Arc::new(DictionaryArray::<Int8Type>::from_iter(["b", "a", "b"]))),
        ("lists", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
    ];
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let mut pages = parquet::arrow::ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
    let mut file = FileWriter::try_new(Vec::new(), &rows.schema()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &rows.schema()).unwrap();
    pages.write(&rows).unwrap();
    file.write(&rows).and(stream.write(&rows)).unwrap();
    let seeds =
        [pages.into_inner().unwrap(), file.into_inner().unwrap(), stream.into_inner().unwrap()];

    let (model, options) = (text_model(), skipping(ReadOptions::default()));
    let count = |bytes: &[u8]| predictions(&model, &[Input::bytes(bytes.to_vec())], &options).ok();
    fuzz(&seeds, |random, bytes| {
        let what = match random.below(3) {
            0 => TagOptions::default(),
            1 => TagOptions { drop: vec!["id==c".into()], ..Default::default() },
            _ => TagOptions { sidecar: Some(Sidecar::Ids), ..Default::default() },
        };
        let is_columnar = seeds.iter().any(|seed| bytes.starts_with(&seed[..4]));
        let copy = tagged(bytes, &model, &what, &options).filter(|_| is_columnar);
        if let Some(copy) = copy.filter(|it| what.sidecar.is_none() && it.starts_with(&bytes[..4]))
        {
            assert!(!what.drop.is_empty() || count(&copy) == count(bytes));
        }
    });
}
