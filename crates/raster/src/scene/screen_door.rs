//! Opacity without blending: a fixed pattern of samples is left out.

use fearless_simd::prelude::*;

use crate::simd::lanes::each;

/// The order in which the samples of each 4x4 square are kept as opacity rises, by row and column.
const BAYER: [[i32; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// How many of every 16 samples a surface covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScreenDoor(u8);

impl ScreenDoor {
    pub const OPAQUE: Self = Self(16);

    /// `opacity` runs from 0 to 1. NaN keeps no sample.
    #[inline]
    pub fn new(opacity: f32) -> Self {
        Self((0..16u8).filter(|&rank| opacity > (f32::from(rank) + 0.5) / 16.0).count() as u8)
    }

    /// The share of samples that it keeps.
    pub fn share(self) -> f32 {
        f32::from(self.0) / 16.0
    }

    /// Whether the sample at this column and row of the picture's samples is drawn.
    #[inline(always)]
    pub fn keeps(self, column: usize, row: usize) -> bool {
        BAYER[row % 4][column % 4] < self.0.into()
    }

    /// The samples that are left out, of a vector that starts at this index in rows of eight samples.
    #[inline(always)]
    pub(crate) fn gaps<S: Simd>(self, simd: S, first: usize) -> S::mask32s {
        const RANKS: [[i32; 4]; 8] = each!(half in 0 1 2 3 4 5 6 7 => BAYER[half / 2]);
        let ranks = &RANKS.as_flattened()[first % 32..][..S::i32s::LEN];
        S::i32s::from_slice(simd, ranks).simd_ge(i32::from(self.0))
    }
}
