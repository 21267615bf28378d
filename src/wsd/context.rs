//! The features of an occurrence of a word. Models hold these keys, so they must never change.

use std::ops::Range;

use super::grammar;
use super::groups::ContextGroup;
use super::options::FeatureSet;
use super::syntax::{Word, name_key};
use crate::features::hash::{scramble, sequence_key};
use crate::features::{FeatureSettings, GroupKeys, KeyLists, Tokens};
use crate::vector::simd::SimdLevel;

/// How far the near words reach, in tokens.
const NEAR: usize = 8;
/// How far they are also told apart by their side.
const SIDED: usize = 4;
/// The key of a place outside the passage.
const EDGE: u64 = 0x5A1E_3C96_D2B4_870F;

/// What a feature is made of. Stored models know each by its number.
#[derive(Clone, Copy)]
pub enum Template {
    Form,
    Ending,
    Side,
    Shape,
    Satellite,
    Collocation,
    Lemma,
    Tag,
    Chunk,
    Pair,
    Nearest,
    Dependent,
    Governor,
    Linked,
    Grandchild,
    Grandparent,
    Frame,
}

impl Template {
    /// The key of the feature with these values. `place` tells a template's uses apart.
    #[inline(always)]
    pub fn key(self, place: isize, values: impl IntoIterator<Item = u64>) -> u64 {
        values.into_iter().fold(scramble(self as u64, (place as u64) << 8), sequence_key)
    }
}

/// What a passage has besides its text.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub words: &'a [Word],
    /// The word that the occurrence is, or that heads it.
    pub word: Option<usize>,
    pub satellites: &'a [u64],
    pub translations: &'a [u64],
    pub expansion: &'a [u64],
}

/// An occurrence among the tokens of a batch.
pub struct Context<'a> {
    pub tokens: &'a Tokens,
    /// Their stems, and the text as it was written.
    pub stems: &'a [u64],
    pub text: &'a [u8],
    /// The tokens of its passage, and its own.
    pub passage: Range<usize>,
    pub head: Range<usize>,
    /// How far its wide context reaches on each side.
    pub reach: usize,
    pub extras: Extras<'a>,
}

/// The key of a word's form, from those of its tokens.
#[inline]
pub fn form_key(tokens: &[u64]) -> u64 {
    tokens.iter().copied().fold(0, sequence_key)
}

/// The last two characters of a token.
#[inline]
fn ending(token: &[u8]) -> u64 {
    let (before, last) = (token[token.len().saturating_sub(2)], token[token.len() - 1]);
    if (before | last).is_ascii() {
        return scramble(u64::from(before) * u64::from(token.len() > 1), u64::from(last) << 8);
    }
    let characters = token.chunk_by(|_, next| next & 0xC0 == 0x80).rev().take(2);
    characters.flatten().fold(1, |key, &byte| scramble(key, byte.into()))
}

/// The keys of three tokens, of the head's form, and of three more tokens.
type Window = [u64; 7];

