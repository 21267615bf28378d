//! Labels that are all numbers are listed in numeric order, so that the columns of scores are too.
//! The class of negative examples goes last, where it is not shown.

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
    /// Renumbers the classes. Under `knn` and the SBFC rules ties are common, and go to the first
    /// class, so there the largest label stays first.
    pub fn in_final_order(mut self) -> Result<Self> {
        let is_unnamed = |class: usize| self.labels[class].name.is_empty();
        let number =
            |class| if is_unnamed(class) { Some(0.0) } else { self.labels[class].number() };
        let mut order = Vec::from_iter(0..self.labels.len());
        let numbers: Option<Vec<f64>> = order.iter().copied().map(number).collect();
        let has_ties = self.method == Method::Knn || !self.method.gives_probabilities();
        if let Some(numbers) = numbers.filter(|_| !has_ties) {
            order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        }
        order.sort_by_key(|&class| is_unnamed(class));
        if order.is_sorted() {
            return Ok(self);
        }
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
                        budget.keep(run)
                    })?;
                }
                Rows::Counts(runs) => {
                    *runs = budget.map_pieces(runs, |_, run| {
                        let mut run = run.clone();
                        for row in crate::vector::slices::ranges(&run.ends) {
                            relabel(&mut run.items[row], &places);
                        }
                        budget.keep(run)
                    })?;
                }
                Rows::Numbered(_) => {}
            }
        }
        // Each row of votes follows a cell that holds its length.
        let mut votes = self.neighbours.as_mut().map_or(&mut [][..], |trie| &mut trie.votes);
        while let Some(len) = votes.split_off_first_mut()
            && let Some(row) = votes.split_off_mut(..len.count() as usize)
        {
            relabel(row, &places);
        }
        Ok(self)
    }
}

fn relabel(row: &mut [Cell], places: &[u16]) {
    row.iter_mut().for_each(|cell| *cell = cell.relabelled(places));
    row.sort_unstable();
}

/// Puts values that are by class in a new order. A method may have none.
fn reorder<T: Clone>(values: &mut Vec<T>, order: &[usize]) {
    *values = order.iter().filter_map(|&class| values.get(class).cloned()).collect();
}
