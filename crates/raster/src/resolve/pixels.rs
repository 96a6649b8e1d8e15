//! Averaging samples, and packing pixels as bytes.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x32};

/// A pixel's colour, rounded half up, from the sums of its samples' red and blue, and green, each in place.
#[inline(always)]
pub fn mean<S: Simd, V: SimdInt<S, Element = i32>, const SIDE: usize>(red_blue: V, green: V) -> V {
    let (shift, half) = ((SIDE * SIDE).ilog2(), (SIDE * SIDE / 2) as i32);
    ((red_blue + half * 0x1_0001) >> shift) & 0xff_00ff | ((green + half * 0x100) >> shift) & 0xff00
}

/// Eight colours as 24 bytes, and 8 more that mean nothing.
#[inline(always)]
pub fn rgb_bytes<S: Simd>(simd: S, colours: i32x8<S>) -> [u8; 32] {
    let without_fourth = u8x32::from_fn(simd, |byte| (byte % 16 % 12 * 4 / 3) as u8);
    let words: i32x8<S> = colours.swizzle_dyn_within_blocks(without_fourth);
    let without_gaps = u8x32::from_fn(simd, |byte| (byte + byte / 12 * 4).min(31) as u8);
    words.bitcast::<u8x32<S>>().swizzle_dyn(without_gaps).into()
}
