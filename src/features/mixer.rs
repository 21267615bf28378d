//! Three rounds of AES as a mixing function from 16 bytes to 8. Nothing here is secret.
//!
//! Processors do a round in one instruction, which makes this the cheapest well-mixed hash of a
//! short token. The rounds are the standard's, so every implementation gives the same result.
#![allow(unsafe_code)]

pub type Block = [u8; 16];

const ROUND_KEYS: [Block; 3] = [
    0x243F_6A88_85A3_08D3_1319_8A2E_0370_7344_u128.to_le_bytes(),
    0xA409_3822_299F_31D0_082E_FA98_EC4E_6C89_u128.to_le_bytes(),
    0x4528_21E6_38D0_1377_BE54_66CF_34E9_0C6C_u128.to_le_bytes(),
];

/// A way to compute the function.
pub trait Mixer: Copy {
    /// The first 8 bytes of three rounds over `(bytes & keep) ^ tweak`.
    fn mix(self, bytes: &Block, keep: &Block, tweak: u64) -> u64;
}

/// Runs anywhere.
#[derive(Clone, Copy)]
pub struct Portable;

impl Mixer for Portable {
    fn mix(self, bytes: &Block, keep: &Block, tweak: u64) -> u64 {
        let mut block = (u128::from_le_bytes(*bytes) & u128::from_le_bytes(*keep)
            ^ u128::from(tweak))
        .to_le_bytes()
        .into();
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
    fn mix(self, bytes: &Block, keep: &Block, tweak: u64) -> u64 {
        use std::arch::x86_64::*;
        let load = bytemuck::cast::<Block, __m128i>;
        // SAFETY: these work on registers only, and `self` shows that AES is there.
        unsafe {
            let mut block = _mm_xor_si128(
                _mm_and_si128(load(*bytes), load(*keep)),
                _mm_cvtsi64_si128(tweak.cast_signed()),
            );
            for key in ROUND_KEYS {
                block = _mm_aesenc_si128(block, load(key));
            }
            _mm_cvtsi128_si64(block).cast_unsigned()
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Mixer for Native {
    #[inline(always)]
    fn mix(self, bytes: &Block, keep: &Block, tweak: u64) -> u64 {
        use std::arch::aarch64::*;
        // SAFETY: each load is of a whole 16-byte array, and `self` shows that AES is there.
        unsafe {
            // Arm adds a key before its round, where the standard adds it after.
            let mut block = vandq_u8(vld1q_u8(bytes.as_ptr()), vld1q_u8(keep.as_ptr()));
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

/// Does `work` with the fastest mixer that this processor has.
#[inline]
pub fn with_mixer<W: Mixing>(work: W) -> W::Output {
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
    work.run(Portable)
}
