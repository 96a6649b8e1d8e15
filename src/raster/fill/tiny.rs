//! Triangles within 4x4 samples: each pass tests one sample of every triangle.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use fearless_simd_macros::simd;

use crate::raster::lanes::three;
use crate::raster::project::Target;
use crate::raster::queue::Queue;
use crate::raster::setup::{self, Triangles};
use crate::raster::shade::cell;
use crate::raster::tile::{BLOCK, STRIPS, TILE_SIZE, Tile};

pub const TINY_SIDE: i32 = 4;

/// Draws this many batches from the front of the queue of tiny triangles.
#[simd]
#[inline(never)]
pub fn tiny_batches<S: Simd>(simd: S, target: &mut Target<'_, '_>, batches: usize) {
    let (tile, queues) = (&mut *target.tile, &mut *target.queues);
    for batch in 0..batches {
        let triangles = &setup::triangles(simd, target.screen, tile.rect, &queues.tiny, batch);
        target.counters.tiny_triangles += u64::from(triangles.lanes.count_ones());
        let Triangles { first, last, anchor, slope, .. } = triangles;
        let is_least = ((last[0] - first[0]) | (last[1] - first[1])).simd_lt(2).all_true();
        let hits = if is_least {
            coverage::<S, 2>(simd, triangles)
        } else {
            coverage::<S, TINY_SIDE>(simd, triangles)
        };
        let mut hits = hits & mask32x16::from_bitmask(simd, triangles.lanes).to_vector();
        loop {
            // The lowest bit's index is the exponent of its value as a float.
            let lowest = hits & -hits;
            let index = (lowest.to_float::<f32x16<S>>().bitcast::<i32x16<S>>() >> 23) - 127;
            let (x, y) =
                (first[0] + (index & (TINY_SIDE - 1)), first[1] + (index >> TINY_SIDE.ilog2()));
            let along = (x.to_float::<f32x16<S>>() - anchor[0]) * slope[0] + triangles.depth;
            let depth = (along + (y.to_float::<f32x16<S>>() - anchor[1]) * slope[1])
                .max(triangles.least)
                .min(triangles.most);
            let is_in_tile = ((last[0] - x) | (last[1] - y) | index).simd_ge(0);
            queues.fragments.push(
                simd,
                &[y << TILE_SIZE[0].ilog2() | x, depth.bitcast(), triangles.ids],
                is_in_tile,
            );
            if queues.fragments.is_full() {
                apply(simd, tile, &mut queues.fragments);
            }
            hits ^= lowest;
            if hits.simd_eq(0).all_true() {
                break;
            }
        }
    }
    apply(simd, tile, &mut queues.fragments);
    queues.tiny.drop_front(batches);
}

/// Bit `4 * row + column` for each covered sample.
#[inline(always)]
fn coverage<S: Simd, const SIDE: i32>(simd: S, triangles: &Triangles<S>) -> i32x16<S> {
    let (mut row_edges, mut hits) = (triangles.at_first, i32x16::splat(simd, 0));
    for row in 0..SIDE {
        let mut edges = row_edges;
        for column in 0..SIDE {
            hits |= !((edges[0] | edges[1] | edges[2]) >> 31) & 1 << (row * TINY_SIDE + column);
            edges = three!(edge => edges[edge] + triangles.step_x[edge]);
        }
        row_edges = three!(edge => row_edges[edge] + triangles.step_y[edge]);
    }
    hits
}

#[simd]
#[inline(never)]
fn apply<S: Simd>(simd: S, tile: &mut Tile, fragments: &mut Queue<3>) {
    let [places, depths, ids] = &fragments.fields;
    for ((&place, &depth), &id) in places.iter().zip(depths).zip(ids).take(fragments.len) {
        let [x, y] = cell(place);
        tile.expand(simd, x / BLOCK % STRIPS, 1 << (y / BLOCK));
        let (row, column) = (&mut tile.strips[x / BLOCK].rows[y], x % BLOCK);
        let rank = |depth: i32, id: i32| u64::from(depth as u32) << 32 | u64::from(id as u32);
        let winner = rank(depth, id).max(rank(row.depth[column], row.id[column]));
        (row.depth[column], row.id[column]) = ((winner >> 32) as i32, winner as i32);
    }
    fragments.len = 0;
}
