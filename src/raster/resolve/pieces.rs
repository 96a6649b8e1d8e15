//! Lists which samples of each block each triangle has won.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::raster::binning::ids::Ids;
use crate::raster::simd::lanes::set_bits;
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP, Tile};

/// Strips whose blocks take turns. They stay in the cache meanwhile.
const STRIPS_AT_ONCE: usize = 4;
const RING: usize = STRIPS_AT_ONCE * BLOCKS_PER_STRIP;

#[derive(Clone, Copy, Default)]
pub struct Piece {
    /// Bit `8 * row + column` for each sample.
    pub samples: u64,
    pub id: i32,
    pub strip: u8,
    pub block: u8,
    /// See [`super::chains`].
    pub next: u16,
}

/// By [`ShadingMode`](crate::raster::binning::ids::ShadingMode).
pub type Pieces = [Vec<Piece>; 3];

#[inline(always)]
fn add(pieces: &mut Pieces, ids: &Ids, piece: Piece) {
    pieces[ids.mode(piece.id) as usize].push(piece);
}

#[simd]
#[inline(never)]
pub fn list<S: Simd>(simd: S, tile: &Tile, ids: &Ids, pieces: &mut Pieces) {
    let [strips, blocks] = tile.size().map(|side| side.div_ceil(BLOCK));
    pieces.iter_mut().for_each(Vec::clear);
    let all = (1 << blocks) - 1;
    let whole = |strip: usize, block: usize| Piece {
        samples: u64::MAX,
        id: 0,
        strip: strip as u8,
        block: block as u8,
        next: 0,
    };
    for strip in 0..strips {
        for block in set_bits(all & !u64::from(tile.expanded[strip])) {
            add(pieces, ids, Piece { id: tile.owner_id(strip, block), ..whole(strip, block) });
        }
    }
    for first in (0..strips).step_by(STRIPS_AT_ONCE) {
        // Blocks go round a ring while they have samples left, so that no branch waits on how many.
        let (mut ring, mut head, mut tail) = ([Piece::default(); RING], 0, 0);
        for strip in first..strips.min(first + STRIPS_AT_ONCE) {
            for block in set_bits(all & u64::from(tile.expanded[strip])) {
                ring[tail % RING] = whole(strip, block);
                tail += 1;
            }
        }
        while head != tail {
            let rest = ring[head % RING];
            let rows = tile.rows_of(rest.strip.into(), rest.block.into());
            let sample = rest.samples.trailing_zeros() as usize;
            let id = rows[sample / BLOCK % BLOCK].id[sample % BLOCK];
            let mut taken = 0;
            for (y, row) in rows.iter().enumerate() {
                taken |= row.ids(simd).simd_eq(id).to_bitmask() << (y * BLOCK);
            }
            add(pieces, ids, Piece { samples: taken, id, ..rest });
            ring[tail % RING] = Piece { samples: rest.samples & !taken, ..rest };
            (head, tail) = (head + 1, tail + usize::from(rest.samples != taken));
        }
    }
}
