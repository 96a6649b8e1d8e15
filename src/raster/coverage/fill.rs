//! Coverage and the depth test, by one of three routes according to a triangle's size.
//!
//! A mispredicted branch costs more than idle lanes do. So each route first collects work in a queue,
//! with as few branches as it can, and a flat loop then carries it out.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::target::{Opacity, Target};
use super::{fragments, large, runs, setup, small, table, tiny};
use crate::raster::simd::lanes::{lanes, vector_starts};

/// The routes' working memory.
#[derive(Default)]
pub struct Scratch {
    pub table: table::Table,
    pub tiny: tiny::Scratch,
    pub small: small::Scratch,
    pub large: large::Scratch,
    pub runs: runs::Runs,
    pub fragments: fragments::Fragments,
}

/// Draws one of the queues of triangles that are not tiny.
#[simd]
#[inline(never)]
pub fn others<S: Simd>(simd: S, target: &mut Target<'_>, opacity: Opacity) {
    let queue = opacity as usize;
    target.queues.fill.table.opacity = opacity;
    let count = target.queues.others[queue].len;
    for at in vector_starts::<S>(count) {
        let triangles = &setup::triangles(
            simd,
            &target.grid,
            (&target.queues.others[queue], &target.queues.snapped),
            at,
        );
        let scratch = &mut target.queues.fill;
        scratch.table.set(triangles, at);
        scratch.table.len = count.min(at + lanes::<S>());
        let small = small::choose(triangles);
        scratch.large.add(simd, triangles, at, triangles.live & !small);
        target.counters.small_triangles += u64::from(small.to_bitmask().count_ones());
        if small.any_true() {
            small::find_runs(simd, target, triangles, at, small);
        }
    }
    target.queues.others[queue].len = 0;
    large::find_runs(simd, target);
    runs::draw(simd, target);
}
