//! fastText's hashes, which choose an n-gram's bucket, and our own keys for whole tokens.

use fearless_simd::{i32x16, prelude::*, u32x16};
use twox_hash::XxHash3_64;

pub const FNV_START: u32 = 2_166_136_261;
const FNV_PRIME: u32 = 16_777_619;
const WORD_NGRAM_FACTOR: u64 = 116_049_371;

/// Hashes are worked out this many at a time.
pub const LANES: usize = 16;

/// Tokens of up to this many bytes have a key that takes no branch.
pub const SHORT_BYTES: usize = 16;

/// One step of 32-bit FNV-1a, with byte `at` of each lane. fastText sign-extends the byte.
#[inline(always)]
pub fn fnv_step<S: Simd>(hashes: u32x16<S>, bytes: u32x16<S>, at: u32) -> u32x16<S> {
    let signed = (bytes << (24 - 8 * at)).bitcast::<i32x16<S>>() >> 24;
    (hashes ^ signed.bitcast::<u32x16<S>>()) * FNV_PRIME
}

/// A token that is being hashed.
#[derive(Clone, Copy, Default)]
pub struct Unhashed {
    /// The part of the text that is still to do.
    pub start: u32,
    pub end: u32,
    pub hash: u32,
    /// The caller's number for it.
    pub owner: u32,
}

/// Takes every token's hash to its end, and tells `done`, perhaps after some that are unfinished.
/// Each round does `SHORT_BYTES` of every token, so `text` must go on that far after the last.
#[inline(always)]
pub fn fnv_all<S: Simd>(
    simd: S,
    text: &[u8],
    tokens: &mut Vec<Unhashed>,
    mut done: impl FnMut(u32, u32),
) {
    // Fewer tokens than this are quicker one by one.
    while tokens.len() > 2 {
        let (count, mut unfinished) = (tokens.len(), 0);
        tokens.resize(count.next_multiple_of(LANES), Unhashed::default());
        for first in (0..count).step_by(LANES) {
            let group: [Unhashed; LANES] = *tokens[first..].first_chunk().expect("it was padded");
            let mut words = [[0; LANES]; SHORT_BYTES / 4];
            for (lane, token) in group.iter().enumerate() {
                let bytes = text[token.start as usize..][..SHORT_BYTES].as_chunks().0;
                words
                    .iter_mut()
                    .zip(bytes)
                    .for_each(|(words, &bytes)| words[lane] = u32::from_le_bytes(bytes));
            }
            let lens: i32x16<S> =
                u32x16::from_fn(simd, |lane| group[lane].end - group[lane].start).bitcast();
            let mut hashes = u32x16::from_fn(simd, |lane| group[lane].hash);
            for at in 0..SHORT_BYTES {
                let next =
                    fnv_step(hashes, u32x16::from_slice(simd, &words[at / 4]), at as u32 % 4);
                hashes = lens.simd_gt(at as i32).select(next, hashes);
            }
            for (token, hash) in group.into_iter().zip(hashes.to_array()).take(count - first) {
                done(token.owner, hash);
                let start = token.start + SHORT_BYTES as u32;
                tokens[unfinished] = Unhashed { start, hash, ..token };
                unfinished += usize::from(start < token.end);
            }
        }
        tokens.truncate(unfinished);
    }
    for Unhashed { start, end, hash, owner } in tokens.drain(..) {
        let step = |hash: u32, &byte: &u8| (hash ^ byte as i8 as u32).wrapping_mul(FNV_PRIME);
        done(owner, text[start as usize..end as usize].iter().fold(hash, step));
    }
}

/// The hash of a word n-gram with one more token. That of no tokens is 0.
#[inline(always)]
pub fn extend(ngram: u64, token: u32) -> u64 {
    ngram.wrapping_mul(WORD_NGRAM_FACTOR).wrapping_add(token as i32 as u64)
}

/// Remainders by Barrett reduction, which multiplies in place of dividing.
#[derive(Clone, Copy)]
pub struct Modulus {
    divisor: u32,
    reciprocal: u64,
}

impl Modulus {
    pub fn new(divisor: u32) -> Self {
        Self { divisor, reciprocal: u64::MAX / u64::from(divisor.max(1)) }
    }

    // Each quotient is right, or one too small.
    #[inline(always)]
    pub fn of_u64(self, value: u64) -> u32 {
        let quotient = (u128::from(value) * u128::from(self.reciprocal)) >> 64;
        self.rest(value as u32, quotient as u32)
    }

    #[inline(always)]
    pub fn of_u32(self, value: u32) -> u32 {
        self.rest(value, ((u64::from(value) * (self.reciprocal >> 32)) >> 32) as u32)
    }

    #[inline(always)]
    fn rest(self, value: u32, quotient: u32) -> u32 {
        let rest = value.wrapping_sub(quotient.wrapping_mul(self.divisor));
        rest.min(rest.wrapping_sub(self.divisor))
    }
}

/// The key of the first `len` of these bytes. No token holds a NUL, so padding is not ambiguous.
#[inline(always)]
pub fn short_key(bytes: &[u8; SHORT_BYTES], len: usize) -> u64 {
    static MASKS: [u128; SHORT_BYTES + 1] = {
        let (mut masks, mut len) = ([u128::MAX; SHORT_BYTES + 1], 0);
        while len < SHORT_BYTES {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    // Each has a byte that UTF-8 never has, so that no text makes a factor zero.
    const SEEDS: [u64; 2] = [0x9E37_FF79_B97F_4A7D, 0xD1B5_4A32_FE92_ED03];
    let token = u128::from_le_bytes(*bytes) & MASKS[len.min(SHORT_BYTES)];
    let product = u128::from(token as u64 ^ SEEDS[0]) * u128::from((token >> 64) as u64 ^ SEEDS[1]);
    product as u64 ^ (product >> 64) as u64
}

/// The 64 bits that stand for a token. Imported models store these.
#[inline]
pub fn key(token: &[u8]) -> u64 {
    if token.len() > SHORT_BYTES {
        return XxHash3_64::oneshot(token);
    }
    let mut bytes = [0; SHORT_BYTES];
    bytes[..token.len()].copy_from_slice(token);
    short_key(&bytes, token.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 4000, ..Default::default()
        })]

        #[test]
        fn remainders_are_exact(value: u64, divisor in 1..=i32::MAX as u32, shift in 0..31u32) {
            let divisor = (divisor >> shift).max(1);
            let modulus = super::Modulus::new(divisor);
            for value in [value, value | u64::from(u32::MAX), u64::MAX, divisor.into()] {
                prop_assert_eq!(u64::from(modulus.of_u64(value)), value % u64::from(divisor));
                prop_assert_eq!(modulus.of_u32(value as u32), value as u32 % divisor);
            }
        }
    }
}
