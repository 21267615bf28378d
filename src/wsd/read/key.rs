//! Keys, which give the right senses of instances.
//!
//! A lexical sample's key has lines of `item instance sense...`, and an all-words key has lines of
//! `instance sense...`.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::error::excerpt;
use crate::wsd::corpus::{Corpus, Place, pieces};
use crate::wsd::syntax::lemma_of;

/// One instance's line.
pub struct Entry {
    /// Empty in an all-words key.
    pub item: String,
    pub id: String,
    pub senses: Vec<String>,
}

/// The entries of some keys, in order.
#[derive(Default)]
pub struct Key {
    pub entries: Vec<Entry>,
    /// By instance and lemma, since ids may start again with each word.
    positions: FxHashMap<(String, String), Vec<usize>>,
}

/// The lines that hold something, each with its number and its fields. `!!` starts a comment.
pub fn fields(text: &str) -> impl Iterator<Item = (u64, Vec<&str>)> {
    let lines = text.lines().map(|line| line.split("!!").next().unwrap_or(line));
    (1..).zip(lines.map(|line| pieces(line).collect::<Vec<_>>())).filter(|it| !it.1.is_empty())
}

impl Key {
    /// Adds the lines of a file.
    pub fn add_lines(&mut self, text: &str, file: &Place) -> Result<()> {
        // The second field is a sense if no other can be, or if it is spelled like WordNet's.
        let is_bare = fields(text)
            .filter(|(_, it)| it.len() == 2 || it.get(1).is_some_and(|it| it.contains('%')));
        let has_items = 2 * is_bare.count() < fields(text).count();
        for (line, fields) in fields(text) {
            let place = Place { line, ..file.clone() };
            let (item, id, senses) = match &fields[..] {
                [_, _, "::" | ":::", ..] => {
                    return Err(place.error(
                        "this is a key of translations. Choose --measure accuracy, best or oof",
                    ));
                }
                [item, id, senses @ ..] if has_items => (*item, *id, senses),
                [id, senses @ ..] => ("", *id, senses),
                [] => continue,
            };
            if senses.is_empty() {
                let line = excerpt(&fields.join(" "));
                return Err(place.error(format_args!(
                    "{line} is no key's line, as it gives no sense: is the file cut short?"
                )));
            }
            self.add(item, id, senses.iter().map(|&sense| sense.into()).collect());
        }
        Ok(())
    }

    /// Adds an instance, or more senses to one that is there.
    pub fn add(&mut self, item: &str, id: &str, senses: Vec<String>) {
        // An id that starts with its item is the only one of its name, however that item is spelled.
        let is_unique =
            lemma_of(item) == item && id.strip_prefix(item).is_some_and(|it| it.starts_with('.'));
        let lemma = if is_unique { "" } else { lemma_of(item) };
        let same = self.positions.entry((id.into(), lemma.into())).or_default();
        match same.iter().find(|&&at| self.entries[at].item == item) {
            Some(&at) => self.entries[at].senses.extend(senses),
            None => {
                same.push(self.entries.len());
                self.entries.push(Entry { item: item.into(), id: id.into(), senses });
            }
        }
    }

    /// The position of an instance's entry. Senseval-2's key says `art` for the item `art.n`.
    pub fn find(&self, item: &str, id: &str) -> Option<usize> {
        let of_lemma = |lemma: &str| self.positions.get(&(id.into(), lemma.into()));
        let same = of_lemma(lemma_of(item)).or_else(|| of_lemma(""))?;
        let is_bare = |item: &str| lemma_of(item) == item;
        let having =
            |fits: &dyn Fn(&str) -> bool| same.iter().find(|&&at| fits(&self.entries[at].item));
        having(&|own| own == item).or_else(|| having(&|own| is_bare(own) || is_bare(item))).copied()
    }

    /// Gives the targets their senses, and says whether the key is theirs.
    pub fn label(&self, corpus: &mut Corpus) -> bool {
        let mut fit = Fit::default();
        for target in corpus.passages.iter_mut().flat_map(|passage| &mut passage.targets) {
            if let Some(entry) = self.find(&target.item, &target.id).map(|at| &self.entries[at]) {
                fit.add(entry, Some(lemma_of(&target.item)));
                target.senses.clone_from(&entry.senses);
            }
        }
        fit.is_good()
    }
}

/// How well some instances go with a key. All-words tasks number their instances alike, so ids do
/// not tell, but a WordNet sense key starts with its lemma.
#[derive(Default)]
pub struct Fit {
    found: usize,
    of_other_words: usize,
}

impl Fit {
    /// Counts an instance that has this entry, and this lemma if that is known.
    pub fn add(&mut self, entry: &Entry, lemma: Option<&str>) {
        let own = entry.senses[0].split_once('%').filter(|_| entry.item.is_empty());
        let differs = own.zip(lemma).is_some_and(|((own, _), it)| !own.eq_ignore_ascii_case(it));
        self.found += 1;
        self.of_other_words += usize::from(differs);
    }

    pub fn is_good(&self) -> bool {
        self.found > 2 * self.of_other_words
    }
}
