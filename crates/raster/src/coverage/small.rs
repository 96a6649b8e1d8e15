//! Triangles too low, narrow or thin to cover many blocks: each pass finds the rows of one strip for every triangle.

use fearless_simd::prelude::*;

use super::rows::Crossings;
use super::runs::RunWriter;
use super::scan::Run;
use super::setup::Triangles;
use crate::simd::lanes::{Ints, MAX_LANES, Mask, below, lane_numbers, load, store, three, two};
use crate::tile::{BLOCK, BLOCK_BITS, STRIPS};

#[derive(bytemuck::Zeroable)]
#[repr(align(64))]
pub struct Scratch([[i32; MAX_LANES]; STRIPS]);

/// The sizes are in samples. Flat triangles gain more from the route by blocks, as they cover them in pairs:
/// half or twice their sizes was measured to cost up to 4%. For shaded ones, 32 rows in place of 56 gain 3% on
/// large polygons, and keeping those of little area here wins back 2% on the arena.
#[inline(always)]
pub fn choose<S: Simd>(
    Triangles { live, first, last, area, .. }: &Triangles<S>,
    is_shaded: bool,
) -> Mask<S> {
    let (width, height) = (last[0] - first[0], last[1] - first[1]);
    let (max_width, max_height, max_area) =
        if is_shaded { (24, 32, 1024.0) } else { (12, 24, 0.0) };
    *live & (height.simd_lt(max_height) | width.simd_lt(max_width) | area.simd_lt(max_area))
}

/// `at` is the first lane's index in the table.
#[inline(always)]
pub fn find_runs<S: Simd>(
    simd: S,
    Scratch(found): &mut Scratch,
    writer: &mut RunWriter<'_>,
    triangles: &Triangles<S>,
    at: usize,
    live: Mask<S>,
) {
    let Triangles { first, last, step_x, step_y, at_first, .. } = *triangles;
    let crossings = Crossings::new(simd, step_x, step_y, last[1] - first[1]);
    let (triangle, mut strip) = (lane_numbers(simd) + at as i32, first[0] >> BLOCK_BITS);
    let mut edges = three!(edge => at_first[edge] - step_x[edge] * (first[0] & (BLOCK as i32 - 1)));
    let most = (((last[0] >> BLOCK_BITS) - strip) & live.to_vector()).reduce_max();
    let passes = below(most as usize, STRIPS) + 1;
    // Negative where there is no run. They are packed in a loop of its own, which keeps this one short.
    for found in &mut found[..passes] {
        let columns = two!(end => [first, last][end][0] - (strip << BLOCK_BITS));
        let [top, bottom] = crossings.touched(edges, columns);
        let run = Run { triangle, strip, top: first[1] + top, bottom: first[1] + bottom }.pack();
        store(run | (!live | top.simd_gt(bottom) | columns[1].simd_lt(0)).to_vector(), found, 0);
        strip += 1;
        edges = three!(edge => edges[edge] + (step_x[edge] << BLOCK_BITS));
    }
    for found in &found[..passes] {
        let run: Ints<S> = load(simd, found, 0);
        writer.push(simd, run, run.simd_gt(-1));
    }
}
