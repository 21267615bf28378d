//! Records that are in memory already, as columns of values.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::blocks::BLOCK_BYTES;
use super::labels::LabelFields;
use super::options::{Format, Labels, Reading};
use super::origin::{Layout, Origin};
use crate::record::{Batch, MAX_RECORD_BYTES};
use crate::vector::simd::Upcoming;
use crate::{Fault, FeatureKind, FeatureSettings};

/// The most rows in a unit of parallel work, however short they are.
const RUN_ROWS: usize = 1 << 14;
const SAMPLED_ROWS: usize = 128;

/// Values by row. A row may have none, one or several.
pub trait Column: Send + Sync {
    /// How many rows it has.
    fn rows(&self) -> usize;

    /// Passes on each of a row's values, or says why the row is bad.
    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault>;

    /// Whether a row's values are a list. As labels, an empty list makes a negative example, and a
    /// list of zeros and ones can be a one-hot vector.
    fn is_list(&self, _row: usize) -> bool {
        false
    }
}

impl<S: AsRef<str> + Send + Sync> Column for Vec<S> {
    fn rows(&self) -> usize {
        self.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        each(self[row].as_ref());
        Ok(())
    }
}

/// A column's size, estimated from a few rows. It only decides how work is divided.
fn about_bytes(column: &dyn Column) -> usize {
    let (step, mut bytes) = (column.rows().div_ceil(SAMPLED_ROWS).max(1), 0);
    for row in (0..column.rows()).step_by(step) {
        // A bad row is reported when its turn comes.
        let _ = column.each(row, &mut |value| bytes += value.len());
    }
    bytes * step + column.rows()
}

/// Records whose parts are columns. Newlines and `__label__` in their text are not special.
///
/// ```
/// use sbfc::{Columns, Input, RunOptions, TrainOptions};
///
/// let records = Columns::text(vec!["rain and wind", "a late goal"]).with_labels(vec!["a", "b"]);
/// let inputs = [Input::Columns(records)];
/// let model = sbfc::train(&inputs, &TrainOptions::default(), &RunOptions::default())?.model;
/// assert_eq!(model.classifier().classify("what a goal")?.label(), "b");
/// # Ok::<(), sbfc::Error>(())
/// ```
#[derive(Clone)]
pub struct Columns {
    features: FeatureSettings,
    /// One after the other, they have a row for each record.
    pieces: Vec<Arc<dyn Column>>,
    labels: Option<Arc<dyn Column>>,
    weights: Option<Arc<[f64]>>,
    bytes: usize,
}

impl Columns {
    /// Records of text. Several values in a row are joined.
    pub fn text(column: impl Column + 'static) -> Self {
        Self::text_in_pieces(vec![Arc::new(column)])
    }

    /// The same, from columns that follow one another.
    pub fn text_in_pieces(pieces: Vec<Arc<dyn Column>>) -> Self {
        let bytes = pieces.iter().map(|piece| about_bytes(&**piece)).sum();
        Self { features: FeatureSettings::default(), pieces, labels: None, weights: None, bytes }
    }

    /// Records whose values name their active features, as the indices of LIBSVM's format do.
    pub fn sparse(column: impl Column + 'static) -> Self {
        Self { features: FeatureSettings::verbatim(FeatureKind::Sparse, 0), ..Self::text(column) }
    }

    /// Gives each record its labels.
    pub fn with_labels(self, labels: impl Column + 'static) -> Self {
        Self { labels: Some(Arc::new(labels)), ..self }
    }

    /// Gives each record its weight in training.
    pub fn with_weights(self, weights: impl Into<Arc<[f64]>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// What is known of the records, and their rows in runs.
    pub(super) fn open(&self, reading: &Reading) -> Result<(Origin, Vec<RowRun>), String> {
        let records: usize = self.pieces.iter().map(|piece| piece.rows()).sum();
        let labels = self.labels.as_ref().map(|labels| ("labels", labels.rows()));
        let weights = self.weights.as_ref().map(|weights| ("weights", weights.len()));
        if let Some((what, len)) = labels.into_iter().chain(weights).find(|it| it.1 != records) {
            return Err(format!("there are {records} of them and {len} {what}"));
        }
        let mut read = self.clone();
        read.labels.take_if(|_| reading.labels == Labels::Ignored);
        let separator = reading.options.label_separator.clone();
        let shared = Arc::new((read, LabelFields { names: vec![String::new()], separator }));

        let step = (BLOCK_BYTES * records / self.bytes.max(1)).clamp(1, RUN_ROWS);
        let (mut runs, mut before) = (Vec::new(), 0);
        for (piece, column) in self.pieces.iter().enumerate() {
            runs.extend((0..column.rows()).step_by(step).map(|first| RowRun {
                shared: shared.clone(),
                piece,
                before,
                rows: first..column.rows().min(first + step),
            }));
            before += column.rows();
        }
        let format = if self.is_text() { Format::Text } else { Format::Libsvm };
        let hint = "it is empty or missing".into();
        let origin = Origin::new(self.to_string(), format, Layout::Lines, hint);
        Ok((Origin { features: self.features, ..origin }, runs))
    }

    fn is_text(&self) -> bool {
        self.features.kind == FeatureKind::Text
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("records")
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Columns").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

/// Some rows of one piece.
pub struct RowRun {
    /// The records, and how to read their labels.
    shared: Arc<(Columns, LabelFields)>,
    piece: usize,
    /// The rows of the earlier pieces.
    before: usize,
    rows: Range<usize>,
}

impl RowRun {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Adds about `budget` bytes of its rows to the batch, from its row `first` on.
    pub fn parse(&self, first: usize, budget: usize, batch: &mut Batch) {
        let (columns, label_fields) = &*self.shared;
        let (values, joint) =
            (&*columns.pieces[self.piece], if columns.is_text() { " " } else { "\n" });
        let (mut bytes, mut upcoming) = (0, batch.upcoming);
        for (row, line) in self.rows.clone().zip(0..).skip(first) {
            let mut len = 0;
            let mut outcome = values.each(row, &mut |value| {
                if len > 0 {
                    batch.add_text(joint);
                }
                len += value.len() + 1;
                if len <= MAX_RECORD_BYTES + 1 {
                    batch.add_text(value);
                }
                // Arrow's next values lie just behind this one, and other strings often do.
                upcoming = Upcoming::new(&value.as_bytes()[value.len()..]);
            });
            if len > MAX_RECORD_BYTES + 1 {
                outcome = Err(Fault::TooLong);
            }
            if let (Some(labels), Ok(())) = (&columns.labels, &outcome) {
                let row = self.before + row;
                outcome = label_fields
                    .add(batch, |_, each| labels.each(row, each).map(|()| labels.is_list(row)));
            }
            if let (Some(weights), Ok(())) = (&columns.weights, &outcome) {
                outcome = batch.set_weight(weights[self.before + row]);
            }
            match outcome {
                Ok(()) => batch.end_record(line, &[]),
                Err(fault) => batch.end_bad_record(line, &[], fault),
            }
            bytes += len;
            if bytes >= budget {
                break;
            }
        }
        batch.upcoming = upcoming;
    }
}
