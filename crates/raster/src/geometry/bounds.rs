//! Boxes around points.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};

use crate::simd::lanes::three;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

impl Bounds {
    /// The box around finite points, or `None` if there are none. Their fourth values are ignored.
    #[inline(always)]
    pub(crate) fn around(points: impl Iterator<Item = [f32; 4]>) -> Option<Self> {
        let [low, high]: [[f32; 4]; 2] = dispatch!(Level::baseline(), simd => {
            let nothing = [f32x4::splat(simd, f32::INFINITY), f32x4::splat(simd, f32::NEG_INFINITY)];
            let grow = |[low, high]: [f32x4<_>; 2], point| [low.min(point), high.max(point)];
            // CPUs differ in which of two zeros they choose, and adding zero drops the sign.
            points.fold(nothing, grow).map(|corner| (corner + 0.0).into())
        });
        (low[0] <= high[0])
            .then_some(Self { low: three!(axis => low[axis]), high: three!(axis => high[axis]) })
    }

    /// The sum of its sides.
    pub(crate) fn girth(&self) -> f32 {
        (0..3).map(|axis| self.high[axis] - self.low[axis]).sum()
    }
}
