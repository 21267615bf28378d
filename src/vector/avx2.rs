//! The two steps that need instructions which portable vectors cannot name. Their callers have the
//! portable twins, and AVX-512 uses these too.

use std::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::kernel;

kernel!(
    /// The 32-bit lanes of `items`, in the given order.
    #[inline(always)]
    pub fn permute(_avx2: Avx2, items: [u64; 4], order: &[u32; 8]) -> [u64; 4] {
        cast(_mm256_permutevar8x32_epi32(cast(items), cast(*order)))
    }
);

kernel!(
    /// For each bucket of fingerprints and rows: its least row that is not zero, among the last one
    /// and those whose fingerprint is the key's low half. No result leaves the vector registers.
    #[inline(always)]
    pub fn rows_of_step(_avx2: Avx2, buckets: [&[[u32; 8]; 2]; 8], keys: &[u64; 8]) -> [u32; 8] {
        let last = _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, -1);
        // The chosen rows are negated and the others zeroed, so the greatest is the one wanted.
        let chosen = |at: usize| {
            let [fingerprints, rows] = *buckets[at];
            let fingerprint = _mm256_set1_epi32(bytemuck::cast_ref::<_, [i32; 16]>(keys)[2 * at]);
            let matches = _mm256_cmpeq_epi32(cast(fingerprints), fingerprint);
            _mm256_sign_epi32(cast(rows), _mm256_or_si256(matches, last))
        };
        // Each round halves the lanes of every bucket, and joins two vectors.
        let two = |a, b| _mm256_max_epu32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let four =
            |a, b| _mm256_max_epu32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
        let low = four(two(chosen(0), chosen(1)), two(chosen(2), chosen(3)));
        let high = four(two(chosen(4), chosen(5)), two(chosen(6), chosen(7)));
        let crossed = _mm256_permute2x128_si256::<0x21>(low, high);
        let greatest = _mm256_max_epu32(crossed, _mm256_blend_epi32::<0xF0>(low, high));
        cast(_mm256_sub_epi32(_mm256_setzero_si256(), greatest))
    }
);
