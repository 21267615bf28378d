//! Reads a model's weights back, one feature at a time, to explain what it does.

use std::ops::Range;

use fearless_simd::dispatch;

use super::linear::rows::{SPARSE, SparseCell};
use super::table::{self, NO_ROW};
use super::{GroupRows, LinearRows, Model};
use crate::model::Link;
use crate::model::Method;
use crate::model::counts::row_at;
use crate::model::weights::SHARED;
use crate::spill::arrays::{take, take_lists};
use crate::vector::simd::SimdLevel;

/// A row of weights as it is stored: multiples of the shared vectors, plus weights for the classes
/// from the first on, plus weights for some others.
#[derive(Default)]
struct StoredRow<'a> {
    shared: [f64; SHARED],
    dense: &'a [i16],
    sparse: &'a [SparseCell],
    /// The second class's lead, if there are only two.
    lead: i16,
}

impl LinearRows {
    fn stored(&self, row: u32) -> Option<StoredRow<'_>> {
        let width = self.vectors.len() / SHARED;
        Some(if width == 2 {
            StoredRow { lead: (row >> 16) as i16, ..Default::default() }
        } else if row < SPARSE {
            let rest = bytemuck::cast_slice::<_, i16>(&self.dense).get(row as usize * width..)?;
            StoredRow { dense: rest.get(..width)?, ..Default::default() }
        } else {
            let [len, parts, cells @ ..] = self.sparse.get((row - SPARSE) as usize..)? else {
                return None;
            };
            let shared = bytemuck::cast::<_, [i16; SHARED]>(*parts).map(f64::from);
            let sparse = bytemuck::cast_slice(cells.get(..*len as usize)?);
            StoredRow { shared, sparse, ..Default::default() }
        })
    }
}

/// Reads the mean weight that a group's rows give to some classes.
pub(crate) struct MeanWeight<'m> {
    model: &'m Model,
    rows: &'m GroupRows,
    classes: Range<usize>,
    /// Of each shared vector, over those classes.
    shared: [f64; SHARED],
}

impl<'m> MeanWeight<'m> {
    pub fn new(model: &'m Model, group: usize, classes: Range<usize>) -> Self {
        let (rows, mut shared) = (&model.groups[group].rows, [0.0; SHARED]);
        if let GroupRows::Linear(LinearRows { vectors, .. }) = rows {
            for (sum, vector) in shared.iter_mut().zip(vectors.chunks(vectors.len() / SHARED)) {
                *sum = vector[classes.clone()].iter().map(|&value| f64::from(value)).sum();
            }
        }
        Self { model, rows, classes, shared }
    }

    /// What a feature with this row adds, by itself.
    pub fn of(&self, row: u32) -> f64 {
        let Self { model, classes, .. } = self;
        let sum = match self.rows {
            GroupRows::Linear(rows) => {
                let StoredRow { shared, dense, sparse, lead } =
                    rows.stored(row).unwrap_or_default();
                let dense = dense.get(classes.clone()).unwrap_or_default().iter().copied();
                let sparse = sparse.iter().filter(|cell| classes.contains(&cell.class.into()));
                let own = dense.chain(sparse.map(|cell| cell.weight)).map(i64::from).sum::<i64>()
                    + i64::from(lead) * i64::from(classes.contains(&1));
                let shared = shared[0] * self.shared[0] + shared[1] * self.shared[1];
                (own as f64 + shared) * f64::from(rows.scale)
            }
            GroupRows::Counts(cells) => {
                let (rule, cells) = (model.exact_rule(), row_at(cells, row));
                let mut cells = cells[cells.partition_point(|cell| cell.class() < classes.start)..]
                    .iter()
                    .peekable();
                let mut score = |class| match cells.next_if(|cell| cell.class() == class) {
                    Some(cell) => rule.score(class, (1, cell.count().into()), 1),
                    None => rule.score(class, (0, 0), 1),
                };
                classes.clone().map(&mut score).sum()
            }
            GroupRows::Numbered => 0.0,
        };
        sum / classes.len() as f64
    }
}

