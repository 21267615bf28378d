//! Built-in coefficients: where the regression starts, and what it falls back on with few records.

use super::terms::TERMS;
use crate::features::{FeatureSettings, Group};
use crate::math::LANES;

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

/// A coefficient for each term of each group, then one for `ln N`, padded with zeros.
pub fn coefficients(settings: FeatureSettings) -> Vec<f32> {
    let of_group = |group| match group {
        Group::Tokens(1) | Group::Context(_) => TOKENS,
        Group::Tokens(2) => PAIRS,
        // These mostly repeat what tokens and pairs have said.
        Group::Tokens(_) | Group::Chars(_) => PAIRS.map(|coefficient| coefficient / 2.0),
    };
    let mut all: Vec<f32> = settings.groups().flat_map(of_group).chain([LOG_SIZE]).collect();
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
