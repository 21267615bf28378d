//! Builds the tokeniser's Unicode tables, so that a process starts without computing them.

use std::{env, fs, iter, path::PathBuf};

use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_normalization::{IsNormalized, is_nfc_quick};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};

#[path = "src/features/class.rs"]
mod class;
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

fn main() {
    let characters = || (0..class::TABLE_LEN as u32).filter_map(char::from_u32);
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
    let mut lower = vec![[0u8; 2]; 1 << 16];
    for c in characters().take_while(|&c| (c as u32) < 1 << 16) {
        if let Some(small) = lower_in_place(c) {
            lower[c as usize] = (small as u16).to_le_bytes();
            classes[c as usize] |= classes[small as usize] & class::JOINS_NEXT;
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("classes.bin"), classes).expect("the build folder is writable");
    fs::write(out.join("lower.bin"), lower.as_flattened()).expect("the build folder is writable");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/features/class.rs");
    println!("cargo::rerun-if-changed=src/record/space.rs");
}
