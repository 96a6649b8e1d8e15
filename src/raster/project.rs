//! Transforms, clips and snaps 16 triangles at once, and queues those whose box holds a sample of the tile.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use fearless_simd_macros::simd;

use super::cluster::{Batch, LANES};
use super::fill::{self, TINY_SIDE};
use super::lanes::{Transform, set_bits, three, transform};
use super::queue::Queue;
use super::screen::{SAFE_BAND, Screen, UNITS_PER_PIXEL};
use super::setup::{Snapped, sample_box};
use super::shade::Points;
use super::surface::Surfaces;
use super::tile::Tile;
use super::{Counters, clip};

const ALL_LANES: u64 = (1 << LANES) - 1;

/// By corner, then x * w, y * w and w.
type Corners<S> = [[f32x16<S>; 3]; 3];

/// One tile while it is being drawn.
pub struct Target<'a, 'stage> {
    pub screen: &'a Screen,
    pub tile: &'a mut Tile,
    pub surfaces: &'a Surfaces<'stage>,
    pub counters: &'a mut Counters,
    pub queues: &'a mut Queues,
    /// Whether the cluster at hand has cut-out alpha.
    pub is_cutout: bool,
    /// Whether any cluster so far has more than a flat colour.
    pub needs_shading: bool,
}

/// Empty between tiles.
#[derive(Default)]
pub struct Queues {
    /// These hide little, so they can wait for the next cluster's to fill their vectors.
    pub tiny: Snapped,
    pub others: Snapped,
    pub runs: fill::Runs,
    /// Place, depth and id.
    pub fragments: Queue<3>,
    /// Samples that await their alpha.
    pub cutout: Points,
}

#[inline(always)]
pub fn batch<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    batch: &Batch,
    matrix: &Transform,
    first_id: i32,
    needs_clip: bool,
) {
    let ids = i32x16::simd_from(simd, batch.order) + first_id;
    if needs_clip {
        clip_batch(simd, target, batch, matrix, ids);
    } else {
        let corners = three!(corner => transform(matrix, load(simd, &batch.corners[corner])));
        snap(simd, target, &corners, ids, mask32x16::splat(simd, true));
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, corner: &[[f32; LANES]; 3]) -> [f32x16<S>; 3] {
    three!(axis => f32x16::simd_from(simd, corner[axis]))
}

/// For triangles that may cross the near plane or the guard band.
#[simd]
#[inline(never)]
fn clip_batch<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    batch: &Batch,
    matrix: &Transform,
    ids: i32x16<S>,
) {
    let (screen, rect) = (target.screen, target.tile.rect);
    let corners = three!(corner => transform(matrix, load(simd, &batch.corners[corner])));
    let [a, b, c] = three!(corner => {
        let [x, y, w] = corners[corner];
        let reach = w * SAFE_BAND;
        w.simd_ge(screen.near) & x.abs().simd_le(reach) & y.abs().simd_le(reach) & reach.simd_le(f32::MAX)
    });
    let unclipped = (a & b & c).to_bitmask();
    if unclipped != 0 {
        snap_lanes(simd, target, &corners, ids, unclipped);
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

    let (mut pieces, mut count) = (Batch::collapsed([1.0; 3]), 0);
    for lane in set_bits(ALL_LANES & !unclipped & !missing.to_bitmask()) {
        target.counters.triangles_clipped += 1;
        let outline = clip::triangle(
            three!(corner => three!(axis => corners[corner][axis][lane])),
            screen.near,
        );
        for next in 2..outline.len() {
            pieces.set(count, [outline[0], outline[next - 1], outline[next]], ids[lane]);
            count = (count + 1) % LANES;
            if count == 0 {
                snap_pieces(simd, target, &pieces, ALL_LANES);
            }
        }
    }
    if count > 0 {
        snap_pieces(simd, target, &pieces, (1 << count) - 1);
    }
}

#[inline(always)]
fn snap_pieces<S: Simd>(simd: S, target: &mut Target<'_, '_>, pieces: &Batch, lanes: u64) {
    snap_lanes(
        simd,
        target,
        &three!(corner => load(simd, &pieces.corners[corner])),
        pieces.order.simd_into(simd),
        lanes,
    );
}

#[simd]
#[inline(never)]
fn snap_lanes<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    corners: &Corners<S>,
    ids: i32x16<S>,
    lanes: u64,
) {
    snap(simd, target, corners, ids, mask32x16::from_bitmask(simd, lanes));
}

/// Lanes outside `lanes` may hold anything.
#[inline(always)]
fn snap<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    corners: &Corners<S>,
    ids: i32x16<S>,
    lanes: mask32x16<S>,
) {
    let (screen, rect) = (target.screen, target.tile.rect);
    let origin = [0, 1].map(|axis| screen.centre[axis] - (rect.first[axis] << screen.pitch_bits));
    let depth = three!(corner => corners[corner][2].recip());
    let x = three!(corner => round(corners[corner][0] * depth[corner], origin[0]));
    let y = three!(corner => round(corners[corner][1] * depth[corner], origin[1]));
    let [first, last] = sample_box(screen, rect, &x, &y);
    let (width, height) = (last[0] - first[0], last[1] - first[1]);
    let live = lanes & (width | height).simd_ge(0);
    let is_tiny = (width | height).simd_lt(if target.is_cutout { 0 } else { TINY_SIDE });

    let [a, b, c] = three!(corner => depth[corner].bitcast());
    let fields = [x[0], x[1], x[2], y[0], y[1], y[2], a, b, c, ids];
    if (live & is_tiny).any_true() {
        target.queues.tiny.push(simd, &fields, live & is_tiny);
    }
    if (live & !is_tiny).any_true() {
        target.queues.others.push(simd, &fields, live & !is_tiny);
    }
    if target.queues.tiny.is_full() {
        fill::tiny_batches(simd, target, target.queues.tiny.len / LANES);
    }
    if target.queues.others.is_full() {
        fill::others(simd, target);
    }
}

/// Rounds to the nearest integer, ties to even, and adds `offset`. Adding 1.5 * 2^23 leaves it in the low bits.
#[inline(always)]
fn round<S: Simd>(units: f32x16<S>, offset: i32) -> i32x16<S> {
    const SHIFTER: f32 = (3 << 22) as f32;
    (units + SHIFTER).bitcast::<i32x16<S>>() + (offset - SHIFTER.to_bits() as i32)
}
