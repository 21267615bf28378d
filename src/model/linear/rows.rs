//! How rows of weights are stored: 16-bit and dense, or sparse where there are many classes.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::model::Link;
use crate::model::counts::{Cell, push_row};
use crate::model::table::NO_ROW;
use crate::model::weights::{LinearRun, SHARED, Weight};
use crate::spill::{Area, Budget, Spillable, working_bytes};
use crate::vector::slices::{Lists, bounds};

/// Weights in a cache line. Rows of more classes are a whole number of lines, or sparse.
pub const STRIPE: usize = 32;
/// This many rows can be summed in 16 bits.
pub const ROWS_PER_STEP: usize = 8;
const LARGEST_WEIGHT: i16 = i16::MAX / ROWS_PER_STEP as i16;
/// Set in a stored row number that is an offset among the sparse rows.
pub const SPARSE: u32 = 1 << 31;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Line(pub [i16; STRIPE]);

/// A sparse row is its length, its multiples of the shared vectors, and then these.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SparseCell {
    pub class: u16,
    pub weight: i16,
}

/// Weights in a dense row, padding included.
pub fn width(classes: usize, link: Link) -> usize {
    // A row of two holds only a difference, which is not enough for labels that stand alone.
    let classes = if link == Link::Softmax { classes } else { classes.max(3) };
    if classes <= STRIPE {
        classes.next_power_of_two().max(2)
    } else {
        classes.next_multiple_of(STRIPE)
    }
}

/// A group's rows in their stored form.
pub struct Quantised {
    /// What one step of a stored weight is worth.
    pub scale: f32,
    /// Row 0 is all zeros.
    pub dense: Area,
    pub sparse: Area,
    /// The shared vectors, each of `width` values from -1 to 1.
    pub vectors: Vec<f32>,
    /// Each row's stored number.
    pub numbers: Vec<u32>,
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(0.0, |largest, value| largest.max(value.abs()))
}

/// A row's cells, and its multiples of the shared vectors.
type LinearRow<'a> = (&'a [Weight], &'a [f32; SHARED]);

fn rows_of(run: &LinearRun) -> impl Iterator<Item = LinearRow<'_>> {
    run.cells.iter().zip(&run.shared)
}

/// A row's weight for every class.
fn expand(
    (cells, shared): LinearRow,
    [first, second]: &[Vec<f32>; SHARED],
    weights: &mut Vec<f32>,
) {
    weights.clear();
    weights.extend(first.iter().zip(second).map(|(a, b)| a * shared[0] + b * shared[1]));
    cells.iter().for_each(|cell| weights[cell.class as usize] += cell.weight);
}

fn check_offsets(words: usize) -> Result<()> {
    let too_many =
        || crate::Error::Data("the model would have too many weights. Raise --min-count".into());
    (words < SPARSE as usize - 1).then_some(()).ok_or_else(too_many)
}

/// Which rows are dense. If `is_compact`, each takes the smaller form and not the quicker one.
#[derive(Clone, Copy)]
pub struct Layout {
    pub width: usize,
    pub is_compact: bool,
}

impl Layout {
    fn is_dense(self, cells: &[Weight]) -> bool {
        match self {
            Self { width: ..STRIPE, .. } | Self { width: STRIPE, is_compact: false } => true,
            Self { width, is_compact: true } => (2 + cells.len()) * 2 >= width,
            // A sparse cell costs about as much to add as sixteen dense ones.
            Self { width, .. } => cells.len() * 16 > width,
        }
    }
}