impl Context<'_> {
    /// The token so many places before or after the head.
    #[inline(always)]
    fn token(&self, place: isize) -> Option<usize> {
        let from = if place <= 0 { self.head.start } else { self.head.end - 1 };
        Some(from.wrapping_add_signed(place)).filter(|token| self.passage.contains(token))
    }

    #[inline(always)]
    fn window(&self) -> Window {
        let (keys, mut window) = (self.tokens.keys(), [0; 7]);
        for (place, key) in (-3..).zip(&mut window) {
            *key = self.token(place).map_or(EDGE, |token| keys[token]);
        }
        window[3] = form_key(&keys[self.head.clone()]);
        window
    }

    #[inline(always)]
    fn places(&self, set: FeatureSet, window: &Window, out: &mut Vec<u64>) {
        let key = |at: usize| Template::Form.key(at as isize - 3, [window[at]]);
        out.extend([key(0), key(1), key(2), key(4), key(5), key(6)]);
        if matches!(set, FeatureSet::Default | FeatureSet::Paper) {
            out.push(key(3));
        }
        if set != FeatureSet::Default {
            return;
        }
        let mut capitals = u64::from(self.tokens.is_capitalised(self.head.start, self.text));
        for place in [-1, 1] {
            capitals *= 2;
            if let Some(token) = self.token(place) {
                out.push(Template::Ending.key(place, [ending(self.tokens.text(token))]));
                capitals += u64::from(self.tokens.is_capitalised(token, self.text));
            }
        }
        out.push(Template::Shape.key(0, [scramble(capitals, 0)]));
    }

    #[inline(always)]
    fn collocations(&self, window: &Window, out: &mut Vec<u64>) {
        let [l3, l2, l1, head, r1, r2, r3] = *window;
        let of = |span, keys: &[u64]| Template::Collocation.key(span, keys.iter().copied());
        out.extend([of(0, &[l2, l1]), of(1, &[l1, r1]), of(2, &[r1, r2])]);
        out.extend([of(3, &[l3, l2, l1]), of(4, &[l2, l1, r1]), of(5, &[l1, r1, r2])]);
        out.extend([of(6, &[r1, r2, r3]), of(7, &[l1, head]), of(8, &[head, r1])]);
        if !self.extras.satellites.is_empty() {
            out.push(Template::Satellite.key(0, self.extras.satellites.iter().copied()));
        }
    }

    /// Of `keys`, those within `reach` places: before the head, and after it.
    #[inline(always)]
    fn around<'k>(&self, keys: &'k [u64], reach: usize) -> [&'k [u64]; 2] {
        let start = self.head.start.saturating_sub(reach).max(self.passage.start);
        let end = self.passage.end.min(self.head.end + reach);
        [&keys[start..self.head.start], &keys[self.head.end..end]]
    }

    #[inline(always)]
    fn push(&self, group: ContextGroup, set: FeatureSet, window: &Window, out: &mut Vec<u64>) {
        let Extras { words, word, .. } = self.extras;
        match (group, word) {
            (ContextGroup::Places, _) => self.places(set, window, out),
            (ContextGroup::Collocations, _) => self.collocations(window, out),
            (ContextGroup::Near, _) => {
                self.around(self.stems, NEAR).iter().for_each(|side| out.extend_from_slice(side));
                for (side, stems) in (0..).zip(self.around(self.stems, SIDED)) {
                    out.extend(stems.iter().map(|&stem| Template::Side.key(side, [stem])));
                }
            }
            (ContextGroup::Wide, _) => {
                let keys = if set == FeatureSet::Default { self.stems } else { self.tokens.keys() };
                self.around(keys, self.reach).iter().for_each(|side| out.extend_from_slice(side));
            }
            (ContextGroup::Tags, Some(at)) => grammar::tags(words, at, set, out),
            (ContextGroup::Relations, Some(at)) => grammar::relations(words, at, set, out),
            (ContextGroup::Tags | ContextGroup::Relations, None) => {}
            (ContextGroup::Translations, _) => out.extend_from_slice(self.extras.translations),
            (ContextGroup::Expansion, _) => out.extend_from_slice(self.extras.expansion),
        }
    }
}

/// The key of a word of a translation.
pub fn translated_key(language: &str, token: u64) -> u64 {
    sequence_key(name_key(language), token)
}

/// Turns contexts into each group's distinct keys. Each worker owns one and reuses it.
pub struct ContextKeys {
    set: FeatureSet,
    groups: Vec<ContextGroup>,
    lists: KeyLists,
}

impl ContextKeys {
    pub fn new(set: FeatureSet, settings: FeatureSettings) -> Self {
        let groups = ContextGroup::of(settings).collect();
        Self { set, groups, lists: KeyLists::new(SimdLevel::current()) }
    }

    /// The keys of some contexts, as a batch of records.
    pub fn of<'c>(&mut self, contexts: impl Iterator<Item = Context<'c>>) -> &[GroupKeys] {
        let lists = self.lists.start(self.groups.len());
        for context in contexts {
            let window = context.window();
            for (&group, list) in self.groups.iter().zip(&mut *lists) {
                context.push(group, self.set, &window, &mut list.items);
                list.close();
            }
        }
        let is_distinct = |at: usize| {
            matches!(self.groups[at], ContextGroup::Places | ContextGroup::Collocations)
        };
        self.lists.finish(is_distinct)
    }
}
