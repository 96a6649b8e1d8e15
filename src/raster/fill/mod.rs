//! Coverage and the depth test, by one of three routes according to a triangle's size.
//!
//! A branch that waits on vector work costs more than idle lanes do. So each route first collects work
//! in a queue, with as few such branches as it can, and a flat loop then carries it out.

mod large;
mod runs;
mod small;
mod tiny;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
pub use runs::Runs;
pub use tiny::{TINY_SIDE, tiny_batches};

use super::cluster::LANES;
use super::project::Target;
use super::setup;

/// Draws the queued triangles that are not tiny.
#[simd]
#[inline(never)]
pub fn others<S: Simd>(simd: S, target: &mut Target<'_, '_>) {
    for batch in 0..target.queues.others.len.div_ceil(LANES) {
        let triangles =
            &setup::triangles(simd, target.screen, target.tile.rect, &target.queues.others, batch);
        let small = small::choose(triangles);
        let large = triangles.lanes & !small;
        target.counters.small_triangles += u64::from(small.count_ones());
        target.counters.large_triangles += u64::from(large.count_ones());
        if large != 0 {
            large::find_runs(simd, target, triangles, large);
        }
        if small != 0 {
            small::find_runs(simd, target, triangles, small);
        }
        runs::draw(simd, target, triangles);
    }
    target.queues.others.len = 0;
}
