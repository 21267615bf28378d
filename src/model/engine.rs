//! What every kind of model does: a batch of records in, predictions out.
//!
//! An engine is a folder with an `impl Engine`, and an arm in `Model::from_sections`.

use std::any::Any;
use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::Description;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// A model's weights and the arithmetic on them. It is called for runs of records, so dynamic
/// dispatch costs nothing per record.
pub trait Engine: Send + Sync {
    /// The most records that one call of `score` should get, so that their scores stay in cache.
    fn run_len(&self) -> usize {
        1
    }

    /// Scores a run of records. `out` has a slot for each, with no known features.
    fn score(
        &self,
        records: Records,
        run: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Predictions,
    );

    /// The terms that a class's score is the sum of. `None` if its scores are not sums.
    fn explain(
        &self,
        records: Records,
        record: usize,
        class: usize,
        scratch: &mut Scratch,
    ) -> Option<Terms>;

    /// What a feature with this row says for each class, by itself.
    fn row_weights(&self, _group: usize, _row: u32, weights: &mut [f64]) {
        weights.fill(0.0);
    }

    /// By class, the names of its strongest features, from an engine that has no lookup tables.
    fn strongest_features(&self, _most: usize) -> Option<Vec<Vec<String>>> {
        None
    }

    /// Adds what only the engine knows of the model.
    fn describe(&self, _description: &mut Description) {}
}

/// A batch as an engine sees it.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub simd: SimdLevel,
    /// Absent where features were given with no text.
    pub text: Option<&'a Batch>,
    /// For each of the model's lookup tables: the rows of each record's features, and padding.
    pub rows: &'a [Lists<u32>],
}

/// What an engine says of a run of records.
#[derive(Default)]
pub struct Predictions {
    /// `width` for each record, where scores are probabilities. Padding cannot win.
    pub logits: Vec<f32>,
    pub width: usize,
    /// In place of logits, by class: the scores of a run of one record under the SBFC rules.
    pub raw: Vec<f64>,
    /// By record: how many of its features the model knows. With none it gets no label.
    pub known: Vec<u32>,
    /// By record: its best class.
    pub best: Vec<u32>,
}

impl Predictions {
    /// Makes a slot for each record of a run, with no known features.
    pub fn start(&mut self, records: usize) {
        self.known.clear();
        self.known.resize(records, 0);
        self.best.resize(records, 0);
    }
}

/// A score as a sum.
pub struct Terms {
    pub bias: f64,
    pub terms: Vec<Term>,
    /// By position, from an engine that finds its own features. Otherwise it is empty.
    pub names: Vec<String>,
}

/// What one feature of a record adds to a score.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: f64,
    pub group: u32,
    /// Where the feature is among its group's keys.
    pub position: u32,
}

/// One thread's buffers, of whatever type the engine needs.
#[derive(Default)]
pub struct Scratch(Option<Box<dyn Any + Send>>);

impl Scratch {
    pub fn get<T: Default + Send + 'static>(&mut self) -> &mut T {
        self.0.take_if(|held| !held.is::<T>());
        let held = self.0.get_or_insert_with(|| Box::new(T::default()));
        held.downcast_mut().expect("any other type was dropped")
    }
}

/// The position of the first largest value.
#[inline(always)]
pub fn best_of<S: Simd>(simd: S, values: &[f32]) -> usize {
    let (vectors, _) = values.as_chunks::<8>();
    let Some((first, rest)) = vectors.split_first() else {
        let better = |best: usize, at: usize| {
            std::hint::select_unpredictable(values[at] > values[best], at, best)
        };
        return (1..values.len()).fold(0, better);
    };
    let mut largest = f32x8::from_slice(simd, first);
    for vector in rest {
        largest = largest.max(f32x8::from_slice(simd, vector));
    }
    let largest = largest.reduce_max();
    // Where the best class is cannot be predicted, so 64 are searched between branches.
    for (run, vectors) in vectors.chunks(8).enumerate() {
        let mut found = 0;
        for (at, vector) in vectors.iter().enumerate() {
            found |= f32x8::from_slice(simd, vector).simd_eq(largest).to_bitmask() << (8 * at);
        }
        if found != 0 {
            return run * 64 + found.trailing_zeros() as usize;
        }
    }
    0
}
