//! How rows of weights are stored: 16-bit and dense, or sparse where there are many classes.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::table::NO_ROW;
use crate::learn::counts::{Cell, push_row};
use crate::learn::held_out::Link;
use crate::learn::weights::{LinearRow, SHARED};
use crate::slices::Lists;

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
    pub dense: Vec<Line>,
    pub sparse: Vec<u32>,
    /// The shared vectors, each of `width` values from -1 to 1.
    pub vectors: Vec<f32>,
    /// Each row's stored number.
    pub numbers: Vec<u32>,
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(0.0, |largest, value| largest.max(value.abs()))
}

/// A row's weight for every class.
fn expand(row: &LinearRow, [first, second]: &[Vec<f32>; SHARED], weights: &mut Vec<f32>) {
    weights.clear();
    weights.extend(first.iter().zip(second).map(|(a, b)| a * row.shared[0] + b * row.shared[1]));
    row.cells.iter().for_each(|&(class, weight)| weights[usize::from(class)] += weight);
}

pub fn quantise(rows: &[LinearRow], vectors: &[Vec<f32>; SHARED], width: usize) -> Quantised {
    let spans = vectors.each_ref().map(|vector| largest(vector.iter().copied()));
    let shared =
        |row: &LinearRow| std::array::from_fn::<f32, SHARED, _>(|at| row.shared[at] * spans[at]);
    let bound = |row: &LinearRow| {
        largest(row.cells.iter().map(|cell| cell.1))
            + shared(row).iter().map(|part| part.abs()).sum::<f32>()
    };
    let scale = rows.par_iter().map(bound).reduce(|| f32::MIN_POSITIVE, f32::max).max(1e-20)
        / f32::from(LARGEST_WEIGHT);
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
        let inline = |weights: &mut Vec<f32>, row| {
            expand(row, vectors, weights);
            let lead = weights.get(1).map_or(0, |second| step(second - weights[0]));
            u32::from(lead.cast_unsigned()) << 16 | 1
        };
        let numbers = rows.par_iter().map_init(Vec::new, inline).collect();
        return Quantised {
            scale,
            dense: Vec::new(),
            sparse: Vec::new(),
            vectors: unit_vectors,
            numbers,
        };
    }

    // A sparse cell costs about as much to add as sixteen dense ones.
    let is_dense = |row: &&LinearRow| width <= STRIPE || row.cells.len() * 16 > width;
    let dense_rows: Vec<&LinearRow> = rows.iter().filter(is_dense).collect();
    let lines = ((dense_rows.len() + 1) * width).div_ceil(STRIPE);
    let mut dense: Vec<Line> = rayon::iter::repeat_n(Line::zeroed(), lines).collect();
    let outputs = bytemuck::cast_slice_mut::<_, i16>(&mut dense)[width..].par_chunks_mut(width);
    outputs.zip(dense_rows).for_each_init(Vec::new, |weights, (out, row)| {
        expand(row, vectors, weights);
        out.iter_mut().zip(weights).for_each(|(out, weight)| *out = step(*weight));
    });

    let (mut sparse, mut last_dense) = (Vec::new(), NO_ROW);
    let number = |row: &LinearRow| {
        if is_dense(&row) {
            last_dense += 1;
            return last_dense;
        }
        let offset = sparse.len() as u32;
        sparse.extend([row.cells.len() as u32, bytemuck::cast(shared(row).map(step))]);
        let cell = |&(class, weight): &(u16, f32)| SparseCell { class, weight: step(weight) };
        sparse.extend(row.cells.iter().map(cell).map(bytemuck::cast::<_, u32>));
        offset | SPARSE
    };
    let numbers = rows.iter().map(number).collect();
    Quantised { scale, dense, sparse, vectors: unit_vectors, numbers }
}

/// Rows of counts, each after a cell that holds its length, and each row's offset.
pub fn pack_counts(rows: &Lists<Cell>) -> (Vec<Cell>, Vec<u32>) {
    let mut cells = vec![Cell::default()];
    let offsets = rows.iter().map(|row| push_row(&mut cells, row)).collect();
    (cells, offsets)
}
