//! One direction's hidden Markov model (Vogel, Ney and Tillmann 1996), by forward and backward.
//!
//! The words of one sentence are *observed* in turn. The *state* is the place in the other sentence
//! that gave the last word: 0 is its start, its words count from 1, and then comes its end. A word
//! may also come from nowhere, which leaves the state as it is. How far the state jumps depends on
//! the word that it leaves (He 2007). Near jumps have a probability each, and one more is spread
//! over the whole sentence, so the work for each word is linear in the sentence's length.

use fearless_simd::{f32x16, prelude::*};

use super::grid::{Chunk, Grid, LANES, total};

/// The near jumps run from this far back to `NEAR - BACK - 1` ahead.
pub const BACK: usize = 6;
pub const NEAR: usize = 15;
/// Keeps states that are out of the running from becoming subnormal numbers, which are slow.
const FLOOR: f32 = 1e-18;

/// A number for each near jump, and then one for a jump to anywhere.
pub type Jumps = [f32; NEAR + 1];

/// Before training: the next word is the likeliest, and far jumps are common.
pub fn first_jumps() -> Jumps {
    let near = |jump: usize| 0.2 / (1 + jump.abs_diff(BACK + 1)) as f32;
    let jumps: Jumps = std::array::from_fn(|jump| if jump < NEAR { near(jump) } else { 0.3 });
    let sum: f32 = jumps.iter().sum();
    jumps.map(|jump| jump / sum)
}

/// A number for each jump and each state of a chunk.
type ByJump = [Chunk; NEAR + 1];

/// The work on one sentence pair in one direction.
#[derive(Default)]
pub struct Lattice {
    /// For each observed word and state: the word's probability, and afterwards the link's.
    pub cells: Grid,
    /// Each observed word's probability of coming from nowhere.
    pub unlinked: Vec<f32>,
    /// The jumps' probabilities by the state that they leave, and by the one that they reach.
    leaving: Vec<ByJump>,
    reaching: Vec<ByJump>,
    /// Expected uses of `leaving`, still to be multiplied by it.
    uses: Vec<ByJump>,
    /// For each observed word, the states' probabilities before it. Rows have a chunk of zeros at
    /// each end, for jumps from outside the sentence.
    before: Grid,
    /// For each observed word, the probability of jumping to each state.
    arriving: Grid,
    /// The inverse of each word's probability given those before it.
    scales: Vec<f32>,
    /// The scaled probability of the later words, by state.
    later: Vec<Chunk>,
    /// That times the present word's own, with a chunk of zeros at each end.
    with_word: Vec<Chunk>,
}

fn refill<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    items.clear();
    items.resize(len, T::default());
}

/// The states of the middle chunk, each replaced by the one `ahead - behind` places on.
#[inline(always)]
fn shifted<S: Simd>(simd: S, around: &[Chunk; 3], ahead: usize, behind: usize) -> f32x16<S> {
    let states: &[f32; 3 * LANES] = bytemuck::cast_ref(around);
    f32x16::from_slice(simd, &states[LANES + ahead - behind..][..LANES])
}

impl Lattice {
    /// Makes room for the words of two sentences.
    pub fn reset(&mut self, observed: usize, given: usize) {
        // The end of the sentence is observed too, and only the end state can give it.
        self.cells.reset(observed + 1, given + 2);
        self.cells.row_mut(observed)[given + 1] = 1.0;
        self.unlinked.clear();
    }

    /// Finds the links' probabilities with no regard for order, as in IBM model 1. Every word
    /// gets a link here: until translations are known, nowhere would win all frequent words.
    #[inline(always)]
    pub fn link_by_words(&mut self) {
        for word in 0..self.unlinked.len() {
            let row = self.cells.row_mut(word);
            let scale = 1.0 / row.iter().sum::<f32>();
            row.iter_mut().for_each(|cell| *cell *= scale);
        }
    }

