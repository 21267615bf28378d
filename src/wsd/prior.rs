//! The built-in coefficients that `tuned` starts from on the contexts of words.

use super::groups::ContextGroup;
use crate::features::FeatureSettings;
use crate::learn::{Prior, TERMS};

// The means of two fits from zero, on the English training files of Senseval-2 and Senseval-3.
#[rustfmt::skip]
const PLACES: [f32; TERMS] = [
     0.30,  0.27,  0.15,  0.08, -0.29,  0.00,  0.01,
     0.71,  0.69,  0.22,  0.52, -0.04, -0.11, -0.07,
     0.06, -0.15, -0.10, -0.18,  0.18,  0.04,  0.06,
];
#[rustfmt::skip]
const COLLOCATIONS: [f32; TERMS] = [
     0.00, -0.05,  0.02, -0.31, -0.04, -0.08, -0.04,
     0.17,  0.41,  0.09,  0.05,  0.47, -0.13, -0.05,
     0.07,  0.15, -0.05, -0.23,  0.40,  0.04,  0.09,
];
#[rustfmt::skip]
const NEAR: [f32; TERMS] = [
     0.22, -0.03,  0.05, -0.16, -0.33,  0.01,  0.02,
     0.93,  0.10,  0.20,  0.96,  0.63, -0.10, -0.07,
     0.51,  0.11,  0.08,  0.23,  0.44,  0.01,  0.02,
];
#[rustfmt::skip]
const WIDE: [f32; TERMS] = [
     0.21, -0.02,  0.03,  0.19, -0.25, -0.02, -0.01,
     0.77,  0.13,  0.09,  0.49,  0.23, -0.05, -0.02,
     0.42,  0.16,  0.07,  0.31,  0.18, -0.02, -0.01,
];
#[rustfmt::skip]
const TAGS: [f32; TERMS] = [
     0.12,  0.06,  0.03, -0.27, -0.22,  0.01,  0.02,
     0.39,  0.19,  0.09,  0.48, -0.09, -0.05, -0.03,
     0.13,  0.04,  0.00,  0.29,  0.28,  0.00,  0.01,
];
#[rustfmt::skip]
const RELATIONS: [f32; TERMS] = [
     0.21,  0.09,  0.10, -0.13, -0.19, -0.04, -0.01,
     0.58,  0.39,  0.22,  0.49,  0.35, -0.16, -0.08,
     0.21, -0.09, -0.06, -0.18,  0.54, -0.01,  0.04,
];
const LOG_SIZE: f32 = 0.10;

/// The groups are correlated, and need stronger L2 regularisation than those of text.
const EXTRA_RIDGE: f64 = 10.0;

/// The prior for contexts with these settings.
pub fn prior(settings: FeatureSettings) -> Prior {
    let of_group = |group| match group {
        ContextGroup::Places => PLACES,
        ContextGroup::Collocations => COLLOCATIONS,
        ContextGroup::Near => NEAR,
        ContextGroup::Tags => TAGS,
        ContextGroup::Relations => RELATIONS,
        ContextGroup::Expansion => WIDE.map(|coefficient| coefficient / 4.0),
        ContextGroup::Wide | ContextGroup::Translations => WIDE,
    };
    Prior {
        groups: ContextGroup::of(settings).map(of_group).collect(),
        log_size: LOG_SIZE,
        extra_ridge: EXTRA_RIDGE,
        // A word's senses often have two or three records each.
        has_tiny_classes: true,
        is_final: false,
    }
}
