//! Drops the many triangles whose box holds no sample of the tile, and queues the rest by size.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fill;
use super::snapped::MAX_UNSORTED;
use super::target::{Opacity, Target};
use super::tiny::{self, TINY_SIDE};
use crate::raster::simd::lanes::{
    Ints, Mask, first_lanes, load, store, three, to_float, two, vector_starts,
};

/// Empties a queue of unsorted triangles.
#[simd]
#[inline(never)]
pub fn by_size<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    let unsorted = &mut target.queues.unsorted[opacity as usize];
    // Negative where the box is empty.
    let (count, mut extents) = (std::mem::take(&mut unsorted.len), [0; MAX_UNSORTED]);
    let mut widest = Ints::<S>::splat(simd, -1);
    for at in vector_starts::<S>(count) {
        let corners = target.queues.snapped.corners(simd, unsorted, at);
        let [x, y] = two!(axis => three!(corner => corners[corner][axis]));
        let [first, last] = target.grid.sample_box(simd, [&x, &y]);
        let extent = (last[0] - first[0]) | (last[1] - first[1]);
        let is_missed =
            extent.simd_eq(0) & lies_outside::<S>(target.grid.units::<S>(first), [x, y]);
        let extent = extent | (is_missed | !first_lanes(simd, count - at)).to_vector();
        store(extent, &mut extents, at);
        widest = widest.max(extent);
    }

    let tiny_side = if opacity == Opacity::Opaque { TINY_SIDE } else { 0 };
    let has_others = widest.simd_ge(tiny_side).any_true();
    for at in vector_starts::<S>(count) {
        let (queues, extent): (_, Ints<S>) = (&mut *target.queues, load(simd, &extents, at));
        let fields = three!(field => queues.unsorted[opacity as usize].load(simd, field, at));
        let (others, is_other) =
            (&mut queues.others[opacity as usize], extent.simd_gt(tiny_side - 1));
        queues.tiny.push::<S>(&fields, extent.simd_gt(-1) & !is_other);
        if has_others {
            others.push::<S>(&fields, is_other);
        }
        if others.is_full() {
            fill::others(simd, target, opacity);
        }
        if target.queues.tiny.is_full() {
            tiny::tiny(simd, target);
        }
    }
}

/// Whether the point is strictly outside the triangle. Rounding can make two products equal, but never swaps them.
#[inline(always)]
fn lies_outside<S: Simd>(point: [Ints<S>; 2], corners: [[Ints<S>; 3]; 2]) -> Mask<S> {
    let [x, y] = two!(axis => three!(corner => to_float::<S>(corners[axis][corner] - point[axis])));
    let [a, b, c] = three!(edge => x[edge] * y[(edge + 1) % 3] - y[edge] * x[(edge + 1) % 3]);
    a.min(b).min(c).simd_lt(0.0) & a.max(b).max(c).simd_gt(0.0)
}

/// Draws the waiting triangles of one kind, but for the tiny ones.
#[inline(always)]
pub fn flush<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    if target.queues.unsorted[opacity as usize].len > 0 {
        by_size(simd, target, opacity);
    }
    if target.queues.others[opacity as usize].len > 0 {
        fill::others(simd, target, opacity);
    }
}

/// Draws every waiting triangle, which frees all vertices.
#[simd]
#[inline(never)]
pub fn flush_all<S: Simd>(simd: S, target: &mut Target<'_>) {
    flush(simd, target, Opacity::Opaque);
    tiny::tiny(simd, target);
    flush(simd, target, Opacity::ScreenDoor);
    flush(simd, target, Opacity::CutOut);
    target.queues.snapped.len = 0;
}
