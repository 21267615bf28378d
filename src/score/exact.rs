//! The kernel for the paper's rules. Counts are summed as integers and divided last, so that no
//! rounding picks a label.

use crate::learn::Method;
use crate::learn::counts::{Cell, Label};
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
            let Some([len, cells @ ..]) = cells.get(offset as usize..) else { continue };
            for cell in cells.iter().take(len.count() as usize) {
                if let Some((present, total)) = self.sums.get_mut(cell.class()) {
                    *present += 1;
                    *total += u128::from(cell.count());
                }
            }
        }
    }

    /// Fills `scores` and returns the best class, the first on a tie.
    pub fn finish(&self, method: Method, labels: &[Label], scores: &mut Vec<f64>) -> usize {
        scores.clear();
        scores.extend(self.sums.iter().zip(labels).map(|(&(present, total), label)| {
            let (numerator, denominator) = match method {
                Method::Sbfc1 => (present.into(), 1),
                Method::Sbfc2 => (total, label.records),
                _ => (total * u128::from(present), label.records),
            };
            // Converting 128 bits is slow, and nearly every sum fits in 63.
            i64::try_from(numerator).map_or_else(|_| numerator as f64, |small| small as f64)
                / denominator as f64
        }));
        (0..scores.len())
            .fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
    }
}
