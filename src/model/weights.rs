//! Reads a model's weights back, one feature at a time, to explain what it does.

use fearless_simd::dispatch;

use super::rows::{SPARSE, SparseCell};
use super::table::{self, NO_ROW};
use super::{GroupRows, LinearRows, Model};
use crate::learn::Method;
use crate::learn::held_out::Link;
use crate::simd::SimdLevel;
use crate::store::arrays::{take, take_lists};

impl LinearRows {
    fn expand(&self, row: u32, weights: &mut [f64]) -> Option<()> {
        let width = self.vectors.len() / 2;
        if width == 2 {
            *weights.get_mut(1)? = (row.cast_signed() >> 16).into();
        } else if row < SPARSE {
            let stored = bytemuck::cast_slice::<_, i16>(&self.dense).get(row as usize * width..)?;
            weights.iter_mut().zip(stored).for_each(|(weight, &stored)| *weight = stored.into());
        } else {
            let [len, parts, cells @ ..] = self.sparse.get((row - SPARSE) as usize..)? else {
                return None;
            };
            let [first, second] = bytemuck::cast::<_, [i16; 2]>(*parts).map(f32::from);
            for (class, weight) in weights.iter_mut().enumerate() {
                *weight =
                    (first * self.vectors[class] + second * self.vectors[width + class]).into();
            }
            for SparseCell { class, weight } in
                cells.iter().take(*len as usize).map(|&cell| bytemuck::cast(cell))
            {
                *weights.get_mut(usize::from(class))? += f64::from(weight);
            }
        }
        weights.iter_mut().for_each(|weight| *weight *= f64::from(self.scale));
        Some(())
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

    /// Fills `weights` with what a feature alone adds to each class, if the model knows it.
    pub(crate) fn feature_weights(&self, group: usize, key: u64, weights: &mut Vec<f64>) -> bool {
        let group = &self.groups[group];
        let row =
            dispatch!(SimdLevel::current().level, simd => table::find(simd, &group.table, key));
        if row == NO_ROW {
            return false;
        }
        weights.clear();
        weights.resize(self.labels().len(), 0.0);
        match &group.rows {
            GroupRows::Linear(rows) => drop(rows.expand(row, weights)),
            GroupRows::Numbered => return false,
            GroupRows::Counts(cells) => {
                let rule = self.exact_rule();
                weights
                    .iter_mut()
                    .enumerate()
                    .for_each(|(class, weight)| *weight = rule.score(class, (0, 0), 1));
                for cell in crate::learn::counts::row_at(cells, row)
                    .iter()
                    .filter(|cell| cell.class() < rule.labels.len())
                {
                    weights[cell.class()] = rule.score(cell.class(), (1, cell.count().into()), 1);
                }
            }
        }
        true
    }

    /// For each label, the named features that favour it most over the others, the strongest first.
    pub fn strongest_features(&self, most: usize) -> Vec<Vec<String>> {
        let (mut strongest, mut weights) =
            (vec![Vec::<(f64, String)>::new(); self.labels().len()], Vec::new());
        let sections =
            |group| self.sections.all(format!("names{group}")).map(move |bytes| (group, bytes));
        for (group, bytes) in (0..self.groups.len()).flat_map(sections) {
            let bytes = &mut &bytes[..];
            let (keys, names) = (
                take::<u64>(bytes).unwrap_or_default(),
                take_lists::<u8>(bytes).unwrap_or_default(),
            );
            for (&key, name) in keys.iter().zip(names.iter()) {
                if !self.feature_weights(group, key, &mut weights) {
                    continue;
                }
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
