//! Builds the tokeniser's Unicode tables, so that a process starts without computing them.

use std::{env, fs, iter, path::PathBuf};

use icu_properties::CodePointSetData;
use icu_properties::props::ChangesWhenNfkcCasefolded;
use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_normalization::{IsNormalized, is_nfc_quick};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};

#[path = "src/features/class.rs"]
mod class;
#[path = "src/features/fold.rs"]
mod fold;
#[path = "src/record/space.rs"]
mod space;

fn quick_check(c: char) -> IsNormalized {
    is_nfc_quick(iter::once(c))
}

/// The character that stands for `c` when it can be swapped in without moving any other byte.
fn lower_in_place(c: char) -> Option<char> {
    let mut lower = c.to_lowercase();
    let first = lower.next()?;
    // A capital sigma's lower case depends on its neighbours.
    let simple = lower.next().is_none() && c != 'Σ' && first.len_utf8() == c.len_utf8();
    (simple && first != c && quick_check(first) == IsNormalized::Yes).then_some(first)
}

fn flags(c: char) -> u8 {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    use Script::{Han, Hiragana, Katakana, Khmer, Lao, Myanmar, Thai};

    let category = c.general_category_group();
    let selector = matches!(c as u32, 0x180B..=0x180D | 0x180F | 0xFE00..=0xFE0F);
    let mark = category == Mark && !selector;
    let unspaced = matches!(c.script(), Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar);
    let changes = !c.to_lowercase().eq([c]) || quick_check(c) == IsNormalized::No;
    [
        (class::WORD, (mark || matches!(category, Letter | Number)) && !unspaced),
        (class::UNSPACED, unspaced),
        (class::MARK, mark),
        (class::SPACE, space::is_space(c)),
        (class::CHANGES, changes),
        (class::NONSTARTER, canonical_combining_class(c) != 0),
        (class::JOINS_PREVIOUS, quick_check(c) == IsNormalized::Maybe),
    ]
    .iter()
    .filter(|(_, holds)| *holds)
    .fold(0, |all, (flag, _)| all | flag)
}

fn characters() -> impl Iterator<Item = char> {
    (0..class::TABLE_LEN as u32).filter_map(char::from_u32)
}

/// The flags of `new`, if it can take the place of `c` with no regard to the text before it: as
/// another character of the same length, or as no more bytes of a word or of ASCII punctuation.
fn flags_of_replacement(c: char, new: &str, classes: &[u8]) -> Option<u8> {
    const DEPENDENT: u8 = class::MARK | class::NONSTARTER | class::JOINS_PREVIOUS | class::SPACE;
    let flags = |c: char| classes.get(c as usize).copied().unwrap_or(0);
    let is_word = |c: char| flags(c) & class::WORD != 0 || c == '_';
    if new.len() > c.len_utf8() || new.chars().chain([c]).any(|c| flags(c) & DEPENDENT != 0) {
        return None;
    }
    match new.chars().next() {
        Some(only) if only.len_utf8() == c.len_utf8() => Some(flags(only)),
        _ if new.chars().all(is_word) => Some(class::WORD),
        // A slash takes the plain route, which is done before URLs are looked for.
        _ => new.chars().all(|c| c.is_ascii() && !is_word(c) && c != '/').then_some(0),
    }
}

/// Tokeniser 2's flags, and for the first 65,536 characters what replaces them in place: up to
/// three bytes, and one more than their number.
fn folding_tables(classes: &[u8]) -> (Vec<u8>, Vec<[u8; 4]>) {
    let mut classes = classes.to_vec();
    for [first, second, _] in fold::REJOINED {
        classes[first as usize] |= class::JOINS_NEXT;
        classes[second as usize] |= class::JOINS_PREVIOUS;
    }
    let mut flags: Vec<u8> = classes.iter().map(|flags| flags & !class::CHANGES).collect();
    let mut replacements = vec![[0; 4]; 1 << 16];
    let listed = CodePointSetData::new::<ChangesWhenNfkcCasefolded>();
    let may_change = |&c: &char| listed.contains(c) || c == fold::DOTLESS_I;
    for c in characters().filter(may_change) {
        let new = fold::fold(c.encode_utf8(&mut [0; 4]));
        if new.chars().eq([c]) {
            continue;
        }
        if let Some(entry) = replacements.get_mut(c as usize)
            && let Some(new_flags) = flags_of_replacement(c, &new, &classes)
        {
            entry[..new.len()].copy_from_slice(new.as_bytes());
            (entry[3], flags[c as usize]) = (new.len() as u8 + 1, new_flags);
        }
        flags[c as usize] |= class::CHANGES;
    }
    // What becomes of these depends on what they follow.
    flags[fold::DOT_ABOVE as usize] |= class::CHANGES;
    flags[fold::EMOJI_SELECTOR as usize] |= class::CHANGES;
    (flags, replacements)
}

fn main() {
    let mut classes = vec![0u8; class::TABLE_LEN];
    for c in characters() {
        classes[c as usize] |= flags(c);
        let mut parts = Vec::new();
        decompose_canonical(c, |part| parts.push(part));
        if parts.len() > 1 && quick_check(c) != IsNormalized::No {
            classes[c as usize] |= class::JOINS_NEXT;
            classes[parts[0] as usize] |= class::JOINS_NEXT;
        }
    }
    let (folding_classes, replacements) = folding_tables(&classes);
    let mut lower = vec![[0u8; 2]; 1 << 16];
    for c in characters().take_while(|&c| (c as u32) < 1 << 16) {
        if let Some(small) = lower_in_place(c) {
            lower[c as usize] = (small as u16).to_le_bytes();
            classes[c as usize] |= classes[small as usize] & class::JOINS_NEXT;
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for (name, table) in [
        ("classes.bin", &classes[..]),
        ("lower.bin", lower.as_flattened()),
        ("folding_classes.bin", &folding_classes),
        ("replacements.bin", replacements.as_flattened()),
    ] {
        fs::write(out.join(name), table).expect("the build folder is writable");
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/features/class.rs");
    println!("cargo::rerun-if-changed=src/features/fold.rs");
    println!("cargo::rerun-if-changed=src/record/space.rs");
}
