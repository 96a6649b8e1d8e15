//! A run, and the coverage and depth of its rows.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::snapped::MAX_WAITING;
use super::table::Table;
use crate::simd::lanes::{
    Floats, Ints, Mask, four, lane_numbers, lanes, three, to_float, two, vector_starts,
};
use crate::tile::{BLOCK, BLOCK_BITS, Coordinates, Plane, STRIPS, TILE_SIZE};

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

/// A triangle on its way down a run, a vector of samples at a time: two rows, one, or half of one.
pub struct Scan<S: Simd> {
    plane: Plane<Floats<S>>,
    pub id: Ints<S>,
    edges: [Ints<S>; 3],
    /// From one vector to the next.
    steps: [Ints<S>; 3],
    /// See [`Plane::depth_at`].
    along: Floats<S>,
    down: Floats<S>,
}

impl<S: Simd> Scan<S> {
    /// The rows that a vector reaches into.
    pub const ROWS: usize = lanes::<S>().div_ceil(BLOCK);
    /// From one vector to the next, in samples.
    pub const STEP: usize = Self::ROWS * BLOCK;

    /// The column at which each of a row's vectors starts.
    #[inline(always)]
    pub fn columns() -> impl Iterator<Item = usize> {
        vector_starts::<S>(BLOCK)
    }

    /// The first sample of the first vector and of the last, by their index in the strip.
    /// Rows just outside the run may be included.
    #[inline(always)]
    pub fn samples(run: Run, column: usize) -> RangeInclusive<usize> {
        let [first, last] =
            two!(end => [run.top, run.bottom][end] / Self::ROWS * Self::STEP + column);
        first..=last
    }

    #[inline(always)]
    pub fn new(simd: S, table: &Table, run: Run, column: usize) -> Self {
        let (plane, edges) =
            (table.plane(run.triangle).splat(simd), table.edges(simd, run.triangle));
        let [x, y] =
            Self::coordinates(simd, run.strip, run.top / Self::ROWS * Self::ROWS * BLOCK + column);
        Self {
            plane,
            id: Ints::<S>::splat(simd, table.ids[run.triangle]),
            edges: edges.at(x, y),
            steps: three!(edge => edges.step_y[edge] * Self::ROWS as i32),
            along: plane.along(to_float::<S>(x)),
            down: to_float::<S>(y) - plane.anchor[1],
        }
    }

    /// The x and y in the tile of the vector that starts at this sample of the strip.
    #[inline(always)]
    pub fn coordinates(simd: S, strip: usize, sample: usize) -> [Ints<S>; 2] {
        let ([x, y], lanes) = (Coordinates::whole(simd, strip, sample / BLOCK), lane_numbers(simd));
        let x = Ints::<S>::from_fn(simd, |lane| x[(sample + lane) % BLOCK]);
        [x, Ints::<S>::splat(simd, y[0]) + (lanes >> BLOCK_BITS)]
    }

    /// The depths of the next vector, negative where the triangle does not cover it.
    #[inline(always)]
    pub fn next_depths(&mut self) -> Ints<S> {
        let depths = self.plane.depth_at(self.along, self.down);
        let signs = self.edges[0] | self.edges[1] | self.edges[2];
        self.edges = three!(edge => self.edges[edge] + self.steps[edge]);
        self.down += Self::ROWS as f32;
        signs.simd_lt(0).select(signs.bitcast(), depths).bitcast()
    }

    /// The depth test: where these depths are farther than the old ones, or as far and earlier.
    #[inline(always)]
    pub fn loses(&self, depths: Ints<S>, [old_depths, old_ids]: [Ints<S>; 2]) -> Mask<S> {
        (old_depths - old_ids.simd_gt(self.id).to_vector()).simd_gt(depths)
    }
}
