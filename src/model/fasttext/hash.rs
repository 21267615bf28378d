//! fastText's hashes, which choose an n-gram's bucket, and our own keys for whole tokens.

use twox_hash::XxHash3_64;

pub const FNV_START: u32 = 2_166_136_261;
pub const FNV_PRIME: u32 = 16_777_619;
const WORD_NGRAM_FACTOR: u64 = 116_049_371;

/// Tokens of up to this many bytes have a key that takes no branch.
pub const SHORT_BYTES: usize = 16;

/// 32-bit FNV-1a as fastText has it, with each byte sign-extended.
#[inline(always)]
pub fn fnv(token: &[u8]) -> u32 {
    token.iter().fold(FNV_START, |hash, &byte| (hash ^ byte as i8 as u32).wrapping_mul(FNV_PRIME))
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
