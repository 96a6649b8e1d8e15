//! Boxes around points.

use super::lanes::{four, three};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

impl Bounds {
    /// Of finite points, if there are any. Their fourth values are ignored.
    #[inline(always)]
    pub(super) fn around(points: impl Iterator<Item = [f32; 4]>) -> Option<Self> {
        // Plain comparisons compile to one instruction; `min` and `max` would also handle NaN.
        let grow = |[low, high]: [[f32; 4]; 2], point: [f32; 4]| {
            [
                four!(axis => if low[axis] < point[axis] { low[axis] } else { point[axis] }),
                four!(axis => if high[axis] > point[axis] { high[axis] } else { point[axis] }),
            ]
        };
        let [low, high] = points.fold([[f32::INFINITY; 4], [f32::NEG_INFINITY; 4]], grow);
        (low[0] <= high[0])
            .then_some(Self { low: three!(axis => low[axis]), high: three!(axis => high[axis]) })
    }

    /// The sum of its sides.
    pub(super) fn girth(&self) -> f32 {
        (0..3).map(|axis| self.high[axis] - self.low[axis]).sum()
    }
}
