//! Some rows of one leaf as Parquet stores them: levels, and values that nothing has converted.

use std::ops::Range;

use bytes::Bytes;

/// How many levels and values there are up to the end of a row.
#[derive(Clone, Copy, Default)]
pub(super) struct RowEnd {
    pub levels: usize,
    pub values: usize,
}

#[derive(Default)]
pub struct Values {
    /// Empty where the leaf and all above it are required.
    pub definitions: Vec<i16>,
    /// Empty where nothing is repeated.
    pub repetitions: Vec<i16>,
    /// The values that are not null, joined. Numbers have the machine's byte order.
    pub(super) bytes: Vec<u8>,
    pub(super) width: Option<usize>,
    /// Where each value ends, if they have no fixed width.
    pub(super) value_ends: Vec<usize>,
    pub(super) row_ends: Vec<RowEnd>,
    /// The dictionary page of a categorical column, whose entries and order are part of its type.
    pub categories: Option<Bytes>,
}

impl Values {
    pub fn new(width: Option<usize>) -> Self {
        Self { width, ..Self::default() }
    }

    pub(super) fn clear(&mut self) {
        self.definitions.clear();
        self.repetitions.clear();
        self.bytes.clear();
        self.value_ends.clear();
        self.row_ends.clear();
    }

    pub fn rows(&self) -> usize {
        self.row_ends.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.size_of(0..self.rows())
    }

    pub(super) fn size_of(&self, rows: Range<usize>) -> usize {
        let (levels, values) = (self.levels_of(rows.clone()), self.values_of(rows.clone()));
        let ends = if self.width.is_some() { 0 } else { values.len() * size_of::<usize>() };
        self.span(values).len() + ends + 4 * levels.len() + size_of::<RowEnd>() * rows.len()
    }

    #[inline]
    fn before(&self, row: usize) -> RowEnd {
        row.checked_sub(1).map_or_else(RowEnd::default, |last| self.row_ends[last])
    }

    pub fn levels_of(&self, rows: Range<usize>) -> Range<usize> {
        self.before(rows.start).levels..self.before(rows.end).levels
    }

    #[inline]
    pub fn values_of(&self, rows: Range<usize>) -> Range<usize> {
        self.before(rows.start).values..self.before(rows.end).values
    }

    /// Where some values are in the bytes.
    #[inline]
    pub fn span(&self, values: Range<usize>) -> Range<usize> {
        let offset = |value: usize| match self.width {
            Some(width) => value * width,
            None => value.checked_sub(1).map_or(0, |last| self.value_ends[last]),
        };
        offset(values.start)..offset(values.end)
    }

    /// Appends some rows of `from`, all but the bytes of their values.
    pub(super) fn append_levels(&mut self, from: &Self, rows: Range<usize>) {
        let (start, own) = (from.before(rows.start), self.before(self.rows()));
        let (levels, values) = (from.levels_of(rows.clone()), from.values_of(rows.clone()));
        self.definitions.extend_from_slice(from.definitions.get(levels.clone()).unwrap_or(&[]));
        self.repetitions.extend_from_slice(from.repetitions.get(levels).unwrap_or(&[]));
        self.row_ends.extend(from.row_ends[rows].iter().map(|end| RowEnd {
            levels: end.levels - start.levels + own.levels,
            values: end.values - start.values + own.values,
        }));
        if self.width.is_none() {
            let (first, own) = (from.span(values.clone()).start, self.span(0..own.values).end);
            self.value_ends.extend(from.value_ends[values].iter().map(|end| end - first + own));
        }
    }

    pub fn append(&mut self, from: &Self, rows: Range<usize>) {
        self.bytes.extend_from_slice(&from.bytes[from.span(from.values_of(rows.clone()))]);
        self.append_levels(from, rows);
    }

    /// A copy of some runs of rows.
    pub fn select(&self, runs: &[Range<usize>]) -> Self {
        let mut selected = Self { categories: self.categories.clone(), ..Self::new(self.width) };
        let len = |rows: &Range<usize>| self.span(self.values_of(rows.clone())).len();
        selected.bytes.reserve_exact(runs.iter().map(len).sum());
        selected.row_ends.reserve_exact(runs.iter().map(Range::len).sum());
        runs.iter().for_each(|rows| selected.append(self, rows.clone()));
        selected
    }

    /// Takes runs of bytes out of each row's string. It fails if such a row holds anything else.
    pub fn remove<'a>(&mut self, runs_of: impl Fn(usize) -> &'a [(usize, usize)]) -> Option<()> {
        let (mut read, mut written) = (0, 0);
        for row in 0..self.rows() {
            let (runs, values) = (runs_of(row), self.values_of(row..row + 1));
            if !runs.is_empty() && (self.width.is_some() || !self.repetitions.is_empty()) {
                return None;
            }
            for end in self.value_ends.get_mut(values).unwrap_or_default() {
                let start = read;
                for &(from, to) in runs.iter().chain([&(*end - start, *end - start)]) {
                    // Binary data is shown in another form than it is stored in.
                    let kept = Some(read..start + from).filter(|_| start + to <= *end)?;
                    self.bytes.copy_within(kept.clone(), written);
                    (read, written) = (start + to, written + kept.len());
                }
                *end = written;
            }
        }
        self.bytes.truncate(self.bytes.len() - (read - written));
        // The new strings are not among a categorical column's entries.
        self.categories = None;
        Some(())
    }

    pub fn has_categories_of(&self, other: &Self) -> bool {
        match (&self.categories, &other.categories) {
            (Some(own), Some(other)) => std::ptr::eq(&own[..], &other[..]) || own == other,
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    /// Takes the bytes out, to be shared.
    pub fn take_bytes(&mut self) -> Bytes {
        std::mem::take(&mut self.bytes).into()
    }
}
