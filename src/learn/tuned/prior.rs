//! Built-in coefficients: where the regression starts, and what it falls back on with few records.

use super::terms::TERMS;
use crate::features::{ContextGroup, FeatureKind, FeatureSettings, Group};
use crate::vector::math::LANES;

// Fitted together, on training files only, by `refit` below.
#[rustfmt::skip]
const TOKENS: [f32; TERMS] = [
    -0.16, -0.15, -0.14, -0.14, -0.69,  0.00,  0.01,
     1.37,  1.11,  0.03,  1.59,  1.30,  0.08, -0.01,
     0.14,  0.30,  0.17,  1.13,  0.36,  0.05, -0.01,
];
#[rustfmt::skip]
const PAIRS: [f32; TERMS] = [
    -0.13,  0.02,  0.01,  0.10, -0.14, -0.04, -0.02,
     0.71,  0.51, -0.18,  0.97,  0.75, -0.12, -0.08,
     0.01,  0.22,  0.03,  0.21,  0.15, -0.02, -0.04,
];
const LOG_SIZE: f32 = 0.76;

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
const CONTEXT_LOG_SIZE: f32 = 0.10;

/// A coefficient for each term of each group, then one for `ln N`, padded with zeros.
pub fn coefficients(settings: FeatureSettings) -> Vec<f32> {
    let of_group = |group| match group {
        Group::Tokens(1) => TOKENS,
        Group::Tokens(2) => PAIRS,
        // These mostly repeat what tokens and pairs have said.
        Group::Tokens(_) | Group::Chars(_) => PAIRS.map(|coefficient| coefficient / 2.0),
        Group::Context(ContextGroup::Places) => PLACES,
        Group::Context(ContextGroup::Collocations) => COLLOCATIONS,
        Group::Context(ContextGroup::Near) => NEAR,
        Group::Context(ContextGroup::Wide | ContextGroup::Translations) => WIDE,
        Group::Context(ContextGroup::Tags) => TAGS,
        Group::Context(ContextGroup::Relations) => RELATIONS,
        Group::Context(ContextGroup::Expansion) => WIDE.map(|coefficient| coefficient / 4.0),
    };
    let is_context = matches!(settings.kind, FeatureKind::Context(_));
    let log_size = if is_context { CONTEXT_LOG_SIZE } else { LOG_SIZE };
    let mut all: Vec<f32> = settings.groups().flat_map(of_group).chain([log_size]).collect();
    all.resize(all.len().next_multiple_of(LANES), 0.0);
    all
}

#[cfg(test)]
mod tests {
    use super::super::{Problem, examples, regression};
    use super::*;
    use crate::learn::Learner;
    use crate::{FeatureOptions, Input, RunOptions};

    const SETS: [&str; 8] = [
        "20news",
        "r8",
        "mr",
        "agnews_part",
        "trec50",
        "banking77",
        "thucnews_titles",
        "tweet_emoji",
    ];

    /// Fits the coefficients over many small slices of several training sets, and prints them:
    /// `cargo test --lib refit -- --ignored --nocapture`
    #[test]
    #[ignore = "needs SBFC_DATA"]
    #[allow(clippy::print_stdout)]
    fn refit() {
        let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
        let start = coefficients(FeatureSettings::default());
        let mut runs = Vec::new();
        for set in SETS {
            let text = Input::Path(format!("{data}/text/{set}/train.txt.zst").into())
                .read_whole()
                .unwrap();
            let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
            for slice in [20, 100, 500, 2000].iter().flat_map(|&len| lines[..2000].chunks(len)) {
                let inputs = [Input::bytes(slice.concat())];
                let (counts, _) =
                    crate::count(&inputs, &FeatureOptions::default(), &RunOptions::default())
                        .unwrap();
                let options = Default::default();
                let learner = Learner::new(&counts, &options).unwrap();
                let fitting = learner.fitting(None).unwrap();
                let groups = Problem::new(&fitting).groups;
                runs.extend(examples::examples(&fitting, &groups, fitting.records.len(), &start));
            }
        }
        let zeros = vec![0.0; start.len()];
        let fitted = regression::fit(&Vec::from_iter(&runs), &zeros, &zeros, 3000.0);
        fitted.chunks(7).for_each(|row| println!("{row:.2?}"));
        let distance = fitted.iter().zip(&start).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(distance < 0.1, "the built-in coefficients are out of date by {distance}");
    }
}
