//! Transforms, clips and snaps a vector of triangles at once, and queues those whose box holds a sample.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cull::ClusterInView;
use super::ids::Finish;
use super::fill::{self, TINY_SIDE};
use super::lanes::{
    Floats, Ints, Mask, Transform, first_lanes, lanes, set_bits, three, vector_starts,
};
use super::screen::{SAFE_BAND, UNITS_PER_PIXEL};
use super::setup::{Grid, Snapped};
use super::shade::{self, Scenery};
use super::tile::Tile;
use super::{Counters, clip};

/// A triangle in each lane, in homogeneous screen coordinates.
struct Projected<S: Simd> {
    /// By corner, then x * w, y * w and w.
    corners: [[Floats<S>; 3]; 3],
    ids: Ints<S>,
    /// The other lanes may hold anything.
    live: Mask<S>,
    is_cutout: bool,
}

/// One tile while it is being drawn.
pub struct Target<'a> {
    pub scenery: Scenery<'a>,
    pub grid: Grid,
    pub tile: &'a mut Tile,
    pub shader: &'a mut shade::Scratch,
    pub counters: &'a mut Counters,
    pub queues: &'a mut Queues,
}

/// Empty between tiles.
#[derive(Default)]
pub struct Queues {
    pub tiny: Snapped,
    /// Those that are opaque, and those with cut-out alpha.
    pub others: [Snapped; 2],
    pub fill: fill::Scratch,
}

/// `upcoming` is fetched into the cache meanwhile.
#[inline(always)]
pub fn cluster<S: Simd>(
    simd: S,
    target: &mut Target<'_>,
    (cluster, upcoming): (&ClusterInView<'_>, &ClusterInView<'_>),
    matrix: &Transform,
) {
    let (triangles, is_cutout) = (cluster.triangles, cluster.finish == Finish::CutOut);
    let first_id = Ints::<S>::splat(simd, cluster.first_id);
    let order_mask = Ints::<S>::splat(simd, -i32::from(cluster.finish != Finish::Flat));
    for at in vector_starts::<S>(triangles.len()) {
        if at < upcoming.triangles.len() {
            upcoming.triangles.prefetch(at, lanes::<S>());
        }
        let (corners, order) = triangles.load(simd, at);
        let projected = Projected {
            corners: three!(corner => three!(row => {
                let ([x, y, z], [a, b, c, d]) = (corners[corner], matrix[row]);
                x * a + y * b + z * c + d
            })),
            ids: (order & order_mask) + first_id,
            live: first_lanes(simd, triangles.len() - at),
            is_cutout,
        };
        if cluster.footprint.needs_clip {
            clip_and_snap(simd, target, Projected { ..projected });
        } else {
            snap(simd, target, &projected);
        }
    }
}

/// For triangles that may cross the near plane or the guard band.
#[simd]
#[inline(never)]
fn clip_and_snap<S: Simd>(simd: S, target: &mut Target<'_>, projected: Projected<S>) {
    let (screen, rect, corners) = (target.scenery.screen, target.tile.rect, &projected.corners);
    let [a, b, c] = three!(corner => {
        let [x, y, w] = corners[corner];
        let reach = w * SAFE_BAND;
        w.simd_ge(screen.near) & x.abs().simd_le(reach) & y.abs().simd_le(reach) & reach.simd_le(f32::MAX)
    });
    let unclipped = a & b & c & projected.live;
    if unclipped.any_true() {
        snap_out_of_line(simd, target, &Projected { live: unclipped, ..projected });
    }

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

    let to_clip = (projected.live & !unclipped & !missing).to_bitmask();
    if to_clip == 0 {
        return;
    }
    let (mut pieces, mut count) =
        (Projected { live: Mask::<S>::splat(simd, true), ..projected }, 0);
    for lane in set_bits(to_clip) {
        target.counters.triangles_clipped += 1;
        let outline = clip::triangle(
            three!(corner => three!(axis => corners[corner][axis][lane])),
            screen.near,
        );
        for next in 2..outline.len() {
            for (stored, point) in pieces.corners.iter_mut().zip([0, next - 1, next]) {
                (stored[0][count], stored[1][count], stored[2][count]) = outline[point].into();
            }
            pieces.ids[count] = projected.ids[lane];
            count = (count + 1) % lanes::<S>();
            if count == 0 {
                snap_out_of_line(simd, target, &pieces);
            }
        }
    }
    if count > 0 {
        snap_out_of_line(simd, target, &Projected { live: first_lanes(simd, count), ..pieces });
    }
}

#[simd]
#[inline(never)]
fn snap_out_of_line<S: Simd>(simd: S, target: &mut Target<'_>, projected: &Projected<S>) {
    snap(simd, target, projected);
}

#[inline(always)]
fn snap<S: Simd>(simd: S, target: &mut Target<'_>, projected: &Projected<S>) {
    let (Projected { corners, ids, live, is_cutout }, grid) = (projected, &target.grid);
    let depth = three!(corner => corners[corner][2].recip());
    let x = three!(corner => grid.snap(simd, 0, corners[corner][0] * depth[corner]));
    let y = three!(corner => grid.snap(simd, 1, corners[corner][1] * depth[corner]));
    let [first, last] = grid.sample_box(simd, [&x, &y]);
    let extent = (last[0] - first[0]) | (last[1] - first[1]);
    let live = *live & !extent.simd_lt(0);
    let is_tiny = extent.simd_lt(if *is_cutout { 0 } else { TINY_SIDE });

    let [a, b, c] = three!(corner => depth[corner].bitcast());
    let fields = [x[0], x[1], x[2], y[0], y[1], y[2], a, b, c, *ids];
    let (tiny, others) =
        (&mut target.queues.tiny, &mut target.queues.others[usize::from(*is_cutout)]);
    if (live & is_tiny).any_true() {
        tiny.push::<S>(&fields, live & is_tiny);
    }
    if (live & !is_tiny).any_true() {
        others.push::<S>(&fields, live & !is_tiny);
    }
    if others.is_full() {
        fill::others(simd, target, *is_cutout);
    }
    if target.queues.tiny.is_full() {
        fill::tiny(simd, target);
    }
}
