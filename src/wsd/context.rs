//! The features of an occurrence of a word. Models hold these keys, so they must never change.

use std::ops::Range;

use super::options::FeatureSet;
use super::syntax::{Word, name_key};
use crate::features::hash::{scramble, sequence_key};
use crate::features::{ContextGroup, FeatureSettings, Group, GroupKeys, KeyLists, Tokens};
use crate::input::Batch;
use crate::simd::SimdLevel;

/// How far the near words reach, in tokens.
const NEAR: usize = 8;
/// The places that each collocation starts and ends at.
const SPANS: [(isize, isize); 7] = [(-2, -1), (-1, 1), (1, 2), (-3, -1), (-2, 1), (-1, 2), (1, 3)];
/// The key of a place outside the passage.
const EDGE: u64 = 0x5A1E_3C96_D2B4_870F;

pub fn x(bit: u32) -> bool {
    static X: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        std::env::var("X")
            .unwrap_or_default()
            .split(',')
            .filter_map(|it| it.parse::<u32>().ok())
            .map(|b| 1u64 << b)
            .sum()
    });
    *X >> bit & 1 == 1
}

/// What a feature is made of. Stored models know each by its number.
#[derive(Clone, Copy)]
pub enum Template {
    Form,
    Ending,
    Shape,
    Satellite,
    Collocation,
    WithHead,
    Lemma,
    Tag,
    Chunk,
    Parts,
    Nearest,
    Dependent,
    Governor,
    Grandchild,
    Grandparent,
    Sibling,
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
    pub batch: &'a Batch,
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
    let (mut ending, mut characters) = (0, 0);
    for &byte in token.iter().rev() {
        ending = ending << 8 | u64::from(byte);
        characters += u8::from(byte & 0xC0 != 0x80);
        if characters == 2 {
            break;
        }
    }
    scramble(ending, 0)
}

fn stem(token: &[u8], len: usize) -> u64 {
    let mut b = [0; 8];
    let n = token.len().min(len);
    b[..n].copy_from_slice(&token[..n]);
    scramble(u64::from_le_bytes(b), 1)
}

