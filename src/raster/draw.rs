//! Takes a tile's clusters front to back, and draws those that are not hidden by then.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::cull::{Binned, ClusterInView, Plan};
use super::ids::Finish;
use super::screen::Rect;
use super::target::{Opacity, Target};
use super::tile::Tile;
use super::{occlusion, project, sort};
use crate::prefetch::prefetch;

/// How many clusters are fetched ahead of being drawn.
const AHEAD: usize = 8;

/// Returns whether any cluster that it drew has more than a flat colour.
pub fn tile(level: Level, plan: &Plan<'_>, bin: &mut [Binned], target: &mut Target<'_>) -> bool {
    radsort::sort_by_key(bin, |&(key, _)| key);
    dispatch!(level, simd => clusters(simd, plan, bin, target))
}

#[simd]
#[inline(never)]
fn clusters<S: Simd>(simd: S, plan: &Plan<'_>, bin: &[Binned], target: &mut Target<'_>) -> bool {
    // Clusters that have passed the test wait in a ring, while their vertices are fetched.
    let (mut ring, mut head, mut tail) = ([0; AHEAD], 0, 0);
    let (mut next, mut tested_before_flush, mut needs_shading) = (0, 0, false);
    loop {
        while tail - head < AHEAD
            && let Some(&(_, index)) = bin.get(next)
        {
            if let Some(&(_, later)) = bin.get(next + 8) {
                prefetch(plan.clusters.as_ptr().wrapping_add(later as usize), 2);
            }
            next += 1;
            let view = &plan.clusters[index as usize];
            if !is_hidden(simd, target.tile, view) {
                view.cluster.prefetch();
                ring[tail % AHEAD] = index;
                tail += 1;
            }
        }
        if head == tail {
            break;
        }
        let view = &plan.clusters[ring[head % AHEAD] as usize];
        head += 1;
        if head <= tested_before_flush && is_hidden(simd, target.tile, view) {
            continue;
        }
        target.counters.clusters_drawn += 1;
        needs_shading |= view.finish != Finish::Flat;
        project::cluster(simd, target, view, &plan.transforms[view.placement as usize]);
        // Triangles wait in the queues to fill whole vectors, unless they are likely to hide others.
        if area(view.footprint.rect()) > 128 * view.cluster.triangle_count() + 2048 {
            sort::flush(simd, target, Opacity::Opaque);
            tested_before_flush = tail;
        }
    }
    sort::flush_all(simd, target);
    target.counters.clusters_hidden = bin.len() as u64 - target.counters.clusters_drawn;
    needs_shading
}

#[inline(always)]
fn is_hidden<S: Simd>(simd: S, tile: &mut Tile, cluster: &ClusterInView<'_>) -> bool {
    let rect = cluster.footprint.rect();
    // A speck costs less to draw than to test.
    let is_speck = cluster.cluster.triangle_count() <= 8 && area(rect) <= 256;
    !is_speck && occlusion::hides(simd, tile, rect, cluster.footprint.nearest)
}

#[inline(always)]
fn area(Rect { first, last }: Rect) -> usize {
    (last[0] - first[0] + 1) as usize * (last[1] - first[1] + 1) as usize
}
