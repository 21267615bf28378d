//! The features that a tagger or a parser makes possible.

use super::context::Template;
use super::options::FeatureSet;
use super::syntax::{Part, Word};
use crate::features::hash::scramble;

/// How far the nearest word of each open class is looked for.
const NEAREST: isize = 6;

fn part(word: &Word) -> u64 {
    scramble(word.part as u64, 0)
}

/// The finest part of speech that is given.
fn tag(word: &Word) -> u64 {
    if word.tag == 0 { part(word) } else { word.tag }
}

/// Lemmas, parts of speech and chunks within three words.
pub fn tags(words: &[Word], at: usize, set: FeatureSet, out: &mut Vec<u64>) {
    let word = |place: isize| words.get(at.checked_add_signed(place)?);
    for (place, word) in (-3..=3).filter_map(|place| Some((place, word(place)?))) {
        out.extend([
            Template::Lemma.key(place, [word.lemma]),
            Template::Tag.key(place, [tag(word)]),
        ]);
        out.extend((word.chunk != 0).then(|| Template::Chunk.key(place, [word.chunk])));
    }
    if set != FeatureSet::Default {
        return;
    }
    for side in [-1, 1] {
        let (next, beyond) = (word(side), word(2 * side).map_or(0, part));
        out.push(Template::Pair.key(side, [tag(&words[at]), next.map_or(0, part)]));
        out.push(Template::Pair.key(2 * side, [next.map_or(0, |next| next.lemma), beyond]));
        for wanted in [Part::Noun, Part::Verb, Part::Adjective] {
            let mut nearby = (1..=NEAREST).map_while(|step| word(side * step));
            let nearest = nearby.find(|word| word.part == wanted);
            out.extend(nearest.map(|word| Template::Nearest.key(side, [part(word), word.lemma])));
        }
    }
}

/// The words that a word governs and is governed by, with their relations.
pub fn relations(words: &[Word], at: usize, set: FeatureSet, out: &mut Vec<u64>) {
    let dependents = |head: usize| {
        let depends = move |word: &Word| word.head == Some(head) && word.part != Part::Punctuation;
        words.iter().enumerate().filter(move |(_, word)| depends(word))
    };
    let (word, governor) = (&words[at], words[at].head.map(|head| &words[head]));
    out.extend(dependents(at).map(|(_, it)| Template::Dependent.key(0, [it.relation, it.lemma])));
    out.extend(governor.map(|it| Template::Governor.key(0, [word.relation, it.lemma])));
    if set != FeatureSet::Default || word.relation == 0 {
        return;
    }
    out.push(Template::Governor.key(1, [word.relation]));
    let after = dependents(at).filter(|&(index, _)| index > at);
    out.push(Template::Frame.key(0, after.map(|(_, it)| it.relation)));
    for (index, dependent) in dependents(at) {
        out.push(Template::Dependent.key(1, [dependent.relation, tag(dependent)]));
        out.push(Template::Linked.key(0, [dependent.lemma]));
        // One of a preposition and its object hangs from the other, whichever the scheme.
        let below = dependents(index).map(|(_, it)| [dependent.relation, it.lemma]);
        out.extend(below.map(|values| Template::Grandchild.key(0, values)));
    }
    if let Some(governor) = governor {
        out.push(Template::Linked.key(0, [governor.lemma]));
        let above = governor.head.filter(|_| governor.part == Part::Adposition);
        out.extend(above.map(|it| Template::Grandparent.key(0, [words[it].lemma])));
    }
}
