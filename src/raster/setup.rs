//! Projects, snaps and sets up 16 triangles at once, for one tile.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::cluster::{Batch, LANES};
use super::fill::{self, Triangles};
use super::lanes::{Transform, set_bits, three, transform};
use super::screen::{EDGE_LIMIT, SAFE_BAND, Screen, UNITS_PER_PIXEL};
use super::surface::Surfaces;
use super::tile::Tile;
use super::{Counters, clip};

/// Below this extent, in units, a triangle's products fit 32 bits.
const COMPACT_EXTENT: i32 = 1 << 15;
const ALL_LANES: u64 = (1 << LANES) - 1;

/// By corner, then x * w, y * w and w.
type Corners<S> = [[f32x16<S>; 3]; 3];

/// What drawing into one tile needs.
pub struct Target<'a, 'stage> {
    pub screen: &'a Screen,
    pub tile: &'a mut Tile,
    pub counters: &'a mut Counters,
    /// Present while a draw with cut-out alpha is under way.
    pub cutout: Option<&'a mut Surfaces<'stage>>,
}

#[simd]
pub fn draw<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    batches: &[Batch],
    matrix: &Transform,
    first_id: i32,
    needs_clip: bool,
) {
    for batch in batches {
        let corners = three!(corner => transform(matrix, load(simd, &batch.corners[corner])));
        let ids = i32x16::simd_from(simd, batch.order) + first_id;
        let lanes = if needs_clip { draw_clipped(simd, target, &corners, ids) } else { ALL_LANES };
        set_up(simd, target, &corners, ids, lanes);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, corner: &[[f32; LANES]; 3]) -> [f32x16<S>; 3] {
    three!(axis => f32x16::simd_from(simd, corner[axis]))
}

/// Draws the triangles that cross the near plane or the guard band, and returns the other lanes.
#[simd]
#[inline(never)]
fn draw_clipped<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    corners: &Corners<S>,
    ids: i32x16<S>,
) -> u64 {
    let (screen, rect) = (target.screen, target.tile.rect);
    let [a, b, c] = three!(corner => {
        let [x, y, w] = corners[corner];
        let reach = w * SAFE_BAND;
        (w.simd_ge(screen.near) & x.abs().simd_le(reach) & y.abs().simd_le(reach) & reach.simd_le(f32::MAX)).to_bitmask()
    });
    let unclipped = a & b & c;

    let [a, b, c] = three!(corner => corners[corner][2].simd_lt(screen.near).to_bitmask());
    let mut missing = a & b & c;
    for axis in 0..2 {
        // The tile's sides, moved out by enough to absorb the rounding here and in snapping.
        let side = |sample: i32| ((sample << screen.pitch_bits) - screen.centre[axis]) as f32;
        let (low, high) =
            (side(rect.first[axis]) - UNITS_PER_PIXEL, side(rect.last[axis]) + UNITS_PER_PIXEL);
        let [a, b, c] = three!(corner => {
            let (along, w) = (corners[corner][axis], corners[corner][2]);
            (along.simd_lt(w * low - w.abs()).to_bitmask(), along.simd_gt(w * high + w.abs()).to_bitmask())
        });
        missing |= (a.0 & b.0 & c.0) | (a.1 & b.1 & c.1);
    }

    let (mut pieces, mut count) = (Batch::collapsed([1.0; 3]), 0);
    for lane in set_bits(ALL_LANES & !unclipped & !missing) {
        target.counters.triangles_clipped += 1;
        let outline = clip::triangle(
            three!(corner => three!(axis => corners[corner][axis][lane])),
            screen.near,
        );
        for next in 2..outline.len() {
            pieces.set(count, [outline[0], outline[next - 1], outline[next]], ids[lane]);
            count = (count + 1) % LANES;
            if count == 0 {
                draw_pieces(simd, target, &pieces, ALL_LANES);
            }
        }
    }
    if count > 0 {
        draw_pieces(simd, target, &pieces, (1 << count) - 1);
    }
    unclipped
}

#[inline(always)]
fn draw_pieces<S: Simd>(simd: S, target: &mut Target<'_, '_>, pieces: &Batch, lanes: u64) {
    set_up(
        simd,
        target,
        &three!(corner => load(simd, &pieces.corners[corner])),
        pieces.order.simd_into(simd),
        lanes,
    );
}

