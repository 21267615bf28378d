//! Labels that are all numbers are listed in numeric order, so that the columns of scores are too.

use super::counts::Cell;
use super::weights::{Rows, Weights};
use super::{Label, Method};
use crate::Result;

impl Label {
    /// Its name as a number, if it is one.
    pub(crate) fn number(&self) -> Option<f64> {
        self.name.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl Weights {
    /// Renumbers the classes if their labels are all numbers. Under `knn` and the SBFC rules ties are
    /// common, and go to the first class, so there the largest stays first.
    pub fn in_numeric_order(mut self) -> Result<Self> {
        let numbers: Option<Vec<f64>> = self.labels.iter().map(Label::number).collect();
        let has_ties = self.method == Method::Knn || !self.method.gives_probabilities();
        let Some(numbers) = numbers.filter(|it| !has_ties && !it.is_sorted()) else {
            return Ok(self);
        };
        let mut order = Vec::from_iter(0..numbers.len());
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        let mut places = vec![0; order.len()];
        order.iter().zip(0u16..).for_each(|(&class, place)| places[class] = place);

        reorder(&mut self.labels, &order);
        reorder(&mut self.bias, &order);
        reorder(&mut self.costs, &order);
        let budget = &self.budget;
        for group in &mut self.groups {
            match &mut group.rows {
                Rows::Linear { runs, vectors } => {
                    vectors.iter_mut().for_each(|vector| reorder(vector, &order));
                    *runs = budget.map_pieces(runs, |_, run| {
                        let mut run = run.clone();
                        let cells = run.cells.items.iter_mut();
                        cells.for_each(|cell| cell.class = places[cell.class as usize].into());
                        budget.park(run)
                    })?;
                }
                Rows::Counts(runs) => {
                    *runs = budget.map_pieces(runs, |_, run| {
                        let mut run = run.clone();
                        for row in crate::vector::slices::ranges(&run.ends) {
                            let row: &mut [Cell] = &mut run.items[row];
                            row.iter_mut().for_each(|cell| *cell = cell.relabelled(&places));
                            row.sort_unstable();
                        }
                        budget.park(run)
                    })?;
                }
                Rows::Numbered(_) => {}
            }
        }
        Ok(self)
    }
}

/// Puts values that are by class in a new order. A method may have none.
fn reorder<T: Clone>(values: &mut Vec<T>, order: &[usize]) {
    *values = order.iter().filter_map(|&class| values.get(class).cloned()).collect();
}
