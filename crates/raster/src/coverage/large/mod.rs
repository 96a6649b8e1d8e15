//! One triangle at a time, by blocks. It skips those that are outside or hidden, takes whole those that
//! it covers in front of all else, and queues the rows of the rest.
//!
//! Two triangles with one id that meet along an edge go as a pair. Most are the halves of a quad, whose
//! diagonal would otherwise cut through blocks that it covers, and open them to everything behind.

mod blocks;
mod strips;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use self::blocks::Parts;
use self::strips::{Shape, Strips};
use super::runs::RunWriter;
use super::setup::Triangles;
use super::snapped::MAX_WAITING;
use super::table::{Column, Table};
use crate::scene::Opacity;
use crate::simd::lanes::{Ints, MAX_LANES, Mask, lane_numbers, store};
use crate::simd::queue::Queue;

pub struct Scratch {
    /// Each triangle's index in the table, under the bits of its depth.
    keys: Queue<1, { MAX_WAITING + MAX_LANES }>,
    /// By index, as bytes: the first column and the last, the first row and the last.
    boxes: Column<i32>,
    /// By index: which of its edges it shares with which of the next triangle's.
    seams: Column<Option<[u8; 2]>>,
    strips: Strips,
    parts: Parts,
}

impl Default for Scratch {
    fn default() -> Self {
        let (keys, strips, parts) = Default::default();
        Self { keys, boxes: [0; _], seams: [None; _], strips, parts }
    }
}

impl Scratch {
    /// `at` is the first lane's index in the table.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, triangles: &Triangles<S>, at: usize, chosen: Mask<S>) {
        let Triangles { first, last, plane, .. } = *triangles;
        store(first[0] | last[0] << 8 | first[1] << 16 | last[1] << 24, &mut self.boxes, at);
        let depths = (plane.least + plane.most).bitcast::<Ints<S>>() & -(MAX_WAITING as i32);
        self.keys.push::<S>(&[depths | (lane_numbers(simd) + at as i32)], chosen);
    }

    /// Leaves one key for each shape, and returns how many there are.
    #[inline(always)]
    fn pair_up(&mut self, table: &Table) -> usize {
        let (count, [keys]) = (std::mem::take(&mut self.keys.len), &mut self.keys.fields);
        let (mut next, mut kept, may_pair) = (0, 0, table.opacity == Opacity::Opaque);
        while next < count {
            let index = index_of(keys[next]);
            let has_neighbour =
                may_pair && next + 1 < count && index_of(keys[next + 1]) == index + 1;
            self.seams[index] = if has_neighbour { table.seam_with_next(index) } else { None };
            keys[kept] = keys[next];
            (next, kept) = (next + 1 + usize::from(self.seams[index].is_some()), kept + 1);
        }
        kept
    }
}

#[inline(always)]
fn index_of(key: i32) -> usize {
    key as usize % MAX_WAITING
}

#[simd]
#[inline(never)]
pub fn find_runs<S: Simd>(simd: S, large: &mut Scratch, writer: &mut RunWriter<'_>) {
    let table = writer.table;
    let count = large.pair_up(table);
    // They are taken nearest first, so that the front of a solid hides the blocks of its back.
    large.keys.fields[0][..count].sort_unstable();
    for at in (0..count).rev() {
        let first = index_of(large.keys.fields[0][at]);
        let shape = Shape::new(first, large.seams[first], &large.boxes);
        if shape.is_hidden(simd, table, writer.tile) {
            continue;
        }
        large.strips.measure(simd, table, &shape);
        let (found, parts) = ((&shape, &large.strips), &mut large.parts);
        match shape.seam {
            Some(_) => blocks::take::<S, 2>(simd, writer.tile, table, found, parts),
            None => blocks::take::<S, 1>(simd, writer.tile, table, found, parts),
        }
        if !blocks::has_room(parts) {
            blocks::queue_runs(simd, &mut large.parts, writer);
        }
    }
    blocks::queue_runs(simd, &mut large.parts, writer);
}
