//! Snaps projected triangles to the grid, and queues by size those whose box holds a sample of the tile.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fill::{self, TINY_SIDE};
use super::lanes::{Floats, Ints, Mask, each, first_lanes, load, store, three, two, vector_starts};
use super::queue::Queue;
use super::setup::Snapped;
use super::target::{Opacity, Target};

const MOST_PROJECTED: usize = 128;

/// The bits of three x * w, three y * w and three 1 / w; the id.
pub type Projected = Queue<10, MOST_PROJECTED>;

/// Empties a queue of projected triangles.
#[simd]
#[inline(never)]
pub fn all<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    let (queue, grid) = (&mut target.queues.projected[opacity as usize], &target.grid);
    let (count, mut extents) = (std::mem::take(&mut queue.len), [0; MOST_PROJECTED]);
    for at in vector_starts::<S>(count) {
        let depth: [Floats<S>; 3] = three!(corner => queue.load(simd, 6 + corner, at).bitcast());
        let [x, y] = two!(axis => three!(corner => {
            let scaled = queue.load(simd, 3 * axis + corner, at).bitcast::<Floats<S>>() * depth[corner];
            let snapped = grid.snap(simd, axis, scaled);
            store(snapped, &mut queue.fields[3 * axis + corner], at);
            snapped
        }));
        // Negative if the box is empty.
        let [first, last] = grid.sample_box(simd, [&x, &y]);
        let is_spare = (!first_lanes(simd, count - at)).to_vector();
        store((last[0] - first[0]) | (last[1] - first[1]) | is_spare, &mut extents, at);
    }

    let tiny_side = if opacity == Opacity::Opaque { TINY_SIDE } else { 0 };
    for at in vector_starts::<S>(count) {
        let (queues, extent): (_, Ints<S>) = (&mut *target.queues, load(simd, &extents, at));
        let (projected, others) = (&queues.projected[opacity as usize], &mut queues.others[opacity as usize]);
        let is_other = extent.simd_gt(tiny_side - 1);
        pass_on(simd, projected, at, extent.simd_gt(-1) & !is_other, &mut queues.tiny);
        pass_on(simd, projected, at, is_other, others);
        if others.is_full() {
            fill::others(simd, target, opacity);
        }
        if target.queues.tiny.is_full() {
            fill::tiny(simd, target);
        }
    }
}

#[inline(always)]
fn pass_on<S: Simd>(simd: S, from: &Projected, at: usize, keep: Mask<S>, to: &mut Snapped) {
    if keep.any_true() {
        to.push::<S>(&each!(field in 0 1 2 3 4 5 6 7 8 9 => from.load(simd, field, at)), keep);
    }
}
