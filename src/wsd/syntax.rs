//! What a tagger or a parser says of a word, and the chunks that follow from a parse.

use std::ops::Range;

use twox_hash::XxHash3_64;

use crate::features::normalise;

/// A part of speech, coarse enough that Universal Dependencies, the Penn Treebank and the
/// all-words corpora agree on it. Stored models know each by its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    Unknown,
    Noun,
    Verb,
    Adjective,
    Adverb,
    Pronoun,
    Determiner,
    Adposition,
    Number,
    Conjunction,
    Particle,
    Punctuation,
    Other,
}

impl Part {
    pub fn of(tag: &str) -> Self {
        match &tag.to_ascii_uppercase()[..] {
            "" | "_" => Self::Unknown,
            "NOUN" | "PROPN" | "N" | "NN" | "NNS" | "NNP" | "NNPS" => Self::Noun,
            "VERB" | "AUX" | "V" | "MD" => Self::Verb,
            "VB" | "VBD" | "VBG" | "VBN" | "VBP" | "VBZ" => Self::Verb,
            "ADJ" | "A" | "J" | "JJ" | "JJR" | "JJS" => Self::Adjective,
            "ADV" | "R" | "RB" | "RBR" | "RBS" | "WRB" => Self::Adverb,
            "PRON" | "PRP" | "PRP$" | "WP" | "WP$" => Self::Pronoun,
            "DET" | "DT" | "PDT" | "WDT" | "EX" => Self::Determiner,
            "ADP" | "SCONJ" | "IN" => Self::Adposition,
            "NUM" | "CD" => Self::Number,
            "CONJ" | "CCONJ" | "CC" => Self::Conjunction,
            "PRT" | "PART" | "TO" | "POS" | "RP" => Self::Particle,
            "PUNCT" | "." => Self::Punctuation,
            _ => Self::Other,
        }
    }

    /// How it ends the name of an item, if it is one of the open classes.
    pub fn suffix(self) -> Option<&'static str> {
        match self {
            Self::Noun => Some(".n"),
            Self::Verb => Some(".v"),
            Self::Adjective => Some(".a"),
            Self::Adverb => Some(".r"),
            _ => None,
        }
    }

    /// The item of a lemma with this part of speech, as in `bank.n`.
    pub fn item(self, lemma: &str) -> String {
        normalise(lemma).replace(' ', "_") + self.suffix().unwrap_or("")
    }

    fn phrase(self) -> &'static str {
        match self {
            Self::Noun | Self::Pronoun | Self::Number | Self::Determiner => "NP",
            Self::Verb => "VP",
            Self::Adjective => "ADJP",
            Self::Adverb => "ADVP",
            Self::Adposition => "PP",
            _ => "O",
        }
    }
}

/// An item's name without its part of speech: `bank` for `bank.n` and `bank-n`.
pub fn lemma_of(item: &str) -> &str {
    match item.as_bytes() {
        [_, .., b'.' | b'-', b'n' | b'v' | b'a' | b'r' | b'j'] => &item[..item.len() - 2],
        _ => item,
    }
}

/// The key of a lemma, a tag or a relation. It is 0 for one that is not given.
pub fn name_key(name: &str) -> u64 {
    match name {
        "" | "_" => 0,
        _ if name.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            XxHash3_64::oneshot(name.as_bytes())
        }
        _ => XxHash3_64::oneshot(normalise(name).as_bytes()),
    }
}

/// One word of a passage. Names are held as their `name_key`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub span: Range<usize>,
    pub lemma: u64,
    pub part: Part,
    /// A finer part of speech.
    pub tag: u64,
    pub chunk: u64,
    /// The word of the passage that it depends on.
    pub head: Option<usize>,
    pub relation: u64,
}

/// The words that a span of the text touches.
pub fn words_within(words: &[Word], span: &Range<usize>) -> Range<usize> {
    let first = words.partition_point(|word| word.span.end <= span.start);
    first..words.partition_point(|word| word.span.start < span.end).max(first)
}

/// Whether a word with this relation is in its head's chunk. The names are those of Universal
/// Dependencies and of spaCy's English models.
fn joins_head(relation: &str, head: Part, is_before: bool) -> bool {
    match relation.split(':').next().unwrap_or("") {
        "flat" | "fixed" | "goeswith" => true,
        "det" | "predet" | "amod" | "nummod" | "quantmod" | "poss" | "clf" => true,
        "compound" | "aux" | "auxpass" | "neg" => is_before,
        "nmod" => is_before && head == Part::Noun,
        "advmod" => is_before && matches!(head, Part::Adjective | Part::Adverb),
        _ => false,
    }
}

/// Each word's chunk, such as `B-NP`, in a parsed sentence. A chunk is a word with the determiners,
/// modifiers and auxiliaries that stand next to it.
pub fn chunks(words: &[Word], relations: &[&str]) -> Vec<String> {
    // Deeper chains do not occur in text, and a parse may have a cycle.
    const DEEPEST: usize = 8;
    let above = |&at: &usize| {
        words[at].head.filter(|&head| joins_head(relations[at], words[head].part, at < head))
    };
    let mut last_top = None;
    let chunk = |at: usize| {
        let top = std::iter::successors(Some(at), above).take(DEEPEST).last().unwrap_or(at);
        match (words[top].part.phrase(), last_top.replace(top) == Some(top)) {
            ("O", _) => "O".into(),
            (phrase, true) => format!("I-{phrase}"),
            (phrase, false) => format!("B-{phrase}"),
        }
    };
    (0..words.len()).map(chunk).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_follow_from_a_parse() {
        let sentence = [
            ("DET", Some(3), "det"),
            ("ADV", Some(2), "advmod"),
            ("ADJ", Some(3), "amod"),
            ("NOUN", Some(5), "nsubj"),
            ("AUX", Some(5), "aux"),
            ("VERB", None, "root"),
            ("ADP", Some(7), "case"),
            ("PROPN", Some(5), "obl"),
            ("NOUN", Some(5), "obl:tmod"),
            ("PUNCT", Some(5), "punct"),
        ];
        let words =
            sentence.map(|(tag, head, _)| Word { part: Part::of(tag), head, ..Word::default() });
        assert_eq!(
            chunks(&words, &sentence.map(|word| word.2)).join(" "),
            "B-NP I-NP I-NP I-NP B-VP I-VP B-PP B-NP B-NP O"
        );
    }
}
