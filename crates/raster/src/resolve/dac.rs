//! The DAC's gamma on vectors of bytes.
//!
//! A shuffle looks up 16 entries, so the whole table would take 16 of them. But past its steep start it
//! rises by 1 or 2 up to a knee, and by 0 or 1 from there: a bit for each entry, to be counted.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use crate::scene::colour::Gamma;
use crate::simd::lanes::two;

/// The entries that are looked up as they are.
const STEEP: usize = 16;

struct Curve {
    start: [u8; STEEP],
    knee: u8,
    /// For each 8 entries: the first, less its index or the knee's; and which of them rise by the greater amount.
    firsts: [u8; 32],
    rises: [u8; 32],
}

static CURVE: LazyLock<Curve> = LazyLock::new(|| {
    let table = Gamma::Dac.table();
    let knee = (1..256).find(|&byte| table[byte] == table[byte - 1]).map_or(255, |flat| flat - 1);
    let excess = |byte: usize| table[byte] - byte.min(knee) as u8;
    let rise = |byte: usize| u8::from(excess(byte) != excess(byte - 1)) << (byte % 8);
    Curve {
        start: std::array::from_fn(|byte| table[byte]),
        knee: knee as u8,
        firsts: std::array::from_fn(|eight| excess(8 * eight)),
        rises: std::array::from_fn(|eight| (8 * eight + 1..8 * eight + 8).map(rise).sum()),
    }
});

/// Fills `out` from the start of `linear`, which must go on to the end of a vector.
#[inline(always)]
pub fn apply<S: Simd>(simd: S, linear: &[u8], out: &mut [u8]) {
    let Curve { start, knee, firsts, rises } = &*CURVE;
    let (start, knee) = (sixteen(simd, start), S::u8s::splat(simd, *knee));
    let tables = two!(table => two!(half => sixteen(simd, &[firsts, rises][table][16 * half..])));
    let bits_up_to = S::u8s::from_fn(simd, |lane| u8::MAX >> (7 - lane % 8));
    for (linear, out) in linear.chunks_exact(S::u8s::LEN).zip(out.chunks_mut(S::u8s::LEN)) {
        let linear = S::u8s::from_slice(simd, linear);
        let (eight, low) =
            ((linear.bitcast::<S::u16s>() >> 3).bitcast::<S::u8s>() & 15, linear & 15);
        let is_upper = linear.cast_signed().simd_lt(0);
        let [first, rises] = two!(table => {
            let [lower, upper] = two!(half => tables[table][half].swizzle_dyn_within_blocks(eight));
            is_upper.select(upper, lower)
        });
        let risen = (rises & bits_up_to.swizzle_dyn_within_blocks(low)).count_ones();
        let shown = first + linear.min(knee) + risen;
        let shown = linear.simd_eq(low).select(start.swizzle_dyn_within_blocks(low), shown);
        if out.len() == S::u8s::LEN {
            shown.store_slice(out);
        } else {
            out.iter_mut().zip(shown.as_slice()).for_each(|(out, &byte)| *out = byte);
        }
    }
}

/// The first 16 entries, in each block of a vector.
#[inline(always)]
fn sixteen<S: Simd>(simd: S, entries: &[u8]) -> S::u8s {
    S::u8s::block_splat(SimdBase::from_slice(simd, &entries[..16]))
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd::level::SimdLevel;

    #[test]
    fn every_byte_gets_the_entry_of_the_table() {
        for level in SimdLevel::available() {
            let (linear, mut bytes): ([u8; 256], _) =
                (std::array::from_fn(|byte| byte as u8), [0; _]);
            dispatch!(level.level, simd => apply(simd, &linear, &mut bytes));
            assert_eq!(&bytes, Gamma::Dac.table(), "{level}");
        }
    }
}
