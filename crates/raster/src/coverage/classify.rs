//! Drops the many triangles whose box holds no sample of the tile or that face away, and queues the rest by size.

use std::mem::take;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fill::Filler;
use super::snapped::{
    MAX_UNCLASSIFIED, Snapped, SnappedCorners, Unclassified, Waiting, shown_sign,
};
use super::tiny::{self, TINY_SIDE, Tiny};
use crate::counters::Counters;
use crate::geometry::grouping::MAX_PER_CLUSTER;
use crate::scene::Opacity;
use crate::shading::context::ShadingContext;
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, Mask, first_lanes, load, store, three, to_float, two, vector_starts,
};
use crate::tile::Tile;

/// The triangles that wait to be drawn, and their vertices. It is empty between tiles.
#[derive(bytemuck::Zeroable)]
pub struct Classifier {
    pub snapped: Snapped,
    /// The input, by [`Opacity`].
    pub unclassified: [Unclassified; 3],
    /// The triangles that are not tiny, by [`Opacity`].
    others: [Waiting; 3],
    /// Whether any triangle of this tile has shown only one side.
    pub has_one_sided: bool,
    tiny: Tiny,
    filler: Filler,
}

impl Classifier {
    /// Makes room for these vertices, and for a cluster's worth of triangles.
    #[inline(always)]
    pub fn reserve<S: Simd>(
        &mut self,
        simd: S,
        vertices: usize,
        opacity: Opacity,
        tile: &mut Tile,
        context: &ShadingContext<'_>,
    ) {
        if !self.snapped.has_room(vertices) {
            self.flush_all(simd, tile, context);
        } else if self.unclassified[opacity as usize].len + MAX_PER_CLUSTER + MAX_LANES
            > MAX_UNCLASSIFIED
        {
            self.classify(simd, opacity, tile, context);
        }
    }

    /// Draws the waiting triangles of one kind, except for the tiny ones.
    #[inline(always)]
    pub fn flush<S: Simd>(
        &mut self,
        simd: S,
        opacity: Opacity,
        tile: &mut Tile,
        context: &ShadingContext<'_>,
    ) {
        if self.unclassified[opacity as usize].len > 0 {
            self.classify(simd, opacity, tile, context);
        }
        let others = &mut self.others[opacity as usize];
        if others.len > 0 {
            self.filler.draw(simd, others, opacity, &self.snapped, tile, context);
        }
    }

    /// Draws every waiting triangle, which frees all vertices.
    #[simd]
    #[inline(never)]
    pub fn flush_all<S: Simd>(&mut self, simd: S, tile: &mut Tile, context: &ShadingContext<'_>) {
        self.flush(simd, Opacity::Opaque, tile, context);
        tiny::draw(simd, &mut self.tiny, &self.snapped, tile);
        self.flush(simd, Opacity::ScreenDoor, tile, context);
        self.flush(simd, Opacity::CutOut, tile, context);
        self.snapped.len = 0;
    }

    /// The triangles drawn since the last call.
    pub fn take_counters(&mut self) -> Counters {
        Counters {
            tiny_triangles: take(&mut self.tiny.count),
            small_triangles: take(&mut self.filler.small_count),
            large_triangles: take(&mut self.filler.large_count),
            ..Counters::default()
        }
    }

    /// Empties one input queue.
    #[simd]
    #[inline(never)]
    fn classify<S: Simd>(
        &mut self,
        simd: S,
        opacity: Opacity,
        tile: &mut Tile,
        context: &ShadingContext<'_>,
    ) {
        let (input, others) =
            (&mut self.unclassified[opacity as usize], &mut self.others[opacity as usize]);
        // Negative where the box is empty.
        let (count, grid, mut extents) =
            (take(&mut input.len), &self.snapped.grid, [0; MAX_UNCLASSIFIED]);
        let mut widest = Ints::<S>::splat(simd, -1);
        for at in vector_starts::<S>(count) {
            let SnappedCorners { x, y, .. } = self.snapped.corners(simd, input, at);
            let [first, last] = grid.sample_box(simd, [&x, &y]);
            let extent = (last[0] - first[0]) | (last[1] - first[1]);
            let mut is_missed =
                extent.simd_eq(0) & lies_outside::<S>(grid.units::<S>(first), [x, y]);
            if self.has_one_sided {
                is_missed |= (rough_area::<S>([x, y]) * shown_sign(simd, input, at)).simd_lt(0.0);
            }
            let extent = extent | (is_missed | !first_lanes(simd, count - at)).to_vector();
            store(extent, &mut extents, at);
            widest = widest.max(extent);
        }

        let tiny_side = if opacity == Opacity::Opaque { TINY_SIDE } else { 0 };
        let has_others = widest.simd_ge(tiny_side).any_true();
        for at in vector_starts::<S>(count) {
            let extent: Ints<S> = load(simd, &extents, at);
            let fields = three!(field => input.load(simd, field, at));
            let is_other = extent.simd_gt(tiny_side - 1);
            self.tiny.queue.push::<S>(&fields, extent.simd_gt(-1) & !is_other);
            if has_others {
                others.push::<S>(&fields, is_other);
            }
            if others.is_full() {
                self.filler.draw(simd, others, opacity, &self.snapped, tile, context);
            }
            if self.tiny.queue.is_full() {
                tiny::draw(simd, &mut self.tiny, &self.snapped, tile);
            }
        }
    }
}

/// Its sign is right, unless it is zero. Set-up culls the rest.
#[inline(always)]
fn rough_area<S: Simd>(corners: [[Ints<S>; 3]; 2]) -> Floats<S> {
    let [x, y] =
        two!(axis => two!(edge => to_float::<S>(corners[axis][edge + 1] - corners[axis][0])));
    x[0] * y[1] - y[0] * x[1]
}

/// Whether the point is strictly outside the triangle. Rounding can make two products equal, but never swaps them.
#[inline(always)]
fn lies_outside<S: Simd>(point: [Ints<S>; 2], corners: [[Ints<S>; 3]; 2]) -> Mask<S> {
    let [x, y] = two!(axis => three!(corner => to_float::<S>(corners[axis][corner] - point[axis])));
    let [a, b, c] = three!(edge => x[edge] * y[(edge + 1) % 3] - y[edge] * x[(edge + 1) % 3]);
    a.min(b).min(c).simd_lt(0.0) & a.max(b).max(c).simd_gt(0.0)
}
