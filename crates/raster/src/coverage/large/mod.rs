//! One triangle at a time, by blocks. It skips those that are outside or hidden, takes whole those that
//! it covers in front of all else, and queues the rows of the rest.
//!
//! Two triangles with one id that meet along an edge go as a pair. Most are the halves of a quad, whose
//! diagonal would otherwise cut through blocks that it covers, and open them to everything behind.
//! Pairs gain 14% on a few flat, screen-sized quads, and up to 4% on flat scenery.

mod blocks;
mod strips;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use self::blocks::Parts;
use self::strips::{SampleBox, Shape, Strips};
use super::runs::RunWriter;
use super::setup::Triangles;
use super::snapped::MAX_WAITING;
use super::table::{Column, Seam, Table};
use crate::scene::Opacity;
use crate::simd::lanes::{Ints, MAX_LANES, Mask, lane_numbers, store};
use crate::simd::queue::Queue;

#[derive(bytemuck::Zeroable)]
pub struct Scratch {
    /// Each triangle's index in the table, under the bits of its depth.
    keys: Queue<1, { MAX_WAITING + MAX_LANES }>,
    /// By index, a [`SampleBox`].
    boxes: Column<i32>,
    /// By index: where it meets the next triangle, if they are a pair.
    seams: Column<Seam>,
    strips: Strips,
    parts: Parts,
}

impl Scratch {
    /// `at` is the first lane's index in the table.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, triangles: &Triangles<S>, at: usize, chosen: Mask<S>) {
        let Triangles { first, last, plane, .. } = *triangles;
        store(SampleBox::pack::<S>(first, last), &mut self.boxes, at);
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
            self.seams[index] = if has_neighbour { table.seam_with_next(index) } else { Seam(0) };
            keys[kept] = keys[next];
            (next, kept) = (next + 1 + usize::from(self.seams[index].edges().is_some()), kept + 1);
        }
        kept
    }
}

/// The low bits of a key.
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
        let shape = Shape::new(first, large.seams[first].edges(), &large.boxes);
        if shape.is_hidden(simd, table, writer.tile) {
            continue;
        }
        large.strips.measure(simd, table, &shape);
        let Scratch { strips, parts, .. } = large;
        match shape.seam {
            Some(_) => blocks::take::<S, 2>(simd, writer.tile, table, &shape, strips, parts),
            None => blocks::take::<S, 1>(simd, writer.tile, table, &shape, strips, parts),
        }
        if !blocks::has_room(parts) {
            blocks::queue_runs(simd, &mut large.parts, writer);
        }
    }
    blocks::queue_runs(simd, &mut large.parts, writer);
}
