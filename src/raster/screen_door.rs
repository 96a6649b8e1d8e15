//! Opacity without blending: a fixed pattern of samples is left out.

/// The order in which the samples of each 4x4 square are kept as opacity rises, by row and column.
const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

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

    /// Whether the sample at this column and row of the picture's samples is drawn.
    #[inline(always)]
    pub fn keeps(self, column: usize, row: usize) -> bool {
        BAYER[row % 4][column % 4] < self.0
    }
}
