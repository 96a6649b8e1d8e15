//! A tile's sample grid, in the fixed-point units that vertices snap to.

use fearless_simd::prelude::*;

use crate::screen::{Rect, Screen};
use crate::simd::lanes::{Floats, Ints, MAX_LANES, below, highest, load, lowest, two};

/// Adding this, 1.5 * 2^23, rounds a float to the nearest integer, ties to even, and leaves it in the low bits.
const SHIFTER: f32 = (3 << 22) as f32;

/// What snapping and set-up need of the screen and the tile, ready in every lane.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Grid {
    /// The viewport's centre, in units from the tile's first sample, less the bits of [`SHIFTER`].
    centre: [[i32; MAX_LANES]; 2],
    /// The tile's last sample, counted from its first.
    last: [[i32; MAX_LANES]; 2],
    almost_a_sample: [i32; MAX_LANES],
    /// Samples are `1 << pitch_bits` units apart.
    pitch_bits: u32,
}

impl Grid {
    pub fn new(screen: &Screen, tile: Rect) -> Self {
        let pitch_bits = screen.pitch_bits;
        let centre = two!(axis => screen.centre[axis] - (tile.first[axis] << pitch_bits));
        Self {
            centre: two!(axis => [centre[axis] - SHIFTER.to_bits() as i32; _]),
            last: two!(axis => [tile.last[axis] - tile.first[axis]; _]),
            almost_a_sample: [(1 << pitch_bits) - 1; _],
            pitch_bits,
        }
    }

    /// Its bound lets a shift be one instruction.
    #[inline(always)]
    pub fn pitch_bits(&self) -> u32 {
        below(self.pitch_bits as usize, 16) as u32
    }

    /// From units off the viewport's centre to whole units from the tile's first sample.
    #[inline(always)]
    pub fn snap<S: Simd>(&self, simd: S, axis: usize, units: Floats<S>) -> Ints<S> {
        (units + SHIFTER).bitcast::<Ints<S>>() + load::<S, Ints<S>, _>(simd, &self.centre[axis], 0)
    }

    /// Where a sample lies.
    #[inline(always)]
    pub fn units<S: Simd>(&self, sample: [Ints<S>; 2]) -> [Ints<S>; 2] {
        two!(axis => sample[axis] << self.pitch_bits())
    }

    /// The first and the last sample of the tile within each triangle's box.
    #[inline(always)]
    pub fn sample_box<S: Simd>(&self, simd: S, corners: [&[Ints<S>; 3]; 2]) -> [[Ints<S>; 2]; 2] {
        let (bits, almost): (_, Ints<S>) =
            (self.pitch_bits(), load(simd, &self.almost_a_sample, 0));
        let last: [Ints<S>; 2] = two!(axis => load(simd, &self.last[axis], 0));
        [
            two!(axis => ((lowest(corners[axis]) + almost) >> bits).max(0)),
            two!(axis => (highest(corners[axis]) >> bits).min(last[axis])),
        ]
    }
}
