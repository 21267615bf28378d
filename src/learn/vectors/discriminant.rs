//! Regularised linear discriminant analysis, with cross-validation from sums.
//!
//! With `S` the scatter of the records about their classes' means and `m` a class's mean, the class
//! scores `x·w - m·w / 2`, where `w = (S + λI)⁻¹ m`. It is a closed form, and with a few records
//! for each label it is well ahead of logistic regression.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::algebra::Symmetric;
use crate::vector::math::{add_scaled, dot};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

pub const FOLDS: usize = 10;

/// Labelled points.
pub struct Points {
    pub width: usize,
    pub classes: usize,
    /// One after another. Their mean square length is 1.
    pub values: Vec<f32>,
    /// By point: its classes, with shares that add up to 1.
    pub labels: Lists<(u32, f32)>,
    pub folds: Vec<u8>,
}

impl Points {
    #[inline(always)]
    pub fn get(&self, point: usize) -> &[f32] {
        &self.values[point * self.width..][..self.width]
    }
}

/// Weighted sums over some points, each scaled to length 1.
#[derive(Clone)]
struct Sums {
    scatter: Symmetric,
    /// By class: a vector, and a weight.
    vectors: Vec<f32>,
    weights: Vec<f32>,
}

impl Sums {
    #[inline(always)]
    fn of_fold(points: &Points, weights: &[f32], fold: usize) -> Self {
        let Points { width, classes, .. } = *points;
        let (scatter, vectors) = (Symmetric::zeros(width), vec![0.0; classes * width]);
        let mut sums = Self { scatter, vectors, weights: vec![0.0; classes] };
        for (at, &weight) in weights.iter().enumerate() {
            let point = points.get(at);
            if usize::from(points.folds[at]) == fold
                && let square @ 1e-12.. = dot(point, point)
            {
                sums.scatter.add_outer(weight / square, point);
                for &(class, share) in points.labels.get(at) {
                    let vector = &mut sums.vectors[class as usize * width..][..width];
                    add_scaled(vector, weight * share / square.sqrt(), point);
                    sums.weights[class as usize] += weight * share;
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn add(mut self, other: &Self) -> Self {
        self.scatter.add(1.0, &other.scatter);
        add_scaled(&mut self.vectors, 1.0, &other.vectors);
        self.weights.iter_mut().zip(&other.weights).for_each(|(sum, more)| *sum += more);
        self
    }

    #[inline(always)]
    fn fit(self, ridge: f32) -> Linear {
        let Self { mut scatter, vectors, weights } = self;
        let width = vectors.len() / weights.len();
        for (vector, &weight) in vectors.chunks(width).zip(&weights).filter(|it| *it.1 > 0.0) {
            scatter.add_outer(-1.0 / weight, vector);
        }
        // Dividing the matrix by its trace puts fits of different sizes on one scale.
        let (trace, mut fitted) = (scatter.trace() + ridge * width as f32, Linear::default());
        let factor = scatter.factor(ridge);
        for (vector, weight) in vectors.chunks(width).zip(weights) {
            // One more record at the origin keeps the mean of a small class from being too far out.
            let mean: Vec<f32> = vector.iter().map(|sum| sum / (weight + 1.0)).collect();
            let direction: Vec<f32> = factor.solve(&mean).iter().map(|it| it * trace).collect();
            fitted.biases.push(-dot(&mean, &direction) / 2.0);
            fitted.directions.extend(direction);
        }
        fitted
    }
}

/// A score for each class that is linear in a point.
#[derive(Default)]
pub struct Linear {
    pub directions: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Linear {
    /// `self += factor · other`
    pub fn add(&mut self, factor: f32, other: &Self) {
        self.directions.resize(other.directions.len(), 0.0);
        self.biases.resize(other.biases.len(), 0.0);
        add_scaled(&mut self.directions, factor, &other.directions);
        self.biases.iter_mut().zip(&other.biases).for_each(|(sum, bias)| *sum += factor * bias);
    }

    #[inline(always)]
    pub fn score(&self, point: &[f32], scores: &mut [f32]) {
        let classes = self.directions.chunks(point.len()).zip(&self.biases);
        for (score, (direction, bias)) in scores.iter_mut().zip(classes) {
            *score = dot(point, direction) + bias;
        }
    }
}

pub struct Discriminant {
    /// Fitted without each fold, and then with all.
    fits: Vec<Linear>,
}

impl Discriminant {
    /// `weights` has one for each point, and their mean is 1.
    pub fn fit(points: &Points, weights: &[f32], ridge: f32) -> Self {
        let level = SimdLevel::current().level;
        let of_fold = |fold| dispatch!(level, _ => Sums::of_fold(points, weights, fold));
        let sums: Vec<Sums> = (0..FOLDS).into_par_iter().map(of_fold).collect();
        let without = |fold: usize| {
            crate::run::interrupt::checkpoint();
            let mut others = (0..FOLDS).filter(|&other| other != fold).map(|other| &sums[other]);
            let first = others.next().expect("there are several folds").clone();
            dispatch!(level, _ => others.fold(first, Sums::add).fit(ridge))
        };
        Self { fits: (0..=FOLDS).into_par_iter().map(without).collect() }
    }

    pub fn whole(&self) -> &Linear {
        &self.fits[FOLDS]
    }

    /// The scores of some points, one after another, by the fits that did not see them.
    pub fn held_out(&self, points: &Points, wanted: &[u32]) -> Vec<f32> {
        let (mut scores, level) =
            (vec![0.0; wanted.len() * points.classes], SimdLevel::current().level);
        let each = scores.par_chunks_mut(points.classes).zip(wanted).with_min_len(64);
        each.for_each(|(scores, &at)| {
            let fit = &self.fits[usize::from(points.folds[at as usize])];
            dispatch!(level, _ => fit.score(points.get(at as usize), scores));
        });
        scores
    }
}
