//! TiMBL's columns: each (column, value) is a feature, and the class comes last.

use std::io;

use super::parser::{Cursor, Parser};
use crate::Fault;
use crate::record::Batch;

pub struct ColumnParser {
    /// C4.5 style, with commas and an optional full stop; otherwise white space separates.
    commas: bool,
    /// `1=`, `2=` and so on, one for each column of features.
    prefixes: Vec<String>,
}

impl ColumnParser {
    /// The first line fixes the style and, unless a model has, the number of columns.
    pub fn new(first_line: &str, columns: Option<u32>) -> Self {
        let line = first_line.trim_ascii();
        let commas = line.matches(',').count() + 1 >= line.split_ascii_whitespace().count();
        let mut parser = Self { commas, prefixes: Vec::new() };
        let columns = columns.map_or_else(
            || parser.values(line).count().saturating_sub(1),
            |columns| columns as usize,
        );
        parser.prefixes = (1..=columns).map(|column| format!("{column}=")).collect();
        parser
    }

    pub fn columns(&self) -> u32 {
        self.prefixes.len() as u32
    }

    fn values<'a>(&self, line: &'a str) -> impl Iterator<Item = &'a str> {
        let commas = self.commas;
        let line = line.strip_suffix('.').filter(|_| commas).unwrap_or(line);
        let separates = move |c: char| if commas { c == ',' } else { c.is_ascii_whitespace() };
        line.split(separates).filter(move |value| commas || !value.is_empty()).map(str::trim_ascii)
    }

    fn add_line(&self, line: &str, batch: &mut Batch) -> Result<bool, Fault> {
        let line = line.trim_ascii();
        let (mut values, mut found) = (self.values(line), 0);
        if line.bytes().all(|byte| self.commas && byte == b',') {
            return Ok(false);
        }
        for (prefix, value) in self.prefixes.iter().zip(&mut values) {
            batch.add_feature(&[prefix, value]);
            found += 1;
        }
        let class = values.next();
        found += values.count();
        if found != self.prefixes.len() {
            let (found, columns) = (found + usize::from(class.is_some()), self.prefixes.len());
            return Err(Fault::Malformed(format!(
                "the line has {found} values, and not {columns} and a class"
            )));
        }
        class.filter(|class| !class.is_empty()).inspect(|class| batch.add_label(class));
        Ok(true)
    }
}

impl Parser for ColumnParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let bytes = cursor.take_lines(budget);
        cursor.add_each_line(bytes, batch, |line, batch| self.add_line(line, batch));
        Ok(())
    }

    fn label_hint(&self) -> String {
        format!("the class follows the {} columns of features", self.prefixes.len())
    }
}
