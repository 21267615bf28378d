//! From a record's outputs to its labels' logits, under each of fastText's losses.

use super::settings::FastTextLoss;
use crate::model::{Label, Link};
use crate::vector::math::{exp, ln};
use crate::vector::slices::scratch;

/// fastText reads sigmoids from a table with this many steps to a unit, from -8 to 8.
const TABLE_STEPS: f32 = 32.0;
const TABLE_END: f32 = 8.0;

pub enum Loss {
    /// One output: how far the second label's logit is above the first's.
    Binary,
    Softmax,
    Sigmoid,
    /// The children of each inner node of the Huffman tree. Numbers below the count of labels are
    /// leaves, and the others are that count plus a position in this list.
    Tree(Vec<[usize; 2]>),
}

/// fastText's tree. Ties go to inner nodes, and the labels come with the most frequent first.
fn huffman_tree(labels: &[Label]) -> Vec<[usize; 2]> {
    let mut counts: Vec<u128> = labels.iter().map(|label| label.records.into()).collect();
    let (mut leaves, mut inner) = (labels.len(), labels.len());
    let join = |_| {
        let children = [(); 2].map(|()| {
            if leaves > 0 && counts.get(inner).is_none_or(|&count| counts[leaves - 1] < count) {
                leaves -= 1;
                return leaves;
            }
            inner += 1;
            inner - 1
        });
        counts.push(counts[children[0]] + counts[children[1]]);
        children
    };
    (1..labels.len()).map(join).collect()
}

/// `ln σ(x)`.
#[inline(always)]
fn log_sigmoid(x: f32) -> f32 {
    x.min(0.0) - ln(1.0 + exp(-x.abs()))
}

/// Keeps a score finite, whatever the weights were.
#[inline(always)]
fn finite(score: f32) -> f32 {
    const LARGEST: f32 = 1e9;
    let score = if score > -LARGEST { score } else { -LARGEST };
    if score < LARGEST { score } else { LARGEST }
}

impl Loss {
    pub fn new(loss: FastTextLoss, labels: &[Label]) -> Self {
        match loss {
            FastTextLoss::Softmax if labels.len() == 2 => Self::Binary,
            FastTextLoss::Softmax => Self::Softmax,
            FastTextLoss::Ova | FastTextLoss::Ns => Self::Sigmoid,
            FastTextLoss::Hs => Self::Tree(huffman_tree(labels)),
        }
    }

    pub fn link(&self) -> Link {
        match self {
            Self::Sigmoid => Link::SIGMOID,
            _ => Link::Softmax,
        }
    }

    /// How many outputs it needs.
    pub fn outputs(&self, labels: usize) -> usize {
        match self {
            Self::Binary | Self::Tree(_) => (labels - 1).max(1),
            Self::Softmax | Self::Sigmoid => labels,
        }
    }

    /// Cuts fastText's output matrix down to the outputs that are needed.
    pub fn reduce(&self, matrix: &mut Vec<f32>, dim: usize) {
        if let Self::Binary = self {
            (0..dim).for_each(|column| matrix[column] = matrix[dim + column] - matrix[column]);
        }
        matrix.truncate(self.outputs(matrix.len() / dim) * dim);
    }

    /// Fills `logits`, which has one for each label.
    #[inline(always)]
    pub fn logits(&self, outputs: &[f32], buffer: &mut Vec<f32>, logits: &mut [f32]) {
        let pairs = logits.iter_mut().zip(outputs);
        match self {
            Self::Binary => logits.copy_from_slice(&[0.0, finite(outputs[0])]),
            Self::Softmax => pairs.for_each(|(logit, &output)| *logit = finite(output)),
            Self::Sigmoid => pairs.for_each(|(logit, &output)| {
                // Past its table fastText says 0 or 1. The score itself is as close, and has an order.
                let step = ((output + TABLE_END) * TABLE_STEPS).floor() / TABLE_STEPS - TABLE_END;
                *logit = if output.abs() <= TABLE_END { step } else { finite(output) };
            }),
            Self::Tree(tree) => {
                let (labels, padded) = (logits.len(), outputs.len());
                let (nodes, turns) =
                    scratch(buffer, 2 * labels + 2 * padded).split_at_mut(2 * labels);
                let (lefts, rights) = turns.split_at_mut(padded);
                for ((left, right), &output) in lefts.iter_mut().zip(&mut *rights).zip(outputs) {
                    (*left, *right) = (log_sigmoid(-finite(output)), log_sigmoid(finite(output)));
                }
                nodes[2 * labels - 2] = 0.0;
                for (at, &[left, right]) in tree.iter().enumerate().rev() {
                    let above = nodes[labels + at];
                    (nodes[left], nodes[right]) = (above + lefts[at], above + rights[at]);
                }
                logits.copy_from_slice(&nodes[..labels]);
            }
        }
    }

    /// A label's score as a constant plus a multiple of each of these outputs. A softmax's scores
    /// are shifted to a mean of zero. A tree's is the logarithm of the probability, and each turn on
    /// the way to the label is taken as the straight line from an output of zero to the one it has.
    pub fn linear_form(&self, outputs: &[f32], labels: usize, label: usize) -> (f64, Vec<f64>) {
        let (mut constant, mut factors) = (0.0, vec![0.0; self.outputs(labels)]);
        match self {
            Self::Binary => factors[0] = label as f64 - 0.5,
            Self::Sigmoid => factors[label] = 1.0,
            Self::Softmax => {
                factors.fill(-1.0 / labels as f64);
                factors[label] += 1.0;
            }
            Self::Tree(tree) => {
                let mut node = label;
                for (at, children) in tree.iter().enumerate() {
                    let Some(side) = children.iter().position(|&child| child == node) else {
                        continue;
                    };
                    let sign = if side == 0 { -1.0 } else { 1.0 };
                    let output = sign * finite(outputs[at]);
                    let rise = log_sigmoid(output) - log_sigmoid(0.0);
                    factors[at] =
                        (sign * if output.abs() < 1e-3 { 0.5 } else { rise / output }).into();
                    (constant, node) = (constant - std::f64::consts::LN_2, labels + at);
                }
            }
        }
        (constant, factors)
    }
}
