//! A score as the sum of what each word and word n-gram adds, and the words that say most.

use rustc_hash::FxHashMap;

use super::cache::{IS_END, IS_LABEL};
use super::hidden::blocks;
use super::tokens::END;
use super::{Buffers, FastText, hash};
use crate::model::engine::{Predictions, Term, Terms};
use crate::vector::simd::SimdLevel;

/// The terms so far, with those of equal names added together.
#[derive(Default)]
struct Named {
    places: FxHashMap<Vec<u8>, usize>,
    terms: Vec<Term>,
    names: Vec<String>,
}

impl Named {
    fn add(&mut self, name: &[u8], value: f64) {
        if let Some(&place) = self.places.get(name) {
            return self.terms[place].value += value;
        }
        self.places.insert(name.to_vec(), self.terms.len());
        self.terms.push(Term { value, group: 0, position: self.terms.len() as u32 });
        self.names.push(String::from_utf8_lossy(name).into());
    }
}

impl FastText {
    /// A word's term covers its character n-grams. The token that ends every text is the bias.
    pub(super) fn terms(
        &self,
        simd: SimdLevel,
        text: &[u8],
        class: usize,
        buffers: &mut Buffers,
    ) -> Terms {
        buffers.hidden.add_up(simd, self, (text, &[text.len() as u32]), 0..1);
        let share = f64::from(self.step) / buffers.hidden.counts[0].max(1) as f64;
        let outputs = self.outputs(simd, &mut buffers.hidden, &mut buffers.products);
        let (mut bias, mut direction) = self.loss.linear_form(outputs, self.labels, class);
        if let Some(matrix) = self.output_matrix() {
            let along = |column| {
                let weights = (0..).map(|output| f64::from(matrix.weight(output, column)));
                direction.iter().zip(weights).map(|(factor, weight)| factor * weight).sum()
            };
            direction = (0..matrix.dim).map(along).collect();
        }
        let mut vector = vec![0.0; self.width];
        let mut value = |table: super::rows::Table, row: u32| {
            vector.fill(0.0);
            table.add(&[row], 0..1, &mut vector);
            share * direction.iter().zip(&vector).map(|(a, &b)| a * f64::from(b)).sum::<f64>()
        };

        let (hidden, mut named) = (&mut buffers.hidden, Named::default());
        let (mut recent, mut rows, mut name) = (Vec::<(&[u8], u32)>::new(), Vec::new(), Vec::new());
        let mut blocks = blocks(text).peekable();
        while let Some(block) = blocks.next() {
            hidden.resolve(simd, self, block);
            let count = hidden.tokens.keys().len() - usize::from(blocks.peek().is_some());
            for (at, &slot) in hidden.cache.slots[..count].iter().enumerate() {
                let facts = hidden.cache.facts[slot as usize];
                let token = block.get(hidden.tokens.span(at)).unwrap_or(END);
                match facts.rows {
                    IS_LABEL => continue,
                    IS_END => bias += value(hidden.cache.sums(), slot),
                    0 => {}
                    _ => named.add(token, value(hidden.cache.sums(), slot)),
                }
                recent.push((token, facts.hash));
                recent.drain(..recent.len().saturating_sub(self.settings.word_ngrams));
                for ngram in (2..=recent.len()).map(|len| &recent[recent.len() - len..]) {
                    let hash = ngram.iter().fold(0, |hash, &(_, token)| hash::extend(hash, token));
                    self.buckets.push_rows(&[hash], &mut rows);
                    if let Some(row) = rows.pop() {
                        name.clear();
                        ngram.iter().for_each(|(token, _)| name.extend([b" ", *token].concat()));
                        named.add(&name[1..], value(self.rows.table(), row));
                    }
                }
                if facts.rows == IS_END {
                    return Terms { bias, terms: named.terms, names: named.names };
                }
            }
        }
        unreachable!("the last block has the token that ends every text")
    }

    /// For each label, the common words that get it by the widest margin when classified alone.
    pub(super) fn strongest_words(&self, most: usize) -> Vec<Vec<String>> {
        let mut strongest = vec![Vec::new(); self.labels];
        let (mut buffers, mut out) = (Buffers::default(), Predictions::default());
        let words: Vec<&[u8]> = self.names.split_inclusive(|&byte| byte == b'\n').collect();
        for words in words.chunks(64) {
            let ends = crate::vector::slices::bounds(0, words.iter().map(|word| word.len()));
            let ends: Vec<u32> = ends[1..].iter().map(|&end| end as u32).collect();
            out.start(words.len());
            let simd = SimdLevel::current();
            self.predict(simd, (&words.concat(), &ends), 0..words.len(), &mut buffers, &mut out);
            for ((word, logits), &best) in
                words.iter().zip(out.logits.chunks(out.width)).zip(&out.best)
            {
                let others = logits.iter().zip(0..).filter(|&(_, class)| class != best);
                let second = others.fold(f32::MIN, |second, (&logit, _)| second.max(logit));
                strongest[best as usize]
                    .push((logits[best as usize] - second, word.trim_ascii_end()));
            }
        }
        let best = |mut words: Vec<(f32, &[u8])>| {
            words.sort_by(|a, b| b.0.total_cmp(&a.0));
            words.iter().take(most).map(|(_, word)| String::from_utf8_lossy(word).into()).collect()
        };
        strongest.into_iter().map(best).collect()
    }
}
