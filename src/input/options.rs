//! How to read records. Everything here can be left out when the input makes it obvious.

use std::path::Path;

use serde::Serialize;

use crate::storage::compression::Compression;

/// A format of records.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// A record on each line, with labels as __label__x
    #[strum(to_string = "text", serialize = "fasttext", serialize = "txt", serialize = "lines")]
    Text,
    /// A JSON object on each line, or an array of them
    #[strum(to_string = "jsonl", serialize = "json", serialize = "ndjson")]
    Jsonl,
    /// Values separated by commas or semicolons
    Csv,
    /// Values separated by tabs
    #[strum(to_string = "tsv", serialize = "tab")]
    Tsv,
    /// Apache Parquet
    #[strum(to_string = "parquet", serialize = "pq")]
    Parquet,
    /// Apache Arrow's IPC format, as a file (Feather) or a stream
    #[strum(to_string = "arrow", serialize = "feather", serialize = "arrows", serialize = "ipc")]
    Arrow,
    /// Common Crawl's plain text of web pages
    Wet,
    /// A label and then index:value pairs
    #[strum(to_string = "libsvm", serialize = "svmlight", serialize = "svm")]
    Libsvm,
    /// Vowpal Wabbit's text format
    #[strum(to_string = "vw", serialize = "vowpal")]
    Vw,
    /// TiMBL's columns of symbols, with the class last
    #[strum(to_string = "timbl", serialize = "columns", serialize = "c45", serialize = "c4.5")]
    Timbl,
    /// The instance stream that `sbfc pack` writes
    #[strum(to_string = "packed", serialize = "pack")]
    Packed,
    /// Parsed sentences in CoNLL-U, for the commands that take them
    Conllu,
}

impl Format {
    /// The format that a file name stands for, under any extension for compression.
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        let path = &*crate::storage::location::public(path);
        let inner =
            if Compression::of_path(path).is_some() { Path::new(path.file_stem()?) } else { path };
        inner.extension()?.to_str()?.parse().ok()
    }
}

/// How to read records.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Reading", about = None, long_about = None))]
pub struct ReadOptions {
    /// The format of the input [default: from the extension or the first record]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_enum, ignore_case = true, hide_possible_values = false)
    )]
    pub format: Option<Format>,
    /// The field with the text: a name, a path such as meta.title, or a column number from 1.
    /// Several are joined in order
    #[cfg_attr(
        feature = "cli",
        arg(long = "text-field", value_name = "NAME", value_delimiter = ',')
    )]
    pub text_fields: Vec<String>,
    /// In place of text, the binary column of Parquet or Arrow whose roaring bitmaps give each
    /// record's feature numbers
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bitmap_field: Option<String>,
    /// The field with the label or labels. Or several, with commas, that are each 0 or 1
    #[cfg_attr(feature = "cli", arg(skip))]
    pub label_field: Option<String>,
    /// The field with a number to predict, in place of a label
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", conflicts_with = "label_field"))]
    #[serde(skip)]
    pub target_field: Option<String>,
    /// Whether labels are numbers to predict, even with no `target_field`, as in [`Columns`](crate::Columns).
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub has_targets: bool,
    /// The field with each record's weight: 2 counts it twice in training, and 0 leaves it out
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub weight_field: Option<String>,
    /// What separates several labels in one field
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", aliases = ["label-sep", "label-delimiter"]))]
    pub label_separator: Option<String>,
    /// Label each record with whichever of these folders its file is in [default: the folders that
    /// divide the input, if no record has a label]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAMES", value_delimiter = ','))]
    pub label_folders: Vec<String>,
    /// Take a record with no label for an example of none of the labels
    #[cfg_attr(feature = "cli", arg(long))]
    pub negatives: bool,
    /// The text encoding, such as latin1 or shift_jis [default: UTF-8, or UTF-16 with a byte-order mark]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// What separates the cells of a table [default: found from its first rows]
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHAR"))]
    pub delimiter: Option<char>,
    /// Whether a table has a header row [default: found from its first rows]
    #[cfg_attr(feature = "cli", arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true))]
    pub header: Option<bool>,
    /// Whether a table's cells can be quoted [default: yes, unless its quotes show otherwise]
    #[cfg_attr(feature = "cli", arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true))]
    pub quoting: Option<bool>,
    /// In LIBSVM and Vowpal Wabbit input, count every value other than 0 as 1
    #[cfg_attr(feature = "cli", arg(long))]
    pub ignore_values: bool,
}

/// Whether a job reads labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    Ignored,
    /// They are read if the input has an obvious field for them.
    Optional,
    Required,
}

/// What a job wants from its inputs.
#[derive(Clone)]
pub struct Reading {
    pub options: ReadOptions,
    pub labels: Labels,
    /// The features of the model or counts that the records are for, once they are known.
    pub features: Option<crate::FeatureSettings>,
    /// The threads of the run, which decompression has to keep up with.
    pub threads: usize,
    /// Whether the records may be one shard of a data set, to be joined with the others later.
    pub is_shard: bool,
    /// Whether the job only scores text, and never asks for a record as it would be written.
    pub is_text_only: bool,
    /// What the path of the input that is being opened says of its records.
    pub folder: super::labels::Folders,
    /// The field that has the records' ids if they have it, where a job with labels reads those.
    pub id_field: Option<String>,
}
