//! Lists which samples of a tile each triangle has won.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::simd::lanes::{Ints, below, four, lanes, load, two};
use crate::tile::{BLOCK, Blocks, STRIPS, Tile, each_block, place};

/// This many expanded blocks take turns, so that none waits on itself. Their ids stay in the cache: four times
/// as many cost `smooth` 2 to 3%.
const BLOCKS_AT_ONCE: usize = 64;
/// A triangle that another has pushed out of this many is listed again, which costs only time.
const RECENT: usize = 1024;

/// Twice what a tile can have, so that any 16 bits are a valid index.
pub type List<T> = [T; 1 << 16];

/// What one triangle has won of a block, or a stretch of whole blocks down a strip.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// Bit `8 * row + column` for each sample.
    pub bits: u64,
    /// The [`place`] of the first block among the blocks.
    pub block: u16,
    /// The length of the stretch, or zero.
    pub whole_blocks: u16,
    /// The triangle's id, and later its index among the winners.
    pub owner: i32,
}

#[derive(Zeroable)]
pub struct Pieces {
    /// Those of whole blocks come first.
    found: List<Piece>,
    count: u16,
    /// The id of each triangle that shows.
    pub winners: List<i32>,
    pub winner_count: u16,
    /// By winner: how many pieces it has. Before [`Self::sort`], it must be set to where they are to start.
    pub sizes: List<u16>,
    sorted: List<Piece>,
}

impl Pieces {
    /// Puts each winner's pieces together.
    #[inline(never)]
    pub fn sort(&mut self) -> &[Piece] {
        for piece in &self.found[..self.count.into()] {
            let next = &mut self.sizes[usize::from(piece.owner as u16)];
            self.sorted[usize::from(*next)] = *piece;
            *next += 1;
        }
        &self.sorted[..self.count.into()]
    }

    /// A stretch is `width` strips wide, so the whole blocks of each that many strips must be alike.
    #[simd]
    #[inline(never)]
    pub fn list<S: Simd>(&mut self, simd: S, tile: &Tile, width: usize) {
        let [strips, blocks] = tile.size().map(|side| side.div_ceil(BLOCK));
        let (all, mut count) = (u16::MAX >> (16 - blocks), 0u16);
        let (mut starts, mut expanded): (Blocks, Blocks) = ([0; _], [0; _]);
        for (index, strip) in tile.strips[..strips].iter().enumerate() {
            let owners = i32x16::simd_from(simd, strip.owner);
            let is_new = owners.simd_ne(owners.shift_elements_right::<1>(-1)).to_bitmask() as u16;
            expanded[index] = tile.expanded[index] & all;
            let all = if index & (width - 1) == 0 { all } else { 0 };
            starts[index] = (is_new | expanded[index] << 1) & all & !expanded[index];
        }
        let all_of = |strip, block| Piece {
            bits: u64::MAX,
            block: place(strip as i32, block as i32) as u16,
            ..Piece::zeroed()
        };
        for (strip, block) in each_block(&starts) {
            let ends = u32::from(starts[strip] | expanded[strip]) | 1 << blocks;
            let whole_blocks = (ends >> (block + 1)).trailing_zeros() as u16 + 1;
            let owner = tile.owner_id(strip, block);
            self.found[usize::from(count)] = Piece { whole_blocks, owner, ..all_of(strip, block) };
            count += 1;
        }

        // The list is also a queue. A piece starts as all that is left of its block, and what its first
        // sample's triangle has not won goes to the back. So no branch waits on a block's number of triangles.
        let (mut waiting, strips, mut head) = (each_block(&expanded), &*tile.strips, count);
        loop {
            if head == count {
                for (strip, block) in waiting.by_ref().take(BLOCKS_AT_ONCE) {
                    self.found[usize::from(count)] = all_of(strip, block);
                    count += 1;
                }
            }
            if head == count {
                break;
            }
            let round = std::mem::replace(&mut head, count)..count;
            for index in round {
                let piece = &mut self.found[usize::from(index)];
                let (rest, block) = (piece.bits, piece.block);
                let [strip, row] = block.to_le_bytes().map(usize::from);
                let ids: &[i32; BLOCK * BLOCK] =
                    bytemuck::cast_ref(strips[below(strip, STRIPS)].block_ids(row));
                let id = ids[below(rest.trailing_zeros() as usize, ids.len())];
                let bits = samples_with(simd, ids, id);
                (piece.bits, piece.owner) = (bits, id);
                let next = &mut self.found[usize::from(count)];
                (next.bits, next.block, next.whole_blocks) = (rest ^ bits, block, 0);
                count += u16::from(rest != bits);
            }
        }
        self.count = count;
        self.name_winners();
    }

    /// Gives the pieces of a triangle one owner, so that they share its set-up.
    #[inline(never)]
    fn name_winners(&mut self) {
        /// A slot of a hash table.
        #[derive(Clone, Copy)]
        struct Seen {
            id: i32,
            winner: i32,
        }
        let (mut recent, mut count) = ([Seen { id: -1, winner: -1 }; RECENT], 0u16);
        self.sizes[..self.count.into()].fill(0);
        for piece in &mut self.found[..self.count.into()] {
            let id = piece.owner;
            let seen = &mut recent
                [((id as u32).wrapping_mul(0x9e37_79b9) >> (32 - RECENT.ilog2())) as usize];
            let is_new = seen.id != id;
            let winner = select_unpredictable(is_new, count.into(), seen.winner);
            (*seen, piece.owner) = (Seen { id, winner }, winner);
            self.winners[usize::from(count)] = id;
            count += u16::from(is_new);
        }
        for piece in &self.found[..self.count.into()] {
            self.sizes[usize::from(piece.owner as u16)] += 1;
        }
        self.winner_count = count;
    }
}

/// A bit for each of a block's samples that has this id.
#[inline(always)]
fn samples_with<S: Simd>(simd: S, ids: &[i32; BLOCK * BLOCK], id: i32) -> u64 {
    let mut bits = 0;
    // AVX-512 compares straight into bits. The other levels gain by narrowing first.
    if const { lanes::<S>() == 16 } {
        let parts =
            four!(part => load::<S, Ints<S>, _>(simd, ids, 16 * part).simd_eq(id).to_bitmask());
        return parts[0] | parts[1] << 16 | parts[2] << 32 | parts[3] << 48;
    }
    for first in (0..ids.len() / S::i8s::LEN).map(|vector| vector * S::i8s::LEN) {
        let words = four!(part => {
            load::<S, Ints<S>, _>(simd, ids, first + part * lanes::<S>()).simd_eq(id).to_vector()
        });
        let [low, high] = two!(half => words[2 * half].saturating_narrow(words[2 * half + 1]));
        bits |= low.saturating_narrow(high).simd_lt(0).to_bitmask() << first;
    }
    bits
}
