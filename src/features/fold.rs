//! The normal form of tokeniser 2, in which text that reads the same is the same.
//!
//! The build script shares this file, and makes the vector passes' tables from it.

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

pub const DOTLESS_I: char = 'ı';
pub const DOT_ABOVE: char = '\u{307}';
/// After a space it modifies nothing, and is all that is left of an emoji. So there it is kept.
pub const EMOJI_SELECTOR: char = '\u{FE0F}';
/// Everyday letters of Thai, Lao and Armenian, each after the two that NFKC splits it into. They are
/// joined again, which makes the same texts equal and lets most text be folded in place.
pub const REJOINED: [[char; 3]; 3] =
    [['\u{E4D}', '\u{E32}', '\u{E33}'], ['\u{ECD}', '\u{EB2}', '\u{EB3}'], ['ե', 'ւ', 'և']];

/// Unicode's NFKC_Casefold, with the four Turkish letters I, ı, İ and i as one.
///
/// Which small letter a capital I stands for depends on the language, which is not known here.
pub fn fold(text: &str) -> String {
    let invisible = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    // A byte-order mark is white space, since joined files leave one between two words.
    let mut is_after_space = true;
    let is_kept = |&c: &char| {
        let is_alone = std::mem::replace(&mut is_after_space, c.is_whitespace());
        !invisible.contains(c) || c == '\u{FEFF}' || c == EMOJI_SELECTOR && is_alone
    };
    let decomposer = DecomposingNormalizer::new_nfkd();
    let decomposed: String = decomposer.normalize_iter(text.chars().filter(is_kept)).collect();
    let mut folded = String::with_capacity(decomposed.len());
    for c in CaseMapper::new().fold_string(&decomposed).chars() {
        match c {
            DOTLESS_I => folded.push('i'),
            DOT_ABOVE if folded.ends_with('i') => {}
            c => folded.push(c),
        }
    }
    let mut joined = String::with_capacity(folded.len());
    for c in ComposingNormalizer::new_nfkc().normalize_iter(folded.chars()) {
        let letter = REJOINED.iter().find(|letter| letter[1] == c && joined.ends_with(letter[0]));
        if letter.is_some() {
            joined.pop();
        }
        joined.push(letter.map_or(c, |letter| letter[2]));
    }
    joined
}
