//! WordNet's first senses, which answer for the words that training never saw.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::corpus::{Corpus, Place};
use super::read::Source;
use super::syntax::Part;
use crate::{Input, Result, RunOptions};

const INDEX: &str = "index.sense";

/// The part of speech of what follows the `%` in a sense key.
pub(crate) fn part_of_lexsn(lexsn: &str) -> Option<Part> {
    Some(match lexsn.split_once(':')?.0 {
        "1" => Part::Noun,
        "2" => Part::Verb,
        "3" | "5" => Part::Adjective,
        "4" => Part::Adverb,
        _ => return None,
    })
}

/// A line of `index.sense`.
pub(crate) struct SenseLine<'a> {
    pub item: String,
    pub key: &'a str,
    pub synset_offset: u32,
    /// Its place among the item's senses, from 1.
    pub rank: u32,
    /// How often it occurs in the tagged corpora.
    pub tagged: u32,
}

impl<'a> SenseLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split_ascii_whitespace();
        let key = fields.next()?;
        let (lemma, lexsn) = key.split_once('%')?;
        let mut number = || fields.next()?.parse().ok();
        let (synset_offset, rank, tagged) = (number()?, number()?, number()?);
        Some(Self { item: part_of_lexsn(lexsn)?.item(lemma), key, synset_offset, rank, tagged })
    }
}

/// Reads `index.sense` in WordNet's folder.
pub(crate) fn for_each_sense(folder: &Path, mut each: impl FnMut(SenseLine)) -> Result<()> {
    let index = Source::open(&Input::Path(folder.join(INDEX)), &RunOptions::default())?;
    let (text, file) = index.text()?;
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let expected = "a sense key and three numbers were expected";
        each(SenseLine::parse(text).ok_or_else(|| Place { line, ..file.clone() }.error(expected))?);
    }
    Ok(())
}

/// WordNet's sense keys.
#[derive(Default)]
pub struct FirstSenses {
    /// By item: its first sense, and its number of senses.
    pub(crate) of_item: FxHashMap<String, (String, u32)>,
    keys: FxHashSet<String>,
}

impl FirstSenses {
    /// Those of the installed WordNet, if this is an all-words corpus of its sense keys. It is
    /// looked for in `$WNSEARCHDIR`, `$WNHOME/dict` or, with neither set, `/usr/share/wordnet`.
    pub fn installed_for(corpus: &Corpus) -> Result<Option<Self>> {
        let named = |name| std::env::var_os(name).map(PathBuf::from);
        let home = || named("WNHOME").map(|home| home.join("dict"));
        let folder = named("WNSEARCHDIR").or_else(home).unwrap_or("/usr/share/wordnet".into());
        let senses = || corpus.targets().flat_map(|(_, target)| &target.senses);
        let is_all_words = corpus.passages.iter().all(|passage| passage.is_all_words);
        if !(is_all_words
            && senses().any(|it| it.contains('%'))
            && crate::storage::is_file(&folder.join(INDEX)))
        {
            return Ok(None);
        }
        // Corpora keep a few keys of earlier versions.
        let wordnet = Self::read(&folder)?;
        let known = senses().filter(|sense| wordnet.keys.contains(*sense)).count();
        Ok((10 * known >= 9 * senses().count()).then_some(wordnet))
    }

    /// Reads `index.sense` in WordNet's folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut senses = Self::default();
        for_each_sense(folder, |SenseLine { item, key, rank, .. }| {
            let (first, count) = senses.of_item.entry(item).or_default();
            if rank == 1 || first.is_empty() {
                *first = key.into();
            }
            *count += 1;
            senses.keys.insert(key.into());
        })?;
        Ok(senses)
    }
}