/// Lanes outside `lanes` may hold anything.
#[simd]
#[inline(never)]
fn set_up<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    corners: &Corners<S>,
    ids: i32x16<S>,
    lanes: u64,
) {
    let (screen, bits) = (target.screen, target.screen.pitch_bits);
    let (rect, size) = (target.tile.rect, target.tile.size());
    let depth = three!(corner => corners[corner][2].recip());
    // In units from the tile's first sample.
    let x = three!(corner => snap(corners[corner][0] * depth[corner]) + (screen.centre[0] - (rect.first[0] << bits)));
    let y = three!(corner => snap(corners[corner][1] * depth[corner]) + (screen.centre[1] - (rect.first[1] << bits)));

    let (low_x, high_x) = (x[0].min(x[1]).min(x[2]), x[0].max(x[1]).max(x[2]));
    let (low_y, high_y) = (y[0].min(y[1]).min(y[2]), y[0].max(y[1]).max(y[2]));
    let first = [
        ((low_x + ((1 << bits) - 1)) >> bits).max(0),
        ((low_y + ((1 << bits) - 1)) >> bits).max(0),
    ];
    let last = [(high_x >> bits).min(size[0] as i32 - 1), (high_y >> bits).min(size[1] as i32 - 1)];
    let mut lanes = lanes & (first[0].simd_le(last[0]) & first[1].simd_le(last[1])).to_bitmask();
    if lanes == 0 {
        return;
    }
    let wide = lanes & (high_x - low_x).max(high_y - low_y).simd_ge(COMPACT_EXTENT).to_bitmask();

    // Edge i runs from corner i to the next, and its function is step_x * x + step_y * y.
    let step_x = three!(edge => y[edge] - y[(edge + 1) % 3]);
    let step_y = three!(edge => x[(edge + 1) % 3] - x[edge]);
    let mut area: f32x16<S> = (step_y[0] * step_x[2] - step_x[0] * step_y[2]).to_float();
    for lane in set_bits(wide) {
        area[lane] =
            (product(step_y[0], step_x[2], lane) - product(step_x[0], step_y[2], lane)) as f32;
    }
    lanes &= area.simd_ne(0.0).to_bitmask();

    let pitch = (1 << bits) as f32;
    let scale = f32x16::splat(simd, pitch) / area;
    let (rise_1, rise_2) = (depth[1] - depth[0], depth[2] - depth[0]);
    let slope = [
        (rise_1 * to_float(step_x[2]) + rise_2 * to_float(step_x[0])) * scale,
        (rise_1 * to_float(step_y[2]) + rise_2 * to_float(step_y[0])) * scale,
    ];

    // Both sides are drawn: turn the edges so that the inside is positive.
    let flip = area.bitcast::<i32x16<S>>() >> 31;
    let step_x = three!(edge => (step_x[edge] ^ flip) - flip);
    let step_y = three!(edge => (step_y[edge] ^ flip) - flip);
    let at_first = three!(edge => {
        let (a, b) = (step_x[edge], step_y[edge]);
        let (dx, dy) = ((first[0] << bits) - x[edge], (first[1] << bits) - y[edge]);
        // 0 for a left edge (a > 0) or a top edge (a = 0, b > 0), which own their samples; else -1.
        let bias = (a + ((b - 1) >> 31)) >> 31;
        let mut value = (a * dx + b * dy + bias) >> bits;
        for lane in set_bits(wide) {
            let exact = (product(a, dx, lane) + product(b, dy, lane) + i64::from(bias[lane])) >> bits;
            value[lane] = exact.clamp(-EDGE_LIMIT, EDGE_LIMIT) as i32;
        }
        value
    });

    let triangles = Triangles {
        first,
        last,
        step_x,
        step_y,
        at_first,
        anchor: [to_float(x[0]) * (1.0 / pitch), to_float(y[0]) * (1.0 / pitch)],
        depth: depth[0],
        slope,
        least: depth[0].min(depth[1]).min(depth[2]),
        most: depth[0].max(depth[1]).max(depth[2]),
        ids,
    };
    fill::triangles(simd, target, &triangles, lanes);
}

/// Rounds to the nearest integer, ties to even. Adding 1.5 * 2^23 leaves it in the low bits.
#[inline(always)]
fn snap<S: Simd>(units: f32x16<S>) -> i32x16<S> {
    const SHIFTER: f32 = (3 << 22) as f32;
    (units + SHIFTER).bitcast::<i32x16<S>>() - SHIFTER.to_bits() as i32
}

#[inline(always)]
fn to_float<S: Simd>(value: i32x16<S>) -> f32x16<S> {
    value.to_float()
}

#[inline(always)]
fn product<S: Simd>(a: i32x16<S>, b: i32x16<S>, lane: usize) -> i64 {
    i64::from(a[lane]) * i64::from(b[lane])
}
