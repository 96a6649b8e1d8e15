//! Takes a tile's clusters front to back, and draws those that are not hidden by then.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::project::{self, ClusterInView};
use super::target::{Opacity, Target};
use super::{classify, occlusion};
use crate::prefetch::prefetch;
use crate::raster::binning::bins::{self, Bin, Entry};
use crate::raster::binning::cull::{DrawInView, Plan};
use crate::raster::binning::ids::Finish;

/// How many clusters are fetched ahead of being drawn.
const AHEAD: usize = 8;

pub fn tile(level: Level, plan: &Plan<'_>, bin: &mut Bin, target: &mut Target<'_>) {
    let [tested, specks] = bin;
    bins::sort_front_to_back(tested);
    dispatch!(level, simd => {
        // Specks go first, as together they may hide much.
        without_testing(simd, plan, specks, target);
        if !specks.is_empty() {
            classify::flush_all(simd, target);
        }
        unless_hidden(simd, plan, tested, target);
        classify::flush_all(simd, target);
        target.counters.clusters_hidden = (tested.len() + specks.len()) as u64 - target.counters.clusters_drawn;
    });
}

#[simd]
#[inline(never)]
fn unless_hidden<S: Simd>(simd: S, plan: &Plan<'_>, entries: &[Entry], target: &mut Target<'_>) {
    // Clusters that have passed the test wait in a ring, while their vertices are fetched.
    let Some(first) = entries.first() else { return };
    let (mut ring, mut head, mut tail) = ([first; AHEAD], 0, 0);
    let (mut untested, mut tested_before_flush) = (entries.iter(), 0);
    loop {
        while tail - head < AHEAD
            && let Some(entry) = untested.next()
        {
            if !occlusion::hides(simd, target.tile, entry) {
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
        if head <= tested_before_flush && occlusion::hides(simd, target.tile, entry) {
            continue;
        }
        let opacity = draw(simd, plan, entry, target);
        // Triangles wait in the queues to fill whole vectors, unless they are likely to hide others.
        if entry.is_broad {
            classify::flush(simd, target, Opacity::Opaque);
            classify::flush(simd, target, opacity);
            tested_before_flush = tail;
        }
    }
}

#[simd]
#[inline(never)]
fn without_testing<S: Simd>(simd: S, plan: &Plan<'_>, entries: &[Entry], target: &mut Target<'_>) {
    for (at, entry) in entries.iter().enumerate() {
        if let Some(later) = entries.get(at + 2 * AHEAD) {
            prefetch(plan.draws.as_ptr().wrapping_add(later.draw as usize), 1);
        }
        if let Some(later) = entries.get(at + AHEAD) {
            prefetch_cluster(plan, later);
        }
        draw(simd, plan, entry, target);
    }
}

#[inline(always)]
fn prefetch_cluster(plan: &Plan<'_>, entry: &Entry) {
    entry.stretch.of(plan.draws[entry.draw as usize].words).prefetch();
}

#[inline(always)]
fn draw<S: Simd>(simd: S, plan: &Plan<'_>, entry: &Entry, target: &mut Target<'_>) -> Opacity {
    let DrawInView { words, first_id, placement, finish, opacity, sides } =
        plan.draws[entry.draw as usize];
    let view = ClusterInView {
        cluster: entry.stretch.of(words),
        first_id,
        finish,
        opacity,
        sides,
        needs_clip: entry.needs_clip,
    };
    project::cluster(simd, target, &view, &plan.transforms[placement as usize]);
    target.counters.clusters_drawn += 1;
    target.needs_shading |= finish != Finish::Flat;
    opacity
}
