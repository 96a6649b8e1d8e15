//! Triangles within 4x4 samples: each pass takes one covered sample of every triangle.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fragments::{self, Fragment, Fragments};
use super::setup::{self, Triangles};
use super::snapped::{MAX_WAITING, Snapped, Waiting};
use super::table::{Column, Table};
use crate::simd::lanes::{
    Floats, Ints, align_spills, highest_bit, load, store, three, to_float, two, vector_starts,
};
use crate::tile::{Tile, map_plane, place};

/// Half of this was measured to cost up to 7% on dense meshes.
pub const TINY_SIDE: i32 = 4;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Tiny {
    /// By triangle: bit `4 * row + column` for each covered sample that is yet to be drawn.
    hits: Column<i32>,
    first: [Column<i32>; 2],
    pub queue: Waiting,
    table: Table,
    fragments: Fragments,
    /// Triangles drawn, for the counters.
    pub count: u64,
}

/// Empties the queue.
#[simd]
#[inline(never)]
pub fn draw<S: Simd>(simd: S, tiny: &mut Tiny, vertices: &Snapped, tile: &mut Tile) {
    align_spills();
    let Tiny { queue, table, fragments, .. } = tiny;
    // The vectors that still have hits go round a ring, so that no branch waits on how many there are.
    let (mut ring, mut head, mut tail) = ([0; MAX_WAITING], 0, 0);
    for at in vector_starts::<S>(queue.len) {
        let triangles = &setup::triangles(simd, queue, vertices, at);
        let Triangles { first, last, live, .. } = *triangles;
        let [width, height] = two!(axis => last[axis] - first[axis]);
        let hits = if ((width | height).simd_gt(1) & live).any_true() {
            coverage::<S, TINY_SIDE>(simd, triangles)
        } else {
            coverage::<S, 2>(simd, triangles)
        };
        // The box is also what keeps the samples within the tile.
        let twos = Ints::<S>::splat(simd, 2);
        let (columns, rows) = ((twos << (width & 3)) - 1, (twos << ((height & 3) << 2 | 3)) - 1);
        store(hits & (columns * 0x1111) & rows & live.to_vector(), &mut tiny.hits, at);
        two!(axis => store(first[axis], &mut tiny.first[axis], at));
        table.set_planes(triangles, at);
        ring[tail % MAX_WAITING] = at as u8;
        tail += 1;
    }
    tiny.count += std::mem::take(&mut queue.len) as u64;

    while head != tail {
        let at = usize::from(ring[head % MAX_WAITING]);
        let hits: Ints<S> = load(simd, &tiny.hits, at);
        let (lowest, rest) = (hits & -hits, hits & (hits - 1));
        store(rest, &mut tiny.hits, at);
        ring[tail % MAX_WAITING] = at as u8;
        (head, tail) = (head + 1, tail + usize::from(rest.simd_gt(0).any_true()));

        let index = highest_bit::<S>(lowest);
        let [x, y]: [Ints<S>; 2] = two!(axis => load(simd, &tiny.first[axis], at));
        let (x, y) = (x + (index & (TINY_SIDE - 1)), y + (index >> TINY_SIDE.ilog2()));
        let plane = map_plane!(table.planes, column => load::<S, Floats<S>, _>(simd, column, at));
        let depth =
            plane.depth_at(plane.along(to_float::<S>(x)), to_float::<S>(y) - plane.anchor[1]);
        let (place, id) = (y * place(0, 1) + x, load(simd, &table.ids, at));
        fragments.push(simd, tile, Fragment { place, depth: depth.bitcast(), id }, hits.simd_gt(0));
    }
    fragments::apply(simd, tile, fragments);
}

#[inline(always)]
fn coverage<S: Simd, const SIDE: i32>(simd: S, triangles: &Triangles<S>) -> Ints<S> {
    let (mut row_edges, mut hits) = (triangles.at_first, Ints::<S>::splat(simd, 0));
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
