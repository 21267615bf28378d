//! Cross-validation, for corpora that have no test set and for choosing features.

use serde::Serialize;

use super::corpus::Corpus;
use super::model::SenseModel;
use super::options::SenseOptions;
use crate::run::timing::Stage;
use crate::spill::Budget;
use crate::{Error, Method, Progress, Result, RunOptions, Summary};

/// The shares of a corpus's instances that are got right when they are held out.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// By the method and features that were asked for.
    pub recall: f64,
    /// By each word's most frequent sense.
    pub most_frequent: f64,
    /// How many instances there are.
    pub instances: usize,
    /// `skipped` counts the instances that have no answer.
    #[serde(skip)]
    pub summary: Summary,
}

impl Corpus {
    /// A lexical sample's instances are dealt in turn, since it lists one word after another. An
    /// all-words corpus is cut into stretches, which keeps most documents whole.
    fn fold_of(&self, passage: usize, folds: usize) -> usize {
        if self.passages[passage].is_all_words {
            passage * folds / self.passages.len()
        } else {
            passage % folds
        }
    }

    fn right_when_held_out(
        &self,
        options: &SenseOptions,
        folds: usize,
        budget: &Budget,
    ) -> Result<usize> {
        let mut right = 0;
        for fold in 0..folds {
            let part = |is_held: bool| -> Vec<_> {
                let own = (0..self.passages.len())
                    .filter(|&at| (self.fold_of(at, folds) == fold) == is_held);
                own.map(|at| &self.passages[at]).collect()
            };
            let held = part(true);
            let answers =
                SenseModel::fit(self, &part(false), options, budget)?.answer_passages(&held, 1)?;
            let pairs = held.iter().flat_map(|passage| &passage.targets).zip(answers);
            right += pairs
                .filter(|(target, it)| it.senses.iter().any(|it| target.senses.contains(&it.0)))
                .count();
        }
        Ok(right)
    }

    /// Trains `folds` times, each time without a part of the passages, and answers for that part.
    pub fn cross_validate(
        &self,
        options: &SenseOptions,
        folds: usize,
        run: &RunOptions,
    ) -> Result<Validation> {
        let summary = self.check_answers(run)?;
        if !(2..=self.passages.len()).contains(&folds) {
            let most = self.passages.len();
            return Err(Error::Options(format!(
                "--folds must be from 2 to the number of contexts, {most}"
            )));
        }
        let budget = self.budget(run)?;
        run.report(Progress::Fitting);
        let instances = (summary.records - summary.skipped) as usize;
        let share = |options: &SenseOptions| {
            let right =
                run.in_pool(Stage::Fit, || self.right_when_held_out(options, folds, &budget))?;
            Ok::<_, Error>(right as f64 / instances as f64)
        };
        let (recall, baseline) =
            (share(options)?, SenseOptions { method: Method::Baseline, vectors: None, ..*options });
        Ok(Validation { recall, most_frequent: share(&baseline)?, instances, summary })
    }
}
