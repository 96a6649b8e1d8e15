//! The DAC's gamma on vectors of bytes.
//!
//! A shuffle looks up 16 entries, so the whole table would take 16 of them. But past its steep start it
//! rises by 1 or 2 up to a knee, and by 0 or 1 from there: a bit for each entry, to be counted. With plain
//! look-ups, a frame of large polygons was measured to take 12% longer with AVX2, and 18% with AVX-512.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use crate::scene::colour::Gamma;
use crate::simd::lanes::{four, two};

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

/// The curve's tables, in vectors.
pub struct Dac<S: Simd> {
    /// The whole table, for vectors of 64 bytes. Two of them are looked up in one shuffle.
    quarters: [S::u8s; 4],
    start: S::u8s,
    knee: S::u8s,
    /// The halves of [`Curve::firsts`] and of [`Curve::rises`].
    halves: [[S::u8s; 2]; 2],
}

impl<S: Simd> Dac<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (Curve { start, knee, firsts, rises }, table) = (&*CURVE, Gamma::Dac.table());
        Self {
            quarters: four!(quarter => S::u8s::from_slice(simd, &table[64 * quarter..][..S::u8s::LEN])),
            start: sixteen(simd, start),
            knee: S::u8s::splat(simd, *knee),
            halves: two!(table => two!(half => sixteen(simd, &[firsts, rises][table][16 * half..]))),
        }
    }

    #[inline(always)]
    pub fn apply(&self, linear: S::u8s) -> S::u8s {
        let is_upper = linear.cast_signed().simd_lt(0);
        if S::u8s::LEN == 64 {
            let [a, b, c, d] = self.quarters;
            let index = linear & 127;
            return is_upper.select(c.concat_swizzle_dyn(d, index), a.concat_swizzle_dyn(b, index));
        }
        let bits_up_to = S::u8s::from_fn(linear.token(), |lane| u8::MAX >> (7 - lane % 8));
        let (eight, low) =
            ((linear.bitcast::<S::u16s>() >> 3).bitcast::<S::u8s>() & 15, linear & 15);
        let [first, rises] = two!(table => {
            let [lower, upper] = two!(half => self.halves[table][half].swizzle_dyn_within_blocks(eight));
            is_upper.select(upper, lower)
        });
        let risen = (rises & bits_up_to.swizzle_dyn_within_blocks(low)).count_ones();
        let shown = first + linear.min(self.knee) + risen;
        linear.simd_eq(low).select(self.start.swizzle_dyn_within_blocks(low), shown)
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

    fn apply<S: Simd>(simd: S, bytes: &mut [u8]) {
        for bytes in bytes.chunks_mut(S::u8s::LEN) {
            Dac::new(simd).apply(S::u8s::from_slice(simd, bytes)).store_slice(bytes);
        }
    }

    #[test]
    fn every_byte_gets_the_entry_of_the_table() {
        for level in SimdLevel::available() {
            let mut bytes: [u8; 256] = std::array::from_fn(|byte| byte as u8);
            dispatch!(level.level, simd => apply(simd, &mut bytes));
            assert_eq!(&bytes, Gamma::Dac.table(), "{level}");
        }
    }
}
