//! Made-up corpora and shortcuts that the test programs share.
#![allow(dead_code)]

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use sbfc::{FitOptions, Input, Method, Model, Output, PredictOptions, RunOptions, TrainOptions};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// A seeded generator, so that every run tests the same data.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    /// Low numbers are the most likely.
    pub fn skewed(&mut self, bound: usize) -> usize {
        let limit = self.below(bound) + 1;
        self.below(limit)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
    }
}

/// Labels and texts. Classes are uneven, and a third of the words lean toward their record's.
pub fn examples(seed: u64, records: usize, classes: usize) -> Vec<(String, String)> {
    let mut random = Random(seed);
    let mut record = |_| {
        let class = random.skewed(classes);
        let len = 1 + random.below(24);
        let word = |_| match random.below(9) {
            0..3 => format!("Topic{}", class * 7 + random.skewed(12)),
            3 => format!("Слово{},", random.skewed(3000)),
            4 => char::from_u32(0x4E00 + random.skewed(200) as u32).unwrap().to_string(),
            _ => format!("w{}", random.skewed(400)),
        };
        (format!("c{class}"), (0..len).map(word).collect::<Vec<_>>().join(" "))
    };
    (0..records).map(&mut record).collect()
}

/// The same as labelled lines, each with its newline.
pub fn corpus(seed: u64, records: usize, classes: usize) -> Vec<String> {
    examples(seed, records, classes)
        .iter()
        .map(|(label, text)| format!("__label__{label} {text}\n"))
        .collect()
}

pub fn threads(count: usize) -> RunOptions {
    RunOptions { threads: NonZeroUsize::new(count), ..Default::default() }
}

pub fn text(lines: &[String]) -> [Input; 1] {
    [Input::bytes(lines.concat())]
}

pub fn method(method: Method) -> TrainOptions {
    TrainOptions { fit: FitOptions { method, ..Default::default() }, ..Default::default() }
}

pub fn train(lines: &[String], what: &TrainOptions) -> Model {
    sbfc::train(&text(lines), what, &threads(2)).unwrap().model
}

/// The three best labels of each record, with their scores.
pub fn predictions(model: &Model, inputs: &[Input], options: &RunOptions) -> sbfc::Result<String> {
    let mut out = Vec::new();
    let what = PredictOptions { k: NonZeroUsize::new(3), scores: true, ..Default::default() };
    model.predict(inputs, Output::writer(&mut out), &what, options)?;
    Ok(String::from_utf8(out).unwrap())
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
    compressor.include_checksum(true).unwrap();
    compressor.compress(bytes.as_ref()).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The message of an operation that must fail.
pub fn message<T>(result: sbfc::Result<T>) -> String {
    result.err().expect("this must fail").to_string()
}

/// Examples as a Parquet file of several row groups, with the columns `id`, `text` and `label`.
#[cfg(feature = "parquet")]
pub fn parquet_file(examples: &[(String, String)]) -> Vec<u8> {
    use std::sync::Arc;

    use arrow_array::{
        ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, types::Int32Type,
    };

    let columns: [(_, ArrayRef); _] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..examples.len() as i64))),
        (
            "text",
            Arc::new(StringArray::from_iter_values(examples.iter().map(|example| &example.1))),
        ),
        (
            "label",
            Arc::new(
                examples
                    .iter()
                    .map(|example| &example.0[..])
                    .collect::<DictionaryArray<Int32Type>>(),
            ),
        ),
    ];
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
    for start in (0..rows.num_rows()).step_by(5000) {
        writer.write(&rows.slice(start, (rows.num_rows() - start).min(5000))).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}