pub fn quantise(
    budget: &Budget,
    runs: &[Spillable<LinearRun>],
    vectors: &[Vec<f32>; SHARED],
    layout: Layout,
) -> Result<Quantised> {
    let width = layout.width;
    let spans = vectors.each_ref().map(|vector| largest(vector.iter().copied()));
    let parts = |shared: &[f32; SHARED]| [shared[0] * spans[0], shared[1] * spans[1]];
    let bound = |(cells, shared): LinearRow| {
        largest(cells.iter().map(|cell| cell.weight))
            + parts(shared).map(f32::abs).iter().sum::<f32>()
    };
    let measures = budget.map_pieces(runs, |_, run| {
        let sparse = || run.cells.iter().filter(|cells| !layout.is_dense(cells));
        let words = sparse().map(|cells| 2 + cells.len()).sum::<usize>();
        Ok((largest(rows_of(run).map(bound)), run.cells.len() - sparse().count(), words))
    })?;
    let (largest_bounds, dense_rows, words): (Vec<_>, Vec<_>, Vec<_>) =
        measures.into_iter().collect();
    let scale = largest(largest_bounds.into_iter()).max(1e-20) / f32::from(LARGEST_WEIGHT);
    let step = |weight: f32| (weight / scale + 0.5f32.copysign(weight)) as i16;

    let unit = |(vector, span): (&Vec<f32>, f32)| {
        let mut unit: Vec<f32> =
            vector.iter().map(|value| value / span.max(f32::MIN_POSITIVE)).collect();
        unit.resize(width, 0.0);
        unit
    };
    let unit_vectors = vectors.iter().zip(spans).flat_map(unit).collect();
    if width == 2 {
        // Only the second class's lead matters. It goes in the top half of the row's number, above
        // a bit that tells a known feature from an unknown one.
        let numbers = budget.map_pieces(runs, |_, run| {
            let mut weights = Vec::new();
            let inline = |row| {
                expand(row, vectors, &mut weights);
                let lead = weights.get(1).map_or(0, |second| step(second - weights[0]));
                u32::from(lead.cast_unsigned()) << 16 | 1
            };
            Ok(rows_of(run).map(inline).collect::<Vec<_>>())
        })?;
        let (dense, sparse) = (Area::new::<Line>(budget, 0)?, Area::new::<u32>(budget, 0)?);
        return Ok(Quantised {
            scale,
            dense,
            sparse,
            vectors: unit_vectors,
            numbers: numbers.concat(),
        });
    }

    let starts = bounds(width, dense_rows.iter().map(|rows| rows * width));
    let mut dense = Area::new::<Line>(budget, starts[runs.len()].div_ceil(STRIPE))?;
    dense.fill(&starts, working_bytes(runs), |at, out: &mut [i16]| {
        let (run, mut weights) = (runs[at].get()?, Vec::new());
        let rows = rows_of(&run).filter(|row| layout.is_dense(row.0));
        for (out, row) in out.chunks_mut(width).zip(rows) {
            expand(row, vectors, &mut weights);
            out.iter_mut().zip(&weights).for_each(|(out, &weight)| *out = step(weight));
        }
        Ok(())
    })?;

    let offsets = bounds(0, words);
    check_offsets(offsets[runs.len()])?;
    let mut sparse = Area::new::<u32>(budget, offsets[runs.len()])?;
    let numbers = sparse.fill(&offsets, working_bytes(runs), |at, out: &mut [u32]| {
        let (mut last_dense, mut used) = (NO_ROW + (starts[at] / width - 1) as u32, 0);
        let number = |(cells, shared): LinearRow| {
            if layout.is_dense(cells) {
                last_dense += 1;
                return last_dense;
            }
            let cell = |it: &Weight| SparseCell { class: it.class as u16, weight: step(it.weight) };
            let head = [cells.len() as u32, bytemuck::cast(parts(shared).map(step))];
            let words = head.into_iter().chain(cells.iter().map(cell).map(bytemuck::cast));
            out[used..].iter_mut().zip(words).for_each(|(out, word)| *out = word);
            let offset = offsets[at] + used;
            used += head.len() + cells.len();
            offset as u32 | SPARSE
        };
        Ok(rows_of(&*runs[at].get()?).map(number).collect::<Vec<_>>())
    })?;
    Ok(Quantised { scale, dense, sparse, vectors: unit_vectors, numbers: numbers.concat() })
}

/// Rows of counts, each after a cell that holds its length, and each row's offset.
pub fn pack_counts(budget: &Budget, runs: &[Spillable<Lists<Cell>>]) -> Result<(Area, Vec<u32>)> {
    let starts = bounds(1, budget.map_pieces(runs, |_, run| Ok(run.len() + run.items.len()))?);
    check_offsets(starts[runs.len()])?;
    let mut area = Area::new::<Cell>(budget, starts[runs.len()])?;
    let offsets = area.fill(&starts, working_bytes(runs), |at, out: &mut [Cell]| {
        let (run, mut cells) = (runs[at].get()?, Vec::new());
        let offsets =
            Vec::from_iter(run.iter().map(|row| starts[at] as u32 + push_row(&mut cells, row)));
        out.copy_from_slice(&cells);
        Ok(offsets)
    })?;
    Ok((area, offsets.concat()))
}
