//! A list of suspect records as JSON lines, or as a table for a spreadsheet.

use std::path::Path;

use serde_json::Value;

use crate::{Format, Mistakes};

const LABEL_COLUMNS: &[&str] =
    &["id", "file", "line", "label", "label_score", "predicted", "score", "text"];
const NUMBER_COLUMNS: &[&str] = &["id", "file", "line", "target", "predicted", "text"];

/// A value as a cell that a spreadsheet shows as it is, and does not take for a formula.
fn cell(value: &Value, delimiter: &str) -> String {
    let Value::String(text) = value else {
        return if value.is_null() {
            String::new()
        } else {
            cell(&value.to_string().into(), delimiter)
        };
    };
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    let text = if is_formula { format!("'{text}") } else { text.clone() };
    match text.contains(delimiter) || text.contains(['"', ';', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

impl Mistakes {
    /// The contents of a file of this name: CSV or TSV if its extension says so, and else JSONL.
    pub fn to_file_text(&self, name: &Path) -> String {
        let delimiter = match Format::of_path(name) {
            Some(Format::Csv) => ",",
            Some(Format::Tsv) => "\t",
            _ => {
                let line = |record| serde_json::to_string(record).expect("it is plain data") + "\n";
                return self.records.iter().map(line).collect();
            }
        };
        let columns = if self.is_numeric { NUMBER_COLUMNS } else { LABEL_COLUMNS };
        let rows = self.records.iter().map(|record| {
            let record = serde_json::json!(record);
            let cells = columns.iter().map(|&column| cell(&record[column], delimiter));
            cells.collect::<Vec<_>>().join(delimiter)
        });
        [columns.join(delimiter)].into_iter().chain(rows).map(|row| row + "\n").collect()
    }
}
