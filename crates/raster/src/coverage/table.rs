//! The triangles being drawn, once they are set up. Runs refer to them by index.

use fearless_simd::prelude::*;

use super::setup::Triangles;
use super::snapped::MAX_WAITING;
use crate::scene::Opacity;
use crate::simd::lanes::{below, store, three};
use crate::tile::{Plane, map_plane};

pub type Column<T> = [T; MAX_WAITING];

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Table {
    /// By edge. `at_corner` is the function at the tile's first sample, which may have wrapped.
    step_x: [Column<i32>; 3],
    step_y: [Column<i32>; 3],
    at_corner: [Column<i32>; 3],
    pub planes: Plane<Column<f32>>,
    pub ids: Column<i32>,
    /// The same for all of them.
    pub opacity: Opacity,
}

/// Bit `4 * a + b` says that every sample is inside just one of a triangle's edge `a` and another's edge `b`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Seam(pub u32);

impl Seam {
    #[inline(always)]
    pub fn edges(self) -> Option<[u8; 2]> {
        self.0.checked_ilog2().map(|bit| [bit as u8 / 4, bit as u8 % 4])
    }
}

/// One triangle's edge functions, in every lane.
pub struct Edges<V> {
    pub step_x: [V; 3],
    pub step_y: [V; 3],
    at_corner: [V; 3],
}

impl<V> Edges<V> {
    #[inline(always)]
    pub fn at<S: Simd>(&self, x: V, y: V) -> [V; 3]
    where
        V: SimdBase<S>,
    {
        three!(edge => self.step_x[edge] * x + (self.step_y[edge] * y + self.at_corner[edge]))
    }
}

impl Table {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, triangles: &Triangles<S>, at: usize) {
        let Triangles { first, step_x, step_y, at_first, .. } = triangles;
        for edge in 0..3 {
            let at_corner = at_first[edge] - step_x[edge] * first[0] - step_y[edge] * first[1];
            store(step_x[edge], &mut self.step_x[edge], at);
            store(step_y[edge], &mut self.step_y[edge], at);
            store(at_corner, &mut self.at_corner[edge], at);
        }
        self.set_planes(triangles, at);
    }

    /// All but the edges.
    #[inline(always)]
    pub fn set_planes<S: Simd>(&mut self, Triangles { plane, ids, .. }: &Triangles<S>, at: usize) {
        for axis in 0..2 {
            store(plane.anchor[axis], &mut self.planes.anchor[axis], at);
            store(plane.slope[axis], &mut self.planes.slope[axis], at);
        }
        store(plane.depth, &mut self.planes.depth, at);
        store(plane.least, &mut self.planes.least, at);
        store(plane.most, &mut self.planes.most, at);
        store(*ids, &mut self.ids, at);
    }

    #[inline(always)]
    pub fn plane(&self, index: usize) -> Plane<f32> {
        map_plane!(self.planes, column => column[below(index, MAX_WAITING)])
    }

    /// Its steps in x and y, and its value at the tile's first sample.
    #[inline(always)]
    pub fn edge(&self, index: usize, edge: usize) -> [i32; 3] {
        [&self.step_x, &self.step_y, &self.at_corner]
            .map(|term| term[edge][below(index, MAX_WAITING)])
    }

    /// Between this triangle and the next, if they have one id.
    #[inline(always)]
    pub fn seam_with_next(&self, index: usize) -> Seam {
        if self.ids[below(index, MAX_WAITING)] != self.ids[below(index + 1, MAX_WAITING)] {
            return Seam(0);
        }
        let mut matches = 0u32;
        for (own, next) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2)]
        {
            let ([a, b, c], [d, e, f]) = (self.edge(index, own), self.edge(index + 1, next));
            matches |= u32::from(((a + d) | (b + e) | (!c ^ f)) == 0) << (4 * own + next);
        }
        Seam(matches)
    }

    #[inline(always)]
    pub fn edges<S: Simd, V: SimdBase<S, Element = i32>>(&self, simd: S, index: usize) -> Edges<V> {
        let index = below(index, MAX_WAITING);
        Edges {
            step_x: three!(edge => V::splat(simd, self.step_x[edge][index])),
            step_y: three!(edge => V::splat(simd, self.step_y[edge][index])),
            at_corner: three!(edge => V::splat(simd, self.at_corner[edge][index])),
        }
    }
}
