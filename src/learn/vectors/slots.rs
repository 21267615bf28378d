//! Word vectors for many small problems whose features are words in roles, such as "the next word".
//!
//! Each role, or slot, has a discriminant of its own in each problem. A problem has too few records
//! to tell how far to trust those, so all problems share one mix.

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use super::discriminant::Linear;
use super::mix::{HeldOut, VECTORS, WEIGHTS};
use super::sample::Embedding;
use super::stack::{Mix, Prior, Stack};
use super::table::WordVectors;
use super::{common, fold, leave_one_out};
use crate::Result;
use crate::features::Tokens;
use crate::learn::Fitting;
use crate::learn::held_out::HeldOutScores;
use crate::model::weights::Weights;
use crate::vector::math::{LANES, add_scaled};
use crate::vector::simd::SimdLevel;

/// The words that vectors are kept for.
const MOST_WORDS: usize = 30_000;
/// The most records of a problem that are learnt from.
const MOST_RECORDS: usize = 3000;
/// The most slots that one stack can weigh.
pub const MAX_SLOTS: usize = LANES - VECTORS;

/// Weighted, centred vectors, the commonest word's first.
pub struct Entries {
    width: usize,
    values: Vec<f32>,
}

impl Entries {
    /// The commonest words that are one token each, and their vectors. `for_each_text` gives the
    /// keys of each text of a corpus, and the corpus tells which words are common.
    pub fn of_corpus(
        vectors: &WordVectors,
        tokens: Tokens,
        for_each_text: impl FnOnce(&mut dyn FnMut(&[u64])) -> Result<()>,
    ) -> Result<(Vec<&str>, Self)> {
        let (vocabulary, width) = (vectors.vocabulary(tokens), vectors.width());
        let (mut frequencies, mut texts, mut own) = (vec![0; vocabulary.keys.len()], 0, Vec::new());
        for_each_text(&mut |keys| {
            own.clear();
            own.extend(keys.iter().filter_map(|&key| vocabulary.find(key)));
            own.sort_unstable();
            own.dedup();
            own.iter().for_each(|&token| frequencies[token as usize] += 1);
            texts += 1;
        })?;
        let mut ranked = common::ranked(vectors, &vocabulary, &frequencies);
        ranked.truncate(MOST_WORDS);
        let embedding = Embedding::new((vectors, &vocabulary), &frequencies, texts);
        let mut values = vec![0.0; ranked.len() * width];
        for (vector, &token) in values.chunks_mut(width).zip(&ranked) {
            embedding.sum(&[token], 0, 1.0, vector);
        }
        let words = ranked.iter().map(|&token| vectors.word(vocabulary.words[token as usize]));
        Ok((words.collect(), Self { width, values }))
    }

    /// One entry for each distinct key, which is the mean of those that have it. By Zipf's law, an
    /// entry counts for one over its rank.
    pub fn merged(&self, keys: &[u64]) -> (Vec<u64>, Self) {
        let (width, mut places) = (self.width, FxHashMap::default());
        let (mut distinct, mut values, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for (rank, &key) in keys.iter().enumerate() {
            let place = *places.entry(key).or_insert_with(|| {
                distinct.push(key);
                totals.push(0.0f32);
                values.resize(distinct.len() * width, 0.0);
                distinct.len() - 1
            });
            let weight = 1.0 / (rank + 1) as f32;
            add_scaled(&mut values[place * width..][..width], weight, self.get(rank as u32));
            totals[place] += weight;
        }
        for (vector, total) in values.chunks_mut(width).zip(totals) {
            vector.iter_mut().for_each(|value| *value /= total);
        }
        (distinct, Self { width, values })
    }

    #[inline(always)]
    fn get(&self, entry: u32) -> &[f32] {
        &self.values[entry as usize * self.width..][..self.width]
    }
}

/// The features of a group that stand for words in one role.
pub struct Slot<'a> {
    group: usize,
    entries: &'a Entries,
    /// By entry: the key of its feature.
    keys: Vec<u64>,
    entry_of: FxHashMap<u64, u32>,
}

impl<'a> Slot<'a> {
    pub fn new(group: usize, entries: &'a Entries, keys: Vec<u64>) -> Self {
        Self { group, entries, entry_of: keys.iter().copied().zip(0..).collect(), keys }
    }
}

/// What the slots have to say of one problem.
pub(in crate::learn) struct Opinions {
    /// By slot: its fit, its scores of the held-out records, and the entries that get weights.
    fits: Vec<Linear>,
    scores: Vec<Vec<f32>>,
    entries: Vec<Vec<u32>>,
    /// By group: what makes up for the features that it gains, as in `Sample::as_new_records`.
    dilutions: Vec<f32>,
}

fn held_out<'a>(fitting: &'a Fitting, scores: &'a HeldOutScores) -> HeldOut<'a> {
    HeldOut::new(fitting, scores, MOST_RECORDS)
}

