//! Takes a tile's clusters front to back, and draws those that are not hidden by then.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::classify::Classifier;
use super::grid::Grid;
use super::{occlusion, project};
use crate::binning::bins::{self, Bin, Entry};
use crate::binning::cull::Plan;
use crate::counters::Counters;
use crate::prefetch::prefetch;
use crate::scene::Opacity;
use crate::shading::context::ShadingContext;
use crate::tile::Tile;

/// How many clusters are fetched ahead of being drawn. With none, dense meshes were measured to take 30% longer.
const AHEAD: usize = 8;

pub fn tile(
    level: Level,
    bin: &mut Bin,
    out: &mut Classifier,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
) -> Counters {
    let mut counters = Counters::default();
    bins::sort_front_to_back(&mut bin.tested);
    out.snapped.grid = Grid::new(context.screen, tile.rect);
    out.has_one_sided = false;
    dispatch!(level, simd => {
        // Tiny clusters go first, as together they may hide much.
        if !bin.tiny.is_empty() {
            without_testing(simd, &bin.tiny, out, tile, context, &mut counters);
            out.flush_all(simd, tile, context);
        }
        unless_hidden(simd, &bin.tested, out, tile, context, &mut counters);
        out.flush_all(simd, tile, context);
    });
    counters.clusters_hidden = (bin.tested.len() + bin.tiny.len()) as u64 - counters.clusters_drawn;
    counters += out.take_counters();
    counters
}

#[simd]
#[inline(never)]
fn unless_hidden<S: Simd>(
    simd: S,
    entries: &[Entry],
    out: &mut Classifier,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    counters: &mut Counters,
) {
    let plan = context.plan;

    // Clusters that have passed the test wait in a ring, while their vertices are fetched.
    let Some(first) = entries.first() else { return };
    let (mut ring, mut head, mut tail) = ([first; AHEAD], 0, 0);
    let (mut untested, mut tested_before_flush) = (entries.iter(), 0);
    loop {
        while tail - head < AHEAD
            && let Some(entry) = untested.next()
        {
            if !occlusion::hides(simd, tile, entry) {
                prefetch_cluster(plan, entry);
                ring[tail % AHEAD] = entry;
                tail += 1;
            }
        }
        if head == tail {
            break;
        }
        let entry = ring[head % AHEAD];
        head += 1;
        if head <= tested_before_flush && occlusion::hides(simd, tile, entry) {
            continue;
        }
        counters.triangles_clipped += project::cluster(simd, entry, out, tile, context) as u64;
        counters.clusters_drawn += 1;
        // Triangles wait in the queues to fill whole vectors, unless they are likely to hide others.
        if entry.is_occluder {
            out.flush(simd, Opacity::Opaque, tile, context);
            out.flush(simd, plan.draws[entry.draw as usize].opacity, tile, context);
            tested_before_flush = tail;
        }
    }
}

#[simd]
#[inline(never)]
fn without_testing<S: Simd>(
    simd: S,
    entries: &[Entry],
    out: &mut Classifier,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    counters: &mut Counters,
) {
    let plan = context.plan;

    for (at, entry) in entries.iter().enumerate() {
        if let Some(later) = entries.get(at + 2 * AHEAD) {
            prefetch(plan.draws.as_ptr().wrapping_add(later.draw as usize), 1);
        }
        if let Some(later) = entries.get(at + AHEAD) {
            prefetch_cluster(plan, later);
        }
        counters.triangles_clipped += project::cluster(simd, entry, out, tile, context) as u64;
        counters.clusters_drawn += 1;
    }
}

#[inline(always)]
fn prefetch_cluster(plan: &Plan<'_>, entry: &Entry) {
    entry.range.of(plan.draws[entry.draw as usize].words).prefetch();
}
