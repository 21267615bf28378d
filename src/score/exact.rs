//! The kernel for the rules that score straight from counts.

use crate::learn::counts::{Cell, row_at};
use crate::learn::exact::ExactRule;
use crate::model::table::NO_ROW;

/// One record's sums by class: how many of its features the class had, and their counts.
#[derive(Default)]
pub struct ExactSums {
    sums: Vec<(u64, u128)>,
    pub known: u32,
}

impl ExactSums {
    pub fn start(&mut self, classes: usize) {
        self.sums.clear();
        self.sums.resize(classes, (0, 0));
        self.known = 0;
    }

    pub fn add(&mut self, cells: &[Cell], rows: &[u32]) {
        for &offset in rows {
            self.known += u32::from(offset != NO_ROW);
            for cell in row_at(cells, offset) {
                if let Some((present, total)) = self.sums.get_mut(cell.class()) {
                    *present += 1;
                    *total += u128::from(cell.count());
                }
            }
        }
    }

    /// Fills `scores` and returns the best class, the first on a tie.
    pub fn finish(&self, rule: ExactRule, bias: &[f32], scores: &mut Vec<f64>) -> usize {
        scores.clear();
        scores.extend(
            self.sums.iter().enumerate().map(|(class, &sums)| rule.score(class, sums, self.known)),
        );
        scores.iter_mut().zip(bias).for_each(|(score, &bias)| *score += f64::from(bias));
        (0..scores.len())
            .fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
    }
}
