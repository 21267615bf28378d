//! Counts of numeric targets.
//!
//! The range of the targets is not known until all have been read, and counts must add up whatever
//! each part has seen. So every number lies on one fixed grid, with eight knots to each doubling. A
//! record's weight is split between the knots on either side of its target, in the proportion that
//! keeps the mean, and knots are counted as labels are. Fitting then sums each row into two cells.

use std::fmt::Write;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::labels::Totals;
use super::sample::Sample;
use super::{Block, Counts, SampleRecord};
use crate::model::counts::{Cell, ONE, row_records};
use crate::model::{Label, Target};
use crate::{Error, FeatureKind, Result};

/// The low bits of a float's mantissa, which are zero in a knot.
const BETWEEN_KNOTS: u64 = (1 << 49) - 1;
/// The knot next to zero.
const SMALLEST_KNOT: f64 = 1.0 / (1u64 << 20) as f64;
/// `low` and `high` lie this share of the range beyond the targets, so that a finite score can
/// reach either end.
const MARGIN: f64 = 0.125;
/// At each end, this many records may be outliers, or this share of them if that is fewer.
const OUTLIERS: f64 = 10.0;
const OUTLIER_SHARE: f64 = 0.005;
/// The range of the targets must be this many times the finest difference that counts hold.
const FEWEST_STEPS: f64 = 50.0;
/// It must also show in the decimals that predictions are written with.
const LEAST_RANGE: f64 = 0.001;

/// The smallest and the largest target. It is stored as bits, since JSON's numbers may be rounded.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TargetRange([u64; 2]);

impl TargetRange {
    pub fn of(target: f64) -> Self {
        Self([target.to_bits(); 2])
    }

    fn ends(self) -> [f64; 2] {
        self.0.map(f64::from_bits)
    }

    fn target(self) -> Target {
        let [min, max] = self.ends();
        let margin = MARGIN * (max - min);
        Target { low: min - margin, high: max + margin, min, max, held_out: None }
    }

    pub fn join(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let ends = first.into_iter().chain(second).map(Self::ends);
        let ends = ends.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])?;
        Some(Self(ends.map(f64::to_bits)))
    }
}

/// The knot at or next inside a number, and the one next outside it.
fn knots_around(number: f64) -> [f64; 2] {
    if number.abs() < SMALLEST_KNOT {
        return [0.0, SMALLEST_KNOT.copysign(number)];
    }
    let inner = number.to_bits() & !BETWEEN_KNOTS;
    [inner, inner + BETWEEN_KNOTS + 1].map(f64::from_bits)
}

/// Fills `row` with what a record adds to the row of each of its features. `id` numbers a label.
pub fn target_row(
    (target, weight): (f64, u64),
    mut id: impl FnMut(&str) -> Result<u16>,
    name: &mut String,
    row: &mut Vec<Cell>,
) -> Result<()> {
    let [inner, outer] = knots_around(target);
    let outer_count = (weight as f64 * (target - inner) / (outer - inner)).round() as u64;
    row.clear();
    for (knot, count) in [(inner, weight - outer_count), (outer, outer_count)] {
        if count > 0 {
            name.clear();
            write!(name, "{knot}").expect("writing to memory cannot fail");
            row.push(Cell::new(id(name)?, count));
        }
    }
    row.sort_unstable();
    Ok(())
}

/// The knots beyond which a few records lie so far out that they would squeeze all the others into
/// one value. They are infinite where there are no such records.
fn fences(mut knots: Vec<(f64, f64)>, records: u64) -> [f64; 2] {
    knots.sort_by(|a, b| a.0.total_cmp(&b.0));
    let weight: f64 = knots.iter().map(|knot| knot.1).sum();
    let tail = weight * OUTLIER_SHARE.min(OUTLIERS / records as f64);
    let past_tail = |knots: &mut dyn Iterator<Item = &(f64, f64)>| {
        let mut passed = 0.0;
        let is_in_tail = |knot: &&(f64, f64)| {
            passed += knot.1;
            passed <= tail
        };
        knots.skip_while(is_in_tail).map(|knot| knot.0).next().unwrap_or(0.0)
    };
    let (first, last) = (past_tail(&mut knots.iter()), past_tail(&mut knots.iter().rev()));
    let reach = if last > first { last - first } else { f64::INFINITY };
    let is_inside = |knot: &f64| (first - reach..=last + reach).contains(knot);
    let inside = || knots.iter().map(|knot| knot.0).filter(is_inside);
    [(inside().next(), knots.first(), -1.0), (inside().next_back(), knots.last(), 1.0)].map(
        |(fence, end, side)| {
            fence.filter(|_| fence != end.map(|end| end.0)).unwrap_or(side * f64::INFINITY)
        },
    )
}

/// How a row of knots becomes a row of `low` and `high`.
struct Collapse {
    /// By label.
    knots: Vec<f64>,
    /// Without the outliers.
    range: TargetRange,
    /// What counts are multiplied by, so that light records are not lost to rounding.
    scale: u64,
}

