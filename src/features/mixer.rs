//! Three rounds of AES as a mixing function from 16 bytes to 8. Nothing here is secret.
//!
//! Processors do a round in one instruction, which makes this the cheapest well-mixed hash of a
//! short token. The rounds are the standard's, so every implementation gives the same result.
#![allow(unsafe_code)]

use super::hash;
use crate::vector::simd::SimdLevel;

/// The bytes that are mixed at once.
pub const PIECE: usize = 16;
/// The spans that are mixed at once.
pub const STEP: usize = 8;

type Block = [u8; PIECE];

const ROUND_KEYS: [Block; 3] = [
    0x243F_6A88_85A3_08D3_1319_8A2E_0370_7344_u128.to_le_bytes(),
    0xA409_3822_299F_31D0_082E_FA98_EC4E_6C89_u128.to_le_bytes(),
    0x4528_21E6_38D0_1377_BE54_66CF_34E9_0C6C_u128.to_le_bytes(),
];

/// Ones in the first `len` bytes, and then zeros.
#[inline(always)]
fn leading(len: usize) -> &'static Block {
    static ONES_THEN_ZEROS: [Block; 2] = [[0xFF; PIECE], [0; PIECE]];
    let window = &ONES_THEN_ZEROS.as_flattened()[PIECE - len.min(PIECE)..];
    window.first_chunk().expect("within the table")
}

/// A way to compute the function.
pub trait Mixer: Copy {
    /// The first 8 bytes of three rounds over `tweak` XORed with the first `len` of `bytes`.
    fn mix(self, bytes: &Block, len: usize, tweak: u64) -> u64;

    /// Gives each span of `text` a key: `seed` XORed with its mixed pieces, which have one of `tweaks`
    /// each and must be readable. Returns a bit for each span that has more pieces than that.
    /// With `LETTERS`, the keys hold their [`hash::letters`].
    #[inline(always)]
    fn mix_spans<const PIECES: usize, const LETTERS: bool>(
        self,
        text: &[u8],
        starts: &[u32; STEP],
        ends: &[u32; STEP],
        (seed, tweaks): (u64, [u64; PIECES]),
        keys: &mut [u64; STEP],
    ) -> u8 {
        let mut too_long = 0;
        for at in 0..STEP {
            let mut key = seed;
            let (start, len) = (starts[at] as usize, (ends[at] - starts[at]) as usize);
            let pieces = text[start..start + PIECES * PIECE].as_chunks().0;
            for place in 0..PIECES {
                key ^= self.mix(&pieces[place], len.saturating_sub(place * PIECE), tweaks[place]);
            }
            keys[at] = if LETTERS { hash::with_letters(key, &pieces[0], len) } else { key };
            too_long |= u8::from(len > PIECES * PIECE) << at;
        }
        too_long
    }
}

/// Runs anywhere.
#[derive(Clone, Copy)]
pub struct Portable;

impl Mixer for Portable {
    fn mix(self, bytes: &Block, len: usize, tweak: u64) -> u64 {
        let kept = u128::from_le_bytes(*bytes) & u128::from_le_bytes(*leading(len));
        let mut block = (kept ^ u128::from(tweak)).to_le_bytes().into();
        ROUND_KEYS.iter().for_each(|&key| aes::hazmat::cipher_round(&mut block, &key.into()));
        u128::from_le_bytes(block.into()) as u64
    }
}

/// Proof that the processor has the AES instructions. Only `with_mixer` makes one.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[derive(Clone, Copy)]
struct Native;

#[cfg(target_arch = "x86_64")]
impl Mixer for Native {
    #[inline(always)]
    fn mix(self, bytes: &Block, len: usize, tweak: u64) -> u64 {
        use std::arch::x86_64::*;
        let load = bytemuck::cast::<Block, __m128i>;
        // SAFETY: these work on registers only, and `self` shows that AES is there.
        unsafe {
            let mut block = _mm_xor_si128(
                _mm_and_si128(load(*bytes), load(*leading(len))),
                _mm_cvtsi64_si128(tweak.cast_signed()),
            );
            for key in ROUND_KEYS {
                block = _mm_aesenc_si128(block, load(key));
            }
            _mm_cvtsi128_si64(block).cast_unsigned()
        }
    }
}

/// Proof that it also has AVX2 and VAES, which mixes two pieces at once.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
struct Paired;

#[cfg(target_arch = "x86_64")]
impl Mixer for Paired {
    #[inline(always)]
    fn mix(self, bytes: &Block, len: usize, tweak: u64) -> u64 {
        Native.mix(bytes, len, tweak)
    }

