//! One triangle at a time, testing a strip's 16 blocks at once. It skips blocks that are outside or
//! hidden, takes whole those that it covers in front of all else, and queues the rows of the rest.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use fearless_simd_macros::simd;

use super::runs::{self, place};
use crate::raster::cluster::LANES;
use crate::raster::lanes::{LANE_NUMBERS, bit_range, set_bits, three};
use crate::raster::project::Target;
use crate::raster::setup::Triangles;
use crate::raster::tile::{BLOCK, STRIPS, Tile};

/// From a block's first sample to its last.
const SPAN: i32 = BLOCK as i32 - 1;

#[simd]
#[inline(never)]
pub fn find_runs<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    triangles: &Triangles<S>,
    lanes: u64,
) {
    // All blocks are sorted before any branch depends on one, which would stall on the vector work.
    let mut partial = [[0; STRIPS]; LANES];
    // Nearest first, so that the front of a shape hides the blocks of its back.
    let keys = ((triangles.least + triangles.most).bitcast::<i32x16<S>>() & -(LANES as i32))
        | i32x16::simd_from(simd, LANE_NUMBERS);
    let mut order = keys.compress(mask32x16::from_bitmask(simd, lanes)).to_array();
    let order = &mut order[..(lanes as u16).count_ones() as usize];
    order.sort_unstable();
    for lane in order.iter().rev().map(|&key| key as usize) {
        sort_blocks(
            simd,
            target.tile,
            triangles,
            lane % LANES,
            !target.is_cutout,
            &mut partial[lane % LANES],
        );
    }
    for lane in set_bits(lanes) {
        let lane = lane % LANES;
        let (top, bottom) = (triangles.first[1][lane], triangles.last[1][lane]);
        for strip in strips(triangles, lane) {
            let mut blocks = u32::from(partial[lane][strip % STRIPS]);
            while blocks != 0 {
                let rest = blocks & (blocks + (blocks & blocks.wrapping_neg()));
                let run = blocks ^ rest;
                let (top, bottom) = (
                    top.max((run.trailing_zeros() as usize * BLOCK) as i32),
                    bottom.min((run.ilog2() as usize * BLOCK) as i32 + SPAN),
                );
                let [a, b, c] = edges_at(triangles, lane, (strip * BLOCK) as i32, top);
                let across =
                    ((strip * BLOCK) as i32 as f32 - triangles.anchor[0][lane]).to_bits() as i32;
                let down = (top as f32 - triangles.anchor[1][lane]).to_bits() as i32;
                target.queues.runs.push_one([
                    place!(lane as i32, strip as i32, top, bottom),
                    run as i32,
                    across,
                    down,
                    a,
                    b,
                    c,
                ]);
                if target.queues.runs.is_full() {
                    runs::draw(simd, target, triangles);
                }
                blocks = rest;
            }
        }
    }
}

#[inline(always)]
fn strips<S: Simd>(triangles: &Triangles<S>, lane: usize) -> std::ops::Range<usize> {
    triangles.first[0][lane] as usize / BLOCK..triangles.last[0][lane] as usize / BLOCK + 1
}

#[inline(always)]
fn edges_at<S: Simd>(triangles: &Triangles<S>, lane: usize, x: i32, y: i32) -> [i32; 3] {
    let (dx, dy) = (x - triangles.first[0][lane], y - triangles.first[1][lane]);
    three!(edge => triangles.at_first[edge][lane] + triangles.step_x[edge][lane] * dx + triangles.step_y[edge][lane] * dy)
}

/// Takes the blocks that it can, and sets a bit in `partial` for each that needs its rows tested.
#[inline(always)]
fn sort_blocks<S: Simd>(
    simd: S,
    tile: &mut Tile,
    triangles: &Triangles<S>,
    lane: usize,
    is_opaque: bool,
    partial: &mut [u16; STRIPS],
) {
    let (step_x, step_y) = (
        three!(edge => triangles.step_x[edge][lane]),
        three!(edge => triangles.step_y[edge][lane]),
    );
    let (plane, strips) = (triangles.plane(lane), strips(triangles, lane));
    let blocks = bit_range(
        triangles.first[1][lane] as usize / BLOCK,
        triangles.last[1][lane] as usize / BLOCK,
    );
    let may_cover = is_opaque && strips.len() > 2;

    // Edges and depth are monotonic in x and in y, rounding included, so their extremes lie at corners.
    let (tops, origin) = (
        i32x16::simd_from(simd, LANE_NUMBERS) * BLOCK as i32,
        edges_at(triangles, lane, (strips.start * BLOCK) as i32, 0),
    );
    let mut highest = three!(edge => tops * step_y[edge] + (origin[edge] + (step_x[edge].max(0) + step_y[edge].max(0)) * SPAN));
    let spread = three!(edge => (step_x[edge].abs() + step_y[edge].abs()) * SPAN);
    let near_corner = plane.slope.map(|slope| if slope > 0.0 { SPAN } else { 0 });
    let near_down = (tops + near_corner[1]).to_float::<f32x16<S>>() - plane.anchor[1];
    let far_down = (tops + (SPAN - near_corner[1])).to_float::<f32x16<S>>() - plane.anchor[1];
    let (owner, mut ever_taken) = (i32x16::splat(simd, tile.planes.len() as i32), 0);

    for index in strips {
        let (x, strip) = ((index * BLOCK) as i32, &mut tile.strips[index % STRIPS]);
        let nearest = plane
            .depth_at(plane.along(f32x16::splat(simd, (x + near_corner[0]) as f32)), near_down);
        let old_farthest = f32x16::simd_from(simd, strip.farthest);
        let mut open =
            (highest[0] | highest[1] | highest[2]).simd_ge(0) & nearest.simd_ge(old_farthest);
        if may_cover {
            let covered =
                ((highest[0] - spread[0]) | (highest[1] - spread[1]) | (highest[2] - spread[2]))
                    .simd_ge(0);
            let farthest = plane.depth_at(
                plane.along(f32x16::splat(simd, (x + SPAN - near_corner[0]) as f32)),
                far_down,
            );
            let (old_nearest, none) =
                (f32x16::simd_from(simd, strip.nearest), f32x16::splat(simd, 0.0));
            let farthest = covered.select(farthest, none);
            let taken = farthest.simd_gt(old_nearest);
            // Each only grows. A select on the old value would compile to a masked store, which is slow on AMD.
            strip.farthest = farthest.max(old_farthest).into();
            strip.nearest = taken.select(nearest, none).max(old_nearest).into();
            strip.owner = (owner & taken.to_vector()).max(strip.owner).into();
            ever_taken |= taken.to_bitmask();
            open &= !taken;
        }
        partial[index % STRIPS] = (open.to_bitmask() & blocks) as u16;
        highest = three!(edge => highest[edge] + step_x[edge] * BLOCK as i32);
    }
    tile.planes.push(plane);
    tile.planes.truncate(tile.planes.len() - usize::from(ever_taken == 0));
}
