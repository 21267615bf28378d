//! Sentence pairs with their tokens and links, and the translation that those give a word.

use std::ops::Range;

use rayon::prelude::*;

use super::align::{Link, Links};
use super::bitext::{Bitext, Note, Splitter, Splitting};
use crate::Result;

/// A sentence, cut into the tokens that links count.
pub struct Sentence<'a> {
    pub text: &'a str,
    pub spans: Vec<Range<usize>>,
    /// One for each token, if the sentence came from CoNLL-U.
    pub notes: Vec<Note<'a>>,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str, splitting: Splitting, splitter: &mut Splitter) -> Self {
        Self { text, spans: splitter.split(text, splitting).to_vec(), notes: Vec::new() }
    }

    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    /// The tokens that share bytes with `span`.
    fn tokens_in(&self, span: &Range<usize>) -> Range<usize> {
        self.spans.partition_point(|token| token.end <= span.start)
            ..self.spans.partition_point(|token| token.start < span.end)
    }
}

pub struct AlignedPair<'a> {
    /// From 1.
    pub line: u64,
    pub source: Sentence<'a>,
    pub target: Sentence<'a>,
    pub links: &'a [Link],
}

/// The word that translates some bytes of the source.
pub struct Translated<'a> {
    pub word: &'a str,
    pub lemma: Option<&'a str>,
}

impl<'a> AlignedPair<'a> {
    /// The likeliest of the words that are linked to `span`. Between equals it takes the longest,
    /// so that an article does not stand for its noun.
    pub fn translation(
        &self,
        span: &Range<usize>,
        splitter: &mut Splitter,
    ) -> Option<Translated<'a>> {
        let (sources, Sentence { text, spans, notes }) =
            (self.source.tokens_in(span), &self.target);
        let links = || self.links.iter().filter(|link| sources.contains(&link.source.into()));
        let span_of = |link: &Link| spans[usize::from(link.target)].clone();
        let words = links().filter(|link| text[span_of(link)].contains(char::is_alphabetic));
        let best = words.max_by_key(|link| (link.weight, span_of(link).len()))?;

        // A word of an unspaced script, or one with hyphens, is several tokens that touch.
        let mut whole = span_of(best);
        while let Some(more) =
            links().map(span_of).find(|more| more.end == whole.start || more.start == whole.end)
        {
            whole = whole.start.min(more.start)..whole.end.max(more.end);
        }
        let lemma = notes.get(usize::from(best.target)).map(|note| note.lemma);
        let word = longest_word(&text[whole], splitter)?;
        Some(Translated { word, lemma: lemma.filter(|lemma| !lemma.is_empty()) })
    }
}

/// `exécution` for `(l'exécution),`
pub fn longest_word<'a>(text: &'a str, splitter: &mut Splitter) -> Option<&'a str> {
    if text.chars().all(char::is_alphabetic) {
        return Some(text);
    }
    let is_inner = |span: &Range<usize>| {
        text[span.clone()].starts_with(|c: char| c.is_alphanumeric() || c == '-')
    };
    let runs = splitter.split(text, Splitting::Tokens).split(|span| !is_inner(span));
    let words =
        runs.filter_map(|run| Some(text[run.first()?.start..run.last()?.end].trim_matches('-')));
    words.filter(|word| word.contains(char::is_alphabetic)).max_by_key(|word| word.len())
}

/// What `find` makes of each pair that has links, in order. Blocks are worked on in parallel.
pub fn find_in_pairs<T: Send>(
    bitext: &Bitext,
    links: &Links,
    find: impl Fn(&AlignedPair, &mut Splitter, &mut Vec<T>) + Sync,
    mut take: impl FnMut(Vec<T>),
) -> Result<()> {
    let in_block = |splitter: &mut Splitter, block| -> Result<Vec<T>> {
        let (text, notes, likely) =
            (bitext.text(block)?, bitext.notes(block)?, links.block(block)?);
        let mut found = Vec::new();
        let pairs = (text.first + 1..).zip(text.texts().zip(notes.texts())).zip(likely.iter());
        for ((line, (text, notes)), likely) in pairs.filter(|(_, likely)| !likely.is_empty()) {
            let [source, target] = [0, 1].map(|side| Sentence {
                notes: Note::parse(notes[side]),
                ..Sentence::new(text[side], links.splitting[side], splitter)
            });
            find(&AlignedPair { line, source, target, links: likely }, splitter, &mut found);
        }
        Ok(found)
    };
    // A few blocks at a time, so that what is found need not be held for the whole text.
    let step = 8 * rayon::current_num_threads();
    for start in (0..bitext.blocks()).step_by(step) {
        let blocks = (start..bitext.blocks().min(start + step)).into_par_iter();
        let found: Result<Vec<_>> = blocks.map_init(Splitter::default, in_block).collect();
        found?.into_iter().for_each(&mut take);
    }
    Ok(())
}
