//! Face culling, by the exact sign of a snapped triangle's area. So a triangle shows just one of its
//! sides, and the fronts of a closed mesh leave no gap.

use fearless_simd::prelude::*;

use super::setup::exact_area;
use super::snapped::{Snapped, SnappedCorners, Unclassified};
use crate::raster::simd::lanes::{Floats, Ints, Mask};

/// The lanes whose triangle has an area of this sign, or of the other if it is
/// [`REVERSED`](crate::raster::geometry::grouping::REVERSED) in `numbers`. `fields` are the triangles as `queue` holds them.
#[inline(always)]
pub fn winds<S: Simd>(
    simd: S,
    (snapped, queue): (&Snapped, &mut Unclassified),
    (fields, numbers): (&[Ints<S>; 3], Ints<S>),
    sign: f32,
) -> Mask<S> {
    // Vertices are fetched through a queue, so the triangles are put just past its end.
    queue.push_first::<S>(fields, 0);
    let SnappedCorners { x, y, .. } = snapped.corners(simd, queue, queue.len);
    let area: Floats<S> = exact_area::<S>(&x, &y) * sign;
    numbers.simd_lt(0).select(-area, area).simd_gt(0.0)
}
