//! The depth test on runs of rows, 8 samples at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use fearless_simd_macros::simd;

use crate::raster::cluster::LANES;
use crate::raster::lanes::three;
use crate::raster::project::Target;
use crate::raster::queue::Queue;
use crate::raster::setup::Triangles;
use crate::raster::shade::{self, Grid};
use crate::raster::tile::{BLOCK, COLUMNS, Plane, Row, STRIPS, TILE_SIZE};

/// Rows of one strip that one triangle may cover: their `place!`, a bit for each block that they lie in,
/// and the three edge functions at their first sample.
pub type Runs = Queue<5>;

/// Packs a run's triangle and rows into a word. Works on integers and on vectors.
macro_rules! place {
    ($lane:expr, $strip:expr, $top:expr, $bottom:expr) => {
        $lane | $strip << 8 | $top << 16 | $bottom << 24
    };
}
pub(super) use place;

/// Draws the queued runs, which belong to `triangles`.
#[inline(always)]
pub fn draw<S: Simd>(simd: S, target: &mut Target<'_, '_>, triangles: &Triangles<S>) {
    if target.is_cutout {
        draw_all::<S, true>(simd, target, triangles);
    } else {
        draw_all::<S, false>(simd, target, triangles);
    }
}

#[simd]
#[inline(never)]
fn draw_all<S: Simd, const CUTOUT: bool>(
    simd: S,
    target: &mut Target<'_, '_>,
    triangles: &Triangles<S>,
) {
    let (tile, runs, columns) =
        (&mut *target.tile, &mut target.queues.runs, i32x8::simd_from(simd, COLUMNS));
    let [places, blocks, edges @ ..] = &runs.fields;
    for run in 0..runs.len.min(places.len()) {
        let [lane, strip, top, bottom] = places[run].to_le_bytes().map(usize::from);
        let (lane, strip, top, bottom) =
            (lane % LANES, strip % STRIPS, top % TILE_SIZE[1], bottom % TILE_SIZE[1]);
        tile.expand(simd, strip, blocks[run] as u64);
        let (plane, place) = (&triangles.plane(lane), i32x8::splat(simd, places[run]));
        let mut scan = Scan {
            plane,
            edges: three!(edge => columns * triangles.step_x[edge][lane] + edges[edge][run]),
            step_y: three!(edge => triangles.step_y[edge][lane]),
            along: plane.along(((place >> 5 & (TILE_SIZE[0] - BLOCK) as i32) | columns).to_float()),
            down: (place >> 16 & 255).to_float::<f32x8<S>>() - plane.anchor[1],
        };
        let rows = &mut tile.strips[strip].rows;
        if !CUTOUT {
            for row in &mut rows[top..bottom + 1] {
                let (lost, depth) = scan.test(row);
                scan.write(row, lost, depth);
            }
            continue;
        }
        // Alpha comes two rows at a time. A row too many gets back what it held, so its block need not be expanded.
        for y in (top..bottom + 1).step_by(2) {
            let ((upper_lost, upper_depth), (lower_lost, lower_depth)) =
                (scan.test(&rows[y]), scan.test(&rows[y + 1]));
            let lost = simd.combine_mask32x8(upper_lost, lower_lost);
            if lost.any_false() {
                let first =
                    [tile.rect.first[0] + (strip * BLOCK) as i32, tile.rect.first[1] + y as i32];
                let grid = Grid {
                    first,
                    across: BLOCK as i32,
                    size: 1.0 / target.screen.samples as i32 as f32,
                };
                // Half alpha or more sets the sign bit.
                let is_clear = shade::colours(simd, target.surfaces, plane.id, grid).simd_ge(0);
                let (upper_lost, lower_lost) = simd.split_mask32x16(lost | is_clear);
                scan.write(&mut rows[y], upper_lost, upper_depth);
                scan.write(&mut rows[y + 1], lower_lost, lower_depth);
            }
        }
    }
    runs.len = 0;
}

/// A triangle on its way down a strip.
struct Scan<'a, S: Simd> {
    plane: &'a Plane,
    edges: [i32x8<S>; 3],
    step_y: [i32; 3],
    /// See [`Plane::depth_at`].
    along: f32x8<S>,
    down: f32x8<S>,
}

impl<S: Simd> Scan<'_, S> {
    /// The samples of this row that the triangle misses or loses, and its depths. Moves to the next row.
    #[inline(always)]
    fn test(&mut self, row: &Row) -> (mask32x8<S>, i32x8<S>) {
        let simd = self.along.token();
        let depth: i32x8<S> = self.plane.depth_at(self.along, self.down).bitcast();
        // Negative unless it is nearer, or as near and later.
        let is_not_later = i32x8::simd_from(simd, row.id).simd_gt(self.plane.id - 1).to_vector();
        let lead = depth - (i32x8::simd_from(simd, row.depth) - is_not_later);
        let lost = (self.edges[0] | self.edges[1] | self.edges[2] | lead).simd_lt(0);
        self.edges = three!(edge => self.edges[edge] + self.step_y[edge]);
        self.down += 1.0;
        (lost, depth)
    }

    #[inline(always)]
    fn write(&self, row: &mut Row, lost: mask32x8<S>, depth: i32x8<S>) {
        let simd = depth.token();
        let id = lost.select(row.id.simd_into(simd), i32x8::splat(simd, self.plane.id));
        *row = Row { depth: lost.select(row.depth.simd_into(simd), depth).into(), id: id.into() };
    }
}
