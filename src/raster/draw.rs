//! Takes a tile's clusters front to back, and draws those that are not hidden by then.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::bin::{self, Bin, Entry};
use super::cull::{ClusterInView, Plan};
use super::ids::Finish;
use super::target::{Opacity, Target};
use super::tile::Tile;
use super::{occlusion, project, sort};
use crate::prefetch::prefetch;

/// How many clusters are fetched ahead of being drawn.
const AHEAD: usize = 8;

/// Returns whether any cluster that it drew has more than a flat colour.
pub fn tile(level: Level, plan: &Plan<'_>, bin: &mut Bin, target: &mut Target<'_>) -> bool {
    let [tested, specks] = bin;
    bin::sort_front_to_back(tested);
    dispatch!(level, simd => {
        let needs_shading = unless_hidden(simd, plan, tested, target) | all(simd, plan, specks, target);
        sort::flush_all(simd, target);
        needs_shading
    })
}

#[simd]
#[inline(never)]
fn unless_hidden<S: Simd>(
    simd: S,
    plan: &Plan<'_>,
    bin: &[Entry],
    target: &mut Target<'_>,
) -> bool {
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
        if view.is_broad() {
            sort::flush(simd, target, Opacity::Opaque);
            sort::flush(simd, target, view.finish.opacity());
            tested_before_flush = tail;
        }
    }
    target.counters.clusters_hidden = bin.len() as u64 - target.counters.clusters_drawn;
    needs_shading
}

#[simd]
#[inline(never)]
fn all<S: Simd>(simd: S, plan: &Plan<'_>, bin: &[Entry], target: &mut Target<'_>) -> bool {
    let (views, mut needs_shading) =
        (|at| bin.get(at).map(|&(_, index): &Entry| &plan.clusters[index as usize]), false);
    for (at, &(_, index)) in bin.iter().enumerate() {
        views(at + 2 * AHEAD).inspect(|&view| prefetch(view, 2));
        views(at + AHEAD).inspect(|view| view.cluster.prefetch());
        let view = &plan.clusters[index as usize];
        needs_shading |= view.finish != Finish::Flat;
        project::cluster(simd, target, view, &plan.transforms[view.placement as usize]);
    }
    target.counters.clusters_drawn += bin.len() as u64;
    needs_shading
}

#[inline(always)]
fn is_hidden<S: Simd>(simd: S, tile: &mut Tile, view: &ClusterInView<'_>) -> bool {
    occlusion::hides(simd, tile, view.footprint.rect(), view.footprint.nearest)
}
