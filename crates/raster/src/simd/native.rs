//! Operations that AVX2 and AVX-512 have instructions for, and `fearless_simd` lacks.

#![cfg_attr(not(any(target_arch = "x86", target_arch = "x86_64")), allow(unused_labels))]

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::prelude::*;

use super::lanes::{Floats, Ints, debug_check, lanes};

/// An operation on two vectors: for AVX-512, for AVX2, and for all levels whose vectors have 16 bytes.
macro_rules! by_level {
    (|$a:ident, $b:ident| $avx512:expr, $avx2:expr, $others:expr $(,)?) => {
        'result: {
            by_level!('result, Avx512, u8x64, __m512i, $a, $b, $avx512);
            by_level!('result, Avx2, u8x32, __m256i, $a, $b, $avx2);
            debug_check(S::u8s::LEN == 16);
            $others
        }
    };
    ($result:lifetime, $level:ident, $bytes:ident, $register:ident, $a:ident, $b:ident, $body:expr) => {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if const { S::u8s::LEN == size_of::<$register>() }
            && let fearless_simd::Level::$level(token) = $a.token().level()
        {
            use fearless_simd::$bytes;
            fearless_simd::kernel!(
                #[inline(always)]
                fn run(token: $level, $a: $register, $b: $register) -> $register {
                    $body
                }
            );
            let first = $bytes::from_slice(token, $a.bitcast::<S::u8s>().as_slice());
            let second = $bytes::from_slice(token, $b.bitcast::<S::u8s>().as_slice());
            let result = $bytes::simd_from(token, run(token, first.into(), second.into()));
            break $result S::u8s::from_slice($a.token(), result.as_slice()).bitcast();
        }
    };
}

/// For each two bytes: `(128 - (weights[0] * values[0] + weights[1] * values[1])) >> 8`. The two weights
/// may sum to at most 256.
#[inline(always)]
pub fn negated_mix<S: Simd>(weights: S::u8s, values: S::i8s) -> S::i16s {
    by_level!(
        |weights, values| _mm512_mulhrs_epi16(
            _mm512_maddubs_epi16(weights, values),
            _mm512_set1_epi16(-128)
        ),
        _mm256_mulhrs_epi16(_mm256_maddubs_epi16(weights, values), _mm256_set1_epi16(-128)),
        {
            let (weights, values): (S::u16s, S::i16s) = (weights.bitcast(), values.bitcast());
            let first = (weights & 255).bitcast::<S::i16s>() * (values << 8 >> 8);
            let second = (weights >> 8).bitcast::<S::i16s>() * (values >> 8);
            -((first + second + 127) >> 8)
        },
    )
}

/// For each lane, the value whose index is in that lane of `order`, modulo the number of lanes.
#[inline(always)]
pub fn permute<S: Simd>(values: Floats<S>, order: Ints<S>) -> Floats<S> {
    by_level!(
        |values, order| _mm512_permutexvar_epi32(order, values),
        _mm256_permutevar8x32_epi32(values, order),
        Floats::<S>::from_fn(values.token(), |lane| values[order[lane] as usize % lanes::<S>()]),
    )
}

/// Within each 16 bytes, interleaves the low halves of two vectors, and the high halves.
macro_rules! zip {
    ($name:ident, $lanes:ident, $low512:ident $high512:ident, $low256:ident $high256:ident) => {
        #[inline(always)]
        pub fn $name<S: Simd>(a: Ints<S>, b: Ints<S>) -> [Ints<S>; 2] {
            let (a, b): (S::$lanes, S::$lanes) = (a.bitcast(), b.bitcast());
            [
                by_level!(|a, b| $low512(a, b), $low256(a, b), a.zip_low(b).bitcast()),
                by_level!(|a, b| $high512(a, b), $high256(a, b), a.zip_high(b).bitcast()),
            ]
        }
    };
}
zip!(zip_8, u8s, _mm512_unpacklo_epi8 _mm512_unpackhi_epi8, _mm256_unpacklo_epi8 _mm256_unpackhi_epi8);
zip!(zip_16, u16s, _mm512_unpacklo_epi16 _mm512_unpackhi_epi16, _mm256_unpacklo_epi16 _mm256_unpackhi_epi16);
zip!(zip_32, u32s, _mm512_unpacklo_epi32 _mm512_unpackhi_epi32, _mm256_unpacklo_epi32 _mm256_unpackhi_epi32);
zip!(zip_64, u64s, _mm512_unpacklo_epi64 _mm512_unpackhi_epi64, _mm256_unpacklo_epi64 _mm256_unpackhi_epi64);
