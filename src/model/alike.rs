//! Labels that differ as if by mistake.

use unicode_normalization::UnicodeNormalization;

use super::Model;

/// What is left of a label without its letter case, its width, invisible characters, the kind of its
/// spaces, and the quotes or full stop around it. `C++` and `-1` keep their signs.
fn skeleton(label: &str) -> String {
    let is_visible =
        |c: &char| !matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
    let plain = label.nfkc().filter(is_visible).collect::<String>().to_lowercase();
    let quotes = ['"', '\'', '‘', '’', '“', '”'];
    let bare = plain.trim_matches(quotes).trim_end_matches(['.', ',', ';', ':', '!', '。', '、']);
    if bare.is_empty() { plain } else { bare.split_whitespace().collect::<Vec<_>>().join(" ") }
}

impl Model {
    /// Two of its labels that differ only in letter case, Unicode spelling or stray punctuation.
    pub fn alike_labels(&self) -> Option<[&str; 2]> {
        let mut seen = rustc_hash::FxHashMap::default();
        let mut names = self.labels().iter().map(|label| &label.name[..]);
        names.find_map(|name| Some([seen.insert(skeleton(name), name)?, name]))
    }
}
