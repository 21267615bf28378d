//! From a word's translations as they stand in the text to their lemmas.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::features::normalise;
use crate::wsd::parallel::align::unaccented;
use crate::wsd::parallel::bitext::{Annotated, Note};
use crate::wsd::parallel::lines::Lines;
use crate::{Error, Input, Result, RunOptions};

/// How often each spelling occurs.
#[derive(Default)]
struct Votes(BTreeMap<String, u64>);

impl Votes {
    fn add(&mut self, spelling: &str) {
        *self.0.entry(spelling.into()).or_default() += 1;
    }

    /// Between equals, the one that sorts last, which puts small letters before capitals.
    fn winner(&self) -> &str {
        self.0.iter().max_by_key(|(_, votes)| **votes).map_or("", |(spelling, _)| spelling)
    }
}

/// A list of forms and their lemmas.
pub struct Lemmas(FxHashMap<String, String>);

impl Lemmas {
    /// Reads a form, a tab and its lemma from each line; or else CoNLL-U. A form with several
    /// lemmas gets its commonest.
    pub fn read(input: &Input, run: &RunOptions) -> Result<Self> {
        let mut lines = Lines::open(input, run)?;
        let mut votes = FxHashMap::<String, Votes>::default();
        let mut add =
            |form: &str, lemma: &str| votes.entry(normalise(form)).or_default().add(lemma);
        while lines.is_conllu
            && let Some(sentence) = Annotated::read(&mut lines)?
        {
            let words = sentence.text.split(' ').zip(Note::parse(&sentence.notes));
            words
                .filter(|it| !it.1.lemma.is_empty())
                .for_each(|(form, note)| add(form, note.lemma));
        }
        lines.for_each(|line| {
            let mut fields = line.split('\t').map(|field| field.trim().trim_matches('"'));
            let pair = fields.next().zip(fields.next());
            let (form, lemma) = pair.ok_or("expected a form, a tab and its lemma")?;
            if !lemma.is_empty() {
                add(form, lemma);
            }
            Ok(())
        })?;
        if votes.is_empty() {
            return Err(Error::file(input, "it has no lemmas"));
        }
        let lemmas: FxHashSet<&String> = votes.values().flat_map(|it| it.0.keys()).collect();
        if 4 * lemmas.len() > 5 * votes.len() {
            let problem =
                "it has more lemmas than forms. Swap its columns, so that the form is first";
            return Err(Error::file(input, problem));
        }
        Ok(Self(votes.into_iter().map(|(form, votes)| (form, votes.winner().into())).collect()))
    }

    /// A form that is not listed is its own lemma.
    pub fn of<'a>(&'a self, form: &'a str) -> &'a str {
        self.0.get(&normalise(form)).map_or(form, |lemma| lemma)
    }
}

/// One translation of a word, in any letter case.
#[derive(Default)]
struct Form {
    spellings: Votes,
    /// Its uses for the source word's base form, and for the others.
    uses: [u64; 2],
    letters: Vec<char>,
}

impl Form {
    fn count(&self) -> u64 {
        self.uses[0] + self.uses[1]
    }

    fn inflected_share(&self) -> f64 {
        self.uses[1] as f64 / self.count() as f64
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.letters.iter().zip(&other.letters).take_while(|(a, b)| a == b).count()
    }

    fn adds_an_s_to(&self, other: &Self) -> bool {
        self.letters.split_last() == Some((&'s', &other.letters))
    }

    /// Whether it differs from `base` only by a short ending, and does not behave like a word of
    /// its own: one that is common, and translates the same forms of the source.
    fn inflects(&self, base: &Self) -> bool {
        let shared = self.shared_with(base);
        let (ending, replaced) = (self.letters.len() - shared, base.letters.len() - shared);
        let stands_alone = self.count() >= (base.count() / 10).max(5)
            && self.inflected_share() < base.inflected_share() + 0.25
            && !self.adds_an_s_to(base)
            && !base.adds_an_s_to(self);
        shared >= 3 && matches!((ending, replaced), (0..=2, 0..=2) | (3, 0)) && !stands_alone
    }
}

/// The translations of one word.
#[derive(Default)]
pub struct Forms(BTreeMap<String, Form>);

impl Forms {
    pub fn add(&mut self, spelling: &str, source_is_inflected: bool) {
        let form = self.0.entry(normalise(spelling)).or_insert_with_key(|form| Form {
            letters: unaccented(form).collect(),
            ..Form::default()
        });
        form.spellings.add(spelling);
        form.uses[usize::from(source_is_inflected)] += 1;
    }

    /// The label of each form in lower case: its usual spelling.
    pub fn spellings(&self) -> FxHashMap<&str, &str> {
        self.0.iter().map(|(name, form)| (&**name, form.spellings.winner())).collect()
    }

    /// The same with inflected forms grouped. A singular is mostly translated by a singular, so a
    /// group is named after the form that translates the source's base form most often.
    pub fn grouped(&self) -> FxHashMap<&str, &str> {
        let mut ranked: Vec<(&String, &Form)> = self.0.iter().collect();
        ranked.sort_by_key(|(_, form)| (Reverse(form.uses), form.letters.len()));
        // Forms of one group start alike, so only those are compared.
        let mut groups = FxHashMap::<&[char], Vec<Vec<(&String, &Form)>>>::default();
        for (name, form) in ranked {
            let alike = groups.entry(&form.letters[..form.letters.len().min(3)]).or_default();
            let fitting = alike.iter_mut().filter(|group| form.inflects(group[0].1));
            match fitting.min_by_key(|group| Reverse(form.shared_with(group[0].1))) {
                Some(group) => group.push((name, form)),
                None => alike.push(vec![(name, form)]),
            }
        }
        let mut labels = FxHashMap::default();
        for group in groups.into_values().flatten() {
            let singular = group.iter().find(|(_, form)| group[0].1.adds_an_s_to(form));
            let label = singular.unwrap_or(&group[0]).1.spellings.winner();
            labels.extend(group.iter().map(|(name, _)| (name.as_str(), label)));
        }
        labels
    }
}
