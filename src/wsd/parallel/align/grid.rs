//! Matrices whose rows are whole vectors, and sums that have the same bits on every processor.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, prelude::*};

pub const LANES: usize = 16;

/// A vector in memory.
#[repr(C, align(64))]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Chunk(pub [f32; LANES]);

impl Chunk {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::from_slice(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_slice(&mut self.0);
    }
}

#[inline(always)]
pub fn total<S: Simd>(vector: f32x16<S>) -> f32 {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d]: [f32; 4] = (low + high).into();
    (a + c) + (b + d)
}

/// A reused matrix. Each row is padded with zeros.
#[derive(Default)]
pub struct Grid {
    chunks: Vec<Chunk>,
    width: usize,
}

impl Grid {
    /// Makes it all zeros, in a new shape.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.width = columns.div_ceil(LANES);
        self.chunks.clear();
        self.chunks.resize(rows * self.width, Chunk::default());
    }

    /// The chunks in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn chunks(&self, row: usize) -> &[Chunk] {
        &self.chunks[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn chunks_mut(&mut self, row: usize) -> &mut [Chunk] {
        &mut self.chunks[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn chunks_and_next(&mut self, row: usize) -> (&[Chunk], &mut [Chunk]) {
        let (this, next) =
            self.chunks[row * self.width..][..2 * self.width].split_at_mut(self.width);
        (this, next)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        bytemuck::cast_slice(self.chunks(row))
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        bytemuck::cast_slice_mut(self.chunks_mut(row))
    }

    #[inline(always)]
    pub fn set_column(&mut self, column: usize, values: &[f32]) {
        for (row, &value) in values.iter().enumerate() {
            self.chunks[row * self.width + column / LANES].0[column % LANES] = value;
        }
    }
}
