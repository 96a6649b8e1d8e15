//! Sets up the triangles that are not tiny, and routes each to `small` or `large`.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::runs::{RunWriter, Runs};
use super::snapped::{Snapped, Waiting};
use super::table::Table;
use super::{large, setup, small};
use crate::scene::Opacity;
use crate::shading::context::ShadingContext;
use crate::simd::lanes::{align_spills, vector_starts};
use crate::tile::Tile;

#[derive(bytemuck::Zeroable)]
pub struct Filler {
    table: Table,
    small: small::Scratch,
    large: large::Scratch,
    runs: Runs,
    /// Triangles drawn, for the counters.
    pub small_count: u64,
    pub large_count: u64,
}

impl Filler {
    /// Empties the queue.
    #[simd]
    #[inline(never)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        queue: &mut Waiting,
        opacity: Opacity,
        vertices: &Snapped,
        tile: &mut Tile,
        context: &ShadingContext<'_>,
    ) {
        align_spills();
        let Self { table, runs, .. } = self;
        table.opacity = opacity;
        for at in vector_starts::<S>(queue.len) {
            let triangles = &setup::triangles(simd, queue, vertices, at);
            table.set(triangles, at);
            let is_small = small::choose(triangles, tile.needs_shading);
            let is_large = triangles.live & !is_small;
            self.large.add(simd, triangles, at, is_large);
            self.small_count += u64::from(is_small.to_bitmask().count_ones());
            self.large_count += u64::from(is_large.to_bitmask().count_ones());
            if is_small.any_true() {
                let writer = &mut RunWriter { runs, table, tile, context };
                small::find_runs(simd, &mut self.small, writer, triangles, at, is_small);
            }
        }
        queue.len = 0;
        let writer = &mut RunWriter { runs, table, tile, context };
        large::find_runs(simd, &mut self.large, writer);
        writer.flush(simd);
    }
}