impl Collapse {
    fn new(counts: &Counts, range: TargetRange) -> Result<Self> {
        let damaged = || Error::Data("these counts of numeric targets are damaged".into());
        let knot = |label: &Label| label.number().ok_or_else(damaged);
        let knots = counts.labels.iter().map(knot).collect::<Result<Vec<_>>>()?;
        let weighted = knots.iter().copied().zip(counts.labels.iter().map(Label::weight));
        let [floor, ceiling] = fences(weighted.collect(), counts.records());
        let [min, max] = range.ends().map(|end| end.clamp(floor, ceiling));
        if min.partial_cmp(&max).is_none_or(|order| order.is_gt()) || !(max - min).is_finite() {
            return Err(damaged());
        }
        let [inner, outer] = knots_around(min.abs().max(max.abs()));
        let refuse =
            |why| Err(Error::Data(format!("the targets run from {min} to {max}, and {why}")));
        if min != max && max - min < FEWEST_STEPS * (outer - inner) / ONE as f64 {
            return refuse("counts hold only four digits of each. Subtract a constant from them");
        }
        if min != max && max - min < LEAST_RANGE {
            return refuse("predictions are written with six decimals. Scale them up");
        }
        let lightness = ONE.saturating_mul(counts.records()) / counts.totals.weight.max(1);
        Ok(Self {
            knots: knots.into_iter().map(|knot| knot.clamp(floor, ceiling)).collect(),
            range: TargetRange([min, max].map(f64::to_bits)),
            scale: if lightness >= 16 { lightness.min(ONE) } else { 1 },
        })
    }

    fn cells(&self, row: &[Cell]) -> impl Iterator<Item = Cell> + use<> {
        let Target { low, high, min, max, .. } = self.range.target();
        let term = |cell: &Cell| Some(cell.count() as f64 * self.knots.get(cell.class())?);
        let mean = row.iter().filter_map(term).sum::<f64>() / row_records(row) as f64;
        let share = if high > low { (mean.max(min).min(max) - low) / (high - low) } else { 0.5 };
        let count = row_records(row) * self.scale;
        let high_count = (count as f64 * share).round() as u64;
        [Cell::new(0, count - high_count), Cell::new(1, high_count)]
            .into_iter()
            .filter(|cell| cell.count() > 0)
    }
}

impl Counts {
    /// Whether they are of numeric targets. Their labels are then the numbers on a fixed grid.
    pub fn is_numeric(&self) -> bool {
        self.totals.targets.is_some()
    }

    /// What `low` and `high` stand for, in counts that [`as_low_and_high`](Self::as_low_and_high) made.
    pub(crate) fn target(&self) -> Option<Target> {
        self.totals.targets.map(TargetRange::target)
    }

    /// For numeric targets: the same records with the soft labels `low` and `high`, in that order.
    pub(crate) fn as_low_and_high(&self) -> Result<Option<Self>> {
        let Some(range) = self.totals.targets else { return Ok(None) };
        let collapse = Collapse::new(self, range)?;
        let blocks = self.budget.map_pieces(&self.blocks, |at, block| {
            let mut collapsed = Block { keys: block.keys.clone(), ..Default::default() };
            for row in block.rows.iter() {
                collapsed.rows.items.extend(collapse.cells(row));
                collapsed.rows.close();
            }
            // Stored counts name every feature. Only the names that all counts have can be kept.
            let are_words = self.settings.kind == FeatureKind::Text && at < self.blocks(0).len();
            for (&feature, name) in block.named.iter().zip(block.names.iter()) {
                let row = block.rows.get(feature as usize);
                if are_words || row.iter().any(|cell| cell.count() >= self.named_count()) {
                    collapsed.named.push(feature);
                    collapsed.names.push(name);
                }
            }
            self.budget.keep(collapsed)
        })?;
        let records = self.sample.records.par_iter().map(|record| SampleRecord {
            hash: record.hash,
            features: record.features.clone(),
            row: collapse.cells(&record.row).collect(),
        });

        let (weight, heaviest) = (self.totals.weight, self.totals.heaviest);
        let totals = Totals {
            weight: weight * collapse.scale,
            heaviest: heaviest * collapse.scale,
            targets: Some(collapse.range),
            ..self.totals
        };
        let all: Vec<Cell> =
            self.labels.iter().zip(0..).map(|(label, id)| Cell::new(id, label.count())).collect();
        let label = |(cell, name): (Cell, &str)| Label {
            name: name.into(),
            records: (totals.records as f64 * cell.count() as f64 / totals.weight as f64).round()
                as u64,
            weight: Some(cell.count()),
        };
        let counts = Self {
            lengths: self.lengths.clone(),
            labels: collapse.cells(&all).zip(["low", "high"]).map(label).collect(),
            totals,
            blocks,
            first_ids: self.first_ids.clone(),
            sample: Sample { records: records.collect(), ..self.sample },
            budget: self.budget.clone(),
            ..*self
        };
        Ok(Some(counts))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(17),
            ..Default::default()
        })]

        #[test]
        fn a_row_keeps_the_weight_and_four_digits(mantissa in -9.0..9.0f64, exponent in -9..14) {
            let (target, mut knots, mut row) = (mantissa * 10f64.powi(exponent), vec![], vec![]);
            let id = |name: &str| {
                knots.push(name.parse::<f64>().unwrap());
                Ok(knots.len() as u16 - 1)
            };
            target_row((target, ONE), id, &mut String::new(), &mut row)?;
            let mean: f64 = row.iter().map(|cell| cell.amount() * knots[cell.class()]).sum();
            prop_assert_eq!(row_records(&row), ONE);
            prop_assert!((mean - target).abs() <= 1e-4 * target.abs() + 1e-9);
        }
    }
}
