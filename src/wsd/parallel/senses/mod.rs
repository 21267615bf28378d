//! WordNet senses for nouns, learnt from translations alone.

mod count;
mod dictionary;
mod em;
mod glosses;
mod model;
mod start;
mod tag;
mod version_1;
mod wordnet;

pub use model::InducedModel;
pub use tag::{Fallback, InducedAnswers};
pub use wordnet::WordNet;

use self::glosses::Glosses;
use super::align::{Aligner, Links};
use super::bitext::Bitext;
use crate::{Error, Result, RunOptions, Stage};

/// EM is sure of too much, so its probabilities are softened and weighed with those that it
/// started from.
const EM_FLOOR: f64 = 0.05;
const EM_POWER: f64 = 0.3;

/// A model, and how it was learnt.
#[non_exhaustive]
pub struct Induced {
    /// The model.
    pub model: InducedModel,
    /// The translation pairs of nouns in the text.
    pub pairs: u64,
    /// The distinct nouns among them.
    pub nouns: u64,
    /// The mean log-likelihood of a pair, at each iteration of EM.
    pub log_likelihoods: Vec<f64>,
}

/// Learns the senses of the nouns in a text whose source is English. The target may have sentences
/// in several languages.
///
/// This is the unsupervised model of "The University of Maryland SENSEVAL-3 System Descriptions",
/// by Clara Cabezas, Indrajit Bhattacharya and Philip Resnik. The translation pairs come from
/// `links`. Only if there are none is an [`Aligner`] trained.
pub fn induce(
    bitext: &Bitext,
    links: Option<&Links>,
    wordnet: &WordNet,
    run: &RunOptions,
) -> Result<Induced> {
    let Some(links) = links else {
        return induce(bitext, Some(&Aligner::train(bitext, run)?.1), wordnet, run);
    };
    let glosses = run.in_pool(Stage::Features, || Ok(Glosses::new(wordnet)))?;
    let foreign = run.in_pool(Stage::Count, || count::count(bitext, links, wordnet, &glosses))?;
    let (words, mut pairs) = (Vec::from_iter(foreign.values()), Vec::new());
    for (word, translation) in words.iter().zip(0..) {
        pairs.extend(word.nouns.iter().map(|(&word, occurrences)| em::Pair {
            word,
            translation,
            count: occurrences.count,
            synsets: &wordnet.items[word as usize].synsets,
        }));
    }
    if pairs.is_empty() {
        let problem = "no noun of WordNet's has a translation. The source must be the English text";
        return Err(Error::file(&bitext.sides[0].name, problem));
    }

    run.in_pool(Stage::Fit, || {
        let mut weights = start::first_weights(wordnet, &glosses, &words, &pairs);
        let estimate = em::estimate(&pairs, &weights);
        for (weight, posterior) in
            weights.iter_mut().flatten().zip(estimate.posteriors.iter().flatten())
        {
            *weight *= libm::pow(EM_FLOOR + posterior, EM_POWER);
        }
        let mut sections = model::inventory(wordnet, foreign.keys());
        dictionary::store((wordnet, &glosses), &words, (&pairs, &weights), &mut sections);
        let nouns: roaring::RoaringBitmap = pairs.iter().map(|pair| pair.word).collect();
        Ok(Induced {
            model: InducedModel::from_sections("the induced model", sections)?,
            pairs: pairs.iter().map(|pair| pair.count).sum(),
            nouns: nouns.len(),
            log_likelihoods: estimate.log_likelihoods,
        })
    })
}