impl Context<'_> {
    /// The token so many places before or after the head.
    #[inline(always)]
    fn token(&self, place: isize) -> Option<usize> {
        let from = if place <= 0 { self.head.start } else { self.head.end - 1 };
        from.checked_add_signed(place).filter(|token| self.passage.contains(token))
    }

    /// The keys of three tokens, the head's form, and three tokens.
    #[inline]
    fn window(&self) -> [u64; 7] {
        let keys = self.tokens.keys();
        let mut window =
            std::array::from_fn(|at| self.token(at as isize - 3).map_or(EDGE, |it| keys[it]));
        window[3] = form_key(&keys[self.head.clone()]);
        window
    }

    /// Whether normalising changed a token's first character, as it does a capital.
    fn is_capitalised(&self, token: usize) -> bool {
        let (written, normal) =
            (&self.batch.text()[self.tokens.span(token)], self.tokens.text(token));
        written.iter().zip(normal).take(2).any(|(a, b)| a != b)
    }

    fn places(&self, set: FeatureSet, window: &[u64; 7], out: &mut Vec<u64>) {
        let has_form = matches!(set, FeatureSet::Default | FeatureSet::Paper);
        let places = (-3..).zip(window).filter(|&(place, _)| has_form || place != 0);
        out.extend(places.map(|(place, &key)| Template::Form.key(place, [key])));
        if set != FeatureSet::Default {
            return;
        }
        for place in [-2, -1, 1, 2] {
            if x(0) && place % 2 == 0 || x(1) {
                continue;
            }
            let ending = self.token(place).map(|token| ending(self.tokens.text(token)));
            out.extend(ending.map(|ending| Template::Ending.key(place, [ending])));
        }
        if !x(2) {
            let capitals =
                [-1, 0, 1].map(|place| self.token(place).is_some_and(|it| self.is_capitalised(it)));
            let shape = capitals.into_iter().fold(0, |shape, is| 2 * shape + u64::from(is));
            out.push(Template::Shape.key(0, [scramble(shape, 0)]));
        }
        if x(4) {
            self.collocations(window, out);
        }
        if !x(3) && !self.extras.satellites.is_empty() {
            out.push(Template::Satellite.key(0, self.extras.satellites.iter().copied()));
        }
    }

    fn collocations(&self, window: &[u64; 7], out: &mut Vec<u64>) {
        for (index, (first, last)) in (0..).zip(SPANS) {
            if x(5) && index > 2 {
                continue;
            }
            let places = (first..=last).filter(|&place| place != 0);
            out.push(Template::Collocation.key(index, places.map(|it| window[(it + 3) as usize])));
        }
        out.push(Template::WithHead.key(-1, [window[2], window[3]]));
        out.push(Template::WithHead.key(1, [window[3], window[4]]));
        if x(6) {
            let e = |p| self.token(p).map_or(EDGE, |t| ending(self.tokens.text(t)));
            out.push(Template::Ending.key(10, [window[4], e(2)]));
            out.push(Template::Ending.key(11, [e(-2), window[2]]));
            out.push(Template::Ending.key(12, [e(-1), e(0)]));
            out.push(Template::Ending.key(13, [e(0), e(1)]));
        }
        if x(7) && !self.extras.satellites.is_empty() {
            out.push(Template::Satellite.key(0, self.extras.satellites.iter().copied()));
        }
    }

    /// The tokens within `reach` places, before the head and after it.
    #[inline]
    fn around(&self, reach: usize) -> [Range<usize>; 2] {
        let start = self.head.start.saturating_sub(reach).max(self.passage.start);
        [start..self.head.start, self.head.end..self.passage.end.min(self.head.end + reach)]
    }

    fn push(&self, group: ContextGroup, set: FeatureSet, window: &[u64; 7], out: &mut Vec<u64>) {
        let (keys, Extras { words, word, .. }) = (self.tokens.keys(), self.extras);
        let mut copy =
            |sides: [Range<usize>; 2]| sides.map(|side| out.extend_from_slice(&keys[side]));
        let near = if x(8) {
            4
        } else if x(9) {
            12
        } else if x(20) {
            6
        } else {
            NEAR
        };
        let len = if x(10) {
            4
        } else if x(11) {
            6
        } else {
            5
        };
        match (group, word) {
            (ContextGroup::Places, _) => self.places(set, window, out),
            (ContextGroup::Collocations, _) => self.collocations(window, out),
            (ContextGroup::Near, _) if x(12) => out.extend(
                self.around(near).into_iter().flatten().map(|t| stem(self.tokens.text(t), len)),
            ),
            (ContextGroup::Wide, _) if x(13) => out.extend(
                self.around(self.reach)
                    .into_iter()
                    .flatten()
                    .map(|t| stem(self.tokens.text(t), len)),
            ),
            (ContextGroup::Near, _) if x(14) => {
                for (side, range) in self.around(near).into_iter().enumerate() {
                    out.extend(range.map(|t| Template::Form.key(side as isize, [keys[t]])))
                }
            }
            (ContextGroup::Near, Some(at)) if x(15) => out.extend(
                words[at.saturating_sub(near)..words.len().min(at + near + 1)]
                    .iter()
                    .map(|w| w.lemma),
            ),
            (ContextGroup::Wide, Some(_)) if x(16) => out.extend(words.iter().map(|w| w.lemma)),
            (ContextGroup::Near, _) => drop(copy(self.around(near))),
            (ContextGroup::Wide, _) => drop(copy(self.around(self.reach))),
            (ContextGroup::Tags, Some(at)) => super::grammar::tags(words, at, set, out),
            (ContextGroup::Relations, Some(at)) => super::grammar::relations(words, at, set, out),
            (ContextGroup::Tags | ContextGroup::Relations, None) => {}
            (ContextGroup::Translations, _) => out.extend_from_slice(self.extras.translations),
            (ContextGroup::Expansion, _) => out.extend_from_slice(self.extras.expansion),
        }
        if x(17) && group == ContextGroup::Near {
            for (side, range) in self.around(4).into_iter().enumerate() {
                out.extend(
                    range.map(|t| {
                        Template::Form.key(side as isize, [stem(self.tokens.text(t), len)])
                    }),
                )
            }
        }
        if x(18) && group == ContextGroup::Near {
            for range in self.around(5) {
                out.extend(keys[range].windows(2).map(form_key))
            }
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
        let of_context = |group| if let Group::Context(group) = group { Some(group) } else { None };
        let groups = settings.groups().filter_map(of_context).collect();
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
