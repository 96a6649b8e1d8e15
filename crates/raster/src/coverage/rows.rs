//! Which rows of a strip lie inside a triangle, from where its edges cross the strip.

use fearless_simd::prelude::*;

use crate::simd::lanes::{Floats, Ints, three, to_float};
use crate::tile::SPAN;

/// In rows: far more than the rounding of a crossing that lies within the tile.
const MARGIN: f32 = 1.0 / 64.0;

/// For a triangle and a strip in each lane.
pub struct Crossings<S: Simd> {
    step_x: [Ints<S>; 3],
    /// Negative for an edge that has the inside below it.
    rows_per_unit: [Floats<S>; 3],
    /// The rows to consider, less one.
    height: Floats<S>,
}

impl<S: Simd> Crossings<S> {
    #[inline(always)]
    pub fn new(simd: S, step_x: [Ints<S>; 3], step_y: [Ints<S>; 3], height: Ints<S>) -> Self {
        // An upright edge leans a little, so that it keeps all of a column or none.
        let steps = three!(edge => to_float::<S>(step_y[edge]) + 1.0 / (1 << 30) as f32);
        let rows_per_unit = three!(edge => Floats::<S>::splat(simd, -1.0) / steps[edge]);
        Self { step_x, rows_per_unit, height: to_float::<S>(height) }
    }

    /// No sample outside these rows is covered. They are a first and a last, counted from the row
    /// at whose first sample `edges` hold, and there are none if the last is the lower number.
    /// `columns` are the first and the last of the triangle's box, counted from the strip's first.
    #[inline(always)]
    pub fn touched(&self, edges: [Ints<S>; 3], columns: [Ints<S>; 2]) -> [Ints<S>; 2] {
        let (left, right) = (columns[0].max(0), columns[1].min(SPAN));
        let highest = three!(edge => {
            let step = self.step_x[edge];
            edges[edge] + step * step.simd_lt(0).select(left, right)
        });
        self.between(highest, MARGIN)
    }

    /// Every sample of these rows is covered.
    #[inline(always)]
    pub fn covered(&self, edges: [Ints<S>; 3]) -> [Ints<S>; 2] {
        self.between(three!(edge => edges[edge] + self.step_x[edge].min(0) * SPAN), -MARGIN)
    }

    #[inline(always)]
    fn between(&self, edges: [Ints<S>; 3], margin: f32) -> [Ints<S>; 2] {
        let (above, below) = (Floats::<S>::splat(edges[0].token(), -0.5), self.height + 0.5);
        let (mut low, mut high) = (above, below);
        for (edge, rows_per_unit) in edges.into_iter().zip(self.rows_per_unit) {
            let (crossing, is_top) =
                (to_float::<S>(edge) * rows_per_unit, rows_per_unit.simd_lt(0.0));
            low = low.max(is_top.select(crossing, above));
            high = high.min(is_top.select(below, crossing));
        }
        let first: Ints<S> = (low.min(below) + (1.0 - margin)).to_int();
        let end: Ints<S> = (high.max(above) + (1.0 + margin)).to_int();
        [first, end - 1]
    }
}
