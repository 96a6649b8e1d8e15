//! Which blocks of each strip a large triangle, or a pair, touches and covers. Each lane is a strip.

use fearless_simd::prelude::*;

use crate::raster::fill::rows::Crossings;
use crate::raster::fill::runs;
use crate::raster::fill::table::{Column, Table};
use crate::raster::lanes::{Ints, lane_numbers, load, store, three, two, vector_starts};
use crate::raster::screen::EDGE_LIMIT;
use crate::raster::snapped::MOST_WAITING;
use crate::raster::tile::{BLOCK, BLOCK_BITS, BLOCKS_PER_STRIP, SPAN, STRIPS};

/// A triangle or a pair.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// An index into the table. The second of a pair follows it.
    pub first: usize,
    /// The edge of each of a pair along which they meet.
    pub seam: Option<[u8; 2]>,
}

#[derive(Default)]
#[repr(C, align(64))]
pub struct Strips {
    /// By triangle, for each strip from `left` on: its run, and a bit for each block that it may touch.
    pub runs: [[i32; STRIPS]; 2],
    pub touched: [[i32; STRIPS]; 2],
    /// A bit for each block that the shape covers.
    pub covered: [i32; STRIPS],
    pub shape: Shape,
    pub left: usize,
    pub right: usize,
}

impl Strips {
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        (table, boxes): (&Table, &Column<i32>),
        shape: Shape,
        is_opaque: bool,
    ) {
        let count = 1 + usize::from(shape.seam.is_some());
        let [one, other] = [0, count - 1].map(|member| boxes[(shape.first + member) % MOST_WAITING].to_le_bytes());
        (self.left, self.right) = (usize::from(one[0].min(other[0])) / BLOCK, usize::from(one[1].max(other[1])) / BLOCK);
        (self.shape, self.covered) = (shape, [-i32::from(is_opaque); _]);
        let rows = [one[2].min(other[2]), one[3].max(other[3])];
        for (member, own) in [one, other].into_iter().enumerate().take(count) {
            self.measure_member(simd, table, member, own, rows);
        }
    }

    /// `own` is the member's box, and `rows` the first and the last of the shape.
    #[inline(always)]
    fn measure_member<S: Simd>(&mut self, simd: S, table: &Table, member: usize, own: [u8; 4], rows: [u8; 2]) {
        let (index, seam) = (self.shape.first + member, self.shape.seam.map(|seam| usize::from(seam[member])));
        let [top, bottom] = two!(end => Ints::<S>::splat(simd, rows[end].into()));
        let edges = table.edges::<S, Ints<S>>(simd, index);
        let crossings = Crossings::new(simd, edges.step_x, edges.step_y, bottom - top);
        // Whatever lies beyond the seam, the other triangle covers as far as its own edges reach.
        let least = three!(edge => if seam == Some(edge) { EDGE_LIMIT as i32 } else { i32::MIN });
        for at in vector_starts::<S>(self.right - self.left + 1) {
            let strips = lane_numbers(simd) + (at + self.left) as i32;
            let at_top = edges.at(strips << BLOCK_BITS, top);
            let columns = two!(end => Ints::<S>::splat(simd, own[end].into()) - (strips << BLOCK_BITS));
            let [first, last] = crossings.touched(at_top, columns);
            let (first, last) = ((top + first).max(i32::from(own[2])), (top + last).min(i32::from(own[3])));
            let is_missed = first.simd_gt(last) | columns[0].simd_gt(SPAN) | columns[1].simd_lt(0);
            let touched = block_bits::<S>(first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1);
            let run = runs::pack::<S>(Ints::<S>::splat(simd, index as i32), strips, [first, last]);
            store(run, &mut self.runs[member], at);
            store(touched & !is_missed.to_vector(), &mut self.touched[member], at);

            let [first, last] = crossings.covered(three!(edge => at_top[edge].max(least[edge])));
            let covered = block_bits::<S>((top + first + SPAN) >> BLOCK_BITS, (top + last + 1) >> BLOCK_BITS);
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
