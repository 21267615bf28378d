//! Ways to see what records some input holds.

use sbfc::{Format, Input, OnError, Output, ReadOptions, RunOptions};

use crate::common::*;

pub fn reading(read: ReadOptions) -> RunOptions {
    RunOptions { read, ..threads(2) }
}

pub fn format(format: Format) -> ReadOptions {
    ReadOptions { format: Some(format), ..Default::default() }
}

pub fn fields(text: &[&str], label: &str) -> ReadOptions {
    let text_fields = text.iter().map(|&field| field.into()).collect();
    ReadOptions { text_fields, label_field: Some(label.into()), ..Default::default() }
}

/// The same bytes a line at a time, as from a slow producer: each zstd frame arrives on its own.
pub fn line_by_line(text: &str) -> Vec<u8> {
    text.split_inclusive('\n').flat_map(zstd).collect()
}

/// The counts file of some inputs, which has every label and feature in them.
pub fn counted(inputs: &[Input], read: ReadOptions) -> sbfc::Result<Vec<u8>> {
    let (counts, mut file) =
        (sbfc::count(inputs, &Default::default(), &reading(read))?.0, Vec::new());
    counts.write(Output::writer(&mut file))?;
    Ok(file)
}

/// Each label with its number of records, as in `a:2 b:1`. Negative examples are `:3`.
pub fn label_counts(inputs: &[Input], read: ReadOptions) -> sbfc::Result<String> {
    let counts = sbfc::count(inputs, &Default::default(), &reading(read))?.0;
    let each = counts.labels().iter().map(|label| format!("{}:{}", label.name, label.records));
    let mut each: Vec<_> = each.collect();
    each.sort();
    Ok(each.join(" "))
}

pub fn one(bytes: impl Into<Vec<u8>>) -> [Input; 1] {
    [Input::bytes(bytes.into())]
}

/// Checks that some input holds the same records as these labelled lines.
#[track_caller]
pub fn assert_reads_as(bytes: impl Into<Vec<u8>>, read: ReadOptions, lines: &str) {
    let (found, expected) = (one(bytes), one(lines));
    assert_eq!(
        label_counts(&found, read.clone()).unwrap(),
        label_counts(&expected, format(Format::Text)).unwrap()
    );
    let expected = counted(&expected, format(Format::Text)).unwrap();
    assert!(counted(&found, read).unwrap() == expected, "the features differ");
}

/// What classifying some input reports.
pub fn classified(
    inputs: &[Input],
    read: ReadOptions,
    on_error: OnError,
) -> sbfc::Result<sbfc::Summary> {
    let model = train(&corpus(1, 50, 2), &Default::default());
    let options = RunOptions { on_error, ..reading(read) };
    model.predict(inputs, Output::writer(std::io::sink()), &Default::default(), &options)
}

/// The message that refuses a whole input. Skipping is neither advised nor a way past it.
#[track_caller]
pub fn refusal(inputs: &[Input], read: ReadOptions) -> String {
    let said = message(classified(inputs, read.clone(), OnError::Stop));
    assert!(!said.contains("--on-error"), "{said}");
    assert_eq!(message(classified(inputs, read, OnError::Skip)), said);
    said
}

/// What `tag` writes for some input, with a model named `m`.
pub fn tagged(inputs: &[Input], read: ReadOptions) -> String {
    let (folder, model) =
        (tempfile::tempdir().unwrap(), train(&corpus(1, 50, 2), &Default::default()));
    let path = folder.path().join("out");
    sbfc::tag(&[("m".into(), model)], inputs, Some(&path), &Default::default(), &reading(read))
        .unwrap();
    std::fs::read_to_string(path).unwrap()
}

/// Files in a new folder, and that folder.
pub fn files(files: &[(&str, &str)]) -> (Vec<Input>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let write = |(name, contents): &(&str, &str)| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        Input::Path(path)
    };
    (files.iter().map(write).collect(), folder)
}
