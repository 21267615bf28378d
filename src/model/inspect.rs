//! The features that say most for each label.

use fearless_simd::dispatch;

use super::Model;
use super::table::{self, NO_ROW};
use crate::spill::arrays::{take, take_lists};
use crate::vector::simd::SimdLevel;

impl Model {
    /// For each label, the named features that favour it most over the others, the strongest first.
    pub fn strongest_features(&self, most: usize) -> Vec<Vec<String>> {
        if let Some(strongest) = self.engine.strongest_features(most) {
            return strongest;
        }
        let classes = self.classes.labels.len();
        let (mut strongest, mut weights) =
            (vec![Vec::<(f64, String)>::new(); self.labels().len()], vec![0.0; classes]);
        let sections =
            |group| self.sections.all(format!("names{group}")).map(move |bytes| (group, bytes));
        for (group, bytes) in (0..self.tables.len()).flat_map(sections) {
            let bytes = &mut &bytes[..];
            let (keys, names) = (
                take::<u64>(bytes).unwrap_or_default(),
                take_lists::<u8>(bytes).unwrap_or_default(),
            );
            for (&key, name) in keys.iter().zip(names.iter()) {
                let table = &self.tables[group].buckets;
                let row =
                    dispatch!(SimdLevel::current().level, simd => table::find(simd, table, key));
                if row == NO_ROW {
                    continue;
                }
                self.engine.row_weights(group, row, &mut weights);
                let mean = weights.iter().sum::<f64>() / classes as f64;
                for (best, weight) in strongest.iter_mut().zip(weights.iter().map(|it| it - mean)) {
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
