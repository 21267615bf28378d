//! Sets up the parser for a stream of records.

use std::io;
use std::sync::{Arc, OnceLock};

use super::blocks::Blocks;
use super::columns::ColumnParser;
use super::detect::{self, first_record};
use super::json::{self, JsonParser};
use super::labels::LabelRules;
use super::options::{Format, Reading};
use super::packed::PackedParser;
use super::parser::Parser;
use super::sparse::SparseParser;
use super::table::Table;
use super::text::TextParser;
use super::wet::{WetParser, is_warc};
use super::{HEAD_BYTES, decode, foreign};
use crate::container::PACKED;
use crate::features::{FeatureKind, FeatureSettings};

/// How a stream's records are laid out, for those who write them out again.
pub enum Layout {
    Lines,
    Json,
    Table(Arc<Table>),
    #[cfg(feature = "parquet")]
    Columnar(Arc<super::columnar::Columnar>),
    Packed,
}

/// What is known about a stream of records.
pub struct Origin {
    pub name: String,
    pub format: Format,
    pub layout: Layout,
    /// The settings that its features have or, for text, would have by default.
    pub features: FeatureSettings,
    pub had_byte_order_mark: bool,
    /// Lines that stand before the first chunk.
    pub lines_before: u64,
    pub label_hint: String,
    /// The paths of the members that hold the text, if records are JSON.
    pub text_fields: Vec<String>,
    /// Set once the first records have been looked at, unless the job ignores labels.
    pub label_rules: OnceLock<LabelRules>,
}

impl Origin {
    pub fn new(name: String, format: Format, layout: Layout, label_hint: String) -> Self {
        let features = FeatureSettings::default();
        Self {
            name,
            format,
            layout,
            features,
            had_byte_order_mark: false,
            lines_before: 0,
            label_hint,
            text_fields: Vec::new(),
            label_rules: OnceLock::new(),
        }
    }

    /// Refuses records whose features cannot be those of `wanted`.
    pub fn check(&self, wanted: FeatureSettings) -> Result<(), String> {
        let (found, format) = (self.features, self.format);
        if found.kind != wanted.kind {
            return Err(format!(
                "{format} input has {}, and {} is needed here",
                found.kind, wanted.kind
            ));
        }
        if wanted == FeatureSettings::WHOLE_TEXT && found != wanted && format == Format::Packed {
            return Err("this packed stream holds no text, which a fastText model needs. Give it the records that were packed".into());
        }
        if found != wanted && format == Format::Packed {
            return Err(format!(
                "it was packed with {found}, and {wanted} is needed here. Pack it again"
            ));
        }
        Ok(())
    }
}

/// Reads as far as the first record. `named` is the format that the file's name stands for.
pub fn open(
    name: String,
    mut blocks: Blocks,
    named: Option<Format>,
    reading: &Reading,
) -> io::Result<(Origin, Arc<dyn Parser>, Blocks)> {
    if reading.options.bitmap_field.is_some() {
        return Err(io::Error::other(
            "--bitmap-field names a column of Parquet or Arrow, and this is neither",
        ));
    }
    if blocks.starts_with(&PACKED.magic)? {
        let parser = PackedParser::new(&mut blocks, reading)?;
        let origin = Origin::new(name, Format::Packed, Layout::Packed, parser.label_hint());
        return Ok((Origin { features: parser.settings, ..origin }, Arc::new(parser), blocks));
    }
    let given = reading.options.format;
    if given.map_or(is_warc(&mut blocks)?, |format| format == Format::Wet) {
        let parser = WetParser::new(&mut blocks, reading)?;
        let origin = Origin::new(name, Format::Wet, Layout::Json, parser.label_hint());
        let text_fields = parser.text_fields().to_vec();
        return Ok((Origin { text_fields, ..origin }, Arc::new(parser), blocks));
    }
    foreign::check_magic(&mut blocks)?;
    let (blocks, had_byte_order_mark) =
        decode::to_utf8(blocks, reading.options.encoding.as_deref())?;
    let mut blocks = decode::to_newlines(blocks, false)?;
    let comments = reading.features.is_none_or(|features| features.kind != FeatureKind::Text);
    let is_plain = given == Some(Format::Text);
    let head = blocks.peek_lines(HEAD_BYTES, |head| {
        is_plain || first_record(head, comments).is_some() && json::opens_object(head).is_some()
    })?;
    let first_line = first_record(&head, false).unwrap_or_default();
    if !is_plain {
        foreign::check_first_line(first_line)?;
        if is_warc(&mut Blocks::from_bytes(head.clone()))? {
            return Err(io::Error::other("this is a WET or WARC file. Read it with --format wet"));
        }
    }
    let format = detect::format(named, &head, reading).map_err(io::Error::other)?;

    let (mut features, mut layout, mut lines_before) =
        (FeatureSettings::default(), Layout::Lines, 0);
    let parser: Arc<dyn Parser> = match format {
        Format::Text => {
            if reading.options.format.or(named).is_none() {
                blocks = super::late_header::watch(blocks);
            }
            Arc::new(TextParser::new())
        }
        Format::Jsonl => {
            (layout, blocks) = (Layout::Json, json::to_lines(blocks, first_line));
            Arc::new(JsonParser::new(&mut blocks, reading)?)
        }
        Format::Csv | Format::Tsv => {
            blocks = decode::to_newlines(blocks, true)?;
            match Table::new(&mut blocks, format, reading)?.map(Arc::new) {
                Some(table) => {
                    lines_before = memchr::memchr_iter(b'\n', &table.preamble).count() as u64;
                    layout = Layout::Table(table.clone());
                    table
                }
                None => {
                    blocks = Blocks::default();
                    Arc::new(TextParser::new())
                }
            }
        }
        Format::Libsvm | Format::Vw => {
            features = FeatureSettings::verbatim(FeatureKind::Sparse, 0);
            Arc::new(SparseParser::new(format, reading))
        }
        Format::Timbl => {
            let columns =
                reading.features.map(|features| features.columns).filter(|&columns| columns > 0);
            let line = String::from_utf8_lossy(first_line);
            let parser = ColumnParser::new(&line, columns);
            if parser.columns() == 0 && !line.is_empty() {
                return Err(io::Error::other(
                    "the first line has one value. TiMBL's columns are separated by commas or white space",
                ));
            }
            features = FeatureSettings::verbatim(FeatureKind::Columns, parser.columns());
            Arc::new(parser)
        }
        Format::Conllu => {
            return Err(io::Error::other(
                "this is CoNLL-U, which has parsed words and no records to classify",
            ));
        }
        Format::Wet if head.is_empty() => Arc::new(TextParser::new()),
        Format::Parquet if head.starts_with(b"PARE") => {
            return Err(io::Error::other("the Parquet file is encrypted. Decrypt it first"));
        }
        Format::Arrow if head.starts_with(b"FEA1") => {
            return Err(io::Error::other(
                "this is version 1 of Feather. Save it again as version 2",
            ));
        }
        Format::Parquet | Format::Arrow | Format::Packed | Format::Wet => {
            return Err(io::Error::other(format!(
                "this is not in the {format} format, or it is cut short"
            )));
        }
    };
    let origin = Origin::new(name, format, layout, parser.label_hint());
    let text_fields = parser.text_fields().to_vec();
    Ok((
        Origin { features, had_byte_order_mark, lines_before, text_fields, ..origin },
        parser,
        blocks,
    ))
}
