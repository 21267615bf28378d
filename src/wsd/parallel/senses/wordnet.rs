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
    /// By offset.
    pub(super) synsets: BTreeMap<u32, Synset>,
}

/// A noun's synset.
pub struct Synset {
    /// Both in lower case. The words have spaces between them.
    pub words: String,
    pub gloss: String,
    pub hypernyms: Vec<u32>,
    /// All the nouns' synsets that it points to.
    pub related: Vec<u32>,
    /// How many pointers it has, to any part of speech.
    pub pointers: usize,
}

/// A synset with its offset, from a line of `data.noun`. The licence's lines give nothing.
fn parse_synset(line: &str) -> Option<(u32, Synset)> {
    let (fields, gloss) = line.split_once('|')?;
    let fields: Vec<&str> = fields.split_whitespace().collect();
    let [offset, _, _, count, rest @ ..] = &fields[..] else { return None };
    let (words, rest) =
        rest.split_at_checked(2 * usize::from(u8::from_str_radix(count, 16).ok()?))?;
    let pointers = rest.get(1..)?.as_chunks().0;
    let targets = |kind: &str| {
        let of_kind =
            pointers.iter().filter(|[own, _, part, _]| own.starts_with(kind) && *part == "n");
        of_kind.filter_map(|[_, target, ..]| target.parse().ok()).collect()
    };
    let synset = Synset {
        words: Vec::from_iter(words.iter().step_by(2).copied()).join(" ").to_lowercase(),
        gloss: gloss.to_lowercase(),
        hypernyms: targets("@"),
        related: targets(""),
        pointers: pointers.len(),
    };
    Some((offset.parse().ok()?, synset))
}

impl Item {
    pub fn is_noun(&self) -> bool {
        self.name.ends_with(".n")
    }

    /// A model has all the senses of a noun, and the first of any other word.
    pub fn stored_senses(&self) -> usize {
        if self.is_noun() { self.keys.len() } else { 1 }
    }

    pub fn lemma(&self) -> &str {
        crate::wsd::syntax::lemma_of(&self.name)
    }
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
        let (mut irregular, mut synsets) = (FxHashMap::default(), BTreeMap::new());
        for_each_line("noun.exc", &mut |line| {
            let mut words = line.split_whitespace();
            let (form, noun) = (words.next(), words.find_map(|lemma| nouns.get(lemma)));
            irregular.extend(form.map(str::to_owned).zip(noun.copied()));
        })?;
        for_each_line("data.noun", &mut |line| synsets.extend(parse_synset(line)))?;
        Ok(Self { items, nouns, irregular, synsets })
    }

    pub(super) fn hypernyms(&self, synset: u32) -> &[u32] {
        self.synsets.get(&synset).map_or(&[], |it| &it.hypernyms)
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
