//! CSV and TSV: each model adds columns, and the other cells stay as they are.

use super::{Annotator, Piece, Scored, already_has, push_line};
use crate::input::table::Table;
use crate::input::table::rows::{Cell, Dialect};
use crate::model::{BatchResults, Tagger};
use crate::output::number::push_score;

/// What an added column holds, and for which tagger.
#[derive(Clone, Copy)]
enum Added {
    Label(usize),
    BestScore(usize),
    Score(usize, usize),
}

pub struct TableCopy {
    dialect: Dialect,
    preamble: Vec<u8>,
    /// By column of the output: what replaces the input's cell, or comes after its last.
    columns: Vec<Option<Added>>,
    replaces: bool,
    /// By tagger and class.
    labels: Vec<Vec<String>>,
}

/// Text as a cell that no spreadsheet takes for a formula. A plain number is safe as it is.
fn cell(text: &str, delimiter: u8) -> String {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let text = format!("{}{text}", if is_formula && !is_number { "'" } else { "" });
    // Every likely delimiter is quoted, since a spreadsheet may split at another than ours.
    if text.bytes().any(|byte| byte == delimiter || b"\",;\t\r\n".contains(&byte)) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

fn split_line_end(raw: &[u8]) -> (&[u8], &[u8]) {
    let row = raw.strip_suffix(b"\n").unwrap_or(raw);
    raw.split_at(row.strip_suffix(b"\r").unwrap_or(row).len())
}

impl TableCopy {
    pub fn new(
        table: &Table,
        byte_order_mark: bool,
        taggers: &[Tagger],
        replace: bool,
    ) -> Result<Self, String> {
        let (dialect, names) = (table.head.dialect, &table.head.names);
        let (header, line_end) = split_line_end(&table.preamble);
        // Excel reads UTF-8 only if it is marked.
        let mut preamble =
            [if byte_order_mark { "\u{FEFF}".as_bytes() } else { b"" }, header].concat();
        let mut columns = vec![None; dialect.columns];
        for (index, tagger) in taggers.iter().enumerate() {
            let scores = tagger
                .shown_labels()
                .enumerate()
                .map(|(place, label)| (format!("score_{label}"), Added::Score(index, place)));
            for (suffix, added) in
                [("label".into(), Added::Label(index)), ("score".into(), Added::BestScore(index))]
                    .into_iter()
                    .chain(scores)
            {
                let name = format!("{}_{suffix}", tagger.name);
                match names.iter().position(|existing| *existing == name) {
                    Some(_) if !replace => return Err(already_has(&name)),
                    Some(column) => columns[column] = Some(added),
                    None => {
                        columns.push(Some(added));
                        if !names.is_empty() {
                            preamble.push(dialect.delimiter);
                            preamble.extend_from_slice(cell(&name, dialect.delimiter).as_bytes());
                        }
                    }
                }
            }
        }
        if !table.preamble.is_empty() {
            push_line(&mut preamble, line_end);
        }
        let labels = |tagger: &Tagger| {
            tagger.model.labels().iter().map(|label| cell(&label.name, dialect.delimiter)).collect()
        };
        let replaces = columns[..dialect.columns].iter().any(Option::is_some);
        Ok(Self {
            dialect,
            preamble,
            columns,
            replaces,
            labels: taggers.iter().map(labels).collect(),
        })
    }

    fn push_added(&self, added: Added, results: &[BatchResults], record: usize, out: &mut Vec<u8>) {
        let score = match added {
            Added::Label(tagger) => {
                let label = results[tagger].of(record).class().map(|it| &self.labels[tagger][it]);
                return out.extend_from_slice(label.map_or(&[], String::as_bytes));
            }
            Added::BestScore(tagger) => results[tagger].of(record).score(),
            Added::Score(tagger, place) => results[tagger].of(record).tracked(place),
        };
        score.inspect(|&score| push_score(out, score));
    }
}

impl Annotator for TableCopy {
    fn preamble(&self) -> Vec<u8> {
        self.preamble.clone()
    }

    fn add(
        &self,
        Scored { batch, results, .. }: Scored,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let (out, mut cells) = (&mut piece.bytes, Vec::<Cell>::new());
        for record in records.iter().map(|&record| record as usize) {
            let raw = batch.raw(record);
            if batch.is_bad(record) {
                push_line(out, raw);
                continue;
            }
            self.dialect.row(raw, true, &mut cells);
            let (row, line_end) = split_line_end(raw);
            let is_kept_whole = cells.len() == self.dialect.columns && !self.replaces;
            if is_kept_whole {
                out.extend_from_slice(row);
            }
            for (column, added) in
                self.columns.iter().enumerate().skip(if is_kept_whole { cells.len() } else { 0 })
            {
                if column > 0 {
                    out.push(self.dialect.delimiter);
                }
                match (added, cells.get(column)) {
                    (Some(added), _) => self.push_added(*added, results, record, out),
                    (None, Some(cell)) => out.extend_from_slice(&raw[cell.span.clone()]),
                    (None, None) => {}
                }
            }
            push_line(out, line_end);
        }
        Ok(())
    }
}
