//! A run, and the coverage and depth of its rows.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};

use super::snapped::MAX_WAITING;
use super::table::Table;
use crate::raster::simd::lanes::{Ints, four, three};
use crate::raster::tile::{Coordinates, Plane, Row, STRIPS, TILE_SIZE};

#[derive(Clone, Copy)]
pub struct Run {
    /// An index into the table.
    pub triangle: usize,
    pub strip: usize,
    pub top: usize,
    pub bottom: usize,
}

/// A [`Run`] in each lane, a byte for each of its fields.
#[inline(always)]
pub fn pack<S: Simd>(triangle: Ints<S>, strip: Ints<S>, [top, bottom]: [Ints<S>; 2]) -> Ints<S> {
    triangle | strip << 8 | top << 16 | bottom << 24
}

impl Run {
    #[inline(always)]
    pub fn unpack(word: &i32) -> Self {
        let bytes: &[u8; 4] = bytemuck::cast_ref(word);
        let [triangle, strip, top, bottom] = four!(field => usize::from(bytes[field]));
        let (top, bottom) = (top % TILE_SIZE[1], bottom % TILE_SIZE[1]);
        Self { triangle: triangle % MAX_WAITING, strip: strip % STRIPS, top, bottom }
    }
}

/// A triangle on its way down a strip.
pub struct Scan<S: Simd> {
    plane: Plane<f32x8<S>>,
    pub id: i32x8<S>,
    edges: [i32x8<S>; 3],
    step_y: [i32x8<S>; 3],
    /// See [`Plane::depth_at`].
    along: f32x8<S>,
    down: f32x8<S>,
}

impl<S: Simd> Scan<S> {
    #[inline(always)]
    pub fn new(simd: S, table: &Table, run: Run) -> Self {
        let (plane, edges) =
            (table.plane(run.triangle).splat(simd), table.edges(simd, run.triangle));
        let ([x, y], [across, down]) = (
            Coordinates::whole(simd, run.strip, run.top),
            Coordinates::float(simd, run.strip, run.top),
        );
        Self {
            plane,
            id: i32x8::splat(simd, table.ids[run.triangle]),
            edges: edges.at(x, y),
            step_y: edges.step_y,
            along: plane.along(across),
            down: down - plane.anchor[1],
        }
    }

    /// The samples of this row that the triangle misses or loses, and its depths. Moves to the next row.
    #[inline(always)]
    pub fn test(&mut self, row: &Row) -> (mask32x8<S>, i32x8<S>) {
        let simd = self.id.token();
        let depth: i32x8<S> = self.plane.depth_at(self.along, self.down).bitcast();
        // Negative unless it is nearer, or as near and no earlier.
        let is_earlier = row.ids(simd).simd_gt(self.id).to_vector();
        let lead = depth - (i32x8::simd_from(simd, row.depth) - is_earlier);
        let lost = (self.edges[0] | self.edges[1] | self.edges[2] | lead).simd_lt(0);
        self.edges = three!(edge => self.edges[edge] + self.step_y[edge]);
        self.down += 1.0;
        (lost, depth)
    }
}
