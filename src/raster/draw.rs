//! Takes a tile's clusters front to back, and draws those that are not hidden by then.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::cull::{Binned, ClusterInView, Plan};
use super::fill;
use super::ids::Finish;
use super::prefetch::prefetch;
use super::target::{Opacity, Target};
use super::{project, snap};
use super::screen::Rect;
use super::tile::Tile;

/// Returns whether any cluster that it drew has more than a flat colour.
pub fn tile(level: Level, plan: &Plan<'_>, bin: &mut [Binned], target: &mut Target<'_>) -> bool {
    radsort::sort_by_key(bin, |&(key, _)| key);
    dispatch!(level, simd => clusters(simd, plan, bin, target))
}

#[simd]
#[inline(never)]
fn clusters<S: Simd>(simd: S, plan: &Plan<'_>, bin: &[Binned], target: &mut Target<'_>) -> bool {
    // One cluster waits while the next is found, so that its triangles are fetched as this one is drawn.
    let mut waiting: Option<&ClusterInView<'_>> = None;
    let (mut may_be_hidden, mut needs_shading) = (false, false);
    let cluster_at = |at: usize| bin.get(at).map(|&(_, index)| &plan.clusters[index as usize]);
    for at in 0..bin.len() + 1 {
        cluster_at(at + 16).into_iter().for_each(|later| prefetch(later, 2));
        cluster_at(at + 8).into_iter().filter(|later| later.triangles.len() <= 8).for_each(|later| later.triangles.prefetch(0, 6));
        let next = cluster_at(at);
        if let Some(next) = next
            && is_hidden(simd, target.tile, next)
        {
            continue;
        }
        let Some(cluster) = std::mem::replace(&mut waiting, next) else { continue };
        // The cluster before it was drawn after it was tested.
        if std::mem::take(&mut may_be_hidden) && is_hidden(simd, target.tile, cluster) {
            continue;
        }
        target.counters.clusters_drawn += 1;
        needs_shading |= cluster.finish != Finish::Flat;
        let matrix = &plan.transforms[cluster.placement as usize];
        project::cluster(simd, target, (cluster, next.unwrap_or(cluster)), matrix);
        // Triangles wait in the queues to fill whole vectors, unless they are likely to hide others.
        let area = area(cluster.footprint.rect());
        if area > 128 * cluster.triangles.len() + 2048 {
            flush(simd, target, Opacity::Opaque);
            may_be_hidden = true;
        }
    }
    flush(simd, target, Opacity::Opaque);
    fill::tiny(simd, target);
    flush(simd, target, Opacity::CutOut);
    target.counters.clusters_hidden = bin.len() as u64 - target.counters.clusters_drawn;
    needs_shading
}

/// Draws the waiting triangles, but for the tiny ones.
#[inline(always)]
fn flush<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    if target.queues.projected[opacity as usize].len > 0 {
        snap::all(simd, target, opacity);
    }
    if target.queues.others[opacity as usize].len > 0 {
        fill::others(simd, target, opacity);
    }
}

#[inline(always)]
fn is_hidden<S: Simd>(simd: S, tile: &mut Tile, cluster: &ClusterInView<'_>) -> bool {
    let rect = cluster.footprint.rect();
    // A speck costs less to draw than to test.
    let is_speck = cluster.triangles.len() <= 8 && area(rect) <= 256;
    !is_speck && tile.hides(simd, rect, cluster.footprint.nearest)
}

#[inline(always)]
fn area(Rect { first, last }: Rect) -> usize {
    (last[0] - first[0] + 1) as usize * (last[1] - first[1] + 1) as usize
}
