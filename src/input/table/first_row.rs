//! Tells a header from a record, where columns are given by number.

use super::sample::SampleRow;
use crate::input::fields::is_obvious;

fn is_number(cell: &str) -> bool {
    cell.trim().parse::<f64>().is_ok_and(f64::is_finite)
}

fn has_obvious_word(cell: &str) -> bool {
    cell.split([' ', '_', '-', '.']).any(is_obvious)
}

/// Whether a cell could be a column's name: `stars`, `Star Rating` or `review text`.
fn could_be_name(cell: &str) -> bool {
    // In the scripts after Cyrillic a whole sentence can look like one word.
    let is_plain = |c: char| c.is_alphanumeric() && c < '\u{530}' || " _-()".contains(c);
    let (cell, words) = (cell.trim(), cell.split_whitespace());
    let is_title = || words.clone().all(|word| !word.starts_with(char::is_lowercase));
    !cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.chars().all(is_plain)
        && match words.clone().count() {
            0 | 1 => true,
            2 | 3 => is_title() || has_obvious_word(cell),
            _ => false,
        }
}

/// Whether the cells are numbered in order, as in `v1,v2` or `0,1`.
fn is_serial(row: &SampleRow) -> bool {
    let parts = row.filled().map(|cell| {
        let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
        Some((stem, u16::from(cell[stem.len()..].parse::<u8>().ok()?)))
    });
    parts.collect::<Option<Vec<_>>>().is_some_and(|parts| {
        parts.len() > 1 && parts.array_windows().all(|[a, b]| (a.0, a.1 + 1) == *b)
    })
}

/// Whether the first of `rows` is a header, if that can be told. A wrong yes would lose a record,
/// so it takes evidence. No answer is given that the rest of an incomplete sample could overturn.
pub fn is_header(
    rows: &[SampleRow],
    is_complete: bool,
    texts: &[usize],
    label: Option<usize>,
) -> Option<bool> {
    let (first, later) = rows.split_first()?;
    if texts.iter().all(|&at| is_obvious(&first.cells[at])) || is_serial(first) {
        return Some(true);
    }
    let used = || texts.iter().chain(&label).map(|&at| &first.cells[at][..]);
    let below = |at: usize| {
        let others = later.iter().filter(|row| row.cells != first.cells);
        others.filter_map(move |row| row.cells.get(at)).filter(|cell| !cell.trim().is_empty())
    };
    let recurs = |at: usize| below(at).any(|cell| *cell == first.cells[at]);
    if !used().all(could_be_name)
        || first.filled().any(is_number)
        || (0..first.cells.len()).any(recurs)
    {
        return Some(false);
    }
    let heads_numbers = |at: usize| {
        !first.cells[at].trim().is_empty()
            && below(at).count() > 1
            && below(at).all(|cell| is_number(cell))
    };
    let is_named = first.filled().filter(|cell| has_obvious_word(cell)).count() > 1;
    (is_complete && (is_named || (0..first.cells.len()).any(heads_numbers))).then_some(true)
}
