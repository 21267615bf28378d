//! Built-in coefficients: where the regression starts, and what it falls back on with few records.

use super::terms::TERMS;
use crate::features::{FeatureSettings, Group};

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

/// For longer sequences and for characters, which mostly repeat what tokens and pairs have said.
pub fn minor() -> [f32; TERMS] {
    PAIRS.map(|coefficient| coefficient / 2.0)
}

/// What `tuned` assumes before it sees the records.
#[derive(Clone)]
pub struct Prior {
    /// By group: a coefficient for each term.
    pub groups: Vec<[f32; TERMS]>,
    /// The coefficient of `ln N`.
    pub log_size: f32,
    /// Added to the strength of the L2 penalty that draws the coefficients toward these.
    pub extra_ridge: f64,
    /// Whether a held-out record must also leave its class's size and mass. If classes of two or
    /// three records kept theirs, a feature that all records share would fall short of one class's
    /// size alone, and the fit would learn to look for that.
    pub has_tiny_classes: bool,
    /// Whether these coefficients have been fitted already, and are used as they are.
    pub is_final: bool,
}

impl Prior {
    /// The same with fitted coefficients: those of each group, and then that of `ln N`.
    pub(super) fn made_final(&self, coefficients: &[f32]) -> Self {
        let (groups, rest) = coefficients.split_at(self.groups.len() * TERMS);
        Self { groups: groups.as_chunks().0.to_vec(), log_size: rest[0], is_final: true, ..*self }
    }

    /// The prior for documents, and for rows of features.
    pub fn new(settings: FeatureSettings) -> Self {
        let of_group = |group| match group {
            Group::Tokens(1) => TOKENS,
            Group::Tokens(2) => PAIRS,
            _ => minor(),
        };
        let groups = settings.groups().map(of_group).collect();
        Self {
            groups,
            log_size: LOG_SIZE,
            extra_ridge: 0.0,
            has_tiny_classes: false,
            is_final: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::regression::{Fit, Regression};
    use super::super::{Problem, examples};
    use crate::Input;
    use crate::learn::Learner;
    use crate::learn::counts::{Counts, Purpose};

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
        let (mut start, mut runs) = (Vec::new(), Vec::new());
        for set in SETS {
            let text = Input::Path(format!("{data}/text/{set}/train.txt.zst").into())
                .read_whole()
                .unwrap();
            let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
            for slice in [20, 100, 500, 2000].iter().flat_map(|&len| lines[..2000].chunks(len)) {
                let counts = Counts::of_lines(&slice.concat(), Purpose::Fit);
                let options = crate::FitOptions { min_count: Some(1), ..Default::default() };
                let learner = Learner::new(&counts, &options, None).unwrap();
                let fitting = learner.fitting(None).unwrap();
                let Problem { groups, prior, .. } = Problem::new(&fitting, None, None).unwrap();
                runs.extend(examples::examples(
                    &fitting,
                    (&groups[..2], 0),
                    fitting.distinct.len(),
                    &prior,
                    examples::Extent::Whole,
                ));
                start = prior;
            }
        }
        let zeros = vec![0.0; start.len()];
        let regression = Regression::new(Vec::from_iter(&runs), 2, &zeros, 3000.0);
        let fitted = regression.fit(&Fit::of(&zeros, vec![], 2), vec![0, 1]).coefficients;
        fitted.chunks(7).for_each(|row| println!("{row:.2?}"));
        let distance = fitted.iter().zip(&start).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(distance < 0.1, "the built-in coefficients are out of date by {distance}");
    }
}
