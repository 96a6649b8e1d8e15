//! A list of squares of 4x4 pixels, all of one surface.

use fearless_simd::prelude::*;

use super::corners::{Column, MAX_SURFACES};
use super::shader::{GROUP, List, MAX_GROUPS};
use crate::simd::lanes::{Floats, Ints, below, lane_numbers, to_float, two};

pub const QUAD_SIDE: usize = 4;
const _: () = assert!(QUAD_SIDE * QUAD_SIDE == GROUP);

/// Each quad is a group of points, row by row.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Quads {
    /// The centre of each quad's first pixel, by axis, from the viewport's centre.
    pub corners: [[f32; MAX_GROUPS]; 2],
    /// Where each quad's pixels are, and where the shader is to write their colours.
    pub pixels: [i32; MAX_GROUPS],
    pub destinations: [i32; MAX_GROUPS],
    pub len: usize,
    pub surface: usize,
}

/// The x and y within a quad of the vector that starts at this point.
#[inline(always)]
pub fn offsets<S: Simd>(simd: S, at: usize) -> [Ints<S>; 2] {
    let (lanes, first_row) = (lane_numbers(simd), (at % GROUP / QUAD_SIDE) as i32);
    [lanes & (QUAD_SIDE as i32 - 1), (lanes >> QUAD_SIDE.ilog2()) + first_row]
}

impl List for Quads {
    fn len(&self) -> usize {
        self.len * GROUP
    }

    #[inline(always)]
    fn position<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2] {
        let (quad, offsets) = (below(at / GROUP, MAX_GROUPS), offsets(simd, at));
        two!(axis => to_float::<S>(offsets[axis]) + self.corners[axis][quad])
    }

    #[inline(always)]
    fn pick<S: Simd>(&self, simd: S, column: &Column<f32>, _: usize) -> Floats<S> {
        Floats::<S>::splat(simd, column[below(self.surface, MAX_SURFACES)])
    }

    fn only_surface(&self) -> Option<usize> {
        Some(self.surface)
    }

    #[inline(always)]
    fn destination(&self, at: usize) -> usize {
        usize::from(self.destinations[below(at / GROUP, MAX_GROUPS)] as u16) + at % GROUP
    }
}
