//! The features that a tagger or a parser makes possible.

use super::context::{Template, x};
use super::options::FeatureSet;
use super::syntax::{Part, Word};
use crate::features::hash::scramble;

/// How far the nearest word of each open class is looked for.
const NEAREST: usize = 6;

fn part(word: &Word) -> u64 {
    scramble(word.part as u64, 0)
}

/// Lemmas, parts of speech and chunks within three words.
pub fn tags(words: &[Word], at: usize, set: FeatureSet, out: &mut Vec<u64>) {
    let word = |place: isize| words.get(at.checked_add_signed(place)?);
    let tag = |word: &Word| if word.tag == 0 { part(word) } else { word.tag };
    for (place, word) in (-3..=3).filter_map(|place| Some((place, word(place)?))) {
        if x(21) && place.abs() == 3 {
            continue;
        }
        if !x(22) {
            out.push(Template::Lemma.key(place, [word.lemma]));
        }
        out.push(Template::Tag.key(place, [tag(word)]));
        if !x(23) {
            out.extend((word.chunk != 0).then(|| Template::Chunk.key(place, [word.chunk])));
        }
    }
    if set != FeatureSet::Default {
        return;
    }
    if !x(24) {
        for (index, places) in (0..).zip([[-2, -1], [-1, 1], [1, 2]]) {
            out.push(Template::Parts.key(index, places.map(|place| word(place).map_or(0, part))));
        }
    }
    if x(25) {
        out.push(Template::Parts.key(5, [word(1).map_or(0, |w| w.lemma), word(2).map_or(0, part)]));
        out.push(
            Template::Parts.key(6, [word(-1).map_or(0, |w| w.lemma), word(-2).map_or(0, part)]),
        );
        out.push(Template::Parts.key(7, [word(0).map_or(0, tag), word(1).map_or(0, part)]));
        out.push(Template::Parts.key(8, [word(0).map_or(0, tag), word(-1).map_or(0, part)]));
    }
    if !x(26) {
        for side in [-1, 1] {
            for wanted in [Part::Noun, Part::Verb, Part::Adjective] {
                let mut nearby = (1..=NEAREST as isize).map_while(|step| word(side * step));
                let nearest = nearby.find(|word| word.part == wanted);
                out.extend(
                    nearest.map(|word| Template::Nearest.key(side, [part(word), word.lemma])),
                );
            }
        }
    }
}

/// The words that a word governs and is governed by, with their relations.
pub fn relations(words: &[Word], at: usize, set: FeatureSet, out: &mut Vec<u64>) {
    let dependents = |head: usize| {
        words
            .iter()
            .enumerate()
            .filter(move |(_, word)| word.head == Some(head) && word.part != Part::Punctuation)
    };
    let (word, governor) = (&words[at], words[at].head.map(|head| (head, &words[head])));
    out.extend(dependents(at).map(|(_, it)| Template::Dependent.key(0, [it.relation, it.lemma])));
    out.extend(governor.map(|(_, it)| Template::Governor.key(0, [word.relation, it.lemma])));
    if set != FeatureSet::Default || word.relation == 0 {
        return;
    }
    out.push(Template::Governor.key(1, [word.relation]));
    if !x(27) {
        let frame = dependents(at).filter(|&(index, _)| index > at).map(|(_, it)| it.relation);
        out.push(Template::Frame.key(0, frame));
    }
    for (index, dependent) in dependents(at) {
        if !x(28) {
            out.push(Template::Dependent.key(1, [dependent.relation]));
        }
        if !x(29) {
            out.push(Template::Dependent.key(2, [dependent.relation, dependent.tag]));
        }
        if !x(30) {
            out.push(Template::Dependent.key(3, [dependent.lemma]));
        }
        // One of a preposition and its object hangs from the other, whichever the scheme.
        for (_, below) in dependents(index) {
            if x(31) {
                out.push(Template::Grandchild.key(1, [dependent.relation, below.lemma]));
            } else if !x(32)
                && (dependent.part == Part::Adposition || below.part == Part::Adposition)
            {
                out.push(Template::Grandchild.key(0, [below.lemma]));
            }
        }
    }
    if let Some((index, governor)) = governor {
        if !x(30) {
            out.push(Template::Dependent.key(3, [governor.lemma]));
        }
        if !x(33) && governor.part == Part::Adposition {
            out.extend(governor.head.map(|it| Template::Grandparent.key(0, [words[it].lemma])));
        }
        if x(34) {
            out.extend(
                dependents(index)
                    .filter(|it| it.0 != at)
                    .map(|(_, it)| Template::Sibling.key(0, [it.relation, it.lemma])),
            );
        }
    }
}
