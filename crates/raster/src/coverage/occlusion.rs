//! Whether what a tile already holds hides a box.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x8};

use crate::binning::bins::Entry;
use crate::simd::lanes::{below, bit_range, four, set_bits, two};
use crate::tile::{BLOCK, BLOCKS_PER_STRIP, STRIPS, TILE_SIZE, Tile, coordinates};

/// A rectangle up to this high, in two strips, is tested by its samples and not by its blocks. That gains up to 8%
/// on dense meshes, and twice the height gains no more.
const MAX_SMALL_ROWS: usize = 16;

/// Whether every sample that the cluster may touch is already nearer than it.
#[inline(always)]
pub fn hides<S: Simd>(simd: S, tile: &mut Tile, entry: &Entry) -> bool {
    let [[left, right], [top, bottom]] = two!(axis => two!(end => below([entry.columns, entry.rows][axis][end].into(), TILE_SIZE[axis])));
    let test = Test { simd, columns: [left, right], rows: [top, bottom], depth: entry.nearest };
    let (strips, blocks) = ([left / BLOCK, right / BLOCK], bit_range(top / BLOCK, bottom / BLOCK));
    let expanded = u64::from(tile.expanded[strips[0]] & tile.expanded[strips[1]]);
    if (strips[1] - strips[0] < 2) & (bottom - top < MAX_SMALL_ROWS) & (blocks & !expanded == 0) {
        return test.by_samples(tile, strips);
    }
    if tile.bounds_hide(strips[0]..strips[1] + 1, blocks, f32x16::splat(simd, entry.nearest)) {
        return true;
    }
    for strip in strips[0]..strips[1] + 1 {
        if !test.by_blocks(tile, strip, blocks) {
            return false;
        }
    }
    true
}

struct Test<S> {
    simd: S,
    /// The first and the last, within the tile.
    columns: [usize; 2],
    rows: [usize; 2],
    depth: f32,
}

impl<S: Simd> Test<S> {
    /// The two strips may be the same. Their blocks must be expanded.
    #[inline(always)]
    fn by_samples(&self, tile: &Tile, strips: [usize; 2]) -> bool {
        let ([mut y, bottom], mut farthest) = (self.rows, [i32x8::splat(self.simd, i32::MAX); 2]);
        while y <= bottom {
            for y in four!(step => bottom.min(y + step)) {
                farthest = two!(side => farthest[side].min(tile.strips[strips[side]].depths[y]));
            }
            y += 4;
        }
        let [left, right] = two!(side => self.margins(strips[side], farthest[side]));
        !(left | right).simd_lt(0).any_true()
    }

    /// Also tightens the bounds of the blocks that it reads in full.
    #[inline(always)]
    fn by_blocks(&self, tile: &mut Tile, index: usize, blocks: u64) -> bool {
        let (strip, [top, bottom]) = (&mut tile.strips[below(index, STRIPS)], self.rows);
        let open = u64::from(strip.open_to(f32x16::splat(self.simd, self.depth))) & blocks;
        if open & !u64::from(tile.expanded[below(index, STRIPS)]) != 0 {
            return false;
        }
        for block in set_bits(open) {
            let (block, none) = (below(block, BLOCKS_PER_STRIP), i32x8::splat(self.simd, i32::MAX));
            let (mut whole, mut within) = (none, none);
            for y in block * BLOCK..(block + 1) * BLOCK {
                whole = whole.min(strip.depths[y]);
                within = within.min(strip.depths[y.max(top).min(bottom)]);
            }
            strip.farthest[block] = f32::from_bits(whole.reduce_min() as u32);
            if self.margins(index, within).simd_lt(0).any_true() {
                return false;
            }
        }
        true
    }

    /// Negative for each of a strip's columns that lies in the rectangle and is not hidden.
    #[inline(always)]
    fn margins(&self, strip: usize, farthest: i32x8<S>) -> i32x8<S> {
        let ([x, _], [left, right]) = (coordinates(self.simd, strip, 0), self.columns);
        let outside = (x - left as i32) | (i32x8::splat(self.simd, right as i32) - x);
        (farthest - (self.depth.to_bits() as i32 + 1)) & !outside
    }
}
