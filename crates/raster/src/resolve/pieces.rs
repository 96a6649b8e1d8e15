//! Lists which samples of a tile each triangle has won.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::simd::lanes::{Ints, four, lanes, load, set_bits, two};
use crate::tile::{BLOCK, BLOCKS_PER_STRIP, Row, Tile, place};

/// Strips whose blocks take turns. They stay in the cache meanwhile.
const STRIPS_AT_ONCE: usize = 4;
/// A triangle that another has pushed out of this many starts a second chain, which costs only time.
const RECENT: usize = 1024;
/// Twice what a tile can have, so that any 16 bits are a valid index.
const MAX_PIECES: usize = 1 << 16;

/// What one triangle has won of an expanded block, or of a strip's whole blocks.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// Bit `8 * row + column` for each sample, or a bit for each whole block.
    pub bits: u64,
    /// Where the block's ids start among [`Tile::rows`].
    row: u16,
    /// The place of the first pixel of the block, or of the strip.
    pub corner: u16,
    /// The index of the triangle's next piece. The last has its own.
    pub next: u16,
}

/// A triangle and one of its pieces.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(8))]
pub struct Link {
    pub id: i32,
    pub piece: u32,
}

/// Each triangle's pieces are chained, so that they share its set-up. That costs a fraction of sorting them.
#[derive(Zeroable)]
pub struct Pieces {
    pieces: [Piece; MAX_PIECES],
    /// The pieces of whole blocks come first.
    whole_count: u16,
    /// The first piece of each chain.
    chains: [Link; MAX_PIECES],
    chain_count: u16,
    /// A hash table of the latest piece of each triangle.
    recent: [Link; RECENT],
}

impl Pieces {
    #[inline(always)]
    pub fn get(&self, index: u16) -> &Piece {
        &self.pieces[usize::from(index)]
    }

    #[inline(always)]
    pub fn is_whole(&self, index: u16) -> bool {
        index < self.whole_count
    }

    pub fn chains(&self) -> &[Link] {
        &self.chains[..self.chain_count.into()]
    }

    /// `side` is the samples along a pixel's side.
    #[simd]
    #[inline(never)]
    pub fn list<S: Simd>(&mut self, simd: S, tile: &Tile, side: usize) {
        let [strips, blocks] = tile.size().map(|side| side.div_ceil(BLOCK));
        let (all, mut count, mut chains) = ((1 << blocks) - 1, 0, 0);
        let [across, down] = [place(1, 0), place(0, 1)].map(|step| step as usize * BLOCK / side);
        self.recent.fill(Link { id: -1, piece: u32::MAX });
        for (index, strip) in tile.strips[..strips].iter().enumerate() {
            let mut rest = all & !u64::from(tile.expanded[index]);
            while rest != 0 {
                let block = rest.trailing_zeros() as usize % BLOCKS_PER_STRIP;
                let owners = i32x16::simd_from(simd, strip.owner);
                let bits = owners.simd_eq(strip.owner[block]).to_bitmask() & rest;
                let corner = (index * across) as u16;
                self.pieces[usize::from(count)] = Piece { bits, corner, row: 0, next: 0 };
                self.link(tile.owner_id(index, block), count, &mut chains);
                (rest, count) = (rest ^ bits, count + 1);
            }
        }
        self.whole_count = count;

        // The list is also a queue. A piece starts as all that is left of its block, and what its first
        // sample's triangle has not won goes to the back. So no branch waits on a block's number of triangles.
        let rows = tile.rows();
        for first in (0..strips).step_by(STRIPS_AT_ONCE) {
            let mut head = count;
            for strip in first..strips.min(first + STRIPS_AT_ONCE) {
                for block in set_bits(all & u64::from(tile.expanded[strip])) {
                    let (row, corner) =
                        (Tile::id_row(strip, block) as u16, (strip * across + block * down) as u16);
                    self.pieces[usize::from(count)] =
                        Piece { bits: u64::MAX, row, corner, next: 0 };
                    count += 1;
                }
            }
            while head != count {
                let rest = self.pieces[usize::from(head)];
                let ids: &[Row; BLOCK] =
                    rows[rest.row.into()..][..BLOCK].try_into().expect("8 rows");
                let id = ids.as_flattened()[(rest.bits | 1 << 63).trailing_zeros() as usize];
                let bits = samples_with(simd, bytemuck::cast_ref(ids), id);
                self.pieces[usize::from(head)].bits = bits;
                self.pieces[usize::from(count)] = Piece { bits: rest.bits ^ bits, ..rest };
                self.link(id, head, &mut chains);
                (head, count) = (head + 1, count + u16::from(rest.bits != bits));
            }
        }
        self.chain_count = chains;
    }

    /// Adds a piece to its triangle's chain, or starts one.
    #[inline(always)]
    fn link(&mut self, id: i32, piece: u16, chains: &mut u16) {
        let slot = (id as u32).wrapping_mul(0x9e37_79b9) >> (32 - RECENT.ilog2());
        let own = Link { id, piece: piece.into() };
        let last = std::mem::replace(&mut self.recent[slot as usize], own);
        let before = select_unpredictable(last.id == id, last.piece as u16, piece);
        self.pieces[usize::from(piece)].next = piece;
        self.pieces[usize::from(before)].next = piece;
        self.chains[usize::from(*chains)] = own;
        *chains += u16::from(last.id != id);
    }
}

/// A bit for each of a block's samples that has this id.
#[inline(always)]
fn samples_with<S: Simd>(simd: S, ids: &[i32; BLOCK * BLOCK], id: i32) -> u64 {
    let mut bits = 0;
    for first in (0..ids.len() / S::i8s::LEN).map(|vector| vector * S::i8s::LEN) {
        let words = four!(part => {
            load::<S, Ints<S>, _>(simd, ids, first + part * lanes::<S>()).simd_eq(id).to_vector()
        });
        let [low, high] = two!(half => words[2 * half].saturating_narrow(words[2 * half + 1]));
        bits |= low.saturating_narrow(high).simd_lt(0).to_bitmask() << first;
    }
    bits
}
