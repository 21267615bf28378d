//! CSV and TSV: each model adds columns, and the other cells stay as they are.

use super::cells::{CellKind, Cells};
use super::json::JsonTag;
use super::{Annotator, NOT_ONE_STRING, Piece, Scored, already_has, push_line};
use crate::input::table::Table;
use crate::input::table::rows::{Cell, Dialect};
use crate::model::Tagger;

/// What an added column holds, and for which tagger.
#[derive(Clone, Copy)]
enum Added {
    Cell(usize, CellKind),
    /// As JSON.
    Spans(usize),
}

pub struct TableCopy {
    dialect: Dialect,
    preamble: Vec<u8>,
    /// By column of the output: what replaces the input's cell, or comes after its last.
    columns: Vec<Option<Added>>,
    replaces: bool,
    /// The column of the text, if it is in one.
    text_column: Option<usize>,
    /// By tagger.
    cells: Vec<Cells>,
    tags: Vec<JsonTag>,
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
        let as_cell = |label: &str| cell(label, dialect.delimiter);
        let cells: Vec<_> = taggers.iter().map(|tagger| Cells::new(tagger, as_cell)).collect();
        for (index, tagger) in taggers.iter().enumerate() {
            let own = cells[index].columns.iter().map(|it| (&it.0[..], Added::Cell(index, it.1)));
            for (suffix, added) in
                own.chain(tagger.has_spans.then_some(("spans", Added::Spans(index))))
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
        let replaces = columns[..dialect.columns].iter().any(Option::is_some);
        let text_column = if let [only] = table.head.text_columns[..] { Some(only) } else { None };
        Ok(Self {
            dialect,
            preamble,
            columns,
            replaces,
            text_column,
            cells,
            tags: JsonTag::all(taggers),
        })
    }

    fn push_added(&self, added: Added, scored: Scored, record: usize, out: &mut Vec<u8>) {
        match added {
            Added::Cell(tagger, kind) => {
                self.cells[tagger].push(kind, scored.results[tagger].of(record), out);
            }
            Added::Spans(tagger) => {
                let start = out.len();
                self.tags[tagger].push_spans(scored, record, out);
                let json = cell(&String::from_utf8_lossy(&out[start..]), self.dialect.delimiter);
                out.splice(start.., json.into_bytes());
            }
        }
    }
}

impl Annotator for TableCopy {
    fn preamble(&self) -> Vec<u8> {
        self.preamble.clone()
    }

    fn add(
        &self,
        scored @ Scored { batch, .. }: Scored,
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
            let cleaned = match scored.removed(record) {
                [] => None,
                _ => Some(self.text_column.ok_or(NOT_ONE_STRING)?),
            };
            let is_kept_whole =
                cells.len() == self.dialect.columns && !self.replaces && cleaned.is_none();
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
                    (Some(added), _) => self.push_added(*added, scored, record, out),
                    (None, _) if cleaned == Some(column) => {
                        let text: String = scored.remaining_text(record).collect();
                        out.extend_from_slice(cell(&text, self.dialect.delimiter).as_bytes());
                    }
                    (None, Some(cell)) => out.extend_from_slice(&raw[cell.span.clone()]),
                    (None, None) => {}
                }
            }
            push_line(out, line_end);
        }
        Ok(())
    }
}
