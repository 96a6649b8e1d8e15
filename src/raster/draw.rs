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
    sort_front_to_back(bin);
    dispatch!(level, simd => clusters(simd, plan, bin, target))
}

/// Depths to within 0.4% order a bin well enough, unless dozens of its clusters are that close.
fn sort_front_to_back(bin: &mut [Binned]) {
    const CROWD: usize = 32;
    let roughly = |&(key, _): &Binned| (key >> 15) as u16;
    radsort::sort_by_key(bin, roughly);
    let probes = || bin.iter().step_by(CROWD).map(roughly);
    if probes().zip(probes().skip(1)).any(|(key, next)| key == next) {
        bin.chunk_by_mut(|a, b| roughly(a) == roughly(b)).for_each(<[_]>::sort_unstable);
    }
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
            if let Some(&(_, later)) = bin.get(next + AHEAD) {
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
        if is_broad(view) {
            sort::flush(simd, target, Opacity::Opaque);
            sort::flush(simd, target, view.finish.opacity());
            tested_before_flush = tail;
        }
    }
    sort::flush_all(simd, target);
    target.counters.clusters_hidden = bin.len() as u64 - target.counters.clusters_drawn;
    needs_shading
}

/// The figures here and for a speck are in samples, and were found by measuring.
#[inline(always)]
fn is_broad(view: &ClusterInView<'_>) -> bool {
    area(view.footprint.rect()) > 128 * view.cluster.triangle_count() + 2048
}

#[inline(always)]
fn is_hidden<S: Simd>(simd: S, tile: &mut Tile, view: &ClusterInView<'_>) -> bool {
    let rect = view.footprint.rect();
    // A speck costs less to draw than to test.
    let is_speck = view.cluster.triangle_count() <= 8 && area(rect) <= 256;
    !is_speck && occlusion::hides(simd, tile, rect, view.footprint.nearest)
}

#[inline(always)]
fn area(Rect { first, last }: Rect) -> usize {
    (last[0] - first[0] + 1) as usize * (last[1] - first[1] + 1) as usize
}
