//! Triangles too slim to cover a block: each pass finds the rows of one strip for every triangle.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use fearless_simd_macros::simd;

use super::runs::{self, place};
use crate::raster::lanes::{LANE_NUMBERS, three};
use crate::raster::project::Target;
use crate::raster::setup::Triangles;
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP};

const BLOCK_BITS: u32 = BLOCK.ilog2();
/// In rows: far more than the rounding of a crossing that lies within the tile.
const MARGIN: f32 = 1.0 / 64.0;

/// The sizes are where the two routes were measured to cost the same.
#[inline(always)]
pub fn choose<S: Simd>(Triangles { lanes, first, last, .. }: &Triangles<S>) -> u64 {
    let (width, height) = (last[0] - first[0], last[1] - first[1]);
    lanes & (height.simd_lt(20) | (width.simd_lt(12) & height.simd_lt(64))).to_bitmask()
}

#[simd]
#[inline(never)]
pub fn find_runs<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    triangles: &Triangles<S>,
    lanes: u64,
) {
    let Triangles { first, last, step_x, step_y, .. } = triangles;
    let (mut strip, mut live) = (first[0] >> BLOCK_BITS, mask32x16::from_bitmask(simd, lanes));
    let mut edges =
        three!(edge => triangles.at_first[edge] - step_x[edge] * (first[0] & (BLOCK as i32 - 1)));
    // From a strip's first column to the one in which an edge function is highest.
    let reach = three!(edge => step_x[edge].max(0) * (BLOCK as i32 - 1));
    // A level edge bounds nothing that the box does not. Its infinity is never selected.
    let rows_per_unit =
        three!(edge => f32x16::splat(simd, -1.0) / step_y[edge].to_float::<f32x16<S>>());
    let (zero, height) = (f32x16::splat(simd, 0.0), (last[1] - first[1]).to_float::<f32x16<S>>());
    while live.any_true() {
        let (mut low, mut high) = (zero, height);
        for edge in 0..3 {
            let crossing =
                (edges[edge] + reach[edge]).to_float::<f32x16<S>>() * rows_per_unit[edge];
            low = low.max(step_y[edge].simd_gt(0).select(crossing, zero));
            high = high.min(step_y[edge].simd_lt(0).select(crossing, height));
        }
        let skipped: i32x16<S> = (low.min(height + 1.0) + (1.0 - MARGIN)).to_int();
        let kept: i32x16<S> = (high.max(-1.0) + (1.0 + MARGIN)).to_int();
        let (top, bottom) = (first[1] + skipped, first[1] + kept - 1);
        let (one, last_block) = (i32x16::splat(simd, 1), BLOCKS_PER_STRIP as i32 - 1);
        let blocks = ((one + one) << (bottom >> BLOCK_BITS & last_block))
            - (one << (top >> BLOCK_BITS & last_block));
        let [a, b, c] = three!(edge => edges[edge] + step_y[edge] * skipped);
        let place = place!(i32x16::simd_from(simd, LANE_NUMBERS), strip, top, bottom);
        let across = (strip << BLOCK_BITS).to_float::<f32x16<S>>() - triangles.anchor[0];
        let down = top.to_float::<f32x16<S>>() - triangles.anchor[1];
        target.queues.runs.push(
            simd,
            &[place, blocks, across.bitcast(), down.bitcast(), a, b, c],
            live & skipped.simd_lt(kept),
        );
        if target.queues.runs.is_full() {
            runs::draw(simd, target, triangles);
        }
        strip += 1;
        edges = three!(edge => edges[edge] + (step_x[edge] << BLOCK_BITS));
        live &= strip.simd_le(last[0] >> BLOCK_BITS);
    }
}
