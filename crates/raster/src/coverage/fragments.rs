//! The depth test on single samples.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::simd::lanes::{Ints, Mask, below};
use crate::simd::queue::Queue;
use crate::tile::{BLOCK, TILE_SIZE, Tile};

/// A sample in each lane.
pub struct Fragment<S: Simd> {
    /// Its [place](crate::tile::place).
    pub place: Ints<S>,
    /// The bits of its depth.
    pub depth: Ints<S>,
    pub id: Ints<S>,
}

#[derive(bytemuck::Zeroable)]
pub struct Fragments(Queue<3, 256>);

impl Fragments {
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, tile: &mut Tile, new: Fragment<S>, keep: Mask<S>) {
        self.0.push::<S>(&[new.place, new.depth, new.id], keep);
        if self.0.is_full() {
            apply(simd, tile, self);
        }
    }
}

#[simd]
#[inline(never)]
pub fn apply<S: Simd>(simd: S, tile: &mut Tile, Fragments(queue): &mut Fragments) {
    let [places, depths, ids] = &queue.fields;
    for ((&place, &depth), &id) in places.iter().zip(depths).zip(ids).take(queue.len) {
        let [x, y, ..] = place.to_le_bytes().map(usize::from);
        let (y, strip, column) = (below(y, TILE_SIZE[1]), x / BLOCK, x % BLOCK);
        if tile.expanded[strip] >> (y / BLOCK) & 1 == 0 {
            tile.expand(simd, strip, y / BLOCK);
        }
        tile.strips[strip].depth_test(y * BLOCK + column, depth, id);
    }
    queue.len = 0;
}
