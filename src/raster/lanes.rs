//! Small helpers that the kernels share.

use fearless_simd::prelude::*;

pub const LANE_NUMBERS: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The indices of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// Bits `first` to `last`, inclusive.
#[inline(always)]
pub fn bit_range(first: usize, last: usize) -> u64 {
    (2 << last) - (1 << first)
}

/// Takes a model point to homogeneous screen coordinates: x * w, y * w, w.
pub type Transform = [[f32; 4]; 3];

#[inline(always)]
pub fn transform<S: Simd, V: SimdBase<S, Element = f32>>(
    matrix: &Transform,
    [x, y, z]: [V; 3],
) -> [V; 3] {
    let [a, b, c] = matrix;
    [
        x * a[0] + y * a[1] + z * a[2] + a[3],
        x * b[0] + y * b[1] + z * b[2] + b[3],
        x * c[0] + y * c[1] + z * c[2] + c[3],
    ]
}

/// `[$body; 3]` with `$index` from 0 to 2. Unlike a closure it always inlines, and so keeps the SIMD level.
macro_rules! three {
    ($index:ident => $body:expr) => {
        [
            {
                let $index = 0;
                $body
            },
            {
                let $index = 1;
                $body
            },
            {
                let $index = 2;
                $body
            },
        ]
    };
}
pub(super) use three;
