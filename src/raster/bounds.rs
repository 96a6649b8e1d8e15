//! Boxes around points.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};

use super::lanes::three;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

impl Bounds {
    /// Of finite points, if there are any. Their fourth values are ignored.
    pub(super) fn around(points: impl Iterator<Item = [f32; 4]>) -> Option<Self> {
        let bounds = dispatch!(Level::baseline(), simd => {
            let mut range = Range::new(simd);
            points.for_each(|point| range.include(point.simd_into(simd)));
            range.bounds()
        });
        (bounds.low[0] <= bounds.high[0]).then_some(bounds)
    }

    /// The sum of its sides.
    pub(super) fn girth(&self) -> f32 {
        (0..3).map(|axis| self.high[axis] - self.low[axis]).sum()
    }
}

/// Bounds while they grow.
pub(super) struct Range<S: Simd> {
    low: f32x4<S>,
    high: f32x4<S>,
}

impl<S: Simd> Range<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { low: f32x4::splat(simd, f32::INFINITY), high: f32x4::splat(simd, f32::NEG_INFINITY) }
    }

    #[inline(always)]
    pub fn include(&mut self, point: f32x4<S>) {
        (self.low, self.high) = (self.low.min(point), self.high.max(point));
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds { low: three!(axis => self.low[axis]), high: three!(axis => self.high[axis]) }
    }
}
