//! A run of rows, and the values in one of its columns.

use std::sync::Arc;

use super::display::{self, Kind};
use crate::Fault;
use crate::input::{arrow, ipc, parquet};
use crate::record::Batch;

/// What is given the bytes of values.
pub type EachBytes<'a> = dyn FnMut(&[u8]) -> Result<(), Fault> + 'a;

pub enum Run {
    Parquet(parquet::Run),
    Arrow(ipc::Run),
}

/// The rows of a run, from one of them on.
#[derive(Clone)]
pub struct Rows {
    pub run: Arc<Run>,
    pub first: usize,
    /// Where they end, if not with the run.
    end: Option<usize>,
}

impl Rows {
    pub(super) fn new(run: Run) -> Self {
        Self { run: run.into(), first: 0, end: None }
    }

    /// The rows that a batch's records were parsed from, if they were.
    pub fn of(batch: &Batch) -> Option<&Self> {
        batch.rows.as_ref()?.downcast_ref()
    }

    pub fn len(&self) -> usize {
        let all = match &*self.run {
            Run::Parquet(run) => run.rows,
            Run::Arrow(run) => run.batch.num_rows(),
        };
        self.end.unwrap_or(all) - self.first
    }

    /// How many rows of the file come before these.
    pub fn before(&self) -> u64 {
        let before = match &*self.run {
            Run::Parquet(run) => run.before,
            Run::Arrow(run) => run.before,
        };
        before + self.first as u64
    }

    pub(super) fn skip(&self, rows: usize) -> Self {
        Self { first: self.first + rows, ..self.clone() }
    }

    /// Takes some rows from the front.
    pub fn split_to(&mut self, rows: usize) -> Self {
        let front = Self { end: Some(self.first + rows), ..self.clone() };
        self.first += rows;
        front
    }

    /// The values of a column that was selected.
    pub fn cells(&self, column: usize) -> Cells<'_> {
        let stored = match &*self.run {
            Run::Parquet(run) => Stored::Parquet(run.cells(column)),
            Run::Arrow(run) => Stored::Arrow(run.cells(column)),
        };
        Cells { stored, first: self.first }
    }
}

#[derive(Clone, Copy)]
enum Stored<'a> {
    Parquet(parquet::Cells<'a>),
    Arrow(arrow::Cells<'a>),
}

/// One column's values by row.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    stored: Stored<'a>,
    first: usize,
}

impl Cells<'_> {
    /// The same cells, for a caller that will read every row.
    pub(super) fn checked(self) -> Self {
        match self.stored {
            Stored::Parquet(cells) => Self { stored: Stored::Parquet(cells.checked()), ..self },
            Stored::Arrow(_) => self,
        }
    }

    pub fn kind(&self) -> Kind {
        match &self.stored {
            Stored::Parquet(cells) => cells.kind(),
            Stored::Arrow(cells) => cells.kind,
        }
    }

    /// Whether a row's value is a list, and not null.
    pub fn is_list(&self, row: usize) -> bool {
        match &self.stored {
            Stored::Parquet(cells) => cells.is_list(self.first + row),
            Stored::Arrow(cells) => cells.is_list(self.first + row),
        }
    }

    /// Passes on a row's value as text, or each item if it is a list. Nulls are left out.
    #[inline]
    pub fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        match &self.stored {
            Stored::Parquet(cells) => cells.each(self.first + row, each),
            Stored::Arrow(cells) => cells.each(self.first + row, each),
        }
    }

    /// The same for the bytes of a binary column.
    pub fn each_bytes(&self, row: usize, each: &mut EachBytes) -> Result<(), Fault> {
        match &self.stored {
            Stored::Parquet(cells) => cells.each_bytes(self.first + row, each),
            Stored::Arrow(cells) => cells.each_bytes(self.first + row, each),
        }
    }

    /// A row's value as one text, unless it is null. Items are joined by commas, and a value that has
    /// no text is given in hexadecimal.
    pub fn text(&self, row: usize) -> Result<Option<String>, Fault> {
        let mut items = Vec::new();
        if self.each(row, &mut |item| items.push(item.to_owned())).is_err() {
            items.clear();
            self.each_bytes(row, &mut |bytes| {
                items.push(display::hexadecimal(bytes));
                Ok(())
            })?;
        }
        Ok(items.into_iter().reduce(|all, item| all + "," + &item))
    }
}
