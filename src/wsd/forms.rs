//! The forms by which words are found in running text: their lemmas, and the heads seen in training.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::context::form_key;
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

/// How often each form occurs in the all-words passages, by its key.
fn frequencies<'a>(
    passages: &[&Passage],
    forms: impl Iterator<Item = &'a Vec<u64>>,
) -> Result<FxHashMap<u64, usize>> {
    // Longer phrases do not come about by chance.
    const LONGEST: usize = 3;
    let mut frequencies: FxHashMap<_, _> = forms.map(|form| (form_key(form), 0)).collect();
    let mut text = Tokenised::default();
    for passage in passages.iter().filter(|passage| passage.is_all_words) {
        let keys = text.load(&passage.text)?;
        for key in (1..=LONGEST).flat_map(|len| keys.windows(len)).map(form_key) {
            frequencies.entry(key).and_modify(|uses| *uses += 1);
        }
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
    let frequencies = frequencies(passages, forms.keys())?;
    forms.retain(|form, &mut (_, marked)| {
        !form.is_empty() && frequencies[&form_key(form)] <= RARELY_MARKED * marked.max(1)
    });
    Ok(forms.into_iter().map(|(form, (meaning, _))| (form, meaning)).collect())
}
