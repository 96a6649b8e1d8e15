//! What a frame cost, for benchmarks and tuning. Unlike its pixels, that can depend on the frames before it.

use std::ops::AddAssign;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub draws_in_view: u64,
    pub clusters_in_view: u64,
    /// A cluster counts once for each tile that it touches, as do the triangles below.
    pub clusters_drawn: u64,
    pub clusters_hidden: u64,
    pub triangles_clipped: u64,
    /// Tested sample by sample, many triangles at a time.
    pub tiny_triangles: u64,
    /// Filled row by row.
    pub small_triangles: u64,
    /// Tested block by block first.
    pub large_triangles: u64,
    /// Blocks of 8x8 samples that one triangle or a pair still covered at the end, and the rest.
    pub whole_blocks: u64,
    pub mixed_blocks: u64,
    /// Preparing meshes, culling and binning.
    pub setup_time: Duration,
    /// Coverage and depth, summed over the tiles.
    pub tile_time: Duration,
    /// Shading, averaging and gamma, summed over the tiles.
    pub shading_time: Duration,
}

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        self.draws_in_view += other.draws_in_view;
        self.clusters_in_view += other.clusters_in_view;
        self.clusters_drawn += other.clusters_drawn;
        self.clusters_hidden += other.clusters_hidden;
        self.triangles_clipped += other.triangles_clipped;
        self.tiny_triangles += other.tiny_triangles;
        self.small_triangles += other.small_triangles;
        self.large_triangles += other.large_triangles;
        self.whole_blocks += other.whole_blocks;
        self.mixed_blocks += other.mixed_blocks;
        self.setup_time += other.setup_time;
        self.tile_time += other.tile_time;
        self.shading_time += other.shading_time;
    }
}
