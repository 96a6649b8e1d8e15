//! The depth test on runs of rows, 8 samples at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use fearless_simd_macros::simd;

use crate::raster::cluster::LANES;
use crate::raster::lanes::three;
use crate::raster::project::Target;
use crate::raster::queue::Queue;
use crate::raster::setup::Triangles;
use crate::raster::shade::{self, Grid, MOST_POINTS, Points};
use crate::raster::surface::{Surface, Surfaces};
use crate::raster::tile::{BLOCK, COLUMNS, Plane, Row, STRIPS, TILE_SIZE};

/// Rows of one strip that one triangle may cover: their `place!`, a bit for each block that they lie in,
/// and, at their first sample, the bits of x and y less the anchor's, and the three edge functions.
pub type Runs = Queue<7>;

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
    let mut surfaces = [None; LANES];
    let [places, blocks, across, down, edges @ ..] = &runs.fields;
    for run in 0..runs.len.min(places.len()) {
        let [lane, strip, top, bottom] = places[run].to_le_bytes().map(usize::from);
        let (lane, strip, top, bottom) =
            (lane % LANES, strip % STRIPS, top % TILE_SIZE[1], bottom % TILE_SIZE[1]);
        tile.expand(simd, strip, blocks[run] as u64);
        let (plane, float) = (&triangles.plane(lane), |bits: i32| f32::from_bits(bits as u32));
        let mut scan = Scan {
            plane,
            edges: three!(edge => columns * triangles.step_x[edge][lane] + edges[edge][run]),
            step_y: three!(edge => triangles.step_y[edge][lane]),
            along: plane.along_from_anchor(columns.to_float::<f32x8<S>>() + float(across[run])),
            down: f32x8::splat(simd, float(down[run])),
        };
        let rows = &mut tile.strips[strip].rows;
        if CUTOUT {
            let surface = (&mut surfaces[lane], target.surfaces);
            let corner = [tile.rect.first[0] + (strip * BLOCK) as i32, tile.rect.first[1]];
            cut_out(
                simd,
                &mut scan,
                rows,
                top..bottom + 1,
                corner,
                surface,
                &mut target.queues.cutout,
            );
            continue;
        }
        for row in &mut rows[top..bottom + 1] {
            let (lost, depth) = scan.test(row);
            let id = lost.select(row.ids(simd), i32x8::splat(simd, plane.id));
            *row =
                Row { depth: lost.select(row.depth.simd_into(simd), depth).into(), id: id.into() };
        }
    }
    runs.len = 0;
}

/// Takes those of the samples that the triangle wins at which its texture has at least half alpha.
#[inline(always)]
fn cut_out<'a, S: Simd>(
    simd: S,
    scan: &mut Scan<'_, S>,
    rows: &mut [Row; TILE_SIZE[1]],
    range: Range<usize>,
    corner: [i32; 2],
    (surface, surfaces): (&mut Option<Surface<'a>>, &Surfaces<'a>),
    points: &mut Points,
) {
    let (mut depths, id) = ([0; MOST_POINTS], scan.plane.id);
    let grid = Grid { first: corner, size: 1.0 / surfaces.screen.samples as i32 as f32 };
    for y in range.clone() {
        let (lost, depth) = scan.test(&rows[y]);
        depth.compress(!lost).store_slice(&mut depths[points.len..points.len + BLOCK]);
        let places = i32x8::simd_from(simd, COLUMNS) + shade::place(0, y as i32);
        places.compress(!lost).store_slice(&mut points.places[points.len..points.len + BLOCK]);
        points.len += (!lost).to_bitmask().count_ones() as usize;
        if points.len == 0 || (points.has_room(BLOCK) && y + 1 < range.end) {
            continue;
        }
        shade::colours(
            simd,
            surface.get_or_insert_with(|| surfaces.get(id)),
            surfaces,
            grid,
            points,
        );
        let count = std::mem::take(&mut points.len);
        for ((&place, &colour), &depth) in
            points.places[..count].iter().zip(&points.colours).zip(&depths)
        {
            // Half alpha or more sets the sign bit.
            if colour < 0 {
                let [x, y] = shade::cell(place);
                (rows[y].depth[x % BLOCK], rows[y].id[x % BLOCK]) = (depth, id);
            }
        }
    }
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
        let is_not_later = row.ids(simd).simd_gt(self.plane.id - 1).to_vector();
        let lead = depth - (i32x8::simd_from(simd, row.depth) - is_not_later);
        let lost = (self.edges[0] | self.edges[1] | self.edges[2] | lead).simd_lt(0);
        self.edges = three!(edge => self.edges[edge] + self.step_y[edge]);
        self.down += 1.0;
        (lost, depth)
    }
}
