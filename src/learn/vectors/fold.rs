//! Folds what was learnt from the vectors into the weights of the tokens.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::learn::counts::Subset;
use crate::model::weights::{FeatureRun, GroupWeights, LinearRun, Rows, SHARED, Weight};
use crate::spill::{Budget, Spillable};
use crate::vector::slices::bounds;

/// New rows are made in runs of about this many weights.
const RUN_CELLS: usize = 1 << 18;

/// For each of some distinct keys: its row in a group, if it has one.
pub fn rows_of(budget: &Budget, group: &GroupWeights, keys: &[u64]) -> Result<Vec<Option<u32>>> {
    let places: FxHashMap<u64, usize> = keys.iter().copied().zip(0..).collect();
    let found = budget.map_pieces(&group.features.runs, |_, run| {
        let features = run.keys.iter().zip(&run.rows);
        Ok(Vec::from_iter(features.filter_map(|(key, &row)| Some((*places.get(key)?, row)))))
    })?;
    let mut rows = vec![None; keys.len()];
    found.into_iter().flatten().for_each(|(place, row)| rows[place] = Some(row));
    Ok(rows)
}

/// Multiplies every weight of a group.
pub fn scale(budget: &Budget, group: &mut GroupWeights, factor: f32) -> Result<()> {
    let Rows::Linear { runs, .. } = &mut group.rows else { return Ok(()) };
    for stored in runs {
        let mut run = stored.get()?.into_owned();
        run.cells.items.iter_mut().for_each(|cell| cell.weight *= factor);
        run.shared.as_flattened_mut().iter_mut().for_each(|multiple| *multiple *= factor);
        *stored = budget.keep(run)?;
    }
    Ok(())
}

/// Some of the rows, in their order.
fn select(
    budget: &Budget,
    runs: &[Spillable<LinearRun>],
    wanted: &Subset,
    starts: &[usize],
) -> Result<Vec<Spillable<LinearRun>>> {
    budget.map_pieces(runs, |at, run| {
        let mut kept = LinearRun::default();
        for row in wanted.within(starts[at] as u32..starts[at + 1] as u32) {
            kept.push(run.cells.get(row).iter().copied(), run.shared[row]);
        }
        budget.keep(kept)
    })
}

/// Gives each of some distinct keys a row of its own: any weights that it had, plus those that
/// `weigh` writes, given its position and some scratch. They come first among the rows, in their
/// order. New features get no name in the model.
pub fn add_words(
    budget: &Budget,
    group: &mut GroupWeights,
    words: &[u64],
    classes: usize,
    weigh: impl Fn(usize, &mut Vec<f32>, &mut [f32]) + Sync,
) -> Result<()> {
    let rows = rows_of(budget, group, words)?;
    let Rows::Linear { runs, .. } = &mut group.rows else { return Ok(()) };
    let starts = bounds(0, budget.map_pieces(runs, |_, run| Ok(run.cells.len()))?);
    let old_rows = starts[runs.len()] as u32;
    let (replaced, mut old) =
        (Subset::new(old_rows, rows.iter().flatten().copied()), LinearRun::default());
    for run in select(budget, runs, &replaced, &starts)? {
        let run = run.get()?;
        run.cells
            .iter()
            .zip(&run.shared)
            .for_each(|(cells, &shared)| old.push(cells.iter().copied(), shared));
    }

    let each = RUN_CELLS.div_ceil(classes);
    let mut new_runs =
        budget.map(words.len().div_ceil(each), 4 * RUN_CELLS * size_of::<Weight>(), |part| {
            let (mut run, mut scratch, mut weights) =
                (LinearRun::default(), Vec::new(), vec![0.0; classes]);
            for (word, row) in rows.iter().enumerate().skip(part * each).take(each) {
                weigh(word, &mut scratch, &mut weights);
                let mut shared = [0.0; SHARED];
                if let Some(row) = row.map(|row| replaced.rank(row) as usize) {
                    old.cells
                        .get(row)
                        .iter()
                        .for_each(|cell| weights[cell.class as usize] += cell.weight);
                    shared = old.shared[row];
                }
                run.push(
                    (0..).zip(&weights).map(|(class, &weight)| Weight { class, weight }),
                    shared,
                );
            }
            budget.keep(run)
        })?;

    let mut keys: Vec<_> = words.iter().copied().zip(0u32..).collect();
    keys.sort_unstable();
    let features = &mut group.features;
    let is_replaced = |key: &u64| keys.binary_search_by_key(key, |it| it.0).is_ok();
    let still_used = budget.map_pieces(&features.runs, |_, run| {
        let others = run.keys.iter().zip(&run.rows).filter(|(key, _)| !is_replaced(key));
        Ok(Vec::from_iter(others.map(|(_, &row)| row)))
    })?;
    features.len = words.len() + still_used.iter().map(Vec::len).sum::<usize>();
    let still_used = Subset::new(old_rows, still_used.into_iter().flatten());
    new_runs.extend(select(budget, runs, &still_used, &starts)?);
    *runs = new_runs;

    let count = features.runs.len() as u128;
    let first_in =
        |run: usize| keys.partition_point(|it| (u128::from(it.0) * count) >> 64 < run as u128);
    features.runs = budget.map_pieces(&features.runs, |at, run| {
        let others = run.keys.iter().zip(&run.rows).filter(|(key, _)| !is_replaced(key));
        let others = others.map(|(&key, &row)| (key, words.len() as u32 + still_used.rank(row)));
        let mut all: Vec<_> =
            others.chain(keys[first_in(at)..first_in(at + 1)].iter().copied()).collect();
        all.sort_unstable();
        let (keys, rows) = all.into_iter().unzip();
        budget.keep(FeatureRun { keys, rows, ..run.clone() })
    })?;
    Ok(())
}
