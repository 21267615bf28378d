//! WordNet's senses, and its rules for a noun's lemma.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::wsd::parallel::lines::Lines;
use crate::wsd::wordnet::{SenseLine, for_each_sense};
use crate::{Error, Input, Result, RunOptions};

/// The regular endings of plurals, each with what it replaces.
const PLURALS: [(&str, &str); 8] = [
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("men", "man"),
    ("ies", "y"),
];

/// The senses of a lemma with one part of speech, in WordNet's order.
#[derive(Default)]
pub struct Item {
    pub name: String,
    pub keys: Vec<String>,
    pub synsets: Vec<u32>,
    tagged: u32,
}

/// The sense inventory for [`induce`](super::induce).
pub struct WordNet {
    /// In the order of their names.
    pub(super) items: Vec<Item>,
    /// Numbers of items, by lemma and by irregular plural.
    nouns: FxHashMap<String, u32>,
    irregular: FxHashMap<String, u32>,
    /// By a noun's synset.
    hypernyms: FxHashMap<u32, Vec<u32>>,
}

/// A synset and those above it, from a line of `data.noun`. The licence's lines give nothing.
fn parse_hypernyms(line: &str) -> Option<(u32, Vec<u32>)> {
    let fields: Vec<&str> = line.split_once('|')?.0.split_whitespace().collect();
    let pointers = fields.windows(2).filter(|pair| matches!(pair[0], "@" | "@i"));
    Some((fields.first()?.parse().ok()?, pointers.filter_map(|it| it[1].parse().ok()).collect()))
}

impl WordNet {
    /// The files that [`read`](Self::read) takes from WordNet's folder.
    pub const FILES: [&str; 3] = ["index.sense", "noun.exc", "data.noun"];

    /// Reads WordNet's folder, which must have `index.sense`.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut by_item = BTreeMap::<String, Vec<_>>::new();
        for_each_sense(folder, |SenseLine { item, key, synset_offset, rank, tagged }| {
            by_item.entry(item).or_default().push((rank, key.to_owned(), synset_offset, tagged));
        })?;
        let item = |(name, mut senses): (String, Vec<(u32, String, u32, u32)>)| {
            senses.sort();
            let tagged = senses.iter().fold(0, |sum: u32, sense| sum.saturating_add(sense.3));
            let (keys, synsets) = senses.into_iter().map(|sense| (sense.1, sense.2)).unzip();
            Item { name, keys, synsets, tagged }
        };
        let items: Vec<Item> = by_item.into_iter().map(item).collect();
        let noun =
            |(item, number): (&Item, u32)| Some((item.name.strip_suffix(".n")?.into(), number));
        let nouns: FxHashMap<String, u32> = items.iter().zip(0..).filter_map(noun).collect();
        if nouns.is_empty() {
            return Err(Error::file(folder.display(), "its index.sense has no nouns"));
        }

        let for_each_line = |name: &str, each: &mut dyn FnMut(&str)| {
            let path = folder.join(name);
            if !crate::storage::is_file(&path) {
                return Ok(());
            }
            Lines::open(&Input::Path(path), &RunOptions::default())?.for_each(|line| {
                each(line);
                Ok(())
            })
        };
        let (mut irregular, mut hypernyms) = (FxHashMap::default(), FxHashMap::default());
        for_each_line("noun.exc", &mut |line| {
            let mut words = line.split_whitespace();
            let (form, noun) = (words.next(), words.find_map(|lemma| nouns.get(lemma)));
            irregular.extend(form.map(str::to_owned).zip(noun.copied()));
        })?;
        for_each_line("data.noun", &mut |line| hypernyms.extend(parse_hypernyms(line)))?;
        Ok(Self { items, nouns, irregular, hypernyms })
    }

    pub(super) fn hypernyms(&self, synset: u32) -> &[u32] {
        self.hypernyms.get(&synset).map_or(&[], |above| above)
    }

    /// The noun that a form in lower case most likely is: `years` is listed, but `year` is commoner.
    pub(super) fn noun(&self, form: &str) -> Option<u32> {
        let singular = |(ending, base): &(&str, &str)| {
            let stem = form.strip_suffix(ending).filter(|stem| stem.len() + base.len() > 2)?;
            self.nouns.get(&format!("{stem}{base}")).filter(|_| !form.ends_with("ss"))
        };
        let others = PLURALS.iter().filter_map(singular).chain(self.irregular.get(form));
        let nouns = others.chain(self.nouns.get(form)).copied();
        nouns.max_by_key(|&noun| self.items[noun as usize].tagged)
    }
}
