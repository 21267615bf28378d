//! Induced models of version 1, which hold EM's expected counts and an aligner.

use bytemuck::{Pod, Zeroable};

use super::InducedModel;
use super::tag::Weighed;
use crate::container::{Array, Sections, require};
use crate::wsd::parallel::align::{KeptAligner, Workspace};
use crate::wsd::parallel::aligned::{AlignedPair, Sentence};
use crate::wsd::parallel::bitext::{Splitter, Splitting};
use crate::wsd::{Passage, Target, Translation};

/// Added to a word's count in each of its synsets, so that its synonyms can speak for it.
const SMOOTHING: f64 = 0.1;

/// One sense of one word, with the expected counts of its synset and of the word in that.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sense {
    synset: u32,
    synset_count: f32,
    word_count: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TranslationCount {
    /// The foreign word and the synset.
    key: [u32; 2],
    count: f32,
}

pub struct Version1 {
    senses: Array<Sense>,
    counts: Array<TranslationCount>,
    aligner: KeptAligner,
}

impl Version1 {
    pub fn open(sections: &Sections, all_senses: usize) -> Result<Self, String> {
        let (senses, counts) =
            (Array::new(sections, "senses")?, Array::new(sections, "foreign counts")?);
        require(senses.len() == all_senses, "its senses and their counts differ in number")?;
        Ok(Self { senses, counts, aligner: KeptAligner::open(sections)? })
    }

    /// The senses of each marked word that the model has.
    pub fn weigh(
        &self,
        model: &InducedModel,
        passage: &Passage,
        translation: &Translation,
        (splitter, work): (&mut Splitter, &mut Workspace),
    ) -> Vec<Option<Weighed>> {
        let [source, target] = [&passage.text, &translation.text]
            .map(|text| Sentence::new(text, Splitting::Tokens, splitter));
        let links = self.aligner.align([&source, &target], work);
        let pair = AlignedPair { line: 0, source, target, links: &links };
        let weigh = |target: &Target| {
            let senses = &self.senses[model.senses(&target.item)?.1];
            let foreign =
                pair.translation(&target.span, splitter).and_then(|it| model.foreign(it.word));
            // P(t) · P(e | t) · P(f | t), but for a factor that all senses share.
            let of_word = |sense: &Sense| f64::from(sense.word_count) + SMOOTHING;
            let of_pair = |sense: &Sense| {
                let find = |word| {
                    self.counts.binary_search_by_key(&[word, sense.synset], |it| it.key).ok()
                };
                let count = foreign.and_then(find).map_or(0.0, |at| self.counts[at].count);
                of_word(sense) * f64::from(count) / (f64::from(sense.synset_count) + SMOOTHING)
            };
            let is_translated = senses.iter().any(|sense| of_pair(sense) > 0.0);
            let weight = |sense| if is_translated { of_pair(sense) } else { of_word(sense) };
            Some(Weighed { weights: senses.iter().map(weight).collect(), is_translated })
        };
        passage.targets.iter().map(weigh).collect()
    }
}
