//! How to read records. Everything here can be left out when the input makes it obvious.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::compression::Compression;

/// A format of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// A record on each line, with labels as __label__x
    #[value(aliases = ["fasttext", "txt", "lines"])]
    Text,
    /// A JSON object on each line
    #[value(aliases = ["json", "ndjson"])]
    Jsonl,
    /// Values separated by commas or semicolons
    Csv,
    /// Values separated by tabs
    #[value(alias = "tab")]
    Tsv,
    /// Apache Parquet
    #[value(alias = "pq")]
    Parquet,
    /// A label and then index:value pairs
    #[value(aliases = ["svmlight", "svm"])]
    Libsvm,
    /// Vowpal Wabbit's text format
    #[value(alias = "vowpal")]
    Vw,
    /// TiMBL's columns of symbols, with the class last
    #[value(aliases = ["columns", "c45", "c4.5"])]
    Timbl,
    /// The instance stream that `sbfc pack` writes
    #[value(alias = "pack")]
    Packed,
    /// CoNLL-U, which only `sbfc wsd` reads
    Conllu,
}

impl Format {
    /// The format that a file name stands for, under any extension for compression.
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        let inner =
            if Compression::of_path(path).is_some() { Path::new(path.file_stem()?) } else { path };
        clap::ValueEnum::from_str(inner.extension()?.to_str()?, true).ok()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        clap::ValueEnum::to_possible_value(self)
            .map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// How to read records.
#[derive(Clone, Debug, Default, Serialize, clap::Args)]
#[command(next_help_heading = "Reading", about = None, long_about = None)]
pub struct ReadOptions {
    /// The format of the input [default: from the extension or the first record]
    #[arg(long, value_enum, ignore_case = true, hide_possible_values = false)]
    pub format: Option<Format>,
    /// The field with the text: a name, a path such as meta.title, or a column number from 1.
    /// Several are joined in order
    #[arg(long = "text-field", value_name = "NAME", value_delimiter = ',')]
    pub text_fields: Vec<String>,
    /// The field with the label or labels
    #[arg(long, value_name = "NAME")]
    pub label_field: Option<String>,
    /// The field with each record's weight: 2 counts it twice in training, and 0 leaves it out
    #[arg(long, value_name = "NAME")]
    pub weight_field: Option<String>,
    /// What separates several labels in one field
    #[arg(long, value_name = "TEXT", aliases = ["label-sep", "label-delimiter"])]
    pub label_separator: Option<String>,
    /// The text encoding, such as latin1 or shift_jis [default: UTF-8, or UTF-16 with a byte-order mark]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// What separates the cells of a table [default: found from its first rows]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<char>,
    /// Whether a table has a header row [default: found from its first rows]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// In LIBSVM and Vowpal Wabbit input, count every value other than 0 as 1
    #[arg(long)]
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
    /// Whether fields that are neither text nor labels are needed too.
    pub whole_records: bool,
    /// The threads of the run, which decompression has to keep up with.
    pub threads: usize,
}
