//! Folds coefficients and corrections into one weight for each cell.

use super::refine::Refinement;
use super::terms::GroupTerms;
use crate::Result;
use crate::learn::counts::Subset;
use crate::learn::rows::Row;
use crate::learn::statistics::RowSums;
use crate::model::counts::Cell;
use crate::model::weights::{GroupWeights, LinearRun, Rows, Weight};
use crate::vector::slices::Lists;

/// A group with all that was fitted for it.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub terms: &'a GroupTerms<'a>,
    pub coefficients: &'a [f32],
    /// With the group's position in it.
    pub refined: Option<(&'a Refinement, usize)>,
}

impl Fitted<'_> {
    fn gains(&self, feature: usize) -> Option<impl Iterator<Item = f32>> {
        self.refined.and_then(|(refined, group)| refined.cells(group, feature))
    }

    /// Adds the weights of a row, with the corrections of a sampled feature that has it.
    fn push(&self, run: &mut LinearRun, cells: &[Cell], sums: RowSums, feature: Option<usize>) {
        let rule = self.terms.rule(sums, self.coefficients);
        let mut gains = feature.and_then(|feature| self.gains(feature));
        let weigh = |&cell: &Cell| {
            let gain = gains.as_mut().and_then(Iterator::next).unwrap_or(0.0);
            Weight {
                class: cell.label().into(),
                weight: rule.weight(&self.terms.cell_values(cell)) + gain,
            }
        };
        run.push(cells.iter().map(weigh), rule.shared);
    }

    fn push_sampled(&self, run: &mut LinearRun, feature: usize) {
        let (sampled, row) = (self.terms.sampled, self.terms.sampled.row_of[feature]);
        self.push(run, sampled.cells(row).0, sampled.sums[row as usize], Some(feature));
    }

    /// The group's weights. Features with equal counts share a row.
    pub fn weights(&self) -> Result<GroupWeights> {
        let GroupTerms { statistics, sampled, selection, .. } = *self.terms;
        // By sampled row: a feature that has it. Only a row with one feature has corrections.
        let mut owners = vec![None; sampled.sums.len()];
        for (feature, &row) in sampled.row_of.iter().enumerate() {
            owners[row as usize] = Some(feature as u32);
        }
        let (runs, kept) = selection.map_rows(statistics, |run, number, (row, sums), _| {
            let owner = sampled.row_members.find(number).and_then(|row| owners[row]);
            self.push(run, row.cells, sums, owner.map(|feature| feature as usize));
            true
        })?;
        let stored_row = |_, row| Some(kept.find(row)? as u32);
        Ok(GroupWeights {
            min_count: selection.min_count,
            features: selection.features(statistics, stored_row)?,
            rows: Rows::Linear { runs, vectors: self.terms.vectors.clone() },
        })
    }

    /// The weights of tokens, each with those of its subwords added, given the windows of each.
    pub fn weights_with(&self, subwords: Fitted, of_word: &Lists<u32>) -> Result<GroupWeights> {
        let GroupTerms { statistics, sampled, selection, .. } = *self.terms;
        let mut windows = LinearRun::default();
        (0..subwords.terms.sampled.row_of.len())
            .for_each(|it| subwords.push_sampled(&mut windows, it));

        let (counts, bounds) = (statistics.counts, statistics.counts.block_bounds(0));
        let done = counts.budget().map_pieces(counts.blocks(0), |at, block| {
            let (mut run, mut own, mut kept) =
                (LinearRun::default(), LinearRun::default(), Vec::new());
            for (row, word) in block.rows.iter().map(Row::new).zip(bounds[at]..) {
                let sums = statistics.sums(row);
                if !selection.keeps(statistics, sums) {
                    continue;
                }
                self.push(&mut own, row.cells, sums, sampled.members.find(word));
                let (mut weights, mut shared) = (vec![0.0; counts.labels().len()], [0.0; 2]);
                let of_windows = of_word.get(word as usize).iter().map(|&it| it as usize);
                for window in of_windows.clone() {
                    shared = [0, 1].map(|at| shared[at] + windows.shared[window][at]);
                }
                let cells = of_windows.flat_map(|window| windows.cells.get(window));
                for cell in cells.chain(own.cells.get(kept.len())) {
                    weights[cell.class as usize] += cell.weight;
                }
                // The windows have class vectors of their own, so their multiples are added in full.
                let [first, second] = &subwords.terms.vectors;
                let weigh = |(class, weight): (usize, f32)| Weight {
                    class: class as u32,
                    weight: weight + shared[0] * first[class] + shared[1] * second[class],
                };
                let cells =
                    weights.into_iter().enumerate().map(weigh).filter(|it| it.weight != 0.0);
                run.push(cells, own.shared[kept.len()]);
                kept.push(word);
            }
            Ok((counts.budget().keep(run)?, kept))
        })?;
        let (runs, kept): (_, Vec<_>) = done.into_iter().unzip();
        let kept = Subset::new(of_word.len() as u32, kept.into_iter().flatten());
        Ok(GroupWeights {
            min_count: selection.min_count,
            features: selection.features(statistics, |word, _| Some(kept.find(word)? as u32))?,
            rows: Rows::Linear { runs, vectors: self.terms.vectors.clone() },
        })
    }
}
