//! WordNet senses for nouns, learnt from translations alone.

mod em;
mod model;
mod start;
mod tag;
mod wordnet;

use std::collections::BTreeMap;

pub use model::InducedModel;
pub use tag::{Fallback, InducedAnswers};
pub use wordnet::WordNet;

use super::align::{Aligner, Links};
use super::aligned::{AlignedPair, find_in_pairs};
use super::bitext::{Bitext, Splitter};
use crate::features::normalise;
use crate::{Error, Result, RunOptions, Stage};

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

/// Each token that can be a noun, with its translation. CoNLL-U tells which really are.
fn noun_pairs(
    wordnet: &WordNet,
    pair: &AlignedPair,
    splitter: &mut Splitter,
    out: &mut Vec<(u32, String)>,
) {
    for (at, span) in pair.source.spans.iter().enumerate() {
        let note = pair.source.notes.get(at);
        let lemma = note.map(|note| note.lemma).filter(|lemma| !lemma.is_empty());
        let form = pair.source.text[span.clone()].trim_matches(|c: char| c.is_ascii_punctuation());
        if note.is_none_or(|note| ".n".ends_with(note.suffix))
            && let Some(noun) = wordnet.noun(&normalise(lemma.unwrap_or(form)))
            && let Some(translated) = pair.translation(span, splitter)
        {
            out.push((noun, normalise(translated.word)));
        }
    }
}

/// Learns the senses of the nouns in a text whose source is English.
///
/// The translation pairs come from `links`, or else from [`Aligner`]. One is trained either way,
/// because the model keeps it for the sentences that it will tag.
pub fn induce(
    bitext: &Bitext,
    links: Option<&Links>,
    wordnet: &WordNet,
    run: &RunOptions,
) -> Result<Induced> {
    let (aligner, own_links) = Aligner::train(bitext, run)?;
    let mut counts = BTreeMap::<String, BTreeMap<u32, u64>>::new();
    run.in_pool(Stage::Count, || {
        let find = |pair: &AlignedPair, splitter: &mut _, out: &mut _| {
            noun_pairs(wordnet, pair, splitter, out)
        };
        find_in_pairs(bitext, links.unwrap_or(&own_links), find, |found| {
            for (noun, translation) in found {
                *counts.entry(translation).or_default().entry(noun).or_default() += 1;
            }
        })
    })?;
    let mut pairs = Vec::new();
    for (nouns, translation) in counts.values().zip(0..) {
        pairs.extend(nouns.iter().map(|(&word, &count)| em::Pair {
            word,
            translation,
            count,
            synsets: &wordnet.items[word as usize].synsets,
        }));
    }
    if pairs.is_empty() {
        let problem = "no noun of WordNet's has a translation. The source must be the English text";
        return Err(Error::file(&bitext.sides[0].name, problem));
    }

    let weights = run.in_pool(Stage::Fit, || Ok(start::first_weights(wordnet, &pairs)))?;
    let estimate = em::estimate(&pairs, &weights);
    let mut sections = model::sections(wordnet, counts.keys(), &estimate);
    aligner.store(bitext, &mut sections);
    let nouns: roaring::RoaringBitmap = pairs.iter().map(|pair| pair.word).collect();
    Ok(Induced {
        model: InducedModel::from_sections("the induced model", sections)?,
        pairs: pairs.iter().map(|pair| pair.count).sum(),
        nouns: nouns.len(),
        log_likelihoods: estimate.log_likelihoods,
    })
}
