//! A run, and the coverage and depth of its rows.

use std::ops::{BitOr, Shl};

use fearless_simd::prelude::*;

use super::snapped::MAX_WAITING;
use super::table::Table;
use crate::simd::lanes::{
    Floats, Ints, Mask, below, byte, four, highest_bit, lane_numbers, lanes, three, to_float,
    vector_starts,
};
use crate::tile::{BLOCK, BLOCK_BITS, Plane, SPAN, STRIPS, TILE_SIZE, coordinates};

/// A run, or one in each lane. It is stored as a word, with a byte for each field.
#[derive(Clone, Copy)]
pub struct Run<T = usize> {
    /// An index into the table.
    pub triangle: T,
    pub strip: T,
    pub top: T,
    pub bottom: T,
}

impl Run {
    #[inline(always)]
    pub fn unpack(word: &i32) -> Self {
        let bytes: &[u8; 4] = bytemuck::cast_ref(word);
        let limits = [MAX_WAITING, STRIPS, TILE_SIZE[1], TILE_SIZE[1]];
        let [triangle, strip, top, bottom] =
            four!(field => below(bytes[field].into(), limits[field]));
        Self { triangle, strip, top, bottom }
    }

    #[inline(always)]
    pub fn unpack_lanes<S: Simd>(words: Ints<S>) -> Run<Ints<S>> {
        let [triangle, strip, top, bottom] = four!(field => byte::<S>(words, field));
        Run { triangle, strip, top, bottom }
    }

    /// The rows of each run from the first of its `blocks` to the last. There is a bit for each block.
    #[inline(always)]
    pub fn within<S: Simd>(run: Run<Ints<S>>, blocks: Ints<S>) -> Run<Ints<S>> {
        let top = highest_bit::<S>(blocks & -blocks) << BLOCK_BITS;
        let bottom = (highest_bit::<S>(blocks) << BLOCK_BITS) + SPAN;
        Run { top: run.top.max(top), bottom: run.bottom.min(bottom), ..run }
    }
}

impl<T: Shl<u32, Output = T> + BitOr<Output = T>> Run<T> {
    #[inline(always)]
    pub fn pack(self) -> T {
        self.triangle | self.strip << 8 | self.top << 16 | self.bottom << 24
    }
}

/// A triangle on its way down a run, a vector of samples at a time: two rows, one, or half of one.
pub struct Scan<S: Simd> {
    plane: Plane<Floats<S>>,
    id: Ints<S>,
    column: usize,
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

    /// The first sample of each vector, by its index in the strip. Rows just outside the run may be included.
    #[inline(always)]
    pub fn samples(&self, run: Run) -> impl Iterator<Item = usize> + use<S> {
        let column = self.column;
        (run.top / Self::ROWS..run.bottom / Self::ROWS + 1)
            .map(move |row| row * Self::STEP + column)
    }

    #[inline(always)]
    pub fn new(simd: S, table: &Table, run: Run, column: usize) -> Self {
        let (plane, edges) =
            (table.plane(run.triangle).splat(simd), table.edges(simd, run.triangle));
        let [x, y] =
            Self::coordinates(simd, run.strip, run.top / Self::ROWS * Self::ROWS * BLOCK + column);
        Self {
            plane,
            column,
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
        let ([x, y], lanes) = (coordinates(simd, strip, sample / BLOCK), lane_numbers(simd));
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

    /// The depth test: the depths and the ids that win. A select of whole lanes would compile to a masked store,
    /// which is slow on AMD. Each way around that was measured to be about 3% better on its levels.
    #[inline(always)]
    pub fn nearer(
        &self,
        depths: Ints<S>,
        old @ [old_depths, old_ids]: [Ints<S>; 2],
    ) -> [Ints<S>; 2] {
        let ids = if const { lanes::<S>() < 16 } {
            let loses = self.loses(depths, old).to_vector().bitcast::<S::i8s>().simd_lt(0);
            loses.select(old_ids.bitcast::<S::i8s>(), self.id.bitcast()).bitcast()
        } else {
            let kept = old_ids & !depths.simd_gt(old_depths).to_vector();
            kept.max(self.id & !old_depths.simd_gt(depths).to_vector())
        };
        [depths.max(old_depths), ids]
    }

    /// Where these depths are farther than the old ones, or as far and earlier.
    #[inline(always)]
    pub fn loses(&self, depths: Ints<S>, [old_depths, old_ids]: [Ints<S>; 2]) -> Mask<S> {
        (old_depths - old_ids.simd_gt(self.id).to_vector()).simd_gt(depths)
    }
}
