//! The steps in which scores are counted. Each step starts at a number that a rule can name.

use crate::Model;
use crate::model::Score;

/// Scores are written with six decimals, and count as what they are rounded to.
const ROUNDING: f64 = 5e-7;

/// A probability's step has this many low bits for its log-odds.
const LOG_ODDS_BITS: u32 = 20;
const LOG_ODDS_ZERO: i32 = 1 << (LOG_ODDS_BITS - 1);

/// What kind of score a model gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// Counted by the thousandth and, within that, by the tenth of its log-odds.
    Probability,
    /// A score of the SBFC rules, which has no upper bound. Above 1 its steps grow with it.
    Raw,
    /// A numeric model's number, in a few hundred or thousand steps of `10^exponent`.
    Number { exponent: i32, per_step: f64, first: f64 },
}

impl Scale {
    pub fn of(model: &Model) -> Self {
        match model.target() {
            Some(target) => {
                let exponent = libm::log10((target.max - target.min) / 300.0).floor().max(-6.0);
                let per_step = libm::exp10(-exponent);
                let first = (target.min * per_step).floor();
                Self::Number { exponent: exponent as i32, per_step, first }
            }
            None if model.method().gives_probabilities() => Self::Probability,
            None => Self::Raw,
        }
    }

    #[inline]
    pub fn step(self, Score { plain, log_odds }: Score) -> u32 {
        let plain = plain + ROUNDING;
        match self {
            Self::Probability => {
                // Far out, whole numbers are fine enough, and keep the bins few.
                let shifted = (log_odds + ROUNDING).clamp(-50_000.0, 50_000.0);
                let tenths =
                    if shifted.abs() < 100.0 { shifted * 10.0 } else { shifted.floor() * 10.0 };
                ((plain * 1000.0) as u32) << LOG_ODDS_BITS
                    | (tenths + f64::from(LOG_ODDS_ZERO)) as u32
            }
            Self::Raw if plain <= 1.0 => (plain * 1000.0) as u32,
            Self::Raw => ((1.0 + libm::log(plain)) * 1000.0) as u32,
            Self::Number { per_step, first, .. } => (plain * per_step - first) as u32,
        }
    }

    /// The part of a step by which records are ranked: for a probability, its log-odds.
    pub fn rank(self, step: u32) -> u32 {
        if self == Self::Probability { step & ((1 << LOG_ODDS_BITS) - 1) } else { step }
    }

    /// The lowest probability that the other of two labels has, if one's is in this step.
    pub fn mirrored_floor(self, step: u32) -> Score {
        let Score { plain, log_odds } = self.floor(step);
        let tenths = if log_odds.abs() < 100.0 { 1.0 } else { 10.0 };
        Score {
            plain: (999.0 - (plain * 1000.0).round()).max(0.0) / 1000.0,
            log_odds: -((log_odds * 10.0).round() + tenths) / 10.0,
        }
    }

    /// The lowest score of a step.
    pub fn floor(self, step: u32) -> Score {
        let plain = |plain| Score { plain, log_odds: 0.0 };
        let steps = f64::from(step);
        match self {
            Self::Probability => Score {
                plain: f64::from(step >> LOG_ODDS_BITS) / 1000.0,
                log_odds: f64::from(self.rank(step) as i32 - LOG_ODDS_ZERO) / 10.0,
            },
            Self::Raw if step <= 1000 => plain(steps / 1000.0),
            Self::Raw => plain(libm::exp(steps / 1000.0 - 1.0)),
            // Only whole powers of ten are exact, so one is divided by and the other multiplied.
            Self::Number { exponent: ..0, per_step, first } => {
                plain((steps + first) / per_step.round())
            }
            Self::Number { per_step, first, .. } => {
                plain((steps + first) * per_step.recip().round())
            }
        }
    }
}
