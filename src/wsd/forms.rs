//! The forms by which words are found in running text: their lemmas, and the heads seen in training.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::corpus::Passage;
use super::describe::Tokenised;
use super::syntax::lemma_of;
use super::train::Example;
use crate::Result;

/// A form is left out if fewer than one in this many of its uses in an all-words corpus has a
/// sense. Otherwise every "in" would be an inch.
const RARELY_MARKED: usize = 20;

/// What a form stands for.
pub enum Meaning<'a> {
    Item(&'a str),
    /// One of several items. These are the examples that have the form.
    Shared(Vec<usize>),
}

/// By the keys of a form's tokens.
pub type Forms<'a> = BTreeMap<Vec<u64>, Meaning<'a>>;

/// How often each token occurs in the all-words passages.
fn frequencies(passages: &[&Passage]) -> Result<FxHashMap<u64, usize>> {
    let (mut text, mut frequencies) = (Tokenised::default(), FxHashMap::default());
    for passage in passages.iter().filter(|passage| passage.is_all_words) {
        text.load(&passage.text)?.iter().for_each(|&key| *frequencies.entry(key).or_default() += 1);
    }
    Ok(frequencies)
}

/// The forms of some examples, which are in the order of their items.
pub fn collect<'a>(passages: &[&Passage], examples: &[Example<'a>]) -> Result<Forms<'a>> {
    let item = |at: usize| &examples[at].target.item[..];
    let mut order: Vec<usize> = (0..examples.len()).collect();
    order.par_sort_by_key(|&at| &examples[at].form);
    let mut forms = BTreeMap::<_, (Meaning, usize)>::new();
    for same in order.chunk_by(|&a, &b| examples[a].form == examples[b].form) {
        let is_shared = same.iter().any(|&at| item(at) != item(same[0]));
        let meaning =
            if is_shared { Meaning::Shared(same.to_vec()) } else { Meaning::Item(item(same[0])) };
        forms.insert(examples[same[0]].form.clone(), (meaning, same.len()));
    }
    // A lemma that was never a head goes to the most frequent of its items.
    let mut items: Vec<_> = examples.chunk_by(|a, b| a.target.item == b.target.item).collect();
    items.sort_by_key(|same| std::cmp::Reverse(same.len()));
    let mut text = Tokenised::default();
    for item in items.iter().map(|same| &same[0].target.item) {
        let lemma = text.load(&lemma_of(item).replace('_', " "))?.to_vec();
        forms.entry(lemma).or_insert((Meaning::Item(item), 0));
    }
    let frequencies = frequencies(passages)?;
    forms.retain(|form, &mut (_, marked)| match form[..] {
        [] => false,
        [token] => {
            frequencies.get(&token).is_none_or(|&uses| uses <= RARELY_MARKED * marked.max(1))
        }
        _ => true,
    });
    Ok(forms.into_iter().map(|(form, (meaning, _))| (form, meaning)).collect())
}