    /// Finds the links' probabilities, and adds the expected jumps to any `counts`. `classes` picks
    /// the entry of `jumps` and of `counts` for each state but the end.
    #[inline(always)]
    pub fn link_in_order<S: Simd>(
        &mut self,
        simd: S,
        classes: &[u32],
        jumps: &[Jumps],
        counts: Option<&mut [Jumps]>,
    ) {
        self.unlinked.push(0.0);
        refill(&mut self.leaving, self.cells.width());
        refill(&mut self.reaching, self.cells.width());
        for (state, &class) in classes.iter().enumerate() {
            let (jumps, leaving) = (&jumps[class as usize], &mut self.leaving[state / LANES]);
            leaving[NEAR].0[state % LANES] = jumps[NEAR] / classes.len() as f32;
            for jump in BACK.saturating_sub(state)..NEAR.min(classes.len() + BACK + 1 - state) {
                let reached = state + jump - BACK;
                leaving[jump].0[state % LANES] = jumps[jump];
                self.reaching[reached / LANES][jump].0[reached % LANES] = jumps[jump];
            }
        }
        self.forward(simd);
        let Some(counts) = counts else { return self.backward::<S, false>(simd) };
        self.backward::<S, true>(simd);
        for (state, &class) in classes.iter().enumerate() {
            let by_jump = self.uses[state / LANES].iter().zip(&self.leaving[state / LANES]);
            for (count, (uses, leaving)) in counts[class as usize].iter_mut().zip(by_jump) {
                *count += uses.0[state % LANES] * leaving.0[state % LANES];
            }
        }
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S) {
        let (words, width) = (self.unlinked.len(), self.cells.width());
        self.before.reset(words + 1, (width + 2) * LANES);
        self.arriving.reset(words, width * LANES);
        self.scales.clear();
        self.before.row_mut(0)[LANES] = 1.0;
        let (zero, mut far) = (f32x16::splat(simd, 0.0), self.leaving[0][NEAR].0[0]);
        for (word, &unlinked) in self.unlinked.iter().enumerate() {
            let (before, after) = self.before.chunks_and_next(word);
            let (cells, arriving) = (self.cells.chunks(word), self.arriving.chunks_mut(word));
            let mut sum = zero;
            let inputs = before.array_windows().zip(&self.reaching).zip(cells);
            for (((around, jumps), cells), arriving) in inputs.zip(&mut *arriving) {
                let mut parts = [zero; 3];
                for jump in 0..NEAR {
                    parts[jump % 3] += shifted(simd, around, BACK, jump) * jumps[jump].load(simd);
                }
                let arrived = (parts[0] + parts[1]) + (parts[2] + far);
                arriving.store(arrived);
                sum += arrived * cells.load(simd);
            }
            let (scale, mut far_parts) = (1.0 / (total(sum) + unlinked), zero);
            self.scales.push(scale);
            let inputs = before[1..].iter().zip(&*arriving).zip(cells).zip(&self.leaving);
            for ((((before, arriving), cells), jumps), after) in inputs.zip(&mut after[1..]) {
                let linked = arriving.load(simd) * cells.load(simd);
                let states = (linked + before.load(simd) * unlinked) * scale + FLOOR;
                after.store(states);
                far_parts += states * jumps[NEAR].load(simd);
            }
            far = total(far_parts);
        }
    }

    #[inline(always)]
    fn backward<S: Simd, const COUNTS: bool>(&mut self, simd: S) {
        let width = self.cells.width();
        refill(&mut self.uses, if COUNTS { width } else { 0 });
        refill(&mut self.with_word, width + 2);
        self.later.clear();
        self.later.resize(width, Chunk([1.0; LANES]));
        let zero = f32x16::splat(simd, 0.0);
        for (word, (&unlinked, &scale)) in self.unlinked.iter().zip(&self.scales).enumerate().rev()
        {
            let mut anywhere = zero;
            let outputs = self.cells.chunks_mut(word).iter_mut().zip(&mut self.with_word[1..]);
            let inputs = self.later.iter().zip(self.arriving.chunks(word));
            for ((cells, with_word), (later, arriving)) in outputs.zip(inputs) {
                let both = cells.load(simd) * scale * later.load(simd);
                with_word.store(both);
                cells.store(both * arriving.load(simd));
                anywhere += both;
            }
            let anywhere = f32x16::splat(simd, total(anywhere));
            let inputs = self.with_word.array_windows().zip(&self.leaving);
            for (chunk, ((around, jumps), later)) in inputs.zip(&mut self.later).enumerate() {
                let mut parts = [later.load(simd) * (unlinked * scale), zero, zero];
                for jump in 0..NEAR {
                    parts[jump % 3] += shifted(simd, around, jump, BACK) * jumps[jump].load(simd);
                }
                later.store((parts[0] + parts[1]) + (parts[2] + anywhere * jumps[NEAR].load(simd)));
                if COUNTS {
                    let before = self.before.chunks(word)[chunk + 1].load(simd);
                    for (jump, uses) in self.uses[chunk].iter_mut().enumerate() {
                        let reached =
                            if jump < NEAR { shifted(simd, around, jump, BACK) } else { anywhere };
                        uses.store(uses.load(simd) + before * reached);
                    }
                }
            }
        }
    }
}
