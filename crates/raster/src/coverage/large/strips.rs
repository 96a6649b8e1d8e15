//! Which blocks of each strip a large triangle, or a pair, touches and covers. Each lane is a strip.

use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::coverage::rows::Crossings;
use crate::coverage::scan::Run;
use crate::coverage::snapped::MAX_WAITING;
use crate::coverage::table::{Column, Table};
use crate::scene::Opacity;
use crate::screen::EDGE_LIMIT;
use crate::simd::lanes::{
    Ints, below, bit_range, lane_numbers, load, store, three, two, vector_starts,
};
use crate::tile::{BLOCK, BLOCK_BITS, BLOCKS_PER_STRIP, SPAN, STRIPS, Tile};

/// The first and the last samples of a triangle's box.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct SampleBox {
    columns: [u8; 2],
    rows: [u8; 2],
}

impl SampleBox {
    /// One in each lane, from their corners.
    #[inline(always)]
    pub fn pack<S: Simd>(first: [Ints<S>; 2], last: [Ints<S>; 2]) -> Ints<S> {
        first[0] | last[0] << 8 | first[1] << 16 | last[1] << 24
    }
}

/// A triangle or a pair.
pub struct Shape {
    /// An index into the table. The second of a pair follows it.
    pub first: usize,
    /// The edge of each of a pair along which they meet.
    pub seam: Option<[u8; 2]>,
    /// By triangle.
    boxes: [SampleBox; 2],
    pub strips: Range<usize>,
    /// The first and the last.
    rows: [u8; 2],
}

impl Shape {
    #[inline(always)]
    pub fn new(first: usize, seam: Option<[u8; 2]>, boxes: &Column<i32>) -> Self {
        let [a, b]: [SampleBox; 2] = [first, first + usize::from(seam.is_some())]
            .map(|index| bytemuck::cast(boxes[below(index, MAX_WAITING)]));
        let [columns, rows] = [[a.columns, b.columns], [a.rows, b.rows]]
            .map(|[a, b]| [a[0].min(b[0]), a[1].max(b[1])]);
        let strips = usize::from(columns[0]) / BLOCK..usize::from(columns[1]) / BLOCK + 1;
        Self { first, seam, boxes: [a, b], strips, rows }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        1 + usize::from(self.seam.is_some())
    }

    /// Whether every block of its box is nearer than any of its corners.
    #[inline(always)]
    pub fn is_hidden<S: Simd>(&self, simd: S, table: &Table, tile: &Tile) -> bool {
        let [a, b] = [0, self.count() - 1].map(|member| table.plane(self.first + member).most);
        let [top, bottom] = self.rows.map(|row| usize::from(row) / BLOCK);
        tile.bounds_hide(self.strips.clone(), bit_range(top, bottom), f32x16::splat(simd, a).max(b))
    }
}

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Strips {
    /// By triangle, for each strip of the shape: its run, and a bit for each block that it may touch.
    pub runs: [[i32; STRIPS]; 2],
    pub touched: [[i32; STRIPS]; 2],
    /// A bit for each block that the shape covers.
    pub covered: [i32; STRIPS],
}

impl Strips {
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, table: &Table, shape: &Shape) {
        self.covered = [-i32::from(table.opacity == Opacity::Opaque); _];
        for member in 0..shape.count() {
            self.measure_member(simd, table, shape, member);
        }
    }

    #[inline(always)]
    fn measure_member<S: Simd>(&mut self, simd: S, table: &Table, shape: &Shape, member: usize) {
        let (index, own, rows) = (shape.first + member, shape.boxes[member], shape.rows);
        let seam = shape.seam.map(|seam| usize::from(seam[member]));
        let [top, bottom] = two!(end => Ints::<S>::splat(simd, rows[end].into()));
        let edges = table.edges::<S, Ints<S>>(simd, index);
        let crossings = Crossings::new(simd, edges.step_x, edges.step_y, bottom - top);
        // Whatever lies beyond the seam, the other triangle covers as far as its own edges reach.
        let least = three!(edge => if seam == Some(edge) { EDGE_LIMIT as i32 } else { i32::MIN });
        for at in vector_starts::<S>(shape.strips.len()) {
            let strips = lane_numbers(simd) + (at + shape.strips.start) as i32;
            let at_top = edges.at(strips << BLOCK_BITS, top);
            let columns = two!(end => Ints::<S>::splat(simd, own.columns[end].into()) - (strips << BLOCK_BITS));
            let [first, last] = crossings.touched(at_top, columns);
            let (first, last) = (
                (top + first).max(i32::from(own.rows[0])),
                (top + last).min(i32::from(own.rows[1])),
            );
            let is_missed = first.simd_gt(last) | columns[0].simd_gt(SPAN) | columns[1].simd_lt(0);
            let touched = block_bits::<S>(first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1);
            let triangle = Ints::<S>::splat(simd, index as i32);
            let run = Run { triangle, strip: strips, top: first, bottom: last }.pack();
            store(run, &mut self.runs[member], at);
            store(touched & !is_missed.to_vector(), &mut self.touched[member], at);

            let [first, last] = crossings.covered(three!(edge => at_top[edge].max(least[edge])));
            let covered =
                block_bits::<S>((top + first + SPAN) >> BLOCK_BITS, (top + last + 1) >> BLOCK_BITS);
            store(covered & load::<S, Ints<S>, _>(simd, &self.covered, at), &mut self.covered, at);
        }
    }
}

/// The bits from `start` up to `end`, if there are any.
#[inline(always)]
fn block_bits<S: Simd>(start: Ints<S>, end: Ints<S>) -> Ints<S> {
    let (one, shifts) = (Ints::<S>::splat(start.token(), 1), BLOCKS_PER_STRIP as i32 * 2 - 1);
    ((one << (end & shifts)) - (one << (start & shifts))).max(0)
}
