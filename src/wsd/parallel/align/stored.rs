//! The trained aligner that an induced model of version 1 holds, for the sentences that it tags.

use bytemuck::Pod;

use super::language::Language;
use super::pair_table::PairTable;
use super::sentence::{Evidence, Workspace};
use super::{Aligner, Link};
use crate::container::{Array, Sections};
use crate::wsd::parallel::aligned::Sentence;
use crate::wsd::parallel::bitext::{MAX_TOKENS, Vocabulary};

const SIDES: [&str; 2] = ["source", "target"];

/// An aligner with the words that it knows.
pub struct KeptAligner {
    aligner: Aligner,
    vocabularies: [Vocabulary; 2],
}

/// A section's text, which has an item on each line.
pub fn text_section<'a>(sections: &'a Sections, name: &str) -> Result<&'a str, String> {
    std::str::from_utf8(sections.get(name)?).map_err(|_| format!("section \"{name}\" is not text"))
}

fn copy<T: Pod>(sections: &Sections, name: &str) -> Result<Vec<T>, String> {
    Ok(Array::<T>::new(sections, name)?.to_vec())
}

impl KeptAligner {
    pub fn open(sections: &Sections) -> Result<Self, String> {
        let rows: Vec<_> = copy(sections, "pair rows")?;
        let [source, target] = SIDES.map(|name| -> Result<_, String> {
            let mut vocabulary = Vocabulary::default();
            for word in text_section(sections, &format!("{name} text"))?.lines() {
                vocabulary.add(word);
            }
            let language = Language {
                words: copy(sections, &format!("{name} words"))?,
                jumps: copy(sections, &format!("{name} jumps"))?,
                stems: copy::<u32>(sections, &format!("{name} stems"))?.pop().unwrap_or(0),
            };
            let is_whole = vocabulary.len() < language.words.len()
                && language.words.iter().all(|word| (word.class as usize) < language.jumps.len());
            is_whole.then_some((language, vocabulary)).ok_or(format!("it lacks {name} words"))
        });
        let (source, target) = (source?, target?);
        if rows.len() != source.0.words.len() {
            return Err("it lacks rows of pairs".into());
        }
        let pairs = PairTable { buckets: copy(sections, "pairs")? };
        let aligner = Aligner { languages: [source.0, target.0], rows, pairs };
        Ok(Self { aligner, vocabularies: [source.1, target.1] })
    }

    /// The likely links of a sentence pair. There are none if a sentence is empty or too long.
    pub fn align(&self, pair: [&Sentence; 2], work: &mut Workspace) -> Vec<Link> {
        if pair.iter().any(|sentence| !(1..=MAX_TOKENS).contains(&sentence.spans.len())) {
            return Vec::new();
        }
        let [source, target] = [0, 1].map(|side| -> Vec<u32> {
            let unknown = self.aligner.languages[side].words.len() as u32 - 1;
            let number = |token| self.vocabularies[side].find(token).unwrap_or(unknown);
            pair[side].tokens().map(number).collect()
        });
        work.align(&self.aligner, [&source, &target], &[], Evidence::WordsAndOrder, None);
        work.links.iter().copied().filter(Link::is_likely).collect()
    }
}
