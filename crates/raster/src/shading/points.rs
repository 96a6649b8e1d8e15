//! A list of single points, of many surfaces.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::corners::{Column, MAX_SURFACES};
use super::shader::{List, MAX_POINTS};
use crate::screen::{Rect, Screen, UNITS_PER_PIXEL};
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, below, byte, lane_numbers, lanes, load, store, to_float, two,
};
use crate::simd::native::permute;
use crate::tile::{BLOCK, TILE_SIZE, place};

/// Up to this many points, there is room for a block's more, padding and a store's overhang.
pub const FULL: usize = MAX_POINTS - BLOCK * BLOCK - 2 * MAX_LANES;
/// The row of the points that only fill up a vector. It lies below the tile.
pub const SPARE_ROW: i32 = TILE_SIZE[1] as i32;

/// A tile as a grid of square cells, at whose centres the points lie.
#[derive(Clone, Copy, Zeroable)]
pub struct Cells {
    /// The centre of the first cell, in pixels from the viewport's centre.
    pub first: [f32; 2],
    /// A cell's side, in pixels.
    size: f32,
}

impl Cells {
    /// Cells of `side` samples squared.
    #[inline(always)]
    pub fn new(screen: &Screen, tile: Rect, side: usize) -> Self {
        let sample = 1.0 / screen.samples as i32 as f32;
        let size = side as f32 * sample;
        let corner = two!(axis => tile.first[axis] as f32 * sample - screen.half_size[axis] / UNITS_PER_PIXEL);
        Self { first: two!(axis => corner[axis] + size / 2.0), size }
    }

    /// The centre of the cell at each [`place`].
    #[inline(always)]
    pub fn centre<S: Simd>(&self, places: Ints<S>) -> [Floats<S>; 2] {
        two!(axis => {
            let step = [place(1, 0), place(0, 1)][axis];
            to_float::<S>(places & (255 * step)) * (self.size / step as f32) + self.first[axis]
        })
    }
}

/// A point, or one in each lane. It is stored as one word, whose low half is the place.
pub struct Point<T> {
    /// Its cell's [`place`].
    pub place: T,
    /// How many of the cell's samples get its colour.
    pub samples: T,
    pub surface: T,
}

impl<T: std::ops::Shl<u32, Output = T> + std::ops::BitOr<Output = T>> Point<T> {
    #[inline(always)]
    pub fn pack(self) -> T {
        self.place | self.samples << 16 | self.surface << 24
    }
}

/// As a rule a vector belongs to one surface, so each surface's last vector is [padded](Self::pad).
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Points {
    /// [Packed](Point::pack).
    pub words: [i32; MAX_POINTS],
    pub len: usize,
    pub cells: Cells,
}

impl Points {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len > FULL
    }

    /// Fills up the last vector with spare points.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S) {
        self.len = self.pad_from(simd, self.len);
    }

    /// Writes spare points from `start` on, and returns where the vector ends.
    #[inline(always)]
    pub fn pad_from<S: Simd>(&mut self, simd: S, start: usize) -> usize {
        store(lane_numbers(simd) + place(0, SPARE_ROW), &mut self.words, start);
        start.next_multiple_of(lanes::<S>())
    }

    /// The points from `at` on.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> Point<Ints<S>> {
        let words: Ints<S> = load(simd, &self.words, at);
        Point { place: words & 0xffff, samples: byte::<S>(words, 2), surface: words >> 24 }
    }

    /// That of the point at `at`.
    #[inline(always)]
    pub fn surface(&self, at: usize) -> usize {
        below(self.words[below(at, MAX_POINTS)] as usize >> 24, MAX_SURFACES)
    }
}

impl List for Points {
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn position<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2] {
        self.cells.centre::<S>(self.load(simd, at).place)
    }

    #[inline(always)]
    fn pick<S: Simd>(&self, simd: S, column: &Column<f32>, at: usize) -> Floats<S> {
        Floats::<S>::splat(simd, column[self.surface(at)])
    }
}

/// Points without padding between surfaces, so that a vector spans several. Within a vector, each point's
/// surface must be that of the point before, or the next one.
#[derive(Zeroable)]
pub struct Spanning(pub Points);

impl List for Spanning {
    fn len(&self) -> usize {
        self.0.len
    }

    #[inline(always)]
    fn position<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2] {
        self.0.position(simd, at)
    }

    #[inline(always)]
    fn pick<S: Simd>(&self, simd: S, column: &Column<f32>, at: usize) -> Floats<S> {
        let first = self.0.surface(at);
        permute::<S>(load(simd, column, first), self.0.load(simd, at).surface - first as i32)
    }
}