/// Shifts scores so that their mean is zero. That changes no softmax.
pub fn centre(scores: &mut [f64]) {
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    scores.iter_mut().for_each(|score| *score -= mean);
}

impl Model {
    /// Whether only the differences between its classes' scores matter.
    pub(crate) fn has_relative_scores(&self) -> bool {
        self.method().gives_probabilities()
            && !matches!(self.link(), Link::PerLabel { relative: false, .. })
    }

    /// What a feature with this row adds to each class, by itself.
    fn weights_of(&self, group: usize, row: u32, weights: &mut [f64]) {
        let GroupRows::Linear(rows) = &self.groups[group].rows else {
            for (class, weight) in weights.iter_mut().enumerate() {
                *weight = MeanWeight::new(self, group, class..class + 1).of(row);
            }
            return;
        };
        let StoredRow { shared, dense, sparse, lead } = rows.stored(row).unwrap_or_default();
        let (first, second) = rows.vectors.split_at(rows.vectors.len() / SHARED);
        for (weight, (&first, &second)) in weights.iter_mut().zip(first.iter().zip(second)) {
            *weight = shared[0] * f64::from(first) + shared[1] * f64::from(second);
        }
        let sparse = sparse.iter().map(|cell| (cell.class.into(), cell.weight));
        for (class, own) in dense.iter().copied().enumerate().chain(sparse).chain([(1, lead)]) {
            weights.get_mut(class).into_iter().for_each(|weight| *weight += f64::from(own));
        }
        weights.iter_mut().for_each(|weight| *weight *= f64::from(rows.scale));
    }

    /// For each label, the named features that favour it most over the others, the strongest first.
    pub fn strongest_features(&self, most: usize) -> Vec<Vec<String>> {
        let classes = self.labels().len();
        let (mut strongest, mut weights) =
            (vec![Vec::<(f64, String)>::new(); classes], vec![0.0; classes]);
        let sections =
            |group| self.sections.all(format!("names{group}")).map(move |bytes| (group, bytes));
        for (group, bytes) in (0..self.groups.len()).flat_map(sections) {
            let bytes = &mut &bytes[..];
            let (keys, names) = (
                take::<u64>(bytes).unwrap_or_default(),
                take_lists::<u8>(bytes).unwrap_or_default(),
            );
            for (&key, name) in keys.iter().zip(names.iter()) {
                let table = &self.groups[group].table;
                let row =
                    dispatch!(SimdLevel::current().level, simd => table::find(simd, table, key));
                if row == NO_ROW {
                    continue;
                }
                self.weights_of(group, row, &mut weights);
                // The paper's scores grow with frequency alone, so they are first made shares.
                let total = if self.method().gives_probabilities() || self.method() == Method::Sbfc1
                {
                    1.0
                } else {
                    weights.iter().sum::<f64>().sqrt()
                };
                centre(&mut weights);
                for (best, weight) in
                    strongest.iter_mut().zip(weights.iter().map(|weight| weight / total))
                {
                    if weight > 0.0
                        && (best.len() < most || best.last().is_some_and(|last| weight > last.0))
                    {
                        best.insert(
                            best.partition_point(|other| other.0 >= weight),
                            (weight, self.feature_name(group, name)),
                        );
                        best.truncate(most);
                    }
                }
            }
        }
        strongest.into_iter().map(|best| best.into_iter().map(|(_, name)| name).collect()).collect()
    }

    /// A feature's text as it is shown. Character windows are bracketed, to tell them from tokens.
    pub(crate) fn feature_name(&self, group: usize, name: &[u8]) -> String {
        let name = String::from_utf8_lossy(name);
        if group < self.settings().ngrams.into() { name.into() } else { format!("[{name}]") }
    }
}
