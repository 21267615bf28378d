//! Results for people to read: tables for a terminal, and self-contained pages.

mod chart;
mod cuts;
mod explanation;
mod histogram;
mod html;
mod metrics;
mod mistakes;
mod numeric;
mod profile;
mod tag;

use std::fmt;

/// Rows of text under a header. It prints with its columns lined up.
#[derive(Clone, Debug)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// These hold words and are set to the left. The others hold figures.
    text_columns: Vec<usize>,
}

impl Table {
    /// An empty table. `text_columns` are the positions of the columns that do not hold figures.
    pub fn new(header: impl IntoIterator<Item = impl ToString>, text_columns: &[usize]) -> Self {
        let header = header.into_iter().map(|name| name.to_string()).collect();
        Self { header, rows: Vec::new(), text_columns: text_columns.to_vec() }
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }
}

/// Users' text with its control characters spelled out, so that a terminal shows it as text.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<Vec<String>> = [&self.header]
            .into_iter()
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| printable(cell)).collect())
            .collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
                if self.text_columns.contains(&column) {
                    format!("{text:width$}")
                } else {
                    format!("{text:>width$}")
                }
            };
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(cell)
                .collect::<Vec<_>>()
                .join("  ")
                .trim_end()
                .to_owned()
        };
        f.write_str(&rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

fn percent(ratio: f64) -> String {
    format!("{:.1}%", 100.0 * ratio)
}

/// `1,200`.
fn thousands(count: u64) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A count with commas between its thousands.
fn grouped(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}
