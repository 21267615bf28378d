//! The normal form of tokeniser 2, in which text that reads the same is the same.
//!
//! The build script shares this file, and makes the vector passes' tables from it.

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

pub const DOTLESS_I: char = 'ı';
pub const DOT_ABOVE: char = '\u{307}';

/// Unicode's NFKC_Casefold, with the four Turkish letters I, ı, İ and i as one.
///
/// Which small letter a capital I stands for depends on the language, which is not known here.
pub fn fold(text: &str) -> String {
    let invisible = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    // A byte-order mark is white space, since joined files leave one between two words.
    let is_kept = |&c: &char| !invisible.contains(c) || c == '\u{FEFF}';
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
    ComposingNormalizer::new_nfkc().normalize(&folded).into_owned()
}
