//! The vector kernels against plain statements of their rules.

use fearless_simd::dispatch;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::hmm::{BACK, Jumps, Lattice, NEAR};
use super::pair_table::PairTable;
use crate::vector::simd::SimdLevel;

/// The probability of the observed words. `allowed` says which links may be used.
fn likelihood(
    emissions: &[Vec<f32>],
    unlinked: f32,
    jumps: &[Jumps],
    allowed: impl Fn(usize, Option<usize>) -> bool,
) -> f64 {
    let arriving = |states: &[f64], to: usize| -> f64 {
        let from_each = states.iter().zip(jumps).enumerate().map(|(from, (before, jumps))| {
            let near = (to + BACK).checked_sub(from).and_then(|jump| jumps[..NEAR].get(jump));
            before * f64::from(near.unwrap_or(&0.0) + jumps[NEAR] / states.len() as f32)
        });
        from_each.sum()
    };
    let mut states = vec![0.0; jumps.len()];
    states[0] = 1.0;
    for (word, emissions) in emissions.iter().enumerate() {
        let next = |to: usize| {
            let linked = to > 0 && allowed(word, Some(to));
            let linked =
                if linked { arriving(&states, to) * f64::from(emissions[to - 1]) } else { 0.0 };
            linked + if allowed(word, None) { states[to] * f64::from(unlinked) } else { 0.0 }
        };
        states = (0..states.len()).map(next).collect();
    }
    arriving(&states, states.len())
}

fn sentence_pair() -> impl Strategy<Value = (Vec<Vec<f32>>, Vec<Jumps>)> {
    (1..40usize).prop_flat_map(|given| {
        let jumps = prop::array::uniform16(0.001..0.2f32);
        (vec(vec(1e-6..1.0f32, given), 1..6), vec(jumps, given + 1))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn forward_and_backward_give_the_links_probabilities((emissions, jumps) in sentence_pair()) {
        let (mut lattice, unlinked, given) = (Lattice::default(), 0.05, jumps.len() - 1);
        lattice.reset(emissions.len(), given);
        for (word, emissions) in emissions.iter().enumerate() {
            lattice.cells.row_mut(word)[1..=given].copy_from_slice(emissions);
            lattice.unlinked.push(unlinked);
        }
        let classes: Vec<u32> = (0..=given as u32).collect();
        let mut counts = vec![Jumps::default(); jumps.len()];
        dispatch!(SimdLevel::current().level, simd => {
            lattice.link_in_order(simd, &classes, &jumps, Some(&mut counts))
        });

        let (total, mut links) = (likelihood(&emissions, unlinked, &jumps, |_, _| true), 0.0);
        for (word, state) in (0..emissions.len()).flat_map(|word| (1..=given).map(move |it| (word, it))) {
            let with_link = likelihood(&emissions, unlinked, &jumps, |at, to| at != word || to == Some(state));
            let found = lattice.cells.row(word)[state];
            prop_assert!((f64::from(found) - with_link / total).abs() < 1e-5);
            links += found;
        }
        // Each link takes a jump, and so does the end.
        prop_assert!((counts.iter().flatten().sum::<f32>() - links - 1.0).abs() < 1e-3);
    }

    #[test]
    fn a_table_gives_no_wrong_count_and_loses_few(counts in btree_map(0..3000u32, 1.0..9.0f32, 0..1500)) {
        let mut table = PairTable::default();
        table.push(&mut [(1, 100.0)]);
        let row = table.push(&mut counts.clone().into_iter().collect::<Vec<_>>());
        let (seconds, mut found): (Vec<u32>, _) = ((0..3000).collect(), vec![-1.0; 3000]);
        dispatch!(SimdLevel::current().level, simd => table.find_all(simd, row, &seconds, &mut found));
        let kept: Vec<_> = seconds.iter().zip(&found).filter(|(_, count)| **count != 0.0).collect();
        prop_assert!(kept.iter().all(|(second, count)| counts.get(second) == Some(count)));
        prop_assert!(100 * kept.len() >= 97 * counts.len());
    }
}