impl Opinions {
    /// The model will gain the first `common` entries of each slot. There is no opinion where too
    /// little was held out.
    pub fn new(
        slots: &[Slot],
        fitting: &Fitting,
        scores: &HeldOutScores,
        common: u32,
    ) -> Result<Option<Self>> {
        let (counts, held_out) = (fitting.counts, held_out(fitting, scores));
        if held_out.is_empty() || common == 0 {
            return Ok(None);
        }
        let records = &fitting.records[..fitting.records.len().min(MOST_RECORDS)];
        let classes_of = Vec::from_iter(records.iter().map(|record| record.row[0].class()));
        let classes = counts.labels().len();
        let mut found = Self {
            fits: slots.iter().map(|_| Linear::default()).collect(),
            scores: vec![Vec::new(); slots.len()],
            entries: vec![Vec::new(); slots.len()],
            dilutions: vec![1.0; fitting.sampled.len()],
        };
        for (group, sampled) in fitting.sampled.iter().enumerate() {
            let own = || slots.iter().enumerate().filter(|(_, slot)| slot.group == group);
            let (blocks, bounds) = (counts.blocks(group), counts.block_bounds(group));
            let entry_of =
                sampled.members.gather(counts.budget(), blocks, &bounds, |block, at| {
                    own().find_map(|(index, slot)| {
                        Some((index, *slot.entry_of.get(&block.keys[at])?))
                    })
                })?;
            let mut frequencies = vec![0u32; entry_of.len()];
            sampled.of_record.items.iter().for_each(|&feature| frequencies[feature as usize] += 1);
            let is_seen = |feature: &&u32| frequencies[**feature as usize] > 1;
            let is_known = |feature: &&u32| {
                is_seen(feature) || entry_of[**feature as usize].is_some_and(|it| it.1 < common)
            };
            let features = || sampled.of_record.iter().take(records.len());
            let count = |holds: &dyn Fn(&&u32) -> bool| {
                Vec::from_iter(features().map(|own| own.iter().filter(holds).count().max(1) as f32))
            };
            let (before, known) = (count(&is_seen), count(&is_known));
            let shrinkage: f32 = before.iter().zip(&known).map(|(a, b)| (a / b).sqrt()).sum();
            found.dilutions[group] = records.len() as f32 / shrinkage;

            for (index, Slot { entries, keys, .. }) in own() {
                let in_slot =
                    |entry: &Option<(usize, u32)>| entry.filter(|it| it.0 == index).map(|it| it.1);
                let mut points = vec![0.0; records.len() * entries.width];
                let (fit, scores) = dispatch!(SimdLevel::current().level, _ => {
                    for ((point, own), known) in points.chunks_mut(entries.width).zip(features()).zip(&known) {
                        let own = own.iter().filter(is_known).filter_map(|&it| in_slot(&entry_of[it as usize]));
                        own.for_each(|entry| add_scaled(point, 1.0 / known.sqrt(), entries.get(entry)));
                    }
                    leave_one_out::fit(points, &classes_of, classes)
                });
                let of_record = |at: u32| &scores[at as usize * classes..][..classes];
                found.scores[index] = held_out.positions().flat_map(of_record).copied().collect();
                let rarer = entry_of.iter().filter_map(in_slot).filter(|&entry| entry >= common);
                found.entries[index] = (0..common.min(keys.len() as u32)).chain(rarer).collect();
                found.fits[index] = fit;
            }
        }
        Ok(Some(found))
    }

    /// Adds them to a problem's weights and held-out scores.
    pub fn add_to(
        self,
        slots: &[Slot],
        mix: &Mix,
        fitting: &Fitting,
        (mut weights, scores): (Weights, HeldOutScores),
    ) -> Result<(Weights, HeldOutScores)> {
        let (held_out, mut stack) = (held_out(fitting, &scores), Stack::default());
        let mixed = held_out.stack(&self.scores, &mut stack);
        let (of_weights, budget) = (mix.coefficients[WEIGHTS], fitting.counts.budget());
        let mut fits: Vec<_> = slots.iter().map(|_| Linear::default()).collect();
        weights.bias.iter_mut().for_each(|bias| *bias *= of_weights);
        for ((scaled, fit), &factor) in
            fits.iter_mut().zip(&self.fits).zip(&mix.coefficients[VECTORS..])
        {
            scaled.add(factor, fit);
            let biases = weights.bias.iter_mut().zip(&mut scaled.biases);
            biases.for_each(|(bias, more)| *bias += std::mem::take(more));
        }
        for (index, group) in weights.groups.iter_mut().enumerate() {
            fold::scale(budget, group, of_weights * self.dilutions[index])?;
            let own = (0..slots.len()).filter(|&slot| slots[slot].group == index);
            let entries = |slot: usize| self.entries[slot].iter().map(move |&entry| (entry, slot));
            let mut words: Vec<_> = own.flat_map(entries).collect();
            words.sort_unstable();
            let keys =
                Vec::from_iter(words.iter().map(|&(entry, slot)| slots[slot].keys[entry as usize]));
            fold::add_words(budget, group, &keys, weights.labels.len(), |word, _, out| {
                let (entry, slot) = words[word];
                dispatch!(SimdLevel::current().level, _ => fits[slot].score(slots[slot].entries.get(entry), out));
            })?;
        }
        Ok((weights, held_out.rescored(mixed, &stack, mix)))
    }
}

/// The mix for some problems, and what it gains for each record, unless the vectors do not help.
pub(in crate::learn) fn mix<'a>(
    problems: impl Iterator<Item = (&'a Fitting<'a>, &'a HeldOutScores, &'a Opinions)>,
    slots: usize,
) -> Option<(Mix, f32)> {
    let mut stack = Stack::default();
    for (fitting, scores, opinions) in problems {
        held_out(fitting, scores).stack(&opinions.scores, &mut stack);
    }
    let prior = |usual, spread| Prior { usual, spread };
    let of_slots = (0..slots).map(|slot| prior(0.0, 0.3 / stack.deviation(VECTORS + slot)));
    // A held-out record is part of its class's size, which in a tiny class would give it away.
    let priors = Vec::from_iter([prior(1.0, 0.25), Prior::default()].into_iter().chain(of_slots));
    super::mix::if_better(&stack, &priors[..VECTORS], &priors)
}
