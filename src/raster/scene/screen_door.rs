//! Opacity without blending: a fixed pattern of samples is left out.

use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i32x8, mask32x8};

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

    /// The samples that are left out, of eight in a row from a column that is a multiple of 4.
    #[inline(always)]
    pub(crate) fn gaps<S: Simd>(self, simd: S, row: usize) -> mask32x8<S> {
        i32x8::block_splat(i32x4::simd_from(simd, BAYER[row % 4])).simd_ge(i32::from(self.0))
    }
}