    #[inline(always)]
    fn mix_spans<const PIECES: usize, const LETTERS: bool>(
        self,
        text: &[u8],
        starts: &[u32; STEP],
        ends: &[u32; STEP],
        (seed, tweaks): (u64, [u64; PIECES]),
        out: &mut [u64; STEP],
    ) -> u8 {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        let last_start = text.len().checked_sub(PIECES * PIECE).expect("the text is padded");
        // SAFETY: `self` shows that the instructions are there. Each load is of a piece of a span,
        // after the assertion that no span starts past `last_start`. The stores fill `out`.
        unsafe {
            let (firsts, limit) = (cast(*starts), last_start.min(u32::MAX as usize) as u32);
            let within = _mm256_cmpeq_epi32(_mm256_min_epu32(firsts, cast([limit; 8])), firsts);
            assert!(_mm256_movemask_epi8(within) == -1);
            let lens = _mm256_sub_epi32(cast(*ends), firsts);
            let mut keys = [_mm256_set1_epi64x(seed.cast_signed()); 4];
            let mut heads = keys;
            // Span `at` is in the low half of a vector, and span `at + 4` in the high half.
            for (at, key) in keys.iter_mut().enumerate() {
                let len = _mm256_shuffle_epi8(lens, _mm256_set1_epi8(4 * at as i8));
                // Volatile, or they would be taken out of `firsts`, which is slower than reading them.
                let (low, high) = (
                    (&raw const starts[at]).read_volatile(),
                    (&raw const starts[at + 4]).read_volatile(),
                );
                for (place, tweak) in tweaks.into_iter().enumerate() {
                    let piece = |start: u32| text.as_ptr().add(start as usize + place * PIECE);
                    let bytes = _mm256_loadu2_m128i(piece(high).cast(), piece(low).cast());
                    let offsets: Block = std::array::from_fn(|byte| (place * PIECE + byte) as u8);
                    let kept = _mm256_and_si256(bytes, _mm256_cmpgt_epi8(len, cast([offsets; 2])));
                    if place == 0 {
                        heads[at] = kept;
                    }
                    let mut block = _mm256_xor_si256(kept, cast([tweak, 0, tweak, 0]));
                    for key in ROUND_KEYS {
                        block = _mm256_aesenc_epi128(block, cast([key; 2]));
                    }
                    *key = _mm256_xor_si256(*key, block);
                }
            }
            let mut pairs = [keys[0]; 2];
            for (pair, at) in pairs.iter_mut().zip([0, 2]) {
                *pair = _mm256_unpacklo_epi64(keys[at], keys[at + 1]);
                if LETTERS {
                    // The top bit of each letter is set, and a sum of those is 128 times the count.
                    let head = _mm256_unpacklo_epi64(heads[at], heads[at + 1]);
                    let moved = _mm256_add_epi8(head, cast([0x80 - b'a'; 32]));
                    let is_ascii_letter = _mm256_cmpgt_epi8(cast([i8::MIN + 26; 32]), moved);
                    let tops = _mm256_and_si256(
                        _mm256_or_si256(is_ascii_letter, head),
                        cast([0x80u8; 32]),
                    );
                    let sums = _mm256_sad_epu8(tops, _mm256_setzero_si256());
                    *pair = _mm256_or_si256(
                        _mm256_and_si256(*pair, cast([!hash::LETTERS_MASK; 4])),
                        _mm256_slli_epi64::<{ hash::LETTERS_SHIFT as i32 - 7 }>(sums),
                    );
                }
            }
            let [first, second] = pairs;
            let too_long = _mm256_cmpgt_epi32(lens, _mm256_set1_epi32((PIECES * PIECE) as i32));
            let out = out.as_mut_ptr().cast::<__m256i>();
            out.write_unaligned(_mm256_permute2x128_si256::<0x20>(first, second));
            out.add(1).write_unaligned(_mm256_permute2x128_si256::<0x31>(first, second));
            _mm256_movemask_ps(cast(too_long)) as u8
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Mixer for Native {
    #[inline(always)]
    fn mix(self, bytes: &Block, len: usize, tweak: u64) -> u64 {
        use std::arch::aarch64::*;
        // SAFETY: each load is of a whole 16-byte array, and `self` shows that AES is there.
        unsafe {
            // Arm adds a key before its round, where the standard adds it after.
            let mut block = vandq_u8(vld1q_u8(bytes.as_ptr()), vld1q_u8(leading(len).as_ptr()));
            for key in [u128::from(tweak).to_le_bytes(), ROUND_KEYS[0], ROUND_KEYS[1]] {
                block = vaesmcq_u8(vaeseq_u8(block, vld1q_u8(key.as_ptr())));
            }
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(block))
                ^ u128::from_le_bytes(ROUND_KEYS[2]) as u64
        }
    }
}

/// Work that needs a mixer. `run` must be `#[inline(always)]`, to be compiled with the instructions.
pub trait Mixing {
    type Output;

    fn run(self, mixer: impl Mixer) -> Self::Output;
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "aes,avx"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "aes"))]
fn run_native<W: Mixing>(work: W) -> W::Output {
    work.run(Native)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "aes,avx2,vaes")]
fn run_paired<W: Mixing>(work: W) -> W::Output {
    work.run(Paired)
}

/// Does `work` with the fastest mixer that this processor has, and that goes with `simd`.
#[inline]
pub fn with_mixer<W: Mixing>(simd: SimdLevel, work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if simd.level.as_avx2().is_some()
        && is_x86_feature_detected!("aes")
        && is_x86_feature_detected!("vaes")
    {
        // SAFETY: all three features were just detected.
        return unsafe { run_paired(work) };
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("aes") && is_x86_feature_detected!("avx") {
        // SAFETY: both features were just detected.
        return unsafe { run_native(work) };
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("aes") {
        // SAFETY: the feature was just detected.
        return unsafe { run_native(work) };
    }
    let _ = simd;
    work.run(Portable)
}
