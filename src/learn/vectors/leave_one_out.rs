//! A linear discriminant, as in `discriminant`, for problems too small and too many for folds.
//!
//! Without a point `x` of a class with `n` points and mean `m`, the scatter loses
//! `n / (n - 1) · (x - m)(x - m)ᵀ`. The Sherman-Morrison formula then gives that point's scores from
//! the one factorisation.

use super::algebra::Symmetric;
use super::discriminant::Linear;
use crate::vector::math::{add_scaled, dot};

const RIDGE: f32 = 2.0;
/// As many more points at the centre keep the mean of a small class from being too far out.
const SHRINKAGE: f32 = 1.0;

/// The fit on all points, and each point's scores without it. `classes_of` has a class for each.
#[inline(always)]
pub fn fit(mut points: Vec<f32>, classes_of: &[usize], classes: usize) -> (Linear, Vec<f32>) {
    let (records, width) = (classes_of.len() as f32, points.len() / classes_of.len());
    let mut centre = vec![0.0; width];
    points.chunks(width).for_each(|point| add_scaled(&mut centre, 1.0 / records, point));
    points.chunks_mut(width).for_each(|point| add_scaled(point, -1.0, &centre));
    let (mut sizes, mut means) = (vec![0.0f32; classes], vec![vec![0.0; width]; classes]);
    classes_of.iter().for_each(|&class| sizes[class] += 1.0);
    for (point, &class) in points.chunks(width).zip(classes_of) {
        add_scaled(&mut means[class], 1.0 / sizes[class], point);
    }
    let mean_square = (dot(&points, &points) / records).max(1e-6);
    let mut scatter = Symmetric::zeros(width);
    for (point, &class) in points.chunks_mut(width).zip(classes_of) {
        add_scaled(point, -1.0, &means[class]);
        scatter.add_outer(1.0, point);
    }
    let ridge = (RIDGE + records / 600.0) * mean_square;
    let scale = (scatter.trace() / width as f32 + ridge) / mean_square;
    let factor = scatter.factor(ridge);

    let (mut fitted, mut whitened) = (Linear::default(), Vec::new());
    for (mean, size) in means.iter().zip(&sizes) {
        let shrunk: Vec<f32> = mean.iter().map(|value| value * size / (size + SHRINKAGE)).collect();
        let direction: Vec<f32> = factor.solve(&shrunk).iter().map(|it| it * scale).collect();
        fitted.biases.push(-dot(&shrunk, &direction) / 2.0 - dot(&centre, &direction));
        fitted.directions.extend(direction);
        whitened.push(factor.whiten(mean));
    }
    let mut scores = Vec::new();
    for (offset, &own) in points.chunks(width).zip(classes_of) {
        let (offset, size) = (factor.whiten(offset), sizes[own]);
        let share = (size - 1.0) / size;
        let gain = if size > 1.0 { 1.0 / (share - dot(&offset, &offset)).max(1e-3) } else { 0.0 };
        let product = |a: &[f32], b: &[f32]| dot(a, b) + gain * dot(a, &offset) * dot(b, &offset);
        let (mut point, mut own_sum) = (offset.clone(), vec![0.0; width]);
        add_scaled(&mut point, 1.0, &whitened[own]);
        add_scaled(&mut own_sum, size, &whitened[own]);
        add_scaled(&mut own_sum, -1.0, &point);
        for (class, (mean, &other)) in whitened.iter().zip(&sizes).enumerate() {
            let (vector, factor) = if class == own {
                (&own_sum, 1.0 / (size - 1.0 + SHRINKAGE))
            } else {
                (mean, other / (other + SHRINKAGE))
            };
            let score = product(&point, vector) - factor * product(vector, vector) / 2.0;
            scores.push(scale * factor * score);
        }
    }
    (fitted, scores)
}
