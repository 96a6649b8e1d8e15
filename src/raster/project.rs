//! Transforms a vector of triangles at once into homogeneous screen coordinates, and clips those that need it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cull::ClusterInView;
use super::ids::Finish;
use super::lanes::{Floats, Ints, Transform, each, first_lanes, lanes, set_bits, three, vector_starts};
use super::screen::{SAFE_BAND, UNITS_PER_PIXEL};
use super::target::{Opacity, Target};
use super::{clip, snap};

/// By corner, then x * w, y * w and w.
type Corners<T> = [[T; 3]; 3];

/// The fields of [`snap::Projected`], for one triangle or a vector of them.
macro_rules! fields {
    ($corners:expr, $id:expr, $value:ident => $bits:expr) => {{
        let [a, b, c] = $corners;
        let values = [a[0], b[0], c[0], a[1], b[1], c[1], a[2].recip(), b[2].recip(), c[2].recip()];
        let [a, b, c, d, e, f, g, h, i] = each!(field in 0 1 2 3 4 5 6 7 8 => {
            let $value = values[field];
            $bits
        });
        [a, b, c, d, e, f, g, h, i, $id]
    }};
}

/// `upcoming` is fetched into the cache meanwhile.
#[inline(always)]
pub fn cluster<S: Simd>(
    simd: S,
    target: &mut Target<'_>,
    (cluster, upcoming): (&ClusterInView<'_>, &ClusterInView<'_>),
    matrix: &Transform,
) {
    let opacity = if cluster.finish == Finish::CutOut { Opacity::CutOut } else { Opacity::Opaque };
    let triangles = cluster.triangles;
    let first_id = Ints::<S>::splat(simd, cluster.first_id);
    let order_mask = Ints::<S>::splat(simd, -i32::from(cluster.finish != Finish::Flat));
    for at in vector_starts::<S>(triangles.len()) {
        if at < upcoming.triangles.len() {
            upcoming.triangles.prefetch(at, lanes::<S>());
        }
        let (corners, order) = triangles.load(simd, at);
        let corners = three!(corner => three!(row => {
            let ([x, y, z], [a, b, c, d]) = (corners[corner], matrix[row]);
            x * a + y * b + z * c + d
        }));
        let (ids, count) = ((order & order_mask) + first_id, (triangles.len() - at).min(lanes::<S>()));
        if cluster.footprint.needs_clip {
            clip_all(simd, target, (corners, ids, count), opacity);
        } else {
            let fields = fields!(corners, ids, value => value.bitcast());
            target.queues.projected[opacity as usize].push_first::<S>(&fields, count);
            make_room(simd, target, opacity);
        }
    }
}

#[inline(always)]
fn make_room<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    if target.queues.projected[opacity as usize].is_full() {
        snap::all(simd, target, opacity);
    }
}

/// For `count` triangles that may cross the near plane or the guard band.
#[simd]
#[inline(never)]
fn clip_all<S: Simd>(
    simd: S,
    target: &mut Target<'_>,
    (corners, ids, count): (Corners<Floats<S>>, Ints<S>, usize),
    opacity: Opacity,
) {
    let (screen, rect, live) = (target.scenery.screen, target.tile.rect, first_lanes(simd, count));
    let [a, b, c] = three!(corner => {
        let [x, y, w] = corners[corner];
        let reach = w * SAFE_BAND;
        w.simd_ge(screen.near) & x.abs().simd_le(reach) & y.abs().simd_le(reach) & reach.simd_le(f32::MAX)
    });
    let (unclipped, fields) = (a & b & c & live, fields!(corners, ids, value => value.bitcast()));
    target.queues.projected[opacity as usize].push::<S>(&fields, unclipped);
    make_room(simd, target, opacity);

    let [a, b, c] = three!(corner => corners[corner][2].simd_lt(screen.near));
    let mut missing = a & b & c;
    for axis in 0..2 {
        // The tile's sides, moved out by enough to absorb the rounding here and in snapping.
        let side = |sample: i32| ((sample << screen.pitch_bits) - screen.centre[axis]) as f32;
        let (low, high) =
            (side(rect.first[axis]) - UNITS_PER_PIXEL, side(rect.last[axis]) + UNITS_PER_PIXEL);
        let [a, b, c] = three!(corner => {
            let (along, w) = (corners[corner][axis], corners[corner][2]);
            (along.simd_lt(w * low - w.abs()), along.simd_gt(w * high + w.abs()))
        });
        missing |= (a.0 & b.0 & c.0) | (a.1 & b.1 & c.1);
    }

    for lane in set_bits((live & !unclipped & !missing).to_bitmask()) {
        target.counters.triangles_clipped += 1;
        let triangle: Corners<f32> = three!(corner => three!(axis => corners[corner][axis][lane]));
        let outline = clip::triangle(triangle, screen.near);
        for next in 2..outline.len() {
            let piece = [outline[0], outline[next - 1], outline[next]];
            let fields = fields!(piece, ids[lane], value => value.to_bits() as i32);
            target.queues.projected[opacity as usize].push_one(fields);
            make_room(simd, target, opacity);
        }
    }
}
