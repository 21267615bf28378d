//! The training records as sparse vectors.
//!
//! A feature's value is `((purity + 0.01) · (rarity + 0.01))^⅜`, over the square root of the number
//! of the record's features in its group, which is how the kernel scores. For training, each record
//! is then scaled to unit length. That changes the ranking of its classes only through the biases.
//!
//! Features that occur in exactly the same records must get equal weights, so they share one
//! column. Most are in one record only, and this makes the weight vector several times shorter.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::features::hash::scramble;
use crate::learn::Fitting;
use crate::vector::slices::Lists;

/// How much the squared values of groups other than single tokens count.
const LATER_GROUPS: f32 = 0.7;

/// In place of a feature's column: it is not kept, or another feature stands for its column.
const LEFT_OUT: u32 = u32::MAX;
const REPEATED: u32 = u32::MAX - 1;

/// A record's columns, group by group, and each group's factor.
pub struct Vector {
    pub columns: Lists<u32>,
    pub factors: Vec<f32>,
    /// What the factors have been divided by, to give it unit length.
    pub length: f32,
}

pub struct Problem {
    pub vectors: Vec<Vector>,
    /// By column: the sum of its features' squared values, before a record's factor.
    pub squares: Vec<f32>,
    /// By column: how many features share it.
    pub features: Vec<u32>,
    /// By group: its first column, and then the number of columns.
    pub starts: Vec<u32>,
    /// By group and feature: its column, if it is kept.
    pub column_of: Vec<Vec<Option<u32>>>,
}

impl Problem {
    pub fn new(fitting: &Fitting) -> Self {
        let mut problem = Self {
            vectors: Vec::new(),
            squares: Vec::new(),
            features: Vec::new(),
            starts: vec![0],
            column_of: Vec::new(),
        };
        let groups: Vec<_> = (0..fitting.groups.len())
            .into_par_iter()
            .map(|group| columns(fitting, group))
            .collect();
        for (mut column_of, columns) in groups {
            let start = problem.squares.len() as u32;
            column_of.iter_mut().flatten().for_each(|column| *column += start);
            problem.column_of.push(column_of);
            problem
                .squares
                .extend(columns.iter().map(|&(square, features)| square * features as f32));
            problem.features.extend(columns.iter().map(|&(_, features)| features));
            problem.starts.push(problem.squares.len() as u32);
        }
        // A record with one of a column's features has them all, so the first stands for them.
        let mut is_taken = vec![false; problem.squares.len()];
        let mut stands_for = |column: &Option<u32>| match *column {
            None => LEFT_OUT,
            Some(column) if std::mem::replace(&mut is_taken[column as usize], true) => REPEATED,
            Some(column) => column,
        };
        let columns: Vec<Vec<u32>> = problem
            .column_of
            .iter()
            .map(|group| group.iter().map(&mut stands_for).collect())
            .collect();
        let records = (0..fitting.records.len()).into_par_iter();
        problem.vectors = records.map(|record| vector(fitting, &columns, record)).collect();
        problem.normalise();
        problem
    }

    /// Scales the values so that records have unit length on average, and then each exactly.
    pub fn normalise(&mut self) {
        let squares: Vec<f32> =
            self.vectors.par_iter().map(|vector| self.squared_length(vector)).collect();
        let mean = (squares.iter().map(|&square| f64::from(square)).sum::<f64>()
            / squares.len().max(1) as f64)
            .max(1e-9) as f32;
        self.squares.iter_mut().for_each(|square| *square /= mean);
        for (vector, square) in self.vectors.iter_mut().zip(squares) {
            vector.length = (square / mean).max(1e-6).sqrt();
            vector.factors.iter_mut().for_each(|factor| *factor /= vector.length);
        }
    }

    fn squared_length(&self, vector: &Vector) -> f32 {
        let group = |(columns, factor): (&[u32], &f32)| {
            factor
                * factor
                * columns.iter().map(|&column| self.squares[column as usize]).sum::<f32>()
        };
        vector.columns.iter().zip(&vector.factors).map(group).sum()
    }
}

/// A record's vector, given by group the column that each feature stands for.
fn vector(fitting: &Fitting, columns: &[Vec<u32>], record: usize) -> Vector {
    let mut vector = Vector { columns: Lists::default(), factors: Vec::new(), length: 1.0 };
    vector.columns.items.reserve_exact(fitting.records[record].features.len() as usize);
    for (sampled, columns) in fitting.sampled.iter().zip(columns) {
        let mut known = 0;
        for column in sampled.of_record.get(record).iter().map(|&feature| columns[feature as usize])
        {
            known += u32::from(column != LEFT_OUT);
            vector.columns.items.extend((column < REPEATED).then_some(column));
        }
        vector.columns.close();
        vector.factors.push(1.0 / (known.max(1) as f32).sqrt());
    }
    vector
}

/// Each feature's column, and each column's squared value and number of features. The most
/// frequent columns come first, to share cache lines.
fn columns(fitting: &Fitting, group: usize) -> (Vec<Option<u32>>, Vec<(f32, u32)>) {
    let (statistics, sampled) = (&fitting.groups[group], &fitting.sampled[group]);
    let mut occurrences = vec![0u64; sampled.row_of.len()];
    for (record, features) in fitting.records.iter().zip(sampled.of_record.iter()) {
        let mark = scramble(record.hash, 0);
        for &feature in features {
            occurrences[feature as usize] = occurrences[feature as usize].wrapping_add(mark);
        }
    }
    let kept: Vec<bool> =
        sampled.sums.iter().map(|&sums| fitting.selection.keeps(statistics, sums)).collect();
    let (mut known, mut found) = (FxHashMap::default(), Vec::<(u32, u32, u32)>::new());
    let column = |(&row, &occurrences): (&u32, &u64)| {
        kept[row as usize].then_some(())?;
        let column = *known.entry(occurrences).or_insert_with(|| {
            found.push((row, found.len() as u32, 0));
            found.len() as u32 - 1
        });
        found[column as usize].2 += 1;
        Some(column)
    };
    let mut column_of: Vec<_> = sampled.row_of.iter().zip(&occurrences).map(column).collect();
    found.sort_unstable();
    let mut places = vec![0; found.len()];
    found.iter().zip(0..).for_each(|(&(_, column, _), place)| places[column as usize] = place);
    column_of.iter_mut().flatten().for_each(|column| *column = places[*column as usize]);
    let square = |row: u32| {
        let worth = statistics.worth(sampled.sums[row as usize]);
        (worth * worth.sqrt()).sqrt() * if group == 0 { 1.0 } else { LATER_GROUPS }
    };
    (column_of, found.iter().map(|&(row, _, features)| (square(row), features)).collect())
}
